"""Priors that are symmetric Dirichlet or Dirichlet priors with a random theta. docs/priors.md has the method.

V(n, j) is the mean of theta (theta + alpha) ... (theta + (j-1) alpha) / (theta)_n. A family gives its law of theta
times that numerator, and every sum over the draws is then one sum or integral of `ClosedSums`' formula.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import lru_cache
from random import Random

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import nearly
from exactbnp.arithmetic.convert import describe, to_ball
from exactbnp.arithmetic.measure import Measure, piece_cost
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Value
from exactbnp.arithmetic.rising_products import Rising, RisingProduct
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import LimitError, NotRationalError
from exactbnp.formulas.entropy import digamma_term, digamma_term_by_secants
from exactbnp.formulas.gibbs_sums import DirectSums, GibbsSums, difference, sums_under
from exactbnp.posterior.law_bounds import LawBounds, new_species_bounds
from exactbnp.posterior.mass_laws import MassLaw, Mixed, Shapes, bits_of, mass_law
from exactbnp.posterior.simulation import chances_of_new
from exactbnp.posterior.windows import NewSpeciesWindow
from exactbnp.priors.base import TabulatedPrior

# So many consecutive j share their polynomials.
_BLOCK = 128
# Up to this many draws, a row of V against a row of Stirling numbers is quicker than a sum over theta for each term.
_FEW_DRAWS = 100
# Up to this n, one row gives all the others by the recursion of V.
_FEW_INDIVIDUALS = 24
_SIMULATED_BITS = 50
MAX_PARAMETER = 10**100


class LatentPrior(TabulatedPrior):
    """The variable x is the number of species beyond j if alpha < 0, and theta if alpha = 0."""

    @abstractmethod
    def numerator(self, j: int) -> RisingProduct:
        """In proportion to the prior of x, times (theta + alpha) ... (theta + (j-1) alpha).

        :meta private:
        """

    @abstractmethod
    def scale(self, j: int, goal: int) -> arb:
        """The factor that the numerator lacks, to so many bits.

        :meta private:
        """

    @abstractmethod
    def formula(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        """V(n, j) in symbols.

        :meta private:
        """

    def stop(self, j: int) -> int | None:
        """x is less than this.

        :meta private:
        """
        return None

    @property
    def unit(self) -> Scalar:
        """theta + j alpha is x times this.

        :meta private:
        """
        return -self.alpha or mpq(1)

    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        if n == 1:
            return [ar.number(1)]
        if ar.symbolic:
            return [self.formula(ar, n, j) for j in js]
        if not isinstance(ar, Balls):
            raise NotRationalError(f"the values of {self} need not be fractions; {limits.USE_DIGITS}")
        limits.check_work(len(js) * piece_cost(goal := _goal(ar.aim)) / 8, "ask for a smaller size or fewer digits")
        if n <= _FEW_INDIVIDUALS:
            return list(_small_row(self, n, goal)[js[0] - 1 : js[-1]])
        possible = [j for j in js if self.admits(n, j)]
        values: list[Value] = []
        for first in possible[::_BLOCK]:
            values += _row(self, n, first, min(first + _BLOCK, possible[-1]), goal)[:_BLOCK]
        return values + [arb(0)] * (len(js) - len(values))

    def integrand(self, size: Scalar, j: int, *others: Rising) -> RisingProduct:
        """What is summed or integrated for V(size, j), but for its `scale`.

        :meta private:
        """
        for name, value in self.parameters.items():
            if not 1 < value * MAX_PARAMETER < MAX_PARAMETER**2:
                raise LimitError(f"{name} = {describe(value)} is past this family's limits of 1e-100 and 1e100")
        return self.numerator(j).times(Rising(self.unit, 1 - j * self.alpha, size - 1, -1), *others)

    def diverges(self, size: int, j: int) -> bool:
        """Whether the sum or integral for V(size, j) is infinite, which it can be for j > size.

        :meta private:
        """
        exponent = self.numerator(j).exponent
        return exponent is not None and self.stop(j) is None and exponent >= size - 2

    def measure(self, size: Scalar, j: int, goal: int, *others: Rising) -> Measure:
        """That of V(size, j), which is the posterior of x, times any other factors.

        :meta private:
        """
        return _measure(self.integrand(size, j, *others), self.alpha < 0, goal, self.stop(j))

    def mean(self, size: Scalar, j: int, goal: int, *others: Rising) -> arb:
        """V(size, j) at a real size, with any other factors inside its sum or integral.

        :meta private:
        """
        measure = self.measure(size, j, goal, *others)
        with measure.near(mpq(j)):
            return self.scale(j, goal) * measure.total()


def _goal(bits: int) -> int:
    """Goals come in steps, so that calls share their work."""
    return 16 * (bits // 16 + 1)


_measure = lru_cache(maxsize=32)(Measure)


@lru_cache(maxsize=1024)
def _V(prior: LatentPrior, n: int, j: int, goal: int) -> arb:
    return prior.mean(n, j, goal)


@lru_cache(maxsize=256)
def _row(prior: LatentPrior, n: int, first: int, last: int, goal: int) -> list[arb]:
    """V(n, j) for j = first..last. One more species multiplies the integrand by theta + j alpha."""
    if last - first < 2:
        return [_V(prior, n, j, goal) for j in range(first, last + 1)]
    measure, count = prior.measure(n, first, goal), last - first
    with measure.near(mpq(last)):
        scale, unit = prior.scale(first, goal), to_ball(prior.unit)
        means = measure.products(count, -measure.discrete, _V(prior, n, last, goal) / (scale * unit**count))
        values = [scale * unit**step * mean for step, mean in enumerate(means)]
    if all(value.rel_accuracy_bits() > goal - 8 for value in values):
        return values
    middle = (first + last) // 2
    return _row(prior, n, first, middle, goal)[:-1] + _row(prior, n, middle, last, goal)


@lru_cache(maxsize=256)
def _small_row(prior: LatentPrior, n: int, goal: int) -> list[arb]:
    """V(n, j) for j = 1..n."""
    with precision(goal + 32):
        if n < _FEW_INDIVIDUALS:
            below = _small_row(prior, n + 1, goal)
            return [to_ball(n - j * prior.alpha) * below[j - 1] + below[j] for j in range(1, n + 1)]
    most = max(j for j in range(1, n + 1) if prior.admits(n, j))
    return _row(prior, n, 1, most, goal) + [arb(0)] * (n - most)


class MixedSums(DirectSums):
    """The closed form of `ClosedSums` is a product of rising factorials in theta, so its mean is a `Measure`."""

    prior: LatentPrior

    @property
    def goal(self) -> int:
        return _goal(self.ar.aim)

    def cost(self) -> float:
        return 8 * piece_cost(self.goal)

    def direct_sum(self, d: int, r: Scalar, first: int, falling: int) -> Value:
        prior, size, species = self.prior, self.n + self.draws, self.j + first + falling
        if not prior.admits(size, species):
            return arb(0)
        if r == 0 and d:
            return self.by_first_draw(d, r, first, falling)
        if falling and prior.diverges(size - d, species):
            return self.numeric.sum(d, r, first, falling)  # the terms of the difference below would be infinite
        # The factor l (l-1) ... takes differences in r with step alpha. At alpha = 0 they are derivatives.
        step, goal, slack = self.alpha, self.goal + 16 * falling, arb(1)
        if falling and step == 0:
            # The difference is the derivative somewhere in the next `falling` steps, over which that grows this little.
            bits = goal + int(falling * (1 + d / r) // 1).bit_length()
            step, slack, goal = mpq(1, 2**bits), 1 + arb(0, (1, -goal)), goal + falling * bits
        shifts = (r + i * step - falling * self.alpha for i in range(falling + 1))
        terms = [prior.mean(size, species, goal, Rising(prior.unit, shift if d else 1, d)) for shift in shifts]
        with precision(2 * goal):
            return slack * difference(terms) / to_ball(step**falling) / _V(prior, self.n, self.j, self.goal + 32)


@sums_under.register(LatentPrior)
def _sums(prior: LatentPrior, ar: Arithmetic, n: Size, j: Size, draws: Size) -> GibbsSums:
    return (MixedSums if isinstance(ar, Balls) and draws > _FEW_DRAWS else GibbsSums)(prior, ar, n, j, draws)


@new_species_bounds.register(LatentPrior)
def _law(prior: LatentPrior, ar: Balls, n: int, j: int, m: int) -> LawBounds:
    # At alpha = 0, more species make a larger theta more likely, and with it a new species.
    return NewSpeciesWindow(prior, ar, n, j, m, trend=int(prior.alpha == 0), cost=piece_cost(_goal(ar.aim)) / 8)


@mass_law.register(LatentPrior)
def _mass_law(prior: LatentPrior, n: int, j: int, shapes: Shapes, allowed: arb) -> MassLaw:
    return Mixed(shapes, prior.unit, prior.measure(n, j, _goal(bits_of(allowed))).root, allowed)


@digamma_term.register(LatentPrior)
def _digamma_term(prior: LatentPrior, ar: Arithmetic, n: Size, j: Size) -> Value:
    return digamma_term_by_secants(prior, ar, n, j, lambda size, goal: prior.measure(size, j, goal).total())


@chances_of_new.register(LatentPrior)
def _chances_given_theta(prior: LatentPrior, n: int, j: int, random: Random) -> Callable[[int, int], float]:
    with precision(2 * _SIMULATED_BITS):
        x = prior.measure(n, j, _SIMULATED_BITS).draw(random)
    alpha = nearly(prior.alpha)
    theta = (-alpha or 1) * x - j * alpha
    return lambda n, j: float((theta + j * alpha) / (theta + n))
