"""Trials where a formula changes its nature, as binomial(m, 40) does at m = 40, or c(9) with a species of size 9."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product

from gmpy2 import mpq

from exactbnp.auditing.like_terms import ONE, ZERO, collected
from exactbnp.auditing.models import Model
from exactbnp.auditing.points import NO_VALUE, Point
from exactbnp.auditing.problem import Problem, calls
from exactbnp.auditing.trials import MAX_SIZE, THOROUGH, Trial, is_possible, trials_near
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.parser import Relation, parse
from exactbnp.sample import Sample

_LARGEST_SPECIES = parse("n - j + 1")
_START = {"n": 3, "j": 2, "m": 3}


def _at_the_limits(expr: Expr) -> Iterator[Expr]:
    """Each call, and each sum without its body. Within a sum, the index stands at either limit."""
    if isinstance(expr, ex.Sum):
        yield ex.call("Sum", expr.upper, expr.lower)
        for part in dict.fromkeys(_at_the_limits(expr.body)):
            yield from (ex.substitute(part, {expr.index: end}) for end in (expr.lower, expr.upper))
    elif isinstance(expr, ex.Call) and expr.head not in ("+", "*"):
        yield expr
    for child in (expr.lower, expr.upper) if isinstance(expr, ex.Sum) else ex.children(expr):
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
    elif others and not ex.is_call(part, "^"):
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


def _with_counts(trial: Trial, parts: Iterable[Expr], count: int) -> Iterator[Trial]:
    """The trial with `count` more species of each size that the formula names."""
    sizes = {1, 2}
    for part in (part for part in parts if ex.is_call(part, "c")):
        with suppress(*NO_VALUE):
            sizes.add(trial.evaluator.whole(trial.value(ex.children(part)[0])))
    if trial.sample is not None:
        more = {size: trial.c(size) + count for size in sizes if 0 < size <= MAX_SIZE}
        sample = Sample.from_frequencies({**trial.sample.frequencies, **more})
        point = trial.point | {"n": sample.n, "j": sample.j}
        trials = (Trial(trial.problem, model, sample, point) for model in (trial.model, *trial.problem.every_model))
        yield from list(filter(is_possible, trials))[:1]


def at_turning_points(problem: Problem, formula: Expr, tried: list[Trial]) -> list[Trial]:
    """On either side of each switch that `tried` has not crossed, and past all of them at once."""
    parts = list(dict.fromkeys(_at_the_limits(ex.add(formula, *(each.difference for each in problem.relations)))))
    reals = set(problem.models.names) - {name for name, each in problem.models.parameters.items() if each.whole}
    switches = dict.fromkeys(collected(switch) for part in parts for switch in _switches(part, reals))
    models, start = problem.every_model, _start(problem)
    found: list[Trial] = []
    far: list[Expr] = []
    for switch in switches:
        if ex.free_names(switch) and not calls(switch, "c", "V") and _is_new(switch, tried):
            sides = [(switch, "=="), (ex.subtract(switch, ONE), "=="), (ex.add(switch, ONE), "==")]
            sides += [(ex.subtract(switch, ONE), ">"), (ex.negate(ex.add(switch, ONE)), ">")]
            crossing = [trials_near(problem, models, start, Relation(*side)) for side in sides]
            found += (trial for trials in crossing for trial in trials)
            far += [switch] if crossing[0] and crossing[0][0].size > THOROUGH[1] else []
    for signs in product(("==", ">"), repeat=len(far[:3])) if len(far) > 1 else ():
        found += trials_near(problem, models, start, *map(Relation, far, signs))
    if calls(formula, "c") or any(calls(each.difference, "c") for each in problem.relations):
        counted = [ex.children(part) for part in parts if calls(ex.add(*ex.children(part)), "c")]
        numbers = (node.value for args in counted for node in ex.walk(ex.add(*args)) if isinstance(node, ex.Number))
        counts = {1, 2, 7} | {int(abs(number)) + step for number in numbers for step in (0, 1)} - {0}
        bases = [*trials_near(problem, models, start)[:1], *sorted(found, key=lambda trial: -trial.size)[:1]]
        found += [trial for base in bases for count in sorted(counts) for trial in _with_counts(base, parts, count)]
    return _under_more_models(found, problem.models.listed or problem.examples[-1:])


def at_numbers(problem: Problem, numbers: Iterable[int]) -> list[Trial]:
    """With each integer in turn at and just past each of the numbers."""
    names, models = (
        [*map(ex.Symbol, problem.integers), *([_LARGEST_SPECIES] if problem.has_sample else [])],
        problem.every_model,
    )
    places = product(names, {number + step for number in numbers for step in (0, 1)})
    equations = (Relation(ex.subtract(name, ex.number(number)), "==") for name, number in places)
    return [trial for equation in equations for trial in trials_near(problem, models, _start(problem), equation)]


def at_counterexample(problem: Problem, point: Point) -> list[Trial]:
    """Where the prover saw a part differ. Its point may belong to no prior or sample; i is the size of a species."""
    sizes = {name: mpq(x) for name, x in point.items() if name in problem.integers and x >= 0 and x % 1 == 0}
    parameters = {name: mpq(x) for name, x in point.items() if name in problem.models.parameters}
    start, models = _start(problem) | sizes, problem.every_model
    if "i" in point:
        start["n"] = max(start["n"], mpq(point["i"]))
        start["j"] = start["n"] - point["i"] + 1
    found = trials_near(problem, models, start) + trials_near(problem, models, start | parameters)
    return _under_more_models(found, problem.examples)


def _under_more_models(trials: list[Trial], models: Iterable[Model]) -> list[Trial]:
    return trials + list(filter(is_possible, (trial.under(model) for model, trial in product(models, trials))))


def _start(problem: Problem) -> Point:
    return {name: mpq(_START.get(name, 1)) for name in problem.integers}
