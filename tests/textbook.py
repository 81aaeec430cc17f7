"""Oracles in plain Fractions, written from the definitions. They share no code with the package."""

from collections import Counter
from fractions import Fraction
from math import prod

from hypothesis import strategies as st

fractions = st.fractions(-6, 6, max_denominator=12)


def rising(x, n, step=1):
    return prod((x + t * step for t in range(n)), start=Fraction(1))


def stirling_row(n, alpha, r):
    """Solve (x + r)_n = sum_k S(n, k) x (x + alpha) ... by repeated synthetic division: no recurrence in n."""
    polynomial = [Fraction(1)]
    for t in range(n):
        polynomial = [a + (r + t) * b for a, b in zip([*polynomial, 0], [0, *polynomial], strict=True)]
    row = []
    for k in range(n + 1):
        for i in range(1, len(polynomial)):
            polynomial[i] -= k * alpha * polynomial[i - 1]
        row.append(polynomial.pop())
    return row


def set_partitions(n):
    """The block sizes of every partition of n labelled individuals."""
    if n == 0:
        yield ()
        return
    for sizes in set_partitions(n - 1):
        yield (*sizes, 1)
        for i in range(len(sizes)):
            yield (*sizes[:i], sizes[i] + 1, *sizes[i + 1 :])


def quantile(law, level):
    total = 0
    return next(x for x, p in sorted(law.items()) if (total := total + p) >= level)


def shortest_run(law, level):
    """The fewest consecutive outcomes with this mass; then the most mass; then the first."""
    outcomes = sorted(law)
    runs = [
        (b - a, -sum(law[x] for x in outcomes[a : b + 1]), outcomes[a], outcomes[b])
        for a in range(len(outcomes))
        for b in range(a, len(outcomes))
    ]
    return min(run for run in runs if -run[1] >= level)[2:]


def merged(pairs):
    law = Counter()
    for outcome, p in pairs:
        law[outcome] += p
    return law
