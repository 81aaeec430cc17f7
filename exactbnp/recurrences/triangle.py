"""The defining recurrence S(n+1, k) = S(n, k-1) + (n + r - k alpha) S(n, k), forwards and transposed."""

from collections.abc import Iterator
from itertools import accumulate, repeat
from operator import add, mul, sub

from exactbnp.recurrences.lattice import Lattice, Raw


def _factors(lattice: Lattice, n: int, first_k: int = 0) -> Iterator[int]:
    """scale (n + r - k alpha) for k = first_k, first_k + 1, ..."""
    start = n * lattice.scale + lattice.shift - first_k * lattice.step
    return accumulate(repeat(-lattice.step), initial=start)


def rows(one: Raw, lattice: Lattice, n: int, low: int = 0, high: int | None = None) -> Iterator[list[Raw]]:
    """Rows 0..n of T, each cut to the entries that T(n, low..high) depends on."""
    row, first_k = [one], 0
    yield row
    for size in range(n):
        stay = list(map(mul, row, _factors(lattice, size, first_k)))
        row = [stay[0], *map(add, row, stay[1:]), row[-1]]
        if high is not None and first_k + len(row) - 1 > high:
            row.pop()
        if first_k + (n - size - 1) < low:
            del row[0]
            first_k += 1
        yield row


def transposed_sums(weights: list[Raw], lattice: Lattice) -> list[Raw]:
    """sum_l weights[l] T(d, l) for every d, by running the recurrence on the weights.

    No two large numbers are multiplied. Terms of both signs occur, so this suits exact integers only.
    """
    sums = [weights[0]]
    for d in range(len(weights) - 1):
        weights = list(map(add, weights[1:], map(mul, weights, _factors(lattice, d))))
        sums.append(weights[0])
    return sums


def raise_shift(sums: list[Raw], scale: int) -> list[Raw]:
    """Turn the sums for r into those for r + 1: F(d, r+1) = F(d, r) + d F(d-1, r+1)."""
    raised = [last := sums[0]]
    raised += [last := total + last * (d * scale) for d, total in enumerate(sums[1:], 1)]
    return raised


def drop_first_weight(sums: list[Raw], lattice: Lattice) -> list[Raw]:
    """scale times the sums of weights[1:] at r - alpha, which are F(d+1, r) - (r + d) F(d, r)."""
    factors = accumulate(repeat(lattice.scale), initial=lattice.shift)
    return list(map(sub, sums[1:], map(mul, sums, factors)))
