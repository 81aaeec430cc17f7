"""Model-written false certificates, aimed at each rule of version 2, at lemmas and at declarations."""

import re

import pytest

import exactbnp as eb
from exactbnp.proof.kernel.checker import digest

ZERO = {"rule": "zero", "then": []}
GIBBS = {"head": "V(n, j, alpha=alpha)", "integers": ["n", "j"], "cases": ["gibbs(n, j, alpha)"]}


def checked(lhs, rhs, proof=ZERO, hypotheses=(), **parts):
    certificate = {"version": 2, "lhs": lhs, "rhs": rhs, "integers": ["m", "k"], "hypotheses": list(hypotheses)}
    certificate |= {"sequences": [], "definitions": [], "lemmas": [], "proof": proof} | parts
    return eb.check(certificate | {"sha256": digest(certificate)}, seconds=5)


def assert_rejected(verdict, reason):
    assert verdict.status == "undecided"
    assert reason in verdict.reason


def step(rule, *then, **fields):
    return {"rule": rule, **fields, "then": list(then) or [ZERO]}


def use(times="-1", over=(), **at):
    return {"times": times, "at": at, "over": list(over)}


def induct(**fields):
    return step("induct", uses=[use(**fields)])


def cite(name="L", **fields):
    return step("cite", lemma=name, use=use(**fields))


def lemma(lhs, rhs, integers=(), forms=(), proof=ZERO, name="L"):
    statement = {"lhs": lhs, "rhs": rhs, "integers": list(integers), "forms": list(forms)}
    return {"name": name, "statement": statement, "proof": proof}


def declared(head, *cases, integers=("n",)):
    return {"head": head, "integers": list(integers), "cases": list(cases)}


def above(form, proof):
    """The proof where form >= 0. The other case comes second, so the forged step is what fails."""
    return step("cases", proof, ZERO, form=form)


@pytest.mark.parametrize(
    ("lhs", "rhs", "proof", "reason"),
    [
        ("1", "0", induct(), "step back"),
        ("1", "0", induct(m="m + 1"), "step back"),
        ("1", "0", induct(m="k", k="m"), "step back"),
        ("1", "0", above("m - 1", induct(m="m - 1", k="k + 1")), "step back"),
        ("1", "0", above("m - 1", induct(m="m/2")), "not affine"),
        ("a", "a + 1", induct(a="a - 1"), "step back"),
        ("1", "0", induct(z="0"), "not in the statement"),
        ("1", "0", induct(times="-1/(m+1)", m="l", over=("l", "0", "m")), "step back"),
        ("1", "0", induct(m="l", over=("l", "-1", "m - 1")), "steps out"),
        ("1", "0", induct(times="1", m="l", over=("l", "m + 1", "m - 1")), "reversed"),
        ("1", "0", induct(over=("m", "0", "m - 1")), "hides a name"),
        ("1", "0", induct(m="l", over=("l", "0")), "two limits"),
        ("1", "0", step("order", induct(m="m + 1"), measure="-m"), "have a start"),
        ("1", "0", step("order", induct(k="k + 1"), measure="m - k"), "have a start"),
        ("1", "0", step("order", induct(k="k + 1"), measure="m"), "step back"),
        ("1", "0", step("order", induct(m="m - 1"), measure="m"), "steps out"),
        ("a", "0", step("order", induct(a="a - 1"), measure="a"), "not affine"),
        # The cases below a new order are all that it may assume.
        ("0^m", "0", above("m - 1", step("order", induct(m="m - 1"), measure="m")), "steps out"),
        ("Sum(l, (t,0,l), (l,0,m))", "0", step("swap", path=[], outer=["0", "m"], inner=["0", "m"]), "differ"),
        ("Sum(l, (t,0,l), (l,0,m))", "0", step("swap", path=[], outer=["0", "m"], inner=["t+1", "m"]), "differ"),
        ("Sum(l, (t,0,l), (l,0,m))", "0", step("swap", path=[], outer=["0", "m+2"], inner=["t", "m"]), "sign"),
        ("Sum(l, (t,0,l), (l,0,m))", "0", step("swap", path=[], outer=["0", "l"], inner=["t", "m"]), "not in the"),
        ("Sum(1, (t,l+2,l), (l,0,m))", "0", step("swap", path=[], outer=["1", "0"], inner=["1", "0"]), "reversed"),
        ("Sum(l, (l,0,m))", "0", step("swap", path=[], outer=["0", "m"], inner=["0", "m"]), "not a sum"),
        (
            "Sum(Product(2,(t,0,k)),(l,0,m))",
            "0",
            step("swap", path=[], outer=["0", "k"], inner=["0", "m"]),
            "not a sum",
        ),
        ("Product(2, (l,1,m))", "2*m", step("collapse", ZERO, ZERO, path=[0], antidifference="2*l"), "not a sum"),
        ("harmonic(m - 1)", "0", above("-m", step("unfold", path=[])), "infinite"),
        ("stirling2(m, k) + hsu_shiue(m, k, 1, 1)", "0", step("unfold", path=[1]), "sign"),
        ("V(m, k)", "0", step("unfold", path=[]), "no definition"),
        ("gibbs(m, k, a)", "0", step("unfold", path=[]), "no definition"),
        ("rf(a, m)", "0", step("unfold", path=[]), "not a declared function"),
        ("1", "0", cite(), "before it is proved"),
        ("1", "0", step("using", lemmas=["L"]), "before it is proved"),
    ],
)
def test_a_rule_is_misused(lhs, rhs, proof, reason):
    assert_rejected(checked(lhs, rhs, proof), reason)


@pytest.mark.parametrize(
    ("lhs", "rhs", "reason"),
    [
        ("stirling2(m, k)/stirling2(m, k)", "1", "may be zero"),
        ("fibonacci(m)/fibonacci(m)", "1", "may be zero"),
        ("0*harmonic(m - 1)", "0", "sign"),
        ("0*digamma(m)", "0", "sign"),
        ("0*bell(-1 - m)", "0", "infinite"),
        ("0*catalan(-1 - m)", "0", "infinite"),
        ("0*stirling2(m/2, k)", "0", "not affine"),
        ("0*fibonacci(a)", "0", "not affine"),
        ("stirling2(m, 0)", "0", "do not cancel"),
        ("eulerian(m, m)", "0", "do not cancel"),
        ("stirling2(m - 1, m - 1)", "1", "do not cancel"),
        ("stirling2(m, k)", "k*stirling2(m - 1, k) + stirling2(m - 1, k - 1)", "do not cancel"),
        ("V(m + 1, 1)", "(m + 1 - alpha)*V(m + 2, 1) + V(m + 2, 2)", "do not cancel"),
        ("gibbs(m, 1, a)", "(m - a)*gibbs(m + 1, 1, a) + gibbs(m + 1, 2, a)", "do not cancel"),
        ("gibbs(m + 1, 0, a)", "(m + 1)*gibbs(m + 2, 0, a) + gibbs(m + 2, 1, a)", "do not cancel"),
        ("gibbs(m + 1, 1, b)", "(m + 1 - a)*gibbs(m + 2, 1, a) + gibbs(m + 2, 2, a)", "do not cancel"),
        ("Product(i - 3, (i,0,m))/Product(i - 3, (i,0,m))", "1", "sign"),
        ("Product(i^2 - 9, (i,0,m))/Product(i^2 - 9, (i,0,m))", "1", "sign"),
        ("0*Product(1/(i^2 - k), (i,0,m))", "0", "sign"),
        ("Product(i^2 - k, (i,0,m))/Product(i^2 - k, (i,0,m))", "1", "discriminant"),
        ("gamma2(m, 9)/gamma2(m, 9)", "1", "square"),
        ("gamma2(m + a, a^2)/gamma2(m + a, a^2)", "1", "square"),
        ("gamma2(m, 0)/gamma2(m, 0)", "1", "square"),
        ("Product(2, (i,m+2,m))", "1", "reversed"),
        ("Product(i^3 + 2, (i,0,m))", "1", "degree"),
        # Ranges that the region does not order must not meet.
        ("Sum(2^l, (l,0,m))", "Sum(2^l, (l,0,k))", "do not cancel"),
        ("Sum(2^l, (l,0,m)) + Sum(2^l, (l,0,k + 1))", "Sum(2^l, (l,0,m + 1)) + Sum(2^l, (l,0,k))", "do not cancel"),
        ("Sum(Sum(t - l, (t,0,l)), (l,0,m))", "0", "nested"),
        ("Sum(Product(i + l + a, (i,0,k)), (l,0,m))", "Sum(Product(2*l + a, (i,0,k)), (l,0,m))", "do not cancel"),
    ],
)
def test_the_normal_form_assumes_nothing_of_a_sequence_or_a_product(lhs, rhs, reason):
    assert_rejected(checked(lhs, rhs), reason)


ONE_FROM_ONE_ON = lemma("0^n", "0", ["n"], ["n - 1"])
CANCELLED = lemma("x/x", "1")
ROW_ZERO = lemma("hsu_shiue(n, k, a, b, r)", "0^k", ["n", "k"], ["n", "-n", "k", "-k"])


@pytest.mark.parametrize(
    ("lhs", "rhs", "lemmas", "proof", "reason"),
    [
        ("1", "0", [lemma("1", "0", proof=cite())], cite(), "before it is proved"),
        ("1", "0", [lemma("1", "0", proof=cite("M")), lemma("1", "0", proof=cite(), name="M")], cite(), "before it"),
        ("1", "1", [lemma("1", "0")], ZERO, "do not cancel"),
        ("1", "1", [lemma("1", "1"), lemma("2", "2")], ZERO, "one name"),
        ("1", "0", [lemma("1", "0", ["n"], proof=induct(n="n - 1"))], cite(n="m"), "have a start"),
        ("1", "0", [lemma("1", "0", ["n"], ["n", "-n - 1"])], cite(n="m"), "steps out"),
        ("1", "0", [lemma("1", "0", ["n"], ["2*n - 1", "1 - 2*n"])], cite(n="1/2"), "not affine"),
        ("0^m", "0", [ONE_FROM_ONE_ON], cite(n="m"), "steps out"),
        ("0^m", "0", [lemma("0^m", "0", ["m"], ["m - 1"])], cite(), "steps out"),
        ("(-1)^m", "1", [lemma("(-1)^(2*n)", "1", ["n"])], cite(n="m/2"), "not affine"),
        ("m/m", "1", [CANCELLED], cite(x="m"), "sign"),
        ("1", "0", [lemma("0^x", "0")], cite(x="0"), "not affine"),
        ("1", "0", [lemma("0", "0", forms=["x"])], cite(), "not in the claim"),
        ("1", "1", [lemma("m!/m!", "1", ["m"])], ZERO, "sign"),
        # The index of the lemma's sum must not capture the k that is put in.
        ("Sum(l,(l,0,m))", "(m+1)*k", [lemma("Sum(x,(k,0,m))", "Sum(x,(l,0,m))", ["m"], ["m"])], cite(x="k"), "cancel"),
        ("stirling2(m, k)", "1", [ROW_ZERO], step("using", lemmas=["L"]), "do not cancel"),
        ("1", "0", [CANCELLED], step("using", lemmas=["L"]), "value of a function"),
        ("fibonacci(m)", "1", [lemma("fibonacci(1)", "1")], step("using", lemmas=["L"]), "value of a function"),
        ("1", "0", [lemma("eulerian(n, n)", "0", ["n"], ["n-1"])], step("using", lemmas=["L"]), "value of a function"),
        ("1", "0", [lemma("V(n, j)", "V(n, j)*(-1)^(2*n)", ["n"])], step("using", lemmas=["L"]), "other integers"),
    ],
)
def test_a_lemma_is_misused(lhs, rhs, lemmas, proof, reason):
    assert_rejected(checked(lhs, rhs, proof, lemmas=lemmas), reason)


@pytest.mark.parametrize(
    ("lhs", "rhs", "at", "reason"),
    [
        # At m - 1 the goal holds for generic a only: each of these values of a is a pole of it.
        ("0^m*a/a", "0^m", "0", "zero"),
        ("0^m*gamma(a)*rgamma(a)", "0^m", "-m", "infinite"),
        ("0^m*rf(a, -1)*(a - 1)", "0^m", "1", "zero"),
        ("0^m*T(m, a)", "0^m*T(m, a)", "-1", "pole"),
        ("0*a", "0", "V(1, 1)", "not a rational"),
        ("0*a", "0", "1/(m - m)", "zero"),
    ],
)
def test_an_induction_does_not_move_a_parameter_onto_a_pole(lhs, rhs, at, reason):
    harmonic = declared("T(n, x)", "T(n - 1, x) + 1/(x + n) if n >= 1")
    assert checked(lhs, rhs, above("m - 1", induct(m="m - 1", a="a + 1")), sequences=[harmonic])
    assert_rejected(checked(lhs, rhs, above("m - 1", induct(m="m - 1", a=at)), sequences=[harmonic]), reason)


def test_an_induction_does_not_carry_a_hypothesis_to_a_moved_parameter():
    """a^m = 1 holds at a = 1 and m = 0. With a moved freely, 2^m = 1 would follow."""
    proof = above("m - 1", induct(times="-2", m="m - 1", a="a + 1"))
    assert_rejected(checked("(2*a)^m", "1", proof, ["a = 1"]), "do not cancel")
    assert_rejected(checked("a^m", "1", above("m - 1", induct(times="-a", m="m - 1")), ["a > 0"]), "do not cancel")


def test_a_lemma_is_no_equation_at_a_pole_of_its_value():
    function = declared("T(n, x)", "Sum(x^l, (l,0,n-1))")
    closing = step("collapse", ZERO, ZERO, path=[0], antidifference="x^l/(x - 1)")
    geometric = lemma("T(n, x)", "(x^n - 1)/(x - 1)", ["n"], ["n"], step("unfold", closing, path=[0]))
    parts = {"proof": step("using", lemmas=["L"]), "lemmas": [geometric], "sequences": [function]}
    assert checked("T(m, 2)", "2^m - 1", **parts)
    assert_rejected(checked("T(m, 1)", "0", **parts), "do not cancel")
    assert_rejected(checked("T(m, k)*(k - 1)", "k^m - 1", **parts), "sign")


@pytest.mark.parametrize(
    "sequences",
    [
        [declared("T0(n)", "n^2"), *(declared(f"T{i + 1}(n)", f"T{i}(T{i}(n))") for i in range(9))],
        [declared("T9(n)", "2 if n <= 0", "T9(n - 1)^2 + T9(n - 2)")],
    ],
    ids=["abbreviations", "recurrence"],
)
def test_declarations_that_grow_are_stopped(sequences):
    certificate = {"version": 2, "lhs": "T9(900)", "rhs": "0", "integers": [], "hypotheses": [], "proof": ZERO}
    certificate |= {"sequences": sequences, "definitions": [], "lemmas": [], "sha256": ""}
    assert re.search("took more|size limit|too many terms", eb.check(certificate, seconds=0.2).reason)


def test_those_lemmas_serve_where_they_hold():
    assert checked("0^m", "0", cite(n="m"), ["m >= 1"], lemmas=[ONE_FROM_ONE_ON])
    assert checked("m/m", "1", cite(x="m"), ["m >= 1"], lemmas=[CANCELLED])


@pytest.mark.parametrize("field", ["sequences", "definitions"])
@pytest.mark.parametrize(
    ("declaration", "reason"),
    [
        (declared("T(n)", "T(n) + 1"), "nearer to an end"),
        (declared("T(n)", "T(n - 1) + 1"), "nearer to an end"),
        (declared("T(n)", "T(n + 1) + 1 if n >= 0"), "nearer to an end"),
        (declared("T(n)", "T(n - 1) + 1 if n >= 1", "T(n + 1)"), "nearer to an end"),
        (declared("T(n)", "1 if n = 0", "T(n - 1)"), "nearer to an end"),
        (declared("T(n)", "1 + Sum(T(l), (l,0,n)) if n >= 0"), "nearer to an end"),
        (declared("T(n)", "1 + Sum(T(l), (l,n+1,n-1)) if n >= 0"), "reversed"),
        (declared("T(n)", "1 + Sum(T(n), (n,0,n-1)) if n >= 0"), "hides a name"),
        (declared("T(n)", "1 + T(T(n - 1)) if n >= 1"), "not a rational"),
        (declared("T(n, j)", "T(n-1, j+1) if n >= 1", "1 + T(n+1, j-1) if j >= 1", integers="nj"), "nearer to an end"),
        (declared("T(n, x)", "1 + T(n, x - 1)"), "nearer to an end"),
        (declared("T(n, x)", "1 if x >= 0"), "not affine"),
        (declared("T(n)", "T(n - 1) if n + (T(n + 1) - T(n + 1))^1 >= 1"), "not affine"),
        (declared("T(n)", "1 if n + (1/V(n, 1) - 1/V(n, 1))^1 >= 1"), "not affine"),
        (declared("T(n, x)", "T(n - 1, x) if n + x/x >= 2"), "not affine"),
        (declared("T(n)", "T(n - 1)/(n - 3) if n >= 1"), "zero"),
        (declared("T(n)", "1/T(n - 1) if n >= 1"), "may be zero"),
        (declared("T(n, x)", "T(n - 1, 0) + 1/x if n >= 1"), "pole"),
        (declared("T(n, x, y)", "T(n - 1, x, x) + 1/(x - y) if n >= 1"), "pole"),
        (declared("T(n)", "m"), "not an argument"),
        (declared("T(n)", "U(n)"), "unknown function"),
        (declared("T(n)", "1", "anything at all"), "always applies"),
        (declared("T(n, n)", "n"), "distinct"),
        (declared("T(n, x=1x)", "n"), "a default"),
        (declared("T(n) = 1; U(n)", "n"), "malformed"),
        (declared("T(x)", "x"), "not among its arguments"),
        (declared("fibonacci(n)", "1"), "taken"),
        (declared("gamma(n)", "1"), "taken"),
        (declared("power(n)", "1"), "taken"),
        (declared("GibbsV(n)", "1"), "taken"),
        (declared("\N{CYRILLIC CAPITAL LETTER ES}(n)", "1"), "look alike"),
    ],
)
def test_a_function_that_may_not_be_well_defined_is_refused(declaration, reason, field):
    assert_rejected(checked("1", "1", **{field: [declaration]}), reason)


def test_a_function_with_poles_is_used_only_where_it_has_none():
    harmonic = declared("T(n, x)", "T(n - 1, x) + 1/(x + n) if n >= 1")
    assert checked("0*T(m, a)", "0", sequences=[harmonic]).conditions[-1] == "T(m, a) is finite"
    for argument in ("-2", "-k", "k*a - 2"):
        assert_rejected(checked(f"0*T(m, {argument})", "0", sequences=[harmonic]), "pole")
    assert_rejected(checked("0*T(m)", "0", sequences=[declared("T(n)", "1/(n - 3)")]), "sign")


def test_a_divisor_that_a_declaration_hides_is_a_condition():
    verdict = checked("T(m)*V(m, 1)", "1", sequences=[declared("T(n)", "1/V(n, 1)")])
    assert verdict.conditions[-1] == "V(m, 1) != 0"


def test_only_the_claim_says_what_v_is_and_it_says_so_first():
    one = declared("V(n, j)", "1", integers="nj")
    assert_rejected(checked("V(m, k)", "1", definitions=[one]), "only the claim")
    assert_rejected(checked("T(m)", "1", sequences=[declared("T(n)", "V(n, 1)"), one]), "taken")
    assert_rejected(checked("V(m, k)", "1", sequences=[GIBBS, one]), "taken")
    assert_rejected(checked("V(m, k)", "1", sequences=[declared("V(n, j)", integers=()), one]), "taken")
    assert "V(n, j) = 1" in checked("V(m, k)", "1", sequences=[one]).conditions
    assert_rejected(checked("T(m)", "1", definitions=[declared("T(n)", "1")]), "unknown function")


def test_an_index_does_not_capture_the_parameter_of_v():
    prior = declared("V(n, j, theta=theta)", "theta", integers="nj")
    assert_rejected(checked("Sum(V(1, 1), (theta, 1, 2))", "3", sequences=[prior]), "do not cancel")
    assert checked("Sum(V(1, 1), (theta, 1, 2))", "2*theta", sequences=[prior])


def test_version_1_has_no_lemmas_or_declarations():
    assert_rejected(checked("1", "1", version=1), "expected an object with the fields")
