"""The changes that releases have made to the results of the built-in methods, so that no study mixes two of them.

Whoever changes a method's results adds to its list. A folder of format 1 holds the first revision of each.
"""

import math
from collections.abc import Callable, Mapping, Sequence

from exactbnp.study.fits import StudyFit


def _any_fit(fit: StudyFit) -> bool:
    return True


def _interval_above_species_seen(fit: StudyFit) -> bool:
    return fit.estimate == fit.seen != fit.lower


def _perhaps_no_doubletons(fit: StudyFit) -> bool:
    """Chao's estimators then add f1 (f1 - 1) / 2, and where they add nothing they have changed too."""
    return fit.estimate is not None and math.sqrt(8 * abs(fit.estimate - fit.seen) + 1).is_integer()


def _estimate_outside_range(fit: StudyFit) -> bool:
    return not (fit.lower or 0) <= (fit.estimate or 0) <= (fit.upper or 0)


# For each change, a test of whether it alters a fit that was stored before it.
CHANGES: Mapping[str, Sequence[Callable[[StudyFit], bool]]] = {
    "dp-mixture": [_any_fit],  # another sampler, which coarsens the likelihood of a huge sample
    "jackknife": [_any_fit],  # an upper limit that heeds Chao's bound
    "chao1": [_perhaps_no_doubletons],
    "chao1-bc": [_perhaps_no_doubletons],
    "ace": [_interval_above_species_seen],
    "pitman-yor": [_estimate_outside_range],
}
REVISIONS = {method: 1 + len(changes) for method, changes in CHANGES.items()}
