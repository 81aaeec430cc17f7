"""A row of the triangle from a recurrence in k alone, run down from S(n, n) = 1.

Row n holds the coefficients of f(x) = (x + r)_n in the basis x (x + alpha) ... (x + (k-1) alpha). There,
multiplying by x + c and replacing x by x - alpha are both stages u_k <- u_k + c(k) u_{k+1}. With
alpha = p/q, q replacements move x by p, and f(x - p) / f(x) is a quotient of |p| linear factors. So two
chains of stages agree on the row. Their lowest terms cancel, and the next one gives T(n, k) with the
coefficient p (n - k) scale. The cost is linear in n, not quadratic.
"""

import math
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, repeat
from operator import mul, sub
from typing import Any

from flint import fmpz_poly
from gmpy2 import divexact, mpz

from exactbnp.recurrences.lattice import Lattice, Raw


def reduced_alpha(lattice: Lattice) -> tuple[int, int]:
    """p and q."""
    common = math.gcd(lattice.step, lattice.scale)
    return lattice.step // common, lattice.scale // common


def _chains(lattice: Lattice, n: int) -> tuple[list[int], list[int]]:
    """The stages of the two chains, as the a in c(k) = a - k step."""
    scale, step, shift = lattice
    p, q = reduced_alpha(lattice)
    moved = range(-p, 0) if p > 0 else range(-p)
    near, far = ([shift + scale * (t + size) - step * i for i, t in enumerate(moved, 1)] for size in (0, n))
    # The factors that f(x - p) has lost multiply it, and those it has gained multiply f(x).
    lost, gained = (far, near) if p > 0 else (near, far)
    return [-step] * q + lost, gained


def by_stages(lattice: Lattice, n: int) -> Iterator[Raw]:
    """T(n, n), T(n, n-1), ... by passing each entry through the stages: every factor is small."""
    chains = _chains(lattice, n)
    entry = mpz(1)
    inputs = [[entry] * len(chain) for chain in chains]
    yield entry
    for k in range(n - 1, -1, -1):
        increments, known, unknown = [], [], []
        for chain, values in zip(chains, inputs, strict=True):
            increments.append(list(map(mul, values[:-1], map(sub, chain, repeat(k * lattice.step)))))
            # later[t]: the weight of stage t's input in the chain's output at k - 1.
            later = list(accumulate(map(sub, reversed(chain), repeat((k - 1) * lattice.step))))
            unknown.append(later.pop())
            known.append(sum(map(mul, increments[-1], reversed(later))))
        entry = divexact(known[1] - known[0], unknown[0] - unknown[1])
        inputs = [list(accumulate(steps, initial=entry)) for steps in increments]
        yield entry


def by_expansion(lattice: Lattice, n: int) -> Iterator[Raw]:
    """The same with the stages multiplied out: fewer steps with larger factors, for a small p + q."""
    left, right = (_expand(chain, lattice.step) for chain in _chains(lattice, n))
    right += [fmpz_poly()] * (len(left) - len(right))
    tables = [_values_down(a - b, n - 2) for a, b in zip(left[1:], right[1:], strict=True)]
    recent = deque([mpz(1)], maxlen=len(tables) - 1)
    yield recent[0]
    for _, (leading, *coefficients) in zip(range(n), zip(*tables, strict=True), strict=False):
        terms = map(mul, recent, coefficients)
        recent.appendleft(divexact(sum(terms, next(terms)), -leading))
        yield recent[0]


def _expand(chain: list[int], step: int) -> list[fmpz_poly]:
    """The coefficients of u_k, u_{k+1}, ... in a chain's output at k, as polynomials in k."""
    zero, next_k = fmpz_poly(), fmpz_poly([1, 1])
    coefficients: list[Any] = [fmpz_poly([1])]
    for constant in chain:
        moved = [fmpz_poly([constant, -step]) * c(next_k) for c in coefficients]
        coefficients = [a + b for a, b in zip([*coefficients, zero], [zero, *moved], strict=True)]
    return coefficients


def _values_down(polynomial: fmpz_poly, start: int) -> Iterator[Raw]:
    """The polynomial at start, start - 1, ..., by finite differences."""
    values = [mpz(int(polynomial(start - i))) for i in range(max(polynomial.degree(), 0) + 1)]
    differences = []
    while values:
        differences.append(values[0])
        values = list(map(sub, values[1:], values))
    table: Iterator[Raw] = repeat(differences.pop())
    for initial in reversed(differences):
        table = accumulate(table, initial=initial)
    return table
