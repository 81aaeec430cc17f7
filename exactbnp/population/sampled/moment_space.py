"""Moments of a probability measure on [0, u], and their canonical coordinates.

Moments m_1..m_n are feasible if and only if their canonical moments c_1..c_n all lie in (0, 1). Between the
two stand z_k = u (1 - c_{k-1}) c_k, the coefficients of Stieltjes' continued fraction.
"""

import math

import numpy as np

from exactbnp.population.sampled.compilation import compiled, entry_point
from exactbnp.population.sampled.diagnostics import Floats


@compiled
def coefficients_from_cells(cells: Floats, offset: int, z: Floats, scratch: Floats) -> bool:
    """Fill `z` from cells[k], proportional to m_k / (k + offset)!, by the quotient-difference rule.

    False if no measure on the half line has these moments.
    """
    n = len(z)
    for i in range(n):
        scratch[0, i] = (i + 1 + offset) * cells[i + 1] / cells[i]
        scratch[1, i] = 0.0
    z[0] = scratch[0, 0]
    for s in range(1, n):
        for i in range(n - s):
            if s % 2:
                scratch[1, i] = scratch[1, i + 1] + scratch[0, i + 1] - scratch[0, i]
            else:
                scratch[0, i] = scratch[0, i + 1] * scratch[1, i + 1] / scratch[1, i]
        z[s] = scratch[s % 2, 0]
        if not z[s] > 0:
            return False
    return bool(z[0] > 0)


@compiled
def cells_from_logits(logits: Floats, u: float, offset: int, z: Floats, cells: Floats, scratch: Floats) -> float:
    """Fill `z`, and `cells` proportional to m_k / (k + offset)! with sum 1, from the logits of c.

    Returns the log of the Jacobian from the logits to cells[1:], up to a constant.
    """
    n = len(z)
    room = u
    volume, log_jacobian = 1.0, 0.0
    for k in range(n):
        odds = math.exp(logits[k])
        z[k] = room * odds / (1 + odds)
        room = u / (1 + odds)
        volume *= z[k]
        log_jacobian += math.log(volume / (1 + odds))
        scratch[0, k] = 1.0
    cells[0] = total = scale = 1.0
    for i in range(n):  # S(i, k) = S(i, k - 1) + z_{k-i+1} S(i - 1, k), and m_k = S(k, k)
        running = 0.0
        for k in range(i, n):
            running += z[k - i] * scratch[0, k]
            scratch[0, k] = running
        scale /= i + 1 + offset
        cells[i + 1] = scratch[0, i] * scale
        total += cells[i + 1]
    for k in range(n + 1):
        cells[k] /= total
    return log_jacobian - (n + 1) * math.log(total)


@compiled
def logits_from_coefficients(z: Floats, u: float, logits: Floats) -> None:
    room = u
    for k in range(len(z)):
        logits[k] = math.log(z[k] / (room - z[k]))
        room = u * (1 - z[k] / room)


@compiled
def least_inverse_moment(z: Floats, u: float) -> float:
    """The least mean of 1 / rate among the measures on [0, u] with these coefficients; infinite if none.

    That mean is 1/z_1 + z_2/(z_1 z_3) + z_2 z_4/(z_1 z_3 z_5) + ..., so the next canonical moment does
    best to be 0 if its index is even, and 1 if it is odd.
    """
    room, term, total = u, 1.0, 0.0
    for k in range(len(z)):
        if not z[k] < room:
            return math.inf
        room = u * (1 - z[k] / room)
        if k % 2:
            term *= z[k]
        else:
            term /= z[k]
            total += term
    return total if len(z) % 2 else total + term / room


@entry_point
def jeffreys_log_densities(logits: Floats, u: float) -> Floats:
    """Jeffreys' density prod p_k^(-1/2) of the cells p_0..p_M, carried to each row of canonical logits."""
    order = logits.shape[1]
    z, cells, scratch = np.empty(order), np.empty(order + 1), np.empty((2, order))
    densities = np.empty(len(logits))
    for row in range(len(logits)):
        densities[row] = cells_from_logits(logits[row], u, 0, z, cells, scratch)
        product = 1.0
        for k in range(order + 1):
            product *= math.sqrt(cells[k])
        densities[row] -= math.log(product)
    return densities
