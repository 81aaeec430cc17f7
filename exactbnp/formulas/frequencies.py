"""The expected number of species seen exactly k times after m more draws.

These are (4) and (6) without the last draw, so `sums` looks m draws ahead.
"""

from exactbnp.arithmetic.protocol import Size, Value
from exactbnp.formulas.gibbs_sums import GibbsSums


def new_species(sums: GibbsSums, m: Size, k: Size) -> Value:
    """Among the species not seen so far, for 1 <= k <= m."""
    ar = sums.ar
    return ar.rising(1 - sums.alpha, k - 1) * ar.binomial(m, k) * sums(m - k, sums.old_weight, 1, m - k + 1)


def old_species(sums: GibbsSums, m: Size, i: Size, gain: Size) -> Value:
    """The probability that one species seen i times so far is drawn `gain` more times, for gain in 0..m."""
    ar, weight = sums.ar, i - sums.alpha
    return ar.binomial(m, gain) * ar.rising(weight, gain) * sums(m - gain, sums.old_weight - weight, 0, m - gain)
