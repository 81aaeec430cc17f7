"""The checker, on stored, altered, forged and random certificates."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from proof_trials import is_falsely_accepted, mutants, sealed

import exactbnp as eb

STORED = json.loads((Path(__file__).parent / "certificates_v1.json").read_text())
STORED_2 = json.loads((Path(__file__).parent / "certificates_v2.json").read_text())
ZERO = {"rule": "zero", "then": []}


def forged(lhs, rhs, proof, hypotheses=()):
    claim = {"lhs": lhs, "rhs": rhs, "integers": ["m", "k"], "hypotheses": list(hypotheses)}
    return sealed({"version": 1, **claim, "proof": proof})


def step(rule, *then, **fields):
    return {"rule": rule, **fields, "then": list(then)}


@pytest.mark.parametrize(
    ("stored", "rules"),
    [
        (STORED, {"zero", "cases", "widen", "change", "induct", "telescope", "rewrite", "collapse", "reindex"}),
        (STORED_2, {"induct", "order", "cite", "using", "unfold", "swap"}),
    ],
    ids=["version 1", "version 2"],
)
def test_stored_certificates_cover_the_rules_of_their_version_and_replay(stored, rules):
    assert [eb.check(certificate).status for certificate in stored] == ["proved"] * len(stored)
    assert set(re.findall(r'"rule": "(\w+)"', json.dumps(stored))) >= rules


@pytest.mark.parametrize("certificate", STORED + STORED_2, ids=lambda certificate: certificate["lhs"][:40])
def test_a_changed_certificate_is_rejected_unless_it_is_still_a_proof(certificate):
    changed = [mutant for mutant in mutants(certificate) if json.dumps(mutant) != json.dumps(certificate)]
    chosen = changed[:: len(changed) // 20]
    # Some changes leave a valid proof, such as a stronger hypothesis. The digest catches those.
    survivors = {json.dumps(mutant): found for mutant in chosen if (found := is_falsely_accepted(mutant)) is not None}
    assert not any(survivors.values())
    assert not any(eb.check(json.loads(text)) for text in survivors)
    assert len(survivors) < len(chosen) / 3


def use(times, **back):
    return [{"times": times, "back": back}]


@pytest.mark.parametrize(
    ("lhs", "rhs", "proof", "reason"),
    [
        ("1", "0", step("induct", ZERO, uses=use("-1", m=1)), "steps out"),
        ("1", "0", step("induct", ZERO, uses=use("-1", m=0)), "step back"),
        ("1", "0", step("induct", ZERO, uses=use("-1", m=-1)), "step back"),
        ("1", "0", step("induct", ZERO, uses=use("-1")), "step back"),
        ("a", "a + 1", step("induct", ZERO, uses=use("-1", a=1)), "on integers"),
        ("1", "0", step("widen", step("induct", ZERO, uses=use("-1", m=1)), forms=[]), "have a start"),
        ("m", "0", step("cases", step("induct", ZERO, uses=use("-m/(m-1)", m=1)), ZERO, form="m-1"), "sign"),
        ("0^m", "0", step("widen", ZERO, forms=["m - 1"]), "misses a point"),
        ("0^m", "0", step("cases", ZERO, form="m - 1"), "number of subproofs"),
        ("0^m", "0", step("cases", ZERO, ZERO, form="m - 1/2"), "not affine"),
        ("(-1)^m", "1", step("change", ZERO, variable="m", times=1, plus="m"), "invertible"),
        ("(-1)^m", "1", step("change", ZERO, ZERO, variable="m", times=2, plus="0"), "do not cancel"),
        ("1", "0", step("change", variable="m", times=0, plus="0"), "no such change"),
        ("m/m", "1", step("rewrite", ZERO, ZERO, path=[1], to="0"), "do not cancel"),
        ("Sum(m, (m,0,k))", "m*(k+1)", step("rewrite", ZERO, ZERO, path=[0, 0], to="m"), "do not cancel"),
        ("Sum(1, (l,m+2,m))", "0", step("rewrite", ZERO, ZERO, path=[0], to="0"), "reversed"),
        (
            "Sum((-1)^l*binomial(m,l), (l,0,m))",
            "0",
            step("telescope", ZERO, index="l", lower="0", upper="m", antidifference="-l/m*(-1)^l*binomial(m,l)"),
            "sign",
        ),
        ("Sum(1, (l,1,m))", "2*m", step("collapse", ZERO, ZERO, path=[0], antidifference="2*l"), "do not cancel"),
        ("Sum(1, (l,m+2,m))", "-1", step("collapse", ZERO, ZERO, path=[0], antidifference="l"), "reversed"),
        ("m", "m", step("collapse", ZERO, ZERO, path=[0], antidifference="l"), "not a sum"),
        ("Sum(l, (l,0,m))", "0", step("reindex", ZERO, path=[], sign=0, plus="0"), "1 or -1"),
        ("Sum(l, (l,0,m))", "0", step("reindex", ZERO, path=[], sign=1, plus="-l"), "not in the claim"),
        ("Sum(l, (l,0,m))", "0", step("reindex", ZERO, path=[], sign=1, plus="1/2"), "not affine"),
        ("1", "1", step("telescope", ZERO, index="l", lower="0", upper="m", antidifference="z"), "not in the claim"),
    ],
)
def test_forged_proofs_are_rejected(lhs, rhs, proof, reason):
    verdict = eb.check(forged(lhs, rhs, proof))
    assert verdict.status == "undecided"
    assert reason in verdict.reason


def test_a_vacuous_claim_and_a_later_version_are_rejected():
    assert "no point" in eb.check(forged("1", "0", ZERO, ["m < 0"])).reason
    assert "versions 1 to 3 only" in eb.check(sealed(STORED[0] | {"version": 4})).reason


@pytest.mark.parametrize(
    "lhs",
    [
        "9^9^9",
        "(m+k+a+b+c+1)^3000",
        "rf(a+b+c,10^30)",
        "factorial(10^12)",
        "2^(10^9*m+10^9)",
        "S(10^6,500,a,b)",
        "rf(a,m+10^9)",
    ],
)
def test_a_huge_formula_is_rejected_not_computed(lhs):
    assert eb.check(forged(lhs, "0", ZERO), seconds=0.3).status == "undecided"


def test_a_chain_of_equations_does_not_blow_up():
    chain = [f"x{i} = " + "*".join([f"x{i + 1}"] * 20) for i in range(29)]
    assert "do not cancel" in eb.check(forged("m", "0", ZERO, chain)).reason


def test_a_deep_proof_is_rejected():
    proof = ZERO
    for _ in range(200):
        proof = step("widen", proof, forms=["m", "k"])
    assert "too deeply" in eb.check(forged("m", "m", proof)).reason


FORMULAS = st.sampled_from(["0", "1", "-1", "m", "m-1", "k-m", "l", "1/m", "-2", "2^l", "binomial(m,l)", "l-m", "-m"])
NAMES = st.sampled_from(["m", "k", "l"])


def steps(inner):
    def rule(name, count, **fields):
        return st.fixed_dictionaries(
            {"rule": st.just(name), "then": st.lists(inner, min_size=count, max_size=count), **fields}
        )

    uses = st.fixed_dictionaries({"times": FORMULAS, "back": st.dictionaries(NAMES, st.integers(-1, 2), max_size=2)})
    return st.one_of(
        rule("cases", 2, form=FORMULAS),
        rule("widen", 1, forms=st.lists(FORMULAS, max_size=2)),
        rule("change", 1, variable=NAMES, times=st.integers(0, 2), plus=FORMULAS),
        rule("induct", 1, uses=st.lists(uses, max_size=2)),
        rule("telescope", 1, index=NAMES, lower=FORMULAS, upper=FORMULAS, antidifference=FORMULAS),
        rule("collapse", 2, path=st.lists(st.integers(0, 1), max_size=2), antidifference=FORMULAS),
        rule("reindex", 1, path=st.lists(st.integers(0, 1), max_size=2), sign=st.integers(-1, 1), plus=FORMULAS),
        rule("rewrite", 2, path=st.lists(st.integers(-1, 2), max_size=3), to=FORMULAS),
    )


@given(st.recursive(st.just(ZERO), steps, max_leaves=6))
def test_random_proofs_prove_no_false_claim(proof):
    for lhs, rhs in [("0^m", "0"), ("m/m", "1"), ("Sum(binomial(m,l), (l,0,k))", "2^m"), ("m", "0")]:
        assert eb.check(forged(lhs, rhs, proof)).status == "undecided"


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["rule", "then", "form", "uses"]), inner),
)


@given(st.sampled_from(sorted(STORED[0])), JSON)
def test_any_json_in_any_field_gives_a_verdict(field, value):
    if json.dumps(value) != json.dumps(STORED[0][field]):
        assert eb.check(STORED[0] | {field: value}).status == "undecided"


def test_the_checker_loads_neither_the_search_nor_sympy():
    code = (
        "import json, sys; from exactbnp.proof.kernel.checker import check; assert check(json.load(sys.stdin));"
        "print(*(name for name in sys.modules if name.startswith(('exactbnp.proof.', 'sympy'))))"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], input=json.dumps(STORED[0]), capture_output=True, text=True, check=True
    )
    assert all(name.startswith("exactbnp.proof.kernel") for name in run.stdout.split())
