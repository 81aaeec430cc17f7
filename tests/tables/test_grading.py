import json
import math
from decimal import Context, Decimal
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactbnp as eb

CLEAN = "n,j,value\n3,1,0.3333\n3,2,0.5\n3,3,0.1669\n"


@pytest.fixture
def graded(tmp_path):
    def call(text, quantity="species-law", name="values.csv", **arguments):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return eb.grade(tmp_path / name, quantity, **(arguments or {"prior": eb.Dirichlet(1)}))

    return call


@pytest.mark.parametrize(
    ("true", "text", "digits", "remark"),
    [
        ("1/3", "0.3333", 4, "every digit given is right"),
        ("1/3", "0.3334", 3, ""),
        ("1/3", "0.3333333333333333", 16, "nearest double"),
        ("1/3", "0x1.5555555555555p-2", 16, "nearest double"),
        ("1/3", "3.33D-1", 3, "every digit given is right"),
        ("1/3", "0." + "3" * 300, 300, "nearest double"),
        ("1/3", "1//3", math.inf, "exact"),
        ("1/3", "33/100", 2, ""),
        ("1/3", "-0.3333", 0, "wrong sign"),
        ("1/3", "1e999999999999", 0, ""),
        ("1/3", "NA", 0, "not a number"),
        ("1/3", "", 0, "not a number"),
        ("1/3", "Inf", 0, "infinite"),
        ("1/3", "0", 0, "zero"),
        ("0.1", "0.1", math.inf, "exact"),
        ("0.1", "0.09999", 4, ""),
        ("0.135", "0.14", 2, "every digit given is right"),
        ("0.135", "0.1400000000000000000000000000000000000001", 1, ""),
        ("0", "1e-300", 0, ""),
        ("0", "-0.0", math.inf, "exact"),
        ("1e-400", "0", 0, "underflow: no double is this small"),
        ("1e400", "Inf", 0, "overflow: no double is this large"),
    ],
)
def test_correct_digits(graded, true, text, digits, remark):
    """S(1, 0, alpha, r) = r."""
    (row,) = graded(f"n,k,value\n1,0,{text}\n", "stirling", alpha=0, r=true)
    assert (row.correct_digits, row.remark) == (digits, remark)


@given(st.fractions(-1000, 1000).filter(bool), st.integers(1, 40), st.integers(-3000, 3000))
def test_the_count_meets_its_definition(tmp_path_factory, true, shown, power):
    true *= Fraction(10) ** power
    number = Context(prec=shown).divide(true.numerator, true.denominator)
    (path := tmp_path_factory.getbasetemp() / "one.csv").write_text(f"n,k,value\n1,0,{number}\n")
    digits, error = eb.grade(path, "stirling", alpha=0, r=true)[0].correct_digits, abs(Fraction(number) - true)
    leading = Context(prec=1, rounding="ROUND_DOWN").divide(true.numerator, true.denominator).adjusted()
    assert digits >= shown
    if error:
        assert Fraction(10) ** (leading - digits) < 2 * error <= Fraction(10) ** (leading - digits + 1)


def test_values_and_logarithms_with_huge_exponents(graded):
    with mpmath.workdps(60):
        true = 1 / mpmath.factorial(10**12)
        text = f"n,j,value,log\n1e12,2,{mpmath.nstr(true, 25)},{mpmath.nstr(mpmath.log(true), 30)}\n1,1,1,0\n"
    for options, least in (({}, 25), ({"log": True}, 30), ({"column": "LOG"}, 30)):
        big, unit = graded(text, "V", prior=eb.Dirichlet(1), **options)
        assert least <= big.correct_digits <= least + 2
        assert unit.remark == "exact"
    assert [row.remark for row in graded("n,j,log_p\n3,4,-Inf\n3,4,-700\n")] == ["exact", ""]


def test_published_values_of_other_packages(graded):
    """GibbsTypePriors.jl, whose parameters are doubles, and BNPdensity 2023.3.8, whose true value is 9.3777."""
    text = "sigma,theta,n,k,p\n0.8,1.2,500,10,2.562372640654159e-5\n"
    assert graded(text, binary_parameters=True)[0].remark == "nearest double"
    assert graded(text, prior=eb.PitmanYor)[0].correct_digits in range(13, 16)
    (row,) = graded("n,mean\n200,2922980\n", "expected-species", alpha=0.4, theta=0)
    assert (row.correct_digits, round(row.true, 4)) == (0, Decimal("9.3777"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n\r\n"),
        "Law of K, version 2\n\n# made by us\n" + CLEAN.replace(",", "\t"),
        '"","n","k","prob"\n"1",3,1,0.3333\n"2",3,2,0.5\n"3",3,3,0.1669\n',
        '"n" "k" "prob"\n"1" 3 1 0.3333\n"2" 3 2 0.5\n"3" 3 3 0.1669\n',
        "# n j p\n3.000e+00 1.000e+00 3.333e-01\n3.0 2.0 5.000e-01\n3 3 1.669e-01\n",
        "```csv\nn,j,p,method\n3,1,0.3333,fast\n3,2,0.5,slow\n3,3,0.1669\n```\n",
        "value,seconds,j,n\n0.3333,9,1,3\nvalue,seconds,j,n\n0.5,9,2,3\n0.1669,9,3,3\n",
    ],
)
def test_a_file_as_people_save_it(graded, text):
    assert [(row.point["j"], row.correct_digits) for row in graded(text)] == [(1, 4), (2, math.inf), (3, 3)]


def test_json_and_a_file_without_a_header(graded):
    assert graded('[{"n": 3, "j": 1, "p": 0.33333333333333333333333}]', name="v.json")[0].correct_digits == 23
    assert graded("1\t0.3333\n", prior=eb.Dirichlet(1), n=3, header="j,value")[0].correct_digits == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3,1,0.3333\n", "no row that names its columns"),
        ("n,j,value\n", "no rows"),
        ("n,value\n3,0.5\n", "no column j"),
        ("n,j,a,b\n3,1,0.5,0.4\n", "choices are: 'a', 'b'"),
        ("n,j,k,value\n3,1,1,0.5\n", "two columns for j"),
        ("n,j,value\n3,1,0.3\n3,2,half\n", "line 3: the value 'half'"),
        ("n,j,value\n#N/A,1,0.3\n3,2,0.5\n", "line 2: n = '#N/A'"),
        ("n,j,value\n3,1.5,0.3\n", "line 2: j = '1.5'"),
        ("n,j,value\n1,1,1,0\n2,1,0,5\n", "line 2: it has 4 cells"),
        ("n;j;value\n3;1;1,333\n", "decimals or thousands"),
        ("theta,n,j,value\n2,3,1,0.3\n", "also given"),
        ("alpha,n,j,value\n0.5,3,1,0.3\n", "has a column alpha"),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(graded, text, message):
    with pytest.raises(eb.InputError, match=message):
        graded(text)


def test_the_command_fails_below_the_required_digits(cli, tmp_path):
    (path := tmp_path / "values.csv").write_text(CLEAN)
    arguments = ("table", "species-law", "--prior", "dirichlet", "--theta", 1, "--grade", path)
    outcome = cli(*arguments, "--require", 3, "--format", "json")
    assert [row["correct_digits"] for row in json.loads(outcome.out)["rows"]] == [4, "all", 3]
    assert (outcome.status, cli(*arguments, "--require", 4).status) == (0, 1)
    assert cli(*arguments, "-o", path).status == 2
    assert path.read_text() == CLEAN
