"""What further draws bring in each plausible population, given the sample."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from exactbnp.forecasting.model import FREQUENCIES, RARE
from exactbnp.forecasting.rates import Floats, Rates, log_rising
from exactbnp.sample import Sample

# The draws of a species with a larger share than this are binomial enough to differ from Poisson counts.
_LARGEST_POISSON_SHARE = 0.02


class Populations:
    """Every array has one entry, or row, for each population.

    A rate divided by `total`, the sum of the rates of all species, is a probability. So m draws take the time
    m / total, and no population gives more than m new species.
    """

    def __init__(self, sample: Sample, rates: Rates) -> None:
        self.sample, self.rates, self.unseen = sample, rates, rates.unseen_after(1.0)
        self.frequencies, self.species = np.array(sample.counts, float).T
        self.rare = self.frequencies <= RARE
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
        self._rare_variance = self._rare_rate * np.maximum(
            (seen + 1) * mass[:, seen + 1] / mass[:, seen] - self._rare_rate, 1e-7
        )
        # The rare species hold the mass of those drawn RARE + 1 times, so the common ones hold that much less.
        common = self.species[~self.rare]
        shrinkage = min(float(np.median(mass[:, RARE])) / max(common.sum(), 1), RARE / 2)
        self.common_rate = self.frequencies[~self.rare] - shrinkage
        self.total = self.unseen.total + self._rare_rate @ self.species[self.rare] + self.common_rate @ common

    def unseen_share(self, m: float | Floats) -> Floats:
        """The expected probability of a new species after m draws."""
        return np.asarray(self.unseen.unseen_after(m / self.total).total / self.total)

    def new_species(self, m: float) -> tuple[Floats, Floats]:
        """The mean and the variance of the number of new species in m draws."""
        time, chance = m / self.total, self.unseen_share(m)
        mean = self.unseen.species_drawn(time)
        # In a fixed time the new species are Poisson and the draws vary. A spare draw is worth `chance` new species.
        seen_variance = self._rare_variance @ self.species[self.rare] + self.common_rate @ self.species[~self.rare]
        variance_of_draws = m + time**2 * (self.unseen.times_rate().total + seen_variance)
        return mean, mean - 2 * chance * time * self.unseen.total + chance**2 * variance_of_draws

    def share_drawn(self, m: int, k: int) -> tuple[Floats, Floats]:
        """The mean and the variance of the share of the species that are seen k times after m more draws."""
        reachable = (self.frequencies <= k) & (self.frequencies >= k - m)
        poisson = self.rare & (self.frequencies <= _LARGEST_POISSON_SHARE * self.sample.n)
        light = self._light_species(m, k, reachable & poisson)
        heavy = self._heavy_species(m, k, reachable & ~poisson)
        mean = np.minimum(light[0] + heavy[0], 1)
        return mean, light[1] * (1 - mean) + heavy[1]

    def _light_species(self, m: int, k: int, chosen: NDArray[np.bool_]) -> tuple[Floats, Floats]:
        """The unseen species and the chosen rare ones. Of a species' k draws, a binomial number fell in the sample."""
        time = m / self.total
        before = np.append(0.0, self.frequencies[chosen])
        ways = log_rising(k - before + 1, before) - gammaln(before + 1)
        later = xlogy(k - before, time[:, None] > 0) - (k - before) * np.log1p(1 / np.maximum(time[:, None], 1e-300))
        split = np.exp(ways + later - before * np.log1p(time[:, None]))
        each = split[:, 1:] / self._expected_species[:, chosen[self.rare]]
        share = self.rates.mass_drawn(k, 1 + time) / self.total
        square = self.rates.times_rate().mass_drawn(k, 1 + time) / self.total**2
        weight = split[:, 0] * (k <= m) + each @ self.species[chosen]
        return weight * share, weight * square - (each * share[:, None]) ** 2 @ self.species[chosen]

    def _heavy_species(self, m: int, k: int, chosen: NDArray[np.bool_]) -> tuple[Floats, float]:
        """The chosen seen species, whose shares have beta laws."""
        a, b, rate = (values[chosen] for values in self._beta_laws)
        more, species = k - self.frequencies[chosen], self.species[chosen]
        share = a / (a + b)
        chance = _beta_binomial(more, m, a + 1, b)
        square = share * (a + 1) / (a + b + 1) * _beta_binomial(more, m, a + 2, b)
        # The common species divide what the others leave.
        rates = np.zeros((len(self.total), len(self.species)))
        rates[:, self.rare] = self._rare_rate
        mass = rates[:, chosen] @ (species * chance) + (rate * ~self.rare[chosen]) @ (species * chance)
        return mass / self.total, float(species @ (square - (share * chance) ** 2))

    @cached_property
    def _beta_laws(self) -> tuple[Floats, Floats, Floats]:
        """For each frequency, the two parameters of the beta law of a species' share, and its mean rate."""
        rate = np.append(self._rare_rate.mean(axis=0), self.common_rate)
        variance = np.append(self._rare_variance.mean(axis=0) + self._rare_rate.var(axis=0), self.common_rate)
        others = np.maximum(self.total.mean() - rate, 1e-9)
        return rate**2 / variance, others * rate / variance, rate


def _beta_binomial(x: Floats, m: int, a: Floats, b: Floats) -> Floats:
    def ways(draws: Floats | float, weight: Floats) -> Floats:
        return np.asarray(log_rising(draws + 1, weight - 1) - gammaln(weight))

    return np.exp(ways(x, a) + ways(float(m) - x, b) - ways(float(m), a + b))
