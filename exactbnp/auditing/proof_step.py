"""Prove a formula equal to the library's, or close their difference.

Either may be a part free of counts plus a sum over i of c(i) times a weight. Equal parts and equal weights suffice.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import sympy

from exactbnp.arithmetic.convert import is_fraction, to_sympy
from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.auditing import notation
from exactbnp.auditing.closing import closed_form, in_sympy, shortest, shortest_form
from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.like_terms import ONE, ZERO, collected, factored, substituted, terms
from exactbnp.auditing.models import ALL_GIBBS, Model
from exactbnp.auditing.points import Point
from exactbnp.auditing.problem import IN_A_SAMPLE, Problem, calls, follows, relations_in
from exactbnp.auditing.results import Proof
from exactbnp.errors import InputError, UndecidedError
from exactbnp.families import declared_by
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.expression import Expr, is_call
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.prover import prove
from exactbnp.proof.search.trees import counting_names
from exactbnp.proof.statement import Statement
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
    """The problem under one model. With `free_V`, nothing is assumed of V."""

    problem: Problem
    model: Model
    free_V: bool
    seconds: float

    @cached_property
    def _values(self) -> dict[str, sympy.Expr]:
        sizes = {name: sympy.Symbol(name) for name in self.problem.integers} | _pinned(self.problem)
        return sizes | {name: to_sympy(getattr(self.model, name)) for name in self.problem.models.names}

    @cached_property
    def _fixed(self) -> dict[str, Expr]:
        return {name: self._read(x, ()) for name, x in self._values.items() if x != sympy.Symbol(name)}

    @cached_property
    def _hypotheses(self) -> tuple[str, ...]:
        found = []
        for text in self.problem.hypotheses:
            fixed = [(ex.substitute(difference, self._fixed), sign) for difference, sign in relations_in([text])]
            if any(ex.free_names(difference) & self._fixed.keys() for difference, _ in relations_in([text])):
                found += [f"{show(difference)} {sign} 0" for difference, sign in fixed if ex.free_names(difference)]
            else:
                found.append(text)
        return tuple(found)

    def _read(self, formula: sympy.Expr, hypotheses: Sequence[str]) -> Expr:
        return notation.read(formula, self.problem.quantity.indices, hypotheses).claim.sides[0]

    @cached_property
    def reference(self) -> Expr:
        """The library's formula."""
        model, values = self.model, self._values
        with interruptible():
            if isinstance(model, Prior) and self.free_V:
                model = Gibbs(model.alpha, GibbsV)
            posterior = self.problem.has_sample and isinstance(model, Prior)
            source = model.given(SymbolicSample(values["n"], values["j"])) if posterior else model  # type: ignore[union-attr]
            cell = tuple(values[name] for name in self.problem.quantity.indices)
            return self._read(self.problem.quantity.values(source, [cell], None)[0], self._hypotheses)

    def specialised(self, expr: Expr) -> Expr:
        """With the fixed values put in, and the prior's own V wherever 1 <= j <= n is seen to hold."""
        # Putting each name for itself renames any index that could capture it.
        expr = ex.substitute(expr, {name: ex.Symbol(name) for name in (*self.problem.names, "i")} | self._fixed)
        if self.free_V or not isinstance(self.model, Prior) or not calls(expr, "V"):
            return expr
        coefficient = self._read(self.model.V(*sympy.symbols("n j")), ())

        def inlined(node: Expr, integers: tuple[str, ...], bounds: tuple[str, ...]) -> Expr:
            if isinstance(node, ex.Sum):
                if node.index in integers:
                    return node
                within = f"{show(node.lower)} <= {node.index} <= {show(node.upper)}"
                body = inlined(node.body, (*integers, node.index), (*bounds, within))
                return ex.Sum(body, node.index, node.lower, node.upper)
            parts = [inlined(child, integers, bounds) for child in ex.children(node)]
            if is_call(node, "V") and follows(f"1 <= {show(parts[1])} <= {show(parts[0])}", integers, bounds):
                return ex.substitute(coefficient, dict(zip("nj", parts, strict=True)))
            return ex.with_children(node, parts)

        sample = [IN_A_SAMPLE] if self.problem.has_sample else []
        return inlined(expr, self.problem.integers, (*self._hypotheses, *sample))

    def statement(self, lhs: Expr, rhs: Expr = ZERO, bounds: Sequence[str] = ()) -> Statement:
        """n and j are integers only where they must be, because a proof is quicker without."""
        problem, hypotheses = self.problem, [*self._hypotheses, *bounds]
        integers = [name for name in problem.quantity.indices if name not in self._fixed] + (["i"] if bounds else [])
        counting = counting_names(ex.add(lhs, rhs), factorials=True)
        integers += [name for name, each in problem.models.parameters.items() if each.whole and name in counting]
        counting |= ex.free_names(ex.add(*(each.difference for each in relations_in(hypotheses))))
        if problem.has_sample and counting & {"n", "j"}:
            integers, hypotheses = [*integers, "n", "j"], [*hypotheses, IN_A_SAMPLE, *(["i <= n"] if bounds else [])]
        return Statement(Claim(show(lhs), show(rhs), tuple(integers), tuple(hypotheses)), dict(problem.symbols))

    def _prove(self, left: Expr, right: Expr, bounds: Sequence[str] = ()) -> Iterator[Verdict]:
        claim = self.statement(left, right, bounds).claim
        if not (bounds and claim.region.is_empty):
            yield prove(claim.lhs, claim.rhs, claim.integers, claim.hypotheses, seconds=self.seconds)

    def _prove_weights(self, ours: _Weights, theirs: _Weights) -> Iterator[Verdict]:
        yield from self._prove(ours.weight, theirs.weight, list(dict.fromkeys(["i >= 1", ours.range, theirs.range])))
        for one, other in ((ours, theirs), (theirs, ours)):
            for outside in (f"i < {show(other.lower)}", f"i > {show(other.upper)}"):
                yield from self._prove(one.weight, ZERO, ["i >= 1", one.range, outside])

    def verdicts(self, formula: Expr) -> Iterator[Verdict]:
        """The formula is the library's if all of these are proved."""
        formula = self.specialised(formula)
        try:
            (free, weights), (true_free, true_weights) = _split(formula), _split(self.reference)
        except _NotLinear:
            yield from self._prove(formula, self.reference)
        else:
            yield from self._prove(free, true_free)
            yield from self._prove_weights(weights, true_weights)

    def _closed(self, expr: Expr, bounds: Sequence[str] = ()) -> sympy.Expr | None:
        return closed_form(self.statement(expr, ZERO, bounds), expr, self.seconds)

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
        i, count, lower, upper = (in_sympy(self.statement(x), x) for x in (_I, ex.call("c", _I), *weights[1:]))
        return gap + sympy.Sum(count * weight, (i, lower, upper))


def _settings(problem: Problem, model: Model, formula: Expr, seconds: float) -> Iterator[_Setting]:
    """A formula in V is most easily proved for any V. A user's own function for V is never run on symbols."""
    has_formula = not isinstance(model, Prior) or declared_by(type(model)) is not None
    if calls(formula, "V") or not has_formula:
        yield _Setting(problem, model, True, seconds)
    if has_formula:
        yield _Setting(problem, model, False, seconds)


def proof(problem: Problem, formula: Expr, seconds: float) -> Proof:
    """That the formula is the quantity. If it is not proved, the counterexamples are only hints of where to look."""
    proved, hints, reference = list[Verdict](), list[Point](), None
    with suppress(OutOfTime, InputError), time_limit(seconds):
        for model in _symbolic_models(problem):
            for setting in _settings(problem, model, formula, seconds / 2):
                with suppress(InputError, Stuck):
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
            return Proof.of(proved, reference, problem.hypotheses)
    tick()
    return Proof(reference, hints=tuple(hints))


def discrepancy(problem: Problem, formula: Expr, repaired: Expr | None, seconds: float) -> sympy.Expr | None:
    """Truth minus formula. One expression must serve every listed prior, so with several only a repair can give it."""
    first, *others = _symbolic_models(problem)
    *_, setting = _settings(problem, first, formula, seconds)
    fixed, change, gaps = (lambda expr: expr) if others else setting.specialised, None, []
    with suppress(InputError, UndecidedError, Stuck):
        if repaired:
            change = factored(fixed(ex.subtract(repaired, formula)))
            gaps.append(shortest_form(setting.statement(change), change, seconds))
        if not others and (not gaps or gaps[0] is None or (change and is_call(change, "+"))):
            gaps.append(setting.difference(setting.reference, fixed(formula)))
    return shortest(gaps)
