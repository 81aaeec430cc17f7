"""When to put the definition of a function in its place."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from flint import fmpz_mat

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.reduction import Atom, Reducer
from exactbnp.proof.kernel.region import integer_form
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.kernel.terms import Span
from exactbnp.proof.search.atoms import Interior, moves
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.cuts import index_name, open_spans, sums_of
from exactbnp.proof.search.reshaping import restated
from exactbnp.proof.search.term_formulas import text_of
from exactbnp.proof.search.trees import at_path

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search

# B(n) + the sum over k < n of this weight times B(k) is a power of the argument.
_HISTORIES = {"bernoulli": parse("binomial(n + 1, k)/(n + 1)")}


def _is_sum(goal: Goal, name: str) -> bool:
    return name in goal.theory.functions and any(case.has_sum for case in goal.theory.functions[name].cases)


def _sum_atoms(goal: Goal, span: Span) -> list[Atom]:
    return [atom for atom in Reducer(goal.scope).atoms(goal.residue.get(span, [])) if _is_sum(goal, atom.kind)]


def can_unfold(goal: Goal) -> bool:
    return bool(_sum_atoms(goal, None))


def unfolded(chain: Chain, names: Collection[str], outside_sums: bool = False) -> Chain:
    """Once at each place where one of these functions is called."""
    expr = chain.goal.expr
    for path, node in list(ex.paths(expr)):
        is_in_sum = any(isinstance(at_path(expr, path[:length]), ex.Sum) for length in range(len(path)))
        if ex.is_call(node, *names) and not (outside_sums and is_in_sum):
            chain = chain.then({"rule": "unfold", "path": path})
    return chain


def _is_idle(goal: Goal, span: Span, atom: Atom, is_kept: bool) -> bool:
    """Whether the equations of a sum that was given a name say nothing useful about this value of it."""
    reducer = Interior(goal, span)
    if not any(reducer.instance(equation, atom) is not None for equation in reducer.equations(atom.kind)):
        return True
    if span or is_kept:
        return False
    integers = [integer_form(atom.args[place])[:-1] for place in reducer.functions[atom.kind].integer_places]
    is_special = fmpz_mat(list(map(list, integers))).rank() < len(integers)
    is_linear = all(sum(f.exponent for f in t.factors if _is_sum(goal, f.kind)) <= 1 for t in goal.residue[None])
    return is_special or (is_linear and len(reducer.equations(atom.kind)) <= len(integers))


def of_idle_atoms(search: "Search", goal: Goal) -> Chain | None:
    """Unfold the sums that their names hide for no gain: those in sums first, and the others when no sum is left."""
    for span in open_spans(goal):
        atoms = [atom for atom in _sum_atoms(goal, span) if not span or moves(atom)]
        atoms += [atom for atom in _sum_atoms(goal, None) if atom.kind not in search.library.definitions]
        # Bernoulli polynomials have a theory of their own, so they stay whole unless they meet a triangle.
        meets_triangle = any(
            f.kind == "hsu_shiue" for terms in sums_of(goal).values() for t in terms for f in t.factors
        )
        atoms = [atom for atom in atoms if atom.kind != "bernoulli" or meets_triangle]
        recursive = [atom.kind for atom in atoms if goal.theory.functions[atom.kind].is_recursive]
        idle = {
            atom.kind
            for atom in atoms
            if atom.kind not in recursive
            and (
                atom.kind not in search.library.definitions
                or _is_idle(goal, span, atom, atom.kind in search.library.kept_whole)
            )
        }
        if idle:
            is_written = any(ex.is_call(node, *idle) for node in ex.walk(goal.expr)) and idle.isdisjoint(
                search.library.definitions
            )
            chain = Chain(goal) if is_written else restated(goal)
            return chain and unfolded(chain, idle)
    return None


def _history(goal: Goal, name: str) -> Expr | None:
    """w(n, k) for a function f whose f(n) + the sum over k < n of w(n, k) f(k) is free of f."""
    if name in _HISTORIES:
        return _HISTORIES[name]
    function = goal.theory.functions[name]
    for case in (case for case in function.cases if case.calls and len(function.integer_places) == 1):
        for path, total in ex.paths(case.value):
            if (
                isinstance(total, ex.Sum)
                and len(case.calls) == 1
                and case.calls[0][function.integer_places[0]] == ex.Symbol(total.index)
            ):
                weight = ex.rewrite(total.body, lambda node: ex.number(1) if ex.is_call(node, name) else None)
                with_sum, without = (ex.replaced(case.value, path, part) for part in (weight, ex.number(0)))
                variable = function.arguments[function.integer_places[0]]
                return ex.substitute(
                    ex.subtract(without, with_sum), {variable: ex.Symbol("n"), total.index: ex.Symbol("k")}
                )
    return None


def _strong_inductions(goal: Goal, span: Span, atom: Atom) -> Iterator[Chain]:
    """The goal obeys the recurrence over all earlier values that its sequence obeys."""
    if (weight := _history(goal, atom.kind)) is None:
        return
    index, place = index_name(goal), goal.theory.functions[atom.kind].integer_places[0]
    names = (atom.args[place].names | (span[1].names if span else set())).intersection(goal.ring.variables)
    for name in sorted(names):
        if (least := goal.whole.minimum(goal.ring.symbols[name])) > -inf:
            times = ex.substitute(weight, {"n": ex.Symbol(name), "k": ex.Symbol(index)})
            over = [index, str(least), text_of(goal.ring.symbols[name] - 1)]
            with suppress(Stuck):
                chain = Chain(goal).then(
                    {"rule": "induct", "uses": [{"times": show(times), "at": {name: index}, "over": over}]}
                )
                yield chain if atom.kind in _HISTORIES else unfolded(chain, [atom.kind], outside_sums=True)


def last_resorts(search: "Search", goal: Goal, inductions: int) -> Iterator[Chain]:
    """Unfold whatever is a sum, and try an induction over all earlier points."""
    found = {atom.kind: (span, atom) for span in goal.residue for atom in _sum_atoms(goal, span)}
    is_product = any(
        sum(f.exponent for f in t.factors if f.kind in found) > 1 for ts in goal.residue.values() for t in ts
    )
    inducted = [chain for pair in found.values() if not inductions for chain in _strong_inductions(goal, *pair)]
    yield from inducted if is_product else ()
    if found and (chain := restated(goal)):
        yield unfolded(chain, found)
    yield from () if is_product else inducted
    # On an edge of a triangle, one step of its recurrence may lead to entries that are known.
    atoms = [] if found or sums_of(goal) else Reducer(goal.scope).atoms(goal.residue[None])
    own = [atom.kind for atom in atoms if atom.kind not in BUILT_IN and goal.theory.functions[atom.kind].is_recursive]
    if len(atoms) == len(own) == 1 and (chain := restated(goal)):
        yield unfolded(chain, own)
