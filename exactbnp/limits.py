"""Stated limits. Each is checked before the work starts, because GMP aborts when memory runs out."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from exactbnp.errors import LimitError

MAX_COUNT = 10**30
MAX_PARAMETER_DIGITS = 10_000
MAX_DIGITS = 100_000
MAX_FRACTION_BITS = 2**27
MAX_TOTAL_BITS = 2**32
MAX_ENTRIES = 5_000_000
MAX_SECONDS = 300
MAX_SYMBOLIC_ORDER = 60
MAX_SYMBOLIC_VALUES = 2_000

_lower_limit: ContextVar[int | None] = ContextVar("lower_limit", default=None)

USE_DIGITS = "ask for certified decimals with digits= (--digits on the command line)"


def check_fraction(bits: float) -> None:
    """Refuse one exact value whose numerator and denominator together need `bits`."""
    if bits > MAX_FRACTION_BITS:
        raise LimitError(
            f"the exact value would have about {_decimal(bits)} digits, "
            f"and the limit is {_decimal(MAX_FRACTION_BITS)}; {USE_DIGITS}"
        )


def check_entries(
    entries: int, most: int = MAX_ENTRIES, advice: str = "ask for a smaller size, or fewer values"
) -> None:
    """Refuse a list of more values than the limit."""
    if entries > most:
        raise LimitError(f"this needs {entries:,} values at once, and the limit is {most:,}; {advice}")


def check_total(bits: float, advice: str) -> None:
    """Refuse a list of values that together need `bits`."""
    if bits > MAX_TOTAL_BITS:
        raise LimitError(
            f"the values would have about {_decimal(bits)} digits in all, "
            f"and the limit is {_decimal(MAX_TOTAL_BITS)}; {advice}"
        )


def check_work(nanoseconds: float, advice: str = "ask for a smaller size") -> None:
    """Refuse a step whose cost, as counted by a fixed model and not by a clock, is past the limit."""
    if nanoseconds > (seconds := _lower_limit.get() or MAX_SECONDS) * 1e9:
        raise LimitError(f"this would take about {nanoseconds / 1e9:.1e} s, and the limit is {seconds} s; {advice}")


@contextmanager
def work_within(seconds: int | None) -> Iterator[None]:
    """A lower limit on work, for a result that was not asked for and may be left out. None is the usual limit."""
    token = _lower_limit.set(seconds)
    try:
        yield
    finally:
        _lower_limit.reset(token)


def check_symbolic(order: int) -> None:
    """Refuse to write out so many symbolic terms."""
    if order > MAX_SYMBOLIC_ORDER:
        raise LimitError(
            f"this would list {order:,} symbolic terms, and the limit is {MAX_SYMBOLIC_ORDER}; "
            "ask for one term, with a symbol for its index"
        )


def _decimal(bits: float) -> str:
    return f"{bits * math.log10(2):.1e}"
