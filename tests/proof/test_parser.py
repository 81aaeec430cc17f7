"""Formula text: what it means, and how bad text is refused."""

from contextlib import suppress

import proof_oracle as oracle
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st
from proof_generator import Generator

import exactbnp as eb
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.5", "1/2"),
        ("1e-3 + .25", "251/1000"),
        ("2^3^2", 512),
        ("-2**2", -4),
        ("2^-1", "1/2"),
        ("12/2/3", 2),
        ("7 - 2 - 1", 4),
        ("3!^2", 36),
        ("0^0", 1),
        ("rf(5, -2)", "1/12"),
        ("ff(5, -2)", "1/42"),
        ("grf(1, 3, 2)", 15),
        ("binomial(-1, -1)", 0),
        ("binomial(-2, 3)", -4),
        ("floor(-1/2)", -1),
        ("S(4, 2, 0)", 11),
        ("Sum(1/l, (l, 1, 0))", 0),
        ("Sum(t, (t, 0, l), (l, 0, 3))", 10),
        ("RisingFactorial(2, 3)", 24),
    ],
)
def test_meaning(text, value):
    assert Evaluator().value(parse(text), {}) == mpq(value)
    assert eb.prove(text, str(value)).status == "proved"


def test_reserved_looking_names_are_plain_symbols():
    names = "beta + gamma + lambda + N + E + I + S + \N{GREEK SMALL LETTER THETA}"
    assert eb.prove(f"Sum({names}, (l,1,m))", f"m*({names})").status == "proved"
    assert eb.prove("I^2", "-1").status == "refuted"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rf(a, m", r"expected '\)' at position 8"),
        ("2 m", "write products with .* at position 3"),
        ("m + * 2", "at position 5"),
        ("", "at position 1"),
        ("1 + sin(m)", r"unknown function 'sin' \(known: Sum, rf, .*binomial.* at position 5"),
        ("rf(m)", "rf takes 2 arguments, not 1"),
        ("Sum(l, l, 0, m)", r"expected '\('"),
        ("__import__('os').getcwd()", "unknown function"),
        ("m.real", "at position 2"),
        ("m!!", "at position 3"),
        ("m = 2", "at position 3"),
    ],
)
def test_errors_show_their_position(text, message):
    with pytest.raises(eb.InputError, match=message):
        eb.prove(text, "0")


@pytest.mark.parametrize(
    "text",
    [
        "m+" * 10_001 + "m",
        "(" * 60 + "m" + ")" * 60,
        "-" * 5000 + "m",
        "2^" * 5000 + "m",
        "Sum(m" + ",(l,0,1)" * 60 + ")",
        "9" * 1001,
        "1e999999999",
        "9^9^9^9",
        "(10^999)^9999",
        "(m+2)^(10^9)",
        "factorial(10^9)",
        "rf(a, 10^9)",
        "Sum(l, (l, 0, 10^12))",
        "S(10^6, 3, a, b)",
        "+".join(f"a{i}" for i in range(100)),
    ],
    ids=lambda text: text[:20],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(eb.LimitError):
        eb.prove(text, "0")


@pytest.mark.parametrize(
    "arguments",
    [
        {"lhs": None},
        {"lhs": float("nan")},
        {"lhs": ["m"]},
        {"integers": ["m", "m"]},
        {"integers": ["2m"]},
        {"integers": [3]},
        {"hypotheses": "m"},
        {"hypotheses": "m >= -3"},
        {"hypotheses": [True]},
        {"seconds": 0},
        {"seconds": float("nan")},
    ],
    ids=str,
)
def test_bad_arguments(arguments):
    with pytest.raises(eb.InputError):
        eb.prove(**({"lhs": "m", "rhs": "m", "integers": ["m"]} | arguments))


WORDS = [
    *"mla012()+-*/^!,.",
    "rf(",
    "S(",
    "Sum(",
    "binomial(",
    "floor(",
    "gamma(",
    ",(l,0,m))",
    ")",
    "1e",
    "\0",
    "\xb2",
]


@given(st.lists(st.text(max_size=30) | st.lists(st.sampled_from(WORDS), max_size=9).map("".join), min_size=20))
def test_any_text_gives_a_verdict_or_an_input_error(texts):
    for text in texts:
        with suppress(eb.InputError):
            assert eb.prove(text, f"{text} + 1", seconds=0.2).status != "proved"


def test_printing_and_evaluation_agree_with_the_oracle():
    for claim in (Generator(seed).claim() for seed in range(300)):
        if claim.get("sequences") or "V(" in (text := claim["lhs"]):
            continue
        point = dict.fromkeys(oracle.names_in(text), mpq(3, 7)) | {name: mpq(i + 1) for i, name in enumerate("kmpqs")}
        expected, printed = oracle.value(text, point), show(parse(text))
        assert oracle.value(printed, point) == expected, text
        try:
            assert Evaluator().value(parse(printed), point) == expected, text
        except Undefined:
            assert expected is None, text
        except NotExact:
            assert "gamma" in text or expected is None, text
