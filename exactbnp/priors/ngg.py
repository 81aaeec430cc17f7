"""The normalized generalized gamma prior (Lijoi, Mena and Pruenster 2007)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from flint import arb
from gmpy2 import context, exp, mpfr

from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.errors import NotRationalError
from exactbnp.limits import USE_DIGITS
from exactbnp.priors import ngg_quadrature
from exactbnp.priors.base import TabulatedPrior, constrained
from exactbnp.priors.ngg_integrand import Integrand

# A simulation ignores the tails where the density is below e^-45 of its peak, which doubles cannot resolve.
_SIMULATED_DROP = 45.0


@dataclass(frozen=True, init=False, repr=False)
class NGG(TabulatedPrior):
    """The normalized generalized gamma prior, with 0 < alpha < 1 and beta > 0. Its values need `digits=`.

    V(n, j) is e^beta alpha^(j-1) / Gamma(n) times the integral over x > beta of
    x^(j-1) e^-x (1 - (beta / x)^(1/alpha))^(n-1).
    """

    alpha: Scalar
    beta: Scalar

    def __init__(self, alpha: Any, beta: Any) -> None:
        self._store(
            alpha=constrained(alpha, "alpha", lambda a: 0 < a < 1, "must satisfy 0 < alpha < 1"),
            beta=constrained(beta, "beta", lambda b: b > 0, "must satisfy beta > 0 (the limit is PitmanYor(alpha, 0))"),
        )

    def coefficients(self, ar: Any, n: Size, js: Sequence[Size]) -> list[Value]:
        if n == 1:
            return [ar.number(1)]
        if ar.symbolic:
            return [self._integral(ar.scalar(self.alpha), ar.scalar(self.beta), n, j) for j in js]
        if ar.exact:
            raise NotRationalError(f"the values of {self} are integrals, not fractions; {USE_DIGITS}")
        return ngg_quadrature.coefficients(self.alpha, self.beta, n, js[0], js[-1], ar.bits)

    @staticmethod
    def _integral(alpha: Any, beta: Any, n: Size, j: Size) -> Value:
        import sympy

        from exactbnp.arithmetic.sympy_base import bound

        def integrand(x: Any) -> Any:
            return x ** (j - 1) * sympy.exp(-x) * (1 - (beta / x) ** (1 / alpha)) ** (n - 1)

        scale = sympy.exp(beta) * alpha ** (j - 1) / sympy.gamma(n, evaluate=False)
        return scale * bound(sympy.Integral, integrand, "x", beta, sympy.oo)

    def urn(self, n: int, j: int, random: Random) -> Callable[[int, int], float]:
        """The variable x of the integral is a clock: each draw comes at a later x, and is new at rate 1.

        Repeats come at rate (n - j alpha) / (alpha x). So one draw of x at the start replaces all later integrals.
        """
        # mpfr has a double's digits with room for any exponent. A context of our own keeps out the caller's precision.
        with context() as doubles:
            alpha = mpfr(self.alpha)
            x = mpfr(self.beta) * (1 + refine(lambda _: self._draw_growth(n, j, random), 64 + n.bit_length()))

        def chance_of_new(n: int, j: int) -> float:
            nonlocal x
            with doubles:
                old_weight = mpfr(n - j * self.alpha)
                x = min(x + random.expovariate(1), x * exp(alpha * random.expovariate(1) / old_weight))
                return float(alpha * x / (alpha * x + old_weight))

        return chance_of_new

    def _draw_growth(self, n: int, j: int, random: Random) -> mpfr:
        """x / beta - 1, where x has the integrand as its density. By rejection from a rectangle."""
        integrand = Integrand(self.alpha, self.beta, n, j)
        left, right = integrand.window(_SIMULATED_DROP)
        ceiling = integrand.highest(left, right)
        while True:
            psi, growth = integrand.psi_and_growth(left + (right - left) * arb(random.random()))
            if ceiling - psi < random.expovariate(1):
                mantissa, exponent = map(int, growth.mid().man_exp())
                return mantissa * mpfr(2) ** exponent
