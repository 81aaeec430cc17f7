"""The part of a Markov chain that concerns N, shared by both Poisson mixtures.

Under the prior N^-d, with d = 0 or 1, N sums out of the likelihood, and the number of unseen species given
the mixture is negative binomial. The chains propose a new mixture under that prior, draw a new N with it,
and accept the pair by the ratio of N^d pi(N), which makes them exact for the prior pi.
"""

import math
from typing import NamedTuple

import numpy as np

from exactbnp.population.rissanen import rissanen_divisor
from exactbnp.population.sampled.compilation import compiled

# Above this mean, a Poisson draw differs from its mean by under 1e-6 of it, and numpy's rule for it loses its digits.
_LARGEST_POISSON_MEAN = 1e13


class SizeTarget(NamedTuple):
    """The prior on N, as compiled code needs it."""

    seen: float
    power: float  # d
    rissanen: bool
    largest: float


_rissanen_divisor = compiled(rissanen_divisor)


@compiled
def draw_size(rng: np.random.Generator, target: SizeTarget, unseen_odds: float) -> float:
    """N given the odds p0 / (1 - p0) of going unseen."""
    mean = rng.standard_gamma(target.seen + 1 - target.power) * unseen_odds
    return target.seen + (float(rng.poisson(mean)) if mean < _LARGEST_POISSON_MEAN else mean)


@compiled
def accepts_size(rng: np.random.Generator, target: SizeTarget, current: float, proposed: float) -> bool:
    if not math.isfinite(proposed):
        return False
    if current == math.inf or max(current, proposed) > target.largest:
        return proposed <= current  # a chain starts with no N, and from above the bound it walks down
    if target.rissanen:
        return bool(rng.random() * _rissanen_divisor(proposed) < _rissanen_divisor(current))
    return True
