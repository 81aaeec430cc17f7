"""The stretch of a count's values that holds all but a negligible probability, found by widening it."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from flint import arb

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.rows import Index, as_row
from exactbnp.formulas import count_laws
from exactbnp.formulas.gibbs_sums import sums_under
from exactbnp.posterior.law_bounds import LawBounds, Window

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

# The most probabilities in one window.
MAX_VALUES = 500_000
_ADVICE = "ask for a smaller m, or for the mean and variance"


def likely_values(
    probabilities: Callable[[range], Sequence[arb]], possible: range, mean: float, allowed: arb
) -> tuple[int, list[arb]]:
    """The first value of a window around the mean, and its probabilities. They leave about `allowed` of 1."""
    centre = min(max(round(mean), possible.start), possible.stop - 1)
    reach = 16 + 2 * math.isqrt(min(centre, possible.stop - centre))
    limits.check_entries(2 * reach, MAX_VALUES, _ADVICE)
    first, stop = max(possible.start, centre - reach), min(possible.stop, centre + reach)
    masses = list(probabilities(range(first, stop)))
    while 1 - sum(masses, arb(0)) > allowed and range(first, stop) != possible:
        more = len(masses) // 3 + 1
        limits.check_entries(len(masses) + more, MAX_VALUES, _ADVICE)
        if stop == possible.stop or (first > possible.start and masses[0].mid() > masses[-1].mid()):
            masses[:0] = probabilities(range(start := max(possible.start, first - more), first))
            first = start
        else:
            masses += probabilities(range(stop, end := min(possible.stop, stop + more)))
            stop = end
    return first, masses


class NewSpeciesWindow(Window):
    """`new_species_bounds` for a family whose V comes quickly for a run of j, and whose mean of K does at any m."""

    def __init__(self, prior: "Prior", ar: Balls, n: int, j: int, m: int, trend: int) -> None:
        LawBounds.__init__(self, m)
        self.discovery_trend, self._question = trend, (prior, n, j, m, ar.bits)

    @cached_property
    def values(self) -> range:  # type: ignore[override]
        first, masses = _new_species(*self._question)
        return range(first, first + len(masses))

    @cached_property
    def masses(self) -> Sequence[arb]:  # type: ignore[override]
        return _new_species(*self._question)[1]


@lru_cache(maxsize=2)
def _new_species(prior: "Prior", n: int, j: int, m: int, bits: int) -> tuple[int, list[arb]]:
    ar = Balls(bits)
    sums = sums_under(prior, ar, n, j, m)

    def probabilities(values: range) -> list[arb]:
        return list(map(as_ball, as_row(count_laws.new_species(sums, Index(values.start, 1, len(values)))).values()))

    [mean] = certify(lambda ar: [sums_under(prior, ar, n, j, m).whole_sum(m, n - j * prior.alpha, 0, 1)], 6)
    return likely_values(probabilities, range(m + 1), float(mean), arb((1, 8 - ar.aim)))
