"""`derive`, for sums and for statements about the process. Nothing is returned unless it is proved."""

from functools import partial
from typing import TYPE_CHECKING, SupportsFloat

from exactbnp.errors import UndecidedError
from exactbnp.proof.derivation.derive import Derivation, derived
from exactbnp.proof.derivation.steps import Steps
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.proof.prover import in_seconds
from exactbnp.proof.statement import Formula, Texts, listed, state, with_own_v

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
    try:
        with time_limit(limit):
            (expr,), meant = with_own_v([expr], prior)
            equal_to = partial(state, expr, integers=integers, hypotheses=hypotheses, prior=meant, sequences=sequences)
            if not isinstance((statement := equal_to("0")).claim, ProcessClaim):
                return derived(statement, limit)
            from exactbnp.theorems.closed_forms import of_the_process  # it loads every prior

            return of_the_process(statement, equal_to, limit)
    except OutOfTime:
        return Derivation("undecided", Steps([]), reason=f"the search took more than {limit:g} s")
    except (Stuck, UndecidedError) as failure:
        return Derivation("undecided", Steps([]), reason=str(failure))
