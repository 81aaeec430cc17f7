"""The distinct lines of a long text and how often each occurs, without a Python object for every line."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_STEP = 2**16
_MIX = np.uint64(0x9E3779B97F4A7C15)


def distinct_lines(text: bytes, start: int) -> Iterator[tuple[bytes, list[int]]]:
    """Batches of distinct lines from `start` on, each line ending in a line feed, with their counts.

    The text is shorter than 2 GiB and has no zero byte. Empty lines are left out.
    """
    for length, starts in _by_length(np.frombuffer(text, "u1"), start).items():
        lines = np.ndarray(len(text) - length + 1, f"S{length}", text, strides=(1,))  # one from each position
        if length <= 8:
            words, counts = np.unique(lines[starts].astype("S8").view("u8"), return_counts=True)
            lines, starts = words.view("S8").astype(lines.dtype), np.arange(len(words))
        else:
            starts, counts = _group(lines, starts)
        for at in range(0, len(counts), _STEP):
            rows = lines[starts[at : at + _STEP]].view("u1").reshape(-1, length)
            ends = np.full((len(rows), 1), ord("\n"), "u1")
            yield np.hstack([rows, ends]).tobytes(), counts[at : at + _STEP].tolist()


def _by_length(octets: Any, start: int) -> dict[int, Any]:
    """Where the lines of each length start."""
    found: dict[int, list[Any]] = {}
    for at in range(start, len(octets), 16 * _STEP):
        ends = np.flatnonzero(octets[at : at + 16 * _STEP] == ord("\n")).astype("i4") + at
        if at + 16 * _STEP >= len(octets):
            ends = np.append(ends, np.int32(len(octets)))
        if not len(ends):
            continue
        starts = np.append(np.int32(start), ends[:-1] + 1)
        lengths = ends - starts - (octets[ends - 1] == ord("\r"))
        start = int(ends[-1]) + 1
        # numpy sorts small integers by radix.
        order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max())), kind="stable")
        for same in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            found.setdefault(int(lengths[same[0]]), []).append(starts[same])
    return {length: np.concatenate(parts) for length, parts in found.items() if length > 0}


def _words(lines: Any) -> Any:
    """Each line as a row of 64-bit numbers."""
    width = -(-lines.itemsize // 8)
    return lines.astype(f"S{8 * width}").view("u8").reshape(-1, width)


def _group(lines: Any, starts: Any) -> tuple[Any, Any]:
    """One start for each distinct line, in the order of the text, and its count. A hash brings equal lines together."""
    hashes = np.zeros(len(starts), "u8")
    for at in range(0, len(starts), _STEP):
        part = hashes[at : at + _STEP]
        for word in _words(lines[starts[at : at + _STEP]]).T:
            part ^= word
            part *= _MIX
            part ^= part >> np.uint64(32)
    order = np.argsort(hashes).astype("i4")
    hashes.sort()
    first = np.append(True, hashes[1:] != hashes[:-1])
    del hashes
    # Lines with one hash are compared in full. Should two differ, their runs may list a line twice, never merge two.
    repeated = np.flatnonzero(~first | ~np.append(first[1:], True))
    for at in range(0, len(repeated), _STEP):
        some = repeated[at : at + _STEP + 1]
        found = lines[starts[order[some]]]
        first[some[1:]] |= found[1:] != found[:-1]
    del repeated
    heads = np.flatnonzero(first).astype("i4")
    counts = np.zeros(len(starts), "i4")
    counts[order[heads]] = np.diff(heads, append=np.int32(len(starts)))
    return starts[counts > 0], counts[counts > 0]
