"""The rates at which species are drawn, as a mixture of gamma laws. The sample is time 1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import exprel

from exactbnp.forecasting.logarithms import Floats, log_beta


def negative_binomial(k: ArrayLike, shape: ArrayLike, scale: Floats) -> Floats:
    """The chance of a Poisson count k, if its mean has a gamma law."""
    log_at_zero, decay = _at_zero_and_decay(shape, scale)
    return np.asarray(np.exp(_log_ways(k, shape) + log_at_zero - np.multiply(k, decay)))


def _log_ways(k: ArrayLike, shape: ArrayLike) -> Floats:
    return np.asarray(-np.log(np.add(k, shape)) - log_beta(np.add(k, 1), shape))


def _at_zero_and_decay(shape: ArrayLike, scale: Floats) -> tuple[Floats, Floats]:
    return -np.log1p(scale) * np.asarray(shape, float), np.log1p(1 / (scale + 1e-300))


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

    def mass_drawn(self, ks: Floats, time: Floats) -> tuple[Floats, Floats]:
        """The sum of the rates of the species that are drawn k times, and of their squares; a row for each k."""
        exposure = self.scale * time[:, None]
        log_at_zero, decay = _at_zero_and_decay(self.shape, exposure)
        # Most groups have the same shape in every population.
        shapes, which = np.unique(self.shape, return_inverse=True)
        # Given k draws, the mean rate of a group's individuals is (shape + k) times this.
        later = self.mass * self.scale / (1 + exposure)
        weights = np.stack([self.mass, later * self.shape, later], axis=1)
        sums = np.empty((len(ks), len(time), 3, 1))
        for k, ways, row in zip(ks, _log_ways(ks[:, None], shapes), sums, strict=True):
            chances = np.exp(ways[which].reshape(decay.shape) + log_at_zero - k * decay)
            row[:] = weights @ chances[:, :, None]
        return sums[:, :, 0, 0], sums[:, :, 1, 0] + ks[:, None] * sums[:, :, 2, 0]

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
