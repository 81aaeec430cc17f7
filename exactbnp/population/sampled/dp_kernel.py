"""The Markov chain of the Dirichlet-process mixture of Poissons, with N summed out.

The mixing distribution is a list of atoms (weight, rate) in stick-breaking order. One iteration reorders
neighbours, redraws the light atoms at the end from the prior, and moves the leading atoms by Hamiltonian
Monte Carlo on the logits of their sticks and the logs of their rates.

A vector of cells holds P(count = 0), ..., P(count = K), P(count > K) and P(count > 0).
"""

import math
from typing import NamedTuple

import numpy as np

from exactbnp.population.sampled.compilation import compiled, entry_point
from exactbnp.population.sampled.diagnostics import Floats
from exactbnp.population.sampled.size_update import SizeTarget, accepts_size, draw_size

_TARGET_ACCEPTANCE = 0.75
TRAJECTORY_LENGTH = 3.0
MAX_LEAPFROGS = 30_000
# Terms of P(count > K) summed for a rate under (K + 1) / 5. The rest is under 2e-8 of the sum.
_TAIL_TERMS = 10
_INVERSES = 1 / np.arange(40.0).clip(1)  # 1 / k, since a division would cost more than all the rest
# Positions in a chain's `scalars`.
SIZE, STEP, BASE_RATE = range(3)


class DirichletModel(NamedTuple):
    exponents: Floats  # the likelihood is the product of the cells to these powers
    mass: float
    shape: float
    learns_base_rate: bool
    leading: int  # atoms that the Hamiltonian move handles
    mobility: Floats  # of each coordinate: one over the root of its Hamiltonian mass


@compiled
def _add_atoms(weights: Floats, rates: Floats, atom_cells: Floats, cells: Floats) -> None:
    """Add the atoms to `cells`, and keep the cells of each in a row of `atom_cells`."""
    above = len(cells) - 2  # K + 1
    for h in range(len(rates)):
        weight, rate = weights[h], rates[h]
        chance = math.exp(-rate)
        seen = beyond = -math.expm1(-rate) if rate < 0.01 else 1 - chance
        atom_cells[h, 0] = chance
        cells[0] += weight * chance
        for k in range(1, above):
            chance *= rate * _INVERSES[k]
            beyond -= chance
            atom_cells[h, k] = chance
            cells[k] += weight * chance
        if rate < above / 5:  # the subtraction has cancelled: sum the tail itself
            beyond = 0.0
            for k in range(above, above + _TAIL_TERMS):
                chance *= rate * _INVERSES[k]
                beyond += chance
        atom_cells[h, above], atom_cells[h, above + 1] = beyond, seen
        cells[above] += weight * beyond
        cells[above + 1] += weight * seen


@compiled
def _mixture_cells(model: DirichletModel, weights: Floats, rates: Floats) -> Floats:
    cells = np.zeros(len(model.exponents))
    _add_atoms(weights, rates, np.empty((len(rates), len(cells))), cells)
    return cells


@compiled
def _log_likelihood(model: DirichletModel, cells: Floats) -> float:
    total = 0.0
    for k, exponent in enumerate(model.exponents):
        if exponent:
            total += exponent * math.log(cells[k])
    return total


@compiled
def _reorder(rng: np.random.Generator, weights: Floats, rates: Floats) -> None:
    """Metropolis swaps of neighbours: the stick-breaking order is a size-biased permutation."""
    behind = weights[-1]
    for h in range(len(weights) - 3, -1, -1):
        if rng.random() * (behind + weights[h]) < behind + weights[h + 1]:
            weights[h], weights[h + 1] = weights[h + 1], weights[h]
            rates[h], rates[h + 1] = rates[h + 1], rates[h]
        behind += weights[h + 1]


@compiled
def _accepts(rng: np.random.Generator, target: SizeTarget, log_ratio: float, cells: Floats, scalars: Floats) -> bool:
    """The Metropolis test of a new mixture, and then of the N drawn with it. NaN rejects."""
    if not -rng.standard_exponential() < log_ratio < math.inf:
        return False
    size = draw_size(rng, target, cells[0] / cells[-1])
    if not accepts_size(rng, target, scalars[SIZE], size):
        return False
    scalars[SIZE] = size
    return True


@compiled
def _redraw_light_atoms(
    rng: np.random.Generator, model: DirichletModel, target: SizeTarget, weights: Floats, rates: Floats, scalars: Floats
) -> None:
    """Propose the base rate and the light atoms from the prior, keeping their total weight."""
    base_rate, left = scalars[BASE_RATE], weights[model.leading :].sum()
    if model.learns_base_rate:
        base_rate = rng.standard_gamma(1 + model.leading * model.shape) / (1 + rates[: model.leading].sum())
    new_weights, new_rates = weights.copy(), rates.copy()
    for h in range(model.leading, len(weights)):
        kept = math.exp(-rng.standard_exponential() / model.mass) if h < len(weights) - 1 else 0.0
        new_weights[h], new_rates[h] = left * (1 - kept), rng.standard_gamma(model.shape) / base_rate
        left *= kept

    current, proposed = _mixture_cells(model, weights, rates), _mixture_cells(model, new_weights, new_rates)
    if _accepts(rng, target, _log_likelihood(model, proposed) - _log_likelihood(model, current), proposed, scalars):
        scalars[BASE_RATE] = base_rate
        for h in range(model.leading, len(weights)):
            weights[h], rates[h] = new_weights[h], new_rates[h]


class _Point(NamedTuple):
    """A point of a Hamiltonian trajectory, and all that `_evaluate` works out from its position."""

    position: Floats  # the logits of the sticks, then the logs of the rates
    gradient: Floats  # of the log posterior
    sticks: Floats
    weights: Floats
    rates: Floats
    cells: Floats
    atom_cells: Floats
    scores: Floats  # the derivatives of the log likelihood by the cells


@compiled
def _evaluate(model: DirichletModel, base_rate: float, light_cells: Floats, point: _Point) -> float:
    """Fill the point from its position; return the weight left for the light atoms, with `light_cells` at weight 1."""
    position, gradient, sticks, weights, rates, cells, atom_cells, scores = point
    leading, exponents = model.leading, model.exponents
    left = 1.0
    for h in range(leading):
        odds = math.exp(position[h])
        left /= 1 + odds
        sticks[h], weights[h], rates[h] = odds / (1 + odds), left * odds, math.exp(position[leading + h])
    for k in range(len(cells)):
        cells[k] = left * light_cells[k]
    _add_atoms(weights, rates, atom_cells, cells)

    later = 0.0
    for k in range(len(cells)):
        scores[k] = exponents[k] / (cells[k] + 1e-300)
        later += left * scores[k] * light_cells[k]
    seen = len(cells) - 1
    for h in range(leading - 1, -1, -1):
        # By the rate, P(count = k) has the derivative P(count = k - 1) - P(count = k); P(count > k) has P(count = k).
        by_weight, by_rate = scores[seen] * atom_cells[h, seen], scores[seen] * atom_cells[h, 0]
        for k in range(1, seen):
            by_weight += scores[k] * atom_cells[h, k]
            by_rate += (scores[k] - scores[k - 1]) * atom_cells[h, k - 1]
        share = weights[h] * by_weight
        gradient[h] = (1 - sticks[h]) * (1 + share) - sticks[h] * (model.mass + later)
        gradient[leading + h] = model.shape + rates[h] * (weights[h] * by_rate - base_rate)
        later += share
    return left


@compiled
def _log_posterior(model: DirichletModel, base_rate: float, point: _Point, left: float) -> float:
    """Sticks are Beta(1, mass) and rates are Gamma(shape, base rate), here in the coordinates of the move."""
    total = _log_likelihood(model, point.cells) + model.mass * math.log(left)
    for h in range(model.leading):
        total += math.log(point.sticks[h]) + model.shape * math.log(point.rates[h]) - base_rate * point.rates[h]
    return total


@compiled
def _move_leading_atoms(
    rng: np.random.Generator, model: DirichletModel, target: SizeTarget, weights: Floats, rates: Floats, scalars: Floats
) -> float:
    """One Hamiltonian trajectory; return its chance of acceptance."""
    leading, base_rate, size = model.leading, scalars[BASE_RATE], len(model.exponents)
    light = weights[leading:].sum()
    light_cells = _mixture_cells(model, weights[leading:] / light, rates[leading:])
    position, gradient, momentum = np.empty(2 * leading), np.empty(2 * leading), np.empty(2 * leading)
    sticks, new_weights, new_rates = np.empty(leading), np.empty(leading), np.empty(leading)
    cells, atom_cells, scores = np.empty(size), np.empty((leading, size)), np.empty(size)
    point = _Point(position, gradient, sticks, new_weights, new_rates, cells, atom_cells, scores)
    behind = light
    for h in range(leading - 1, -1, -1):
        position[h], position[leading + h] = math.log(weights[h] / behind), math.log(rates[h])
        behind += weights[h]

    # The stiffness varies with the mixture, so some trajectories take much shorter steps.
    step = scalars[STEP] * math.exp(0.4 - 1.4 * rng.random())
    leapfrogs = int(min(TRAJECTORY_LENGTH * (0.5 + rng.random()) / scalars[STEP], MAX_LEAPFROGS)) + 1
    log_ratio = 0.0
    for i in range(2 * leading):
        momentum[i] = rng.standard_normal()
        log_ratio += momentum[i] ** 2 / 2
    for leap in range(leapfrogs + 1):
        left = _evaluate(model, base_rate, light_cells, point)
        if not math.isfinite(gradient[0]):
            return 0.0
        if leap == 0:
            log_ratio -= _log_posterior(model, base_rate, point, left)
        kick = step / 2 if leap in (0, leapfrogs) else step
        for i in range(2 * leading):
            momentum[i] += kick * gradient[i] * model.mobility[i]
            position[i] += step * momentum[i] * model.mobility[i]
    log_ratio += _log_posterior(model, base_rate, point, left)
    for i in range(2 * leading):
        log_ratio -= momentum[i] ** 2 / 2

    if _accepts(rng, target, log_ratio, cells, scalars):
        for h in range(leading):
            weights[h], rates[h] = new_weights[h], new_rates[h]
        for h in range(leading, len(weights)):
            weights[h] *= left / light
    return math.exp(min(log_ratio, 0.0)) if math.isfinite(log_ratio) else 0.0


@entry_point
def advance(
    rng: np.random.Generator,
    model: DirichletModel,
    target: SizeTarget,
    weights: Floats,
    rates: Floats,
    scalars: Floats,
    tuning_gain: float,
    sizes: Floats,
) -> None:
    """Run one chain in place, an iteration for each entry of `sizes`. A positive gain tunes the step."""
    for iteration in range(len(sizes)):
        _reorder(rng, weights, rates)
        _redraw_light_atoms(rng, model, target, weights, rates, scalars)
        chance = _move_leading_atoms(rng, model, target, weights, rates, scalars)
        scalars[STEP] *= math.exp(tuning_gain * (chance - _TARGET_ACCEPTANCE))
        sizes[iteration] = scalars[SIZE]
