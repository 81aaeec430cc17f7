"""Run Markov chains until the interval for N is stable, or say why it is not."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from exactbnp.errors import UndecidedError
from exactbnp.population.sampled.diagnostics import Floats, effective_size_and_r_hat, quantile_and_error

CHAINS = 4
_LEAST_DRAWS = 200
_DRAWS_A_CALL = 500
_DRAWS_TO_REACH_BOUND = 10_000
# Chains that disagree by this much have not left their starting points: their draws count as warm-up.
_UNSETTLED_R_HAT = 1.2


class Chains(Protocol):
    def tune(self, effort: int) -> None:
        """Adapt the proposals, for about as long as `effort` draws of each chain take."""

    def draw(self, count: int) -> Floats:
        """The next `count` draws of N from each chain."""

    def affordable(self) -> int:
        """Draws of each chain that the default limit on work allows in all."""


@dataclass(frozen=True)
class Stopping:
    """When a run is finished. `tolerance` bounds each quantile's Monte Carlo error, as a share of N - j."""

    tolerance: float
    min_ess: float
    max_r_hat: float
    max_draws: int
    limits_work: bool  # whether the sampler's own limit on work applies too


@dataclass(frozen=True)
class Run:
    draws: Floats
    ess: float
    r_hat: float
    quantiles: list[float]
    errors: list[float]


def annealing(species: float) -> Iterator[float]:
    """Powers of the likelihood for the warm-up: from the weight of about 100 species, doubling up to 1."""
    for halvings in range(max(math.ceil(math.log2(species / 100)), 0), -1, -1):
        yield 0.5**halvings


def _shortfall(run: Run, stopping: Stopping, seen: float) -> tuple[float, str]:
    """The factor by which the run seems too short (at most 1 if it is finished), and the worst reason."""
    reasons = [
        (stopping.min_ess / run.ess, f"the effective sample size is {run.ess:.0f}, under {stopping.min_ess:g}"),
        ((run.r_hat - 1) / (stopping.max_r_hat - 1), f"R-hat is {run.r_hat:.3f}, over {stopping.max_r_hat:g}"),
    ]
    for value, error in zip(run.quantiles, run.errors, strict=True):
        # N is a whole number, so an error of one species is always allowed.
        allowed = max(1.0, stopping.tolerance * max(value - seen, 1))
        reasons.append(((error / allowed) ** 2, f"the quantile {value:.0f} has a Monte Carlo error of {error:.0f}"))
    return max(reasons)


def run_until_stable(
    chains: Chains, probabilities: Sequence[float], stopping: Stopping, seen: float, largest: float
) -> Run:
    """Draw until `stopping` is met. `seen` and `largest` are the least and greatest possible N."""
    budget = stopping.max_draws // CHAINS
    if stopping.limits_work:
        budget = min(budget, chains.affordable())
    # Enough for some independent draws to fall beyond the outer quantiles.
    least = max(_LEAST_DRAWS, math.ceil(10 / min(probabilities) / CHAINS))
    if least > budget:
        raise UndecidedError(
            f"at least {least * CHAINS} draws are needed at this level, and {budget * CHAINS} are allowed; "
            "lower the level, or raise max_draws"
        )
    batch = max(least, round(2 * stopping.min_ess / CHAINS))
    draws = np.empty((CHAINS, 0))
    spent, reason = 0, ""
    while (batch := min(batch, budget - spent)) > 0 and draws.shape[1] + batch >= least:
        # Short calls keep the memory small and let Ctrl-C through.
        calls = [chains.draw(min(_DRAWS_A_CALL, left)) for left in range(batch, 0, -_DRAWS_A_CALL)]
        draws = np.concatenate([draws, *calls], axis=1)
        spent += batch
        quantiles, errors = zip(*(quantile_and_error(draws, p) for p in probabilities), strict=True)
        run = Run(draws, *effective_size_and_r_hat(draws), list(quantiles), list(errors))
        factor, reason = _shortfall(run, stopping, seen)
        beyond_bound = draws.max() > largest
        if beyond_bound and spent >= min(budget, _DRAWS_TO_REACH_BOUND):
            raise UndecidedError(
                "the data put N so far above max_species that the chains cannot stay under it; raise it"
            )
        if factor <= 1 and not beyond_bound:
            return run
        if beyond_bound:
            reason = "the chains have not yet come under max_species"
        if beyond_bound or run.r_hat > _UNSETTLED_R_HAT:
            chains.tune(batch)
            spent += batch
            draws, batch = draws[:, :0], 2 * batch
        else:
            batch = math.ceil(draws.shape[1] * min(max(1.2 * factor - 1, 0.3), 2))
    raise UndecidedError(
        f"the sampler did not converge in {spent * CHAINS} draws: {reason}. "
        "Raise max_draws or tolerance, or choose another method"
    )
