"""Limits on time and size, and the ways in which a proof step can fail. Trusted."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import SupportsFloat

from exactbnp.errors import InputError

DEFAULT_SECONDS = 10.0
MAX_SECONDS = 3600.0

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class Stuck(Exception):
    """A step is invalid, a value may be undefined, or a formula is outside the supported class."""


class OutOfTime(Exception):
    """The time limit has passed."""


@contextmanager
def time_limit(seconds: SupportsFloat) -> Iterator[None]:
    """Make `tick` raise after `seconds`, or sooner if an enclosing limit says so."""
    if not hasattr(seconds, "__float__") or not 0 < float(seconds) <= MAX_SECONDS:
        raise InputError(f"the time limit must be above 0 and at most {MAX_SECONDS:g} s, not {seconds!r}")
    token = _deadline.set(min(_deadline.get(), time.monotonic() + float(seconds)))
    try:
        yield
    finally:
        _deadline.reset(token)


def tick() -> None:
    if time.monotonic() > _deadline.get():
        raise OutOfTime


def require(condition: bool, reason: str) -> None:
    if not condition:
        raise Stuck(reason)
