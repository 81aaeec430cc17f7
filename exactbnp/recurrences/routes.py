"""Entries of a row of T by the cheapest route."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from gmpy2 import mpz, xmpz

from exactbnp import limits
from exactbnp.recurrences import across, triangle
from exactbnp.recurrences.lattice import Lattice, Raw, Ring, integer_step_cost

# Past this order the expanded recurrence is slower than the stages at every n.
_MAX_EXPANDED_ORDER = 60


class Route(NamedTuple):
    name: str
    cost: float
    run: Callable[[], list[Raw]]


def entries(ring: Ring, lattice: Lattice, n: int, low: int, high: int) -> list[Raw]:
    """T(n, k) for k = low..high, where 0 <= low <= high <= n."""
    if low == n:
        return [ring.integer(1)]
    ring.check_room(high - low + 1, (n - (low + high) / 2) * lattice.factor_bits(n))
    if n < 16:
        return _by_triangle(ring, lattice, n, low, high)
    route = cheapest(ring, lattice, n, low, high)
    limits.check_work(route.cost, f"{limits.USE_DIGITS}, or a smaller size" if ring.exact else "ask for a smaller size")
    return route.run()


def cheapest(ring: Ring, lattice: Lattice, n: int, low: int, high: int) -> Route:
    return min(routes(ring, lattice, n, low, high), key=lambda route: route.cost)


def routes(ring: Ring, lattice: Lattice, n: int, low: int, high: int) -> Iterator[Route]:
    """Every route that applies, with its cost in nanoseconds."""
    factor = lattice.factor_bits(n)
    depth = n - low
    bits = depth * factor / 2
    cells = (high + 1) * (depth + 1) - (high - low) ** 2 / 2
    mean_bits = bits * (2 + (n - high) / (depth + 1)) / 3
    yield Route(
        "triangle",
        cells * ring.step_cost(mean_bits, factor) + 900 * n,
        lambda: _by_triangle(ring, lattice, n, low, high),
    )
    if 2 * depth < n:
        term = ring.step_cost(2 * depth * n.bit_length(), bits) + 900
        cost = 2 * depth**2 * ring.step_cost(bits, factor) + depth * (high - low + 1) * term
        yield Route("diagonal", cost * (1 if ring.exact else 2), lambda: _near_diagonal(ring, lattice, n, low, high))
    if not lattice.is_whole and lattice.step == 0:
        return
    p, q = across.reduced_alpha(lattice) if lattice.is_whole else (None, None)
    if p == 0:
        if (high + 1) * ring.stored_bits(n * factor) <= limits.MAX_TOTAL_BITS / 2:
            constants = range(lattice.shift, lattice.shift + n * lattice.scale, lattice.scale)
            size = (high + 1) * ring.stored_bits(n * factor)
            # Balls of very different sizes are multiplied block by block, which is quadratic.
            cost = 700 * n + (integer_step_cost(size, size) / 2 if ring.exact else 4 * n * high)
            yield Route("polynomial", cost, lambda: ring.linear_product(constants, high + 1)[low:])
        return
    if low == high:
        product = ring.step_cost(n * factor, n * factor) + (70 * n if ring.exact else 3000)
        # The sum cancels about one factor's bits for each term, and balls pay for that in precision.
        retries = 1 if ring.exact else 1 + (low * factor / 300) ** 1.5
        yield Route("alternating", (low + 1) * product * retries, lambda: [_alternating(ring, lattice, n, low)])
    if p is None or q is None:
        return
    if (p, q) == (-1, 1):
        start = 3000 + ring.step_cost(bits, bits) + (70 * depth if ring.exact else 0)
        cost = start + (high - low) * (2 * ring.step_cost(bits, factor) + 200)
        yield Route("ratio", cost, lambda: _lah(ring, lattice, n, low, high))
        return
    order, stages = abs(p) + q, 2 * abs(p) + q
    if stages <= limits.MAX_TOTAL_BITS / 8 / max(bits, 1):
        yield Route(
            "stages",
            depth * (2.3 * stages * (integer_step_cost(bits, factor) + 50) + 3000),
            lambda: _collect(ring, across.by_stages(lattice, n), n, low, high),
        )
        if order <= _MAX_EXPANDED_ORDER:
            step = integer_step_cost(bits, order * factor / 2) + 15 * order
            yield Route(
                "expansion",
                depth * (order * step + 700) + 2500 * order**2,
                lambda: _collect(ring, across.by_expansion(lattice, n), n, low, high),
            )


def _by_triangle(ring: Ring, lattice: Lattice, n: int, low: int, high: int) -> list[Raw]:
    if ring.exact:
        return list(map(mpz, _last(triangle.rows(xmpz(1), lattice, n, low, high))))
    return _last(triangle.rows(ring.integer(1), lattice, n, low, high))


def _last(rows: Iterator[list[Raw]]) -> list[Raw]:
    return deque(rows, maxlen=1)[0]


def _collect(ring: Ring, downwards: Iterator[Raw], n: int, low: int, high: int) -> list[Raw]:
    return list(map(ring.integer, islice(downwards, n - high, n - low + 1)))[::-1]


def _near_diagonal(ring: Ring, lattice: Lattice, n: int, low: int, high: int) -> list[Raw]:
    """T(n, n - d) is a polynomial in n of degree 2d, so Lagrange's formula gives it from the rows up to 2d."""
    # Its terms cancel, so they are kept exact if they can be.
    one = mpz(1) if lattice.is_whole else ring.integer(1)
    totals = dict.fromkeys(range(n - low, n - high - 1, -1), 0 * one)
    weights = {d: math.comb(n, d) * math.comb(n - d - 1, d) * (-1) ** d for d in totals}
    for i, row in enumerate(triangle.rows(one, lattice, 2 * (n - low))):
        for d in range(max(n - high, (i + 1) // 2), min(n - low, i) + 1):
            totals[d] += row[i - d] * weights[d]
            weights[d] = weights[d] * (n - i) * (i - 2 * d) // ((i + 1) * max(n - i - 1, 1))
    return list(map(ring.integer, totals.values()))


def _lah(ring: Ring, lattice: Lattice, n: int, low: int, high: int) -> list[Raw]:
    """At alpha = -1, S(n, k) = binomial(n, k) (r + k)_{n-k}. Start at the top and step down by its ratio."""
    scale, _, shift = lattice
    fewer = min(high, n - high)
    binomial = ring.divide(ring.progression(n, -1, fewer), ring.progression(1, 1, fewer))
    row = [binomial * ring.progression(shift + high * scale, scale, n - high)]
    for k in range(high, low, -1):
        row.append(ring.divide(row[-1] * (k * (shift + (k - 1) * scale)), n - k + 1))
    return row[::-1]


def _alternating(ring: Ring, lattice: Lattice, n: int, k: int) -> Raw:
    """k! alpha^k S(n, k) = sum_i (-1)^i binomial(k, i) (r - i alpha)_n."""
    scale, step, shift = lattice
    total, binomial = ring.integer(0), ring.integer(1)
    for i in range(k + 1):
        total += binomial * ring.progression(shift - i * step, scale, n)
        binomial = ring.divide(binomial * (i - k), i + 1)
    return ring.divide(total, ring.progression(step, step, k))
