"""Verdicts on known identities, on the pitfalls of symbolic summation, and on random claims."""

import json
import pickle

import proof_oracle as oracle
import pytest
from proof_generator import Generator
from proof_trials import TRIALS

import exactbnp as eb
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.prover import by_proof


@pytest.mark.parametrize("claim", oracle.CLAIMS, ids=lambda claim: claim["id"])
def test_known_claims_are_decided(claim):
    verdict = eb.prove(claim["lhs"], claim["rhs"], claim["integers"], claim["hypotheses"], seconds=60)
    assert verdict.status == ("proved" if claim["truth"] else "refuted"), verdict
    if claim["truth"]:
        assert oracle.flaw(claim) is None
        assert eb.check(json.loads(json.dumps(verdict.certificate))).status == "proved"
    else:
        assert oracle.is_genuine(claim, verdict)


@pytest.mark.parametrize(
    ("lhs", "rhs", "hypotheses"),
    [
        ("Sum((-1)^l*binomial(m,l), (l,0,m))", "0", "m >= 1"),
        ("Sum((-1)^l*binomial(m,l)*ff(l,7), (l,0,m))", "0", "m > 7"),
        ("Sum(binomial(m,l), (l,0,5))", "2^m", "m <= 5"),
        ("Sum(l, (l,3,m))", "m*(m+1)/2 - 3", "m >= 2"),
        ("m/m", "1", "m != 0"),
        ("binomial(m,k)", "m!/(k!*(m-k)!)", "0 <= k <= m"),
        ("binomial(m,k)", "0", "2*m < 2*k - 1"),
        ("binomial(m,k)", "1", "m == k"),
        ("Sum((-1)^l*binomial(m,l)*ff(l,7), (l,0,m))", "0", "m != 7"),
        ("Sum((-1)^l*binomial(m,l)*binomial(l,k), (l,0,m))", "0", "m != k"),
        ("Sum(l*binomial(m,l)*p^l*q^(m-l), (l,0,m))", "m*p", "p + q = 1"),
        ("Sum(grf(x,l,h)*S(m,l,0,0), (l,0,m))", "rf(x,m)", "h = 0"),
        ("binomial(x,m)", "1", "x = m"),
    ],
)
def test_a_hypothesis_makes_the_difference(lhs, rhs, hypotheses):
    assert eb.prove(lhs, rhs, ["m", "k"]).status != "proved"
    verdict = eb.prove(lhs, rhs, ["m", "k"], hypotheses)
    assert verdict.status == "proved"
    assert hypotheses in verdict.conditions


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        ("Sum(l*(l-1)*binomial(m,l), (l,2,m))", "m*(m-1)*2^(m-2)"),  # reversed at m = 0, but only over zeros
        ("gamma(a+m)/gamma(a)", "rf(a,m)"),
        ("Sum(binomial(m,l)*rf(1-h,l)*S(m-l,k+1,h,0), (l,0,m))", "S(m+1,k+2,h,0)"),
        ("Sum(binomial(m,l)*S(l,2,h,0)*rf(r,m-l), (l,0,m))", "S(m,2,h,r)"),
        ("Sum(grf(-3,l,h)*S(m,l,h,c), (l,0,m))", "rf(c-3,m)"),
        ("Sum((2*l+1)/((l^2+1)*(l^2+2*l+2)), (l,0,m))", "1 - 1/(m^2+2*m+2)"),
        ("Sum(m*binomial(k,m), (m,0,k)) + m", "k*2^(k-1) + m"),  # the index hides a variable
        ("Sum(l*Sum(1/t, (t,1,l)), (l,1,m))", "m*(m+1)/2*Sum(1/l, (l,1,m)) - m*(m-1)/4"),
        ("Sum(V(n,l)*S(m,l-k,h,r), (l,k,k+m))", "Sum(V(n,k+m-l)*S(m,m-l,h,r), (l,0,m))"),
        (
            "Sum(ff(l,k)*grf(x,l,h)*S(m,l,h,r), (l,0,m))",
            "rf(x/h,k)*Sum((-1)^(k-t)*binomial(k,t)*rf(x+r+t*h,m), (t,0,k))",
        ),
        ("S(m,k,h,r-h)", "S(m,k,h,r) - (k+1)*h*S(m,k+1,h,r)"),
        ("Sum(V(n,j+l)*c(l), (l,1,m+1))", "Sum(V(n,j+l+1)*c(l+1), (l,0,m))"),
    ],
)
def test_less_usual_claims_are_proved(lhs, rhs):
    assert eb.prove(lhs, rhs, ["m", "k"], seconds=60).status == "proved"


# The pitfall, the claim, and the first m at which it is false.
FALSE = [
    ("pole of the certificate", "Sum((-1)^l*binomial(m,l), (l,0,m))", "0", 0),
    ("pole at a later m", "Sum((-1)^l*binomial(m,l)*ff(l,7), (l,0,m))", "0", 7),
    ("root of the leading coefficient", "Sum(l*binomial(m,l)*rf(a,l)*rf(b,m-l), (l,0,m))", "m*rf(a+b,m)", 1),
    ("assumed boundary", "Sum(binomial(m,l), (l,0,5))", "2^m", 6),
    ("right telescoper, wrong range", "Sum(binomial(m,l-1)*rf(a,l-1)*rf(b,m-l+1), (l,1,m))", "rf(a+b,m)", 0),
    ("Gamma at zero", "rf(0,m)", "0", 0),
    ("Gamma at negative integers", "rf(-m,m)", "0", 0),
    ("product that crosses zero", "rf(-6,m)", "(-1)^m*ff(6,m) + binomial(m,7)", 7),
    ("base that is an integer at one point", "rf(m*a,m+1)", "m*a*rf(m*a+1,m) + 0^m", 0),
    ("a grid is not a proof", "Sum((1-binomial(l,40))*binomial(m,l), (l,0,m))", "2^m", 40),
    ("false at one far point", "binomial(0,m-700)", "0", 700),
    ("Stirling sum cut short", "Sum(grf(x,l,h)*S(m,l,h,r), (l,0,9))", "rf(x+r,m)", 10),
    ("Stirling recurrence at the corner", "S(m,0,h,r)", "(m-1+r)*S(m-1,0,h,r)", 0),
]


@pytest.mark.parametrize(("pitfall", "lhs", "rhs", "first"), FALSE, ids=[case[0] for case in FALSE])
def test_false_claims_get_their_smallest_counterexample(pitfall, lhs, rhs, first):
    verdict = eb.prove(lhs, rhs, ["m"], seconds=60)
    assert verdict.status == "refuted"
    assert verdict.counterexample["m"] == first
    assert oracle.is_genuine({"lhs": lhs, "rhs": rhs, "integers": ["m"], "hypotheses": []}, verdict)


UNDEFINED = [
    ("cancelling too early", "m/m", "1"),
    ("cancelling at a late point", "(m-57)/(m-57)", "1"),
    ("parameter that drops out", "m*a/(m*a)", "1"),
    ("zero times undefined", "0*factorial(m-1)", "0"),
    ("undefined to the power zero", "(1/m)^0", "1"),
    ("undefined beside a zero of S", "Sum(grf(x,l,h)*S(m,l,h,r)*(m+1-l)/(m+1-l), (l,0,m+1))", "rf(x+r,m)"),
    ("undefined beside an empty sum", "Sum(1, (l,1,m))/m", "1"),
    ("pole inside the range", "Sum(1/(l-3) - 1/(l-3), (l,0,m))", "0"),
    ("reversed limits", "Sum(l, (l,3,m))", "m*(m+1)/2 - 3"),
    ("negative length", "rf(1,m-2)*rf(m-1,2-m)", "1"),
    ("negative power of zero", "0^(m-1)", "0^(m-1)"),
    ("zero binomial in a denominator", "binomial(5,m)/binomial(5,m)", "1"),
]


@pytest.mark.parametrize(("pitfall", "lhs", "rhs"), UNDEFINED, ids=[case[0] for case in UNDEFINED])
def test_a_claim_that_is_undefined_somewhere_is_undecided(pitfall, lhs, rhs):
    verdict = eb.prove(lhs, rhs, ["m"])
    assert verdict.status == "undecided"
    assert "undefined" in verdict.reason


@pytest.mark.parametrize("case", FALSE + UNDEFINED, ids=lambda case: case[0])
def test_the_rules_alone_prove_no_pitfall(case):
    """Without the look at single points that comes first in `prove`."""
    assert by_proof(Claim(case[1], case[2], ("m",)), 1).status == "undecided"


def test_a_sum_of_partial_sums_needs_no_sign_inside_them():
    term = "t*grf(t + 1, t, t)"
    assert eb.prove(f"Sum(Sum({term}, (t,0,l)), (l,0,m))", f"Sum((m + 1 - t)*{term}, (t,0,m))")


def test_a_late_counterexample_is_found_on_the_line_of_a_hypothesis():
    verdict = eb.prove("Sum(binomial(m,l), (l,0,m))", "2^m + binomial(m, 90)", "k m", "m = 2*k", seconds=60)
    assert verdict.counterexample == {"k": 45, "m": 90}


def test_generic_is_not_all():
    verdict = eb.prove("Sum(l*grf(x,l,h)*S(m,l,h,r), (l,0,m))/rf(x+r,m)", "x/h*(rf(x+r+h,m)/rf(x+r,m) - 1)", ["m"])
    assert {"h != 0", "rf(r + x, m) != 0"} <= set(verdict.conditions)
    assert "rf(a, m - 1) is finite" in eb.prove("rf(a,m-1)*(a+m-1)", "rf(a,m)").conditions
    assert "l + x != 0 for l = 0..m" in eb.prove("Sum(1/(x+l), (l,0,m))", "Sum(1/(x+l-1), (l,1,m+1))").conditions


@pytest.mark.parametrize(
    ("lhs", "rhs", "reason"),
    [
        ("Product(1-q^l, (l,1,m+1))", "(1-q^(m+1))*Product(1-q^l, (l,1,m))", "q-analogues"),
        ("Sum(V(n+m,j+l)*S(m,l,alpha,n-j*alpha), (l,0,m))", "V(n,j)", "no recurrence"),
        ("V(m+1,1)", "(m+1-alpha)*V(m+2,1) + V(m+2,2)", "do not cancel"),
        ("Sum(1/2^l, (l,0,oo))", "2", "infinite"),
        ("(-1)^(2*n)", "1", "among the integers"),
        ("gamma(1/2)^2", "pi", "one small case"),
    ],
)
def test_a_failed_proof_is_not_a_refutation(lhs, rhs, reason):
    verdict = eb.prove(lhs, rhs, ["m"] if "m" in oracle.names_in(lhs) else [], seconds=60)
    assert (verdict.status, verdict.certificate, verdict.counterexample) == ("undecided", None, None)
    assert reason in verdict.reason


def test_an_abstract_v_is_refuted_only_by_a_real_prior():
    verdict = eb.prove("Sum(V(n+m,j+l)*S(m,l,alpha,n-j*alpha), (l,0,m-1))", "V(n,j)", ["m"])
    point = verdict.counterexample
    assert verdict.rhs_value == eb.PitmanYor(point["alpha"], 1).V(int(point["n"]), int(point["j"]))


def test_a_counterexample_meets_the_hypotheses_on_parameters():
    verdict = eb.prove("rf(a,m)", "a^m", ["m"], ["a < -3", "m > 4"])
    assert verdict.counterexample["a"] < -3
    assert verdict.counterexample["m"] == 5
    point = eb.prove("(a+b)^m", "c^m", ["m"], ["a + b == 1", "c == 2*a"]).counterexample
    assert (point["a"] + point["b"], point["c"]) == (1, 2 * point["a"])
    assert eb.prove("0^m", "0", ["m"], "m != 3").counterexample == {"m": 0}
    assert "substitute" in eb.prove("(a*b)^m", "1", ["m"], "a*b == 1").reason


def test_a_needless_exclusion_does_not_lose_the_proof():
    assert eb.prove("Sum(Sum(1/t, (t,1,l)), (l,1,m))", "(m+1)*Sum(1/l, (l,1,m)) - m", ["m"], "m != 7", seconds=60)


def test_a_claim_that_its_own_equation_makes_undefined_is_not_proved():
    assert "undefined" in eb.prove("Sum(x^l, (l,0,m))", "(1 - x^(m+1))/(1 - x)", ["m"], "x = 1").reason


def test_a_condition_is_given_once_however_it_is_spelled():
    assert eb.prove("1/rf(a+b, m+1)", "1/rf(b+a, 1+m)").conditions[1:] == ("rf(a + b, m + 1) != 0",)


@pytest.mark.parametrize("text", ["m\N{SUPERSCRIPT TWO}", "\N{VULGAR FRACTION ONE HALF}*m"])
def test_a_superscript_or_fraction_is_not_taken_for_a_name(text):
    with pytest.raises(eb.InputError, match="write powers with"):
        eb.prove(text, "m*m")


def test_contradictory_hypotheses_are_refused():
    with pytest.raises(eb.InputError, match="no integers"):
        eb.prove("m", "m + 1", ["m", "k"], ["m < k", "k < m"])


def test_a_search_out_of_time_is_undecided():
    verdict = eb.prove("Sum(binomial(m,l)^2, (l,0,m))", "binomial(2*m,m)", seconds=1e-6)
    assert verdict.status == "undecided"
    assert "took more than" in verdict.reason


def test_a_verdict_is_true_only_if_proved_and_pickles():
    proved, refuted = eb.prove("Sum(1, (l,1,m))", "m"), eb.prove("Sum(1, (l,0,m))", "m")
    assert proved
    assert not refuted
    assert [pickle.loads(pickle.dumps(verdict)) for verdict in (proved, refuted)] == [proved, refuted]


@pytest.mark.parametrize(("kind", "count"), [("prove", 50), ("derive", 10), ("sympy", 20), ("certificate", 4)])
def test_random_claims_get_no_wrong_answer(kind, count):
    statuses = []
    for seed in range(10**6, 10**6 + count):
        claim = Generator(seed).claim()
        _, status, wrong = TRIALS[kind](claim)
        assert not wrong, claim
        statuses.append(status)
    assert statuses.count("proved") + statuses.count("closed form") >= count / 4
