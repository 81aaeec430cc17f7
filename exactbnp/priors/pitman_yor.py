"""The two-parameter family: Pitman-Yor, and its edges Dirichlet (alpha = 0) and symmetric Dirichlet (alpha < 0)."""

from collections.abc import Callable
from math import comb, perm
from random import Random

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.convert import any_symbols, describe, to_sympy
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Sizes, Value
from exactbnp.families import Point, Range, family, parameter
from exactbnp.formulas.entropy import digamma_gap, digamma_term
from exactbnp.formulas.gibbs_sums import GibbsSums, sums_under
from exactbnp.posterior.law_bounds import LawBounds, new_species_bounds
from exactbnp.posterior.mass_laws import concentration
from exactbnp.posterior.simulation import chances_of_new
from exactbnp.priors.base import DISCOUNT_ALIASES, Prior
from exactbnp.priors.pitman_yor_law import PitmanYorLaw

_CONCENTRATION_ALIASES = ("strength", "concentration")


class TwoParameterPrior(Prior):
    """V(n, j) = (theta + alpha) ... (theta + (j-1) alpha) / (theta + 1)_{n-1}."""

    theta: Scalar

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        alpha, theta = ar.scalar(self.alpha), ar.scalar(self.theta)
        return ar.rising(theta + j * alpha, l, alpha) / ar.rising(theta + n, m)

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        return (self.theta + j * self.alpha) / (self.theta + n), 1 / (self.theta + n)

    @property
    def learns_from_species(self) -> bool:
        return bool(self.alpha != 0)


def _discounts(known: Point) -> Range:
    if "theta" in known and known["theta"] <= 0:
        return Range(-known["theta"], mpq(1))
    return Range(mpq(0), mpq(1), closed=True, rule="0 <= alpha < 1 (SymmetricDirichlet has alpha < 0)")


def _concentrations(known: Point) -> Range:
    if "alpha" not in known:
        return Range(mpq(-1), rule="-1 < theta")
    return Range(-known["alpha"], rule=f"theta > -alpha, and alpha = {describe(known['alpha'])}")


@family(
    "pitman-yor",
    title="Pitman-Yor",
    examples=[("1/2", 1), ("7/11", "13/5"), ("9/10", 7), ("2/5", 0), (0, 2), ("1/3", "-1/5")],
)
class PitmanYor(TwoParameterPrior):
    """The two-parameter Poisson-Dirichlet prior: the number of species among n grows as n^alpha.

    After j species among n, the next is new with probability (theta + j alpha) / (theta + n), so::

        V(n, j) = (theta + alpha) ... (theta + (j-1) alpha) / (theta + 1)_{n-1}

    Parameters
    ----------
    alpha : number or symbol
        The discount, with 0 <= alpha < 1.
    theta : number or symbol
        The concentration, above -alpha.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> post = eb.PitmanYor(0.669, 46.241).given(eb.datasets.load("naegleria_aerobic"))
    >>> print(post.expected_new_species(250, digits=6))
    86.8567
    """

    alpha: Scalar = parameter("Discount, such as 0.67 or 2/3", _discounts, aliases=DISCOUNT_ALIASES)
    theta: Scalar = parameter("Concentration", _concentrations, aliases=_CONCENTRATION_ALIASES)


@family("dirichlet", examples=[(1,), ("13/5",), (50,), ("1/7",)])
class Dirichlet(TwoParameterPrior):
    """The Dirichlet process, or Ewens' model: the number of species among n grows as theta log n.

    It is Pitman-Yor at alpha = 0, and V(n, j) = theta^j / (theta)_n.

    Parameters
    ----------
    theta : number or symbol
        The concentration, above 0.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.Dirichlet(2).V(3, 2))
    1/6
    """

    alpha = mpq(0)
    theta: Scalar = parameter("Concentration", Range(mpq(0)), aliases=_CONCENTRATION_ALIASES)


@family("symmetric-dirichlet", title="symmetric Dirichlet", examples=[("-3/2", 4), ("-7/11", 13), (-2, 3)])
class SymmetricDirichlet(TwoParameterPrior):
    """A fixed number of species, with Dirichlet(-alpha, ..., -alpha) abundances.

    V(n, j) is that of `PitmanYor` with theta = -alpha times `species`. It is 0 for more species than that.

    Parameters
    ----------
    alpha : number or symbol
        Below 0. At -1, all vectors of abundances are equally likely.
    species : int or symbol
        At least 1.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.SymmetricDirichlet(-1, 2).species_law(3)
    Law(0..3: 0, 1/2, 1/2, 0)
    """

    alpha: Scalar = parameter("Below 0", Range(high=mpq(0)), aliases=DISCOUNT_ALIASES)
    species: Size = parameter("Number of species", Range(mpq(1), closed=True), whole=True)

    @property
    def theta(self) -> Scalar:
        """The sum of the Dirichlet weights: -alpha times the number of species."""
        return -self.species * (to_sympy(self.alpha) if any_symbols(self.species) else self.alpha)

    def admits(self, n: int, j: int) -> bool:
        return any_symbols(self.species) or j <= self.species


@sums_under.register(TwoParameterPrior)
class ClosedSums(GibbsSums):
    """The weights are generalized rising factorials, so (5) collapses each sum. That is the proof of Proposition 4:

        sum_l V(n+m+1, j+first+l) / V(n, j) S(d, l, alpha, r)
            = V(n+m+1, j+first) / V(n, j) (theta + (j + first) alpha + r)_d.

    Put into (4) and (6), it gives equation (7), the probability that draw n+m+1 is of a species seen k times:

        sum_i c_i binomial(m, k-i) (i - alpha)_{k+1-i} (theta + n - i + alpha)_{m-k+i} / (theta + n)_{m+1}
            + binomial(m, k) (1 - alpha)_k (theta + j alpha) (theta + n + alpha)_{m-k} / (theta + n)_{m+1}.
    """

    is_closed = True
    prior: TwoParameterPrior

    def whole_sum(self, d: Sizes, r: Scalar, first: int, falling: int) -> Value:
        ar, alpha = self.ar, self.alpha
        x = ar.scalar(self.prior.theta) + (self.j + first) * alpha
        leading = self.weight(first)
        if falling == 0:
            return ar.rising(x + r, d) * leading
        # The factor l (l-1) ... turns (x + r)_d into its differences with step alpha, or at 0 its derivatives.
        if alpha == 0:
            return _derivative_of_rising(ar, x + r, d, falling, ar.rising(x, falling, 0) * leading)
        differences = (
            ar.number((-1) ** (falling - i) * comb(falling, i)) * (ar.rising(x + r + i * alpha, d) * leading)
            for i in range(falling, -1, -1)
        )
        return ar.rising(x / alpha, falling) * ar.total(differences)


def _derivative_of_rising(ar: Arithmetic, y: Scalar, d: Size, order: int, factor: Value) -> Value:
    """`factor` times a derivative of (y)_d in y, by Newton's identities from the sums of 1 / (y + i)^p."""
    if not ar.symbolic and y <= 0:
        return ar.rising(1, order) * ar.stirling(d, order, 0, y) * factor
    harmonic = {p: ar.harmonic(y, d, p) for p in range(1, order + 1)}
    derivatives = [ar.rising(y, d) * factor]
    for u in harmonic:
        terms = (
            ar.number((-1) ** (p - 1) * perm(u - 1, p - 1)) * harmonic[p] * derivatives[u - p] for p in range(1, u + 1)
        )
        derivatives.append(ar.total(terms))
    return derivatives[order]


@new_species_bounds.register
def _bounds_by_contour(prior: TwoParameterPrior, ar: Balls, n: int, j: int, m: int) -> LawBounds:
    alpha, r = prior.alpha, n - j * prior.alpha

    def moment(ar: Balls, order: int) -> arb:
        return as_ball(ClosedSums(prior, ar, n, j, m).whole_sum(m, r, 0, order))

    return PitmanYorLaw(ar, alpha, prior.theta + j * alpha, r, m, moment)


@concentration.register(TwoParameterPrior)
def _theta(prior: TwoParameterPrior) -> Scalar:
    return prior.theta


@digamma_term.register(TwoParameterPrior)
def _digamma_at_theta(prior: TwoParameterPrior, ar: Arithmetic, n: Size, j: Size) -> Value:
    return digamma_gap(ar, ar.scalar(prior.theta) + n, 1 - ar.scalar(prior.alpha))


@chances_of_new.register
def _chances_by_the_rule(prior: TwoParameterPrior, n: int, j: int, random: Random) -> Callable[[int, int], float]:
    return lambda n, j: float(prior.predictive_rule(n, j)[0])
