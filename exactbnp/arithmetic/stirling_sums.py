"""Sums of one row of weights against many rows of Stirling numbers, by whichever route is cheapest."""

import math
from collections.abc import Callable, Collection
from functools import cache, cached_property
from operator import mul

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Scalar, Sizes, Value
from exactbnp.arithmetic.rows import Index, Row, as_row
from exactbnp.recurrences import routes, triangle
from exactbnp.recurrences.lattice import Lattice, Raw

# Shared rows are all kept at once, which bounds their entries.
_MOST_PASSES, _MOST_SHARED = 30, 30_000


class StirlingSums:
    """Sums over l of weight(first + l) S(d, l, alpha, r), for first + d <= draws and an r near `usual_r`."""

    def __init__(
        self, ar: Numeric, weight: Callable[[Index], Value], draws: int, alpha: Scalar, usual_r: Scalar
    ) -> None:
        self.ar, self.weight, self.draws, self.alpha = ar, weight, draws, alpha
        self._usual_r = usual_r
        self._shared_rows: dict[tuple[int, Scalar], Row] = {}
        self._usual = ar.lattice(alpha, usual_r)
        self._tabulating = False
        self._tables: dict[int, tuple[Scalar, Row]] = {}
        self._last_row: tuple[tuple[int, Scalar], Row] | None = None

    def sum(self, d: Sizes, r: Scalar, first: int, falling: int) -> Value:
        """With `falling`, each term has the further factor l (l-1) ... (l - falling + 1)."""
        if isinstance(d, Index):
            return self._table(r, first).cut(d.least, d.length).along(d)
        if self._tabulating and not falling:
            return self._table(r, first)[d]
        # The Stirling row comes first: it is the part that may be refused as too large.
        terms = as_row(self._stirling_row(d, r) * self._weights.cut(first, d + 1))
        return (terms.weighted(math.perm(l, falling) for l in range(d + 1)) if falling else terms).sum()

    def cost(self) -> float:
        """Nanoseconds for one sum."""
        bits = self.draws * self._usual.factor_bits(self.draws)
        row = self.ar.stirling_cost(self.draws, 0, self.draws, self.alpha, self._usual_r)
        return float(row + 2 * self.draws * self.ar.step_cost(bits, bits / 2))

    def prepare(self, sums: int) -> bool:
        """Get ready for so many sums. True if a whole range of d is then about as cheap as one."""
        self._tabulating = sums * self.cost() > 2 * self._table_cost()
        return self._tabulating

    def share_rows(self, wanted: Collection[tuple[int, int, int]]) -> None:
        """Get ready for rows (d, shift, alphas), whose r is usual_r + shift + alphas * alpha.

        Such a row expands (x + r)_d. Nearby ones differ in a few linear factors and a shift of x, so they follow from
        the factors that all have in a pass for each difference. Those passes subtract, which would widen balls.
        """
        low, high = max(shift for _, shift, _ in wanted), min(shift + d for d, shift, _ in wanted)
        top = max(alphas for _, _, alphas in wanted)
        passes = max(d - (high - low) + top - alphas for d, _, alphas in wanted)
        if not self.ar.exact or high < low or passes > _MOST_PASSES or len(wanted) * self.draws > _MOST_SHARED:
            return
        scale, step, usual = self._usual

        @cache
        def integers(first: int, stop: int, alphas: int) -> list[Raw]:
            lattice = Lattice(scale, step, usual + alphas * step)
            if first < low:
                return triangle.times_linear(integers(first + 1, stop, alphas), lattice, first)
            if stop > high:
                return triangle.times_linear(integers(first, stop - 1, alphas), lattice, stop - 1)
            if alphas < top:
                return triangle.lowered_by_alpha(integers(first, stop, alphas + 1), step)
            return routes.entries(
                self.ar, lattice._replace(shift=lattice.shift + low * scale), high - low, 0, high - low
            )

        for d, shift, alphas in wanted:
            row = Row(self.ar, integers(shift, shift + d, alphas), self.ar.rising(mpq(1, scale), d, 0), scale)
            self._shared_rows[d, self._usual_r + shift + alphas * self.alpha] = row

    def _table_cost(self) -> float:
        factor = self._usual.factor_bits(self.draws)
        return float(self.draws**2 / 2 * self.ar.step_cost(2 * self.draws * factor, factor))

    @cached_property
    def _weights(self) -> Row:
        return as_row(self.weight(Index.up_to(self.draws)))

    def _stirling_row(self, d: int, r: Scalar) -> Row:
        if (d, r) in self._shared_rows:
            return self._shared_rows[d, r]
        if self._last_row is None or self._last_row[0] != (d, r):
            self._last_row = (d, r), as_row(self.ar.stirling(d, Index.up_to(d), self.alpha, r))
        return self._last_row[1]

    def _table(self, r: Scalar, first: int) -> Row:
        """The sums for every d. Asking for r in increasing order lets one triangle serve them all."""
        lattice = self.ar.lattice(self.alpha, r)
        ratio = mpq(1, lattice.scale)
        if (near := self._near(r, first)) is not None:
            by = int(r - self._tables[first][0])
            raise_shift = triangle.raise_shift if self.ar.exact or by <= 1 else triangle.raise_shift_of_balls
            sums, factor = raise_shift(near.integers, lattice.scale, by), near.factor
        elif first == 1 and self.ar.exact and self._near(r + self.alpha, 0) is not None:
            old = self._table(r + self.alpha, 0)
            sums = triangle.drop_first_weight(old.integers, Lattice.of(self.alpha, r + self.alpha))
            factor = old.factor * self.ar.number(ratio)
        else:
            limits.check_work(self._table_cost(), "ask for a smaller m")
            weights = self._weights.cut(first, self.draws + 1 - first).with_ratio(ratio)
            sums, factor = self._fresh_sums(weights.integers, lattice), weights.factor
        table = Row(self.ar, sums, factor, ratio)
        self._tables[first] = r, table
        return table

    def _near(self, r: Scalar, first: int) -> Row | None:
        """The last table, if raising its r is cheaper than a new triangle."""
        known_r, known = self._tables.get(first, (r, None))
        return known if known_r <= r and (r - known_r <= self.draws // 3 or not self.ar.exact) else None

    def _fresh_sums(self, weights: list[Raw], lattice: Lattice) -> list[Raw]:
        if self.ar.exact:
            return triangle.transposed_sums(weights, lattice)
        # Forwards, every term is positive, so balls stay tight.
        return [sum(map(mul, row, weights)) for row in triangle.rows(self.ar.integer(1), lattice, len(weights) - 1)]
