"""Chao1, ACE and the jackknife: exact estimates, with their usual large-sample intervals."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

from gmpy2 import mpq

from exactbnp.arithmetic.certify import checked_digits, enclose
from exactbnp.errors import InputError
from exactbnp.population.options import count_between
from exactbnp.population.result import PopulationSize
from exactbnp.sample import Sample

# The number f[k] of species seen k times, for k from 1 to some last count.
RareCounts = dict[int, mpq]

_MANY_SINGLETONS = 10
_HIGHEST_TESTED_ORDER = 5
_ORDER_TEST_CRITICAL = NormalDist().inv_cdf(0.975)
_DIFFERENCE_STEP = mpq(1, 10**60)
_LOWER_BOUND_NOTE = "Where abundances differ, this estimates a lower bound on N."


def _rare_counts(sample: Sample, last: int) -> RareCounts:
    frequencies = sample.frequencies
    return {k: mpq(frequencies.get(k, 0)) for k in range(1, last + 1)}


def chao1(sample: Sample, level: mpq, *, digits: object = None) -> PopulationSize:
    """j + f1^2 / (2 f2) (Chao 1984), with the variance of Chao (1987)."""
    f1, f2 = _rare_counts(sample, 2).values()
    if f2 == 0:
        size = chao1_bc(sample, level, digits=digits)
        return replace(
            size, method="chao1", notes=(*size.notes, "With no doubletons, this is the bias-corrected form.")
        )
    ratio = f1 / f2
    variance = f2 * (ratio**2 / 2 + ratio**3 + ratio**4 / 4)
    return _result("chao1", sample, level, digits, f1**2 / (2 * f2), variance, _LOWER_BOUND_NOTE)


def chao1_bc(sample: Sample, level: mpq, *, digits: object = None) -> PopulationSize:
    """j + f1 (f1 - 1) / (2 (f2 + 1))."""
    f1, f2 = _rare_counts(sample, 2).values()
    unseen = f1 * (f1 - 1) / (2 * (f2 + 1))
    variance = unseen + f1 * (2 * f1 - 1) ** 2 / (4 * (f2 + 1) ** 2)
    if f2 > 0:
        variance += f1**2 * f2 * (f1 - 1) ** 2 / (4 * (f2 + 1) ** 4)
    else:
        variance -= f1**4 / (4 * (sample.j + unseen))
    size = _result("chao1-bc", sample, level, digits, unseen, variance, _LOWER_BOUND_NOTE)
    if f2 == 0 and f1 >= _MANY_SINGLETONS and size.interval:  # that variance takes f2 as known
        note = "Many species were seen once and none twice, so there is no upper limit."
        return replace(size, interval=(size.interval[0], math.inf), notes=(*size.notes, note))
    return size


def _ace_unseen(f: RareCounts) -> mpq:
    if f[1] == 0:
        return mpq(0)
    species, individuals = sum(f.values()), sum(k * f[k] for k in f)
    coverage = 1 - f[1] / individuals
    pairs = sum(k * (k - 1) * f[k] for k in f)
    squared_variation = max(species / coverage * pairs / (individuals * (individuals - 1)) - 1, 0)
    return species / coverage + f[1] / coverage * squared_variation - species


def ace(sample: Sample, level: mpq, *, cutoff: object = 10, digits: object = None) -> PopulationSize:
    """The abundance-based coverage estimator, from the species seen at most `cutoff` times (Chao and Lee 1992)."""
    f = _rare_counts(sample, count_between(cutoff, "cutoff", 2, 200))
    if 0 < f[1] == sum(f.values()):
        raise InputError(
            f"ACE is undefined: every species seen at most {len(f)} times is a singleton, "
            "so their estimated coverage is 0"
        )
    return _result("ace", sample, level, digits, _ace_unseen(f), _delta_variance(_ace_unseen, f, sample.j))


def _jackknife_weight(order: int, k: int) -> int:
    return int((-1) ** (k + 1)) * math.comb(order, k)


def _jackknife_unseen(f: RareCounts) -> mpq:
    return sum(_jackknife_weight(len(f), k) * f[k] for k in f)


def _tested_order(sample: Sample) -> int:
    """The first order that the next one does not exceed significantly (Burnham and Overton 1979)."""
    highest = max(min(_HIGHEST_TESTED_ORDER, len(sample.counts) - 1), 1)
    for order in range(1, highest):
        f = _rare_counts(sample, order + 1)
        gains = {k: _jackknife_weight(order + 1, k) - _jackknife_weight(order, k) for k in f}
        total = sum(gains[k] * f[k] for k in f)
        variance = (sample.j * sum(gains[k] ** 2 * f[k] for k in f) - total**2) / (sample.j - 1)
        if total <= _ORDER_TEST_CRITICAL * math.sqrt(variance):
            return order
    return highest


def jackknife(sample: Sample, level: mpq, *, order: object = None, digits: object = None) -> PopulationSize:
    """The jackknife of this order, in its form for many individuals; by default a test picks the order."""
    chosen = _tested_order(sample) if order is None else count_between(order, "order", 1, 10)
    f = _rare_counts(sample, chosen)
    if (unseen := _jackknife_unseen(f)) < 0:
        raise InputError(f"the jackknife of order {chosen} falls below the {sample.j} species seen; lower the order")
    note = f"Order {chosen}" + (", chosen by Burnham and Overton's test." if order is None else ".")
    size = _result("jackknife", sample, level, digits, unseen, _delta_variance(_jackknife_unseen, f, sample.j), note)
    ours, chaos = size.interval, chao1(sample, level).interval
    if order is None and ours and chaos and ours[1] < chaos[0]:
        note = "The jackknife falls short of Chao's lower bound on N, so the upper limit is that of chao1."
        return replace(size, interval=(ours[0], chaos[1]), notes=(*size.notes, note))
    return size


def _delta_variance(unseen: Callable[[RareCounts], mpq], f: RareCounts, seen: int) -> mpq:
    """The delta method, for multinomial frequency counts out of the estimated N (Chao and Lee 1992)."""
    # In fractions, a tiny step gives the derivative of the estimate to far more digits than a float holds.
    slopes = {k: 1 + (unseen(f | {k: f[k] + _DIFFERENCE_STEP}) - unseen(f)) / _DIFFERENCE_STEP for k in f if f[k]}
    abundant = seen - sum(f.values())  # each of them adds just itself
    first, second = (abundant + sum(slopes[k] ** power * f[k] for k in slopes) for power in (1, 2))
    return second - first**2 / (seen + unseen(f))


def _result(
    method: str, sample: Sample, level: mpq, digits: object, unseen: mpq, variance: mpq, *notes: str
) -> PopulationSize:
    z = NormalDist().inv_cdf((1 + float(level)) / 2)
    j, error = sample.j, math.sqrt(max(variance, 0))
    if unseen == 0:  # the variance is then no guide; a species seen k times is missed with a chance of about e^-k
        missing = [(k, species, math.exp(-k)) for k, species in sample.counts]
        variance = sum(species * p * (1 - p) for _, species, p in missing)
        error = math.sqrt(max(variance - sum(k * species * p for k, species, p in missing) ** 2 / sample.n, 0))
        missed = sum(species * p for _, species, p in missing)
        fewest, most = mpq(0), mpq((missed + z * error) / (1 - missed / j))
        notes += ("No species is added, so the upper limit comes from the chance of missing those seen.",)
    elif method == "jackknife":
        fewest, most = unseen - mpq(z * error), unseen + mpq(z * error)
    else:  # Chao (1987): the number unseen is taken as log-normal
        factor = mpq(math.exp(z * math.sqrt(math.log1p((error / float(unseen)) ** 2))))
        fewest, most = unseen / factor, unseen * factor
    interval = max(_rounded(j + fewest, -1), j), _rounded(j + most, +1)
    estimate = j + unseen if digits is None else enclose(j + unseen, checked_digits(digits))
    return PopulationSize(method, "frequentist", j, estimate, interval, level, standard_error=error, notes=notes)


def _rounded(limit: mpq, direction: int) -> float:
    """Outwards, so that the interval holds the exact estimate; to a whole number where a float would be coarse."""
    if limit > 10**11:
        return int(limit // 1 if direction < 0 else -(-limit // 1))
    return float(limit) if float(limit) == limit else math.nextafter(float(limit), direction * math.inf)
