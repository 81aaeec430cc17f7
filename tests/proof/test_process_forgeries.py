"""Model-written false certificates, aimed at each rule and field of version 3. All are sealed afresh."""

import json
from pathlib import Path

import pytest

import exactbnp as eb
from exactbnp.proof.kernel.checker import digest

STORED = json.loads((Path(__file__).parent / "certificates_v3.json").read_text())
MEAN_OF_L = STORED[0]
ZERO = {"rule": "zero", "then": []}


def checked(certificate, seconds=20):
    return eb.check(certificate | {"sha256": digest(certificate)}, seconds=seconds)


def own_v(*cases, head="V(n, j, alpha=alpha)"):
    return {"head": head, "integers": ["n", "j"], "cases": list(cases)}


def forged(lhs, rhs, proof, hypotheses=("1 <= j <= n",), **parts):
    claim = {"version": 3, "lhs": lhs, "rhs": rhs, "integers": ["m", "n", "j"], "hypotheses": list(hypotheses)}
    theory = {"sequences": [own_v("gibbs(n, j, alpha)")], "definitions": [], "lemmas": []}
    return claim | theory | {"discount": "alpha", "rule": [ZERO, ZERO], "proof": proof} | parts


def step(rule, *then, **fields):
    return {"rule": rule, **fields, "then": list(then)}


def total(plus="0", times="0", degree=1, guards=()):
    return {"degree": degree, "guards": list(guards), "plus": plus, "times": times}


def by_counts(lhs, rhs, *totals, **parts):
    """The verdict when each coefficient is said to be zero, whatever their number."""
    proofs = (step("counts", *[ZERO] * number, totals=list(totals)) for number in range(12))
    verdicts = (checked(forged(lhs, rhs, proof, **parts)) for proof in proofs)
    return next(verdict for verdict in verdicts if "number of subproofs" not in verdict.reason)


def test_stored_certificates_replay_and_cover_the_rules():
    assert [eb.check(certificate).status for certificate in STORED] == ["proved"] * len(STORED)
    text = json.dumps(STORED)
    assert all(part in text for part in ('"counts"', '"degree": 1', '"degree": 2', '"n = 0"', "Pr(", "Cov(", "D(k)"))


@pytest.mark.parametrize(
    ("lhs", "rhs", "totals"),
    [
        ("Sum(c(i), (i,1,n))", "j", [total("1")]),
        ("Sum(i*c(i), (i,-3,n+m))", "n", [total(times="1")]),
        ("c(1)*Sum(c(i), (i,1,n))", "j*c(1)", [total("1", degree=2, guards=["1 - size1"])]),
        ("c(n - j + 2)/0 + c(0)", "0", []),
        ("binomial(c(1), 2) + rf(c(2), 2)", "c(1)*(c(1) - 1)/2 + c(2)^2 + c(2)", []),
    ],
)
def test_the_same_steps_prove_what_is_true(lhs, rhs, totals):
    assert by_counts(lhs, rhs, *totals).status == "proved"


@pytest.mark.parametrize(
    ("lhs", "rhs", "totals", "reason"),
    [
        ("c(1)", "0", [], "do not cancel"),
        ("c(n - j + 1)", "0", [], "do not cancel"),
        ("c(1)^2", "c(1)", [], "do not cancel"),
        ("c(1)*c(2)", "c(1)^2", [], "do not cancel"),
        ("ff(c(1), 2)", "rf(c(1), 2)", [], "do not cancel"),
        ("Sum(c(i), (i,1,n))", "n", [total("1")], "do not cancel"),
        ("Sum(c(i), (i,2,n))", "j", [total("1")], "do not cancel"),
        ("Sum(c(i), (i,1,n-j))", "j", [total("1")], "do not cancel"),
        ("Sum(c(i), (i,1,n))^2", "Sum(c(i)^2, (i,1,n))", [], "do not cancel"),
        ("Sum(size1*c(i), (i,1,n))", "n", [total(times="1")], "do not cancel"),
        ("Sum(c(2*i), (i,1,n))", "Sum(c(i), (i,2,2*n))", [], "slope above 1"),
        ("Sum(c(i), (i,n+2,0))", "0", [], "reversed"),
        ("Sum(c(i), (i,1,m))/m", "Sum(c(i)/m, (i,1,m))", [], "sign"),
        ("c(1/2)", "0", [], "not affine"),
        ("c(c(1))", "0", [], "polynomial"),
        ("c(n + 1)/c(n + 1)", "0", [], "polynomial"),
        ("c(n + 1)^0", "0", [], "polynomial"),
        ("2^c(n + 1)", "0", [], "polynomial"),
        ("Product(c(i), (i,1,0))", "0", [], "polynomial"),
        ("(((c(1)^6)^6)^6)^6", "0", [], "small polynomial"),
        ("Sum(i^2*c(i), (i,1,n))", "n*m", [total(times="size1")], "depends on the size"),
        ("c(1)", "j", [total("1", guards=["1 - size1"])], "depends on the size"),
        ("Sum(c(i)^2, (i,1,n))", "j*c(1)", [total("c(1)")], "holds a count"),
        ("Sum(c(i), (i,1,n))/m", "j/m", [total("1/m")], "sign"),
        ("1", "0", [total("1", degree=0)], "no such degree"),
        ("1", "0", [total("1", degree=7)], "no such degree"),
        ("1", "0", [total("1") | {"degree": True}], "of type int"),
        ("1", "0", [total("1", guards=[0])], "must be text"),
        ("Sum(Pr(K = 0), (m,-1,-1))", "0", [], "infinite"),
        ("Sum(E(PowerSum(q)), (q,-n-m,-n-m))", "0", [], "infinite"),
        ("E(0*M(1/0))", "0", [], "may be zero"),
        ("Pr(K < 1/2)", "Pr(K < 1/2)", [], "not affine"),
        ("E(K)", "K", [], "do not cancel"),
        ("Var(\N{GREEK CAPITAL LETTER KAPPA})", "0", [], "look alike"),
        ("Sum(E(K), (n,1,1))", "E(K)", [], "no sum can run over it"),
        ("Sum(c(1), (j,1,1))", "c(1)", [], "no sum can run over it"),
        ("E(Sum(K, (K,1,1)))", "1", [], "no sum can run over it"),
        ("Sum(E(K), (alpha,0,0))", "E(K)", [], "no sum can run over it"),
        ("M(1)", "M(1)", [], "must stand inside"),
        ("E(2^K*D(0))", "E(2^K*D(0))", [], "beside a mass"),
    ],
)
def test_the_rule_for_counts_rejects(lhs, rhs, totals, reason):
    verdict = by_counts(lhs, rhs, *totals)
    assert verdict.status == "undecided"
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("lhs", "hypotheses", "reason"),
    [
        ("E(Old(1/0))", ["n = 0", "j = 0", "m >= 1"], "may be zero"),
        ("Sum(Pr(K >= 0), (m,0,0))", ["n = 0", "j = 0", "m >= 1"], "infinite"),
        ("Pr(K >= 0)", ["n = 0", "j = 0", "m = 0"], "it needs 1 <= j <= n"),
        ("j - n", ["n = 0", "m >= 1"], "it needs 1 <= j <= n"),
        ("E(Sum(New(k), (k,1,m))/m)", ["1 <= j <= n", "m = 0"], "may be zero"),
        ("c(1)", ["j > n"], "it needs 1 <= j <= n"),
        ("c(1)", ["1 <= j <= n", "c(1) = 1"], "do not cancel"),
    ],
)
def test_hypotheses_must_make_a_sample(lhs, hypotheses, reason):
    assert reason in by_counts(lhs, "0", hypotheses=hypotheses).reason


COUNTS = step("counts", ZERO, totals=[])
EARLIER = [{"times": "-1", "at": {"n": "n - 1"}, "over": []}]


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        (ZERO, "must come to the rule for counts"),
        (step("induct", COUNTS, uses=EARLIER), "must come to the rule for counts"),
        (step("change", COUNTS, variable="n", times=1, plus="1"), "must come to the rule for counts"),
        (step("widen", COUNTS, forms=[]), "must come to the rule for counts"),
        (step("cases", ZERO, ZERO, form="n - 1"), "must come to the rule for counts"),
        (step("rewrite", COUNTS, COUNTS, path=[], to="0"), "cannot be rewritten"),
        (step("rewrite", COUNTS, COUNTS, path=[0], to="n + c(0)"), "cannot be rewritten"),
        (step("rewrite", COUNTS, COUNTS, path=[0], to="n"), "the rules are"),
        (step("rewrite", ZERO, COUNTS, path=[0], to="n + 1"), "do not cancel"),
        (step("counts", COUNTS, totals=[]), "the rules are"),
        (step("counts", totals=[]), "number of subproofs"),
        (step("counts", ZERO), "with the fields totals"),
    ],
)
def test_only_three_rules_see_the_sample(proof, reason):
    assert reason in checked(forged("c(n)", "0", proof, ["j = 1", "n >= 1"])).reason


def test_a_lemma_knows_nothing_of_the_sample():
    statement = {"lhs": "c(n + 1)", "rhs": "0", "integers": ["n", "j"], "forms": ["j - 1", "n - j"]}
    lemma = {"name": "L", "statement": statement, "proof": step("counts", totals=[])}
    assert "the rules are" in by_counts("0", "0", lemmas=[lemma]).reason


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"discount": "2*alpha"}, "do not cancel"),
        ({"discount": "V(1, 1)"}, "do not cancel"),
        ({"discount": "alpha*m/m"}, "sign"),
        ({"discount": "alpha) + (0"}, "syntax error"),
        ({"discount": "K", "sequences": [own_v("gibbs(n, j, K)", head="V(n, j, K=K)")]}, "cannot be a parameter"),
        ({"sequences": []}, "do not cancel"),
        ({"sequences": [own_v("1")]}, "do not cancel"),
        ({"sequences": [own_v("2*gibbs(n, j, alpha)")]}, "do not cancel"),
        ({"sequences": [own_v("gibbs(n, j, alpha) if n <= 50")]}, "sign"),
        ({"sequences": [own_v("gibbs(n, j, alpha)", head="V(n, j, alpha)")]}, "takes 3 arguments"),
        ({"sequences": [own_v("gibbs(n, j, alpha)"), own_v("1", head="E(n, j)")]}, "no sequence can have that name"),
        ({"sequences": [own_v("gibbs(n, j, alpha)"), own_v("1", head="\u0395(n, j)")]}, "look alike"),
        ({"rule": []}, "two proofs"),
        ({"rule": [ZERO, COUNTS]}, "the rules are"),
        ({"integers": ["m", "j"]}, "n and j must be among the integers"),
        ({"version": 2}, "expected an object with the fields"),
    ],
)
def test_the_prior_must_obey_the_rule(parts, reason):
    assert by_counts("E(1)", "1").status == "proved"
    assert reason in by_counts("E(1)", "1", **parts).reason


@pytest.mark.parametrize(
    "parts",
    [
        {"lhs": "E(K)"},
        {"lhs": "E(L^2)"},
        {"rhs": "m*V(n + 1, j)/V(n, j)"},
        {"hypotheses": ["j <= n"]},
        {"hypotheses": ["n = 0", "j = 0", "m >= 1"]},
        {"integers": ["n", "j"]},
        {"lemmas": []},
        {"discount": "0"},
    ],
)
def test_a_true_proof_fits_no_other_claim(parts):
    assert checked(MEAN_OF_L).status == "proved"
    assert checked(MEAN_OF_L | parts).status == "undecided"


@pytest.mark.parametrize(("field", "reason"), [("definitions", "name is taken"), ("sequences", "checker's own")])
def test_the_weight_of_the_paths_cannot_be_declared_again(field, reason):
    nothing = {"head": "paths(m, l, r, alpha)", "integers": ["m", "l"], "cases": ["0"]}
    declared = [*forged("", "", ZERO)[field], nothing]
    assert reason in by_counts("Pr(K = 0)", "0", **{field: declared}).reason


def test_a_pole_of_the_discount_is_printed():
    prior = {"discount": "1/x", "sequences": [own_v("gibbs(n, j, 1/x)", head="V(n, j, x=x)")]}
    assert "x != 0" in by_counts("E(1)", "1", **prior).conditions


@pytest.mark.parametrize(
    ("lhs", "reason"),
    [
        ("E((" + "+".join(["R"] * 600) + ")*(" + "+".join(["(K+K+K+K)^4"] * 20) + "))", "600 terms"),
        ("E(R^7)", "from 1 to 6"),
        ("E(R^4*K^3)", "degree 6"),
        ("Var(" * 40 + "K" + ")" * 40, "size limit"),
    ],
    ids=["wide", "power", "degree", "deep"],
)
def test_a_statement_that_grows_when_written_out_is_rejected(lhs, reason):
    assert reason in checked(forged(lhs, "0", COUNTS)).reason
