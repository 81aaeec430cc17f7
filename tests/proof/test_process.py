"""`prove` and `derive` on statements about the process, judged by an enumeration that shares no code with them."""

import json
import pickle

import process_trials as trials
import pytest
import sympy
from gmpy2 import mpq
from process_trials import CLAIMS, Case

import exactbnp as eb

SECONDS = 60
MEAN_OF_K = "(j + theta/alpha)*(rf(theta + n + alpha, m)/rf(theta + n, m) - 1)"
MEAN_OF_L = "m*(theta + j*alpha)/(theta + n)"
NEW_MASS = CLAIMS["gibbs"][3][1]
TRUE = [Case(lhs, rhs, tuple(hypotheses), prior) for prior in CLAIMS for lhs, rhs, *hypotheses in CLAIMS[prior]]


def prove(lhs, rhs, hypotheses=(), prior="pitman-yor", **options):
    return eb.prove(lhs, rhs, hypotheses=hypotheses, prior=prior, **{"seconds": SECONDS} | options)


@pytest.mark.parametrize("case", TRUE[::5], ids=lambda case: f"{case.lhs} {case.prior}")
def test_a_true_statement_is_proved_and_checks_as_json(case):
    assert trials.prove_trial(case, SECONDS) == ("no flaw found", "proved", False)


@pytest.mark.parametrize(
    "prior",
    [
        eb.NGG("1/2", 1),
        eb.SymmetricDirichlet(-1, 3),
        eb.StirlingGamma(3, 1, 5),
        eb.Mixture([("1/3", eb.PitmanYor("1/2", 1)), ("2/3", eb.PitmanYor("1/2", 4))]),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_under_one_prior(prior):
    assert prove("E(L + M(1) - Old(1))", "m*V(n + 1, j + 1)/V(n, j) + E(New(1))", prior=prior).status == "proved"


@pytest.mark.parametrize(
    ("lhs", "rhs", "hypotheses", "prior", "smallest"),
    [
        ("E(K)", f"{MEAN_OF_K} + binomial(m, 13)", (), "pitman-yor", {"m": 13, "n": 1}),
        ("E(K)", f"{MEAN_OF_K} + c(6)", (), "pitman-yor", {"m": 0, "n": 6, "c(6)": 1}),
        ("E(K)", f"{MEAN_OF_K} + m", (), eb.PitmanYor("1/2", 1), {"m": 1, "n": 1}),
        ("E(NewMass(k))", NEW_MASS.replace("m-k+1", "m-k"), "1 <= k <= m", "gibbs", {"m": 1, "n": 1, "k": 1}),
        ("E(L)", "m*j", (), "gnedin", {"m": 1, "n": 1}),
        ("E(L)", MEAN_OF_L, (), "gibbs", {"m": 1, "n": 1}),
        ("Var(K)", "0", "n = 0", "dirichlet", {"m": 2, "n": 0}),
        ("E(R)", "0", "c(2) >= 2", "symmetric-dirichlet", {"m": 1, "n": 4, "c(2)": 2}),
        ("E(K)", "0", ["m != 1", "alpha = 2/5"], "pitman-yor", {"m": 2, "alpha": mpq(2, 5)}),
        ("Pr(M(1) = 0)", "0", (), "pitman-yor", {"n": 2, "m": 0}),
        ("Cov(D(0), PowerSum(2))", "0", (), "pitman-yor", {"m": 0, "n": 1}),
        ("Pr(K = l, L = s)", "c_1", (), "gibbs", {"m": 0, "l": 0}),
        ("E(M(E(m)))", "0", (), "gibbs", {"m": 1}),
    ],
)
def test_a_slip_is_refuted_at_the_smallest_sample(lhs, rhs, hypotheses, prior, smallest):
    verdict = prove(lhs, rhs, hypotheses, prior)
    assert verdict.status == "refuted"
    assert smallest.items() <= verdict.counterexample.items()
    assert trials.is_genuine(verdict, prior)


@pytest.mark.parametrize(
    ("lhs", "rhs", "hypotheses", "options"),
    [
        ("E(Sum(k*M(k), (k, 1, 2))) + k", "E(M(1) + 2*M(2)) + k", "m <= 1", {}),
        ("E(Sum(m*D(0), (m, 1, 2)))", "3*E(D(0))", (), {}),
        ("E(Sum(K*E(L), (m, 1, 1)))", "E(K)*(theta + j*alpha)/(theta + n)", (), {}),
        ("E(M(1))", "2", ["m = 0", "c_1 = 2"], {}),
        ("E(M(1))", "2", ["m = 0", "c[1] = 2"], {}),
        ("T(n, n) + E(0)", "n", (), {"sequences": "T(n, j) = Sum(i*c(i), (i, 1, n))"}),
        ("Sum(Pr(M(1) = x), (x, 0, oo))", "1", "oo <= 1", {}),
    ],
)
def test_no_true_statement_is_refuted_through_a_name(lhs, rhs, hypotheses, options):
    assert prove(lhs, rhs, hypotheses, seconds=1, **options).status != "refuted"


@pytest.mark.parametrize(
    ("lhs", "rhs", "hypotheses"),
    [("E(L)", MEAN_OF_L, "n >= 100"), ("E(L)", MEAN_OF_L, "m >= 100"), ("Sum(c_i, (i, 1, n))", "j", ())],
)
def test_a_proof_needs_no_enumeration(lhs, rhs, hypotheses):
    assert prove(lhs, rhs, hypotheses).status == "proved"


@pytest.mark.parametrize(("lhs", "hypotheses"), [("E(D(1)^12)", "m >= 8"), ("E(PowerSum(1000000))", ())])
def test_an_enumeration_that_would_take_hours_ends(lhs, hypotheses):
    assert prove(lhs, "0", hypotheses, seconds=0.5).status == "undecided"


@pytest.mark.parametrize(
    ("lhs", "rhs", "hypotheses", "conditions"),
    [
        ("E(L)^2/E(L)", MEAN_OF_L, "m >= 1", {"E(L) != 0", "1 <= j <= n"}),
        ("E(x^(K - 1)) + 2^K", "E(x^K)/x + 2^K", "K >= 1", {"x != 0"}),
        ("E(1/(K + x))", "E(1/(x + K))", (), {"K + x != 0"}),
        ("E(M(k))", "c(k)", "m = 0", {"k >= 1"}),
        ("E(L)", "m", "n = 0", {"j = 0", "m >= 1"}),
    ],
)
def test_all_that_is_assumed_is_printed(lhs, rhs, hypotheses, conditions):
    verdict = prove(lhs, rhs, hypotheses)
    assert conditions <= set(verdict.conditions)
    assert pickle.loads(pickle.dumps(verdict)) == verdict


@pytest.mark.parametrize(
    ("lhs", "options", "message"),
    [
        ("E(K)", {"prior": None}, "needs a prior"),
        ("M(1) - E(K)", {}, "must stand inside"),
        ("E(M(0))", {}, "whole number from 1"),
        ("E(D(1/2))", {}, "whole number from 0"),
        ("E(Shannon)", {}, "a proof takes the statistics"),
        ("E(M)", {}, "cannot be a plain name"),
        ("Pr(K)", {}, "takes a comparison"),
        ("Cov(K)", {}, "takes 2 arguments"),
        ("Var(\N{KELVIN SIGN})", {}, "look alike"),
        ("Sum(E(K), (theta, 1, 2))", {}, "no sum can run over it"),
        ("E(T(1))", {"sequences": "T(i) = K"}, "cannot be a parameter"),
        ("Sum(E(L), (m, 0, 1))*T(0)", {"sequences": "T(i) = m"}, "ambiguous"),
        ("Sum(E(L)*V(n, j), (m, 0, m), (m, 0, m))", {}, "ambiguous"),
        ("E(L)", {"hypotheses": "K = 0"}, "no event to condition on"),
        ("E(K)", {"hypotheses": "j > n"}, "no integers"),
    ],
)
def test_bad_input_says_what_is_wrong(lhs, options, message):
    with pytest.raises(eb.InputError, match=message):
        prove(lhs, "0", **options)


@pytest.mark.parametrize(
    ("lhs", "hypotheses", "prior"),
    [
        ("E(D(k))", (), "pitman-yor"),
        ("Cov(M(1), M(2))", (), "pitman-yor"),
        ("Cov(M(k), M(l))", (), "gibbs"),
        ("Var(K)", ("n = 0",), "pitman-yor"),
        ("E(K)", (), "dirichlet"),
        ("E(R)", (), "gibbs"),
        ("Pr(K = l)", (), "gibbs"),
        ("E(L)/m", ("m >= 1",), "gnedin"),
    ],
)
def test_a_derived_formula_is_right_as_it_is_received(lhs, hypotheses, prior):
    assert trials.derive_trial(Case(lhs, "", hypotheses, prior), SECONDS) == ("to derive", "closed form", None)


@pytest.mark.parametrize(("theta", "hypotheses"), [(sympy.pi, ()), (2, "n >= 100"), (3000, "n >= 100")])
def test_a_proof_for_the_family_is_not_taken_at_its_pole(theta, hypotheses):
    assert prove("E(K)", MEAN_OF_K, hypotheses, eb.PitmanYor(0, theta), seconds=1).status == "undecided"


def test_a_formula_for_the_family_is_not_taken_at_its_pole():
    assert prove("E(K)", MEAN_OF_K, prior=eb.PitmanYor("1/2", sympy.pi)).status == "proved"
    assert eb.derive("E(K)", prior=eb.PitmanYor(0, sympy.pi), seconds=SECONDS).closed_form.has(sympy.polygamma)


def test_a_failed_step_of_the_search_is_no_error():
    assert prove("Pr(K <= m)", "1", "m >= 100", "gibbs", seconds=2).status != "refuted"
    assert eb.derive("E(PowerSum(q) - 2*New(2))", prior="dirichlet", seconds=SECONDS).status == "closed form"


def test_what_cannot_be_derived_is_undecided():
    assert eb.derive("Pr(M(1) = 0)", prior="gibbs").closed_form is None


def test_sympy_input():
    K, m, n, j = sympy.symbols("K m n j")
    E, D, Pr = map(sympy.Function, ("E", "D", "Pr"))
    assert prove(Pr(sympy.Eq(K, m)), eb.GibbsV(n + m, j + m) / eb.GibbsV(n, j), prior="gibbs").status == "proved"
    assert prove(E(K), sympy.Sum(E(D(0)), (m, 0, m - 1))).status == "proved"
    assert "L >= 0" not in prove(E(sympy.Symbol("L", nonnegative=True)), MEAN_OF_L).conditions
    assert prove(E(K), m * E(D(0))).status == "refuted"
    with pytest.raises(eb.InputError, match="ambiguous"):
        prove(sympy.Sum(E(K), (sympy.Dummy("m"), 0, 1)), 0)


def test_the_command_line(cli, tmp_path):
    path = tmp_path / "proof.json"
    assert cli("prove", "E(L)", MEAN_OF_L, "--prior", "pitman-yor", "--certificate", path).status == 0
    assert json.loads(path.read_text())["version"] == 3
    assert "by the prediction rule" in cli("check", path).out
    refuted = cli("prove", "E(L)", "m", "--prior", "gibbs", "--format", "json")
    assert (refuted.status, json.loads(refuted.out)["counterexample"]["c(1)"]) == (1, "1")
    assert cli("prove", "E(L)", "m").status == 2
    assert cli("prove", "Pr(R < 0)", "0", "--prior", "gibbs", "--seconds", "0.2").status == 3
    assert "closed form, proved: m*(" in cli("derive", "E(L)", "--prior", "pitman-yor").out


def test_the_judge_sees_a_wrong_verdict():
    refuted, derived = prove("E(L)", "m"), eb.derive("E(L)", prior="pitman-yor")
    assert trials.flaw(refuted.claim, "pitman-yor")
    assert not trials.is_genuine(refuted, "gnedin")
    assert trials.wrong_value(derived, prove("E(K)", "m").claim, "pitman-yor")
    assert trials.flaw(prove("E(K)", MEAN_OF_K).claim, "pitman-yor", conditions=())


@pytest.mark.parametrize("seed", range(10_000, 10_005))
def test_a_few_trials_of_the_campaign(seed):
    case, _, _, fault = trials.trial(seed, seconds=1.0)
    assert not fault, case


@pytest.mark.parametrize(("statement", "quantity"), [("E(K)", "expected-species"), ("Var(K)", "species-variance")])
def test_the_librarys_own_formulas_before_any_data_are_proved(statement, quantity):
    formula = eb.compute(quantity, eb.Gibbs(sympy.Symbol("alpha"), eb.GibbsV), n=sympy.Symbol("m"))
    assert eb.prove(statement, formula, hypotheses="n = 0", prior="gibbs").status == "proved"


def test_a_sum_whose_terms_are_zero_in_the_large_is_no_obstacle():
    assert eb.prove("Pr(0 < K <= 1)", "Pr(K = 1)", prior="gibbs").status == "proved"
