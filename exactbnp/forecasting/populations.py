"""What further draws bring in each plausible population, given the sample."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlog1py

from exactbnp.forecasting.model import FREQUENCIES, RARE
from exactbnp.forecasting.rates import Floats, Rates, log_rising
from exactbnp.sample import Sample

# The draws of a species with a larger share than this are binomial enough to differ from Poisson counts.
_LARGEST_POISSON_SHARE = 0.02

Chosen = NDArray[np.bool_]


class Populations(ABC):
    """Every array has one entry, or row, for each population.

    A rate divided by `total`, the sum of the rates of all species, is a probability. So m draws take the time
    m / total, and no population gives more than m new species.
    """

    unseen: Rates
    total: Floats
    # The variance of the sum of the seen species' rates.
    seen_variance: Floats
    # The variance of the factor by which all unseen species are more numerous than `unseen` says.
    abundance_doubt: Floats | float = 0.0

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.frequencies, self.species = np.array(sample.counts, float).T

    @abstractmethod
    def _old_share(self, m: int, k: int, reachable: Chosen) -> tuple[Floats, Floats]:
        """The part of `share_drawn` that is due to the species of the sample."""

    def unseen_share(self, m: float | Floats) -> Floats:
        """The expected probability of a new species after m draws."""
        return np.asarray(self.unseen.unseen_after(m / self.total).total / self.total)

    def new_species(self, m: float) -> tuple[Floats, Floats]:
        """The mean and the variance of the number of new species in m draws."""
        time, chance = m / self.total, self.unseen_share(m)
        mean, unseen_draws = self.unseen.species_drawn(time), time * self.unseen.total
        # In a fixed time the new species are Poisson and the draws vary. A spare draw is worth `chance` new species.
        variance_of_draws = m + time**2 * (self.unseen.times_rate().total + self.seen_variance)
        variance = mean - 2 * chance * unseen_draws + chance**2 * variance_of_draws
        return mean, variance + self.abundance_doubt * (mean - chance * unseen_draws) ** 2

    def share_drawn(self, m: int, k: int, part: str) -> tuple[Floats, Floats]:
        """The mean and the variance of the share of the species that are seen k times after m more draws."""
        time, counts_new = float(m) / self.total, k <= m and part != "old"
        new = self.unseen.mass_drawn(k, time) / self.total * counts_new
        squares = self.unseen.times_rate().mass_drawn(k, time) / self.total**2 * counts_new
        reachable = (self.frequencies <= k) & (self.frequencies >= k - m) & (part != "new")
        old, old_variance = self._old_share(m, k, reachable)
        mean = np.minimum(new + old, 1)
        # The shares add up to 1, which takes about this part of the variance away.
        return mean, (squares + self.abundance_doubt * new**2 + old_variance) * (1 - mean)


class RatePopulations(Populations):
    """The populations of the forecast's model."""

    def __init__(self, sample: Sample, rates: Rates) -> None:
        super().__init__(sample)
        self.rates, self.unseen, self.rare = rates, rates.unseen_after(1.0), self.frequencies <= RARE
        # Column k is the mass of the species drawn k times, which is k + 1 times the number drawn k + 1 times.
        drawn, masses = self.unseen.mass, [self.unseen.total]
        for k in range(1, RARE + 2):
            drawn = drawn * self.unseen.scale * (rates.shape + (k - 1)) / k
            masses.append(drawn.sum(axis=1))
        mass = np.column_stack(masses) + 1e-300
        seen = self.frequencies[self.rare].astype(int)
        self._expected_species = (mass[:, :RARE] / FREQUENCIES)[:, seen - 1]
        # The mean and variance of the rate of a species, given its count.
        self._rare_rate = mass[:, seen] / self._expected_species
        next_rate = (seen + 1) * mass[:, seen + 1] / mass[:, seen]
        self._rare_variance = self._rare_rate * np.maximum(next_rate - self._rare_rate, 1e-7)
        # The rare species hold the mass of those drawn RARE + 1 times, so the common ones hold that much less.
        common = self.species[~self.rare]
        shrinkage = min(float(np.median(mass[:, RARE])) / max(common.sum(), 1), RARE / 2)
        self.common_rate = self.frequencies[~self.rare] - shrinkage
        self.total = self.unseen.total + self._rare_rate @ self.species[self.rare] + self.common_rate @ common
        self.seen_variance = self._rare_variance @ self.species[self.rare] + self.common_rate @ common

    def _old_share(self, m: int, k: int, reachable: Chosen) -> tuple[Floats, Floats]:
        poisson = self.rare & (self.frequencies <= _LARGEST_POISSON_SHARE * self.sample.n)
        light, heavy = self._light_share(m, k, reachable & poisson), self._heavy_share(m, k, reachable & ~poisson)
        return light[0] + heavy[0], light[1] + heavy[1]

    def _light_share(self, m: int, k: int, chosen: Chosen) -> tuple[Floats, Floats]:
        """Of the k draws of any species, a binomial number fell in the sample."""
        time, before = float(m) / self.total, self.frequencies[chosen]
        ways = log_rising(k - before + 1, before) - gammaln(before + 1)
        split = np.exp(ways + xlog1py(before - k, 1 / (time[:, None] + 1e-300)) - before * np.log1p(time[:, None]))
        each = split / self._expected_species[:, chosen[self.rare]]
        share = each * (self.rates.mass_drawn(k, 1 + time) / self.total)[:, None]
        square = each * (self.rates.times_rate().mass_drawn(k, 1 + time) / self.total**2)[:, None]
        return share @ self.species[chosen], (square - share**2) @ self.species[chosen]

    def _heavy_share(self, m: int, k: int, chosen: Chosen) -> tuple[Floats, Floats]:
        """The share of a species is taken to have a beta law, which each population scales by its own mean."""
        rate, variance = (values[chosen] for values in self._rate_moments)
        total = self.total.mean()
        a, b = rate**2 / variance, np.maximum(total - rate, 1e-9) * rate / variance
        share, share_variance = _beta_share(k - self.frequencies[chosen], m, a, b)
        own_rate = np.tile(rate, (len(self.total), 1))
        own_rate[:, self.rare[chosen]] = self._rare_rate[:, chosen[self.rare]]
        mean = own_rate / rate @ (share * self.species[chosen]) * total / self.total
        return mean, share_variance @ self.species[chosen]

    @cached_property
    def _rate_moments(self) -> tuple[Floats, Floats]:
        """For each frequency, the mean and the variance of a species' rate over all populations."""
        variance = self._rare_variance.mean(axis=0) + self._rare_rate.var(axis=0)
        return np.append(self._rare_rate.mean(axis=0), self.common_rate), np.append(variance, self.common_rate)


class GibbsPopulations(Populations):
    """The posteriors of Gibbs priors, up to terms of order 1 / n, at a cost that does not depend on m.

    Under any Gibbs prior a species seen i times has a Gamma(i - alpha) rate, and the unseen ones are a generalized
    gamma process. Priors differ only in that process's mass, here its mean and its variance over its mean. Under
    Pitman-Yor they are theta + j alpha and alpha.
    """

    def __init__(self, sample: Sample, alpha: Floats, mass: Floats, dispersion: Floats) -> None:
        super().__init__(sample)
        self._alpha = alpha[:, None]
        self.unseen = Rates(mass[:, None], 1 - self._alpha, np.ones_like(self._alpha))
        self.seen_variance = sample.n - sample.j * alpha
        self.total, self.abundance_doubt = mass + self.seen_variance, dispersion / mass

    def _old_share(self, m: int, k: int, reachable: Chosen) -> tuple[Floats, Floats]:
        a = self.frequencies[reachable] - self._alpha
        share, variance = _beta_share(k - self.frequencies[reachable], m, a, self.total[:, None] - a)
        return share @ self.species[reachable], variance @ self.species[reachable]


def _beta_share(more: Floats, m: int, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of a Beta(a, b) share, counted only if it gets `more` of the m draws."""
    # The beta-binomial law, arranged so that the error does not grow with m or b.
    rest = float(m) - more
    ways = log_rising(rest + 1, more) + log_rising(a + 1, more) - gammaln(more + 1)
    mean = a / (a + b) * np.exp(ways + log_rising(b, a + 1) - log_rising(b + rest, a + 1 + more))
    return mean, mean * ((a + more + 1) / (a + b + float(m) + 1) - mean)
