"""What further draws bring in each plausible population, given the sample."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactbnp.forecasting.logarithms import Floats, log_beta, log_choose, sums_of_products
from exactbnp.forecasting.model import FREQUENCIES, RARE
from exactbnp.forecasting.rates import Rates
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
    def _old_share(self, m: float, ks: Floats, reachable: Chosen) -> tuple[Floats, Floats]:
        """The part of `shares_drawn` that is due to the species of the sample."""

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

    def shares_drawn(self, m: float, ks: Floats, part: str) -> tuple[Floats, Floats]:
        """The mean and the variance of the share of the species seen k times after m more draws; a row for each k."""
        counts_new = (ks[:, None] <= m) & (part != "old")
        mass, squares = self.unseen.mass_drawn(ks, m / self.total)
        new, squares = mass / self.total * counts_new, squares / self.total**2 * counts_new
        reachable = (self.frequencies <= ks.max()) & (self.frequencies >= ks.min() - m) & (part != "new")
        old, old_variance = self._old_share(m, ks, reachable)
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

    def _old_share(self, m: float, ks: Floats, reachable: Chosen) -> tuple[Floats, Floats]:
        poisson = self.rare & (self.frequencies <= _LARGEST_POISSON_SHARE * self.sample.n)
        light, heavy = self._light_share(m, ks, reachable & poisson), self._heavy_share(m, ks, reachable & ~poisson)
        return light[0] + heavy[0], light[1] + heavy[1]

    def _light_share(self, m: float, ks: Floats, chosen: Chosen) -> tuple[Floats, Floats]:
        """Of the k draws of any species, a binomial number fell in the sample."""
        time, before, k = m / self.total, self.frequencies[chosen], ks[:, None]
        mass, squares = self.rates.mass_drawn(ks, 1 + time)
        log_later, mass = -np.log1p(1 / (time + 1e-300)), mass + 1e-300
        by_k = k * log_later + np.log(mass) - np.log(self.total)
        by_both = np.where(k - before <= m, log_choose(k, before), -np.inf)
        by_i = -before[:, None] * (log_later + np.log1p(time)) - np.log(self._expected_species.T[chosen[self.rare]])
        share, squared = sums_of_products(by_k, by_both, by_i, self.species[chosen])
        return share, share * (squares / mass) / self.total - squared

    def _heavy_share(self, m: float, ks: Floats, chosen: Chosen) -> tuple[Floats, Floats]:
        """The share of a species is taken to have a beta law, which each population scales by its own mean."""
        rate, variance = (values[chosen] for values in self._rate_moments)
        total, gains = self.total.mean(), ks[:, None] - self.frequencies[chosen]
        a, b = rate**2 / variance, np.maximum(total - rate, 1e-9) * rate / variance
        more = np.clip(gains, 0, m)
        share = np.exp(log_choose(m, gains) + log_beta(a + more + 1, b + (m - more)) - log_beta(a, b))
        share_variance = share * ((a + more + 1) / (a + b + m + 1) - share)
        own_rate = np.tile(rate, (len(self.total), 1))
        own_rate[:, self.rare[chosen]] = self._rare_rate[:, chosen[self.rare]]
        mean = (share * self.species[chosen]) @ (own_rate / rate).T * total / self.total
        return mean, (share_variance @ self.species[chosen])[:, None]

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
        self._alpha = alpha
        self.unseen = Rates(mass[:, None], 1 - alpha[:, None], np.ones((len(alpha), 1)))
        self.seen_variance = sample.n - sample.j * alpha
        self.total, self.abundance_doubt = mass + self.seen_variance, dispersion / mass

    def _old_share(self, m: float, ks: Floats, reachable: Chosen) -> tuple[Floats, Floats]:
        """A share that is Beta(i - alpha, b) now is Beta(k - alpha, b + m - k + i) then, whose b is free of i."""
        n, before, k = float(self.sample.n), self.frequencies[reachable], ks[:, None]
        # A k that no species can reach has no ways, so the clipping changes nothing.
        size, spare = np.clip(k, 1, n + m), self.unseen.total - (self.sample.j - 1) * self._alpha
        then = log_beta(size + 1 - self._alpha, n + m - size + spare)
        now = log_beta(before[:, None] - self._alpha, n - before[:, None] + spare)
        mean, squared = sums_of_products(then, log_choose(m, k - before), -now, self.species[reachable])
        return mean, mean * (size + 1 - self._alpha) / (self.total + m + 1) - squared
