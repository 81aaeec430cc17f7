"""Where to use that the counts c(i) add up to j, and the i c(i) to n: on each part of a weight that is affine in i."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.counts import CountTerm, size_names, terms_of, with_sizes, zero_terms
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Term, combine, normal, separated
from exactbnp.proof.search.chain import Abandoned
from exactbnp.proof.search.closed_form import Solver
from exactbnp.proof.search.regions import in_the_large, slope_in
from exactbnp.proof.search.term_formulas import terms_formula

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


def totals(search: "Search", goal: Goal) -> list[Step]:
    """For the rule `counts`. The highest degree comes first, as each use leaves a term of the degree below."""
    terms, records = terms_of(goal), []
    for degree in range(max(len(term.sizes) for term in terms), 0, -1):
        for term in [term for term in terms if len(term.sizes) == degree]:
            with suppress(Stuck, Abandoned):
                for record in _uses(search, goal, term):
                    records.append(record)
                    terms.append(zero_terms(goal, record)[-1])
    return records


def _terms(search: "Search", free: list[str], weight: Goal) -> list[Term]:
    """With its sum closed, if it is one. Otherwise the terms that are in no sum, and rational in a `free` size."""
    if isinstance(weight.expr, ex.Sum):
        return next((solution.terms for solution in Solver(search).solutions(weight)), [])

    def is_rational(term: Term) -> bool:
        factors = separated(term.factors, weight.ring)[1]
        return not set(free) <= {name for factor in factors for x in factor.args for name in x.names}

    return combine(map(normal, filter(is_rational, weight.scope.expand(weight.expr).get(None, []))))


def _is_a_start(form: Rational, sizes: list[str]) -> bool:
    return any(form.names == {size} and slope_in(form, size) > 0 for size in sizes)


def _uses(search: "Search", goal: Goal, term: CountTerm) -> Iterator[Step]:
    sizes, wide = size_names(goal, len(term.sizes)), with_sizes(goal, len(term.sizes))
    guards = [(guard, form) for guard in term.guards if not wide.region.implies(form := wide.unsolved.integer(guard))]
    # A sum that only starts late, as at i = 2, is the whole one less some terms.
    binding = [form for _, form in guards if not _is_a_start(form, sizes)]
    if not (free := [size for size in sizes if not any(size in form.names for form in binding)]):
        return
    weight = wide.about(term.weight, wide.region.where(*(form for _, form in guards)))
    left = in_the_large(weight, partial(_terms, search, free))
    for size in free:
        i, plus, times, others = wide.ring.symbols[size], [], [], []
        for part in left:
            slope = part.coefficient.substitute({size: i + 1}) - part.coefficient
            if size in slope.names or any(size in x.names for factor in part.factors for x in factor.args):
                others.append(part)
            else:
                plus.append(Term(part.coefficient - slope * i, part.factors))
                times.append(Term(slope, part.factors))
        if plus:
            # The rule sums over the last size, so this one changes places with it.
            swap = {size: ex.Symbol(sizes[-1]), sizes[-1]: ex.Symbol(size)}
            a, b = (show(ex.substitute(terms_formula(combine(parts)), swap)) for parts in (plus, times))
            kept = [show(ex.substitute(guard, swap)) for guard, form in guards if size not in form.names]
            yield {"degree": len(sizes), "guards": kept, "plus": a, "times": b}
        left = others
