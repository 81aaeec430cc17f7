"""Antidifferences that need harmonic numbers or polygamma values, as that of 1/(l + x) does."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.terms import Factor, Term, combine, normal
from exactbnp.proof.search import gosper
from exactbnp.proof.search.atoms import Interior, moves
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.cuts import sums_of
from exactbnp.proof.search.relations import telescoping
from exactbnp.proof.search.telescoping import Block, Relation, scaled

_MAX_WEIGHT = 4
_MAX_CANDIDATES = 40


def _pole(factor: Factor) -> tuple[Rational, int] | None:
    """x and p, for an atom that grows by a multiple of 1/x^p at each step."""
    if factor.kind == "harmonic":
        return factor.args[0] + 1, factor.args[1].integer or 0
    return (factor.args[1], (factor.args[0].integer or 0) + 1) if factor.kind == "polygamma" else None


def _atom(x: Rational, order: int) -> Factor:
    if x.form:
        return Factor("harmonic", (x - 1, x.ring.constant(order)))
    return Factor("polygamma", (x.ring.constant(order - 1), x))


def _candidates(terms: list[Term], reducer: Interior) -> Iterator[Term]:
    """Products of the atoms that the poles of the terms suggest, up to the weight of the terms."""
    poles: dict[Rational, Rational] = {}
    weights: dict[frozenset[Factor], int] = {}
    for term in (term for term in terms if all(_pole(factor) for factor in term.factors if moves(factor))):
        own = [(*pole, f.exponent) for f in term.factors if moves(f) and (pole := _pole(f))]
        below = gosper.common_denominator([term.coefficient])
        linear = [p / gosper.powers(p)[1] for p in below if gosper.degree(p) == 1]
        for x in (*(x for x, _, _ in own), *(-x if x.form and reducer.scope.region.implies(-x) else x for x in linear)):
            poles.setdefault(x - x.offset, x)
        fixed = frozenset(factor for factor in term.factors if not moves(factor))
        weight = sum(order * count for _, order, count in own) + max(below.values(), default=0)
        weights[fixed] = min(max(weight, weights.get(fixed, 0)), _MAX_WEIGHT)
    for fixed, weight in weights.items():
        atoms = [(_atom(x, order), order) for x in poles.values() for order in range(1, weight + 1)]
        for size in range(1, weight + 1):
            for chosen in combinations_with_replacement(atoms, size):
                if sum(order for _, order in chosen) <= weight:
                    yield normal(Term(terms[0].coefficient ** 0, (*fixed, *(atom for atom, _ in chosen))))


def antidifference(terms: list[Term], reducer: Interior) -> list[Term] | None:
    """G with G(l + 1) - G(l) equal to the terms."""
    if not terms:
        return []
    ring = terms[0].coefficient.ring
    for candidates in ([], list(_candidates(terms, reducer))[:_MAX_CANDIDATES]):
        steps = [
            [normal(term.substitute(gosper.along(ring, 1))), *scaled([term], ring.constant(-1))] for term in candidates
        ]
        if (relation := Relation([Block([*steps, terms], reducer)])).exists:
            extra = [
                term
                for c, candidate in zip(relation.multipliers, candidates, strict=True)
                for term in scaled([candidate], -c)
            ]
            return combine([*next(relation.antidifferences()), *extra])
    return None


def telescoped(goal: Goal) -> Chain | None:
    for span, terms in sums_of(goal).items():
        has_poles = any(gosper.common_denominator([term.coefficient]) for term in terms)
        if (
            has_poles
            and INDEX
            and (found := antidifference(terms, Interior(goal, span)))
            and (step := telescoping(goal, span, found))
        ):
            return Chain(goal).then(step)
    return None
