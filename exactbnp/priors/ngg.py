"""The normalized generalized gamma prior (Lijoi, Mena and Pruenster 2007)."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from flint import arb
from gmpy2 import context, exp, mpfr, mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import nearly, refine
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Value
from exactbnp.errors import NotRationalError
from exactbnp.families import Family, Parameter, Range, family, parameter
from exactbnp.formulas.entropy import digamma_term, digamma_term_by_secants
from exactbnp.formulas.gibbs_sums import GibbsSums, sums_under
from exactbnp.limits import USE_DIGITS
from exactbnp.posterior.law_bounds import LawBounds, new_species_bounds
from exactbnp.posterior.mass_laws import MassLaw, Shapes, mass_law
from exactbnp.posterior.simulation import chances_of_new
from exactbnp.priors import ngg_line, ngg_quadrature
from exactbnp.priors.base import DISCOUNT_ALIASES, Prior, TabulatedPrior
from exactbnp.priors.line_masses import mass_law_on_a_line
from exactbnp.priors.ngg_integrand import Integrand
from exactbnp.priors.ngg_law import NGGLaw
from exactbnp.priors.ngg_sums import SumsOnALine
from exactbnp.priors.pitman_yor import Dirichlet

# A simulation ignores the tails where the density is below e^-45 of its peak, which doubles cannot resolve.
_SIMULATED_DROP = 45.0


def _ngg_or_its_limit(alpha: mpq, theta: mpq) -> Prior:
    return NGG(alpha, theta / alpha) if alpha else Dirichlet(theta)


# With theta = alpha beta in place of beta, the Dirichlet process at alpha = 0 is an ordinary point of the family.
_BY_THETA = Family(
    "ngg",
    "NGG",
    _ngg_or_its_limit,
    {"alpha": Parameter("", Range(mpq(0), mpq(1), closed=True)), "theta": Parameter("", Range(mpq(0)))},
)


@family("ngg", examples=[("1/2", 2), ("7/11", "13/5"), ("1/10", 40)], fitted_as=_BY_THETA)
class NGG(TabulatedPrior):
    """The normalized generalized gamma prior. Its values are not fractions, so they need `digits=`.

    V(n, j) is e^beta alpha^(j-1) / Gamma(n) times the integral over x > beta of
    x^(j-1) e^-x (1 - (beta / x)^(1/alpha))^(n-1). Certified means, and intervals for the new species, reach any m.

    Parameters
    ----------
    alpha : number or sympy expression
        The discount, strictly between 0 and 1.
    beta : number or sympy expression
        Above 0. As it falls to 0 the prior tends to ``PitmanYor(alpha, 0)``.

    Raises
    ------
    InputError
        If a parameter is outside its range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> post = eb.NGG("0.66837", "69.03").given(eb.datasets.load("naegleria_aerobic"))
    >>> print(post.discovery(10**9, 0, digits=10))
    0.003696946189
    """

    alpha: Scalar = parameter("Discount, such as 0.67 or 2/3", Range(mpq(0), mpq(1)), aliases=DISCOUNT_ALIASES)
    beta: Scalar = parameter("Above 0", Range(mpq(0), rule="beta > 0 (the limit is PitmanYor(alpha, 0))"))

    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        if n == 1:
            return [ar.number(1)]
        if ar.symbolic:
            return [self._integral(ar.scalar(self.alpha), ar.scalar(self.beta), n, j) for j in js]
        if not isinstance(ar, Balls):
            raise NotRationalError(f"the values of {self} are integrals, not fractions; {USE_DIGITS}")
        return list(ngg_quadrature.coefficients(self.alpha, self.beta, n, js[0], js[-1], ar.bits))

    @staticmethod
    def _integral(alpha: Scalar, beta: Scalar, n: Size, j: Size) -> Scalar:
        import sympy

        from exactbnp.arithmetic.sympy_base import bound

        def integrand(x: Any) -> Any:
            return x ** (j - 1) * sympy.exp(-x) * (1 - (beta / x) ** (1 / alpha)) ** (n - 1)

        scale = sympy.exp(beta) * alpha ** (j - 1) / sympy.gamma(n, evaluate=False)
        return scale * bound(sympy.Integral, integrand, "x", beta, sympy.oo)

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        # To about 30 digits and not certified: the integral over x as it is printed above, by mpmath's quadrature.
        import mpmath

        mp = mpmath.MPContext()
        mp.dps = 40 + len(str(n))
        alpha, beta = (mp.mpf(int(x.numerator)) / int(x.denominator) for x in map(nearly, (self.alpha, self.beta)))

        def log_density(x: Any) -> Any:
            return (j - 1) * mp.log(x) - x + (n - 1) * mp.log1p(-((beta / x) ** (1 / alpha))) if x > beta else -mp.inf

        # The nodes crowd around the peak, which is found on a grid.
        grid = [beta + (j + n * alpha + 1) * mp.mpf(2) ** (mp.mpf(step) / 8) for step in range(-160, 40)]
        peak = max(map(log_density, grid))
        bulk = [x for x in grid if log_density(x) > peak - 100]
        points = [beta, *bulk[:: len(bulk) // 12 + 1], 2 * bulk[-1], mp.inf]

        def mean(factor: Callable[[Any], Any]) -> mpq:
            return mpq(str(mp.quad(lambda x: factor(x) * mp.exp(log_density(x) - peak), points)))

        # From V(n, j), one more individual adds the factor (1 - (beta / x)^(1/alpha)) / n, and a species alpha x.
        new = nearly(self.alpha) / n * mean(lambda x: x * (1 - (beta / x) ** (1 / alpha))) / mean(lambda x: 1)
        return new, (1 - new) / (n - j * self.alpha)


@sums_under.register(NGG)
def _sums(prior: NGG, ar: Arithmetic, n: Size, j: Size, draws: Size) -> GibbsSums:
    return (SumsOnALine if isinstance(ar, Balls) else GibbsSums)(prior, ar, n, j, draws)


@new_species_bounds.register
def _law(prior: NGG, ar: Balls, n: int, j: int, m: int) -> LawBounds:
    return NGGLaw(SumsOnALine(prior, ar, n, j, m))


def _on_a_line(prior: NGG, size: Scalar, j: int) -> ngg_line.Integrand:
    return ngg_line.Integrand(prior.alpha, prior.beta, j, j, size, size)


@mass_law.register(NGG)
def _mass_law(prior: NGG, n: int, j: int, shapes: Shapes, allowed: arb) -> MassLaw:
    return mass_law_on_a_line(_on_a_line(prior, n, j), shapes, allowed)


@digamma_term.register(NGG)
def _digamma_term(prior: NGG, ar: Arithmetic, n: Size, j: Size) -> Value:
    return digamma_term_by_secants(
        prior, ar, n, j, lambda size, goal: ngg_line.integral_of(_on_a_line(prior, size, j), goal)
    )


@chances_of_new.register
def _chances_by_a_clock(prior: NGG, n: int, j: int, random: Random) -> Callable[[int, int], float]:
    """The variable x of the integral is a clock: each draw comes at a later x, and is new at rate 1.

    Repeats come at rate (n - j alpha) / (alpha x). So one draw of x at the start replaces all later integrals.
    """
    # mpfr has a double's digits with room for any exponent. A context of our own keeps out the caller's precision.
    with context() as doubles:
        alpha = mpfr(nearly(prior.alpha))
        x = mpfr(nearly(prior.beta)) * (1 + refine(lambda _: _draw_growth(prior, n, j, random), 64 + n.bit_length()))

    def chance_of_new(n: int, j: int) -> float:
        nonlocal x
        with doubles:
            old_weight = mpfr(nearly(n - j * prior.alpha))
            x = min(x + random.expovariate(1), x * exp(alpha * random.expovariate(1) / old_weight))
            return float(alpha * x / (alpha * x + old_weight))

    return chance_of_new


def _draw_growth(prior: NGG, n: int, j: int, random: Random) -> mpfr:
    """x / beta - 1, where x has the integrand as its density. By rejection from a rectangle."""
    integrand = Integrand(prior.alpha, prior.beta, n, j)
    left, right = integrand.window(_SIMULATED_DROP)
    ceiling = integrand.highest(left, right)
    while True:
        psi, growth = integrand.psi_and_growth(left + (right - left) * arb(random.random()))
        if ceiling - psi < random.expovariate(1):
            mantissa, exponent = map(int, growth.mid().man_exp())
            return mantissa * mpfr(2) ** exponent
