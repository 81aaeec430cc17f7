"""Maximum likelihood for a family of priors."""

from collections.abc import Iterable
from typing import Any

from exactbnp.arithmetic.certify import certify, checked_digits
from exactbnp.errors import InputError, LimitError
from exactbnp.fitting.families import FAMILIES, family_of
from exactbnp.fitting.likelihood import Likelihood
from exactbnp.fitting.results import Fit, FitComparison
from exactbnp.fitting.surface import Surface
from exactbnp.priors.base import Prior
from exactbnp.priors.pitman_yor import PitmanYor
from exactbnp.sample import Sample, checked_sample

# Past this size a standard error can be smaller than the search resolves.
MAX_INDIVIDUALS = 10**15


def fit(sample: Sample, family: type[Prior] = PitmanYor, *, digits: int = 15, **fixed: Any) -> Fit:
    """The PitmanYor, Dirichlet, NGG or Gnedin prior under which the sample is most likely.

    A parameter given by name is held at that value. Gnedin holds zeta = 0 unless told otherwise.
    `digits` applies to the log-likelihood.
    """
    _check_fittable(checked_sample(sample))
    digits, described = checked_digits(digits), family_of(family)
    known = described.checked(fixed)
    free = described.free(known)
    likelihood = Likelihood(sample)
    surface = Surface(described, likelihood)
    best = surface.summit(known)
    inside = [name for name in free if best[name] != surface.range(best, name).low]
    boundary = None if inside == free else "the maximum is on the boundary alpha = 0, the Dirichlet process"
    errors = surface.standard_errors(best, inside)
    prior = described.make(**surface.shortened(best, inside))
    [log_likelihood] = certify(lambda ar: [likelihood.ball(ar, prior)], digits)
    return Fit(prior, log_likelihood, {name: errors.get(name) for name in free}, family, sample, len(free), boundary)


def compare_fits(sample: Sample, families: Iterable[type[Prior]] | None = None, *, digits: int = 15) -> FitComparison:
    """A fit of each family, by default of all four, ranked by AIC."""
    fits = [fit(sample, family, digits=digits) for family in (FAMILIES if families is None else families)]
    return FitComparison(tuple(sorted(fits, key=lambda fitted: fitted.aic)))


def _check_fittable(sample: Sample) -> None:
    if sample.j == 1:
        raise InputError(
            "the sample has only one species, so the likelihood has no interior maximum: "
            "it keeps rising as new species become impossible; give the parameters instead"
        )
    if sample.j == sample.n:
        raise InputError(
            "every species in the sample is a singleton, so the likelihood has no interior maximum: "
            "it keeps rising as repeats become impossible; give the parameters instead"
        )
    if sample.n > MAX_INDIVIDUALS:
        raise LimitError(f"n = {sample.n} is past the limit of {MAX_INDIVIDUALS:.0e} individuals for fitting")
