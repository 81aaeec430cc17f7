"""Every display of the note, each as comparisons (k, its value, the truth) for one case.

Results that the library implements are taken from the library, so that it is checked too. The steps of the
proofs exist only here, typed as they are printed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from math import comb

from gmpy2 import mpq

from exactbnp import combinatorics
from exactbnp.oracle.cases import Case
from exactbnp.priors.pitman_yor import TwoParameterPrior
from exactbnp.sample import Sample

Comparisons = Iterator[tuple[int | None, mpq, mpq]]


@dataclass(frozen=True)
class Display:
    name: str
    what: str
    compare: Callable[[Case], Comparisons]
    two_parameter: bool = False
    misprint: bool = False

    def applies(self, case: Case) -> bool:
        return not self.two_parameter or isinstance(case.prior, TwoParameterPrior)


@lru_cache(4096)
def rf(x: mpq, n: int, step: mpq | int = 1) -> mpq:
    return combinatorics.generalized_rising_factorial(x, n, step)


_row = lru_cache(4096)(combinatorics.stirling_row)


def S(n: int, k: int, alpha: mpq, r: mpq) -> mpq:
    return _row(n, alpha, r)[k]


def _sizes(case: Case) -> tuple[mpq, int, int, int]:
    return case.prior.alpha, case.sample.n, case.sample.j, case.m


def _parameters(case: Case) -> tuple[mpq, mpq, int, int, int]:
    assert isinstance(case.prior, TwoParameterPrior)
    return case.prior.theta, *_sizes(case)


def _old_species(case: Case, k: int) -> list[tuple[int, int]]:
    """The (i, c_i) whose term is not zero: a rising factorial of negative length is to be read as zero."""
    return [(i, c) for i, c in case.sample.counts if 0 <= k - i <= case.m]


def _each(case: Case, values: list[mpq], truth: dict[int, mpq]) -> Comparisons:
    return ((k, value, truth[k]) for k, value in zip(case.ks, values, strict=True))


def equation_1(case: Case) -> Comparisons:
    yield None, case.prior.eppf(case.sample), case.outcomes.urn.partition_probability(case.sample.frequencies)


def equation_2(case: Case) -> Comparisons:
    alpha, n, j, m = _sizes(case)
    V, counts = case.general.function, case.sample.frequencies
    for k, c in counts.items() if m == 0 else ():
        grown = Sample.from_frequencies({**counts, k: c - 1, k + 1: counts.get(k + 1, 0) + 1})
        yield k, c * mpq(case.prior.eppf(grown)) / case.prior.eppf(case.sample), case.old[k]
        yield k, c * V(n + 1, j) / V(n, j) * (k - alpha), case.old[k]


def equation_3(case: Case) -> Comparisons:
    alpha, n, j, m = _sizes(case)
    V, means = case.general.function, dict.fromkeys(range(1, m + 1), mpq(0))
    for (part, l, k), expected in case.outcomes.counts.items():
        if part == "new":
            means[k] += expected * V(n + m + 1, j + l) / V(n + m, j + l) * (k - alpha)
    return ((k, mean, case.new[k]) for k, mean in means.items())


def equation_4(case: Case) -> Comparisons:
    return _each(case, case.general_posterior.discoveries(case.m, case.ks, part="new"), case.new)


def equation_5(case: Case) -> Comparisons:
    """Two polynomials of degree m that agree at m + 1 points are equal."""
    alpha, n, j, m = _sizes(case)
    r = n - j * alpha
    for x in range(m + 1):
        yield None, sum(S(m, l, alpha, r) * rf(x, l, alpha) for l in range(m + 1)), rf(x + r, m)


def equation_6(case: Case) -> Comparisons:
    return _each(case, case.general_posterior.discoveries(case.m, case.ks, part="old"), case.old)


def own_route(case: Case) -> Comparisons:
    """One k at a time, where (4) and (6) above take all k at once."""
    return ((k, case.posterior.discovery(case.m, k), case.old[k] + case.new[k]) for k in case.ks)


def new_species_law(case: Case) -> Comparisons:
    law, truth = case.posterior.new_species_law(case.m), case.outcomes.law
    yield from ((None, p, truth.get(l, 0)) for l, p in enumerate(law))
    yield None, law.mean(), sum(l * p for l, p in truth.items())


def remark_2(case: Case) -> Comparisons:
    alpha, n, j, m = _sizes(case)
    V, r = case.general.function, n - j * alpha

    def number(d: int, l: int) -> mpq:
        # The printed quotient is 0/0 at alpha = 0, where its limit is meant.
        if alpha == 0:
            return S(d, l, alpha, r)
        return combinatorics.generalized_factorial_coefficient(d, l, alpha, r) / alpha**l

    for k in case.ks:
        new = case.new[k]
        if 1 <= k <= m:
            terms = (V(n + m + 1, j + l) / V(n, j) * number(m - k, l - 1) for l in range(1, m - k + 1))
            new = rf(1 - alpha, k) * comb(m, k) * sum(terms)
        yield k, case.published[k], case.old[k] + new


def _shortfall(case: Case, k: int) -> mpq:
    return case.old[k] + case.new[k] - case.published[k]


def remark_5(case: Case) -> Comparisons:
    alpha, n, j, m = _sizes(case)
    V = case.general.function
    for k in range(1, m + 1):
        reduced = rf(1 - alpha, k) * comb(m, k) * V(n + m + 1, j + m - k + 1) / V(n, j)
        yield k, reduced * S(m - k, m - k, alpha, n - j * alpha), _shortfall(case, k)
        yield k, reduced, _shortfall(case, k)
        yield k, case.posterior.flp_discrepancy(m, k), _shortfall(case, k)


def remark_5_two_parameter(case: Case) -> Comparisons:
    theta, alpha, n, j, m = _parameters(case)
    for k in range(1, m + 1):
        value = comb(m, k) * rf(1 - alpha, k) / rf(theta + n, m + 1) * rf(theta + j * alpha, m - k + 1, alpha)
        yield k, value, _shortfall(case, k)


def corrected_total(case: Case) -> Comparisons:
    yield None, sum(case.general_posterior.discoveries(case.m, case.ks)), mpq(1)


def published_total(case: Case) -> Comparisons:
    """The sign of 1 - total. It is 1 unless the prior rules out every further species."""
    _, n, j, m = _sizes(case)
    if any(case.outcomes.urn.V(n + m + 1, j + l) for l in range(1, m + 1)):
        gap = 1 - sum(case.published.values())
        yield None, mpq((gap > 0) - (gap < 0)), mpq(1)


def coefficients(case: Case) -> Comparisons:
    theta, alpha, n, j, m = _parameters(case)
    for l in range(m + 1):
        yield None, rf(theta + alpha, j + l - 1, alpha) / rf(theta + 1, n + m - 1), case.outcomes.urn.V(n + m, j + l)


def _new_term(case: Case, k: int) -> mpq:
    """The second term of (7), which is also the last display for new species in its proof."""
    theta, alpha, n, j, m = _parameters(case)
    top = comb(m, k) * rf(1 - alpha, k) * rf(theta + alpha + n, m - k)
    return (theta + j * alpha) / (theta + n) * top / rf(theta + n + 1, m)


def _old_term(case: Case, i: int, k: int) -> mpq:
    theta, alpha, n, _, m = _parameters(case)
    return comb(m, k - i) * rf(theta + n - i + alpha, m - k + i) * rf(i - alpha, k + 1 - i) / rf(theta + n, m + 1)


def equation_7(case: Case) -> Comparisons:
    for k in case.ks[1:]:
        yield k, sum(c * _old_term(case, i, k) for i, c in _old_species(case, k)), case.old[k]
        yield k, _new_term(case, k) if k <= case.m else 0, case.new[k]


def proposition_4_new(case: Case, last: Callable[[int, int], int]) -> Comparisons:
    theta, alpha, n, j, m = _parameters(case)
    for k in range(1, m + 1):
        terms = (rf(theta + j * alpha, l, alpha) * S(m - k, l - 1, alpha, n - j * alpha) for l in _from(1, last(m, k)))
        yield k, rf(1 - alpha, k) / rf(theta + n, m + 1) * comb(m, k) * sum(terms), case.new[k]


def proposition_4_old(case: Case) -> Comparisons:
    theta, alpha, n, j, m = _parameters(case)
    for k in case.ks[1:]:
        value = 0
        for i, c in _old_species(case, k):
            d, r = m - k + i, n - j * alpha - i + alpha
            inner = sum(rf(theta + j * alpha, l, alpha) * S(d, l, alpha, r) for l in _from(0, d))
            value += c * rf(i - alpha, k + 1 - i) / rf(theta + n, m + 1) * comb(m, k - i) * inner
        yield k, value, case.old[k]


def _unseen(case: Case) -> mpq:
    theta, alpha, n, j, m = _parameters(case)
    return (theta + j * alpha) * rf(theta + alpha + n, m) / ((theta + n) * rf(theta + n + 1, m))


def new_species_probability(case: Case) -> Comparisons:
    yield 0, _unseen(case), case.new[0]


def proposition_6(case: Case) -> Comparisons:
    yield None, 1 - _unseen(case), sum(case.old[k] + case.new[k] for k in case.ks[1:])


def proposition_6_steps(case: Case) -> Comparisons:
    theta, alpha, n, j, m = _parameters(case)
    share, new, old = (theta + j * alpha) / (theta + n), sum(case.new.values()) - case.new[0], sum(case.old.values())
    yield None, sum(_new_term(case, k) for k in _from(1, m)), new
    yield None, share * (1 - rf(theta + alpha + n, m) / rf(theta + n + 1, m)), new
    yield None, share - _unseen(case), new
    yield None, sum(c * _old_term(case, i, k) for k in case.ks for i, c in _old_species(case, k)), old
    yield None, sum(c * (i - alpha) / (theta + n) for i, c in case.sample.counts), old
    yield None, (n - j * alpha) / (theta + n), old


def proposition_6_swapped(case: Case, last: Callable[[int, int], int]) -> Comparisons:
    theta, alpha, n, _, m = _parameters(case)
    counts, old = case.sample.counts, sum(case.old.values())

    def beta_binomial(i: int, k: int) -> mpq:
        return comb(m, k - i) * rf(theta + n - i + alpha, m - k + i) * rf(i - alpha + 1, k - i) / rf(theta + n + 1, m)

    yield None, sum(c * _old_term(case, i, k) for i, c in counts for k in _from(i, last(m, i))), old
    terms = (c * (i - alpha) / (theta + n) * beta_binomial(i, k) for i, c in counts for k in _from(i, last(m, i)))
    yield None, sum(terms), old


def matlab_line(case: Case) -> Comparisons:
    """As a formula, with `rising_factorial` read as a logarithm and `i` as m."""
    theta, sigma, n, j, i = _parameters(case)
    for k in _from(1, i):
        quotient = rf(theta + n + sigma, i - k) / rf(theta + n, i + 1)
        yield k, case.old[k] + rf(1 - sigma, k) * comb(i, k) * (theta + j * sigma) * quotient, case.old[k] + case.new[k]


def _from(first: int, last: int) -> range:
    return range(first, last + 1)


DISPLAYS = (
    Display("eq1", "(1), the partition probability", equation_1),
    Display("eq2", "(2), discovery at m = 0", equation_2),
    Display("eq3", "(3), through its mean", equation_3),
    Display("eq4", "Theorem 1, (4), new species", equation_4),
    Display("eq5", "(5), the Stirling numbers as connection coefficients", equation_5),
    Display("eq6", "(6), old species", equation_6),
    Display("own-route", "each prior's own route to (4) + (6)", own_route),
    Display("new-species-law", "the law and mean of the number of new species", new_species_law),
    Display("remark2", "Remark 2 is what flp_discovery returns", remark_2),
    Display("remark5", "Remark 5: corrected - published, general form", remark_5),
    Display("corrected-total", "the corrected values sum to 1", corrected_total),
    Display("published-total", "the published values sum to less than 1", published_total),
    Display("py-coefficients", "the Pitman-Yor coefficients V", coefficients, True),
    Display("eq7", "Proposition 4, (7)", equation_7, True),
    Display(
        "prop4-proof-printed",
        "proof of Proposition 4 as printed, l = 1..m-k",
        lambda case: proposition_4_new(case, lambda m, k: m - k),
        two_parameter=True,
        misprint=True,
    ),
    Display(
        "prop4-proof-corrected",
        "proof of Proposition 4 with l = 1..m-k+1",
        lambda case: proposition_4_new(case, lambda m, k: m - k + 1),
        two_parameter=True,
    ),
    Display("prop4-proof-old", "proof of Proposition 4, old species", proposition_4_old, True),
    Display("remark5-py", "Remark 5: corrected - published, Pitman-Yor form", remark_5_two_parameter, True),
    Display("u0", "U(0), the probability of a new species", new_species_probability, True),
    Display("prop6", "Proposition 6", proposition_6, True),
    Display("prop6-proof", "proof of Proposition 6, apart from the swap", proposition_6_steps, True),
    Display(
        "prop6-proof-printed",
        "proof of Proposition 6 as printed, k = i..m",
        lambda case: proposition_6_swapped(case, lambda m, i: m),
        two_parameter=True,
        misprint=True,
    ),
    Display(
        "prop6-proof-corrected",
        "proof of Proposition 6 with k = i..m+i",
        lambda case: proposition_6_swapped(case, lambda m, i: m + i),
        two_parameter=True,
    ),
    Display("matlab", "the Matlab line", matlab_line, True),
)
