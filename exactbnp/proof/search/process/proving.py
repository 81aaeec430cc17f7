"""The proof of a claim about the process: sum over the paths, and then compare the coefficients of the counts."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.counts import apply_to_sample, terms_of, zero_terms
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.prediction_rule import Tags
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.search.chain import Abandoned, Chain
from exactbnp.proof.search.process.points import with_points_picked
from exactbnp.proof.search.process.row_sums import RowSums
from exactbnp.proof.search.process.summing import with_paths_summed
from exactbnp.proof.search.process.totals import totals
from exactbnp.proof.search.process.written_sums import (
    from_no_individual,
    has_row_sums,
    with_rows_named,
    with_rows_summed,
    without_rows_times_zero,
)
from exactbnp.proof.search.regions import bisect
from exactbnp.proof.search.routes import routes
from exactbnp.proof.search.strategy import THIN, Search

_SHARE_FOR_NAMES = 0.6


def proofs(claim: ProcessClaim, search: Search, seconds: float) -> Step:
    """The fields of the certificate that hold proofs, and the discount. Raises Stuck if it finds none."""
    goal = claim.goal()
    rule = list(map(search.prove_or_widen, claim.goals_of_the_rule(goal)))
    chain = Chain(goal) if claim.has_sample else from_no_individual(_rows(claim, goal, search), Chain(goal))
    proof = chain.closed_by(lambda restated: _proof(claim, restated, search, seconds))
    return {"discount": claim.discount, "rule": rule, "proof": proof}


def _proof(claim: ProcessClaim, goal: Goal, search: Search, seconds: float) -> Step:
    """Names serve where the user wrote such sums too. Otherwise the search has to see what is in them."""
    rows, tags = _rows(claim, goal, search), claim.means.tags
    if rows.theta is not None:
        return _by_summing(goal, rows, tags)
    has_formula = len(goal.theory.functions["V"].cases) > 1
    if not has_formula or has_row_sums(ex.call("+", *claim.sides)):
        with suppress(Stuck, Abandoned, OutOfTime), time_limit(seconds * _SHARE_FOR_NAMES):
            return _by_summing(goal, rows, tags, names_written_sums=True)
    tick()
    return _by_summing(goal, _rows(claim, goal, search, writes_out=True), tags)


def written_with_stirling_numbers(claim: ProcessClaim) -> Expr:
    """A suggestion: lhs - rhs with no `paths` left in it."""
    rows = _rows(claim, claim.goal(), Search(), writes_out=True)
    return with_points_picked(rows.search, with_paths_summed(rows, Chain(rows.goal), claim.means.tags)).goal.expr


def with_whole_rows_summed(claim: ProcessClaim) -> Expr | None:
    """A suggestion: lhs - rhs with the value of each sum of V times S that has one. None if none has."""
    goal = claim.goal()
    summed = with_rows_summed(_rows(claim, goal, Search()), goal)
    return None if summed == goal.expr else summed


def part_free_of_counts(claim: ProcessClaim) -> Expr:
    """A suggestion: what lhs - rhs is if the counts drop out."""
    goal = claim.goal()
    terms = [*terms_of(goal), *(term for record in totals(Search(), goal) for term in zero_terms(goal, record))]
    return ex.add(*(term.weight for term in terms if not term.sizes))


def _rows(claim: ProcessClaim, goal: Goal, search: Search, writes_out: bool = False) -> RowSums:
    v = parse("V(0, 0)", known=goal.theory.declarations)
    return RowSums(search, goal, ex.substitute(v, claim.pinned), ex.substitute(claim.alpha, claim.pinned), writes_out)


def _by_summing(goal: Goal, rows: RowSums, tags: Mapping[str, Tags], names_written_sums: bool = False) -> Step:
    try:
        bisect(goal.region, THIN)
        chain = with_points_picked(rows.search, with_paths_summed(rows, Chain(goal), tags))
        chain = with_rows_named(rows, chain) if names_written_sums else chain
    except Unsettled as sign:
        return rows.search.by_cases(goal, sign, lambda case: _by_summing(case, rows, tags, names_written_sums))
    return chain.closed_by(partial(_by_counts, rows=rows, names_written_sums=names_written_sums))


def _by_counts(goal: Goal, rows: RowSums, names_written_sums: bool) -> Step:
    try:
        step: Step = {"rule": "counts", "totals": totals(rows.search, goal)}
        chains = [Chain(coefficient) for coefficient, _ in apply_to_sample(goal, step)]
    except Unsettled as sign:
        return rows.search.by_cases(goal, sign, lambda case: _by_counts(case, rows, names_written_sums))
    if names_written_sums:
        # More is known of a sum in one case of the sizes than in all of them.
        chains = [with_rows_named(rows, without_rows_times_zero(rows, chain)) for chain in chains]
    return step | {"then": [chain.closed_by(partial(_by_any_route, search=rows.search)) for chain in chains]}


def _by_any_route(goal: Goal, search: Search) -> Step:
    """Most coefficients cancel as they stand."""
    has_sums = any(isinstance(node, ex.Sum) for node in ex.walk(goal.expr))
    *first, last = routes(goal, search) if has_sums else [search.prove_or_widen]
    for route in first:
        with suppress(Stuck, Abandoned):
            return route(goal)
    return last(goal)
