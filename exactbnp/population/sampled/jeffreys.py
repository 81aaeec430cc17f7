"""The constant Z(u) that makes Jeffreys' prior on the moments of [0, u] a probability for each u."""

import functools

import numpy as np
from numpy.polynomial import Chebyshev
from numpy.typing import NDArray

from exactbnp.population.sampled.diagnostics import Floats
from exactbnp.population.sampled.moment_space import jeffreys_log_densities

# The prior on u is cut to this range. Its own mass outside is about 1e-6.
LOG_RATE_GRID = np.linspace(-12.0, 7.0, 1901)
_NODES = 14
_POINTS = 6000
_STUDENT_DEGREES = 8


@functools.cache
def log_normalisers(order: int) -> Floats:
    """log Z(u) on LOG_RATE_GRID, up to a constant, for moments up to `order`.

    Z(u) grows like u^(M(M+1)/4) near 0 and tends to a limit. With that power removed it is smooth in
    t = u / (u + M), so it is found by importance sampling at a few t and interpolated. The points are fixed:
    every run has the same prior.
    """
    rng = np.random.default_rng(order)
    scale = np.sqrt(_STUDENT_DEGREES / rng.chisquare(_STUDENT_DEGREES, (_POINTS, 1)))
    noise = rng.standard_normal((_POINTS, order)) * scale
    log_proposal = -(_STUDENT_DEGREES + order) / 2 * np.log1p((noise**2).sum(axis=1) / _STUDENT_DEGREES)
    power = order * (order + 1) / 4
    centre = -1.5 * 0.6 ** np.arange(order)  # near the prior's own centre for small u
    root: NDArray[np.floating] = 0.6 * np.eye(order)

    nodes = (1 + np.polynomial.chebyshev.chebpts1(_NODES)) / 2
    smooth_parts = []
    for t in nodes:
        # Each pass fits the proposal to the prior, starting from the fit at the last u.
        for points in (_POINTS // 6, _POINTS // 6, _POINTS // 3, _POINTS):
            shift = np.log1p(-t)  # for large u the rates stay put, so the canonical moments fall like 1/u
            logits = centre + shift + np.einsum("pi,ki->pk", noise[:points], root)
            log_weights = jeffreys_log_densities(logits, order * t / (1 - t)) - log_proposal[:points]
            weights = np.exp(log_weights - log_weights.max())
            log_integral = log_weights.max() + np.log(weights.mean()) + np.log(root.diagonal()).sum()
            centre = np.average(logits, axis=0, weights=weights) - shift
            # Half of the old spread stays, so a pass with few useful points cannot collapse the proposal.
            root = np.linalg.cholesky((np.cov(logits.T, aweights=weights, bias=True) + root @ root.T) / 2)
        smooth_parts.append(log_integral - power * np.log(t))

    grid = 1 / (1 + order * np.exp(-LOG_RATE_GRID))
    values: Floats = Chebyshev.fit(nodes, smooth_parts, _NODES - 1, domain=[0, 1])(grid) + power * np.log(grid)
    return values
