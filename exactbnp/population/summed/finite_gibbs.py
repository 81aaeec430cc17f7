"""The posterior of N under the Gibbs prior with alpha < 0: symmetric Dirichlet(-alpha) abundances on N species."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import accumulate

import numpy as np
from gmpy2 import mpq

from exactbnp.arithmetic.certify import enclose
from exactbnp.arithmetic.convert import describe, rational
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.errors import InputError, NotRationalError, UndecidedError
from exactbnp.limits import USE_DIGITS
from exactbnp.population.options import (
    SizePrior,
    check_units,
    checked_flag,
    count_between,
    number_between,
    summary_probabilities,
)
from exactbnp.population.result import PopulationSize
from exactbnp.population.summed.law import CertifiedTotals, SummedLaw, widened
from exactbnp.population.summed.summation import PosteriorTerms
from exactbnp.population.summed.terms import HORIZON, PowerLawTerms
from exactbnp.priors.pitman_yor import SymmetricDirichlet
from exactbnp.sample import Sample

# The prior on an unknown a = -alpha: a / (1 + a) is uniform on a grid.
_SHAPE_GRID = [mpq(i, 1000 - i) for i in range(1, 1000)]
_SMALL_SHAPES = [a for a in _SHAPE_GRID if a < mpq(1, 100)]
_MAX_EXACT_TERMS, _MAX_EXACT_FACTORS = 2000, 10**5
_DEFAULT_DIGITS = 6
_FLOAT_DIGITS = 4


class GibbsLaw(SummedLaw):
    def __init__(self, sample: Sample, shapes: Sequence[mpq], prior: SizePrior, with_mean: bool) -> None:
        super().__init__(sample, shapes, PowerLawTerms(prior), prior.largest, with_mean)
        self._moments = 2 if with_mean else 1

    def scale(self) -> tuple[float, float]:
        likelihood, modes = self._guide.likelihood, self._guide.modes
        which = np.arange(len(modes))
        steepness = np.sqrt(likelihood.curvature(which, modes)) + abs(likelihood.slope(which, modes)) / modes
        widths = np.clip(1 / steepness, 1, modes - likelihood.j + 1)
        masses = likelihood.log(which, modes) + self._guide.prior.log_mass(likelihood.ar, modes) + np.log(widths)
        return float(np.logaddexp.reduce(masses)), float(modes[masses.argmax()])

    def log_total(self) -> float:
        sums = self.in_floats(3)
        return float(np.log(float(sums.total))) + sums.terms.log_scale

    def last(self, guide: PosteriorTerms, tolerance: float, typical: float) -> int:
        last = int(guide.modes.max())
        while (last := 4 * last) < HORIZON:
            tails = guide.tails(last, self._moments)
            if tails is not None and all(tail < tolerance * typical**r for r, tail in enumerate(tails)):
                return last
        raise UndecidedError("the posterior's tail is too heavy to bound to this accuracy; give max_species")

    def completed(self, totals: CertifiedTotals) -> CertifiedTotals:
        if self.largest is not None:
            return totals
        tails = totals.sums.terms.tails(totals.sums.last, self._moments)
        if tails is None:
            raise UndecidedError("the posterior's tail could not be bounded; give max_species")
        # Without a bound on its tail, the first moment is unknown.
        moment = widened(totals.first_moment, tails[1]) if len(tails) > 1 else totals.total * math.nan
        return replace(totals, total=widened(totals.total, tails[0]), first_moment=moment)


def _summed_digits(digits: object) -> int:
    """The digits of a sum over N, which get dear much sooner than those of a closed form."""
    return count_between(digits, "digits", 1, 30)


def _mean_note(sample: Sample, prior: SizePrior) -> str | None:
    """Why there is no mean, if there is none. For large N the likelihood falls like N^(j - n)."""
    repeats = sample.n - sample.j
    if prior.largest is not None or repeats > 1:
        return None
    if repeats == 0:
        fault = "improper" if prior.name == "inverse" else "so heavy-tailed that no quantile can be certified"
        raise InputError(
            f"every species was seen once, so under the prior {prior} the posterior is {fault}; give max_species"
        )
    if prior.name == "inverse":
        return "The posterior mean is infinite, since only one individual repeats a species."
    return "The posterior mean is finite, but its series converges too slowly to certify without max_species."


def _exact_probability(law: dict[int, mpq], size: int, digits: int | None) -> mpq | Enclosure:
    value = law.get(size, mpq(0))
    return value if digits is None else enclose(value, _summed_digits(digits))


def _certified_probability(law: SummedLaw, size: int, digits: int | None) -> mpq | Enclosure:
    if digits is None:
        raise NotRationalError(f"P(N = {size}) is irrational, or too long a fraction; {USE_DIGITS}")
    return law.probability(size, _summed_digits(digits))


def _exact_law(sample: Sample, alpha: mpq, prior: SizePrior) -> dict[int, mpq] | None:
    """The whole law in fractions, if it is rational and short."""
    if prior.largest is None or prior.name == "rissanen":
        return None
    sizes = range(sample.j, prior.largest + 1)
    terms = prior.largest - sample.j + 1
    if terms > _MAX_EXACT_TERMS or terms * sample.n * alpha.denominator.bit_length() > _MAX_EXACT_FACTORS:
        return None
    weights = [SymmetricDirichlet(alpha, size).V(sample.n, sample.j) / size**prior.power for size in sizes]
    total = sum(weights)
    return {size: weight / total for size, weight in zip(sizes, weights, strict=True)}


def _shape_notes(sample: Sample, prior: SizePrior, law: GibbsLaw) -> tuple[str, ...]:
    small = np.exp(GibbsLaw(sample, _SMALL_SHAPES, prior, False).log_total() - law.log_total())
    notes = ("alpha is unknown, on a grid from -1/999 to -999; the mean depends on that grid.",)
    if small <= 0.025:
        return notes
    return (
        *notes,
        f"About {min(small, 1):.0%} of the posterior has alpha above -0.01, where the model nears one with "
        "infinitely many species: the upper limit comes from the prior's grid, not from the data.",
    )


def finite_gibbs(
    sample: Sample,
    level: mpq,
    *,
    alpha: object = None,
    prior: object = "rissanen",
    max_species: object = None,
    digits: object = None,
    certify: object = True,
) -> PopulationSize:
    """With `alpha` None it is unknown. `certify=False` gives the quantiles alone, faster, in floating point."""
    check_units(sample.n, "n")
    certify = checked_flag(certify, "certify")
    size_prior = SizePrior.checked(prior, max_species, sample)
    wanted = _DEFAULT_DIGITS if digits is None else _summed_digits(digits)
    known = None if alpha is None else rational(alpha, "alpha")
    if known is not None:
        if known >= 0:
            raise InputError(f"alpha = {describe(alpha)} must be negative: only then are there finitely many species")
        number_between(known, "alpha", -1e6, -1e-6)
    no_mean = _mean_note(sample, size_prior)
    notes: tuple[str, ...] = (no_mean,) if no_mean else ()
    probabilities = summary_probabilities(level)
    law = GibbsLaw(sample, _SHAPE_GRID if known is None else [-known], size_prior, certify and not no_mean)
    result = PopulationSize(
        "finite-gibbs", "exact", sample.j, sample.j, None, level, str(size_prior), size_prior.largest
    )

    if known is not None and (exact := _exact_law(sample, known, size_prior)) is not None:
        cumulative = list(accumulate(exact.values()))
        quantiles = [sample.j + bisect.bisect_left(cumulative, p) for p in probabilities]
        mean = sum(size * chance for size, chance in exact.items())
        mean = mean if digits is None else enclose(mean, wanted)
        result = replace(result, mean=mean, _probability=partial(_exact_probability, exact))
    elif certify:
        summary = law.summary(probabilities, wanted)
        quantiles, notes = summary.quantiles, (*notes, *summary.notes)
        if known is None:
            notes += _shape_notes(sample, size_prior, law)
        probability = partial(_certified_probability, law)
        result = replace(result, kind="certified", mean=summary.mean, _probability=probability)
    else:
        sums = law.in_floats(_FLOAT_DIGITS)
        quantiles = [sums.quantile(float(p)) for p in probabilities]
        result = replace(result, kind="floating-point")

    low, median, high = quantiles
    if size_prior.largest is not None and high > 0.9 * size_prior.largest:
        notes += ("The upper limit comes from the prior's bound, max_species.",)
    return replace(result, estimate=median, interval=(low, high), notes=notes, curve=law.curve)
