"""Maximum likelihood for a family of priors."""

from collections.abc import Iterable
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.certify import certify, checked_digits
from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError, LimitError
from exactbnp.fitting.families import FAMILIES, NGG_BY_THETA, family_of
from exactbnp.fitting.likelihood import Likelihood
from exactbnp.fitting.results import Fit, FitComparison
from exactbnp.fitting.surface import NEGLIGIBLE, Surface
from exactbnp.priors.base import Prior
from exactbnp.priors.ngg import NGG
from exactbnp.priors.pitman_yor import PitmanYor
from exactbnp.progress import busy
from exactbnp.sample import Sample, checked_sample

# Past this size a standard error can be smaller than the search resolves.
MAX_INDIVIDUALS = 10**15


@busy()
def fit(sample: Sample, family: type[Prior] = PitmanYor, *, digits: int = 15, **fixed: Any) -> Fit:
    """The PitmanYor, Dirichlet, NGG or Gnedin prior under which the sample is most likely.

    A parameter given by name is held at that value. Gnedin holds zeta = 0 unless told otherwise.
    `digits` applies to the log-likelihood.
    """
    if reason := obstacle(checked_sample(sample)):
        raise InputError(reason)
    if sample.n > MAX_INDIVIDUALS:
        raise LimitError(f"n = {sample.n} is past the limit of {MAX_INDIVIDUALS:.0e} individuals for fitting")
    digits, described = checked_digits(digits), family_of(family)
    known = described.checked(fixed)
    free, likelihood = described.free(known), Likelihood(sample)
    searched = NGG_BY_THETA if family is NGG and not known else described
    surface = Surface(searched, likelihood)
    best = surface.summit(known)
    boundary = None
    if "alpha" in free and 0 in surface.range(known, "alpha"):
        dirichlet = surface.summit({**known, "alpha": mpq(0)})
        if surface.height(dirichlet) >= surface.height(best) - NEGLIGIBLE:
            best, known = dirichlet, {**known, "alpha": mpq(0)}
            boundary = "the maximum is on the boundary alpha = 0, the Dirichlet process"
    if searched is NGG_BY_THETA and boundary is None:
        surface, best = Surface(described, likelihood), searched.make(**best).parameters
    found = surface.family.free(known)
    edges = {name: end for name in found if (end := surface.edge(best, name)) is not None}
    for name, end in edges.items():
        boundary = (
            f"the likelihood is as high at the boundary {name} = {describe(end)}, which {family.__name__} excludes, "
            f"so {name} is only a value near it"
        )
    errors = surface.standard_errors(best, [name for name in found if name not in edges])
    prior = surface.family.make(**surface.shortened(best, found))
    [log_likelihood] = certify(lambda ar: [likelihood.ball(ar, prior)], digits)
    standard_errors = {name: errors.get(name) for name in surface.family.ranges if name in found or name in free}
    return Fit(prior, log_likelihood, standard_errors, family, sample, len(free), boundary)


def compare_fits(sample: Sample, families: Iterable[type[Prior]] | None = None, *, digits: int = 15) -> FitComparison:
    """A fit of each family, by default of all four, ranked by AIC."""
    chosen = list(FAMILIES if families is None else families if isinstance(families, Iterable) else [])
    if not chosen:
        raise InputError(f"families = {describe(families)} must be a list of classes, such as [PitmanYor, NGG]")
    return FitComparison.of(fit(sample, family, digits=digits) for family in chosen)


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
