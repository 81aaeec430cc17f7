"""Symbolic results as they are printed, and their leading terms."""

import mpmath
import pytest
import sympy

import exactbnp as eb
from exactbnp.arithmetic.sympy_collecting import in_factors

alpha, theta, n, j, m, k = sympy.symbols("alpha theta n j m k")
OPEN = eb.PitmanYor(alpha, theta).given(eb.SymbolicSample(n, j))
SAMPLE = eb.Sample.from_abundances([2, 1, 1])


def test_a_variance_has_each_power_of_a_ratio_once():
    nodes = list(sympy.preorder_traversal(OPEN.new_species_variance(m)))
    assert nodes.count(sympy.rf(theta + n + alpha, m)) == 2
    assert nodes.count(sympy.rf(theta + n + 2 * alpha, m)) == 1


def test_quotients_that_cancel_do():
    # The draws in new species are beta-binomial.
    a, b = theta + j * alpha, n - j * alpha
    variance = OPEN.variance("L", m)
    assert not variance.has(sympy.rf)
    assert sympy.cancel(variance - m * a * b * (a + b + m) / ((a + b) ** 2 * (a + b + 1))) == 0
    assert not OPEN.expect("PowerSum(3)", m).has(m)


def test_one_notation_and_no_double_minus():
    assert sympy.latex(OPEN.prior.V(n, j)) == (
        r"\frac{\left(\alpha + \theta\right)_{j - 1 \uparrow \alpha}}{\left(\theta + 1\right)_{n - 1}}"
    )
    assert sympy.latex(sympy.ff(n, k) ** 2) == r"{\left(n\right)_{k \downarrow}}^{2}"
    for r in (n - j * alpha, j * alpha - n, -n - 1, 1 - alpha):
        assert r"-\left(-" not in sympy.latex(eb.stirling(m, k, alpha, r))


@pytest.mark.parametrize("values", [("7/11", "13/5"), ("1/2", 1), (0, 3)], ids=str)
@pytest.mark.parametrize(
    "statement", ["K", "M(2)", "D(1)", "R", "Var(K)", "Var(L)", "Var(D(0))", "Cov(M(1), M(2))", "Cov(K, M(1))"]
)
@pytest.mark.parametrize("open_parameters", [False, True])
def test_the_leading_term_is_what_the_certified_values_approach(statement, values, open_parameters):
    prior = eb.PitmanYor(*values)
    symbolic = eb.PitmanYor(alpha if prior.alpha else 0, theta) if open_parameters else prior
    term = eb.leading_term(eb.compute(statement, symbolic.given(SAMPLE), m=m), m)
    value = term.subs({alpha: prior.alpha, theta: prior.theta, m: 10**30})
    ratio = mpmath.mpf(eb.compute(statement, prior.given(SAMPLE), m=10**30, digits=15)) / value.evalf(20)
    # Beside log m, the next term is a constant.
    assert abs(ratio - 1) < (0.05 if term.has(sympy.log) else 1e-9)


def test_sums_over_an_open_sample_and_cancelling_terms():
    term = eb.leading_term(OPEN.discovery(m, k), "m")
    expected = (theta + j * alpha) * sympy.rf(1 - alpha, k) / sympy.factorial(k) * m ** (alpha - 1)
    assert term == expected * sympy.gamma(theta + n) / sympy.gamma(theta + n + alpha)
    # Gamma(m + 1/2) / Gamma(m) = sqrt(m) (1 - 1/(8 m) + ...).
    assert eb.leading_term(sympy.gamma(m + sympy.S.Half) / sympy.gamma(m) - sympy.sqrt(m), m) == -1 / (
        8 * sympy.sqrt(m)
    )


@pytest.mark.parametrize("formula", [2**m, sympy.factorial(m), m**theta + m, eb.stirling(m, 2, alpha)])
def test_other_growth_is_undecided(formula):
    with pytest.raises(eb.UndecidedError):
        eb.leading_term(formula, m)


def test_a_leading_term_needs_no_product_as_long_as_the_sample():
    """K / m^alpha has in the limit the mean (j + theta/alpha) Gamma(theta + n) / Gamma(theta + n + alpha)."""
    alpha, theta = sympy.symbols("alpha theta")
    post = eb.PitmanYor(alpha, theta).given(eb.Sample.from_frequencies({1: 5, 10**6: 1}))
    n = post.sample.n
    mean = (6 + theta / alpha) * sympy.gamma(theta + n) / sympy.gamma(theta + n + alpha)
    assert sympy.cancel(eb.leading_term(post.expected_new_species(m), m) / (mean * m**alpha)) == 1


@pytest.mark.parametrize(
    "text",
    ["6*x**2*y - 6*y", "x/(2*y + 2) + 1/(y + 1)**2", "2*x + 4", "(x + 1)**2 - x**2 - 2*x - 1", "gamma(x)**2 - pi**2/4"],
)
def test_factoring_agrees_with_sympys_own(text):
    formula = sympy.parse_expr(text)
    assert in_factors(formula) == sympy.factor(formula)
