"""Where a triangle is zero, for those that come without such facts: a user's own, and a sum seen as one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.kernel.terms import Term
from exactbnp.proof.search.alignment import anchor_of
from exactbnp.proof.search.atoms import Interior
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.cuts import index_name, sums_of
from exactbnp.proof.search.inner_sums import InnerSum, in_own_ring, own_names, with_recurrences
from exactbnp.proof.search.reshaping import restated
from exactbnp.proof.search.term_formulas import formula_of, term_formula
from exactbnp.proof.search.trees import sum_paths

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


def learn_zeros(search: "Search", goal: Goal) -> None:
    """Prove that each declared triangle is zero at negative indices and past its diagonal, as far as it is."""
    for name, function in list(goal.theory.functions.items()):
        if name not in (*BUILT_IN, *search.library.equations) and function.is_recursive:
            integers, call = function.declaration.integers, f"{name}({', '.join(function.arguments)})"
            bounds = [f"-{a} - 1" for a in integers] + [f"{a} - {b} - 1" for a, b in permutations(integers, 2)]
            lemmas = search.library.equations.setdefault(name, [])
            for bound in bounds if len(integers) == 2 else ():
                with suppress(Stuck):
                    lemmas.append(search.library.lemma(goal, call, "0", integers, [bound]))


def slid(search: "Search", goal: Goal) -> Iterator[Chain]:
    """A sum against a triangle as the last entry in a row of a new triangle.

    Slide the other factors e steps along the index. The sums for all e may then have a recurrence, though the one at
    e = 0 has none alone. If they are zero for e >= 1, it gives one.
    """
    if len(sums := sums_of(goal)) != 1:
        return
    ((span, terms),) = sums.items()
    reducer, index, e = Interior(goal, span), index_name(goal), ex.fresh_name("e", set(goal.ring.names))
    anchor = anchor_of(terms[0], reducer)
    if len(terms) > 1 or not (anchor and anchor.triangle) or not (chain := restated(goal)):
        return
    numbers = Term(terms[0].coefficient ** 0, tuple(filter(reducer.is_atom, terms[0].factors)))
    others = term_formula(
        Term(terms[0].coefficient, tuple(f for f in terms[0].factors if not reducer.is_atom(f))), index
    )
    body = ex.multiply(
        ex.substitute(others, {index: ex.subtract(ex.Symbol(index), ex.Symbol(e))}), term_formula(numbers, index)
    )
    total = ex.Sum(body, index, formula_of(span[0]), ex.add(formula_of(span[1] - 1), ex.Symbol(e)))
    inner = InnerSum(in_own_ring(goal, total, e, ex.Symbol(e)), ex.number(1), own_names(total) | {e: ex.number(0)})
    if not (paths := sum_paths(chain.goal.expr)):
        return
    with suppress(Stuck):
        for named in with_recurrences(search, chain, paths[0], inner):
            call, beyond = inner.call(search, "recurrences"), inner.goal.region.where(inner.goal.ring.symbols[e] - 1)
            search.library.kept_whole.add(call.head)
            search.library.equations[call.head].insert(0, inner.lemma(search, call, ex.number(0), beyond))
            yield named
