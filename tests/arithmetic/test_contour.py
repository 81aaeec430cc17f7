"""Stirling numbers from contour integrals: their bounds where they bite, and sizes that nothing exact reaches."""

from fractions import Fraction
from itertools import accumulate
from operator import mul
from random import Random

import mpmath
import pytest
import textbook
from gmpy2 import mpq

import exactbnp as eb
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.contour import descent, paths
from exactbnp.arithmetic.contour.residues import Residues
from exactbnp.arithmetic.contour.stirling import Run
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.working_precision import precision

HUGE = 10**12


def scattered(random, low, high):
    return mpq(random.randint(10, 99), 10) * mpq(10) ** random.randint(low, high)


def any_alpha(random):
    near_zero = scattered(random, -5, -2)
    return random.choice([mpq(0), mpq(random.randint(1, 9), 10), near_zero, 1 - near_zero, -scattered(random, -2, 1)])


def holds(ball, exact):
    with precision(2000):
        return ball.is_finite() and ball.overlaps(to_ball(exact))


@pytest.mark.parametrize("shape", ["circle", "hyperbola"])
def test_coarse_rules_stay_within_their_bounds(shape, monkeypatch):
    """With a few nats of accuracy the quadrature errs far more than the rounding, so a bound too small would show."""
    random, checked = Random(1), 0
    monkeypatch.setattr(paths, "_HYPERBOLA_NODES", 0 if shape == "hyperbola" else 1e9)
    for _ in range(60):
        alpha, m = any_alpha(random), random.randint(200, 300) if shape == "hyperbola" else random.randint(2, 90)
        l, r = min(m - 1, int(m ** random.random())), scattered(random, -3, 1)
        b = scattered(random, -2, 1) + max(0, -alpha * l)
        row = [eb.stirling(m, k, alpha, r) for k in range(l + 1)] if l < 12 else eb.stirling_row(m, alpha, r)
        weights = accumulate((b + k * alpha for k in range(l)), mul, initial=1 / eb.rising_factorial(r + b, m))
        masses = list(map(mul, weights, row))
        with precision(200):
            first = descent.Integrals(alpha, r, m, max(0, l - 3), l, random.choice([1, 2, 5]), 200)
            checked += shape == ("circle" if hasattr(first.path.caught, "__self__") else "hyperbola")
            for at in first.each(min(l, 3) + 1):
                below = sum(masses[: at.l + 1])
                assert holds(at.stirling(), row[at.l])
                assert all(map(holds, at.shares(b), (below, 1 - below, masses[at.l])))
    assert checked >= 10


def test_every_symmetry_and_the_series_give_the_exact_numbers():
    random, used = Random(2), set()
    for _ in range(40):
        n, alpha = random.randint(30, 70), Fraction(random.randint(-25, 25), 10)
        r = random.choice([0, Fraction(random.randint(-40, 40), 7), Fraction(random.randint(-900, 900), 7)])
        row, high = [mpq(x) for x in textbook.stirling_row(n, alpha, r)], int(n ** random.random())
        low, ar = random.choice([0, high]), Balls(random.choice([50, 120]))
        ar.aim -= 22
        run, series = Run(n, low, high, mpq(alpha), mpq(r)).simplest(), Residues(n, high, mpq(alpha), mpq(r))
        with precision(ar.bits):
            if run.lifts < 30 and alpha != 1:
                used.add((run.mirrored, run.lifts > 0))
                assert [holds(*pair) for pair in zip(run.values(ar.aim), row[low : high + 1], strict=True)].count(
                    0
                ) == 0
            if series.cost(ar.aim) < 1e9:
                used.add("series")
                assert holds(series.value(ar), row[high])
    assert len(used) == 5


@pytest.mark.parametrize("r", ["-61/2", "1/3", "5/2", "31/7", 40, 200])
@pytest.mark.parametrize("alpha", ["3/2", "11/5", "-7/2"])
def test_the_tail_of_the_series_is_bounded_for_any_r(alpha, r):
    ar, n, k = Balls(60), 1500, 90
    ar.aim, r = 3, mpq(r) + min(0, k * mpq(alpha))
    with precision(ar.bits):
        value = Residues(n, k, mpq(alpha), r).value(ar)
    assert holds(value, eb.stirling(n, k, alpha, r))
    assert 0 < value.rel_accuracy_bits() < 40


@pytest.mark.parametrize("bits", [4, 100])
@pytest.mark.parametrize(("alpha", "r"), [("1/2", "1/3"), ("-1/2", 40), (0, 7), ("9/10", "1/10")])
def test_a_long_run_agrees_with_single_entries(alpha, r, bits, monkeypatch):
    series = []
    monkeypatch.setattr(
        descent, "dropping_poles", lambda *a, own=descent.dropping_poles: series.append(found := own(*a)) or found
    )
    ks = range(300_000, 302_500)
    found = descent.stirling_numbers(mpq(alpha), mpq(r), 10**6, ks, bits)
    for k, ball in list(zip(ks, found, strict=True))[::79]:
        assert ball.rel_accuracy_bits() >= bits
        assert ball.overlaps(eb.stirling(10**6, k, alpha, r, digits=40).ball())
    assert any(series)


@pytest.mark.parametrize("k", [1, 2, 900, 10**6, 3 * 10**7, HUGE // 2, HUGE - 10**5, HUGE - 300, HUGE - 2])
def test_alpha_one_half_has_a_closed_form(k):
    value = eb.stirling(HUGE, k, "1/2", digits=30)
    with mpmath.workdps(70):
        factorial = mpmath.factorial
        expected = factorial(2 * HUGE - k - 1) / (factorial(k - 1) * factorial(HUGE - k)) / mpmath.mpf(4) ** (HUGE - k)
        assert abs(mpmath.mpf(value) / expected - 1) < 1e-30


@pytest.mark.parametrize(
    ("alpha", "r"),
    [("0.67", 0), ("1e-9", 3), ("0.999999", "1e-6"), (-3, "0.2"), ("2.5", 0), ("0.3", "-7.5"), ("0.4", 10**9)],
)
def test_mpmath_sums_every_residue_to_the_same_value(alpha, r):
    k, value = 25, eb.stirling(HUGE, 25, alpha, r, digits=30)
    with mpmath.workdps(330):
        alpha, r = mpmath.mpf(alpha), mpmath.mpf(r)
        terms = ((-1) ** i * mpmath.binomial(k, i) * mpmath.rf(r - i * alpha, HUGE) for i in range(k + 1))
        assert abs(mpmath.mpf(value) * mpmath.factorial(k) * alpha**k / mpmath.fsum(terms) - 1) < 1e-30


def test_huge_numbers_obey_the_defining_recurrence():
    random = Random(3)
    for _ in range(30):
        alpha, r, n = any_alpha(random), random.choice([0, scattered(random, -3, 9)]), int(10 ** random.uniform(3, 12))
        k = random.choice([random.randint(1, n), int(n ** random.random()), n + 1 - int(n ** random.random())])
        new, left, above = (eb.stirling(*at, alpha, r, digits=20).ball() for at in [(n + 1, k), (n, k - 1), (n, k)])
        with precision(200):
            assert new.overlaps(left + above * to_ball(n + r - k * alpha))


def test_real_parameters_agree_with_close_fractions():
    with mpmath.workdps(70):
        close = eb.stirling(HUGE, 10**5, +(1 / mpmath.pi), +mpmath.sqrt(2), digits=25)
    assert str(eb.stirling(HUGE, 10**5, "1/pi", "sqrt(2)", digits=25)) == str(close)


@pytest.mark.parametrize("n", [100, 101, 260])
def test_either_side_of_the_switch_to_integrals(n):
    exact = eb.stirling_row(n, "0.67", "1/3")
    assert all(exact[k] in eb.stirling(n, k, "0.67", "1/3", digits=30) for k in (0, 1, 2, 3, n // 2, n - 9, n - 1, n))


def test_exact_values_near_the_diagonal_and_true_zeros_at_any_size():
    # One pair; then a triple or two pairs.
    alpha, pairs = mpq(5, 2), HUGE * (HUGE - 1) // 2
    triples, two_pairs = pairs * (HUGE - 2) // 3, pairs * (HUGE - 2) * (HUGE - 3) // 4
    assert eb.stirling(HUGE, HUGE - 1, alpha) == pairs * (1 - alpha)
    assert eb.stirling(HUGE, HUGE - 2, alpha) == (triples * (2 - alpha) + two_pairs * (1 - alpha)) * (1 - alpha)
    # At alpha = 2 no block has more than two members, and at alpha = 1 none has more than one.
    assert eb.stirling(HUGE, HUGE // 2 - 1, 2, digits=5) == eb.stirling(HUGE, HUGE // 2, 1, digits=5) == 0
    assert eb.stirling(12, 6, 2) == 11 * 9 * 7 * 5 * 3
