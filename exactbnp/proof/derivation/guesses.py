"""Candidates for the closed form of a formula, each with the steps that led to it. None is proved yet."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from exactbnp.proof.derivation.recognition import recognised
from exactbnp.proof.derivation.steps import Step
from exactbnp.proof.derivation.steps_in_words import Explainer
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expansion import Entangled
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.search import nested
from exactbnp.proof.search.chain import Abandoned
from exactbnp.proof.search.closed_form import Recurrence, Solver
from exactbnp.proof.search.edges import learn_zeros
from exactbnp.proof.search.inner_sums import InnerSum, factored, taken_out
from exactbnp.proof.search.regions import forms, in_the_large
from exactbnp.proof.search.routes import product_form
from exactbnp.proof.search.strategy import Search
from exactbnp.proof.search.term_formulas import formula_of, terms_formula
from exactbnp.proof.search.textbook_form import textbook_form
from exactbnp.proof.search.trees import Path, sum_at
from exactbnp.proof.sympy_output import Symbols, to_sympy

_MAX_UNTANGLINGS = 6
_LONGEST_NUMBER = 200


class Guess(NamedTuple):
    """`value` may hold only where each of the `bounds` is nonnegative."""

    value: Expr
    steps: list[Step]
    bounds: list[Expr]


def with_product_forms(expr: Expr) -> Expr:
    return ex.rewrite(expr, product_form)


def _in_the_next_row(node: Expr) -> Expr | None:
    """At r = 1, a Stirling number of either classical kind is a central one."""
    n, k, *rest = ex.children(node) if ex.is_call(node, "S", "hsu_shiue") else (node, node)
    name = {("0", "1"): "stirling1", ("0", "1", "1"): "stirling2"}.get(tuple(map(show, rest)))
    return ex.call(name, ex.add(n, ex.number(1)), ex.add(k, ex.number(1))) if name else None


def without_floors(expr: Expr) -> Expr:
    """Sums up to floor(n/2) run up to n. Only a guess: the result is proved for the sum as it was written."""

    def lengthened(node: Expr) -> Expr | None:
        if isinstance(node, ex.Sum) and ex.is_call(node.upper, "floor"):
            return replace(node, upper=ex.multiply(ex.number(2), *ex.children(node.upper)))
        return None

    return ex.rewrite(expr, lengthened)


def _sums(expr: Expr) -> list[Path]:
    return [path for path, part in ex.paths(expr) if isinstance(part, ex.Sum)]


class Guesser:
    def __init__(self, goal: Goal, symbols: Symbols) -> None:
        self.goal, self.symbols, self.search = goal, symbols, Search()
        self.solver = Solver(self.search)

    def _step(self, sentence: str, *equal: Expr) -> Step:
        return Step(sentence, equal=tuple(to_sympy(expr, self.symbols) for expr in equal))

    def _is_readable(self, expr: Expr) -> bool:
        """Whether it has none of the names that the search gave to inner sums."""
        return not any(ex.is_call(node, *self.search.library.definitions) for node in ex.walk(expr))

    def ways(self) -> Iterator[Iterator[Guess]]:
        """The guesses from each way of guessing, the cheapest way first."""
        learn_zeros(self.search, self.goal)
        for way in (self._from_recurrences, self._from_inner_recurrences, self._from_first_values):
            readable = (guess for guess in way() if self._is_readable(guess.value))
            yield (guess._replace(value=form) for guess in readable for form in self._forms(guess.value))

    def recurrences(self, expr: Expr) -> Iterator[Recurrence]:
        for recurrence in self.solver.recurrences(self._untangled(self.goal.about(expr))):
            if self._is_readable(terms_formula(recurrence.right)):
                yield recurrence

    def _from_recurrences(self) -> Iterator[Guess]:
        expr, first = self.goal.expr, []
        if (special := with_product_forms(expr)) != expr:
            first = [self._step("These Stirling numbers are products, as their recurrence shows:", expr, special)]
        elif len(_sums(expr)) != 1:
            with suppress(Stuck):
                solution = in_the_large(self.goal, self.solver.summed)
                steps = list(Explainer(self.goal, self.symbols).solution(solution))
                yield Guess(
                    textbook_form(solution.terms, self.goal.region),
                    steps,
                    list(map(formula_of, forms(solution.region))),
                )
        if (longer := without_floors(special)) != special:
            first.append(
                self._step("Where the summand is zero past the upper limit, the sum may run further:", special, longer)
            )
        for choice in range(len(self.goal.ring.variables) or 1):
            with suppress(Stuck):
                guess = self._sum_by_sum(longer, choice)
                yield guess._replace(steps=first + guess.steps)
        # Beside another triangle, Lah's numbers may do better as a triangle too.
        with suppress(Stuck):
            yield from [self._sum_by_sum(expr, 0)] if special != expr else ()

    def _from_first_values(self) -> Iterator[Guess]:
        for value in recognised(self.goal):
            yield Guess(
                value, [self._step("The first values are those of a known sequence:", self.goal.expr, value)], []
            )

    def _untangled(self, goal: Goal) -> Goal:
        """With its inner sums swapped, closed or named."""
        for _ in range(_MAX_UNTANGLINGS):
            try:
                in_the_large(goal, lambda case: case.residue)
            except Entangled:
                for chain in in_the_large(goal, lambda case: list(islice(nested.untangled(self.search, case), 1))):
                    goal = chain.goal
            else:
                break
        return goal

    def _from_inner_recurrences(self) -> Iterator[Guess]:
        with suppress(Stuck, Abandoned):
            if len(_sums(self.goal.expr)) > 1:
                yield from self._as_a_whole(self._untangled(self.goal))

    def _as_a_whole(self, goal: Goal) -> Iterator[Guess]:
        for solution in self.solver.solutions(goal):
            value = textbook_form(solution.terms, goal.region)
            if goal.expr == self.goal.expr:
                steps = list(Explainer(goal, self.symbols).solution(solution))
            elif self._is_readable(goal.expr):
                steps = [
                    self._step("Swap the sums where that helps, and close the inner ones:", self.goal.expr, goal.expr)
                ]
                steps += Explainer(goal, self.symbols).solution(solution)
            else:
                steps = [
                    self._step(
                        "Find recurrences for the inner sums. With those, the outer sum has one too, whose solution is",
                        self.goal.expr,
                        value,
                    )
                ]
            yield Guess(value, steps, list(map(formula_of, forms(solution.region))))

    def _views(self, part: Goal) -> Iterator[InnerSum]:
        """The sum as it stands; without its constant factors; and with parameters wherever it can have them."""
        outside, total = factored(sum_at(part.expr, []))
        is_plain = all(
            not isinstance(node, ex.Ranged) and not ex.is_call(node, *part.theory.functions)
            for node in ex.walk(outside)
        )
        with suppress(Stuck):
            if is_plain and all(
                t.coefficient.size < _LONGEST_NUMBER
                for t in in_the_large(part.about(outside), lambda g: g.stretches)[None]
            ):
                yield InnerSum(part, ex.number(1), {})
            else:
                yield InnerSum(part.about(total), outside, {})
        if (general := taken_out(part, generalises=True)).key != taken_out(part).key:
            yield general

    def _sum_by_sum(self, expr: Expr, choice: int) -> Guess:
        """Close each sum, the innermost first, and leave the factors around it as they were written."""
        steps, bounds = list[Step](), list[Expr]()
        for path in _sums(expr):
            part = in_the_large(self.goal.about(expr), lambda goal: goal.part(path))  # noqa: B023
            for view in self._views(part):
                if len(solutions := list(islice(self.solver.solutions(view.goal), choice + 1))) > choice:
                    if renamed := [
                        (ex.Symbol(name), value) for name, value in view.at.items() if value != ex.Symbol(name)
                    ]:
                        steps += [
                            self._step("The sum is a special case of one with a free name:", *pair) for pair in renamed
                        ]
                    steps += Explainer(view.goal, self.symbols).solution(solutions[-1])
                    bounds += [ex.substitute(formula_of(form), view.at) for form in forms(solutions[-1].region)]
                    value = ex.substitute(textbook_form(solutions[-1].terms, view.goal.region), view.at)
                    expr = ex.replaced(expr, path, ex.multiply(view.outside, value))
                    break
            else:
                # A sum over the counts of the sample stays, as in Proposition 4.
                if not (steps and any(ex.is_call(node, "c") for node in ex.walk(part.expr))):
                    raise Stuck("a sum has no closed form")
        return Guess(expr, steps, bounds)

    def _forms(self, expr: Expr) -> list[Expr]:
        """The formula, and before it any that reads better: with like factors combined, or in classical numbers."""
        found = [expr]
        with suppress(Stuck):
            combined = textbook_form(in_the_large(self.goal.about(expr), self.solver.summed).terms, self.goal.region)
            if len(show(combined)) < 0.8 * len(show(expr)) and self._is_readable(combined):
                found.insert(0, combined)
        return list(dict.fromkeys([ex.rewrite(found[0], _in_the_next_row), *found]))
