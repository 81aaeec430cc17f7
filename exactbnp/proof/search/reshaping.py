"""Moves that say the same thing in a better way: on a wider region, in other variables, or in fewer words."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.region import Region, Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Limits, Pieces, normal
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.cuts import index_name
from exactbnp.proof.search.gosper import slope
from exactbnp.proof.search.regions import forms
from exactbnp.proof.search.relations import Relations
from exactbnp.proof.search.term_formulas import formula_of, terms_formula, text_of

_MAX_GROUPS = 4


def _lengths(goal: Goal) -> Iterator[Rational]:
    """upper - lower for each outer sum of variable length."""
    for node in ex.walk(goal.expr):
        with suppress(Stuck):
            if isinstance(node, ex.Sum):
                length = goal.unsolved.integer(ex.subtract(node.upper, node.lower))
                yield from [length] if length.names else []


def widened(goal: Goal) -> Chain:
    """Drop the hypotheses that tie variables together, if any: an induction may need to start beyond them."""
    rows = forms(goal.region)
    kept = [row for row in rows if len(row.names) == 1 and row.num.leading_coefficient() > 0]
    kept += [form for length in _lengths(goal) for form in (length, length + 1) if goal.region.implies(form)]
    wider = Region(goal.ring).where(*kept)
    if all(map(wider.implies, rows)):
        return Chain(goal)
    return Chain(goal).then({"rule": "widen", "forms": list(map(text_of, forms(wider)))})


def detours(goal: Goal) -> Iterator[Chain]:
    """Widen the region; or first make the length of a sum a variable of its own, as in m = k + d."""
    if (chain := widened(goal)).steps:
        yield chain
    for length in dict.fromkeys(_lengths(goal)):
        for name in (name for name in reversed(goal.ring.variables) if name in length.names and len(length.names) > 1):
            plus = goal.ring.symbols[name] - length + length.offset
            if name not in plus.names:
                chain = Chain(goal).then({"rule": "change", "variable": name, "times": 1, "plus": text_of(plus)})
                yield chain.followed_by(widened(chain.goal))


def _formula(goal: Goal, pieces: Pieces) -> Expr:
    index = index_name(goal)
    sums = (
        ex.Sum(terms_formula(terms, index), index, formula_of(span[0]), formula_of(span[1] - 1))
        for span, terms in pieces.items()
        if span and terms
    )
    return ex.add(*sums, terms_formula(pieces.get(None, [])))


def residue_formula(goal: Goal) -> Expr:
    return _formula(goal, goal.residue)


def _by_cancelling(difference: Goal) -> Step:
    require(not difference.residue, "the terms do not cancel")
    return {"rule": "zero", "then": []}


def restated_as(goal: Goal, new: Expr) -> Chain | None:
    try:
        return Chain(goal).then({"rule": "rewrite", "path": [], "to": show(new)}, _by_cancelling)
    except Unsettled:
        raise
    except Stuck:
        return None


def restated(goal: Goal) -> Chain | None:
    """The goal as just the terms that did not cancel, if their normal form is defined where they are."""
    return restated_as(goal, residue_formula(goal))


def shortened(goal: Goal) -> Chain | None:
    """The same, if that halves its length and needs no cases."""
    with suppress(Unsettled):
        short = residue_formula(goal)
        return restated_as(goal, short) if 2 * short.nodes <= goal.expr.nodes else None
    return None


def _hull(spans: list[Limits]) -> Limits:
    return spans[0][0], spans[-1][1]


def reindexed(relations: Relations) -> Chain | None:
    """With the terms of one kind reflected or moved onto the range of another kind, if that makes them alike."""
    goal, groups = relations.goal, relations.groups()
    index = goal.ring.symbols[INDEX]
    for staying, moving in combinations(groups[:_MAX_GROUPS], 2):
        (start, stop), (first, end) = (_hull([span for span in group.pieces if span]) for group in (staying, moving))
        span, (term, *_) = next(iter(staying.pieces.items()))
        for new in (
            (index + first - start, end + start - 1 - index) if (stop - start - end + first).integer is not None else ()
        ):
            moved = normal(next(iter(moving.pieces.values()))[0].substitute({INDEX: new}))
            if relations.kind(moved, span) == relations.kind(term, span):
                sign, plus = slope(new).integer, text_of(new.substitute({INDEX: index * 0}))
                parts = [_formula(goal, {span: terms}) for span, terms in moving.pieces.items()]
                rest = {s: [t for t in terms if t not in moving.pieces.get(s, ())] for s, terms in goal.residue.items()}
                chain = restated_as(goal, ex.add(*parts, _formula(goal, rest)))
                for position in range(len(parts)) if chain else ():
                    chain = chain and chain.then({"rule": "reindex", "path": [position], "sign": sign, "plus": plus})
                return chain
    return None
