"""From a goal's terms to linear relations among their shifts, and from those to `telescope` and `induct` steps."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, combinations, product
from math import inf
from typing import NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDICES, Rational
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import MAX_USES, Step
from exactbnp.proof.kernel.terms import Limits, Span, Term, normal
from exactbnp.proof.search import shifts
from exactbnp.proof.search.alignment import anchor_of
from exactbnp.proof.search.atoms import Interior, Rank, moves
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.cuts import index_name, open_spans, sums_of, telescope_step
from exactbnp.proof.search.gosper import Shift, along
from exactbnp.proof.search.regions import slope_in
from exactbnp.proof.search.telescoping import Block, Relation
from exactbnp.proof.search.term_formulas import formula_of, term_formula, terms_formula, text_of

MAX_ORDER = 5
_MAX_GROUPS = 4

# The goal plus these multiples of its shifts.
Operator = list[tuple[Term, Shift]]


class Target(NamedTuple):
    """The terms that a relation is to remove: all of them, or with `top_only` those of the highest rank."""

    pieces: dict[Span, list[Term]]
    top_only: bool = False


def free_variables(goal: Goal) -> list[str]:
    """The integers that are not fixed by the others, those in the limits of sums first."""
    spans = list(sums_of(goal))
    uppers = {name for _, stop in spans for name in stop.names}
    used = {
        name for terms in goal.residue.values() for t in terms for f in t.factors for x in f.args for name in x.names
    }

    def rank(name: str) -> tuple[bool, ...]:
        # In a sum up to m - k, it is m that makes the sum grow.
        slopes = [slope_in(stop - start, name) for start, stop in spans]
        return not any(slopes), max(slopes, default=0) <= 0, name not in uppers, name not in used

    return sorted((name for name in goal.ring.variables if name not in goal.region.solved), key=rank)


class Relations:
    """The relations of one goal. `found` is shared between goals, since the cases of one have the same terms."""

    def __init__(self, goal: Goal, found: dict[object, Relation | None]) -> None:
        self.goal, self.found = goal, found
        self.reducers = {span: Interior(goal, span) for span in goal.residue}

    def kind(self, term: Term, span: Span) -> object:
        """What the terms have in common that can cancel one another, or telescope together."""
        reducer = self.reducers[span]
        anchor = anchor_of(term, reducer) if span else None
        return reducer.signature(normal(term.substitute(along(self.goal.ring, -anchor.position))) if anchor else term)

    def groups(self) -> list[Target]:
        """The terms of each kind, the highest rank first: those in sums while there are any."""
        groups: dict[object, dict[Span, list[Term]]] = {}
        for span in open_spans(self.goal):
            for term in self.goal.residue[span]:
                groups.setdefault(self.kind(term, span), {}).setdefault(span, []).append(term)
        return sorted((Target(pieces, True) for pieces in groups.values()), key=self._complexity, reverse=True)

    def order_limits(self) -> None:
        """Ask for cases in which sums of the same kind of term are cut at one another's limits."""
        for group in self.groups() if len(sums_of(self.goal)) > 1 else ():
            limits = [limit for span in group.pieces if span for limit in span]
            for first, second in combinations(limits, 2):
                if not self.goal.region.implies(second - first):
                    self.goal.region.decide(first - second)

    def _complexity(self, target: Target) -> tuple[Rank, int]:
        span, (term, *_) = next(iter(target.pieces.items()))
        return self.reducers[span].rank(term), len(term.factors)

    def leaders(self, target: Target) -> list[tuple[Term, Interior, bool]]:
        """One term of each kind."""
        found = {
            self.kind(t, span): (t, self.reducers[span], bool(span)) for span, ts in target.pieces.items() for t in ts
        }
        return list(found.values())

    def _gauge(self, target: Target, shift: Shift) -> Term:
        """What undoes the shift's change of the factors that stand outside the sum, such as a normaliser."""
        span, (term, *_) = next(iter(target.pieces.items()))
        one, reducer = self.goal.ring.constant(1), self.reducers[span]
        outside = Term(one, tuple(f for f in term.factors if not moves(f) and not reducer.is_atom(f)))
        if outside.factors == term.factors:
            return Term(one)
        return normal(outside.times(outside.substitute(shift).inverse()))

    def relation(self, target: Target, earlier: list[Shift]) -> Relation | None:
        key = (tuple(map(tuple, target.pieces.values())), target.top_only, *(frozenset(s.items()) for s in earlier))
        # A lemma may apply on one region and not on a smaller case of it, or the other way round.
        key += tuple(len(self.reducers[span].scope.region.rows) for span in target.pieces if self.goal.equations)
        # So may the Gibbs recursion, which needs j <= n.
        if any(f.kind == "gibbs" for terms in target.pieces.values() for term in terms for f in term.factors):
            key += (frozenset(row[:-1] for row in self.goal.region.rows),)
        if key not in self.found:
            self.found[key] = None
            with suppress(Stuck):
                gauges = [self._gauge(target, shift) for shift in earlier]
                blocks = [
                    Block(
                        [
                            [normal(t.substitute(s).times(g)) for t in terms]
                            for s, g in zip(earlier, gauges, strict=True)
                        ]
                        + [terms],
                        self.reducers[span],
                        span is not None,
                    )
                    for span, terms in target.pieces.items()
                ]
                lifts = (0, 1) if self._has_triangle(target) else (0,)
                self.found[key] = next(
                    (r for r in (Relation(blocks, lift, target.top_only) for lift in lifts) if r.exists), None
                )
        return self.found[key]

    def _has_triangle(self, target: Target) -> bool:
        anchors = (anchor_of(t, self.reducers[span]) for span, terms in target.pieces.items() if span for t in terms)
        return any(anchor and anchor.triangle for anchor in anchors)

    def operator(self, target: Target, earlier: list[Shift]) -> Operator:
        """Empty if there is none."""
        relation = self.relation(target, earlier)
        pairs = zip(relation.multipliers if relation else (), earlier, strict=False)
        return [(self._gauge(target, shift).times(Term(c)), shift) for c, shift in pairs if c]

    def whole(self) -> Target:
        """All sums; or with none, all terms that have an atom."""
        if sums := sums_of(self.goal):
            return Target(dict[Span, list[Term]](sums.items()))
        reducer = self.reducers[None]
        top = max(map(reducer.rank, self.goal.residue[None]))
        return Target({None: [term for term in self.goal.residue[None] if reducer.rank(term) == top]}, True)

    def _parts(self) -> list[Target]:
        groups, whole = self.groups(), self.whole()
        ranks = [self._complexity(group)[0] for group in groups]
        if None in whole.pieces:
            # Outside sums, removing a term of a lower rank would only make those of the highest more.
            groups = [group for group, rank in zip(groups, ranks, strict=True) if rank == ranks[0]]
        is_plain = len(groups) == 1 and not any(ranks[0])
        return [] if is_plain else [group for group in groups[:_MAX_GROUPS] if group != whole]

    def telescopings(self) -> Iterator[Chain]:
        """Steps that remove all sums, or else the hardest terms of one kind."""
        for target in (self.whole(), *self._parts()):
            if relation := self.relation(target, []):
                pairs = zip(target.pieces, relation.antidifferences(), strict=True)
                steps = [telescoping(self.goal, span, terms) for span, terms in pairs if span and terms]
                if steps and None not in steps:
                    chain = Chain(self.goal)
                    for step in filter(None, steps):
                        chain = chain.then(step)
                    yield chain

    def _short_stencils(self, target: Target, names: list[str]) -> Iterator[list[Shift]]:
        ring, leaders = self.goal.ring, self.leaders(target)
        is_unusual = any(any(reducer.rank(term)) or anchor_of(term, reducer) for term, reducer, _ in leaders)
        yield from (shifts.straight(ring, name, 1) for name in names)
        yield from shifts.corners(ring, names) if is_unusual else ()
        yield from (shifts.straight(ring, name, 2) for name in names)
        yield from chain(shifts.with_parameters(leaders, names, False), shifts.fans(ring, names)) if is_unusual else ()

    def _long_stencils(self, target: Target, names: list[str]) -> Iterator[list[Shift]]:
        ring = self.goal.ring
        yield from shifts.corners(ring, names)
        yield from shifts.with_parameters(self.leaders(target), names, True)
        yield from (shifts.straight(ring, name, 3) for name in names)
        yield from shifts.boxes(ring, names[:3])
        yield from (shifts.straight(ring, name, order) for order in range(4, MAX_ORDER + 1) for name in names)

    def operators(self) -> Iterator[Operator]:
        """Short recurrences of all sums, then of one kind of term; long ones only if there was no short one."""
        names, seen = free_variables(self.goal), list[set[frozenset[object]]]()
        for stencils in (self._short_stencils, self._long_stencils):
            for target in (self.whole(), *self._parts()):
                for earlier in stencils(target, names):
                    points = {frozenset[object](shift.items()) for shift in earlier}
                    if not any(used <= points for used in seen) and (operator := self.operator(target, earlier)):
                        seen.append({frozenset(shift.items()) for _, shift in operator})
                        yield operator
            if seen:
                return


def telescoping(goal: Goal, span: Limits, antidifference: list[Term]) -> Step | None:
    """Telescope over as much of the span as is free of poles. The rest is written out."""
    index = index_name(goal)
    term = terms_formula(antidifference, index)
    for low, high in sorted(product(range(5), repeat=2), key=sum):
        start, stop = span[0] + low, span[1] - high
        try:
            goal.scope.expand(ex.Sum(term, index, formula_of(start), formula_of(stop)))
        except Unsettled as sign:
            if sign.form.names.isdisjoint(INDICES):
                raise
        except Stuck:
            pass
        else:
            if goal.region.decide(stop - start):
                return telescope_step(goal, term, start, stop)
    return None


def with_tied(goal: Goal, shift: Shift) -> dict[str, Rational]:
    """An integer that the region fixes moves with the others."""
    symbols = goal.ring.symbols
    tied = {name: symbols[name] + value.substitute(shift) - value for name, value in goal.region.solved.items()}
    return {name: value for name, value in {**shift, **tied}.items() if value != symbols[name]}


def is_usable(goal: Goal, operator: Operator) -> bool:
    """Whether the earlier points belong to the statement and the multipliers have no pole. It may ask for cases."""
    region = goal.region
    points = [goal.whole.forms_at(goal.ring.symbols | with_tied(goal, shift)) for _, shift in reversed(operator)]
    inside = [form for forms in points for form in forms]
    if any(region.implies(-form - 1) for form in inside) or not all(map(region.decide, inside)):
        return False
    try:
        for multiplier, _ in operator:
            goal.scope.expand(term_formula(normal(multiplier)))
    except Unsettled:
        raise
    except Stuck:
        return False
    return True


def induction(goal: Goal, operator: Operator) -> Chain | None:
    """The step; or first the choice of an order, if one integer must fall while others rise."""
    ring, moves = goal.ring, [with_tied(goal, shift) for _, shift in operator]
    drops = [
        {n: (ring.symbols[n] - value).integer or 0 for n, value in move.items() if n in ring.variables}
        for move in moves
    ]
    if goal.measure is not None:
        measure = goal.unsolved.integer(goal.measure)
        is_ordered = all(((measure - measure.substitute(move)).integer or 0) > 0 for move in moves)
    else:
        is_ordered = all(
            d > 0 and goal.whole.minimum(ring.symbols[n]) > -inf for drop in drops for n, d in drop.items()
        )
    if not is_ordered:
        names = [n for n in ring.variables if goal.region.minimum(ring.symbols[n]) > -inf]
        for chosen in (*([n] for n in names), names):
            if all(sum(drop.get(n, 0) for n in chosen) > 0 for drop in drops):
                return Chain(goal).then({"rule": "order", "measure": " + ".join(chosen)})
        return None
    if len(operator) > MAX_USES or not is_usable(goal, operator):
        return None
    uses = [
        {"times": show(term_formula(normal(multiplier))), "at": {n: text_of(x) for n, x in move.items()}, "over": []}
        for (multiplier, _), move in zip(operator, moves, strict=True)
    ]
    return Chain(goal).then({"rule": "induct", "uses": uses})
