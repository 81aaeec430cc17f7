"""Sums of pi(N) L(N) over ranges of N of any length, with bounds on their errors.

The range is cut into blocks. A short block is added term by term. On a long one, the terms are replaced by
their Chebyshev interpolant, whose sum has a closed form and whose error Cauchy's estimate bounds. Values of a
that are negligible on a block count towards its error. Floats choose the blocks, and decide nothing else.
"""

# numpy types its functions of an array of objects as Any.
# mypy: warn-return-any=False
import bisect
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from flint import fmpq
from gmpy2 import mpq

from exactbnp.errors import LimitError
from exactbnp.population.summed.terms import PriorTerms, SizeLikelihood
from exactbnp.population.summed.vectors import Array, Entry, VectorArithmetic

_FIRST_INTERPOLATED = 32
_MAX_BLOCKS = 20_000


class SizeBlock(NamedTuple):
    low: int
    high: int
    dropped: Array  # positions of the values of a that only count towards the error
    kept: Array
    reach: int  # how far from the block Cauchy's estimate looks; 0 for a block added term by term


@dataclass(frozen=True)
class PosteriorTerms:
    """pi(N) L(N) / exp(log_scale), in the number system of the likelihood."""

    likelihood: SizeLikelihood
    prior: PriorTerms
    modes: Array
    log_scale: float
    nodes: int

    def at(self, which: Array, sizes: Array) -> Array:
        log_prior = self.prior.log_mass(self.likelihood.ar, sizes) - self.log_scale
        return np.exp(self.likelihood.log(which[:, None], sizes) + log_prior).sum(axis=0)

    def log_block_ceilings(self, which: Array, low: int, high: int) -> Array:
        """For each a, a bound on the sum over the block."""
        ar = self.likelihood.ar
        peak = self.prior.log_mass(ar, ar.array([min(max(self.prior.peak, low), high)]))
        common = peak + np.log(ar.array([high - low + 1])) - self.log_scale
        return self.likelihood.log_ceiling(which, self.modes, low, high) + common

    def log_interpolation_errors(self, block: SizeBlock) -> Array:
        """For each a: |f - p| <= 2 (r / 2R)^nodes max|f| on a block of half-width r, the max taken within R."""
        ar, (low, high, _, which, reach) = self.likelihood.ar, block
        common = np.log(ar.array([2 * (high - low + 1)])) + self.nodes * np.log(ar.array([mpq(high - low, 4 * reach)]))
        common = common + self.prior.log_ceiling(ar, low, high, reach) - self.log_scale
        growth = self.likelihood.curvature(which, ar.array([low - reach])) * ar.number(mpq(reach**2, 2))
        return self.likelihood.log_ceiling(which, self.modes, low - reach, high + reach) + growth + common

    def tails(self, last: int, moments: int) -> list[Entry] | None:
        """For r < moments, a bound on the sum of N^r times the terms beyond `last`; None if `last` is too soon.

        It needs N pi(N) not to rise. Then the terms fall at least like N^(s - 1), s being the slope at `last`.
        """
        ar, which = self.likelihood.ar, np.arange(len(self.modes))
        size = ar.array([last])
        decay = -self.likelihood.slope(which, size)
        if not (decay > moments - 0.75).all():
            return None
        ends = np.exp(self.likelihood.log(which, size) + self.prior.log_mass(ar, size) - self.log_scale)
        return [(ends * size ** (r + 1) / (decay - r)).sum() for r in range(moments)]


def plan(terms: PosteriorTerms, last: int, tolerance: float, typical: float) -> list[SizeBlock]:
    """Blocks from j to `last`, each with an error under `tolerance`, or that times typical / N if smaller."""
    j, everything = terms.likelihood.j, np.arange(len(terms.modes))

    def cover(low: int, high: int, which: Array) -> Iterator[SizeBlock]:
        allowed = math.log(tolerance * min(1, typical / high) / len(everything))
        negligible = terms.log_block_ceilings(which, low, high) < allowed
        block = SizeBlock(low, high, which[negligible], which[~negligible], 0)
        if high - low < terms.nodes or negligible.all():
            yield block
            return
        reach = min((low - j + 1) // 2, 4 * (high - low))
        if low >= _FIRST_INTERPOLATED and 2 * reach > high - low:
            curvature = terms.likelihood.curvature(block.kept, np.array([float(low - reach)])).max()
            wide = block._replace(reach=max(min(reach, int(math.sqrt(terms.nodes / curvature))), 1))
            if 2 * wide.reach > high - low and terms.log_interpolation_errors(wide).max() < allowed:
                yield wide
                return
        if negligible.any():
            yield block._replace(kept=which[:0])
        middle = j - 1 + math.isqrt((low - j + 1) * (high - j + 1))
        yield from cover(low, middle, block.kept)
        yield from cover(middle + 1, high, block.kept)

    ends = [j - 1, *(kink for kink in terms.prior.kinks if j <= kink < last), last]
    blocks: list[SizeBlock] = []
    for before, high in pairwise(ends):
        for block in cover(before + 1, high, everything):
            blocks.append(block)
            if len(blocks) > _MAX_BLOCKS:
                raise LimitError(f"the sum over N needs more than {_MAX_BLOCKS:,} blocks; use milder parameters")
    return blocks


class _Interpolation:
    """Sums of the polynomial through Chebyshev nodes, in the variable t that runs from -1 to 1 on a block."""

    def __init__(self, ar: VectorArithmetic, count: int) -> None:
        self.ar, self.nodes = ar, ar.chebyshev_nodes(count)
        self.to_coefficients = ar.inverse(np.vander(self.nodes, increasing=True))
        bernoulli = [mpq(int(b.p), int(b.q)) * (-1) ** i for i, b in enumerate(map(fmpq.bernoulli, range(count + 1)))]
        # Faulhaber: row m, column k holds the coefficient of y^m in the sum of the k-th powers up to y.
        self._faulhaber = ar.array(
            bernoulli[k + 1 - m] * math.comb(k + 1, m) / (k + 1) if 0 < m <= k + 1 else 0
            for m in range(count + 2)
            for k in range(count + 1)
        ).reshape(count + 2, count + 1)
        self._exponents = np.clip(np.arange(count + 1) - np.arange(count + 2)[:, None] + 1, 0, count)

    def running_sum(self, coefficients: Array, radius: Entry) -> Array:
        """The polynomial P with P(t) - P(t - 1/radius) = p(t)."""
        powers = self.ar.array([radius ** (1 - i) for i in range(len(self.nodes) + 1)])
        return (self._faulhaber * powers[self._exponents])[:, : len(coefficients)] @ coefficients


class _Piece:
    """The approximate terms on one block."""

    def __init__(self, terms: PosteriorTerms, block: SizeBlock, rule: _Interpolation) -> None:
        ar, self.low, self.high = rule.ar, block.low, block.high
        self._ar, self._polynomial = ar, None
        if not block.reach:
            sizes = ar.array(range(self.low, self.high + 1))
            values = terms.at(block.kept, sizes)
            self._sums, self.first_moment = np.cumsum(values), (values * sizes).sum()
            return
        centre, radius = ar.number(mpq(self.high + self.low, 2)), ar.number(mpq(self.high - self.low, 2))
        coefficients = rule.to_coefficients @ terms.at(block.kept, rule.nodes * ar.array([radius]) + ar.array([centre]))
        self._polynomial = rule.running_sum(coefficients, radius)
        times_size = np.append(coefficients * centre, 0) + np.append(0, coefficients * radius)
        self.first_moment = self._between(rule.running_sum(times_size, radius), self.high)

    def _between(self, polynomial: Array, size: int) -> Entry:
        ends = (mpq(2 * end - self.low - self.high, self.high - self.low) for end in (size, self.low - 1))
        upper, lower = (np.polynomial.polynomial.polyval(self._ar.number(t), polynomial) for t in ends)
        return upper - lower

    def up_to(self, size: int) -> Entry:
        size = min(size, self.high)
        return self._sums[size - self.low] if self._polynomial is None else self._between(self._polynomial, size)


class BlockSums:
    """The approximate sums of the terms, and of N times the terms."""

    def __init__(self, terms: PosteriorTerms, blocks: Sequence[SizeBlock]) -> None:
        self.terms, self._blocks, self.last = terms, blocks, blocks[-1].high
        ar = terms.likelihood.ar
        rule = _Interpolation(ar, terms.nodes)
        self._pieces = [_Piece(terms, block, rule) for block in blocks if len(block.kept)]
        self._starts = [piece.low for piece in self._pieces]
        self._before = list(accumulate((piece.up_to(piece.high) for piece in self._pieces), initial=ar.number(0)))
        self.total = self._before[-1]
        self.first_moment: Entry = sum(piece.first_moment for piece in self._pieces)

    def up_to(self, size: int) -> Entry:
        place = bisect.bisect_right(self._starts, size) - 1
        return self._before[0] if place < 0 else self._before[place] + self._pieces[place].up_to(size)

    def least_size(self, holds: Callable[[Entry], bool]) -> int:
        """By bisection, an N for which the sum up to N satisfies `holds` while that up to N - 1 does not."""
        low, high = self.terms.likelihood.j - 1, self.last
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if holds(self.up_to(middle)) else (middle, high)
        return high

    def quantile(self, probability: float) -> int:
        return self.least_size(lambda part: part / self.total >= probability)

    def errors(self) -> tuple[Entry, Entry]:
        """Bounds on the error of any `up_to` or of `total`, and on that of `first_moment`."""
        of_mass = of_moment = self._before[0]
        for block in self._blocks:
            error = self._before[0]
            if len(block.dropped):
                error += np.exp(self.terms.log_block_ceilings(block.dropped, block.low, block.high)).sum()
            if block.reach:
                error += np.exp(self.terms.log_interpolation_errors(block)).sum()
            of_mass, of_moment = of_mass + error, of_moment + error * block.high
        return of_mass, of_moment
