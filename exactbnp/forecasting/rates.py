"""The rates at which species are drawn, as a mixture of gamma laws. The sample is time 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import exprel, gammaln, xlog1py

Floats = NDArray[np.float64]

_STIRLING_FROM = 1e4


def log_rising(x: ArrayLike, length: ArrayLike) -> Floats:
    """log Gamma(x + length) / Gamma(x), without the cancellation of two huge logarithms."""
    x, length = np.asarray(x, float), np.asarray(length, float)
    end = x + length
    stirling = (x - 0.5) * np.log1p(length / x) + length * (np.log(end) - 1) - length / (12 * x * end)
    return np.asarray(np.where(np.minimum(x, end) > _STIRLING_FROM, stirling, gammaln(end) - gammaln(x)))


def negative_binomial(k: ArrayLike, shape: ArrayLike, scale: Floats) -> Floats:
    """The chance of a Poisson count k, if its mean has a gamma law."""
    k, shape = np.asarray(k, float), np.asarray(shape, float)
    short, long = np.minimum(k + 1, shape), np.maximum(k + 1, shape)
    ways = log_rising(long, short - 1) - gammaln(short)
    return np.asarray(np.exp(ways - shape * np.log1p(scale) - xlog1py(k, 1 / (scale + 1e-300))))


@dataclass(frozen=True)
class Rates:
    """Each row is one plausible population, and each column a group of its species.

    `mass` is the sum of a group's rates. The rate of an individual picked from the group is Gamma(shape, scale), so
    that of a species has shape - 1; where this is not positive, the group has infinitely many species.
    """

    mass: Floats
    shape: Floats
    scale: Floats

    @property
    def total(self) -> Floats:
        """The sum of all rates."""
        return np.asarray(self.mass.sum(axis=1))

    def unseen_after(self, time: ArrayLike) -> "Rates":
        """The species that are not drawn in this time, which may differ by row."""
        exposure = self.scale * np.reshape(time, (-1, 1))
        return Rates(self.mass * np.exp(-self.shape * np.log1p(exposure)), self.shape, self.scale / (1 + exposure))

    def times_rate(self) -> "Rates":
        """Each species weighted once more by its rate, so that `total` is the sum of squared rates."""
        return Rates(self.mass * self.shape * self.scale, self.shape + 1, self.scale)

    def mass_drawn(self, k: int, time: Floats) -> Floats:
        """The sum of the rates of the species that are drawn exactly k times."""
        return np.asarray((self.mass * negative_binomial(k, self.shape, self.scale * time[:, None])).sum(axis=1))

    def species_drawn(self, time: Floats) -> Floats:
        """The number of species drawn at least once: the integral of the unseen mass over time."""
        log_growth = np.log1p(self.scale * time[:, None])
        return np.asarray((self.mass / self.scale * log_growth * exprel((1 - self.shape) * log_growth)).sum(axis=1))

    def species(self) -> Floats:
        """The number of species, which may be infinite."""
        finite = self.shape > 1
        return np.asarray(
            np.where(finite, self.mass / (self.scale * np.where(finite, self.shape - 1, 1)), np.inf).sum(axis=1)
        )
