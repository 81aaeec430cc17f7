"""Fits against BNPvegan's published optima, and against a likelihood written out in mpmath."""

import math
import pickle
import subprocess
import sys

import mpmath
import pytest
from gmpy2 import mpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import exactbnp as eb

AEROBIC = eb.datasets.load("naegleria_aerobic")
table = eb.Sample.from_frequencies


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(100):
        yield


def real(x):
    return mpmath.mpf(int(x.numerator)) / int(x.denominator)


def log_rising(x, n):
    return mpmath.loggamma(x + n) - mpmath.loggamma(x)


def pitman_yor(sample, alpha, theta):
    n, j = sample.n, sample.j
    new = (j - 1) * mpmath.log(alpha) + log_rising(theta / alpha + 1, j - 1) if alpha else (j - 1) * mpmath.log(theta)
    return new - log_rising(theta + 1, n - 1) + sum(c * log_rising(1 - alpha, i - 1) for i, c in sample.counts)


def gnedin(sample, gamma, zeta=0):
    new = sum(mpmath.log(i * i - gamma * i + zeta) for i in range(1, sample.j))
    total = sum(mpmath.log(i * i + gamma * i + zeta) for i in range(1, sample.n))
    shape = sum(c * mpmath.loggamma(i + 1) for i, c in sample.counts)
    return log_rising(gamma, sample.n - sample.j) + new - total + shape


def newton(f, *point):
    """What a Newton step would gain, and the standard errors."""
    axes = range(len(point))
    slope = mpmath.matrix([mpmath.diff(f, point, [int(a == b) for b in axes]) for a in axes])
    orders = [[[(a == c) + (b == c) for c in axes] for b in axes] for a in axes]
    inverse = mpmath.matrix([[-mpmath.diff(f, point, order) for order in row] for row in orders]) ** -1
    return (slope.T * inverse * slope)[0] / 2, [float(mpmath.sqrt(inverse[a, a])) for a in axes]


@pytest.mark.parametrize(
    ("name", "alpha", "theta", "log_likelihood"),
    [
        ("naegleria_aerobic", 0.66850, 46.2425, -2927.396428),
        ("naegleria_anaerobic", 0.65594, 155.408, -2408.328853),
        ("tomato_flower", 0.61191, 741.333, -6422.613787),
    ],
)
def test_the_fits_of_bnpvegan(name, alpha, theta, log_likelihood):
    fit = eb.fit(eb.datasets.load(name), eb.PitmanYor)
    assert float(fit.prior.alpha) == pytest.approx(alpha, abs=2e-5)
    assert float(fit.prior.theta) == pytest.approx(theta, rel=2e-4)
    assert float(fit.log_likelihood) == pytest.approx(log_likelihood, abs=1e-6)
    assert fit.boundary is None
    assert all(10**5 % value.denominator == 0 for value in fit.prior.parameters.values())


@pytest.mark.parametrize(
    "sample",
    [
        AEROBIC,
        table({1: 400_000_000, 2: 56_000_000, 3: 27_000_000, 40: 9_000_000, 700_000: 2000}),
        table({1: 9 * 10**13, 2: 10**13, 30: 10**12}),
        table({1: 1000, 10**6: 1}),
    ],
    ids=repr,
)
def test_pitman_yor_is_at_the_maximum_with_its_standard_errors(sample):
    fit = eb.fit(sample, digits=30)
    point = real(fit.prior.alpha), real(fit.prior.theta)
    gain, errors = newton(lambda alpha, theta: pitman_yor(sample, alpha, theta), *point)
    assert 0 <= gain < 3e-7
    assert list(fit.standard_errors.values()) == pytest.approx(errors, rel=2e-3)
    assert abs(mpmath.mpf(fit.log_likelihood) / pitman_yor(sample, *point) - 1) < 1e-30


counts = st.dictionaries(st.integers(1, 4) | st.integers(1, 10**8), st.integers(1, 3000), min_size=1, max_size=4)


@settings(max_examples=30)
@given(counts)
def test_no_point_of_a_grid_is_better(frequencies):
    sample = table(frequencies)
    assume(1 < sample.j < sample.n)
    fit = eb.fit(sample, digits=25)
    for alpha in map(mpmath.mpf, ["0", "0.05", "0.3", "0.6", "0.9", "0.999"]):
        for excess in [mpmath.mpf(4) ** k for k in range(-3, 9)] + [real(fit.prior.theta + fit.prior.alpha)]:
            assert pitman_yor(sample, alpha, excess - alpha) <= mpmath.mpf(fit.log_likelihood) + 3e-7


@pytest.mark.parametrize("family", [eb.PitmanYor, eb.NGG])
@pytest.mark.parametrize("sample", [eb.datasets.load("cottontail"), table({1: 10**14, 2: 1})], ids=repr)
def test_alpha_zero_is_a_legal_optimum(family, sample):
    """In the second sample alpha makes next to no difference, and the simpler model wins."""
    fit = eb.fit(sample, family)
    gain, errors = newton(lambda theta: pitman_yor(sample, 0, theta), real(fit.prior.theta))
    assert fit.prior.alpha == 0
    assert "boundary alpha = 0" in repr(fit)
    assert gain < 2e-7
    assert fit.standard_errors["alpha"] is None
    assert fit.standard_errors["theta"] == pytest.approx(errors[0], rel=2e-3)
    assert fit.prior.theta == eb.fit(sample, eb.Dirichlet).prior.theta


def test_ngg_is_at_the_maximum_of_an_mpmath_integral():
    sample = table({1: 30, 2: 6, 3: 2, 9: 1, 20: 1})
    n, j, fit = sample.n, sample.j, eb.fit(sample, eb.NGG)

    def log_likelihood(a, b):
        def f(x):
            return (x / j) ** (j - 1) * mpmath.exp(j - x) * (1 - (b / x) ** (1 / a)) ** (n - 1)

        log_area = mpmath.log(mpmath.quad(f, [b, 30, 60, 100, 250])) + (j - 1) * mpmath.log(j) - j
        shape = sum(c * log_rising(1 - a, i - 1) for i, c in sample.counts)
        return b + (j - 1) * mpmath.log(a) - mpmath.loggamma(n) + log_area + shape

    with mpmath.workdps(20):
        a, b, h = real(fit.prior.alpha), real(fit.prior.beta), mpmath.mpf("0.001")
        at = {(s, t): log_likelihood(a + s * h, b + t * h) for s in (-1, 0, 1) for t in (-1, 0, 1)}
    assert float(fit.log_likelihood) == pytest.approx(float(at[0, 0]), abs=1e-11)
    assert max(at.values()) < at[0, 0] + 3e-7
    aa, bb = 2 * at[0, 0] - at[1, 0] - at[-1, 0], 2 * at[0, 0] - at[0, 1] - at[0, -1]
    ab = (at[1, 1] + at[-1, -1] - at[1, -1] - at[-1, 1]) / 4
    errors = [float(h * mpmath.sqrt(entry / (aa * bb - ab * ab))) for entry in (bb, aa)]
    assert list(fit.standard_errors.values()) == pytest.approx(errors, rel=2e-3)


def test_ngg_at_the_stable_edge_says_so():
    sample = table({1: 1000, 10**6: 1})
    fit = eb.fit(sample, eb.NGG)
    gain, errors = newton(lambda alpha: pitman_yor(sample, alpha, 0), real(fit.prior.alpha))
    assert "beta = 0" in fit.boundary
    assert gain < 3e-7
    assert fit.standard_errors == {"alpha": pytest.approx(errors[0], rel=2e-3), "beta": None}
    assert float(fit.log_likelihood) == pytest.approx(float(pitman_yor(sample, real(fit.prior.alpha), 0)), abs=1e-6)


@pytest.mark.parametrize("held", [{}, {"zeta": 500}, {"zeta": "-1/2"}, {"gamma": 3}], ids=str)
def test_gnedin_is_at_the_maximum(held):
    sample = eb.datasets.load("cottontail")
    fit = eb.fit(sample, eb.Gnedin, **held)
    point = {name: real(value) for name, value in fit.prior.parameters.items()}
    [(name, error)] = fit.standard_errors.items()
    gain, errors = newton(lambda x: gnedin(sample, **{**point, name: x}), point[name])
    assert name == ("zeta" if "gamma" in held else "gamma")
    assert gain < 2e-7
    assert error == pytest.approx(errors[0], rel=2e-3)
    assert abs(mpmath.mpf(fit.log_likelihood) - gnedin(sample, **point)) < 1e-12


def test_gnedin_at_its_edge_says_so():
    sample = table({2: 2})
    fit = eb.fit(sample, eb.Gnedin, zeta=10_000)
    assert "gamma = 200" in fit.boundary
    assert fit.standard_errors == {"gamma": None}
    assert 0 < gnedin(sample, 200, 10_000) - mpmath.mpf(fit.log_likelihood) < 2e-7
    assert fit.prior.gamma.denominator <= 10**6


@pytest.mark.parametrize("held", [{"alpha": "1/3"}, {"alpha": 0}, {"theta": -0.5}, {"theta": 10}], ids=str)
def test_a_held_parameter_stays_and_the_other_is_best(held):
    fit = eb.fit(AEROBIC, **held)
    [(name, value)], [free] = held.items(), fit.standard_errors
    point = {name: real(value) for name, value in fit.prior.parameters.items()}
    assert getattr(fit.prior, name) == mpq(value)
    assert fit.boundary is None
    assert newton(lambda x: pitman_yor(AEROBIC, **{**point, free: x}), point[free])[0] < 2e-7


@pytest.mark.parametrize("family", [eb.PitmanYor, eb.Dirichlet, eb.NGG, eb.Gnedin])
@pytest.mark.parametrize(("frequencies", "cause"), [({7: 1}, "one species"), ({1: 1}, "one"), ({1: 9}, "singleton")])
def test_no_interior_maximum(family, frequencies, cause):
    with pytest.raises(eb.InputError, match=f"{cause}.*no interior maximum"):
        eb.fit(table(frequencies), family)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eb.fit([3, 1]), "must be a Sample"),
        (lambda: eb.fit(AEROBIC, eb.Mixture), "one of the classes"),
        (lambda: eb.fit(AEROBIC, eb.PitmanYor(0.5, 1)), "one of the classes"),
        (lambda: eb.fit(AEROBIC, beta=1), "not a parameter of PitmanYor"),
        (lambda: eb.fit(AEROBIC, alpha=1), "0 <= alpha < 1"),
        (lambda: eb.fit(AEROBIC, theta=-1), "-1 < theta"),
        (lambda: eb.fit(AEROBIC, alpha=0.5, theta=1), "leave one out"),
        (lambda: eb.fit(AEROBIC, digits=0), "digits"),
        (lambda: eb.fit(table({1: 10**16, 2: 1})), "past the limit"),
        (lambda: eb.compare_fits(AEROBIC, []), "list of classes"),
        (lambda: eb.compare_fits(AEROBIC, eb.NGG), "list of classes"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(eb.InputError, match=message):
        call()


def test_a_comparison_ranks_by_aic():
    fits = eb.compare_fits(eb.datasets.load("traffic"))
    aics = [2 * (2 if fit.family in (eb.PitmanYor, eb.NGG) else 1) - 2 * float(fit.log_likelihood) for fit in fits]
    assert {fit.family for fit in fits} == {eb.PitmanYor, eb.Dirichlet, eb.NGG, eb.Gnedin}
    assert [fit.aic for fit in fits] == pytest.approx(sorted(aics))
    assert fits.best is fits[0]
    assert all("fitted" in text for text in (repr(fits), fits._repr_html_(), repr(fits[1]), fits[1]._repr_html_()))


def test_a_fit_pickles():
    fit = eb.fit(AEROBIC)
    assert pickle.loads(pickle.dumps(fit)) == fit


def test_fitting_loads_no_heavy_library():
    code = "import sys, exactbnp as eb; eb.fit(eb.datasets.load('traffic'), eb.NGG); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout.split()
    assert not {"numpy", "scipy", "sympy", "numba"} & set(loaded)


def symmetric_log_likelihood(sample, a, species):
    """The Dirichlet-multinomial, with the species unlabelled."""
    terms = [c * (math.lgamma(i + a) - math.lgamma(a)) for i, c in sample.counts]
    terms += [math.lgamma(species + 1), -math.lgamma(species - sample.j + 1)]
    return math.fsum([*terms, math.lgamma(a * species), -math.lgamma(a * species + sample.n)])


def test_a_whole_number_of_species_is_fitted():
    sample = table({1: 12, 2: 15, 3: 11, 4: 8, 5: 4, 7: 3, 11: 1})
    fit = eb.fit(sample, eb.SymmetricDirichlet)
    best = max((symmetric_log_likelihood(sample, a / 50, N), N) for a in range(1, 400) for N in range(54, 90))
    assert (fit.prior.species, fit.boundary) == (best[1], None)
    assert float(fit.log_likelihood) == pytest.approx(best[0], abs=1e-3)
    assert set(fit.standard_errors) == {"alpha", "species"}
    assert eb.fit(sample, "symmetric-dirichlet", alpha=-1).prior.species == max(
        range(54, 200), key=lambda N: symmetric_log_likelihood(sample, 1, N)
    )


def test_the_boundaries_of_a_finite_population():
    assert "species = infinity" in eb.fit(AEROBIC, eb.SymmetricDirichlet).boundary
    even = eb.fit(table({20: 5}), eb.SymmetricDirichlet)
    assert "alpha = -infinity" in even.boundary
    assert "species = 5, the least" in even.boundary
