"""The law of the new species under Gnedin's model, at any number of draws. See docs/gnedin.md."""

from functools import cached_property

from flint import arb

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.long_sums import LongSum
from exactbnp.arithmetic.working_precision import precision
from exactbnp.posterior.law_bounds import LawBounds, Span
from exactbnp.priors.gnedin_sums import GnedinSums


class GnedinLaw(LawBounds):
    """P(K = l) is a term of the sum that gives the total probability. It rises, falls, and may rise again to l = m."""

    def __init__(self, sums: GnedinSums) -> None:
        super().__init__(sums.draws)
        n, j, m = sums.n, sums.j, sums.draws
        self._sums, self._terms = sums, sums.terms(m, n + j, 0)
        self.unimodal = bool(self._terms.gain(m - 1) < 0 or self._terms.gain(self._terms.turn) > 0)
        # The probability of a new species is proportional to i^2 - gamma i + zeta, at i = j + K.
        gamma = self._terms.gamma
        self.discovery_trend = 1 if gamma <= 2 * j + 1 else -1 if gamma >= 2 * (j + m) - 1 else 0
        self.discovery_valley = None if self.discovery_trend else gamma / 2 - j

    @cached_property
    def _scaled(self) -> tuple[LongSum, arb]:
        """The terms over the first, and the first."""
        return self._terms.long_sum(self._sums.goal, self.last), self._sums.first_term(self.last, self._terms.r, 0)

    def guess(self) -> tuple[int, int]:
        peak, spread = self._terms.peak(), 1
        while peak - spread >= 0 and 2 * self.mass(peak - spread) > self.mass(peak):
            spread *= 2
        return peak, spread

    def _mass(self, l: int) -> arb:
        with precision(self._sums.bits):
            terms, first = self._scaled
            return first * terms.term(l)

    def _at_most(self, l: int) -> arb:
        with precision(self._sums.bits):
            terms, first = self._scaled
            total = terms.up_to(l)
            # A far tail is lost in the error of the whole, so it is a sum of its own.
            return first * (total if total > 0 else self._terms.long_sum(self._sums.goal, l).total())

    def _ratios(self, low: int, high: int) -> Span:
        # Each ratio is 1 plus a quadratic over a denominator, one factor of which rises while the other falls.
        terms, final = self._terms, high - 1
        gains = [to_ball(terms.gain(l)) for l in (low, final, min(max(terms.turn, low), final))]
        (least, largest), (most, smallest) = map(terms.denominator_factors, (low, final))
        return Span.of(*(1 + gain / to_ball(x) for gain in gains for x in (least * smallest, most * largest)))
