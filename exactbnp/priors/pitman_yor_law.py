"""The law of the new species under the two-parameter priors, by contour integrals. See docs/any-size.md."""

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.contour.descent import Integrals, descend
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.posterior.law_bounds import LogConcave, Span

# A search asks for these neighbours of a value next, and one path gives them all.
_NEIGHBOURS = 2


class _Probabilities(NamedTuple):
    at_most: arb
    above: arb
    mass: arb


class PitmanYorLaw(LogConcave):
    """P(K = l) = S(m, l, alpha, r) b (b + alpha) ... (b + (l-1) alpha) / (r + b)_m, where b = theta + j alpha.

    It is log-concave if b >= alpha, which fails only before data, with theta < 0. `moment` gives E K (K-1) ...
    """

    def __init__(
        self, ar: Balls, alpha: Scalar, b: Scalar, r: Scalar, m: int, moment: Callable[[Balls, int], arb]
    ) -> None:
        super().__init__(min(m, int(b // -alpha)) if alpha < 0 else m)
        self.ar, self.alpha, self.b, self.r, self.m, self._moment = ar, alpha, b, r, m, moment
        self.unimodal, self.discovery_trend = bool(b >= alpha), -1 if alpha < 0 else 1
        self._found: dict[int, _Probabilities] = {}
        self._guess: tuple[int, int] | None = None

    def guess(self) -> tuple[int, int]:
        def attempt(ar: Balls) -> tuple[int, int] | None:
            mean = self._moment(ar, 1)
            variance = self._moment(ar, 2) + mean - mean * mean
            if not (mean.rad() < 0.1 and variance.rad() < 0.1 + variance / 100):
                return None
            return round(float(mean)), round(abs(float(variance)) ** 0.5)

        self._guess = self._guess or refine(attempt, 3 * self.m.bit_length())
        return self._guess

    def _at(self, l: int) -> _Probabilities:
        if l not in self._found:
            low, high = max(0, l - _NEIGHBOURS), min(self.last - 1, l + _NEIGHBOURS)
            while low - 1 < l and low in self._found:
                low += 1
            while high in self._found:
                high -= 1
            values = range(low, high + 1)
            found = descend(self.alpha, self.r, self.m, values, self.ar.aim, self._read)
            self._found.update(zip(values, map(_Probabilities._make, found), strict=True))
        return self._found[l]

    def _read(self, integrals: Integrals) -> _Probabilities:
        return _Probabilities(*integrals.shares(self.b))

    def _mass(self, l: int) -> arb:
        return self.above(l - 1) if l == self.last else self._at(l).mass

    def _at_most(self, l: int) -> arb:
        return self._at(l).at_most

    def _above(self, l: int) -> arb:
        return self._at(l).above

    def _ratios(self, low: int, high: int) -> Span | None:
        ratios = super()._ratios(low, high)
        if self.unimodal or ratios is None:
            return ratios
        # Each ratio is (b + l alpha) / (l + 1), which rises, times that of the log-concave law with b = alpha.
        first, final = (to_ball(self.b + l * self.alpha) / (l + 1) for l in (low, high - 1))
        return Span((ratios.least * first / final).lower(), (ratios.most * final / first).upper())
