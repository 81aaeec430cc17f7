"""A certified value, and the one place that sets Arb's precision."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx
from gmpy2 import mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.convert import exact_fraction, rational
from exactbnp.errors import LimitError, UndecidedError

# flint keeps one precision for all threads.
_PRECISION_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits, then give the caller's precision back."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def required_bits(digits: int) -> int:
    """The relative accuracy of an Enclosure. The three spare digits settle rounding when it prints."""
    return math.ceil((digits + 3) * math.log2(10)) + 2


@dataclass(frozen=True, repr=False, slots=True)
class Enclosure:
    """An interval that contains the true value and is at most 10^-digits of it wide.

    It is (middle +- radius) 2^exponent, so a value such as 10^-(10^11) takes no more room than any other.
    """

    middle: int
    radius: int
    exponent: int
    digits: int

    @classmethod
    def from_ball(cls, ball: arb, digits: int) -> "Enclosure | None":
        """The enclosure of a ball, or None if the ball is too wide for these digits."""
        if ball.is_zero():
            return cls(0, 0, 0, digits)
        bits = required_bits(digits)
        if not ball.is_finite() or ball.contains(0) or ball.rel_accuracy_bits() < bits:
            return None
        middle, exponent = map(int, ball.mid().man_exp())
        radius, radius_exponent = map(int, ball.rad().man_exp())
        if radius == 0:
            return cls(middle, 0, exponent, digits)
        padding = max(0, bits + 64 - middle.bit_length())
        middle, exponent = middle << padding, exponent - padding
        shift = radius_exponent - exponent
        return cls(middle, radius << shift if shift >= 0 else (radius >> -shift) + 1, exponent, digits)

    @property
    def lower(self) -> mpq:
        return self._end(self.middle - self.radius)

    @property
    def upper(self) -> mpq:
        return self._end(self.middle + self.radius)

    def _end(self, mantissa: int) -> mpq:
        if abs(self.exponent) > limits.MAX_FRACTION_BITS:
            raise LimitError(f"the ends of {self} are too long to write as fractions; use mpmath.mpf() or .ball()")
        return mpq(mantissa << self.exponent) if self.exponent >= 0 else mpq(mantissa, 1 << -self.exponent)

    def ball(self) -> arb:
        """The interval as a python-flint ball."""
        return arb((self.middle, self.exponent), (self.radius, self.exponent))

    def __contains__(self, x: object) -> bool:
        exact = exact_fraction(x)
        return bool(self.lower <= (rational(x, "x") if exact is None else exact) <= self.upper)

    def __bool__(self) -> bool:
        return self.middle != 0

    def __float__(self) -> float:
        magnitude = self.exponent + self.middle.bit_length()
        if magnitude > 1025:
            raise OverflowError(f"{self} is too large for a float")
        if magnitude < -1080:
            return 0.0
        return float(self.middle << self.exponent) if self.exponent >= 0 else self.middle / (1 << -self.exponent)

    @property
    def _mpf_(self) -> tuple[int, Any, int, int]:
        """The midpoint, under the name that mpmath looks for."""
        from mpmath.libmp import from_man_exp

        raw: tuple[int, Any, int, int] = from_man_exp(self.middle, self.exponent)
        return raw

    def _sympy_(self) -> Any:
        import mpmath
        import sympy

        return sympy.Float(mpmath.mp.make_mpf(self._mpf_), self.digits) if self else sympy.Integer(0)

    def __str__(self) -> str:
        """The true value, correctly rounded to `digits` digits, or to one more where it is that near a tie."""
        if not self:
            return "0"
        with precision(required_bits(self.digits) + self.exponent.bit_length() + 64):
            size = abs(self.ball())
            power = int(size.log_base(10).mid().floor().unique_fmpz() or 0)
            for digits in (self.digits, self.digits + 1):
                # The estimate of the leading power can be off by one, and rounding up can raise it.
                for leading in (power - 1, power, power + 1, power + 2):
                    rounded = (size * arb(10) ** (digits - 1 - leading) + 0.5).floor()
                    if rounded.lower() < int(mpz(10) ** digits):
                        break
                if (figures := rounded.unique_fmpz()) is not None:
                    return ("-" if self.middle < 0 else "") + _decimal_text(str(figures), leading)
        raise UndecidedError(f"this interval is too wide for {self.digits} digits")

    def __repr__(self) -> str:
        return f"Enclosure({self}, digits={self.digits})"

    def __format__(self, spec: str) -> str:
        """Only alignment applies: a numeric format could show digits that are not certified."""
        if spec[-1:].isalpha() or spec.endswith("%") or "." in spec:
            raise ValueError(f"format {spec!r} could show uncertified digits; use digits= or float()")
        return format(str(self), spec)

    def _repr_html_(self) -> str:
        return f"{self} <small>(certified)</small>"


def _decimal_text(figures: str, leading: int) -> str:
    if not -5 <= leading < len(figures):
        return f"{figures[0]}.{figures[1:]}".rstrip(".") + f"e{leading:+d}"
    if leading < 0:
        return "0." + "0" * (-leading - 1) + figures
    return f"{figures[: leading + 1]}.{figures[leading + 1 :]}".rstrip(".")
