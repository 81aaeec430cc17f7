"""Sizes that enumeration cannot reach, against mpmath, published figures and the other routes."""

import math
from fractions import Fraction
from math import comb

import mpmath
import pytest
import textbook
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactbnp as eb

AEROBIC = eb.datasets.load("naegleria_aerobic")
HUGE = eb.Sample.from_frequencies({1: 10**9, 2: 10**8, 10**9: 1})


def proposition_4(sample, alpha, theta, m, k):
    alpha, theta, n, rf = mpmath.mpf(alpha), mpmath.mpf(theta), sample.n, mpmath.rf
    total = (theta + sample.j * alpha) * mpmath.binomial(m, k) * rf(1 - alpha, k) * rf(theta + alpha + n, m - k)
    for i, c in sample.counts:
        if i <= k:
            total += c * mpmath.binomial(m, k - i) * rf(theta + n - i + alpha, m - k + i) * rf(i - alpha, k + 1 - i)
    return total / rf(theta + n, m + 1)


@pytest.mark.parametrize("sample", [AEROBIC, HUGE], ids=["aerobic", "huge"])
@pytest.mark.parametrize(("m", "k"), [(10**12, 0), (10**12, 3), (10**12, 10**11), (10**6, 60), (300, 2)])
def test_fifty_digits_agree_with_mpmath(sample, m, k):
    value = eb.PitmanYor("0.67", "46.3").given(sample).discovery(m, k, digits=50)
    with mpmath.workdps(90):
        assert abs(mpmath.mpf(value) / proposition_4(sample, "0.67", "46.3", m, k) - 1) < 1e-50


@pytest.mark.parametrize("k", [0, 60, 9000])
def test_a_long_exact_value_agrees_with_mpmath(k):
    value = eb.PitmanYor("0.67", "46.3").given(AEROBIC).discovery(20_000, k)
    with mpmath.workdps(60):
        expected = proposition_4(AEROBIC, "0.67", "46.3", 20_000, k)
        assert abs(mpmath.mpf(value.numerator) / value.denominator / expected - 1) < 1e-50


@pytest.mark.parametrize("prior", [eb.PitmanYor("0.67", "46.3"), eb.Dirichlet(30), eb.SymmetricDirichlet(-0.3, 500)])
def test_the_general_route_agrees_exactly_with_the_closed_form_on_real_data(prior):
    closed, general = prior.given(AEROBIC), eb.Gibbs(prior.alpha, prior.V).given(AEROBIC)
    profile = general.discovery_profile(60)
    assert sum(profile) == 1
    assert profile == closed.discovery_profile(60)
    assert general.discoveries(60, [0, 1, 57, 115]) == [profile[k] for k in (0, 1, 57, 115)]
    assert general.flp_comparison(60, range(63)) == closed.flp_comparison(60, range(63))
    assert general.new_species_variance(60) == closed.new_species_variance(60)


def test_a_profile_of_a_huge_sample_holds_only_what_can_occur():
    profile = eb.Gnedin("1/2").given(HUGE).discovery_profile(5)
    assert len(profile) == HUGE.n + 6
    assert sum(profile[:20]) + sum(profile[10**9 : 10**9 + 20]) == 1
    assert profile[-1] == profile[500] == 0


extreme_priors = st.one_of(
    st.builds(
        lambda alpha, margin: eb.PitmanYor(alpha, margin - alpha),
        st.sampled_from([0, mpq(1, 10**40), mpq(1, 3), 1 - mpq(1, 10**40)]),
        st.sampled_from([mpq(1, 10**45), 1, 10**25]),
    ),
    st.builds(
        eb.SymmetricDirichlet, st.sampled_from([-(10**20), -1, mpq(-1, 10**30)]), st.sampled_from([4, 6, 10**15])
    ),
    st.builds(eb.Gnedin, st.sampled_from([mpq(1, 10**30), 1 - mpq(1, 10**30)]), st.sampled_from([0, 10**20])),
)


@given(extreme_priors, st.lists(st.integers(1, 70), min_size=1, max_size=4), st.integers(0, 60), st.data())
def test_enclosures_hold_the_exact_value_tightly_at_extreme_parameters(prior, abundances, m, data):
    sample = eb.Sample.from_abundances(abundances)
    posterior, k, digits = prior.given(sample), data.draw(st.integers(0, m + 3)), data.draw(st.integers(1, 60))
    for method, arguments in [
        *((method, (m, k)) for method in (posterior.discovery, posterior.flp_discovery, posterior.flp_discrepancy)),
        *((method, (m,)) for method in (posterior.expected_new_species, posterior.new_species_variance)),
        (posterior.coverage, (m,)),
        (posterior.expected_species_seen_at_least, (m, k + 1)),
        (posterior.new_species_probability, (m, k)),
        (prior.eppf, (sample,)),
    ]:
        exact, ball = method(*arguments), method(*arguments, digits=digits)
        assert ball.lower <= exact <= ball.upper
        assert ball.upper - ball.lower <= exact / 10**digits


@pytest.mark.parametrize(
    "call",
    [
        lambda: eb.PitmanYor("0.67", "46.3").given(AEROBIC).discovery(10**12, 1),
        lambda: eb.Dirichlet(3).expected_species(10**12),
        lambda: eb.Gnedin(3, 5).V(10**10, 7),
        lambda: eb.Dirichlet(3).eppf(HUGE),
        lambda: eb.PitmanYor("0.67", "46.3").given(AEROBIC).discovery_profile(10**5),
        lambda: eb.Gnedin("1/2").given(AEROBIC).discovery(10**6, 1),
    ],
)
def test_an_exact_result_too_large_is_refused_and_points_to_digits(call):
    with pytest.raises(eb.LimitError, match="digits="):
        call()


def test_whole_number_results_take_digits_too():
    posterior = eb.Dirichlet(1).given(eb.Sample.from_abundances([2]))
    assert posterior.new_species_interval(1, digits=5) == (0, 1)


def test_a_tie_is_settled_exactly():
    # One more draw is new with probability exactly 1/3.
    posterior = eb.Dirichlet(1).given(eb.Sample.from_abundances([2]))
    assert posterior.new_species_quantile(1, "2/3") == 0
    assert posterior.new_species_quantile(1, Fraction(2, 3) + Fraction(1, 10**500)) == 1
    assert eb.Dirichlet(2).given(eb.Sample.from_abundances([2])).new_species_interval(1, "1/2", "hpd") == (0, 0)


def test_an_interval_for_a_law_with_two_peaks():
    prior = eb.Mixture([("1/2", eb.Dirichlet(1)), ("1/2", eb.Dirichlet(40))])
    law = prior.species_law(40)
    for level in ("0.3", "0.6", "0.99"):
        assert law.interval(level, "hpd") == textbook.shortest_run(dict(enumerate(law)), Fraction(level))


@pytest.mark.parametrize("level", [0, 1, 95, -0.1])
def test_a_level_must_be_a_probability(level):
    with pytest.raises(eb.InputError, match="strictly between 0 and 1"):
        eb.Dirichlet(1).given(AEROBIC).new_species_interval(5, level)


def test_draws_for_coverage():
    # Under Dirichlet(theta) the coverage is (n + m) / (theta + n + m), which is exactly 0.99 at n + m = 99 theta.
    assert eb.Dirichlet(300).given(AEROBIC).draws_for_coverage("0.99") == 99 * 300 - AEROBIC.n
    for prior in (eb.PitmanYor("0.67", "46.3"), eb.Gnedin("1/2")):
        posterior = prior.given(AEROBIC)
        m = posterior.draws_for_coverage("0.85")
        assert posterior.coverage(m - 1) < Fraction(85, 100) <= posterior.coverage(m)
        assert posterior.draws_for_coverage("0.1") == 0
        with pytest.raises(eb.InputError, match="no m reaches"):
            posterior.draws_for_coverage(1)
    assert eb.SymmetricDirichlet(-1, AEROBIC.j).given(AEROBIC).draws_for_coverage(1) == 0
    with pytest.raises(eb.LimitError, match="no m up to"):
        eb.PitmanYor("0.999", 1).given(AEROBIC).draws_for_coverage("0.9")


def test_the_accumulation_curve_joins_rarefaction_to_prediction():
    posterior, sizes = eb.Dirichlet(50).given(AEROBIC), [0, 1, 2, 400, 950, 959]
    missed = [sum(Fraction(c * comb(959 - i, s), comb(959, s)) for i, c in AEROBIC.counts) for s in sizes]
    expected = [*(473 - x for x in missed), 473 + Fraction(50, 1009) + Fraction(50, 1010)]
    assert posterior.accumulation_curve([*sizes, 961]) == expected
    assert all(x in y for x, y in zip(expected, posterior.accumulation_curve([*sizes, 961], digits=9), strict=True))


def test_good_turing_and_good_toulmin():
    sample = eb.Sample.from_frequencies({1: 4, 2: 3, 5: 2})
    assert [eb.good_turing(sample, k) for k in range(5)] == [mpq(4, 20), mpq(6, 20), 0, 0, mpq(10, 20)]
    assert eb.good_toulmin(sample, 10) == Fraction(4, 2) - Fraction(3, 4) + Fraction(2, 32)
    assert eb.good_toulmin_discovery(sample, 10) == (4 - Fraction(6, 2) + Fraction(10, 16)) / 20
    assert eb.good_toulmin_discovery(sample, 0) == eb.good_turing(sample)


def test_an_interval_that_cannot_vary_needs_no_law():
    sample, m = eb.Sample.from_abundances([3, 1]), 10**12
    assert eb.SymmetricDirichlet(-1, 2).given(sample).new_species_interval(m, kind="hpd") == (0, 0)
    assert eb.SymmetricDirichlet(-1, 2).given(sample).discovery_interval(m) == (0, 0)
    assert eb.Dirichlet(5).given(sample).discovery_interval(m) == (mpq(5, 9 + m), mpq(5, 9 + m))


def test_certified_profiles_hold_the_exact_ones_across_gaps_between_frequencies():
    sample = eb.Sample.from_abundances([1, 1, 2, 4, 8, 30, 31, 700])
    posterior = eb.Gibbs("2/5", eb.PitmanYor("2/5", 3).V).given(sample)
    exact = eb.PitmanYor("2/5", 3).given(sample).discovery_profile(48)
    assert all(x in ball for x, ball in zip(exact, posterior.discovery_profile(48, digits=20), strict=True))


@pytest.mark.parametrize("size", [1, 40, 900, 2000])
def test_certified_rarefaction_bounds_the_common_species_that_it_skips(size):
    abundances = [1, 1, 2, 5, 30, 100, 160, 400, 1500]
    n = sum(abundances)
    exact = sum(1 - mpq(math.comb(n - i, size), math.comb(n, size)) for i in abundances)
    sample = eb.Sample.from_abundances(abundances)
    assert eb.rarefaction(sample, size) == exact
    assert exact in eb.rarefaction(sample, size, digits=10)
