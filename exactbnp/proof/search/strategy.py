"""The search for a proof. It takes each step through the checker's own rules, and needs no trust."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.checker import MAX_PROOF_DEPTH
from exactbnp.proof.kernel.expansion import Entangled
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.region import Region, Unsettled
from exactbnp.proof.kernel.rules import Step, apply
from exactbnp.proof.search import cuts, double_sums, edges, factors, known_sums, nested, unfolding
from exactbnp.proof.search.chain import Abandoned, Chain, Route
from exactbnp.proof.search.library import Library
from exactbnp.proof.search.regions import bisect
from exactbnp.proof.search.relations import Relations, free_variables, induction
from exactbnp.proof.search.reshaping import detours, reindexed, shortened
from exactbnp.proof.search.telescoping import Relation
from exactbnp.proof.search.term_formulas import text_of

MAX_GOALS = 4000
# Along one branch. Each induction makes the goal larger, so the deeper it is, the fewer recurrences are tried.
MAX_MOVES = 40
_RECURRENCES_TRIED = (6, 2, 1, 1, 1, 1)
_SLOW_SECONDS = 0.15
THIN, WIDE = 3, 128


@dataclass(frozen=True)
class Effort:
    """What has been spent on the way to a goal."""

    depth: int = 0
    moves: int = 0
    inductions: int = 0
    last_resorts: int = 0
    is_as_written: bool = True

    def after(self, chain: Chain) -> "Effort":
        inductions = sum(step["rule"] == "induct" for step in chain.steps)
        return replace(
            self,
            depth=self.depth + len(chain.steps),
            moves=self.moves + 1,
            inductions=self.inductions + inductions,
            is_as_written=self.is_as_written
            and all(step["rule"] not in ("induct", "cite", "telescope") for step in chain.steps),
        )


_FRESH = Effort()


class Search:
    """Proves goals of one theory. `failures` lists the regions on which nothing worked: places for a counterexample."""

    def __init__(self, when_slow: Callable[[], object] | None = None) -> None:
        """`when_slow` is called once, if the search lasts. It can end the search by raising."""
        self._when_slow, self._slow_at = when_slow, time.monotonic() + _SLOW_SECONDS
        self.failures: list[Region] = []
        self.goals = 0
        self.library = Library(self.prove_or_widen)
        self._relations: dict[object, Relation | None] = {}

    def relations(self, goal: Goal) -> Relations:
        return Relations(goal, self._relations)

    def prove(self, goal: Goal, effort: Effort = _FRESH) -> Step:
        """A proof tree. Raises Stuck, with the reason, if none is found."""
        self.goals += 1
        if self._when_slow and time.monotonic() > self._slow_at:
            call, self._when_slow = self._when_slow, None
            call()
        if self.goals > MAX_GOALS or effort.depth >= MAX_PROOF_DEPTH - 30:
            raise Abandoned("the search met too many cases")
        try:
            return self._attempt(goal, effort)
        except Unsettled as sign:
            return self.by_cases(goal, sign, partial(self.prove, effort=replace(effort, depth=effort.depth + 1)))
        except Stuck:
            self.failures.append(goal.region)
            raise

    def by_cases(self, goal: Goal, sign: Unsettled, route: Route) -> Step:
        """Take a route on each side of a sign that the region leaves open."""
        require(sign.form.names <= set(goal.ring.variables), "a sign changes inside a sum")
        step: Step = {"rule": "cases", "form": text_of(sign.form)}
        cases = apply(goal, step)
        require(not any(case.region.is_empty for case in cases), "a sign changes inside a sum")
        # The low side first: it is cheap, and it is where a false claim usually fails.
        low, high = map(route, reversed(cases))
        return step | {"then": [high, low]}

    def prove_or_widen(self, goal: Goal) -> Step:
        try:
            return self.prove(goal)
        except (Stuck, Abandoned):
            for chain in detours(goal):
                with suppress(Stuck, Abandoned):
                    return chain.closed_by(self.prove)
            raise

    def _attempt(self, goal: Goal, effort: Effort) -> Step:
        if chain := self.library.with_equations(goal):
            return chain.closed_by(partial(self.prove, effort=effort))
        try:
            if not goal.residue:
                return {"rule": "zero", "then": []}
        except Entangled as problem:
            return self._first_of(nested.untangled(self, goal), effort, str(problem))
        if not free_variables(goal) and not cuts.sums_of(goal) and not unfolding.can_unfold(goal):
            self.failures.append(goal.region)
            raise Abandoned("in one small case the checker could not simplify the two sides to the same form")
        bisect(goal.region, THIN)
        reason = "no recurrence was found for the sum" if cuts.sums_of(goal) else "the terms do not cancel"
        try:
            return self._first_of(self._moves(goal, effort), effort, reason)
        except Unsettled:
            raise
        except Stuck:
            cuts.split_at_edges(goal)
            bisect(goal.region, WIDE)
            if effort.last_resorts >= 2:
                raise
        return self._first_of(
            self._last_resorts(goal, effort), replace(effort, last_resorts=effort.last_resorts + 1), reason
        )

    def _first_of(self, chains: Iterator[Chain], effort: Effort, reason: str) -> Step:
        for chain in chains if effort.moves < MAX_MOVES else ():
            try:
                return chain.closed_by(partial(self.prove, effort=effort.after(chain)))
            except Stuck as failure:
                reason = str(failure)
        raise Stuck(reason)

    def simplification(self, goal: Goal) -> Chain | None:
        """A move that can only make the goal simpler, so that no other need be tried in its place."""
        if step := cuts.settling(goal) or cuts.clipping(goal):
            return Chain(goal).then(step)
        if chain := unfolding.of_idle_atoms(self, goal) or known_sums.with_equations(self, goal):
            return chain
        if not cuts.sums_of(goal):
            return None
        relations = self.relations(goal)
        relations.order_limits()
        return next(relations.telescopings(), None) or reindexed(relations) or known_sums.cited(self, relations)

    def _moves(self, goal: Goal, effort: Effort) -> Iterator[Chain]:
        if not cuts.sums_of(goal):
            cuts.split_at_zeros(goal)
        chain = double_sums.telescoped(self, goal) or self.simplification(goal)
        if not chain and effort.inductions:
            chain = shortened(goal)
        if chain:
            yield chain
        elif effort.inductions < len(_RECURRENCES_TRIED) and not self._is_one_plain_term(goal):
            chains = (induction(goal, operator) for operator in self.relations(goal).operators())
            yield from islice(filter(None, chains), _RECURRENCES_TRIED[effort.inductions])

    def _is_one_plain_term(self, goal: Goal) -> bool:
        terms = goal.residue.get(None, [])
        return (
            not cuts.sums_of(goal)
            and len(terms) == 1
            and all(f.kind not in goal.theory.functions for f in terms[0].factors)
        )

    def _last_resorts(self, goal: Goal, effort: Effort) -> Iterator[Chain]:
        if effort.is_as_written:
            yield from factors.by_a_zero_part(self, goal)
            yield from nested.with_a_sum_closed(self, goal)
        yield from unfolding.last_resorts(self, goal, effort.inductions)
        yield from edges.slid(self, goal)
