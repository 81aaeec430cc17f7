import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import exactbnp as eb

AEROBIC = eb.datasets.load("naegleria_aerobic")
Z = stats.norm.ppf(0.975)
CLASSICAL = ["chao1", "chao1-bc", "ace", "jackknife"]


@pytest.mark.parametrize(
    ("name", "chao1_bc", "ace"),
    [
        ("naegleria_aerobic", 1502.051724, 1757.157742),
        ("naegleria_anaerobic", 2278.876712, 2418.200798),
        ("tomato_flower", 5870.122047, 6645.460795),
    ],
)
def test_estimates_agree_with_the_r_package_vegan(name, chao1_bc, ace):
    """The values are S.chao1 and S.ACE of vegan's estimateR."""
    sizes = eb.compare_population_sizes(eb.datasets.load(name), ["chao1-bc", "ace"])
    assert [float(size.estimate) for size in sizes.values()] == pytest.approx([chao1_bc, ace], abs=1e-6)


def test_chao1_is_exact_and_has_chaos_variance_and_interval():
    size, ratio = eb.population_size(AEROBIC, "chao1"), 346 / 57
    assert size.estimate == 473 + Fraction(346**2, 2 * 57)
    assert str(eb.population_size(AEROBIC, "chao1", digits=10).estimate) == "1523.140351"  # the R package SPECIES
    variance, unseen = 57 * (ratio**2 / 2 + ratio**3 + ratio**4 / 4), 346 * ratio / 2
    factor = math.exp(Z * math.sqrt(math.log(1 + variance / unseen**2)))
    assert size.standard_error**2 == pytest.approx(variance)
    assert size.interval == pytest.approx((473 + unseen / factor, 473 + unseen * factor))


def test_bias_corrected_variance_with_and_without_doubletons():
    f1, f2 = 346, 57
    usual = f1 * (f1 - 1) / 116 + f1 * (2 * f1 - 1) ** 2 / (4 * 58**2) + f1**2 * f2 * (f1 - 1) ** 2 / (4 * 58**4)
    assert eb.population_size(AEROBIC, "chao1-bc").standard_error ** 2 == pytest.approx(usual)
    size = eb.population_size(eb.Sample.from_frequencies({1: 4, 3: 5}), "chao1")
    assert size.estimate == 9 + 4 * 3 / 2
    # With f2 = 0 the variance is f1 (f1 - 1) / 2 + f1 (2 f1 - 1)^2 / 4 - f1^4 / (4 N).
    assert size.standard_error**2 == pytest.approx(6 + 49 - 256 / 60)
    assert "bias-corrected" in repr(size)


def test_ace_variance_is_the_symbolic_delta_method():
    f = dict(enumerate(sympy.symbols("f1:12"), 1))
    rare, individuals = sum(f[k] for k in range(1, 11)), sum(k * f[k] for k in range(1, 11))
    coverage = 1 - f[1] / individuals
    pairs = sum(k * (k - 1) * f[k] for k in range(1, 11))
    ace = f[11] + rare / coverage + f[1] / coverage * (rare / coverage * pairs / individuals / (individuals - 1) - 1)
    at = {f[k]: AEROBIC.frequencies[k] for k in range(1, 11)} | {f[11]: 10}
    slopes, total = {x: ace.diff(x).subs(at) for x in at}, ace.subs(at)
    variance = sum(slopes[x] * slopes[y] * at[x] * (int(x == y) - at[y] / total) for x in at for y in at)
    assert eb.population_size(AEROBIC, "ace").standard_error ** 2 == pytest.approx(float(variance))


@pytest.mark.parametrize(("order", "weights"), [(1, [2, 1, 1]), (2, [3, 0, 1]), (3, [4, -2, 2])])
def test_jackknife_of_a_given_order(order, weights):
    size = eb.population_size(AEROBIC, "jackknife", order=order)
    pairs = [*zip(weights, [346, 57, 19], strict=True), (1, 51)]
    estimate = sum(weight * species for weight, species in pairs)
    error = math.sqrt(sum(weight**2 * species for weight, species in pairs) - estimate)
    assert size.estimate == estimate
    assert size.interval == pytest.approx((estimate - Z * error, estimate + Z * error))


def test_jackknife_order_is_tested():
    """For cottontail, order 2 adds 27 +- 7.1 to order 1, and order 3 adds 19 +- 10.5 to order 2."""
    size = eb.population_size(eb.datasets.load("cottontail"), "jackknife")
    assert size.estimate == 76 + 2 * 43 - 16
    with pytest.raises(eb.InputError, match="below the 21 species"):
        eb.population_size(eb.Sample.from_frequencies({1: 1, 2: 20}), "jackknife", order=2)


def test_with_no_singletons_the_interval_still_has_width():
    size = eb.population_size(eb.Sample.from_frequencies({2: 30}), "chao1", unfiltered=True)
    p = math.exp(-2)
    error = math.sqrt(30 * p * (1 - p) - (60 * p) ** 2 / 60)
    assert size.estimate == 30
    assert size.interval == pytest.approx((30, (30 + Z * error) / (1 - p)))


@pytest.mark.parametrize("method", CLASSICAL)
def test_a_result_is_frozen_and_pickles(method):
    size = eb.population_size(AEROBIC, method)
    assert pickle.loads(pickle.dumps(size)) == size != eb.population_size(AEROBIC, method, level=0.9)
    with pytest.raises(AttributeError):
        size.estimate = 0


@given(
    st.dictionaries(st.integers(1, 12), st.integers(1, 30) | st.integers(1, 10**25), min_size=1),
    st.sampled_from(["0.001", "0.5", "0.95", "0.999999"]),
    st.booleans(),
)
@example({1: 1, 3: 1000}, "0.95", False)
@example({1: 1, 2: 10**20}, "0.95", True)
@example({1: 1, 2: 10**10}, "0.001", True)
def test_every_interval_holds_its_estimate_also_as_printed(frequencies, level, unfiltered):
    sample = eb.Sample.from_frequencies(frequencies)
    sizes = eb.compare_population_sizes(sample, CLASSICAL, level=level, unfiltered=unfiltered)
    assert all(sample.j <= size.interval[0] <= size.estimate <= size.interval[1] for size in sizes.values())
    rows = [row for row in [*sizes.records().rows, *sizes.report().rows] if "lower" in row]
    assert all(sample.j <= row["lower"] <= row["estimate"] <= row["upper"] for row in rows)


def test_the_plug_in_matches_a_plain_maximisation_and_claims_no_interval():
    traffic = eb.datasets.load("traffic")
    n, j = traffic.n, traffic.j

    def misfit(point):
        alpha, theta = point[0], np.exp(point[1])
        blocks = sum(f * (special.gammaln(k - alpha) - special.gammaln(1 - alpha)) for k, f in traffic.counts)
        return np.log(theta + np.arange(1, n)).sum() - np.log(theta + alpha * np.arange(1, j)).sum() - blocks

    alpha, log_theta = optimize.minimize(misfit, [0.2, 8], method="Nelder-Mead", tol=1e-9).x
    seen_mass = stats.beta(n - j * alpha, np.exp(log_theta) + j * alpha)
    size = eb.population_size(traffic, "pitman-yor")
    expected = j / np.array([seen_mass.mean(), *seen_mass.ppf([0.975, 0.025])])
    assert (size.estimate, *size.heuristic_range) == pytest.approx(tuple(expected), rel=1e-4)
    assert (size.kind, size.interval, size.level) == ("heuristic", None, None)
    assert "95" not in repr(size) + repr(eb.compare_population_sizes(traffic, ["pitman-yor"]))
    low, high = eb.population_size(traffic, "pitman-yor", level=0.0001).heuristic_range
    assert low <= size.estimate <= high
