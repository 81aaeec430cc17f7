"""What a formula may use. A formula is a plain function of an Arithmetic and of exact scalars."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

# A parameter, or an affine combination of parameters: an int, an mpq or a sympy expression. Never rounded.
Scalar: TypeAlias = Any
# A size or an index: an int, a sympy expression, or an Index that stands for a whole range.
Size: TypeAlias = Any
# An intermediate result, closed under + - * /: a Product, an arb, a Row of either, or a sympy expression.
Value: TypeAlias = Any
# What a user gets: an mpq, an Enclosure or a sympy expression.
Result: TypeAlias = Any


class Arithmetic(Protocol):
    symbolic: bool

    def scalar(self, x: Scalar) -> Scalar:
        """A stored parameter in the form that can be combined with sizes here."""

    def number(self, x: Scalar) -> Value: ...

    def rising(self, x: Scalar, count: Size, step: Scalar = 1) -> Value:
        """x (x + step) ... (x + (count - 1) step)."""

    def quadratic_product(self, b: Scalar, c: Scalar, first: Size, count: Size) -> Value:
        """The product of i^2 + b i + c over `count` integers from `first`; every factor is positive."""

    def binomial(self, n: Size, k: Size) -> Value: ...

    def harmonic(self, x: Scalar, count: Size, power: int) -> Value:
        """The sum of 1 / (x + i)^power over i = 0..count - 1, for x > 0."""

    def stirling(self, n: Size, k: Size, alpha: Scalar, r: Scalar) -> Value:
        """S(n, k, alpha, r); zero outside 0 <= k <= n."""

    def power(self, value: Value, exponent: int) -> Value: ...

    def is_zero(self, value: Value) -> bool:
        """Whether the value is certainly zero."""

    def total(self, terms: Iterable[Value]) -> Value: ...
