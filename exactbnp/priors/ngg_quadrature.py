"""The NGG coefficients by Gauss-Legendre quadrature, with every error bounded. docs/ngg.md derives the bounds."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import mul

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.convert import to_ball
from exactbnp.errors import LimitError
from exactbnp.priors.ngg_integrand import Integrand

# About 2,400 digits. The time grows as the cube of the bits.
MAX_BITS = 8192
# log(rho) for the Bernstein ellipses to try, each exact in binary. The second is the best one for a whole Gaussian.
_ELLIPSES = (0.4375, 0.75, 1.25, 2.0, 3.0)


def coefficients(alpha: mpq, beta: mpq, n: int, first: int, last: int, bits: int) -> list[arb]:
    """V(n, j) for j = first..last, where `bits` is the working precision."""
    if bits > MAX_BITS:
        raise LimitError(f"this needs NGG coefficients to more than {MAX_BITS:,} bits, the limit; ask for fewer digits")
    blocks = 1 + (math.isqrt(last) - math.isqrt(first)) // 3
    cost = blocks * bits**3 / 10 + (last - first) * bits * (400 + bits**2 / 2000)
    limits.check_work(cost, "ask for a smaller size or fewer digits")
    values: list[arb] = []
    while first <= last:
        # The peak moves by at most about its own width as j grows by sqrt(j), so these j can share their nodes.
        end = min(last, first + 6 * math.isqrt(first))
        values += _block(alpha, beta, n, first, end, bits)
        first = end + 1
    return values


@lru_cache(maxsize=64)
def _block(alpha: mpq, beta: mpq, n: int, first: int, last: int, bits: int) -> list[arb]:
    # Rounding in psi, which is about as large as n, would spoil any finer goal.
    goal, count = bits - n.bit_length() - 24, last - first + 1
    if goal < 16:
        return [arb.nan()] * count
    ends = [Integrand(alpha, beta, n, j) for j in sorted({first, last})]
    nodes, errors = _plan(ends, goal, bits)
    theta, terms, ratios = to_ball(alpha * beta), [], []
    for t, weight in nodes:
        psi, growth = ends[0].psi_and_growth(t)
        terms.append(weight * psi.exp())
        ratios.append(1 + growth)
    # Each bound is log-convex in j, so by Hoelder's inequality those at the two ends cover the j between.
    error, widening = errors[0], (errors[-1] / errors[0]) ** (arb(1) / max(1, count - 1))
    values, factor = [], theta**first / arb(n).gamma()
    for step in range(count):
        if step:
            terms, error, factor = list(map(mul, terms, ratios)), error * widening, factor * theta
        values.append(factor * sum(terms, arb(0, error.upper()) if error.is_finite() else arb.nan()))
    return values


def _plan(ends: Sequence[Integrand], goal: int, bits: int) -> tuple[list[tuple[arb, arb]], list[arb]]:
    """Nodes and weights good to about 2^-goal, and a bound on their error for each integrand."""
    drop = goal * math.log(2)
    windows = [end.window(drop) for end in ends]
    left, right = min(window[0] for window in windows), max(window[1] for window in windows)
    # By concavity an integral is at least about exp(peak) times the width of its window over the drop.
    allowed = [end.peak + (high - low).log() - drop for end, (low, high) in zip(ends, windows, strict=True)]
    errors = [end.tails(left, right).upper() for end in ends]
    nodes: list[tuple[arb, arb]] = []
    panels, most = [(left, right)], min(goal + 16, goal // 2 + 96)
    while panels:
        low, high = panels.pop()
        middle, radius = (low + high) / 2, (high - low) / 2
        degree, log_errors = _degree(ends, allowed, low, high, most)
        if degree > most:
            if not low < middle.mid() < high:
                return [], [arb.nan() for _ in ends]
            panels += [(low, middle.mid()), (middle.mid(), high)]
            continue
        errors = [(error + log_error.exp()).upper() for error, log_error in zip(errors, log_errors, strict=True)]
        nodes += [(middle + radius * x, radius * weight) for x, weight in _rule(_stocked(degree), bits)]
    return nodes, errors


def _degree(ends: Sequence[Integrand], allowed: Sequence[arb], low: arb, high: arb, most: int) -> tuple[int, list[arb]]:
    """A number of nodes that is enough for this panel, or more than `most`; and the logarithms of its errors."""
    middle, radius = (low + high) / 2, (high - low) / 2
    whole = [end.highest(low, high) + (2 * radius).log() for end in ends]
    if all(size < limit for size, limit in zip(whole, allowed, strict=True)):
        return 0, whole
    best: tuple[int, list[arb]] = most + 1, []
    for log_rho, major, minor, constant in _ellipses():
        left, right = (middle - radius * major).lower(), (middle + radius * major).upper()
        sizes = [end.highest_off_axis(left, right, radius * minor) + (radius * constant).log() for end in ends]
        needs = [float(size - limit) / (2 * log_rho) for size, limit in zip(sizes, allowed, strict=True)]
        if all(need < best[0] - 1 for need in needs):
            degree = max(2, math.ceil(max(needs)))
            best = degree, [size - 2 * _stocked(degree) * log_rho for size in sizes]
        elif best[1] or not all(need < 2 * most for need in needs):
            break
    return best


def _ellipses() -> Iterator[tuple[float, arb, arb, arb]]:
    """d nodes on [-1, 1] err by at most 64 M rho^(2 - 2d) / (15 (rho^2 - 1)), if |f| <= M in the ellipse rho."""
    for log_rho in _ELLIPSES:
        minor, major = arb(log_rho).sinh_cosh()
        yield log_rho, major, minor, -64 / (15 * arb(-2 * log_rho).expm1())


def _stocked(degree: int) -> int:
    """The next degree with at most three significant bits, so that few rules are ever computed."""
    unit = 1 << max(1, degree.bit_length() - 3)
    return -(-degree // unit) * unit


@lru_cache(maxsize=64)
def _rule(degree: int, bits: int) -> list[tuple[arb, arb]]:
    """The nodes and weights of an even degree on [-1, 1]. `bits` only keeps the precisions apart in the cache."""
    half = [arb.legendre_p_root(degree, k, weight=True) for k in range(degree // 2)]
    return [(side * x, weight) for x, weight in half for side in (1, -1)]
