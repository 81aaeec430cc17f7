"""Prove a formula equal to the library's, or close their difference.

Either may be a part free of counts plus a sum over i of c(i) times a weight. Equal parts and equal weights suffice.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import sympy

from exactbnp.arithmetic.convert import full_text, is_fraction, to_sympy
from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.auditing.asking import REFUSALS, as_written, closed_form, shortest, shortest_form, verdict_on
from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.like_terms import ONE, ZERO, collected, factored, substituted, terms
from exactbnp.auditing.models import ALL_GIBBS, Model, Models
from exactbnp.auditing.points import Point
from exactbnp.auditing.problem import IN_A_SAMPLE, Problem, calls, relations_in
from exactbnp.auditing.results import Certificate
from exactbnp.errors import InputError
from exactbnp.families import declared_by
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.mixture import Mixture
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.conditions import poles
from exactbnp.proof.kernel.expression import Expr, is_call
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.search.trees import counting_names
from exactbnp.proof.statement import Statement, state
from exactbnp.sample import SymbolicSample

_I = ex.Symbol("i")


class _NotLinear(Exception):
    """The counts do not enter as one weighted sum."""


class _Weights(NamedTuple):
    """The sum of c(i) * weight over i = lower..upper."""

    weight: Expr
    lower: Expr
    upper: Expr

    @property
    def range(self) -> str:
        return f"{show(self.lower)} <= i <= {show(self.upper)}"


_NO_WEIGHTS = _Weights(ZERO, ONE, ZERO)


def _has_counts(expr: Expr) -> bool:
    return calls(expr, "c")


def _split(expr: Expr) -> tuple[Expr, _Weights]:
    """The part free of counts, and the rest."""
    parts = ex.children(expr)
    if not _has_counts(expr):
        return expr, _NO_WEIGHTS
    if isinstance(expr, ex.Sum) and not _has_counts(ex.add(expr.lower, expr.upper)):
        return _split_sum(expr)
    if is_call(expr, "c") and not _has_counts(parts[0]):
        return ZERO, _Weights(ONE, collected(parts[0]), collected(parts[0]))
    if is_call(expr, "+"):
        pairs = list(map(_split, parts))
        weighted = [weights for _, weights in pairs if weights is not _NO_WEIGHTS]
        if len({weights[1:] for weights in weighted}) == 1:
            total = ex.add(*(weights.weight for weights in weighted))
            return ex.add(*(free for free, _ in pairs)), weighted[0]._replace(weight=total)
    if is_call(expr, "*") and len(counted := list(filter(_has_counts, parts))) == 1:
        free, weights = _split(counted[0])
        others = [part for part in parts if part is not counted[0]]
        free = free if free == ZERO else ex.multiply(*others, free)
        return free, weights._replace(weight=ex.multiply(*others, weights.weight))
    raise _NotLinear


def _split_sum(expr: ex.Sum) -> tuple[Expr, _Weights]:
    # A name that the parser cannot make captures nothing.
    index = ex.Symbol(ex.fresh_name("#", ex.free_names(expr.body)))
    free, (weight, lower, upper) = _split(ex.substitute(expr.body, {expr.index: index}))

    def summed(body: Expr) -> Expr:
        name = ex.fresh_name(expr.index, ex.free_names(body))
        return ex.Sum(ex.substitute(body, {index.name: ex.Symbol(name)}), name, expr.lower, expr.upper)

    free = free if free == ZERO else summed(free)
    if index.name not in ex.free_names(ex.add(lower, upper)):
        return free, _Weights(summed(weight), lower, upper)
    # The count is c(slope * index + rest), so that argument can be the index instead.
    slope = terms(lower).get(index, 0)
    rest = collected(lower, ex.multiply(ex.number(-slope), index))
    if lower != upper or abs(slope) != 1 or index.name in ex.free_names(rest):
        raise _NotLinear
    weight = substituted(weight, {index.name: collected(ex.multiply(ex.number(slope), ex.subtract(_I, rest)))})
    first, last = (collected(ex.multiply(ex.number(slope), end), rest) for end in (expr.lower, expr.upper))
    return free, _Weights(weight, first, last) if slope > 0 else _Weights(weight, last, first)


@dataclass(frozen=True)
class Proof:
    """That a formula is the library's `reference`; false if it has no certificates. `hints` are points to try."""

    reference: str | None
    certificates: tuple[Certificate, ...] = ()
    conditions: tuple[str, ...] = ()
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


@dataclass(frozen=True)
class _Setting:
    """The problem under one model. With `any_V`, nothing is assumed of V but the Gibbs recursion."""

    problem: Problem
    model: Model
    any_V: bool
    seconds: float

    @cached_property
    def _prior(self) -> Prior | None:
        if not isinstance(self.model, Prior):
            return None
        return Gibbs(self.model.alpha, GibbsV) if self.any_V else self.model

    @cached_property
    def _values(self) -> dict[str, sympy.Expr]:
        sizes = {name: sympy.Symbol(name) for name in self.problem.integers} | _pinned(self.problem)
        return sizes | {name: to_sympy(getattr(self.model, name)) for name in self.problem.models.names}

    @cached_property
    def reference(self) -> Expr:
        """The library's formula."""
        problem, values = self.problem, self._values
        with interruptible():
            source: object = self._prior or self.model
            if self._prior and problem.has_sample:
                source = self._prior.given(SymbolicSample(values["n"], values["j"]))
            (formula,) = problem.quantity.values(
                source, [tuple(values[name] for name in problem.quantity.indices)], None
            )
            return state(formula, "0", problem.integers, problem.hypotheses).claim.sides[0]

    def statement(self, lhs: Expr, rhs: Expr = ZERO, bounds: Sequence[str] = ()) -> Statement:
        """What the model fixes becomes a hypothesis. n and j are integers only if they must be, which is quicker."""
        problem, known, both = self.problem, self.problem.theory.declarations, ex.add(lhs, rhs)
        hypotheses = [*problem.hypotheses, *bounds]
        named = ex.free_names(ex.add(both, *(each.difference for each in relations_in(hypotheses))))
        fixed = {name: x for name, x in self._values.items() if name in named - _pinned(problem).keys()}
        hypotheses += [f"{name} = {full_text(x)}" for name, x in fixed.items() if x != sympy.Symbol(name)]
        counting = counting_names(both, True, known) | ex.free_names(
            ex.add(*(r.difference for r in relations_in(hypotheses)))
        )
        integers = [*problem.quantity.indices, *(["i"] if bounds else [])]
        integers += [name for name, each in problem.models.parameters.items() if each.whole and name in counting]
        if problem.has_sample and (counting & {"n", "j"} or calls(both, "V")):
            integers, hypotheses = [*integers, "n", "j"], [*hypotheses, IN_A_SAMPLE, *(["i <= n"] if bounds else [])]
        sides = (show(without_defaults(side, known)) for side in (lhs, rhs))
        prior = self._prior if calls(both, "V") else None
        found = state(next(sides), next(sides), integers, hypotheses, prior=prior, sequences=problem.equations)
        return replace(found, symbols=dict(problem.symbols))

    def _prove(self, left: Expr, right: Expr, bounds: Sequence[str] = ()) -> Iterator[Verdict]:
        sample = (IN_A_SAMPLE, "i <= n") if bounds else ()
        if not Claim(
            "0", "0", (*self.problem.integers, "i"), (*self.problem.hypotheses, *bounds, *sample)
        ).region.is_empty:
            yield verdict_on(self.statement(left, right, bounds), self.seconds)

    def _prove_weights(self, ours: _Weights, theirs: _Weights) -> Iterator[Verdict]:
        yield from self._prove(ours.weight, theirs.weight, list(dict.fromkeys(["i >= 1", ours.range, theirs.range])))
        for one, other in ((ours, theirs), (theirs, ours)):
            for outside in (f"i < {show(other.lower)}", f"i > {show(other.upper)}"):
                yield from self._prove(one.weight, ZERO, ["i >= 1", one.range, outside])

    def verdicts(self, formula: Expr) -> Iterator[Verdict]:
        """The formula is the library's if all of these are proved."""
        try:
            (free, weights), (true_free, true_weights) = _split(formula), _split(self.reference)
        except _NotLinear:
            yield from self._prove(formula, self.reference)
        else:
            yield from self._prove(free, true_free)
            yield from self._prove_weights(weights, true_weights)

    def _closed(self, expr: Expr, bounds: Sequence[str] = ()) -> sympy.Expr | None:
        statement = self.statement(expr, ZERO, bounds)
        return closed_form(statement, statement.claim.sides[0], self.seconds)

    def difference(self, truth: Expr, formula: Expr) -> sympy.Expr | None:
        """truth - formula, with the sums of each part closed."""
        try:
            (free, weights), (true_free, true_weights) = _split(formula), _split(truth)
        except _NotLinear:
            return self._closed(ex.subtract(truth, formula))
        gap = sympy.S.Zero if free == true_free else self._closed(ex.subtract(true_free, free))
        if gap is None or weights == true_weights or all(self._prove_weights(weights, true_weights)):
            return gap
        change = ex.subtract(true_weights.weight, weights.weight)
        if weights[1:] != true_weights[1:] or (weight := self._closed(change, ["i >= 1", weights.range])) is None:
            return None
        i, count, lower, upper = (as_written(self.statement(x), x) for x in (_I, ex.call("c", _I), *weights[1:]))
        return gap + sympy.Sum(count * weight, (i, lower, upper))


def _has_formula(model: Model) -> bool:
    """A user's own function for V is never run on symbols, where it could take a wrong branch unseen."""
    if isinstance(model, Mixture):
        return all(_has_formula(prior) for _, prior in model.components)
    return not isinstance(model, Prior) or declared_by(type(model)) is not None


def _settings(problem: Problem, model: Model, formula: Expr, seconds: float) -> Iterator[_Setting]:
    """A formula in V is most easily proved for any V."""
    if calls(formula, "V") or not _has_formula(model):
        yield _Setting(problem, model, True, seconds)
    if _has_formula(model):
        yield _Setting(problem, model, False, seconds)


def _evidence(problem: Problem, reference: str | None, verdicts: list[Verdict]) -> Proof:
    """The range of one part is no condition of the whole, but its poles are."""
    claims = [verdict.claim for verdict in verdicts if verdict.claim]
    conditions = [*problem.hypotheses, *(str(each) for claim in claims for each in claim.sequences if each.name != "V")]
    conditions += (text for claim in claims for text in poles(claim.difference, claim.goal()))
    certificates = tuple(verdict.certificate for verdict in verdicts if verdict.certificate)
    return Proof(reference, certificates, tuple(dict.fromkeys(conditions)))


def proof(problem: Problem, formula: Expr, seconds: float) -> Proof:
    """That the formula is the quantity. If it is not proved, the counterexamples are only hints of where to look."""
    proved, hints, reference = list[Verdict](), list[Point](), None
    with suppress(OutOfTime, InputError), time_limit(seconds):
        for model in _symbolic_models(problem):
            for setting in _settings(problem, model, formula, seconds / 2):
                with suppress(*REFUSALS):
                    reference, verdicts = show(setting.reference), []
                    for verdict in setting.verdicts(formula):
                        verdicts.append(verdict)
                        if not verdict:
                            hints += filter(None, [verdict.counterexample])
                            break
                    else:
                        proved += verdicts
                        break
            else:
                break
        else:
            return _evidence(problem, reference, proved)
    tick()
    return Proof(reference, hints=tuple(hints))


def discrepancy(problem: Problem, formula: Expr, repaired: Expr | None, seconds: float) -> sympy.Expr | None:
    """Truth minus formula. One expression must serve every listed prior, so with several only a repair can give it."""
    first, *others = _symbolic_models(problem)
    *_, setting = _settings(problem, first, formula, seconds)
    any_prior = _Setting(
        replace(problem, models=Models(ALL_GIBBS)), Gibbs(sympy.Symbol("alpha"), GibbsV), True, seconds
    )
    gaps, is_plain = [], False
    with suppress(*REFUSALS):
        if repaired:
            change = factored(ex.subtract(repaired, formula))
            statement = (any_prior if others else setting).statement(change)
            gaps.append(gap := shortest_form(statement, statement.claim.sides[0], seconds))
            is_plain = gap is not None and not gap.is_Add and not gap.has(sympy.Sum)
        if not (others or is_plain):
            gaps.append(setting.difference(setting.reference, formula))
    return shortest(gaps)
