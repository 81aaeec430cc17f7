import math
import pickle
import warnings
from functools import cache

import numpy as np
import pytest
from scipy import stats

import exactbnp as eb
from exactbnp.forecasting import model
from exactbnp.forecasting.logarithms import sums_of_products

TOMATO = eb.datasets.load("tomato_flower")


def of(frequencies):
    return eb.forecast(eb.Sample.from_frequencies(frequencies))


def holds(estimate, truth):
    return estimate.interval[0] <= truth <= estimate.interval[1]


def width(estimate):
    return estimate.interval[1] - estimate.interval[0]


@cache
def equal_rates():
    """100,000 equally likely molecules, each expected three times."""
    counts = np.random.default_rng(1).multinomial(300_000, np.full(100_000, 1e-5))
    return counts, eb.forecast(eb.Sample.from_abundances(counts))


def test_a_library_of_equal_rates_saturates():
    counts, forecast = equal_rates()
    unseen = np.sum(counts == 0)
    new = forecast.new_species(300_000)
    assert holds(new, unseen * (1 - math.exp(-3)))
    assert width(new) < 0.12 * unseen
    assert forecast.new_species(10**12).estimate == pytest.approx(unseen, rel=0.05)
    assert holds(forecast.total_species(), 100_000)
    assert forecast.total_species().interval[0] > 99_500
    assert holds(forecast.draws_for_coverage("0.999"), 100_000 * math.log(unseen / 100))


@pytest.mark.parametrize(("m", "k"), [(0, 0), (0, 2), (300_000, 0), (300_000, 7), (10**7, 100), (10**12, 10**7)])
def test_discovery_under_equal_rates_is_binomial(m, k):
    counts, forecast = equal_rates()
    truth = stats.binom.pmf(k - counts, m, 1e-5).mean()
    # Far out, the peak of the law is narrower than the doubt about where it is.
    assert holds(forecast.discovery(m, k), truth) or m == 10**12
    assert m > 300_000 or forecast.discovery(m, k).estimate == pytest.approx(truth, rel=0.1)


def test_the_intervals_cover_simulated_truths():
    random, hits = np.random.default_rng(5), []
    for spread in [0, 1, 2] * 15:
        shares = random.lognormal(0, spread, 1000)
        shares /= shares.sum()
        seen, later = random.multinomial(1000, shares), random.multinomial(10_000, shares)
        forecast = eb.forecast(eb.Sample.from_abundances(seen))
        hits += [
            holds(forecast.new_species(10_000), np.sum(later[seen == 0] > 0)),
            holds(forecast.coverage(), shares[seen > 0].sum()),
            holds(forecast.discovery(10_000, 3), shares[seen + later == 3].sum()),
        ]
    assert np.mean(np.reshape(hits, (-1, 3)), axis=0).min() > 0.85


def test_one_doubleton_gives_a_wide_interval_within_m():
    # The repeats are 120 times a Poisson mean of which one event was seen.
    new = of({1: 100_000, 2: 1}).new_species(10**6)
    assert 10**6 - 1000 < new.interval[0] < 10**6 - 300 < 10**6 - 30 < new.interval[1] <= 10**6


def test_without_a_repeat_every_draw_may_be_new():
    assert of({1: 5000}).new_species(10**9).interval[1] == 10**9


def test_a_histogram_that_is_cut_off_is_fitted_below_the_cut():
    counts = {1: 60_000, 2: 26_000, 3: 9000, 4: 2700, 5: 750}
    forecast = of(counts)
    assert "up to 5" in forecast.warnings[0]
    assert holds(forecast.new_species(forecast.sample.n), -sum((-1) ** k * f for k, f in counts.items()))


def test_counts_that_no_population_gives_are_named():
    assert "too regular" in of({1: 10_000, 2: 100_000, 3: 1000}).warnings[0]


def test_removed_singletons_are_named_and_claim_nothing():
    sample = eb.Sample.from_frequencies({k: f for k, f in TOMATO.counts if k > 1})
    forecast = eb.forecast(sample)
    assert "no singletons" in forecast.warnings[0]
    assert forecast.new_species(1000).interval == (0, 1000)
    assert forecast.coverage().interval == (0, 1)
    assert forecast.total_species().interval == (sample.j, math.inf)
    assert not eb.forecast(sample, unfiltered=True).filtered


@pytest.mark.parametrize(
    "frequencies",
    [{1: 1}, {2: 1}, {1: 2}, {1: 10**9}, {30: 1}, {10**12: 1}, {50: 100}, {1: 1, 10**9: 1}, {2: 10**6}, {1: 4, 4: 1}],
)
def test_extreme_samples_give_ordered_answers_at_any_m(frequencies):
    with warnings.catch_warnings(action="error"):
        forecast, ms = of(frequencies), [0, 1, 1000, 10**12, 10**30]
        new = [forecast.new_species(m) for m in ms]
        chances = [forecast.discovery(m, k) for m in ms for k in (0, 1, 10**9)]
        others = [forecast.total_species(), forecast.draws_for_coverage(0.9)]
        others += [forecast.hill_number(q, size) for q in range(3) for size in (1, 10**12)]
    assert new[0].interval == (0, 0)
    assert [each.estimate for each in new] == sorted(each.estimate for each in new)
    assert all(each.interval[1] <= m for each, m in zip(new, ms, strict=True))
    assert all(each.interval[1] <= 1 for each in chances)
    for each in new + chances + others:
        middle, lower, upper = each.rounded()
        assert 0 <= each.interval[0] <= each.estimate <= each.interval[1]
        assert float(lower) <= float(each.interval[0]) <= float(each.interval[1]) <= float(upper)
        assert lower <= middle <= upper


@pytest.mark.parametrize("m", [0, 1, 40])
def test_the_discovery_probabilities_add_up(m):
    forecast = eb.forecast(eb.datasets.load("cottontail"))
    assert sum(forecast.discovery(m, k).estimate for k in range(m + 8)) == pytest.approx(1, abs=0.005)
    assert forecast.discovery(m, m + 8).interval == (0, 0)


def test_a_dominant_species_has_a_beta_binomial_count():
    forecast = of({600: 1, 400: 1})
    expected = 0.6 * stats.betabinom.pmf(30, 50, 601, 400)
    assert forecast.discovery(50, 630).estimate == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("make", [eb.forecast, eb.fit])
@pytest.mark.parametrize("m", [0, 30, 10**6])
def test_many_k_are_as_one_at_a_time(make, m):
    predictor, ks = make(eb.Sample.from_frequencies({1: 30, 2: 9, 5: 3, 41: 1, 900: 1})), [*range(400), 925, 10**12, 2]
    together = predictor.discoveries(m, ks)
    for place in (0, 5, 50, 399, -3, -2, -1):
        one, other = predictor.discovery(m, ks[place]), together[place]
        assert (one.estimate, *one.interval) == pytest.approx((other.estimate, *other.interval), rel=1e-7, abs=1e-200)
    assert predictor.discoveries(m, []) == []


def test_a_species_of_nearly_everything_can_still_miss_a_draw():
    """The others have a share of about 4e-11, so they take one of a million draws with a chance of about 4e-5."""
    missed = 1 - of({1: 3, 10**11: 1}).discovery(10**6, 10**11 + 10**6).estimate
    assert 2e-5 < missed < 8e-5


def test_sums_of_products_of_any_size():
    random = np.random.default_rng(1)
    by_both, by_i, weights = random.normal(0, 900, (6, 7)), random.normal(0, 900, (7, 5)), random.uniform(1, 9, 7)
    by_both[0], by_both[1, 2:] = -np.inf, -np.inf
    logs = by_both[:, :, None] + by_i
    by_k = -np.nan_to_num(logs.max(axis=1), neginf=0)
    terms = np.exp(logs + by_k[:, None])
    sums, squares = sums_of_products(by_k, by_both, by_i, weights)
    assert sums == pytest.approx(weights @ terms)
    assert squares == pytest.approx(weights @ terms**2)


def test_the_quantities_agree():
    forecast = eb.forecast(TOMATO)
    assert forecast.new_species(1).estimate == pytest.approx(1434 / 2586, rel=0.01)  # Good and Turing
    step = forecast.new_species(5100).estimate - forecast.new_species(4900).estimate
    assert step / 200 == pytest.approx(forecast.discovery(5000).estimate, rel=0.02)
    assert forecast.coverage(forecast.draws_for_coverage(0.8).estimate).estimate == pytest.approx(0.8, abs=1e-4)
    assert width(forecast.new_species(2586, 0.5)) < width(forecast.new_species(2586)) / 2


def test_it_is_repeatable_and_pickles():
    assert eb.forecast(TOMATO).new_species(99) == pickle.loads(pickle.dumps(eb.forecast(TOMATO))).new_species(99)


def test_the_derivatives_of_the_model_match_differences():
    rates = model.RateModel(TOMATO, 1)
    point = np.random.default_rng(0).normal(-1, 0.5, (1, model.PARAMETERS))
    point[0, model.FLOOR] = -30
    steps = 1e-5 * np.eye(model.PARAMETERS)
    differences = (rates.expected(point + steps)[0] - rates.expected(point - steps)[0]) / 2e-5
    assert rates.expected(point)[1][0] == pytest.approx(differences.T, abs=1e-7)


@pytest.mark.parametrize(
    ("estimate", "interval", "text"),
    [
        (29862.44, (29541, 30183), "29860 (95% interval 29540 to 30190, fitted)"),
        (0.446123, (0.42217, 0.47012), "0.446 (95% interval 0.422 to 0.471, fitted)"),
        (1.234e-9, (5.5e-10, 3.21e-9), "1.2e-9 (95% interval 5e-10 to 3.3e-9, fitted)"),
        (math.inf, (7123, math.inf), "inf (95% interval 7000 to inf, fitted)"),
    ],
)
def test_only_meaningful_digits_are_printed(estimate, interval, text):
    assert str(eb.Estimate(estimate, interval, 0.95)) == text


@pytest.mark.parametrize(
    "call",
    [
        lambda forecast: eb.forecast([1, 2]),
        lambda forecast: of({10**13: 1}),
        lambda forecast: forecast.new_species(-1),
        lambda forecast: forecast.new_species(5, 95),
        lambda forecast: forecast.draws_for_coverage(1),
        lambda forecast: forecast.hill_number(3),
        lambda forecast: forecast.hill_number(0, 0),
        lambda forecast: forecast.hill_number(0, 5, coverage=0.5),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(eb.InputError):
        call(equal_rates()[1])
