"""The spread of each quantity over a set of plausible populations."""

import math
from dataclasses import dataclass

import numpy as np

from exactbnp.forecasting.outcomes import ends, first_size, outcomes, shortest
from exactbnp.forecasting.populations import Populations
from exactbnp.forecasting.rates import Floats
from exactbnp.limits import MAX_COUNT

# The lower end for the unseen species relies on the model up to this many times n, and on Chao's inequality beyond.
_HORIZON = 3.0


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

    def share_drawn(self, m: int, k: int, part: str) -> Spread:
        mean, variance = self.populations.share_drawn(m, k, part)
        return Spread(mean, outcomes(mean, variance, 1))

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
