"""The claims that an audit makes of a formula, one for each prior, and their proofs.

The left side is the quantity's statement about the process. V, the Stirling numbers and the probability of a partition
have none, so there it is the library's formula.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import sympy

from exactbnp.arithmetic.convert import full_text, is_fraction, to_sympy
from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.auditing.discrepancy import Change, Gap, gap_between_sides
from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.like_terms import ONE, terms
from exactbnp.auditing.models import ALL_GIBBS, Model, has_large_numbers, numbers_of
from exactbnp.auditing.points import Point
from exactbnp.auditing.problem import IN_A_SAMPLE, Problem, calls, relations_in
from exactbnp.auditing.repair_search import REFUSALS, verdict_within
from exactbnp.auditing.results import Certificate, Repair
from exactbnp.families import declared_by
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
from exactbnp.proof.search.trees import counting_names
from exactbnp.proof.statement import Statement, state
from exactbnp.quantities.declaration import Needs
from exactbnp.sample import SymbolicSample


@dataclass(frozen=True)
class Proof:
    """That a formula equals `truth`. Without certificates it is false, with a `reason` and points to try as `hints`."""

    truth: str = ""
    certificates: tuple[Certificate, ...] = ()
    conditions: tuple[str, ...] = ()
    reason: str = ""
    hints: tuple[Point, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.certificates)


def _pinned(problem: Problem) -> dict[str, sympy.Expr]:
    """The parameters, and the order of a moment, that a hypothesis such as alpha = 0 fixes."""
    found = {}
    for difference, sign in problem.relations:
        multiples = terms(difference)
        constant = multiples.pop(ONE, 0)
        for name in (*problem.models.parameters, "s") if sign == "==" and len(multiples) == 1 else ():
            if ex.Symbol(name) in multiples:
                found[name] = to_sympy(-constant / multiples[ex.Symbol(name)])
    return found


def _with_symbols_for_constants(prior: Model) -> Model:
    """The prover knows nothing of a parameter such as 1/pi."""
    family = declared_by(type(prior))
    if family is None or not isinstance(prior, Prior):
        return prior
    return family.make(**{name: x if is_fraction(x) else sympy.Symbol(name) for name, x in prior.parameters.items()})


def _symbolic_models(problem: Problem) -> list[Model]:
    """What a proof must cover: each listed prior, or the family with symbols for its parameters."""
    if problem.models.listed:
        return list(map(_with_symbols_for_constants, problem.examples))
    family, pinned = problem.models.family, _pinned(problem)
    values = {name: pinned.get(name, sympy.Symbol(name)) for name in family.parameters}
    return [Gibbs(values["alpha"], GibbsV) if family is ALL_GIBBS else family.make(**values)]


def _has_formula(model: Model) -> bool:
    """A user's own function for V is never run on symbols, where it could take a wrong branch unseen."""
    if isinstance(model, Mixture):
        return all(_has_formula(prior) for _, prior in model.components)
    return not isinstance(model, Prior) or declared_by(type(model)) is not None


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


@dataclass(frozen=True)
class _Setting:
    """The problem under one model. With `any_V`, nothing is assumed of V but the Gibbs recursion."""

    problem: Problem
    model: Model
    any_V: bool = False

    @cached_property
    def _values(self) -> dict[str, sympy.Expr]:
        sizes = {name: sympy.Symbol(name) for name in self.problem.integers} | _pinned(self.problem)
        return sizes | {name: to_sympy(getattr(self.model, name)) for name in self.problem.models.names}

    @cached_property
    def truth(self) -> str:
        problem, values = self.problem, self._values
        if statement := problem.quantity.statistic:
            return _renamed(statement, {"s": full_text(values["s"])} if "s" in values else {})
        with interruptible():
            source: object = self.model
            if isinstance(self.model, Prior):
                prior = Gibbs(self.model.alpha, GibbsV) if self.any_V else self.model
                source = prior.given(SymbolicSample(values["n"], values["j"])) if problem.has_sample else prior
            cell = tuple(values[name] for name in problem.quantity.indices)
            (formula,) = problem.quantity.values(source, [cell], None)
            return state(formula, "0", problem.integers, problem.hypotheses).claim.lhs

    def statement(self, formula: Expr) -> Statement:
        """That the truth is the formula. What the model fixes becomes a hypothesis."""
        problem, names, known = self.problem, _claim_names(self.problem), self.problem.theory.declarations
        lhs, rhs = _renamed(self.truth, names), _in_a_claim(problem, formula)
        has_v = bool(problem.quantity.statistic) or calls(formula, "V") or "V" in NAME.findall(lhs)
        named = ex.free_names(ex.add(formula, *(each.difference for each in relations_in(problem.hypotheses))))
        named |= {*NAME.findall(lhs), *(["alpha"] if has_v and self.any_V else [])}
        fixed = {name: x for name, x in self._values.items() if name in named - _pinned(problem).keys()}
        hypotheses = [*(_renamed(text, names) for text in problem.hypotheses)]
        hypotheses += [f"{name} = {full_text(x)}" for name, x in fixed.items() if x != sympy.Symbol(name)]
        hypotheses += ["n = 0"] if names else [IN_A_SAMPLE] if problem.has_sample else []
        integers = [names.get(name, name) for name in problem.integers]
        counting = counting_names(formula, True, known)
        integers += [name for name, each in problem.models.parameters.items() if each.whole and name in counting]
        prior = None if not has_v else ALL_GIBBS.name if self.any_V else self.model
        written = show(without_defaults(rhs, known))
        return state(lhs, written, integers, hypotheses, prior=prior, sequences=problem.equations)


def _settings(problem: Problem, model: Model, formula: Expr) -> Iterator[_Setting]:
    """Claims that each cover the model, the likeliest to be proved first. One in V is easiest for any V."""
    if calls(formula, "V") or not _has_formula(model):
        yield _Setting(problem, model, any_V=True)
    own, family = [_Setting(problem, model)] if _has_formula(model) else [], declared_by(type(model))
    if family is None or not (numbers := numbers_of(model)):
        yield from own
        return
    hypotheses = tuple(text for text in problem.hypotheses if numbers.keys().isdisjoint(NAME.findall(text)))
    named = _Setting(replace(problem, hypotheses=hypotheses), family.make(*map(sympy.Symbol, family.parameters)))
    yield from [named, *own] if has_large_numbers(model) else [*own, named]


def _conditions(problem: Problem, claim: Claim) -> list[str]:
    """The user's sequences and the poles, under the audit's names."""
    points = Goal(ex.number(0), claim.region, claim.region, claim.theory)
    denominators = (_renamed(text, _audit_names(problem)) for text in poles(ex.call("+", *claim.sides), points))
    return [*(str(each) for each in claim.sequences if each.name != "V"), *denominators]


def proof(problem: Problem, formula: Expr, seconds: float) -> Proof:
    """That the formula is the quantity, by one certificate for each prior."""
    certificates, conditions, failures, truth = list[Certificate](), list(problem.hypotheses), list[Verdict](), ""
    with suppress(OutOfTime), time_limit(seconds):
        for model in _symbolic_models(problem):
            for setting in _settings(problem, model, formula):
                try:
                    verdict, truth = verdict_within(setting.statement(formula), seconds / 2), setting.truth
                except REFUSALS as refusal:
                    verdict = Verdict("undecided", reason=str(refusal))
                if verdict.certificate and verdict.claim:
                    certificates.append(verdict.certificate)
                    conditions += _conditions(problem, verdict.claim)
                    break
                failures.append(verdict)
            else:
                break
        else:
            return Proof(truth, tuple(certificates), tuple(dict.fromkeys(conditions)))
    tick()
    names, points = _audit_names(problem), filter(None, (each.counterexample for each in failures))
    hints = (point | {ours: point[theirs] for theirs, ours in names.items()} for point in points)
    reasons = [each.reason for each in failures if each.status == "undecided"]
    return Proof(reason=reasons[-1] if reasons else "", hints=tuple(hints))


def discrepancy(problem: Problem, formula: Expr, repair: Repair | None, seconds: float) -> Gap | None:
    """Truth minus formula, as one expression for every prior."""
    with suppress(*REFUSALS):
        settings = (_settings(problem, model, formula) for model in _symbolic_models(problem))
        ways = [[setting.statement(formula) for setting in each] for each in settings]
        change = None
        if repair and repair.kind != "range":
            edit = ex.subtract(parse(repair.lhs, known=problem.theory.declarations), formula)
            change = Change(_in_a_claim(problem, edit), repair.certificates)
        names = _claim_names(problem)
        symbols = {names.get(name, name): problem.symbols.get(name, sympy.Symbol(name)) for name in problem.names}
        return gap_between_sides(ways, change, symbols, seconds)
    return None
