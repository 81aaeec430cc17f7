"""Terms, their normal form, and the test that a combination of them is zero. Trusted.

A term is built only where it is regular: at each point of its region, for generic parameters, its
denominator and the bases of its powers are nonzero and each Gamma above the line is finite. 1/Gamma
is entire and needs no condition. A sum of regular terms is holomorphic in the integer variables
near each point, so Gamma(x+1) = x Gamma(x) may be used freely, across poles too, to show it is zero.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

from exactbnp.proof.kernel.budget import require, tick
from exactbnp.proof.kernel.rational import Rational, Ring
from exactbnp.proof.kernel.region import Region, holds, integer_form

# The index of every sum. The parser cannot produce this name.
INDEX = "#"
MAX_WRITTEN_OUT = 100


class Factor(NamedTuple):
    """gamma(x), power(base, exponent), S(n, k, alpha, r), V(n, j) or c(i), to an integer power."""

    kind: str
    args: tuple[Rational, ...]
    exponent: int = 1


class Term(NamedTuple):
    coefficient: Rational
    factors: tuple[Factor, ...] = ()

    def times(self, other: "Term") -> "Term":
        return Term(self.coefficient * other.coefficient, self.factors + other.factors)

    def substitute(self, values: Mapping[str, Rational]) -> "Term":
        factors = (Factor(kind, tuple(a.substitute(values) for a in args), e) for kind, args, e in self.factors)
        return Term(self.coefficient.substitute(values), tuple(factors))


# (start, stop): INDEX runs from start to stop - 1, and start <= stop on the region. None: no sum.
Span = tuple[Rational, Rational] | None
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


def separated(factors: tuple[Factor, ...], ring: Ring) -> tuple[Counter[Rational], tuple[Factor, ...]]:
    """Rational factors, one Gamma for each class modulo Z, and one power with no constant for each prime."""
    counts: Counter[tuple[str, tuple[Rational, ...]]] = Counter()
    rationals: Counter[Rational] = Counter()
    exponents: dict[Rational, Rational] = {}
    for kind, args, exponent in factors:
        if kind == "gamma":
            shift = args[0].offset - 1
            args = (args[0] - shift,) if shift else args
            for i in range(min(shift, 0), max(shift, 0)):
                tick()
                rationals[args[0] + i] += exponent if shift > 0 else -exponent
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


def normal(term: Term) -> Term:
    rationals, factors = separated(term.factors, term.coefficient.ring)
    product = term.coefficient**0
    for value, exponent in rationals.items():
        if exponent:
            product *= value**exponent
    return Term(term.coefficient * product, factors)


def combine(terms: Iterable[Term]) -> list[Term]:
    """Add up the terms that have the same factors, and drop zeros."""
    classes: dict[tuple[Factor, ...], Term] = {}
    for term in terms:
        key = tuple(sorted(term.factors, key=hash))
        classes[key] = Term(classes[key].coefficient + term.coefficient, term.factors) if key in classes else term
    return [term for term in classes.values() if term.coefficient]


def at_edges(term: Term, region: Region) -> list[Term]:
    """Use 1/Gamma = 0 at 0, -1, ...; S = 0 outside its triangle; S(n, n) = 1; S(n, 0) = (r)_n."""
    kept = Term(term.coefficient)
    for factor in term.factors:
        kind, args, exponent = factor
        if kind == "gamma" and exponent < 0 and args[0].form and region.implies(-args[0]):
            return []
        if kind == "S":
            n, k, _, r = args
            if region.implies(-k - 1) or region.implies(k - n - 1) or region.implies(-n - 1):
                return []
            if region.implies(n) and not n - k:
                continue
            if region.implies(n) and not k:
                kept = kept.times(rising(r, n, region))
                continue
        kept = Term(kept.coefficient, (*kept.factors, factor))
    return [kept]


def family(factor: Factor) -> tuple[Rational, ...]:
    """What the Stirling numbers that the recurrence links have in common."""
    n, k, alpha, r = factor.args
    return n - n.offset, k - k.offset, alpha, r


def push(term: Term, position: int) -> list[Term]:
    """S(n, k) = S(n-1, k-1) + (n - 1 + r - k alpha) S(n-1, k), which holds for every k if n >= 1."""
    n, k, alpha, r = term.factors[position].args
    others = term.factors[:position] + term.factors[position + 1 :]
    return [
        Term(term.coefficient, (*others, Factor("S", (n - 1, k - 1, alpha, r)))),
        Term(term.coefficient * (n - 1 + r - k * alpha), (*others, Factor("S", (n - 1, k, alpha, r)))),
    ]


def _push_once(terms: list[Term], region: Region) -> list[Term] | None:
    """Push the numbers S that are above the lowest row of their family. None if there are none."""
    lowest: dict[tuple[Rational, ...], int] = {}
    for factor in (f for term in terms for f in term.factors if f.kind == "S"):
        n, k = factor.args[:2]
        row = n.offset if n.names or k.names else 0
        lowest[family(factor)] = min(row, lowest.get(family(factor), row))
    result, changed = [], False
    for term in terms:
        for position, factor in enumerate(term.factors):
            n = factor.args[0]
            above = factor.kind == "S" and n.offset > lowest[family(factor)]
            if above and (region.implies if INDEX in n.names else region.decide)(n - 1):
                result += push(term, position)
                changed = True
                break
        else:
            result.append(term)
    return result if changed else None


def collect(terms: list[Term], region: Region) -> list[Term]:
    """What does not cancel. An empty list means that the terms add to zero on the region."""
    pending: list[Term] | None = terms
    while pending is not None:
        terms = combine(edge for term in pending for edge in at_edges(term, region))
        pending = _push_once(terms, region)
    return combine(normal(edge) for term in terms for edge in at_edges(term, region))


def stretches(pieces: Pieces, region: Region) -> Pieces:
    """Cut all sums at all limits, and write out the stretches of constant length."""
    spans = {span: terms for span, terms in pieces.items() if span}

    def order(a: Rational, b: Rational) -> int:
        return -1 if region.implies(b - a) or not (region.implies(a - b) or region.decide(a - b)) else 1

    cuts = sorted(dict.fromkeys(limit for span in spans for limit in span), key=cmp_to_key(order))
    cut: Pieces = {}
    single = list(pieces.get(None, []))
    for position, (start, stop) in enumerate(pairwise(cuts)):
        require(region.implies(stop - start), "the limits of the sums cannot be ordered")
        terms = [t for (a, b), ts in spans.items() if cuts.index(a) <= position < cuts.index(b) for t in ts]
        count = (stop - start).integer
        if count is not None and count <= MAX_WRITTEN_OUT:
            single += [term.substitute({INDEX: start + i}) for i in range(count) for term in terms]
        elif not inside(region, (start, stop)).is_empty:
            cut[start, stop] = terms
    return cut | {None: single}


def residue(pieces: Pieces, region: Region) -> Pieces:
    """What does not cancel. Nothing means that the pieces add to zero on the region."""
    left = {span: collect(terms, inside(region, span)) for span, terms in pieces.items()}
    return {span: terms for span, terms in left.items() if terms}
