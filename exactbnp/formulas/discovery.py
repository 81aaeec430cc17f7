"""The probability that draw n + m + 1 is of a species seen k times by then, as the note displays it.

`sums` looks m + 1 draws ahead. With power = 0 and one draw fewer, (4) and (6) give the expected number of such species.
Under Pitman-Yor the sums over l have a closed form, which turns them into (7): see `ClosedSums`.
"""

from exactbnp.arithmetic.protocol import Size, Sizes, Value
from exactbnp.formulas import tagged
from exactbnp.formulas.gibbs_sums import GibbsSums


def new_species(sums: GibbsSums, m: Size, k: Sizes, power: int = 1) -> Value:
    """Theorem 1, equation (4), for 0 <= k <= m. At k = 0 it is the probability of a new species.

    (1 - alpha)_k binomial(m, k) sum_{l=1}^{m-k+1} V(n+m+1, j+l) / V(n, j) S(m-k, l-1, alpha, n - j alpha)
    """
    return tagged.expectation(sums, m, tagged.new_of_size(sums.ar, sums.alpha, k, power))


def old_species(sums: GibbsSums, m: Size, i: Size, gain: Sizes, power: int = 1) -> Value:
    """The term of equation (6) for one species seen i times so far, with gain = k - i in 0..m. At m = 0 it is (2).

    (i - alpha)_{k-i+1} binomial(m, k-i)
        sum_{l=0}^{m-k+i} V(n+m+1, j+l) / V(n, j) S(m-k+i, l, alpha, n - j alpha - i + alpha)
    """
    return tagged.expectation(sums, m, tagged.old_with_gain(sums.ar, sums.alpha, i, gain, power))


def new_species_as_published(sums: GibbsSums, m: Size, k: Size) -> Value:
    """Remark 2: the 2012 formula, for 1 <= k <= m. It is (4) with a sum that stops one term early."""
    ar, alpha, n, j = sums.ar, sums.alpha, sums.n, sums.j
    return (
        ar.rising(1 - alpha, k) * ar.binomial(m, k) * sums.sum_of_V_times_S(m - k, n - j * alpha, first=1, last=m - k)
    )


def shortfall(sums: GibbsSums, m: Size, k: Sizes) -> Value:
    """Remark 5: corrected minus published, for 1 <= k <= m.

    (1 - alpha)_k binomial(m, k) V(n+m+1, j+m-k+1) / V(n, j)
    """
    return sums.ar.rising(1 - sums.alpha, k) * sums.ar.binomial(m, k) * sums.weight(m - k + 1)
