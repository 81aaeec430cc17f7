"""Chao1, ACE and the jackknife: exact estimates, with their usual large-sample intervals."""

import math
from collections.abc import Callable
from statistics import NormalDist

from gmpy2 import mpq

from exactbnp.arithmetic.certify import checked_digits, enclose
from exactbnp.errors import InputError
from exactbnp.population.options import count_between
from exactbnp.population.result import PopulationSize
from exactbnp.sample import Sample

# f[k] is the number of species seen k times, for k from 1; f[0] is unused.
Counts = list[mpq]
UnseenEstimator = Callable[[Counts], mpq]

_HIGHEST_TESTED_ORDER = 5
_ORDER_TEST_CRITICAL = NormalDist().inv_cdf(0.975)
_DIFFERENCE_STEP = mpq(1, 10**60)
_LOWER_BOUND_NOTE = "Where abundances differ, this estimates a lower bound on N."


def _counts(sample: Sample, last: int) -> Counts:
    frequencies = sample.frequencies
    return [mpq(frequencies.get(k, 0)) for k in range(last + 1)]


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


def _result(
    method: str,
    sample: Sample,
    level: mpq,
    digits: object,
    unseen: mpq,
    variance: mpq,
    notes: tuple[str, ...],
    *,
    symmetric: bool = False,
) -> PopulationSize:
    z = NormalDist().inv_cdf(float((1 + level) / 2))
    error, estimate = math.sqrt(max(variance, 0)), sample.j + unseen
    if unseen == 0:
        error, interval = _interval_with_none_unseen(sample, z)
    elif symmetric:
        interval = float(estimate) - z * error, float(estimate) + z * error
    else:  # Chao (1987): the number unseen is taken as log-normal
        factor = math.exp(z * math.sqrt(math.log1p((error / float(unseen)) ** 2)))
        interval = sample.j + float(unseen) / factor, sample.j + float(unseen) * factor
    low, high = (max(end, sample.j) for end in interval)
    if sample.n == sample.j:
        notes = (*notes, "Every species was seen once, so the data set no upper limit on N.")
    value = estimate if digits is None else enclose(estimate, checked_digits(digits))
    return PopulationSize(method, "frequentist", sample.j, value, (low, high), level, standard_error=error, notes=notes)


def _bias_corrected(sample: Sample) -> tuple[mpq, mpq]:
    _, f1, f2 = _counts(sample, 2)
    unseen = f1 * (f1 - 1) / (2 * (f2 + 1))
    last = f2 * (unseen / (f2 + 1)) ** 2 if f2 else -(f1**4) / (4 * (sample.j + unseen))
    return unseen, unseen + f1 * ((2 * f1 - 1) / (2 * (f2 + 1))) ** 2 + last


def chao1(sample: Sample, level: mpq, *, digits: object = None) -> PopulationSize:
    """j + f1^2 / (2 f2) (Chao 1984)."""

    def unseen(f: Counts) -> mpq:
        return f[1] ** 2 / (2 * f[2])

    f = _counts(sample, 2)
    if f[2] == 0:
        notes = (_LOWER_BOUND_NOTE, "No species was seen twice, so this is the bias-corrected form.")
        return _result("chao1", sample, level, digits, *_bias_corrected(sample), notes)
    return _result(
        "chao1", sample, level, digits, unseen(f), _delta_variance(unseen, f, sample.j), (_LOWER_BOUND_NOTE,)
    )


def chao1_bc(sample: Sample, level: mpq, *, digits: object = None) -> PopulationSize:
    """j + f1 (f1 - 1) / (2 (f2 + 1))."""
    return _result("chao1-bc", sample, level, digits, *_bias_corrected(sample), (_LOWER_BOUND_NOTE,))


def _ace_unseen(f: Counts) -> mpq:
    if f[1] == 0:
        return mpq(0)
    rare, individuals = sum(f), sum(k * species for k, species in enumerate(f))
    pairs = sum(k * (k - 1) * species for k, species in enumerate(f))
    coverage = 1 - f[1] / individuals
    squared_variation = max(rare * pairs / (coverage * individuals * (individuals - 1)) - 1, 0)
    return (rare + f[1] * squared_variation) / coverage - rare


def ace(sample: Sample, level: mpq, *, cutoff: object = 10, digits: object = None) -> PopulationSize:
    """The abundance-based coverage estimator, from the species seen at most `cutoff` times (Chao and Lee 1992)."""
    f = _counts(sample, count_between(cutoff, "cutoff", 2, 200))
    if 0 < f[1] == sum(f):
        raise InputError(
            f"ACE is undefined: every species seen at most {len(f) - 1} times is a singleton, "
            "so their estimated coverage is 0"
        )
    variance = _delta_variance(_ace_unseen, f, sample.j) if f[1] else mpq(0)
    return _result("ace", sample, level, digits, _ace_unseen(f), variance, ())


def _jackknife_weight(order: int, k: int) -> int:
    return -math.comb(order, k) * (-1 if k % 2 else 1)


def _tested_order(sample: Sample) -> int:
    """The first order that the next one does not exceed significantly (Burnham and Overton 1979)."""
    highest = max(min(_HIGHEST_TESTED_ORDER, len(sample.counts) - 1), 1)
    f = _counts(sample, highest)
    for order in range(1, highest):
        gains = [(_jackknife_weight(order + 1, k) - _jackknife_weight(order, k), f[k]) for k in range(1, order + 2)]
        total = sum(gain * species for gain, species in gains)
        variance = (sample.j * sum(gain**2 * species for gain, species in gains) - total**2) / (sample.j - 1)
        if total <= _ORDER_TEST_CRITICAL * math.sqrt(variance):
            return order
    return highest


def jackknife(sample: Sample, level: mpq, *, order: object = None, digits: object = None) -> PopulationSize:
    """The jackknife of this order, in its form for many individuals; by default a test picks the order."""
    chosen = _tested_order(sample) if order is None else count_between(order, "order", 1, 10)

    def unseen(f: Counts) -> mpq:
        return sum(_jackknife_weight(chosen, k) * f[k] for k in range(1, chosen + 1))

    f = _counts(sample, chosen)
    if unseen(f) < 0:
        raise InputError(f"the jackknife of order {chosen} falls below the {sample.j} species seen; lower the order")
    note = f"Order {chosen}" + (", chosen by Burnham and Overton's test." if order is None else ".")
    variance = _delta_variance(unseen, f, sample.j)
    return _result("jackknife", sample, level, digits, unseen(f), variance, (note,), symmetric=True)
