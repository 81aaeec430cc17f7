"""Built-in sequences, a user's own, the V of a prior, and the identities of the field that use them."""

import itertools
import json
import re

import proof_oracle as oracle
import pytest
import sympy
from gmpy2 import mpq
from proof_trials import arguments, sealed
from sympy.functions.combinatorial.numbers import stirling

import exactbnp as eb
from exactbnp.families import all_families
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.sequences import BUILT_IN, Declaration
from exactbnp.proof.kernel.theory import Theory
from exactbnp.proof.prover import certificate
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.proof.search.edges import learn_zeros
from exactbnp.proof.search.strategy import Search

FUNCTIONS = Theory().functions
LAW = "Sum(V(n,k)*S(n,k,alpha), (k,1,n))"
ONE_STEP = ("V(n,j)", "(n - j*alpha)*V(n+1,j) + V(n+1,j+1)")


def grid(function):
    generic = {name: mpq(3 + i * i, 7 + 4 * i) for i, name in enumerate(function.arguments)}
    integers = function.declaration.integers
    for values in itertools.product(range(-2, 6), repeat=len(integers)):
        yield generic | dict(zip(integers, map(mpq, values), strict=True))


def call_of(function):
    return f"{function.declaration.name}({', '.join(function.arguments)})"


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if FUNCTIONS[name].cases and name != "QuadraticProduct"])
def test_a_declaration_gives_the_values_of_an_independent_formula(name):
    function = FUNCTIONS[name]
    call = ex.call(name, *map(ex.Symbol, function.arguments))
    for point in grid(function):
        expected = oracle.value(call_of(function), point)
        try:
            assert Evaluator().value(call, point) == expected, point
        except Undefined:
            assert expected is None, point
        except NotExact:
            assert name in ("digamma", "trigamma")


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if FUNCTIONS[name].facts])
def test_each_fact_holds_for_the_independent_formula(name):
    function = FUNCTIONS[name]
    for fact in function.facts:
        points = [p for p in grid(function) if all(oracle.value(show(guard), p) >= 0 for guard in fact.guards)]
        pairs = [(oracle.value(call_of(function), p), oracle.value(show(fact.value), p)) for p in points]
        assert any(left is not None for left, _ in pairs)
        assert all(left == right for left, right in pairs)


@pytest.mark.parametrize("name", ["hsu_shiue", "eulerian"])
def test_each_fact_of_a_triangle_is_proved_from_its_cases_alone(name):
    function, original = FUNCTIONS[name], BUILT_IN[name]

    def renamed(text):
        return re.sub(rf"\b{name}\b", "T", text)

    copy = Declaration(renamed(original.head), original.integers, tuple(map(renamed, original.cases)))
    claim, search = Claim("0", "0", (), (), (copy,)), Search()
    goal, proof = claim.goal(), {"rule": "zero", "then": []}
    learn_zeros(search, goal)
    sides = [(renamed(call_of(function)), renamed(show(fact.value))) for fact in function.facts]
    for (lhs, rhs), fact in zip(sides, function.facts, strict=True):
        lemma = search.library.lemma(goal, lhs, rhs, original.integers, list(map(show, fact.guards)))
        search.library.equations["T"] += [] if fact.calls else [lemma]
        proof = {"rule": "using", "lemmas": [lemma], "then": [proof]}
    written = certificate(claim, proof, search)
    assert eb.check(written)
    assert set(sides) <= {(each["statement"]["lhs"], each["statement"]["rhs"]) for each in written["lemmas"]}


# One for each move of the search that few claims need, and a share of the rest. benchmarks/identities.py runs them all.
RARE = ("common_v_gibbs", "common_v_sum", "gibbs_discoveries", "fuss_convolution", "bell_against_cycles")
SOME = [claim for i, claim in enumerate(oracle.FIELD_CLAIMS) if i % 9 == 0 or claim["id"] in RARE]


@pytest.mark.parametrize("claim", SOME, ids=lambda claim: claim["id"])
def test_an_identity_of_the_field_is_proved_with_true_lemmas(claim):
    assert oracle.flaw(claim, small=True) is None
    verdict = eb.prove(claim["lhs"], claim["rhs"], **arguments(claim), seconds=60)
    assert verdict.status == "proved", verdict
    assert oracle.false_lemma(verdict.certificate) is None


CHINESE_RESTAURANT = "p(0,0) = 1; p(n+1,k) = (p(n,k)*(n-k*alpha) + p(n,k-1)*(theta+(k-1)*alpha))/(theta+n)"


@pytest.mark.parametrize(
    ("lhs", "rhs", "sequences"),
    [
        ("Sum(T(n,k)*grf(x-1,k,-2),(k,0,n))", "x^n", "T(0,0) = 1; T(n+1,k) = T(n,k-1)+(2*k+1)*T(n,k)"),
        ("Sum(E(n,k),(k,0,n))", "grf(1,n,2)", "E(0,0) = 1; E(n+1,k) = (k+1)*E(n,k)+(2*n+1-k)*E(n,k-1)"),
        ("p(n,k)", "grf(theta,k,alpha)*S(n,k,alpha)/rf(theta,n)", CHINESE_RESTAURANT),
        ("Sum(k*p(n,k),(k,0,n))", "theta/alpha*(rf(theta+alpha,n)/rf(theta,n)-1)", CHINESE_RESTAURANT),
        ("P(n+2)*P(n)-P(n+1)^2", "-(-1)^n", "P(0) = 0; P(1) = 1; P(n+2) = 2*P(n+1)+P(n)"),
        ("b(n)", "bell(n)", "b(0) = 1; b(n+1) = Sum(binomial(n,k)*b(k),(k,0,n))"),
        ("1/P(n)", "1/rf(theta,n)", "P(0) = 1; P(n+1) = (theta+n)*P(n)"),
        ("Sum(k/P(k+1),(k,0,n))", "1-1/P(n+1)", "P(0) = 1; P(n+1) = (n+1)*P(n)"),
        ("T(n,k)", "S(n,k,a)", "T(0,0) = 1; T(n+1,k) = T(n,k-1)+(n-k*a)*T(n,k)"),
        ("T(n,k)", "binomial(n,k)", "T(n,0) = 1; T(n+1,k+1) = T(n,k)+T(n,k+1)"),
    ],
)
def test_a_sequence_of_the_users_own(lhs, rhs, sequences):
    verdict = eb.prove(lhs, rhs, sequences=sequences, seconds=60)
    assert eb.check(json.loads(json.dumps(verdict.certificate))).conditions == verdict.conditions
    assert any(line.startswith(sequences[:2]) and line.endswith("0 otherwise") for line in verdict.conditions)
    claim = {"lhs": lhs, "rhs": rhs, "integers": verdict.claim.integers, "hypotheses": [], "sequences": sequences}
    assert oracle.flaw(claim, small=True) is None
    claim["rhs"] += " + binomial(n, 6)"
    assert oracle.is_genuine(claim, eb.prove(lhs, claim["rhs"], sequences=sequences))


def test_a_sequence_that_reaches_zero_is_no_divisor():
    assert not eb.prove("P(n)/P(n)", "1", sequences="P(0) = 1; P(n+1) = (n-300)*P(n)", seconds=1)


def test_a_sequence_in_sympy():
    (n, k), f = sympy.symbols("n k", integer=True, nonnegative=True), sympy.Function("f")
    equations = [sympy.Eq(f(0), 0), sympy.Eq(f(1), 1), sympy.Eq(f(n + 2), f(n + 1) + f(n))]
    assert eb.prove(sympy.Sum(f(k), (k, 0, n)), sympy.fibonacci(n + 2) - 1, sequences=equations)


@pytest.mark.parametrize(
    ("sequences", "message"),
    [
        ("T(n) = T(n+1)", "nearer to an end"),
        ("T(0) = 1; T(n+1) = T(n)/(n-2)", "may be zero"),
        ("T = 3", "equations such as"),
        ("T(0) = 1; T(n,k) = 2", "number of arguments"),
        ("T(n) = 1; S(n) = 1", "taken"),
        ("T(n) + 1", "expected '='"),
    ],
)
def test_a_sequence_that_is_not_well_defined_is_bad_input(sequences, message):
    with pytest.raises(eb.InputError, match=message):
        eb.prove("T(n)", "1", sequences=sequences)


def test_v_is_free_unless_a_prior_is_named():
    assert "prior=" in eb.prove(*ONE_STEP, hypotheses="1 <= j <= n").reason
    assert eb.prove(*ONE_STEP, hypotheses="1 <= j <= n", prior="gibbs")
    assert "only where" in eb.prove(*ONE_STEP, prior="gibbs").reason
    assert eb.prove(*ONE_STEP, prior="pitman-yor").status == "undecided"


def test_what_holds_for_one_family_is_refuted_for_all_priors():
    mean = "Sum(k*V(2,k)*S(2,k,alpha), (k,1,2))", "1 + (1 + alpha)/2"
    assert eb.prove(*mean, prior=eb.PitmanYor(sympy.Symbol("alpha"), 1))
    verdict = eb.prove(*mean, prior="gibbs")
    assert "mixture" in verdict.reason
    assert oracle.is_genuine({"lhs": mean[0], "rhs": mean[1], "integers": [], "hypotheses": []}, verdict)


@pytest.mark.parametrize("family", all_families(), ids=lambda family: family.name)
def test_every_family_and_one_of_its_priors_has_a_law_that_sums_to_one(family):
    prior = family.make(*family.examples[0])
    for given in (family.name, family.make, prior):
        assert eb.check(eb.prove(LAW, "1", hypotheses="n >= 1", prior=given, seconds=60).certificate)
    verdict = eb.prove("V(n+1,j+1)", "V(n,j)", hypotheses="1 <= j <= n", prior=prior, seconds=60)
    n, j = (verdict.counterexample[name] for name in "nj")
    assert float(verdict.lhs_value) == pytest.approx(float(prior.V(n + 1, j + 1, digits=20)))


def test_the_certificate_carries_v_and_stands_or_falls_with_it():
    proved = eb.prove(LAW, "1", hypotheses="n >= 1", prior="pitman-yor").certificate
    assert "rf(theta + 1, n - 1)" in str(eb.check(proved))
    assert not eb.check(sealed(json.loads(json.dumps(proved).replace("rf(theta + 1, n - 1)", "rf(theta, n - 1)"))))


def test_a_counterexample_is_a_prior_of_the_family():
    point = eb.prove("V(2,2)", "V(2,1)", prior="gnedin").counterexample
    assert eb.Gnedin(point["gamma"], point["zeta"]).V(2, 2) != eb.Gnedin(point["gamma"], point["zeta"]).V(2, 1)


def test_a_hypothesis_may_speak_of_v():
    assert eb.prove("V(n,1)/V(n,1)", "1", hypotheses=["n >= 1", "V(n,1) != 0"], prior="pitman-yor")


def test_sympys_own_numbers_and_a_priors_own_v_are_read():
    n, k = sympy.symbols("n k", integer=True, nonnegative=True)
    x, gamma, zeta = sympy.symbols("x gamma zeta")
    assert eb.prove(sympy.Sum(eb.Stirling2(n, k), (k, 0, n)), sympy.bell(n))
    assert eb.prove(sympy.Sum(sympy.harmonic(k), (k, 0, n)), (n + 1) * (sympy.harmonic(n + 1) - 1))
    assert eb.prove(sympy.Sum(1 / (x + k), (k, 0, n)), sympy.digamma(x + n + 1) - sympy.digamma(x))
    assert eb.prove(sympy.bernoulli(n + 1, x + 1) - sympy.bernoulli(n + 1, x), (n + 1) * x**n)
    assert eb.prove(sympy.Sum(eb.Gnedin(gamma, zeta).V(n + 1, k) * eb.StirlingS(n + 1, k, -1, 0), (k, 1, n + 1)), 1)
    for options in ({}, {"kind": 1}, {"kind": 1, "signed": True}):
        written = "".join(f", {name}={value}" for name, value in options.items())
        assert eb.prove(f"stirling(7, 4{written})", stirling(7, 4, **options))


@pytest.mark.parametrize(
    ("formula", "conditions"),
    [
        ("1/a + 1/a^2 + 1/(2*a)", ["a != 0"]),
        ("1/rf(a, m) + 1/rf(a, m + 1) + 1/a", ["rf(a, m + 1) != 0"]),
        ("Sum(1/(a + l), (l,0,m)) + 1/rf(a, m + 2)", ["rf(a, m + 2) != 0"]),
        ("1/rf(a, m) + 1/a", ["rf(a, m) != 0", "a != 0"]),
        ("1/rf(a, m) + 1/grf(a, m, 2)", ["rf(a, m) != 0", "grf(a, m, 2) != 0"]),
        ("1/rf(a, m + 1) + 1/(a + 1/2)", ["rf(a, m + 1) != 0", "a + 1/2 != 0"]),
        ("Sum(1/(a + 2*l), (l,0,m + 1)) + 1/(a + 1)", ["a + 2*l != 0 for l = 0..m + 1", "a + 1 != 0"]),
        ("digamma(a + m) - digamma(a) + 1/rf(a, m) + gamma(a + 1)", ["digamma(a) is finite"]),
        ("factorial(a) + 1/a + 1/rf(a + 1, m)", ["factorial(a) is finite", "a != 0"]),
        ("gamma(a + m) + 1/rf(a, m + 1)", ["gamma(a + m) is finite", "rf(a, m + 1) != 0"]),
        ("gamma(a) + 1/ff(a, m) + gamma(-a)", ["gamma(a) is finite", "ff(a, m) != 0", "gamma(-a) is finite"]),
    ],
)
def test_a_condition_is_dropped_only_if_another_implies_it(formula, conditions):
    found = eb.prove(formula, formula, "m").conditions[1:]
    assert sorted(map(sorted, found)) == sorted(map(sorted, conditions)), found


def test_the_poles_of_a_priors_v_are_said_once():
    formula = "V(m + 1, 1) + Sum(V(m + 2, l), (l,1,m))"
    assert eb.prove(formula, formula, prior="dirichlet").conditions[3:] == ("rf(theta + 1, m + 1) != 0",)


@pytest.mark.parametrize(
    ("lhs", "rhs", "reason"),
    [
        ("harmonic(n) <= n", "1", "inequalities"),
        (sympy.Symbol("n") > 0, True, "inequalities"),
        ("Sum(x^k/k!, (k,0,oo))", "1", "infinite sums"),
        ("Product(1 - q^(2*i), (i,1,n))", "Product(1 - q^i, (i,1,n))*Product(1 + q^i, (i,1,n))", "q-analogues"),
    ],
)
def test_what_is_out_of_scope_is_undecided_with_that_reason(lhs, rhs, reason):
    assert reason in eb.prove(lhs, rhs).reason
