"""Hundreds of consecutive Stirling numbers from one path, by Newton's series in the number of poles dropped."""

from itertools import accumulate, repeat
from operator import add, mul, truediv

from flint import acb, arb, arb_poly

from exactbnp.arithmetic.contour.paths import Path

# The tail of the series is bounded after every so many terms.
_STRIDE = 8


def dropping_poles(path: Path, offset: arb, alpha: arb, count: int) -> list[arb] | None:
    """The integrals of f(z) (z + offset) (z + offset - alpha) ... with 0, 1, ... count - 1 factors.

    Put z = x + d and y = x + offset, for a real x among the nodes. Then s factors are y (y - alpha) ... times

        sum_q binomial(s, q) d (d + alpha) ... (d + (q-1) alpha) / (y (y - alpha) ... (y - (q-1) alpha)).

    The sum over the nodes is taken once for each q. None if that would save little over taking it for each s.
    """
    if not path.nodes:
        return None
    x = path.nodes[0].real.mid()
    distances, factors = [z - x for z in path.nodes], [x + offset - alpha * i for i in range(count - 1)]
    reach, furthest = count / factors[0].min(factors[-1]), max(abs(d).upper() for d in distances)
    terms, coefficients, scale, binomial = path.terms, list[arb](), arb(1), arb(1)
    allowed = sum(path.errors, arb(0))
    for q in range(count // 2):
        # From q on, each term of the series is at most this times the one before.
        ratio = reach * (furthest / (q + 1) + abs(alpha))
        if q % _STRIDE == 0 and 0 < ratio < 0.9:
            tail = sum(map(abs, terms), arb(0)) * scale * binomial / (1 - ratio)
            if tail < allowed:
                break
        if q == 0 and not 0 < reach * (2 * furthest / count + abs(alpha)) < 0.9:
            return None
        coefficients.append(sum(terms, acb(0)).real * scale)
        terms = list(map(mul, terms, map(add, distances, repeat(acb(alpha * q)))))
        scale, binomial = scale / (factors[q] * (q + 1)), binomial * (count - 1 - q)
    else:
        return None
    factorials = list(accumulate(range(1, count), mul, initial=arb(1)))
    series = arb_poly(list(map(truediv, repeat(arb(1)), factorials))) * arb_poly(coefficients)
    errors = repeat(arb(0, tail.upper()))
    values = map(add, map(mul, map(series.__getitem__, range(count)), factorials), errors)
    values = map(mul, values, accumulate(factors, mul, initial=arb(1)))
    for anchor, error in zip(path.anchors, path.errors, strict=True):
        on_line = anchor.imag.is_zero()
        sizes = map(add, factors, repeat(anchor.real - x)) if on_line else map(abs, map((anchor - x).__add__, factors))
        values = map(add, values, accumulate(sizes, mul, initial=arb(0, error.upper())))
    return list(values)
