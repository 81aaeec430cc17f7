"""The law of the number of new species under Pitman-Yor in float64, with a proved bound on its error.

One draw moves the share (theta + (j + l) alpha) / (theta + n + t) of the mass at l to l + 1. That step is a
stochastic matrix, so it never enlarges an earlier error in the 1-norm, and the errors simply add up.
Only a window around the bulk is kept; the mass that is dropped joins the error.
"""

import math

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.posterior.quantiles import LawBounds

_SCALE = 2**62
_BLOCK = 64
_NEGLIGIBLE = 2.0**-48
# With u = 2^-53, a share has relative error below 12 u: its numerator and denominator are each a sum of
# non-negative rounded terms. The moved mass is counted twice and two sums are rounded, which gives 28 u a
# step. The rest allows for underflow and for a total mass slightly above 1.
_STEP_ERROR = 32 * 2.0**-53


def new_species_law(alpha: mpq, theta: mpq, n: int, j: int, m: int) -> LawBounds | None:
    import numpy as np

    base, total = theta + j * alpha, theta + n
    most = min(m, int(base / -alpha)) if alpha < 0 else m
    if most == 0:
        return LawBounds([0], [1], 1, 0)
    if not all(x == 0 or 1e-100 < abs(x) < 1e100 for x in (alpha, base, total)) or most > 2**52:
        return None
    limits.check_work(m * (2500 + 0.4 * _window(float(alpha), float(base), float(total), m)), "ask for a smaller m")
    law, first, dropped = np.ones(1), 0, 0.0
    for start in range(0, m, _BLOCK):
        steps = min(_BLOCK, m - start)
        law = np.concatenate([law, np.zeros(min(steps, most - first - len(law) + 1))])
        offsets = np.arange(len(law), dtype=np.float64)
        if alpha < 0:
            weights = float(base + (first + len(law) - 1) * alpha) + float(-alpha) * offsets[::-1]
        else:
            weights = float(base + first * alpha) + float(alpha) * offsets
        moved = np.empty_like(law)
        # No mass reaches the last place while it could still move on.
        upper, lower = law[1:], moved[:-1]
        for scale in (1 / (float(total + start) + np.arange(steps))).tolist():
            np.multiply(law, weights, moved)
            moved *= scale
            law -= moved
            upper += lower
        kept = np.flatnonzero(law > _NEGLIGIBLE)
        dropped += float(np.abs(law[: kept[0]]).sum() + np.abs(law[kept[-1] + 1 :]).sum())
        law, first = law[kept[0] : kept[-1] + 1], first + int(kept[0])
    error = math.ceil((2 * dropped + m * _STEP_ERROR) * _SCALE) + len(law)
    masses = (np.maximum(law, 0) * _SCALE).astype(np.int64).tolist()
    return LawBounds(range(first, first + len(masses)), masses, _SCALE, error)


def _window(alpha: float, base: float, total: float, m: int) -> float:
    """A rough upper estimate of the window's width, for the limit on work only."""
    growth = math.log1p(m / total)
    mean = min(m, base * (math.expm1(alpha * growth) / alpha if alpha else growth))
    return min(m, 18 * math.sqrt(mean + max(alpha, 0) * mean**2 / (base + 1)))
