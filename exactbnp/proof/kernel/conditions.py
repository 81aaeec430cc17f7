"""The values of the parameters at which a formula may be undefined, each said once. Trusted."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import ordered, show, without_defaults
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.region import integer_form
from exactbnp.proof.kernel.sequences import BUILT_IN

_POLES_OF_GAMMA = ("gamma", "factorial", "digamma", "trigamma", "polygamma")


class _Condition(NamedTuple):
    """`part` is nonzero, or is finite, for each index of the `ranges` around it, the innermost first."""

    part: Expr
    is_divisor: bool
    ranges: tuple[ex.Ranged, ...]


class _Run(NamedTuple):
    """base + t step is not zero for t = low..high. A condition says at most this, or with `is_exact` just this."""

    base: Rational
    step: Rational
    low: Rational
    high: Rational
    is_exact: bool = True
    # For a product of other factors: what says which factor stands at base + t.
    factor: object = None
    # For the poles of Gamma: t goes on past `high`.
    is_endless: bool = False


def poles(expr: Expr, goal: Goal) -> list[str]:
    """An identity of functions of the parameters holds at all values of them that meet these conditions."""
    found = {_text(condition, goal): condition for condition in _conditions(expr, goal, goal, ())}
    runs = {text: run for text, condition in found.items() if (run := _run(condition, goal))}
    for text in reversed(list(runs)):
        if any(other != text and _covers(runs[other], runs[text], goal) for other in runs):
            del found[text], runs[text]
    return list(found)


def _text(condition: _Condition, goal: Goal) -> str:
    part = show(ordered(without_defaults(condition.part, goal.theory.declarations)))
    ranges = (f" for {r.index} = {show(ordered(r.lower))}..{show(ordered(r.upper))}" for r in condition.ranges)
    return f"{part} {'!= 0' if condition.is_divisor else 'is finite'}{''.join(ranges)}"


def _may_be_negative(expr: Expr, goal: Goal | None) -> bool:
    with suppress(Stuck):
        return goal is None or not goal.region.implies(goal.scope.integer(expr))
    return True


def _factors(divisor: Expr) -> Iterator[Expr]:
    """The parts that can make it zero. Gamma is never zero, and what divides it has a condition of its own."""
    args = ex.children(divisor)
    if ex.is_call(divisor, "*"):
        yield from (factor for arg in args for factor in _factors(arg))
    elif ex.is_call(divisor, "^") and isinstance(args[1], ex.Number):
        yield from _factors(args[0]) if args[1].value > 0 else ()
    elif not ex.is_call(divisor, "gamma", "factorial"):
        yield divisor


def _written_out(call: ex.Call, here: Goal | None) -> Expr | None:
    """The formula that a declared abbreviation with poles, such as a prior's V, stands for at all these points."""
    function = here and here.theory.functions.get(call.head)
    if here and function and function.has_poles and not function.is_recursive and not function.declaration.has_poles:
        with suppress(Stuck):
            scope = here.scope.bind(function.arguments, map(here.scope.rational, call.args))
            case = next(filter(scope.applies, function.cases))
            return ex.substitute(case.value, dict(zip(function.arguments, call.args, strict=True)))
    return None


def _conditions(expr: Expr, whole: Goal, here: Goal | None, ranges: tuple[ex.Ranged, ...]) -> Iterator[_Condition]:
    """`here` has the ranges of all names, or is None if they are not known."""
    args, functions = ex.children(expr), whole.theory.functions
    if isinstance(expr, ex.Ranged):
        inner, args = None, args[1:]
        with suppress(Stuck):
            inner = here and here.about(expr).inside()
        yield from _conditions(expr.body, whole, inner, (expr, *ranges))
    for arg in args:
        yield from _conditions(arg, whole, here, ranges)
    if not isinstance(expr, ex.Call):
        return
    if (value := _written_out(expr, here)) is not None:
        yield from _conditions(value, whole, here, ranges)
        return
    divisors = list(_factors(args[0])) if expr.head == "^" and _may_be_negative(args[1], here) else []
    has_poles = (
        expr.head in ("gamma", "gamma2", "factorial")
        or (expr.head in ("rf", "ff", "grf") and _may_be_negative(args[1], here))
        or (expr.head in functions and functions[expr.head].has_poles)
    )
    indices = {node.index for node in ranges}
    for part in [expr] if has_poles else divisors:
        heads = {node.head for node in ex.walk(part) if isinstance(node, ex.Call)}.intersection(functions)
        # A declared function may hide a value of V, or of another that is arbitrary.
        is_arbitrary = any(head not in BUILT_IN or head == "V" or functions[head].is_arbitrary for head in heads)
        if is_arbitrary or (ex.free_names(part) - indices).intersection(whole.ring.parameters):
            yield _Condition(part, not has_poles, ranges if ex.free_names(part) & indices else ())


def _run(condition: _Condition, goal: Goal) -> _Run | None:
    (part, is_divisor, ranges), index = condition, goal.ring.symbols[INDEX]
    scope = replace(goal.unsolved, values=goal.ring.symbols | {node.index: index for node in ranges})
    args, zero = ex.children(part), index * 0
    with suppress(Stuck):
        require(len(ranges) <= 1, "it has two indices")
        if isinstance(part, ex.Call) and part.head in ("rf", "ff", "grf", "binomial"):
            base, length = scope.rational(args[0]), scope.integer(args[1])
            step = scope.rational(args[2]) if part.head == "grf" else zero + (1 if part.head == "rf" else -1)
            # A product of negative length divides by its factors at t = length..-1.
            run = _Run(base, step, zero, length - 1) if is_divisor else _Run(base, step, length, zero - 1)
        elif ex.is_call(part, "QuadraticProduct"):
            run = _Run(scope.rational(args[2]), zero + 1, zero, scope.integer(args[3]) - 1, True, args[:2])
        elif isinstance(part, ex.Product):
            run = _Run(
                zero, zero + 1, scope.integer(part.lower), scope.integer(part.upper), True, (part.index, part.body)
            )
        elif not is_divisor:
            require(ex.is_call(part, *_POLES_OF_GAMMA) and not ranges, "its poles are not known")
            base = scope.rational(args[-1]) + int(ex.is_call(part, "factorial"))
            run = _Run(base, zero + 1, zero, zero, is_endless=True)
        else:
            base = scope.rational(args[0] if ex.is_call(part, "^") else part)
            run = _Run(
                base, base.substitute({INDEX: index + 1}) - base or zero + 1, zero, zero, not ex.is_call(part, "^")
            )
        if not ranges:
            return run
        require(INDEX not in run.step.names and run.factor is None, "its step moves")
        start, first, last = run.base.substitute({INDEX: zero}), *map(goal.unsolved.integer, ex.children(ranges[0])[1:])
        low, high = (end + (run.base - start) / run.step for end in (run.low, run.high))
        falls, rises = integer_form(low)[0], integer_form(high)[0]
        has_no_gap = abs(falls) == 1 if low == high else falls * rises <= 0 and goal.region.implies(last - first)
        low, high = (
            low.substitute({INDEX: first if falls > 0 else last}),
            high.substitute({INDEX: last if rises > 0 else first}),
        )
        return _Run(start, run.step, low, high, run.is_exact and has_no_gap)
    return None


def _covers(wide: _Run, narrow: _Run, goal: Goal) -> bool:
    if wide.factor != narrow.factor or (narrow.is_endless and not wide.is_endless):
        return False
    if not wide.is_exact or not wide.step or (narrow.step != wide.step and (narrow.low or narrow.high)):
        return False
    region = goal.region.where(narrow.high - narrow.low)
    shift = (narrow.base - wide.base) / wide.step
    ends = (narrow.low + shift - wide.low, wide.high - narrow.high - shift)
    return shift.form is not None and all(map(region.implies, ends[:1] if wide.is_endless else ends))
