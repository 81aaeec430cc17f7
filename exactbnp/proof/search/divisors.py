"""A declared sequence as a divisor. The checker cannot see that it is not zero until it is written as a product."""

from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.kernel.theory import Function
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.term_formulas import terms_formula
from exactbnp.proof.search.trees import Path

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


def dividing_calls(goal: Goal) -> list[tuple[Path, ex.Call]]:
    """The values of the user's own recursive sequences that stand under a negative power."""
    own = [name for name, each in goal.theory.functions.items() if each.is_recursive and name not in BUILT_IN]
    return [
        (path, call)
        for place, node in (ex.paths(goal.expr) if own else ())
        if ex.is_call(node, "^") and isinstance(power := ex.children(node)[1], ex.Number) and power.value < 0
        for path, call in ex.paths(ex.children(node)[0], (*place, 0))
        if isinstance(call, ex.Call) and call.head in own
    ]


def _as_a_product(search: "Search", goal: Goal, function: Function) -> tuple[str, Expr]:
    """The lemma and the value that P(n) = ratio(n) P(n - 1) gives. Only a guess, until the lemma is proved."""
    name, integers = function.declaration.name, function.declaration.integers
    require(len(integers) == 1, "a triangle in a denominator may be zero")
    (n,), call = integers, ex.call(name, *map(ex.Symbol, function.arguments))
    case = next(case for case in function.cases if case.calls)
    ring = goal.ring.relative(integers, tuple(argument for argument in function.arguments if argument != n))
    steps = Goal.on(call, ring, case.guards, goal.theory)
    first = steps.region.minimum(ring.symbols[n])
    require(isinstance(first, int), "a sequence in a denominator may be zero")
    start, index = ex.number(int(first) - 1), ex.fresh_name("i", set(function.arguments))
    ratio = ex.rewrite(case.value, lambda node: ex.number(1) if ex.is_call(node, name) else None)
    value = ex.multiply(
        terms_formula(steps.about(ex.substitute(call, {n: start})).residue.get(None, [])),
        ex.Product(ex.substitute(ratio, {n: ex.Symbol(index)}), index, ex.number(int(first)), ex.Symbol(n)),
    )
    return search.library.lemma(goal, show(call), show(value), integers, [f"{n} - ({show(start)})"]), value


def without_dividing_calls(goal: Goal, search: "Search") -> Step:
    if not (calls := dividing_calls(goal)):
        return search.prove_or_widen(goal)
    path, call = calls[0]
    function = goal.theory.functions[call.head]
    try:
        lemma, value = _as_a_product(search, goal, function)
    except Stuck:
        raise Stuck("a sequence in a denominator may be zero, and it is not shown to be a product") from None
    at = dict(zip(function.arguments, call.args, strict=True))
    use = {"times": "-1", "at": {name: show(arg) for name, arg in at.items()}, "over": []}

    def by_citing(side: Goal) -> Step:
        return Chain(side).then({"rule": "cite", "lemma": lemma, "use": use}).closed_by(search.prove)

    def rest(case: Goal) -> Step:
        return without_dividing_calls(case, search)

    try:
        chain = Chain(goal).then({"rule": "rewrite", "path": path, "to": show(ex.substitute(value, at))}, by_citing)
    except Unsettled as sign:
        return search.by_cases(goal, sign, rest)
    return chain.closed_by(rest)
