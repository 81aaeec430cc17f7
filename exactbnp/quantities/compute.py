"""`compute`: one value of a quantity, by the name that tables, audits and the commands use."""

from __future__ import annotations

from exactbnp.arithmetic.convert import any_symbols, describe, size
from exactbnp.arithmetic.protocol import Number, Result, Statistic
from exactbnp.errors import InputError
from exactbnp.posterior.posterior import Posterior
from exactbnp.priors.base import Prior
from exactbnp.quantities.catalogue import quantity_named
from exactbnp.quantities.declaration import Needs
from exactbnp.quantities.stirling import STIRLING_PARAMETERS, StirlingParameters

_WANTED: dict[Needs, tuple[type, str]] = {
    Needs.ALPHA_AND_R: (type(None), "no prior"),
    Needs.PRIOR: (Prior, "a prior"),
    Needs.POSTERIOR: (Posterior, "a posterior, from prior.given(sample)"),
}


def compute(
    quantity: Statistic, model: Prior | Posterior | None = None, *, digits: int | None = None, **values: Number
) -> Result:
    """One value of a quantity, by the name that tables, audits and the commands use.

    Parameters
    ----------
    quantity : str
        A name such as "coverage" or "stirling-ratio-U", or a statement such as "Cov(M(1), M(k))".
    model : Prior or Posterior, optional
        Whichever the quantity needs. Stirling numbers need none.
    digits : int, optional
        Certify this many digits.
    **values
        Its indices by name, and for Stirling numbers `alpha` and `r`. They may be sympy symbols.

    Returns
    -------
    An exact fraction; with `digits`, an `Enclosure`; with symbols, a sympy expression.

    Raises
    ------
    InputError
        If the name is unknown, or the model or the indices are not the quantity's.

    Examples
    --------
    >>> import exactbnp as eb
    >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([2, 1]))
    >>> print(eb.compute("Pr(M(1) = l)", post, m=3, l=2), eb.compute("stirling", n=4, k=2, alpha=0))
    5/16 11
    """
    found = quantity_named(quantity, isinstance(model, Posterior))
    kind, wanted = _WANTED[found.needs]
    if not isinstance(model, kind):
        raise InputError(f"{found.name} takes {wanted}, but it was given {describe(model)}")
    cell = tuple(size(values.pop(name), name) for name in found.indices if name in values)
    parameters = STIRLING_PARAMETERS.checked(values) if model is None else {}
    if len(cell) < len(found.indices) or ("alpha" not in parameters if model is None else values):
        names = ("alpha", *found.indices) if model is None else found.indices
        raise InputError(f"{found.name} takes {', '.join(names) or 'no index'}")
    if not any_symbols(*cell) and not found.is_defined(cell):
        raise InputError(f"{found.name} needs {' and '.join(found.support)}")
    return found.values(StirlingParameters(**parameters) if model is None else model, [cell], digits)[0]
