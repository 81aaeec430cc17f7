"""What is returned is what was checked, names read as what they are, and every limit holds."""

import pickle

import pytest
import sympy
from gmpy2 import mpq
from mpmath import mp
from proof_trials import derivation_is_wrong

import exactbnp as eb
from exactbnp.proof import sympy_output
from exactbnp.proof.kernel.checker import digest
from exactbnp.proof.kernel.parser import parse

ROW = "Sum(binomial(m,l),(l,0,m))"


@pytest.mark.parametrize(
    "text",
    [
        f"{ROW}/binomial(-2,m)",
        f"{ROW}*binomial(-1,m)",
        "Sum(binomial(-3,l)*binomial(-2,m-l),(l,0,m))",
        "Sum((-1)^l*binomial(-2,l),(l,0,m))*binomial(-1-1,m+1)",
        "Sum((-1)^l*binomial(m,l),(l,0,m))*binomial(-4,m)",
        f"{ROW}*rgamma(3-m)*rf(-2,m)*0^m",
        "Sum(binomial(-2,l)*binomial(m,l)^2,(l,0,m))",
        "Sum((-1)^l*binomial(k,l),(l,0,m))",
    ],
)
def test_a_derived_formula_has_the_values_of_the_sum(text):
    result = eb.derive(text)
    assert result.status != "undecided"
    assert "zoo" not in f"{result} {result.steps}"
    assert not derivation_is_wrong({"lhs": text, "integers": ["k", "m"], "hypotheses": []}, result)
    assert pickle.loads(pickle.dumps(result.closed_form)) == result.closed_form


def test_a_formula_that_sympy_changes_is_not_returned(monkeypatch):
    monkeypatch.setitem(sympy_output.HEADS, "rf", sympy.ff)
    with pytest.raises(eb.UndecidedError):
        sympy_output.checked_sympy(parse("rf(x, m)"), integers=["m"])
    assert eb.derive("Sum(binomial(m,l)*rf(a,l)*rf(b,m-l), (l,0,m))").closed_form is None


def as_mpf(value):
    exact = value if isinstance(value, mpq) else value.lower
    return mp.mpf(int(exact.numerator)) / int(exact.denominator)


def certificate(lhs, rhs, proof, integers=("m",)):
    content = {"version": 1, "lhs": lhs, "rhs": rhs, "integers": list(integers), "hypotheses": [], "proof": proof}
    return content | {"sha256": digest(content)}


ZERO = {"rule": "zero", "then": []}


@pytest.mark.parametrize(
    "index",
    [
        *("a\u3164", "a\u115f", "a\u1160", "a\uffa0", "\u3164"),  # invisible
        *("\u0430", "\uff41", "\U0001d44e", "\xaa"),  # drawn like a
        *("a\u01c3", "a\u4e00b", "a\u02bc", "a\u141fb", "\u05d0", "a\u0661"),  # like a!, a-b, a', a/b; right to left
    ],
    ids=ascii,
)
def test_no_name_passes_for_something_else(index):
    lhs = f"Sum(a, ({index}, 1, 2))"
    assert eb.check(certificate(lhs, "2*a", ZERO)).status == "undecided"
    with pytest.raises(eb.InputError):
        eb.prove(lhs, "2*a")


def test_names_that_look_alike_are_refused_and_others_are_not():
    for first, second in ("\xb5\u03bc", "\u212aK", "\u2126\u03a9", "o\u03bf"):
        with pytest.raises(eb.InputError, match="look alike"):
            eb.prove(first, second)
        assert eb.prove(f"{first} + {first}", f"2*{first}")
    assert eb.prove("\u2113*\u03d5*x\u2081*\u7a2e", "l*\u03c6").status == "refuted"


@pytest.mark.parametrize(
    ("lhs", "rhs", "gap"),
    [
        ("gamma(1/3 + m)", "rf(1/3, m)", lambda: mp.gamma(mp.mpf(1) / 3) - 1),
        ("2^(1/2)", "1414213562373095048801688724/10^27", lambda: mp.sqrt(2) - mp.mpf("1.414213562373095048801688724")),
        ("factorial(m + 1/2)", "gamma(1/2)", lambda: -mp.sqrt(mp.pi) / 2),
    ],
)
def test_values_that_are_not_fractions_refute_by_balls(lhs, rhs, gap):
    verdict = eb.prove(lhs, rhs, ["m"])
    assert verdict.counterexample == {"m": 0}
    assert str(verdict.lhs_value) != str(verdict.rhs_value)
    with mp.workdps(60):
        assert mp.almosteq(as_mpf(verdict.lhs_value) - as_mpf(verdict.rhs_value), gap(), 1e-9, 0)


@pytest.mark.parametrize("letters", [("theta", "alpha"), ("a", "b"), ("alpha", "sigma")])
def test_a_refutation_does_not_depend_on_the_letters(letters):
    claim = "gamma({0}+{1}+m)/gamma({0}+m)".format(*letters), "rf({0}+{1},m)/rf({0},m)".format(*letters)
    assert eb.prove(*claim).status == eb.prove(*claim, hypotheses=f"0 < {letters[1]} < 1").status == "refuted"


@pytest.mark.parametrize(("lhs", "rhs"), [("gamma(1/3)*gamma(2/3)*3^(1/2)", "2*gamma(1/2)^2"), ("4^(1/2)", "2")])
def test_equal_values_are_not_refuted_by_balls(lhs, rhs):
    assert eb.prove(lhs, rhs).status == "undecided"


@pytest.mark.parametrize(
    "step",
    [
        {"rule": "change", "variable": "m", "times": 1, "plus": "k - k + k - k"},
        {"rule": "induct", "uses": [{"times": "1", "back": {"m": 1}}] * 12},
        {"rule": "reindex", "path": [], "sign": 1, "plus": "m"},
    ],
    ids=lambda step: step["rule"],
)
def test_a_certificate_that_grows_is_rejected(step):
    proof = ZERO
    for i in range(60):
        doubling = {"rule": "change", "variable": "mk"[i % 2], "times": 1, "plus": "+".join("km"[i % 2] * 3)}
        proof = step | {"then": [doubling | {"then": [proof]}]}
    proof = {"rule": "cases", "form": "m - 1000", "then": [proof, ZERO]}
    verdict = eb.check(certificate("Sum(m*k, (l,0,m))", "0", proof, "mk"), seconds=60)
    assert verdict.status == "undecided"
    assert "took more" not in verdict.reason


def test_a_number_too_long_for_json_is_rejected():
    content = certificate("m", "m", ZERO)
    for field in ({"version": 10**5000}, {"proof": {"rule": "rewrite", "path": [10**5000], "to": "0", "then": []}}):
        assert eb.check(content | field).status == "undecided"


@pytest.mark.parametrize("text", ["Sum(factorial(2000),(l,0,m))", "Sum(l,(l,0,m))*10^999*10^999*10^999*10^999*10^999"])
def test_long_numbers_print(text, cli):
    for form in ("table", "json", "latex"):
        assert cli("derive", text, "--format", form).status in (0, 3)
        assert cli("prove", text, "1", "--format", form).status == 1
    assert repr(eb.repair(text, "1", seconds=1)).startswith("refuted")
