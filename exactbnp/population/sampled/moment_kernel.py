"""The Markov chain of the moment-based Poisson mixture.

The state is q, the law of a count given that it lies in 1..M; the bound u on the rates; the odds r of going
unseen; and N. The numbers k! q_k are moments of a measure on [0, u], and r must exceed a floor set by q and
u. Two random walks take turns: one on q, whose feasible set is convex, suits large samples; one on canonical
moments and u suits sparse ones.
"""

import math
from typing import NamedTuple

import numpy as np

from exactbnp.population.sampled.compilation import compiled, entry_point
from exactbnp.population.sampled.diagnostics import Floats
from exactbnp.population.sampled.moment_space import (
    cells_from_logits,
    coefficients_from_cells,
    least_inverse_moment,
    logits_from_coefficients,
)
from exactbnp.population.sampled.size_update import SizeTarget, accepts_size, draw_size

# Positions in a chain's `scalars`.
SIZE, ODDS, LOG_RATE = range(3)
# The moves that have a proposal to tune.
CELL_WALK, CANONICAL_WALK, RATE_WALK = range(3)
_CELL_STEPS = 3


class MomentModel(NamedTuple):
    exponents: Floats  # f_k - 1/2
    seen_power: float  # with N summed out, x = 1 - p_0 has density x^(seen_power - 1) (1 - x)^(-1/2)
    log_rates: Floats  # an even grid; a single point if u is fixed
    log_rate_prior: Floats  # the log density of log u on that grid, divided by Z(u)


class Proposals(NamedTuple):
    """Lower-triangular roots of the covariances of the steps."""

    cells: Floats  # of q_2..q_M
    canonical: Floats  # of the canonical logits and log u
    rate: float


@compiled
def _log_rate_prior(model: MomentModel, log_rate: float) -> float:
    grid = model.log_rates
    if len(grid) == 1:
        return 0.0
    place = (log_rate - grid[0]) / (grid[1] - grid[0])
    if not 0 <= place < len(grid) - 1:
        return -math.inf
    i = int(place)
    return float(model.log_rate_prior[i] * (i + 1 - place) + model.log_rate_prior[i + 1] * (place - i))


@compiled
def _log_dirichlet(model: MomentModel, cells: Floats) -> float:
    total = 0.0
    for k in range(len(cells)):
        if not cells[k] > 0:
            return -math.inf
        total += model.exponents[k] * math.log(cells[k])
    return total


@compiled
def _copy(source: Floats, destination: Floats) -> None:
    for k in range(len(source)):
        destination[k] = source[k]


@compiled
def _step(rng: np.random.Generator, root: Floats, point: Floats) -> None:
    """Add a Gaussian step to the last len(root) entries of `point`."""
    skip = len(point) - len(root)
    for column in range(len(root)):
        noise = rng.standard_normal()
        for row in range(column, len(root)):
            point[skip + row] += root[row, column] * noise


@compiled
def _redraw_odds(
    rng: np.random.Generator, model: MomentModel, target: SizeTarget, floor: float, scalars: Floats
) -> None:
    """Propose x = 1 / (1 + r) from the power law below its ceiling, and N with it."""
    odds = (1 + floor) * math.exp(rng.standard_exponential() / model.seen_power) - 1
    if rng.random() ** 2 * (1 + 1 / scalars[ODDS]) < 1 + 1 / odds:
        size = draw_size(rng, target, odds)
        if accepts_size(rng, target, scalars[SIZE], size):
            scalars[SIZE], scalars[ODDS] = size, odds


@entry_point
def start(logits: Floats, u: float, z: Floats, cells: Floats) -> float:
    """Fill `z` and `cells` from canonical logits; return the floor of the odds."""
    cells_from_logits(logits, u, 1, z, cells, np.empty((2, len(cells))))
    return float(cells[0] * least_inverse_moment(z, u))


@entry_point
def advance(
    rng: np.random.Generator,
    model: MomentModel,
    target: SizeTarget,
    proposals: Proposals,
    cells: Floats,
    z: Floats,
    scalars: Floats,
    sweeps: int,
    trace: Floats,
    accepted: Floats,
) -> None:
    """Run one chain in place. After every `sweeps` sweeps, a row of `trace` gets N, q_2..q_M, the canonical
    logits and log u. `accepted` gains the number of accepted steps a sweep, for each of the three walks.
    """
    order = len(cells)
    new_cells, new_z, point = np.empty(order), np.empty(order - 1), np.empty(order)
    scratch = np.empty((2, order))
    log_dirichlet = _log_dirichlet(model, cells)
    for row in range(len(trace)):
        for _ in range(sweeps):
            u = math.exp(scalars[LOG_RATE])
            for _ in range(_CELL_STEPS):
                _copy(cells, new_cells)
                _step(rng, proposals.cells, new_cells)
                new_cells[0] = 1.0
                for k in range(1, order):
                    new_cells[0] -= new_cells[k]
                if (
                    coefficients_from_cells(new_cells, 1, new_z, scratch)
                    and new_cells[0] * least_inverse_moment(new_z, u) < scalars[ODDS]
                ):
                    proposed = _log_dirichlet(model, new_cells)
                    if -rng.standard_exponential() < proposed - log_dirichlet:
                        _copy(new_cells, cells)
                        _copy(new_z, z)
                        log_dirichlet = proposed
                        accepted[CELL_WALK] += 1 / _CELL_STEPS

            logits_from_coefficients(z, u, point)
            point[-1] = scalars[LOG_RATE]
            current = cells_from_logits(point, u, 1, new_z, new_cells, scratch)
            current += log_dirichlet + _log_rate_prior(model, point[-1])
            _step(rng, proposals.canonical, point)
            new_u = math.exp(point[-1])
            log_jacobian = cells_from_logits(point, new_u, 1, new_z, new_cells, scratch)
            if new_cells[0] * least_inverse_moment(new_z, new_u) < scalars[ODDS]:
                proposed = _log_dirichlet(model, new_cells)
                log_ratio = proposed + log_jacobian + _log_rate_prior(model, point[-1]) - current
                if -rng.standard_exponential() < log_ratio < math.inf:
                    _copy(new_cells, cells)
                    _copy(new_z, z)
                    log_dirichlet, scalars[LOG_RATE] = proposed, point[-1]
                    accepted[CANONICAL_WALK] += 1

            log_rate = scalars[LOG_RATE] + proposals.rate * rng.standard_normal()
            log_ratio = _log_rate_prior(model, log_rate) - _log_rate_prior(model, scalars[LOG_RATE])
            if (
                -rng.standard_exponential() < log_ratio
                and cells[0] * least_inverse_moment(z, math.exp(log_rate)) < scalars[ODDS]
            ):
                scalars[LOG_RATE] = log_rate
                accepted[RATE_WALK] += 1

            floor = cells[0] * least_inverse_moment(z, math.exp(scalars[LOG_RATE]))
            _redraw_odds(rng, model, target, floor, scalars)

        trace[row, 0] = scalars[SIZE]
        _copy(cells[1:], trace[row, 1:order])
        logits_from_coefficients(z, math.exp(scalars[LOG_RATE]), trace[row, order:])
        trace[row, -1] = scalars[LOG_RATE]
