import os
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import flint
import gmpy2
import mpmath
import numpy as np
import pytest
import sympy
from gmpy2 import mpq, mpz

import exactbnp as eb
from exactbnp.arithmetic.convert import coprime_fraction, count, rational


@pytest.mark.parametrize(
    "x",
    [
        *(0.67, "0.67", "67/100", " 6.7e-1 ", ".67", "+1.34/2", Fraction(67, 100), Fraction(mpq(67, 100))),
        *(mpq(67, 100), Decimal("0.670"), sympy.Rational(67, 100), np.float64(0.67), np.float32(0.67)),
        *(flint.fmpq(67, 100), mpmath.rational.mpq(67, 100), sympy.QQ(67, 100), np.str_("0.67"), np.array(0.67)),
        *(Fraction(67, np.int64(100)), Fraction(np.uint8(67), np.uint8(100)), Fraction(np.int32(67), mpz(100))),
    ],
    ids=repr,
)
def test_every_spelling_of_a_number(x):
    value = rational(x, "x")
    assert (type(value), value) == (mpq, mpq(67, 100))


def test_integers_and_binary_fractions():
    assert [count(x, "m") for x in (3, 3.0, "3", mpz(3), np.int8(3), sympy.Integer(3), "1e3")] == [3] * 6 + [1000]
    assert rational(mpmath.mpf(-3) / 8, "x") == mpq(-3, 8)
    assert rational(mpmath.mpf(0), "x") == 0


@pytest.mark.parametrize(
    "x",
    [
        *(float("nan"), float("inf"), "nan", "1/0", "", ".", "1,5", "1/2/3", None, True, 1j, [1], Decimal("NaN")),
        *(
            mpmath.nan,
            mpmath.inf,
            sympy.I,
            sympy.Float(0.5),
            sympy.oo,
            np.nan,
            np.True_,
            np.ma.masked,
            np.timedelta64(1),
            "__import__('os')",
        ),
    ],
    ids=repr,
)
def test_what_is_not_a_finite_rational_is_refused(x):
    with pytest.raises(eb.InputError, match=r"^alpha = .* must be a finite rational"):
        eb.PitmanYor(x, 1)


@pytest.mark.parametrize(
    "x", ["1e999999999999", "1e-99999", "9" * 10**6, Decimal("1e999999"), mpmath.mpf("1e9999999")], ids=range(5)
)
def test_enormous_numbers_are_refused(x):
    with pytest.raises(eb.LimitError, match="digits"):
        rational(x, "x")


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match=r"n = 2\.5 must be a whole number") as caught:
        eb.stirling_row(2.5, 0)
    assert isinstance(caught.value, eb.ExactBNPError)


def test_a_fraction_built_from_coprime_parts_is_an_ordinary_mpq():
    p, q = -(7**3000), 10**2000
    assert coprime_fraction(mpz(p), q) == mpq(p, q)
    assert hash(coprime_fraction(p, q)) == hash(Fraction(p, q))


@pytest.mark.parametrize("ground_types", ["flint", "gmpy"])
def test_no_float_enters_sympy_under_either_ground_type(ground_types):
    program = """
import sympy, exactbnp as eb
theta, m = sympy.symbols("theta m")
post = eb.PitmanYor(0.25, theta).given(eb.Sample.from_abundances([2, 1]))
values = [post.discovery(m, 1), post.expected_new_species(m), eb.to_sympy(eb.stirling(4, 2, 0.5))]
assert not any(value.has(sympy.Float) for value in values) and values[2] == sympy.Rational(15, 4)
print(sympy.external.gmpy.GROUND_TYPES)
"""
    environment = os.environ | {"SYMPY_GROUND_TYPES": ground_types}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.strip() == ground_types


def test_print_options_and_precision_do_not_change_a_number():
    with np.printoptions(legacy="1.13"):
        assert rational(np.float64(0.12345678901234566), "x") == mpq(12345678901234566, 10**17)
    assert rational(gmpy2.mpfr("0.1", 4), "x") == mpq(13, 128)
    assert rational(gmpy2.mpfr(0), "x") == 0


POSTERIOR = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([2, 1]))
X = sympy.Symbol("x")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eb.Dirichlet(mpmath.eps), "rational"),
        (lambda: eb.Dirichlet(gmpy2.mpfr("nan")), "rational"),
        (lambda: eb.Dirichlet(-(sympy.Integer(10) ** 5000)), "theta > 0"),
        (lambda: eb.Dirichlet(X * sympy.Float(2) + 10**5000), "Float"),
        (lambda: POSTERIOR.discovery("many", 0), "whole number"),
        (lambda: POSTERIOR.discovery(sympy.Eq(X, 1), 0), "finite expression"),
        (lambda: POSTERIOR.discovery(1, 0, part=["new"]), "one of all, new, old"),
        (lambda: POSTERIOR.discoveries(1, np.array(3)), "list or a range"),
        (lambda: POSTERIOR.discovery_profile(1)[X], "whole number"),
        (lambda: POSTERIOR.new_species_interval(1, kind=np.arange(2)), "one of equal-tail, hpd"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(eb.InputError, match=message):
        call()


def test_a_mapping_keeps_its_keys_in_sympy():
    assert eb.to_sympy({"a": mpq(1, 2)}) == {"a": sympy.Rational(1, 2)}


def test_a_seed_may_have_128_bits_and_weights_any_size():
    assert eb.SymmetricDirichlet("-1e400", 3).simulate(300, seed=2**127).j == 3
