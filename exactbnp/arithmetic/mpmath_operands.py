"""Let mpmath take an mpq wherever it takes an int. It has no register of converters, so four functions are wrapped.

Unaided, mpmath multiplies by an mpq but refuses `mpf(q)`, `q - x`, `q < x` and intervals. And `q - 0.3` is a gmpy2
mpfr, whose zero gmpy2 describes to mpmath as a kind of infinity: `findroot` would fail just as it hits the root.
Operands of any other type go to mpmath's own code.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

import mpmath
from gmpy2 import mpfr, mpq
from mpmath import ctx_iv, ctx_mp_python
from mpmath.libmp import from_int, from_rational, fzero, mpf_mul

# mpmath's own form of a real number: sign, mantissa, exponent and bit count.
Raw: TypeAlias = tuple[int, int, int, int]

_KNOWN_VERSIONS = ("1.3.", "1.4.")


def _raw(x: object, precision: int, rounding: str) -> Raw | None:
    """None unless x is one of the numbers that mpmath needs help with."""
    raw: Raw | None = None
    if isinstance(x, mpq):
        raw = from_rational(int(x.numerator), int(x.denominator), precision, rounding)
    elif isinstance(x, mpfr) and x == 0:
        raw = fzero
    return raw


@cache
def accept_fractions() -> None:
    if not mpmath.__version__.startswith(_KNOWN_VERSIONS):
        return
    real = ctx_mp_python._mpf
    to_argument, to_operand = real.mpf_convert_arg.__func__, real.mpf_convert_rhs.__func__
    to_interval_end, compare = ctx_iv.convert_mpf_, real._cmp

    def argument(cls: type[mpmath.mpf], x: object, precision: int, rounding: str) -> object:
        return _raw(x, precision, rounding) or to_argument(cls, x, precision, rounding)

    def operand(cls: type[mpmath.mpf], x: object) -> object:
        return _raw(x, *cls.context._prec_rounding) or to_operand(cls, x)

    def interval_end(x: object, precision: int, rounding: str) -> object:
        return _raw(x, precision, rounding) or to_interval_end(x, precision, rounding)

    def comparison(self: mpmath.mpf, other: mpmath.mpf | mpq, relation: Callable[[Raw, Raw], bool]) -> object:
        if type(other) is type(self):
            return relation(self._mpf_, other._mpf_)
        if isinstance(other, mpq):  # cross-multiplied, so that nothing is rounded
            return relation(mpf_mul(self._mpf_, from_int(int(other.denominator))), from_int(int(other.numerator)))
        if hasattr(other, "_mpf_") and hasattr(other, "_mpi_"):  # an Enclosure, whose midpoint must not decide
            return NotImplemented
        return compare(self, 0 if isinstance(other, mpfr) and other == 0 else other, relation)

    real.mpf_convert_arg, real.mpf_convert_rhs = classmethod(argument), classmethod(operand)
    ctx_iv.convert_mpf_, real._cmp = interval_end, comparison
