"""Formulas for means and chances. The library suggests each, and it is then proved from the prediction rule."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

import sympy

from exactbnp.arithmetic import convert
from exactbnp.arithmetic.protocol import Result
from exactbnp.arithmetic.symbolic import SYMBOLIC
from exactbnp.arithmetic.sympy_functions import GibbsV, StirlingS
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
from exactbnp.proof.kernel.counts import has_counts
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.means import OF_ONE_SIZE, OPERATORS, PLAIN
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
_LARGEST_WRITTEN_OUT = 7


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
        """The shortest first. A family's own formula may be undefined at an edge, where that in V is not."""
        any_prior = Gibbs(self._in_sympy(self.meaning.discount), GibbsV)
        for prior in (self._family_member, any_prior) if self._has_formula else (any_prior,):
            formula = self._under(prior)
            with suppress(Stuck, Abandoned, InputError):
                if (shorter := self._shorter(formula)) is not None:
                    yield shorter
            yield formula

    @property
    def _has_formula(self) -> bool:
        return len(self.meaning.declaration.cases) > 1

    @property
    def _family_member(self) -> Prior:
        """With the values that the hypotheses give to its parameters."""
        prior, family = self.meaning.prior, declared_by(type(self.meaning.prior))
        assert prior is not None
        given = {name: self._in_sympy(value) for name, value in self.meaning.given.items()}
        return family.make(**given) if family and given else prior

    def _under(self, prior: Prior) -> sympy.Expr:
        """The input, with a formula for each mean and chance."""
        written, values, indices = self.claim.sides[0], dict[sympy.Symbol, sympy.Expr](), {}

        def named(node: Expr) -> Expr | None:
            if not (isinstance(node, ex.Call) and node.head in OPERATORS):
                return None
            name, value = ex.fresh_name(f"mean{len(values)}", ex.free_names(written)), self._by_library(node, prior)
            value = self._by_paths(node, prior) if value is None else convert.to_sympy(value)
            values[sympy.Symbol(name)] = value.xreplace(values)
            return ex.Symbol(name)

        def with_open_index(node: Expr) -> Expr | None:
            """The library would write out a term for each size up to the index, and one for each pair of them."""
            index = ex.children(node)[0] if ex.is_call(node, *OF_ONE_SIZE) else None
            if not (isinstance(node, ex.Call) and isinstance(index, ex.Number) and index.value > _LARGEST_WRITTEN_OUT):
                return None
            name = ex.fresh_name(f"index{index.value}", ex.free_names(written))
            indices[sympy.Symbol(name)] = sympy.Integer(index.value)
            return ex.call(node.head, ex.Symbol(name))

        formula = ex.rewrite(ex.rewrite(written, with_open_index), named)
        return self._in_sympy(formula).xreplace(values).xreplace(indices)

    def _by_library(self, operator: ex.Call, prior: Prior) -> Result | None:
        claim, first, last = self.claim, operator.args[0], operator.args[-1]
        known = {name: self._in_sympy(ex.Symbol(name)) for name in {*claim.integers, *claim.parameters} - PLAIN.keys()}
        if claim.has_sample:
            draws = Draws(prior, SymbolicSample(known["n"], known["j"]), known["m"])
        elif isinstance(prior, Gibbs):
            return None  # it would start from one individual, which doubles each sum
        else:
            draws, known = Draws.before_data(prior, known["m"]), known | {"n": 0, "j": 0}
        with suppress(InputError, UndecidedError):
            if operator.head != "Pr":
                x, y = (draws.read(show(part), known) for part in (first, last))
                return draws.expect(x, None) if operator.head == "E" else draws.covariance(x, y, None)
            if first == last and ex.is_call(first, "=", "==") and ex.children(first)[0] == ex.Symbol("K"):
                count = Count.of(draws, draws.read("K", known))
                return count.probabilities([self._in_sympy(ex.children(first)[1])], None)[0]
        return None

    def _by_paths(self, operator: ex.Call, prior: Prior) -> sympy.Expr:
        """As the proof will have it."""
        indices = sorted(ex.free_names(operator).difference(self.claim.region.ring.names, PLAIN))
        integers, bounds = (*self.claim.integers, *indices), (f"{index} >= 1" for index in indices)
        alone = replace(self.claim, lhs=show(operator), integers=integers, hypotheses=(*self.claim.hypotheses, *bounds))
        formula = written_with_stirling_numbers(alone)
        if not alone.has_sample:
            formula = ex.substitute(formula, dict.fromkeys("nj", ex.number(0)))
        if isinstance(prior, Gibbs):
            return self._in_sympy(formula)
        # Each V is taken over that of the sample, which then cancels.
        size, species = (self._in_sympy(ex.Symbol(name)) if alone.has_sample else 1 for name in "nj")
        return self._in_sympy(formula).replace(
            GibbsV, lambda a, b: prior.ratio(SYMBOLIC, size, species, a - size, b - species)
        )

    def _shorter(self, formula: sympy.Expr) -> sympy.Expr | None:
        claim, sums = self._claim_of(formula), formula.atoms(sympy.Sum)
        if not ex.is_call(self.claim.sides[0], *OPERATORS):
            return self._closed(part_free_of_counts(claim))
        is_at_an_edge = any(number.args[1].is_number for number in formula.atoms(StirlingS))
        if is_at_an_edge or (self._has_formula and len(sums) == 1 and not has_counts(claim.sides[0])):
            return self._closed(claim.sides[0])
        summed = with_whole_rows_summed(claim) if sums else None
        return None if summed is None else self._in_sympy(summed)

    def _in_sympy(self, expr: Expr) -> sympy.Expr:
        pinned = ex.substitute(expr, self.claim.pinned)
        return to_sympy(without_defaults(pinned, self.claim.theory.declarations), self.statement.symbols)

    def _claim_of(self, formula: sympy.Expr) -> ProcessClaim:
        claim = self.equal_to(formula).claim
        assert isinstance(claim, ProcessClaim)
        return replace(claim, lhs=claim.rhs, rhs="0")

    def _closed(self, expr: Expr) -> sympy.Expr | None:
        """Without sums, and right at every point."""
        claim, text = self.claim, show(without_defaults(expr, self.claim.theory.declarations))
        plain = replace(self.statement, claim=Claim(text, "0", claim.integers, claim.hypotheses, claim.sequences))
        found = closed_form_of(plain, self.seconds * _SHARE_FOR_ONE_SUM)
        value = None if found is None else found.closed_form
        return None if value is None or value.has(sympy.Piecewise) else value
