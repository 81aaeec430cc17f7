"""Guesses at a value from its first numbers, as a short combination of one declared sequence and its neighbours."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, product

from flint import fmpq, fmpq_mat

from exactbnp.errors import LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.proof.search.linear import pivots
from exactbnp.proof.search.regions import sample_points

_BUILT_IN = ("fibonacci", "bell", "bernoulli", "subfactorial", "eulerian")
_POINTS = 24
_MAX_TERMS = 4
_MAX_COEFFICIENT = 1000


def _indices(integers: list[Expr], count: int) -> Iterator[list[tuple[Expr, ...]]]:
    """For each way of making a sequence's indices from the integers, those indices and their neighbours."""

    def near(index: Expr) -> list[Expr]:
        return [ex.add(index, ex.number(step)) for step in (0, 1, 2, -1)]

    if count == 1:
        multiples = (ex.multiply(ex.number(times), name) for times in (1, 2, 3) for name in integers)
        for index in (*multiples, *(ex.add(*pair) for pair in combinations(integers, 2))):
            yield [(each,) for each in near(index)]
    for first, second in product(integers, repeat=2) if count == 2 else ():
        yield list(product(near(first)[:2], near(second)[:2])) if first != second else []


def _candidates(goal: Goal) -> Iterator[list[Expr]]:
    used = ex.free_names(goal.expr)
    integers: list[Expr] = [ex.Symbol(name) for name in goal.ring.variables if name in used]
    parameters: list[Expr] = [ex.Symbol(name) for name in goal.ring.parameters if name in used]
    # Two triangles that are inverses give 1 on the diagonal and 0 off it.
    for first, second in combinations(integers, 2):
        yield [ex.call("binomial", ex.number(0), ex.subtract(second, first))]
    # With more parameters than that, a value is no simple case of a sequence.
    if len(parameters) > 2 and not any(
        ex.is_call(node, *goal.theory.functions.keys() - BUILT_IN) for node in ex.walk(goal.expr)
    ):
        return
    arguments: list[Expr] = [
        ex.number(1),
        ex.number(0),
        *parameters,
        *(ex.add(*pair) for pair in combinations(parameters, 2)),
    ]
    own = [name for name, function in goal.theory.functions.items() if name not in BUILT_IN and function.is_recursive]
    for name in (*own, *_BUILT_IN):
        function = goal.theory.functions[name]
        count, others = len(function.integer_places), function.arguments[len(function.integer_places) :]
        if function.integer_places != list(range(count)):
            continue
        choices: list[list[Expr]] = (
            [list(map(ex.Symbol, others))] if name in own or not others else [[x] for x in arguments]
        )
        for rest, indices in product(choices, _indices(integers, count)):
            calls: list[Expr] = [ex.call(name, *index, *rest) for index in indices]
            yield [
                *calls,
                ex.number(1),
                *(ex.multiply(n, part) for n in integers[:1] for part in (*calls, ex.number(1))),
            ]


def recognised(goal: Goal) -> Iterator[Expr]:
    evaluator, points, known = Evaluator(goal.theory), sample_points(goal.region, 24), []
    for point in islice(points, _POINTS):
        with suppress(Undefined, NotExact, LimitError):
            known.append((point, evaluator.value(goal.expr, point)))
    for columns in _candidates(goal):
        rows = []
        for point, total in known[: max(2 * len(columns), _POINTS // 2)]:
            with suppress(Undefined, NotExact, LimitError, KeyError):
                values = [*(evaluator.value(part, point) for part in columns), total]
                rows.append([fmpq(int(x.numerator), int(x.denominator)) for x in values])
        if len(rows) < len(columns) + 5:
            continue
        reduced = fmpq_mat(rows).rref()[0]
        if len(columns) not in (found := pivots(reduced)):
            weights = {j: reduced[i, len(columns)] for i, j in enumerate(found) if reduced[i, len(columns)]}
            if 0 < len(weights) <= _MAX_TERMS and all(abs(w.p) * w.q <= _MAX_COEFFICIENT for w in weights.values()):
                yield ex.add(
                    *(ex.multiply(ex.number(Fraction(int(w.p), int(w.q))), columns[j]) for j, w in weights.items())
                )
