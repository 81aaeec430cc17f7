"""The Aldous-Pitman prior: the excursions of Brownian motion, given its local time c. See docs/priors.md.

With beta = c^2 / 2, V(n, j) is e^beta beta^((j-1)/2) times the integral of `ngg_line` for alpha = 1, species = 1/2 and
size = n - j/2. Its variable x is theta + j/2 of the priors PitmanYor(1/2, theta) that it mixes.
"""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from random import Random
from typing import Any

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Value
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import NotRationalError
from exactbnp.families import Range, family, parameter
from exactbnp.formulas.entropy import digamma_term, digamma_term_by_secants
from exactbnp.formulas.gibbs_sums import DirectSums, GibbsSums, difference, sums_under
from exactbnp.posterior.law_bounds import new_species_bounds
from exactbnp.posterior.mass_laws import MassLaw, Shapes, mass_law
from exactbnp.posterior.simulation import chances_of_new
from exactbnp.posterior.windows import NewSpeciesWindow
from exactbnp.priors import uncertified
from exactbnp.priors.base import TabulatedPrior
from exactbnp.priors.line_masses import mass_law_on_a_line
from exactbnp.priors.ngg_line import Integrand, gamma_cost, integral_of
from exactbnp.priors.ngg_sums import Integrals

_HALF = mpq(1, 2)
# Up to this many draws, a row of V against a row of Stirling numbers is quicker than an integral for each term.
_FEW_DRAWS = 60
# A simulation works out so many chances at a time.
_RUN = 1024
# Nanoseconds for one more probability of K.
_PROBABILITY_COST = 8000


@family("aldous-pitman", title="Aldous-Pitman", examples=[(1,), ("13/5",)], by_default=False)
class AldousPitman(TabulatedPrior):
    """The Aldous-Pitman prior, with alpha = 1/2: the number of species among n grows as c sqrt(2 n), with c known.

    V(n, j) = 2^(n-j) c^(j-1) exp(c^2 / 4) D_{j+1-2n}(c), where D is the parabolic cylinder function. Its values need
    `digits=`.

    Parameters
    ----------
    c : number
        Above 0.

    Raises
    ------
    InputError
        If c is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.AldousPitman(1).V(4, 2, digits=12))
    0.0927992373647
    """

    alpha = _HALF
    c: Scalar = parameter("Local time, above 0", Range(mpq(0)))

    def integrand(self, size: Scalar, j: int) -> Integrand:
        """That of V(size, j) along the line.

        :meta private:
        """
        return Integrand(mpq(1), self.c * self.c / 2, _HALF, _HALF, size - j * _HALF, size - j * _HALF)

    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        if n == 1:
            return [ar.number(1)]
        if ar.symbolic:
            return [self._formula(ar.scalar(self.c), n, j) for j in js]
        if not isinstance(ar, Balls):
            raise NotRationalError(f"the values of {self} are integrals, not fractions; {limits.USE_DIGITS}")
        beta, goal = to_ball(self.c * self.c / 2), ar.aim + 16
        values = [_V(self, n, j, goal) for j in js[:2]]
        # The recurrence of D, whose terms are positive in this direction.
        for j in js[1:-1]:
            values.append(beta * (values[-1] + values[-2] * (2 * n - j - 1) / 2))
        return list(values)

    @staticmethod
    def _formula(c: Scalar, n: Size, j: Size) -> Value:
        import sympy

        from exactbnp.arithmetic.sympy_base import bound

        def integrand(t: Any) -> Any:
            return t ** (2 * n - j - 1) * (t + c) * sympy.exp(-(t**2) / 2 - c * t)

        scale = sympy.Integer(2) ** (n - j) * c ** (j - 1) / sympy.gamma(2 * n - j, evaluate=False)
        value: Value = scale * bound(sympy.Integral, integrand, "t", 0, sympy.oo)
        return value

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        # To about 30 digits and not certified: c / (c + E t), where t has density t^(2n-j-1) exp(-t^2 / 2 - c t).
        mp, (c,) = uncertified.context(self, n, j, self.c)
        odds = uncertified.mean(mp, lambda t: (2 * n - j - 1) * mp.log(t) - t * t / 2 - c * t, lambda t: t / c, False)
        return 1 / (1 + odds), odds / (1 + odds) / (n - j * _HALF)


@lru_cache(maxsize=256)
def _V(prior: AldousPitman, n: int, j: int, goal: int) -> arb:
    f = prior.integrand(n, j)
    with precision(goal + 16 + (n + int(f.beta // 1)).bit_length()):
        beta = to_ball(f.beta)
        return beta.exp() * beta.sqrt() ** (j - 1) * integral_of(f, goal)


class _SumsOnALine(DirectSums):
    """The closed form of `ClosedSums`, mixed along the line."""

    prior: AldousPitman

    def cost(self) -> float:
        return self.goal * gamma_cost(self.goal + 100)

    @cached_property
    def _integrals(self) -> Callable[[int], Integrals]:
        return cache(partial(Integrals, self.prior.integrand(self.n, self.j)))

    def direct_sum(self, d: int, r: Scalar, first: int, falling: int) -> Value:
        # The line's bounds need a weight of 1/2 or more.
        if d and 2 * r <= falling:
            return self.by_first_draw(d, r, first, falling)
        f = self.prior.integrand(self.n + self.draws, self.j + first + falling)
        integrals = self._integrals(self.goal + 32 * bool(falling))
        weights = (r + (i - falling) * _HALF if d else f.size for i in range(falling + 1))
        terms = [integrals.of(f._replace(draws=d, weight=weight)) for weight in weights]
        with precision(integrals.usual.bits):
            scale: arb = to_ball(f.beta).sqrt() ** (first + falling) * 2**falling
            return scale * difference(terms) / integrals.own


@sums_under.register(AldousPitman)
def _sums(prior: AldousPitman, ar: Arithmetic, n: Size, j: Size, draws: Size) -> GibbsSums:
    return (_SumsOnALine if isinstance(ar, Balls) and draws > _FEW_DRAWS else GibbsSums)(prior, ar, n, j, draws)


# V(n + 1, j + 1) / V(n, j) is c / (c + E t), which rises with j.
new_species_bounds.register(AldousPitman, partial(NewSpeciesWindow, trend=1, cost=_PROBABILITY_COST))


@mass_law.register(AldousPitman)
def _mass_law(prior: AldousPitman, n: int, j: int, shapes: Shapes, allowed: arb) -> MassLaw:
    # With j = 0 the line's strip stays to the right of 0, where Beta(A, x) is a law.
    own = prior.integrand(n, j)
    return mass_law_on_a_line(own._replace(j=0) if shapes[1] == 0 else own, shapes, allowed)


@digamma_term.register(AldousPitman)
def _digamma_term(prior: AldousPitman, ar: Arithmetic, n: Size, j: Size) -> Value:
    return digamma_term_by_secants(prior, ar, n, j, lambda size, goal: integral_of(prior.integrand(size, j), goal))


@chances_of_new.register(AldousPitman)
def _chances_by_runs(prior: AldousPitman, n: int, j: int, random: Random) -> Callable[[int, int], float]:
    return lambda n, j: _chances(prior, (order := 2 * n - j) // _RUN)[order % _RUN]


@lru_cache(maxsize=4)
def _chances(prior: AldousPitman, run: int) -> list[float]:
    """The chance of a new species depends on 2n - j alone. These are its values at run * _RUN, and so on."""
    n = (run + 1) * _RUN // 2 + 1

    def attempt(ar: Balls) -> list[float] | None:
        chances, square = [as_ball(prior.ratio(ar, n, 2, 1, 1))], to_ball(prior.c * prior.c)
        for order in reversed(range(run * _RUN, (run + 1) * _RUN)):
            chances.append(square / (square + order * chances[-1]))
        return list(map(float, chances[::-1])) if chances[0].rel_accuracy_bits() > 60 else None

    return refine(attempt, 48)
