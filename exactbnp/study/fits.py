"""One simulated data set and the fits to it: the unit of work of a study."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import ExactBNPError, InputError
from exactbnp.names import known_name
from exactbnp.population.methods import METHODS, check_options, population_size
from exactbnp.population.options import parse_options
from exactbnp.population.result import PopulationSize
from exactbnp.sample import Sample
from exactbnp.study.settings import Simulator

# Given a sample and a seed: a PopulationSize, or (estimate, lower, upper).
Estimator = Callable[[Sample, int], PopulationSize | Iterable[float]]

# A study averages over data sets, so each run can be shorter than one that a user would quote.
_SHORT_RUN = "min_ess=300 max_r_hat=1.05 tolerance=100"
PAPER_METHODS = {
    "moment": f"moment {_SHORT_RUN}",
    "dp-mixture": f"dp-mixture {_SHORT_RUN}",
    "pitman-yor": "pitman-yor",
    "finite-gibbs": "finite-gibbs certify=false",
}
NAMED_METHODS = {name: name for name in METHODS} | PAPER_METHODS
# Its square must fit in a float.
_LARGEST_ESTIMATE = 1e100


class StudyFit(NamedTuple):
    setting: str
    species: int
    replicate: int
    method: str
    seen: int
    estimate: float | None = None
    lower: float | None = None
    upper: float | None = None
    ess: float | None = None
    failure: str | None = None


@dataclass(frozen=True)
class BuiltIn:
    method: str
    options: Mapping[str, object]

    def __call__(self, sample: Sample, seed: int) -> PopulationSize:
        """A simulated table is complete, however few singletons it has."""
        return population_size(sample, self.method, seed=seed, unfiltered=True, **self.options)


def parse_method(text: str) -> Estimator:
    """Text such as `dp-mixture mass=2 prior=inverse`."""
    name, *words = text.split() or [""]
    method, options = known_name(name, METHODS, "method"), parse_options(words)
    check_options([method], options)
    return BuiltIn(method, options)


def _stream(*key: object) -> int:
    """A seed that depends on its key alone: not on workers, order, or what else is in the study."""
    return int.from_bytes(hashlib.sha256(repr(key).encode()).digest()[:8], "big")


def _numbers(method: str, answer: PopulationSize | Iterable[float]) -> tuple[float, float, float, float | None]:
    ess = None
    if isinstance(answer, PopulationSize):
        # The paper scores the Pitman-Yor range as if it were an interval.
        ess, answer = answer.ess, (float(answer.estimate), *(answer.interval or answer.heuristic_range or ()))
    try:
        estimate, lower, upper = map(float, answer)
    except (TypeError, ValueError) as error:
        raise InputError(f"method {method} returned {describe(answer)}, not (estimate, lower, upper)") from error
    return estimate, lower, upper, ess


@dataclass(frozen=True)
class Task:
    seed: int
    setting: str
    species: int
    replicate: int
    simulate: Simulator
    methods: Mapping[str, Estimator]

    def run(self) -> list[StudyFit]:
        """A method's refusal, or its failure to converge, is recorded. Any other error stops the study."""
        key = self.setting, self.species, self.replicate
        counts = np.asarray(self.simulate(np.random.default_rng(_stream(self.seed, *key)), self.species))
        if counts.ndim != 1 or np.count_nonzero(counts) > self.species:
            raise InputError(f"setting {self.setting} must return one count for each of the {self.species} species")
        if not counts.any():
            return [StudyFit(*key, name, 0, failure="no species was seen") for name in self.methods]
        sample = Sample.from_abundances(counts.tolist())
        fits = []
        for name, estimator in self.methods.items():
            try:
                answer = estimator(sample, _stream(self.seed, *key, name))
            except ExactBNPError as error:
                fits.append(StudyFit(*key, name, sample.j, failure=str(error)))
                continue
            estimate, lower, upper, ess = _numbers(name, answer)
            if abs(estimate) < _LARGEST_ESTIMATE and lower <= upper:
                fits.append(StudyFit(*key, name, sample.j, estimate, lower, upper, ess))
            else:
                fits.append(
                    StudyFit(*key, name, sample.j, failure="the estimate is NaN or huge, or the interval is empty")
                )
        return fits
