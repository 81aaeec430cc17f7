"""What audits and repairs ask of the prover: a verdict, and formulas in the user's own symbols, read back."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import sympy

from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.like_terms import factored, substituted
from exactbnp.errors import InputError, UndecidedError
from exactbnp.proof.derivation.derive import closed_form_of
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.prover import decide, screen
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_output import checked_sympy

REFUSALS = (InputError, UndecidedError, Stuck)


def verdict_on(statement: Statement, seconds: float) -> Verdict:
    """An edit may take a claim past a limit, or leave it no points. Then it is undecided."""
    with suppress(*REFUSALS, OutOfTime), time_limit(seconds):
        if not (statement.claim.region.is_empty or screen(statement)):
            return decide(statement, seconds)
    tick()
    return Verdict("undecided")


def as_written(setting: Statement, expr: Expr) -> sympy.Expr:
    """In the setting's symbols, under its hypotheses. Raises UndecidedError if sympy would change its value."""
    claim = setting.claim
    with interruptible():
        return checked_sympy(expr, setting.symbols, claim.integers, claim.hypotheses, claim.sequences)


def closed_form(setting: Statement, expr: Expr, seconds: float) -> sympy.Expr | None:
    """Without sums, if such a form is proved in time. It is a Piecewise if that misses some small cases."""
    with suppress(*REFUSALS):
        claim = replace(setting.claim, lhs=show(without_defaults(expr, setting.claim.theory.declarations)), rhs="0")
        if (found := closed_form_of(replace(setting, claim=claim), seconds)) is not None:
            return found.closed_form
    return None


def shortest_form(setting: Statement, change: Expr, seconds: float) -> sympy.Expr | None:
    """Of the change that a repair makes: closed if it has sums and that can be done, and otherwise the shorter."""
    change = factored(substituted(change, {}))
    has_sums = any(isinstance(node, ex.Sum) for node in ex.walk(change))
    forms = [closed_form(setting, change, seconds)] if has_sums or ex.is_call(change, "+") else [None]
    with suppress(*REFUSALS):
        forms += [] if has_sums and forms[0] is not None else [as_written(setting, change)]
    return shortest(forms)


def shortest(forms: Iterable[sympy.Expr | None]) -> sympy.Expr | None:
    return min((form for form in forms if form is not None), key=sympy.count_ops, default=None)
