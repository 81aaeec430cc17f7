"""Quantiles and intervals of a law whose probabilities are listed, decided from bounds on them or not at all."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from operator import sub

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Value


@dataclass(frozen=True)
class ListedLaw:
    """Outcome i has probability near masses[i] / scale.

    The errors add up to at most error / scale, counting the probability of outcomes that are not listed.
    """

    outcomes: Sequence[int]
    masses: Sequence[int]
    scale: int
    error: int

    @classmethod
    def of(cls, ar: Numeric, outcomes: Sequence[int], law: Sequence[Value]) -> "ListedLaw | None":
        """From the probabilities of the outcomes. Balls may leave some out: all have a total of 1."""
        if not isinstance(ar, Balls):
            masses = [int(mass) for mass in ar.row_of(law).integers]
            sign = -1 if sum(masses) < 0 else 1
            return cls(outcomes, [sign * mass for mass in masses], sign * sum(masses), 0)
        scaled = [as_ball(p) * arb(2) ** ar.bits for p in law]
        radius = sum((p.rad() for p in scaled), abs(2**ar.bits - sum(scaled)))
        if not radius < 2**ar.bits:
            return None
        error = _floor(radius.upper()) + 1 + len(scaled)
        return cls(outcomes, [_floor(p.mid()) for p in scaled], 2**ar.bits, error)

    def quantiles(self, *levels: mpq) -> tuple[int, ...] | None:
        """For each level, the first outcome at which the cumulative probability reaches it."""
        cumulative, found = list(accumulate(self.masses)), []
        for level in levels:
            goal = level * self.scale
            at = bisect_left(cumulative, goal - self.error)
            if goal <= self.error or at == len(cumulative) or cumulative[at] - self.error < goal:
                return None
            found.append(self.outcomes[at])
        return tuple(found)

    def shortest(self, level: mpq) -> tuple[int, ...] | None:
        """The fewest consecutive outcomes that reach the level; of those the likeliest, then the first."""
        # A zero at each end stands for the outcomes that are not listed.
        cumulative, goal = list(accumulate([0, *self.masses, 0], initial=0)), level * self.scale

        def masses(width: int) -> list[int]:
            return list(map(sub, cumulative[width:], cumulative))

        width = bisect_left(range(len(self.masses) + 1), goal - self.error, key=lambda w: max(masses(w)))
        if not 0 < width <= len(self.masses):
            return None
        candidates = masses(width)
        best = max(candidates)
        if best - self.error < goal or (self.error and sorted(candidates)[-2] + self.error >= best):
            return None
        start = candidates.index(best) - 1
        return self.outcomes[start], self.outcomes[start + width - 1]


def _floor(exact: arb) -> int:
    mantissa, exponent = map(int, exact.man_exp())
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


def increasing_order(ar: Numeric, values: dict[int, Value]) -> list[int] | None:
    """The keys by increasing value, or None if two balls are too close to tell."""
    if ar.exact:
        return sorted(values, key=lambda key: as_fraction(values[key]))
    balls = {key: as_ball(value) for key, value in values.items()}
    order = sorted(balls, key=lambda key: balls[key].mid())
    return order if all(balls[a] < balls[b] for a, b in pairwise(order)) else None
