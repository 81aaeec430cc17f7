"""Guesses at the recurrence and the closed form of a sum, away from small cases. Each is proved afresh."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.reduction import Reducer
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Term, combine, normal
from exactbnp.proof.search import cuts, harmonic, shifts, triangles
from exactbnp.proof.search.atoms import interior
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.gosper import Shift
from exactbnp.proof.search.products import solved
from exactbnp.proof.search.regions import forms, in_the_large, seems_true, slope_in
from exactbnp.proof.search.relations import MAX_ORDER, Operator, free_variables, is_usable
from exactbnp.proof.search.reshaping import widened
from exactbnp.proof.search.telescoping import ratio, scaled
from exactbnp.proof.search.term_formulas import absorb, formula_of, term_formula, terms_formula

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search

_MAX_MOVES = 20
_MAX_DEPTH = 3
_MAX_MISSING = 3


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
    """The value as terms on `region`, and how it was found: by the `steps`, from a recurrence, or as a triangle."""

    terms: list[Term]
    region: Region
    steps: list[Step] = field(default_factory=list)
    recurrence: Recurrence | None = None
    initial: list[tuple[Rational, list[Term]]] = field(default_factory=list)
    is_triangle: bool = False

    @property
    def telescopings(self) -> list[Step]:
        return [step for step in self.steps if step["rule"] == "telescope" and step["antidifference"] != "0"]


def combined(expr: Expr, operator: Operator) -> Expr:
    """The sum of the multiples of the formula's shifts."""
    shifted = (ex.substitute(expr, {name: formula_of(x) for name, x in shift.items()}) for _, shift in operator)
    return ex.add(*map(ex.multiply, (term_formula(normal(multiplier)) for multiplier, _ in operator), shifted))


class Solver:
    def __init__(self, search: "Search", max_order: int = MAX_ORDER) -> None:
        self.search, self.max_order = search, max_order

    def _tidied(self, goal: Goal) -> Chain:
        """With its sums cut to where their terms are not zero."""
        chain = self.search.library.with_equations(goal) or Chain(goal)
        for _ in range(_MAX_MOVES):
            if not chain.goal.residue or not (step := cuts.settling(chain.goal) or cuts.clipping(chain.goal)):
                break
            chain = chain.then(step)
        return chain

    def summed(self, goal: Goal) -> Solution:
        """The value, if the sums cancel, telescope, are known, or are harmonic."""
        chain = Chain(goal)
        for _ in range(_MAX_MOVES):
            chain = chain.followed_by(self._tidied(chain.goal))
            if not cuts.sums_of(chain.goal):
                return Solution(chain.goal.residue.get(None, []), goal.region, list(chain.steps))
            if not (move := self.search.simplification(chain.goal) or harmonic.telescoped(chain.goal)):
                break
            chain = chain.followed_by(move)
        raise Stuck("the sum does not telescope")

    def prepared(self, goal: Goal) -> Goal:
        """The goal tidied, in its largest case."""
        return in_the_large(goal, self._tidied).goal

    def operator_on(self, goal: Goal, earlier: list[Shift]) -> Operator:
        relations = self.search.relations(self.prepared(goal))
        return relations.operator(relations.whole(), earlier) if cuts.sums_of(relations.goal) else []

    def applied(self, goal: Goal, operator: Operator, with_itself: bool = True) -> Solution:
        """The value of the operator on the goal, where all its points lie in the goal's region."""

        def work(case: Goal) -> Solution:
            require(is_usable(case, operator), "no room to step")
            shifted = combined(case.expr, operator)
            return self.summed(case.about(ex.add(case.expr, shifted) if with_itself else shifted))

        falling = next((name for _, shift in operator for name in shift if name in goal.ring.variables), "")
        return in_the_large(goal.within(self.prepared(goal).region), work, falling)

    def _operators(self, goal: Goal, orders: range) -> Iterator[Operator]:
        start = self.prepared(goal)
        names, relations = free_variables(start), self.search.relations(start)
        if cuts.sums_of(start) and not relations.relation(relations.whole(), []):
            for order in orders:
                for name in list(names):
                    if operator := relations.operator(relations.whole(), shifts.straight(goal.ring, name, order)):
                        names.remove(name)
                        yield operator
            return
        # With no sum left any multiplier will do. The ratio of a single term leaves no right side.
        terms = in_the_large(start, self.summed).terms
        is_opaque = bool(Reducer(start.scope).atoms(terms))
        for name in () if 1 not in orders or (is_opaque and not cuts.sums_of(start)) else names:
            (shift,) = shifts.straight(goal.ring, name, 1)
            quotient = ratio(terms[0], shift) if len(terms) == 1 else None
            yield [(Term(-(quotient**-1) if quotient else goal.ring.constant(-1)), shift)]

    def recurrences(self, goal: Goal, orders: range | None = None) -> Iterator[Recurrence]:
        """At most one for each variable, the shortest first."""
        for operator in self._operators(goal, orders or range(1, self.max_order + 1)):
            with suppress(Stuck):
                require(not any(multiplier.factors for multiplier, _ in operator), "a multiplier is not rational")
                yield self._recurrence(goal, operator)

    def _recurrence(self, goal: Goal, operator: Operator) -> Recurrence:
        ring, (name,), rest = goal.ring, operator[0][1], self.applied(goal, operator)
        back = {
            (ring.symbols[name] - shift[name]).integer or 0: multiplier.coefficient for multiplier, shift in operator
        }
        scale, order = ring.constant(1), max(back)
        for multiplier in back.values():
            scale *= ring.polynomial((multiplier * scale).den)
        forward = {name: ring.symbols[name] + order}
        coefficients = [(scale * back.get(order - i, int(i == order))).substitute(forward) for i in range(order + 1)]
        right = [normal(term.substitute(forward)) for term in scaled(rest.terms, scale)]
        return Recurrence(name, coefficients, right, rest.region, rest.telescopings)

    def solutions(self, goal: Goal, depth: int = 0) -> Iterator[Solution]:
        try:
            yield in_the_large(goal, self.summed)
            return
        except Stuck:
            if depth >= _MAX_DEPTH:
                return
        # A hypothesis such as k <= m makes a recurrence start late, at a value that is itself a sum.
        for solution in self.solutions(wider.goal, 1) if not depth and (wider := widened(goal)).steps else ():
            region = goal.region.where(*forms(solution.region))
            gap = goal.about(ex.subtract(goal.expr, terms_formula(solution.terms)), region)
            if not interior(goal.region).where(*forms(region)).is_empty and seems_true(gap):
                yield solution
        with suppress(Stuck):
            yield from self._by_completing(goal, depth)
        with suppress(Stuck):
            for orders in (range(1, 2), range(2, self.max_order + 1)):
                for recurrence in self.recurrences(goal, orders):
                    with suppress(Stuck):
                        yield self._solve(goal, recurrence, depth)
                if 1 in orders:
                    for terms, region in triangles.identified(
                        self, self.prepared(goal), goal, partial(self._value, depth=depth)
                    ):
                        yield Solution(terms, region, is_triangle=True)

    def _by_completing(self, goal: Goal, depth: int) -> Iterator[Solution]:
        """A sum against a triangle that stops a few terms short of its natural range, as the whole less those terms."""
        tidied = self.prepared(goal)
        if len(sums := cuts.sums_of(tidied)) != 1 or depth:
            return
        (((start, stop), terms),) = sums.items()
        reducer, index = Reducer(tidied.scope, tidied.equations), goal.ring.symbols[INDEX]
        bounds = list(cuts.supports(absorb(terms[0]), reducer)) if len(terms) == 1 and reducer.atoms(terms) else []
        before = [gap for form in bounds if (gap := (form - index + start).integer) is not None]
        after = [gap for form in bounds if (gap := (form + index - stop + 1).integer) is not None]
        low, high = (min(gaps, default=0) for gaps in (before, after))
        if 0 < low + high <= _MAX_MISSING and min(low, high) >= 0:
            name = cuts.index_name(goal)
            whole = ex.Sum(terms_formula(terms, name), name, formula_of(start - low), formula_of(stop - 1 + high))
            rest = in_the_large(tidied.about(ex.subtract(goal.expr, whole)), self.summed)
            for solution in self.solutions(goal.about(whole), depth + 1):
                region = solution.region.where(*forms(rest.region))
                yield Solution(combine([*solution.terms, *rest.terms]), region, is_triangle=solution.is_triangle)

    def _value(self, goal: Goal, name: str, point: Rational, others: Region, depth: int) -> list[Term]:
        """Where the integer is at the point, and the others are in their region."""
        rows = goal.whole.forms_at(goal.ring.symbols | {name: point})
        region = Region(goal.ring).where(*rows, *(form for form in forms(others) if name not in form.names))
        require(not region.is_empty, "the recurrence has no start")
        for solution in self.solutions(
            goal.about(ex.substitute(goal.expr, {name: formula_of(point)}), region), depth + 1
        ):
            return solution.terms
        raise Stuck("a first value has no closed form")

    def _solve(self, goal: Goal, recurrence: Recurrence, depth: int) -> Solution:
        name, (region, start) = recurrence.variable, _start(recurrence)
        require(bool(recurrence.coefficients[0]), "the recurrence does not reach back")
        points = [start + i for i in range(recurrence.order)]
        initial = [(point, self._value(goal, name, point, recurrence.region, depth)) for point in points]
        terms = solved(recurrence.coefficients, recurrence.right, name, initial, goal.within(region))
        return Solution(terms, region, recurrence=recurrence, initial=initial)


def _start(recurrence: Recurrence) -> tuple[Region, Rational]:
    """The first point from which the recurrence runs with no zero coefficient, and the region from there on."""
    region, ring = recurrence.region, recurrence.region.ring
    name, order = recurrence.variable, recurrence.order
    for coefficient in (recurrence.coefficients[0], recurrence.coefficients[-1]):
        for factor, _ in coefficient.factors[1]:
            if factor.names == {name} and (root := (ring.symbols[name] - factor).integer) is not None:
                region = region.where(ring.symbols[name] - root - 1 - order)
    starts = [ring.symbols[name] - form for form in forms(region) if slope_in(form, name) == 1]
    require(bool(starts), "the recurrence has no start")
    others = Region(ring).where(*(form for form in forms(region) if name not in form.names))
    return region, max(starts, key=lambda s: (sum(others.implies(s - t) for t in starts), len(s.names))) - order
