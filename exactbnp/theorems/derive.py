"""`derive`, for sums and for statements about the process. Nothing is returned unless it is proved."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, SupportsFloat

from exactbnp.errors import UndecidedError
from exactbnp.proof.derivation.derive import Derivation, derived
from exactbnp.proof.derivation.steps import Steps
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.prover import in_seconds
from exactbnp.proof.statement import Formula, Statement, Texts, listed, state, with_own_v
from exactbnp.theorems.own_or_family import readings

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior


def derive(
    expr: Formula,
    integers: "Texts | None" = None,
    hypotheses: Texts = (),
    *,
    prior: "str | type[Prior] | Prior | None" = None,
    sequences: Texts = (),
    seconds: SupportsFloat = DEFAULT_SECONDS,
) -> Derivation:
    """Find and prove a recurrence for a sum, and its value in products and declared sequences if it has one.

    Parameters
    ----------
    expr : text or a sympy expression
        A sum, or a formula with sums in it. Under a `prior` it may have `E`, `Var`, `Cov` and `Pr`, as for `prove`.
        These come out in products under Pitman-Yor, and as sums in V and S under "gibbs".
    integers, hypotheses, prior, sequences, seconds
        As for `prove`.

    Returns
    -------
    Derivation
        The closed form or the recurrence, with its certificate, conditions and steps; or undecided, with a reason.

    Raises
    ------
    InputError, LimitError
        As for `prove`.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.derive("Sum(binomial(m,l)^2, (l,0,m))").closed_form
    binomial(2*m, m)
    >>> eb.derive("Sum(binomial(n,k)*stirling2(k,m), (k,0,n))").closed_form
    Stirling2(n + 1, m + 1)
    >>> eb.derive("E(L)", prior="pitman-yor").closed_form
    m*(alpha*j + theta)/(n + theta)
    """
    limit = in_seconds(seconds)
    integers, hypotheses, sequences = (
        None if integers is None else listed(integers),
        *map(listed, (hypotheses, sequences)),
    )
    found = Derivation("undecided", Steps([]), reason=f"the search took more than {limit:g} s")
    with time_limit(limit):
        for meant, share, _ in readings(prior, limit):
            try:
                with suppress(OutOfTime), time_limit(share):
                    (own,), meant_v = with_own_v([expr], meant)
                    given = {"integers": integers, "hypotheses": hypotheses, "prior": meant_v, "sequences": sequences}
                    found = _derived(partial(state, own, **given), share)
            except (Stuck, UndecidedError) as failure:
                found = replace(found, reason=str(failure))
            if found.status != "undecided":
                break
    return found


def _derived(equal_to: Callable[[Formula], Statement], seconds: float) -> Derivation:
    if not isinstance((statement := equal_to("0")).claim, ProcessClaim):
        return derived(statement, seconds)
    from exactbnp.theorems.closed_forms import of_the_process  # it loads every prior

    return of_the_process(statement, equal_to, seconds)
