from fractions import Fraction
from math import prod

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import exactbnp as eb

small = st.fractions(-3, 3, max_denominator=4)
nonzero = small.filter(bool)
sizes = st.integers(0, 7)


def falling(t, n, step=1):
    return prod(t - i * step for i in range(n))


@given(sizes, st.just(Fraction(0)) | small, st.just(Fraction(0)) | small, small)
def test_hsu_shiue_numbers_are_the_coefficients_of_their_expansion(n, a, b, r):
    row = [eb.hsu_shiue(n, k, a, b, r) for k in range(n + 3)]
    for t in range(n + 3):
        assert sum(c * falling(t - r, k, b) for k, c in enumerate(row)) == falling(t, n, a)


@given(sizes, small, small)
def test_charalambides_coefficients_are_those_of_their_expansion(n, s, r):
    row = [eb.charalambides(n, k, s, r) for k in range(n + 3)]
    for t in range(n + 3):
        assert sum(c * falling(t, k) for k, c in enumerate(row)) == falling(s * t + r, n)


@given(sizes, sizes, nonzero, small, small)
def test_each_conversion_is_an_equation_between_public_functions(n, k, x, y, r):
    for conversion in (
        eb.to_hsu_shiue(n, k, y, r),
        eb.from_hsu_shiue(n, k, x, y, r),
        eb.to_charalambides(n, k, x, r),
        eb.from_charalambides(n, k, y, r),
    ):
        source = getattr(eb, conversion.source)(*conversion.given)
        assert source == conversion.factor * getattr(eb, conversion.target)(*conversion.arguments)
        assert source == conversion.value()
        assert source in conversion.value(digits=25)


@pytest.mark.parametrize("a", [0, 1, "-2/3"])
def test_digits(a):
    assert eb.hsu_shiue(120, 70, a, "1/7", "-5/3") in eb.hsu_shiue(120, 70, a, "1/7", "-5/3", digits=30)
    assert eb.charalambides(120, 70, a, "1/3") in eb.charalambides(120, 70, a, "1/3", digits=30)


def test_the_classical_numbers():
    classical = sympy.functions.combinatorial.numbers.stirling
    for k in range(10):
        assert eb.hsu_shiue(9, k, 1, 0) == int(classical(9, k, kind=1, signed=True))
        assert eb.hsu_shiue(9, k, 0, 1) == int(classical(9, k, kind=2))


def test_symbolic_parameters_give_polynomials():
    a, b, r, t = sympy.symbols("a b r t")
    for step in (a, 0):
        row = [eb.hsu_shiue(4, k, step, b, r) for k in range(5)]
        assert all(entry.is_polynomial() for entry in row)
        assert sympy.expand(sum(c * falling(t - r, k, b) for k, c in enumerate(row)) - falling(t, 4, step)) == 0
    row = [eb.charalambides(4, k, a, "1/3") for k in range(5)]
    expansion = sum(c * falling(t, k) for k, c in enumerate(row))
    assert sympy.expand(expansion - falling(a * t + sympy.Rational(1, 3), 4)) == 0


@pytest.mark.parametrize("a", ["0", "2/3"])
def test_symbolic_sizes_specialise_to_the_numbers(a):
    n, k = sympy.symbols("n k", integer=True, nonnegative=True)
    for function, parameters in ((eb.hsu_shiue, (a, "1/3", "1/2")), (eb.charalambides, (a, "1/2"))):
        general = function(n, k, *parameters)
        assert not general.has(sympy.Float)
        assert general.subs({n: 5, k: 2}).doit() == eb.to_sympy(function(5, 2, *parameters))
    assert not eb.to_hsu_shiue(n, k, "1/3").value().has(sympy.Float)


def test_conversions_that_do_not_exist_are_refused():
    with pytest.raises(eb.InputError, match="0/0"):
        eb.to_charalambides(3, 1, 0)
    with pytest.raises(eb.InputError, match="second kind"):
        eb.from_hsu_shiue(3, 1, 0, 1)
    with pytest.raises(eb.LimitError):
        eb.hsu_shiue(10**9, 10**8, 0, 1)


def test_a_conversion_shows_its_equation():
    conversion = eb.to_hsu_shiue(3, 1, "1/2", 2)
    assert repr(conversion) == "stirling(3, 1, 1/2, 2) = hsu_shiue(3, 1, -1, -1/2, 2)"
    assert r"\mathrm{HS}" in conversion._repr_latex_()
