"""The one formula behind every mean and moment: follow a few species through m more draws.

Say that the tagged species take t of the m draws, that e of them are new, and that `power` draws after the m must all
fall in them, which weights each by that power of its true share. The other m - t draws fall anywhere else. Then

    E = weight * binomial(m, t) * sum_l V(n + m + power, j + e + l) / V(n, j) * S(m - t, l, alpha, r),

where r is n - j alpha less the weights i - alpha of the tagged old species, and `weight` is the product of what the
prediction rule gives the tagged species' own draws. With one tag and power = 1 this is (4) or (6).
"""

from typing import NamedTuple

from exactbnp.arithmetic.protocol import Products, Scalar, Size, Sizes, Value
from exactbnp.formulas.gibbs_sums import GibbsSums


class Tags(NamedTuple):
    """All that the formula needs to know about the tagged species. Those of two sets of species add up."""

    draws: Sizes = 0
    new: int = 0
    power: int = 0
    # r is n - j alpha + shift + alphas * alpha.
    shift: Size = 0
    alphas: int = 0
    # New species that are tagged whatever their size. They stay among the l, and are picked in l (l-1) ... ways.
    picked: int = 0


class Term(NamedTuple):
    weight: Value
    tags: Tags


def expectation(sums: GibbsSums, m: Size, term: Term) -> Value:
    """The formula above. `sums` looks m + power draws ahead."""
    weight, (t, e, _, shift, alphas, picked) = term
    r = sums.n - sums.j * sums.alpha + shift + alphas * sums.alpha
    return weight * sums.ar.binomial(m, t) * sums.whole_sum(m - t, r, e, picked)


def new_of_size(ar: Products, alpha: Scalar, k: Sizes, power: int) -> Term:
    """A new species that is drawn k times. Its draws after the first have weights 1 - alpha, 2 - alpha, ..."""
    return Term(ar.rising(1 - alpha, k + power - 1), Tags(draws=k, new=1, power=power))


def old_with_gain(ar: Products, alpha: Scalar, i: Size, gain: Sizes, power: int) -> Term:
    """One species of size i that is drawn `gain` more times, with weights i - alpha, i + 1 - alpha, ..."""
    return Term(ar.rising(i - alpha, gain + power), Tags(draws=gain, power=power, shift=-i, alphas=1))


def new_of_any_size(ar: Products, alpha: Scalar, k: int, power: int) -> Term:
    """A new species that takes k given draws and perhaps more. By exchangeability it is old for the others."""
    weight, tags = new_of_size(ar, alpha, k, power)
    return Term(weight, tags._replace(shift=k + power, alphas=-1))


def old_of_any_size(ar: Products, alpha: Scalar, i: Size, power: int) -> Term:
    """One species of size i, however often it is drawn. By exchangeability its `power` draws may as well come first."""
    return Term(ar.rising(i - alpha, power), Tags(power=power, shift=power))
