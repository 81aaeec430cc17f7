"""The proof of a claim about the process: sum over the paths, and then compare the coefficients of the counts."""

from functools import partial

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.counts import apply_to_sample, terms_of, zero_terms
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.process.points import with_points_picked
from exactbnp.proof.search.process.row_sums import RowSums
from exactbnp.proof.search.process.summing import Summing
from exactbnp.proof.search.process.totals import totals
from exactbnp.proof.search.strategy import Search


def proofs(claim: ProcessClaim, search: Search) -> Step:
    """The fields of the certificate that hold proofs, and the discount. Raises Stuck if it finds none."""
    goal = claim.goal()
    proof = _by_summing(goal, _summing(claim, goal, search))
    rule = list(map(search.prove_or_widen, claim.goals_of_the_rule(goal)))
    return {"discount": claim.discount, "rule": rule, "proof": proof}


def written_with_stirling_numbers(claim: ProcessClaim) -> Expr:
    """lhs - rhs with no `paths` left in it, as a suggestion."""
    goal = claim.goal()
    summing = _summing(claim, goal, Search())
    return with_points_picked(summing.search, summing.of_paths(Chain(goal))).goal.expr


def part_free_of_counts(claim: ProcessClaim) -> Expr:
    """What lhs - rhs is if the counts drop out, as a suggestion."""
    goal = claim.goal()
    terms = [*terms_of(goal), *(term for record in totals(Search(), goal) for term in zero_terms(goal, record))]
    return ex.add(*(term.weight for term in terms if not term.sizes))


def _summing(claim: ProcessClaim, goal: Goal, search: Search) -> Summing:
    v, alpha = (
        ex.substitute(part, claim.pinned) for part in (parse("V(0, 0)", known=goal.theory.declarations), claim.alpha)
    )
    return Summing(search, RowSums(search, goal, v, alpha), claim.means.tags)


def _by_summing(goal: Goal, summing: Summing) -> Step:
    try:
        chain = Chain(goal) if summing.rows.theta is not None else summing.of_written_sums(Chain(goal))
        chain = with_points_picked(summing.search, summing.of_paths(chain))
    except Unsettled as sign:
        return summing.search.by_cases(goal, sign, partial(_by_summing, summing=summing))
    return chain.closed_by(partial(_by_counts, search=summing.search))


def _by_counts(goal: Goal, search: Search) -> Step:
    try:
        step: Step = {"rule": "counts", "totals": totals(search, goal)}
        coefficients = apply_to_sample(goal, step)
    except Unsettled as sign:
        return search.by_cases(goal, sign, partial(_by_counts, search=search))
    return step | {"then": [search.prove_or_widen(coefficient) for coefficient, _ in coefficients]}
