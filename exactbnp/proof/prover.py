"""`prove`: look for a counterexample, then for a proof, and let the checker have the last word."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, SupportsFloat

from exactbnp.arithmetic.convert import rational
from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.checker import PROCESS_VERSION, VERSION, check_beside, digest
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.parser import parse_relations
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.refutation.counterexample import Point, corner
from exactbnp.proof.refutation.evaluation import MAX_LENGTH, MAX_ROW
from exactbnp.proof.search.chain import Abandoned, Route
from exactbnp.proof.search.library import declaration_record
from exactbnp.proof.search.routes import by_last_factor, routes
from exactbnp.proof.search.strategy import Search
from exactbnp.proof.search.trees import counting_names
from exactbnp.proof.statement import INFINITY, Formula, Statement, Texts, state, with_own_v

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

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


def prove(
    lhs: Formula,
    rhs: Formula,
    integers: "Texts | None" = None,
    hypotheses: Texts = (),
    *,
    prior: "str | type[Prior] | Prior | None" = None,
    sequences: Texts = (),
    seconds: SupportsFloat = DEFAULT_SECONDS,
) -> Verdict:
    """Decide lhs = rhs for all values 0, 1, 2, ... of the integers that meet the hypotheses.

    The claim is that both sides are defined at each such point, and equal as functions of the other names.

    Parameters
    ----------
    lhs, rhs : text, a sympy expression or a number
        The sides. The manual's page on proving lists the functions.
    integers : names, optional
        By default, the names in limits, lengths, exponents, factorials, floors and the indices of sequences.
    hypotheses : one comparison or several, optional
        Such as "1 <= k <= m" or "p + q = 1".
    prior : "gibbs", the name or class of a family, or a Prior, optional
        What V(n, j) means for 1 <= j <= n. Under "gibbs" it is any solution of the Gibbs recursion in `alpha`.
        Without it, V is any function at all.
    sequences : equations, optional
        Sequences of your own, as in "T(0, 0) = 1; T(n+1, k) = T(n, k-1) + k*T(n, k)". The names in an equation run
        from 0, the first equation that fits counts, and where none fits the value is 0.
    seconds : number
        A search that takes longer is undecided.

    Returns
    -------
    Verdict
        Proved, with a `certificate` that the checker accepted and its `conditions`; refuted, with a `counterexample`;
        or undecided, with a `reason`. Only a proved verdict is true.

    Raises
    ------
    InputError
        If a formula cannot be read, no point meets the hypotheses, or a sequence may not be well defined.
    LimitError
        If the claim is past a limit on size.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.prove("Sum(stirling2(n,k)*ff(x,k), (k,0,n))", "x^n").status
    'proved'
    >>> eb.prove("Sum(V(n,k)*S(n,k,alpha), (k,1,n))", "1", hypotheses="n >= 1", prior="gibbs").status
    'proved'
    >>> eb.prove("Sum(harmonic(k), (k,1,n))", "n*harmonic(n)").counterexample
    {'n': 2}
    """
    limit = in_seconds(seconds)
    with time_limit(limit):
        if _is_inequality(lhs) or _is_inequality(rhs):
            return Verdict("undecided", reason="inequalities are not supported: a claim says that two sides are equal")
        try:
            (lhs, rhs), meant = with_own_v([lhs, rhs], prior)
            statement = state(lhs, rhs, integers, hypotheses, prior=meant, sequences=sequences)
            if reason := screen(statement):
                return Verdict("undecided", statement.claim, reason=reason)
            return decide(statement, limit)
        except OutOfTime:
            return Verdict("undecided", reason=f"the search took more than {limit:g} s")
        except Stuck as failure:
            return Verdict("undecided", reason=str(failure))


def _is_inequality(side: object) -> bool:
    if isinstance(side, str):
        with suppress(InputError):
            return ("<" in side or ">" in side) and bool(parse_relations(side))
    return getattr(side, "rel_op", None) in ("<", "<=", ">", ">=")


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
        with suppress(OutOfTime), time_limit(limit):
            if (refuted := refuter.search(points)) is not None:
                raise _Refuted(refuted)

    search = Search(when_slow=lambda: refute(where_it_failed(), _SECONDS_FOR_NEAR_POINTS))
    reason = f"the search took more than {seconds:g} s"
    try:
        with suppress(OutOfTime), time_limit(seconds * _SHARE_FOR_PROOF):
            first = islice(refuter.ascending(), min(_FIRST_POINTS, 1 + 3 * len(claim.integers)))
            refute(chain([corner(claim, claim.region)], first), seconds)
            refute(refuter.far(_FIRST_CONSTANTS), seconds * _SHARE_FOR_DETOUR)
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
        return f"the claim is undefined: {undefined}; a hypothesis can exclude such points"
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
        found = proofs(claim, search)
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
