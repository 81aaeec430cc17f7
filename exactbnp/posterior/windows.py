"""The stretch of a count's values that holds all but a negligible probability, found by widening it."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from flint import arb

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Value
from exactbnp.arithmetic.rows import Index, as_row
from exactbnp.formulas import count_laws
from exactbnp.formulas.gibbs_sums import sums_under
from exactbnp.posterior.law_bounds import LawBounds, Window

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

# The most probabilities in one window.
MAX_VALUES = 500_000
# A window is about so many standard deviations wide.
_DEVIATIONS = 24
# Nanoseconds that are worth a variance to foresee.
_VARIANCE_COST = 2e9
_ADVICE = "ask for a smaller m, or for the mean and variance"


def likely_values(
    probabilities: Callable[[range], Sequence[arb]], possible: range, mean: float, allowed: arb, cost: float = 0
) -> tuple[int, list[arb]]:
    """The first value of a window around the mean, and its probabilities. They leave about `allowed` of 1.

    `cost` is that of one probability, in nanoseconds.
    """
    centre = min(max(round(mean), possible.start), possible.stop - 1)
    reach = 16 + 2 * math.isqrt(min(centre, possible.stop - centre))
    _check_width(2 * reach, cost)
    first, stop = max(possible.start, centre - reach), min(possible.stop, centre + reach)
    masses = list(probabilities(range(first, stop)))
    while 1 - sum(masses, arb(0)) > allowed and range(first, stop) != possible:
        more = len(masses) // 3 + 1
        _check_width(len(masses) + more, cost)
        if stop == possible.stop or (first > possible.start and masses[0].mid() > masses[-1].mid()):
            masses[:0] = probabilities(range(start := max(possible.start, first - more), first))
            first = start
        else:
            masses += probabilities(range(stop, end := min(possible.stop, stop + more)))
            stop = end
    return first, masses


def _check_width(values: int, cost: float) -> None:
    limits.check_entries(values, MAX_VALUES, _ADVICE)
    limits.check_work(values * cost, _ADVICE)


class NewSpeciesWindow(Window):
    """`new_species_bounds` for a family whose V comes quickly for a run of j, and whose mean of K does at any m."""

    def __init__(self, prior: "Prior", ar: Balls, n: int, j: int, m: int, trend: int, cost: float) -> None:
        LawBounds.__init__(self, m)
        self.discovery_trend, self._question = trend, (prior, n, j, m, ar.bits, cost)

    @cached_property
    def values(self) -> range:  # type: ignore[override]
        first, masses = _new_species(*self._question)
        return range(first, first + len(masses))

    @cached_property
    def masses(self) -> Sequence[arb]:  # type: ignore[override]
        return _new_species(*self._question)[1]


@lru_cache(maxsize=2)
def _new_species(prior: "Prior", n: int, j: int, m: int, bits: int, cost: float) -> tuple[int, list[arb]]:
    ar = Balls(bits)
    sums = sums_under(prior, ar, n, j, m)

    def probabilities(values: range) -> list[arb]:
        return list(map(as_ball, as_row(count_laws.new_species(sums, Index(values.start, 1, len(values)))).values()))

    def moment(ar: Numeric, order: int) -> Value:
        return sums_under(prior, ar, n, j, m).whole_sum(m, n - j * prior.alpha, 0, order)

    def variance(ar: Numeric) -> list[Value]:
        first = moment(ar, 1)
        return [moment(ar, 2) + first - first * first]

    mean = float(certify(lambda ar: [moment(ar, 1)], 6)[0])
    # A law that is too wide is refused now, and not once its window has grown.
    if mean * cost > _VARIANCE_COST:
        _check_width(min(m, int(_DEVIATIONS * float(certify(variance, 2)[0]) ** 0.5)), cost)
    return likely_values(probabilities, range(m + 1), mean, arb((1, 8 - ar.aim)), cost)
