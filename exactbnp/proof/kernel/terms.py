"""Terms, their normal form, and sums of them over common ranges. Trusted.

A term is built only where it is regular: at each point of its region, for generic parameters, its
denominator and the bases of its powers are nonzero and each Gamma above the line is finite. 1/Gamma
is entire and needs no condition. A sum of regular terms is holomorphic in the integer variables
near each point, so Gamma(x+1) = x Gamma(x) may be used freely, across poles too, to show it is zero.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cmp_to_key
from itertools import pairwise
from math import prod
from typing import NamedTuple

from exactbnp.proof.kernel.budget import require, tick
from exactbnp.proof.kernel.rational import INDEX, Rational, Ring, remembered
from exactbnp.proof.kernel.region import Region, Unsettled, holds, integer_form

MAX_WRITTEN_OUT = 100
MAX_TERMS = 5000
_GAMMAS = ("gamma", "gamma2")
_FAR = 4


class Factor(NamedTuple):
    """gamma(x), gamma2(x, d), power(base, exponent) or a value of a declared function, to an integer power."""

    kind: str
    args: tuple[Rational, ...]
    exponent: int = 1


class Term(NamedTuple):
    coefficient: Rational
    factors: tuple[Factor, ...] = ()

    def times(self, other: "Term") -> "Term":
        return Term(self.coefficient * other.coefficient, self.factors + other.factors)

    def to_the(self, exponent: int) -> "Term":
        factors = (Factor(kind, args, e * exponent) for kind, args, e in self.factors if exponent)
        return Term(self.coefficient**exponent, tuple(factors))

    def inverse(self) -> "Term":
        return self.to_the(-1)

    def substitute(self, values: Mapping[str, Rational]) -> "Term":
        factors = (Factor(kind, tuple(a.substitute(values) for a in args), e) for kind, args, e in self.factors)
        return Term(self.coefficient.substitute(values), tuple(factors))


# (start, stop): INDEX runs from start to stop - 1, and start <= stop on the region. None: no sum.
Limits = tuple[Rational, Rational]
Span = Limits | None
Pieces = dict[Span, list[Term]]


def inside(region: Region, span: Span) -> Region:
    index = region.ring.symbols[INDEX]
    return region.where(index - span[0], span[1] - index - 1) if span else region


def rising(base: Rational, length: Rational, region: Region) -> Term:
    """(base)_length, by whichever of its two Gamma forms is regular."""
    one, end = base.ring.constant(1), base + length
    if not holds(region.is_regular, end) and region.is_regular(one - base):
        above, below = Factor("gamma", (one - base,)), Factor("gamma", (one - end,), -1)
        return Term(one, (Factor("power", (-one, length)), above, below))
    require(region.is_regular(end), "a rising factorial of negative length may divide by zero")
    return Term(one, (Factor("gamma", (end,)), Factor("gamma", (base,), -1)))


def _primes(base: Rational) -> Iterator[tuple[Rational, int]]:
    constant, irreducibles = base.factors
    require(bool(base), "a power of zero")
    yield from irreducibles
    if constant < 0:
        yield base.ring.constant(-1), 1
    for part, sign in ((abs(constant.p), 1), (constant.q, -1)):
        for prime, count in part.factor() if part.bit_length() <= 64 else [(part, 1)]:
            yield base.ring.constant(int(prime)), sign * int(count)


def separated(
    factors: tuple[Factor, ...], ring: Ring, offsets: Mapping[Rational, int] | None = None
) -> tuple[Counter[Rational], tuple[Factor, ...]]:
    """Rational factors, one Gamma for each class modulo Z, and one power with no constant for each prime.

    That Gamma is at offset 1, or at the class's own among the `offsets`.
    """
    counts: Counter[tuple[str, tuple[Rational, ...]]] = Counter()
    rationals: Counter[Rational] = Counter()
    exponents: dict[Rational, Rational] = {}
    for kind, args, exponent in factors:
        if kind in _GAMMAS and (shift := args[0].offset - (offsets[args[0] - args[0].offset] if offsets else 1)):
            args = (args[0] - shift, *args[1:])
            for i in range(min(shift, 0), max(shift, 0)):
                tick()
                step = args[0] + i if kind == "gamma" else (args[0] + i) ** 2 - args[1]
                rationals[step] += exponent if shift > 0 else -exponent
        if kind == "power":
            for prime, count in _primes(args[0]):
                exponents[prime] = args[1] * (count * exponent) + exponents.get(prime, 0)
        elif kind != "gamma" or args[0].integer != 1:
            counts[kind, args] += exponent
    for prime, total in exponents.items():
        form = tuple(c % 2 for c in integer_form(total)) if prime.integer == -1 else integer_form(total)
        rationals[prime] += form[-1]
        if any(form[:-1]):
            counts["power", (prime, ring.from_form((*form[:-1], 0)))] = 1
    return rationals, tuple(Factor(*key, exponent) for key, exponent in counts.items() if exponent)


@remembered
def _normal_product(ring: Ring, factors: tuple[Factor, ...]) -> Term:
    return _product(*separated(factors, ring), ring)


def _product(rationals: Counter[Rational], factors: tuple[Factor, ...], ring: Ring) -> Term:
    powers = (value**exponent for value, exponent in rationals.items() if exponent)
    return Term(prod(powers, start=ring.constant(1)), factors)


def normal(term: Term) -> Term:
    product, factors = _normal_product(term.coefficient.ring, term.factors)
    return Term(term.coefficient * product, factors)


def combine(terms: Iterable[Term]) -> list[Term]:
    """Add up the terms that have the same factors, and drop zeros."""
    classes: dict[tuple[Factor, ...], Term] = {}
    for term in terms:
        key = tuple(sorted(term.factors, key=hash))
        classes[key] = Term(classes[key].coefficient + term.coefficient, term.factors) if key in classes else term
    return [term for term in classes.values() if term.coefficient]


def cancelled_nearby(terms: list[Term]) -> list[Term]:
    """The same sum. Gamma(x + 30) and Gamma(x + 31) meet at x + 30, which spares those that cancel the way to x + 1."""
    offsets: dict[Rational, int] = {}
    for x in (factor.args[0] for term in terms for factor in term.factors if factor.kind in _GAMMAS):
        offsets[x - x.offset] = min(x.offset, offsets.get(x - x.offset, x.offset))
    if all(abs(offset) <= _FAR for offset in offsets.values()):
        return terms
    ring = terms[0].coefficient.ring
    return combine(Term(t.coefficient).times(_product(*separated(t.factors, ring, offsets), ring)) for t in terms)


def stretches(pieces: Pieces, region: Region) -> Pieces:
    """Cut sums at one another's limits, and write out the stretches of constant length.

    If the region does not order all limits, a sum meets only those of nearly its range, or of a range within it.
    """
    spans = [span for span in pieces if span]
    try:
        parts = _cut(spans, pieces, region)
    except Unsettled:
        groups: list[list[Limits]] = []
        for span in spans:
            near = [group for group in groups if any(_are_near(span, other, region) for other in group)]
            groups = [*(group for group in groups if group not in near), [*(s for group in near for s in group), span]]
        parts = [part for group in groups for part in _cut(group, pieces, region)]
    total: Pieces = {}
    for stretch, terms in (*parts, (None, pieces.get(None, []))):
        total.setdefault(stretch, []).extend(terms)
    return total


def _are_near(first: Limits, second: Limits, region: Region) -> bool:
    gaps = first[0] - second[0], second[1] - first[1]
    return any(all(gap.integer is not None or region.implies(gap * sign) for gap in gaps) for sign in (1, -1))


def _cut(spans: list[Limits], pieces: Pieces, region: Region) -> list[tuple[Span, list[Term]]]:
    def order(a: Rational, b: Rational) -> int:
        return -1 if region.implies(b - a) or not (region.implies(a - b) or region.decide(a - b)) else 1

    cuts = sorted(dict.fromkeys(limit for span in spans for limit in span), key=cmp_to_key(order))
    parts: list[tuple[Span, list[Term]]] = []
    for position, (start, stop) in enumerate(pairwise(cuts)):
        require(region.implies(stop - start), "the limits of the sums cannot be ordered")
        terms = [t for a, b in spans if cuts.index(a) <= position < cuts.index(b) for t in pieces[a, b]]
        count = (stop - start).integer
        if count is not None and count <= MAX_WRITTEN_OUT:
            parts.append((None, [term.substitute({INDEX: start + i}) for i in range(count) for term in terms]))
        elif not inside(region, (start, stop)).is_empty:
            parts.append(((start, stop), terms))
    return parts
