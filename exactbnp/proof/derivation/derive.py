"""From a sum alone to its recurrence and closed form. Nothing is returned unless it is proved."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import sympy

from exactbnp.errors import LimitError, UndecidedError
from exactbnp.proof.derivation.guesses import Guess, Guesser, with_product_forms, without_floors
from exactbnp.proof.derivation.steps import Step, Steps, as_latex, as_text
from exactbnp.proof.derivation.steps_in_words import Explainer
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.terms import normal
from exactbnp.proof.prover import decide, screen
from exactbnp.proof.search.chain import Abandoned
from exactbnp.proof.search.closed_form import Recurrence
from exactbnp.proof.search.regions import forms
from exactbnp.proof.search.term_formulas import formula_of
from exactbnp.proof.search.textbook_form import textbook_form
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_output import checked_sympy, to_sympy

_MAX_LATE_START = 3
_SHARE_FOR_CLOSED_FORM = 0.6
# Beside a closed form, a recurrence is a courtesy.
_SECONDS_FOR_A_SECOND_RESULT = 3.0


@dataclass(frozen=True, repr=False)
class Derivation:
    """What `derive` found. Each formula in it was proved, and read back from sympy.

    Attributes
    ----------
    status : "closed form", "recurrence" or "undecided"
    closed_form : sympy expression or None
        A Piecewise if it misses some small cases.
    recurrence : sympy equation or None
        In T, which stands for the whole input.
    certificate, conditions
        Those of the closed form, or of the recurrence if there is none.
    recurrence_certificate, recurrence_conditions
        Those of the recurrence.
    steps
        The derivation in words. `steps.latex()` is a list, and `steps.latex(document=True)` a whole file.
    reason : str
        Why it is undecided.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.derive("Sum(binomial(m,l), (l,0,m))").recurrence
    Eq(T(m + 1), 2*T(m))
    """

    status: Literal["closed form", "recurrence", "undecided"]
    steps: Steps
    closed_form: sympy.Expr | None = None
    recurrence: sympy.Equality | None = None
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


def derived(statement: Statement, seconds: float) -> Derivation:
    """The closed form and the recurrence of the statement's left side, as far as they are proved in time."""
    result = Derivation("undecided", Steps([]), reason=f"the search took more than {seconds:g} s")
    try:
        with suppress(OutOfTime):
            if reason := screen(statement):
                return replace(result, reason=reason)
            work = _Deriver(statement, seconds)
            with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_CLOSED_FORM):
                result = work.closed_form() or result
            with time_limit(seconds if result.closed_form is None else _SECONDS_FOR_A_SECOND_RESULT):
                result = work.with_recurrence(result)
    except (Stuck, Abandoned, UndecidedError) as failure:
        return replace(result, reason=str(failure)) if result.status == "undecided" else result
    return result


def closed_form_of(statement: Statement, seconds: float) -> Derivation | None:
    """Of the statement's left side, with no search for a recurrence. None if none is proved in time."""
    with suppress(Stuck, Abandoned, UndecidedError, OutOfTime), time_limit(seconds):
        return None if screen(statement) else _Deriver(statement, seconds).closed_form()
    return None


class _Deriver:
    def __init__(self, statement: Statement, seconds: float) -> None:
        self.statement, self.claim, self.seconds = statement, statement.claim, seconds
        whole = self.claim.goal()
        # Putting each name for itself renames an index that hides one.
        values: dict[str, Expr] = {name: ex.Symbol(name) for name in (*self.claim.integers, *self.claim.parameters)}
        values |= {name: formula_of(whole.scope.rational(value)) for name, value in self.claim.pinned.items()}
        self.goal = whole.about(ex.substitute(self.claim.sides[0], values))
        self.guesser = Guesser(self.goal, statement.symbols)
        self.closed: list[Expr] = []
        self.reason = "no closed form or recurrence was found"

    def _as_written(self, expr: Expr) -> Expr:
        """With V for the solution of the Gibbs recursion that it stands for."""
        with_v = ex.rewrite(
            expr, lambda node: ex.call("V", *ex.children(node)[:2]) if ex.is_call(node, "gibbs") else None
        )
        return without_defaults(with_v, self.claim.theory.declarations)

    def _prove(self, lhs: str, rhs: Expr, bounds: list[Rational]) -> Verdict:
        """Under the further hypotheses that each of `bounds` is nonnegative."""
        hypotheses = (*self.claim.hypotheses, *(" >= ".join(map(show, _two_sides(b))) for b in bounds))
        try:
            claim = replace(self.claim, lhs=lhs, rhs=show(self._as_written(rhs)), hypotheses=hypotheses)
        except LimitError as error:
            self.reason = f"the result is too large to certify: {error}"
            return Verdict("undecided")
        if claim.region.is_empty:
            return Verdict("undecided", claim)
        return decide(replace(self.statement, claim=claim), self.seconds, persist=False)

    def _checked(self, expr: Expr, verdict: Verdict | None = None) -> sympy.Expr:
        """For the user: a part of the input, or of the claim that the verdict proves."""
        claim = verdict.claim if verdict and verdict.claim else self.claim
        return checked_sympy(
            self._as_written(expr), self.statement.symbols, claim.integers, claim.hypotheses, claim.sequences
        )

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

    def _new_bounds(self, bounds: list[Expr]) -> list[Rational]:
        """Those on the claim's own integers that its hypotheses do not give."""
        own = [self.goal.unsolved.integer(b) for b in bounds if ex.free_names(b) <= set(self.claim.integers)]
        return [form for form in forms(Region(self.goal.ring).where(*own)) if not self.goal.region.implies(form)]

    def _misses_only_edges(self, bounds: list[Rational]) -> bool:
        """A formula for a few small cases is no closed form of the rest."""
        whole, part = self.goal.region, self.goal.region.where(*bounds)
        return all(part.minimum(-form) == whole.minimum(-form) for form in forms(whole))

    def closed_form(self) -> Derivation | None:
        """A formula for all points if a way of guessing gives one, and otherwise one that misses some edges."""
        for guesses in self.guesser.ways():
            tried = []
            for guess in guesses:
                if verdict := self._prove(self.claim.lhs, guess.value, []):
                    return self._closed(verdict, guess, [])
                tried.append(guess)
            for guess in tried:
                if (bounds := self._new_bounds(guess.bounds)) and self._misses_only_edges(bounds):
                    verdict, bounds = self._widest(self.claim.lhs, guess.value, bounds)
                    if verdict:
                        return self._closed(verdict, guess, bounds)
        return None

    def _closed(self, verdict: Verdict, guess: Guess, bounds: list[Rational]) -> Derivation:
        self.closed.append(guess.value)
        symbols, value = self.statement.symbols, self._checked(guess.value, verdict)
        source = self._checked(self.goal.expr) if bounds else to_sympy(self._as_written(self.goal.expr), symbols)
        where = sympy.And(*(sympy.Ge(*(to_sympy(side, symbols) for side in _two_sides(bound))) for bound in bounds))
        sentence = "The checker confirms the result" + (" for {}:" if bounds else " at every point:")
        steps = Steps([*guess.steps, Step(sentence, (where,) if bounds else (), (source, value))])
        value = sympy.Piecewise((value, where), (source, True)) if bounds else value
        return Derivation("closed form", steps, value, None, verdict.certificate, verdict.conditions)

    def _recurrence_claim(self, recurrence: Recurrence, start: int) -> tuple[str, Expr]:
        name = recurrence.variable
        moved = {name: self.goal.ring.symbols[name] + start}
        points = ({name: ex.add(ex.Symbol(name), ex.number(start + i))} for i in range(recurrence.order + 1))
        multiples = (formula_of(c.substitute(moved)) for c in recurrence.coefficients)
        left = ex.add(*map(ex.multiply, multiples, (ex.substitute(self.goal.expr, point) for point in points)))
        right = [normal(term.substitute(moved)) for term in recurrence.right]
        return show(self._as_written(left)), textbook_form(right, self.goal.region)

    def _proved_recurrences(self) -> Iterator[tuple[Recurrence, int, Verdict]]:
        for expr in dict.fromkeys([without_floors(with_product_forms(self.goal.expr)), self.goal.expr, *self.closed]):
            try:
                for recurrence in self.guesser.recurrences(expr):
                    # A later start keeps the equation true for every value of the variable.
                    for start in range(_MAX_LATE_START + 1):
                        if verdict := self._prove(*self._recurrence_claim(recurrence, start), []):
                            yield recurrence, start, verdict
                    name = recurrence.variable
                    forward = {name: self.goal.ring.symbols[name] + recurrence.order}
                    bounds = self._new_bounds(list(map(formula_of, forms(recurrence.region))))
                    bounds = [bound.substitute(forward) for bound in bounds]
                    if verdict := self._widest(*self._recurrence_claim(recurrence, 0), bounds)[0]:
                        yield recurrence, 0, verdict
            except Stuck as failure:
                self.reason = str(failure)

    def with_recurrence(self, result: Derivation) -> Derivation:
        for recurrence, start, verdict in self._proved_recurrences():
            explainer = Explainer(self.goal, self.statement.symbols)
            sides = explainer.sides(recurrence, start, partial(self._checked, verdict=verdict))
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


def _two_sides(bound: Rational) -> tuple[Expr, Expr]:
    """a and b with a - b = bound and no minus sign on the variables of a."""
    assert bound.form is not None
    left = bound.ring.from_form((*(max(c, 0) for c in bound.form[:-1]), 0))
    return formula_of(left), formula_of(left - bound)
