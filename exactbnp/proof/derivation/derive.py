"""`derive`: from a sum alone to its recurrence and closed form. Nothing is returned unless it is proved."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any, Literal

import sympy

from exactbnp.errors import LimitError, UndecidedError
from exactbnp.proof.derivation.steps import Step, Steps, as_latex, as_text
from exactbnp.proof.derivation.steps_in_words import Explainer
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.expression import Expr, paths, replaced
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.rules import Goal, locate
from exactbnp.proof.kernel.terms import normal
from exactbnp.proof.prover import decide, screen
from exactbnp.proof.search.closed_form import Recurrence, Solver, generic
from exactbnp.proof.search.lemmas import product_form
from exactbnp.proof.search.term_formulas import formula_of
from exactbnp.proof.search.textbook_form import textbook_form
from exactbnp.proof.statement import Statement, state
from exactbnp.proof.sympy_output import checked_sympy, to_sympy

_MAX_LATE_START = 3
_SHARE_FOR_CLOSED_FORM = 0.6


@dataclass(frozen=True, repr=False)
class Derivation:
    """`closed_form` is a sympy expression and `recurrence` an equation in T, the whole input. Either may be None.

    `certificate` and `conditions` are those of the closed form, or of the recurrence if there is none.
    """

    status: Literal["closed form", "recurrence", "undecided"]
    steps: Steps
    closed_form: Any = None
    recurrence: Any = None
    certificate: dict[str, Any] | None = None
    conditions: tuple[str, ...] = ()
    recurrence_certificate: dict[str, Any] | None = None
    recurrence_conditions: tuple[str, ...] = ()
    reason: str = ""

    def __repr__(self) -> str:
        if self.status == "undecided":
            return f"undecided: {self.reason}"
        result = self.recurrence if self.closed_form is None else self.closed_form
        return "\n  where ".join([f"{self.status}, proved: {as_text(result)}", *self.conditions])

    def _repr_latex_(self) -> str | None:
        result = self.recurrence if self.closed_form is None else self.closed_form
        return None if result is None else f"$\\displaystyle {as_latex(result)}$"


def derive(expr: Any, integers: Any = None, hypotheses: Any = (), *, seconds: float = DEFAULT_SECONDS) -> Derivation:
    """Find and prove a recurrence for `expr`, and a closed form if there is one in products.

    The arguments are as for `prove`. A closed form that misses some small cases is a Piecewise.
    """
    result = Derivation("undecided", Steps([]), reason=f"the search took more than {seconds:g} s")
    try:
        with time_limit(seconds), suppress(OutOfTime):
            statement = state(expr, "0", integers, hypotheses)
            if reason := screen(statement):
                return replace(result, reason=reason)
            work = _Deriver(statement, seconds)
            with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_CLOSED_FORM):
                result = work.closed_form() or result
            result = work.with_recurrence(result)
    except (Stuck, UndecidedError) as failure:
        return replace(result, reason=str(failure)) if result.status == "undecided" else result
    return result


class _Deriver:
    def __init__(self, statement: Statement, seconds: float) -> None:
        self.statement, self.claim, self.seconds = statement, statement.claim, seconds
        whole = Goal.of(self.claim)
        pinned = {name: formula_of(whole.scope.rational(value)) for name, value in self.claim.pinned.items()}
        self.goal = whole.about(ex.substitute(self.claim.sides[0], pinned))
        self.solver = Solver()
        self.closed: list[Expr] = []
        self.reason = "no closed form or recurrence was found"

    def _math(self, expr: Expr) -> Any:
        return to_sympy(expr, self.statement.symbols)

    def _prove(self, lhs: str, rhs: Expr, bounds: list[Rational]) -> Verdict:
        """Under the further hypotheses that each of `bounds` is nonnegative."""
        hypotheses = (*self.claim.hypotheses, *(" >= ".join(map(show, _two_sides(b))) for b in bounds))
        try:
            claim = Claim(lhs, show(rhs), self.claim.integers, hypotheses)
        except LimitError as error:
            self.reason = f"the result is too large to certify: {error}"
            return Verdict("undecided")
        if claim.region.is_empty:
            return Verdict("undecided", claim)
        return decide(replace(self.statement, claim=claim), self.seconds, persist=False)

    def _result(self, expr: Expr, verdict: Verdict) -> Any:
        """A part of the claim that the verdict proves, for the user."""
        assert verdict.claim is not None
        return checked_sympy(expr, self.statement.symbols, self.claim.integers, verdict.claim.hypotheses)

    def _widest(self, lhs: str, rhs: Expr, bounds: list[Rational]) -> tuple[Verdict, list[Rational]]:
        """Prove the claim within `bounds`, then move them out for as long as it stays proved."""
        verdict = self._prove(lhs, rhs, bounds)
        for bound in list(bounds) if verdict else ():
            others = [other for other in bounds if other != bound]
            if wider := self._prove(lhs, rhs, others):
                verdict, bounds = wider, others
                continue
            for step in range(1, 10):
                if not (wider := self._prove(lhs, rhs, [*others, bound + step])):
                    break
                verdict, bounds = wider, [*others, bound + step]
        return verdict, bounds

    def _bounds(self, regions: list[Region]) -> list[Rational]:
        whole = self.claim.region
        rows = map(whole.ring.from_form, Region(whole.ring, [row for r in regions for row in r.rows]).rows)
        return [row for row in rows if row.names <= set(self.claim.integers) and not whole.implies(row)]

    def _guesses(self) -> Iterator[tuple[Expr, list[Step], list[Region]]]:
        expr = self.goal.expr
        sums = [path for path, part in paths(expr) if isinstance(part, ex.Sum)]
        whole = Explainer(self.goal, self.statement.symbols)
        if len(sums) != 1 and _with_product_forms(expr) == expr:
            with suppress(Stuck):
                solution = generic(self.goal, self.solver.summed)
                yield textbook_form(solution.terms, self.goal.region), list(whole.solution(solution)), [solution.region]
        special, first = _with_product_forms(expr), []
        if special != expr:
            sentence = "These Stirling numbers are products, as their recurrence shows:"
            first = [Step(sentence, equal=(self._math(expr), self._math(special)))]
        if (longer := _without_halves(special)) != special:
            sentence = "Where the summand is zero past the upper limit, the sum may run further:"
            special, first = longer, [*first, Step(sentence, equal=(self._math(special), self._math(longer)))]
        for choice in range(len(self.claim.integers) or 1):
            with suppress(Stuck):
                result, steps, regions = self._sum_by_sum(special, choice)
                yield result, first + steps, regions
        if len(sums) > 1:
            with suppress(Stuck):
                for solution in self.solver.solutions(self.goal):
                    yield (
                        textbook_form(solution.terms, self.goal.region),
                        list(whole.solution(solution)),
                        [solution.region],
                    )

    def _sum_by_sum(self, expr: Expr, choice: int) -> tuple[Expr, list[Step], list[Region]]:
        """Close each sum, the innermost first, and leave the factors around it as they were written."""
        steps: list[Step] = []
        regions = []
        for path in [path for path, part in paths(expr) if isinstance(part, ex.Sum)]:
            part = generic(self.goal.about(expr), lambda goal: locate(goal, path))  # noqa: B023
            solutions = list(islice(self.solver.solutions(part), choice + 1))
            if not solutions and steps and any(isinstance(n, ex.Call) and n.head == "c" for n in ex.walk(part.expr)):
                continue  # a sum over the counts of the sample stays, as in Proposition 4
            if len(solutions) <= choice:
                raise Stuck("a sum has no closed form")
            steps += Explainer(part, self.statement.symbols).solution(solutions[-1])
            regions.append(solutions[-1].region)
            expr = replaced(expr, path, textbook_form(solutions[-1].terms, part.region))
        return expr, steps, regions

    def _forms(self, expr: Expr) -> list[Expr]:
        """The expression, and before it the same with like factors combined, if that is clearly shorter."""
        with suppress(Stuck):
            combined = textbook_form(generic(self.goal.about(expr), self.solver.summed).terms, self.goal.region)
            if len(show(combined)) < 0.8 * len(show(expr)):
                return [combined, expr]
        return [expr]

    def closed_form(self) -> Derivation | None:
        bounded = []
        for guess, steps, regions in self._guesses():
            for form in self._forms(guess):
                if verdict := self._prove(self.claim.lhs, form, []):
                    return self._closed(verdict, form, steps, [])
                bounded.append((form, steps, self._bounds(regions)))
        for form, steps, bounds in bounded:
            verdict, bounds = self._widest(self.claim.lhs, form, bounds)
            if verdict:
                return self._closed(verdict, form, steps, bounds)
        return None

    def _closed(self, verdict: Verdict, form: Expr, steps: list[Step], bounds: list[Rational]) -> Derivation:
        self.closed.append(form)
        source = checked_sympy(self.goal.expr, self.statement.symbols, self.claim.integers, self.claim.hypotheses)
        value = self._result(form, verdict)
        where = sympy.And(*(sympy.Ge(*map(self._math, _two_sides(bound))) for bound in bounds))
        sentence = "The checker confirms the result" + (" for {}:" if bounds else " at every point:")
        last = Step(sentence, (where,) if bounds else (), (source, value))
        value = sympy.Piecewise((value, where), (source, True)) if bounds else value
        return Derivation("closed form", Steps([*steps, last]), value, None, verdict.certificate, verdict.conditions)

    def _recurrence_claim(self, recurrence: Recurrence, start: int) -> tuple[str, Expr]:
        name = recurrence.variable
        moved = {name: self.goal.region.ring.symbols[name] + start}
        left = [
            ex.multiply(
                formula_of(c.substitute(moved)),
                ex.substitute(self.goal.expr, {name: ex.add(ex.Symbol(name), ex.number(start + i))}),
            )
            for i, c in enumerate(recurrence.coefficients)
        ]
        right = [normal(term.substitute(moved)) for term in recurrence.right]
        return show(ex.add(*left)), textbook_form(right, self.goal.region)

    def _proved_recurrences(self) -> Iterator[tuple[Recurrence, int, Verdict]]:
        for expr in dict.fromkeys([_without_halves(_with_product_forms(self.goal.expr)), self.goal.expr, *self.closed]):
            try:
                for recurrence in self.solver.recurrences(self.goal.about(expr)):
                    # A later start keeps the equation true for every value of the variable.
                    for start in range(_MAX_LATE_START + 1):
                        if verdict := self._prove(*self._recurrence_claim(recurrence, start), []):
                            yield recurrence, start, verdict
                    name = recurrence.variable
                    forward = {name: self.goal.region.ring.symbols[name] + recurrence.order}
                    bounds = [bound.substitute(forward) for bound in self._bounds([recurrence.region])]
                    if verdict := self._widest(*self._recurrence_claim(recurrence, 0), bounds)[0]:
                        yield recurrence, 0, verdict
            except Stuck as failure:
                self.reason = str(failure)

    def with_recurrence(self, result: Derivation) -> Derivation:
        for recurrence, start, verdict in self._proved_recurrences():
            explainer = Explainer(self.goal, self.statement.symbols)
            sides = explainer.sides(recurrence, start, partial(self._result, verdict=verdict))
            if result.closed_form is None:
                last = Step("No closed form was found. The checker confirms the recurrence:", equal=sides)
                steps = Steps([*explainer.recurrence(recurrence), last])
                result = Derivation("recurrence", steps, None, None, verdict.certificate, verdict.conditions)
            return replace(
                result,
                recurrence=sympy.Eq(*sides, evaluate=False),
                recurrence_certificate=verdict.certificate,
                recurrence_conditions=verdict.conditions,
            )
        return replace(result, reason=self.reason) if result.status == "undecided" else result


def _with_product_forms(expr: Expr) -> Expr:
    return ex.rewrite(expr, product_form)


def _without_halves(expr: Expr) -> Expr:
    """Sums up to floor(n/2) run up to n. Only a guess: the result is proved for the sum as it was written."""

    def lengthened(node: Expr) -> Expr | None:
        if isinstance(node, ex.Sum) and ex.is_call(node.upper, "floor"):
            return replace(node, upper=ex.multiply(ex.number(2), *ex.children(node.upper)))
        return None

    return ex.rewrite(expr, lengthened)


def _two_sides(bound: Rational) -> tuple[Expr, Expr]:
    """a and b with a - b = bound and no minus sign on the variables of a."""
    assert bound.form is not None
    left = bound.ring.from_form((*(max(c, 0) for c in bound.form[:-1]), 0))
    return formula_of(left), formula_of(left - bound)
