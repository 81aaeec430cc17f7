"""The number a of species that a sample has missed under Gnedin's model, and what follows from its law.

With u and v the roots of u^2 - gamma u + zeta, P(a) is proportional to (j - u)_a (j - v)_a / (a! (n + j)_a). By Gauss's
sum, V(n, j) depends on n as Gamma(gamma + n - j) / (Gamma(n + u) Gamma(n + v)).
"""

from itertools import accumulate
from operator import mul
from typing import NamedTuple

from flint import acb, arb
from gmpy2 import is_square, isqrt, mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.convert import any_symbols, is_fraction, parameter, to_ball, to_sympy
from exactbnp.arithmetic.measure import Measure
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Value
from exactbnp.arithmetic.rising_products import Rising, RisingProduct
from exactbnp.errors import NotRationalError
from exactbnp.formulas.entropy import digamma_gap, no_fraction
from exactbnp.posterior.mass_laws import Listed, MassLaw, Mixed, Shapes, Sum, bits_of

_MAX_LISTED = 100_000


class Unseen(NamedTuple):
    gamma: Scalar
    zeta: Scalar
    n: Size
    j: Size

    @property
    def _square(self) -> Scalar:
        """Of half the distance between the roots."""
        return self.gamma * self.gamma / 4 - self.zeta

    def _roots(self) -> tuple[Scalar, Scalar] | None:
        """None if they are complex. A whole one comes first."""
        if self.zeta == 0:
            return mpq(0), self.gamma
        square = self._square
        if not any_symbols(square) and square < 0:
            return None
        if is_fraction(square) and is_square(square.numerator) and is_square(square.denominator):
            half = mpq(isqrt(square.numerator), isqrt(square.denominator))
        else:
            half = parameter(to_sympy(square) ** to_sympy(mpq(1, 2)), "a root")
        u, v = self.gamma / 2 - half, self.gamma / 2 + half
        return (v, u) if is_fraction(v) and v.denominator == 1 else (u, v)

    def _complex_root(self) -> acb:
        return to_ball(self.gamma / 2) + acb(to_ball(self._square)).sqrt()

    def digamma_term(self, ar: Arithmetic) -> Value:
        """psi(n + u) + psi(n + v) - psi(gamma + n - j) - psi(2)."""
        gamma, n, j, roots = ar.scalar(self.gamma), self.n, self.j, self._roots()
        if ar.symbolic and not roots:
            half = to_sympy(self._square) ** to_sympy(mpq(1, 2))
            roots = gamma / 2 - half, gamma / 2 + half
        if roots:
            u, v = map(ar.scalar, roots)
            return digamma_gap(ar, n + u, mpq(2)) + digamma_gap(ar, n + v, gamma + n - j)
        if not isinstance(ar, Balls):
            raise no_fraction()
        return 2 * (n + self._complex_root()).digamma().real - to_ball(gamma + n - j).digamma() - arb(2).digamma()

    def chance_of_none(self, ar: Numeric) -> Value:
        """Gamma(n + u) Gamma(n + v) / (Gamma(n + j) Gamma(gamma + n - j)), a fraction if u is whole."""
        gamma, _, n, j = self
        if not ar.exact:
            u = n + self._complex_root()
            return (u.gamma() * (to_ball(2 * n + gamma) - u).gamma()).real / (
                arb(n + j).gamma() * to_ball(gamma + n - j).gamma()
            )
        if not (roots := self._roots()) or not is_fraction(roots[0]) or roots[0].denominator != 1:
            raise NotRationalError(f"the chance that every species is seen need not be a fraction; {limits.USE_DIGITS}")
        u = int(roots[0])
        return ar.rising(gamma + n - j, j - u) / ar.rising(n + u, j - u)

    def mass_law(self, shapes: Shapes, allowed: arb) -> MassLaw:
        """The first terms are listed, until the gamma functions of the others have positive arguments."""
        gamma, zeta, n, j = self
        u, v = sorted(self._roots() or (gamma / 2, gamma / 2))
        listed = max(0, int(v // 1) + 1 - j)
        limits.check_entries(listed, _MAX_LISTED)
        start = j + listed
        f = RisingProduct((Rising(1, listed + 1, j - u - 1), Rising(1, start - v, n + v, -1)))
        if self._square < 0:
            f = f._replace(conjugates=(start - u, -self._square))
        rest = Mixed((shapes[0], shapes[1] + listed), 1, Measure(f, True, bits_of(allowed) + 4).root, allowed)
        if not listed:
            return rest
        ratios = (to_ball(i * (i - gamma) + zeta) / ((i - j + 1) * (i + n)) for i in range(j, start - 1))
        weights = list(accumulate(ratios, mul, initial=as_ball(self.chance_of_none(Balls(bits_of(allowed))))))
        first = Listed((shapes[0], shapes[1] + listed - 1), (0, -1), weights[::-1], allowed)
        return Sum([(1 - first.mass, rest), (arb(1), first)])
