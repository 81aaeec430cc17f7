"""The function whose residues add up to S(m, l, alpha, r), and its saddle."""

import math
from typing import NamedTuple, TypeVar

from flint import acb, arb

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar

Ball = TypeVar("Ball", arb, acb)
_SEARCH_STEPS = 200


class Vertex(NamedTuple):
    """A point to the right of the poles, and the logarithm of the integrand there."""

    x: arb
    height: arb


class Integrand:
    """f(z) = (z + shift)_m / (z (z + gap) ... (z + l gap)), at the working precision.

    It is (r + z)_m / (z (z + alpha) ... (z + l alpha)), moved so that the pole furthest to the right is at 0.
    """

    def __init__(self, alpha: Scalar, r: Scalar, m: int, l: int) -> None:
        self.m, self.l = m, l
        self.gap = abs(to_ball(alpha))
        # The poles fill -depth..0.
        self.depth = self.gap * l
        self.shift = to_ball(r) + self.depth if alpha < 0 else to_ball(r)

    def log(self, z: Ball) -> Ball:
        """A logarithm of f, for z > 0 or off the real line."""
        first = z + self.shift
        zeros = (first + self.m).lgamma() - first.lgamma()
        if self.gap.is_zero():
            return zeros - z.log() * (self.l + 1)
        s = z / self.gap
        return zeros + s.lgamma() - (s + (self.l + 1)).lgamma() - self.gap.log() * (self.l + 1)

    def _slopes(self, x: arb) -> tuple[arb, arb]:
        """f'(x) / f(x) is the first less the second: the zeros past the first l + 1, and the poles less those zeros."""
        first = x + self.shift
        paired = (first + (self.l + 1)).digamma()
        if self.gap.is_zero():
            poles = (self.l + 1) / x
        else:
            poles = ((x / self.gap + (self.l + 1)).digamma() - (x / self.gap).digamma()) / self.gap
        return (first + self.m).digamma() - paired, poles - (paired - first.digamma())

    def slope(self, x: arb) -> arb:
        """f'(x) / f(x), for x > 0."""
        up, down = self._slopes(x)
        return up - down

    def vertex(self, x: arb) -> Vertex:
        return Vertex(x.mid(), self.log(x.mid()))

    # The rest only chooses a path, and needs no proof.

    def saddle(self) -> tuple[Vertex, float]:
        """About where f(x) (x + depth) / sqrt(x) is least, and its width in log x. The root keeps it off zero."""

        def imbalance(x: arb) -> tuple[float, float]:
            up, down = self._slopes(x)
            weight = down * x + 0.5
            return float(((up * x + x / (x + self.depth)) / weight).log()), float(weight)

        x = (((self.l + 1) * abs(self.shift + (self.l - self.depth) / 2) + 0.5) / (self.m - self.l)).mid()
        (error, weight), rate, longest = imbalance(x), 1.0, 4.0
        # The secant method in log x. Steps may double in length, until they overshoot.
        for _ in range(_SEARCH_STEPS):
            step = max(-longest, min(-error / rate, longest))
            x = (x * arb(step).exp()).mid()
            before, (error, weight) = error, imbalance(x)
            if abs(step) > 0 and (error - before) / step > 0:
                rate = (error - before) / step
            if not weight * error * error > 0.1 * rate:
                break
            longest = abs(step) / 2 if error * before < 0 else max(longest, 2 * abs(step))
        return self.vertex(x), 1 / math.sqrt(weight * rate)

    def rise(self, start: Vertex, end: Vertex) -> float:
        """How many nats larger the circle through `end` makes the integral of |f| look than that through `start`."""
        return float(end.height - start.height + ((end.x + self.depth) / (start.x + self.depth)).log())

    def flank(self, saddle: Vertex, nats: float, step: float) -> Vertex:
        """A vertex about so many nats above the saddle, on the side of a first `step` in log x."""
        # Nothing is gained by going closer to the pole than this.
        least = math.log(0.1)
        step = max(least, step) if step < 0 else math.log1p(step)
        for _ in range(_SEARCH_STEPS):
            vertex = self.vertex(saddle.x * arb(step).exp())
            ratio = nats / max(self.rise(saddle, vertex), nats / 100)
            if 0.7 < ratio < 1.4 or (ratio > 1 and step == least):
                break
            step = max(least, step * ratio**0.5) if step < 0 else float((arb(step).expm1() * ratio**0.6).log1p())
        return vertex
