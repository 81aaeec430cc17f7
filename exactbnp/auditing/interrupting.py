"""A time limit for code that never looks at the clock: the library's formulas, sympy, or a user's function."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from exactbnp.proof.kernel.budget import tick


def _on_call(frame: FrameType, event: str, argument: object) -> None:
    # Code that tidies up after a `with` block must be left to run.
    if not (frame.f_code.co_flags & inspect.CO_GENERATOR or frame.f_code.co_name in ("__exit__", "__del__")):
        tick()


@contextmanager
def interruptible() -> Iterator[None]:
    """Past the time limit, the next Python call in this thread raises OutOfTime. A debugger keeps its own hook."""
    tick()
    is_free = sys.gettrace() is None
    try:
        if is_free:
            sys.settrace(_on_call)
        yield
    finally:
        if is_free:
            sys.settrace(None)
