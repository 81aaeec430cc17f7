"""What an audit must not miss, and what it must take. Values are judged by audit_oracle."""

import json
import sys
from fractions import Fraction

import audit_oracle as oracle
import pytest
import sympy
from audit_oracle import LAW, MEAN, NEW_7, TRUTHS
from audit_trials import TRIALS, audit_fault
from process_oracle import Process

import exactbnp as eb
from exactbnp.quantities.catalogue import QUANTITIES

NEXT_DRAW = ("c(k)*(k-alpha)/(theta+n)", "discovery", ("m = 0", "k >= 1"))
HALF = eb.PitmanYor("1/2", 1)


def judged(formula, quantity, hypotheses=(), prior="pitman-yor", late=13):
    result, is_list = eb.audit(formula, quantity, hypotheses, prior=prior), isinstance(prior, list)
    case = oracle.Case(formula, quantity, "" if is_list else prior, hypotheses, prior if is_list else None, late, False)
    assert audit_fault(case, result) == ""
    return result


def test_the_oracles_formulas_are_those_of_the_process():
    prior, m = eb.Gnedin(2, "7/3"), 3
    process = Process(prior.alpha, lambda n, j: oracle.coefficient(prior, n, j), [2, 1, 1])
    place = oracle.Place(prior, {1: 2, 2: 1}, {"n": 4, "j": 3, "m": m, "k": 2, "l": 2})
    means = {"mean": "K", "L": "L", "R": "R", "New(k)": "New(2)", "discovery": "D(2)", "coverage": "1 - D(0)"}
    expected = {name: process.mean(text, m) for name, text in means.items()}
    expected |= {"law": process.law("K", m)[2], "Pr(L = l)": process.law("L", m)[2]}
    assert {name: place.value(TRUTHS[name][0]) for name in expected} == expected


@pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for kind in TRIALS for seed in range(5)])
def test_a_slice_of_the_soundness_campaign(kind, seed):
    assert TRIALS[kind](seed)[2] == ""


@pytest.mark.parametrize(
    ("term", "point"),
    [
        ("binomial(m,13)*(V(n,n+1)-grf(theta+alpha,n,alpha)/rf(theta+1,n-1))", {"n": 1, "j": 1, "m": 13}),
        ("binomial(m,13)*(Sum(V(2,1),(theta,1,1))-1/2)", {"n": 1, "j": 1, "m": 13}),
        ("binomial(0,m-50)*binomial(0,j-60)", {"n": 60, "j": 60, "m": 50}),
        ("Sum(c(t)*binomial(t,70), (t,1,n))", {"n": 70, "j": 1, "m": 0}),
        ("binomial(c(9),30)*c(17)", {"n": 287, "j": 31, "m": 0}),
        ("binomial(m,60)*(n-3)*(j-2)", {"n": 1, "j": 1, "m": 60}),
        ("binomial(0,c(1)-c(2)-11)", {"n": 11, "j": 11, "m": 0}),
        ("floor((theta+1)/50000)", {"n": 1, "j": 1, "m": 0}),
    ],
)
def test_a_slip_that_first_shows_far_out_is_refuted_there(term, point):
    found = judged(f"{MEAN} + {term}", "mean").failure.point
    assert all(least <= found[name] <= 2 * least + 3 for name, least in point.items())


def test_a_factorial_that_sympy_has_multiplied_out():
    product = sympy.ff(sympy.Symbol("j"), 43)
    for term in (product, product.expand()):
        assert eb.audit(f"{MEAN} + {term}", "mean", prior=HALF).failure.point["j"] >= 43


def test_a_species_size_that_no_small_sample_has():
    formula, *rest = NEXT_DRAW
    assert judged(f"{formula} + c(6)", *rest).failure.sample.frequencies == {6: 1}


def test_a_given_prior_is_the_only_one_that_counts():
    assert judged(f"{MEAN} + binomial(m,13)", "mean", prior=[HALF]).failure.prior == HALF
    right = judged("(j + 2*theta)*(rf(theta+n+1/2,m)/rf(theta+n,m) - 1)", "mean", prior=[HALF])
    assert (right.status, right.notes) == ("proved", ())
    assert eb.audit(MEAN, "mean", prior=[HALF, eb.Dirichlet(1)]).status == "undecided"


def test_a_users_v_is_not_run_on_symbols():
    """It is that of HALF but for large n, where a symbol would take the wrong branch."""
    other = eb.Mixture([("1/2", HALF), ("1/2", eb.PitmanYor("1/2", 3))])
    prior = eb.Gibbs("1/2", lambda n, j: (HALF if isinstance(n, sympy.Expr) else other).V(n, j))
    assert eb.audit("(1 + j/2)/(1 + n)", "D(0)", "m = 0", prior=prior).status == "refuted"


def test_what_was_assumed_is_stated():
    for formula, quantity, assumed in [
        (f"{NEW_7} + binomial(k,m+1)", "discovery-new", "k <= m"),
        ("j*(j-gamma)/(n*(n+gamma))*m", "L", "zeta = 0"),
        ("S(n,k,alpha)", "stirling", "r = 0"),
        (lambda prior, sample, m, k: prior.given(sample).expect(f"M({k})", m), "M(k)", "k >= 1"),
    ]:
        result = eb.audit(formula, quantity, "m <= 1" if callable(formula) else ())
        assert (bool(result), assumed in result.conditions, assumed in repr(result)) == (True, True, True)


def test_a_pole_or_a_change_beyond_reach_does_not_pass():
    assert "too large" in eb.audit(f"{MEAN} + floor(m/10^7)", "mean").notes[0]


def test_a_symbols_assumptions_narrow_the_cases():
    theta, n, m = sympy.Symbol("theta", integer=True, positive=True), *sympy.symbols("n m")
    formula = m * theta / (theta + n) + sympy.binomial(0, 2 * theta - 1)
    assert eb.audit(formula, "L", prior="dirichlet")


@pytest.mark.parametrize(
    ("formula", "quantity", "hypotheses", "prior"),
    [
        (LAW, "law", "alpha = 2/5", "gibbs"),
        (LAW, "law", "alpha = -22/5", None),
        (MEAN, "mean", "theta > 100", None),
        (MEAN, "mean", ["m >= 20", "theta = -0.95"], None),
        (MEAN, "mean", ["1/3 < alpha < 0.34", "theta*alpha = 1", "m = 2*n + 31"], None),
        ("(species-j)*(1 - rf(n-species*alpha+alpha,m)/rf(n-species*alpha,m))", "mean", "species = 77", None),
        (MEAN, "mean", (), "symmetric-dirichlet"),
        ("m*(strength + j*discount)/(strength + n)", "L", (), None),
        ("V(n+1,j+1)/V(n,j)", "K", "m = 1", "gibbs"),
        ("n*theta/(theta+n-1)", "M(1)", (), "dirichlet"),
        ("V(n+1,j+1)/V(n,j)", "D(0)", "m = 0", eb.NGG("1/2", 2)),
        ("(theta+j*alpha)/(theta+n)", "D(0)", "m = 0", "pitman-yor(1/pi, 1)"),
    ],
)
def test_any_family_and_any_hypothesis(formula, quantity, hypotheses, prior):
    right, wrong = (eb.audit(text, quantity, hypotheses, prior=prior) for text in (formula, f"{formula} + 1/10^9"))
    assert (right.status, wrong.status) == ("proved", "refuted")
    assert float(wrong.failure.value) - float(wrong.failure.true_value) == pytest.approx(1e-9, rel=1e-3)


@pytest.mark.parametrize("quantity", [each.name for each in QUANTITIES] + ["Cov(M(1), M(2))", "M(k)", "Pr(R = l)"])
def test_every_quantity_is_taken(quantity):
    failure = eb.audit(lambda: -1, quantity).failure
    model = failure.prior.given(failure.sample) if failure.sample else failure.prior
    indices = {name: x for name, x in failure.point.items() if not (failure.sample and name in "nj")}
    arguments = {"model": model} if isinstance(failure.prior, eb.Prior) else model._asdict()
    assert failure.true_value == eb.compute(quantity, **arguments, **indices)


def test_a_law_that_only_enumeration_has():
    """No draw falls in a new species or in an old one exactly when there is no draw."""
    assert eb.audit("binomial(0,m)", "Pr(R + L = l)", "l = 0", prior=HALF).status == "checked"


def test_a_function_is_tried_where_its_code_switches():
    assert (
        eb.audit(lambda theta, n, m: m * theta / (theta + n) + (m > 150), "L", prior="dirichlet").failure.point["m"]
        == 151
    )


def test_a_function_that_never_returns_is_stopped():
    def endless(m):
        while True:
            Fraction(m, 3)

    if sys.gettrace() is None:
        assert eb.audit(endless, "mean", seconds=Fraction(1, 5)).status == "undecided"
        assert sys.gettrace() is None


def test_long_numbers_print():
    for result in (eb.audit(f"{MEAN} + factorial(3000)", "mean"), eb.repair("m + factorial(3000)", "m")):
        assert all("(9131 digits)" in text for text in (repr(result), result._repr_html_()))
        assert len(json.dumps(result.as_dict())) > 9131


def test_the_command_takes_a_prior_and_lists_the_names(cli):
    formula = "m*(1 + j/2)/(1 + n)"
    assert cli("audit", formula, "-q", "L", "--alpha", "1/2", "--theta", 1).status == 0
    assert cli("audit", formula, "-q", "L", "--prior", "pitman-yor(1/2, 2)").status == 1
    text = "".join(cli("audit", "--help").out.split())
    assert all(name in text for name in ("symmetric-dirichlet", *(each.name for each in QUANTITIES)))
