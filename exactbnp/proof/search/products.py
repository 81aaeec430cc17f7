"""Solutions of a linear recurrence in products, and in sums of them (Petkovsek, Wilf and Zeilberger, chapter 8)."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise, product
from math import prod

from exactbnp.proof.kernel.budget import Stuck, tick
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.reduction import Reducer
from exactbnp.proof.kernel.region import Region, holds
from exactbnp.proof.kernel.terms import Factor, Term, combine, normal
from exactbnp.proof.search import harmonic, linear
from exactbnp.proof.search.atoms import Interior
from exactbnp.proof.search.gosper import along, gosper_form, powers
from exactbnp.proof.search.telescoping import scaled

MAX_POLYNOMIAL_DEGREE = 4
MAX_CANDIDATES = 2000
MAX_SOLUTIONS = 6


def term_with_ratio(quotient: Rational, variable: str, region: Region) -> Term | None:
    """H with H(v+1)/H(v) = quotient at INDEX = v, if it is a rational function times Gamma values."""
    ring = quotient.ring
    a, b, above = gosper_form({quotient: 1})
    b, a, below = gosper_form({b / a: 1})
    at, v = {INDEX: ring.symbols[variable]}, ring.symbols[variable]
    rate, factors = a / b, []
    for factor, exponent in (a / b).factors[1]:
        if INDEX in factor.names:
            if max(powers(factor)) > 2:
                return None
            if max(parts := powers(factor)) == 2:
                monic, centre = factor / parts[2], parts.get(1, v * 0) / (parts[2] * 2)
                rate, d = rate * monic**-exponent, (ring.symbols[INDEX] + centre) ** 2 - monic
                factors.append(Factor("gamma2", (v + centre, d), exponent))
                continue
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


def _times(terms: list[Term], factor: Term) -> list[Term]:
    return [normal(term.times(factor)) for term in terms]


def _at(terms: list[Term], name: str, point: Rational) -> list[Term]:
    return [normal(term.substitute({name: point})) for term in terms]


def solved(
    coefficients: list[Rational], right: list[Term], name: str, initial: list[tuple[Rational, list[Term]]], goal: Goal
) -> list[Term]:
    """T with sum_i coefficients[i] T(v + i) = right and the initial values, by d'Alembert's reduction of the order.

    If H solves the homogeneous part and T = H U, then the differences of U obey a recurrence that is one shorter.
    """
    ring, v, minus = goal.ring, goal.ring.symbols[name], goal.ring.constant(-1)
    if len(coefficients) == 1 or not (right or any(value for _, value in initial)):
        return scaled(right, coefficients[0] ** -1) if right else []
    index = {name: ring.symbols[INDEX]}
    polynomials = linear.cleared({i: c.substitute(index) for i, c in enumerate(coefficients)})
    # In the variable's place, the index runs over the same region.
    along_index = goal.within(goal.region.where(*goal.region.forms_at(ring.symbols | index)))
    for quotient in islice(ratios([polynomials.get(i, v * 0) for i in range(len(coefficients))]), MAX_SOLUTIONS):
        if (homogeneous := term_with_ratio(quotient, name, goal.region)) is None:
            continue
        with suppress(Stuck):
            growth = [
                prod((quotient.substitute({INDEX: v + j}) for j in range(i)), start=c)
                for i, c in enumerate(coefficients)
            ]
            shorter = [sum(growth[j + 1 :], v * 0) for j in range(len(coefficients) - 1)]
            firsts = [(point, _times(value, _at([homogeneous], name, point)[0].inverse())) for point, value in initial]
            gaps = [
                (point, combine([*later, *scaled(value, minus)])) for (point, value), (_, later) in pairwise(firsts)
            ]
            steps = solved(shorter, _times(right, homogeneous.inverse()), name, gaps, goal)
            total = harmonic.antidifference(_at(steps, name, index[name]), Interior(along_index, None))
            if total is not None:
                start, value = firsts[0]
                terms = [*value, *_at(total, INDEX, v), *scaled(_at(total, INDEX, start), minus)]
                return Reducer(goal.scope, goal.equations).reduced([combine(_times(terms, homogeneous))])[0]
    raise Stuck("the recurrence has no solution in products")
