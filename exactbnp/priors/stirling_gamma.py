"""The Stirling-gamma process (Zito, Rigon and Dunson): a Dirichlet process whose theta is random."""

from functools import lru_cache
from typing import Any

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe
from exactbnp.arithmetic.measure import Measure
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Value
from exactbnp.arithmetic.rising_products import Rising, RisingProduct
from exactbnp.families import Point, Range, family, parameter
from exactbnp.priors import uncertified
from exactbnp.priors.latent import LatentPrior


def _range(known: Point, low: mpq, high: mpq | None = None) -> Range:
    others = " and ".join(f"{name} = {describe(value)}" for name, value in known.items())
    return Range(low, high, rule="0 < b < a < b M" + (others and f", with {others}"))


def _range_of_a(known: Point) -> Range:
    return _range(known, known.get("b", mpq(0)), known["b"] * known["M"] if {"b", "M"} <= known.keys() else None)


def _range_of_b(known: Point) -> Range:
    return _range(known, known["a"] / known["M"] if {"a", "M"} <= known.keys() else mpq(0), known.get("a"))


def _range_of_M(known: Point) -> Range:
    return _range(known, known["a"] / known["b"] if {"a", "b"} <= known.keys() else mpq(1))


@family("stirling-gamma", title="Stirling-gamma", examples=[(3, 1, 5), ("23/7", "3/5", 40)], by_default=False)
class StirlingGamma(LatentPrior):
    """The Dirichlet process with a Stirling-gamma prior on theta, whose density is in proportion to x^(a-1) / (x)_M^b.

    alpha = 0, and V(n, j) is the prior mean of theta^j / (theta)_n. Its values need `digits=`.

    Parameters
    ----------
    a, b : number
        With 0 < b < a < b M. The mean number of species among M individuals is a / b, and a larger b is more certain.
    M : int
        That number of individuals. A fit holds b = 1 and M = n unless they are given.

    Raises
    ------
    InputError
        If a parameter is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> prior = eb.StirlingGamma(3, 1, 5)
    >>> print(prior.V(4, 2, digits=12), prior.expected_species(5, digits=6))
    0.0264000502266 3.00000
    """

    alpha = mpq(0)
    a: Scalar = parameter("b times the mean number of species among M", _range_of_a)
    b: Scalar = parameter("Precision, between a / M and a", _range_of_b, held=lambda n: 1)
    M: Size = parameter("Reference sample size", _range_of_M, whole=True, held=lambda n: n)

    def numerator(self, j: int) -> RisingProduct:
        return RisingProduct((Rising(1, 1, self.M - 1, -self.b),), power=self.a - self.b + j - 2)

    def scale(self, j: int, goal: int) -> arb:
        return 1 / _whole(self.numerator(1), goal)

    def formula(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        import sympy

        from exactbnp.arithmetic.sympy_base import bound

        a, b, M = map(ar.scalar, (self.a, self.b, self.M))

        def integral(size: Size, species: Size) -> Any:
            def integrand(x: Any) -> Any:
                return x ** (a + species - 1) / (
                    sympy.rf(x, M, evaluate=False) ** b * sympy.rf(x, size, evaluate=False)
                )

            return bound(sympy.Integral, integrand, "x", 0, sympy.oo)

        ratio: Value = integral(n, j) / integral(0, 0)
        return ratio

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        # To about 30 digits and not certified: the posterior mean of theta / (theta + n).
        mp, (a, b, M) = uncertified.context(self, n, j, self.a, self.b, self.M)

        def log_posterior(x: Any) -> Any:
            return (a + j - 1) * mp.log(x) - b * mp.loggamma(x + M) - mp.loggamma(x + n) + (b + 1) * mp.loggamma(x)

        new = uncertified.mean(mp, log_posterior, lambda x: x / (x + n), discrete=False)
        return new, (1 - new) / n


@lru_cache(maxsize=64)
def _whole(density: RisingProduct, goal: int) -> arb:
    return Measure(density, False, goal).total()
