"""A formula evaluated over a whole range of an index at once.

Give a formula an Index where it expects a size, and it returns a Row. A Row keeps integers over one
shared factor, so its arithmetic needs no gcd.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, repeat
from operator import add, mul
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactbnp.arithmetic.protocol import Scalar, Sizes, Value
from exactbnp.recurrences.lattice import Raw

if TYPE_CHECKING:
    from exactbnp.arithmetic.numeric import Numeric


@dataclass(frozen=True, slots=True)
class Index:
    """The integers start, start + slope, ..., `length` of them. The slope is 1 or -1."""

    start: int
    slope: int
    length: int

    @classmethod
    def up_to(cls, last: int) -> "Index":
        return cls(0, 1, last + 1)

    @property
    def least(self) -> int:
        return self.start if self.slope > 0 else self.start - self.length + 1

    def __add__(self, shift: int) -> "Index":
        return Index(self.start + shift, self.slope, self.length)

    __radd__ = __add__

    def __sub__(self, other: "int | Index") -> Any:
        if isinstance(other, Index):
            assert (other.slope, other.length) == (self.slope, self.length), "only parallel ranges subtract"
            return self.start - other.start
        return self + -other

    def __rsub__(self, total: int) -> "Index":
        return Index(total - self.start, -self.slope, self.length)


class Row:
    """The values integers[t] * factor * ratio^t."""

    __slots__ = ("ar", "factor", "integers", "ratio")

    def __init__(self, ar: "Numeric", integers: list[Raw], factor: Value, ratio: Scalar = 1) -> None:
        self.ar, self.integers, self.factor, self.ratio = ar, integers, factor, ratio

    def along(self, index: Index) -> "Row":
        """This row, given from the least value of the index upwards, in the order of the index."""
        if index.slope > 0:
            return self
        factor = self.factor * self.ar.rising(self.ratio, len(self.integers) - 1, 0)
        return Row(self.ar, self.integers[::-1], factor, 1 / mpq(self.ratio))

    def cut(self, first: int, length: int) -> "Row":
        factor = self.factor * self.ar.rising(self.ratio, first, 0)
        return Row(self.ar, self.integers[first : first + length], factor, self.ratio)

    def with_ratio(self, ratio: Scalar) -> "Row":
        """The same values, with the difference between the ratios moved into the integers."""
        change = mpq(self.ratio) / ratio
        integers, last = self.integers, len(self.integers) - 1
        if change.numerator != 1:
            integers = list(map(mul, integers, self._powers(change.numerator, last)))
        if change.denominator != 1:
            integers = list(map(mul, integers, reversed(self._powers(change.denominator, last))))
        return Row(self.ar, integers, self.factor / self.ar.rising(change.denominator, last, 0), ratio)

    def _powers(self, base: Scalar, last: int) -> list[Raw]:
        self.ar.check_room(last + 1, last * base.bit_length() / 2)
        return list(accumulate(repeat(int(base), last), mul, initial=self.ar.integer(1)))

    def __mul__(self, other: Value) -> "Row":
        if isinstance(other, Row):
            integers = list(map(mul, self.integers, other.integers))
            return Row(self.ar, integers, self.factor * other.factor, self.ratio * other.ratio)
        return Row(self.ar, self.integers, self.factor * other, self.ratio)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Value) -> "Row":
        return Row(self.ar, self.integers, self.factor / divisor, self.ratio)

    def __add__(self, other: "Row") -> "Row":
        return overlay(self.ar, [(0, self), (0, other)])[1]

    def __sub__(self, other: "Row") -> "Row":
        return self + other * self.ar.number(-1)

    def __getitem__(self, t: int) -> Value:
        return self.ar.times(self.integers[t], self.factor * self.ar.rising(self.ratio, t, 0))

    def values(self) -> list[Value]:
        row = self.with_ratio(1)
        factor = self.ar.settled(row.factor, len(row.integers))
        return [self.ar.times(integer, factor) for integer in row.integers]

    def weighted(self, weights: Iterable[int]) -> "Row":
        return Row(self.ar, list(map(mul, self.integers, weights)), self.factor, self.ratio)

    def accumulated(self) -> "Row":
        row = self.with_ratio(1)
        return Row(self.ar, list(accumulate(row.integers)), row.factor)

    def sum(self) -> Value:
        row = self.with_ratio(1)
        return self.ar.times(sum(row.integers), row.factor)


def as_row(value: Value) -> Row:
    """The result of a formula that was given an Index."""
    assert isinstance(value, Row)
    return value


def is_dense(wanted: Sequence[int]) -> bool:
    """Whether rising integers fill an eighth of their stretch, which makes a whole row the cheaper way to them."""
    return len(wanted) > 2 and 8 * len(wanted) > wanted[-1] - wanted[0]


def at_each(formula: Callable[[Sizes], Value], wanted: Sequence[int], support: range, zero: Value) -> list[Value]:
    """A formula at rising integers, by one row if they are dense. Outside its support it is zero."""
    inside = [x for x in wanted if x in support]
    if is_dense(inside):
        row = as_row(formula(Index(inside[0], 1, inside[-1] - inside[0] + 1))).values()
        return [row[x - inside[0]] if x in support else zero for x in wanted]
    return [formula(x) if x in support else zero for x in wanted]


def overlay(ar: "Numeric", rows: Iterable[tuple[int, Row]]) -> tuple[list[int], Row]:
    """Add rows that start at different offsets. Returns the positions reached and the sums there."""
    sums: dict[int, Raw] = {}
    factor = ar.number(0)
    for offset, unscaled in rows:
        row = unscaled.with_ratio(1)
        factor, to_old, to_new = ar.common_factor(factor, row.factor)
        if to_old is not None:
            sums = {position: total * to_old for position, total in sums.items()}
        positions, terms = range(offset, offset + len(row.integers)), map(mul, row.integers, repeat(to_new))
        sums.update(zip(positions, map(add, terms, map(sums.get, positions, repeat(ar.integer(0)))), strict=True))
        ar.check_room(len(sums), ar.bit_length(sums[positions[-1]]))
    return list(sums), Row(ar, list(sums.values()), factor)
