"""Plausible populations for a sample.

Each shape is fitted, and weighed by Laplace's approximation to its evidence. Then each population is a new fit of one
shape to perturbed counts under a perturbed prior (randomized maximum likelihood). Unlike a draw from Laplace's normal
law, such a fit always agrees with the counts, however lopsided the posterior is.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv, kl_div, ndtr, softmax

from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.model import EDGES, PARAMETERS, RARE, RateModel
from exactbnp.forecasting.rates import Rates
from exactbnp.forecasting.shapes import Shape, shapes

POPULATIONS = 400
# The relative error that the model is allowed in each pooled count. Without it, millions of species would claim a
# precision that no model has; and it grows with the frequency, since commoner species say less about the unseen.
_MODEL_ERROR = 0.001 + 0.005 * (EDGES[:-1] - 1)
# The standard deviation of the logarithm of the slope at rates too low for any sample to show.
_FAR_DOUBT = 0.5
# A misfit this large is far beyond chance, for 13 pooled counts.
_LARGEST_MISFIT = 25.0
_LONGEST_STEP = 2.0


@dataclass(frozen=True)
class _Problems:
    """Fits that are solved together, one in each row.

    The parameters are mean + deviation z, and the prior of z is normal, about `anchor`.
    """

    model: RateModel
    mean: Floats
    deviation: Floats
    anchor: Floats
    counts: Floats
    weights: Floats

    def evaluate(self, rows: NDArray[np.intp], z: Floats) -> tuple[Floats, Floats, Floats]:
        """Minus the log posterior, the expected counts, and their derivatives in z."""
        expected, slopes = self.model.expected(self.mean[rows] + self.deviation[rows] * z)
        cost = kl_div(self.counts[rows], expected) @ self.weights + ((z - self.anchor[rows]) ** 2).sum(axis=1) / 2
        return cost, expected, slopes * self.deviation[rows, None, :]

    def solve(self, start: Floats, iterations: int, tolerance: float) -> Floats:
        """The modes, by the method of Levenberg and Marquardt."""
        z, rows, damping = start.copy(), np.arange(len(start)), np.ones(len(start))
        cost, expected, slopes = self.evaluate(rows, z)
        for _ in range(iterations):
            pull = self.anchor[rows] - z[rows]
            step = _step(self.counts[rows], expected[rows], slopes[rows], self.weights, pull, damping[rows])
            step /= np.maximum(1, np.abs(step * self.deviation[rows]).max(axis=1, keepdims=True) / _LONGEST_STEP)
            trial = self.evaluate(rows, z[rows] + step)
            gain = cost[rows] - trial[0]
            better = gain > 0
            z[rows[better]] += step[better]
            for kept, tried in zip((cost, expected, slopes), trial, strict=True):
                kept[rows[better]] = tried[better]
            unsettled = np.abs(gain) * damping[rows] > tolerance
            damping[rows] = np.where(better, np.maximum(1, damping[rows] / 3), damping[rows] * 5)
            if not len(rows := rows[unsettled]):
                break
        return z

    def misfit_and_evidence(self, z: Floats) -> tuple[Floats, Floats]:
        """Minus the log posterior at the modes, and Laplace's log evidence."""
        cost, expected, slopes = self.evaluate(np.arange(len(z)), z)
        scaled = slopes * np.sqrt(self.weights / expected)[:, :, None]
        return cost, -cost - np.linalg.slogdet(scaled @ scaled.swapaxes(1, 2) + np.eye(len(self.weights)))[1] / 2


def _step(counts: Floats, expected: Floats, slopes: Floats, weights: Floats, pull: Floats, damping: Floats) -> Floats:
    """A damped step of Fisher scoring, solved among the counts, which are fewer than the parameters."""
    # Where a count is far above its expectation, their logarithmic mean keeps the step from overshooting.
    log_ratio = np.log(np.maximum(counts / expected, 1 + 1e-6))
    variance = np.maximum(expected, (counts - expected) / log_ratio)
    design = slopes * (np.sqrt(weights * variance) / expected)[:, :, None]
    residual = ((counts - expected) * np.sqrt(weights / variance))[:, :, None]
    toward_prior = (pull / damping[:, None])[:, :, None]
    gram = design @ design.swapaxes(1, 2) + damping[:, None, None] * np.eye(len(weights))
    step = toward_prior + design.swapaxes(1, 2) @ np.linalg.solve(gram, residual - design @ toward_prior)
    return np.asarray(step[:, :, 0])


def _fit_shapes(model: RateModel, candidates: list[Shape]) -> tuple[_Problems, Floats, Floats, int]:
    """The fits of the shapes, their modes and log evidence, and the highest frequency that some shape can explain.

    A histogram that was cut off or capped fits no population, so the highest counts are given up until one fits.
    """
    mean, deviation = np.array([shape.normal_law(model) for shape in candidates]).swapaxes(0, 1)
    counts, zero = np.tile(model.counts, (len(mean), 1)), np.zeros_like(mean)
    for highest in (RARE, 17, 8, 5, 4, 3, 0):
        # If even the three lowest fit nothing, all that is left is to doubt them.
        used, error = (highest >= EDGES[:-1], _MODEL_ERROR) if highest else (EDGES[:-1] <= 3, 0.3)
        fits = _Problems(model, mean, deviation, zero, counts, model.recorded * used / (1 + error**2 * model.counts))
        modes = fits.solve(zero, iterations=30, tolerance=0.01)
        misfit, evidence = fits.misfit_and_evidence(modes)
        if misfit.min() < _LARGEST_MISFIT:
            break
    return fits, modes, evidence, highest


def plausible_rates(model: RateModel) -> tuple[Rates, int]:
    """Equally likely populations, always the same ones; and the highest frequency that they explain."""
    candidates = shapes(model)
    fits, modes, evidence, highest = _fit_shapes(model, candidates)
    chances, weights = softmax(evidence + np.log([shape.weight for shape in candidates])), fits.weights
    chosen = np.searchsorted(np.cumsum(chances), (np.arange(POPULATIONS) + 0.5) / POPULATIONS)

    # Neighbours get opposite noise, which steadies the medians.
    noise = np.random.default_rng(0).standard_normal((POPULATIONS // 2, PARAMETERS + len(weights) + 1))
    anchor, in_counts, far = np.hsplit(np.hstack([noise, -noise]).reshape(POPULATIONS, -1), [PARAMETERS, -1])
    informative = model.counts * weights > 0
    worth = (model.counts * weights)[informative]
    perturbed = np.zeros_like(in_counts)
    perturbed[:, informative] = gammaincinv(worth, ndtr(in_counts[:, informative])) / weights[informative]
    refits = _Problems(model, fits.mean[chosen], fits.deviation[chosen], anchor, perturbed, weights)
    parameters = refits.mean + refits.deviation * refits.solve(modes[chosen], iterations=8, tolerance=0.1)
    rates = model.rates(parameters, np.exp(_FAR_DOUBT * far[:, 0]))
    if model.all_distinct:
        rates.scale[::10] *= 1e-40  # nothing excludes a population in which no species ever recurs
    return rates, highest
