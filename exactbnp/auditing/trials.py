"""The cases that a formula is tried on. The small ones are enumerated; the others take the library's exact value."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import chain

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import is_fraction
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.auditing.formula_values import FormulaValues, value_at
from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.models import Model
from exactbnp.auditing.points import Point, holds
from exactbnp.auditing.problem import Problem
from exactbnp.auditing.results import Failure
from exactbnp.errors import InputError, LimitError
from exactbnp.oracle.cases import Case, cases, is_rational, small_samples
from exactbnp.posterior.draws import ONE_INDIVIDUAL
from exactbnp.priors.base import Prior
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.parser import Relation
from exactbnp.quantities.declaration import Cell, Needs
from exactbnp.sample import Sample

# The largest n and m that are enumerated: under the first two priors, and under the others.
THOROUGH, BRIEF = (4, 5), (3, 3)
MAX_SIZE = 10_000
_MAX_CONFIRMED = 64
_SCALES = (2, 4, 7, 10, 14, 19, 27, 41)
_POINTS_PER_SCALE = 8
DIGITS = 50


@dataclass(frozen=True, eq=False)
class Trial:
    """`point` has n and j if there is a sample, and the indices. `case` is the enumeration, if that gave the truth."""

    problem: Problem
    model: Model
    sample: Sample | None
    point: dict[str, int]
    enumerated: mpq | None = None
    case: Case | None = None

    @cached_property
    def values(self) -> Point:
        return self.problem.models.values(self.model) | {name: mpq(x) for name, x in self.point.items()}

    @property
    def cell(self) -> Cell:
        return tuple(self.point[name] for name in self.problem.quantity.indices)

    @property
    def size(self) -> int:
        return max(self.point.values())

    @property
    def is_small(self) -> bool:
        return self.enumerated is not None or (self.size <= 2 * THOROUGH[0] and self.model in self.problem.examples)

    @property
    def _digits(self) -> int | None:
        return DIGITS if isinstance(self.model, Prior) and not _is_rational(self.model) else None

    @cached_property
    def truth(self) -> mpq | Enclosure:
        """Raises InputError if the library has no value here."""
        if self.enumerated is not None:
            return self.enumerated
        if self.size > MAX_SIZE:
            raise LimitError(f"the limit on a size in an audit is {MAX_SIZE:,}")
        model = self.model.given(self.sample) if isinstance(self.model, Prior) and self.sample else self.model
        with interruptible():
            return self.problem.quantity.values(model, [self.cell], self._digits)[0]

    def V(self, row: mpq, column: mpq) -> mpq | arb:
        """As in the papers, it is zero outside 1 <= j <= n."""
        n, j = map(self.evaluator.whole, (row, column))
        if n > 2 * MAX_SIZE:
            raise LimitError(f"V(n, j) is past the limit of n = {2 * MAX_SIZE:,} in an audit")
        if not 1 <= j <= n:
            return mpq(0)
        return mpq(self.case.outcomes.urn.V(n, j)) if self.case else _coefficient(self.model, n, j, self._digits)

    def c(self, i: mpq) -> mpq:
        return mpq(self.sample.frequencies.get(self.evaluator.whole(i), 0) if self.sample else 0)

    @cached_property
    def evaluator(self) -> FormulaValues:
        return FormulaValues(self.problem.theory, {"V": self.V, "c": self.c})

    def value(self, expr: Expr) -> mpq | arb:
        """Raises Undefined or NotExact."""
        return value_at(self.evaluator, expr, self.values)

    def meets(self, relations: Iterable[Relation]) -> bool:
        return all(holds(each, self.values, self.evaluator) for each in relations) and self.problem.allows(self.values)

    def failure(self, value: object = None, truth: object = None) -> Failure:
        return Failure(self.model, self.sample, self.point, value, truth, self.enumerated is not None)

    def under(self, model: Model) -> "Trial":
        return Trial(self.problem, model, self.sample, self.point)

    def with_sample(self, sample: Sample) -> "Trial":
        return Trial(self.problem, self.model, sample, self.point | {"n": sample.n, "j": sample.j})

    def confirmed(self) -> "Trial":
        """With the truth by enumeration, if that reaches so far."""
        if self.enumerated is None and self._digits is None and self.size <= 20 * _MAX_CONFIRMED:
            m = self.point.get("m", 0) if self.sample else self.point["n"] - 1
            if isinstance(self.model, Prior) and 0 <= m <= _MAX_CONFIRMED:
                with interruptible():
                    (case,) = cases([self.model], [self.sample or ONE_INDIVIDUAL], [m])
                    return replace(self, enumerated=self.problem.quantity.by_enumeration(case).get(self.cell))
        return self


@lru_cache(maxsize=256)
def _is_rational(prior: Prior) -> bool:
    return is_fraction(prior.alpha) and is_rational(prior)


@lru_cache(maxsize=4096)
def _coefficient(prior: Prior, n: int, j: int, digits: int | None) -> mpq | arb:
    with interruptible():
        value = prior.V(n, j, digits=digits)
    return value.ball() if isinstance(value, Enclosure) else value


@lru_cache(maxsize=64)
def _small_cases(prior: Prior, needs: Needs, n: int, m: int) -> list[Case]:
    if needs is Needs.PRIOR:
        return cases([prior], [ONE_INDIVIDUAL], range(n + m))
    return cases([prior], small_samples(n), range(m + 1))


def enumerated_trials(problem: Problem) -> Iterator[Trial]:
    """Those with the least n + m first."""
    models, quantity = problem.examples, problem.quantity
    with interruptible():
        priors = [each for each in models if isinstance(each, Prior) and _is_rational(each)]
        walks = (_small_cases(p, quantity.needs, *(THOROUGH if i < 2 else BRIEF)) for i, p in enumerate(priors))
        walked = sorted(chain(*walks), key=lambda case: (case.sample.n + case.m, case.m))
    sources: list[tuple[Model, Case | None]] = [(each, None) for each in models if not isinstance(each, Prior)]
    for model, case in sources + [(each.prior, each) for each in walked]:
        sample = case.sample if case and problem.has_sample else None
        with interruptible():
            truths = quantity.by_enumeration(case or model)
        for cell, truth in truths.items():
            point = ({"n": sample.n, "j": sample.j} if sample else {}) | dict(zip(quantity.indices, cell, strict=True))
            if (trial := Trial(problem, model, sample, point, mpq(truth), case)).meets(problem.relations):
                yield trial


def _samples(n: int, j: int) -> list[Sample]:
    """Of n individuals in j species: one species with all the repeats; sizes 1, 2, 3, ...; and equal sizes."""
    steps = next(t for t in range(j) if t == j - 1 or (t + 1) * t // 2 > n - j)
    stairs = Counter([*range(1, steps + 1), n - (j - 1) - steps * (steps - 1) // 2]) + Counter({1: j - 1 - steps})
    lopsided, even = Counter({1: j - 1}) + Counter([n - j + 1]), +Counter({n // j: j - n % j, n // j + 1: n % j})
    return list(dict.fromkeys(map(Sample.from_frequencies, (lopsided, stairs, even))))


def trials_near(problem: Problem, models: Iterable[Model], start: Point, *more: Relation) -> list[Trial]:
    """At the nearest point that meets the hypotheses and `more`, from the first of the models that has any."""
    for model in models:
        if (point := problem.space.nearest(problem.models.values(model) | start, *more)) is None:
            if more:
                break
            continue
        whole = {name: int(point[name]) for name in problem.integers}
        with suppress(InputError):
            samples: Sequence[Sample | None] = _samples(whole["n"], whole["j"]) if problem.has_sample else [None]
            trials = [Trial(problem, problem.models.moved(model, point), sample, whole) for sample in samples]
            if trials := list(filter(is_possible, trials)):
                return trials
    return []


def is_possible(trial: Trial) -> bool:
    sample, model = trial.sample, trial.model
    with suppress(InputError), interruptible():
        if sample and isinstance(model, Prior) and sample.n <= MAX_SIZE and not model.admits(sample.n, sample.j):
            return False
        return trial.meets(trial.problem.relations)
    return False


def scattered_trials(problem: Problem) -> list[Trial]:
    """The same on every run: points of growing size, under ordinary and extreme parameters."""
    draw, found = random.Random(0), []
    for scale in _SCALES:
        for turn in range(_POINTS_PER_SCALE):
            sizes = (0, 1, 2, scale // 2, scale - 1, scale, scale) if turn else (scale,)
            start = {name: mpq(draw.choice(sizes)) for name in problem.integers}
            if problem.has_sample:
                start["n"] += start["j"]
            if len(indices := problem.quantity.indices) > 1 and turn % 2:
                # Most values are zero where the last index is past the first.
                start[indices[0]] += start[indices[-1]]
            models = problem.examples if scale <= THOROUGH[1] else problem.every_model
            trials = trials_near(problem, draw.sample(models, len(models)), start)
            found += draw.sample(trials, min(len(trials), 1))
    return found


def plainer_trials(trial: Trial) -> Iterator[Trial]:
    """With the first prior, a part of the sample, or a lower index."""
    first = trial.problem.examples[:1]
    found = [trial.under(model) for model in first if model != trial.model]
    counts = dict(trial.sample.counts) if trial.sample else {}
    parts = [{size: 1} for size in {1, *counts}] + [
        counts | {size: fewer} for size, c in counts.items() for fewer in {0, c // 2, c - 1}
    ]
    for part in parts if trial.sample and trial.sample.n > 1 else ():
        if any(part.values()) and (sample := Sample.from_frequencies(part)) != trial.sample:
            found.append(trial.with_sample(sample))
    if (largest := max(counts, default=1)) > 1:
        # An index such as k may have to follow the size of a species.
        smaller = Counter(counts) - Counter([largest]) + Counter([largest - 1])
        found.append(moved := trial.with_sample(Sample.from_frequencies(smaller)))
        for name in (name for name in trial.problem.quantity.indices if trial.point[name]):
            found.append(replace(moved, point=moved.point | {name: trial.point[name] - 1}))
    for name in trial.problem.quantity.indices:
        lower = sorted(x for x in {0, 1, trial.point[name] // 2, trial.point[name] - 1} if 0 <= x < trial.point[name])
        found += (Trial(trial.problem, trial.model, trial.sample, trial.point | {name: x}) for x in lower)
    return filter(is_possible, found)


def distinct(trials: Iterable[Trial]) -> list[Trial]:
    """In order of size, without repeats."""
    unique = {(trial.model, trial.sample, *trial.point.values()): trial for trial in trials}
    return sorted(unique.values(), key=lambda trial: (trial.size, sum(trial.point.values())))
