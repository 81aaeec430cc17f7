"""What a formula may use. A formula is a plain function of an Arithmetic and of exact scalars."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Union

from gmpy2 import mpq

if TYPE_CHECKING:
    from sympy import Expr

    from exactbnp.arithmetic.enclosure import Enclosure
    from exactbnp.arithmetic.numeric import Numeric
    from exactbnp.arithmetic.rows import Index
    from exactbnp.arithmetic.symbolic import Symbolic

# What a user may give for a number; numpy's and mpmath's numbers do too.
Number: TypeAlias = Union[int, float, str, Fraction, Decimal, mpq, "Expr"]
# A statistic such as "K*M(1)", as text or in sympy.
Statistic: TypeAlias = Union[str, "Expr"]
# What a user gets: exact, certified or symbolic.
Result: TypeAlias = Union[mpq, "Enclosure", "Expr"]
# A parameter, or an affine combination of parameters. Never rounded: an irrational one is a Real, with the same
# operators as an mpq.
Scalar: TypeAlias = Union[mpq, "Expr"]
Size: TypeAlias = Union[int, "Expr"]
# With an Index for a size, a formula gives a Row: its values over that whole range.
Sizes: TypeAlias = Union[int, "Expr", "Index"]
# `if ar.symbolic` tells the type checker which of the two it is.
Arithmetic: TypeAlias = Union["Numeric", "Symbolic"]


class Value(Protocol):
    """An intermediate result: a Product, an arb, a Row of either, or a sympy expression. Kinds do not mix."""

    def __add__(self, other: Any, /) -> "Value": ...

    def __sub__(self, other: Any, /) -> "Value": ...

    def __mul__(self, other: Any, /) -> "Value": ...

    def __truediv__(self, other: Any, /) -> "Value": ...


class Products(Protocol):
    """Enough to build the weights that the prediction rule gives to a path."""

    @property
    def symbolic(self) -> bool: ...

    def scalar(self, x: Scalar) -> Scalar:
        """A stored parameter in the form that can be combined with sizes here."""
        return x

    def number(self, x: Scalar) -> Value: ...

    def rising(self, x: Scalar, count: Sizes, step: Scalar = 1) -> Value:
        """x (x + step) ... (x + (count - 1) step)."""

    def binomial(self, n: Size, k: Sizes) -> Value: ...

    def is_zero(self, value: Value) -> bool:
        """Whether the value is certainly zero."""

    def is_negative(self, x: Scalar) -> bool:
        """Whether the scalar is certainly below zero."""
        return bool(x < 0)

    def delta(self, a: Size, b: Size) -> Scalar:
        """1 if the two are equal, and otherwise 0."""
        return int(a == b)


class Operations(Products, Protocol):
    """What fractions, balls and symbols all have. `Numeric` and `Symbolic` each add their own."""

    def quadratic_product(self, b: Scalar, c: Scalar, first: Size, count: Sizes) -> Value:
        """The product of i^2 + b i + c over `count` integers from `first`; every factor is positive."""

    def harmonic(self, x: Scalar, count: Size, power: int) -> Value:
        """The sum of 1 / (x + i)^power over i = 0..count - 1, for x > 0."""

    def stirling(self, n: Size, k: Sizes, alpha: Scalar, r: Scalar) -> Value:
        """S(n, k, alpha, r); zero outside 0 <= k <= n."""

    def power(self, value: Value, exponent: int) -> Value: ...

    def total(self, terms: Iterable[Value]) -> Value: ...

    def settled(self, value: Value, uses: int) -> Value:
        """The same value, in the form that is cheapest to use many times."""
        return value

    def tidied(self, value: Value) -> Value:
        """The same value, in the form that is easiest to read."""
        return value
