"""NGG and Gnedin's model at any m: against the finite sums where both reach, and against mpmath beyond."""

import math
from itertools import accumulate

import mpmath
import numpy as np
import pytest
from gmpy2 import fac, mpq
from hypothesis import example, given, settings
from hypothesis import strategies as st

import exactbnp as eb
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.rows import Index
from exactbnp.arithmetic.working_precision import precision
from exactbnp.formulas import count_laws
from exactbnp.formulas.gibbs_sums import GibbsSums, sums_under
from exactbnp.posterior import counts
from exactbnp.posterior.law_bounds import new_species_bounds

AEROBIC = eb.datasets.load("naegleria_aerobic")
ONE = eb.Sample.from_abundances([1])

tenths = st.integers(1, 12).map(lambda e: mpq(1, 10**e))
units = st.one_of(st.integers(1, 99).map(lambda p: mpq(p, 100)), tenths, tenths.map(lambda x: 1 - x))
powers = st.integers(-30, 30).map(lambda e: mpq(10) ** e)
nggs = st.builds(eb.NGG, units, st.one_of(st.integers(1, 999).map(lambda p: mpq(p, 10)), powers))


@st.composite
def gnedins(draw):
    if draw(st.booleans()):
        return eb.Gnedin(draw(units))
    gamma = draw(units) + draw(st.sampled_from([0, 3, 80, 1000]))
    i = max(1, (gamma + 1) // 2)
    return eb.Gnedin(gamma, i * (gamma - i) + draw(powers))


@st.composite
def states(draw):
    n = draw(st.integers(1, 10 ** draw(st.sampled_from([0, 1, 3, 10]))))
    return n, draw(st.one_of(st.just(1), st.integers(1, n), st.just(n)))


def real(x):
    return mpmath.mpf(int(mpq(x).numerator)) / int(mpq(x).denominator)


def agrees(enclosure, value, digits):
    return abs(mpmath.mpf(enclosure) / value - 1) < mpmath.mpf(10) ** -digits


def compare_sums(prior, state, m, share, first, falling):
    """With 30 bits the route's own error is far above rounding, so this tests its bound."""
    (n, j), d = state, m - int(share * m)
    # Old species of falling sizes, as one k asks for them.
    rows = [(d - t, n - j * prior.alpha - i + prior.alpha) for t, i in [(0, 9), (1, 8), (2, 7), (8, 1)] if t <= d]
    rows = [(d, r) for d, r in [(d, n - j * prior.alpha), (d, mpq(0)), *rows] if r >= 0]
    with precision(200):
        finite = GibbsSums(prior, Balls(200), n, j, m + first)
        expected = [finite.whole_sum(d, r, first, falling) for d, r in rows]
    for bits in (30, 80):
        with precision(bits):
            sums = sums_under(prior, Balls(bits), n, j, m + first)
            sums.numeric.cost = lambda: math.inf  # or so few draws would take the finite sum
            found = [sums.whole_sum(d, r, first, falling) for d, r in rows]
        for ball, other in zip(found, expected, strict=True):
            assert ball.overlaps(other)
            assert other.rel_accuracy_bits() > 100
            # A difference, or a parameter near its limit, may cost some bits.
            assert bits == 30 or ball.rel_accuracy_bits() > 24


@settings(max_examples=20)
@given(nggs, states(), st.integers(1, 60), st.sampled_from([0, 0, 0.5, 0.9]), st.integers(0, 2), st.integers(0, 2))
def test_ngg_sums_hold_the_finite_ones(prior, state, m, share, first, falling):
    compare_sums(prior, state, m, share, first, falling)


@settings(max_examples=25)
@given(gnedins(), states(), st.integers(1, 3000), st.sampled_from([0, 0, 0.5]), st.integers(0, 2), st.integers(0, 2))
@example(eb.Gnedin("1/10"), (1, 1), 8000, 0, 1, 0)
@example(eb.Gnedin("6001/3", 10**6 + 400), (3, 2), 8000, 0, 0, 1)
def test_gnedin_sums_hold_the_finite_ones(prior, state, m, share, first, falling):
    compare_sums(prior, state, m, share, first, falling)


@pytest.mark.parametrize("prior", [eb.NGG("1/pi", "sqrt(2)"), eb.Gnedin("1/pi", "sqrt(2)")], ids=repr)
def test_real_parameters(prior):
    compare_sums(prior, (30, 12), 140, 0, 1, 1)


@pytest.mark.parametrize("prior", [eb.NGG("2/3", 70), eb.Gnedin("1/2", 3)], ids=repr)
def test_one_k_is_as_in_the_whole_profile(prior):
    posterior = prior.given(AEROBIC)
    profile = posterior.discovery_profile(120, digits=20)
    for k in (0, 1, 12, 55, 120, 175):
        assert str(posterior.discovery(120, k, digits=20)) == str(profile[k])


@pytest.mark.parametrize("prior", [eb.NGG("2/3", 70), eb.Gnedin("1/pi", 3)], ids=repr)
@pytest.mark.parametrize(("m", "ks"), [(10**9, range(70)), (10**4, range(9990, 10_020)), (10**6, range(20, 40, 2))])
def test_many_k_at_a_large_m_are_as_one_at_a_time(prior, m, ks):
    posterior = prior.given(AEROBIC)
    together = dict(zip(ks, posterior.discoveries(m, ks, digits=20), strict=True))
    for k in (ks[0], ks[7], ks[-1]):
        assert str(posterior.discovery(m, k, digits=20)) == str(together[k])


@pytest.mark.parametrize("prior", [eb.NGG("2/3", "1/100"), eb.Gnedin("1/2", 3)], ids=repr)
def test_a_sum_bounds_those_of_lower_frequencies(prior):
    n, j, m = 300, 4, 60
    with precision(100):
        sums, finite = sums_under(prior, Balls(100), n, j, m), GibbsSums(prior, Balls(100), n, j, m)
        sums.whole_sum(50, 200, 0, 0)
        for fewer in (0, 1, 20):
            rough, true = (each.whole_sum(50 - fewer, 200 + fewer, 0, 0) for each in (sums.from_above, finite))
            assert rough.contains(true)
            assert rough < 3 * true
        assert not sums.from_above.whole_sum(51, 199, 0, 0).is_finite()


@pytest.mark.parametrize("k", [30, 200, 900])
def test_negligible_frequencies_are_within_the_enclosure(k):
    posterior = eb.Gnedin(3, 5).given(eb.Sample.from_frequencies({1: 50, 2: 9, 25: 2, 180: 1, 190: 1, 850: 1}))
    value = posterior.discovery(1000, k, digits=10)
    assert value.lower <= posterior.discovery(1000, k) <= value.upper


def test_gnedin_in_balls_and_in_fractions():
    posterior = eb.Gnedin(3, 5).given(eb.Sample.from_frequencies({1: 2, 590: 1}))
    for ask in (
        lambda digits: posterior.covariance("K", "M(1)*D(0)", 300, digits=digits),
        # Its expansion has terms with two species of size 590, whose weights cancel.
        lambda digits: posterior.variance("M(600)", 300, digits=digits),
    ):
        assert ask(25).lower <= ask(None) <= ask(25).upper


@pytest.mark.parametrize("m", [10**4, 10**12])
def test_ngg_against_the_real_integral(m):
    """E K is the mean of beta y (2F1(-m, -alpha; n; p) - 1) over the integrand of V, and D(0) is its rise in m."""
    posterior, n, j = eb.NGG("0.66837", "69.03").given(AEROBIC), AEROBIC.n, AEROBIC.j
    with mpmath.workdps(45):
        a, b = real("0.66837"), real("69.03")
        ts = [mpmath.mpf(step) / 32 for step in range(70, 124)]
        ys = [(1 + mpmath.exp(t)) ** a for t in ts]
        weights = [mpmath.exp(n * t - b * y) * y ** (j - n / a) for t, y in zip(ts, ys, strict=True)]
        assert max(weights[0], weights[-1]) < 1e-20 * max(weights)

        def mean(m):
            def hypergeometric(q):
                ratios = ((i - m) * (i - a) * q / ((i + 1) * (i + 1 - a - n - m)) for i in range(50))
                return mpmath.fsum(accumulate(ratios, mpmath.fmul, initial=1))

            scale = mpmath.rf(n + a, m) / mpmath.rf(n, m)
            gains = [b * y * (scale * hypergeometric(y ** (-1 / a)) - 1) for y in ys]
            return mpmath.fdot(weights, gains) / mpmath.fsum(weights)

        assert agrees(posterior.expected_new_species(m, digits=20), mean(m), 18)
        assert agrees(posterior.discovery(m, 0, digits=20), mean(m + 1) - mean(m), 18)


@pytest.mark.parametrize(
    ("prior", "limit"),
    [(eb.NGG("1e-30", "3e30"), eb.Dirichlet(3)), (eb.NGG("2/5", "1e-40"), eb.PitmanYor("2/5", 0))],
    ids=repr,
)
def test_the_edges_of_ngg_at_a_huge_m(prior, limit):
    for ask in [
        lambda post: post.discoveries(10**12, [0, 7, 10**10], digits=15),
        lambda post: [post.new_species_variance(10**12, digits=15), post.draws_for_coverage("0.9999993")],
        lambda post: [post.new_species_interval(10**12, kind="hpd"), *post.discovery_interval(10**12, digits=15)],
    ]:
        assert list(map(str, ask(prior.given(AEROBIC)))) == list(map(str, ask(limit.given(AEROBIC))))


@pytest.mark.parametrize(("gamma", "m"), [("1/8", 10**12), ("9/10", 10**7), ("1/8", 10**21)])
def test_a_heavy_tail(gamma, m):
    """After one individual, D(0) has mean gamma (1 - gamma) B(m + 2, gamma), by mixing over the number of species."""
    with mpmath.workdps(60):
        g = real(gamma)
        assert agrees(eb.Gnedin(gamma).given(ONE).discovery(m, 0, digits=15), g * (1 - g) * mpmath.beta(m + 2, g), 15)


def test_gnedin_against_the_mixture_over_the_number_of_species():
    """h species are unseen with odds that follow V. One of them is missed by m draws with (T - 1) / (T - 1 + m)."""
    n, j, m, gamma, zeta = 3_000_000, 1_000_000, 10**12, 3, 5
    posterior = eb.Gnedin(gamma, zeta).given(eb.Sample.from_frequencies({3: j}))
    h = np.arange(480_000, 520_000, dtype=np.longdouble)
    odds = np.cumprod(((j + h - 1) * (j + h - 1 - gamma) + zeta) / (h * (n + j + h - 1)))
    mean = (odds * h * m / (n + j + h - 1 + m)).sum() / odds.sum()
    assert float(posterior.expected_new_species(m, digits=15)) == pytest.approx(float(mean), rel=1e-12)
    # By 10^20 draws they are all found.
    ends = h[np.searchsorted(np.cumsum(odds) / odds.sum(), [0.025, 0.975])]
    assert posterior.new_species_interval(10**20) == tuple(ends)


@settings(max_examples=20)
@given(st.one_of(nggs, gnedins()), states(), st.integers(151, 200))
@example(eb.NGG("0.962", "97.6"), (864_077, 6964), 365)
@example(eb.NGG("0.9", 1), (1, 1), 200)
def test_the_law_holds_the_listed_one(prior, state, m):
    with precision(250):
        masses = count_laws.new_species(GibbsSums(prior, Balls(250), *state, m), Index.up_to(m)).values()
        totals = list(accumulate(masses))
    median = min(m - 1, next(l for l, total in enumerate(totals) if total > 0.5))
    for l in {0, median, min(median + 15, m - 1), m - 1}:
        with precision(72):
            law = new_species_bounds(prior, Balls(72), *state, m)
            total, mass = law.at_most(l), law.mass(l)
        assert total.overlaps(totals[l])
        assert mass.overlaps(masses[l])
        assert total.rad() < 2**-12
        assert mass.rel_accuracy_bits() > 12


@pytest.mark.parametrize(
    ("prior", "sample"),
    [
        (eb.NGG("2/3", 70), AEROBIC),
        (eb.NGG("1/2", "1/10"), ONE),
        (eb.Gnedin("1/2"), AEROBIC),
        (eb.Gnedin("1/5"), ONE),
        (eb.Gnedin("1/5"), eb.Sample.from_frequencies({1: 9})),
        (eb.Gnedin("161/2", 1700), ONE),
        (eb.Gnedin("1201/5", 14_500), ONE),
        (eb.Gnedin(36, 400), ONE),
        (eb.Gnedin(900, 250_000), ONE),
        (eb.NGG("19/20", 1), eb.Sample.from_frequencies({1: 2})),
        (eb.Mixture([("1/2", eb.NGG("1/2", 1)), ("1/2", eb.NGG("1/2", 6))]), ONE),
    ],
    ids=repr,
)
def test_a_search_finds_the_intervals_of_the_listed_law(prior, sample, monkeypatch):
    def intervals():
        posterior, cases = prior.given(sample), [("0.95", "equal-tail"), ("0.9", "hpd")]
        return [
            (posterior.new_species_interval(160, *c), posterior.discovery_interval(160, *c, digits=12)) for c in cases
        ]

    searched = intervals()
    monkeypatch.setattr(counts, "_SHORT_LAW", 1000)
    assert str(searched) == str(intervals())


@pytest.mark.parametrize("l", [0, 1, 40, 9000])
def test_a_far_tail_of_gnedins_law(l):
    posterior, m = eb.Gnedin("3/10").given(eb.Sample.from_frequencies({3: 100_000})), 10**12
    total = sum(p.lower for p in posterior.new_species_law(m, digits=25)[max(0, l - 200) : l + 1])
    with precision(120):
        tail = new_species_bounds(posterior.prior, Balls(120), 300_000, 100_000, m).at_most(l)
        assert abs(tail / to_ball(total) - 1) < 1e-24


def test_an_ngg_interval_at_a_million_against_the_closed_stirling_numbers():
    """S(n, k + 1, 1/2) / S(n, k, 1/2) = 4 (n - k) / (k (2n - k - 1)), and V is its defining integral, in doubles."""
    n, beta = 10**6, 2
    k = np.arange(1, 20_000)
    log_stirling = np.cumsum(np.log([1, *(4 * (n - k) / (k * (2 * n - k - 1)))[:-1]]))
    # For each k, the trapezoid rule across the peak, which is near the root of x^2 (x - k) = 2 n beta^2.
    peak = k + 200.0
    for _ in range(12):
        peak -= (peak**2 * (peak - k) - 2 * n * beta**2) / (peak * (3 * peak - 2 * k))
    x = peak[:, None] * np.exp(np.linspace(-9, 9, 41) / np.sqrt(3 * peak - 2 * k)[:, None])
    logs = k[:, None] * np.log(x / 2) - x + (n - 1) * np.log1p(-((beta / x) ** 2)) + log_stirling[:, None]
    masses = np.exp(logs - logs.max()).sum(axis=1) / np.sqrt(3 * peak - 2 * k)
    totals, prior = np.cumsum(masses) / masses.sum(), eb.NGG("1/2", beta)
    assert prior.interval("K", n) == tuple(k[np.searchsorted(totals, [0.025, 0.975])])
    assert float(prior.given(ONE).new_species_cdf(n - 1, 3000, digits=12)) == pytest.approx(totals[3000], rel=1e-8)


@pytest.mark.parametrize("prior", [eb.NGG("2/3", 70), eb.Gnedin("1/2"), eb.Dirichlet("1e15")], ids=repr)
def test_the_least_m_for_a_coverage(prior):
    posterior, target = prior.given(AEROBIC), mpq(9_999_993, 10**7)
    m = posterior.draws_for_coverage(target)
    assert posterior.coverage(m - 1, digits=40).upper < target < posterior.coverage(m, digits=40).lower


@pytest.mark.parametrize(
    "prior", [eb.NGG("0.99", 1), eb.Gibbs(0, lambda n, j: 1 / mpq(fac(n))), eb.PitmanYor("0.9", "1e40")], ids=repr
)
def test_the_advice_for_a_coverage_out_of_reach_works(prior):
    posterior = prior.given(eb.Sample.from_abundances([2, 1]))
    with pytest.raises(eb.LimitError, match="ask for a target of at most") as refusal:
        posterior.draws_for_coverage("0.999999999")
    advised = str(refusal.value).split()[-1]
    assert posterior.coverage(posterior.draws_for_coverage(advised), digits=40).upper >= mpq(advised)


@pytest.mark.parametrize("prior", [eb.NGG("1/2", 2), eb.Gnedin("1/pi")], ids=repr)
def test_a_zero_from_cancellation_is_exact(prior):
    posterior, size = prior.given(eb.Sample.from_abundances([3, 1, 1])), "Sum(k*M(k), (k, 1, n + m))"
    for value in (
        posterior.variance(size, 4, digits=15),
        posterior.covariance("K", size, 4, digits=15),
        posterior.expect(f"{size} - n - m", 4, digits=15),
        posterior.variance("PowerSum(1)", 10**9, digits=15),
    ):
        assert value.lower == value.upper == 0


def test_a_tiny_value_is_not_taken_for_zero():
    """A draw is new with probability about 1 - (n - j alpha) / (alpha beta), so the variance is about that."""
    variance = eb.NGG("1/2", "1e60").given(eb.Sample.from_abundances([2, 1])).new_species_variance(1, digits=10)
    assert float(variance) == pytest.approx(4e-60, rel=1e-9, abs=0)


def test_a_zero_that_cannot_be_shown_is_undecided():
    with pytest.raises(eb.UndecidedError, match=r"within .* of zero"):
        eb.NGG("1/pi", 2).given(ONE).variance("Sum(k*M(k), (k, 1, 3))", 2, digits=5)
