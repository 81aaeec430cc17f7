"""The claims that an audit makes of a formula, one for each prior, and their proofs.

The left side is the quantity's statement about the process. V, the Stirling numbers and the probability of a partition
have none, so there it is the library's formula.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import sympy

from exactbnp.arithmetic.convert import full_text
from exactbnp.arithmetic.real import Real
from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.auditing.discrepancy import Change, Gap, gap_between_sides
from exactbnp.auditing.models import ALL_GIBBS, Model, has_large_numbers, numbers_of
from exactbnp.auditing.points import Point
from exactbnp.auditing.problem import IN_A_SAMPLE, Problem, calls
from exactbnp.auditing.repair_search import REFUSALS, verdict_within
from exactbnp.auditing.results import Certificate, Repair
from exactbnp.families import Family, declared_by
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.mixture import Mixture
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.conditions import poles
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.means import PLAIN
from exactbnp.proof.kernel.names import NAME
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.process import NOTATION
from exactbnp.proof.search.trees import counting_names
from exactbnp.proof.statement import Statement, state
from exactbnp.quantities.declaration import Needs
from exactbnp.sample import SymbolicSample


@dataclass(frozen=True)
class Proof:
    """That a formula is right. Without certificates it is false, with a `reason` and points to try as `hints`."""

    certificates: tuple[Certificate, ...] = ()
    conditions: tuple[str, ...] = ()
    reason: str = ""
    hints: tuple[Point, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.certificates)


def _has_formula(model: Model | None) -> bool:
    """A user's own function for V is never run on symbols, where it could take a wrong branch unseen."""
    if isinstance(model, Mixture):
        return all(_has_formula(prior) for _, prior in model.components)
    return declared_by(type(model)) is not None


def _claim_names(problem: Problem) -> dict[str, str]:
    """Before any data an audit has n individuals in j species. A claim about the process has n = 0, m draws and l."""
    return {"n": "m", "j": "l"} if problem.quantity.statistic and problem.quantity.needs is Needs.PRIOR else {}


def _audit_names(problem: Problem) -> dict[str, str]:
    return {theirs: ours for ours, theirs in _claim_names(problem).items() if ours in problem.integers}


def _renamed(text: str, names: Mapping[str, str]) -> str:
    return NAME.sub(lambda word: names.get(word[0], word[0]), text)


def _in_a_claim(problem: Problem, formula: Expr) -> Expr:
    """Under the claim's names. No index of a sum keeps one that means something to the process or the prior."""
    taken = {*problem.names, *PLAIN, "n", "j", "m"}

    def with_own_index(node: Expr) -> Expr | None:
        if not (isinstance(node, ex.Ranged) and node.index in taken):
            return None
        index = ex.fresh_name(node.index, taken | ex.free_names(node.body) | ex.indices(node))
        return replace(node, index=index, body=ex.substitute(node.body, {node.index: ex.Symbol(index)}))

    names = {old: ex.Symbol(new) for old, new in _claim_names(problem).items() if old in problem.integers}
    return ex.substitute(ex.rewrite(formula, with_own_index), names)


def truth_of(problem: Problem) -> str:
    """The left side of each claim, under the audit's names."""
    quantity, names = problem.quantity, {name: sympy.Symbol(name) for name in problem.names}
    if quantity.statistic:
        # A power is multiplied out only if it is a number.
        orders = filter(None, (re.fullmatch(r"(s) *==? *([0-9]+)", text) for text in problem.hypotheses))
        return _renamed(quantity.statistic, {order[1]: order[2] for order in orders})
    source = _any_member(problem.models.family if quantity.needs is Needs.ALPHA_AND_R else ALL_GIBBS)
    source = source.given(SymbolicSample(names["n"], names["j"])) if problem.has_sample else source
    (formula,) = quantity.values(source, [tuple(names[name] for name in quantity.indices)], None)
    return state(formula, "0", problem.integers).claim.lhs


def _any_member(family: Family) -> Any:
    symbols = list(map(sympy.Symbol, family.parameters))
    return Gibbs(symbols[0], GibbsV) if family is ALL_GIBBS else family.make(*symbols)


def _statement(problem: Problem, formula: Expr, model: Model, any_V: bool = False) -> Statement:
    """That the truth is the formula. With `any_V`, nothing is assumed of V but the Gibbs recursion."""
    names, known, truth = _claim_names(problem), problem.theory.declarations, truth_of(problem)
    sides = _renamed(truth, names), show(without_defaults(_in_a_claim(problem, formula), known))
    named = {"alpha", *NAME.findall(" ".join((*sides, *problem.hypotheses)))}
    fixed = {name: getattr(model, name) for name in problem.models.names if name in named}
    hypotheses = [_renamed(text, names) for text in problem.hypotheses]
    hypotheses += [f"{name} = {full_text(x)}" for name, x in fixed.items() if not isinstance(x, sympy.Symbol | Real)]
    hypotheses += ["n = 0"] if names else [IN_A_SAMPLE] if problem.has_sample else []
    whole = {name for name, each in problem.models.parameters.items() if each.whole}
    integers = [*(names.get(name, name) for name in problem.integers), *whole & counting_names(formula, True, known)]
    prior = ALL_GIBBS.name if any_V else model if isinstance(model, Prior) else None
    return state(*sides, integers, hypotheses, prior=prior, sequences=problem.equations)


def _ways(problem: Problem, formula: Expr, listed: Model | None) -> Iterator[Statement]:
    """Claims that each cover one listed prior, or else the family. The likeliest to be proved is first."""
    family = declared_by(type(listed)) if listed else problem.models.family
    model = listed if listed and family is None else _any_member(family or ALL_GIBBS)
    # A claim cannot fix a parameter that is 1/pi, or that has the name of a statistic. It is then only the wider.
    own = problem.narrowed(*(f"{name} = {x}" for name, x in numbers_of(listed).items() if name not in NOTATION))
    is_general = isinstance(model, Prior) and not _has_formula(model)
    if is_general or calls(formula, "V"):
        yield _statement(own, formula, model, any_V=True)
    if not is_general:
        pins = tuple(f"{name} =" for name in (family.parameters if family else ()))
        wide = replace(problem, hypotheses=tuple(text for text in problem.hypotheses if not text.startswith(pins)))
        order = [wide, own] if has_large_numbers(listed or problem.examples[0]) else [own, wide]
        yield from (_statement(each, formula, model) for each in order[: 1 + (wide != own)])


def _priors(problem: Problem) -> Sequence[Model | None]:
    return problem.examples if problem.models.listed else [None]


def _conditions(problem: Problem, claim: Claim) -> list[str]:
    """The user's sequences and the poles, under the audit's names."""
    points = Goal(ex.number(0), claim.region, claim.region, claim.theory)
    denominators = (_renamed(text, _audit_names(problem)) for text in poles(ex.call("+", *claim.sides), points))
    return [*(str(each) for each in claim.sequences if each.name != "V"), *denominators]


def proof(problem: Problem, formula: Expr, seconds: float) -> Proof:
    """That the formula is the quantity, by one certificate for each prior."""
    certificates, conditions, failures = list[Certificate](), list(problem.hypotheses), list[Verdict]()
    try:
        with suppress(OutOfTime), time_limit(seconds):
            for listed in _priors(problem):
                for statement in _ways(problem, formula, listed):
                    if (verdict := verdict_within(statement, seconds / 2)).certificate:
                        certificates.append(verdict.certificate)
                        conditions += _conditions(problem, statement.claim)
                        break
                    failures.append(verdict)
                else:
                    break
            else:
                return Proof(tuple(certificates), tuple(dict.fromkeys(conditions)))
    except REFUSALS as refusal:
        failures.append(Verdict("undecided", reason=str(refusal)))
    tick()
    names, points = _audit_names(problem), filter(None, (each.counterexample for each in failures))
    hints = (point | {ours: point[theirs] for theirs, ours in names.items()} for point in points)
    reasons = [each.reason for each in failures if each.status == "undecided"]
    return Proof(reason=reasons[-1] if reasons else "", hints=tuple(hints))


def discrepancy(problem: Problem, formula: Expr, repair: Repair | None, seconds: float) -> Gap | None:
    """Truth minus formula, as one expression for every prior."""
    with suppress(*REFUSALS):
        ways = [list(_ways(problem, formula, listed)) for listed in _priors(problem)]
        change = None
        if repair and repair.kind != "range":
            edit = ex.subtract(parse(repair.lhs, known=problem.theory.declarations), formula)
            change = Change(_in_a_claim(problem, edit), repair.certificates)
        names = _claim_names(problem)
        symbols = {names.get(name, name): problem.symbols.get(name, sympy.Symbol(name)) for name in problem.names}
        return gap_between_sides(ways, change, symbols, seconds)
    return None
