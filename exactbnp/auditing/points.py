"""Find values that meet hypotheses, by moving one name at a time to where a comparison changes its sign."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from heapq import heappop, heappush
from itertools import pairwise

from gmpy2 import mpq

from exactbnp.errors import InputError
from exactbnp.families import Parameter, Range
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.parser import Relation
from exactbnp.proof.refutation.evaluation import COMPARE, Evaluator, NotExact, Undefined

Point = dict[str, mpq]
NO_VALUE = (Undefined, NotExact, InputError)

_MAX_MOVES = 30
_RUNGS = [mpq(4) ** power for power in range(-3, 7)]
_LADDER = [*(-x for x in reversed(_RUNGS)), mpq(0), *_RUNGS]


def holds(relation: Relation, point: Point, evaluator: Evaluator) -> bool:
    with suppress(*NO_VALUE):
        return bool(COMPARE[relation.sign](evaluator.value(relation.difference, point), 0))
    return False


def inside(allowed: Range, share: mpq) -> mpq:
    """A value that is this share of the way through a range, which may be endless."""
    low, high = allowed.low, allowed.high
    if low is None:
        return (0 if high is None else high) - (1 - share) / share
    return low + share * (1 / (1 - share) if high is None else high - low)


def _sign_changes(function: Callable[[mpq], mpq], start: mpq, whole: bool) -> list[mpq]:
    """The root of a linear function. Of any other, those that bisection finds between the rungs of a ladder."""
    with suppress(*NO_VALUE):
        first, second, far = function(start), function(start + 1), function(start + 61)
        if second != first and far - first == 61 * (second - first):
            return [start - first / (second - first)]
    above = {}
    for x in _LADDER[_LADDER.index(0) :] if whole else _LADDER:
        with suppress(*NO_VALUE):
            above[x] = function(x // 1 if whole else x) > 0
    roots = []
    for low, high in (pair for pair in pairwise(above) if above[pair[0]] != above[pair[1]]):
        with suppress(*NO_VALUE):
            is_rising = above[high]
            while high - low > (1 if whole else mpq(1, 10**9)):
                middle = mpq((low + high) // 2) if whole else (low + high) / 2
                low, high = (low, middle) if (function(middle) > 0) == is_rising else (middle, high)
            roots.append(mpq(Fraction(int(high.numerator), int(high.denominator)).limit_denominator(10**4)))
    return roots


@dataclass(frozen=True)
class Space:
    """Where the `integers`, which start at 0, and the `parameters` may go. Other names of a point stay as they are."""

    integers: Collection[str]
    parameters: Mapping[str, Parameter]
    relations: Sequence[Relation]
    evaluator: Evaluator = field(default_factory=Evaluator)

    def _range(self, name: str, point: Point) -> Range:
        if name not in self.parameters:
            return Range(mpq(0), closed=True)
        return self.parameters[name].given({other: point[other] for other in self.parameters if other != name})

    def _faults(self, point: Point, relations: Sequence[Relation]) -> list[set[str]]:
        """For each condition that fails, the names that might mend it."""
        faults = [ex.free_names(each.difference) for each in relations if not holds(each, point, self.evaluator)]
        outside = {name for name in self.parameters if point[name] not in self._range(name, point)}
        return [*faults, outside] if outside else faults

    def _value(self, expr: Expr, point: Point, name: str, value: mpq) -> mpq:
        return self.evaluator.value(expr, point | {name: value})

    def _values(self, name: str, point: Point, differences: list[Expr]) -> Iterator[mpq]:
        """At and between the places where a condition changes."""
        whole, allowed = name in self.integers or self.parameters[name].whole, self._range(name, point)
        cuts = {mpq(end) for end in (allowed.low, allowed.high) if end is not None}
        for difference in (each for each in differences if name in ex.free_names(each)):
            cuts.update(_sign_changes(partial(self._value, difference, point, name), point[name], whole))
        if whole:
            values = [mpq(cut // 1 + step) for cut in cuts for step in (-1, 0, 1)]
        else:
            values = [inside(Range(*ends), mpq(5, 11)) for ends in pairwise([None, *sorted(cuts), None])]
            values += cuts
        # The ranges of two parameters may depend on each other, so the other one gets its turn to move.
        widest = self.parameters[name].given({}) if name in self.parameters else allowed
        return (value for value in values if value in widest)

    def nearest(self, start: Point, *more: Relation) -> Point | None:
        """A point of the space that meets `more` too, and is few moves from `start`. None if none is found."""
        relations = [*self.relations, *more]
        differences, seen = [each.difference for each in relations], {tuple(start.values())}
        queue = [(0, mpq(0), 0, start, self._faults(start, relations))]
        for _ in range(_MAX_MOVES):
            if not queue:
                break
            *_, point, faults = heappop(queue)
            if not faults:
                return point
            for name in sorted(faults[0] & {*self.integers, *self.parameters}):
                for moved in (point | {name: value} for value in self._values(name, point, differences)):
                    if (key := tuple(moved.values())) not in seen:
                        seen.add(key)
                        left, size = self._faults(moved, relations), sum(moved[each] for each in self.integers)
                        heappush(queue, (len(left), size, len(seen), moved, left))
        return None
