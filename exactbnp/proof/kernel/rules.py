"""The nine rules of proof. Each turns a goal into the goals that imply it. Trusted."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import Any

from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expansion import Scope
from exactbnp.proof.kernel.expression import Expr, replaced
from exactbnp.proof.kernel.names import is_name
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.terms import Pieces, residue, stretches

MAX_STEP_CHARACTERS = 200_000
MAX_USES = 12

Step = dict[str, Any]


@dataclass(frozen=True)
class Goal:
    """`expr` is defined and zero at each point of `region`.

    The region is one case of `whole`. The goal may be assumed at the smaller points of `whole`: if it
    failed anywhere in `whole`, it would fail at a point with no smaller failure.
    """

    expr: Expr
    names: tuple[str, ...]
    region: Region
    whole: Region

    @classmethod
    def of(cls, claim: Claim) -> "Goal":
        return cls(claim.vanishing, (*claim.integers, *claim.parameters), claim.region, claim.region)

    def about(self, expr: Expr) -> "Goal":
        """A new statement on the same region, with nothing assumed."""
        return Goal(expr, self.names, self.region, self.region)

    @cached_property
    def scope(self) -> Scope:
        symbols = self.region.ring.symbols | self.region.solved
        return Scope({name: symbols[name] for name in self.names}, self.region)

    @cached_property
    def unsolved(self) -> Scope:
        """Reads a formula for all integers at once, without the region's equalities and signs."""
        ring = self.region.ring
        return Scope({name: ring.symbols[name] for name in self.names}, Region(ring))

    @cached_property
    def stretches(self) -> Pieces:
        return {} if self.region.is_empty else stretches(self.scope.expand(self.expr), self.region)

    @cached_property
    def residue(self) -> Pieces:
        return residue(self.stretches, self.region)


def fields(record: object, **types: type) -> list[Any]:
    """The values of a JSON object that has exactly these fields, of exactly these types."""
    if not isinstance(record, dict) or set(record) != set(types):
        raise Stuck(f"expected an object with the fields {', '.join(types)}")
    for name, kind in types.items():
        require(type(record[name]) is kind, f"the field {name} must be of type {kind.__name__}")
    return [record[name] for name in types]


def _formula(text: str) -> Expr:
    try:
        return parse(text, MAX_STEP_CHARACTERS)
    except InputError as error:
        raise Stuck(str(error)) from None


def _zero(goal: Goal, step: Step) -> list[Goal]:
    fields(step)
    require(not goal.residue, "the terms do not cancel")
    return []


def _cases(goal: Goal, step: Step) -> list[Goal]:
    """form >= 0, then form < 0."""
    (text,) = fields(step, form=str)
    form = goal.scope.integer(_formula(text))
    return [replace(goal, region=goal.region.where(side)) for side in (form, -form - 1)]


def _widen(goal: Goal, step: Step) -> list[Goal]:
    """The same goal on the larger region where each of the forms is nonnegative."""
    (texts,) = fields(step, forms=list)
    require(all(type(text) is str for text in texts), "forms are text")
    forms = [goal.unsolved.integer(_formula(text)) for text in texts]
    require(all(map(goal.region.implies, forms)), "the new region misses a point")
    region = Region(goal.region.ring).where(*forms)
    return [Goal(goal.expr, goal.names, region, region)]


def _change(goal: Goal, step: Step) -> list[Goal]:
    """Put times*v + plus + r for the variable v, for each r below `times`. That reaches every point."""
    name, times, text = fields(step, variable=str, times=int, plus=str)
    ring, plus, goals = goal.region.ring, _formula(text), []
    require(name in goal.names and name in ring.integers and 1 <= times <= MAX_USES, "no such change of variable")
    require(name not in ex.free_names(plus), "a change of variable must be invertible")
    offset = goal.unsolved.integer(plus)
    for remainder in range(times):
        value = {name: ring.symbols[name] * times + offset + remainder}
        region = Region(ring).where(*(ring.from_form(row).substitute(value) for row in goal.region.rows))
        new = ex.add(ex.multiply(ex.number(times), ex.Symbol(name)), plus, ex.number(remainder))
        goals.append(Goal(ex.substitute(goal.expr, {name: new}), goal.names, region, region))
    return goals


def _induct(goal: Goal, step: Step) -> list[Goal]:
    """Add multiples of the goal at smaller points. A pole of a multiplier makes the new goal fail."""
    (uses,) = fields(step, uses=list)
    require(len(uses) <= MAX_USES, "an induction uses too many earlier points")
    ring, terms = goal.region.ring, [goal.expr]
    for use in uses:
        times, back = fields(use, times=str, back=dict)
        require(bool(back), "an induction must step back")
        for name, distance in back.items():
            require(name in goal.names and name in ring.integers, "an induction must be on integers")
            require(type(distance) is int and distance > 0, "an induction must step back")
            require(goal.whole.minimum(ring.symbols[name]) > -inf, "an induction must have a start")
        earlier = {name: ring.symbols[name] - distance for name, distance in back.items()}
        for row in map(ring.from_form, goal.whole.rows):
            require(goal.region.implies(row.substitute(earlier)), "an induction steps out of the claim")
        values = {name: ex.add(ex.Symbol(name), ex.number(-distance)) for name, distance in back.items()}
        terms.append(ex.multiply(_formula(times), ex.substitute(goal.expr, values)))
    return [goal.about(ex.add(*terms))]


def _gain(term: Expr, index: str, lower: Expr, upper: Expr) -> Expr:
    """G(upper + 1) - G(lower)."""
    return ex.subtract(*(ex.substitute(term, {index: point}) for point in (ex.add(upper, ex.number(1)), lower)))


def _telescope(goal: Goal, step: Step) -> list[Goal]:
    """Add the zero G(upper + 1) - G(lower) - Sum(G(index + 1) - G(index))."""
    index, *texts = fields(step, index=str, lower=str, upper=str, antidifference=str)
    require(is_name(index), "the index must be a name")
    lower, upper, term = map(_formula, texts)
    steps = ex.Sum(ex.negate(_gain(term, index, ex.Symbol(index), ex.Symbol(index))), index, lower, upper)
    return [goal.about(ex.add(goal.expr, steps, _gain(term, index, lower, upper)))]


def locate(goal: Goal, path: list[int]) -> Goal:
    """The part of the goal that `path` leads to. The indices of the sums around it become variables."""
    for position in path:
        expr, ring = goal.expr, goal.region.ring
        require(type(position) is int and 0 <= position < len(ex.children(expr)), "no such part")
        if isinstance(expr, ex.Sum) and position == 0:
            require(expr.index in ring.integers and expr.index not in goal.names, "an index hides a name")
            lower, upper = goal.scope.integer(expr.lower), goal.scope.integer(expr.upper)
            require(goal.region.decide(upper - lower + 1), "a sum has reversed limits")
            region = goal.region.where(ring.symbols[expr.index] - lower, upper - ring.symbols[expr.index])
            goal = Goal(expr, (*goal.names, expr.index), region, region)
        goal = goal.about(ex.children(expr)[position])
    return goal


def _rewrite(goal: Goal, step: Step) -> list[Goal]:
    """First that a part equals `to` wherever it is read, then the goal with `to` in its place."""
    path, text = fields(step, path=list, to=str)
    part, new = locate(goal, path), _formula(text)
    return [part.about(ex.subtract(part.expr, new)), goal.about(replaced(goal.expr, path, new))]


def _sum_at(goal: Goal, path: list[int]) -> tuple[ex.Sum, Goal]:
    """The sum that `path` leads to, and the goal about its summand. Its limits are affine and not reversed."""
    total = locate(goal, path).expr
    if not isinstance(total, ex.Sum):
        raise Stuck("the part is not a sum")
    return total, locate(goal, [*path, 0])


def _collapse(goal: Goal, step: Step) -> list[Goal]:
    """First that a summand is G(index + 1) - G(index), then the goal with G(upper + 1) - G(lower) for its sum."""
    path, text = fields(step, path=list, antidifference=str)
    (total, summand), term = _sum_at(goal, path), _formula(text)
    each = _gain(term, total.index, ex.Symbol(total.index), ex.Symbol(total.index))
    value = _gain(term, total.index, total.lower, total.upper)
    return [summand.about(ex.subtract(total.body, each)), goal.about(replaced(goal.expr, path, value))]


def _reindex(goal: Goal, step: Step) -> list[Goal]:
    """Put sign*index + plus for the index of a sum."""
    path, sign, text = fields(step, path=list, sign=int, plus=str)
    total, plus = _sum_at(goal, path)[0], _formula(text)
    require(sign in (1, -1), "the sign must be 1 or -1")
    # Read outside the sum, this is an integer that is free of the index.
    locate(goal, path).scope.integer(plus)
    index = ex.add(ex.multiply(ex.number(sign), ex.Symbol(total.index)), plus)
    ends = [ex.multiply(ex.number(sign), ex.subtract(end, plus)) for end in (total.lower, total.upper)[::sign]]
    moved = ex.Sum(ex.substitute(total.body, {total.index: index}), total.index, *ends)
    return [goal.about(replaced(goal.expr, path, moved))]


_RULES = {
    "zero": _zero,
    "cases": _cases,
    "widen": _widen,
    "change": _change,
    "induct": _induct,
    "telescope": _telescope,
    "rewrite": _rewrite,
    "collapse": _collapse,
    "reindex": _reindex,
}


def apply(goal: Goal, step: Step) -> list[Goal]:
    """The goals left by one step, whose subproofs (the field "then") are not looked at."""
    rule = step.get("rule")
    if not isinstance(rule, str) or rule not in _RULES:
        raise Stuck(f"the rules are {', '.join(_RULES)}")
    return _RULES[rule](goal, {name: value for name, value in step.items() if name not in ("rule", "then")})
