"""A certified value."""

import math
import numbers
import operator
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from flint import arb
from gmpy2 import cmp, mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.convert import describe, exact_fraction, is_sympy, rational
from exactbnp.arithmetic.working_precision import precision as precision
from exactbnp.errors import InputError, LimitError, UndecidedError

if TYPE_CHECKING:
    import sympy

    from exactbnp.arithmetic.mpmath_operands import Raw

# With a hair of width, so that a tie prints alike whether or not its ball happens to be exact.
_HALF = arb((1, -1), (1, -40))


def required_bits(digits: int) -> int:
    """The relative accuracy of an Enclosure. The three spare digits settle rounding when it prints."""
    return math.ceil((digits + 3) * math.log2(10)) + 2


def _with_floats(operation: Callable[[float, float], float]) -> Callable[["Enclosure", float], float]:
    """An operator that, like a Fraction's, gives a float with a float. With an exact number it would seem certified."""

    def method(self: "Enclosure", other: float) -> float:
        if isinstance(other, float):
            return operation(float(self), other)
        if isinstance(other, Enclosure) or (exact_fraction(other) is not None and not is_sympy(other)):
            raise TypeError("an Enclosure has no arithmetic; use mpmath.mpf(x), or mpmath.iv.mpf(x) to keep the bounds")
        return NotImplemented

    return method


@dataclass(frozen=True, eq=False, repr=False, slots=True)
class Enclosure:
    """A certified result: an interval that contains the true value and is at most 10^-digits of it wide.

    Every call that takes `digits=` returns these. One prints only certified digits, and pickles. `float(x)`,
    `mpmath.mpf(x)` and `eb.to_sympy(x)` give its midpoint; `mpmath.iv.mpf(x)` and `x.ball()` keep the bounds.
    `x < 0.05` and `x == 0` speak of the true value, and `q in x` asks whether the interval holds q.

    Attributes
    ----------
    lower, upper : mpq
        The ends.
    digits : int
        The number of certified digits.
    middle, radius, exponent : int
        The interval is (middle +- radius) 2^exponent, so a value such as 10^-(10^11) takes no more room than others.

    Raises
    ------
    UndecidedError
        From a comparison that the interval cannot settle.
    TypeError
        From arithmetic with exact numbers or other enclosures, whose result would only seem certified.

    Examples
    --------
    >>> import exactbnp as eb
    >>> x = eb.PitmanYor("2/3", 1).V(5, 2, digits=8)
    >>> x
    Enclosure(0.013888889, digits=8)
    >>> "1/72" in x, x < 0.014
    (True, True)
    """

    middle: int
    radius: int
    exponent: int
    digits: int

    @classmethod
    def from_ball(cls, ball: arb, digits: int) -> "Enclosure | None":
        """The enclosure of a python-flint ball.

        Parameters
        ----------
        ball : flint.arb
            A ball that contains the true value.
        digits : int
            The digits to certify.

        Returns
        -------
        Enclosure or None
            None if the ball is too wide for these digits.

        Examples
        --------
        >>> import exactbnp as eb, flint
        >>> eb.Enclosure.from_ball(flint.arb.pi(), 5), eb.Enclosure.from_ball(flint.arb.pi(), 50)
        (Enclosure(3.1416, digits=5), None)
        """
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
        """An exact fraction that is at most the true value.

        Raises
        ------
        LimitError
            If the value is so large or small that the fraction would be past the limit on size.

        Examples
        --------
        >>> import exactbnp as eb
        >>> 3 * eb.rising_factorial("1/3", 1, digits=5).lower < 1
        True
        """
        return self._end(self.middle - self.radius)

    @property
    def upper(self) -> mpq:
        """An exact fraction that is at least the true value.

        Raises
        ------
        LimitError
            If the value is so large or small that the fraction would be past the limit on size.

        Examples
        --------
        >>> import exactbnp as eb
        >>> 3 * eb.rising_factorial("1/3", 1, digits=5).upper > 1
        True
        """
        return self._end(self.middle + self.radius)

    def _end(self, mantissa: int) -> mpq:
        if abs(self.exponent) > limits.MAX_FRACTION_BITS:
            raise LimitError(f"the ends of {self} are too long to write as fractions; use mpmath.mpf() or .ball()")
        return mpq(mantissa << self.exponent) if self.exponent >= 0 else mpq(mantissa, 1 << -self.exponent)

    def ball(self) -> arb:
        """The interval as a python-flint ball, for arithmetic that keeps the bounds.

        Returns
        -------
        flint.arb
            A ball that contains the true value.

        Examples
        --------
        >>> import exactbnp as eb
        >>> (3 * eb.rising_factorial("1/3", 1, digits=20).ball()).contains(1)
        True
        """
        return arb((self.middle, self.exponent), (self.radius, self.exponent))

    def _against(self, other: object) -> tuple[int, int]:
        """The signs of the least and of the greatest value that self - other can have."""
        if isinstance(other, Enclosure):
            low, high, shift = mpq(other.middle - other.radius), mpq(other.middle + other.radius), other.exponent
        elif isinstance(other, numbers.Real) and other in (math.inf, -math.inf):
            return (-1, -1) if other == math.inf else (1, 1)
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

    def __neg__(self) -> "Enclosure":
        return Enclosure(-self.middle, self.radius, self.exponent, self.digits)

    def __abs__(self) -> "Enclosure":
        return -self if self.middle < 0 else self

    __add__ = __radd__ = _with_floats(operator.add)
    __mul__ = __rmul__ = _with_floats(operator.mul)
    __sub__, __rsub__ = _with_floats(operator.sub), _with_floats(lambda x, y: y - x)
    __truediv__, __rtruediv__ = _with_floats(operator.truediv), _with_floats(lambda x, y: y / x)

    def _for_mpmath(self, mantissa: int) -> "Raw":
        from mpmath.libmp import from_man_exp

        raw: Raw = from_man_exp(mantissa, self.exponent)
        return raw

    @property
    def _mpf_(self) -> "Raw":
        """The midpoint, under the name that mpmath looks for."""
        return self._for_mpmath(self.middle)

    @property
    def _mpi_(self) -> "tuple[Raw, Raw]":
        """The ends, under the name that mpmath's intervals look for."""
        return self._for_mpmath(self.middle - self.radius), self._for_mpmath(self.middle + self.radius)

    def _sympy_(self) -> "sympy.Expr":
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
