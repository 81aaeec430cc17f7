"""The law of the number of new species under Pitman-Yor in float64, with a proved bound on its error.

Draw t moves the share w(l) / (theta + n + t) of the mass at l to l + 1, where w(l) = theta + (j + l) alpha. With W
at least every w in reach, that is a trial with probability W / (theta + n + t), and then a move of the share w(l) / W.
The move is the same for every t. So a run of draws needs the law of its number of trials, and only as many moves as
there can be trials, which is usually far fewer than there are draws.

A move is a stochastic matrix, so it never enlarges an earlier error in the 1-norm, and the errors simply add up.
Only a window around the bulk is kept; the mass that is dropped joins the error.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.posterior.quantiles import LawBounds

_SCALE = 2**62
_NEGLIGIBLE = 2.0**-48
_FEWEST_MOVES = 1024
_LONGEST_RUN = 2**15
_LONGEST_LANE = 48
# With u = 2^-53, a share has relative error below 8 u: its numerator and denominator are each a sum of non-negative
# rounded terms. The moved mass is counted twice and two sums are rounded, which gives 18 u. Convolving the lanes adds
# up to 4 u a draw, and mixing the moves 3 u a move. The rest allows for underflow and for a mass slightly above 1.
_STEP_ERROR = 32 * 2.0**-53


class _Window(NamedTuple):
    """The probabilities of first, first + 1, ..., and a bound on their error in the 1-norm."""

    masses: Any
    first: int
    error: float

    def trimmed(self, last: float = math.inf) -> "_Window":
        kept = np.flatnonzero(self.masses > _NEGLIGIBLE)
        start, stop = int(kept[0]), int(min(kept[-1], last - self.first)) + 1
        dropped = float(abs(self.masses[:start]).sum() + abs(self.masses[stop:]).sum())
        return _Window(self.masses[start:stop], self.first + start, self.error + 2 * dropped)


def new_species_law(alpha: mpq, theta: mpq, n: int, j: int, m: int) -> LawBounds | None:
    base, total = theta + j * alpha, theta + n
    most = min(m, int(base / -alpha)) if alpha < 0 else m
    if most == 0:
        return LawBounds([0], [1], 1, 0)
    if not all(x == 0 or 1e-100 < abs(x) < 1e100 for x in (alpha, base, total)) or most > 2**52:
        return None
    limits.check_work(_cost(alpha, base, total, m), "ask for a smaller m")
    # A grid of m goes on from the law of the m before.
    kept = _kept(alpha, base, total)
    law, done = next((state for state in kept if state[1] <= m), (_Window(np.ones(1), 0, 0.0), 0))
    with np.errstate(under="ignore"):
        while done < m and law.first < most:
            law, draws = _run(law, alpha, base, total + done, m - done, most)
            done += draws
    kept[:] = [(law, done)]
    masses = (np.maximum(law.masses, 0) * _SCALE).astype(np.int64).tolist()
    error = math.ceil(law.error * _SCALE) + len(masses)
    return LawBounds(range(law.first, law.first + len(masses)), masses, _SCALE, error)


@lru_cache(maxsize=2)
def _kept(alpha: mpq, base: mpq, total: mpq) -> list[tuple[_Window, int]]:
    return []


def _run(law: _Window, alpha: mpq, base: mpq, total: mpq, left: int, most: int) -> tuple[_Window, int]:
    """The law after some of the draws that are left, and how many."""
    last = law.first + len(law.masses) - 1
    # More moves than this would need a trial with probability above 1.
    room = 1 + int((total - base) / alpha) - last if alpha > 0 else _LONGEST_RUN
    moves = min(left, max(_FEWEST_MOVES, min(len(law.masses) // 8, room)))
    offsets = np.arange(min(last + moves, most) - law.first + 1, dtype=np.float64)
    if alpha < 0:
        weights = float(base + (law.first + len(offsets) - 1) * alpha) + float(-alpha) * offsets[::-1]
    else:
        weights = float(base + law.first * alpha) + float(alpha) * offsets
    totals = float(total) + np.arange(min(left, _LONGEST_RUN))
    shares: Iterator[Any]
    if moves > room:
        # Nearly every draw is new, so each is a move of its own.
        draws, trials, shares = moves, _Window(np.ones(1), moves, 0.0), (weights / each for each in totals)
    else:
        # No mass reaches the last place while it could still move on.
        largest = weights[:-1].max()
        chances = np.minimum(largest / totals, 1)
        # So many draws leave next to no chance of more trials than moves. That chance joins the error.
        draws = min(len(totals), max(moves, int(chances.cumsum().searchsorted((math.sqrt(moves + 6) - 4.5) ** 2))))
        trials, shares = _successes(chances[:draws]).trimmed(moves), repeat(weights / largest)
    state = np.concatenate([law.masses, np.zeros(len(offsets) - len(law.masses))])
    mixed, moved = np.zeros_like(state), np.empty_like(state)
    upper, lower = state[1:], moved[:-1]
    for step, probability in enumerate([0.0] * trials.first + trials.masses.tolist()):
        if step:
            np.multiply(state, next(shares), moved)
            state -= moved
            upper += lower
        if probability:
            mixed += np.multiply(state, probability, moved)
    return _Window(mixed, law.first, law.error + trials.error + moves * _STEP_ERROR).trimmed(), draws


def _successes(chances: Any) -> _Window:
    """The law of the number of successes in independent trials: short lanes of them side by side, then their sum."""
    length = min(math.isqrt(len(chances)), _LONGEST_LANE)
    steps = np.concatenate([chances, np.zeros(-len(chances) % length)]).reshape(length, -1)
    lanes = np.zeros((length + 1, steps.shape[1]))
    lanes[0] = 1
    for done, step in enumerate(steps, 1):
        moved = lanes[:done] * step
        lanes[:done] -= moved
        lanes[1 : done + 1] += moved
    law = _Window(np.ones(1), 0, len(chances) * _STEP_ERROR)
    for index, lane in enumerate(lanes.T, 1):
        law = _Window(np.convolve(law.masses, lane), law.first, law.error)
        law = law if index % 4 else law.trimmed()
    return law


def _cost(alpha: mpq, base: mpq, total: mpq, m: int) -> float:
    """A rough upper estimate in nanoseconds, for the limit on work only."""
    a, start, growth = float(alpha), float(base), math.log1p(m / float(total))
    mean = min(m, start * (math.expm1(a * growth) / a if a else growth))
    window = min(m, 18 * math.sqrt(mean + max(a, 0) * mean**2 / (start + 1)))
    return 300 * m + min(m, 2 * (mean + window)) * (2000 + 0.3 * window)
