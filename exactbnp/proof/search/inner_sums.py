"""One sum taken out of its context, and replaced by its value or by a name with recurrences."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.region import Region, Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.search import shifts
from exactbnp.proof.search.chain import Abandoned, Chain
from exactbnp.proof.search.closed_form import Solver, combined
from exactbnp.proof.search.gosper import Shift
from exactbnp.proof.search.regions import forms, seems_true, shadow
from exactbnp.proof.search.term_formulas import formula_of, terms_formula, text_of
from exactbnp.proof.search.textbook_form import textbook_form
from exactbnp.proof.search.trees import counting_names, sum_at
from exactbnp.proof.search.unfolding import unfolded

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search

_MAX_ORDER = 3


@dataclass(frozen=True)
class InnerSum:
    """The sum in its context is `outside` times `goal.expr`, with each name put `at` a formula of the context.

    The last integer of the goal is the one that moves with the index of the sum around it.
    """

    goal: Goal
    outside: Expr
    at: dict[str, Expr]
    is_indefinite: bool = False

    @property
    def key(self) -> tuple[object, ...]:
        return self.goal.expr, self.goal.ring, frozenset(self.goal.region.rows)

    def call(self, search: "Search", purpose: str) -> ex.Call:
        """A function for the sum, at its own arguments. Each purpose has its own, since it gets its own equations."""
        ring, library = self.goal.ring, search.library
        arguments = (*ring.variables, *ring.parameters)
        if (purpose, self.key) not in library.names:
            library.names[purpose, self.key] = library.define(self.goal, arguments, ring.variables, self.goal.expr)
        return ex.call(library.names[purpose, self.key], *map(ex.Symbol, arguments))

    def lemma(self, search: "Search", lhs: Expr, rhs: Expr, region: Region, unfolds: str = "") -> str:
        def route(lemma: Goal) -> Step:
            return unfolded(Chain(lemma), [unfolds]).closed_by(search.prove_or_widen)

        bounds = list(map(text_of, forms(region)))
        return search.library.lemma(self.goal, show(lhs), show(rhs), self.goal.ring.variables, bounds, route)

    def named(self, search: "Search", chain: Chain, path: list[int], purpose: str) -> Chain:
        call = self.call(search, purpose)
        step = {"rule": "rewrite", "path": path, "to": show(ex.multiply(self.outside, ex.substitute(call, self.at)))}
        return chain.then(step, lambda side: unfolded(Chain(side), [call.head]).closed_by(search.prove))


def factored(total: ex.Ranged) -> tuple[Expr, ex.Sum]:
    """The factors of the summand that are free of the index, and the sum of the others."""
    body = ex.rewrite(total.body, lambda node: ex.multiply(*ex.children(node)) if ex.is_call(node, "*") else None)
    factors = ex.children(body) if ex.is_call(body, "*") else (body,)
    inside = [factor for factor in factors if total.index in ex.free_names(factor)]
    outside = [factor for factor in factors if total.index not in ex.free_names(factor)]
    return ex.multiply(*outside), ex.Sum(ex.multiply(*inside), total.index, total.lower, total.upper)


def _with_free_bases(total: ex.Sum, part: Goal) -> tuple[Expr, dict[str, Expr]]:
    """The summand with a parameter for each base that holds integers, as n in n^l, and the bases by those names."""
    taken, bases = {*part.ring.names, *ex.indices(total)}, dict[Expr, str]()

    def freed(node: Expr) -> Expr | None:
        if ex.is_call(node, "^"):
            (base, exponent), names = ex.children(node), ex.free_names(ex.children(node)[0])
            if total.index in ex.free_names(exponent) - names and names.intersection(part.ring.variables):
                name = bases.setdefault(base, ex.fresh_name("y", taken.union(bases.values())))
                return ex.call("^", ex.Symbol(name), exponent)
        return None

    return ex.rewrite(total.body, freed), {name: base for base, name in bases.items()}


def in_own_ring(part: Goal, total: ex.Sum, new: str = "", bound: Expr | None = None, generalises: bool = False) -> Goal:
    """With only the names that it uses, and perhaps one new integer that makes `bound` nonnegative.

    If it `generalises`, an integer that need not be one becomes a parameter.
    """
    names = ex.free_names(total)
    whole = counting_names(total, True, part.theory.declarations) if generalises else names
    kept = [name for name in part.ring.variables if name in whole and name != new]
    variables = (*kept, new) if new else tuple(kept)
    ring = part.ring.relative(variables, tuple(sorted(names.difference(variables))))
    return Goal.on(total, ring, [*map(formula_of, shadow(part.region, kept)), *([bound] if bound else [])], part.theory)


def own_names(expr: Expr) -> dict[str, Expr]:
    return {name: ex.Symbol(name) for name in sorted(ex.free_names(expr))}


def taken_out(part: Goal, generalises: bool = False) -> InnerSum:
    """On the widest region that is easily had: an upper limit that the summand lacks becomes a name of its own.

    If it `generalises`, the sum has parameters wherever it can. That spares cases, and may give it a recurrence.
    """
    solved = ex.substitute(part.expr, {name: formula_of(value) for name, value in part.region.solved.items()})
    assert isinstance(solved, ex.Sum)
    outside, total = factored(solved)
    body, bases = _with_free_bases(total, part) if generalises else (total.body, {})
    others = ex.free_names(ex.Sum(body, total.index, total.lower, total.lower))
    if ex.free_names(total.upper).isdisjoint(others):
        index, upper = (ex.fresh_name(name, others | ex.indices(body)) for name in "tu")
        general = ex.Sum(ex.substitute(body, {total.index: ex.Symbol(index)}), index, total.lower, ex.Symbol(upper))
        goal = in_own_ring(
            part, general, upper, ex.add(ex.subtract(general.upper, general.lower), ex.number(1)), generalises
        )
        with suppress(Stuck):
            goal.scope.require_defined(general)
            return InnerSum(goal, outside, own_names(general) | bases | {upper: total.upper}, is_indefinite=True)
    total = ex.Sum(body, total.index, total.lower, total.upper)
    return InnerSum(in_own_ring(part, total, generalises=generalises), outside, own_names(total) | bases)


def _value(search: "Search", inner: InnerSum) -> tuple[Expr, str] | None:
    """The value and its lemma. One that fails on some edges has none, but is an equation of a named function."""
    has_sequence = any(ex.is_call(node, *inner.goal.theory.functions) for node in ex.walk(inner.goal.expr))
    # Without a sequence in it, a sum whose shortest recurrence is longer seldom has a closed form.
    for solution in islice(Solver(search, _MAX_ORDER if has_sequence else 1).solutions(inner.goal), 3):
        values = dict.fromkeys([textbook_form(solution.terms, solution.region), terms_formula(solution.terms)])
        for value in values:
            with suppress(Stuck):
                return value, inner.lemma(search, inner.goal.expr, value, inner.goal.region)
        region = inner.goal.region.where(*forms(solution.region))
        for value in values if region.rows != inner.goal.region.rows else ():
            with suppress(Stuck):
                call = inner.call(search, "value")
                search.library.equations[call.head] = [inner.lemma(search, call, value, region, call.head)]
                return value, ""
    # Two triangles that are inverses give zero, unless the sum has a single term.
    with suppress(Stuck):
        body, lower, upper = ex.children(total := sum_at(inner.goal.expr, []))
        is_single = ex.call("binomial", ex.number(0), ex.subtract(upper, lower))
        value = ex.multiply(ex.substitute(body, {total.index: lower}), is_single)
        return (value, inner.lemma(search, total, value, inner.goal.region)) if has_sequence else None
    return None


def _by_citing(side: Goal, search: "Search", lemma: str, inner: InnerSum) -> Step:
    use = {"times": show(ex.negate(inner.outside)), "at": {name: show(x) for name, x in inner.at.items()}, "over": []}
    return Chain(side).then({"rule": "cite", "lemma": lemma, "use": use}).closed_by(search.prove)


def _with_its_factors(search: "Search", chain: Chain, path: list[int], value: Expr) -> Chain | None:
    """A factor beside the sum may be zero wherever the value is wrong."""
    parent = chain.goal.part(path[:-1])
    new = ex.replaced(parent.expr, path[-1:], value)
    if path and ex.is_call(parent.expr, "*") and seems_true(parent.about(ex.subtract(parent.expr, new))):
        with suppress(Stuck, Abandoned):
            return chain.then({"rule": "rewrite", "path": path[:-1], "to": show(new)}, search.prove_or_widen)
    return None


def closed(search: "Search", chain: Chain, path: list[int]) -> Chain | None:
    """With the value of the sum in its place, if one is found."""
    part, values = chain.goal.part(path), search.library.values
    for inner in {inner.key: inner for inner in (taken_out(part, generalises=True), taken_out(part))}.values():
        if inner.key not in values:
            values[inner.key] = None
            with suppress(Stuck):
                values[inner.key] = _value(search, inner)
        if (found := values[inner.key]) is None:
            continue
        value, lemma = ex.multiply(inner.outside, ex.substitute(found[0], inner.at)), found[1]
        try:
            if not lemma:
                return _with_its_factors(search, chain, path, value) or inner.named(search, chain, path, "value")
            if part.ring is chain.goal.ring:
                # A case in which the value is undefined is split off first.
                part.scope.require_defined(value)
            step = {"rule": "rewrite", "path": path, "to": show(value)}
            return chain.then(step, partial(_by_citing, search=search, lemma=lemma, inner=inner))
        except Unsettled:
            raise
        except Stuck:
            continue
    return None


def _equation(search: "Search", inner: InnerSum, stencils: list[list[Shift]]) -> tuple[str, int] | None:
    """The lemma for the first of the stencils on which the sum has a recurrence, and the size of that stencil."""
    call, solver = inner.call(search, "recurrences"), Solver(search)
    for earlier in stencils:
        with suppress(Stuck):
            if operator := solver.operator_on(inner.goal, earlier):
                rest = solver.applied(inner.goal, operator)
                value = ex.subtract(terms_formula(rest.terms), combined(call, operator))
                return inner.lemma(search, call, value, rest.region, call.head), len(earlier)
    return None


def with_recurrences(search: "Search", chain: Chain, path: list[int], inner: InnerSum) -> Iterator[Chain]:
    """With a name for the sum, a recurrence in its last integer, and one that lowers each of the others."""
    ring, equations = inner.goal.ring, search.library.equations
    if ring.variables and (name := inner.call(search, "recurrences").head) not in equations:
        *others, main = ring.variables
        own = _equation(search, inner, [shifts.straight(ring, main, order) for order in range(1, _MAX_ORDER + 1)])
        reach = [*range(0, -own[1], -1)] if own else [0, -1, 1]
        stencils = ([shifts.moved(ring, **{other: -1, main: step}) for step in reach] for other in others)
        found = [*(_equation(search, inner, [earlier]) for earlier in stencils), own]
        equations[name] = [equation[0] for equation in found if equation]
    if ring.variables and equations[name]:
        yield inner.named(search, chain, path, "recurrences")
