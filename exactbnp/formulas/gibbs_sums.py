"""The sum at the heart of (4) and (6): Gibbs coefficients against a row of Stirling numbers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, singledispatch
from math import comb
from typing import TYPE_CHECKING

from flint import arb

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Sizes, Value
from exactbnp.arithmetic.rows import Index, Row
from exactbnp.arithmetic.stirling_sums import StirlingSums

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior


class GibbsSums:
    """What any Gibbs prior says about `draws` further draws, after j species among n individuals.

    A family with a closed form for `whole_sum`, or a `DirectSums`, registers a subclass with `sums_under`.
    """

    is_closed = False

    def __init__(self, prior: "Prior", ar: Arithmetic, n: Size, j: Size, draws: Size) -> None:
        self.prior, self.ar, self.n, self.j, self.draws = prior, ar, n, j, draws
        self.alpha = ar.scalar(prior.alpha)
        self._weights: dict[Sizes, Value] = {}

    def weight(self, l: Sizes) -> Value:
        """V(n + draws, j + l) / V(n, j)."""
        if self.draws == 0 and not self.ar.symbolic:
            # Exactly 1, even where V is irrational.
            return self.ar.row_of([self.ar.number(1)]) if isinstance(l, Index) else self.ar.number(1)
        if l not in self._weights:
            self._weights[l] = self.prior.ratio(self.ar, self.n, self.j, self.draws, l)
        return self._weights[l]

    def sum_of_V_times_S(self, d: Sizes, r: Scalar, first: int, last: Size) -> Value:
        """The sum over l = first..last of V(n + draws, j + l) / V(n, j) S(d, l - first, alpha, r)."""
        if self.ar.symbolic and not self.is_closed:
            return self.ar.sum(lambda l: self._term(d, r, first, l), "l", first, last)
        if last == first - 1:
            return self.ar.number(0)
        total = self.whole_sum(d, r, first, 0)
        for beyond in range(1, d + first - last + 1):
            total = total - self._term(d, r, first, last + beyond)
        return total

    def whole_sum(self, d: Sizes, r: Scalar, first: int, falling: int) -> Value:
        """The same over the whole Stirling row, each term times `falling` factors (l - first) (l - first - 1) ..."""
        ar = self.ar
        if ar.symbolic:
            return ar.sum(
                lambda l: ar.rising(l - first, falling, -1) * self._term(d, r, first, l), "l", first, d + first
            )
        return self.numeric.sum(d, r, first, falling)

    def cost(self) -> float:
        """Nanoseconds for one sum, by a fixed model. A closed form counts as free."""
        return 0 if self.is_closed else self.numeric.cost()

    def prepare(self, count: int, on_edge: int | None = None) -> bool:
        """Get ready for so many sums. True if it then pays to ask for whole ranges of d.

        With `on_edge` the caller can ask so, with r rising. So many sums then do not follow from the range before.
        """
        return self.is_closed or self.numeric.prepare(count)

    def _term(self, d: Size, r: Scalar, first: int, l: Size) -> Value:
        return self.weight(l) * self.ar.stirling(d, l - first, self.alpha, r)

    @cached_property
    def numeric(self) -> StirlingSums:
        """The routes to these sums in fractions or balls."""
        assert not self.ar.symbolic
        return StirlingSums(self.ar, self.weight, self.draws, self.alpha, self.n - self.j * self.alpha)


class DirectSums(GibbsSums, ABC):
    """A route to one sum in balls that does not visit every l. Many sums over few draws still share one triangle."""

    ar: Balls
    _tabulated = False
    _last_stretch: tuple[Scalar, int, range, Sequence[Value]] = (0, 0, range(0), ())

    @property
    def goal(self) -> int:
        """The bits of a sum that should be right."""
        return self.ar.bits - 16

    @abstractmethod
    def direct_sum(self, d: int, r: Scalar, first: int, falling: int) -> Value:
        """`whole_sum`, for r >= 0 and d >= falling."""

    @abstractmethod
    def cost(self) -> float: ...

    def prepare(self, count: int, on_edge: int | None = None) -> bool:
        direct = count if on_edge is None else min(count, on_edge)
        # A table has a sum for every d, so it is wasted on the few sums of one k.
        as_costly = int(direct * self.cost() / self.numeric.cost()) if count > 2 * self.draws > 0 else 0
        self._tabulated = as_costly > 0 and self.numeric.prepare(as_costly)
        if not self._tabulated:
            limits.check_work(direct * self.cost(), "ask for fewer k")
        return self._tabulated or direct < count

    def whole_sum(self, d: Sizes, r: Scalar, first: int, falling: int) -> Value:
        if self._tabulated or self.draws == 0 or r < 0:
            return super().whole_sum(d, r, first, falling)
        if not isinstance(d, Index):
            total = self.direct_sum(d, r, first, falling) if d >= falling else self.ar.number(0)
            if not falling:
                self.from_above.known[d + r, first] = d, total
            return total
        sums = self._stretch(range(d.least, d.least + d.length), r, first)
        return Row(self.ar, sums, self.ar.number(1)).along(d)

    @cached_property
    def from_above(self) -> "_FromAbove":
        """The same sums as balls that start at 0, for next to nothing."""
        return _FromAbove(self.prior, self.ar, self.n, self.j, self.draws)

    def _stretch(self, ds: range, r: Scalar, first: int) -> list[Value]:
        """The sums at consecutive d. Those at a lower r lead to them by F(d, r+1) = F(d, r) + d F(d-1, r+1)."""
        known_r, known_first, known_ds, sums = self._last_stretch
        steps = int((r - known_r) // 1)
        is_reached = max(0, known_ds.start - steps) == ds.start and ds.stop <= known_ds.stop
        if is_reached and (known_r + steps, known_first) == (r, first) and 0 <= steps < len(ds):
            for step in range(1, steps + 1):
                low = max(0, known_ds.start - step)
                above = sums[len(sums) - (known_ds.stop - 1 - low) :]
                sums = [last := self.direct_sum(low, known_r + step, first, 0)]
                sums += [last := total + last * d for d, total in enumerate(above, low + 1)]
        else:
            sums = [self.direct_sum(d, r, first, 0) for d in reversed(ds)][::-1]
        self._last_stretch = r, first, ds, (sums := sums[: len(ds)])
        return list(sums)

    def by_first_draw(self, d: int, r: Scalar, first: int, falling: int) -> Value:
        """The same sum from others with a larger r: the first of the d draws joins the r, or starts a species."""
        after = d - 1, r + 1 - self.alpha, first + 1
        terms = [(r, (d - 1, r + 1, first, falling)), (1, (*after, falling)), (falling, (*after, falling - 1))]
        return self.ar.total(self.whole_sum(*sum_) * self.ar.number(ways) for ways, sum_ in terms if ways != 0)


def difference(values: Sequence[arb]) -> arb:
    """The highest forward difference of these values."""
    order = len(values) - 1
    return sum(((-1) ** (order - i) * comb(order, i) * x for i, x in enumerate(values)), arb(0))


class _FromAbove(GibbsSums):
    """One more draw may go to the old weight r - 1, so F(d + 1, r - 1) >= (r - 1) F(d, r) under any Gibbs prior."""

    @cached_property
    def known(self) -> dict[tuple[Scalar, int], tuple[int, Value]]:
        """The latest d and its sum, by d + r and `first`."""
        return {}

    def whole_sum(self, d: Sizes, r: Scalar, first: int, falling: int) -> Value:
        known_d, total = self.known.get((d + r, first), (-1, arb(0)))
        if falling or isinstance(d, Index) or not 0 <= (fewer := known_d - d) < r:
            return arb("nan")
        return as_ball(total / self.ar.rising(r - fewer, fewer)).union(0)


@singledispatch
def sums_under(prior: "Prior", ar: Arithmetic, n: Size, j: Size, draws: Size) -> GibbsSums:
    """The sums by this prior's best route."""
    return GibbsSums(prior, ar, n, j, draws)


@singledispatch
def components_given(prior: "Prior", ar: Arithmetic, n: Size, j: Size) -> "list[tuple[Value, Prior]]":
    """The priors that this one mixes, each with its posterior weight. Most priors are their own only component."""
    return [(ar.number(1), prior)]
