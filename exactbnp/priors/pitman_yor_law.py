"""The law of the new species under the two-parameter priors, by contour integrals. See docs/any-size.md."""

from collections.abc import Callable
from typing import NamedTuple

from flint import arb

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.contour.descent import Integrals, descend
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.posterior.law_bounds import LawBounds, Span

# A search asks for these neighbours of a value next, and one path gives them all.
_NEIGHBOURS = 2


class _Probabilities(NamedTuple):
    at_most: arb
    above: arb
    mass: arb


class PitmanYorLaw(LawBounds):
    """P(K = l) = S(m, l, alpha, r) b (b + alpha) ... (b + (l-1) alpha) / (r + b)_m, where b = theta + j alpha.

    It is unimodal if b >= alpha, which fails only before data, with theta < 0. `moment` gives E K (K-1) ...
    """

    def __init__(
        self, ar: Balls, alpha: Scalar, b: Scalar, r: Scalar, m: int, moment: Callable[[Balls, int], arb]
    ) -> None:
        super().__init__(min(m, int(b // -alpha)) if alpha < 0 else m)
        self.ar, self.alpha, self.b, self.r, self.m, self._moment = ar, alpha, b, r, m, moment
        self.unimodal, self.discovery_trend = bool(b >= alpha), -1 if alpha < 0 else 1
        self._found: dict[int, _Probabilities] = {}
        self._lowest = 0, arb("inf")
        self._guess: tuple[int, int] | None = None

    def guess(self) -> tuple[int, int]:
        def attempt(ar: Balls) -> tuple[int, int] | None:
            mean = self._moment(ar, 1)
            variance = self._moment(ar, 2) + mean - mean * mean
            if not (mean.rad() < 0.1 and variance.rad() < 0.1 + variance / 100):
                return None
            return int((mean + 0.5).mid().floor().unique_fmpz() or 0), round(abs(float(variance)) ** 0.5)

        self._guess = self._guess or refine(attempt, 3 * self.m.bit_length())
        return self._guess

    def _at(self, l: int) -> _Probabilities:
        if l not in self._found:
            low, high = max(0, l - _NEIGHBOURS), min(self.last - 1, l + _NEIGHBOURS)
            while low in self._found:
                low += 1
            while high in self._found:
                high -= 1
            found = descend(self.alpha, self.r, self.m, range(low, high + 1), self.ar.aim, self._read, enough=l)
            self._found.update(
                (l, _Probabilities(*each)) for l, each in zip(range(high, -1, -1), found[::-1], strict=False)
            )
        return self._found[l]

    def _read(self, integrals: Integrals) -> _Probabilities:
        return _Probabilities(*integrals.shares(self.b))

    def _mass(self, l: int) -> arb:
        return self.above(l - 1) if l == self.last else self._at(l).mass

    def _at_most(self, l: int) -> arb:
        return self._at(l).at_most

    def _above(self, l: int) -> arb:
        return self._at(l).above

    def _turn(self, l: int) -> arb:
        """S(m, l) / S(m, l + 1) - l alpha, the b at which P(K = l + 1) = P(K = l). It falls with l, and then rises."""
        turn = to_ball(self.b + l * self.alpha) / self.ratio(l) - to_ball(l * self.alpha)
        if turn < self._lowest[1]:
            self._lowest = l, turn
        return turn

    def _ratios(self, low: int, high: int) -> Span | None:
        first, final = self._turn(low), self._turn(high - 1)
        if not (first.is_finite() and final.is_finite()):
            return None
        # The ratio at l is (b + l alpha) / (turn + l alpha), which is monotone in each of the two.
        ends = [(to_ball(self.b + l * self.alpha), to_ball(l * self.alpha)) for l in (low, high - 1)]
        least = min((top / (first.max(final) + step)).lower() for top, step in ends)
        place, lowest = self._lowest
        rises = self.r >= self.alpha or first > to_ball(self.alpha) or (place < low and lowest < first)
        if not (rises or (place >= high and lowest < final)):
            return Span(least, arb("inf"))
        floor = first if rises else final
        if all(floor + step > 0 for _, step in ends):
            return Span(least, max((top / (floor + step)).upper() for top, step in ends))
        return Span(least, arb(1) if floor >= to_ball(self.b) else arb("inf"))
