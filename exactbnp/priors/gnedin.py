"""Gnedin's model (2010): finitely many species, their number random and heavy-tailed."""

from flint import arb
from gmpy2 import isqrt, mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import describe
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Sizes, Value
from exactbnp.families import Point, Range, family, parameter
from exactbnp.formulas.entropy import digamma_term
from exactbnp.formulas.gibbs_sums import GibbsSums, sums_under
from exactbnp.posterior.law_bounds import LawBounds, new_species_bounds
from exactbnp.posterior.mass_laws import MassLaw, Shapes, chance_all_seen, mass_law
from exactbnp.priors.base import Prior
from exactbnp.priors.gnedin_law import GnedinLaw
from exactbnp.priors.gnedin_sums import GnedinSums
from exactbnp.priors.gnedin_unseen import Unseen


def _gammas(known: Point) -> Range:
    """gamma < i + zeta / i for every i, and the least of these is beside the root of zeta."""
    if "zeta" not in known:
        return Range(mpq(0))
    root = max(1, isqrt(max(0, known["zeta"] // 1)))
    return Range(mpq(0), min(i + known["zeta"] / i for i in (root, root + 1)))


def _zetas(known: Point) -> Range:
    """zeta > i (gamma - i) for every i, and the greatest of these is beside gamma / 2."""
    if "gamma" not in known:
        return Range(mpq(-1))
    i = max(1, (known["gamma"] + 1) // 2)
    rule = (
        f"i^2 - gamma i + zeta > 0 for every i >= 1, which with gamma = {describe(known['gamma'])} "
        f"fails at i = {describe(i)}; with zeta = 0 the rule is 0 < gamma < 1"
    )
    return Range(i * (known["gamma"] - i), rule=rule)


@family("gnedin", examples=[("1/2",), ("7/11",), ("1/9",), ("1/2", "-1/3"), ("17/7", "19/3"), (3, 5)])
class Gnedin(Prior):
    """Gnedin's model: alpha = -1, and a finite number of species that is random and heavy-tailed.

    V(n, j) = (gamma)_{n-j} prod_{i<j} (i^2 - gamma i + zeta) / prod_{i<n} (i^2 + gamma i + zeta). Its values are
    fractions. Certified means, and intervals for the new species, reach any m.

    Parameters
    ----------
    gamma : number or sympy expression
        Above 0. With zeta = 0 it must be below 1.
    zeta : number or sympy expression, default 0
        Such that i^2 - gamma i + zeta > 0 for every i >= 1.

    Raises
    ------
    InputError
        If the parameters are outside that range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.Gnedin("1/2").V(3, 2))
    1/30
    >>> eb.Gnedin("1/2").given(eb.datasets.load("naegleria_aerobic")).new_species_interval(9338575)
    (381, 547)
    """

    alpha = mpq(-1)
    gamma: Scalar = parameter("Between 0 and 1 where zeta = 0", _gammas)
    # The likelihood sees only n and j, which cannot settle two parameters, so a fit holds this one.
    zeta: Scalar = parameter("By default 0", _zetas, default=0)

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        gamma, zeta = ar.scalar(self.gamma), ar.scalar(self.zeta)
        new = ar.quadratic_product(-gamma, zeta, j, l)
        return ar.rising(gamma + n - j, m - l) * new / ar.quadratic_product(gamma, zeta, n, m)

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        total = n * (n + self.gamma) + self.zeta
        return (j * (j - self.gamma) + self.zeta) / total, (n - j + self.gamma) / total


@sums_under.register(Gnedin)
def _sums(prior: Gnedin, ar: Arithmetic, n: Size, j: Size, draws: Size) -> GibbsSums:
    return (GnedinSums if isinstance(ar, Balls) else GibbsSums)(prior, ar, n, j, draws)


@new_species_bounds.register
def _law(prior: Gnedin, ar: Balls, n: int, j: int, m: int) -> LawBounds:
    return GnedinLaw(GnedinSums(prior, ar, n, j, m))


@mass_law.register(Gnedin)
def _mass_law(prior: Gnedin, n: int, j: int, shapes: Shapes, allowed: arb) -> MassLaw:
    return Unseen(prior.gamma, prior.zeta, n, j).mass_law(shapes, allowed)


@chance_all_seen.register(Gnedin)
def _chance_all_seen(prior: Gnedin, ar: Numeric, n: int, j: int) -> Value:
    return Unseen(prior.gamma, prior.zeta, n, j).chance_of_none(ar)


@digamma_term.register(Gnedin)
def _digamma_term(prior: Gnedin, ar: Arithmetic, n: Size, j: Size) -> Value:
    return Unseen(prior.gamma, prior.zeta, n, j).digamma_term(ar)
