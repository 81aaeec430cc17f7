"""Hill numbers and coverage of a subsample, drawn without replacement (Chao et al. 2014). They need no model."""

import bisect
import math

import numpy as np
from scipy.special import entr

from exactbnp.formulas.classical import rarefaction
from exactbnp.sample import Sample

# A hypergeometric law has no mass that a double can show beyond this many standard deviations, plus as many steps.
_REACH = 12
# Enough for the difference of two counts of up to 10^12 species.
_DIGITS = 30


def coverage(sample: Sample, size: int) -> float:
    """The chance that one more individual of the sample is of a species in the subsample, for size < n."""
    before, after = (rarefaction(sample, each, digits=_DIGITS).lower for each in (size, size + 1))
    return round(float(1 - (after - before)), 15)


def size_for_coverage(sample: Sample, target: float) -> float | None:
    """The size, 1 or more and interpolated, at which a subsample has the coverage; None if no subsample has."""
    size = bisect.bisect_left(range(sample.n), target, key=lambda size: coverage(sample, size))
    if size == sample.n:
        return None
    before, after = coverage(sample, size - 1), coverage(sample, size)
    return max(size - (after - target) / (after - before), 1.0)


def hill_number(sample: Sample, q: int, size: int) -> float:
    """The Hill number of order 0, 1 or 2 of the frequency counts that are expected in the subsample."""
    if q == 0:
        return float(rarefaction(sample, size, digits=_DIGITS))
    if q == 1:
        return math.exp(sum(species * _entropy_term(i, sample.n, size) for i, species in sample.counts))
    pairs = sum(i * (i - 1) * species for i, species in sample.counts) / max(sample.n * (sample.n - 1), 1)
    return size / (1 + (size - 1) * pairs)


def _entropy_term(i: int, n: int, size: int) -> float:
    """The mean of -p log p, where p is the share in the subsample of a species with i individuals."""
    mean = i * size / n
    reach = _REACH * (1 + math.sqrt(mean * (1 - size / n) * (1 - i / n)))
    x = np.arange(max(0, i + size - n, int(mean - reach)), min(i, size, int(mean + reach)) + 1, dtype=float)
    ratios = (i - x[:-1]) * (size - x[:-1]) / (x[1:] * (n - i - size + x[1:]))
    log_chances = np.append(0.0, np.cumsum(np.log(ratios)))
    chances = np.exp(log_chances - log_chances.max())
    return float(chances @ entr(x / size) / chances.sum())
