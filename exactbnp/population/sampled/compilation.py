"""Compile the samplers with numba, and use its cache only where that is there and sound."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

# No fastmath: with it, fresh and cached code round differently, and the same seed gives other draws.
# Inlining lets numba drop the reference counts of arrays, which would otherwise double the time.
_jit = functools.partial(numba.njit, error_model="numpy", inline="always")


def compiled(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """For a function that compiled code calls. It is cached as a part of its callers."""
    return cast(Callable[Arguments, Returned], _jit(function))


def entry_point(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """For a function that Python calls, always with the same types. It is compiled, or loaded, on first use."""
    ready: Callable[Arguments, Returned] | None = None

    @functools.wraps(function)
    def call(*arguments: Arguments.args, **named: Arguments.kwargs) -> Returned:
        nonlocal ready
        if ready is None:
            try:
                ready = _through_cache(function, arguments)
            except (RuntimeError, OSError):  # numba has no folder to write to, or the disk is full
                ready = compiled(function)
        return ready(*arguments, **named)

    return call


def _through_cache(
    function: Callable[Arguments, Returned], arguments: tuple[object, ...]
) -> Callable[Arguments, Returned]:
    """numba trusts its files: a damaged one can abort the process, and an edit to a callee goes unnoticed.

    So a seal beside them holds the digest of those files and of our source, and without it they are deleted.
    """
    if numba.config.DISABLE_JIT:
        return function
    cached = _jit(function, cache=True)
    folder, name = Path(cached.stats.cache_path), f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
    seal, pattern = folder / f"{name}.sha256", f"{name}-*.nb[ic]"

    def digest() -> bytes:
        files = [*Path(__file__).parents[1].rglob("*.py"), *folder.glob(pattern)]
        return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).digest()

    if not seal.is_file() or seal.read_bytes() != digest():
        for file in folder.glob(pattern):
            file.unlink(missing_ok=True)
    cached.compile(tuple(map(numba.typeof, arguments)))
    if cached.stats.cache_misses:
        seal.write_bytes(digest())
    return cast(Callable[Arguments, Returned], cached)
