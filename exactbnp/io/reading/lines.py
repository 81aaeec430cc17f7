"""The distinct lines of a long text and how often each occurs, without a Python object for every line."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_STEP = 2**18
_MIX = np.uint64(0x9E3779B97F4A7C15)


def distinct_lines(text: bytes, start: int) -> Iterator[tuple[bytes, list[int]]]:
    """Batches of distinct lines from `start` on, each line ending in a line feed, with their counts.

    The text is shorter than 2 GiB and has at least 8 bytes. Empty lines are left out.
    """
    octets = np.frombuffer(text, "u1")
    for length, starts in _by_length(octets, start).items():
        if length <= 8:
            words, counts = np.unique(_short_words(text, starts, length), return_counts=True)
            lines = words.view("u1").reshape(-1, 8)[:, :length]
        else:
            starts, counts = _group(_words(text), starts, length)
        for at in range(0, len(counts), _STEP):
            some = slice(at, at + _STEP)
            rows = lines[some] if length <= 8 else sliding_window_view(octets, length)[starts[some]]
            ends = np.full((len(rows), 1), ord("\n"), "u1")
            yield np.hstack([rows, ends]).tobytes(), counts[some].tolist()


def _by_length(octets: Any, start: int) -> dict[int, Any]:
    """Where the lines of each length start."""
    found: dict[int, list[Any]] = {}
    for at in range(start, len(octets), 4 * _STEP):
        ends = np.flatnonzero(octets[at : at + 4 * _STEP] == ord("\n")).astype("i4") + at
        if at + 4 * _STEP >= len(octets):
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


def _words(text: bytes) -> Any:
    """The 8 bytes from each position, as one number."""
    return np.ndarray(len(text) - 7, "<u8", text, strides=(1,))


def _short_words(text: bytes, starts: Any, length: int) -> Any:
    words = _words(text)
    inside = int(np.searchsorted(starts, len(words)))
    last = [int.from_bytes(text[at : at + length], "little") for at in starts[inside:].tolist()]
    whole = np.append(words[starts[:inside]], np.array(last, "<u8"))
    whole &= np.uint64(2 ** (8 * length) - 1)
    return whole


def _group(words: Any, starts: Any, length: int) -> tuple[Any, Any]:
    """One start for each distinct line of a length, and its count. A hash brings equal lines together."""
    offsets = [*range(0, length - 8, 8), length - 8]
    hashes = np.zeros(len(starts), "u8")
    for at in range(0, len(starts), _STEP):
        part = hashes[at : at + _STEP]
        for offset in offsets:
            part ^= words[starts[at : at + _STEP] + offset]
            part *= _MIX
            part ^= part >> np.uint64(32)
    starts = starts[np.argsort(hashes)]
    hashes.sort()
    first = np.append(True, hashes[1:] != hashes[:-1])
    del hashes
    # Lines with one hash are compared in full. Should two differ, their runs may list a line twice, never merge two.
    for at in range(1, len(starts), _STEP):
        same = np.flatnonzero(~first[at : at + _STEP]) + at
        here, before = starts[same], starts[same - 1]
        for offset in offsets:
            first[same] |= words[here + offset] != words[before + offset]
    places = np.flatnonzero(first)
    return starts[places], np.diff(places, append=len(starts))
