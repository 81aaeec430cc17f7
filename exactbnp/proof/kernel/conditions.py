"""The side conditions of a claim: its integers, its hypotheses and its own denominators."""

from collections.abc import Iterator
from contextlib import suppress

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expression import Call, Expr, Sum
from exactbnp.proof.kernel.formula_text import ordered, show
from exactbnp.proof.kernel.rules import Goal


def side_conditions(claim: Claim) -> tuple[str, ...]:
    """An identity of functions of the parameters holds at the values for which both sides are defined."""
    names = ", ".join(claim.integers)
    integers = f"{names} are integers >= 0" if len(claim.integers) > 1 else f"{names} is an integer >= 0"
    poles = _poles(claim.difference, Goal.of(claim), set(claim.parameters), "")
    return tuple(
        dict.fromkeys([*([integers] if names else []), *(" ".join(text.split()) for text in claim.hypotheses), *poles])
    )


def _may_be_negative(expr: Expr, goal: Goal | None) -> bool:
    with suppress(Stuck):
        return goal is None or not goal.region.implies(goal.scope.integer(expr))
    return True


def _is_generic(expr: Expr, parameters: set[str]) -> bool:
    has_weights = any(isinstance(node, Call) and node.head in ex.ABSTRACT for node in ex.walk(expr))
    return has_weights or bool(ex.free_names(expr) & parameters)


def _poles(expr: Expr, goal: Goal | None, parameters: set[str], ranges: str) -> Iterator[str]:
    """`goal` knows the ranges of the names, or is None if they are unknown."""
    if isinstance(expr, Sum):
        inner = None
        if goal and expr.index not in goal.names:
            with suppress(Stuck):
                index = goal.region.ring.symbols[expr.index]
                lower, upper = goal.scope.integer(expr.lower), goal.scope.integer(expr.upper)
                region = goal.region.where(index - lower, upper - index)
                inner = Goal(expr, (*goal.names, expr.index), region, region)
        here = f" for {expr.index} = {show(ordered(expr.lower))}..{show(ordered(expr.upper))}{ranges}"
        yield from _poles(expr.body, inner, parameters - {expr.index}, here)
    for child in ex.children(expr)[isinstance(expr, Sum) :]:
        yield from _poles(child, goal, parameters, ranges)
    if not isinstance(expr, Call) or expr.head in "+*":
        return

    def condition(part: Expr, says: str) -> Iterator[str]:
        if _is_generic(part, parameters):
            varies = any(f" for {name} = " in ranges for name in ex.free_names(part))
            yield f"{show(ordered(part))} {says}{ranges if varies else ''}"

    if expr.head == "^" and _may_be_negative(expr.args[1], goal):
        base = expr.args[0]
        for factor in base.args if isinstance(base, Call) and base.head == "*" else (base,):
            if not (isinstance(factor, Call) and factor.head == "^" and factor.args[1] == ex.number(-1)):
                yield from condition(factor, "!= 0")
    if expr.head in ("gamma", "factorial") or (
        expr.head in ("rf", "ff", "grf") and _may_be_negative(expr.args[1], goal)
    ):
        yield from condition(expr, "is finite")
