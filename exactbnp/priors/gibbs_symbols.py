"""Look for a break of the Gibbs recursion in a user's V that has symbols. sympy loads only when that is so."""

from collections.abc import Callable
from contextlib import suppress

from exactbnp.arithmetic.convert import to_sympy
from exactbnp.arithmetic.protocol import Scalar, Size
from exactbnp.errors import InputError

_SECONDS_TO_REFUTE = 3


def _is_abstract(value: Scalar) -> bool:
    from sympy.core.function import AppliedUndef

    from exactbnp.arithmetic.sympy_functions import GibbsV

    return bool(value.has(GibbsV, AppliedUndef))


def is_nonzero(gap: Scalar) -> bool:
    """Whether an expression in the parameters is seen not to vanish. An abstract V is taken as given."""
    import sympy

    if _is_abstract(gap):
        return False
    with suppress(sympy.polys.polyerrors.BasePolynomialError):
        if gap.is_Rational:
            return bool(gap)
        return not sympy.Poly(gap.as_numer_denom()[0], *gap.free_symbols, domain="QQ").is_zero
    # Unremarkable values in (0, 1), which is within the range of nearly any parameter.
    point = {symbol: sympy.Rational(7, 11 + 6 * i) for i, symbol in enumerate(sorted(gap.free_symbols, key=str))}
    terms = [term.xreplace(point).evalf(40) for term in sympy.Add.make_args(gap)]
    if not all(term.is_Float or term.is_zero for term in terms):
        return False
    return bool(abs(sum(terms)) > sum(map(abs, terms)) / 10**30)


def far_break(alpha: Scalar, V: Callable[[Size, Size], Scalar]) -> tuple[int, int] | None:
    """An (n, j) from the prover, which also looks far out. A V that it cannot read is taken as given."""
    import sympy

    from exactbnp.proof.kernel.budget import OutOfTime, Stuck, time_limit
    from exactbnp.proof.prover import decide, screen
    from exactbnp.proof.statement import state

    n, j = sympy.symbols("row_ column_", integer=True, positive=True)
    with suppress(InputError, OutOfTime, Stuck), time_limit(_SECONDS_TO_REFUTE):
        here, old, new = (to_sympy(V(*point)) for point in ((n, j), (n + 1, j), (n + 1, j + 1)))
        if not _is_abstract(here):
            recursion = state(here, (n - j * to_sympy(alpha)) * old + new, [n, j], [j <= n])
            if not screen(recursion) and (point := decide(recursion, _SECONDS_TO_REFUTE).counterexample):
                return point[n.name], point[j.name]
    return None
