import math
from decimal import Decimal
from fractions import Fraction
from itertools import islice

import gmpy2
import mpmath
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import exactbnp as eb
from exactbnp.oracle.cases import default_priors
from exactbnp.oracle.enumeration import outcomes
from exactbnp.oracle.urn import Urn

SAMPLE = eb.Sample.from_abundances([3, 1, 1])


def triangle(last, alpha, r):
    numbers = {(0, 0): Fraction(1)}
    for n in range(last):
        for k in range(n + 2):
            numbers[n + 1, k] = numbers.get((n, k - 1), 0) + (n + r - k * alpha) * numbers.get((n, k), 0)
    return numbers


def by_mpfr(x):
    with gmpy2.ieee(64):
        return float(gmpy2.mpfr(mpq(x)))


def log_by_mpfr(x):
    with gmpy2.context(precision=6000):
        return float(gmpy2.log(abs(gmpy2.mpfr(mpq(x)))))


def one(x, **options):
    """The row for any number, since S(1, 0, alpha, r) = r."""
    return eb.reference_table("stirling", alpha=0, r=x, n=1, k=0, log=True, **options)[0]


@pytest.mark.parametrize(("n", "k"), [(range(13), None), (30, None), ([25, 30], [0, 7, 29, 40]), (30, range(9, 20))])
@pytest.mark.parametrize(("alpha", "r"), [("2/3", 0), (-1, "1/2"), ("5/2", -7)])
def test_stirling_numbers_on_every_shape_of_grid(n, k, alpha, r):
    truth = triangle(30, Fraction(alpha), Fraction(r))
    grid = {"alpha": alpha, "r": r, "n": n, "k": k}
    exact = eb.reference_table("stirling", **grid)
    doubles = eb.reference_table("stirling", double=True, log=True, **grid)
    decimals = eb.reference_table("stirling", digits=25, **grid)
    for row, double, decimal in zip(exact, doubles, decimals, strict=True):
        true = truth.get((row["n"], row["k"]), 0)
        assert row["value"] == true
        assert (double["value"], double["log"]) == (by_mpfr(true), log_by_mpfr(true))
        assert abs(Fraction(decimal["value"]) - true) <= 5 * Fraction(10) ** (decimal["value"].adjusted() - 25)


@pytest.mark.parametrize("k", [None, range(2, 20)])
@pytest.mark.parametrize(
    ("alpha", "r"),
    [
        ("2/3", 0),
        ("5/2", -7),
        (0, 2**512),
        (0, 2**1024 - 2**970),
        (0, 2**970 + 1 - 2**1024),
        (1, Fraction(-3, 2**1075)),
    ],
    ids=range(6),
)
def test_whole_triangles_of_doubles_through_overflow_and_underflow(alpha, r, k):
    truth = triangle(12, Fraction(alpha), Fraction(r))
    for row in eb.reference_table("stirling", alpha=alpha, r=r, n=range(1, 13), k=k, double=True):
        assert row["value"].hex() == by_mpfr(truth.get((row["n"], row["k"]), 0)).hex()


@pytest.mark.parametrize("prior", default_priors(), ids=repr)
def test_each_quantity_against_enumeration(prior):
    urn = Urn(prior)
    ahead = list(islice(outcomes(urn, SAMPLE.frequencies), 6))
    from_one = list(islice(outcomes(urn, {1: 1}), 6))

    def mean(after):
        return sum(l * p for l, p in after.law.items())

    oracles = {
        "V": lambda n, j: urn.V(n, j),
        "species-law": lambda n, j: from_one[n - 1].law.get(j - 1, 0) if n else j == 0,
        "expected-species": lambda n: 1 + mean(from_one[n - 1]) if n else 0,
        "new-species-law": lambda m, l: ahead[m].law.get(l, 0),
        "expected-new-species": lambda m: mean(ahead[m]),
        "discovery": lambda m, k: ahead[m].discovery("new")[k] + ahead[m].discovery("old")[k],
    }
    for quantity, oracle in oracles.items():
        indices = oracle.__code__.co_varnames[: oracle.__code__.co_argcount]
        grid = {"prior": prior, indices[0]: range(6), "sample": SAMPLE if indices[0] == "m" else None}
        doubles = eb.reference_table(quantity, double=True, log=True, **grid)
        for row, double in zip(eb.reference_table(quantity, **grid), doubles, strict=True):
            true = mpq(oracle(*(row[name] for name in indices)) + 0)
            assert (row["value"], double["value"], double["log"]) == (true, by_mpfr(true), log_by_mpfr(true))


@pytest.mark.parametrize("quantity", ["V", "species-law"])
@pytest.mark.parametrize("prior", [*default_priors(), eb.NGG("1/2", 1)], ids=repr)
def test_a_part_of_a_row_equals_the_whole(quantity, prior):
    whole = eb.reference_table(quantity, prior=prior, n=[1, 40], double=True, log=True)
    assert (whole[0]["value"], whole[0]["log"]) == (1, 0)
    for js in ([2, 39], range(3, 9)):
        assert list(eb.reference_table(quantity, prior=prior, n=40, j=js, double=True, log=True)) == [
            whole[j] for j in js
        ]


def test_ngg_against_a_published_value():
    """From GibbsTypePriors.jl, whose parameters are doubles."""
    (row,) = eb.reference_table("species-law", prior=eb.NGG(0.8, 1.2), n=500, j=10, double=True, binary_parameters=True)
    assert row["value"] == pytest.approx(8.984618037609138e-11, rel=1e-15, abs=0)


TINY, HUGE, HAIR = Fraction(1, 2**1074), Fraction(2**1024 - 2**970), Fraction(1, 3**900)


@pytest.mark.parametrize(
    ("x", "double"),
    [
        (1 + Fraction(1, 2**53), 1.0),
        (1 + Fraction(3, 2**53), 1 + 2**-51),
        (1 + Fraction(1, 2**53) + HAIR, 1 + 2**-52),
        (1 + Fraction(3, 2**53) - HAIR, 1 + 2**-52),
        (TINY / 2, 0.0),
        (TINY / 2 * (1 + HAIR), 5e-324),
        (TINY * 3 / 2, 1e-323),
        (TINY * 5 / 2, 1e-323),
        (TINY * 5 / 2 * (1 + HAIR), 1.5e-323),
        (HUGE, math.inf),
        (HUGE - HAIR, 1.7976931348623157e308),
        (Fraction(10) ** 5000, math.inf),
        (Fraction(10) ** -5000, 0.0),
        (1 - Fraction(1, 10**200), 1.0),
    ],
    ids=lambda x: "",
)
@pytest.mark.parametrize("sign", [1, -1])
def test_ties_subnormals_and_overflow(x, double, sign):
    row = one(sign * x, double=True)
    assert row["value"].hex() == (sign * double).hex()
    assert row["log"] == log_by_mpfr(x)


def test_a_tie_that_no_ball_shows():
    """V(2, 2) = (theta + alpha) / (theta + 1) = 1/2 + 2^-54, from factors that have 3 in their denominators."""
    tie = Fraction(1, 2) + Fraction(1, 2**54)
    alpha = Fraction(1, 3)
    theta = (tie - alpha) / (1 - tie)
    assert eb.reference_table("V", alpha=alpha, theta=theta, n=2, j=2, double=True)[0]["value"] == 0.5


@given(st.integers(-(2**70), 2**70), st.integers(1, 1000), st.integers(-1160, 1000))
def test_doubles_agree_with_mpfr(top, bottom, exponent):
    x = Fraction(top, bottom) * Fraction(2) ** exponent
    row = one(x, double=True)
    assert (row["value"], row["log"]) == (by_mpfr(x), log_by_mpfr(x))


def test_certified_logarithms():
    assert one(0, digits=5)["log"] == Decimal("-Inf")
    assert one(-1, digits=5)["log"] == 0
    assert one(1 - Fraction(1, 10**300), digits=5)["log"] == Decimal("-1.0000e-300")
    with mpmath.workdps(60):
        assert one("2/3", digits=40)["log"] == Decimal(mpmath.nstr(mpmath.log(mpmath.mpf(2) / 3), 40))


def test_a_value_far_below_the_doubles_keeps_its_logarithm():
    (row,) = eb.reference_table("V", prior=eb.Dirichlet(1), n=10**12, j=3, double=True, log=True)
    with mpmath.workdps(60):
        assert (row["value"], row["log"]) == (0, float(-mpmath.loggamma(10**12 + 1)))


def test_parameters_vary_by_row_and_can_be_rounded_to_doubles():
    table = eb.reference_table("V", alpha=["0.1", "1/3"], theta=[1, 2], n=2, j=2)
    assert [row["value"] for row in table] == [mpq(11, 20), mpq(7, 10), mpq(2, 3), mpq(7, 9)]
    (row,) = eb.reference_table("V", alpha="0.1", theta=1, n=2, j=2, binary_parameters=True)
    assert (row["alpha"], row["value"]) == (Fraction(0.1), (1 + Fraction(0.1)) / 2)


@pytest.mark.parametrize(
    ("quantity", "arguments", "message"),
    [
        ("stirling", {"alpha": 0, "n": range(10**15)}, "grid is too large"),
        ("stirling", {"alpha": 0, "n": 10**20}, "grid is too large"),
        ("stirling", {"alpha": "0.67", "n": range(1300)}, "grid is too large"),
        ("stirling", {"alpha": "0.67", "n": range(1000), "digits": 5000}, "grid is too large"),
        ("stirling", {"alpha": "0.67", "n": range(50_000, 90_000), "k": 20_000, "digits": 500}, "grid is too large"),
        ("V", {"alpha": 0, "theta": range(1, 2000), "n": 1000}, "grid is too large"),
        ("stirling", {"alpha": 0, "n": 3, "log": True}, "digits="),
        ("stirling", {"alpha": 0, "n": 3, "digits": 3, "double": True}, "exclude"),
        ("stirling", {"alpha": 0, "n": 3, "theta": 1}, "theta does not apply"),
        ("stirling", {"alpha": 0, "n": []}, "no values"),
        ("stirling", {"alpha": 0, "n": -1}, "whole number"),
        ("V", {"alpha": 0, "n": 3}, "theta is missing"),
        ("V", {"alpha": 0, "theta": 1, "n": 3, "j": 4}, "1 <= j <= n"),
        ("V", {"prior": eb.Dirichlet(1), "theta": 2, "n": 3}, "twice"),
        ("V", {"prior": eb.Mixture, "n": 3}, "must be one of the classes"),
        ("discovery", {"alpha": 0, "theta": 1, "m": 3}, "needs a sample"),
        ("bell", {}, "must be one of"),
    ],
)
def test_bad_requests_are_refused_with_their_cause(quantity, arguments, message):
    with pytest.raises(eb.InputError, match=message):
        eb.reference_table(quantity, **arguments)
