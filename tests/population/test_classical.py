import math
import pickle
from fractions import Fraction

import pytest
import sympy

import exactbnp as eb

AEROBIC = eb.datasets.load("naegleria_aerobic")
Z = 1.959963984540054


@pytest.mark.parametrize(
    ("name", "chao1_bc", "ace"),
    [
        ("naegleria_aerobic", 1502.051724, 1757.157742),
        ("naegleria_anaerobic", 2278.876712, 2418.200798),
        ("tomato_flower", 5870.122047, 6645.460795),
    ],
)
def test_estimates_agree_with_the_r_package_vegan(name, chao1_bc, ace):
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
    assert size.estimate == 15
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
    size = eb.population_size(eb.Sample.from_frequencies({2: 30}), "chao1")
    p = math.exp(-2)
    error = math.sqrt(30 * p * (1 - p) - (60 * p) ** 2 / 60)
    assert size.estimate == 30
    assert size.interval == pytest.approx(((30 - Z * error) / (1 - p), (30 + Z * error) / (1 - p)))
    assert "may lie above the estimate" in repr(size)


@pytest.mark.parametrize("method", ["chao1", "chao1-bc", "ace", "jackknife"])
def test_a_result_is_frozen_and_pickles_before_its_interval_is_read(method):
    size = eb.population_size(AEROBIC, method)
    assert pickle.loads(pickle.dumps(size)) == size != eb.population_size(AEROBIC, method, level=0.9)
    with pytest.raises(AttributeError):
        size.estimate = 0


@pytest.mark.parametrize("method", ["chao1", "chao1-bc", "ace", "jackknife"])
def test_rounding_never_puts_a_limit_below_the_species_seen(method):
    size = eb.population_size(eb.Sample.from_frequencies({1: 1, 2: 10**20}), method)
    assert 10**20 + 1 <= size.interval[0] <= size.interval[1]


def test_the_plug_in_matches_its_reference_and_claims_no_interval():
    size = eb.population_size(eb.datasets.load("traffic"), "pitman-yor")
    assert (size.estimate, *size.heuristic_range) == pytest.approx((4643, 4479, 4819), abs=1)
    assert (size.kind, size.interval, size.level) == ("heuristic", None, None)
    assert "95" not in repr(size) + repr(eb.compare_population_sizes(eb.datasets.load("traffic"), ["pitman-yor"]))
