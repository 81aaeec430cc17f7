"""The probability that draw n + m + 1 is of a species seen k times by then.

`sums` looks m + 1 draws ahead. Under Pitman-Yor it has a closed form, which turns (4) and (6) into (7).
"""

from exactbnp.arithmetic.protocol import Size, Value
from exactbnp.formulas.gibbs_sums import GibbsSums


def new_species(sums: GibbsSums, m: Size, k: Size) -> Value:
    """Theorem 1, equation (4), for 0 <= k <= m. At k = 0 it is the probability of a new species."""
    ar, alpha, n, j = sums.ar, sums.alpha, sums.n, sums.j
    return ar.rising(1 - alpha, k) * ar.binomial(m, k) * sums(m - k, n - j * alpha, first=1, last=m - k + 1)


def old_species(sums: GibbsSums, m: Size, i: Size, gain: Size) -> Value:
    """The term of equation (6) for one species seen i times so far, with gain = k - i in 0..m.

    At m = 0 it is equation (2).
    """
    ar, alpha, n, j = sums.ar, sums.alpha, sums.n, sums.j
    rest = sums(m - gain, n - j * alpha - i + alpha, first=0, last=m - gain)
    return ar.binomial(m, gain) * ar.rising(i - alpha, gain + 1) * rest


def new_species_as_published(sums: GibbsSums, m: Size, k: Size) -> Value:
    """Remark 2: the 2012 formula, for 1 <= k <= m. Its sum stops one term early."""
    ar, alpha, n, j = sums.ar, sums.alpha, sums.n, sums.j
    return ar.rising(1 - alpha, k) * ar.binomial(m, k) * sums(m - k, n - j * alpha, first=1, last=m - k)


def shortfall(sums: GibbsSums, m: Size, k: Size) -> Value:
    """Remark 5: corrected minus published, for 1 <= k <= m."""
    return sums.ar.rising(1 - sums.alpha, k) * sums.ar.binomial(m, k) * sums.weight(m - k + 1)
