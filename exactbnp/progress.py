"""A status line for long work, shown after two seconds on a terminal or in a notebook, and Ctrl-C."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

DELAY = 2.0
_TICK = 0.25


class _StatusLine:
    """One watcher thread draws the line, so that work which cannot report, such as a long product, still shows."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.labels: list[list[str]] = []
        self.started, self.width = 0.0, 0
        self.watcher: threading.Thread | None = None

    def open(self, label: list[str]) -> None:
        with self.lock:
            if not self.labels:
                self.started = time.monotonic()
            self.labels.append(label)
            if self.watcher is None:
                self.watcher = threading.Thread(target=self._watch, daemon=True)
                self.watcher.start()

    def close(self, label: list[str]) -> None:
        with self.lock:
            self.labels = [other for other in self.labels if other is not label]
            if not self.labels and self.width:
                self._draw("")

    def _draw(self, text: str) -> None:
        print("\r" + text.ljust(self.width), end="" if text else "\r", file=sys.stderr, flush=True)
        self.width = len(text)

    def _watch(self) -> None:
        while True:
            time.sleep(_TICK)
            with self.lock:
                if not self.labels:
                    self.watcher = None
                    return
                if (elapsed := time.monotonic() - self.started) >= DELAY:
                    text = next((label[0] for label in self.labels if label[0]), "working")
                    self._draw(f"{text} [{elapsed:.0f} s]")


_LINE = _StatusLine()
if hasattr(os, "register_at_fork"):  # a child inherits neither the watcher, which may hold the lock, nor its work
    os.register_at_fork(after_in_child=_LINE.reset)


def _watched() -> bool:
    try:
        return "ipykernel" in type(sys.stderr).__module__ or sys.stderr.isatty()
    except (AttributeError, ValueError):  # a program may close standard error, or put a logger or None there
        return False


@contextmanager
def busy(description: str = "") -> Iterator[list[str]]:
    """Show that work is going on. The text is the one item of the list, and may be changed."""
    label = [description]
    if not _watched():
        yield label
        return
    _LINE.open(label)
    try:
        yield label
    finally:
        _LINE.close(label)


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterator[Item]:
    """The items, with a count of those that are done."""
    total = len(items) if total is None and isinstance(items, Sized) else total
    out_of = "" if total is None else f" of {total:,}"
    with busy(description) as label:
        for done, item in enumerate(items, 1):
            yield item
            label[0] = f"{description}: {done:,}{out_of}"


def at_sizes(compute: Callable[[int], Item], sizes: Sequence[int], description: str) -> list[Item]:
    """The result at each size, in the order given.

    The largest is computed first, so that a refusal comes at once; then the others upwards, each building on the last.
    """
    rising = sorted(set(sizes))
    results = {size: compute(size) for size in track(rising[-1:] + rising[:-1], description)}
    return [results[size] for size in sizes]


def interrupt_at_once() -> None:
    """Let Ctrl-C end the process. Python's own handler would wait for GMP or numba to return."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


@contextmanager
def graceful_interrupt() -> Iterator[None]:
    """Within this block Ctrl-C raises KeyboardInterrupt as usual, so that it can tidy up."""
    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGINT) is signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        if ours:
            interrupt_at_once()
