"""The rules of proof. Each turns a goal into the goals that imply it. Trusted."""

from dataclasses import replace
from math import inf
from typing import Any

from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr, replaced
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.names import is_name
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.theory import Equation, Lemma, Theory

MAX_STEP_CHARACTERS = 200_000
MAX_USES = 24
MAX_MODULUS = 12

# A JSON object.
Step = dict[str, Any]


def fields(record: object, **types: type) -> list[Any]:
    """The values of a JSON object that has exactly these fields, of exactly these types."""
    if not isinstance(record, dict) or set(record) != set(types):
        raise Stuck(f"expected an object with the fields {', '.join(types)}")
    for name, kind in types.items():
        require(type(record[name]) is kind, f"the field {name} must be of type {kind.__name__}")
    return [record[name] for name in types]


def formula(text: object, theory: Theory) -> Expr:
    if not isinstance(text, str):
        raise Stuck("a formula must be text")
    try:
        return parse(text, MAX_STEP_CHARACTERS, theory.declarations)
    except InputError as error:
        raise Stuck(str(error)) from None


def _zero(goal: Goal, step: Step) -> list[Goal]:
    fields(step)
    require(not goal.residue, "the terms do not cancel")
    return []


def _cases(goal: Goal, step: Step) -> list[Goal]:
    """form >= 0, then form < 0."""
    form = goal.scope.integer(formula(fields(step, form=str)[0], goal.theory))
    return [goal.within(goal.region.where(side)) for side in (form, -form - 1)]


def _widen(goal: Goal, step: Step) -> list[Goal]:
    """The same goal on the larger region where each of the forms is nonnegative."""
    forms = [goal.unsolved.integer(formula(text, goal.theory)) for text in fields(step, forms=list)[0]]
    require(all(map(goal.region.implies, forms)), "the new region misses a point")
    return [goal.about(goal.expr, Region(goal.ring).where(*forms))]


def _change(goal: Goal, step: Step) -> list[Goal]:
    """Put times*v + plus + r for the variable v, for each r below `times`. That reaches every point."""
    name, times, text = fields(step, variable=str, times=int, plus=str)
    plus, goals = formula(text, goal.theory), []
    require(name in goal.ring.variables and 1 <= times <= MAX_MODULUS, "no such change of variable")
    require(name not in ex.free_names(plus), "a change of variable must be invertible")
    for remainder in range(times):
        new = ex.add(ex.multiply(ex.number(times), ex.Symbol(name)), plus, ex.number(remainder))
        region = Region(goal.ring).where(*goal.region.forms_at(goal.ring.symbols | {name: goal.unsolved.integer(new)}))
        goals.append(goal.about(ex.substitute(goal.expr, {name: new}), region))
    return goals


def _order(goal: Goal, step: Step) -> list[Goal]:
    """The same goal as a new statement, for an induction in which `measure` falls and all else may move."""
    measure = formula(fields(step, measure=str)[0], goal.theory)
    require(goal.region.minimum(goal.unsolved.integer(measure)) > -inf, "an induction must have a start")
    return [replace(goal.about(goal.expr), measure=measure)]


def _instance(goal: Goal, fact: Goal, use: object) -> tuple[Expr, Goal, dict[str, Rational]]:
    """`times` the fact, with its names put `at` values that lie in its region, and perhaps summed `over` a range.

    Also the goal in which those values are read, and the values. A fact holds for generic parameters, so by continuity
    it holds at any values of them for which it is defined; the new goal has to show that it is.
    """
    times, at, over = fields(use, times=str, at=dict, over=list)
    require(set(at) <= {*fact.ring.variables, *fact.ring.parameters}, "a name is not in the statement that is used")
    given = {name: formula(text, goal.theory) for name, text in at.items()}
    term, there = ex.multiply(formula(times, goal.theory), ex.substitute(fact.expr, given)), goal
    if over:
        require(len(over) == 3 and type(over[0]) is str and is_name(over[0]), "a range is an index and two limits")
        term = ex.Sum(term, over[0], formula(over[1], goal.theory), formula(over[2], goal.theory))
        there = goal.about(term).part([0])
    values = {name: there.unsolved.integer(given.get(name, ex.Symbol(name))) for name in fact.ring.variables}
    for name in fact.ring.parameters:
        there.scope.rational(given.get(name, ex.Symbol(name)))
    inside = fact.whole.forms_at(values, there.ring)
    require(all(map(there.region.implies, inside)), "a step steps out of the statement that it uses")
    return term, there, values


def _is_earlier(goal: Goal, there: Goal, values: dict[str, Rational]) -> bool:
    if goal.measure is not None:
        measure = there.unsolved.integer(goal.measure)
        return there.region.implies(measure - measure.substitute(values) - 1)
    drops = {name: there.ring.symbols[name] - value for name, value in values.items()}
    for name in (name for name, drop in drops.items() if drop):
        require(goal.whole.minimum(goal.ring.symbols[name]) > -inf, "an induction must have a start")
    return all(map(there.region.implies, [*drops.values(), sum(drops.values(), there.ring.constant(-1))]))


def _as_in_version_2(use: object) -> object:
    """Version 1 says how far each integer steps back."""
    if not isinstance(use, dict) or "back" not in use:
        return use
    times, back = fields(use, times=str, back=dict)
    require(
        all(type(distance) is int and 0 < distance < 10**9 for distance in back.values()), "an induction must step back"
    )
    return {"times": times, "at": {name: f"{name} - {distance}" for name, distance in back.items()}, "over": []}


def _induct(goal: Goal, step: Step) -> list[Goal]:
    """Add multiples of the goal at earlier points. A pole of a multiplier makes the new goal fail."""
    (uses,), terms = fields(step, uses=list), [goal.expr]
    require(len(uses) <= MAX_USES, "an induction uses too many earlier points")
    for use in uses:
        term, there, values = _instance(goal, goal, _as_in_version_2(use))
        require(_is_earlier(goal, there, values), "an induction must step back on integers")
        terms.append(term)
    return [goal.about(ex.add(*terms))]


def _lemma(goal: Goal, name: object) -> Lemma:
    if not isinstance(name, str) or name not in goal.theory.lemmas:
        raise Stuck("a lemma is cited before it is proved")
    return goal.theory.lemmas[name]


def _cite(goal: Goal, step: Step) -> list[Goal]:
    """Add a multiple of a lemma. It is the last term of the new goal."""
    name, use = fields(step, lemma=str, use=dict)
    return [goal.about(ex.call("+", goal.expr, _instance(goal, _lemma(goal, name).goal, use)[0]))]


def _using(goal: Goal, step: Step) -> list[Goal]:
    """The same goal, whose normal form may now use these lemmas. Each says what f(x, y, ...) is."""
    equations = []
    for fact, lhs, rhs, guards in (_lemma(goal, name) for name in fields(step, lemmas=list)[0]):
        if not isinstance(lhs, ex.Call) or lhs.head not in goal.theory.functions:
            raise Stuck("the lemma does not give the value of a function")
        names = tuple(arg.name for arg in lhs.args if isinstance(arg, ex.Symbol))
        require(len(set(names)) == len(lhs.args), "the lemma does not give the value of a function")
        integers = {names[place] for place in goal.theory.functions[lhs.head].integer_places}
        require(integers == set(fact.ring.variables), "the lemma has other integers than its function")
        equations.append(Equation(lhs.head, names, rhs, guards))
    return [replace(goal, equations=(*goal.equations, *equations))]


def _unfold(goal: Goal, step: Step) -> list[Goal]:
    """Put in place of a declared function the case of its declaration that applies."""
    (path,) = fields(step, path=list)
    part = goal.part(path)
    if not isinstance(part.expr, ex.Call) or not (function := goal.theory.functions.get(part.expr.head)):
        raise Stuck("the part is not a declared function")
    part.scope.expand(part.expr)
    scope = part.scope.bind(function.arguments, map(part.scope.rational, part.expr.args))
    for case in filter(scope.applies, function.cases):
        value = ex.substitute(case.value, dict(zip(function.arguments, part.expr.args, strict=True)))
        return [goal.about(replaced(goal.expr, path, value))]
    raise Stuck("the function has no definition")


def _gain(term: Expr, index: str, lower: Expr, upper: Expr) -> Expr:
    """G(upper + 1) - G(lower)."""
    return ex.subtract(*(ex.substitute(term, {index: point}) for point in (ex.add(upper, ex.number(1)), lower)))


def _telescope(goal: Goal, step: Step) -> list[Goal]:
    """Add the zero G(upper + 1) - G(lower) - Sum(G(index + 1) - G(index))."""
    index, *texts = fields(step, index=str, lower=str, upper=str, antidifference=str)
    require(is_name(index), "the index must be a name")
    lower, upper, term = (formula(text, goal.theory) for text in texts)
    steps = ex.Sum(ex.negate(_gain(term, index, ex.Symbol(index), ex.Symbol(index))), index, lower, upper)
    return [goal.about(ex.add(goal.expr, steps, _gain(term, index, lower, upper)))]


def _rewrite(goal: Goal, step: Step) -> list[Goal]:
    """First that a part equals `to` wherever it is read, then the goal with `to` in its place."""
    path, text = fields(step, path=list, to=str)
    part, new = goal.part(path), formula(text, goal.theory)
    return [part.about(ex.subtract(part.expr, new)), goal.about(replaced(goal.expr, path, new))]


def _sum_at(goal: Goal, path: list[int]) -> tuple[ex.Sum, Goal]:
    """The sum that `path` leads to, and the goal about its summand. Its limits are affine and not reversed."""
    total = goal.part(path).expr
    if not isinstance(total, ex.Sum):
        raise Stuck("the part is not a sum")
    return total, goal.part([*path, 0])


def _collapse(goal: Goal, step: Step) -> list[Goal]:
    """First that a summand is G(index + 1) - G(index), then the goal with G(upper + 1) - G(lower) for its sum."""
    path, text = fields(step, path=list, antidifference=str)
    (total, summand), term = _sum_at(goal, path), formula(text, goal.theory)
    each = _gain(term, total.index, ex.Symbol(total.index), ex.Symbol(total.index))
    value = _gain(term, total.index, total.lower, total.upper)
    return [summand.about(ex.subtract(total.body, each)), goal.about(replaced(goal.expr, path, value))]


def _reindex(goal: Goal, step: Step) -> list[Goal]:
    """Put sign*index + plus for the index of a sum."""
    path, sign, text = fields(step, path=list, sign=int, plus=str)
    total, plus = _sum_at(goal, path)[0], formula(text, goal.theory)
    require(sign in (1, -1), "the sign must be 1 or -1")
    # Read outside the sum, this is an integer that is free of the index.
    goal.part(path).scope.integer(plus)
    require(total.index not in ex.free_names(plus), "a change of index must be invertible")
    index = ex.add(ex.multiply(ex.number(sign), ex.Symbol(total.index)), plus)
    ends = [ex.multiply(ex.number(sign), ex.subtract(end, plus)) for end in (total.lower, total.upper)[::sign]]
    moved = ex.Sum(ex.substitute(total.body, {total.index: index}), total.index, *ends)
    return [goal.about(replaced(goal.expr, path, moved))]


def _swap(goal: Goal, step: Step) -> list[Goal]:
    """Let the index of the inner of two sums be the outer one. The new limits must give the same pairs."""
    path, *limits = fields(step, path=list, outer=list, inner=list)
    outer, (inner, before) = _sum_at(goal, path)[0], _sum_at(goal, [*path, 0])
    require(all(len(pair) == 2 for pair in limits), "a range has two limits")
    outside, inside = ([formula(text, goal.theory) for text in pair] for pair in limits)
    swapped = goal.about(
        replaced(goal.expr, path, ex.Sum(ex.Sum(inner.body, outer.index, *inside), inner.index, *outside))
    )
    after = swapped.part([*path, 0, 0])
    for one, other in ((before, after), (after, before)):
        require(all(map(one.region.implies, other.region.forms_at(one.ring.symbols, one.ring))), "the ranges differ")
    return [swapped]


_RULES = {
    rule.__name__.removeprefix("_"): rule
    for rule in (
        *(_zero, _cases, _widen, _change, _order, _induct, _cite, _using),
        *(_unfold, _telescope, _rewrite, _collapse, _reindex, _swap),
    )
}


def apply(goal: Goal, step: Step) -> list[Goal]:
    """The goals left by one step, whose subproofs (the field "then") are not looked at."""
    rule = step.get("rule")
    if not isinstance(rule, str) or rule not in _RULES:
        raise Stuck(f"the rules are {', '.join(_RULES)}")
    return _RULES[rule](goal, {name: value for name, value in step.items() if name not in ("rule", "then")})


def read_lemma(record: object, beside: Goal) -> Lemma:
    """lhs = rhs at all whole `integers`, of any sign, that make the `forms` nonnegative."""
    *sides, integers, texts = fields(record, lhs=str, rhs=str, integers=list, forms=list)
    require(all(type(name) is str and is_name(name) for name in integers), "the integers must be names")
    lhs, rhs, *forms = (formula(text, beside.theory) for text in (*sides, *texts))
    expr = ex.call("+", lhs, ex.negate(rhs))
    ring = beside.ring.relative(tuple(dict.fromkeys(integers)), tuple(sorted(ex.free_names(expr).difference(integers))))
    return Lemma(Goal.on(expr, ring, forms, beside.theory), lhs, rhs, tuple(forms))
