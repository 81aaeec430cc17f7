"""Claims in sympy: the user's own, and those that the engine returns."""

import pytest
import sympy
from sympy import Rational, Sum, binomial, rf

import exactbnp as eb

alpha, theta, x = sympy.symbols("alpha theta x")
m, k = sympy.symbols("m k", integer=True, nonnegative=True)
n, j = sympy.symbols("n j", integer=True, positive=True)
l = sympy.Symbol("l")

SAMPLES = [eb.SymbolicSample(n, j), eb.Sample.from_frequencies({1: 2, 2: 1})]
# Pitman-Yor through its V alone, so that the engine returns the sums (4) and (6).
GIBBS = eb.Gibbs(alpha, lambda n, j: eb.GeneralizedRising(theta + alpha, j - 1, alpha) / rf(theta + 1, n - 1))


@pytest.mark.parametrize("sample", SAMPLES, ids=["symbolic", "counts"])
def test_the_engines_sums_equal_its_closed_forms(sample):
    sums, closed = GIBBS.given(sample), eb.PitmanYor(alpha, theta).given(sample)
    assert sums.discovery(m, k).has(eb.StirlingS)
    assert eb.prove(sums.discovery(m, k), closed.discovery(m, k), [m, k], seconds=60)
    assert eb.prove(sums.expected_new_species(m), closed.expected_new_species(m), [m], seconds=60)


def test_hypotheses_choose_the_branch_of_a_piecewise():
    posterior = GIBBS.given(SAMPLES[1])
    published, corrected = posterior.flp_discovery(m, k), posterior.discovery(m, k)
    verdict = eb.prove(published, corrected, [m, k], [k >= 1, k <= m])
    assert (verdict.counterexample["m"], verdict.counterexample["k"]) == (1, 1)
    assert eb.prove(posterior.flp_discrepancy(m, k), 0, [m, k], k > m)
    with pytest.raises(eb.InputError, match="settle that with a hypothesis"):
        eb.prove(published, corrected, [m, k])


def test_dummy_indices_of_one_name_stay_apart():
    inner, outer = sympy.Dummy("l"), sympy.Dummy("l")
    nested = Sum(Sum(inner * outer * l, (inner, 0, outer)), (outer, 0, m))
    assert eb.prove(nested, l * m * (m + 1) * (m + 2) * (3 * m + 1) / 24, [m])


def test_assumptions_become_hypotheses():
    verdict = eb.prove(Sum((-1) ** l * binomial(n, l), (l, 0, n)), 0, ["n"])
    assert verdict.status == "proved"
    assert "n > 0" in verdict.conditions
    a = sympy.Symbol("a", integer=True, negative=True)
    value = eb.prove(rf(a, m), a**m, [m]).counterexample["a"]
    assert value < 0
    assert value.denominator == 1


def test_text_sympy_and_numbers_mix():
    assert eb.prove(Sum(binomial(m, l) * x**l, (l, 0, m)), "(1 + x)^m", ["m"])
    assert eb.prove(Rational(67, 100), 0.67)
    odd = sympy.Symbol(r"\alpha'"), sympy.Symbol("alpha")
    assert eb.prove(odd[0], odd[1]).status == "refuted"


@pytest.mark.parametrize(
    ("expr", "message"),
    [
        (0.5 * x, "Float"),
        (sympy.sin(x), "sin is not supported"),
        (sympy.EulerGamma, "EulerGamma is not supported"),
        (sympy.Symbol("m") + m, "two different symbols"),
        (sympy.Symbol("e", even=True), "assumptions"),
        (sympy.Symbol("A", commutative=False), "not supported"),
    ],
)
def test_what_cannot_be_read_is_refused(expr, message):
    with pytest.raises(eb.InputError, match=message):
        eb.prove(expr, 0)


def test_other_sympy_functions_are_read_by_their_definitions():
    m, l = sympy.symbols("m l", integer=True, nonnegative=True)
    a, b = sympy.symbols("a b")
    claims = [
        (sympy.Sum(sympy.harmonic(l), (l, 1, m)), (m + 1) * sympy.harmonic(m) - m),
        (sympy.harmonic(m + 1, 2), sympy.harmonic(m, 2) + 1 / (m + 1) ** 2),
        (sympy.Sum(sympy.catalan(l) * sympy.catalan(m - l), (l, 0, m)), sympy.catalan(m + 1)),
        (sympy.Sum(sympy.binomial(m, l) * sympy.beta(a + l, b + m - l), (l, 0, m)), sympy.beta(a, b)),
        (sympy.Sum((-1) ** l * sympy.binomial(m, l), (l, 0, m)), sympy.KroneckerDelta(m, 0)),
        (sympy.Product(a + l * b, (l, 1, m)), b**m * sympy.rf(a / b + 1, m)),
        (sympy.gamma(m + sympy.S.Half), sympy.sqrt(sympy.pi) * sympy.factorial(2 * m) / 4**m / sympy.factorial(m)),
    ]
    for lhs, rhs in claims:
        assert eb.prove(lhs, rhs, [m], seconds=60), lhs
        assert not eb.prove(lhs, rhs.subs(m, m + 1) * 2, [m], seconds=0.3), lhs
