"""A formula as a user receives it: in the symbols of a `setting`, and read back under its hypotheses."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import sympy

from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.like_terms import factored
from exactbnp.auditing.problem import relations_in
from exactbnp.errors import InputError, UndecidedError
from exactbnp.proof.derivation.derive import derive
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_output import checked_sympy

_REFUSALS = (InputError, UndecidedError, Stuck)


def in_sympy(setting: Statement, expr: Expr, hypotheses: Sequence[str] = ()) -> sympy.Expr:
    """Raises UndecidedError if sympy would change its value."""
    with interruptible():
        return checked_sympy(expr, setting.symbols, setting.claim.integers, hypotheses or setting.claim.hypotheses)


def closed_form(setting: Statement, expr: Expr, seconds: float) -> sympy.Expr | None:
    """Without sums, if `derive` proves such a form in time. It is a Piecewise if that misses some small cases."""
    claim = setting.claim
    with suppress(*_REFUSALS, OutOfTime), time_limit(2 * seconds):
        found = derive(expr, claim.integers, claim.hypotheses, seconds=seconds)
        if found.closed_form is None or found.certificate is None:
            return None
        # Putting the user's symbols into derive's own result would let sympy evaluate it again, unchecked.
        proved = replace(claim, rhs=found.certificate["rhs"], hypotheses=tuple(found.certificate["hypotheses"]))
        form = in_sympy(setting, proved.sides[1], proved.hypotheses)
        bounds = relations_in(text for text in proved.hypotheses if text not in claim.hypotheses)
        where = sympy.And(*(in_sympy(setting, difference) >= 0 for difference, _ in bounds))
        return sympy.Piecewise((form, where), (in_sympy(setting, expr), True)) if bounds else form
    return None


def shortest_form(setting: Statement, change: Expr, seconds: float) -> sympy.Expr | None:
    """Of the change that a repair makes: closed if it has sums and that can be done, and otherwise the shorter."""
    change = factored(change)
    has_sums = any(isinstance(node, ex.Sum) for node in ex.walk(change))
    forms = [closed_form(setting, change, seconds)] if has_sums or ex.is_call(change, "+") else [None]
    with suppress(*_REFUSALS):
        forms += [] if has_sums and forms[0] is not None else [in_sympy(setting, change)]
    return shortest(forms)


def shortest(forms: Iterable[sympy.Expr | None]) -> sympy.Expr | None:
    return min((form for form in forms if form is not None), key=sympy.count_ops, default=None)
