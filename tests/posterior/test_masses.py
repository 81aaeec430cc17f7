"""Intervals of the true masses, the mean entropy, and the weights of a mixture."""

import json
from fractions import Fraction
from functools import cache

import mixing_oracle as oracle
import pytest
import sympy
from gmpy2 import mpq
from mixing_oracle import close, real
from mpmath import mp
from scipy import optimize, stats

import exactbnp as eb
from exactbnp.oracle.cases import two_urns

SIZES = [1, 1, 1, 2, 2, 9, 14]
SAMPLE = eb.Sample.from_abundances(SIZES)
AEROBIC = eb.datasets.load("naegleria_aerobic")
MFM = eb.MixtureOfFiniteMixtures
TWO = eb.Mixture([("1/3", eb.PitmanYor("1/4", 1)), ("2/3", eb.PitmanYor("1/4", 9))])


def gnedin(gamma, zeta):
    """The prior on N, from Gnedin (2010), up to a factor."""

    @cache
    def p(N):
        return 1 if N == 1 else p(N - 1) * ((N - 1) ** 2 - real(gamma) * (N - 1) + real(zeta)) / (N * (N - 1))

    return oracle.finite_mixture(1, p, 150, SIZES)


CASES = {
    eb.PitmanYor("2/3", "-1/2"): lambda: oracle.two_parameter("2/3", {"-1/2": 1}, SIZES),
    eb.Dirichlet("1/7"): lambda: oracle.two_parameter(0, {"1/7": 1}, SIZES),
    eb.SymmetricDirichlet("-3/2", 8): lambda: oracle.two_parameter("-3/2", {12: 1}, SIZES),
    TWO: lambda: oracle.two_parameter("1/4", {1: "1/3", 9: "2/3"}, SIZES),
    eb.Gnedin("1/2"): lambda: gnedin("1/2", 0),
    eb.Gnedin(3, 20): lambda: gnedin(3, 20),
    eb.Gnedin(21, "551/5"): lambda: gnedin(21, "551/5"),
    MFM("1/2", "poisson(20)"): lambda: oracle.finite_mixture("1/2", lambda N: 20**N / mp.gamma(N), 80, SIZES),
    eb.StirlingGamma(3, 1, 5): lambda: oracle.stirling_gamma(3, 1, 5, SIZES),
    eb.AldousPitman("13/5"): lambda: oracle.aldous_pitman("13/5", SIZES),
    eb.NGG("1/2", 3): lambda: oracle.inverse_gaussian(3, [*SIZES, 1]),
}


@pytest.fixture(autouse=True)
def precision():
    with mp.workdps(20):
        yield


@pytest.mark.parametrize("prior", CASES, ids=repr)
def test_intervals_and_entropy_against_mpmath(prior):
    truth = CASES[prior]()
    post = prior.given(eb.Sample.from_abundances(truth.sizes))
    for k in (0, 2):
        for end, level in zip(post.interval(f"D({k})", 0, "9/10", digits=14), ("0.05", "0.95"), strict=True):
            if end.upper == 0:
                assert truth.cdf(k, mp.mpf(10) ** -15) > real(level)
            else:
                assert abs(truth.cdf(k, real(end.lower)) - real(level)) < 1e-11
    assert close(post.expect("Shannon", digits=14), truth.entropy(), 11)


@pytest.mark.parametrize("n", [10**3, 10**9])
def test_large_shapes_against_scipy(n):
    post = eb.PitmanYor("2/3", 40).given(eb.Sample.from_frequencies({1: n // 10, 9: n // 10}))
    for text, weight in (("D(0)", 40 + n * 2 / 15), ("D(1)", n / 30), ("D(0) + D(1)", 40 + n / 6)):
        ends = stats.beta(weight, n + 40 - weight).interval(0.95)
        assert list(map(float, post.interval(text, digits=15))) == pytest.approx(ends, rel=1e-10)
    assert [float(x) for x in post.interval("D(5)")] == [0, 0]


def test_the_coverage_mirrors_the_unseen_mass_and_the_shortest_interval_has_level_ends():
    post = eb.PitmanYor("1/2", 1).given(SAMPLE)
    law = stats.beta(4.5, 26.5)
    assert list(map(float, post.interval("1 - D(0)"))) == pytest.approx([1 - x for x in law.interval(0.95)[::-1]])
    low, high = map(float, post.interval("D(0)", kind="hpd", digits=14))
    assert (law.cdf(high) - law.cdf(low), law.pdf(low)) == pytest.approx((0.95, law.pdf(high)), rel=1e-10)


@pytest.mark.parametrize(("text", "count"), [("D(0)", "K"), ("D(2)", "M(2)")])
def test_after_further_draws_the_betas_are_mixed_over_the_count(text, count):
    post, m = eb.PitmanYor("1/2", 1).given(SAMPLE), 6
    law = post.law(count, m)

    def cdf(x):
        weights = [4.5 + l / 2 if count == "K" else 1.5 * l for l in range(len(law))]
        return sum(
            float(p) * (stats.beta(a, 37 - a).cdf(x) if a else 1) for p, a in zip(law, weights, strict=True) if p
        )

    ends = [optimize.brentq(lambda x, p=p: cdf(x) - p, 0, 1) for p in (0.25, 0.75)]
    assert list(map(float, post.interval(text, m, "1/2"))) == pytest.approx(ends, rel=1e-8)


def test_a_population_that_may_be_exhausted_has_an_atom_at_zero():
    post = MFM(1, {1: "1/3", 2: "2/3"}).given(eb.Sample.from_abundances([2]))
    # N = 1 has posterior probability 3/7. Otherwise D(0) is Beta(1, 3).
    low, high = post.interval("D(0)", level="1/7")
    assert (low.lower, low.upper) == (0, 0)
    assert float(high) == pytest.approx(1 - 0.75 ** (1 / 3))


def test_entropy_is_exact_or_symbolic_where_it_can_be():
    assert eb.Dirichlet(3).expect("Shannon", 0) == mpq(11, 6)
    assert eb.SymmetricDirichlet(-1, 4).expect("2*Shannon + 1", 5) == 2 * (mpq(25, 12) - 1) + 1
    m, theta = sympy.symbols("m theta")
    post = eb.PitmanYor("1/2", 1).given(SAMPLE)
    formula = post.expect("Shannon", m)
    assert not formula.free_symbols
    assert float(formula) == pytest.approx(float(post.expect("Shannon", digits=15)))
    assert eb.Dirichlet(theta).expect("Shannon", 1).subs(theta, 3).doit().simplify() == sympy.Rational(11, 6)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda post: post.variance("Shannon", sympy.Symbol("m")), "only the mean"),
        (lambda post: post.expect("K*Shannon", 2, digits=5), "only the mean"),
        (lambda post: post.expect("Shannon"), "digits"),
        (lambda post: eb.NGG("1/2", 1).given(SAMPLE).expect("Shannon", sympy.Symbol("m")), "no closed form"),
        (lambda post: eb.Gibbs("1/2", two_urns).given(SAMPLE).expect("Shannon", digits=5), "built-in prior"),
        (lambda post: eb.Gibbs("1/2", two_urns).given(SAMPLE).interval("D(0)"), "built-in prior"),
        (lambda post: post.interval("D(0)^2"), "mean and variance"),
        (lambda post: post.interval("D(1) + 2*D(2)"), "same factor"),
        (lambda post: TWO.given(SAMPLE).interval("D(0)", kind="hpd"), "equal-tail"),
    ],
)
def test_what_has_no_answer_says_what_has(ask, message):
    with pytest.raises(eb.ExactBNPError, match=message):
        ask(eb.PitmanYor("1/2", 1).given(SAMPLE))


def test_posterior_weights_follow_bayes_rule(cli, tmp_path):
    # V(3, 2) is 1/6 at theta = 1 and 3/20 at theta = 3.
    (path := tmp_path / "three.csv").write_text("frequency,count\n1,1\n2,1\n")
    outcome = cli(
        "expect", path, "weights", "--prior", "1/2*dirichlet(1)+1/2*dirichlet(3)", "--exact", "--format", "json"
    )
    rows = json.loads(outcome.out)["rows"]
    assert [(row["statistic"], Fraction(row["value"])) for row in rows] == [
        ("weight of Dirichlet(theta=1)", Fraction(10, 19)),
        ("weight of Dirichlet(theta=3)", Fraction(9, 19)),
    ]
    assert MFM(1, {2: "1/2", 9: "1/2"}).posterior_weights(SAMPLE) == [0, 1]
    assert cli("expect", path, "weights", "--alpha", 0, "--theta", 1).status == 2


def test_discover_shows_the_interval_before_further_draws(cli):
    outcome = cli("discover", "naegleria_aerobic", "--alpha=0.669", "--theta=46.241", "-m", "0,1", "--format=json")
    now, later = json.loads(outcome.out)["rows"]
    unseen = 46.241 + AEROBIC.j * 0.669
    ends = stats.beta(unseen, AEROBIC.n + 46.241 - unseen).interval(0.95)
    assert (float(now["lower"]), float(now["upper"])) == pytest.approx(ends, rel=1e-8)
    assert "lower" not in later
