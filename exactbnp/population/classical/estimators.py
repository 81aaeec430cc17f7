"""Chao1, ACE and the jackknife: exact estimates, with their usual large-sample intervals."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from statistics import NormalDist
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.certify import checked_digits, enclose
from exactbnp.errors import InputError
from exactbnp.population.options import count_between
from exactbnp.population.result import PopulationSize
from exactbnp.sample import Sample

# f[k] is the number of species seen k times, for k from 1; f[0] is unused. Fractions enter only for derivatives.
Counts = list[Any]
UnseenEstimator = Callable[[Counts], mpq]
# From the counts and the number of species seen.
Variance = Callable[[Counts, int], mpq]

_NORMAL = NormalDist()
_ACE_CUTOFF = 10
_HIGHEST_TESTED_ORDER = 5
_ORDER_TEST_CRITICAL = _NORMAL.inv_cdf(0.975)
_DIFFERENCE_STEP = mpq(1, 10**60)
_LOWER_BOUND_NOTE = "Where abundances differ, this estimates a lower bound on N."
_NONE_UNSEEN_NOTE = "No species is added, so the interval comes from another rule, and may lie above the estimate."
_SINGLETON_NOTE = "Every species was seen once, so the data set no upper limit on N."


def _counts(sample: Sample, last: int) -> Counts:
    f = [0] * (last + 1)
    for k, species in sample.counts:
        if k > last:
            break
        f[k] = species
    return f


def _delta_variance(unseen: UnseenEstimator, f: Counts, seen: int) -> mpq:
    """The delta method, for multinomial frequency counts out of the estimated N (Chao and Lee 1992)."""
    value = unseen(f)
    first = second = seen - sum(f)  # each species beyond the last count adds just itself
    for k in range(1, len(f)):
        # In fractions, a tiny step gives the derivative to far more digits than a float holds.
        slope = 1 + (unseen([*f[:k], f[k] + _DIFFERENCE_STEP, *f[k + 1 :]]) - value) / _DIFFERENCE_STEP
        first, second = first + slope * f[k], second + slope**2 * f[k]
    return second - first**2 / (seen + value)


def _interval_with_none_unseen(sample: Sample, z: float) -> tuple[float, tuple[float, float]]:
    """The standard error and interval for an estimate equal to j, from the chances e^-k of missing a species."""
    missing = [(k, species, math.exp(-k)) for k, species in sample.counts]
    variance = sum(species * p * (1 - p) for _, species, p in missing)
    variance -= sum(k * species * p for k, species, p in missing) ** 2 / sample.n
    found = 1 - sum(species * p for _, species, p in missing) / sample.j
    error = math.sqrt(max(variance, 0))
    return error, ((sample.j - z * error) / found, (sample.j + z * error) / found)


class ClassicalSize(PopulationSize):
    """The interval costs many times what the estimate does, so it is worked out when it is first read."""

    kind = "frequentist"
    level: mpq
    _parts: tuple[Sample, Counts, mpq, Variance]

    def __init__(
        self,
        method: str,
        sample: Sample,
        level: mpq,
        digits: object,
        f: Counts,
        unseen: mpq,
        variance: Variance,
        notes: tuple[str, ...],
    ) -> None:
        if not unseen:
            notes += (_NONE_UNSEEN_NOTE,)
        if sample.n == sample.j:
            notes += (_SINGLETON_NOTE,)
        estimate = unseen + sample.j if digits is None else enclose(unseen + sample.j, checked_digits(digits))
        parts = sample, f, unseen, variance
        # The class is frozen; its other fields keep their defaults.
        self.__dict__.update(method=method, seen=sample.j, estimate=estimate, level=level, notes=notes, _parts=parts)

    @cached_property
    def _spread(self) -> tuple[float, tuple[float, float]]:
        sample, f, unseen, variance = self._parts
        z = _NORMAL.inv_cdf((1 + float(self.level)) / 2)
        if not unseen:
            error, (low, high) = _interval_with_none_unseen(sample, z)
        else:
            error, added = math.sqrt(max(variance(f, sample.j), 0)), float(unseen)
            if self.method == "jackknife":
                low, high = sample.j + added - z * error, sample.j + added + z * error
            else:  # Chao (1987): the number unseen is taken as log-normal
                factor = math.exp(z * math.sqrt(math.log1p((error / added) ** 2)))
                low, high = sample.j + added / factor, sample.j + added * factor
        return error, (max(low, sample.j), max(high, sample.j))

    @property
    def standard_error(self) -> float:
        return self._spread[0]

    @property
    def interval(self) -> tuple[float, float]:
        return self._spread[1]


def _chao1_unseen(f: Counts) -> mpq:
    return mpq(f[1] * f[1], 2 * f[2])


def _bias_corrected_unseen(f: Counts) -> mpq:
    return mpq(f[1] * (f[1] - 1), 2 * (f[2] + 1))


def _bias_corrected_variance(f: Counts, seen: int) -> mpq:
    (_, f1, f2), unseen = f, _bias_corrected_unseen(f)
    last = f2 * (unseen / (f2 + 1)) ** 2 if f2 else -(f1**4) / (4 * (seen + unseen))
    return unseen + mpq(f1 * (2 * f1 - 1) ** 2, 4 * (f2 + 1) ** 2) + last


def _ace_unseen(f: Counts) -> mpq:
    """(rare + f1 max(CV^2, 0)) / coverage - rare, over one denominator; the coverage is 1 - f1 / individuals."""
    if f[1] == 0:
        return mpq(0)
    rare = individuals = pairs = 0
    for k, species in enumerate(f):
        if species:
            rare += species
            individuals += k * species
            pairs += k * (k - 1) * species
    covered = individuals - f[1]
    divisor = covered * (individuals - 1)  # CV^2 = rare pairs / divisor - 1
    return mpq(f[1] * (rare * divisor + individuals * max(rare * pairs - divisor, 0)), covered * divisor)


_chao1_variance = partial(_delta_variance, _chao1_unseen)
_ace_variance = partial(_delta_variance, _ace_unseen)


def chao1(sample: Sample, level: mpq, *, digits: object = None) -> PopulationSize:
    """j + f1^2 / (2 f2) (Chao 1984)."""
    f = _counts(sample, 2)
    if f[2]:
        return ClassicalSize("chao1", sample, level, digits, f, _chao1_unseen(f), _chao1_variance, (_LOWER_BOUND_NOTE,))
    notes = (_LOWER_BOUND_NOTE, "No species was seen twice, so this is the bias-corrected form.")
    return ClassicalSize("chao1", sample, level, digits, f, _bias_corrected_unseen(f), _bias_corrected_variance, notes)


def chao1_bc(sample: Sample, level: mpq, *, digits: object = None) -> PopulationSize:
    """j + f1 (f1 - 1) / (2 (f2 + 1))."""
    f = _counts(sample, 2)
    unseen = _bias_corrected_unseen(f)
    return ClassicalSize("chao1-bc", sample, level, digits, f, unseen, _bias_corrected_variance, (_LOWER_BOUND_NOTE,))


def ace(sample: Sample, level: mpq, *, cutoff: object = None, digits: object = None) -> PopulationSize:
    """The abundance-based coverage estimator, from the species seen at most `cutoff` times (Chao and Lee 1992)."""
    f = _counts(sample, _ACE_CUTOFF if cutoff is None else count_between(cutoff, "cutoff", 2, 200))
    if 0 < f[1] == sum(f):
        raise InputError(
            f"ACE is undefined: every species seen at most {len(f) - 1} times is a singleton, "
            "so their estimated coverage is 0"
        )
    return ClassicalSize("ace", sample, level, digits, f, _ace_unseen(f), _ace_variance, ())


def _jackknife_weight(order: int, k: int) -> int:
    return -math.comb(order, k) * (-1 if k % 2 else 1)


def _jackknife_unseen(f: Counts) -> mpq:
    """The order is the last count."""
    return mpq(sum(_jackknife_weight(len(f) - 1, k) * species for k, species in enumerate(f)))


def _tested_order(sample: Sample) -> int:
    """The first order that the next one does not exceed significantly (Burnham and Overton 1979)."""
    highest = max(min(_HIGHEST_TESTED_ORDER, len(sample.counts) - 1), 1)
    f = _counts(sample, highest)
    for order in range(1, highest):
        gains = [(_jackknife_weight(order + 1, k) - _jackknife_weight(order, k), f[k]) for k in range(1, order + 2)]
        total = sum(gain * species for gain, species in gains)
        variance = mpq(sample.j * sum(gain**2 * species for gain, species in gains) - total**2, sample.j - 1)
        if total <= _ORDER_TEST_CRITICAL * math.sqrt(variance):
            return order
    return highest


def jackknife(sample: Sample, level: mpq, *, order: object = None, digits: object = None) -> PopulationSize:
    """The jackknife of this order, in its form for many individuals; by default a test picks the order."""
    chosen = _tested_order(sample) if order is None else count_between(order, "order", 1, 10)
    f = _counts(sample, chosen)
    if (unseen := _jackknife_unseen(f)) < 0:
        raise InputError(f"the jackknife of order {chosen} falls below the {sample.j} species seen; lower the order")
    note = f"Order {chosen}" + (", chosen by Burnham and Overton's test." if order is None else ".")
    variance = partial(_delta_variance, _jackknife_unseen)
    return ClassicalSize("jackknife", sample, level, digits, f, unseen, variance, (note,))
