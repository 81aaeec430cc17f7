"""Plain sums and integrals in mpmath, for the predictive rules that V is checked against. Nothing here is certified."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.certify import nearly
from exactbnp.arithmetic.convert import any_symbols
from exactbnp.arithmetic.protocol import Scalar, Size
from exactbnp.errors import InputError

# A function of one mpmath number.
Function = Callable[[Any], Any]

_DIGITS = 36
# Terms below e^-this of the largest are left out.
_DROP = 90
# So many terms of a sum are added up, and Gregory's formula with so many differences gives the others.
_TERMS, _DIFFERENCES = 400, 24


def context(prior: object, n: Size, j: Size, *parameters: Scalar) -> tuple[Any, list[Any]]:
    """A context of mpmath that is our own, and the parameters in it."""
    if any_symbols(n, j, *parameters):
        raise InputError(f"the predictive rule of {prior} is no formula, so it needs numbers")
    import mpmath

    mp = mpmath.MPContext()
    mp.dps = _DIGITS + 2 * len(str(n))
    return mp, [mp.mpf(int(x.numerator)) / int(x.denominator) for x in map(nearly, parameters)]


def mean(mp: Any, log_weight: Function, factor: Function, discrete: bool) -> mpq:
    """Of factor(x), over x > 0 or x = 0, 1, ..., where the weights have one peak."""

    def weight(x: Any) -> Any:
        # The logarithms of gamma functions cancel.
        with mp.extraprec(max(0, mp.mag(x))):
            return mp.exp(log_weight(x))

    if not discrete:
        return _ratio(_integrals(mp, weight, factor, 0))
    weights = [weight(mp.mpf(0))]
    while len(weights) < _TERMS + _DIFFERENCES and weights[-1] > max(weights) * mp.exp(-_DROP):
        weights.append(weight(mp.mpf(len(weights))))
    sums = weights, [each * factor(mp.mpf(x)) for x, each in enumerate(weights)]
    if len(weights) < _TERMS + _DIFFERENCES:
        return _ratio(list(map(mp.fsum, sums)))
    integrals = _integrals(mp, weight, factor, _TERMS)
    return _ratio([mp.fsum(a[:_TERMS]) + b + _gregory(mp, a[_TERMS:]) for a, b in zip(sums, integrals, strict=True)])


def _ratio(totals: Sequence[Any]) -> mpq:
    return mpq(str(totals[1] / totals[0]))


def _gregory(mp: Any, terms: list[Any]) -> Any:
    """A sum to infinity less its integral, from its first terms. The coefficients are those of z / log(1 + z)."""
    coefficients, total = [mp.mpf(1)], 0
    while terms:
        coefficients.append(mp.fsum((-1) ** i * c / (i + 2) for i, c in enumerate(reversed(coefficients))))
        total, terms = total + coefficients[-1] * terms[0], [b - a for a, b in pairwise(terms)]
    return total


def _integrals(mp: Any, weight: Function, factor: Function, start: int) -> list[Any]:
    """Of the weight alone and with the factor, from `start` on, by the trapezoid rule in log(x - start)."""

    def density(t: Any) -> Any:
        return weight(start + mp.exp(t)) * mp.exp(t)

    low, high = mp.mpf(-200), mp.mpf(200)
    while high - low > 1e-9:
        inner = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (inner[0], high) if density(inner[0]) < density(inner[1]) else (low, inner[1])
    width, peak = mp.mpf(1), density(low)
    while density(low + width) * density(low - width) < peak**2 / 3:
        width /= 2
    # With t = width sinh(s), even a slow tail falls quickly in s.
    totals = [mp.mpf(0), mp.mpf(0)]
    for side in (1, -1):
        s, term = mp.mpf(side) / 80, peak
        while term > peak * mp.exp(-_DROP):
            t = low + 4 * width * mp.sinh(s)
            term, s = density(t) * mp.cosh(s), s + mp.mpf(side) / 40
            totals = [totals[0] + term, totals[1] + term * factor(start + mp.exp(t))]
    return [total * width / 10 for total in totals]
