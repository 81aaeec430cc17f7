"""Mixtures of finite mixtures, and the Aldous-Pitman and Stirling-gamma priors, beyond the reach of enumeration."""

import json

import mixing_oracle as oracle
import pytest
from mixing_oracle import close, real
from mpmath import mp

import exactbnp as eb
from exactbnp.families import default_families

SIZES = [1] * 6 + [2, 2, 3, 7, 11, 19]
SAMPLE = eb.Sample.from_abundances(SIZES)
COTTONTAIL = eb.datasets.load("cottontail")
MFM = eb.MixtureOfFiniteMixtures
LAWS = {
    "poisson(25)": lambda N: mp.exp(-25) * 25 ** (N - 1) / mp.factorial(N - 1),
    "geometric(1/10)": lambda N: real("1/10") * real("9/10") ** (N - 1),
    "negative-binomial(5/2, 1/4)": lambda N: mp.binomial(N + 0.5, N - 1) * mp.mpf(0.25) ** 2.5 * 0.75 ** (N - 1),
    "beta-negative-binomial(2, 4, 3)": lambda N: N * mp.beta(6, N + 2) / mp.beta(4, 3),
    "uniform(30)": lambda N: mp.mpf(N <= 30) / 30,
}
ONE_OF_EACH = [MFM(1, "geometric(1/100)"), eb.AldousPitman(6), eb.StirlingGamma(30, 1, 50)]


@pytest.fixture(autouse=True)
def precision():
    with mp.workdps(45):
        yield


@pytest.mark.parametrize("law", LAWS)
def test_a_finite_mixture_against_its_sum(law):
    prior, truth = MFM("2/3", law), oracle.finite_mixture("2/3", LAWS[law], 250, SIZES)
    assert close(prior.V(SAMPLE.n, SAMPLE.j, digits=30), truth.V, 25)
    # The sums change their route after 100 draws.
    for m in (100, 101, 10**12):
        assert close(prior.given(SAMPLE).expected_new_species(m, digits=25), truth.new_species(m), 22)

    def of_number(f):
        return truth.mean(lambda theta: f(mp.nint(theta * 1.5)))

    number, mean = prior.posterior_components(SAMPLE, digits=25), of_number(lambda N: N)
    assert close(number[17], of_number(lambda N: N == 17), 22)
    assert close(number.cdf(17), of_number(lambda N: N <= 17), 22)
    assert close(number.mean(), mean, 22)
    assert close(number.variance(), of_number(lambda N: (N - mean) ** 2), 20)
    for end, level in zip(number.interval(), (0.025, 0.975), strict=True):
        assert of_number(lambda N, end=end: end > N) < level <= of_number(lambda N, end=end: end >= N)


def test_a_tail_that_falls_as_a_power_is_summed_in_full():
    """With size 1 and shapes gamma and 1 - gamma, N has the law of Gnedin's model, whose values are fractions."""
    prior, gnedin = MFM(1, "beta-negative-binomial(1, 1/10, 9/10)"), eb.Gnedin("1/10")
    for n, j in [(3, 3), (50, 50), (2000, 1999), (2000, 30)]:
        value = prior.V(n, j, digits=30)
        assert value.lower <= gnedin.V(n, j) <= value.upper
    singletons = eb.Sample.from_abundances([1] * 5)
    assert prior.given(singletons).new_species_interval(300) == gnedin.given(singletons).new_species_interval(300)
    with pytest.raises(eb.InputError, match="infinite"):
        prior.posterior_components(singletons, digits=5).mean()


def test_stirling_gamma_against_its_integral():
    prior, truth = eb.StirlingGamma("7/2", "3/4", 9), oracle.stirling_gamma("7/2", "3/4", 9, SIZES)
    assert close(prior.V(SAMPLE.n, SAMPLE.j, digits=20), truth.V, 15)
    for m in (100, 101, 10**12):
        assert close(prior.given(SAMPLE).expected_new_species(m, digits=20), truth.new_species(m), 15)
    assert close(prior.expected_species(9, digits=30), real("14/3"), 29)


@pytest.mark.parametrize("c", ["1/100", "13/5", 30])
def test_aldous_pitman_against_the_parabolic_cylinder_function(c):
    prior, c = eb.AldousPitman(c), real(c)
    for n, j in [(2, 1), (7, 7), (300, 40)]:
        truth = 2 ** (n - j) * c ** (j - 1) * mp.exp(c**2 / 4) * mp.pcfd(j + 1 - 2 * n, c)
        assert close(prior.V(n, j, digits=35), truth, 30)


@pytest.mark.parametrize("n", [61, 62, 10**12])
def test_aldous_pitman_against_its_size_biased_share(n):
    """The species of the first individual has the share Z^2 / (Z^2 + c^2), for a standard normal Z."""

    def species(z):
        share = z * z / (z * z + 4)
        return -2 * mp.npdf(z) * mp.expm1(-n * mp.log1p(z * z / 4)) / share

    with mp.workdps(20):
        truth = mp.quad(species, [0, *(mp.mpf(10) ** k for k in range(-7, 2)), 20])
    assert close(eb.AldousPitman(2).expected_species(n, digits=18), truth, 15)


@pytest.mark.parametrize("prior", ONE_OF_EACH, ids=repr)
def test_the_sums_at_any_m_agree_with_the_whole_law(prior):
    post, m = prior.given(COTTONTAIL), 200
    law = [real(p.lower) for p in post.new_species_law(m, digits=20)]
    mean = mp.fdot(law, range(m + 1))
    assert close(post.variance("K", m, digits=18), mp.fdot(law, [(l - mean) ** 2 for l in range(m + 1)]), 15)
    for end, level in zip(post.new_species_interval(m), (0.025, 0.975), strict=True):
        assert mp.fsum(law[:end]) < level <= mp.fsum(law[: end + 1])
    draws = post.draws_for_coverage("0.999")
    assert post.coverage(draws - 1, digits=15).upper < 0.999 < post.coverage(draws, digits=15).lower


def test_a_coverage_does_not_wait_for_a_wide_interval(cli):
    prior = ["--prior", "stirling-gamma(2e6, 1, 1e7)"]
    [row] = json.loads(cli("predict", "cottontail", *prior, "--coverage", "0.9999", "--format", "json").out)["rows"]
    assert (row["lower"], float(row["coverage"])) == (None, pytest.approx(0.9999))
    with pytest.raises(eb.LimitError, match="mean and variance"):
        MFM(1, "geometric(1e-9)").given(eb.Sample.from_abundances([1] * 5)).new_species_interval(10**9)


def test_a_fit_is_a_maximum():
    fit = eb.fit(COTTONTAIL, "mfm-geometric")
    g, p = fit.prior.g, fit.prior.p
    for x, y in [(1.02, 1), (0.98, 1), (1, 1.02), (1, 0.98), (1.02, 1.02), (0.98, 0.98)]:
        other = MFM(float(g) * x, ("geometric", float(p) * y))
        assert other.eppf(COTTONTAIL, digits=12).upper < fit.prior.eppf(COTTONTAIL, digits=12).lower
    # At the maximum in a, the prior and posterior means of log theta agree, as they do for a = j when b = 1 and M = n.
    assert eb.fit(COTTONTAIL, eb.StirlingGamma).prior == eb.StirlingGamma(COTTONTAIL.j, 1, COTTONTAIL.n)


def test_a_real_parameter_can_be_held():
    fit, near = eb.fit(COTTONTAIL, alpha="1/pi"), eb.fit(COTTONTAIL, alpha="0.318309886184")
    assert fit.prior == eb.PitmanYor("1/pi", near.prior.theta)
    assert "alpha=1/pi" in str(fit)
    assert fit.new_species(100).interval == near.new_species(100).interval
    prior = eb.calibrate(eb.PitmanYor, 50, 25, alpha="1/pi")
    assert prior.alpha == fit.prior.alpha
    assert float(prior.expected_species(50, digits=10)) == pytest.approx(25, rel=1e-7)


@pytest.mark.parametrize("prior", ONE_OF_EACH, ids=repr)
def test_an_audit_tells_right_from_wrong(prior):
    for formula, status in [("V(n+1, j+1)/V(n, j)", "proved"), ("V(n+1, j)/V(n, j)", "refuted")]:
        assert eb.audit(formula, "discovery", ["m = 0", "k = 0"], prior=prior).status == status


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("prior", [*ONE_OF_EACH, MFM(1, {2: "1/4", 5: "3/4"})], ids=repr)
def test_a_table_is_stored_and_graded(prior, suffix, tmp_path):
    table = eb.reference_table("New(1)", prior=prior, sample=eb.Sample.from_abundances([2, 1]), m=[1, 9], digits=12)
    table.save(path := tmp_path / f"table.{suffix}")
    assert eb.read_table(path) == table
    if suffix == "csv":
        grades = eb.grade(path, "New(1)", prior=prior, sample=eb.Sample.from_abundances([2, 1]))
        assert grades.worst.correct_digits >= 12


def test_they_are_used_only_where_named():
    assert {each.name for each in default_families()} == {
        "pitman-yor", "dirichlet", "symmetric-dirichlet", "gnedin", "ngg"
    }  # fmt: skip


def test_the_command_gives_the_number_of_species(cli, tmp_path):
    # Among 3 individuals, N = 2 and N = 3 give two species with probabilities in the ratio 5 : 6.
    (path := tmp_path / "three.csv").write_text("frequency,count\n1,1\n2,1\n")
    asked = ["--variance", "--interval", "--exact", "--format", "json"]
    [row] = json.loads(cli("expect", path, "N", "--prior", "mfm(1, uniform(3))", *asked).out)["rows"]
    assert (row["value"], row["variance"], row["lower"], row["upper"]) == ("28/11", "30/121", 2, 3)
    assert cli("expect", path, "N", "--alpha", 0, "--theta", 1).status == 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MFM(0, "poisson(1)"), "g = 0"),
        (lambda: MFM(1, "poison(1)"), "poisson"),
        (lambda: MFM(1, "geometric(2)"), "0 < p < 1"),
        (lambda: MFM(1, "negative-binomial(2)"), r"negative-binomial\(size, p\)"),
        (lambda: MFM(1, 5), "a table"),
        (lambda: MFM(1, {0: 1}), "N = 0"),
        (lambda: MFM(1, "{2: 1/2, 2: 1/2}"), "twice"),
        (lambda: MFM(1, {2: "1/2"}), "add up"),
        (lambda: MFM(1, "uniform(3)").given(SAMPLE), "does not allow"),
        (lambda: MFM(1, "poisson(1)").V(4, 2), "digits"),
        (lambda: eb.AldousPitman(0), "c > 0"),
        (lambda: eb.StirlingGamma(6, 1, 5), "a < b M"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(eb.ExactBNPError, match=message):
        make()
