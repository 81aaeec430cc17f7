"""Closed forms and recurrences, against direct summation."""

import itertools
import shutil
import subprocess
from fractions import Fraction

import proof_oracle as oracle
import pytest
import sympy
from gmpy2 import mpq
from sympy import binomial, rf

import exactbnp as eb

alpha, theta, n, j, m, k, i = sympy.symbols("alpha theta n j m k i")
THEOREM_1 = (
    "rf(1-alpha,k)*binomial(m,k)/rf(theta+n,m+1)"
    "*Sum(grf(theta+j*alpha,l,alpha)*S(m-k,l-1,alpha,n-j*alpha), (l,1,m-k+1))"
)
EQUATION_6 = (
    "binomial(m,k-i)*rf(i-alpha,k-i+1)/rf(theta+n,m+1)"
    "*Sum(grf(theta+j*alpha,l,alpha)*S(m-k+i,l,alpha,n-j*alpha-i+alpha), (l,0,m-k+i))"
)
COMMON = rf(1 - alpha, k) * binomial(m, k) / rf(theta + n, m + 1)


@pytest.mark.parametrize(("integers", "hypotheses"), [(["m", "k"], ()), (["k", "m"], "k <= m")])
def test_theorem_1_collapses_to_proposition_4(integers, hypotheses):
    result = eb.derive(THEOREM_1, integers, hypotheses, seconds=60)
    assert result.closed_form == COMMON * (theta + j * alpha) * rf(theta + alpha + n, m - k)
    assert "it is free of l" in str(result.steps)


@pytest.mark.parametrize("hypotheses", ["1 <= i <= k", "1 <= i <= k <= m"])
def test_equation_6_collapses_to_proposition_4(hypotheses):
    expected = binomial(m, k - i) * rf(theta + n - i + alpha, m - k + i) * rf(i - alpha, k + 1 - i)
    result = eb.derive(EQUATION_6, ["m", "k", "i"], hypotheses, seconds=60)
    assert result.closed_form == expected / rf(theta + n, m + 1)


def test_remark_5_collapses_to_its_pitman_yor_form():
    result = eb.derive(f"{THEOREM_1} - {THEOREM_1.replace('m-k+1))', 'm-k))')}", ["m", "k"], "k <= m", seconds=60)
    assert result.closed_form == COMMON * eb.GeneralizedRising(theta + j * alpha, m - k + 1, alpha)


SUMS = [
    ("Sum(l^3, (l,1,m))", "closed form"),
    ("Sum(l*x^l, (l,0,m))", "closed form"),
    ("Sum(binomial(m,l)^2, (l,0,m))", "closed form"),
    ("Sum(binomial(m,l)/(l+1), (l,0,m))", "closed form"),
    ("Sum((-1)^l*binomial(2*m,l)^3, (l,0,2*m))", "closed form"),
    ("Sum(binomial(a,l)*binomial(b,m-l), (l,0,m))", "closed form"),
    ("Sum(binomial(m,l)*binomial(l,k), (l,0,m))", "closed form"),
    ("Sum(l^2*binomial(m,l)*rf(a,l)*rf(b,m-l)/rf(a+b,m), (l,0,m))", "closed form"),
    ("Sum(l^2*grf(x,l,a)*S(m,l,a,b), (l,0,m))", "closed form"),
    ("Sum(grf(x,l,a)*S(m,l,a,b), (l,0,m-1))", "closed form"),
    ("Sum(Sum(binomial(m,l)*binomial(l,t), (t,0,l)), (l,0,m))", "closed form"),
    ("Sum((-1)^l*binomial(m,l), (l,0,m))", "closed form"),
    ("Sum((-1)^l*binomial(m,l)*ff(l,3), (l,0,m))", "closed form"),
    ("Sum(binomial(m,2*l), (l,0,m))", "closed form"),
    ("Sum(binomial(m,2*l), (l,0,floor(m/2)))", "closed form"),
    ("Sum(1/l, (l,1,m))", "closed form"),
    ("Sum(binomial(m,l)^2*binomial(m+l,l)^2, (l,0,m))", "recurrence"),
    ("Sum(rf(x+a-b,m-l)*rf(b,l+1)*rf(b-x,l+1)*S(m,l,-1,a+b), (l,0,m))", "recurrence"),
]


@pytest.mark.parametrize(("text", "status"), SUMS)
def test_results_agree_with_direct_summation(text, status):
    result = eb.derive(text, seconds=60)
    assert result.status == status
    assert eb.check(result.certificate)
    assert eb.check(result.recurrence_certificate)
    for size in range(6):
        point = {"a": mpq(2, 7), "b": mpq(5, 3), "x": mpq(4, 11), "m": size, "k": 2}
        values = {sympy.Symbol(name): eb.to_sympy(value) for name, value in point.items()}
        if status == "closed form":
            assert result.closed_form.subs(values).doit() == eb.to_sympy(oracle.value(text, point))
        bounds = [condition for condition in result.recurrence_conditions if " >= " in condition][1:]
        if all(oracle.value(bound, point) for bound in bounds):
            gap = result.recurrence.lhs - result.recurrence.rhs
            terms = gap.atoms(sympy.Function("T"))
            (variable,) = set().union(*(term.free_symbols for term in terms))
            known = {
                term: eb.to_sympy(oracle.value(text, point | {variable.name: int(term.args[0].subs(values))}))
                for term in terms
            }
            assert gap.xreplace(known).subs(values) == 0


def test_gnedins_own_mean_has_a_closed_form():
    gamma, m = sympy.Symbol("gamma"), sympy.Symbol("m", integer=True, nonnegative=True)
    sample = eb.Sample.from_frequencies({1: 1, 2: 1})
    found = eb.derive(eb.Gnedin(gamma).given(sample).expected_new_species(m), seconds=60).closed_form
    expected = eb.Gnedin("2/7").given(sample).expected_new_species(6)
    assert found.subs({gamma: sympy.Rational(2, 7), m: 6}) == eb.to_sympy(expected)


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("Sum(V(n+m,j+k)*S(m,k,alpha,n-j*alpha),(k,0,m))", {"hypotheses": "1 <= j <= n", "prior": "gibbs"}, "V(n, j)"),
        ("Sum((-1)^(n-j)*stirling2(n,j)*lah(j,k),(j,0,n))", {}, "stirling2(n, k)"),
        ("Sum((-1)^(n-j)*stirling1(n,j)*stirling2(j,k),(j,0,n))", {}, "binomial(0, n - k)"),
        ("Sum(l,(l,0,m))*rf(x,3000)/rf(x+1,2999)", {}, "x*m*(m + 1)/2"),
    ],
)
def test_a_known_value_is_found(text, options, value):
    found = eb.derive(text, **options, seconds=Fraction(121, 2)).closed_form
    assert not found.has(sympy.Sum)
    assert eb.prove(found, value, "j k m n")


def test_a_closed_form_that_misses_small_cases_says_so():
    result = eb.derive("Sum((-1)^l*binomial(m,l), (l,0,m))")
    assert result.closed_form.args[0] == (0, m >= 1)
    assert "m >= 1" in result.conditions


def test_an_equation_between_parameters_is_used():
    result = eb.derive("Sum(l*binomial(m,l)*p^l*q^(m-l), (l,0,m))", hypotheses="p + q = 1")
    assert result.closed_form == m * sympy.Symbol("p")


def test_the_users_own_symbols_come_back():
    size, l = sympy.Symbol("m", integer=True, nonnegative=True), sympy.Dummy("l")
    assert eb.derive(sympy.Sum(binomial(size, l), (l, 0, size)), [size]).closed_form == 2**size


@pytest.mark.parametrize("text", ["Sum(S(m,l,a,b), (l,0,m))", "Sum(1/(l-2), (l,0,m))", "Sum(2^-l, (l,0,oo))"])
def test_nothing_unproved_is_returned(text):
    result = eb.derive(text)
    assert (result.status, result.closed_form, result.recurrence) == ("undecided", None, None)
    assert result.reason


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_steps_compile(tmp_path):
    awkward = "Sum(binomial(m,l)*rf(_a_b_,l)^1*ff(\N{GREEK SMALL LETTER THETA} + \xe9 + x_1,m-l)*(-1)^l, (l,0,m))"
    results = [
        eb.derive(text, seconds=60) for text in (THEOREM_1, SUMS[0][0], SUMS[2][0], SUMS[11][0], SUMS[15][0], awkward)
    ]
    assert all(len(result.steps) >= 3 for result in results)
    first, *others = (result.steps for result in results)
    bodies = "".join(itertools.chain(steps.latex() for steps in others))
    (tmp_path / "steps.tex").write_text(
        first.latex(document=True).replace("\\end{document}", bodies + "\\end{document}")
    )
    run = subprocess.run(
        ["pdflatex", "-halt-on-error", "steps.tex"],
        cwd=tmp_path,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout[-800:]
