"""Numerical values of the sympy functions, against products and recurrences in mpmath; and their text."""

import copy
import pickle
from functools import cache

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Float, I, Rational, pi, sqrt

import exactbnp as eb
from exactbnp.arithmetic.symbolic import SYMBOLIC

alpha, theta, a, b, n, j, m, k, l, x = sympy.symbols("alpha theta a b n j m k l x")
grf, quadratic, stirling = eb.GeneralizedRising, eb.QuadraticProduct, eb.StirlingS


def by_recurrence(n, k, alpha, r):
    @cache
    def s(n, k):
        return int(n == k == 0) if n == 0 or k < 0 else s(n - 1, k - 1) + (n - 1 + r - k * alpha) * s(n - 1, k)

    return s(int(n), int(k))


def rising_by_definition(x, n, step):
    if mpmath.isint(n) and n >= 0:
        return mpmath.fprod(x + t * step for t in range(int(n)))
    return step**n * mpmath.gammaprod([x / step + n], [x / step]) if step else x**n


def quadratic_by_definition(b, c, first, count):
    if mpmath.isint(count) and count >= 0:
        return mpmath.fprod((first + t) ** 2 + b * (first + t) + c for t in range(int(count)))
    return mpmath.fprod(mpmath.rf(first - root, count) for root in mpmath.polyroots([1, b, c]))


ORACLES = {stirling: by_recurrence, grf: rising_by_definition, quadratic: quadratic_by_definition}
CASES = [
    *[(grf, args) for args in [(1.5, 99, 0.5), (pi, 200, sqrt(2)), (-70.25, 99, 1), (80.5, 99, -1), (1 + I, 70, pi)]],
    *[(grf, args) for args in [(1.5, 2.5, 0.5), (1, Rational(1, 3), 4), (0.3, -70, 0.25), (2, 0.5, 0), (3, I, 2)]],
    *[(grf, args) for args in [(-40.0, 99, 0.5), (1.5, 99.0, 0.5), (-2, 0.5, 2), (pi, 70, 0), (2.25, 0.5, -1)]],
    *[(stirling, args) for args in [(70, 3, 0.3, 0), (70, 30, 1 / pi, sqrt(2)), (9.0, 4.0, 0.5, 1), (65, 2, I, 1)]],
    *[(stirling, args) for args in [(50, 20, 2.7, -30.1), (70, 3, 1.0, 0), (3, 5.0, 0.5, 0), (70, 0, 0.5, 0.5)]],
    *[(quadratic, args) for args in [(0.5, 2.5, 1, 99), (pi, 1, 0, 80), (-9.0, 20, 1, 99), (-90.5, 7, 0.5, 99)]],
    *[(quadratic, args) for args in [(1, 3, 1, Rational(5, 2)), (1, 3, 1, -4), (I, 3, 1, 70), (1, 3, sqrt(2), 70)]],
]


@pytest.mark.parametrize(("function", "args"), CASES, ids=str)
def test_evalf_and_lambdify_give_every_digit(function, args):
    symbols = sympy.symbols(f"t:{len(args)}")
    exact = [Rational(arg) if isinstance(arg, float) else sympy.sympify(arg) for arg in args]
    with mpmath.workdps(300):
        points = [arg._to_mpmath(1000, allow_ints=False) for arg in exact]
        truth = ORACLES[function](*points)
    with mpmath.workdps(40):
        for value, digits in [
            (function(*args).evalf(), 14),
            (function(*(Float(arg, 40) if isinstance(arg, float) else arg for arg in args)).evalf(40), 38),
            (function(*symbols).evalf(40, subs=dict(zip(symbols, exact, strict=True))), 38),
        ]:
            assert abs(value._to_mpmath(140) - truth) <= abs(truth) / 10**digits
        value = sympy.lambdify(symbols, function(*symbols), "mpmath")(*points)
        assert abs(value - truth) <= abs(truth) / 10**39


def test_a_float_evaluates_at_once_and_at_its_own_precision():
    assert grf(1.5, 99, 0.5).is_Float
    assert grf(Float("1.5", 50), 10**12, 2)._prec == Float(1, 50)._prec
    assert grf(1.5, 99, 0.5, evaluate=False).func is grf


def test_poles_and_undefined_values():
    assert grf(1.0, -2, 0.5) is grf(0.5, -1.5, 1) is sympy.zoo
    for undefined in (stirling(2.5, 1, 0.5, 0), stirling(sympy.S.Half, sympy.S.Half, 0, 0), eb.GibbsV(3, 2)):
        assert undefined.evalf().is_Function
    with pytest.raises(eb.InputError, match="whole n and k"):
        sympy.lambdify(n, stirling(n, 1, 0, 0), "mpmath")(2.5)
    with pytest.raises(eb.InputError, match="finite"):
        sympy.lambdify(x, grf(x, 99, 2), "mpmath")(mpmath.nan)


@pytest.mark.parametrize("family", [eb.PitmanYor, eb.Gnedin])
@pytest.mark.parametrize("module", ["mpmath", "scipy"])
def test_whole_formulas_lambdify(family, module):
    sample = eb.Sample.from_abundances([3, 1, 1])
    for quantity in (lambda prior, m: prior.given(sample).discovery(m, 1), lambda prior, m: prior.V(m, 3)):
        function = sympy.lambdify((a, b, m), quantity(family(a, b), m), module)
        assert float(function(0.5, 2, 9)) == pytest.approx(float(quantity(family(0.5, 2), 9)), rel=1e-12)


@pytest.mark.parametrize("family", [eb.PitmanYor, eb.Gnedin])
def test_a_symbolic_frequency_lambdifies_over_its_whole_range(family):
    sample = eb.Sample.from_abundances([3, 1, 1])
    function = sympy.lambdify((a, b, m, k), family(a, b).given(sample).discovery(m, k), "mpmath")
    for times, exact in enumerate(family(0.5, 2).given(sample).discovery_profile(4)):
        assert abs(function(mpmath.mpf(0.5), 2, 4, times) - exact) < 1e-14


def test_lambdify_to_numpy_and_to_plain_python():
    first_factor = sympy.lambdify(x, grf(x, 70, 2) / grf(x + 2, 69, 2))
    assert list(first_factor(np.array([1, 2.5]))) == pytest.approx([1, 2.5])
    assert sympy.lambdify(n, grf(1, n, 2), "math")(3) == 15.0


def test_an_unnamed_v_must_be_named_for_lambdify():
    with pytest.raises(eb.InputError, match="say which"):
        sympy.lambdify(n, eb.GibbsV(n, 1), "mpmath")
    assert sympy.lambdify(n, eb.GibbsV(n, 1), [{"GibbsV": eb.Dirichlet(1).V}, "mpmath"])(4) * 24 == 1


GENERAL = eb.Gibbs(alpha, eb.GibbsV).given(eb.SymbolicSample(n, j))
EXPRESSIONS = {
    "stirling": lambda: eb.stirling(m, 2, alpha),
    "V": lambda: eb.PitmanYor(alpha, theta).V(n, j),
    "long rising factorial": lambda: eb.rising_factorial(x, 10**6),
    "Gnedin": lambda: eb.Gnedin(a, b).V(n, j),
    "as a Product": lambda: quadratic(a, b, 1, n).rewrite(sympy.Product),
    "NGG": lambda: eb.NGG(alpha, b).V(n, j),
    "a sum": lambda: GENERAL.expected_new_species(m),
    "nested sums": lambda: GENERAL.discovery(m, k),
    "branches": lambda: GENERAL.flp_discovery(m, k),
    "a symbol named like the index": lambda: GENERAL.expected_new_species(l + sympy.Symbol("l_") + sympy.Symbol("_l")),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_text_and_pickles_come_back_equal(name):
    expr = EXPRESSIONS[name]()
    assert sympy.sympify(str(expr)) == expr
    assert sympy.sympify(sympy.srepr(expr)) == expr
    assert pickle.loads(pickle.dumps(expr)) == copy.deepcopy(expr) == EXPRESSIONS[name]() == expr


def test_nested_indices_of_one_name_stay_apart_and_capture_nothing():
    nested = SYMBOLIC.sum(lambda outer: SYMBOLIC.sum(lambda inner: outer * inner**2, "l", 0, m), "l", 0, m)
    assert sympy.sympify(str(nested)).subs(m, l).subs(l, 2).doit() == (1 + 2) * (1 + 4)


def test_the_prover_reads_their_text():
    expr = eb.stirling(m + 1, 1, alpha) * eb.GibbsV(n, j) * grf(x, m, alpha)
    assert eb.prove(str(expr), "S(m + 1, 1, alpha)*V(n, j)*grf(x, m, alpha)").status == "proved"
    assert eb.prove(str(GENERAL.expected_new_species(m)), GENERAL.expected_new_species(m)).status == "proved"


def test_evalf_adds_every_term_of_a_sum_that_starts_tiny():
    # By (x + r)_n = sum_k S(n, k) x (x + alpha) ..., this is 1. Its first terms are below 10^-80.
    total = SYMBOLIC.sum(lambda l: stirling(m, l, alpha, 2) * grf(10**6, l, alpha) / grf(10**6 + 2, m, x), "l", 0, m)
    for value in (
        total.subs({x: 1, m: 20, alpha: Rational(1, 2)}).evalf(),
        total.evalf(subs={x: 1, m: 20, alpha: 0.5}),
    ):
        assert abs(value - 1) < 1e-14
    assert total.subs({m: 10**4, x: 2, alpha: 0}).evalf().has(sympy.Sum)
    assert abs(sympy.Sum(1 / k**2, (k, 1, sympy.oo)).evalf() - pi**2 / 6) < 1e-14
