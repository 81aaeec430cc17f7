"""Run Markov chains until the interval for N is stable, or say why it is not."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from exactbnp.errors import UndecidedError
from exactbnp.population.sampled.diagnostics import Floats, effective_size_and_r_hat, quantile_and_error
from exactbnp.population.sampled.size_update import SizeTarget

CHAINS, MAX_DRAWS = 4, 10**7
_LEAST_DRAWS = 200
_DRAWS_A_CALL = 500
_DRAWS_TO_REACH_BOUND = 10_000
# Work is counted in nominal seconds and not by a clock, so that a seed gives the same run on any machine.
_USUAL_SECONDS = 1.2
# Chains that disagree by this much have not left their starting points: their draws count as warm-up.
_UNSETTLED_R_HAT = 1.2


class Chains(Protocol):
    most_seconds: float  # the work after which a run gives up, unless it has max_draws

    def tune(self, effort: int) -> None:
        """Adapt the proposals, for about as long as `effort` draws of each chain take."""

    def draw(self, count: int) -> Floats:
        """The next `count` draws of N from each chain."""

    def seconds_a_draw(self) -> float:
        """The nominal cost of one draw of one chain."""


class Precision(NamedTuple):
    """When a run is finished. `tolerance` bounds each quantile's Monte Carlo error, as a share of N - j."""

    tolerance: float
    min_ess: float
    max_r_hat: float
    least_unseen_share: float = 0  # for that tolerance, N - j counts as at least this share of N


class ChainSummary(NamedTuple):
    draws: Floats
    ess: float
    r_hat: float
    quantiles: tuple[float, ...]
    errors: tuple[float, ...]


def annealing(species: float) -> Iterator[float]:
    """Powers of the likelihood for the warm-up: from the weight of about 100 species, doubling up to 1."""
    for halvings in range(max(math.ceil(math.log2(species / 100)), 0), -1, -1):
        yield 0.5**halvings


def _shortfall(run: ChainSummary, precision: Precision, seen: float) -> tuple[float, str]:
    """The factor by which the run seems too short (at most 1 if it is finished), and the worst reason."""
    reasons = [
        (precision.min_ess / run.ess, f"the effective sample size is {run.ess:.0f}, under {precision.min_ess:g}"),
        ((run.r_hat - 1) / (precision.max_r_hat - 1), f"R-hat is {run.r_hat:.3f}, over {precision.max_r_hat:g}"),
    ]
    for value, error in zip(run.quantiles, run.errors, strict=True):
        # N is a whole number, so an error of one species is always allowed.
        allowed = max(1.0, precision.tolerance * max(value - seen, precision.least_unseen_share * value, 1))
        reasons.append(((error / allowed) ** 2, f"the quantile {value:.0f} has a Monte Carlo error of {error:.0f}"))
    return max(reasons)


def run_until_stable(
    chains: Chains,
    probabilities: Sequence[float],
    wanted: Precision,
    needed: Precision,
    max_draws: int | None,
    target: SizeTarget,
) -> ChainSummary:
    """Draw until the run has the precision `wanted` or, once it has taken the usual work, that `needed`."""
    affordable = min(MAX_DRAWS, chains.most_seconds / chains.seconds_a_draw())
    budget = int(max_draws or affordable) // CHAINS
    usual = budget if needed == wanted else int(_USUAL_SECONDS / chains.seconds_a_draw()) // CHAINS
    # Enough for some independent draws to fall beyond the outer quantiles.
    least = max(_LEAST_DRAWS, math.ceil(10 / min(probabilities) / CHAINS))
    if least > budget:
        raise UndecidedError(
            f"at least {least * CHAINS} draws are needed at this level, and {budget * CHAINS} are allowed; "
            "lower the level, or raise max_draws"
        )
    batch = max(least, min(round(2 * wanted.min_ess / CHAINS), usual))
    draws = np.empty((CHAINS, 0))
    spent, reason = 0, ""
    while (batch := min(batch, budget - spent)) > 0 and draws.shape[1] + batch >= least:
        # Short calls keep the memory small and let Ctrl-C through.
        calls = [chains.draw(min(_DRAWS_A_CALL, left)) for left in range(batch, 0, -_DRAWS_A_CALL)]
        draws = np.concatenate([draws, *calls], axis=1)
        spent += batch
        quantiles, errors = zip(*(quantile_and_error(draws, p) for p in probabilities), strict=True)
        run = ChainSummary(draws, *effective_size_and_r_hat(draws), quantiles, errors)
        factor, reason = _shortfall(run, wanted if spent < usual else needed, target.seen)
        beyond_bound = draws.max() > target.largest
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
        elif spent < usual:
            batch = min(math.ceil(draws.shape[1] * min(max(1.2 * factor - 1, 0.3), 2)), usual - spent)
        else:
            batch = draws.shape[1] // 5
    raise UndecidedError(
        f"the sampler did not converge in {spent * CHAINS} draws: {reason}. "
        "Raise max_draws or tolerance, or choose another method"
    )
