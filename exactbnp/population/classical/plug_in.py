"""The Pitman-Yor plug-in j / (1 - U), U being the unseen mass under fitted parameters. A heuristic."""

from gmpy2 import mpq
from scipy.special import betaincinv

from exactbnp.errors import InputError
from exactbnp.fitting.fit import fit
from exactbnp.population.options import check_units, summary_probabilities
from exactbnp.population.result import PopulationSize
from exactbnp.priors.pitman_yor import PitmanYor
from exactbnp.sample import Sample

_NOTE = (
    "The Pitman-Yor model has infinitely many species, so this is no posterior for N. "
    "The range reflects the unseen mass alone and seldom contains N."
)


def pitman_yor(sample: Sample, level: mpq) -> PopulationSize:
    check_units(sample.n, "n")
    if sample.j in (1, sample.n):
        cause = "every species was seen once" if sample.j > 1 else "only one species was seen"
        raise InputError(f"{cause}, so the Pitman-Yor likelihood has no maximum to plug in")
    fitted = fit(sample, PitmanYor)
    alpha, theta = (fitted.prior.parameters[name] for name in ("alpha", "theta"))
    # Given the data, the mass 1 - U of the species seen is Beta(seen, unseen).
    seen, unseen = sample.n - sample.j * alpha, theta + sample.j * alpha
    lower, _, upper = summary_probabilities(level)
    low, high = (sample.j / float(betaincinv(float(seen), float(unseen), float(p))) for p in (upper, lower))
    estimate = float(sample.j * (seen + unseen) / seen)
    ends = min(low, estimate), max(high, estimate)  # a skewed law can have its mean outside a central range
    return PopulationSize(
        "pitman-yor", "heuristic", sample.j, estimate, heuristic_range=ends, notes=(f"{fitted}.", _NOTE)
    )
