"""Exact values whose long rising factorials are multiplied out last.

Until then they cancel by bookkeeping. The terms of a sum such as (7) share nearly all their factors, so
the whole sum costs one long product and one gcd, and its size is known before that work starts.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, TypeAlias

from gmpy2 import divexact, gcd, mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.protocol import Value

# (a, b, i) -> e stands for the product of (a + b t)^e over all t < i. The e of one (a, b) add up to zero,
# so only finite runs of t remain.
Runs: TypeAlias = dict[tuple[int, int, int], int]

_SHORT_RUN = 48


def tree_product(factors: Sequence[int]) -> mpz:
    """Multiply numbers of like size together, which is far faster than one at a time."""
    if len(factors) <= 24:
        return mpz(math.prod(factors))
    half = len(factors) // 2
    return tree_product(factors[:half]) * tree_product(factors[half:])


def progression(first: int, step: int, count: int) -> mpz:
    if step == 0:
        return mpz(first) ** count
    return tree_product(range(first, first + step * count, step))


def _stretches(runs: Runs) -> Iterator[tuple[int, int, int, int]]:
    """(first factor, step, count, exponent) of each stretch that has not cancelled."""
    for (a, b), marks in groupby(sorted(runs), key=lambda mark: mark[:2]):
        exponent = 0
        for start, stop in pairwise(marks):
            exponent -= runs[start]
            if exponent:
                yield a + b * start[2], b, stop[2] - start[2], exponent


def _bits(runs: Runs) -> float:
    return sum(
        abs(exponent) * count * math.log2(max(abs(first), abs(first + step * (count - 1))))
        for first, step, count, exponent in _stretches(runs)
    )


def _merge(left: Runs, right: Runs, sign: int) -> Runs:
    if not right:
        return left
    merged = dict(left)
    for mark, exponent in right.items():
        if total := merged.pop(mark, 0) + sign * exponent:
            merged[mark] = total
    return merged


class Product:
    """numerator / denominator, not reduced, times runs of factors."""

    __slots__ = ("denominator", "numerator", "runs")

    def __init__(self, numerator: Any, denominator: Any = 1, runs: Runs | None = None) -> None:
        self.numerator, self.denominator = numerator, denominator
        self.runs = runs if runs and numerator else {}

    @classmethod
    def rising(cls, first: int, step: int, count: int, scale: int) -> "Product":
        """The product of (first + t step) / scale over t < count, none of which is zero."""
        if count <= _SHORT_RUN:
            return cls(progression(first, step, count), mpz(scale) ** count)
        common = math.gcd(first, step) * (-1 if step < 0 else 1)
        first, step = first // common, step // common
        start, first = divmod(first, step) if step else (0, first)
        constant = mpq(common, scale)
        runs: Runs = {(first, step, start + count): 1, (first, step, start): -1}
        for base, sign in ((int(constant.numerator), 1), (int(constant.denominator), -1)):
            runs = _merge(runs, {(base, 0, count): 1, (base, 0, 0): -1}, sign)
        return cls(mpz(1), 1, runs)

    def expanded(self) -> "Product":
        """The same value with no runs left."""
        if not self.runs:
            return self
        limits.check_fraction(_bits(self.runs))
        parts = [mpz(1), mpz(1)]
        for first, step, count, exponent in sorted(_stretches(self.runs), key=lambda stretch: stretch[2]):
            parts[exponent < 0] *= progression(first, step, count) ** abs(exponent)
        return Product(self.numerator * parts[0], self.denominator * parts[1])

    def fraction(self) -> mpq:
        value = self.expanded()
        return mpq(value.numerator, value.denominator)

    def __mul__(self, other: "Product") -> "Product":
        if not isinstance(other, Product):
            return NotImplemented
        runs = _merge(self.runs, other.runs, 1)
        return Product(self.numerator * other.numerator, self.denominator * other.denominator, runs)

    def __truediv__(self, other: "Product") -> "Product":
        if not other.numerator:
            raise ZeroDivisionError("division by an exact zero")
        runs = _merge(self.runs, other.runs, -1)
        return Product(self.numerator * other.denominator, self.denominator * other.numerator, runs)

    def __pow__(self, exponent: int) -> "Product":
        limits.check_fraction(exponent * (self.numerator.bit_length() + self.denominator.bit_length() - 2))
        runs = {mark: power * exponent for mark, power in self.runs.items() if exponent}
        return Product(self.numerator**exponent, mpz(self.denominator) ** exponent, runs)

    def is_zero(self) -> bool:
        return not self.numerator

    def __add__(self, other: "Product") -> "Product":
        if not self.numerator or not other.numerator:
            return self if self.numerator else other
        difference = _merge(other.runs, self.runs, -1)
        if self.runs and _bits(difference) < _bits(other.runs):
            shared, left, right = self.runs, self, Product(other.numerator, other.denominator, difference)
        else:
            shared, left, right = {}, self.expanded(), other
        right = right.expanded()
        common = gcd(left.denominator, right.denominator)
        to_left, to_right = divexact(right.denominator, common), divexact(left.denominator, common)
        return Product(left.numerator * to_left + right.numerator * to_right, left.denominator * to_left, shared)

    def __sub__(self, other: "Product") -> "Product":
        return self + Product(-other.numerator, other.denominator, other.runs)


def as_fraction(value: Value) -> mpq:
    """The result of a formula that ran in exact arithmetic."""
    assert isinstance(value, Product)
    return value.fraction()
