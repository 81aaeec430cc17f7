"""The sums of V times S under NGG, at a cost that does not grow with the number of draws."""

from collections.abc import Callable
from functools import cache, cached_property, partial

from flint import arb

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar, Sizes, Value
from exactbnp.arithmetic.rows import Index
from exactbnp.arithmetic.working_precision import precision
from exactbnp.formulas.gibbs_sums import DirectSums, difference
from exactbnp.priors.ngg_line import Integrand, Line, gamma_cost, line_for

# Goals differ by multiples of this, so that sums share their lines.
_GOAL_STEP = 32


class SumsOnALine(DirectSums):
    """Under PitmanYor(alpha, alpha x) each sum has the closed form of `ClosedSums`, and NGG mixes these over x."""

    def cost(self) -> float:
        return _cost(self.goal)

    def weight(self, l: Sizes) -> Value:
        if isinstance(l, Index) or self.draws == 0:
            return super().weight(l)
        integrals, f = self._integrals(self.goal), self._of_coefficient(self.n + self.draws, self.j + l)
        # A line serves no j below its own, so rounding j down lets falling l share one.
        f = f._replace(j=max(self.j, 1 << (int(f.j).bit_length() - 1)))
        with precision(integrals.usual.bits):
            return to_ball(self.alpha) ** l * integrals.of(f) / integrals.own

    def direct_sum(self, d: int, r: Scalar, first: int, falling: int) -> Value:
        weight, species = r + (self.j + first) * self.alpha, self.j + first + falling
        f = self.own._replace(species=species, size=self.n + self.draws, draws=d)
        # The factor l (l-1) ... takes differences with step alpha. Each is about alpha d / (n + alpha beta) of a term.
        with precision(64):
            gain = float((1 + (self.n / to_ball(self.alpha) + to_ball(f.beta)) / max(d, 1)).log_base(2))
        goal = self.goal + int(falling * gain) // _GOAL_STEP * _GOAL_STEP
        if self.numeric.cost() < _cost(goal):
            return self.numeric.sum(d, r, first, falling)
        integrals = self._integrals(goal)
        terms = [integrals.of(f._replace(weight=weight + i * self.alpha)) for i in range(falling + 1)]
        with precision(integrals.usual.bits):
            return to_ball(self.alpha) ** first * difference(terms) / integrals.own

    @cached_property
    def own(self) -> Integrand:
        """That of V(n, j)."""
        return self._of_coefficient(self.n, self.j)

    def _of_coefficient(self, n: int, j: int) -> Integrand:
        return Integrand(self.alpha, self.prior.parameters["beta"], j, j, n, n)

    @cached_property
    def _integrals(self) -> Callable[[int], "Integrals"]:
        return cache(partial(Integrals, self.own))


def _cost(goal: int) -> float:
    """Nanoseconds for one integral on a line that is ready. It has about as many nodes as bits."""
    return goal * gamma_cost(goal + 100)


class Integrals:
    """Integrals to `goal` bits. The line of V(n, j), whose integrand is `own`, serves most sums at any m."""

    def __init__(self, own: Integrand, goal: int) -> None:
        self.goal, self.usual = goal, line_for(own, goal)
        # The latest line comes first. Each has the j for which its strip keeps clear of the poles.
        self._lines = [(own.j, self.usual)]
        self._last = self.usual, own, self.usual.values(own)
        self.own = self.usual.integral(*self._last[1:])

    def of(self, f: Integrand) -> arb:
        for j, line in self._lines:
            if j <= f.j and (value := self._along(line, f)).rel_accuracy_bits() >= self.goal:
                return value
        self._lines[:-1] = [(f.j, line := line_for(f, self.goal))]
        return self._along(line, f)

    def _along(self, line: Line, f: Integrand) -> arb:
        # The sums for the next frequency, or the next k, differ from the last by a few factors.
        values = line.shortened(f, *self._last[1:]) if self._last[0] is line else None
        self._last = line, f, values or line.values(f)
        return line.integral(*self._last[1:])
