"""The one place that sets Arb's precision. python-flint keeps one for the whole process, so threads take turns."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flint import ctx

_lock = threading.RLock()
# The precision outside each block that is open, the caller's own first.
_outer: list[int] = []


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at this many bits, then give the caller's precision back."""
    with _lock:
        _outer.append(before := ctx.prec)
        try:
            ctx.prec = bits
            yield
        finally:
            ctx.prec = before
            _outer.pop()


def _after_fork() -> None:
    """A child has only the thread that forked. If another one was computing, nobody would close its blocks."""
    global _lock
    if _lock.acquire(blocking=False):
        _lock.release()
        return
    _lock = threading.RLock()
    if _outer:
        ctx.prec = _outer[0]
        _outer.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
