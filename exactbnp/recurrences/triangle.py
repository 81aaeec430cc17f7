"""The defining recurrence S(n+1, k) = S(n, k-1) + (n + r - k alpha) S(n, k), forwards and transposed."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, repeat
from operator import add, iadd, imul, mul, sub, truediv

from flint import arb, arb_poly
from gmpy2 import mpz, xmpz

from exactbnp.recurrences.lattice import Lattice, Raw


def _factors(lattice: Lattice, n: int, first_k: int = 0, direction: int = 1) -> Iterator[int]:
    """scale (n + r - k alpha) for k = first_k, first_k + direction, ..."""
    start = n * lattice.scale + lattice.shift - first_k * lattice.step
    return accumulate(repeat(-direction * lattice.step), initial=start)


def rows(one: Raw, lattice: Lattice, n: int, low: int = 0, high: int | None = None) -> Iterator[list[Raw]]:
    """Rows 0..n of T, each cut to the entries that T(n, low..high) depends on.

    An xmpz is updated in place, which spoils the rows before.
    """
    row, first_k = [one], 0
    yield row
    for size in range(n):
        top = row[-1].copy() if isinstance(row[-1], xmpz) else row[-1]
        # Downwards, so that the entry at k - 1 is still the old one.
        stay = map(imul, reversed(row), _factors(lattice, size, first_k + len(row) - 1, -1))
        row = [top, *map(iadd, stay, [*row[-2::-1], 0])][::-1]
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
    sums, weights = [weights[0]], list(map(xmpz, weights))
    for d in range(len(weights) - 1):
        weights = list(map(iadd, map(imul, weights[:-1], _factors(lattice, d)), weights[1:]))
        sums.append(mpz(weights[0]))
    return sums


def raise_shift(sums: list[Raw], scale: int, by: int) -> list[Raw]:
    """Turn the sums for r into those for r + by, one unit at a time: F(d, r+1) = F(d, r) + d F(d-1, r+1)."""
    for _ in range(by):
        raised = [last := sums[0]]
        raised += [last := total + last * (d * scale) for d, total in enumerate(sums[1:], 1)]
        sums = raised
    return sums


def raise_shift_of_balls(sums: list[arb], scale: int, by: int) -> list[arb]:
    """The same in one go, where division is cheap: the series of F(d) / d! gains the factor (1 - x)^-by."""
    factorials = list(accumulate(range(scale, len(sums) * scale, scale), mul, initial=arb(1)))
    series: Iterable[arb] = map(truediv, sums, factorials)
    # Dividing by 1 - x is a running sum, and a product of series costs about this many of them.
    if by <= min(len(sums) // 8, 200):
        for _ in range(by):
            series = accumulate(series)
    else:
        factor = accumulate(range(1, len(sums)), lambda last, t: last * (by + t - 1) / t, initial=arb(1))
        series = map((arb_poly(list(series)) * arb_poly(list(factor))).__getitem__, range(len(sums)))
    return list(map(mul, series, factorials))


def drop_first_weight(sums: list[Raw], lattice: Lattice) -> list[Raw]:
    """scale times the sums of weights[1:] at r - alpha, which are F(d+1, r) - (r + d) F(d, r)."""
    factors = accumulate(repeat(lattice.scale), initial=lattice.shift)
    return list(map(sub, sums[1:], map(mul, sums, factors)))


def times_linear(row: list[Raw], lattice: Lattice, offset: int) -> list[Raw]:
    """A row holds the coefficients of a polynomial in x. These are of the same times x + r + offset."""
    return list(map(add, map(mul, [*row, 0], _factors(lattice, offset)), [0, *row]))


def lowered_by_alpha(row: list[Raw], step: int) -> list[Raw]:
    """The row for r - alpha: S(n, k, r - alpha) = S(n, k, r) - (k + 1) alpha S(n, k + 1, r)."""
    return list(map(sub, row, [*map(mul, row[1:], accumulate(repeat(step))), 0]))
