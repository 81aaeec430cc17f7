"""Tell a table whose rare counts were removed, as denoising does, from a sample that has found every species.

Both lack singletons. In a saturated sample the counts thin out on their way down to 1; in a filtered one they
stop short.
"""

import bisect
import math
import statistics
from itertools import pairwise

from exactbnp.sample import Sample

_MANY_SPECIES = 10
# Under a chance of exp(-6), about 1 in 400, the missing counts are no accident.
_LOG_CHANCE = 6.0
# Merging or pooling after a filter leaves a few singletons, but under this share of those due.
_STRAY_SHARE = 0.1
# A species with a count as low as this could as well have been seen once.
_LOW_COUNT = 10
_HIGHEST_FILTER = 1000


def removed_rare_counts(sample: Sample) -> str | None:
    """A sentence that names the cause, if the rare counts seem to have been removed; otherwise None.

    Only the rare counts tell of unseen species, so such a table supports no upper limit on them.

    Examples
    --------
    >>> removed_rare_counts(Sample.from_frequencies({2: 60, 3: 35, 4: 20, 90: 3}))
    'There are no singletons among 118 species, so the rare counts seem to have been removed, as by denoising.'
    >>> removed_rare_counts(Sample.from_abundances(range(40, 90))) is None
    True
    """
    if sample.j < _MANY_SPECIES:
        return None
    singletons, least = sample.frequencies.get(1, 0), sample.counts[0][0]
    if singletons:
        removed = 2 in sample.frequencies and _ends_in_a_cliff(sample, 2)
    else:
        removed = _ends_in_a_cliff(sample, least) or _too_uneven_to_be_saturated(sample)
    if not removed:
        return None
    few = "almost no" if singletons else "no"
    return (
        f"There are {few} singletons among {sample.j} species, "
        "so the rare counts seem to have been removed, as by denoising."
    )


def _species_between(sample: Sample, low: int, high: int) -> int:
    return sum(species for k, species in sample.counts if low <= k < high)


def _fitted_poisson(mean: float, last: int) -> list[float]:
    """P(count = 1), ..., P(count = last) for a Poisson count confined to that range, with this mean."""
    log_factorials = [math.lgamma(k + 1) for k in range(1, last + 1)]

    def chances(thousandths: int) -> list[float]:
        logs = [k * thousandths / 1000 - log_factorial for k, log_factorial in enumerate(log_factorials, 1)]
        top = max(logs)
        weights = [math.exp(log - top) for log in logs]
        total = sum(weights)
        return [weight / total for weight in weights]

    def fitted_mean(thousandths: int) -> float:
        return sum(k * chance for k, chance in enumerate(chances(thousandths), 1))

    log_rates = range(-10_000, 20_000)  # in thousandths
    return chances(log_rates[bisect.bisect_left(log_rates, mean, hi=len(log_rates) - 1, key=fitted_mean)])


def _ends_in_a_cliff(sample: Sample, cut: int) -> bool:
    """Whether too few counts lie below `cut` for any population.

    Equal rates give the thinnest tail, so one Poisson law fitted to the lowest counts gives the fewest that are due.
    """
    if cut > _HIGHEST_FILTER:
        return False
    found, long_tailed = _species_between(sample, 1, cut), sample.counts[-1][0] >= 10 * cut
    for deviations in (1, 2, 4):
        last = cut + deviations * math.isqrt(cut)
        species = _species_between(sample, 1, last + 1)
        chances = _fitted_poisson(sum(k * f for k, f in sample.counts if k <= last) / species, last)
        due = species * sum(chances[: cut - 1])
        # Evenly high counts, such as 50 of each species, hide nothing even if they do end abruptly.
        if found < _STRAY_SHARE * due and (long_tailed or species * chances[0] >= 1):
            log_likelihood_ratio = due - found - (found * math.log(due / found) if found else 0)
            if log_likelihood_ratio > _LOG_CHANCE:
                return True
    return False


def _too_uneven_to_be_saturated(sample: Sample) -> bool:
    """Whether the counts spread widely and reach so low, without thinning out, that lower ones were due."""
    least = sample.counts[0][0]
    # Species beyond a wide gap form a class of their own, which says nothing about the rare ones.
    gaps = (place for place, ((k, _), (following, _)) in enumerate(pairwise(sample.counts), 1) if following > 3 * k)
    counts = sample.counts[: next(gaps, None)]
    if least > _LOW_COUNT or len(counts) == 1:
        return False
    lowest, *higher = (_species_between(sample, least * 2**octave, least * 2 ** (octave + 1)) for octave in range(4))
    if lowest >= 3 and 1.5 * lowest >= max(higher) and counts[-1][0] >= 20 * least:
        return True  # they are level across the octaves, like Fisher's log-series
    # If they thin out slowly, ask whether a log-normal law of the counts puts a species below 2.
    logs, species = [math.log(k) for k, _ in counts], [f for _, f in counts]
    mean = statistics.fmean(logs, species)
    law = statistics.NormalDist(mean, math.sqrt(statistics.fmean([(log - mean) ** 2 for log in logs], species)))
    return 4 * lowest >= higher[0] and sum(species) * law.cdf(math.log(1.5)) >= 1
