"""The spread of each quantity over a set of plausible populations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.outcomes import ends, first_size, outcomes, shortest
from exactbnp.forecasting.populations import Populations
from exactbnp.limits import MAX_COUNT

# The lower end for the unseen species relies on the model up to this many times n, and on Chao's inequality beyond.
_HORIZON = 3.0
# The size of the arrays in which several k are worked on together.
_ENTRIES = 300_000


@dataclass(frozen=True)
class Spread:
    """The value that each population expects, and evenly spread values that may come about."""

    expected: Floats
    possible: Floats

    @property
    def median(self) -> float:
        return float(np.median(self.expected))

    def interval(self, level: float, kind: str = "equal-tail") -> tuple[float, float]:
        return shortest(level, self.possible) if kind == "hpd" else ends(level, self.expected, self.possible)


@dataclass(frozen=True)
class Answers:
    """The numerical side of a Predictor, which is apart so that a fit loads numpy only when it is asked to predict."""

    populations: Populations

    def new_species(self, m: int) -> Spread:
        mean, variance = self.populations.new_species(float(m))
        return Spread(mean, outcomes(mean, variance, float(m)))

    def shares_drawn(self, m: int, ks: Sequence[int], part: str) -> Iterator[Spread]:
        at_once = 1 + _ENTRIES // max(len(self.populations.total), len(self.populations.frequencies))
        for start in range(0, len(ks), at_once):
            moments = self.populations.shares_drawn(float(m), np.array(ks[start : start + at_once], float), part)
            for mean, variance in zip(*moments, strict=True):
                yield Spread(mean, outcomes(mean, variance, 1))

    def draws_until(self, unseen_share: float) -> Spread:
        share = self.populations.unseen_share
        draws = first_size(lambda m: share(m) <= unseen_share, len(self.populations.total), MAX_COUNT)
        draws = np.where(share(0) <= unseen_share, 0, np.ceil(draws))
        return Spread(draws, draws)

    def unseen_species(self) -> tuple[Spread, Spread]:
        """Their number, and a lower bound on it."""
        unseen = self.populations.unseen
        time = np.full(len(unseen.mass), _HORIZON)
        later = unseen.unseen_after(time)
        at_least = unseen.species_drawn(time) + later.total**2 / (later.times_rate().total + 1e-300)
        return _poisson(np.maximum(unseen.species(), at_least)), _poisson(at_least)


def _poisson(mean: Floats) -> Spread:
    finite = np.minimum(mean, float(MAX_COUNT))
    beyond = np.where(mean > finite, math.inf, 0)
    return Spread(finite + beyond, outcomes(finite, finite, math.inf) + beyond)
