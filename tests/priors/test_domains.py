import math
from fractions import Fraction

import pytest
import sympy
import textbook

import exactbnp as eb

SAMPLE = eb.Sample.from_abundances([2, 1, 1])


def ewens(n, j):
    return Fraction(2) ** j / textbook.rising(2, n)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: eb.PitmanYor(1, 1), "alpha = 1 must satisfy 0 <= alpha < 1"),
        (lambda: eb.PitmanYor(-0.5, 1), "alpha = -0.5 must"),
        (lambda: eb.PitmanYor(0.5, -0.5), "theta = -0.5 must satisfy theta > -alpha"),
        (lambda: eb.PitmanYor(0, 0), "theta = 0 must"),
        (lambda: eb.Dirichlet(0), "theta = 0 must satisfy theta > 0"),
        (lambda: eb.SymmetricDirichlet(0, 3), "alpha = 0 must satisfy alpha < 0"),
        (lambda: eb.SymmetricDirichlet(-1, 2.5), "species = 2.5 must be a whole number"),
        (lambda: eb.SymmetricDirichlet(-1, 2).given(SAMPLE), "j = 3 species .* species=2"),
        (lambda: eb.Gnedin(0), "gamma = 0 must"),
        (lambda: eb.Gnedin(1), "fails at i = 1"),
        (lambda: eb.Gnedin(7, 12), "fails at i = 4"),
        (lambda: eb.Mixture([]), "pairs"),
        (lambda: eb.Mixture([eb.Dirichlet(1)]), "pairs"),
        (lambda: eb.Mixture([(0.5, eb.Dirichlet(1))]), "add up to 1/2"),
        (lambda: eb.Mixture([(2, eb.Dirichlet(1)), (-1, eb.Dirichlet(2))]), "weight = -1"),
        (lambda: eb.Mixture([(0.5, eb.Dirichlet(1)), (0.5, eb.Gnedin(0.5))]), "share alpha"),
        (lambda: eb.Gibbs(1, ewens), "alpha = 1 must"),
        (lambda: eb.Gibbs(0, 3), "function"),
        (lambda: eb.Dirichlet(1).V(3, 4), "j = 4 species cannot be more than n = 3"),
        (lambda: eb.Dirichlet(1).given([2, 1]), "must be a Sample"),
        (lambda: eb.Dirichlet(1).given(SAMPLE).discovery(-1, 0), "m = -1 must"),
        (lambda: eb.Dirichlet(1).given(SAMPLE).discovery(1, 0, part="both"), "part = 'both'"),
    ],
)
def test_the_error_names_the_value_and_the_rule(make, message):
    with pytest.raises(eb.InputError, match=message):
        make()


def test_an_impossible_partition_has_probability_zero():
    assert eb.SymmetricDirichlet(-1, 2).eppf(SAMPLE) == 0


def test_no_individuals_have_no_species():
    assert (list(eb.Gnedin(0.5).species_law(0)), eb.Gnedin(0.5).expected_species(0)) == ([1], 0)


def spoiled(point, change):
    return eb.Gibbs(0, lambda n, j: change(ewens(n, j)) if (n, j) == point else ewens(n, j))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (float, r"not exact at \(n, j\) = \(8, 4\)"),
        (lambda v: None, r"not exact at \(n, j\) = \(8, 4\)"),
        (lambda v: -v, r"negative at \(n, j\) = \(8, 4\)"),
        (lambda v: v * 2, r"recursion at \(n, j\) = \(7, [34]\).*V\(8, 4\)"),
        (lambda v: v / 0, r"failed at \(n, j\) = \(8, 4\)"),
    ],
)
@pytest.mark.parametrize("digits", [None, 5])
def test_a_bad_coefficient_is_refused_with_its_place(change, message, digits):
    prior = spoiled((8, 4), change)
    for use in (
        lambda: prior.V(8, 4, digits=digits),
        lambda: prior.species_law(8, digits=digits),
        lambda: prior.given(SAMPLE).discovery(3, 1, digits=digits),
        lambda: prior.given(SAMPLE).flp_discrepancy(3, 3, digits=digits),
    ):
        with pytest.raises(eb.InputError, match=message):
            use()


@pytest.mark.parametrize("digits", [None, 5])
def test_a_break_between_the_rows_that_are_read_is_found(digits):
    prior = eb.Gibbs(0, lambda n, j: ewens(n, j) * (1 + Fraction(n > 6, 10**80)))
    with pytest.raises(eb.InputError, match=r"recursion at \(n, j\) = \(6, 3\)"):
        prior.given(SAMPLE).discovery(9, 1, digits=digits)


def test_coefficients_must_start_at_one():
    with pytest.raises(eb.InputError, match=r"must be 1 at \(n, j\) = \(1, 1\)"):
        eb.Gibbs(0, lambda n, j: 2 * ewens(n, j)).V(3, 2)


def test_a_finite_table_of_coefficients_is_enough():
    table = {(n, j): ewens(n, j) for n in range(1, 9) for j in range(1, n + 1)}
    posterior = eb.Gibbs(0, lambda n, j: table[n, j]).given(SAMPLE)
    assert posterior.discovery(3, 0) == Fraction(2, 9)


@pytest.mark.parametrize("digits", [None, 5])
def test_a_v_that_gives_a_probability_above_1_is_refused(digits):
    prior = eb.Gibbs(0, lambda n, j: Fraction(1000, math.factorial(n)) if n > 1 else 1)
    with pytest.raises(eb.InputError, match=r"\(5, 3\)"):
        prior.eppf(eb.Sample.from_abundances([3, 1, 1]), digits=digits)


THETA, M = sympy.symbols("theta m")


@pytest.mark.parametrize(
    ("alpha", "V"),
    [
        ("1/2", lambda n, j: 2**j / sympy.rf(2, n)),
        (0, lambda n, j: (1 + sympy.binomial(n, 25)) / sympy.factorial(n)),
        (0, lambda n, j: THETA ** (j - 1) * sympy.gamma(THETA + 2) / sympy.gamma(THETA + n + 1)),
    ],
)
def test_a_symbol_for_the_size_does_not_hide_a_break(alpha, V):
    prior = eb.Gibbs(alpha, V)
    for use in (lambda: prior.given(SAMPLE).new_species_law(M)[1], lambda: prior.V(M, 1), lambda: prior.expect("K", M)):
        with pytest.raises(eb.InputError, match="breaks the Gibbs recursion"):
            use()


def test_a_right_v_takes_a_symbol_for_the_size():
    prior = eb.Gibbs(0, lambda n, j: THETA**j * sympy.gamma(THETA) / sympy.gamma(THETA + n) if n != 1 else 1)
    assert prior.V(M, 2).subs({M: 4, THETA: 2}) == sympy.Rational(ewens(4, 2))
