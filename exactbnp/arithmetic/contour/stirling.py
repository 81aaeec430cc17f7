"""A run of Stirling numbers from contour integrals, after the symmetries that bring alpha and r within their reach."""

import math
from typing import NamedTuple

from flint import arb

from exactbnp.arithmetic.contour import descent
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar


class Run(NamedTuple):
    """S(n, k, alpha, r) for k = low..high, times (-1)^(n-k) if `mirrored`."""

    n: int
    low: int
    high: int
    alpha: Scalar
    r: Scalar
    mirrored: bool = False

    def simplest(self) -> "Run":
        """The same numbers, with z turned into -z, or the poles taken in the other order, if fewer lifts are left."""
        n, low, high, alpha, r, _ = self
        if r == 0 and alpha < 1 and high:
            # The first zero cancels the first pole.
            return Run(n - 1, low - 1, high - 1, alpha, 1 - alpha)
        forms = [self, Run(n, low, high, -alpha, 1 - n - r, True)]
        if low == high:
            forms += [form._replace(alpha=-form.alpha, r=form.r - low * form.alpha) for form in forms]
        return min(forms, key=lambda form: form.lifts)

    @property
    def lifts(self) -> int:
        """How many factors to take from the front of (r + z)_n, so that each zero left lies beyond its pole."""
        least = max(0, self.high * (self.alpha - 1))
        return 0 if self.r > least else int((least - self.r) // 1) + 1

    def cost(self, bits: int) -> float:
        """Nanoseconds."""
        if (lifts := self.lifts) >= self.n:
            return math.inf
        low = max(0, self.low - lifts)
        lifting = lifts * (self.high - low + 1) * (400 + bits)
        return descent.cost(self.alpha, self.r + lifts, self.n, low, self.high, bits + lifts) + lifting

    def values(self, bits: int) -> list[arb]:
        n, lifts = self.n - self.lifts, self.lifts
        ks = range(max(0, self.low - lifts), self.high + 1)
        below_n = range(ks.start, min(ks.stop, n))
        row = descent.stirling_numbers(self.alpha, self.r + lifts, n, below_n, bits + lifts)
        row += [arb(int(k == n)) for k in range(max(ks.start, n), ks.stop)]
        # S(n + 1, k, r) = S(n, k - 1, r + 1) + (r - k alpha) S(n, k, r + 1). Each step spoils one more at the low end.
        steps = [to_ball(self.r - k * self.alpha) for k in ks] if lifts else []
        for lift in reversed(range(lifts)):
            row = [left + (step + lift) * x for left, step, x in zip([arb(0), *row], steps, row, strict=False)]
        row = row[self.low - ks.start :] if self.low >= 0 else [arb(0), *row]
        return [-x if (self.n - k) % 2 else x for k, x in enumerate(row, self.low)] if self.mirrored else row
