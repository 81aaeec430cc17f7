from fractions import Fraction
from math import comb, factorial

import pytest
import textbook
from gmpy2 import gcd, mpq
from hypothesis import given
from hypothesis import strategies as st
from sympy.functions.combinatorial.numbers import stirling as classical
from textbook import fractions

import exactbnp as eb
from exactbnp.arithmetic.exact import EXACT
from exactbnp.recurrences import routes
from exactbnp.recurrences.lattice import Lattice


@given(st.integers(0, 40), fractions, fractions)
def test_a_row_holds_the_connection_coefficients_in_lowest_terms(n, alpha, r):
    row = eb.stirling_row(n, alpha, r)
    assert row == textbook.stirling_row(n, alpha, r)
    assert all(type(x) is mpq and gcd(x.numerator, x.denominator) == 1 for x in row)


@given(st.integers(1, 30), fractions, fractions, st.data())
def test_every_route_gives_any_stretch_of_a_row(n, alpha, r, data):
    low = data.draw(st.integers(0, n))
    high = data.draw(st.just(low) | st.integers(low, n))
    lattice = Lattice.of(mpq(alpha), mpq(r))
    expected = [x * lattice.scale ** (n - k) for k, x in enumerate(textbook.stirling_row(n, alpha, r))]
    for route in routes.routes(EXACT, lattice, n, low, high):
        assert route.run() == expected[low : high + 1], route.name


@pytest.mark.parametrize("alpha", ["67/100", "-7/3", "1/2", "0", "-1", "1", "5", "0.12345678901234567"])
def test_larger_rows_and_entries_take_their_own_routes(alpha):
    expected = textbook.stirling_row(150, Fraction(alpha), Fraction(-9, 4))
    assert eb.stirling_row(150, alpha, "-9/4") == expected
    for k in (0, 1, 2, 75, 149, 150):
        assert eb.stirling(150, k, alpha, "-9/4") == expected[k]
        assert expected[k] in eb.stirling(150, k, alpha, "-9/4", digits=20)
    assert eb.stirling(150, 151, alpha) == 0


@given(st.integers(0, 12), fractions, fractions)
def test_the_triangle(n, alpha, r):
    expected = [textbook.stirling_row(d, alpha, r) for d in range(n + 1)]
    assert eb.stirling_triangle(n, alpha, r) == expected
    for row, balls in zip(expected, eb.stirling_triangle(n, alpha, r, digits=8), strict=True):
        assert all(x in ball and bool(x) == bool(ball) for x, ball in zip(row, balls, strict=True))


def test_classical_special_cases():
    assert eb.stirling_row(30, 0) == [int(classical(30, k, kind=1)) for k in range(31)]
    assert eb.stirling_row(30, -1)[1:] == [comb(29, k - 1) * factorial(30) // factorial(k) for k in range(1, 31)]


@given(st.integers(0, 9), fractions, fractions, fractions)
def test_generalized_factorial_coefficients_expand_a_scaled_rising_factorial(n, alpha, r, t):
    terms = (eb.generalized_factorial_coefficient(n, k, alpha, r) * textbook.rising(t, k) for k in range(n + 1))
    assert sum(terms) == textbook.rising(alpha * t + r, n)


@given(fractions | st.integers(-200, 200), st.integers(0, 150), fractions)
def test_rising_factorials_through_zero_and_negative_factors(x, n, step):
    expected = textbook.rising(x, n, step)
    assert eb.generalized_rising_factorial(x, n, step) == expected
    assert eb.rising_factorial(x, n) == textbook.rising(x, n)
    ball = eb.generalized_rising_factorial(x, n, step, digits=12)
    assert expected in ball
    assert ball.upper - ball.lower <= abs(expected) / 10**12


def test_entries_at_the_edges_of_a_huge_triangle():
    n = 10**5
    assert eb.stirling(n, n - 1, "0.67") == comb(n, 2) * mpq(33, 100)
    assert eb.stirling(10**20, 10**20, "0.67") == 1
    first, product = eb.stirling(10**12, 1, "0.67", digits=30), eb.rising_factorial("0.33", 10**12 - 1, digits=30)
    assert str(first) == str(product)


@pytest.mark.parametrize(
    "call",
    [
        lambda: eb.stirling_row(10**6, "0.67"),
        lambda: eb.stirling(10**9, 5, "1/2"),
        lambda: eb.stirling(10**9, 5 * 10**8, 3, digits=5),
        lambda: eb.stirling_triangle(3000, "0.67"),
        lambda: eb.stirling_triangle(10**20, "0.67", digits=3),
        lambda: eb.rising_factorial("1/3", 10**12),
        lambda: eb.generalized_rising_factorial(3, 10**12, 0),
    ],
)
def test_results_too_large_are_refused(call):
    with pytest.raises(eb.LimitError, match="limit"):
        call()


def test_a_certified_row_does_not_depend_on_the_rows_asked_for_before():
    first = eb.stirling_row(40, "0.123", 7, digits=12)
    for n in (25, 60, 30, 20):
        balls = eb.stirling_row(n, "0.123", 7, digits=12)
        assert all(x in ball for x, ball in zip(eb.stirling_row(n, "0.123", 7), balls, strict=True))
    assert eb.stirling_row(40, "0.123", 7, digits=12) == first
