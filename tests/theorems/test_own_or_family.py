"""Claims under one prior whose numbers the checker cannot work with."""

import pytest
import sympy

import exactbnp as eb

RECURSION = ("V(n, j)", "(n - j*alpha)*V(n + 1, j) + V(n + 1, j + 1)")


@pytest.mark.parametrize(("prior", "name"), [(eb.PitmanYor("0.1", 3000), "theta"), (eb.PitmanYor("1/pi", 1), "alpha")])
def test_they_are_proved_for_the_family_and_say_so(prior, name):
    verdict = eb.prove(*RECURSION, hypotheses="1 <= j <= n", prior=prior)
    assert eb.check(verdict.certificate).status == "proved"
    assert any(f"V(n, j, {name}={name})" in condition for condition in verdict.conditions)


def test_what_is_false_in_the_family_is_not_called_false_of_the_member():
    # The chance that two individuals differ is (theta + alpha)/(theta + 1), here with theta = 19.
    assert eb.prove("V(2, 2)", "(19 + alpha)/20", prior=eb.PitmanYor("1/pi", 19)).status == "undecided"


def test_a_formula_that_is_undefined_at_the_member_is_not_proved():
    assert not eb.prove("V(2, 2)*alpha/alpha", "(theta + alpha)/(theta + 1)", prior=eb.PitmanYor(0, 1))


def test_a_mean_is_derived_in_the_names_of_the_parameters():
    alpha, theta, m, n, j = sympy.symbols("alpha theta m n j")
    found = eb.derive("E(L)", prior=eb.PitmanYor("1/pi", 3000)).closed_form
    assert sympy.simplify(found - m * (theta + j * alpha) / (theta + n)) == 0


def test_a_declared_sequence_may_add_a_fraction_to_an_irrational_value():
    verdict = eb.prove("T(n)", "2*digamma(n + 1/2)", "n", sequences="T(n) = 2*digamma(n + 1/2) + 1")
    assert verdict.counterexample == {"n": 0}
