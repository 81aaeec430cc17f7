"""Creative telescoping for a double sum of hypergeometric terms.

With F(n, k) the inner sum, it seeks sum_i c_i F(shift i, k) = G(k + 1) - G(k), where G is a combination of shifts of F
with coefficients that are polynomials in k. Nothing is divided, so the relation holds on lines where a recurrence of F
would have a pole. Sister Celine's method finds one that holds term by term, and Wegschaider's any other.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq_mat

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.terms import Factor, Limits, Term, inside, normal
from exactbnp.proof.search import linear, shifts
from exactbnp.proof.search.atoms import interior, moves
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.closed_form import Solver, combined
from exactbnp.proof.search.cuts import index_name, sums_of
from exactbnp.proof.search.gosper import Shift
from exactbnp.proof.search.inner_sums import InnerSum, in_own_ring, own_names
from exactbnp.proof.search.regions import slope_in
from exactbnp.proof.search.relations import Relations, induction
from exactbnp.proof.search.telescoping import Block, Relation, ratio
from exactbnp.proof.search.term_formulas import formula_of, term_formula, terms_formula, text_of
from exactbnp.proof.search.trees import Path, sum_at

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search

_MAX_ORDER = 3
_MAX_RANK = 3
_WINDOW = 2
_DEGREE = 3
_MAX_TRIMMED = 6


class Offset(NamedTuple):
    """What a shift adds to each name, and how far it moves the outer index back."""

    steps: tuple[tuple[str, int], ...] = ()
    behind: int = 0


# The polynomial in the outer index that multiplies each shift of the inner sum.
Combination = dict[Offset, Rational]


class Telescoper(NamedTuple):
    """The lemma, over `scale`, gives the value of F + the multiples of its shifts - G(k + 1) + G(k)."""

    multiples: list[tuple[Expr, dict[str, int]]]
    lemma: str
    scale: Expr


def _shift(goal: Goal, offset: Offset) -> Shift:
    return shifts.moved(goal.ring, **dict(offset.steps), **{goal.ring.variables[-1]: -offset.behind})


def _term_by_term(relations: Relations) -> Iterator[Combination]:
    """One integer falls, and one other name may move either way. The coefficients are free of both indices."""
    goal, ring = relations.goal, relations.goal.ring
    terms, (*integers, index) = [term for terms in sums_of(goal).values() for term in terms], ring.variables
    for falling in integers if len(terms) == 1 else ():
        ways = [(), *(((name, step),) for name in (*integers, *ring.parameters) if name != falling for step in (1, -1))]
        offsets = [Offset(((falling, -1), *way), behind) for way in ways for behind in (0, 1)]
        columns = {o: x for o in offsets if (x := ratio(terms[0], _shift(goal, o)))} | {Offset(): ring.constant(1)}
        # One numerical instance tells which shifts are needed.
        draw = random.Random(0).randrange
        fixed = [draw(10**3, 10**4) for _ in ring.names]
        points = (
            [draw(10**6) if n in (INDEX, index) else x for n, x in zip(ring.names, fixed, strict=True)] for _ in columns
        )
        reduced, _ = fmpq_mat([[x.num(*point) / x.den(*point) for x in columns.values()] for point in points]).rref()
        pivots, listed = linear.pivots(reduced), list(columns)
        if len(listed) - 1 not in pivots:
            needed = [*(listed[j] for i, j in enumerate(pivots) if reduced[i, len(listed) - 1]), Offset()]
            rows = linear.by_powers({j: columns[offset] for j, offset in enumerate(needed)}, [INDEX, index])
            if values := linear.solve(rows, len(needed) - 1, ring):
                yield {needed[j]: x for j, x in values.items()} | {Offset(): ring.constant(1)}


class _Shifts:
    """The shifts of an inner sum, each as a combination of a few of them, up to terms with no sum."""

    def __init__(self, relations: Relations) -> None:
        require(bool(sums_of(relations.goal)), "the inner sum is zero")
        self.relations, self.goal = relations, relations.goal
        self._basis: list[Offset] = []
        self._vectors: dict[Offset, linear.Row] = {}

    def vector(self, offset: Offset) -> linear.Row:
        if offset not in self._vectors:
            moved = [_shift(self.goal, each) for each in (*self._basis, offset)]
            blocks = [
                Block(
                    [[normal(term.substitute(shift)) for term in terms] for shift in moved],
                    self.relations.reducers[span],
                )
                for span, terms in sums_of(self.goal).items()
            ]
            if (relation := Relation(blocks)).exists:
                self._vectors[offset] = {i: -c for i, c in enumerate(relation.multipliers) if c}
            else:
                require(len(self._basis) < _MAX_RANK, "the inner sum has no short recurrence")
                self._vectors[offset] = {len(self._basis): self.goal.ring.constant(1)}
                self._basis.append(offset)
        return self._vectors[offset]

    def vanishing(self, name: str, order: int) -> Combination | None:
        """A combination that is free of sums, with a telescoper of this order in the integer."""
        ring = self.goal.ring
        k, one = ring.symbols[ring.variables[-1]], ring.constant(1)
        backs = [((name, -back),) if back else () for back in range(order + 1)]
        # Each unknown stands for a combination: first the terms of G(k) - G(k + 1), then the multipliers.
        unknowns: list[Combination] = [
            {Offset(back, behind): k**power, Offset(back, behind - 1): -((k + 1) ** power)}
            for power, behind, back in product(range(_DEGREE + 1), range(1, _WINDOW + 1), backs)
        ]
        unknowns += [{Offset(back): one} for back in (*backs[1:], ())]
        weights = defaultdict[int, linear.Row](dict)
        self.vector(Offset())
        for column, unknown in enumerate(unknowns):
            for offset, polynomial in unknown.items():
                for place, x in self.vector(offset).items():
                    weights[place][column] = polynomial * x + weights[place].get(column, 0)
        rows = [row for weight in weights.values() for row in linear.by_powers(weight, ring.variables[-1:])]
        if (values := linear.solve(rows, len(unknowns) - 1, ring)) is None:
            return None
        total = Combination()
        for column, value in (values | {len(unknowns) - 1: one}).items():
            for offset, polynomial in unknowns[column].items():
                total[offset] = value * polynomial + total.get(offset, 0)
        return {offset: x for offset, x in total.items() if x}


def _with_polynomials(relations: Relations) -> Iterator[Combination]:
    space, names = _Shifts(relations), relations.goal.ring.variables[:-1]
    for order, name in product(range(_MAX_ORDER + 1), names):
        if (order or name == names[0]) and (found := space.vanishing(name, order)):
            yield found


def _telescoper(
    search: "Search", inner: InnerSum, method: Callable[[Relations], Iterator[Combination]], call: ex.Call
) -> Telescoper | None:
    solver, ring = Solver(search), inner.goal.ring
    with suppress(Stuck):
        for found in method(search.relations(solver.prepared(inner.goal))):
            scale, multiples = linear.common_denominator(found.values()), dict[Offset, Rational]()
            operator = [(Term(x * scale), _shift(inner.goal, offset)) for offset, x in found.items()]
            rest = solver.applied(inner.goal, operator, with_itself=False)
            lemma = inner.lemma(search, combined(call, operator), terms_formula(rest.terms), rest.region, call.head)
            # Summed over the outer index, a term may be moved along it. What is left is the telescoper.
            for (steps, behind), x in found.items():
                moved = x.substitute(shifts.moved(ring, **{ring.variables[-1]: behind}))
                multiples[Offset(steps)] = moved + multiples.get(Offset(steps), 0)
            others = [(formula_of(x), dict(offset.steps)) for offset, x in multiples.items() if x and offset.steps]
            return Telescoper(others, lemma, formula_of(scale))
    return None


def named(search: "Search", chain: Chain, path: Path) -> Iterator[Chain]:
    """With a name for the summand of the sum at the path, if that is itself a sum and the two have a telescoper."""
    part, index = chain.goal.part([*path, 0]), sum_at(chain.goal.expr, path).index
    total, telescopers = sum_at(part.expr, []), search.library.telescopers
    inner = InnerSum(in_own_ring(part, total), ex.number(1), own_names(total))
    has_sequence = any(ex.is_call(node, *part.theory.functions) for node in ex.walk(total))
    if has_sequence or inner.goal.ring.variables[-1:] != (index,) or part.region.solved:
        return
    for method in (_term_by_term, _with_polynomials):
        if (call := inner.call(search, method.__name__)).head not in telescopers:
            telescopers[call.head] = _telescoper(search, inner, method, call)
        if telescopers[call.head]:
            yield inner.named(search, chain, [*path, 0], method.__name__)


def telescoped(search: "Search", goal: Goal) -> Chain | None:
    """For a sum of a named inner sum: the induction, the lemma at each index, and the telescoping that they leave."""
    for span, term in ((span, term) for span, terms in sums_of(goal).items() for term in terms):
        for factor in filter(moves, term.factors):
            if (found := search.library.telescopers.get(factor.kind)) and _has_own_arguments(goal, factor):
                outside = normal(term.times(Term(term.coefficient**0, (factor,)).inverse()))
                return _telescoped(search, goal, span, factor.kind, outside, found)
    return None


def _has_own_arguments(goal: Goal, factor: Factor) -> bool:
    function = goal.theory.functions[factor.kind]
    names = [INDEX if i == function.integer_places[-1] else name for i, name in enumerate(function.arguments)]
    return factor.args == tuple(map(goal.ring.symbols.get, names))


def _telescoped(search: "Search", goal: Goal, span: Limits, name: str, outside: Term, found: Telescoper) -> Chain:
    operator = []
    for multiplier, steps in found.multiples:
        shift = shifts.moved(goal.ring, **steps)
        gauge = outside.times(outside.substitute(shift).inverse())
        operator.append((normal(gauge.times(Term(goal.scope.rational(multiplier)))), shift))
    if (chain := induction(goal, operator) if operator else Chain(goal)) is None:
        raise Stuck("the recurrence of the double sum cannot be used")
    if any(step["rule"] == "order" for step in chain.steps):
        return chain
    require(goal.region.is_nonzero(goal.scope.rational(found.scale)), "the recurrence of the double sum has a pole")
    index, function = index_name(goal), goal.theory.functions[name]
    outer = function.arguments[function.integer_places[-1]]
    values = goal.ring.symbols | {outer: goal.ring.symbols[INDEX]}
    needed = goal.theory.lemmas[found.lemma].goal.region.forms_at(values, goal.ring)
    for low, high in sorted(product(range(_MAX_TRIMMED), repeat=2), key=sum):
        start, stop = span[0] + low, span[1] - high
        if all(map(inside(interior(goal.region), (start, stop)).implies, needed)):
            for form in needed:
                goal.region.decide(form.substitute({INDEX: start if slope_in(form, INDEX) > 0 else stop - 1}))
            times = show(ex.negate(ex.divide(term_formula(outside), found.scale)))
            use = {"times": times, "at": {outer: index}, "over": [index, text_of(start), text_of(stop - 1)]}
            chain = chain.then({"rule": "cite", "lemma": found.lemma, "use": use})
            rest = next(search.relations(chain.goal).telescopings(), None) if sums_of(chain.goal) else None
            return chain.followed_by(rest) if rest else chain
    raise Stuck("the recurrence of the double sum does not hold on its range")
