"""The precision loop: repeat a computation in balls until it settles the question."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.convert import count, to_ball
from exactbnp.arithmetic.enclosure import Enclosure, required_bits
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Scalar, Value
from exactbnp.arithmetic.real import Real
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import LimitError, NotRationalError, UndecidedError

Answer = TypeVar("Answer")

# Cancellation can cost as many bits as the parameters have, so the last step allows for the longest of them.
EXTRA_BITS = (64, *(2**power for power in range(8, 18)))
_MAY_BE_EXACT = "; it may be an exact zero or tie, which only rational parameters and a smaller size can show"
# Where more bits are dear, a tie that fractions cannot show is given up after these.
FEW_EXTRA_BITS = (64, 128, 256, 384)


def escalate(
    attempt: Callable[[int], Answer | None],
    extras: Sequence[int],
    *,
    unit: str,
    what: str | Callable[[], str] = "the answer",
    exactly: Callable[[], Answer | None] | None = None,
    tries_before_exact: int = 4,
    advice: str = "",
) -> Answer:
    """The first answer that `attempt` gives, as it is allowed each of the `extras` in turn, in bits or digits.

    No ball can show a tie or a zero that comes from cancellation, so after a few tries `exactly` has one turn.
    It may give None, or be refused for its size or for irrational values. Past the last step, `what` is undecided.
    """
    for tries, extra in enumerate(extras, 1):
        if (answer := attempt(extra)) is not None:
            return answer
        if tries == tries_before_exact and exactly is not None:
            with suppress(LimitError, NotRationalError):
                if (answer := exactly()) is not None:
                    return answer
    subject = what() if callable(what) else what
    raise UndecidedError(f"{subject} is still not certain with {extras[-1]:,} extra {unit}, which is the cap{advice}")


def refine(
    attempt: Callable[[Balls], Answer | None],
    bits: int,
    exactly: Callable[[], Answer | None] | None = None,
    extra_bits: Sequence[int] = EXTRA_BITS,
) -> Answer:
    """The first answer that `attempt` gives in balls of ever more than so many bits."""

    def in_balls(extra: int) -> Answer | None:
        with precision(bits + extra):
            return attempt(Balls(bits + extra))

    return escalate(in_balls, extra_bits, unit="bits", exactly=exactly, advice=_MAY_BE_EXACT)


def checked_digits(digits: object) -> int:
    wanted = count(digits, "digits", 1)
    if wanted > limits.MAX_DIGITS:
        raise LimitError(f"digits = {wanted} is past the limit of {limits.MAX_DIGITS:,}")
    return wanted


def enclose(x: Scalar, digits: int) -> Enclosure:
    """An exact fraction, or a Real, to so many digits."""
    return refine(lambda _: Enclosure.from_ball(to_ball(x), digits), required_bits(digits))


def nearly(x: Scalar) -> mpq:
    """A fraction itself, or a Real to 60 digits, for work that is not certified."""
    return enclose(x, 60).lower if isinstance(x, Real) else x


def certify(compute: Callable[[Numeric], Sequence[Value]], digits: object) -> list[Enclosure]:
    """The values of a formula to so many digits. It raises NotRationalError if it cannot run exactly."""
    wanted = checked_digits(digits)

    def attempt(ar: Balls) -> list[Enclosure] | None:
        enclosures = []
        for ball in compute(ar):
            if (enclosure := Enclosure.from_ball(as_ball(ball), wanted)) is None:
                return None
            enclosures.append(enclosure)
        return enclosures

    return refine(attempt, required_bits(wanted), lambda: [enclose(as_fraction(v), wanted) for v in compute(EXACT)])


def sign(compute: Callable[[Numeric], Value], extra_bits: Sequence[int] = EXTRA_BITS) -> int:
    """The sign of a formula's value: -1, 0 or 1."""

    def of(x: arb | mpq) -> int | None:
        return 1 if x > 0 else -1 if x < 0 else 0 if x == 0 else None

    return refine(lambda ar: of(as_ball(compute(ar))), 32, lambda: of(as_fraction(compute(EXACT))) or 0, extra_bits)
