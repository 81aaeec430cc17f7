"""Formulas are from Cerquetti's note on the discovery probability, by its equation numbers."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.special
import sympy

import exactbnp as eb

WITHIN = "1 <= k <= m"
OLD_7 = "Sum(c_i*binomial(m,k-i)*rf(theta+n-i+alpha,m-k+i)*rf(i-alpha,k+1-i)/rf(theta+n,m+1), (i,1,k))"
NEW_7 = "(theta+j*alpha)/(theta+n)*binomial(m,k)*rf(1-alpha,k)*rf(theta+alpha+n,m-k)/rf(theta+n+1,m)"
OLD_6 = (
    "Sum(c(i)*binomial(m,k-i)*rf(i-alpha,k-i+1)"
    "*Sum(V(n+m+1,j+l)/V(n,j)*S(m-k+i,l,alpha,n-j*alpha-i+alpha), (l,0,m-k+i)), (i,1,k))"
)
REMARK_2 = "rf(1-alpha,k)*binomial(m,k)*Sum(V(n+m+1,j+l)/V(n,j)*C(m-k,l-1,alpha,-(n-j*alpha))/alpha^(l-1), (l,1,m-k))"
FRONT = "rf(1-alpha,k)*binomial(m,k)/rf(theta+n,m+1)"
SHORT_SUM = f"{FRONT}*Sum(grf(theta+j*alpha,l,alpha)*S(m-k,l-1,alpha,n-j*alpha), (l,1,m-k))"
SUBTRACTED = f"{FRONT}*((theta+j*alpha)*rf(theta+n+alpha,m-k) - grf(theta+j*alpha,m-k+1,alpha))"
LAW = "V(n+m,j+l)/V(n,j)*S(m,l,alpha,n-j*alpha)"
MEAN = "(j+theta/alpha)*(rf(theta+n+alpha,m)/rf(theta+n,m) - 1)"
MOMENT = "rf(j+theta/alpha,s)*Sum((-1)^(s-i)*binomial(s,i)*rf(theta+n+i*alpha,m)/rf(theta+n,m), (i,0,s))"

alpha, theta, n, j, m, k, i = sympy.symbols("alpha theta n j m k i")
REMARK_5 = sympy.rf(1 - alpha, k) * sympy.binomial(m, k)
GENERAL_GAP = REMARK_5 * eb.GibbsV(n + m + 1, j + m - k + 1) / eb.GibbsV(n, j)
PITMAN_YOR_GAP = REMARK_5 * eb.GeneralizedRising(theta + j * alpha, m - k + 1, alpha) / sympy.rf(theta + n, m + 1)


def all_check(certificates):
    return certificates and all(eb.check(json.loads(json.dumps(one))).status == "proved" for one in certificates)


@pytest.mark.parametrize(
    ("formula", "quantity", "kind", "gap"),
    [
        (REMARK_2, "discovery-new", "limit", GENERAL_GAP),
        (f"{OLD_6} + {REMARK_2}", "discovery", "limit", GENERAL_GAP),
        (SHORT_SUM, "discovery-new", "limit", PITMAN_YOR_GAP),
        (f"{OLD_7} + {SUBTRACTED}", "discovery", "term", PITMAN_YOR_GAP),
    ],
    ids=["general", "general whole", "pitman-yor", "pitman-yor whole"],
)
def test_the_missing_term_of_2012_is_found(formula, quantity, kind, gap):
    result = eb.audit(formula, quantity, WITHIN)
    failure, (repair,) = result.failure, result.repairs
    assert (result.status, bool(result), repair.kind) == ("refuted", False, kind)
    assert (failure.prior, failure.point) == (eb.PitmanYor("1/2", 1), {"n": 1, "j": 1, "m": 1, "k": 1})
    assert failure.true_value - failure.value == Fraction(1, 8)
    assert result.discrepancy == gap
    assert all_check([*repair.certificates, *result.discrepancy_certificates])
    statement = "E(D(k))" if quantity == "discovery" else "E(NewMass(k))"
    (proof,), (of_the_gap,) = repair.certificates, result.discrepancy_certificates
    assert (proof["lhs"], proof["rhs"], repair.rhs) == (statement, repair.lhs, statement)
    assert of_the_gap["lhs"].startswith(f"{statement} - (")
    assert eb.audit(repair.lhs, quantity, WITHIN).status == "proved"


@pytest.mark.parametrize(
    ("formula", "quantity", "hypotheses", "prior"),
    [
        (f"{OLD_7} + {NEW_7}", "discovery", (), None),
        (OLD_7.replace("(i,1,k)", "(i,1,n)").replace("c_i", "c[i]"), "discovery-old", (), None),
        (
            "Sum(c(k-t)*binomial(m,t)*rf(theta+n-k+t+alpha,m-t)*rf(k-t-alpha,t+1), (t,0,k-1))/rf(theta+n,m+1)",
            "discovery-old",
            (),
            None,
        ),
        ("c_k*(k-sigma)*V(n+1,j)/V(n,j)", "discovery", ["m = 0", "k >= 1"], None),
        ("c1*(1-alpha)/(theta+n)", "discovery", ["m = 0", "k = 1"], None),
        (LAW, "law", (), None),
        (LAW, "law", (), "gnedin"),
        (LAW, "law", (), [eb.SymmetricDirichlet(-2, 3)]),
        ("theta^k*S(m,k,0,n)/rf(theta+n,m)", "law", (), eb.Dirichlet),
        (MEAN, "mean", (), None),
        (MEAN, "moment", "s = 1", None),
        (
            "(j+theta/alpha)*(gamma(theta+n+alpha+m)*gamma(theta+n)/gamma(theta+n+alpha)/gamma(theta+n+m)-1)",
            "mean",
            (),
            None,
        ),
        ("Sum(theta*(n+i)/(theta+n+i)^2, (i,0,m-1))", "variance", "alpha = 0", None),
        (MOMENT, "factorial-moment", "s = 2", None),
        ("1 - Sum(c_i*(i-alpha), (i,1,n))/(theta+n)", "discovery", ["m = 0", "k = 0"], None),
        ("j - Sum(c(K)*rf(theta+n-K+alpha,m), (K,1,n))/rf(theta+n,m)", "R", (), None),
        ("Sum(j*V(n,j)*S(n,j,alpha), (j,1,n))", "expected-species", (), None),
        (f"Sum({LAW.replace('+l', '+t').replace(',l,', ',t,')}, (t,0,l))", "new-species-cdf", (), None),
        ("binomial(m,l)*rf(theta,l)*rf(n,m-l)/rf(theta+n,m)", "Pr(L = l)", (), eb.Dirichlet(2)),
    ],
)
def test_true_formulas_are_proved(formula, quantity, hypotheses, prior):
    result = eb.audit(formula, quantity, hypotheses, prior=prior)
    (certificate,) = result.certificates
    assert (result.status, certificate["lhs"].split("(")[0] in ("E", "Var", "Pr")) == ("proved", True)
    assert all_check([certificate])


def test_each_listed_prior_has_its_certificate():
    priors = [eb.PitmanYor("1/2", 1), eb.Dirichlet(3), eb.PitmanYor("1/3", 4000)]
    result = eb.audit("m*(theta+j*alpha)/(theta+n+1)", "L", prior=priors)
    proofs = result.repairs[0].certificates
    assert [each["lhs"] for each in proofs] == ["E(L)"] * 3
    assert ("theta = 1" in proofs[0]["hypotheses"], "theta = 3" in proofs[1]["hypotheses"]) == (True, True)
    assert (len(result.discrepancy_certificates), all_check([*proofs, *result.discrepancy_certificates])) == (3, True)
    assert (result.discrepancy - m * (theta + j * alpha) / (theta + n) / (theta + n + 1)).cancel() == 0


def test_before_any_data_the_claim_has_m_individuals_and_the_result_has_n():
    result = eb.audit("Sum(V(n,m)*S(n,m,alpha), (m,1,j-1))", "species-cdf", "j <= n")
    certificate = result.repairs[0].certificate
    assert (certificate["lhs"], "n = 0" in certificate["hypotheses"]) == ("Pr(K <= l)", True)
    assert result.discrepancy == eb.GibbsV(n, j) * eb.stirling(n, j, alpha)
    assert "n + theta != 0" in eb.audit("V(n,n)*(n + theta)/(n + theta)", "Pr(K = l)", "l = n").conditions


def test_without_a_repair_the_discrepancy_is_derived():
    result = eb.audit("m^3*theta/n + 7", "L", prior="dirichlet")
    assert (result.repairs, all_check(result.discrepancy_certificates)) == ((), True)
    assert (result.discrepancy - m * theta / (theta + n) + m**3 * theta / n + 7).cancel() == 0


def test_a_stray_term_that_the_prover_cannot_take_is_still_the_discrepancy():
    result = eb.audit(f"{MEAN} + 2^c(1)", "mean")
    assert result.discrepancy == -(2 ** sympy.Function("c")(1))
    assert result.discrepancy_certificates == result.repairs[0].certificates


def test_agreement_without_a_proof_says_so():
    """One draw falls in an old species with this chance, and the law of R has no proofs."""
    result = eb.audit("(n-j*alpha)/(theta+n)", "Pr(R = l)", ["m = 1", "l = 1"])
    assert (result.status, result.certificates, "K and L only" in result.notes[-1]) == ("checked", (), True)
    assert f"checked on {result.cases} cases" in repr(result)


def test_a_pole_at_special_parameters_is_reported():
    result = eb.audit(MEAN, "mean")
    assert "alpha != 0" in result.conditions
    assert "alpha=0" in result.notes[0]


@pytest.mark.parametrize(
    ("formula", "quantity", "kind", "words"),
    [
        (LAW.replace("n-j*alpha", "j*alpha-n"), "law", "sign", "should be S(m, l, alpha, -j*alpha + n)"),
        (LAW.replace("j+l", "j+l+1"), "law", "index", "should be V(n + m, j + l)"),
        (f"{LAW}*(-1)^(m-l)", "law", "sign", "should be"),
        (LAW.replace("S(m,l,alpha,n-j*alpha)", "C(m,l,alpha,j*alpha-n)"), "law", "sign", "/alpha^l"),
        (OLD_7.replace("k+1-i", "k-i"), "discovery-old", "index", "should be rf(i - alpha, k - i + 1)"),
        (OLD_7.replace("(i,1,k)", "(i,2,k)"), "discovery-old", "limit", "from 1 to k,"),
        (OLD_7.replace("c_i", "c(i+1)"), "discovery-old", "index", "should be c(i)"),
        (MEAN.replace("rf(theta+n,m)", "ff(theta+n,m)"), "mean", "sign", "should be rf(theta + n, m)"),
        (MEAN.replace("n+alpha", "n"), "mean", "index", "should be rf(theta + n + alpha, m)"),
        ("Sum(theta/(theta+n+i), (i,0,m-1))", "mean", "range", "alpha = 0"),
        ("(theta+j*alpha)*rf(theta+alpha+n,m)/rf(theta+n,m+1)", "discovery", "range", "k = 0"),
    ],
)
def test_other_slips_are_repaired(formula, quantity, kind, words):
    repair = eb.audit(formula, quantity).repairs[0]
    assert repair.kind == kind
    assert words in repair.description
    assert all_check(repair.certificates)


def test_the_discrepancy_may_hold_counts():
    gap = eb.audit(OLD_7.replace("(i,1,k)", "(i,1,k-1)"), "discovery-old").discrepancy
    term = sympy.Function("c")(k) * (k - alpha) * sympy.rf(theta + n - k + alpha, m) / sympy.rf(theta + n, m + 1)
    assert gap == term
    assert (k - alpha - 1) in eb.audit(OLD_7.replace("k+1-i", "k-i"), "discovery-old").discrepancy.function.args


def test_a_pitman_yor_formula_is_not_passed_for_every_prior():
    """Under Pitman-Yor, theta = V(2, 2) / V(2, 1) - alpha."""
    formula = "(theta+j*alpha)/(theta+n)".replace("theta", "(V(2,2)/V(2,1) - alpha)")
    assert eb.audit(formula, "discovery", ["m = 0", "k = 0"], prior="pitman-yor")
    result = eb.audit(formula, "discovery", ["m = 0", "k = 0"])
    assert isinstance(result.failure.prior, eb.Gnedin | eb.Mixture | eb.Gibbs)


def test_errors_beyond_the_usual_cases_never_pass():
    assert eb.audit(f"{LAW}*(1 - binomial(m,20))", "law").failure.point["m"] in (20, 21)
    assert eb.audit(f"{MEAN}*(1 - binomial(m,90))", "mean").failure.point["m"] == 90
    assert eb.audit(f"{MEAN}*(1 + ff(n-1,20))", "mean").failure.sample.n > 20
    assert eb.audit(OLD_7.replace("(i,1,k)", "(i,1,10)"), "discovery-old").failure.sample.n == 11


@pytest.mark.parametrize(
    ("factor", "status"),
    [
        ("m/m", "undecided"),
        ("(j-30)/(j-30)", "undecided"),
        ("gamma(alpha+1)", "refuted"),
        ("(2^alpha/2^alpha + 10^(-200))", "refuted"),
        ("2^alpha/2^alpha", "approximate"),
    ],
)
def test_a_formula_without_an_exact_value_is_not_called_exact(factor, status):
    assert eb.audit(f"{MEAN}*{factor}", "mean").status == status


def test_running_out_of_time_is_undecided():
    result = eb.audit(LAW, "law", seconds=1e-6)
    assert (result.status, "limit" in result.notes[0]) == ("undecided", True)


def test_sympy_formulas_keep_the_users_symbols_and_assumptions():
    sigma, size = sympy.Symbol("sigma"), sympy.Symbol("k", integer=True, positive=True)
    counts, V = sympy.IndexedBase("c"), sympy.Function("V")
    right = counts[size] * (size - sigma) * V(n + 1, j) / V(n, j)
    assert eb.audit(right, "discovery", sympy.Eq(m, 0)).status == "proved"
    wrong = eb.audit(right.subs(sigma, -sigma), "discovery", sympy.Eq(m, 0))
    assert wrong.discrepancy.free_symbols & {sigma, alpha} == {sigma}
    published = eb.Gibbs(alpha, eb.GibbsV).given(eb.SymbolicSample(n, j)).flp_discovery(m, k)
    assert eb.audit(published, "discovery", WITHIN).discrepancy == GENERAL_GAP


def rising(x, count):
    return math.prod(x + t for t in range(count))


def test_exact_functions():
    def right(alpha, V, c, n, j, k, verbose=False):
        return c[k] * (k - alpha) * V(n + 1, j) / V(n, j)

    assert eb.audit(right, "discovery-old", "m = 0").status == "checked"
    off = eb.audit(
        lambda alpha, V, c, n, j, k: right(alpha, V, c, n, j, k) + Fraction(1, 10**40), "discovery-old", "m = 0"
    )
    assert off.status == "refuted"
    published = eb.audit(lambda prior, sample, m, k: prior.given(sample).flp_discovery(m, k), "discovery").failure
    assert (published.value, published.true_value) == (Fraction(1, 8), Fraction(1, 4))


def by_logarithms(alpha, theta, n, j, m):
    logs = scipy.special.gammaln([theta + n + alpha + m, theta + n, theta + n + alpha, theta + n + m])
    return (j + theta / alpha) * np.expm1(logs @ [1, 1, -1, -1])


def cancelled(x, m):
    """Zero, as the difference of order m + 1 of a polynomial of degree m; but not in floats once m is large."""
    return sum((-1) ** t * math.comb(m + 1, t) * (t + x / (1 + x)) ** m for t in range(m + 2)) / 10**4


def in_floats(alpha, theta, n, j, m):
    return float((j + theta / alpha) * (rising(theta + n + alpha, m) / rising(theta + n, m) - 1))


@pytest.mark.parametrize(
    ("function", "status"),
    [
        (by_logarithms, "approximate"),
        (in_floats, "approximate"),
        (lambda alpha, theta, n, j, m: Fraction(in_floats(alpha, theta, n, j, m)), "approximate"),
        (lambda alpha, theta, n, j, m: in_floats(alpha, theta, n, j, m) * (1 + 1e-6), "undecided"),
        (lambda alpha, theta, n, j, m: in_floats(alpha, theta, n + 1, j, m), "refuted"),
        (lambda alpha, theta, n, j, m: in_floats(alpha, theta, n, j, m) + math.comb(m, 13), "undecided"),
        (lambda alpha, theta, n, j, m: in_floats(alpha, theta, n, j, m) + cancelled(float(theta), m), "approximate"),
        (lambda theta: math.nan, "undecided"),
    ],
)
def test_floats_are_neither_failed_for_rounding_nor_passed_as_exact(function, status):
    assert eb.audit(function, "mean", "alpha > 0").status == status


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("m", "median"), {}, "must be one of discovery"),
        (("m*omega", "mean"), {}, "omega has no meaning"),
        (("m*theta", "mean"), {"prior": "gibbs"}, "theta has no meaning"),
        (("m*theta", "mean"), {"prior": eb.Gnedin("1/2")}, "theta has no meaning"),
        (("c(1)", "species-law"), {}, "c has no meaning"),
        (("V(n, k)", "stirling"), {}, "V has no meaning"),
        (("n", "stirling"), {"prior": "gibbs"}, "takes no prior"),
        (("m", "K/L"), {}, "divides by a random number"),
        (("m", "Pr(D(1) = l)"), {}, "needs a count"),
        (("m", "mean"), {"prior": 3}, "must be one of pitman-yor"),
        (("m +* 2", "mean"), {}, "position 4"),
        (("__import__('os')", "mean"), {}, "unknown function"),
        (("m", "mean", "alpha > 1"), {}, "no case was found"),
        (("V(10^9, 1)", "mean"), {}, "past the limit"),
        ((None, "mean"), {}, "expected a formula"),
        ((lambda size: 1, "mean"), {}, "size has no meaning"),
        ((lambda m: "1", "mean"), {}, "must return a number"),
        ((lambda m: [][m], "mean"), {}, "IndexError"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(eb.InputError, match=message):
        eb.audit(*arguments, **options)


def test_the_command(cli, tmp_path):
    outcome = cli("audit", REMARK_2, "-q", "discovery-new", "--assume", WITHIN, "--format", "json")
    report = json.loads(outcome.out)
    assert (outcome.status, report["value"], report["true_value"]) == (1, "0", "1/8")
    assert all_check(report["repairs"][0]["certificates"])
    assert cli("audit", OLD_7, "-q", "discovery-old", "--certificate", tmp_path / "p.json").status == 0
    assert [cli("check", path).status for path in sorted(tmp_path.iterdir())] == [0]
    assert cli("audit", f"{MEAN}*m/m", "-q", "mean", "--format", "latex").status == 3
    assert cli("audit", "m").status == cli("audit", "m", "m", "-q", "mean").status == 2


def test_the_discrepancy_of_the_2012_formula_has_no_pole_at_alpha_0():
    alpha, theta, n, j, m, k = sympy.symbols("alpha theta n j m k")
    published = eb.PitmanYor(alpha, theta).given(eb.SymbolicSample(n, j)).flp_discovery(m, k)
    result = eb.audit(published, "discovery", "1 <= k <= m", seconds=60)
    assert result.discrepancy.subs(alpha, 0).subs({theta: 1, n: 1, j: 1, m: 1, k: 1}) == sympy.Rational(1, 6)


@pytest.mark.parametrize(
    ("formula", "quantity", "options"),
    [
        (sympy.harmonic(n), "expected-species", {"prior": eb.Dirichlet(1)}),
        ("theta*(digamma(theta+n) - digamma(theta))", "expected-species", {"prior": "dirichlet"}),
        ("theta^j*stirling(n, j, kind=1)/rf(theta,n)", "species-law", {"prior": "dirichlet"}),
        (sympy.Product(theta + i * alpha, (i, 1, j - 1)) / sympy.rf(theta + 1, n - 1), "V", {}),
        (eb.Gnedin(*sympy.symbols("gamma zeta")).V(n, j), "V", {}),
        ("1 - (n - j*alpha)*V(n+1,j)/V(n,j)", "D(0)", {"hypotheses": "m = 0"}),
        (
            "P(n)",
            "expected-species",
            {"prior": "dirichlet", "sequences": "P(0) = 0; P(n+1) = P(n) + theta/(theta+n)"},
        ),
    ],
)
def test_the_language_is_the_provers(formula, quantity, options):
    result = eb.audit(formula, quantity, **options)
    assert result.status == "proved"
    assert all_check(result.certificates)


def test_the_meaning_of_v_is_in_the_certificate():
    """Under Pitman-Yor, V(2, 1) = 1 / (1 + theta)."""
    (certificate,) = eb.audit("V(n,j)*V(2,1)*(1 + theta)", "V").certificates
    assert "V(2, 1)" in certificate["rhs"]
    assert not eb.check(certificate | {"sequences": []})


def test_a_sequence_is_tried_where_its_rule_changes():
    assert eb.audit(f"{MEAN} + W(m)", "mean", sequences="W(130) = 1").failure.point["m"] == 130
