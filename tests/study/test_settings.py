import math
from fractions import Fraction

import numpy as np
import pytest

import exactbnp as eb
from exactbnp.study.settings import PAPER_SETTINGS, parse_setting

# The expected share of species seen: Wang's (2010) settings span 0.20 to 0.90, and the paper fixes the last three.
SHARES = [0.901, 0.590, 0.200, 0.653, 0.573, 0.823, 0.503, 0.364, 0.614, 0.759, 0.460, 0.290, 0.3, 0.5, 0.8]


@pytest.mark.parametrize(("name", "share"), list(zip(PAPER_SETTINGS, SHARES, strict=True)))
def test_each_setting_sees_its_share_of_the_species(name, share):
    counts = parse_setting(PAPER_SETTINGS[name])(np.random.default_rng(1), 200_000)
    assert len(counts) == 200_000
    assert np.mean(counts > 0) == pytest.approx(share, abs=0.004)


@pytest.mark.parametrize("share", ["0.3", "0.5", "0.8"])
def test_dirichlet_settings_draw_the_fewest_individuals_that_reach_the_share(share):
    def seen(n):
        return 1 - math.prod(Fraction(1998 + i, 2000 + i) for i in range(n))

    n = parse_setting(f"dirichlet(2, {share})")(np.random.default_rng(1), 1000).sum()
    assert seen(n - 1) < Fraction(share) <= seen(n)


def test_spacing_case_and_fractions_do_not_matter():
    assert parse_setting(" 1/4*Gamma( 2,1e+0 )+3/4  POINT (3)") == parse_setting("0.25 gamma(2, 1) + 0.75 point(3)")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("gamma(2)", "shape, mean"),
        ("cauchy(0, 1)", "must be"),
        ("0.5 point(1) + 0.4 point(2)", "add up to 1"),
        ("0.5 point(1) + 0.5 dirichlet(2, 0.5)", "part of a mixture"),
        ("point(-1)", "rate"),
        ("point(__import__)", "rational number"),
    ],
)
def test_bad_settings_are_named(text, words):
    with pytest.raises(eb.InputError, match=words):
        parse_setting(text)
