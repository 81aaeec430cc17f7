"""The precision loop: repeat a computation in balls until it settles the question."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import count, to_ball
from exactbnp.arithmetic.enclosure import Enclosure, precision, required_bits
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Scalar, Value
from exactbnp.errors import LimitError, NotRationalError, UndecidedError

Answer = TypeVar("Answer")

# Cancellation can cost as many bits as the parameters have, so the cap allows for the longest of them.
MAX_EXTRA_BITS = 2**17
_GUARD_BITS = 64
_TRIES_BEFORE_EXACT = 4


def refine(attempt: Callable[[Balls], Answer | None], bits: int, exactly: Callable[[], Answer] | None = None) -> Answer:
    """The first answer that `attempt` gives as the precision grows.

    No ball can show a tie or a zero that comes from cancellation, so after a few tries `exactly` has a turn.
    """
    extra, tries = _GUARD_BITS, 0
    while extra <= MAX_EXTRA_BITS:
        with precision(bits + extra):
            answer = attempt(Balls(bits + extra))
        if answer is not None:
            return answer
        extra, tries = 2 * extra if tries else 4 * extra, tries + 1
        if tries == _TRIES_BEFORE_EXACT and exactly is not None:
            try:
                return exactly()
            except (LimitError, NotRationalError):
                pass
    raise UndecidedError(f"the answer is still not certain with {MAX_EXTRA_BITS:,} extra bits, which is the cap")


def checked_digits(digits: object) -> int:
    wanted = count(digits, "digits", 1)
    if wanted > limits.MAX_DIGITS:
        raise LimitError(f"digits = {wanted} is past the limit of {limits.MAX_DIGITS:,}")
    return wanted


def enclose(x: Scalar, digits: int) -> Enclosure:
    """An exact fraction to so many digits."""
    return refine(lambda _: Enclosure.from_ball(to_ball(x), digits), required_bits(digits))


def certify(compute: Callable[[Numeric], Sequence[Value]], digits: object) -> list[Enclosure]:
    """The values of a formula to so many digits. It raises NotRationalError if it cannot run exactly."""
    wanted = checked_digits(digits)

    def attempt(ar: Balls) -> list[Enclosure] | None:
        enclosures = []
        for ball in compute(ar):
            if (enclosure := Enclosure.from_ball(ball, wanted)) is None:
                return None
            enclosures.append(enclosure)
        return enclosures

    return refine(attempt, required_bits(wanted), lambda: [enclose(v.fraction(), wanted) for v in compute(EXACT)])


def sign(compute: Callable[[Numeric], Value]) -> int:
    """The sign of a formula's value: -1, 0 or 1."""

    def of(x: Value) -> int | None:
        return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None

    return refine(lambda ar: of(compute(ar)), 32, lambda: of(compute(EXACT).fraction()) or 0)
