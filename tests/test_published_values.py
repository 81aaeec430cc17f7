"""Figures from the literature and from other programs. The fits and the population sizes are tested with their code."""

import mpmath
import pytest

import exactbnp as eb

TOMATO = eb.PitmanYor("0.612", 741).given(eb.datasets.load("tomato_flower"))


@pytest.mark.parametrize(
    ("name", "n", "j"),
    [
        ("naegleria_aerobic", 959, 473),
        ("naegleria_anaerobic", 969, 631),
        ("tomato_flower", 2586, 1825),
        ("cottontail", 142, 76),
        ("traffic", 2028, 1621),
    ],
)
def test_the_bundled_tables_have_their_published_totals(name, n, j):
    sample = eb.datasets.load(name)
    assert (sample.n, sample.j) == (n, j)


@pytest.mark.parametrize(
    ("m", "estimate", "hpd"),
    [
        (0, 55.84, None),
        (517, 52.80, (52.42, 53.19)),
        (1034, 50.28, (49.79, 50.77)),
        (1552, 48.14, (47.59, 48.69)),
        (2069, 46.30, (45.70, 46.88)),
        (2586, 44.68, (44.06, 45.30)),
    ],
)
def test_lijoi_mena_pruenster_2007_table_3(m, estimate, hpd):
    assert 100 * float(TOMATO.discovery(m, 0)) == pytest.approx(estimate, abs=0.0115)
    if hpd:
        # The printed intervals are up to one species wider at each end, and rounded.
        assert [100 * float(end) for end in TOMATO.discovery_interval(m, kind="hpd")] == pytest.approx(hpd, abs=0.026)


def test_the_smallest_set_of_new_species():
    assert TOMATO.new_species_interval(517, kind="hpd") == (258, 304)


@pytest.mark.parametrize("prior", [eb.Dirichlet(19.233), eb.PitmanYor(0.25, 12.216), eb.NGG("1/2", 11.074)], ids=repr)
def test_the_priors_that_expect_25_species_among_50(prior):
    assert float(prior.expected_species(50, digits=8)) == pytest.approx(25, abs=0.002)


@pytest.mark.parametrize(
    ("prior", "value"),
    [
        (eb.NGG(0.8, 1.2), 8.984618037609138e-11),
        (eb.PitmanYor(0.8, 1.2), 2.562372640654159e-5),
        (eb.Dirichlet(1.2), 0.09844487393917364),
    ],
    ids=repr,
)
def test_gibbs_type_priors_jl(prior, value):
    assert float(prior.species_law(500, digits=16)[10]) == pytest.approx(value, rel=1e-13, abs=0)


def test_a_coefficient_far_below_the_range_of_a_double():
    value = mpmath.mpf(eb.NGG(0.2, 0.5).V(950, 50, digits=16))
    assert abs(value / mpmath.mpf("3.83520335389061e-2387") - 1) < 1e-13


def test_the_mean_that_bnpdensity_gets_wrong():
    assert str(eb.PitmanYor(0.4, 0).expected_species(200, digits=5)) == "9.3777"
