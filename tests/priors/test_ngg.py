"""NGG against mpmath, the alternating sum of incomplete gamma functions, and its own limits."""

from collections import Counter
from fractions import Fraction

import mpmath
import pytest
import sympy
import textbook
from flint import arb
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbnp as eb
from exactbnp.arithmetic.enclosure import precision
from exactbnp.priors import ngg_quadrature
from exactbnp.priors.ngg_integrand import Integrand

alphas = st.one_of(
    st.integers(1, 99).map(lambda p: mpq(p, 100)),
    st.integers(1, 40).map(lambda e: mpq(1, 10**e)),
    st.integers(1, 40).map(lambda e: 1 - mpq(1, 10**e)),
)
betas = st.one_of(st.integers(1, 999).map(lambda p: mpq(p, 10)), st.integers(-60, 60).map(lambda e: mpq(10) ** e))


@st.composite
def states(draw, most=30):
    n = draw(st.integers(2, 10 ** draw(st.integers(1, most)) - 1))
    return n, draw(st.one_of(st.integers(1, min(n, 5)), st.integers(1, n), st.just(n)))


def real(x):
    x = mpq(x)
    return mpmath.mpf(int(x.numerator)) / int(x.denominator)


def direct(alpha, beta, n, j):
    """Lijoi, Mena and Pruenster's alternating sum, at mpmath's precision."""
    a, b = real(alpha), real(beta)
    terms = [
        (-1) ** i * mpmath.binomial(n - 1, i) * b ** (i / a) * mpmath.gammainc(real(j - i / mpq(alpha)), b)
        for i in range(n)
    ]
    return mpmath.exp(b) * a ** (j - 1) / mpmath.gamma(n) * mpmath.fsum(terms)


def encloses(enclosure, value):
    """The value is in the interval, up to the last digits of mpmath's precision."""
    middle = mpmath.mpf(enclosure)
    slack = mpmath.ldexp(enclosure.radius, enclosure.exponent) + abs(middle) * mpmath.mpf(10) ** (30 - mpmath.mp.dps)
    return abs(middle - value) <= slack


def test_values_from_gibbstypepriors_jl():
    assert str(eb.NGG(0.2, 0.5).V(950, 50, digits=13)) == "3.835203353891e-2387"
    assert float(eb.NGG(0.8, 1.2).species_law(500, digits=15)[10]) == pytest.approx(8.984618037609138e-11, rel=1e-13)


@pytest.mark.parametrize("alpha", ["3/100", "37/100", "97/100"])
@pytest.mark.parametrize("beta", ["1/1000000", "7/5", "30"])
def test_the_direct_sum(alpha, beta):
    with mpmath.workdps(120):
        for n, j in [(2, 1), (2, 2), (3, 1), (3, 3)] if beta == "30" else [(2, 1), (3, 3), (12, 1), (12, 7)]:
            assert encloses(eb.NGG(alpha, beta).V(n, j, digits=30), direct(alpha, beta, n, j))


def test_hundreds_of_digits():
    with mpmath.workdps(420):
        value = eb.NGG("37/100", "7/5").V(6, 3, digits=300)
        assert encloses(value, direct("37/100", "7/5", 6, 3))
        assert value.upper - value.lower <= value.lower / 10**300


@pytest.mark.parametrize(
    ("alpha", "beta", "n", "j"),
    [("0.68", 16_000_000, 2_300_916_812, 602_871_661), ("0.001", 35_000, 21_457, 225), ("0.999", "0.01", 10**12, 900)],
)
def test_mpmath_quadrature_of_the_definition(alpha, beta, n, j):
    with mpmath.workdps(45):
        a, b = real(alpha), real(beta)

        def log_f(x):
            return (j - 1) * mpmath.log(x) - x + (n - 1) * mpmath.log1p(-((b / x) ** (1 / a)))

        low, high = b, b + 2 * n
        for _ in range(200):
            left, right = (2 * low + high) / 3, (low + 2 * high) / 3
            low, high = (left, high) if log_f(left) < log_f(right) else (low, right)
        width, top = (-mpmath.diff(log_f, low, 2)) ** -0.5, log_f(low)
        cuts = sorted({max(b, low + k * width) for k in (-15, -5, 0, 5, 15, 60)})
        area = mpmath.quad(lambda x: mpmath.exp(log_f(x) - top), cuts, method="gauss-legendre")
        expected = area * mpmath.exp(top + b + (j - 1) * mpmath.log(a) - mpmath.loggamma(n))
        assert abs(mpmath.mpf(eb.NGG(alpha, beta).V(n, j, digits=20)) / expected - 1) < 1e-20


@given(alphas, betas, states(most=29))
def test_the_gibbs_recursion_at_extreme_parameters(alpha, beta, state):
    n, j = state
    values = [eb.NGG(alpha, beta).V(*at, digits=20).ball() for at in [(n, j), (n + 1, j), (n + 1, j + 1)]]
    assert all(value.rel_accuracy_bits() > 66 for value in values)
    with precision(400):
        weight = arb(str(n - j * alpha))
        assert values[0].overlaps(weight * values[1] + values[2])


@settings(max_examples=25)
@given(alphas, betas, st.integers(2, 80))
def test_the_law_has_mass_one(alpha, beta, n):
    law = eb.NGG(alpha, beta).species_law(n, digits=15)
    assert sum(p.lower for p in law) <= 1 <= sum(p.upper for p in law)


@given(alphas, betas, states(most=6))
def test_a_coarse_row_holds_the_fine_values(alpha, beta, state):
    """With a goal of 20 bits the quadrature's own error is far above rounding, so this tests its bound."""
    n, j = state
    last, bits = min(n, j + 12), n.bit_length() + 44
    with precision(bits):
        row = ngg_quadrature.coefficients(alpha, beta, n, j, last, bits)
    for at in {j, (j + last) // 2, last}:
        assert row[at - j].is_finite()
        assert row[at - j].overlaps(eb.NGG(alpha, beta).V(n, at, digits=25).ball())


@given(states(most=3), st.floats(-12, 12), st.floats(0.01, 6), st.floats(0.01, 6), st.integers(1, 99))
def test_the_bounds_on_the_integrand(state, left, width, height, percent):
    (n, j), right, alpha = state, left + width, percent / 100

    def psi(t):
        log = mpmath.log(1 + mpmath.exp(t)) if left <= 0 else t + mpmath.log(1 + mpmath.exp(-t))
        return (n * t - (n - j * alpha) * log - 3 * mpmath.expm1(alpha * log)).real

    with precision(100):
        integrand = Integrand(mpq(percent, 100), mpq(3), n, j)
        on_axis = float(integrand.highest(arb(left), arb(right)))
        off_axis = float(integrand.highest_off_axis(arb(left), arb(right), arb(height)))
    for x in mpmath.linspace(left, right, 9):
        assert psi(x) <= on_axis + 1e-8
        assert psi(mpmath.mpc(x, height)) <= off_axis + 1e-8
    if left <= 0 <= right and height >= mpmath.pi:
        assert off_axis == float("inf")


def test_the_bound_on_the_tails():
    with precision(100):
        integrand = Integrand(mpq(1, 2), mpq(1), 5, 2)
        bound, misplaced = float(integrand.tails(arb(-2), arb(5))), integrand.tails(arb(4), arb(5))

    def f(t):
        return mpmath.exp(5 * t + 1 - mpmath.sqrt(1 + mpmath.exp(t))) / (1 + mpmath.exp(t)) ** 4

    tails = mpmath.quad(f, [-40, -2]) + mpmath.quad(f, [5, 7, 12])
    assert tails <= bound <= 1.5 * tails
    assert not misplaced.is_finite()


@pytest.mark.parametrize(
    ("prior", "limit"),
    [(eb.NGG("1e-30", "3e30"), eb.Dirichlet(3)), (eb.NGG("2/5", "1e-30"), eb.PitmanYor("2/5", 0))],
    ids=repr,
)
def test_the_edges_are_dirichlet_and_stable(prior, limit):
    sample = eb.datasets.load("naegleria_aerobic")
    ours, theirs = prior.given(sample), limit.given(sample)
    assert str(prior.V(40, 3, digits=15)) == str(limit.V(40, 3, digits=15))
    for ask in [
        lambda post: post.discoveries(60, [0, 1, 7, 70], digits=15),
        lambda post: [post.flp_discrepancy(60, 58, digits=15), post.new_species_variance(60, digits=15)],
        lambda post: [post.new_species_interval(200, kind="hpd"), *post.discovery_interval(60, digits=15)],
        lambda post: [post.rare_species_probability(20, 3, digits=15), post.draws_for_coverage("0.7")],
    ]:
        assert list(map(str, ask(ours))) == list(map(str, ask(theirs)))


def test_discovery_against_the_formula_on_direct_coefficients():
    alpha, beta, m = Fraction(37, 100), "7/5", 6
    posterior = eb.NGG(alpha, beta).given(eb.Sample.from_frequencies({1: 2, 3: 1}))
    with mpmath.workdps(100):
        row = textbook.stirling_row(m, alpha, 5 - 3 * alpha)
        total = sum(real(s) * direct(alpha, beta, 5 + m + 1, 3 + l + 1) for l, s in enumerate(row))
        assert encloses(posterior.discovery(m, 0, digits=25), total / direct(alpha, beta, 5, 3))


def test_the_profile_on_real_data_has_mass_one():
    profile = eb.NGG(0.67, 70).given(eb.datasets.load("naegleria_aerobic")).discovery_profile(300, digits=15)
    assert sum(p.lower for p in profile) <= 1 <= sum(p.upper for p in profile)


@pytest.mark.parametrize("prior", [eb.NGG("1/2", 2), eb.NGG("1/100", 80), eb.NGG("9/10", "1/1000")], ids=repr)
def test_simulation_follows_the_law(prior):
    posterior, runs = prior.given(eb.Sample.from_frequencies({2: 1})), 800
    seen = Counter(posterior.simulate(5, seed=seed).j - 1 for seed in range(runs))
    for l, p in enumerate(map(float, posterior.new_species_law(5, digits=10))):
        assert abs(seen[l] - runs * p) <= 4 * (runs * p * (1 - p)) ** 0.5 + 1
    assert posterior.simulate(50, seed=3) == posterior.simulate(50, seed=3)


def test_symbols_give_the_integral():
    a, b, n, j = sympy.symbols("a b n j", positive=True)
    formula = eb.NGG(a, b).V(n, j)
    assert formula.has(sympy.Integral)
    assert not formula.has(sympy.Float)
    value = formula.subs({a: sympy.Rational(37, 100), b: 2, n: 5, j: 3}).evalf(15)
    with mpmath.workdps(50):
        assert float(value) == pytest.approx(float(direct("37/100", 2, 5, 3)), rel=1e-12)


def test_fractions_are_refused_by_name():
    prior = eb.NGG("1/2", 1)
    assert prior.V(1, 1) == 1
    for ask in [lambda: prior.V(3, 2), lambda: prior.species_law(4), lambda: prior.expected_species(4)]:
        with pytest.raises(eb.NotRationalError, match="digits="):
            ask()


@pytest.mark.parametrize(("alpha", "beta", "name"), [(0, 1, "alpha"), (1, 1, "alpha"), (0.5, 0, "beta")])
def test_parameters_outside_the_family(alpha, beta, name):
    with pytest.raises(eb.InputError, match=f"{name} = "):
        eb.NGG(alpha, beta)


def test_too_much_is_refused():
    with pytest.raises(eb.LimitError, match="fewer digits"):
        eb.NGG("1/2", 1).V(3, 2, digits=3000)
    with pytest.raises(eb.LimitError, match="limit"):
        list(eb.NGG("0.6719", 1).species_law(10**7, digits=10))
