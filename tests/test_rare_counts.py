import numpy as np
import pytest

import exactbnp as eb
from exactbnp.rare_counts import removed_rare_counts

# Rates at which every species is seen.
SATURATED = {
    "even, 9": lambda rng, size: np.full(size, 9),
    "even, 100": lambda rng, size: np.full(size, 100),
    "log-normal": lambda rng, size: rng.lognormal(5, 1, size),
    "two rates": lambda rng, size: rng.choice([15, 2000], size),
    "Pareto": lambda rng, size: 20 * (1 + rng.pareto(1, size)),
}


@pytest.mark.parametrize("name", eb.datasets.names())
def test_a_real_table_is_flagged_only_once_its_singletons_are_dropped(name):
    sample = eb.datasets.load(name)
    assert removed_rare_counts(sample) is None
    assert "no singletons" in removed_rare_counts(eb.Sample(sample.counts[1:]))


@pytest.mark.parametrize("least", [2, 3, 8, 10, 25])
def test_a_filter_at_any_usual_count_is_found(least):
    rng = np.random.default_rng(least)
    counts = rng.poisson(rng.lognormal(2, 2, 2000))
    assert "removed" in removed_rare_counts(eb.Sample.from_abundances(counts[counts >= least]))


def test_a_small_table_that_spreads_evenly_down_to_3_is_flagged():
    assert removed_rare_counts(eb.Sample.from_abundances(np.geomspace(3, 3000, 30).round().astype(int)))


def test_a_few_stray_singletons_do_not_hide_a_filter():
    assert "almost no singletons" in removed_rare_counts(eb.Sample.from_frequencies({1: 2, 2: 90, 3: 60, 4: 45, 9: 20}))


@pytest.mark.parametrize("size", [20, 200, 2000])
@pytest.mark.parametrize("name", SATURATED)
def test_a_saturated_sample_is_not_flagged(name, size):
    rng = np.random.default_rng(size)
    samples = [eb.Sample.from_abundances(rng.poisson(SATURATED[name](rng, size))) for _ in range(20)]
    assert not any(map(removed_rare_counts, samples))


@pytest.mark.parametrize("frequencies", [{2: 3, 3: 2}, {50: 40}, {20: 30, 30: 30}, {10**20: 10**9}, {1: 1, 3: 1000}])
def test_tiny_tables_and_evenly_high_counts_are_not_flagged(frequencies):
    assert removed_rare_counts(eb.Sample.from_frequencies(frequencies)) is None
