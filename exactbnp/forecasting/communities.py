"""Whole communities that the sample may have come from: each plausible population, with the chance in it drawn too.

Their spread gives the intervals of the Hill numbers, which describe the site and not this sample of it.
"""

from functools import cache

import numpy as np
from scipy.special import entr, gammainc, gammaln, xlogy

from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.populations import RatePopulations
from exactbnp.forecasting.rates import Rates, negative_binomial

# Common species whose counts differ by less than this share form one group.
_SAME_COUNT = 0.02
# The lowest group of rates is a power law without end, so it is cut into steps of this much in log(rate).
_TAIL_STEP, _TAIL_STEPS = 1.5, 48
_MANY = 1e9


class Communities:
    """Each row is a community, and each column a group of `species` that have the same probability, `share`."""

    def __init__(self, populations: RatePopulations) -> None:
        random = np.random.default_rng(0)
        groups = [
            _unseen(populations.unseen, random),
            _rare(populations, random),
            _common(populations, random),
        ]
        species, rate = (np.hstack(part) for part in zip(*groups, strict=True))
        used = species.any(axis=0)
        self.species = species[:, used]
        rate = np.where(species > 0, rate, 0)[:, used]
        self.share = np.clip(rate / (self.species * rate).sum(axis=1, keepdims=True), 1e-200, 1 - 1e-15)
        self._mass, self._log_missed = self.species * self.share, np.log1p(-self.share)

    def coverage(self, size: float | Floats) -> Floats:
        """The expected coverage of a sample of this size, which may differ by row."""
        return np.asarray(-(self._mass * np.expm1(np.reshape(size, (-1, 1)) * self._log_missed)).sum(axis=1))

    def hill_number(self, q: int, size: float | Floats) -> Floats:
        """The Hill number of the frequency counts that are expected in a sample of this size."""
        sizes = np.reshape(size, (-1, 1))
        if q == 0:
            return np.asarray(-(self.species * np.expm1(sizes * self._log_missed)).sum(axis=1))
        if q == 1:
            # A count is binomial, so its variance, and with it the loss, is less than Poisson's by the factor 1 - p.
            loss = _entropy_loss(sizes * self.share) * (1 - self.share) / sizes
            return np.asarray(np.exp((self.species * (entr(self.share) - loss)).sum(axis=1)))
        return np.asarray(size / (1 + (size - 1) * (self._mass * self.share).sum(axis=1)))


def _unseen(rates: Rates, random: np.random.Generator) -> tuple[Floats, Floats]:
    edges = np.exp(3 - _TAIL_STEP * np.arange(_TAIL_STEPS))
    below = np.column_stack([gammainc(rates.shape[:, :1], edges), np.zeros(len(rates.mass))])
    mass = np.hstack([-np.diff(below) * rates.mass[:, :1], rates.mass[:, 1:]])
    rate = np.hstack([edges * np.exp(-_TAIL_STEP / 2) * rates.scale[:, :1], ((rates.shape - 1) * rates.scale)[:, 1:]])
    expected = np.maximum(mass, 0) / rate
    return np.where(expected < _MANY, random.poisson(np.minimum(expected, _MANY)), expected), rate


def _rare(populations: RatePopulations, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The rare species of the sample are shared out among the groups of rates."""
    rates = populations.rates
    species, individuals = np.zeros_like(rates.mass), np.zeros_like(rates.mass)
    for i, count in populations.sample.counts[: populations.rare.sum()]:
        chances = rates.mass * negative_binomial(i - 1, rates.shape, rates.scale) + 1e-300
        drawn = random.multinomial(count, chances / chances.sum(axis=1, keepdims=True))
        species, individuals = species + drawn, individuals + float(i) * drawn
    members = np.maximum(species, 1)
    shape = np.maximum((rates.shape - 1) * species + individuals, 1e-3)
    mean = random.gamma(shape) * populations.unseen.scale / members
    # Two halves keep the variance of the rates within a group.
    spread = np.sqrt(np.minimum((members - 1) / shape, 0.99))
    return np.hstack([species, species]) / 2, np.hstack([mean * (1 - spread), mean * (1 + spread)])


def _common(populations: RatePopulations, random: np.random.Generator) -> tuple[Floats, Floats]:
    rate, species = populations.common_rate, populations.species[~populations.rare]
    group = np.unique(np.round(np.log(rate) / _SAME_COUNT), return_inverse=True)[1]
    members = np.tile(np.bincount(group, species), (len(populations.total), 1)).astype(float)
    return members, random.gamma(np.bincount(group, species * rate), size=members.shape) / members


@cache
def _loss_table() -> tuple[Floats, Floats]:
    log_means, x = np.linspace(-12, 5, 1000), np.arange(2.0, 400)
    means = np.exp(log_means)
    chances = np.exp(x * log_means[:, None] - means[:, None] - gammaln(x + 1))
    return log_means, chances @ xlogy(x, x) - xlogy(means, means)


def _entropy_loss(mean: Floats) -> Floats:
    """E[X log X] - mean log(mean) for a Poisson count X. It tends to 1/2."""
    log_means, losses = _loss_table()
    log_mean = np.log(mean)
    return np.where(log_mean < log_means[0], -mean * log_mean, np.interp(log_mean, log_means, losses, right=0.5))
