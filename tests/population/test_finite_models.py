import math
import pickle
from fractions import Fraction

import mpmath
import numpy as np
import population_oracles as oracle
import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp

import exactbnp as eb

SMALL = eb.Sample.from_abundances([3, 1, 1])
PROBABILITIES = [Fraction(1, 40), Fraction(1, 2), Fraction(39, 40)]


def summary(size):
    return [size.interval[0], size.estimate, size.interval[1]]


def quantiles(law):
    return [oracle.quantile(law, p) for p in PROBABILITIES]


def mean(law):
    return sum(size * chance for size, chance in law.items())


def gibbs(sample, **options):
    return eb.population_size(sample, "finite-gibbs", **options)


@pytest.mark.parametrize("a", [Fraction(2), Fraction(1, 3)])
@pytest.mark.parametrize("prior", ["inverse", "uniform"])
def test_a_short_rational_law_is_exact_and_matches_every_urn_sequence(a, prior):
    law = oracle.normalised({N: oracle.PRIOR_MASS[prior](N) * oracle.urn_chance([3, 1, 1], N, a) for N in range(3, 8)})
    size = gibbs(SMALL, alpha=-a, prior=prior, max_species=7)
    assert (size.kind, type(size.mean)) == ("exact", mpq)
    assert [size.probability(N) for N in range(2, 9)] == [0, *law.values(), 0]
    assert (summary(size), size.mean) == (quantiles(law), mean(law))


def test_an_unknown_alpha_matches_every_urn_sequence():
    grid = [Fraction(i, 1000 - i) for i in range(1, 1000)]
    law = oracle.normalised({N: sum(oracle.urn_chance([2, 1], N, a) for a in grid) / N for N in range(2, 6)})
    size = gibbs(eb.Sample.from_abundances([2, 1]), prior="inverse", max_species=5, digits=20)
    assert size.kind == "certified"
    assert mean(law) in size.mean
    assert all(law[N] in size.probability(N, digits=20) for N in law)
    assert summary(size) == quantiles(law)


@settings(max_examples=15)
@given(
    st.lists(st.integers(1, 3), min_size=1, max_size=25),
    st.sampled_from(["1/20", "1", "7/2"]),
    st.sampled_from(["rissanen", "inverse", "uniform"]),
)
def test_interpolated_sums_contain_the_sum_of_every_term(abundances, a, prior):
    sample, largest = eb.Sample.from_abundances(abundances), 2503  # a prime, so that a flat posterior has no ties
    with mpmath.workdps(40):

        def mass(N):
            if prior != "rissanen":
                return mpmath.mpf(N) ** -(prior == "inverse")
            product, term = mpmath.mpf(1), mpmath.mpf(N)
            while term > 1:
                product, term = product * term, mpmath.log(term, 2)
            return 1 / product

        p, q = Fraction(a).as_integer_ratio()
        weights = {
            N: mass(N) * math.perm(N, sample.j) / math.prod(range(N * p, N * p + sample.n * q, q))
            for N in range(sample.j, largest + 1)
        }
        law = oracle.normalised(weights)
        size = gibbs(sample, alpha=f"-{a}", prior=prior, max_species=largest, digits=20)
        assert size.kind == "certified"
        assert abs(mpmath.mpf(size.mean) / mean(law) - 1) < 1e-22
        assert summary(size) == [oracle.quantile(law, mpmath.mpf(p.numerator) / p.denominator) for p in PROBABILITIES]


def test_the_error_bounds_hold_even_when_the_sums_are_rough():
    """At a loose tolerance the true error is far above rounding, so only a valid bound covers it."""
    from exactbnp.arithmetic.enclosure import precision
    from exactbnp.population.options import SizePrior
    from exactbnp.population.summed.finite_gibbs import GibbsLaw

    sample = eb.Sample.from_frequencies({1: 30, 2: 3})
    law = oracle.normalised({N: Fraction(math.perm(N, 33), N) / oracle.rising(N, 36) for N in range(33, 1500)})
    summed = GibbsLaw(sample, [mpq(1)], SizePrior("inverse", 1499), True)
    ball = summed._certified(-4, lambda totals, _: totals.first_moment / totals.total)
    with precision(200):
        miss = abs(ball.mid() - float(mean(law)))
        assert 1e-11 < miss < ball.rad() < 500


def test_an_infinite_sum_contains_its_closed_form():
    """With n = 3, j = 1 and a = 1 the terms are 1 / (N (N+1) (N+2)): they add up to 1/4, and N times them to 1/2."""
    size = gibbs(eb.Sample.from_abundances([3]), alpha=-1, prior="inverse", digits=15)
    assert 2 in size.mean
    assert Fraction(2, 3) in size.probability(1, digits=20)
    assert summary(size) == [1, 1, 8]
    with pytest.raises(eb.NotRationalError, match="digits="):
        size.probability(1)


def test_a_tie_is_rounded_outwards_and_reported():
    """Here P(N <= x) = x / (x + 1), so the upper limit 39 has exactly 39/40."""
    size = gibbs(eb.Sample.from_abundances([2]), alpha=-1, prior="inverse")
    assert (size.estimate, size.interval, size.mean) == (1, (1, 40), None)
    assert "tie" in repr(size)
    assert "mean is infinite" in repr(size)


def float_law(sample, shapes, sizes):
    N, a = np.array(sizes, float), np.array(shapes)[:, None]
    logs = gammaln(N + 1) - gammaln(N - sample.j + 1) + gammaln(N * a) - gammaln(N * a + sample.n)
    logs += sum(species * (gammaln(a + k) - gammaln(a)) for k, species in sample.counts)
    logs = logsumexp(logs, axis=0) + np.log([oracle.rissanen(size) for size in sizes])
    return dict(zip(sizes, np.exp(logs - logsumexp(logs)), strict=True))


def test_a_sum_across_the_last_kink_of_rissanens_prior():
    sample = eb.Sample.from_frequencies({1: 1900, 2: 60})
    law, size = float_law(sample, [1], range(1960, 300_000)), gibbs(sample, alpha=-1, digits=12)
    assert size.interval[0] < 65536 < size.interval[1]
    assert summary(size) == quantiles(law)
    assert float(size.mean) == pytest.approx(mean(law), rel=1e-9)


def test_an_unknown_alpha_matches_a_plain_double_sum():
    sample = eb.Sample.from_frequencies({1: 60, 2: 45, 3: 30, 4: 15, 5: 8, 7: 2})
    law = float_law(sample, [i / (1000 - i) for i in range(1, 1000)], range(160, 1500))
    size, quick = gibbs(sample, max_species=1499), gibbs(sample, max_species=1499, certify=False)
    assert summary(size) == summary(quick) == quantiles(law)
    assert float(size.mean) == pytest.approx(mean(law), rel=1e-9)
    assert (quick.kind, quick.mean) == ("floating-point", None)
    assert "not from the data" not in repr(size)
    assert size.curve([200, 210]) == pytest.approx([law[200], law[210]], rel=1e-3)


def test_traffic_matches_plain_sums_and_warns_of_the_grid():
    traffic = eb.datasets.load("traffic")
    for a in (1, 2):
        assert summary(gibbs(traffic, alpha=-a)) == quantiles(float_law(traffic, [a], range(traffic.j, 12_000)))
    # For an unknown alpha the law is wide and smooth, so a sum over a geometric grid of N stands for it.
    law = float_law(traffic, [i / (1000 - i) for i in range(1, 1000)], np.geomspace(4000, 1e7, 1200))
    unknown = gibbs(traffic)
    assert summary(unknown) == pytest.approx(quantiles(oracle.normalised({N: N * law[N] for N in law})), rel=0.01)
    assert "upper limit comes from the prior's grid" in repr(unknown)


@pytest.mark.parametrize(("prior", "words"), [("inverse", "improper"), ("rissanen", "heavy-tailed")])
def test_all_singletons_need_a_bound(prior, words):
    sample = eb.Sample.from_frequencies({1: 9})
    with pytest.raises(eb.InputError, match=f"seen once.*{words}.*max_species"):
        gibbs(sample, prior=prior)
    assert "bound, max_species" in repr(gibbs(sample, alpha=-1, prior=prior, max_species=100))


def test_one_repeat_gives_no_mean_under_rissanens_prior():
    size = gibbs(eb.Sample.from_frequencies({1: 5, 2: 1}), alpha=-1)
    assert size.mean is None
    assert "too slowly" in repr(size)


def gnedin_prior(gamma, size):
    return gamma * oracle.rising(1 - gamma, size - 1) / math.factorial(size)


def test_gnedin_is_bayes_rule_on_every_urn_sequence():
    # Gnedin (2010): the partition has chance V(n, j) prod k!, and V(5, 3) = (1/2)_2 h(1) h(2) / prod_{l<5} (l^2 + l/2).
    half = Fraction(1, 2)
    v = oracle.rising(half, 2) * (1 - half) * (4 - 2 * half) / math.prod(l * l + l * half for l in range(1, 5))
    size, evidence = eb.population_size(SMALL, "gnedin"), v * math.factorial(3)
    for N in range(3, 7):
        assert size.probability(N) == gnedin_prior(Fraction(1, 2), N) * oracle.urn_chance([3, 1, 1], N, 1) / evidence
    assert size.probability(2) == 0
    assert pickle.loads(pickle.dumps(size)).probability(3) == size.probability(3)


@pytest.mark.parametrize(("gamma", "zeta"), [(0.5, 0), (0.5, -0.4), (2, 5), (5, 6.2), (3, 2.25), (1, 3000)])
def test_gnedin_matches_the_prior_times_the_likelihood(gamma, zeta):
    sample = eb.Sample.from_frequencies({1: 30, 2: 6, 3: 1})
    N = np.arange(1, 200_000.0)
    log_prior = np.cumsum(np.log(np.append(1, ((N * N - gamma * N + zeta) / (N * (N + 1)))[:-1])))
    N, log_prior = N[sample.j - 1 :], log_prior[sample.j - 1 :]
    logs = log_prior + gammaln(N + 1) - gammaln(N - sample.j + 1) + gammaln(N) - gammaln(N + sample.n)
    law = dict(zip(N.astype(int).tolist(), np.exp(logs - logsumexp(logs)), strict=True))
    size = eb.population_size(sample, "gnedin", gamma=gamma, zeta=zeta)
    assert summary(size) == quantiles(law)
    assert isinstance(size.mean, mpq)
    assert float(size.mean) == pytest.approx(mean(law), rel=1e-9)
    assert float(size.probability(150, digits=12)) == pytest.approx(law[150], rel=1e-9)


def test_gnedin_with_a_billion_singletons_has_the_limit_law_and_no_mean():
    """j^2 / N tends to a gamma variable of shape n - j + gamma."""
    from scipy.special import gammaincinv

    size = eb.population_size(eb.Sample.from_frequencies({1: 10**9}), "gnedin")
    assert size.mean is None
    assert summary(size) == pytest.approx(list(1e18 / gammaincinv(0.5, [0.975, 0.5, 0.025])), rel=1e-7)
