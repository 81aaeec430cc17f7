"""From each plausible population's mean and variance to an interval for what will happen."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from exactbnp.forecasting.logarithms import Floats

_OUTCOMES_EACH = 16
_GOLDEN_RATIO = (5**0.5 - 1) / 2


def outcomes(mean: Floats, variance: Floats, greatest: float) -> Floats:
    """Evenly spread outcomes between 0 and `greatest` for each mean and variance.

    The distance from the nearer edge has a gamma law, whose quantiles are those of Wilson and Hilferty.
    """
    normal = _normal_quantiles(len(mean))
    distance = np.maximum(np.minimum(mean, greatest - mean), 0)
    spread = np.minimum(np.sqrt(np.maximum(variance, 0)) / (3 * distance + 1e-150), 1e3)
    root = np.maximum(0, 1 - spread**2 + spread * normal)
    is_low = mean < greatest / 2
    values = np.where(is_low, 0, greatest) + np.where(is_low, distance, -distance) * (root * root * root)
    return np.asarray(np.clip(values, 0, greatest))


@cache
def _normal_quantiles(populations: int) -> Floats:
    offsets = (0.5 + _GOLDEN_RATIO * np.arange(populations)) % 1
    return np.asarray(ndtri((np.arange(_OUTCOMES_EACH)[:, None] + offsets) / _OUTCOMES_EACH))


def ends(level: float, *sets: Floats) -> tuple[float, float]:
    """The least interval that holds the equal-tail interval of each set of values. A value may be infinite."""
    ordered = [np.sort(values, axis=None) for values in sets]
    lower = min(values[math.floor((len(values) - 1) * (1 - level) / 2)] for values in ordered)
    return float(lower), float(max(values[math.ceil((len(values) - 1) * (1 + level) / 2)] for values in ordered))


def shortest(level: float, values: Floats) -> tuple[float, float]:
    """The shortest interval that holds this share of the values."""
    values = np.sort(values, axis=None)
    inside = math.ceil(level * len(values))
    start = np.argmin(values[inside - 1 :] - values[: len(values) - inside + 1])
    return float(values[start]), float(values[start + inside - 1])


def first_size(reached: Callable[[Floats], NDArray[np.bool_]], populations: int, most: float) -> Floats:
    """For each population, the size from which `reached` holds, to six digits; infinite if that is past `most`."""
    low, high = np.zeros(populations), np.full(populations, math.log1p(most))
    for _ in range(26):
        middle = (low + high) / 2
        there = reached(np.expm1(middle))
        low, high = np.where(there, low, middle), np.where(there, middle, high)
    return np.where(high < math.log1p(most), np.expm1((low + high) / 2), np.inf)
