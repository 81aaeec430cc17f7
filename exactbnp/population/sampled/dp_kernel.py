"""The Markov chain of the Dirichlet-process mixture of Poissons, with N summed out.

The mixing distribution is a list of atoms (weight, rate) in stick-breaking order. One iteration reorders
neighbours, redraws the light atoms at the end from the prior, and moves the leading atoms by Hamiltonian
Monte Carlo on the logits of their sticks and the logs of their rates.

A vector of cells holds P(count = 0), ..., P(count = K), P(count > K) and P(count > 0).
"""

import math
from typing import NamedTuple

import numpy as np

from exactbnp.population.sampled.size_update import Floats, SizeTarget, accepts_size, compiled, compiled_lean, draw_size

_TARGET_ACCEPTANCE = 0.75
TRAJECTORY_LENGTH = 3.0
# Terms of P(count > K) summed for a rate under (K + 1) / 5. The rest is under 2e-8 of the sum.
TAIL_TERMS = 10
# Positions in a chain's `scalars`.
SIZE, STEP, BASE_RATE = range(3)
# Rows of the Hamiltonian move's scratch array, which has a column for each leading atom.
_STICK, _WEIGHT, _RATE, _UNSEEN, _SEEN, _AT_CUT, _BEYOND = range(7)


class Model(NamedTuple):
    counts: Floats  # 0, f_1, ..., f_K
    pooled: float  # species seen more than K times
    exponent: float  # the likelihood is divided by P(count > 0) to this power
    inverse_factorials: Floats  # of 0..K + TAIL_TERMS
    mass: float
    shape: float
    learns_base_rate: bool
    leading: int  # atoms that the Hamiltonian move handles
    max_leapfrogs: int


@compiled_lean
def _add_atom(model: Model, weight: float, rate: float, cells: Floats) -> tuple[float, float, float, float]:
    """Add one atom to the cells; return its chances of a count of 0, above 0, of K, and above K."""
    if rate < 0.01:
        seen = -math.expm1(-rate)
        unseen = 1 - seen
    else:
        unseen = math.exp(-rate)
        seen = 1 - unseen
    size = len(model.counts)
    power, chance, beyond = unseen, unseen, 1.0
    for k in range(size):
        chance = power * model.inverse_factorials[k]
        cells[k] += weight * chance
        beyond -= chance
        power *= rate
    if model.pooled > 0 and rate < size / 5:  # the subtraction has cancelled: sum the tail itself
        beyond = 0.0
        for k in range(size + TAIL_TERMS - 1, size - 1, -1):
            beyond = beyond * rate + model.inverse_factorials[k]
        beyond *= power
    cells[size] += weight * beyond
    cells[size + 1] += weight * seen
    return unseen, seen, chance, beyond


@compiled_lean
def _log_likelihood(model: Model, cells: Floats) -> float:
    total = -model.exponent * math.log(cells[-1])
    for k in range(1, len(model.counts)):
        if model.counts[k] > 0:
            total += model.counts[k] * math.log(cells[k])
    if model.pooled > 0:
        total += model.pooled * math.log(cells[-2])
    return total


@compiled_lean
def _gradient(
    model: Model,
    base_rate: float,
    position: Floats,
    rest: Floats,
    cells: Floats,
    atoms: Floats,
    scores: Floats,
    gradient: Floats,
) -> float:
    """Fill `cells`, `atoms` and the log posterior's `gradient`; return the weight left for the light atoms.

    `rest` holds the cells of the light atoms, scaled to weight 1.
    """
    leading, size = model.leading, len(model.counts)
    left = 1.0
    for h in range(leading):
        odds = math.exp(position[h])
        left /= 1 + odds
        atoms[_STICK, h] = odds / (1 + odds)
        atoms[_WEIGHT, h] = left * odds
        atoms[_RATE, h] = math.exp(position[leading + h])
    for k in range(size + 2):
        cells[k] = left * rest[k]
    for h in range(leading):
        chances = _add_atom(model, atoms[_WEIGHT, h], atoms[_RATE, h], cells)
        atoms[_UNSEEN, h], atoms[_SEEN, h], atoms[_AT_CUT, h], atoms[_BEYOND, h] = chances

    # A score is the derivative of the log likelihood by a cell.
    pooled_score = model.pooled / cells[size] if model.pooled > 0 else 0.0
    seen_score = -model.exponent / cells[size + 1]
    later = pooled_score * rest[size] + seen_score * rest[size + 1]
    for k in range(1, size):
        score = model.counts[k] / (cells[k] + 1e-300)
        later += score * rest[k]
        scores[k] = score * model.inverse_factorials[k]
    later *= left
    for h in range(leading - 1, -1, -1):
        rate, unseen, weight, stick = atoms[_RATE, h], atoms[_UNSEEN, h], atoms[_WEIGHT, h], atoms[_STICK, h]
        value = slope = 0.0
        for k in range(size - 1, 0, -1):  # Horner's rule for sum_k scores[k] rate^(k-1), and its derivative
            slope = slope * rate + value
            value = value * rate + scores[k]
        share = weight * (unseen * rate * value + pooled_score * atoms[_BEYOND, h] + seen_score * atoms[_SEEN, h])
        gradient[h] = (1 - stick) * (1 + share) - stick * (model.mass + later)
        by_rate = unseen * (value * (1 - rate) + rate * slope + seen_score) + pooled_score * atoms[_AT_CUT, h]
        gradient[leading + h] = model.shape + rate * (weight * by_rate - base_rate)
        later += share
    return left


@compiled_lean
def _log_prior(model: Model, base_rate: float, position: Floats, atoms: Floats, left: float) -> float:
    """Sticks are Beta(1, mass) and rates are Gamma(shape, base rate), here in the coordinates of the move."""
    total = model.mass * math.log(left)
    for h in range(model.leading):
        total += math.log(atoms[_STICK, h]) + model.shape * position[model.leading + h]
        total -= base_rate * atoms[_RATE, h]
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
    rng: np.random.Generator,
    model: Model,
    target: SizeTarget,
    weights: Floats,
    rates: Floats,
    scalars: Floats,
    rest: Floats,
) -> float:
    """Propose the base rate and the light atoms from the prior; fill `rest` and return their total weight."""
    leading, atoms = model.leading, len(weights)
    current, proposed, new_rest = np.zeros(len(rest)), np.zeros(len(rest)), np.zeros(len(rest))
    new_weights, new_rates = np.empty(atoms), np.empty(atoms)
    total_rate = light = 0.0
    for h in range(leading):
        total_rate += rates[h]
        _add_atom(model, weights[h], rates[h], current)
    for h in range(leading, atoms):
        light += weights[h]
    base_rate = scalars[BASE_RATE]
    if model.learns_base_rate:
        base_rate = rng.standard_gamma(1 + leading * model.shape) / (1 + total_rate)

    for k in range(len(rest)):
        rest[k] = 0.0
    left = 1.0
    for h in range(leading, atoms):
        kept = math.exp(-rng.standard_exponential() / model.mass) if h < atoms - 1 else 0.0
        new_weights[h], new_rates[h] = left * (1 - kept), rng.standard_gamma(model.shape) / base_rate
        left *= kept
        _add_atom(model, new_weights[h], new_rates[h], new_rest)
        _add_atom(model, weights[h] / light, rates[h], rest)
    for k in range(len(rest)):
        proposed[k] = current[k] + light * new_rest[k]
        current[k] += light * rest[k]

    if _accepts(rng, target, _log_likelihood(model, proposed) - _log_likelihood(model, current), proposed, scalars):
        scalars[BASE_RATE] = base_rate
        for h in range(leading, atoms):
            weights[h], rates[h] = light * new_weights[h], new_rates[h]
        for k in range(len(rest)):
            rest[k] = new_rest[k]
    return light


@compiled
def _move_leading_atoms(
    rng: np.random.Generator,
    model: Model,
    target: SizeTarget,
    weights: Floats,
    rates: Floats,
    scalars: Floats,
    rest: Floats,
    light: float,
) -> float:
    """One Hamiltonian trajectory; return its chance of acceptance."""
    leading, base_rate = model.leading, scalars[BASE_RATE]
    position, momentum, gradient = np.empty(2 * leading), np.empty(2 * leading), np.empty(2 * leading)
    cells, scores, atoms = np.empty(len(rest)), np.empty(len(rest)), np.empty((7, leading))
    behind = light
    for h in range(leading - 1, -1, -1):
        position[h], position[leading + h] = math.log(weights[h] / behind), math.log(rates[h])
        behind += weights[h]

    # The stiffness varies with the mixture, so some trajectories take much shorter steps.
    step = scalars[STEP] * math.exp(0.4 - 1.4 * rng.random())
    leapfrogs = int(min(TRAJECTORY_LENGTH * (0.5 + rng.random()) / scalars[STEP], model.max_leapfrogs)) + 1
    log_ratio = 0.0
    for i in range(2 * leading):
        momentum[i] = rng.standard_normal()
        log_ratio += momentum[i] ** 2 / 2
    for leap in range(leapfrogs + 1):
        left = _gradient(model, base_rate, position, rest, cells, atoms, scores, gradient)
        at_end = leap == 0 or leap == leapfrogs
        if at_end:
            log_density = _log_likelihood(model, cells) + _log_prior(model, base_rate, position, atoms, left)
            log_ratio += log_density if leap else -log_density
        kick = step / 2 if at_end else step
        for i in range(2 * leading):
            momentum[i] += kick * gradient[i]
            position[i] += step * momentum[i]
        if not math.isfinite(gradient[0]):
            return 0.0
    for i in range(2 * leading):
        log_ratio -= momentum[i] ** 2 / 2

    if _accepts(rng, target, log_ratio, cells, scalars):
        for h in range(leading):
            weights[h], rates[h] = atoms[_WEIGHT, h], atoms[_RATE, h]
        for h in range(leading, len(weights)):
            weights[h] *= left / light
    return math.exp(min(log_ratio, 0.0)) if math.isfinite(log_ratio) else 0.0


@compiled
def advance(
    rng: np.random.Generator,
    model: Model,
    target: SizeTarget,
    weights: Floats,
    rates: Floats,
    scalars: Floats,
    tuning_gain: float,
    sizes: Floats,
) -> None:
    """Run one chain in place, an iteration for each entry of `sizes`. A positive gain tunes the step."""
    rest = np.empty(len(model.counts) + 2)
    for iteration in range(len(sizes)):
        _reorder(rng, weights, rates)
        light = _redraw_light_atoms(rng, model, target, weights, rates, scalars, rest)
        chance = _move_leading_atoms(rng, model, target, weights, rates, scalars, rest, light)
        scalars[STEP] *= math.exp(tuning_gain * (chance - _TARGET_ACCEPTANCE))
        sizes[iteration] = scalars[SIZE]
