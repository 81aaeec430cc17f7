"""Irrational parameters and coefficients, against mpmath at 80 digits."""

import json
import pickle
from pathlib import Path

import mpmath
import pytest
import sympy
from flint import arb

import exactbnp as eb

mp = mpmath.MPContext()
mp.dps = 80
SAMPLE = eb.Sample.from_abundances([3, 1, 1])


def holds(enclosure, value):
    slack = abs(value) / mp.mpf(10) ** 70
    ends = [mp.mpf(int(x.numerator)) / int(x.denominator) for x in (enclosure.lower, enclosure.upper)]
    return ends[0] - slack <= value <= ends[1] + slack


def fraction_near(value):
    return mp.nstr(value, 75)


x = sympy.Symbol("x")
CONSTANTS = [
    ("1/pi", 1 / mp.pi),
    (sympy.sqrt(2) / 2, mp.sqrt(2) / 2),
    ("2.5^0.3 + e", mp.mpf("2.5") ** mp.mpf("0.3") + mp.e),
    ("gamma(1/3)*zeta(3) - log(7, 2)/100", mp.gamma(mp.mpf(1) / 3) * mp.zeta(3) - mp.log(7, 2) / 100),
    ("besselk(1/3, 2) + LambertW(3) + acot(2)", mp.besselk(mp.mpf(1) / 3, 2) + mp.lambertw(3) + mp.acot(2)),
    ("uppergamma(1/3, 2) + polygamma(1, 1/5)", mp.gammainc(mp.mpf(1) / 3, 2) + mp.psi(1, mp.mpf(1) / 5)),
    ("elliptic_k(1/3) + polylog(2, 1/3) + Ci(1)", mp.ellipk(mp.mpf(1) / 3) + mp.polylog(2, mp.mpf(1) / 3) + mp.ci(1)),
    (sympy.CRootOf(x**5 - x - 1, 0), mp.findroot(lambda t: t**5 - t - 1, 1.2)),
    (sympy.Sum(1 / x**2, (x, 1, sympy.oo)), mp.pi**2 / 6),
    (sympy.asech(sympy.Rational(1, 3)), mp.asech(mp.mpf(1) / 3)),
    (sympy.hyper([1, 2], [sympy.Rational(7, 3)], -3), mp.hyp2f1(1, 2, mp.mpf(7) / 3, -3)),
    *(
        (getattr(mpmath, name), +getattr(mp, name))
        for name in ["pi", "e", "euler", "catalan", "phi", "ln2", "degree", "apery", "khinchin"]
    ),
    (mp.glaisher, +mp.glaisher),
]


@pytest.mark.parametrize(("given", "value"), CONSTANTS, ids=lambda each: str(each)[:20])
def test_a_constant_means_its_true_value(given, value):
    prior = pickle.loads(pickle.dumps(eb.Dirichlet(given)))
    assert prior == eb.Dirichlet(given)
    assert holds(prior.V(2, 1, digits=60), 1 / (value + 1))
    with pytest.raises(eb.NotRationalError, match="digits="):
        prior.V(2, 1)


@pytest.mark.parametrize(
    ("family", "given", "values"),
    [
        (eb.PitmanYor, ("1/pi", "-1/e^2"), (1 / mp.pi, -(mp.e**-2))),
        (eb.PitmanYor, ("1/2", "sqrt(2)"), (mp.mpf(0.5), mp.sqrt(2))),
        (eb.Dirichlet, ("pi",), (+mp.pi,)),
        (eb.SymmetricDirichlet, ("-sqrt(2)", 4), (-mp.sqrt(2), mp.mpf(4))),
        (eb.Gnedin, ("1/e",), (1 / mp.e,)),
        (eb.Gnedin, ("pi", "e"), (+mp.pi, +mp.e)),
        (eb.NGG, ("1/pi", "3^(1/pi)"), (1 / mp.pi, 3 ** (1 / mp.pi))),
    ],
)
def test_every_question_is_answered_at_the_true_parameter(family, given, values):
    """Fractions within 10^-74 of the parameters take the rational routes, which the enumeration has checked."""
    prior, near = family(*given), family(*map(fraction_near, values))
    questions = [
        lambda p, d: list(p.discovery_profile(20, digits=d)),
        lambda p, d: [*p.new_species_law(20, digits=d), p.new_species_probability(40, 2, digits=d)],
        lambda p, d: [p.variance("K", 9, digits=d), p.covariance("M(1)", "D(0)*L", 9, digits=d)],
        lambda p, d: [*p.law("M(2)", 6, digits=d), *p.law("L", 6, digits=d), p.flp_discovery(5, 2, digits=d)],
        lambda p, d: [*p.discovery_interval(9, digits=d), p.prior.eppf(SAMPLE, digits=d)],
    ]
    posterior, truth = prior.given(SAMPLE), near.given(SAMPLE)
    for question in questions:
        for found, expected in zip(question(posterior, 20), question(truth, 40), strict=True):
            assert found.ball().overlaps(expected.ball())
    assert posterior.new_species_interval(300) == truth.new_species_interval(300)
    assert posterior.simulate(30, seed=1) == truth.simulate(30, seed=1)


def test_closed_forms_reach_any_size():
    alpha, theta, m = 1 / mp.pi, mp.sqrt(2), 10**12
    truth = (
        (theta + 3 * alpha)
        / (theta + 5)
        * mp.gammaprod([theta + 5 + alpha + m, theta + 6], [theta + 5 + alpha, theta + 6 + m])
    )
    assert holds(eb.PitmanYor("1/pi", "sqrt(2)").given(SAMPLE).discovery(m, 0, digits=50), truth)


def test_stirling_numbers_and_factorials():
    alpha, r, n = mp.sqrt(2), -mp.pi, 30
    row = eb.stirling_row(n, "sqrt(2)", "-pi", digits=20)
    for k in (0, 1, 7, 30):
        truth = mp.fsum((-1) ** i * mp.binomial(k, i) * mp.rf(r - i * alpha, n) for i in range(k + 1)) / (
            mp.factorial(k) * alpha**k
        )
        for value in (
            row[k],
            eb.stirling(n, k, "sqrt(2)", "-pi", digits=20),
            eb.stirling_triangle(n, "sqrt(2)", "-pi", digits=20)[n][k],
        ):
            assert float(value) == pytest.approx(float(truth), rel=1e-15)
    assert holds(eb.rising_factorial("-100*pi", 1000, digits=30), mp.rf(-100 * mp.pi, 1000))
    assert eb.generalized_rising_factorial("-3*pi", 5, "pi", digits=5) == 0
    assert holds(eb.hsu_shiue(3, 2, 0, "pi", digits=30), 3 * mp.pi)
    assert eb.stirling(3, 2, sympy.pi, x) == 3 * x + 3 - 3 * sympy.pi


@pytest.mark.parametrize(
    "given",
    ["sqrt(-1)", "log(0)", "1/(pi-pi)", "x", "__import__('os')", "pi.evalf()", "9^9^9^9", "gamma(10^9)", "exp(999)^999",
     "1e999999*pi", sympy.pi * 0.5, sympy.I, sympy.Function("f")(1), mpmath.eps, mpmath.inf, "-pi"],
    ids=str,
)  # fmt: skip
def test_what_is_no_real_constant_in_range_is_refused(given):
    with pytest.raises(eb.InputError):
        eb.Dirichlet(given)


def test_a_fraction_in_disguise_is_not_guessed():
    with pytest.raises(eb.UndecidedError):
        eb.PitmanYor("sin(1)^2 + cos(1)^2", 1)


@pytest.mark.parametrize("suffix", [".json", ".csv", ".tex"])
def test_a_table_records_the_expression(suffix, tmp_path):
    table = eb.reference_table("stirling", alpha=["-1/pi", "beta(1/3, 1/5)", "elliptic_k(1/3)"], n=2, k=1, digits=12)
    assert table[0]["alpha"] == -1 / sympy.pi
    assert str(table[0]["value"]) == mp.nstr(1 + 1 / mp.pi, 12)
    table.save(tmp_path / f"t{suffix}")
    assert eb.read_table(tmp_path / f"t{suffix}") == table
    # Stored by the release that brought version 2.
    assert eb.read_table(Path(__file__).parents[1] / "tables" / "version-2" / f"constants{suffix}") == table
    if suffix != ".tex":
        assert eb.grade(tmp_path / f"t{suffix}", "stirling").worst.correct_digits >= 12


def test_text_on_the_command_line(cli):
    result = cli(
        "table",
        "V",
        "--prior",
        "dirichlet",
        "--theta",
        "log(9, 2),sqrt(2)",
        "-n",
        2,
        "-j",
        1,
        "--double",
        "--format",
        "json",
    )
    assert [float(row["value"]) for row in json.loads(result.out)["rows"]] == [
        float(1 / (1 + t)) for t in (mp.sqrt(2), mp.log(9, 2))
    ]
    for prior in (
        ["--alpha", "1/pi", "--theta", "pi-sqrt(2)"],
        ["--prior", "1/pi*dirichlet(e) + (1-1/pi)*dirichlet(2^pi)"],
    ):
        assert cli("predict", "cottontail", *prior).status == 0
        assert "--digits" in cli("discover", "cottontail", *prior, "--exact").err


def ewens_in_sympy(n, j):
    return sympy.pi**j / sympy.rf(sympy.pi, n)


def ewens_in_balls(n, j):
    return arb.pi() ** j / arb.pi().rising(n)


@pytest.mark.parametrize("V", [ewens_in_sympy, ewens_in_balls])
def test_an_irrational_v(V):
    posterior = eb.Gibbs(0, V).given(SAMPLE)
    assert holds(posterior.discovery(6, 0, digits=50), mp.pi / (mp.pi + 11))
    assert holds(posterior.expect("K", 4, digits=50), mp.fsum(mp.pi / (mp.pi + i) for i in range(5, 9)))
    assert posterior.new_species_interval(9) == eb.Dirichlet(fraction_near(mp.pi)).given(SAMPLE).new_species_interval(9)
    with pytest.raises(eb.NotRationalError, match="digits="):
        posterior.discovery(6, 0)
    spoiled = eb.Gibbs(0, lambda n, j: V(n, j) * (10**20 + (n > 8)) / 10**20)
    with pytest.raises(eb.InputError, match=r"recursion at \(n, j\) = \(8, 3\)"):
        spoiled.given(SAMPLE).discovery(6, 0, digits=20)
