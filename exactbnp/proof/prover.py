"""Decide a statement: look for a counterexample, then for a proof, and let the checker have the last word."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

from exactbnp.arithmetic.convert import rational
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.checker import PROCESS_VERSION, VERSION, check_beside, digest
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.refutation.counterexample import Point, corner
from exactbnp.proof.refutation.evaluation import MAX_LENGTH, MAX_ROW
from exactbnp.proof.search.chain import Abandoned, Route
from exactbnp.proof.search.library import declaration_record
from exactbnp.proof.search.routes import by_last_factor, routes
from exactbnp.proof.search.strategy import Search
from exactbnp.proof.search.trees import counting_names
from exactbnp.proof.statement import INFINITY, Statement

UNDEFINED = "the claim is undefined"
_FIRST_POINTS = 10
_FIRST_CONSTANTS = 100
_NEAR_POINTS = 30
_SECONDS_FOR_NEAR_POINTS = 0.08
# For no, one, two, and more integers.
_LAST_POINTS = (1, 64, 400, 1000)
_SHARE_FOR_PROOF = 0.85
_SHARE_FOR_LAST_POINTS = 0.4
_SHARE_FOR_DIRECT = 0.6
_SHARE_FOR_DETOUR = 0.4


class _Refuted(Exception):
    """It ends a search for a proof."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def in_seconds(seconds: object) -> float:
    return seconds if isinstance(seconds, float) else float(min(rational(seconds, "seconds"), 10**9))


def screen(statement: Statement) -> str:
    """Why the claim cannot be taken up, if it cannot. Raises LimitError if its smallest case is too large."""
    claim = statement.claim
    if INFINITY.intersection((*claim.integers, *claim.parameters)):
        return "infinite sums and values are not supported"
    if uncounted := counting_names(claim.difference, known=claim.theory.declarations).difference(claim.integers):
        names = ", ".join(sorted(uncounted))
        return f"{names}: a name in a limit, length, exponent or index of a sequence must be among the integers"
    statement.refuter.compare(corner(claim, claim.region))
    return ""


def decide(statement: Statement, seconds: float, persist: bool = True) -> Verdict:
    """With `persist`, a failed proof is followed by a longer search for a counterexample."""
    claim, refuter = statement.claim, statement.refuter

    def where_it_failed() -> Iterator[Point]:
        yield from (corner(claim, region) for region in search.failures[:30] if region.ring is claim.region.ring)
        yield from islice(refuter.ascending(), _NEAR_POINTS)

    def refute(points: Iterable[Point], limit: float) -> None:
        refuted = None
        with suppress(OutOfTime), time_limit(limit):
            refuted = refuter.search(points)
        if refuted is not None and refuted.counterexample and limit <= _SECONDS_FOR_NEAR_POINTS:
            # So short a time may have ended the way down to the smallest counterexample.
            with suppress(OutOfTime):
                smaller = refuter.search([tuple(refuted.counterexample[name] for name in claim.integers)])
                refuted = refuted if smaller is None else smaller
        if refuted is not None:
            raise _Refuted(refuted)

    search = Search(when_slow=lambda: refute(where_it_failed(), _SECONDS_FOR_NEAR_POINTS))
    reason = f"the search took more than {seconds:g} s"
    try:
        with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_PROOF):
            first = islice(refuter.ascending(), min(_FIRST_POINTS, 1 + 3 * len(claim.integers)))
            refute(chain([corner(claim, claim.region)], first), seconds)
            # Far out, an enumeration of the draws costs more than a proof.
            is_dear = isinstance(claim, ProcessClaim)
            refute(refuter.far(_FIRST_CONSTANTS), _SECONDS_FOR_NEAR_POINTS if is_dear else seconds * _SHARE_FOR_DETOUR)
            if not refuter.undefined:
                if verdict := by_proof(claim, seconds, search):
                    return _unless_false_elsewhere(verdict, statement)
                reason = verdict.reason
        if persist:
            last = islice(refuter.ascending(), _LAST_POINTS[min(len(claim.integers), 3)])
            points = chain(where_it_failed(), refuter.far(MAX_ROW), last, refuter.far(MAX_LENGTH))
            refute(points, seconds * _SHARE_FOR_LAST_POINTS)
    except _Refuted as found:
        return found.verdict
    return Verdict("undecided", claim, reason=_explained(reason, statement))


def _explained(reason: str, statement: Statement) -> str:
    """With what the user could do about it."""
    claim = statement.claim
    calls = [node for node in ex.walk(claim.difference) if isinstance(node, ex.Call)]
    equations = [d for d, sign in claim.relations if sign == "==" and ex.free_names(d) - set(claim.integers)]
    if undefined := statement.refuter.undefined:
        return f"{UNDEFINED}: {undefined}; a hypothesis can exclude such points"
    if len(claim.pinned) < len(equations):
        return f"{reason}; only a short equation that is linear in a parameter is used, so substitute it"
    if any(sign == "!=" and ex.free_names(d).intersection(claim.integers) for d, sign in claim.relations):
        return f"{reason}; in place of !=, try < and > one at a time"
    if any(node.head == "V" for node in calls):
        if statement.prior is None:
            return f'{reason}; V is any function at all, unless prior="gibbs" or a family gives it a meaning'
        if not all(
            _may_be_in_its_triangle(claim, path) for path, node in ex.paths(claim.vanishing) if ex.is_call(node, "V")
        ):
            return f"{reason}; V(n, j) has a meaning only where the hypotheses give 1 <= j <= n"
    if any(_is_q_analogue(node) for node in ex.walk(claim.difference)):
        return f"{reason}; q-analogues are not supported"
    return reason


def _may_be_in_its_triangle(claim: Claim, path: list[int]) -> bool:
    with suppress(Stuck, OutOfTime):
        part = claim.goal().part(path)
        n, j = map(part.scope.integer, ex.children(part.expr)[:2])
        return part.region.implies(j - 1) and part.region.implies(n - j)
    return True


def _is_q_analogue(node: ex.Expr) -> bool:
    """A product of factors such as 1 - q^i, or such a factor as a divisor."""
    if not (isinstance(node, ex.Product) or (ex.is_call(node, "^") and ex.children(node)[1] == ex.number(-1))):
        return False
    powers = (ex.children(part) for part in ex.walk(ex.children(node)[0]) if ex.is_call(part, "^"))
    is_plain_power = ex.is_call(ex.children(node)[0], "^", "*")
    return not is_plain_power and any(ex.free_names(base) and ex.free_names(exponent) for base, exponent in powers)


def _unless_false_elsewhere(proved: Verdict, statement: Statement) -> Verdict:
    """A symbol that was declared real, and only taken for an integer, must not make a false claim seem proved."""
    if (found := statement.refuter.beyond_the_integers(statement.narrowed)) is None:
        return proved
    point = ", ".join(f"{name} = {value}" for name, value in (found.counterexample or {}).items())
    reason = (
        f"it holds for integers >= 0, but not at {point}, which the symbols' assumptions allow; "
        f"if that is not meant, list {', '.join(statement.narrowed)} in integers="
    )
    return Verdict("undecided", statement.claim, reason=reason)


def by_proof(claim: Claim, seconds: float, search: Search | None = None) -> Verdict:
    """Proved or undecided, with no look at the claim's own values."""
    if isinstance(claim, ProcessClaim):
        return _from_the_prediction_rule(claim, seconds)
    reason, goal, search = "", claim.goal(), search or Search()
    # A hypothesis m != 7 puts a factor before the claim, which may hold without it.
    unguarded: list[Route] = [partial(by_last_factor, search=search)]
    for route in chain(routes(goal, search), unguarded if any(r.sign == "!=" for r in claim.relations) else ()):
        try:
            with time_limit(seconds * (_SHARE_FOR_DIRECT if route == search.prove_or_widen else _SHARE_FOR_DETOUR)):
                proof = route(goal)
        except OutOfTime:
            tick()
            reason = reason or "the search took more than its share of the time limit"
        except (Stuck, Abandoned) as failure:
            reason = reason or str(failure)
        except RecursionError:
            reason = reason or "the search went too deep"
        else:
            return check_beside(claim, certificate(claim, proof, search), seconds)
    return Verdict("undecided", claim, reason=reason)


def _from_the_prediction_rule(claim: ProcessClaim, seconds: float) -> Verdict:
    from exactbnp.proof.search.process.proving import proofs

    search = Search()
    try:
        found = proofs(claim, search, seconds)
    except (Stuck, Abandoned) as failure:
        return Verdict("undecided", claim, reason=str(failure))
    except RecursionError:
        return Verdict("undecided", claim, reason="the search went too deep")
    return check_beside(claim, certificate(claim, found.pop("proof"), search, **found), seconds)


def certificate(claim: Claim, proof: Step, search: Search, **of_the_process: object) -> Step:
    content = {
        "version": PROCESS_VERSION if of_the_process else VERSION,
        "lhs": claim.lhs,
        "rhs": claim.rhs,
        "integers": list(claim.integers),
        "hypotheses": list(claim.hypotheses),
        "sequences": list(map(declaration_record, claim.sequences)),
        **search.library.used_by(proof | of_the_process),
        **of_the_process,
        "proof": proof,
    }
    return content | {"sha256": digest(content)}
