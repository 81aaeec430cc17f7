"""The terms pi(N) L(N) of a posterior on N under symmetric Dirichlet(a) abundances, and bounds on them.

L(N) = N! / (N - j)! / (N a)_n times prod_k ((a)_k)^f_k. With several values of a, the terms are added.
log L is concave in log N for real N > j - 1, so each of its tangents bounds it everywhere.
"""

# numpy types its functions of an array of objects as Any.
# mypy: warn-return-any=False
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from gmpy2 import mpq

from exactbnp.population.options import SizePrior
from exactbnp.population.rissanen import LAST_KINK, rissanen_divisor
from exactbnp.population.summed.vectors import Array, Entry, VectorArithmetic
from exactbnp.sample import Sample

# No sum goes beyond this N.
HORIZON = 10**60


class PriorTerms(Protocol):
    @property
    def peak(self) -> int:
        """The prior rises up to this N, and falls after it."""

    @property
    def kinks(self) -> tuple[int, ...]:
        """From N = 32 on, the prior is analytic except between each of these and the next integer."""

    def log_mass(self, ar: VectorArithmetic, sizes: Array) -> Array: ...

    def log_ceiling(self, ar: VectorArithmetic, low: int, high: int, reach: int) -> Array | Entry:
        """A bound on the modulus of the prior's continuation within `reach` of [low, high]; reach <= low / 2."""


@dataclass(frozen=True)
class PowerLawTerms:
    """Rissanen's prior, 1/N or the uniform."""

    prior: SizePrior
    peak: int = 1
    kinks: tuple[int, ...] = (LAST_KINK,)

    def log_mass(self, ar: VectorArithmetic, sizes: Array) -> Array:
        if self.prior.name == "rissanen":
            return -np.log(sizes * rissanen_divisor(sizes))
        return -self.prior.power * np.log(sizes)

    def log_ceiling(self, ar: VectorArithmetic, low: int, high: int, reach: int) -> Array | Entry:
        # Re log z >= log Re z, so each iterated logarithm is least on the real axis, at the left. Continued
        # below its kink, the last one stays above 0.97, which the added 1/16 covers.
        return self.log_mass(ar, ar.array([low - reach])) + 1 / 16


class SizeLikelihood:
    """L for several values of a, in one number system. `which` is an array of their positions."""

    def __init__(self, ar: VectorArithmetic, sample: Sample, shapes: Sequence[mpq]) -> None:
        self.ar, self.j, self.n = ar, sample.j, sample.n
        self.shapes = ar.array(shapes)
        self._offsets = self.shapes * 0
        # A factor common to all terms cancels, so one shape needs none.
        if len(shapes) > 1:
            frequencies, species = (ar.array(column) for column in zip(*sample.counts, strict=True))
            for first in range(0, len(frequencies), 100):
                rows = slice(first, first + 100)
                self._offsets += (ar.log_rising(self.shapes[:, None], frequencies[rows]) * species[rows]).sum(axis=1)

    def log(self, which: Array, sizes: Array) -> Array:
        """`which` and `sizes` broadcast against each other."""
        falling = self.ar.log_rising(sizes - (self.j - 1), self.j)
        return falling - self.ar.log_rising(sizes * self.shapes[which], self.n) + self._offsets[which]

    def slope(self, which: Array, sizes: Array) -> Array:
        """d log L / d log N. It falls as N grows, towards j - n."""
        totals = sizes * self.shapes[which]
        return sizes * self.ar.harmonic(sizes - (self.j - 1), self.j) - totals * self.ar.harmonic(totals, self.n)

    def log_ceiling(self, which: Array, modes: Array, low: int, high: int) -> Array:
        """Bounds on log L over the real interval [low, high], by the tangents nearest to the modes."""
        points = self.ar.array(np.clip(modes[which], float(low), float(high)))
        slopes = self.slope(which, points)
        left, right = (slopes * np.log(self.ar.array([end]) / points) for end in (low, high))
        return self.log(which, points) + (left + right + abs(left - right)) / 2

    def curvature(self, which: Array, size: Array) -> Array:
        """A k with |L(x + iy)| <= L(x) exp(k y^2 / 2) for all x >= size.

        The factor (z - i) / (z + i/a) grows by at most exp(y^2 ((x - i)^-2 - (x + i/a)^-2) / 2), and the other
        factors shrink. Integrals bound the sum over i < j.
        """
        spread, gap = self.j / self.shapes[which], size - self.j + 0.5
        excess = (spread + (self.j - 1)) * size + (self.j - 0.5) / 2
        return excess * self.j / (gap * (size + 0.5)) / (size * (size + spread))


def likelihood_modes(likelihood: SizeLikelihood, last: int) -> Array:
    """Where each L peaks on [j, last], found in floats by bisection on log(N - j + 1)."""
    j, which = likelihood.j, np.arange(len(likelihood.shapes))
    # Past j^2 (1 + 1/a) the slope is negative, unless n = j.
    beyond = np.minimum(float(last), 4.0 * j * j * (1 + 1 / likelihood.shapes)) if likelihood.n > j else float(last)
    low, high = np.zeros(len(which)), np.log(beyond - j + 1 + np.zeros(len(which)))
    for _ in range(12 + math.ceil(math.log2(j))):
        middle = (low + high) / 2
        rising = likelihood.slope(which, j + np.expm1(middle)) > 0
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return np.minimum(j + np.expm1(high), float(last))
