import pytest
from gmpy2 import mpq

import exactbnp as eb


@pytest.mark.parametrize(
    ("family", "held", "name", "published"),
    [
        (eb.Dirichlet, {}, "theta", 19.233),
        (eb.PitmanYor, {"alpha": 0.25}, "theta", 12.216),
        (eb.NGG, {"alpha": 0.5}, "beta", 11.074),
    ],
)
def test_the_priors_of_lijoi_mena_and_pruenster(family, held, name, published):
    assert float(getattr(eb.calibrate(family, 50, 25, **held), name)) == pytest.approx(published, abs=0.002)


@pytest.mark.parametrize("target", ["1.000001", "7.5", "29.9999"])
@pytest.mark.parametrize(
    ("family", "held"),
    [
        (eb.Dirichlet, {}),
        (eb.PitmanYor, {"alpha": "0.9"}),
        (eb.PitmanYor, {"theta": "-0.5"}),
        (eb.NGG, {"beta": 2}),
        (eb.Gnedin, {}),
        (eb.Gnedin, {"gamma": "0.5"}),
    ],
)
def test_the_mean_of_the_law_meets_the_target(family, held, target):
    law, wanted = eb.calibrate(family, 30, target, **held).species_law(30, digits=20), mpq(target)
    assert abs(sum(k * p.lower for k, p in enumerate(law)) - wanted) <= min(wanted - 1, 30 - wanted) * 1.001e-7


def test_a_target_met_by_a_round_value_gives_that_value():
    """Under Dirichlet(1), E[K_3] = 1 + 1/2 + 1/3."""
    assert eb.calibrate(eb.Dirichlet, 3, "11/6").theta == 1
    assert eb.calibrate(eb.PitmanYor, 3, "11/6", theta=1).alpha == 0


def test_a_huge_sample():
    """E[K_n] is about n - n^2 / (2 theta) when theta is far above n."""
    assert float(eb.calibrate(eb.Dirichlet, 10**30, 10**30 - 1).theta) == pytest.approx(5e59, rel=1e-6)


@pytest.mark.parametrize(
    ("arguments", "held", "message"),
    [
        ((eb.Dirichlet, 50, 50), {}, "strictly between 1 and n"),
        ((eb.Dirichlet, 50, 1), {}, "strictly between 1 and n"),
        ((eb.Dirichlet, 1, 1), {}, "n = 1"),
        ((eb.PitmanYor, 50, 25), {}, "fix alpha or theta"),
        ((eb.PitmanYor, 3, 1.5), {"theta": 1}, "found no alpha.*nearest is 1.833333"),
        ((eb.NGG, 2, 1.25), {"alpha": 0.5}, r"found no beta.*nearest is 1\.5$"),
    ],
)
def test_impossible_requests(arguments, held, message):
    with pytest.raises(eb.InputError, match=message):
        eb.calibrate(*arguments, **held)
