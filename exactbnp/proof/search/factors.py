"""Smaller statements that make a goal zero: a summand that vanishes, or what is left beside a common factor."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.terms import Term
from exactbnp.proof.search.chain import Abandoned, Chain
from exactbnp.proof.search.cuts import sums_of
from exactbnp.proof.search.regions import seems_true
from exactbnp.proof.search.reshaping import restated, restated_as
from exactbnp.proof.search.term_formulas import term_formula, terms_formula
from exactbnp.proof.search.trees import Path, sum_paths

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


def _zeroed(search: "Search", chain: Chain, path: Path) -> Iterator[Chain]:
    """With 0 for the part, if it is zero by itself."""
    with suppress(Stuck, Abandoned):
        if seems_true(chain.goal.part(path)):
            yield chain.then({"rule": "rewrite", "path": path, "to": "0"}, search.prove_or_widen)


def _beside_a_common_factor(goal: Goal) -> Chain | None:
    """The goal as a product, whose first factor holds the values of V and of sequences that all terms share."""
    first, *others = terms = goal.residue[None]
    shared = tuple(f for f in first.factors if f.kind in goal.theory.functions and all(f in t.factors for t in others))
    if not (shared and others):
        return None
    rest = [Term(t.coefficient, tuple(f for f in t.factors if f not in shared)) for t in terms]
    return restated_as(goal, ex.call("*", term_formula(Term(first.coefficient**0, shared)), terms_formula(rest)))


def by_a_zero_part(search: "Search", goal: Goal) -> Iterator[Chain]:
    """A factor such as V(n, j) has no recurrence, so it would hide the one that the other factor has."""
    if not sums_of(goal):
        if chain := _beside_a_common_factor(goal):
            yield from _zeroed(search, chain, [len(ex.children(chain.goal.expr)) - 1])
    elif all(len(terms) > 1 for terms in sums_of(goal).values()) and (chain := restated(goal)):
        for path in sum_paths(chain.goal.expr):
            yield from _zeroed(search, chain, [*path, 0])
