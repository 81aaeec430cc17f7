"""`prove`, for identities and for statements about the process."""

from contextlib import suppress
from typing import TYPE_CHECKING, SupportsFloat

from exactbnp.errors import InputError
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.parser import parse_relations
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.prover import UNDEFINED, decide, in_seconds, screen
from exactbnp.proof.statement import Formula, Statement, Texts, state, with_own_v
from exactbnp.theorems.own_or_family import readings

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior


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
        The sides. The manual's page on proving lists the functions. Under a `prior` they may have `E(x)`, `Var(x)`,
        `Cov(x, y)` and `Pr(K = l)` for statistics x and y after m more draws, and the sample's counts `c(i)`. Such a
        claim is about every sample of n individuals in j species; with the hypothesis `n = 0`, about the first m draws.
    integers : names, optional
        By default, the names in limits, lengths, exponents, factorials, floors and the indices of sequences.
    hypotheses : one comparison or several, optional
        Such as "1 <= k <= m" or "p + q = 1".
    prior : "gibbs", the name or class of a family, or a Prior, optional
        What V(n, j) means for 1 <= j <= n. Under "gibbs" it is any solution of the Gibbs recursion in `alpha`.
        Without it, V is any function at all. If the numbers of a Prior are too large to work with, or irrational, the
        claim is tried for its whole family, and the verdict is then about that.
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
    >>> eb.prove("E(L)", "m*V(n + 1, j + 1)/V(n, j)", prior="gibbs").status
    'proved'
    """
    limit = in_seconds(seconds)
    with time_limit(limit):
        if _is_inequality(lhs) or _is_inequality(rhs):
            return Verdict("undecided", reason="inequalities are not supported: a claim says that two sides are equal")
        verdict = Verdict("undecided", reason="with an irrational parameter, only a claim about its family is proved")
        for meant, share, is_the_family in readings(prior, limit):
            try:
                with time_limit(share):
                    sides, meant_v = with_own_v([lhs, rhs], meant)
                    statement = state(sides[0], sides[1], integers, hypotheses, prior=meant_v, sequences=sequences)
                    found = verdict_on(statement, share)
            except OutOfTime:
                found = Verdict("undecided", reason=f"the search took more than {limit:g} s")
            except Stuck as failure:
                found = Verdict("undecided", reason=str(failure))
            # What is false in the family may be true of one member.
            verdict = found if found or not is_the_family else verdict
            if verdict.status != "undecided" or verdict.reason.startswith(UNDEFINED):
                break
        return verdict


def verdict_on(statement: Statement, seconds: float) -> Verdict:
    """For a claim of either kind. Raises OutOfTime or Stuck if it cannot be taken up."""
    if isinstance(statement.claim, ProcessClaim):
        from exactbnp.theorems.counterexamples import refuted_or_undecided, with_enumeration  # it loads every prior

        statement = with_enumeration(statement)
        try:
            statement.claim.goal()
        except Stuck as failure:
            return refuted_or_undecided(statement, str(failure), seconds)
    if reason := screen(statement):
        return Verdict("undecided", statement.claim, reason=reason)
    return decide(statement, seconds)


def _is_inequality(side: object) -> bool:
    if isinstance(side, str):
        with suppress(InputError):
            return ("<" in side or ">" in side) and bool(parse_relations(side))
    return getattr(side, "rel_op", None) in ("<", "<=", ">", ">=")
