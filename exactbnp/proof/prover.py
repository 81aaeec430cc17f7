"""`prove`: look for a counterexample, then for a proof, and let the checker have the last word."""

from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.checker import VERSION, check_beside, digest
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.rules import Goal
from exactbnp.proof.refutation.counterexample import Refuter, corner
from exactbnp.proof.refutation.evaluation import MAX_LENGTH, MAX_ROW
from exactbnp.proof.search.lemmas import Route, by_last_factor, routes
from exactbnp.proof.search.strategy import Abandoned, Search
from exactbnp.proof.statement import INFINITY, Statement, counting_names, state

_FIRST_POINTS = 10
_FIRST_CONSTANTS = 100
_NEAR_POINTS = 30
# For no, one, two, and more integers.
_LAST_POINTS = (1, 64, 400, 1000)
_SHARE_FOR_PROOF = 0.85
_SHARE_FOR_LAST_POINTS = 0.4
_SHARE_FOR_DIRECT = 0.6
_SHARE_FOR_DETOUR = 0.4


def prove(
    lhs: Any, rhs: Any, integers: Any = None, hypotheses: Any = (), *, seconds: float = DEFAULT_SECONDS
) -> Verdict:
    """Decide lhs = rhs for all values 0, 1, 2, ... of `integers` that meet `hypotheses`.

    The sides are text or sympy expressions, and the hypotheses are comparisons such as "k <= m". Other
    names are parameters. A search that takes more than `seconds` is undecided.
    """
    with time_limit(seconds):
        try:
            statement = state(lhs, rhs, integers, hypotheses)
            if reason := screen(statement):
                return Verdict("undecided", statement.claim, reason=reason)
            return decide(statement, seconds)
        except OutOfTime:
            return Verdict("undecided", reason=f"the search took more than {seconds:g} s")
        except Stuck as failure:
            return Verdict("undecided", reason=str(failure))


def screen(statement: Statement) -> str:
    """Why the claim cannot be taken up, if it cannot. Raises LimitError if its smallest case is too large."""
    claim = statement.claim
    uncounted = sorted(counting_names(claim.difference).difference(claim.integers))
    if INFINITY.intersection((*claim.integers, *claim.parameters)):
        return "infinite sums and values are not supported"
    if uncounted:
        return f"{', '.join(uncounted)}: a name in a limit, length or exponent must be among the integers"
    Refuter(claim, statement.allows).compare(corner(claim, claim.region))
    return ""


def decide(statement: Statement, seconds: float, persist: bool = True) -> Verdict:
    """With `persist`, a failed proof is followed by a longer search for a counterexample."""
    claim = statement.claim
    refuter, search = Refuter(claim, statement.allows), Search()
    reason = f"the search took more than {seconds:g} s"
    with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_PROOF):
        first = islice(refuter.ascending(), min(_FIRST_POINTS, 1 + 3 * len(claim.integers)))
        points = chain([corner(claim, claim.region)], first, refuter.far(_FIRST_CONSTANTS))
        if (refuted := refuter.search(points)) is not None:
            return refuted
        if not refuter.undefined:
            if verdict := by_proof(claim, search, seconds):
                return _unless_false_elsewhere(verdict, statement, refuter)
            reason = verdict.reason
    if persist:
        with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_LAST_POINTS):
            hints = (corner(claim, region) for region in search.failures[:30])
            last = islice(refuter.ascending(), _LAST_POINTS[min(len(claim.integers), 3)])
            points = chain(hints, islice(last, _NEAR_POINTS), refuter.far(MAX_ROW), last, refuter.far(MAX_LENGTH))
            if (refuted := refuter.search(points)) is not None:
                return refuted
    if refuter.undefined:
        reason = f"the claim is undefined: {refuter.undefined}; a hypothesis can exclude such points"
    elif len(claim.pinned) < sum(sign == "==" for d, sign in claim.relations if ex.free_names(d) - set(claim.integers)):
        reason += (
            "; an equation between parameters is used only if it is short and linear in one of them, so substitute it"
        )
    elif any(sign == "!=" and ex.free_names(d).intersection(claim.integers) for d, sign in claim.relations):
        reason += "; in place of !=, try < and > one at a time"
    return Verdict("undecided", claim, reason=reason)


def _unless_false_elsewhere(proved: Verdict, statement: Statement, refuter: Refuter) -> Verdict:
    """A symbol that was declared real, and only taken for an integer, must not make a false claim seem proved."""
    if (found := refuter.beyond_the_integers(statement.narrowed)) is None:
        return proved
    point = ", ".join(f"{name} = {value}" for name, value in (found.counterexample or {}).items())
    reason = (
        f"it holds for integers >= 0, but not at {point}, which the symbols' assumptions allow; "
        f"if that is not meant, list {', '.join(statement.narrowed)} in integers="
    )
    return Verdict("undecided", statement.claim, reason=reason)


def by_proof(claim: Claim, search: Search, seconds: float) -> Verdict:
    """Proved or undecided, with no look at any single point."""
    reason, goal = "", Goal.of(claim)
    # A hypothesis m != 7 puts a factor before the claim, which may hold without it.
    unguarded: list[Route] = [partial(by_last_factor, search=search)]
    for route in chain(routes(goal, search), unguarded if any(r.sign == "!=" for r in claim.relations) else ()):
        try:
            with time_limit(seconds * (_SHARE_FOR_DIRECT if route == search.prove_or_widen else _SHARE_FOR_DETOUR)):
                proof = route(goal)
        except OutOfTime:
            tick()
            reason = reason or "the search took more than its share of the time limit"
            continue
        except (Stuck, Abandoned) as failure:
            reason = reason or str(failure)
            continue
        certificate = {
            "version": VERSION,
            "lhs": claim.lhs,
            "rhs": claim.rhs,
            "integers": list(claim.integers),
            "hypotheses": list(claim.hypotheses),
            "proof": proof,
        }
        return check_beside(claim, certificate | {"sha256": digest(certificate)}, seconds)
    return Verdict("undecided", claim, reason=reason)
