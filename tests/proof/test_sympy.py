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
        (sympy.Symbol("w", infinite=True), "stands for a number"),
        (sympy.floor(sympy.Symbol("z", integer=False)), "say otherwise"),
        (2 ** sympy.Symbol("z", integer=True, nonpositive=True), "say otherwise"),
        (rf(x, sympy.Symbol("z", irrational=True)), "say otherwise"),
        (rf(x, sympy.Symbol("z", imaginary=True)), "say otherwise"),
        (sympy.zoo * x, "not supported"),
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


@pytest.mark.parametrize("name", ["theta^*", r"\theta", "theta'", "{theta}", "theta ", "theta\u3164", "theta\xb2"])
def test_a_symbol_with_an_odd_name_is_no_other_name(name):
    odd = sympy.Symbol(name)
    for other in ("theta", theta, "theta_", "theta_star", "theta_prime"):
        assert eb.prove(odd, other).status == eb.prove(other, odd).status == "refuted"
    assert eb.prove(odd, 1, hypotheses="theta = 1").status == "refuted"
    assert eb.prove(odd, 1, hypotheses=sympy.Eq(odd, 1))
    assert eb.derive(Sum(odd - theta, (l, 1, m))).closed_form.expand() == m * odd - m * theta


def test_a_free_dummy_is_not_the_name_in_the_text():
    assert eb.prove(sympy.Dummy("x"), "x").status == eb.prove(sympy.Dummy("x"), x).status == "refuted"


@pytest.mark.parametrize(
    ("assumptions", "lhs", "rhs"),
    [
        ({"real": True}, sympy.floor, lambda z: z),
        ({"positive": True}, lambda z: (-1) ** (2 * z), lambda z: 1),
        ({"rational": True}, lambda z: binomial(0, z + 1), lambda z: 0),
        ({"integer": True}, lambda z: binomial(z, z), lambda z: 1),
    ],
)
def test_a_symbol_is_not_taken_for_a_count_where_that_hides_a_counterexample(assumptions, lhs, rhs):
    z = sympy.Symbol("z", **assumptions)
    verdict = eb.prove(lhs(z), rhs(z))
    assert verdict.status == "undecided"
    assert "assumptions allow" in verdict.reason
    assert eb.prove(lhs(z), rhs(z), [z])


@pytest.mark.parametrize("assumptions", [{"integer": False}, {"irrational": True}, {"imaginary": True}])
def test_a_counterexample_meets_the_assumptions_of_its_symbols(assumptions):
    z = sympy.Symbol("z", **assumptions)
    point = eb.prove(rf(z, m), z**m + m, [m]).counterexample
    assert point is None or sympy.check_assumptions(eb.to_sympy(point["z"]), z)


@pytest.mark.parametrize("lhs", [sympy.oo, -sympy.oo, x + sympy.oo, "oo - oo + x", "inf/inf*x", "0*nan + x"])
def test_infinity_is_no_parameter(lhs):
    assert eb.prove(lhs, lhs).status == eb.prove(lhs, "x").status == "undecided"
