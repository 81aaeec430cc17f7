import csv

import pytest
import sympy
from audit_oracle import MEAN, NEW, OLD
from hypothesis import given, settings
from hypothesis import strategies as st

import exactbnp as eb

SQUARES = ("Sum(binomial(m,l)^2, (l,0,m))", "binomial(2*m,m)")


@pytest.mark.parametrize(
    ("lhs", "rhs", "kind", "words"),
    [
        ("Sum(binomial(m,l)^2, (l,1,m))", SQUARES[1], "limit", "from 0 to m,"),
        ("Sum(binomial(m,l-i)*x^(l-i), (l,i,m))", "(1+x)^m", "limit", "from i to m + i,"),
        (SQUARES[0], "binomial(2*m+1,m)", "index", "should be binomial(2*m, m)"),
        (SQUARES[0], "binomial(2*m,m) - 1", "term", "-1 should go"),
        ("Sum(S(m,l,a,-r)*grf(x,l,a), (l,0,m))", "rf(r+x,m)", "sign", "should be S(m, l, a, r)"),
        ("Sum(binomial(m,l)*ff(a,l)*ff(b,m-l), (l,0,m))", "rf(a+b,m)", "sign", "should be ff(a + b, m)"),
        ("Sum(l*(-1)^l*binomial(m,l), (l,0,m))", "0", "range", "m >= 2"),
    ],
)
def test_each_kind_of_slip(lhs, rhs, kind, words):
    result = eb.repair(lhs, rhs)
    assert (result.status, bool(result)) == ("refuted", False)
    assert any(repair.kind == kind and words in repair.description for repair in result.repairs)
    for repair in result.repairs:
        assert eb.check(repair.certificate).status == "proved"
        assert (repair.certificate["lhs"], repair.certificate["rhs"]) == (repair.lhs, repair.rhs)


@settings(max_examples=12)
@given(st.tuples(*[st.sampled_from([-1, 0, 0, 1])] * 4).filter(any))
def test_repairs_and_discrepancies_hold_by_direct_summation(slips):
    m, l, x = sympy.Symbol("m", integer=True, positive=True), sympy.Symbol("l"), sympy.Symbol("x")
    lower, upper, power, exponent = slips
    lhs = sympy.Sum(sympy.binomial(m, l) * x ** (l + power), (l, max(lower, 0), m + upper))
    rhs = (1 + x) ** (m + exponent)
    result = eb.repair(lhs, rhs)
    if sum(map(abs, slips)) == 1:
        assert result.repairs or result.status == "proved"
    for size in range(1, 6) if result.discrepancy is not None else ():
        assert (result.discrepancy - rhs + lhs).subs({m: size, x: 3}).doit() == 0
    for repair in result.repairs:
        assert eb.prove(repair.lhs, repair.rhs, ["m"], repair.hypotheses)


def test_a_true_claim_needs_no_repair_and_a_wild_one_gets_none():
    true, wild = eb.repair(*SQUARES), eb.repair(SQUARES[0], "7^m + 3*m")
    assert (true.status, true.repairs, len(true.certificates)) == ("proved", (), 1)
    assert (wild.status, wild.repairs) == ("refuted", ())
    assert "no repair" in repr(wild)


def test_a_notebook_shows_text_as_text():
    assert "k &lt;= m" in eb.repair("binomial(m,k)", "binomial(m,m-k)", hypotheses="k <= m")._repr_html_()


def test_the_command(cli):
    outcome = cli("audit", "Sum(binomial(m,l), (l,1,m))", "2^m", "--format", "csv")
    (row,) = csv.DictReader(outcome.out.splitlines())
    assert (outcome.status, row["counterexample"], row["discrepancy"]) == (1, "m = 0", "1")
    assert "from 0 to m," in row["repairs"]


@pytest.mark.parametrize("assumed", [{}, {"integer": True}, {"integer": True, "nonnegative": True}])
def test_the_discrepancy_is_read_back(assumed):
    """binomial(-2, m) = (-1)^m (m + 1), and sympy would make it 0 or infinite."""
    m = sympy.Symbol("m", **assumed)
    gap = eb.repair("Sum(binomial(m,l),(l,0,m))/binomial(-2,m)", "0", [m]).discrepancy
    assert [gap.subs(m, size) for size in range(3)] == [-1, 1, sympy.Rational(-4, 3)]


@pytest.mark.parametrize(
    ("lhs", "rhs"),
    [
        ("Sum(S(n,k,0)*x^k, (k,0,n))", "binomial(0,n)"),
        ("binomial(m,k)", "binomial(m,k+1)"),
        ("binomial(k,m)", "0"),
        ("Sum(binomial(k,l)*x^l, (l,m,k))", "0"),
        ("Sum(x^l, (l,0,m-k))", "x^(m-k)"),
        ("m*x^m", "0"),
    ],
)
def test_no_repair_is_vacuous(lhs, rhs):
    result = eb.repair(lhs, rhs)
    assert (result.status, result.repairs) == ("refuted", ())


TRIANGLE = "T(0, 0) = 1; T(n+1, k) = T(n, k-1) + (n - k*a)*T(n, k)"


@pytest.mark.parametrize(
    ("lhs", "rhs", "options", "words"),
    [
        ("Sum(stirling1(n,k)*ff(x,k), (k,0,n))", "x^n", {}, "should be stirling2(n, k)"),
        ("Sum(stirling1(n,k)*x^k, (k,0,n))", "ff(x,n)", {}, "should be (-1)^(n - k)*stirling1(n, k)"),
        ("Sum(stirling2(n,k)*binomial(x,k), (k,0,n))", "x^n", {}, "should be factorial(k)*stirling2(n, k)"),
        ("Sum(binomial(n+1,k)*bernoulli(k), (k,0,n))", "binomial(0,n)", {}, "should be bernoulli(k, 0)"),
        ("Sum(harmonic(k), (k,1,n))", "n*harmonic(n) - n", {}, "from 1 to n - 1,"),
        ("Product(x+i, (i,1,n))", "rf(x,n)", {}, "the product over i should run from 0 to n - 1"),
        ("Sum(V(n,k)*S(n,k,alpha), (k,2,n))", "1", {"hypotheses": "n >= 1", "prior": "gibbs"}, "from 1 to n,"),
        ("V(2,2)", "(theta+alpha)/(theta+2)", {"prior": "pitman-yor"}, "should be 1/(theta + 1)"),
        ("Sum(T(n,k)*grf(x,k,a), (k,0,n))", "rf(x,n+1)", {"sequences": TRIANGLE}, "should be rf(x, n)"),
    ],
)
def test_the_whole_language_has_its_slips(lhs, rhs, options, words):
    repairs = [repair for repair in eb.repair(lhs, rhs, **options).repairs if words in repair.description]
    assert [eb.check(repair.certificate).status for repair in repairs] == ["proved"]


OF_2012 = f"{OLD} + {NEW.replace('m-k+1', 'm-k')}"


@pytest.mark.parametrize(
    ("lhs", "rhs", "hypotheses", "prior", "words"),
    [
        ("E(D(k))", OF_2012, "1 <= k <= m", "gibbs", "on the right, the sum over l should run from 1 to m - k + 1,"),
        ("E(D(0))", "(theta+j*alpha)*rf(theta+n+alpha,m)/rf(theta+n,m)", (), "pitman-yor", "rf(theta + n, m + 1)"),
        ("Pr(K < l)", "Sum(V(m,t)*S(m,t,alpha), (t,1,l))", ["n = 0", "l >= 1"], "gibbs", "from 1 to l - 1,"),
        ("Pr(K = 1)", "rf(n,m)/rf(theta+n,m)", (), "dirichlet", "on the left, K = 1 should be K = 0"),
        ("E(K)", "theta/(theta+n)", "m <= 1", "dirichlet", "holds for m >= 1"),
        ("Sum(c(i)*(i+alpha), (i,1,n))", "n - j*alpha", (), "gibbs", "should be i - alpha"),
        ("E(K)", MEAN.replace("n+alpha", "n-alpha"), (), eb.PitmanYor("0.1", 3000), "should be theta + n + alpha"),
    ],
    ids=["2012", "index", "before data", "in the event", "range", "counts", "a fitted prior"],
)
def test_a_statement_about_the_process_is_repaired(lhs, rhs, hypotheses, prior, words):
    result = eb.repair(lhs, rhs, hypotheses=hypotheses, prior=prior)
    certificates = [repair.certificate for repair in result.repairs if words in repair.description]
    assert [eb.check(each).status for each in (*certificates, *result.discrepancy_certificates)] == ["proved"] * 2


def test_the_discrepancy_of_a_statement_is_right_minus_left():
    alpha, n, j, m, k = sympy.symbols("alpha n j m k")
    missing = sympy.rf(1 - alpha, k) * sympy.binomial(m, k) * eb.GibbsV(n + m + 1, j + m - k + 1) / eb.GibbsV(n, j)
    assert eb.repair("E(D(k))", OF_2012, hypotheses="1 <= k <= m", prior="gibbs").discrepancy == -missing


def test_the_command_takes_a_prior_and_a_sequence(cli):
    assert cli("audit", "V(2,2)", "3/4", "--prior", "pitman-yor(1/2, 1)").status == 0
    assert "repair, proved" in cli("audit", "T(n)", "2^(n+1)", "--sequence", "T(0) = 1; T(n+1) = 2*T(n)").out
