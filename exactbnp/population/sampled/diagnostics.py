"""Convergence diagnostics for draws of shape (chains, draws), after Vehtari et al. (2021)."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

Floats = NDArray[np.float64]


def _halves(draws: Floats) -> Floats:
    half = draws.shape[1] // 2
    return np.concatenate([draws[:, :half], draws[:, -half:]])


def _normal_scores(draws: Floats) -> Floats:
    """Replace each draw by the normal quantile of its rank; ties share their mean rank."""
    _, position, ties = np.unique(draws, return_inverse=True, return_counts=True)
    ranks = np.cumsum(ties) - (ties - 1) / 2
    scores: Floats = ndtri((ranks - 3 / 8) / (draws.size + 1 / 4))[position].reshape(draws.shape)
    return scores


def _variances(chains: Floats) -> tuple[float, float]:
    """The mean variance within chains, and the estimate of the posterior variance that adds the one between."""
    length = chains.shape[1]
    within = float(chains.var(axis=1, ddof=1).mean())
    return within, within * (length - 1) / length + float(chains.mean(axis=1).var(ddof=1))


def _effective_size(chains: Floats) -> float:
    if chains.min() == chains.max():
        return float(chains.size)
    length = chains.shape[1]
    spectrum = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length)
    covariance = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=0))[:length] / length
    within, total = _variances(chains)
    correlation = 1 - (within - covariance) / total
    correlation[0] = 1
    # Geyer's initial monotone sequence: sums of neighbouring lags are positive and decrease.
    pairs = np.minimum.accumulate(correlation[: length - length % 2].reshape(-1, 2).sum(axis=1))
    return chains.size / max(2 * float(pairs[pairs > 0].sum()) - 1, 1 / math.log10(chains.size))


def _scale_reduction(chains: Floats) -> float:
    if chains.min() == chains.max():
        return 1.0
    within, total = _variances(chains)
    return math.sqrt(total / within) if within > 0 else math.inf


def effective_size_and_r_hat(draws: Floats) -> tuple[float, float]:
    """The bulk effective sample size, and the larger of the rank-normalised and folded split R-hat."""
    halves = _halves(draws)
    scores = _normal_scores(halves)
    folded = _normal_scores(np.abs(halves - np.median(halves)))
    return _effective_size(scores), max(_scale_reduction(scores), _scale_reduction(folded))


def quantile_and_error(draws: Floats, probability: float) -> tuple[float, float]:
    """The least draw with at least this share of the draws at or below it, and its Monte Carlo error."""
    value = float(np.quantile(draws, probability, method="inverted_cdf"))
    below = draws <= value if value < draws.max() else draws < value
    effective = _effective_size(_halves(below.astype(float)))
    spread = math.sqrt(probability * (1 - probability) / effective)
    around = np.clip([probability - spread, probability + spread], 0, 1)
    low, high = np.quantile(draws, around, method="inverted_cdf")
    return value, float(high - low) / 2
