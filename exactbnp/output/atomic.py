"""Write a file whole or not at all, and leave nothing else behind."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from exactbnp.errors import InputError

_FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
_OPEN_FILES = Path("/proc/self/fd")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, whose name says nothing of the format. It replaces `path` only if the block succeeds."""
    try:
        target = Path(os.path.realpath(path))
        if os.fspath(path).endswith(("/", os.sep)) or (os.path.lexists(target) and not target.is_file()):
            raise InputError(f"cannot write {path}: it is not a regular file")
        # The old file may be private, and its mode is copied only at the end.
        mode = 0o600 if target.exists() else 0o666
        part = target.with_name(f"{target.name[:50]}.{os.urandom(6).hex()}.part")
        with _removed_afterwards(part):
            with _draft_of(part, mode) as draft:
                yield draft
                with draft.open("rb+") as written:
                    os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, part)
            part.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


@contextmanager
def _draft_of(part: Path, mode: int) -> Iterator[Path]:
    """Where the system allows it, the file has no name until it is whole, so even `kill -9` leaves nothing."""
    descriptor = None
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):  # not every file system has such files
            descriptor = os.open(part.parent, os.O_TMPFILE | os.O_RDWR, mode)
    if descriptor is None:
        part.touch(mode, exist_ok=False)
        yield part
        return
    try:
        yield (nameless := _OPEN_FILES / str(descriptor))
        try:
            # Python follows the link in /proc only when given a src_dir_fd, which an absolute path then ignores.
            os.link(nameless, part, src_dir_fd=descriptor)
        except OSError:  # nor has every one hard links
            shutil.copy(nameless, part)
    finally:
        os.close(descriptor)


@contextmanager
def _removed_afterwards(part: Path) -> Iterator[None]:
    """Remove the file after the block, and also before a signal ends the process."""

    def remove() -> None:
        with suppress(OSError):
            part.unlink()

    def remove_and_die(number: int, _frame: object) -> None:
        remove()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    in_main_thread = threading.current_thread() is threading.main_thread()
    unhandled = [number for number in _FATAL_SIGNALS if in_main_thread and signal.getsignal(number) is signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, remove_and_die)
    try:
        yield
    finally:
        remove()
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)
