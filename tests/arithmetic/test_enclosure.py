import copy
import decimal
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import gmpy2
import mpmath
import pytest
import sympy
from gmpy2 import mpq
from hypothesis import example, given
from hypothesis import strategies as st

import exactbnp as eb
from exactbnp.arithmetic.certify import certify, enclose, sign

SAMPLE = eb.Sample.from_frequencies({1: 3, 2: 1, 6: 1})


@given(st.fractions(), st.integers(-400, 400), st.integers(1, 40))
@example(Fraction(15, 100), 0, 1)
@example(Fraction(1, 8), 0, 2)
@example(Fraction(9995, 10000), 0, 3)
@example(Fraction(99996, 100000), 0, 3)
@example(Fraction(1), 7, 4)
def test_it_prints_the_correctly_rounded_value(x, power, digits):
    x *= Fraction(10) ** power
    printed = decimal.Decimal(str(enclose(mpq(x), digits)))
    shown = len(printed.as_tuple().digits)
    assert x == 0 or shown in (digits, digits + 1)
    roundings = [
        decimal.Context(shown, rule).divide(x.numerator, x.denominator)
        for rule in (decimal.ROUND_HALF_UP, decimal.ROUND_HALF_DOWN)
    ]
    assert printed in roundings


def test_conversions():
    third = enclose(mpq(-1, 3), 40)
    assert float(third) == -1 / 3
    assert mpmath.mpf(third) == mpmath.mpf(-1) / 3
    with mpmath.workdps(60):
        assert abs(mpmath.mpf(third) + mpmath.mpf(1) / 3) < 1e-40
    assert str(eb.to_sympy(third)) == "-0." + "3" * 40
    assert abs(eb.to_sympy(third) + sympy.Rational(1, 3)) < 1e-39
    assert pickle.loads(pickle.dumps(third)) == copy.deepcopy(third) == third
    assert type(third.lower) is type(third.upper) is mpq
    assert f"{enclose(mpq(1, 3), 2):>6}" == "  0.33"
    with pytest.raises(ValueError, match="uncertified"):
        f"{third:.60f}"


def test_a_value_too_small_for_a_fraction_still_prints():
    tiny = eb.generalized_rising_factorial("0.1", 10**12, 0, digits=5)
    assert str(tiny) == "1.0000e-1000000000000"
    assert float(tiny) == 0
    assert abs(mpmath.log10(mpmath.mpf(tiny)) + 10**12) < 1e-3
    with pytest.raises(eb.LimitError, match="too long"):
        _ = tiny.lower


def test_a_zero_that_comes_from_cancellation_is_exactly_zero():
    # S(2, 1) = 2 r + 1 - alpha.
    zero = eb.stirling_row(2, "1/3", "-1/3", digits=10)[1]
    assert zero.lower == zero.upper == 0

    def cancelling(ar):
        return ar.number(mpq(1, 3)) + ar.number(mpq(2, 3)) - ar.number(1)

    assert not certify(lambda ar: [cancelling(ar)], 10)[0]
    assert sign(cancelling) == 0


def test_digits_that_cannot_be_reached_are_an_error():
    def never(ar):
        if ar.exact:
            raise eb.NotRationalError("irrational")
        return [flint.arb.pi().sin()]

    with pytest.raises(eb.UndecidedError, match="cap"):
        certify(never, 5)


@pytest.mark.parametrize("digits", [0, -1, 2.5, "many", 10**9])
def test_bad_digits(digits):
    with pytest.raises(eb.InputError, match="digits = "):
        eb.stirling(4, 2, "1/2", digits=digits)


def test_the_callers_precision_is_neither_changed_nor_used():
    posterior = eb.PitmanYor("1/3", 2).given(SAMPLE)
    expected = str(posterior.discovery(10**6, 2, digits=30)), posterior.new_species_interval(500)
    with flint.ctx.workprec(5), mpmath.workprec(5), gmpy2.context(precision=5):
        assert (str(posterior.discovery(10**6, 2, digits=30)), posterior.new_species_interval(500)) == expected
        assert (flint.ctx.prec, mpmath.mp.prec, gmpy2.get_context().precision) == (5, 5, 5)


def test_threads_do_not_disturb_each_other():
    posterior, before = eb.Gnedin("1/2").given(SAMPLE), flint.ctx.prec
    exact = posterior.discovery(60, 2)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda digits: posterior.discovery(60, 2, digits=digits), [5, 300] * 20))
    assert all(exact in x and x.upper - x.lower <= exact / 10**x.digits for x in results)
    assert flint.ctx.prec == before


@pytest.mark.parametrize("spec", ["010", "0<10", "9>8", ",", "+", "e", ".2", "%"])
def test_no_format_can_change_the_digits(spec):
    with pytest.raises(ValueError, match="uncertified"):
        format(enclose(mpq(1, 3), 2), spec)


@pytest.mark.parametrize(("x", "digits", "text"), [("1/8", 2, "0.125"), ("3/20", 1, "0.15"), ("19/2", 1, "9.5")])
def test_a_tie_gets_one_more_digit_whether_or_not_its_ball_is_exact(x, digits, text):
    assert str(enclose(mpq(x), digits)) == text


@given(st.fractions(), st.fractions(), st.integers(1, 5))
@example(Fraction(0), Fraction(0), 3)
@example(Fraction(1), Fraction(1), 3)
@example(Fraction(1, 3), Fraction(1, 3), 3)
def test_a_comparison_is_true_of_the_value_or_undecided(x, y, digits):
    enclosure = enclose(mpq(x), digits)
    for compare in (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge):
        if enclosure.lower < y < enclosure.upper:
            with pytest.raises(eb.UndecidedError, match="too near"):
                compare(enclosure, y)
        else:
            assert (compare(enclosure, y), compare(mpq(y), enclosure)) == (compare(x, y), compare(y, x))
    assert enclosure.radius or hash(enclosure) == hash(x)


def test_enclosures_of_any_size_compare():
    tiny, tinier = (eb.generalized_rising_factorial("0.1", 10**12 + i, 0, digits=5) for i in (0, 1))
    assert 0 < tinier < tiny < 1e-300
    assert 0 not in tiny
    assert max([tinier, enclose(mpq(-1, 3), 5), tiny]) is tiny
    assert tiny not in (None, "0", 0)
