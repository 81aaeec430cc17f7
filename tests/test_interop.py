"""Our numbers in sympy and mpmath."""

import operator
import os
import pickle
import subprocess
import sys
from fractions import Fraction

import mpmath
import pytest
import sympy
from gmpy2 import mpq, mpz
from mpmath import iv, mpf

import exactbnp as eb

Q = eb.PitmanYor("2/3", 1).V(5, 2)  # (5/3) / (2 * 3 * 4 * 5)
X, R = sympy.Symbol("x"), sympy.Rational(1, 72)
ARITHMETIC = [operator.add, operator.sub, operator.mul, operator.truediv, operator.pow]
ORDER = [operator.lt, operator.le, operator.gt, operator.ge]

CHECK = """
q = eb.PitmanYor("2/3", 1).V(5, 2)
assert q * sympy.Symbol("x") == sympy.Symbol("x") / 72 and q == sympy.Rational(1, 72)
assert sympy.sympify("StirlingS(3, 2, 0, 0)") == 3
assert type(sympy.__loader__).__name__ == "SourceFileLoader"
import mpmath
assert mpmath.mpf(q) == mpmath.mpf(1) / 72
"""


@pytest.mark.parametrize(
    ("imports", "ground_types"),
    [
        ("import sympy, exactbnp as eb", "flint"),
        ("import sys, exactbnp as eb; eb.stirling(3, 2, 0); assert 'sympy' not in sys.modules; import sympy", "flint"),
        ("import exactbnp as eb, exactbnp.arithmetic.sympy_base, sympy; eb.StirlingS", "gmpy"),
        ("import exactbnp as eb; from sympy.core import Symbol; import sympy", "python"),
    ],
)
def test_any_order_of_imports_and_any_ground_types(imports, ground_types):
    environment = os.environ | {"SYMPY_GROUND_TYPES": ground_types}
    subprocess.run([sys.executable, "-c", imports + CHECK], env=environment, check=True)


def test_a_worker_that_only_unpickles_our_objects():
    program = "import pickle, sympy, sys; _, q = pickle.load(sys.stdin.buffer); assert sympy.S(q) * 72 is sympy.S.One"
    subprocess.run([sys.executable, "-c", program], input=pickle.dumps((eb.Dirichlet(1), Q)), check=True)


@pytest.mark.parametrize("operation", [*ARITHMETIC, *ORDER, operator.eq, operator.ne])
@pytest.mark.parametrize(("ours", "theirs"), [(Q, R), (mpz(3), sympy.Integer(3))])
def test_sympy_operators_in_both_orders(operation, ours, theirs):
    for other in (X, R, sympy.Integer(3), sympy.pi):
        expected = operation(theirs, other)
        # Python answers q < x with x > q.
        assert operation(ours, other) in (expected, getattr(expected, "reversed", expected))
        assert operation(other, ours) == operation(other, theirs)


@pytest.mark.parametrize(
    "use",
    [
        *(sympy.sympify, sympy.Rational, lambda q: X.subs(X, q), lambda q: sympy.Matrix([[q, 1], [1, q]]).det()),
        *(lambda q: q * sympy.Matrix([X]), lambda q: sympy.Poly([q, 1], X), lambda q: sympy.solve(X - q)),
        *(lambda q: sympy.N(q, 40), lambda q: sympy.Float(q, 40), lambda q: X.evalf(40, subs={X: q})),
        lambda q: sympy.sympify(q**500),
    ],
)
def test_sympy_functions_see_the_fraction(use):
    assert sympy.srepr(use(Q)) == sympy.srepr(use(R))


@pytest.mark.parametrize("operation", ARITHMETIC)
def test_mpmath_operators_in_both_orders(operation):
    with mpmath.workdps(50):
        q, other = mpf(1) / 72, mpf(3)
        assert mpf(Q) == q
        assert mpmath.almosteq(operation(Q, other), operation(q, other), 1e-48)
        assert mpmath.almosteq(operation(other, Q), operation(other, q), 1e-48)
        assert operation(q, other) in operation(Q, iv.mpf(3))


@pytest.mark.parametrize("operation", ORDER)
def test_mpmath_compares_with_the_fraction_itself(operation):
    near = Fraction(1 / 72)
    assert operation(mpf(1 / 72), Q) == operation(near, Fraction(1, 72))
    assert operation(Q, mpf(1 / 72)) == operation(Fraction(1, 72), near)
    assert operation(Q, mpmath.inf) == operation(0, 1)
    with pytest.raises(eb.UndecidedError):
        operation(mpf(x := eb.rising_factorial("1/3", 1, digits=5), dps=99), x)


def ends(interval):
    return [eb.rising_factorial(mpmath.mp.make_mpf(end), 1) for end in interval._mpi_]


@pytest.mark.parametrize("digits", [3, 40])
def test_an_interval_holds_the_true_value(digits):
    x = eb.PitmanYor("2/3", 1).V(5, 2, digits=digits)
    assert ends(iv.mpf(x)) == ends(iv.mpf([x, x])) == [x.lower, x.upper]
    for interval in (iv.mpf(x), iv.mpf(Q), iv.mpf(1) * x, x + iv.mpf(0), -iv.mpf(-x), iv.mpf(abs(-x))):
        lower, upper = ends(interval)
        assert lower < Q < upper


@pytest.mark.parametrize("solver", ["secant", "anderson", "bisect"])
@pytest.mark.parametrize(("digits", "target"), [(None, 0.6), (None, mpf("0.6")), (None, mpq(3, 5)), (30, 0.6)])
def test_findroot(solver, digits, target):
    # After one individual, the next is new with probability (theta + 1/2) / (theta + 1).
    def gap(theta):
        return eb.PitmanYor("1/2", theta).given(eb.Sample.from_abundances([1])).discovery(0, 0, digits=digits) - target

    assert abs(mpmath.findroot(gap, (0.1, 0.9), solver=solver) - 0.25) < 1e-14


@pytest.mark.parametrize("digits", [None, 20])
def test_quad(digits):
    area = mpmath.quad(lambda theta: eb.Dirichlet(theta).V(2, 1, digits=digits), [1, 3])
    assert abs(area - mpmath.log(2)) < 1e-14


def test_an_enclosure_mixes_with_floats_but_not_with_exact_numbers():
    x = eb.rising_factorial("1/4", 1, digits=5)
    assert (x - 1.0, 1.0 - x, 2.0 * x, x / 2.0, 1.0 / x, x + 1.0) == (-0.75, 0.75, 0.5, 0.125, 4.0, 1.25)
    assert -mpmath.inf < x < float("inf")
    for other in (1, Q, x, Fraction(1, 2)):
        for pair in ((x, other), (other, x)):
            with pytest.raises(TypeError, match=r"use mpmath\.mpf\(x\)"):
                operator.sub(*pair)
