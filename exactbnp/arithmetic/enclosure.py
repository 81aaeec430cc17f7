"""A certified value, and the one place that sets Arb's precision."""

import math
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx
from gmpy2 import cmp, mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.convert import describe, exact_fraction, rational
from exactbnp.errors import InputError, LimitError, UndecidedError

# flint keeps one precision for all threads.
_PRECISION_LOCK = threading.RLock()
# With a hair of width, so that a tie prints alike whether or not its ball happens to be exact.
_HALF = arb((1, -1), (1, -40))


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits, then give the caller's precision back."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def required_bits(digits: int) -> int:
    """The relative accuracy of an Enclosure. The three spare digits settle rounding when it prints."""
    return math.ceil((digits + 3) * math.log2(10)) + 2


@dataclass(frozen=True, eq=False, repr=False, slots=True)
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

    def _against(self, other: object) -> tuple[int, int]:
        """The signs of the least and of the greatest value that self - other can have."""
        if isinstance(other, Enclosure):
            low, high, shift = mpq(other.middle - other.radius), mpq(other.middle + other.radius), other.exponent
        else:
            exact = exact_fraction(other)
            low = high = rational(other, "the number") if exact is None else exact
            shift = 0
        exponent = self.exponent - shift
        return _compare(self.middle - self.radius, exponent, high), _compare(self.middle + self.radius, exponent, low)

    def _certainly(self, other: object, signs: set[int]) -> bool:
        """Whether the sign of the true value minus `other` is among these."""
        least, greatest = self._against(other)
        possible = set(range(least, greatest + 1))
        if possible & signs and possible - signs:
            raise UndecidedError(f"{self} is too near {describe(other)} to compare; use more digits, or `in`")
        return possible <= signs

    def __contains__(self, x: object) -> bool:
        least, greatest = self._against(x)
        return least <= 0 <= greatest

    def __eq__(self, other: object) -> bool:
        """Two enclosures are equal if they are the same interval. Against a number, the true value decides."""
        if isinstance(other, Enclosure):
            return (self.middle, self.radius, self.exponent) == (other.middle, other.radius, other.exponent)
        try:
            return not isinstance(other, str) and self._certainly(other, {0})
        except InputError:
            return NotImplemented

    def __hash__(self) -> int:
        # Python's hash of the midpoint, since an enclosure of no width equals that number.
        return hash(self.middle * pow(2, self.exponent, sys.hash_info.modulus))

    def __lt__(self, other: object) -> bool:
        return self._certainly(other, {-1})

    def __le__(self, other: object) -> bool:
        return self._certainly(other, {-1, 0})

    def __gt__(self, other: object) -> bool:
        return self._certainly(other, {1})

    def __ge__(self, other: object) -> bool:
        return self._certainly(other, {0, 1})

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
                    rounded = (size * arb(10) ** (digits - 1 - leading) + _HALF).floor()
                    if rounded.lower() < int(mpz(10) ** digits):
                        break
                if (figures := rounded.unique_fmpz()) is not None:
                    return ("-" if self.middle < 0 else "") + _decimal_text(str(figures), leading)
        raise UndecidedError(f"this interval is too wide for {self.digits} digits")

    def __repr__(self) -> str:
        return f"Enclosure({self}, digits={self.digits})"

    def __format__(self, spec: str) -> str:
        """Only alignment applies: a numeric format could show digits that are not certified."""
        if not re.fullmatch(r"(\D?[<>^])?([1-9]\d*)?", spec):
            raise ValueError(f"format {spec!r} could show uncertified digits; use digits= or float()")
        return format(str(self), spec)

    def _repr_html_(self) -> str:
        return f"{self} <small>(certified)</small>"


def _compare(mantissa: int, exponent: int, x: mpq) -> int:
    """The sign of mantissa 2^exponent - x. Past the sizes of the two, a larger exponent changes nothing."""
    reach = mantissa.bit_length() + x.numerator.bit_length() + x.denominator.bit_length()
    exponent = max(-reach, min(exponent, reach))
    return int(cmp(mantissa * x.denominator << max(exponent, 0), x.numerator << max(-exponent, 0)))


def _decimal_text(figures: str, leading: int) -> str:
    if not -5 <= leading < len(figures):
        return f"{figures[0]}.{figures[1:]}".rstrip(".") + f"e{leading:+d}"
    if leading < 0:
        return "0." + "0" * (-leading - 1) + figures
    return f"{figures[: leading + 1]}.{figures[leading + 1 :]}".rstrip(".")
