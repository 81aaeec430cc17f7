"""The sum at the heart of (4) and (6): Gibbs coefficients against a row of Stirling numbers."""

import math
from functools import cached_property
from operator import mul
from typing import Any, Protocol

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.arithmetic.rows import Index, Row
from exactbnp.recurrences import routes, triangle
from exactbnp.recurrences.lattice import Lattice, Raw


class Coefficients(Protocol):
    @property
    def alpha(self) -> Scalar: ...

    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        """V(n + m, j + l) / V(n, j), for 0 <= l <= m."""


class GibbsSums:
    """Sums over l of V(n + draws, j + l) / V(n, j) S(d, l - first, alpha, r), under any Gibbs prior.

    A prior with closed forms for them subclasses this.
    """

    def __init__(self, ar: Any, prior: Coefficients, n: Size, j: Size, draws: Size) -> None:
        self.ar, self.prior, self.n, self.j, self.draws = ar, prior, n, j, draws
        self.alpha = ar.scalar(prior.alpha)
        self.old_weight = n - j * self.alpha
        self._tabulating = False
        self._tables: dict[int, tuple[Scalar, Row]] = {}

    def weight(self, l: Size) -> Value:
        return self.prior.ratio(self.ar, self.n, self.j, self.draws, l)

    def __call__(self, d: Size, r: Scalar, first: int, last: Size) -> Value:
        """The sum over l = first..last."""
        if self.ar.symbolic:
            return self.ar.sum(lambda l: self._term(d, r, first, l), "l", first, last)
        return self._cut_short(d, r, first, last)

    def _term(self, d: Size, r: Scalar, first: int, l: Size) -> Value:
        return self.weight(l) * self.ar.stirling(d, l - first, self.alpha, r)

    def _cut_short(self, d: Size, r: Scalar, first: int, last: Size) -> Value:
        """The sum over the whole Stirling row, less the terms that the upper limit leaves out."""
        if last == first - 1:
            return self.ar.number(0)
        total = self.whole(d, r, first)
        for beyond in range(1, d + first - last + 1):
            total = total - self._term(d, r, first, last + beyond)
        return total

    def whole(self, d: Size, r: Scalar, first: int) -> Value:
        if isinstance(d, Index):
            return self._table(r, first).cut(d.least, d.length).along(d)
        if self._tabulating:
            return self._table(r, first)[d]
        row = self.ar.stirling(d, Index.up_to(d), self.alpha, r)
        return (self._weights.cut(first, d + 1) * row).sum()

    def law(self, l: Size) -> Value:
        """The probability of l new species."""
        # The Stirling row comes first: it is the part that may be refused as too large.
        return self.ar.stirling(self.draws, l, self.alpha, self.old_weight) * self.weight(l)

    def factorial_moments(self, highest: int) -> list[Value]:
        """E[K], E[K (K - 1)], ... for the number K of new species."""
        ar, orders = self.ar, range(1, highest + 1)
        if ar.symbolic:
            return [ar.sum(lambda l, s=s: ar.rising(l, s, -1) * self.law(l), "l", 0, self.draws) for s in orders]
        law = self.law(Index.up_to(self.draws))
        return [law.weighted(math.perm(l, s) for l in range(self.draws + 1)).sum() for s in orders]

    def cost(self) -> float:
        """Nanoseconds for one sum."""
        lattice = Lattice.of(self.alpha, self.old_weight)
        bits = self.draws * lattice.factor_bits(self.draws)
        row = routes.cheapest(self.ar, lattice, self.draws, 0, self.draws).cost
        return float(row + 2 * self.draws * self.ar.step_cost(bits, bits / 2))

    def expect(self, sums: int) -> bool:
        """Prepare for so many sums. True if a whole range of d is then about as cheap as one."""
        self._tabulating = sums * self.cost() > 2 * self._table_cost()
        return self._tabulating

    def _table_cost(self) -> float:
        factor = Lattice.of(self.alpha, self.old_weight).factor_bits(self.draws)
        return float(self.draws**2 / 2 * self.ar.step_cost(2 * self.draws * factor, factor))

    @cached_property
    def _weights(self) -> Row:
        weights: Row = self.weight(Index.up_to(self.draws))
        return weights

    def _table(self, r: Scalar, first: int) -> Row:
        """The sums for every d. Asking for r in increasing order lets one triangle serve them all."""
        lattice = Lattice.of(self.alpha, r)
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
