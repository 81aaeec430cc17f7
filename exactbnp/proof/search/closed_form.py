"""Guesses at the recurrence and the closed form of a sum, away from small cases. Each is proved afresh."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from math import inf
from typing import TypeVar

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region, Unsettled, integer_form
from exactbnp.proof.kernel.rules import Goal, Step
from exactbnp.proof.kernel.terms import INDEX, Factor, Term, collect, combine, normal
from exactbnp.proof.search import linear
from exactbnp.proof.search.products import ratios, term_with_ratio
from exactbnp.proof.search.strategy import (
    MAX_ORDER,
    Operator,
    Search,
    after,
    clippings,
    free_variables,
    shift_of,
    sums_of,
    widening,
)
from exactbnp.proof.search.telescoping import Relation, along, ratio
from exactbnp.proof.search.term_formulas import formula_of

_MAX_NARROWINGS = 30
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Recurrence:
    """sum_i coefficients[i] T(v + i) = the sum of `right`, for v + order in `region`."""

    variable: str
    coefficients: list[Rational]
    right: list[Term]
    region: Region
    telescopings: list[Step]

    @property
    def order(self) -> int:
        return len(self.coefficients) - 1


@dataclass(frozen=True)
class Solution:
    """The value as terms on `region`, and how it was found: by telescoping, or from a recurrence."""

    terms: list[Term]
    region: Region
    telescopings: list[Step] = field(default_factory=list)
    recurrence: Recurrence | None = None
    initial: list[tuple[Rational, list[Term]]] = field(default_factory=list)


def generic(goal: Goal, work: Callable[[Goal], _Result], variable: str = "") -> _Result:
    """Do the work, keeping to the larger case whenever it asks for two."""
    for _ in range(_MAX_NARROWINGS):
        try:
            return work(goal)
        except Unsettled as sign:
            form, ring = sign.form, goal.region.ring
        require(INDEX not in form.names, "a sign changes inside the sum")
        slope = integer_form(form)[ring.integers.index(variable)] if variable else 0
        if slope < 0 or (not slope and goal.region.minimum(-form) > -inf):
            form = -form - 1
        goal = replace(goal, region=goal.region.where(form))
    raise Stuck("the sum has too many cases")


def _clipped(goal: Goal) -> Goal:
    for _ in range(4):
        goal = after(goal, clippings(goal))
    return goal


def _inverse(term: Term) -> Term:
    return Term(term.coefficient**-1, tuple(Factor(kind, args, -e) for kind, args, e in term.factors))


def _scaled(terms: list[Term], factor: Rational) -> list[Term]:
    return [term.times(Term(factor)) for term in terms]


class Solver:
    def __init__(self) -> None:
        self.search = Search()

    def summed(self, goal: Goal) -> Solution:
        """The value, if the sums cancel or telescope."""
        goal = _clipped(goal)
        steps = self.search.telescopings(goal) if sums_of(goal) else []
        goal = after(goal, steps)
        require(not sums_of(goal), "the sum does not telescope")
        terms = goal.residue.get(None, [])
        for row in (factor.args[0] for term in terms for factor in term.factors if factor.kind == "S"):
            goal.region.decide(row)
        return Solution(terms, goal.region, steps)

    def recurrences(self, goal: Goal) -> Iterator[Recurrence]:
        """At most one for each variable, the shortest first."""
        start = generic(goal, lambda g: _clipped(g) if sums_of(g) else g)
        for operator in self._operators(start):
            with suppress(Stuck):
                narrowed, (variable,) = replace(goal, region=start.region), operator[0][1]
                yield generic(narrowed, lambda g: self._recurrence(g, operator), variable)  # noqa: B023

    def _operators(self, goal: Goal) -> Iterator[Operator]:
        if sums_of(goal) and not self.search.relation(goal, []):
            yield from self.search.recurrences(goal, range(1, MAX_ORDER + 1))
            return
        # With no sum left any multiplier will do. The ratio of a single term leaves no right side.
        terms = generic(goal, self.summed).terms
        opaque = any(factor.kind in ("S", *ex.ABSTRACT) for term in terms for factor in term.factors)
        for name in () if opaque and not sums_of(goal) else free_variables(goal):
            quotient = ratio(terms[0], shift_of(goal, {name: 1})) if len(terms) == 1 else None
            yield [(-(quotient**-1) if quotient else goal.region.ring.constant(-1), {name: 1})]

    def _recurrence(self, goal: Goal, operator: Operator) -> Recurrence:
        ring, (variable,), order = goal.region.ring, operator[0][1], len(operator)
        for row in map(ring.from_form, goal.whole.rows):
            require(goal.region.decide(row.substitute(shift_of(goal, {variable: order}))), "no room to step")
        terms = [goal.expr]
        scale = ring.constant(1)
        for multiplier, back in operator:
            earlier = {variable: ex.add(ex.Symbol(variable), ex.number(-back[variable]))}
            terms.append(ex.multiply(formula_of(multiplier), ex.substitute(goal.expr, earlier)))
            scale *= ring.polynomial((multiplier * scale).den)
        rest = self.summed(goal.about(ex.add(*terms)))
        forward = {variable: ring.symbols[variable] + order}
        coefficients = [(c * scale).substitute(forward) for c, _ in reversed(operator)]
        right = [normal(term.substitute(forward)) for term in _scaled(rest.terms, scale)]
        return Recurrence(variable, [*coefficients, scale.substitute(forward)], right, goal.region, rest.telescopings)

    def solutions(self, goal: Goal, depth: int = 0) -> Iterator[Solution]:
        try:
            yield generic(goal, self.summed)
        except Stuck:
            for recurrence in self.recurrences(goal) if depth < 3 else ():
                with suppress(Stuck):
                    yield self._solve(goal, recurrence, depth)
            if not depth and (step := widening(goal)):
                yield from self.solutions(after(goal, [step]), 1)

    def _value_at(self, goal: Goal, recurrence: Recurrence, point: Rational, depth: int) -> list[Term]:
        ring, name = goal.region.ring, recurrence.variable
        rows = [ring.from_form(row).substitute({name: point}) for row in goal.whole.rows]
        rows += [row for row in map(ring.from_form, recurrence.region.rows) if name not in row.names]
        region = Region(ring).where(*rows)
        require(not region.is_empty, "the recurrence has no start")
        there = Goal(ex.substitute(goal.expr, {name: formula_of(point)}), goal.names, region, region)
        for solution in self.solutions(there, depth + 1):
            return solution.terms
        raise Stuck("a first value has no closed form")

    def _solve(self, goal: Goal, recurrence: Recurrence, depth: int) -> Solution:
        ring, name = goal.region.ring, recurrence.variable
        region, start = _start(recurrence)
        points = [start + i for i in range(recurrence.order)]
        initial = [(point, self._value_at(goal, recurrence, point, depth)) for point in points]
        to_index = {name: ring.symbols[INDEX]}
        require(bool(recurrence.coefficients[0]), "the recurrence does not reach back")
        quotients = ratios([c.substitute(to_index) for c in recurrence.coefficients])
        basis: list[Term] = []
        for quotient in islice(quotients, 12):
            if (term := term_with_ratio(quotient, name, region)) is None or normal(term) in basis:
                continue
            basis.append(normal(term))
            particular = _particular(recurrence, basis[0])
            with suppress(Stuck):
                terms = _fitted(basis, particular, initial, name, goal.whole)
                return Solution(terms, region, recurrence=recurrence, initial=initial)
        raise Stuck("the recurrence has no solution in products")


def _start(recurrence: Recurrence) -> tuple[Region, Rational]:
    """The first point from which the recurrence runs with no zero coefficient, and the region past it."""
    region, ring = recurrence.region, recurrence.region.ring
    name, order = recurrence.variable, recurrence.order
    for coefficient in (recurrence.coefficients[0], recurrence.coefficients[-1]):
        for factor, _ in coefficient.factors[1]:
            if factor.names == {name} and (root := (ring.symbols[name] - factor).integer) is not None:
                region = region.where(ring.symbols[name] - root - 1 - order)
    place = ring.integers.index(name)
    starts = [ring.symbols[name] - ring.from_form(row) for row in region.rows if row[place] == 1]
    require(bool(starts), "the recurrence has no start")
    others = Region(ring, [row for row in region.rows if not row[place]])
    return region, max(starts, key=lambda s: (sum(others.implies(s - t) for t in starts), len(s.names))) - order


def _particular(recurrence: Recurrence, homogeneous: Term) -> list[Term]:
    """Variation of the constant: T = H U, where U(v+1) - U(v) must telescope."""
    if not recurrence.right:
        return []
    require(recurrence.order == 1, "the recurrence is not homogeneous")
    ring, name = homogeneous.coefficient.ring, recurrence.variable
    to_index = {name: ring.symbols[INDEX]}
    divisor = homogeneous.substitute(to_index).substitute(along(ring, 1))
    divisor = divisor.times(Term(recurrence.coefficients[1].substitute(to_index)))
    steps = [normal(term.substitute(to_index).times(_inverse(divisor))) for term in recurrence.right]
    relation = Relation([steps], [])
    require(relation.exists, "the recurrence has no solution in products")
    back = {INDEX: ring.symbols[name]}
    return [normal(term.substitute(back).times(homogeneous)) for term in next(relation.antidifferences())]


def _fitted(
    basis: list[Term], particular: list[Term], initial: list[tuple[Rational, list[Term]]], name: str, whole: Region
) -> list[Term]:
    """particular + the combination of `basis` that takes the initial values."""
    ring = whole.ring
    firsts = [normal(term.substitute({name: initial[0][0]})) for term in basis]
    classes: dict[frozenset[Factor], dict[int, Term]] = {}
    for i, (point, value) in enumerate(initial):
        there = [term.substitute({name: point}) for term in _scaled(particular, ring.constant(-1))]
        for term in collect(value + there, whole):
            classes.setdefault(frozenset(term.factors), {})[i] = term
    terms = list(particular)
    for values in classes.values():
        rows = []
        for i, (point, _) in enumerate(initial):
            row = {
                j: normal(term.substitute({name: point})).coefficient / firsts[j].coefficient
                for j, term in enumerate(basis)
            }
            rows.append(_cleared(row | ({len(basis): -values[i].coefficient} if i in values else {})))
        weights = linear.solve(rows, len(basis), ring)
        if weights is None:
            raise Stuck("the first values do not fit")
        factors = next(iter(values.values())).factors
        terms += [normal(Term(w, factors).times(basis[j]).times(_inverse(firsts[j]))) for j, w in weights.items()]
    return combine(terms)


def _cleared(row: linear.Row) -> linear.Row:
    for j in list(row):
        scale = row[j].ring.polynomial(row[j].den)
        row = {column: x * scale for column, x in row.items()}
    return {column: x for column, x in row.items() if x}
