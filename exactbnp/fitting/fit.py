"""Maximum likelihood for a family of priors."""

from collections.abc import Iterable
from typing import cast

from gmpy2 import mpq

from exactbnp.arithmetic.certify import certify, checked_digits
from exactbnp.arithmetic.convert import describe, is_collection
from exactbnp.arithmetic.protocol import Number
from exactbnp.errors import InputError, LimitError
from exactbnp.families import DEFAULT_FAMILY, Point, default_families, family_named
from exactbnp.fitting.likelihood import Likelihood
from exactbnp.fitting.results import Fit, FitComparison, Summit
from exactbnp.fitting.search import free_parameters, held_parameters, scale_at
from exactbnp.fitting.surface import NEGLIGIBLE, Surface
from exactbnp.priors.base import Prior
from exactbnp.progress import busy
from exactbnp.rare_counts import removed_rare_counts
from exactbnp.sample import Sample, checked_sample

# Past this size a standard error can be smaller than the search resolves.
MAX_INDIVIDUALS = 10**15


@busy()
def fit(
    sample: Sample,
    family: type[Prior] | str = DEFAULT_FAMILY,
    *,
    digits: int = 15,
    unfiltered: bool = False,
    **fixed: Number,
) -> Fit:
    """The prior of a family under which the sample is most likely.

    Parameters
    ----------
    sample : Sample
    family : class or str
        By default Pitman-Yor.
    digits : int
        Those of the log-likelihood.
    unfiltered : bool
        Take the table as complete, even if its rare counts seem to have been removed.
    **fixed : number
        A parameter given by name is held. If none is, one with a default is held at it, as Gnedin's zeta = 0.

    Returns
    -------
    Fit
        The parameters and its predictions are fitted; the log-likelihood at those parameters is certified.

    Raises
    ------
    InputError
        If the sample has one species or only singletons, so that no maximum exists, or a parameter is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.fit(eb.datasets.load("naegleria_aerobic"), eb.PitmanYor))
    PitmanYor(alpha=0.6685, theta=46.24), fitted by maximum likelihood
    """
    if reason := obstacle(checked_sample(sample)):
        raise InputError(reason)
    if sample.n > MAX_INDIVIDUALS:
        raise LimitError(f"n = {sample.n} is past the limit of {MAX_INDIVIDUALS:.0e} individuals for fitting")
    digits, declared = checked_digits(digits), family_named(family)
    known = held_parameters(declared, fixed, sample.n)
    free, likelihood = free_parameters(declared, known), Likelihood(sample)
    surface = Surface.of(declared, known, likelihood)
    if not any(declared.parameters[name].whole for name in free):
        surface.family.make(**surface.any_point(known)).given(sample)  # which refuses a sample that they rule out
    best = surface.maximum(known)
    summit, boundary = Summit(declared.name, known, best), None
    if "alpha" in free and 0 in surface.range(known, "alpha"):
        dirichlet = surface.maximum({**known, "alpha": mpq(0)})
        if surface.height(dirichlet) >= surface.height(best) - NEGLIGIBLE:
            best, known = dirichlet, {**known, "alpha": mpq(0)}
            boundary = "the maximum is on the boundary alpha = 0, the Dirichlet process"
    if surface.family is not declared and boundary is None:
        surface, best = Surface(declared, likelihood), surface.family.make(**best).parameters
    found = free_parameters(surface.family, known)
    edges = {name: reason for name in found if (reason := surface.edge(best, name, known))}
    errors = surface.standard_errors(best, [name for name in found if name not in edges])
    if len(found) > 1 and not edges and _is_unsettled(surface, best, found[0], errors):
        edges = {name: reason for name in found if (reason := surface.edge(best, name, known, together=True))}
        errors = {} if edges else errors
    prior = surface.family.make(**{**surface.shortened(best, found), **declared.checked(fixed)})
    [log_likelihood] = certify(lambda ar: [likelihood.ball(ar, prior)], digits)
    standard_errors = {name: errors.get(name) for name in surface.family.parameters if name in found or name in free}
    boundary = "; ".join(edges.values()) or boundary
    removed, made = None if unfiltered else removed_rare_counts(sample), cast(type[Prior], declared.make)
    return Fit(prior, log_likelihood, standard_errors, made, sample, len(free), boundary, removed, summit)


def _is_unsettled(surface: Surface, best: Point, name: str, errors: dict[str, float]) -> bool:
    return name not in errors or errors[name] > 100 * scale_at(surface.range(best, name), best[name])


def compare_fits(
    sample: Sample, families: Iterable[type[Prior] | str] | None = None, *, digits: int = 15, unfiltered: bool = False
) -> FitComparison:
    """Fit several families by maximum likelihood, and rank them by AIC.

    Parameters
    ----------
    sample : Sample
    families : list of classes or names, optional
        By default Pitman-Yor, Dirichlet, Gnedin, NGG and your own families, but none with a whole number for a
        parameter, for which AIC's penalty is not derived.
    digits : int
        The certified digits of each log-likelihood.
    unfiltered : bool
        Vouch that no rare counts were removed.

    Returns
    -------
    FitComparison
        The fits, from the lowest AIC to the highest.

    Raises
    ------
    InputError
        If the sample has one species or only singletons, so that no maximum exists.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.compare_fits(eb.datasets.load("naegleria_aerobic"), ["dirichlet", "pitman-yor"]).best.family.__name__
    'PitmanYor'
    """
    if families is None:
        families = [each.name for each in default_families() if not any(p.whole for p in each.parameters.values())]
    chosen = list(families) if is_collection(families) else []
    if not chosen:
        raise InputError(f"families = {describe(families)} must be a list of classes, such as [PitmanYor, NGG]")
    return FitComparison.of(fit(sample, family, digits=digits, unfiltered=unfiltered) for family in chosen)


def obstacle(sample: Sample) -> str | None:
    """Why no family has a maximum for this sample, if that is so."""
    if sample.j == 1:
        cause, limit = "the sample has only one species", "new species"
    elif sample.j == sample.n:
        cause, limit = "every species in the sample is a singleton", "repeats"
    else:
        return None
    return (
        f"{cause}, so the likelihood has no interior maximum: it keeps rising as {limit} become impossible; "
        "choose the prior's parameters instead of fitting them"
    )
