"""What a Fit predicts, with the error of its parameters, and its test on the rare counts."""

import pickle

import numpy as np
import pytest
from scipy import stats

import exactbnp as eb
from exactbnp.families import all_families
from exactbnp.fitting.uncertainty import _summary
from exactbnp.forecasting.populations import GibbsPopulations

AEROBIC = eb.datasets.load("naegleria_aerobic")


@pytest.mark.parametrize(
    "prior",
    [eb.PitmanYor(0.67, 46), eb.Dirichlet(300), eb.SymmetricDirichlet(-2, 700), eb.Gnedin(0.5), eb.NGG(0.6, 150)],
    ids=repr,
)
def test_the_quick_moments_are_close_to_the_certified_ones(prior):
    log_shape, log_singletons, dispersion = _summary(prior, AEROBIC)
    alpha = np.array([-np.expm1(log_shape)])
    mass = np.expm1(log_singletons) / AEROBIC.n * (AEROBIC.n - AEROBIC.j * alpha)
    quick, exact = GibbsPopulations(AEROBIC, alpha, mass, dispersion * (1 - alpha)), prior.given(AEROBIC)
    mean, variance = quick.new_species(300)
    assert mean[0] == pytest.approx(float(exact.expected_new_species(300, digits=6)), rel=0.003)
    assert variance[0] == pytest.approx(float(exact.new_species_variance(300, digits=6)), rel=0.01)
    for k, part in (0, "all"), (3, "all"), (3, "old"):
        certified = exact.discovery(300, k, part=part, digits=6)
        assert quick.shares_drawn(300, np.array([k], float), part)[0].item() == pytest.approx(
            float(certified), rel=0.005
        )


def test_the_intervals_cover_on_the_priors_own_data():
    prior, hits = eb.PitmanYor(0.5, 10), []
    for seed in range(40):
        sample = prior.simulate(300, seed=seed)
        truth = prior.given(sample).simulate(3000, seed=seed + 1000).j - sample.j
        lower, upper = eb.fit(sample).new_species(3000).interval
        hits.append(lower <= truth <= upper)
    assert np.mean(hits) >= 0.85


def test_with_one_parameter_the_interval_follows_its_standard_error():
    # Under Dirichlet(theta) the new species number about theta log(1 + m / (theta + n)), with Poisson noise.
    fit, m = eb.fit(AEROBIC, eb.Dirichlet), 10**12
    theta = float(fit.prior.theta)
    growth = np.log1p(m / (theta + AEROBIC.n))
    deviation = np.hypot(fit.standard_errors["theta"] * (growth - theta / (theta + AEROBIC.n)), (theta * growth) ** 0.5)
    assert np.diff(fit.new_species(m).interval)[0] == pytest.approx(2 * stats.norm.ppf(0.975) * deviation, rel=0.03)


@pytest.mark.parametrize("family", [each.name for each in all_families()])
def test_every_family_predicts_at_any_m(family):
    # A search in two parameters over sums to infinity takes seconds, so the tests of those priors run one.
    held = {"g": 1} if family.startswith("mfm") else {}
    fit = pickle.loads(pickle.dumps(eb.fit(eb.datasets.load("cottontail"), family, **held)))
    lower, upper = fit.new_species(100).interval
    assert lower < float(fit.prior.given(fit.sample).expected_new_species(100, digits=5)) < upper
    assert lower <= fit.new_species(10**12).interval[0] < fit.new_species(10**12).interval[1] < 10**12


def test_the_expected_rare_counts_are_those_given_n_and_j():
    fit, n, j = eb.fit(AEROBIC), AEROBIC.n, AEROBIC.j
    alpha = fit.prior.alpha
    # k given individuals form a species in (1 - alpha)_{k-1} S(n - k, j - 1) of the S(n, j) ways.
    ways = [n * eb.stirling(n - 1, j - 1, alpha), n * (n - 1) // 2 * (1 - alpha) * eb.stirling(n - 2, j - 1, alpha)]
    assert fit.goodness.expected[:2] == pytest.approx([float(x / eb.stirling(n, j, alpha)) for x in ways], rel=0.003)


def test_the_test_rejects_equal_rates_and_spares_the_priors_own_data():
    assert eb.fit(eb.Sample.from_abundances(np.random.default_rng(0).poisson(3, 500))).goodness.rejected
    own = [eb.fit(eb.PitmanYor(0.4, 30).simulate(500, seed=seed)).goodness.p_value for seed in range(20)]
    assert np.sum(np.less(own, 0.05)) <= 3
    assert eb.fit(eb.Sample.from_abundances([3, 1, 1])).goodness.p_value is None


def test_a_fit_that_runs_off_to_equal_rates_predicts_binomial_counts():
    fit = eb.fit(eb.Sample.from_frequencies({5000: 2}), eb.SymmetricDirichlet)
    assert fit.discovery(10, 5003).estimate == pytest.approx(stats.binom.pmf(3, 10, 0.5), rel=1e-3)
