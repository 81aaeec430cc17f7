"""Gamma functions and sums of products in doubles, through logarithms, so that nothing overflows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln

Floats = NDArray[np.float64]

_STIRLING_FROM = 1e4
# Factors within e^150 of 1 can be multiplied, and their products squared, far from the ends of the doubles.
_SAFE_LOG = 150.0


def log_rising(x: ArrayLike, length: ArrayLike) -> Floats:
    """log Gamma(x + length) / Gamma(x), without the cancellation of two huge logarithms."""
    x, length = np.asarray(x, float), np.asarray(length, float)
    end = x + length
    stirling = (x - 0.5) * np.log1p(length / x) + length * (np.log(end) - 1) - length / (12 * x * end)
    large = np.minimum(x, end) > _STIRLING_FROM
    return np.asarray(stirling if large.all() else np.where(large, stirling, gammaln(end) - gammaln(x)))


def log_beta(a: ArrayLike, b: ArrayLike) -> Floats:
    """log B(a, b). Its error grows only with the lesser of the two."""
    short = np.minimum(a, b)
    return np.asarray(gammaln(short) - log_rising(np.maximum(a, b), short))


def log_choose(total: ArrayLike, chosen: ArrayLike) -> Floats:
    """The logarithm of a binomial coefficient, which is minus infinity where that is 0."""
    total = np.asarray(total, float)
    inside = np.clip(chosen, 0, total)
    return np.where(inside == chosen, -np.log1p(total) - log_beta(inside + 1, total - inside + 1), -np.inf)


def sums_of_products(by_k: Floats, by_both: Floats, by_i: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted sums over i of exp(by_k[k, p] + by_both[k, i] + by_i[i, p]), and those of its square.

    Each is one product of matrices. Only `by_both` may be infinite.
    """
    if not len(weights):
        return np.zeros_like(by_k), np.zeros_like(by_k)
    common = by_i[:, 0] - by_i[0, 0]
    own = by_i - by_i[0] - common[:, None]
    if abs(own).max() > _SAFE_LOG:
        halves = slice(len(weights) // 2), slice(len(weights) // 2, None)
        first, second = (sums_of_products(by_k, by_both[:, half], by_i[half], weights[half]) for half in halves)
        return first[0] + second[0], first[1] + second[1]
    logs = by_both + common
    highest = logs.max(axis=1, keepdims=True)
    scale = np.exp(by_k + highest + by_i[0])
    left, right = np.exp(logs - np.nan_to_num(highest, neginf=0)), np.exp(own)
    return scale * ((left * weights) @ right), scale**2 * ((left**2 * weights) @ right**2)
