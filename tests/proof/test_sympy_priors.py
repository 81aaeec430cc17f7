"""A prior's own symbolic V is a formula like any other, also where it holds an integral or a series."""

import pytest
import sympy

import exactbnp as eb
from exactbnp.families import all_families

n, j, m, k = sympy.symbols("n j m k", integer=True, nonnegative=True)
alpha, beta = sympy.symbols("alpha beta")
IN_TRIANGLE = {"hypotheses": "1 <= j <= n"}
NGG = eb.NGG(alpha, beta)


def one_step(prior):
    return prior.V(n, j), (n - j * eb.to_sympy(prior.alpha)) * prior.V(n + 1, j) + prior.V(n + 1, j + 1)


@pytest.mark.parametrize("family", all_families(), ids=lambda family: family.name)
def test_every_familys_v_obeys_the_recursion(family):
    prior = family.example_priors()[0]
    assert eb.check(eb.prove(*one_step(prior), **IN_TRIANGLE, prior=prior, seconds=60).certificate)


@pytest.mark.parametrize("prior", [NGG, eb.NGG(*sympy.symbols("s b")), eb.NGG("2/3", 3)], ids=repr)
def test_the_prior_need_not_be_named(prior):
    assert eb.prove(*one_step(prior), **IN_TRIANGLE, seconds=60)


def test_a_posterior_law_under_ngg_sums_to_one():
    law = NGG.given(eb.Sample.from_frequencies({1: 3, 2: 1})).new_species_law(m)
    assert eb.prove(sympy.Sum(law[k], (k, 0, m)), 1, seconds=60)
    total = sympy.Sum(NGG.V(n + m, j + k) * eb.stirling(m, k, alpha, n - j * alpha), (k, 0, m))
    assert eb.derive(total, **IN_TRIANGLE, seconds=60).closed_form == eb.GibbsV(n, j)


def test_a_prior_that_was_not_named_gives_no_value_to_alpha():
    prior = eb.NGG("1/2", 2)
    verdict = eb.prove(prior.V(n, j), (n - j * alpha) * prior.V(n + 1, j) + prior.V(n + 1, j + 1), **IN_TRIANGLE)
    assert verdict.status == "refuted"
    assert verdict.counterexample["alpha"] * 2 != 1


def test_an_integral_is_not_taken_for_the_v_of_another_prior():
    other = eb.NGG(alpha, 2 * beta)
    with pytest.raises(eb.InputError, match="Integral"):
        eb.prove(NGG.V(n, j), other.V(n, j), **IN_TRIANGLE)
    for prior in (other, "gibbs", "pitman-yor"):
        with pytest.raises(eb.InputError, match="Integral"):
            eb.prove(NGG.V(n, j), "V(n, j)", **IN_TRIANGLE, prior=prior)
    with pytest.raises(eb.InputError, match="both V and"):
        eb.prove(NGG.V(n, j), "V(n, j)", **IN_TRIANGLE)
    with pytest.raises(eb.InputError, match="Integral"):
        eb.audit(NGG.V(n, j), "V", prior="pitman-yor")
    assert eb.prove(NGG.V(n, j), "V(n, j)", **IN_TRIANGLE, prior="ngg")
