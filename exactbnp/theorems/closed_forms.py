"""Formulas for means and chances. The library suggests each, and it is then proved from the prediction rule."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import sympy

from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.errors import InputError, UndecidedError
from exactbnp.families import declared_by
from exactbnp.posterior.counts import Count
from exactbnp.posterior.draws import Draws
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.proof.derivation.derive import Derivation, closed_form_of
from exactbnp.proof.derivation.steps import Steps
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.means import OPERATORS
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.prover import decide
from exactbnp.proof.search.chain import Abandoned
from exactbnp.proof.search.process.proving import (
    part_free_of_counts,
    with_whole_rows_summed,
    written_with_stirling_numbers,
)
from exactbnp.proof.statement import Statement
from exactbnp.proof.sympy_output import to_sympy
from exactbnp.sample import SymbolicSample
from exactbnp.theorems.counterexamples import with_enumeration
from exactbnp.theorems.steps_in_words import steps_of

_SHARE_FOR_ONE_SUM = 0.2


def of_the_process(statement: Statement, equal_to: Callable[[sympy.Expr], Statement], seconds: float) -> Derivation:
    """`equal_to` states that the input equals a formula. So the formula that is returned is the one that was read."""
    reason = "no formula was found"
    for formula in _Suggestions(statement, equal_to, seconds).formulas():
        with suppress(InputError):
            stated = with_enumeration(equal_to(formula))
            if verdict := decide(stated, seconds, persist=False):
                return Derivation(
                    "closed form", steps_of(stated, formula), formula, None, verdict.certificate, verdict.conditions
                )
            reason = verdict.reason if verdict.status == "undecided" else reason
    return Derivation("undecided", Steps([]), reason=reason)


class _Suggestions:
    def __init__(self, statement: Statement, equal_to: Callable[[sympy.Expr], Statement], seconds: float) -> None:
        assert isinstance(statement.claim, ProcessClaim)
        assert statement.prior is not None
        self.statement, self.claim, self.meaning = statement, statement.claim, statement.prior
        self.equal_to, self.seconds = equal_to, seconds

    def formulas(self) -> Iterator[sympy.Expr]:
        """The shortest first."""
        written, values = self.claim.sides[0], dict[sympy.Symbol, sympy.Expr]()

        def named(node: Expr) -> Expr | None:
            if not (isinstance(node, ex.Call) and node.head in OPERATORS):
                return None
            name = ex.fresh_name(f"mean{len(values)}", ex.free_names(written))
            values[sympy.Symbol(name)] = self._value(node).xreplace(values)
            return ex.Symbol(name)

        formula = self._in_sympy(ex.rewrite(written, named)).xreplace(values)
        if not ex.is_call(written, *OPERATORS):
            with suppress(Stuck, Abandoned):
                yield from filter(lambda x: x is not None, [self._closed(part_free_of_counts(self._claim_of(formula)))])
        if formula.has(sympy.Sum) and (shorter := self._with_sums_closed(formula)) != formula:
            yield shorter
        yield formula

    def _with_sums_closed(self, formula: sympy.Expr) -> sympy.Expr:
        """Those that run over all paths. A family may close others, which is tried only where there is one."""
        sums = formula.atoms(sympy.Sum)
        if self._has_formula and len(sums) == 1 and not formula.has(sympy.Function("c")):
            closed = self._closed(self._claim_of(formula).sides[0])
            return formula if closed is None else closed
        claim = self._claim_of(formula)
        summed = with_whole_rows_summed(claim)
        return formula if summed == claim.goal().expr else self._in_sympy(summed)

    def _in_sympy(self, expr: Expr) -> sympy.Expr:
        pinned = ex.substitute(expr, self.claim.pinned)
        return to_sympy(without_defaults(pinned, self.claim.theory.declarations), self.statement.symbols)

    def _claim_of(self, formula: sympy.Expr) -> ProcessClaim:
        claim = self.equal_to(formula).claim
        assert isinstance(claim, ProcessClaim)
        return replace(claim, lhs=claim.rhs, rhs="0")

    @property
    def _has_formula(self) -> bool:
        return len(self.meaning.declaration.cases) > 1

    @cached_property
    def _prior(self) -> Prior:
        prior, family = self.meaning.prior, declared_by(type(self.meaning.prior))
        if prior is None or not self._has_formula:
            return Gibbs(self._in_sympy(self.meaning.discount), GibbsV)
        if family is None or not self.meaning.given:
            return prior
        return family.make(**{name: self._in_sympy(value) for name, value in self.meaning.given.items()})

    def _value(self, operator: ex.Call) -> sympy.Expr:
        """The library's formula; or for what is no polynomial, the sum against the law of K and L."""
        names = {name: self._in_sympy(ex.Symbol(name)) for name in (*self.claim.integers, *self.claim.parameters)}
        n, j, m = names["n"], names["j"], names["m"]
        draws = (
            Draws(self._prior, SymbolicSample(n, j), m) if self.claim.has_sample else Draws.before_data(self._prior, m)
        )
        known = {name: x for name, x in names.items() if name not in "KLR"} | (
            {} if self.claim.has_sample else {"n": 0, "j": 0}
        )
        with suppress(InputError, UndecidedError):
            if not (self.claim.has_sample or self._has_formula):
                raise UndecidedError("the library starts from one individual, which doubles each sum")
            first, last = operator.args[0], operator.args[-1]
            if operator.head != "Pr":
                x, y = (draws.read(show(part), known) for part in (first, last))
                return draws.expect(x, None) if operator.head == "E" else draws.covariance(x, y, None)
            if first == last and ex.is_call(first, "=", "==") and ex.children(first)[0] == ex.Symbol("K"):
                count = Count.of(draws, draws.read("K", known))
                return count.probabilities([self._in_sympy(ex.children(first)[1])], None)[0]
        alone = replace(self.claim, lhs=show(operator), integers=(*self.claim.integers, *self._indices_in(operator)))
        by_law = self._in_sympy(written_with_stirling_numbers(alone))
        return by_law.replace(GibbsV, self._prior.V) if self._has_formula else by_law

    def _indices_in(self, operator: Expr) -> list[str]:
        return sorted(ex.free_names(operator).intersection(self.claim.indices))

    def _closed(self, expr: Expr) -> sympy.Expr | None:
        """Without sums, and right at every point."""
        claim = self.claim
        plain = Claim(
            show(without_defaults(expr, claim.theory.declarations)),
            "0",
            claim.integers,
            claim.hypotheses,
            claim.sequences,
        )
        found = closed_form_of(replace(self.statement, claim=plain), self.seconds * _SHARE_FOR_ONE_SUM)
        return (
            None
            if found is None or found.closed_form is None or found.closed_form.has(sympy.Piecewise)
            else found.closed_form
        )
