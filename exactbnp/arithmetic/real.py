"""An irrational parameter, such as 1/pi. It is kept exact, and is rounded to a ball only where a formula uses it."""

import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NoReturn, TypeVar, Union

from flint import arb, ctx
from gmpy2 import mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import NotRationalError, UndecidedError

if TYPE_CHECKING:
    from sympy import Expr

Exact = Union[int, mpq, "Real"]
Answer = TypeVar("Answer")

_BITS_TO_COMPARE = (64, 256, 2048, 16384)
# The key of the rational part.
_ONE = None


class Real:
    """A sum of rational multiples of sympy constants, so that the affine combinations in a formula cancel exactly.

    `==` is true only for the same combination. `<` and the like speak of the true values, or raise UndecidedError.
    """

    __slots__ = ("multiples",)

    def __init__(self, multiples: Mapping["Expr | None", mpq]) -> None:
        self.multiples = multiples

    def _sympy_(self) -> "Expr":
        import sympy

        parts = ((sympy.Rational(int(x.numerator), int(x.denominator)), key) for key, x in self.multiples.items())
        return sympy.Add(*(x if key is _ONE else x * key for x, key in parts))

    def __repr__(self) -> str:
        return str(self._sympy_())

    def ball(self) -> arb:
        """At the working precision."""
        from exactbnp.arithmetic.constants import constant_ball

        parts = ((arb(int(x.numerator)) / int(x.denominator), key) for key, x in self.multiples.items())
        return sum((x if key is _ONE else x * constant_ball(key, ctx.prec) for x, key in parts), arb(0))

    def decided(self, question: Callable[[arb], Answer | None]) -> Answer:
        """The first answer that ever tighter balls give."""
        for bits in _BITS_TO_COMPARE:
            with precision(bits):
                if (answer := question(self.ball())) is not None:
                    return answer
        raise UndecidedError(f"{self} may be a fraction in disguise, which balls cannot show; simplify it first")

    def __float__(self) -> float:
        return self.decided(lambda ball: float(ball) if ball.rel_accuracy_bits() > 60 else None)

    def __floor__(self) -> int:
        return int(self.decided(lambda ball: ball.floor().unique_fmpz()))

    @property
    def denominator(self) -> NoReturn:
        """All exact arithmetic asks for this or the numerator, so here it is refused once."""
        raise NotRationalError(f"{self} is no fraction, so the result need not be one; {limits.USE_DIGITS}")

    numerator = denominator

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Real) and self.multiples == other.multiples

    def __hash__(self) -> int:
        return hash(frozenset(self.multiples.items()))

    def _compared(self, other: Exact, relation: Callable[[mpq, int], bool]) -> bool:
        gap = self - (mpq(other) if isinstance(other, float) else other)
        if isinstance(gap, Real):
            gap = gap.decided(lambda ball: 1 if ball > 0 else -1 if ball < 0 else None)
        return relation(gap, 0)

    def __lt__(self, other: Exact) -> bool:
        return self._compared(other, operator.lt)

    def __le__(self, other: Exact) -> bool:
        return self._compared(other, operator.le)

    def __gt__(self, other: Exact) -> bool:
        return self._compared(other, operator.gt)

    def __ge__(self, other: Exact) -> bool:
        return self._compared(other, operator.ge)

    def __add__(self, other: Exact) -> mpq:
        if not isinstance(other, _EXACT):
            return NotImplemented
        total = dict(self.multiples)
        for key, x in (other.multiples if isinstance(other, Real) else {_ONE: mpq(other)}).items():
            total[key] = total.get(key, 0) + x
        return _simplest(total)

    __radd__ = __add__

    def __mul__(self, other: Exact) -> mpq:
        if isinstance(other, Real):
            return _through_sympy(operator.mul, self, other)
        if not isinstance(other, _EXACT):
            return NotImplemented
        return _simplest({key: x * other for key, x in self.multiples.items()})

    __rmul__ = __mul__

    def __neg__(self) -> mpq:
        return self * -1

    def __abs__(self) -> mpq:
        return -self if self < 0 else self

    def __sub__(self, other: Exact) -> mpq:
        return self + -other

    def __rsub__(self, other: Exact) -> mpq:
        return -self + other

    def __truediv__(self, other: Exact) -> mpq:
        if not isinstance(other, Real):
            return self * (1 / mpq(other)) if isinstance(other, _EXACT) else NotImplemented
        key, x = next(iter(other.multiples.items()))
        ratio = self.multiples.get(key, 0) / x
        return ratio if other * ratio == self else _through_sympy(operator.truediv, self, other)

    def __rtruediv__(self, other: Exact) -> mpq:
        return _through_sympy(operator.pow, self, -1) * other

    def __pow__(self, exponent: int) -> mpq:
        return _through_sympy(operator.pow, self, exponent)

    def __floordiv__(self, other: Exact) -> int:
        quotient = self / other
        return int(math.floor(quotient) if isinstance(quotient, Real) else quotient // 1)


_EXACT = (int, mpz, mpq, Real)


def _simplest(multiples: Mapping["Expr | None", mpq]) -> Exact:
    kept = {key: x for key, x in multiples.items() if x}
    return Real(kept) if kept.keys() - {_ONE} else kept.get(_ONE, mpq(0))


def from_sympy(constant: "Expr") -> Exact:
    """A real constant as a Real, or as a fraction if it is plainly one."""
    multiples = constant.as_coefficients_dict().items()
    return _simplest({_ONE if key == 1 else key: mpq(int(x.p), int(x.q)) for key, x in multiples})


@lru_cache(maxsize=1024)
def _through_sympy(operation: Callable[["Expr", "Expr"], "Expr"], left: Real, right: "Real | int") -> Exact:
    import sympy

    result = operation(left._sympy_(), right._sympy_() if isinstance(right, Real) else right)
    return from_sympy(sympy.expand_mul(result, deep=False))
