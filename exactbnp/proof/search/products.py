"""Solutions in products of a linear recurrence in the index (Petkovsek, Wilf and Zeilberger, chapter 8)."""

from collections.abc import Iterator
from itertools import islice, product
from math import prod

from exactbnp.proof.kernel.budget import tick
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region, holds
from exactbnp.proof.kernel.terms import INDEX, Factor, Term
from exactbnp.proof.search import linear
from exactbnp.proof.search.telescoping import along, gosper_form, powers

MAX_POLYNOMIAL_DEGREE = 4
MAX_CANDIDATES = 2000


def term_with_ratio(quotient: Rational, variable: str, region: Region) -> Term | None:
    """H with H(v+1)/H(v) = quotient at INDEX = v, if it is a rational function times Gamma values."""
    ring = quotient.ring
    a, b, above = gosper_form({quotient: 1})
    b, a, below = gosper_form({b / a: 1})
    at, v = {INDEX: ring.symbols[variable]}, ring.symbols[variable]
    rate, factors = a / b, []
    for factor, exponent in (a / b).factors[1]:
        if INDEX in factor.names:
            if max(powers(factor)) > 1:
                return None
            monic = factor / powers(factor)[1]
            rate, x = rate * monic**-exponent, monic.substitute(at)
            # Gamma(x) and (-1)^v / Gamma(1 - x) have the same ratio; only the second can fall to zero.
            if x.form and exponent > 0 and not holds(region.is_regular, x + 1):
                rate, x, exponent = rate * (-1) ** exponent, -x + 1, -exponent
            factors.append(Factor("gamma", (x,), exponent))
    return Term((above / below).substitute(at), (*factors, Factor("power", (rate, v))))


def _divisors(polynomial: Rational) -> list[Rational]:
    factors = [(p / powers(p)[1], e) for p, e in polynomial.factors[1] if max(powers(p)) == 1]
    choices = product(*([p**i for i in range(e + 1)] for p, e in factors))
    return [prod(choice, start=polynomial.ring.constant(1)) for choice in islice(choices, MAX_CANDIDATES)]


def _rates(terms: list[Rational]) -> Iterator[Rational]:
    """The nonzero z for which the leading terms of sum_i z^i terms[i] cancel."""
    ring = terms[0].ring
    top = max(int(t.num.degrees()[0]) for t in terms)
    leading = ring.constant(0)
    for i, term in enumerate(terms):
        if term.num.degrees()[0] == top:
            leading += powers(term)[top] / ring.polynomial(term.den) * ring.symbols[INDEX] ** i
    for factor, _ in leading.factors[1]:
        parts = powers(factor)
        if set(parts) == {0, 1}:
            yield -parts[0] / parts[1]


def _polynomial_solutions(terms: list[Rational]) -> Iterator[Rational]:
    """Monic polynomials c of low degree with sum_i terms[i] c(l+i) = 0."""
    ring = terms[0].ring
    index, scale = ring.symbols[INDEX], prod((ring.polynomial(t.den) for t in terms), start=ring.constant(1))
    rows: dict[int, linear.Row] = {}
    for degree in range(MAX_POLYNOMIAL_DEGREE + 1):
        image = sum((t * scale * (index + i) ** degree for i, t in enumerate(terms)), ring.constant(0))
        for power, coefficient in powers(image).items():
            rows.setdefault(power, {})[degree] = coefficient
        if (lower := linear.solve(list(rows.values()), degree, ring)) is not None:
            yield sum((x * index**j for j, x in lower.items()), index**degree)


def ratios(coefficients: list[Rational]) -> Iterator[Rational]:
    """H(l+1)/H(l) for solutions H of sum_i coefficients[i] H(l+i) = 0, with polynomial coefficients."""
    ring, order = coefficients[0].ring, len(coefficients) - 1
    if order == 1:
        yield -coefficients[0] / coefficients[1]
        return
    pairs = product(_divisors(coefficients[0]), _divisors(coefficients[-1].substitute(along(ring, 1 - order))))
    for a, b in islice(pairs, MAX_CANDIDATES):
        tick()
        terms = [
            prod(((a if j < i else b).substitute(along(ring, j)) for j in range(order)), start=coefficient)
            for i, coefficient in enumerate(coefficients)
        ]
        for rate in _rates(terms):
            for c in _polynomial_solutions([term * rate**i for i, term in enumerate(terms)]):
                yield rate * a / b * c.substitute(along(ring, 1)) / c
