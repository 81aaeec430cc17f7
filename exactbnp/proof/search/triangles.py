"""A sum that obeys the recurrence of a triangle, recognised as a product times a number of Hsu and Shiue."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, product
from typing import TYPE_CHECKING

from exactbnp.errors import LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.terms import Factor, Term, normal, rising
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.proof.search import shifts
from exactbnp.proof.search.atoms import interior, moves
from exactbnp.proof.search.cuts import sums_of
from exactbnp.proof.search.gosper import Shift
from exactbnp.proof.search.products import term_with_ratio
from exactbnp.proof.search.regions import forms, sample_points, seems_true
from exactbnp.proof.search.relations import free_variables
from exactbnp.proof.search.term_formulas import formula_of, terms_formula

if TYPE_CHECKING:
    from exactbnp.proof.search.closed_form import Solver

# The value of a goal where one integer is at a point, and the others are in a region.
ValueAt = Callable[[Goal, str, Rational, Region], list[Term]]


def _forms_with_drops(goal: Goal, drops: list[tuple[Shift, int]], constants: tuple[int, ...]) -> Iterator[Rational]:
    """The small forms that fall by so much under each shift, the simplest first."""
    symbols = [goal.ring.symbols[name] for name in goal.ring.variables if name in ex.free_names(goal.expr)]
    for signs in sorted(product((0, 1, -1), repeat=len(symbols)), key=lambda signs: sum(map(abs, signs))):
        form = sum((symbol * sign for symbol, sign in zip(symbols, signs, strict=True)), goal.ring.constant(0))
        if all((form - form.substitute(shift)).integer == drop for shift, drop in drops):
            yield from (form + constant for constant in constants)


def _vanishes(goal: Goal, name: str, point: Rational) -> bool | None:
    """Whether the sum is zero there, at some small values of the other integers. None if it has no value at them."""
    evaluator, values = Evaluator(goal.theory), []
    for others in islice(sample_points(goal.region), 2, 12):
        with suppress(Undefined, NotExact, LimitError):
            values.append(evaluator.value(goal.expr, others | {name: evaluator.value(formula_of(point), others)}))
    return not any(values) if values else None


def _number(n: Rational, k: Rational, a: Rational, b: Rational, r: Rational, region: Region) -> Term:
    """At b = a and b = -a it is a product: binomial(n, k) times (r)_(n-k), or for Lah's numbers (r + k)_(n-k)."""
    if a.integer != -1 or b.integer not in (1, -1):
        return Term(n**0, (Factor("hsu_shiue", (n, k, a, b, r)),))
    binomial = Term(n**0, tuple(Factor("gamma", (x + 1,), e) for x, e in ((n, 1), (k, -1), (n - k, -1))))
    return binomial.times(rising(r + k if b.integer == 1 else r, n - k, interior(region)))


def _guesses(
    goal: Goal, weight: Rational, down: Shift, diagonal: Shift, value_at: ValueAt
) -> Iterator[tuple[list[Term], Region]]:
    """T = weight T(down) + a multiple of T(diagonal). One keeps the column, and one the distance from the edge."""
    (name,), symbols = down, goal.ring.symbols
    for distance in _forms_with_drops(goal, [(down, 1), (diagonal, 0)], (0, 1, -1)):
        start = symbols[name] - distance
        if _vanishes(goal, name, start - 1) is False or _vanishes(goal, name, start) is not False:
            continue
        region = goal.region.where(distance)
        to_the_edge = Region(goal.ring).where(distance, *(form for form in forms(goal.whole) if name not in form.names))
        edge = value_at(goal.about(goal.expr, to_the_edge), name, start, goal.region)
        factors = [p for p, e in weight.factors[1] if e > 0 and not p.names.isdisjoint(diagonal)]
        for w, n in product(factors, _forms_with_drops(goal, [(down, 1), (diagonal, 1)], (0, 1, -1, 2))):
            a = w.substitute(down) - w
            b = w - w.substitute(diagonal) + a
            if not (a or b) or not (a.names | b.names).isdisjoint(goal.ring.variables):
                continue
            scale = -a if a else b
            r = (w - (n - distance) * b + (n - 1) * a) / scale
            quotient = (weight * scale / w).substitute({name: symbols[INDEX] + 1})
            if r.names.isdisjoint(diagonal) and (gauge := term_with_ratio(quotient, name, region)):
                with suppress(Stuck):
                    number = _number(n, n - distance, a / scale, b / scale, r, region)
                    rest = number.times(gauge).times(normal(gauge.substitute({name: start})).inverse())
                    yield [normal(term.times(rest)) for term in edge], region


def identified(solver: "Solver", tidied: Goal, goal: Goal, value_at: ValueAt) -> Iterator[tuple[list[Term], Region]]:
    """Values that agree with the sum at small points away from its edges, each with the region where it may hold."""
    kinds = {f.kind for terms in sums_of(tidied).values() for t in terms for f in t.factors if moves(f)}
    functions = [goal.theory.functions[kind] for kind in kinds if kind in goal.theory.functions]
    may_be_one = any(len(f.integer_places) > 1 for f in functions) and not any(f.is_arbitrary for f in functions)
    for earlier in shifts.corners(goal.ring, free_variables(tidied)) if may_be_one else ():
        operator = solver.operator_on(goal, earlier)
        for (weight, down), (_, diagonal) in (operator, operator[::-1]) if len(operator) == 2 else ():
            if len(down) > 1 or weight.factors:
                continue
            with suppress(Stuck):
                for terms, region in _guesses(
                    goal.within(tidied.region), -weight.coefficient, down, diagonal, value_at
                ):
                    deep = region.where(*(goal.ring.symbols[name] - 1 for name in diagonal))
                    if seems_true(goal.about(ex.subtract(goal.expr, terms_formula(terms)), deep)):
                        yield terms, region
                        return
