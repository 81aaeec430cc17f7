"""Laws of K that are searched and not listed: against exact laws, against mpmath, and at the limits."""

import pickle
from bisect import bisect_left
from fractions import Fraction
from itertools import accumulate
from random import Random

import flint
import mpmath
import pytest
import sympy
from gmpy2 import mpq

import exactbnp as eb
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.working_precision import precision
from exactbnp.posterior import counts, steering
from exactbnp.posterior.law_bounds import Window, new_species_bounds
from exactbnp.posterior.quantiles import Rule

AEROBIC, ONE = eb.datasets.load("naegleria_aerobic"), eb.Sample.from_abundances([1])
FITTED = eb.PitmanYor("0.67", "46.3").given(AEROBIC)
HUGE = 10**12


def halves(*priors):
    return eb.Mixture([("1/2", prior) for prior in priors])


def chain(prior, sample, m):
    """The law of K and the chance of a new species after it, one draw at a time from the prediction rule."""
    law, after = [0] * (m + 1), [0] * (m + 1)
    for weight, part in prior.components if isinstance(prior, eb.Mixture) else [(1, prior)]:
        row = [weight * part.V(sample.n, sample.j)]
        for t in range(m + 1):
            new = [
                p * (part.theta + (sample.j + l) * part.alpha) / (part.theta + sample.n + t) for l, p in enumerate(row)
            ]
            if t < m:
                row = [p - moved + arrived for p, moved, arrived in zip([*row, 0], [*new, 0], [0, *new], strict=True)]
        law, after = [[a + b for a, b in zip(*pair, strict=True)] for pair in ((law, row), (after, new))]
    total = sum(law)
    return [p / total for p in law], {l: x / p for l, (x, p) in enumerate(zip(after, law, strict=True)) if p}


def interval(masses, level, kind):
    totals = list(accumulate(masses, initial=0))
    if kind == "equal-tail":
        return tuple(bisect_left(totals, goal) - 1 for goal in ((1 - level) / 2, (1 + level) / 2))
    runs = [(start, bisect_left(totals, total + level)) for start, total in enumerate(totals) if total + level <= 1]
    start, stop = min(runs, key=lambda run: (run[1] - run[0], totals[run[0]] - totals[run[1]]))
    return start, stop - 1


SHAPES = [
    (eb.PitmanYor("2/3", 40), AEROBIC),
    (eb.PitmanYor("0.99", 0), ONE),  # not log-concave
    (eb.PitmanYor("0.9", "-0.7"), ONE),  # a second peak at 0
    (eb.PitmanYor("0.3", "-0.299"), ONE),
    (eb.PitmanYor("1e-6", 10**7), ONE),
    (eb.Dirichlet("0.01"), AEROBIC),
    (eb.SymmetricDirichlet(-50, 9), ONE),
    (eb.SymmetricDirichlet("-0.1", 600), AEROBIC),
    (eb.SymmetricDirichlet(-1, 61), ONE),  # symmetric, so with ties
    (halves(eb.Dirichlet(1), eb.Dirichlet(40)), ONE),
    (halves(eb.PitmanYor("0.9", "-0.5"), eb.PitmanYor("0.9", 3)), ONE),
    (halves(eb.SymmetricDirichlet(-2, 8), eb.SymmetricDirichlet(-2, 30)), ONE),
]


@pytest.mark.parametrize(("prior", "sample"), SHAPES, ids=str)
def test_a_search_gives_what_the_exact_law_does(prior, sample, monkeypatch):
    monkeypatch.setattr(counts, "_SHORT_LAW", 0)
    m, post = 60, prior.given(sample)
    law, chances = chain(prior, sample, m)
    order = sorted(chances, key=chances.get)
    for level in map(mpq, ("1e-9", "0.3", "0.5", "0.95", "0.999999999")):
        for kind in ("equal-tail", "hpd"):
            assert post.new_species_interval(m, level, kind) == interval(law, level, kind)
            ends = interval([law[l] for l in order], level, kind)
            assert post.discovery_interval(m, level, kind) == tuple(chances[order[end]] for end in ends)


@pytest.mark.parametrize(("prior", "sample"), SHAPES, ids=str)
def test_the_shape_of_any_stretch_is_bounded(prior, sample):
    law, random = [*chain(prior, sample, 60)[0], 0, 0], Random(1)
    with precision(120):
        bounds = new_species_bounds(prior, Balls(120), sample.n, sample.j, 60)
        for _ in range(60):
            low, high = sorted(random.sample(range(63), 2))
            steps = [law[l + 1] - law[l] for l in range(low, high)]
            for span, true in zip(bounds.shape(low, high), (law[low : high + 1], steps), strict=True):
                assert span.least.is_finite()
                assert span.most.is_finite()
                assert not span.least > to_ball(min(true))
                assert not span.most < to_ball(max(true))


@pytest.mark.parametrize("m", [150, 151])
def test_either_side_of_the_switch_to_a_search(m):
    prior = eb.PitmanYor("1/2", 3)
    post, law = prior.given(ONE), chain(prior, ONE, m)[0]
    assert post.new_species_interval(m, kind="hpd") == interval(law, mpq(19, 20), "hpd")
    for l in (0, 1, 40, m - 1, m, m + 5):
        assert post.new_species_cdf(m, l) == sum(law[: l + 1])
        assert sum(law[: l + 1]) in post.new_species_cdf(m, l, digits=12)
    table = eb.reference_table("new-species-cdf", prior=prior, sample=ONE, m=m, l=range(20, 30), digits=8)
    assert [float(row["value"]) for row in table] == pytest.approx([float(sum(law[: l + 1])) for l in range(20, 30)])


def test_mpmath_integrates_to_the_same_tail():
    """On a vertical line, by Gauss's rule, which shares neither path nor nodes with the library."""
    l, value = 560_000_000, FITTED.new_species_cdf(HUGE, 560_000_000, digits=20)
    with mpmath.workdps(40):
        alpha = mpmath.mpf("0.67")
        r, x, gamma = 959 - 473 * alpha, 473 + mpmath.mpf("46.3") / alpha, mpmath.loggamma

        def log_f(s):
            return gamma(r + s * alpha + HUGE) - gamma(r + s * alpha) + gamma(s) - gamma(s + l + 1)

        def integrand(y):
            s = mpmath.mpc(x - 60, y)
            return (mpmath.exp(log_f(s) - log_f(x)) / (x - s)).real

        expected = mpmath.quad(integrand, mpmath.linspace(0, 480, 9), method="gauss-legendre", maxdegree=4) / mpmath.pi
        assert abs(mpmath.mpf(value) / expected - 1) < 1e-20


def test_inclusion_and_exclusion_gives_the_same_law_of_finitely_many_species():
    post = eb.SymmetricDirichlet("-0.1", 40).given(ONE)
    with mpmath.workdps(80):
        # The chance that s given species of the other 39 are all missed.
        missed = [mpmath.rf(5 - s / mpmath.mpf(10), HUGE) / mpmath.rf(5, HUGE) for s in range(40)]
        terms = [mpmath.binomial(39, s) * x for s, x in enumerate(missed)]
        law = [sum((-1) ** (s - u) * mpmath.binomial(s, u) * terms[s] for s in range(u, 40)) for u in range(39, -1, -1)]
        for l in (0, 20, 36, 38):
            assert abs(mpmath.mpf(post.new_species_cdf(HUGE, l, digits=25)) / sum(law[: l + 1]) - 1) < 1e-25
        assert post.new_species_interval(HUGE) == interval(law, 0.95, "equal-tail")


@pytest.mark.parametrize(("prior", "sample"), [*SHAPES[:6], *SHAPES[9:11]], ids=str)
def test_huge_intervals_meet_their_definitions(prior, sample):
    law, level = prior.given(sample).new_species_law(HUGE, digits=40), Fraction(9, 10)

    def mass(low, high):
        return law.cdf(high).lower - (law.cdf(low - 1).lower if low > 0 else 0)

    low, high = law.interval(level)
    assert low == 0 or mass(0, low - 1) < Fraction(1, 20)
    assert mass(0, low) >= Fraction(1, 20)
    low, high = law.interval(level, "hpd")
    assert mass(low, high) >= level
    assert low == high or max(mass(low + 1, high), mass(low, high - 1)) < level
    assert law[low].lower > law[high + 1].upper
    assert low == 0 or law[high].lower > law[low - 1].upper


def test_no_hpd_interval_is_refused_for_a_near_tie():
    post = eb.PitmanYor("0.612", 741).given(eb.datasets.load("tomato_flower"))
    lows, highs = zip(*(post.new_species_interval(m, kind="hpd") for m in range(860_000, 900_000, 2000)), strict=True)
    assert (list(lows), list(highs)) == (sorted(set(lows)), sorted(set(highs)))


def test_a_true_tie_between_intervals_goes_to_the_lower():
    # K_n is hypergeometric, and symmetric about 500,000.5. An odd number of values cannot be centred there.
    low, high = eb.SymmetricDirichlet(-1, 10**6 + 1).species_law(10**6, digits=5).interval(0.8, "hpd")
    assert low + high == 10**6


def test_a_level_that_is_a_weight_of_the_mixture():
    # The median is where the upper tail of one component equals the lower tail of the other.
    few, many = (eb.Dirichlet(theta) for theta in (1, 1000))
    median = halves(few, many).species_law(10**6, digits=5).quantile("1/2")
    law = few.species_law(10**6, digits=10)
    for x, reached in ((median - 1, False), (median, True)):
        upper_tail = sum(p.lower for p in law[x + 1 : x + 12])
        assert (many.species_law(10**6, digits=10).cdf(x).lower > upper_tail) == reached


@pytest.mark.parametrize("distance", [0, 1, -1, 1e30, float("nan")])
@pytest.mark.parametrize("answer", [0, 5, 10**7, HUGE - 3, HUGE])
def test_a_search_ends_soon_however_badly_it_is_steered(answer, distance):
    tried = []
    assert steering.least(lambda x: (tried.append(x) or x >= answer, distance), 0, HUGE, HUGE // 3, 1) == answer
    assert len(tried) < 120


def test_a_mixture_that_the_sample_has_decided_needs_no_sorting():
    prior, sample = halves(eb.Dirichlet(1), eb.Dirichlet(38600)), eb.Sample.from_frequencies({1: 10**9})
    assert all(mpq(38600, 10**9 + 38694) in end for end in prior.given(sample).discovery_interval(94, digits=10))


def test_weights_that_lose_many_bits_are_found_again():
    # Nearly every draw is new, so the law is narrow and a search needs few bits.
    sample = eb.Sample.from_frequencies({1: 10**9})
    prior = halves(eb.PitmanYor("1/2", 10**40), eb.PitmanYor("1/2", 2 * 10**40))
    assert prior.given(sample).new_species_interval(1000, kind="hpd") == (1000, 1000)


def test_a_window_is_searched_as_far_as_it_is_certain():
    with precision(100):
        masses = [to_ball(mpq(x, 1000)) for x in (99, 300, 400, 200)]
        window = Window(HUGE, 7, masses)
        assert Rule((mpq(1, 2),)).search(Balls(100), window) == (9,)
        assert Rule((mpq(3, 5),), shortest=True).search(Balls(100), window) == (8, 9)
        assert Rule((mpq(1, 5000),)).search(Balls(100), window) is None


def test_a_long_law_lists_only_what_is_asked_of_it():
    law = FITTED.new_species_law(HUGE, digits=20)
    assert (len(law), repr(law)) == (HUGE + 1, f"Law(0..{HUGE}, digits=20)")
    x = pickle.loads(pickle.dumps(law)).quantile("1/2")
    assert law.cdf(x - 1) < 0.5 < law.cdf(x)
    assert list(map(str, law[x + 2 : x - 1 : -1])) == [str(law[x + i]) for i in range(3)][::-1]
    assert float(law.cdf(x).lower - law.cdf(x - 1).lower) == pytest.approx(float(law[x]), rel=1e-9)
    assert law[HUGE + 1] == 0
    assert str(law.mean()) == str(FITTED.expected_new_species(HUGE, digits=20))


def test_a_whole_long_law_has_mass_one_and_the_closed_mean():
    post = eb.PitmanYor("1/pi", "sqrt(2)").given(AEROBIC)
    balls = [p.ball() for p in post.new_species_law(6000, digits=25)]
    with precision(200):
        assert sum(balls).contains(1)
        assert sum(l * p for l, p in enumerate(balls)).overlaps(post.expected_new_species(6000, digits=25).ball())


def test_the_distribution_function_takes_symbols_and_other_counts():
    theta, l = sympy.symbols("theta l", positive=True)
    post, law = eb.Dirichlet(theta).given(ONE), eb.Dirichlet(2).law("M(1)", 5)
    assert post.new_species_cdf(2, 1).subs(theta, 1).doit() == sympy.Rational(5, 6)
    assert post.new_species_cdf(2, l).subs({theta: 1, l: 1}).doit() == sympy.Rational(5, 6)
    assert [law.cdf(x) for x in range(7)] == [*accumulate(law), 1]


def test_many_k_at_a_huge_m_are_those_of_single_calls():
    ks = [*range(40, 70), 75]
    together = FITTED.discoveries(10**9, ks, digits=20)
    assert list(map(str, together)) == [str(FITTED.discovery(10**9, k, digits=20)) for k in ks]


def in_balls(n, j):
    """Ewens' V with theta = 2."""
    return flint.arb(2) ** (j - 1) / flint.arb(3).rising(n - 1)


TIED = eb.Dirichlet(1).species_law(10**6, digits=5)
WIDE = halves(eb.SymmetricDirichlet(-1, 10**7), eb.SymmetricDirichlet(-1, 10**7 + 9)).given(ONE)


@pytest.mark.parametrize(
    ("refused", "advice", "followed"),
    [
        (lambda: FITTED.new_species_law(10**5), "digits=", lambda: FITTED.new_species_law(10**5, digits=9)[9000]),
        (lambda: FITTED.new_species_law(HUGE), "digits=", lambda: FITTED.new_species_law(HUGE, digits=9)[9000]),
        (lambda: FITTED.new_species_cdf(HUGE, 10**9), "digits=", lambda: FITTED.new_species_cdf(HUGE, 10**9, digits=9)),
        (
            lambda: FITTED.new_species_probability(10**6, 50_000),
            "digits=",
            lambda: FITTED.new_species_probability(10**6, 50_000, digits=9),
        ),
        (
            lambda: eb.stirling(10**5, 50_000, "0.1234567"),
            "digits=",
            lambda: eb.stirling(10**5, 50_000, "0.1234567", digits=9),
        ),
        (lambda: eb.stirling(HUGE, HUGE // 2, 3, digits=9), "smaller size", lambda: eb.stirling(300, 150, 3, digits=9)),
        (
            lambda: FITTED.new_species_cdf(HUGE, 10**9, digits=50_000),
            "fewer digits",
            lambda: FITTED.new_species_cdf(HUGE, 10**9, digits=100),
        ),
        (
            lambda: list(FITTED.new_species_law(HUGE, digits=9)),
            "slice",
            lambda: FITTED.new_species_law(HUGE, digits=9)[5:9],
        ),
        (
            lambda: len(FITTED.new_species_law(10**25, digits=9)),
            "index",
            lambda: FITTED.new_species_law(10**25, digits=9)[5],
        ),
        (
            lambda: FITTED.discoveries(10**6, range(1000)),
            "digits=",
            lambda: FITTED.discoveries(10**6, range(1000), digits=9),
        ),
        (lambda: FITTED.interval("M(1)", 10**6), "mean and variance", lambda: FITTED.variance("M(1)", 10**6, digits=9)),
        (lambda: FITTED.interval("L", 10**7), "smaller m", lambda: FITTED.interval("L", 1000)),
        (lambda: TIED.quantile("1e-6"), "change the level", lambda: TIED.quantile("1.000001e-6")),
        (
            lambda: WIDE.discovery_interval(10**9, kind="hpd"),
            "equal tails",
            lambda: WIDE.discovery_interval(10**11, digits=9),
        ),
        (
            lambda: eb.Gibbs(0, eb.Dirichlet(2).V).given(ONE).new_species_interval(30_000),
            "flint balls",
            lambda: eb.Gibbs(0, in_balls).given(ONE).new_species_interval(3000),
        ),
    ],
)
def test_the_advice_of_a_refusal_leads_to_an_answer(refused, advice, followed):
    with pytest.raises((eb.LimitError, eb.UndecidedError), match=advice):
        refused()
    assert followed()
