"""Says in words how a recurrence or a closed form was found."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import sympy

from exactbnp.proof.derivation.steps import Step
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.rules import formula
from exactbnp.proof.kernel.terms import Factor, Term, inside, normal
from exactbnp.proof.search.closed_form import Recurrence, Solution
from exactbnp.proof.search.cuts import index_name, sums_of
from exactbnp.proof.search.regions import in_the_large
from exactbnp.proof.search.telescoping import ratio
from exactbnp.proof.search.term_formulas import factor_formula, formula_of
from exactbnp.proof.search.textbook_form import textbook_form
from exactbnp.proof.sympy_output import Symbols, to_sympy


class Explainer:
    """`goal.expr` is the quantity T that is being explained."""

    def __init__(self, goal: Goal, symbols: Symbols) -> None:
        self.goal, self.symbols = goal, symbols
        self.index = goal.expr.index if isinstance(goal.expr, ex.Sum) else index_name(goal)
        self.T, self.F, self.G, self.h = (
            sympy.Function(ex.fresh_name(name, {*goal.ring.names, *goal.theory.functions})) for name in "TFGh"
        )

    def math(self, value: Expr | Rational | list[Term]) -> Any:
        if isinstance(value, list):
            value = textbook_form(value, self.goal.region, self.index)
        return to_sympy(formula_of(value, self.index) if isinstance(value, Rational) else value, self.symbols)

    def sides(
        self, recurrence: Recurrence, start: int = 0, convert: Callable[[Expr], Any] | None = None
    ) -> tuple[Any, Any]:
        """The recurrence, with `start` added to its variable. `convert` takes its parts to sympy."""
        v, convert = self.goal.ring.symbols[recurrence.variable], convert or self.math
        moved = {recurrence.variable: v + start}
        terms = [
            convert(formula_of(c.substitute(moved) * (1 if i == recurrence.order else -1)))
            * self.T(self.math(v + start + i))
            for i, c in enumerate(recurrence.coefficients)
        ]
        right = textbook_form([normal(term.substitute(moved)) for term in recurrence.right], self.goal.region)
        return terms[-1], convert(right) + sympy.Add(*terms[:-1])

    def solution(self, solution: Solution) -> Iterator[Step]:
        value, recurrence = self.math(solution.terms), solution.recurrence
        if recurrence is None:
            if solution.is_triangle:
                sentence = "Its shifts obey the recurrence of a triangle, and its last entry in each row fixes which:"
            elif any(step["rule"] == "cite" for step in solution.steps):
                sentence = "The summand is a combination of those of known sums, which the certificate proves. So"
            elif solution.telescopings:
                yield from self._antidifferences(solution.telescopings, "The summand is the difference {}, with")
                sentence = "So the sum telescopes, and only the terms at its ends are left:"
            else:
                sentence = "Write out the terms at the ends of each sum, and collect like terms. The rest cancels:"
            yield Step(sentence, equal=(self.math(self.goal.expr), value))
            return
        yield from self.recurrence(recurrence)
        for point, first in solution.initial:
            yield Step("Evaluate the sum at the start:", equal=(self.T(self.math(point)), self.math(first)))
        if recurrence.right:
            sentence = "Divide by the product that solves the homogeneous part. What is left telescopes:"
        elif recurrence.order == 1:
            sentence = "The ratio of successive values is a product of linear factors. Multiply the ratios:"
        else:
            sentence = (
                "Divide by a product that solves the recurrence, which lowers its order. With these first values:"
            )
        yield Step(sentence, equal=(self.T(self.math(ex.Symbol(recurrence.variable))), value))

    def recurrence(self, recurrence: Recurrence) -> Iterator[Step]:
        v = self.math(ex.Symbol(recurrence.variable))
        yield Step("Look for a recurrence in {}. Write", (v,), (self.T(v), self.math(self.goal.expr)))
        pushed = []
        with suppress(Stuck):
            pushed = in_the_large(self.goal, lambda goal: list(self._push(goal, recurrence)))
        yield from pushed
        if not pushed and recurrence.telescopings:
            l, lead = sympy.Symbol(self.index), recurrence.coefficients[-1]
            back = {recurrence.variable: lead.ring.symbols[recurrence.variable] - recurrence.order}
            left = sympy.Add(
                *(
                    self.math((c / lead).substitute(back)) * self.F(v + i - recurrence.order, l)
                    for i, c in enumerate(recurrence.coefficients)
                )
            )
            sentence = "Call the summand {}. Seek multipliers, free of {}, that make its shifts telescope:"
            yield Step(sentence, (self.F(v, l), l), (left, self.G(l + 1) - self.G(l)))
            yield from self._antidifferences(recurrence.telescopings, "The difference {} fits, with")
        ends = "Add the terms at the ends of the range" if recurrence.right else "The terms at the ends cancel"
        yield Step(f"Sum over the index. {ends}, which gives", equal=self.sides(recurrence))

    def _antidifferences(self, telescopings: list[dict[str, Any]], sentence: str) -> Iterator[Step]:
        l = sympy.Symbol(self.index)
        for step in telescopings:
            text, lower, upper = (formula(step[key], self.goal.theory) for key in ("antidifference", "lower", "upper"))
            term = ex.substitute(text, {step["index"]: ex.Symbol(self.index)})
            with suppress(Stuck, KeyError, ValueError):
                whole = self.goal.about(ex.Sum(text, step["index"], lower, ex.add(upper, ex.number(1))))
                ((span, terms),) = in_the_large(whole, sums_of).items()
                term = textbook_form(terms, inside(self.goal.region, span), self.index)
            yield Step(sentence, (self.G(l + 1) - self.G(l),), (self.G(l), self.math(term)))

    def _push(self, goal: Goal, recurrence: Recurrence) -> Iterator[Step]:
        """For a first-order sum of h(v, l) S(n, k), where n moves with v and k with l."""
        ring, name, terms = goal.ring, recurrence.variable, [t for ts in sums_of(goal).values() for t in ts]
        numbers = [factor for term in terms for factor in term.factors if factor.kind == "hsu_shiue"]
        if len(terms) != 1 or len(numbers) != 1 or recurrence.order != 1 or not isinstance(goal.expr, ex.Sum):
            return
        n, k, a, b, r = numbers[0].args
        growth = r + k * b - n * a
        v, l = ring.symbols[name], ring.symbols[INDEX]
        if any({name, INDEX} & x.names for x in (n - v, k - l, a, b, r)):
            return
        h = Term(terms[0].coefficient, tuple(f for f in terms[0].factors if f != numbers[0]))
        up, across = ratio(h, {name: v + 1, INDEX: l + 1}), ratio(h, {name: v + 1})
        if up is None or across is None or INDEX in (total := up + across * growth).names:
            return

        def entry(row: Rational, column: Rational) -> Any:
            return self.math(factor_formula(Factor("hsu_shiue", (row, column, a, b, r)), self.index))

        def weight(row: Rational, column: Rational) -> Any:
            moves = any(name in x.names for x in (h.coefficient, *(a for f in h.factors for a in f.args)))
            return self.h(*[self.math(row)] * moves, self.math(column))

        gain = self.math(growth)
        yield Step("The summand is {} times a Stirling number, with", (weight(v, l),), (weight(v, l), self.math([h])))
        yield Step(
            "In {}, expand each Stirling number by the recurrence of its triangle:",
            (self.T(self.math(v + 1)),),
            (entry(n + 1, k), entry(n, k - 1) + gain * entry(n, k)),
        )
        parts = sympy.Add(self.math(up), gain * self.math(across), evaluate=False)
        yield Step(
            "Shift the index in the first part, and collect the coefficient of {}. Divided by {}, it is free of {}:",
            (entry(n, k), weight(v, l), self.math(l)),
            ((weight(v + 1, l + 1) + gain * weight(v + 1, l)) / weight(v, l), parts, self.math(total)),
        )
