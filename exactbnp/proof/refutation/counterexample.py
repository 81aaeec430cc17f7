"""The search for a point at which the two sides of a claim differ."""

import operator
import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count, islice, product
from math import inf

from gmpy2 import mpq

from exactbnp.errors import LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.rational import INDICES
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.refutation.evaluation import COMPARE, Evaluator, NotExact, Undefined, Value
from exactbnp.proof.refutation.priors import ANY_GIBBS_PRIOR, SomePrior

Point = tuple[int, ...]

# Values that read well, tried once unremarkable ones have shown a difference.
_CUSTOMARY = {"alpha": "1/2", "sigma": "1/2", "theta": "1", "n": "5", "j": "2", "i": "1"}
_PLAIN = ("2", "1/3", "3", "1/2", "5", "3/2", "7", "1/5", "4", "2/3")
_NOT_COUNTS = ("1/2", "-1", "3/2", "-2", "1/3", "-1/2", "-3", "7/2")
_SECONDS_TO_SHRINK = 1.0
_CONSTANTS = frozenset({"pi", "Pi", "\N{GREEK SMALL LETTER PI}", "EulerGamma"})


def corner(claim: Claim, region: Region) -> Point:
    """A low point of a region, found one variable at a time."""
    point = []
    for name in claim.integers:
        symbol = region.ring.symbols[name]
        least = region.minimum(symbol)
        point.append(int(least) if -inf < least < inf else 0)
        region = region.where(symbol - point[-1], -symbol + point[-1])
    return tuple(point)


def compositions(total: int, parts: int) -> Iterator[Point]:
    if parts == 1:
        yield (total,)
        return
    for first in range(total + 1):
        yield from ((first, *rest) for rest in compositions(total - first, parts - 1))


def _with_gibbs_v(claim: Claim) -> tuple[ex.Expr, ex.Expr]:
    """The sides with the V of a Gibbs prior for a free V, if the claim's numbers S say which alpha is meant."""
    calls = [node for node in ex.walk(claim.difference) if isinstance(node, ex.Call)]
    steps = {node.args[2] for node in calls if node.head in ("S", "C")}
    if len(steps) != 1 or claim.theory.functions["V"].cases:
        return claim.sides
    (alpha,) = steps
    if not ex.free_names(alpha) <= set(claim.parameters) - ex.indices(claim.difference):
        return claim.sides
    left, right = (
        ex.rewrite(side, lambda node: ex.call("gibbs", *ex.children(node), alpha) if ex.is_call(node, "V") else None)
        for side in claim.sides
    )
    return left, right


def _are_exact(*values: object) -> bool:
    return all(isinstance(value, mpq) for value in values)


class Refuter:
    """Evaluates a claim at points. `undefined` describes the first point at which it has no value.

    A counterexample is one that `admits` takes. `priors` give values to a V that is known only by the Gibbs recursion.
    """

    def __init__(
        self,
        claim: Claim,
        admits: Callable[[Mapping[str, Value]], bool] = lambda point: True,
        whole_numbers: Collection[str] = (),
        priors: Sequence[SomePrior] | None = None,
        is_restricted: bool = False,
    ) -> None:
        self.claim, self.admits, self.whole_numbers = claim, admits, whole_numbers
        self.is_restricted = is_restricted or any(
            ex.free_names(d).intersection(claim.parameters) for d, _ in claim.relations
        )
        self.sides = _with_gibbs_v(claim) if priors is None else claim.sides
        self.evaluator = Evaluator(claim.theory)
        has_v = any(ex.is_call(node, "V", "gibbs") for side in self.sides for node in ex.walk(side)) or bool(priors)
        priors = (ANY_GIBBS_PRIOR if self.sides != claim.sides else ()) if priors is None else priors
        self.models = [
            (prior.description, BallEvaluator(claim.theory, {"gibbs": prior.value})) for prior in priors if has_v
        ]
        self.models = self.models or [("", BallEvaluator(claim.theory))]
        # A name such as pi is a plain symbol, but its writer may have meant the constant.
        self.takes_balls = _CONSTANTS.isdisjoint(claim.parameters)
        self.undefined = ""
        self.agreeing: set[Point] = set()
        self.start = tuple(int(claim.region.minimum(claim.region.ring.symbols[name])) for name in claim.integers)
        self.settings = self._settings()

    def _settings(self) -> list[dict[str, Value]]:
        """Values of the parameters: first unremarkable ones, then others that hypotheses or Gamma may need."""
        names, draw = self.claim.parameters, random.Random(0).randint
        kinds = [
            lambda: mpq(draw(100, 900), 1009),
            lambda: mpq(draw(1, 12)),
            lambda: mpq(draw(1, 9000), 1013),
            lambda: mpq(draw(-9000, 9000), 1019),
            lambda: mpq(draw(-12, 12) * 10 ** draw(0, 3)),
        ]
        restricted = self.is_restricted
        settings = [{name: kinds[0]() for name in names}]
        for _ in range(200 if restricted else 12 if names else 0):
            settings.append({name: kinds[draw(0, 4) if restricted else int(name != "alpha")]() for name in names})
        for setting in settings:
            setting.update(
                {
                    name: mpq(draw(20, 200))
                    for name in names
                    if name in self.whole_numbers and setting[name].denominator != 1
                }
            )
        return settings

    def _meets_hypotheses(self, values: dict[str, Value]) -> bool:
        with suppress(Undefined, NotExact):
            return all(
                COMPARE[sign](self.evaluator.value(difference, values), 0) for difference, sign in self.claim.relations
            )
        return False

    def _is_inside(self, point: Point) -> bool:
        return all(sum(map(operator.mul, row[len(INDICES) :], point)) + row[-1] >= 0 for row in self.claim.region.rows)

    def _compare_with(self, point: Point, setting: dict[str, Value]) -> Verdict | None:
        """Raises Undefined or NotExact if there is nothing to compare."""
        integers = dict(zip(self.claim.integers, map(mpq, point), strict=True))
        setting = setting | {n: self.evaluator.value(x, integers | setting) for n, x in self.claim.pinned.items()}
        values = integers | setting
        return self.compare_at(values)

    def compare_at(self, values: dict[str, Value]) -> Verdict | None:
        """Raises Undefined or NotExact if there is nothing to compare."""
        if not self._meets_hypotheses(values):
            raise NotExact("a hypothesis fails")
        for reason, evaluator in self.models:  # noqa: B007
            if (sides := evaluator.different(self.sides, values)) is not None:
                break
        else:
            return None
        if not self.admits(values):
            raise NotExact("the point is not one that was asked about")
        if not (self.takes_balls or _are_exact(*sides)):
            raise NotExact("the values are not fractions")
        left, right = sides
        found = {
            name: int(x) if name in self.claim.integers and x.denominator == 1 else x for name, x in values.items()
        }
        return Verdict("refuted", self.claim, counterexample=found, lhs_value=left, rhs_value=right, reason=reason)

    def compare(self, point: Point) -> Verdict | None:
        tick()
        if point in self.agreeing or not self._is_inside(point):
            return None
        for setting in self.settings:
            try:
                verdict = self._compare_with(point, setting)
            except NotExact:
                continue
            except Undefined as problem:
                # Whole numbers may hit a pole that generic values miss.
                if all(value.denominator > 1 for value in setting.values()):
                    where = ", ".join(f"{n} = {v}" for n, v in zip(self.claim.integers, point, strict=True))
                    self.undefined = self.undefined or f"{f'at {where} ' if where else ''}{problem}"
                    return None
                continue
            if verdict is None:
                self.agreeing.add(point)
            return verdict
        return None

    def ascending(self) -> Iterator[Point]:
        """Points by increasing sum of the integers."""
        if not self.start:
            yield ()
            return
        for total in count():
            for step in compositions(total, len(self.start)):
                yield tuple(map(operator.add, self.start, step))

    def far(self, largest: int) -> Iterator[Point]:
        """Points just past the constants in the claim, where a factor such as binomial(l, 40) wakes up."""
        numbers = {abs(int(n.value)) for n in ex.walk(ex.call("+", *self.claim.sides)) if isinstance(n, ex.Number)}
        for size in sorted(n for n in numbers if 3 < n <= largest)[-3:]:
            yield tuple(least + size + 1 for least in self.start)
            for place in range(len(self.start)):
                for extra in (0, 1):
                    yield tuple(x + (size + extra if i == place else extra) for i, x in enumerate(self.start))
            # A hypothesis such as m = 2 k may leave none of those.
            region = self.claim.region
            names = self.claim.integers if len(region.rows) > len(self.start) else ()
            yield from sorted((corner(self.claim, region.where(region.ring.symbols[n] - size)) for n in names), key=sum)

    def search(self, points: Iterable[Point]) -> Verdict | None:
        """The smallest counterexample found from the first of `points` that is one."""
        for point in points:
            with suppress(LimitError):
                verdict = self.compare(point)
                if verdict is not None:
                    return self._shrink(point, verdict)
        return None

    def _shrink(self, point: Point, verdict: Verdict) -> Verdict:
        with suppress(OutOfTime, LimitError), time_limit(_SECONDS_TO_SHRINK):
            for smaller in self._below(point):
                if (found := self.compare(smaller)) is not None:
                    point, verdict = smaller, found
                    break
            # Twice, since one integer may be held up by a later one, as n is by j <= n.
            for place in [*range(len(point))] * 2:
                for value in range(self.start[place], point[place]):
                    smaller = (*point[:place], value, *point[place + 1 :])
                    if (found := self.compare(smaller)) is not None:
                        point, verdict = smaller, found
                        break
        found_plainly = []
        with suppress(OutOfTime, LimitError), time_limit(_SECONDS_TO_SHRINK):
            for setting in chain(self._plain_settings(), self.settings[1:13]):
                with suppress(Undefined, NotExact):
                    if (found := self._compare_with(point, setting)) is not None:
                        if _are_exact(found.lhs_value, found.rhs_value):
                            return found
                        found_plainly.append(found)
        return found_plainly[0] if found_plainly and not _are_exact(verdict.lhs_value, verdict.rhs_value) else verdict

    def beyond_the_integers(self, names: Iterable[str]) -> Verdict | None:
        """A counterexample in which one of these integers is negative or a fraction, if `allows` permits that."""
        for name, point, value in product(names, islice(self.ascending(), 12), _NOT_COUNTS):
            for setting in self.settings[:3]:
                with suppress(Undefined, NotExact, LimitError):
                    values = dict(zip(self.claim.integers, map(mpq, point), strict=True)) | setting | {name: mpq(value)}
                    if (found := self.compare_at(values)) is not None:
                        return found
        return None

    def _below(self, point: Point) -> Iterator[Point]:
        for smaller in islice(self.ascending(), 150):
            if sum(smaller) >= sum(point):
                return
            yield smaller

    def _plain_settings(self) -> Iterator[dict[str, Value]]:
        for turn in range(len(_PLAIN)):
            usual = {} if turn % 2 else _CUSTOMARY
            setting = {
                name: mpq(usual.get(name, _PLAIN[(turn + i) % len(_PLAIN)]))
                for i, name in enumerate(self.claim.parameters)
            }
            yield setting
