"""What the search asks of regions: cases, shadows and sample points."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from math import inf
from typing import TypeVar

from gmpy2 import mpq

from exactbnp.errors import LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDICES, Rational
from exactbnp.proof.kernel.region import Region, Unsettled, integer_form
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.refutation.counterexample import compositions
from exactbnp.proof.refutation.evaluation import NotExact, Undefined, Value
from exactbnp.proof.refutation.priors import ANY_GIBBS_PRIOR

_MAX_NARROWINGS = 30
_Result = TypeVar("_Result")


def forms(region: Region) -> list[Rational]:
    """What is nonnegative on it."""
    return [form for form in map(region.ring.from_form, region.rows) if form.names]


def slope_in(form: Rational, name: str) -> int:
    return integer_form(form)[form.ring.integers.index(name)]


def bisect(region: Region, width: int) -> None:
    """Ask for two cases if the region is at most `width` wide in some direction."""
    for form in forms(region):
        low, high = region.minimum(form), -region.minimum(-form)
        if 0 < high - low <= width:
            region.decide(form - int(low + high + 1) // 2)


def in_the_large(goal: Goal, work: Callable[[Goal], _Result], variable: str = "") -> _Result:
    """Do the work, keeping to the larger case whenever it asks for two: that of a large `variable`, if one is given."""
    for _ in range(_MAX_NARROWINGS):
        try:
            return work(goal)
        except Unsettled as sign:
            form = sign.form
        require(form.ring is goal.ring and form.names.isdisjoint(INDICES), "a sign changes inside the sum")
        is_thin, is_thin_below = (goal.region.minimum(side) > -inf for side in (-form, form))
        if is_thin if is_thin != is_thin_below else variable and slope_in(form, variable) < 0:
            form = -form - 1
        goal = goal.within(goal.region.where(form))
    raise Stuck("the sum has too many cases")


def shadow(region: Region, kept: Collection[str]) -> list[Rational]:
    """The fewest forms in the kept names that are nonnegative on the region and say all that can be said of them."""
    rows = forms(region)
    for name in (name for name in region.ring.variables if name not in kept):
        slopes = {form: slope_in(form, name) for form in rows}
        pairs = [a * -slopes[b] + b * slopes[a] for a in rows for b in rows if slopes[a] > 0 > slopes[b]]
        rows = forms(Region(region.ring).where(*(form for form in rows if not slopes[form]), *pairs))
    for form in list(rows):
        if Region(region.ring).where(*(other for other in rows if other != form)).implies(form):
            rows.remove(form)
    return rows


def sample_points(region: Region, reach: int = 14) -> Iterator[dict[str, Value]]:
    """Small points, those on the edges first, with unremarkable values of the parameters."""
    ring = region.ring
    setting = {name: mpq(131 + 97 * i * i, 1009 + 30 * i) for i, name in enumerate(ring.parameters)}
    least = [region.minimum(ring.symbols[name]) for name in ring.variables]
    start = [int(bound) if -inf < bound < inf else -2 for bound in least]
    for total in range(reach if start else 1):
        for steps in compositions(total, len(start)) if start else [()]:
            point = [low + step for low, step in zip(start, steps, strict=True)]
            if all(
                sum(c * x for c, x in zip(row[len(INDICES) :], [*point, 1], strict=True)) >= 0 for row in region.rows
            ):
                yield setting | dict(zip(ring.variables, map(mpq, point), strict=True))


def seems_true(goal: Goal) -> bool:
    """Whether no small point shows that the goal fails. It spares the search most guesses that are wrong."""
    evaluator = BallEvaluator(goal.theory, {"gibbs": ANY_GIBBS_PRIOR[1].value})
    for point in islice(sample_points(goal.region), 3 + 6 * len(goal.ring.variables) ** 2):
        try:
            if evaluator.different((goal.expr, ex.number(0)), point):
                return False
        except Undefined:
            return False
        except (NotExact, LimitError):
            continue
    return True
