"""Trials where a formula changes its nature, as binomial(m, 40) does at m = 40, or c(9) with a species of size 9."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, product
from random import Random

from gmpy2 import mpq

from exactbnp.auditing.like_terms import ONE, ZERO, collected, is_polynomial
from exactbnp.auditing.models import Model
from exactbnp.auditing.points import NO_VALUE, Point
from exactbnp.auditing.problem import Problem, calls, relations_in
from exactbnp.auditing.trials import MAX_SIZE, Trial, is_possible, trials_near
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import Relation, parse
from exactbnp.sample import Sample

_LARGEST_SPECIES = parse("n - j + 1")
_COMBINATIONS = 60
_START = {"n": 3, "j": 2, "m": 3}


def _at_the_limits(expr: Expr) -> Iterator[Expr]:
    """Each call, and each sum or product without its body. Within one, the index stands at either limit."""
    if isinstance(expr, ex.Ranged):
        yield ex.call("Sum", expr.upper, expr.lower)
        for part in dict.fromkeys(_at_the_limits(expr.body)):
            yield from (ex.substitute(part, {expr.index: end}) for end in (expr.lower, expr.upper))
    elif isinstance(expr, ex.Call) and expr.head != "+":
        yield expr
    for child in (expr.lower, expr.upper) if isinstance(expr, ex.Ranged) else ex.children(expr):
        yield from _at_the_limits(child)


def _switches(part: Expr, reals: set[str]) -> list[Expr]:
    """The values whose sign decides whether this part is zero, has a pole or takes another form."""
    first, *others = found = list(ex.children(part))
    if ex.is_call(part, "c"):
        return [ex.subtract(_LARGEST_SPECIES, first)]
    if ex.is_call(part, "floor") or (ex.is_call(part, "^") and collected(first) == ZERO):
        return found
    if ex.is_call(part, "grf"):
        found.append(ex.add(first, ex.multiply(*others)))
    elif ex.is_call(part, "*"):
        found = [factor for factor in found if ex.is_call(factor, "+") and is_polynomial(factor)]
    elif others:
        found.append(ex.add(first, others[0]) if ex.is_call(part, "rf") else ex.subtract(first, others[0]))
    # But for those two, a formula is smooth in a real parameter, so its special values can show only a pole.
    return [each for each in found if calls(each, "floor") or reals.isdisjoint(ex.free_names(each))]


def _is_new(switch: Expr, tried: list[Trial]) -> bool:
    """Whether the trials so far have stayed on one side of it."""
    signs = set()
    for trial in tried[:: len(tried) // 40 + 1]:
        with suppress(*NO_VALUE):
            signs.add(trial.value(switch) >= 1)
    return len(signs) < 2


class TurningPoints:
    """`needed` lie on either side of each switch that the trials so far have not crossed."""

    def __init__(self, problem: Problem, formula: Expr, tried: list[Trial]) -> None:
        on_counts = (each.difference for each in problem.relations if calls(each.difference, "c"))
        whole = ex.add(formula, *(ex.call("floor", each) for each in on_counts))  # as if each were a switch
        self.problem, self.parts, self.far = problem, list(dict.fromkeys(_at_the_limits(whole))), list[Expr]()
        reals = set(problem.models.names) - {name for name, each in problem.models.parameters.items() if each.whole}
        self.needed: list[Trial] = []
        switches = (collected(each) for part in self.parts for each in _switches(part, reals))
        # A switch and its negative are the same.
        for switch in dict.fromkeys(max(each, collected(ex.negate(each)), key=show) for each in switches):
            if ex.free_names(switch) and not calls(switch, "c", "V") and _is_new(switch, tried):
                crossing = [trials_near(problem, problem.every_model, _start(problem), each) for each in _sides(switch)]
                self.needed += chain(*crossing)
                self.far += [switch] if crossing[0] and not crossing[0][0].is_small else []

    def combined(self) -> Iterator[Trial]:
        """Past several switches at once, under any model, and with species of the sizes that the formula names."""
        problem, draw = self.problem, Random(0)
        plain = (text for text in problem.hypotheses if not any(calls(r.difference, "c") for r in relations_in([text])))
        free = replace(problem, hypotheses=tuple(plain))
        sizes = [ex.children(part)[0] for part in self.parts if ex.is_call(part, "c")]
        counting = (part for part in self.parts if not ex.is_call(part, "*", "c") and calls(part, "c"))
        numbers = {abs(int(node.value)) for each in counting for node in ex.walk(each) if isinstance(node, ex.Number)}
        counts = [0, 1, 2, *sorted(x + step for x in numbers if x > 2 for step in (0, 1))]
        largest = max((trial.size for trial in self.needed if trial.size < MAX_SIZE // 10), default=0)
        for turn in range(_COMBINATIONS if self.far or sizes else 0):
            choices = [0, 1, 2, 3, 4] if turn % 2 else [3, largest + 1, 2 * largest + 2, 3 * largest + 5]
            start = {name: mpq(draw.choice(choices)) for name in problem.integers}
            # Even turns start far out. Odd ones go to a few of the switches, and at first exactly onto them.
            some = draw.sample(self.far, min(len(self.far), draw.choice((2, 2, 3, 9)))) if turn % 2 else []
            relations = [draw.choice(_sides(switch)[: 1 if turn < _COMBINATIONS / 4 else 3]) for switch in some]
            models = draw.sample(problem.every_model, len(problem.every_model))
            for trial in trials_near(free, models, start, *relations)[:1]:
                trial = replace(trial, problem=problem)
                yield from filter(is_possible, [trial])
                yield from _with_counts(trial, {size: draw.choice(counts[turn % 2 :]) for size in sizes}, models)


def _sides(switch: Expr) -> list[Relation]:
    """At 0, at 1, past 1; at -1, and below that."""
    above, below = ex.subtract(switch, ONE), ex.negate(ex.add(switch, ONE))
    return [Relation(switch, "=="), *(Relation(side, sign) for side in (above, below) for sign in ("==", ">"))]


def _with_counts(trial: Trial, counts: Mapping[Expr, int], models: Iterable[Model]) -> list[Trial]:
    """The trial with so many species of each of these sizes, under the first model that allows it."""
    with suppress(*NO_VALUE):
        named = {trial.evaluator.whole(trial.value(size)): count for size, count in counts.items()}
        if trial.sample and named:
            frequencies = {**trial.sample.frequencies, **{size: c for size, c in named.items() if 0 < size <= MAX_SIZE}}
            changed = trial.with_sample(Sample.from_frequencies(frequencies))
            return list(islice(filter(is_possible, map(changed.under, (trial.model, *models))), 1))
    return []


def at_numbers(problem: Problem, numbers: Iterable[int]) -> list[Trial]:
    """With each integer in turn at and just past each of the numbers."""
    names: list[Expr] = [*map(ex.Symbol, problem.integers), *([_LARGEST_SPECIES] if problem.has_sample else [])]
    models = problem.every_model
    places = product(names, {number + step for number in numbers for step in (0, 1)})
    equations = (Relation(ex.subtract(name, ex.number(number)), "==") for name, number in places)
    return [trial for equation in equations for trial in trials_near(problem, models, _start(problem), equation)]


def at_counterexample(problem: Problem, point: Point) -> list[Trial]:
    """Where the prover saw the sides differ. Its point may belong to no prior, and has counts such as c(2) or none."""
    sizes = {name: mpq(x) for name, x in point.items() if name in problem.integers and x >= 0 and x % 1 == 0}
    parameters = {name: mpq(x) for name, x in point.items() if name in problem.models.parameters}
    start, models = _start(problem) | sizes, problem.every_model
    found = trials_near(problem, models, start) + trials_near(problem, models, start | parameters)
    if counts := {int(name[2:-1]): c for name, c in point.items() if name.startswith("c(")}:
        found = [trial.with_sample(Sample.from_frequencies(counts)) for trial in found]
    others = (trial.under(model) for trial in found for model in problem.examples)
    return list(filter(is_possible, [*found, *others]))


def _start(problem: Problem) -> Point:
    return {name: mpq(_START.get(name, 1)) for name in problem.integers}
