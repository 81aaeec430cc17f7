"""The part of Arithmetic that exact fractions and balls share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate, islice, repeat
from operator import add, mul
from typing import Any, Literal

from gmpy2 import is_square, isqrt, mpq

from exactbnp import limits
from exactbnp.arithmetic.convert import is_fraction
from exactbnp.arithmetic.protocol import Operations, Scalar, Size, Sizes, Value
from exactbnp.arithmetic.rows import Index, Row, as_row
from exactbnp.recurrences import routes
from exactbnp.recurrences.lattice import Lattice, Raw, Ring

_FEW_FACTORS = 16


class Numeric(Operations, Ring, ABC):
    symbolic: Literal[False] = False
    advice: str

    @abstractmethod
    def times(self, raw: Raw, factor: Any) -> Value: ...

    @abstractmethod
    def common_factor(self, old: Any, new: Any) -> tuple[Value, Raw | None, Raw]:
        """A factor f, and the integers old / f and new / f. None means that the old sums stay as they are."""

    @abstractmethod
    def bit_length(self, raw: Raw) -> int: ...

    @abstractmethod
    def row_of(self, values: Sequence[Any]) -> Row: ...

    @abstractmethod
    def _nonzero_rising(self, first: int, step: int, count: int, scale: int) -> Value: ...

    @abstractmethod
    def _irreducible_quadratic_product(self, b: Scalar, c: Scalar, first: int, count: int) -> Value: ...

    def power(self, value: Any, exponent: int) -> Value:
        power: Value = value**exponent
        return power

    def is_zero(self, value: Any) -> bool:
        return bool(value.is_zero())

    def negligible(self, value: Any) -> Value | None:
        """If a value >= 0 is too small to matter beside 1: one that stands for anything from zero up to it."""
        return value if value.is_zero() else None

    def total(self, terms: Iterable[Value]) -> Value:
        listed = list(terms)
        return reduce(add, listed) if listed else self.number(0)

    def check_room(self, entries: int, bits: float) -> None:
        limits.check_entries(entries)
        limits.check_total(entries * self.stored_bits(bits), self.advice)

    def rising(self, x: Scalar, count: Sizes, step: Scalar = 1) -> Value:
        if type(x) is type(count) is type(step) is int and count <= _FEW_FACTORS and step:
            return self.number(math.prod(range(x, x + count * step, step)))
        if isinstance(count, Index):
            head = self.rising(x, count.least, step)
            lattice = self.lattice(step, x + count.least * step)
            self.check_room(count.length, count.length * lattice.factor_bits(count.length) / 2)
            factors = accumulate(repeat(lattice.step), initial=lattice.shift)
            return self._running_product(head, factors, lattice.scale, count)
        if count == 0 or (x == 1 and step == 0):
            return self.number(1)
        scale, stride, first = Lattice.of(step, x)
        if first == 0 or (stride and first % stride == 0 and 0 < -first // stride < count):
            return self.number(0)
        return self._nonzero_rising(first, stride, count, scale)

    def _running_product(self, head: Value, factors: Iterable[int], scale: int, count: Index) -> Row:
        integers = list(islice(accumulate(factors, mul, initial=self.integer(1)), count.length))
        return Row(self, integers, head, mpq(1, scale)).along(count)

    def quadratic_product(self, b: Scalar, c: Scalar, first: Size, count: Sizes) -> Value:
        if c == 0:
            return self.rising(first, count) * self.rising(first + b, count)
        discriminant = b * b - 4 * c
        if is_fraction(discriminant) and is_square(discriminant.numerator) and is_square(discriminant.denominator):
            root = mpq(isqrt(discriminant.numerator), isqrt(discriminant.denominator))
            return self.rising(first + (b - root) / 2, count) * self.rising(first + (b + root) / 2, count)
        if not isinstance(count, Index):
            return self._irreducible_quadratic_product(b, c, first, count)
        lattice, start = self.lattice(b, c), first + count.least
        self.check_room(count.length, count.length * lattice.factor_bits(start + count.length))
        head = self.quadratic_product(b, c, first, count.least)
        return self._running_product(head, quadratic_factors(lattice, start, count.length), lattice.scale, count)

    def binomial(self, n: Size, k: Sizes) -> Value:
        if isinstance(k, Index):
            fewer, stop = max(0, min(k.least, n - k.least)), k.least + k.length
            self.check_room(k.length, min(n, (fewer + k.length) * n.bit_length()))
            last = self.divide(self.progression(n, -1, fewer), self.progression(1, 1, fewer))
            integers = [last, *(last := self.divide(last * (n - t), t + 1) for t in range(k.least, stop - 1))]
            return Row(self, integers, self.number(int(k.least <= n))).along(k)
        if not 0 <= k <= n:
            return self.number(0)
        k = min(k, n - k)
        return self.rising(n - k + 1, k) / self.rising(1, k)

    def stirling(self, n: Size, k: Sizes, alpha: Scalar, r: Scalar) -> Value:
        if not isinstance(k, Index):
            if k == 0:
                return self.rising(r, n)
            if alpha != 0 and all(is_fraction(x) and x % 1 == 0 and -n < x <= 0 for x in (r, r - alpha, r - k * alpha)):
                return self.number(0)  # (x + r)_n vanishes at 0, -alpha, ..., -k alpha
            return as_row(self.stirling(n, Index(k, 1, 1), alpha, r))[0] if 0 < k <= n else self.number(0)
        if alpha == 1:
            return self.binomial(n, k) * self.rising(r, n - k)
        return self._stirling_run(n, k.least, k.least + k.length - 1, alpha, r).along(k)

    def _stirling_run(self, n: int, low: int, high: int, alpha: Scalar, r: Scalar) -> Row:
        lattice = self.lattice(alpha, r)
        integers: list[Raw] = routes.entries(self, lattice, n, low, high)
        return Row(self, integers, self.rising(mpq(1, lattice.scale), n - low, 0), lattice.scale)

    def stirling_cost(self, n: int, low: int, high: int, alpha: Scalar, r: Scalar) -> float:
        """Nanoseconds for S(n, k, alpha, r) at k = low..high."""
        return routes.cheapest(self, self.lattice(alpha, r), n, low, high).cost


def quadratic_factors(lattice: Lattice, first: int, count: int) -> list[int]:
    """scale (i^2 + b i + c), for the lattice of b and c."""
    scale, b, c = lattice
    return [(scale * i + b) * i + c for i in range(first, first + count)]


def linear_product(polynomial: Any, constants: range, length: int) -> list[Any]:
    """`Ring.linear_product` in one of flint's polynomial types, by a product tree."""

    def tree(part: range) -> Any:
        if len(part) == 1:
            return polynomial([part[0], 1])
        if len(part) == 2:
            return polynomial([part[0] * part[1], part[0] + part[1], 1])
        whole = tree(part[: len(part) // 2]) * tree(part[len(part) // 2 :])
        return whole if whole.length() <= length else whole.truncate(length)

    result = tree(constants)
    return [result[k] for k in range(length)]
