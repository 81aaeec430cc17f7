"""Symbols, on sympy. Importing this module imports sympy, so only a call with symbols does."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from exactbnp import limits
from exactbnp.arithmetic.convert import to_sympy
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.arithmetic.sympy_base import bound
from exactbnp.arithmetic.sympy_functions import GeneralizedRising, GibbsV, QuadraticProduct, StirlingS, polynomial_rows


class Symbolic:
    symbolic = True

    def scalar(self, x: Scalar) -> Scalar:
        return to_sympy(x)

    number = scalar

    def rising(self, x: Scalar, count: Size, step: Scalar = 1) -> Value:
        x, count, step = to_sympy([x, count, step])
        return GeneralizedRising(sympy.expand_mul(x), count, step)

    def power(self, value: Value, exponent: int) -> Value:
        return GeneralizedRising(value, exponent, 0)

    def quadratic_product(self, b: Scalar, c: Scalar, first: Size, count: Size) -> Value:
        return QuadraticProduct(*to_sympy([b, c, first, count]))

    def binomial(self, n: Size, k: Size) -> Value:
        n, k = to_sympy([n, k])
        if n.is_Integer and k.is_Integer and n >= 0:
            return to_sympy(EXACT.binomial(int(n), int(k)).fraction())
        return sympy.binomial(n, k)

    def harmonic(self, x: Scalar, count: Size, power: int) -> Value:
        return self.sum(lambda i: 1 / (x + i) ** power, "i", 0, count - 1)

    def stirling(self, n: Size, k: Size, alpha: Scalar, r: Scalar) -> Value:
        return StirlingS(*to_sympy([n, k, alpha, r]))

    def stirling_rows(self, first: int, n: int, alpha: Scalar, r: Scalar) -> list[Value]:
        """Rows first..n, one after the other."""
        limits.check_symbolic(n)
        rows = islice(polynomial_rows(n, *to_sympy([alpha, r])), first, None)
        return [entry.as_expr() for row in rows for entry in row]

    def count(self, i: Size) -> Value:
        """c_i, the number of species seen i times, in a sample that is left open."""
        return sympy.Function("c")(i)

    def listed(self, length: int) -> range:
        limits.check_symbolic(length - 1)
        return range(length)

    def settled(self, value: Value, uses: int) -> Value:
        return value

    def is_zero(self, value: Value) -> bool:
        return bool(value == 0)

    def is_abstract(self, value: Value) -> bool:
        return bool(value.has(GibbsV, AppliedUndef))

    def total(self, terms: Iterable[Value]) -> Value:
        return sympy.Add(*terms)

    def sum(self, term: Callable[[Any], Value], name: str, first: Size, last: Size) -> Value:
        """The terms from first to last: written out if there are few, and otherwise a Sum with these limits."""
        first, last = to_sympy([first, last])
        if (last - first).is_Integer and last - first <= limits.MAX_SYMBOLIC_ORDER:
            return sympy.Add(*(term(first + t) for t in range(last - first + 1)))
        return bound(sympy.Sum, term, name, first, last, integer=True)

    def if_within(self, k: Size, m: Size, value: Value, otherwise: Value) -> Value:
        """The value where 1 <= k <= m. It is a Piecewise unless the symbols' assumptions settle that."""
        k, m = to_sympy([k, m])
        return sympy.Piecewise((value, (k > 0) & ((m - k).is_nonnegative or k <= m)), (otherwise, True))


SYMBOLIC = Symbolic()
