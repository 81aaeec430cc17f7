"""`prove`: look for a counterexample, then for a proof, and let the checker have the last word."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from exactbnp.proof import expression as ex
from exactbnp.proof.budget import DEFAULT_SECONDS, OutOfTime, Stuck, time_limit
from exactbnp.proof.checker import VERSION, check, digest
from exactbnp.proof.claim import Claim, Verdict
from exactbnp.proof.counterexample import Refuter, corner
from exactbnp.proof.lemmas import paths, product_form
from exactbnp.proof.printer import show
from exactbnp.proof.rules import Goal, Step, apply
from exactbnp.proof.search import Abandoned, Search
from exactbnp.proof.statement import INFINITY, Statement, counting_names, state

_FIRST_POINTS = 10
_LAST_POINTS = 3000
_SHARE_FOR_PROOF = 0.85


def prove(
    lhs: Any, rhs: Any, integers: Any = None, hypotheses: Any = (), *, seconds: float = DEFAULT_SECONDS
) -> Verdict:
    """Decide lhs = rhs for all values 0, 1, 2, ... of `integers` that meet `hypotheses`.

    The sides are text or sympy expressions, and the hypotheses are comparisons such as "k <= m". Other
    names are parameters. A search that takes more than `seconds` is undecided.
    """
    with time_limit(seconds):
        try:
            return decide(state(lhs, rhs, integers, hypotheses), seconds)
        except (OutOfTime, Stuck):
            return Verdict("undecided", reason="the claim could not be read within the limits")


def decide(statement: Statement, seconds: float) -> Verdict:
    claim = statement.claim
    if uncounted := sorted(counting_names(claim.difference).difference(claim.integers)):
        reason = f"{', '.join(uncounted)}: a name in a limit, length or exponent must be among the integers"
        infinite = INFINITY.intersection(uncounted)
        return Verdict("undecided", claim, reason="infinite sums are not supported" if infinite else reason)
    refuter, search = Refuter(claim, statement.whole_numbers), Search()
    reason = f"the search took more than {seconds:g} s"
    with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_PROOF):
        # Sizes past the limits at the very first point are the claim's own, and are refused.
        refuter.at(corner(claim, claim.region))
        first = islice(refuter.ascending(), min(_FIRST_POINTS, 1 + 3 * len(claim.integers)))
        if (refuted := refuter.search(chain(first, refuter.far()))) is not None:
            return refuted
        if not refuter.undefined:
            verdict = _by_proof(claim, search, seconds)
            if verdict.status == "proved":
                return verdict
            reason = verdict.reason
    with suppress(OutOfTime), time_limit(seconds * (1 - _SHARE_FOR_PROOF)):
        hints = (corner(claim, region) for region in search.failures[:30])
        points = islice(refuter.ascending(), min(_LAST_POINTS, 64 * 5 ** len(claim.integers) // 5))
        if (refuted := refuter.search(chain(hints, points))) is not None:
            return refuted
    if refuter.undefined:
        reason = f"the claim is undefined: {refuter.undefined}; a hypothesis can exclude such points"
    elif any(sign == "==" and ex.free_names(d).intersection(claim.parameters) for d, sign in claim.relations):
        reason += "; an equation between parameters is not used, so substitute it"
    return Verdict("undecided", claim, reason=reason)


def _by_proof(claim: Claim, search: Search, seconds: float) -> Verdict:
    reasons = []
    for rewrite in _routes(claim):
        try:
            proof = _rewriting(Goal.of(claim), search) if rewrite else search.prove(Goal.of(claim))
        except (Stuck, Abandoned) as failure:
            reasons.append(str(failure))
            continue
        certificate = {
            "version": VERSION,
            "lhs": claim.lhs,
            "rhs": claim.rhs,
            "integers": list(claim.integers),
            "hypotheses": list(claim.hypotheses),
            "proof": proof,
        }
        return check(certificate | {"sha256": digest(certificate)}, seconds=seconds)
    return Verdict("undecided", claim, reason=reasons[0])


def _routes(claim: Claim) -> Iterator[bool]:
    """Whether to rewrite first, for each route worth trying."""
    sums = [node for node in ex.walk(claim.difference) if isinstance(node, ex.Sum)]
    special = [any(product_form(part) for part in ex.walk(node)) for node in sums]
    if any(special) and not all(special):
        yield from (True, False)
    else:
        yield False
        if any(special):
            yield True


def _rewriting(goal: Goal, search: Search) -> Step:
    for path, part in paths(goal.expr):
        if (new := product_form(part)) is not None:
            step: Step = {"rule": "rewrite", "path": path, "to": show(new)}
            lemma, rest = apply(goal, step)
            return step | {"then": [search.prove(lemma), _rewriting(rest, search)]}
    return search.prove(goal)
