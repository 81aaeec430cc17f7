"""Questions about a number that an enclosure usually settles: its nearest double, its digits, its logarithm."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any, TypeVar

from gmpy2 import mpq

from exactbnp.arithmetic.certify import enclose, refine
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.enclosure import Enclosure, precision, required_bits
from exactbnp.errors import LimitError

Answer = TypeVar("Answer")
# Given an Enclosure, it may answer None for "too wide to tell". Given an mpq, or -inf for log 0, it answers.
Decision = Callable[[Any], Answer | None]

DOUBLE_DIGITS = 17
_MOST_EXPONENT, _LEAST_EXPONENT = 1024, -1074


def _quotient(numerator: int, denominator: int) -> float:
    """Python divides integers with one rounding, to nearest with ties to even, subnormals included."""
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def quotients(numerators: Iterable[Any], denominators: Iterable[Any]) -> list[float]:
    """The nearest doubles to quotients of mpz. Those that plainly overflow are not divided."""
    return [
        _quotient(int(top), int(bottom))
        if top.bit_length() - bottom.bit_length() <= _MOST_EXPONENT
        else (math.inf if top > 0 else -math.inf)
        for top, bottom in zip(numerators, denominators, strict=True)
    ]


def _dyadic(mantissa: int, exponent: int) -> float:
    # Far outside the range of doubles, a nearer exponent rounds the same way and keeps the integers short.
    length = mantissa.bit_length()
    exponent = max(_LEAST_EXPONENT - 2 - length, min(exponent, _MOST_EXPONENT + 1 - length))
    return _quotient(mantissa << exponent, 1) if exponent >= 0 else _quotient(mantissa, 1 << -exponent)


def nearest_double(x: Any) -> float | None:
    if isinstance(x, Enclosure):
        low, high = _dyadic(x.middle - x.radius, x.exponent), _dyadic(x.middle + x.radius, x.exponent)
        return low if low == high else None
    return x if isinstance(x, float) else _quotient(int(x.numerator), int(x.denominator))


def decimal(x: Any, digits: int) -> Decimal:
    """The digits that an Enclosure prints."""
    if isinstance(x, float):
        return Decimal(x)
    if not isinstance(x, Enclosure):
        x = enclose(x, digits)
    text = str(x if x.digits == digits else replace(x, digits=digits))
    try:
        return Decimal(text)
    except InvalidOperation:
        raise LimitError(f"the exponent of {text} has more than 18 digits, which is the limit in a table") from None


def of_logarithm(decide: Decision[Answer], x: Any, digits: int) -> Answer | None:
    """What `decide` makes of log |x|, which it sees to at least `digits` digits."""

    def of_ball(ball: Any) -> Answer | None:
        enclosure = Enclosure.from_ball(ball, digits)
        return None if enclosure is None else decide(enclosure)

    if not x:
        return decide(-math.inf)
    if isinstance(x, Enclosure):
        with precision(max(x.middle.bit_length(), required_bits(digits)) + 64):
            return of_ball(abs(x.ball()).log())
    size = abs(x)
    if size == 1:
        return decide(mpq(0))
    # The logarithm of any other fraction is irrational, so there is no tie. log1p keeps its digits near 1.
    near_one = 1 < 2 * size < 4
    return refine(
        lambda _: of_ball(to_ball(size - 1).log1p() if near_one else to_ball(size).log()), required_bits(digits)
    )
