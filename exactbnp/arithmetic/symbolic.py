"""Symbols, on sympy. Importing this module imports sympy, so only a call with symbols does."""

# sympy has no types, so all that it returns is Any.
# mypy: no-warn-return-any

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Literal

import sympy

from exactbnp import limits
from exactbnp.arithmetic.convert import to_sympy
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Operations, Scalar, Value
from exactbnp.arithmetic.sympy_base import bound
from exactbnp.arithmetic.sympy_collecting import collected
from exactbnp.arithmetic.sympy_functions import GeneralizedRising, QuadraticProduct, StirlingS, polynomial_rows
from exactbnp.arithmetic.sympy_notation import use_the_notation_of_the_papers


class Symbolic(Operations):
    symbolic: Literal[True] = True

    def scalar(self, x: Scalar) -> Scalar:
        return to_sympy(x)

    def number(self, x: Scalar) -> Value:
        return to_sympy(x)

    def rising(self, x: Scalar, count: sympy.Expr, step: Scalar = 1) -> Value:
        x, count, step = to_sympy([x, count, step])
        return GeneralizedRising(sympy.expand_mul(x), count, step)

    def power(self, value: Value, exponent: int) -> Value:
        return GeneralizedRising(value, exponent, 0)

    def quadratic_product(self, b: Scalar, c: Scalar, first: sympy.Expr, count: sympy.Expr) -> Value:
        return QuadraticProduct(*to_sympy([b, c, first, count]))

    def binomial(self, n: sympy.Expr, k: sympy.Expr) -> Value:
        n, k = to_sympy([n, k])
        if n.is_Integer and k.is_Integer and n >= 0:
            return to_sympy(as_fraction(EXACT.binomial(int(n), int(k))))
        return sympy.binomial(n, k)

    def harmonic(self, x: Scalar, count: sympy.Expr, power: int) -> Value:
        return self.sum(lambda i: 1 / (x + i) ** power, "i", 0, count - 1)

    def stirling(self, n: sympy.Expr, k: sympy.Expr, alpha: Scalar, r: Scalar) -> Value:
        return StirlingS(*to_sympy([n, k, alpha, r]))

    def stirling_rows(self, first: int, n: int, alpha: Scalar, r: Scalar) -> list[sympy.Expr]:
        """Rows first..n, one after the other."""
        limits.check_symbolic(n)
        rows = islice(polynomial_rows(n, *to_sympy([alpha, r])), first, None)
        return [entry.as_expr() for row in rows for entry in row]

    def is_zero(self, value: Value) -> bool:
        return bool(value == 0)

    def is_negative(self, x: Scalar) -> bool:
        return bool(to_sympy(x).is_negative)

    def delta(self, a: sympy.Expr, b: sympy.Expr) -> Scalar:
        return sympy.KroneckerDelta(a, b)

    def total(self, terms: Iterable[Value]) -> Value:
        return sympy.Add(*terms)

    def sum(self, term: Callable[[sympy.Expr], Value], name: str, first: sympy.Expr, last: sympy.Expr) -> Value:
        """The terms from first to last: written out if there are few, and otherwise a Sum with these limits."""
        first, last = to_sympy([first, last])
        if (last - first).is_Integer and last - first <= limits.MAX_SYMBOLIC_ORDER:
            return sympy.Add(*(term(first + t) for t in range(last - first + 1)))
        return bound(sympy.Sum, term, name, first, last, integer=True)

    def if_within(self, k: sympy.Expr, m: sympy.Expr, value: Value, otherwise: Value) -> Value:
        """The value where 1 <= k <= m. It is a Piecewise unless the symbols' assumptions settle that."""
        k, m = to_sympy([k, m])
        return sympy.Piecewise((value, (k > 0) & ((m - k).is_nonnegative or k <= m)), (otherwise, True))

    def tidied(self, value: Value) -> Value:
        return collected(value)

    def zero_below(self, value: sympy.Expr, size: sympy.Expr, least: sympy.Expr) -> Value:
        """A value that is 0 for a size below `least`. It is a Piecewise if it would be 0 times a pole there."""
        size, least = to_sympy([size, least])
        if len(size.free_symbols) != 1 or not least.is_Integer or (size - least).is_nonnegative:
            return value
        (symbol,) = size.free_symbols
        below = [
            x for x in range(min(least + 1, limits.MAX_SYMBOLIC_ORDER)) if (size.subs(symbol, x) - least).is_negative
        ]
        if any(value.subs(symbol, x).has(sympy.nan, sympy.zoo) for x in below):
            return sympy.Piecewise((value, size >= least), (0, True))
        return value


SYMBOLIC = Symbolic()
use_the_notation_of_the_papers()
