"""Every entry of the formula book is proved, and its worked value is the one that an enumeration finds."""

import json
from fractions import Fraction

import book_pages
import proof_oracle
import pytest
import sympy
from process_oracle import Process

import exactbnp as eb
from exactbnp.book import typesetting
from exactbnp.book.entries import FORMULAS
from exactbnp.proof.kernel.parser import parse
from exactbnp.theorems.claims_file import read_claims

BOOK = eb.formula_book()
OWN = [claim.name for claim in read_claims(FORMULAS).claims]
E, Var, Cov, Pr = map(sympy.Function, ("E", "Var", "Cov", "Pr"))


def test_its_size_and_names():
    assert len(OWN) >= 60
    assert len(BOOK) == len(OWN) + 9, "no entry hides a theorem of the note"
    assert len({(entry.statement, entry.prior) for entry in BOOK.values()}) == len(BOOK)
    assert all(BOOK[name].prior in (None, "gibbs") or name.endswith(BOOK[name].prior) for name in OWN)


@pytest.mark.parametrize("name", OWN)
def test_an_entry_is_proved(name):
    """test_note.py proves the others."""
    entry = BOOK[name]
    verdict = entry.prove()
    assert verdict.status == "proved", verdict
    assert (str(verdict.claim), verdict.conditions) == (entry.statement, entry.conditions)
    assert entry.latex in book_pages.entry_text(name, entry, verdict)


@pytest.mark.parametrize("name", ["stirling-rows", "new-draws-joint-law", "old-frequency-mean", "prior-species-law"])
def test_an_equation_goes_back_into_prove(name):
    entry = BOOK[name]
    verdict = eb.prove(*entry.equation.args, hypotheses=entry.hypotheses, prior=entry.prior, seconds=60)
    assert eb.check(json.loads(json.dumps(verdict.certificate)))


def by_enumeration(side, example):
    sizes = [k for k, c in example.sample.counts for _ in range(c)] if example.sample else []
    process, m = Process(example.prior.alpha, example.prior.V, sizes), int(example.point.get("m", 0))

    def over_states(function):
        return sum(sympy.Rational(p) * function(state) for state, p in process.states(m).items())

    def at(formula, state):
        return formula.subs({"K": process.count("K", state), "L": process.count("L", state)})

    def mean(x):
        if x.func.__name__ in ("OldMass", "NewMass"):
            is_old = x.func.__name__ == "OldMass"
            return over_states(
                lambda state: sum(
                    (
                        p
                        for p, i, _ in process.steps(state)
                        if state[i : i + 1] == x.args and (i < len(sizes)) == is_old
                    ),
                    Fraction(0),
                )
            )
        if x.free_symbols and x.free_symbols <= set(sympy.symbols("K L")):
            return over_states(lambda state: at(x, state))
        return sympy.Rational(process.mean(str(x), m))

    side = side.subs({name: eb.to_sympy(value) for name, value in example.point.items()}).doit()
    side = side.replace(Var, lambda x: Cov(x, x)).replace(Cov, lambda x, y: E(x * y) - E(x) * E(y)).replace(E, mean)
    side = side.replace(Pr, lambda *event: over_states(lambda state: int(all(at(part, state) for part in event))))
    return side.replace(eb.GibbsV, lambda n, j: sympy.Rational(process.V(int(n), int(j))))


@pytest.mark.parametrize("name", BOOK)
def test_a_worked_value_is_that_of_the_left_side(name):
    entry = BOOK[name]
    example = entry.example
    point = {"j": 0, "zeta": 0} | {name: Fraction(str(value)) for name, value in example.point.items()}
    assert all(eval(text.replace(" = ", " == "), {}, point) for text in entry.hypotheses)
    assert example.value != 0, "a zero would hide a wrong factor"
    if entry.prior is None:
        assert example.value == proof_oracle.value(entry.statement.partition(" = ")[0], example.point)
    else:
        assert eb.to_sympy(example.value) == by_enumeration(entry.equation.lhs, example)


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("a*b/c*d/(e*f)", r"\frac{a\,b}{c}\,\frac{d}{e\,f}"),
        ("a - (b - c)", r"a - \left(b - c\right)"),
        ("-(a + b)*c/2", r"-\frac{\left(a + b\right)\,c}{2}"),
        ("(-1)^i*(-alpha)^2", r"\left(-1\right)^{i}\,\left(-\alpha\right)^{2}"),
        ("binomial(m, k)*x/y", r"\binom{m}{k}\frac{x}{y}"),
        ("Sum(i + 1, (i, 1, n))*x", r"\left(\sum_{i=1}^{n} \left(i + 1\right)\right)\,x"),
        ("Sum(i, (i, 1, n))/x", r"\frac{1}{x}\,\sum_{i=1}^{n} i"),
        ("factorial(m - 1)/(a/b)^2", r"\frac{\left(m - 1\right)!}{\left(\frac{a}{b}\right)^{2}}"),
    ],
)
def test_typesetting_keeps_the_meaning_and_the_order(text, latex):
    assert typesetting.latex(parse(text)) == latex


def test_a_chance_of_two_events_beside_a_count_is_read():
    assert eb.prove("Pr(K = 0, L = 0) - c_1", "0", prior="gibbs").status == "refuted"
