"""A fitted value with its interval, and the digits of it that mean something."""

import math
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from typing import Any, ClassVar

from exactbnp.arithmetic.convert import describe, rational
from exactbnp.errors import InputError
from exactbnp.limits import MAX_COUNT

_MOST_DIGITS = 13
# The last digit shown is at most this share of the distance between the estimate and an end.
_RESOLUTION = 0.2


class Digits(Decimal):
    """A rounded number that prints without an exponent, unless it is tiny or huge."""

    def __str__(self) -> str:
        if not self.is_finite():
            return str(float(self))
        return format(self, "e" if self and not -6 <= self.adjusted() <= 15 else "f")


def rounded(value: float, doubt: float, rounding: str = ROUND_HALF_EVEN) -> Digits:
    """The value, to the digit that is a small part of `doubt`. A value with no doubt keeps ten digits."""
    if not value or math.isinf(value):
        return Digits(value)
    if not doubt:
        return Digits(f"{value:.10g}")
    place = math.log10(max(_RESOLUTION * min(doubt, value), value / 10**_MOST_DIGITS, 1e-320))
    return Digits(Decimal(str(value)).quantize(Decimal(1).scaleb(math.floor(place)), rounding))


@dataclass(frozen=True, repr=False)
class Estimate:
    """A fitted value and its interval, which includes the error of the fit. Neither is certified.

    The fields are not rounded. It prints only the digits that the width of its interval supports.

    Attributes
    ----------
    estimate : float
        The value.
    interval : tuple
        Its lower and upper ends: ints for a count, and `math.inf` where the data give no limit.
    level : float
        The probability of the interval.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.Estimate(4761.93, (4583, 4951), 0.95)
    4760 (95% interval 4580 to 4960, fitted)
    """

    estimate: float
    interval: tuple[float, float]
    level: float
    kind: ClassVar[str] = "fitted"
    _greatest: float = math.inf

    @classmethod
    def within(cls, estimate: float, ends: tuple[float, float], level: float, greatest: float) -> "Estimate":
        """An estimate of what lies between 0 and `greatest`. The interval is widened to hold it.

        :meta private:
        """
        estimate = float(min(max(estimate, 0), greatest))
        lower, upper = max(min(ends[0], estimate), 0), min(max(ends[1], estimate), greatest)
        return cls(estimate, (float(lower), float(upper)), level, greatest)

    def of_a_count(self) -> "Estimate":
        """The same with whole numbers for ends.

        :meta private:
        """
        lower, upper = self.interval
        lower = min(lower, MAX_COUNT)
        if math.isfinite(upper):
            upper = min(max(round(upper), math.ceil(self.estimate)), self._greatest)
        return Estimate(self.estimate, (min(math.floor(lower), upper), upper), self.level, self._greatest)

    def holding(self, value: float) -> "Estimate":
        """The interval about another estimate of the same thing, widened if need be.

        :meta private:
        """
        lower, upper = self.interval
        down, up = (math.floor(value), math.ceil(value)) if isinstance(lower, int) else (value, value)
        return replace(self, estimate=value, interval=(min(lower, down), max(upper, up)))

    def rounded_up(self) -> int:
        """The least number with the printed digits that is no less than a whole estimate.

        :meta private:
        """
        place: int = 10 ** max(int(self.rounded()[0].as_tuple().exponent), 0)
        return -(-int(self.estimate) // place) * place

    def complement(self) -> "Estimate":
        """One minus a probability.

        :meta private:
        """
        lower, upper = 1 - self.interval[1], 1 - self.interval[0]
        if self.interval[1]:
            lower = min(lower, math.nextafter(1, 0))  # a chance too small for a double is still no certainty
        return Estimate(1 - self.estimate, (lower, upper), self.level, 1)

    def rounded(self) -> tuple[Digits, Digits | int, Digits | int]:
        """The estimate and the two ends as they are printed. The ends are rounded outwards.

        Returns
        -------
        (estimate, lower, upper)
            Decimals, or ints for the ends of a count.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(*eb.Estimate(4761.93, (4583, 4951), 0.95).rounded())
        4760 4580 4960
        """
        lower, upper = self.interval
        if math.isinf(self.estimate):
            return Digits("inf"), self._end(lower, lower, ROUND_FLOOR), Digits("inf")
        below, above = self.estimate - lower, upper - self.estimate
        # The nearer end sets the digits, unless it is near only because nothing beyond it is possible.
        doubt = max(min(below, above), min(max(below, above), self.estimate) / 30)
        if not lower or upper == self._greatest < math.inf:
            doubt = max(below, above)
        lower_shown = self._end(lower, max(below, doubt), ROUND_FLOOR)
        upper_shown = self._end(upper, max(above, doubt), ROUND_CEILING)
        middle = min(max(rounded(self.estimate, doubt), Digits(lower_shown)), Digits(upper_shown))
        return middle, lower_shown, upper_shown

    def _end(self, end: float, doubt: float, rounding: str) -> Digits | int:
        shown = rounded(end, doubt, rounding)
        if shown >= self._greatest:
            shown = Digits(str(self._greatest))
        return int(shown) if isinstance(end, int) else shown

    def cells(self, name: str, ends: str = "") -> dict[str, Any]:
        """The columns `name`, `lower` and `upper` of a report; the last two start with `ends`.

        :meta private:
        """
        return dict(zip((name, f"{ends}lower", f"{ends}upper"), self.rounded(), strict=True))

    def __float__(self) -> float:
        return self.estimate

    def __repr__(self) -> str:
        middle, lower, upper = map(str, self.rounded())
        return f"{middle} ({100 * self.level:g}% interval {lower} to {upper}, fitted)"


def checked_share(value: object, name: str) -> float:
    """A level or a coverage."""
    if not 0 < (share := rational(value, name)) < 1:
        raise InputError(f"{name} = {describe(value)} must be strictly between 0 and 1, such as 0.95")
    if not 0 < float(share) < 1:
        raise InputError(f"{name} = {describe(value)} is too near 0 or 1 for a fitted result, which has 15 digits")
    return float(share)
