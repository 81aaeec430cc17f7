"""Sums within sums, and products of sums: each inner sum gets a value or a name, perhaps after a swap."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.search import double_sums
from exactbnp.proof.search.chain import Abandoned, Chain
from exactbnp.proof.search.inner_sums import closed, taken_out, with_recurrences
from exactbnp.proof.search.regions import forms, slope_in
from exactbnp.proof.search.term_formulas import formula_of, text_of
from exactbnp.proof.search.trees import Path, at_path, is_free_standing, split_off, sum_at, sum_paths
from exactbnp.proof.search.unfolding import unfolded

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search

_MAX_TRIMMED = 3


def _around(expr: Expr, path: Path) -> Path | None:
    """The way to the sum in whose summand this one stands freely."""
    for length in reversed(range(len(path))):
        if isinstance(outer := at_path(expr, path[:length]), ex.Sum):
            return path[:length] if path[length] == 0 and is_free_standing(outer.body, path[length + 1 :]) else None
    return None


def _rewrite(search: "Search", chain: Chain, path: Path, new: Expr) -> Chain:
    return chain.then({"rule": "rewrite", "path": path, "to": show(new)}, search.prove)


class _Nest:
    """A sum whose summand is `times` an inner sum, `plus` other terms."""

    def __init__(self, search: "Search", goal: Goal, outer_path: Path, path: Path) -> None:
        self.search, self.goal, self.outer_path, self.path = search, goal, outer_path, path
        self.outer, self.inner = sum_at(goal.expr, outer_path), sum_at(goal.expr, path)
        self.times, self.plus = split_off(self.outer.body, path[len(outer_path) + 1 :])
        self.body_path = [*outer_path, 0]

    def separated(self) -> Chain:
        """The outer sum as two. For the checker to see that this is right, the inner sums have names meanwhile."""
        chain, names = Chain(self.goal), []
        for path in ([*self.body_path, *path] for path in reversed(sum_paths(self.outer.body))):
            inner = taken_out(chain.goal.part(path))
            chain = inner.named(self.search, chain, path, "no equations")
            names.append(inner.call(self.search, "no equations").head)
        times, plus = split_off(at_path(chain.goal.expr, self.body_path), self.path[len(self.body_path) :])
        halves = (ex.multiply(times, at_path(chain.goal.expr, self.path)), plus)
        sums = (ex.replaced(self.outer, [0], half) for half in halves)
        return unfolded(_rewrite(self.search, chain, self.outer_path, ex.add(*sums)), names)

    def trimmed(self) -> Chain | None:
        """With end terms of the inner sum written out, if the pairs of indices are a triangle but for those."""
        read, index = self.goal.part(self.path).unsolved.integer, self.outer.index
        first, last = read(self.inner.lower), read(self.inner.upper)
        growth = slope_in(last - first, index)
        shortest = (last - first).substitute({index: read(self.outer.lower if growth > 0 else self.outer.upper)})
        if abs(growth) != 1 or not 0 < (extra := shortest.integer or 0) <= _MAX_TRIMMED:
            return None
        # They go from the limit that does not move.
        place, step = (2, -1) if index in first.names else (1, 1)
        ends = [ex.add(ex.children(self.inner)[place], ex.number(step * i)) for i in range(extra + 1)]
        terms = (ex.substitute(self.inner.body, {self.inner.index: end}) for end in ends[:-1])
        shorter = ex.add(ex.replaced(self.inner, [place], ends[-1]), *terms)
        return _rewrite(self.search, Chain(self.goal), self.path, shorter)

    def _directly_nested(self) -> Chain:
        self.goal.part([*self.path, 0])
        if self.path == self.body_path:
            return Chain(self.goal)
        whole = ex.replaced(self.inner, [0], ex.multiply(self.times, self.inner.body))
        return _rewrite(self.search, Chain(self.goal), self.body_path, whole)

    def swapped_and_closed(self) -> Iterator[Chain]:
        """The new outer index is the inner one, or its difference from the outer one, or their sum."""
        chain, index = self._directly_nested(), self.outer.index
        turns = (
            {"rule": "reindex", "path": self.body_path, "sign": s, "plus": p}
            for s, p in ((-1, index), (1, f"-{index}"))
        )
        for turned in (chain, *map(chain.then, turns)):
            swapped = _swap(turned, self.outer_path)
            if swapped and (simpler := closed(self.search, swapped, self.body_path)):
                yield simpler

    def telescoped(self) -> Iterator[Chain]:
        yield from double_sums.named(self.search, self._directly_nested(), self.outer_path)


def _swap(chain: Chain, path: Path) -> Chain | None:
    """The two sums at the path in the other order, if that needs no maximum or minimum in a limit."""
    outer, inner = sum_at(chain.goal.expr, path), sum_at(chain.goal.expr, [*path, 0])
    summand = chain.goal.part([*path, 0, 0])
    k, read = summand.ring.symbols[outer.index], summand.unsolved.integer
    ends, first, last = [read(outer.lower), read(outer.upper)], read(inner.lower), read(inner.upper)
    lowest = first.substitute({outer.index: ends[1] if slope_in(first, outer.index) < 0 else ends[0]})
    highest = last.substitute({outer.index: ends[1] if slope_in(last, outer.index) > 0 else ends[0]})
    bounds = [form for form in forms(summand.region) if inner.index in form.names]
    lowers = [*(k - form for form in bounds if slope_in(form, outer.index) == 1), ends[0]]
    uppers = [*(k + form for form in bounds if slope_in(form, outer.index) == -1), ends[1]]
    for limits in product(lowers, uppers):
        with suppress(Stuck):
            outside, inside = list(map(text_of, (lowest, highest))), list(map(text_of, limits))
            return chain.then({"rule": "swap", "path": path, "outer": outside, "inner": inside})
    return None


def _quietly(chains: Iterator[Chain], goal: Goal) -> Iterator[Chain]:
    """A way that fails halfway leaves the others open."""
    try:
        yield from chains
    except Unsettled as sign:
        if sign.form.names <= set(goal.ring.variables):
            raise
    except Stuck:
        return


def _in_another_order(search: "Search", goal: Goal, path: Path) -> Iterator[Chain]:
    if (outer_path := _around(goal.expr, path)) is None:
        return
    nest = _Nest(search, goal, outer_path, path)
    if nest.plus != ex.number(0):
        yield nest.separated()
    elif chain := nest.trimmed():
        yield chain
    else:
        yield from nest.swapped_and_closed()
        yield from nest.telescoped()


def _by_the_rest(search: "Search", goal: Goal, path: Path) -> Iterator[Chain]:
    """If a goal gives an outer sum up to n + c for every n, then the rest of the goal is its antidifference."""
    if (outer_path := _around(goal.expr, path)) is None or not is_free_standing(goal.expr, outer_path):
        return
    outer, (times, plus) = sum_at(goal.expr, outer_path), split_off(goal.expr, outer_path)
    for name in sorted(ex.free_names(outer.upper) - ex.free_names(ex.add(outer.body, outer.lower))):
        if name not in (gap := goal.unsolved.integer(ex.subtract(outer.upper, ex.Symbol(name)))).names:
            earlier = {name: ex.add(ex.Symbol(outer.index), formula_of(-gap - 1))}
            term = show(ex.substitute(ex.divide(ex.negate(plus), times), earlier))
            with suppress(Abandoned):
                step = {"rule": "collapse", "path": outer_path, "antidifference": term}
                yield Chain(goal).then(step, search.prove_or_widen)


def _closed(search: "Search", goal: Goal, path: Path) -> Iterator[Chain]:
    yield from filter(None, [closed(search, Chain(goal), path)])


def untangled(search: "Search", goal: Goal) -> Iterator[Chain]:
    """Ways to be rid of the first sum that the checker cannot take as it stands."""
    if any(ex.is_call(node, "bell") for node in ex.walk(goal.expr)):
        yield unfolded(Chain(goal), ["bell"])
        return
    for path in [path for path in sum_paths(goal.expr) if not is_free_standing(goal.expr, path)][:1]:
        yield from _quietly(_closed(search, goal, path), goal)
        inner = taken_out(goal.part(path))
        ways = [
            _by_the_rest(search, goal, path),
            _in_another_order(search, goal, path),
            with_recurrences(search, Chain(goal), path, inner),
        ]
        for way in reversed(ways) if inner.is_indefinite else ways:
            yield from _quietly(way, goal)


def with_a_sum_closed(search: "Search", goal: Goal) -> Iterator[Chain]:
    """With its value for a sum that has one by itself, though the goal as a whole has no recurrence."""
    for path in sum_paths(goal.expr)[:3]:
        if path and (chain := closed(search, Chain(goal), path)):
            yield chain
            return
