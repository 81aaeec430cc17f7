"""The smallest sample and prior at which a claim about the process fails, by enumeration. Trusted for refutations."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import islice

from gmpy2 import mpq

from exactbnp.errors import ExactBNPError, InputError, LimitError
from exactbnp.families import declared_by
from exactbnp.formulas.statistic import INDEXED, PLAIN
from exactbnp.oracle import statistics as enumerated
from exactbnp.oracle.cases import is_rational, partitions, some_gibbs_prior
from exactbnp.oracle.enumeration import Outcomes, State, outcomes
from exactbnp.oracle.urn import Urn
from exactbnp.posterior.statistic_reader import read_statistic
from exactbnp.priors.base import Prior
from exactbnp.priors.pitman_yor import PitmanYor
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.means import OPERATORS, is_random
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.kernel.theory import Theory
from exactbnp.proof.meaning_of_v import MeaningOfV
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.refutation.counterexample import Point, Refuter
from exactbnp.proof.refutation.evaluation import COMPARE, Arbitrary, Evaluator, NotExact, Undefined, Value
from exactbnp.proof.statement import INFINITY, Statement

_MAX_SAMPLES = 30
_MAX_SIZE = 60
_POINTS_WITHOUT_A_PROOF = 300


class _Walk:
    """One prior and one sample, with the draws that have been enumerated so far."""

    def __init__(self, urn: Urn, sizes: tuple[int, ...]) -> None:
        self.urn, self.counts, self.largest_size = urn, Counter(sizes), sum(sizes) - len(sizes) + 1
        self._steps, self._done = outcomes(urn, self.counts), list[Outcomes]()

    def after(self, m: Value) -> Outcomes:
        if m < 0:
            raise Undefined(f"it has a mean after {m} draws")
        if m > _MAX_SIZE:
            raise LimitError(f"the enumeration is limited to {_MAX_SIZE} draws")
        while len(self._done) <= m:
            tick()
            self._done.append(next(self._steps))
        return self._done[int(m)]


class _ByEnumeration(BallEvaluator):
    def __init__(self, theory: Theory, walk: _Walk) -> None:
        counts = {name: partial(self._count, name) for name in INDEXED}
        super().__init__(theory, {"c": lambda i: mpq(walk.counts[self.whole(i)]), "gibbs": self._gibbs, **counts})
        self.walk, self._state = walk, State((), (), ())

    def _gibbs(self, n: Value, j: Value, alpha: Value) -> Value:
        if not 1 <= self.whole(j) <= self.whole(n) or alpha != self.walk.urn.alpha:
            raise Arbitrary("V has no value here")
        return mpq(self.walk.urn.V(int(n), int(j)))

    def _count(self, name: str, index: Value) -> Value:
        return mpq(enumerated.value_in(self._state, INDEXED[name][1](self.whole(index))))

    def apply(self, head: str, args: list[Value]) -> Value:
        if head in COMPARE:
            return mpq(COMPARE[head](self.whole(args[0] - args[1]), 0))
        return super().apply(head, args)

    def value(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        args = ex.children(expr)
        if ex.is_call(expr, "Var", "Cov"):
            x, y = (ex.subtract(part, ex.call("E", part)) for part in (args[0], args[-1]))
            return self._mean(ex.multiply(x, y), point)
        if ex.is_call(expr, "E", "Pr"):
            return self._mean(ex.multiply(*args), point)
        if ex.is_call(expr, "*"):
            # The claim's own convention: a term with a count that no such sample can have is zero.
            sizes = (self.value(ex.children(arg)[0], point) for arg in args if ex.is_call(arg, "c"))
            if any(not 1 <= self.whole(i) <= self.walk.largest_size for i in sizes):
                return mpq(0)
        return super().value(expr, point)

    def _with_numbers(self, part: Expr, point: Mapping[str, Value]) -> Expr:
        """Each part that is not random, and that no sum within the statistic moves, as a fraction if it is one."""
        is_mean = ex.is_call(part, *OPERATORS)
        if (is_mean or not is_random(part)) and ex.free_names(part) <= {*point, *PLAIN}:
            with suppress(Undefined, NotExact):
                if "m" in point and isinstance(value := self.value(part, point), mpq):
                    return ex.number(Fraction(int(value.numerator), int(value.denominator)))
        if is_mean:
            return part
        points = [point] * len(ex.children(part))
        if isinstance(part, ex.Ranged):
            points[0] = {name: x for name, x in point.items() if name != part.index}
        return ex.with_children(part, list(map(self._with_numbers, ex.children(part), points)))

    def _mean(self, statistic: Expr, point: Mapping[str, Value]) -> Value:
        after, statistic = self.walk.after(point["m"]), self._with_numbers(statistic, point)
        calls = {node.head for node in ex.walk(statistic) if isinstance(node, ex.Call)}
        if not calls.isdisjoint(OPERATORS):
            raise NotExact("a mean within a mean depends on an index, or is no fraction")
        if any(INDEXED[name][1](1).power for name in calls.intersection(INDEXED)):
            return self._mean_with_masses(statistic, point, after)
        if calls.isdisjoint(INDEXED) and ex.free_names(statistic).isdisjoint("LR"):
            cases = [(p, {"K": mpq(l)}, self._state) for l, p in after.law.items()]
        else:
            cases = [(p, _plain_counts(state), state) for state, p in _states(after).items()]
        total = mpq(0)
        for p, counts, self._state in cases:
            total = self.apply("+", [total, self.apply("*", [p, self.value(statistic, {**point, **counts})])])
        return total

    def _mean_with_masses(self, statistic: Expr, point: Mapping[str, Value], after: Outcomes) -> Value:
        _states(after)
        try:
            polynomial = read_statistic(show(statistic), {name: x for name, x in point.items() if name not in PLAIN})
        except InputError as error:
            raise NotExact(str(error)) from None
        if any(total.power > _MAX_SIZE for total in polynomial.sums):
            raise LimitError(f"the enumeration is limited to {_MAX_SIZE} further draws")
        return mpq(enumerated.mean(after, polynomial))


def _states(after: Outcomes) -> Mapping[State, mpq]:
    if after.states is None:
        raise LimitError("there are too many outcomes to list")
    return after.states


def _plain_counts(state: State) -> dict[str, mpq]:
    return {name: mpq(enumerated.value_in(state, total)) for name, total in PLAIN.items()}


class _ProcessRefuter(Refuter):
    """At each point it tries the samples of that n and j, under priors of the kind that was named."""

    def __init__(self, claim: ProcessClaim, meaning: MeaningOfV, plain: Statement) -> None:
        self.meaning, self.family = meaning, declared_by(type(meaning.prior))
        family = self.family.parameters if self.family else {}
        whole = [x.name for name, x in meaning.given.items() if family[name].whole and isinstance(x, ex.Symbol)]
        super().__init__(claim, plain.admits, [*plain.whole_parameters, *whole], (), is_restricted=True)
        self.settings[1:1] = self._over(self.settings[0])
        self._of_the_prior = ex.free_names(ex.call("+", meaning.discount, *meaning.given.values()))
        self._urn, self._walk, self._priors = cache(Urn), cache(_Walk), cache(self._exact_priors)

    def _examples(self) -> Iterator[dict[str, Value]]:
        """The family's own, under the claim's names for its parameters."""
        for example in self.family.examples if self.family else ():
            assert self.family is not None
            values = self.family.defaults | dict(zip(self.family.parameters, example, strict=False))
            yield {x.name: mpq(values[name]) for name, x in self.meaning.given.items() if isinstance(x, ex.Symbol)}

    def _over(self, setting: dict[str, Value]) -> Iterator[dict[str, Value]]:
        return ({name: example.get(name, x) for name, x in setting.items()} for example in self._examples())

    def _plain_settings(self) -> Iterator[dict[str, Value]]:
        usual = list(super()._plain_settings())
        yield from (*self._over(usual[0]), *usual)

    def _exact_priors(self, parameters: tuple[tuple[str, Value], ...]) -> list[Prior]:
        """Those with these parameters whose chances are fractions."""
        meaning, values = self.meaning, dict(parameters)
        with suppress(ExactBNPError, KeyError, NotExact, Undefined):
            if meaning.prior is None:
                alpha = Evaluator().value(meaning.discount, values)
                return [*([PitmanYor(alpha, 1)] if alpha >= 0 else []), some_gibbs_prior(alpha)]
            prior = meaning.prior
            if self.family and meaning.given:
                # A parameter that the claim does not name may be anything.
                values = next(self._examples()) | values
                prior = self.family.make(**{name: Evaluator().value(x, values) for name, x in meaning.given.items()})
            if not prior.symbolic and is_rational(prior):
                return [prior]
        return []

    def far(self, largest: int) -> Iterator[Point]:
        return super().far(min(largest, _MAX_SIZE // 2))

    def compare(self, point: Point) -> Verdict | None:
        """A point that is too large to enumerate is passed over: the claim can still be proved."""
        with suppress(LimitError):
            return super().compare(point)
        return None

    def compare_at(self, values: dict[str, Value]) -> Verdict | None:
        if any(values[name].denominator > 1 or values[name] < 0 for name in self.claim.integers):
            raise NotExact("a size is a whole number")
        n, j, is_compared = int(values["n"]), int(values["j"]), False
        if n > _MAX_SIZE:
            raise LimitError(f"the enumeration is limited to {_MAX_SIZE} individuals")
        for prior in self._priors(tuple((name, x) for name, x in values.items() if name in self._of_the_prior)):
            urn = self._urn(prior)
            for sizes in islice(partitions(n, j), _MAX_SAMPLES) if n == 0 or urn.V(n, j) else ():
                self.evaluator = _ByEnumeration(self.claim.theory, self._walk(urn, sizes))
                sample = f"the sample has sizes {', '.join(map(str, sizes))}" if sizes else "there is no sample"
                self.models = [(f"the prior is {prior!r}, and {sample}", self.evaluator)]
                if self._meets_hypotheses(values):
                    is_compared = True
                    if (found := super().compare_at(values)) is not None:
                        counts = {f"c({i})": c for i, c in sorted(Counter(sizes).items())}
                        return replace(found, counterexample=(found.counterexample or {}) | counts)
        if not is_compared:
            raise NotExact("no prior with exact chances has these parameters, or no sample meets the hypotheses")
        return None


@dataclass(frozen=True)
class _OfTheProcess(Statement):
    @cached_property
    def refuter(self) -> Refuter:
        assert isinstance(self.claim, ProcessClaim)
        assert self.prior is not None
        return _ProcessRefuter(self.claim, self.prior, self)


def with_enumeration(statement: Statement) -> Statement:
    return _OfTheProcess(statement.claim, statement.symbols, statement.narrowed, statement.prior)


def refuted_or_undecided(statement: Statement, reason: str, seconds: float) -> Verdict:
    """For a claim that no proof can take up, for this `reason`. The enumeration can still show it to be false."""
    refuter, claim = statement.refuter, statement.claim
    if INFINITY.intersection((*claim.integers, *claim.parameters)):
        return Verdict("undecided", claim, reason="infinite sums and values are not supported")
    with suppress(OutOfTime), time_limit(seconds / 2):
        if (found := refuter.search(islice(refuter.ascending(), _POINTS_WITHOUT_A_PROOF))) is not None:
            return found
    return Verdict("undecided", claim, reason=reason)
