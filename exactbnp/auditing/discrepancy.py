"""The difference of the two sides of a false claim: proved, and read back from sympy."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import sympy

from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.like_terms import factored, substituted
from exactbnp.auditing.repair_search import REFUSALS, verdict_within
from exactbnp.auditing.results import Certificate
from exactbnp.proof.derivation.derive import closed_form_of
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, time_limit
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.counts import has_counts
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, parse
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_input import SympyReader
from exactbnp.proof.sympy_output import checked_sympy
from exactbnp.theorems.closed_forms import of_the_process

Symbols = Mapping[str, sympy.Symbol]
# For each prior, the ways to state one claim. A proof of any of them will do.
Ways = Sequence[Sequence[Statement]]


class Gap(NamedTuple):
    formula: sympy.Expr
    certificates: tuple[Certificate, ...]


class Change(NamedTuple):
    """What a repair adds to the right side, or takes from the left; and the repair's proofs."""

    formula: Expr
    certificates: tuple[Certificate, ...]


def gap_between_sides(ways: Ways, change: Change | None, symbols: Symbols, seconds: float) -> Gap | None:
    """lhs - rhs: the change that a repair makes, or what `derive` finds, whichever is shorter."""
    statement, gaps = ways[0][0], list[Gap]()
    with suppress(*REFUSALS):
        gaps += [_of_change(ways, change, symbols, seconds)] if change else []
    # What is derived under one prior is no formula for another. About the process it is dear, and seldom shorter.
    if len(ways) == 1 and not (gaps and isinstance(statement.claim, ProcessClaim)):
        with suppress(*REFUSALS, OutOfTime), time_limit(seconds):
            gaps += filter(None, [_derived(statement, symbols, seconds)])
    return min(gaps, key=lambda gap: sympy.count_ops(gap.formula), default=None)


def _gap_is(statement: Statement, formula: Expr | sympy.Expr) -> Statement:
    claim = statement.claim
    written = formula if isinstance(formula, Expr) else SympyReader().read(formula)
    rhs = show(without_defaults(written, claim.theory.declarations))
    return replace(statement, claim=replace(claim, lhs=f"{claim.lhs} - ({claim.rhs})", rhs=rhs))


def _in_sympy(claim: Claim, formula: Expr, symbols: Symbols) -> sympy.Expr:
    """Raises UndecidedError if sympy would change its value."""
    with interruptible():
        return checked_sympy(formula, symbols, claim.integers, claim.hypotheses, claim.sequences)


def _of_change(ways: Ways, change: Change, symbols: Symbols, seconds: float) -> Gap:
    claim = ways[0][0].claim
    # A repair has been through text, which orders its factors. So that like terms cancel, all of them go through it.
    written = factored(substituted(parse(show(change.formula), 4 * MAX_CHARACTERS, claim.theory.declarations), {}))
    forms = [written]
    with suppress(*REFUSALS):
        forms[:0] = filter(None, [_closed(ways, written, seconds)])
    for form in forms:
        if certificates := _proofs(ways, form, seconds):
            return Gap(_in_sympy(claim, form, symbols), certificates)
    # A stray term may be one that the prover cannot take, and the proof without it says what it is worth.
    return Gap(_in_sympy(claim, written, symbols), change.certificates)


def _closed(ways: Ways, change: Expr, seconds: float, within: ex.Sum | None = None) -> Expr | None:
    """Without its sums, or else shorter. With several priors, only what they share may be used."""
    first, sums = ways[0][0], [node for node in ex.walk(change) if isinstance(node, ex.Sum)]
    # Counts may be anything, so a sum over them closes only against another. A lone one has its terms closed.
    if len(counted := list(filter(has_counts, sums))) == 1:
        body = None if within else _closed(ways, counted[0].body, seconds, counted[0])
        return body and ex.rewrite(change, lambda x: ex.replaced(x, [0], body) if x == counted[0] else None)
    if not (sums or within or ex.is_call(change, "+")):
        return None
    hypotheses = tuple(text for text in first.claim.hypotheses if all(text in way[0].claim.hypotheses for way in ways))
    sequences = tuple(each for each in first.claim.sequences if all(each in way[0].claim.sequences for way in ways))
    integers = tuple(dict.fromkeys([*first.claim.integers, *([within.index] if within else [])]))
    hypotheses += (f"{show(within.lower)} <= {within.index} <= {show(within.upper)}",) if within else ()
    plain = Claim(show(without_defaults(change, first.claim.theory.declarations)), "0", integers, hypotheses, sequences)
    found = closed_form_of(replace(first, claim=plain), seconds)
    if not (found and found.certificate) or isinstance(found.closed_form, sympy.Piecewise):
        return None
    closed = parse(found.certificate["rhs"], known=plain.theory.declarations)
    return closed if sums or closed.nodes < change.nodes else None


def _proofs(ways: Ways, gap: Expr, seconds: float) -> tuple[Certificate, ...]:
    """One for each prior, or none."""
    certificates = []
    for way in ways:
        verdicts = (verdict_within(_gap_is(statement, gap), seconds) for statement in way)
        if (certificate := next(filter(None, (verdict.certificate for verdict in verdicts)), None)) is None:
            return ()
        certificates.append(certificate)
    return tuple(certificates)


def _derived(statement: Statement, symbols: Symbols, seconds: float) -> Gap | None:
    claim, equal_to = statement.claim, partial(_gap_is, replace(statement, symbols={}))
    if not isinstance(claim, ProcessClaim):
        closed = closed_form_of(replace(equal_to(ex.number(0)), symbols=dict(symbols)), seconds)
        return Gap(closed.closed_form, (closed.certificate,)) if closed and closed.certificate else None
    if (certificate := of_the_process(equal_to(ex.number(0)), equal_to, seconds).certificate) is None:
        return None
    return Gap(_in_sympy(claim, parse(certificate["rhs"], known=claim.theory.declarations), symbols), (certificate,))
