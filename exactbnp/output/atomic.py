"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from exactbnp.errors import InputError
from exactbnp.progress import graceful_interrupt


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A temporary path to write to, with the same suffix. It replaces `path` only if the block succeeds."""
    try:
        target = Path(os.path.realpath(path))
        if os.fspath(path).endswith(("/", os.sep)) or (os.path.lexists(target) and not target.is_file()):
            raise InputError(f"cannot write {path}: it is not a regular file")
        with graceful_interrupt(), tempfile.TemporaryDirectory(dir=target.parent, prefix=".exactbnp-") as folder:
            draft = Path(folder, target.name)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
