"""The two Poisson mixtures: their options, and the summary of their draws."""

import math
import secrets
from collections.abc import Callable
from typing import Any

import numpy as np
from gmpy2 import mpq

from exactbnp.errors import InputError
from exactbnp.population.options import (
    SizePrior,
    check_units,
    checked_flag,
    count_between,
    number_between,
    singleton_notes,
    summary_probabilities,
)
from exactbnp.population.result import PopulationSize
from exactbnp.population.sampled.chains import Chains, Stopping, run_until_stable
from exactbnp.population.sampled.dp_chains import DirichletChains
from exactbnp.population.sampled.moment_chains import MomentChains
from exactbnp.population.sampled.size_update import SizeTarget
from exactbnp.sample import Sample

_MAX_DRAWS = 10**7
_LEAST_ORDER = 3
# The default tolerance and effective sample size. A Hamiltonian draw costs like the root of j, so a huge
# sample settles for less; its errors are reported all the same.
_USUAL_RUN, _HUGE_SAMPLE_RUN, _HUGE_SAMPLE = (0.03, 2000), (0.15, 400), 10**6
_PRIOR_NOTE = "The data bound N from below only: the upper limit comes from the prior."


def _summarise(
    method: str,
    sample: Sample,
    level: mpq,
    start: Callable[[SizeTarget, np.random.Generator], Chains],
    set_aside: int,
    *,
    seed: int | None = None,
    prior: object = "rissanen",
    max_species: object = None,
    tolerance: object = None,
    min_ess: object = None,
    max_r_hat: object = 1.01,
    max_draws: object = None,
) -> PopulationSize:
    """Run the chains on all but `set_aside` of the species seen, and add those back."""
    check_units(sample.j, "j")
    size_prior = SizePrior.checked(prior, max_species, sample)
    usual_tolerance, usual_ess = _HUGE_SAMPLE_RUN if method == "dp-mixture" and sample.j > _HUGE_SAMPLE else _USUAL_RUN
    stopping = Stopping(
        number_between(usual_tolerance if tolerance is None else tolerance, "tolerance", 1e-4, 100),
        number_between(usual_ess if min_ess is None else min_ess, "min_ess", 100, _MAX_DRAWS),
        number_between(max_r_hat, "max_r_hat", 1.0001, 1.2),
        _MAX_DRAWS if max_draws is None else count_between(max_draws, "max_draws", 1, _MAX_DRAWS),
        limits_work=max_draws is None,
    )
    chosen_seed = secrets.randbits(32) if seed is None else seed
    if size_prior.largest == sample.j:
        note = "The bound max_species leaves no room for unseen species."
        return PopulationSize(method, "exact", sample.j, sample.j, (sample.j, sample.j), level, notes=(note,))
    largest = math.inf if size_prior.largest is None else float(size_prior.largest - set_aside)
    target = SizeTarget(float(sample.j - set_aside), float(size_prior.power), size_prior.name == "rissanen", largest)
    probabilities = [float(p) for p in summary_probabilities(level)]
    run = run_until_stable(
        start(target, np.random.default_rng(chosen_seed)), probabilities, stopping, target.seen, largest
    )

    low, median, high = (int(value) + set_aside for value in run.quantiles)
    draws = run.draws + set_aside
    draws.flags.writeable = False
    return PopulationSize(
        method,
        "monte-carlo",
        sample.j,
        median,
        (low, high),
        level,
        prior=str(size_prior),
        largest=size_prior.largest,
        notes=(_PRIOR_NOTE, *singleton_notes(sample)),
        seed=chosen_seed,
        ess=run.ess,
        r_hat=run.r_hat,
        monte_carlo_errors=tuple(run.errors),
        draws=draws,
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
    **sampling: Any,
) -> PopulationSize:
    """Poisson rates from a Dirichlet process with base Gamma(shape, base_rate) (Guindani et al. 2014)."""
    counts = _first_counts(sample, count_between(cutoff, "cutoff", 2, 20))
    process = (
        number_between(mass, "mass", 0.1, 10),
        number_between(shape, "shape", 0.1, 100),
        None if base_rate is None else number_between(base_rate, "base_rate", 1e-6, 1e6),
    )
    return _summarise(
        "dp-mixture", sample, level, lambda target, rng: DirichletChains(counts, target, *process, rng), 0, **sampling
    )


def moment(
    sample: Sample,
    level: mpq,
    *,
    cutoff: object = 10,
    max_rate: object = None,
    normalise_jeffreys: object = True,
    **sampling: Any,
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
    return _summarise(
        "moment",
        sample,
        level,
        lambda target, rng: MomentChains(counts, target, bound, normalised, rng),
        sample.j - sum(counts),
        **sampling,
    )
