"""The two Poisson mixtures: their options, and the summary of their draws."""

import math
import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from gmpy2 import mpq

from exactbnp.errors import InputError
from exactbnp.population.options import (
    SizePrior,
    check_units,
    checked_flag,
    checked_seed,
    count_between,
    number_between,
    summary_probabilities,
)
from exactbnp.population.result import PopulationSize
from exactbnp.population.sampled.chains import MAX_DRAWS, Chains, Precision, run_until_stable
from exactbnp.population.sampled.dp_chains import DirichletChains
from exactbnp.population.sampled.moment_chains import MomentChains
from exactbnp.population.sampled.size_update import SizeTarget
from exactbnp.sample import Sample

_LEAST_ORDER = 3
_PRECISE = Precision(tolerance=0.03, min_ess=2000, max_r_hat=1.01)
# A Hamiltonian draw costs like the root of the number of species seen more than once. So a dear run settles for
# less precision, and past so many of those species the likelihood is weakened to their weight.
_ENOUGH = Precision(tolerance=0.25, min_ess=400, max_r_hat=1.02, least_unseen_share=0.1)
_MOST_REPEATED_SPECIES = 100_000
_PRECISION_RANGES = {"tolerance": (1e-4, 100), "min_ess": (100, MAX_DRAWS), "max_r_hat": (1.0001, 1.2)}


def _precision(default: Precision, options: Mapping[str, object]) -> Precision:
    """What the user asks for binds as it stands."""
    given = {
        name: number_between(options[name], name, *ends) for name, ends in _PRECISION_RANGES.items() if name in options
    }
    if "tolerance" in given:
        given["least_unseen_share"] = 0
    return default._replace(**given)


def _sampled(
    method: str,
    sample: Sample,
    level: mpq,
    start: Callable[[SizeTarget, np.random.Generator], Chains],
    set_aside: int,
    defaults: tuple[Precision, Precision],
    options: Mapping[str, object],
) -> PopulationSize:
    """Run the chains on all but `set_aside` of the species seen, and add those back."""
    check_units(sample.j, "j")
    prior = SizePrior.checked(options.get("prior", "rissanen"), options.get("max_species"), sample)
    wanted, needed = (_precision(default, options) for default in defaults)
    max_draws = count_between(options["max_draws"], "max_draws", 1, MAX_DRAWS) if "max_draws" in options else None
    seed = checked_seed(options.get("seed", secrets.randbits(32)))
    if prior.largest == sample.j:
        note = "The bound max_species leaves no room for unseen species."
        return PopulationSize(method, "exact", sample.j, sample.j, (sample.j, sample.j), level, notes=(note,))
    largest = math.inf if prior.largest is None else float(prior.largest - set_aside)
    target = SizeTarget(float(sample.j - set_aside), float(prior.power), prior.name == "rissanen", largest)
    probabilities = [float(p) for p in summary_probabilities(level)]
    run = run_until_stable(start(target, np.random.default_rng(seed)), probabilities, wanted, needed, max_draws, target)

    low, median, high = (int(value) + set_aside for value in run.quantiles)
    draws = run.draws + set_aside
    draws.flags.writeable = False
    note = "The data bound N from below only: the upper limit comes from the prior."
    size = PopulationSize(method, "monte-carlo", sample.j, median, (low, high), level, str(prior), prior.largest)
    return replace(
        size, notes=(note,), seed=seed, ess=run.ess, r_hat=run.r_hat, monte_carlo_errors=run.errors, draws=draws
    )


def _first_counts(sample: Sample, cutoff: int) -> list[int]:
    frequencies = sample.frequencies
    return [frequencies.get(k, 0) for k in range(1, min(max(frequencies), cutoff) + 1)]


def dp_mixture(
    sample: Sample,
    level: mpq,
    *,
    mass: object = 1,
    shape: object = 1,
    base_rate: object = None,
    cutoff: object = 20,
    coarsen: object = True,
    **sampling: object,
) -> PopulationSize:
    """Poisson rates from a Dirichlet process with base Gamma(shape, base_rate) (Guindani et al. 2014)."""
    counts = _first_counts(sample, count_between(cutoff, "cutoff", 2, 20))
    process = (
        number_between(mass, "mass", 0.1, 10),
        number_between(shape, "shape", 0.1, 100),
        None if base_rate is None else number_between(base_rate, "base_rate", 1e-6, 1e6),
    )
    repeated = sample.j - counts[0]
    coarsened = checked_flag(coarsen, "coarsen") and repeated > _MOST_REPEATED_SPECIES
    power = _MOST_REPEATED_SPECIES / repeated if coarsened else 1.0
    wanted = _PRECISE._replace(least_unseen_share=_ENOUGH.least_unseen_share)
    # Nearly saturated samples have the dearest draws, and the least to learn from them.
    needed = _ENOUGH._replace(min_ess=200, max_r_hat=1.05) if counts[0] < sample.j / 1000 else _ENOUGH
    start = partial(DirichletChains, counts, *process, power)
    size = _sampled("dp-mixture", sample, level, start, 0, (wanted, needed), sampling)
    note = (
        f"The likelihood is coarsened to the power {power:.2g}, which widens the interval and can lower the estimate; "
        "coarsen=False gives the full posterior, slowly."
    )
    return replace(size, notes=(*size.notes, note)) if coarsened else size


def moment(
    sample: Sample,
    level: mpq,
    *,
    cutoff: object = 10,
    max_rate: object = None,
    normalise_jeffreys: object = True,
    **sampling: object,
) -> PopulationSize:
    """Jeffreys' prior on the first moments of a mixing law on [0, max_rate] (Alunni Fegatelli 2013)."""
    counts = _first_counts(sample, count_between(cutoff, "cutoff", _LEAST_ORDER, 15))
    if len(counts) < _LEAST_ORDER:
        raise InputError(
            f"the moment method needs a species seen at least {_LEAST_ORDER} times, "
            f"but the largest count is {len(counts)}"
        )
    if not any(counts):
        raise InputError(f"the moment method fits the species seen at most {len(counts)} times, and there are none")
    normalised = checked_flag(normalise_jeffreys, "normalise_jeffreys")
    bound = None if max_rate is None else number_between(max_rate, "max_rate", 0.01, 1e6)
    start = partial(MomentChains, counts, bound, normalised)
    return _sampled("moment", sample, level, start, sample.j - sum(counts), (_PRECISE, _PRECISE), sampling)
