"""`repair`: undo one of the usual slips in a false claim, and prove the result."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, permutations
from typing import Any

from gmpy2 import mpq

from exactbnp.auditing import slips
from exactbnp.auditing.results import Diagnosis, Repair
from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.prover import prove
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.proof.statement import state

DEFAULT_SECONDS = 20.0
MAX_REPAIRS = 10
# One proof, or one search for a closed form, gets this share of the time.
SHARE = 0.15


def repair(
    lhs: Any, rhs: Any, integers: Any = None, hypotheses: Any = (), *, seconds: float = DEFAULT_SECONDS
) -> Diagnosis:
    """Decide lhs = rhs as `prove` does. If it is not proved, try the usual slips and report those whose repair is.

    The slips are a wrong limit, a shifted index, a sign convention, a stray term and a missing hypothesis.
    """
    with time_limit(seconds):
        verdict = prove(lhs, rhs, integers, hypotheses, seconds=seconds / 2)
        if verdict.status != "refuted":
            return Diagnosis(verdict)
        statement = state(lhs, rhs, integers, hypotheses)
        claim, share = statement.claim, seconds * SHARE
        left, right = claim.sides
        gap = closed_form(ex.subtract(right, left), claim.integers, claim.hypotheses, statement.symbols, share)
        repairs, notes = gathered(chain(_edited(claim, verdict, share), _restricted(claim, verdict, share)))
    if gap is None and repairs and repairs[0].kind != "range":
        gap = _from_repair(claim, repairs[0], statement.symbols, share)
    return Diagnosis(verdict, repairs, gap, notes)


def gathered(*sources: Iterable[Repair]) -> tuple[tuple[Repair, ...], tuple[str, ...]]:
    """The repairs found in time from the first source that has any, and notes."""
    repairs: list[Repair] = []
    try:
        for source in sources:
            for found in source:
                repairs.append(found)
                if len(repairs) == MAX_REPAIRS:
                    return tuple(repairs), (f"the search stopped at {MAX_REPAIRS} repairs",)
            if repairs:
                return tuple(repairs), ()
        tick()
    except OutOfTime:
        return tuple(repairs), ("the search for repairs ran out of time",)
    return (), ("no repair of a single usual slip could be proved",)


def closed_form(
    expr: Expr, integers: Sequence[str], hypotheses: Sequence[str], symbols: dict[str, Any], seconds: float
) -> Any:
    """A proved form without sums, in the user's sympy symbols, or None."""
    from exactbnp.proof.derivation.derive import derive

    with suppress(InputError):
        if (form := derive(expr, integers, hypotheses, seconds=seconds).closed_form) is not None:
            return in_symbols(form, symbols)
    return None


def in_symbols(form: Any, symbols: dict[str, Any]) -> Any:
    return form.subs({old: symbols[old.name] for old in form.free_symbols if old.name in symbols}, simultaneous=True)


def _from_repair(claim: Claim, found: Repair, symbols: dict[str, Any], seconds: float) -> Any:
    """The repaired sides are equal, so the discrepancy is the change in the side that was edited."""
    from exactbnp.proof.sympy_output import checked_sympy

    (left, right), (new_left, new_right) = claim.sides, Claim(found.lhs, found.rhs).sides
    change = ex.subtract(new_left, left) if found.rhs == claim.rhs else ex.subtract(right, new_right)
    form = closed_form(change, claim.integers, claim.hypotheses, symbols, seconds)
    return checked_sympy(change, symbols, claim.integers, claim.hypotheses) if form is None else form


def _attempt(
    kind: str, description: str, sides: Sequence[str], claim: Claim, bounds: list[str], seconds: float
) -> Repair | None:
    hypotheses = (*claim.hypotheses, *bounds)
    # An edit may take the claim past a limit, or leave it no points.
    with suppress(InputError):
        verdict = prove(sides[0], sides[1], claim.integers, hypotheses, seconds=seconds)
        if verdict and verdict.certificate is not None:
            return Repair(kind, description, sides[0], sides[1], hypotheses, (verdict.certificate,), verdict.conditions)
    return None


def _edited(claim: Claim, verdict: Verdict, seconds: float) -> Iterator[Repair]:
    evaluator, point = Evaluator(), {name: mpq(value) for name, value in (verdict.counterexample or {}).items()}

    def attempt(on_left: bool, edit: slips.Edit) -> Repair | None:
        # Most edits already fail at the counterexample. One that has no exact value there goes to the prover.
        try:
            wanted = verdict.rhs_value if on_left else verdict.lhs_value
            if isinstance(wanted, mpq) and evaluator.value(edit.expr, point) != wanted:
                return None
        except (Undefined, InputError):
            return None
        except NotExact:
            pass
        sides = (show(edit.expr), claim.rhs) if on_left else (claim.lhs, show(edit.expr))
        description = f"on the {'left' if on_left else 'right'}, {edit.description}"
        return _attempt(edit.kind, description, sides, claim, [], seconds)

    for side, on_left in zip(claim.sides, (True, False), strict=True):
        yield from slips.repaired(side, claim.integers, partial(attempt, on_left))


def _restricted(claim: Claim, verdict: Verdict, seconds: float) -> Iterator[Repair]:
    point = verdict.counterexample or {}
    bounds = [f"{name} >= {point[name] + 1}" for name in claim.integers]
    bounds += [f"{a} <= {b}" for a, b in permutations(claim.integers, 2) if point[a] > point[b]]
    for bound in bounds:
        if found := _attempt("range", f"the claim holds for {bound}", (claim.lhs, claim.rhs), claim, [bound], seconds):
            yield found
