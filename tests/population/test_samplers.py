import math
from fractions import Fraction

import numpy as np
import population_oracles as oracle
import pytest

import exactbnp as eb

LONG = {"seed": 1, "min_ess": 30_000, "tolerance": 1}


def table(*counts):
    return eb.Sample.from_frequencies(dict(enumerate(counts, 1)))


def distance(draws, law):
    """Kolmogorov's distance. At an effective size of 30,000 it passes 0.012 about once in 3,000 runs."""
    exact = np.cumsum([float(chance) for chance in law.values()])
    return np.abs(np.searchsorted(np.sort(draws, axis=None), list(law), side="right") / draws.size - exact).max()


def test_the_exact_oracle_agrees_with_a_sum_over_set_partitions():
    from sympy.utilities.iterables import multiset_partitions

    def evidence(counts):
        total = 0
        for blocks in multiset_partitions(list(range(len(counts)))):
            sums = [(len(block), sum(counts[i] for i in block)) for block in blocks]
            total += math.prod(Fraction(math.factorial(c - 1) * math.factorial(s), (1 + c) ** (1 + s)) for c, s in sums)
        return total / math.factorial(len(counts))

    law = oracle.normalised({N: math.comb(N, 2) * evidence([1, 2] + [0] * (N - 2)) / N for N in (2, 3, 4)})
    assert oracle.dirichlet_process_law((1, 1), 4) == law


@pytest.mark.parametrize(
    ("counts", "largest", "prior", "process"),
    [
        ((1, 1), 4, "inverse", {}),
        ((3, 1, 1), 30, "inverse", {}),
        ((3, 1, 1), 30, "rissanen", {}),
        ((3, 1, 1), 30, "uniform", {}),
        ((2, 0, 0, 1), 25, "inverse", {"mass": 3, "shape": 2, "rate": Fraction(3, 2)}),
    ],
)
def test_dp_mixture_matches_its_exact_posterior(counts, largest, prior, process):
    options = {"mass": process.get("mass"), "shape": process.get("shape"), "base_rate": process.get("rate", 1)}
    size = eb.population_size(table(*counts), prior=prior, max_species=largest, **options, **LONG)
    assert distance(size.draws, oracle.dirichlet_process_law(counts, largest, prior, **process)) < 0.012


def test_dp_mixture_without_a_bound_matches_the_exact_posterior_below_one():
    draws = eb.population_size(table(3, 1, 1), prior="inverse", base_rate=1, **LONG).draws
    assert distance(draws[draws <= 30], oracle.dirichlet_process_law((3, 1, 1), 30)) < 0.012


def test_pooled_counts_match_the_exact_censored_posterior():
    evidence = oracle.dirichlet_process_evidence()

    def censored(unseen):
        """One more species has a count above 2: any count, less the counts 0, 1 and 2."""
        return evidence((unseen, 2, 1)) - sum(map(evidence, [(unseen + 1, 2, 1), (unseen, 3, 1), (unseen, 2, 2)]))

    law = oracle.normalised({N: math.comb(N, 4) * censored(N - 4) / N for N in range(4, 26)})
    sample = eb.Sample.from_abundances([1, 1, 2, 40])
    size = eb.population_size(sample, prior="inverse", max_species=25, base_rate=1, cutoff=2, **LONG)
    assert distance(size.draws, law) < 0.012


def test_an_unknown_base_rate_matches_the_exact_posterior_integrated_over_it():
    weights = dict.fromkeys(range(3, 16), 0.0)
    for log_rate in np.arange(-8, 3.5, 0.4):
        rate = math.exp(log_rate)
        evidence = oracle.dirichlet_process_evidence(rate=Fraction(rate).limit_denominator(10**6))
        for N in weights:
            weights[N] += rate * math.exp(-rate) * math.comb(N, 3) / N * float(evidence((N - 3, 2, 1)))
    size = eb.population_size(table(2, 1), prior="inverse", max_species=15, **LONG)
    assert distance(size.draws, oracle.normalised(weights)) < 0.012


def empirical_law(sizes, weights=None):
    values, position = np.unique(sizes, return_inverse=True)
    return oracle.normalised(dict(zip(values, np.bincount(position, weights), strict=True)))


@pytest.mark.parametrize(("counts", "u"), [((43, 16, 8, 6), 10), ((30, 9, 4), 3), ((20, 9, 5, 3, 2), 8)])
def test_moment_matches_independent_exact_draws(counts, u):
    exact, _ = oracle.moment_draws(counts, u, np.random.default_rng(2), 600_000)
    size = eb.population_size(table(*counts), "moment", prior="inverse", max_rate=u, **LONG)
    assert distance(size.draws, empirical_law(exact)) < 0.012 + 1 / math.sqrt(len(exact))


@pytest.mark.parametrize("prior", ["rissanen", "uniform"])
def test_moment_under_other_priors_matches_reweighted_exact_draws(prior):
    exact, _ = oracle.moment_draws((8, 4, 2), 6, np.random.default_rng(3), 400_000)
    law = empirical_law(exact[exact <= 80])
    law = oracle.normalised({N: chance * N * oracle.PRIOR_MASS[prior](N) for N, chance in law.items()})
    size = eb.population_size(table(8, 4, 2), "moment", prior=prior, max_species=80, max_rate=6, **LONG)
    assert distance(size.draws, law) < 0.015


@pytest.mark.parametrize("normalised", [True, False])
def test_moment_with_unknown_u_matches_exact_draws(normalised):
    rng, counts = np.random.default_rng(4), (30, 9, 4)
    exact, u = oracle.moment_draws(counts, rng.exponential(9, 600_000), rng, 600_000)
    grid = np.geomspace(u.min(), u.max(), 25)
    masses = [oracle.jeffreys_mass(3, bound, np.random.default_rng(5), 150_000) for bound in grid]
    weights = np.exp(-np.interp(np.log(u), np.log(grid), np.log(masses)))
    laws = {True: empirical_law(exact, weights), False: empirical_law(exact)}
    size = eb.population_size(table(*counts), "moment", prior="inverse", normalise_jeffreys=normalised, **LONG)
    assert distance(size.draws, laws[normalised]) < 0.015 < distance(size.draws, laws[not normalised]) / 2


def test_jeffreys_normaliser_matches_counting_feasible_cells():
    from exactbnp.population.sampled.jeffreys import LOG_RATE_GRID, log_normalisers

    bounds = [2, 4, 10, 100]
    shares = np.array([oracle.jeffreys_mass(4, u, np.random.default_rng(6), 400_000) for u in bounds])
    ours = np.interp(np.log(bounds), LOG_RATE_GRID, log_normalisers(4))
    counting_error = np.sqrt(1 / (400_000 * shares))
    assert (abs(ours - ours[-1] - np.log(shares / shares[-1])) < 3 * counting_error).all()


def test_moment_sets_large_counts_aside_and_adds_them_back():
    rare = {1: 20, 2: 9, 3: 4}
    alone = eb.population_size(eb.Sample.from_frequencies(rare), "moment", seed=1)
    more = eb.population_size(eb.Sample.from_frequencies(rare | {10**9: 7}), "moment", seed=1, cutoff=3)
    assert np.array_equal(more.draws, alone.draws + 7)


def test_dp_mixture_on_real_data_matches_importance_sampling_from_the_prior():
    counts = (43, 16, 8, 6, 0, 2, 1)
    law = empirical_law(*oracle.dirichlet_process_draws(counts, np.random.default_rng(7), 300_000))
    assert distance(eb.population_size(table(*counts), **LONG).draws, law) < 0.025


# These tables are too large for an exact or importance-sampling oracle. The values are from long runs of a prototype
# that was written before this package and shares no code with it. For the moments it used a random walk on (r, q),
# with Jeffreys' prior not normalised for each u; for the Dirichlet process, Hamiltonian Monte Carlo on 20 sticks, for
# 20,000 iterations or more. Its Monte Carlo error sets the tolerances.
# The counts of traffic (Simar 1976), cottontail (Edwards and Eberhardt 1967) and root EST are those of the R package
# SPECIES; the others are from a secondary transcription, and serve only as inputs.
# Each row: f_1, f_2, ...; larger counts; then the limits and median by moments and by the Dirichlet process.
REAL_DATA = {
    "traffic": ((1317, 239, 42, 14, 4, 4, 1), (), (5456, 7555, 17851), (5080, 6185, 11907)),
    "cottontail": ((43, 16, 8, 6, 0, 2, 1), (), (114, 176, 435), (104, 152, 405)),
    "polyps, low fibre": ((145, 66, 39, 17, 8, 8, 7, 3, 1, 0, 3), (22, 28), (456, 619, 1192), (397, 463, 817)),
    "polyps, high fibre": (
        (144, 61, 55, 37, 17, 5, 4, 6, 5, 1, 1),
        (31, 44, 57, 70, 77),
        (516, 745, 1541),
        (459, 666, 2036),
    ),
    "root EST": (
        (2187, 490, 133, 121, 37, 51, 22, 19, 7, 8, 6, 7, 6, 4, 5, 5),
        (17,) * 18,
        (9007, 11429, 21031),
        (8181, 9219, 12682),
    ),
    "scrapie": ((84, 15, 7, 5, 2, 1, 2, 2), (), (258, 435, 1077), (244, 406, 1227)),
    "methamphetamine": ((3114, 163, 23, 20, 9, 3, 3, 3, 4, 3), (), (35247, 48533, 92775), (32293, 41926, 86554)),
}


@pytest.mark.parametrize("name", REAL_DATA)
def test_real_data_match_long_reference_runs(name):
    counts, large, by_moments, by_process = REAL_DATA[name]
    sample = eb.Sample((*enumerate(counts, 1), *((count, 1) for count in large)))
    run = {"seed": 1, "min_ess": 6000}
    for size, (low, median, high) in [
        (eb.population_size(sample, "moment", normalise_jeffreys=False, **run), by_moments),
        (eb.population_size(sample, cutoff=16 if name == "root EST" else 20, **run), by_process),
    ]:
        assert (size.interval[0], size.estimate) == pytest.approx((low, median), rel=0.03)
        assert size.interval[1] == pytest.approx(high, rel=0.2)
