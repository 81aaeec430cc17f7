"""What is known of a measure on one stretch: its terms one by one, or a polynomial that is close to its density."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate, repeat
from operator import mul
from typing import NamedTuple

from flint import arb, arb_poly, arb_series, ctx, fmpz_poly

from exactbnp.arithmetic.series import series_length

# The circles on which Cauchy's bound for a Taylor series is tried.
CIRCLES = (1.5, 2, 2.5, 4, 8, 32)


class Terms(NamedTuple):
    """Point masses."""

    points: list[arb]
    masses: list[arb]

    def products(self, count: int, step: int) -> list[arb]:
        """The means of x (x + step) ... with 0, 1, ..., `count` factors."""
        terms, totals = self.masses, [sum(self.masses, arb(0))]
        for factor in range(count):
            terms = list(map(mul, terms, [x + factor * step for x in self.points] if step else self.points))
            totals.append(sum(terms, arb(0)))
        return totals


class Fitted(NamedTuple):
    """The density is polynomial(u), give or take `error`, at x = centre + radius u; or polynomial(1 / u) if `is_far`.

    `power_sums(first, last)` has the means of those powers of u under the measure that the density refers to.
    """

    centre: arb
    radius: arb
    coefficients: list[arb]
    error: arb
    power_sums: Callable[[int, int], list[arb]]
    is_far: bool = False

    @classmethod
    def of_logarithm(
        cls,
        centre: arb,
        radius: arb,
        logarithm: arb_poly,
        drop: float,
        power_sums: Callable[[int, int], list[arb]],
        is_far: bool = False,
    ) -> "Fitted":
        """The Taylor series of exp(logarithm) on |u| <= 1, to about e^-drop of its value at 0."""
        constant, *varying = logarithm.coeffs() or [arb(0)]
        sizes = arb_poly([0, *map(abs, varying)])
        length, circle = min((2 + max(0, (drop + float(sizes(r)) + 1) / math.log(r)), r) for r in CIRCLES)
        with series_length(terms := math.ceil(length)):
            series = arb_series([0, *varying]).exp().coeffs()
        error = sizes(circle).exp() / (arb(circle) ** (terms - 1) * (circle - 1)) + sum(c.rad() for c in series)
        error += constant.rad().expm1() * sizes(1).exp()
        scale = constant.mid().exp()
        return cls(centre, radius, [c.mid() * scale for c in series], error * scale, power_sums, is_far)

    def _moments(self, count: int) -> list[arb]:
        """Of u^0, ..., u^count, under the polynomial."""
        degree = len(self.coefficients) - 1
        if count == 0 and not self.is_far:
            return [sum(map(mul, self.coefficients, self.power_sums(0, degree)), arb(0))]
        if self.is_far:
            product = arb_poly(self.coefficients) * arb_poly(self.power_sums(-degree, count))
        else:
            product = arb_poly(self.coefficients[::-1]) * arb_poly(self.power_sums(0, degree + count))
        return [product[degree + k] for k in range(count + 1)]

    def products(self, count: int, step: int) -> list[arb]:
        """As for `Terms`, where no factor is larger than x."""
        if self.is_far:
            errors = map(mul, self.power_sums(0, count), accumulate(repeat(self.radius), mul, initial=self.error))
        else:
            errors = accumulate(repeat(self.centre + self.radius), mul, initial=self.misplaced)  # type: ignore[assignment]
        # Each factor turns the moments m(k) into centre m(k) + radius m(k + 1).
        moments, totals = arb_poly(self._moments(count)[::-1]), []
        for factor, error in zip(range(count + 1), errors, strict=False):
            totals.append(moments[count - factor] + error * arb(0, 1))
            moments = (moments * arb_poly([self.centre + factor * step, self.radius])).right_shift(1)
            moments = moments.truncate(count - factor)
        return totals

    @property
    def misplaced(self) -> arb:
        """A bound on the mass by which the polynomial differs from the measure."""
        return self.error * self.power_sums(0, 0)[0]

    def rule(self, count: int) -> Terms:
        """Masses at Chebyshev's points, with the same first `count` moments as the polynomial. Some may be negative."""
        chebyshev, points, slopes = _chebyshev(count, ctx.prec)
        # The mass at a point is the mean of its Lagrange polynomial: the whole part of T(z) E 1 / (z - u), over T'(z).
        whole = (chebyshev * arb_poly(self._moments(count - 1)[::-1])).right_shift(count)
        masses = [value / slope for value, slope in zip(whole.evaluate(points, "iter"), slopes, strict=True)]
        return Terms([self.centre + self.radius * u for u in points], masses)


@lru_cache(maxsize=64)
def _chebyshev(count: int, bits: int) -> tuple[arb_poly, list[arb], list[arb]]:
    """T, its roots, and its slopes there. `bits` only keeps the precisions apart in the cache."""
    angles = [(arb(2 * k + 1) / (2 * count)).sin_cos_pi() for k in range(count)]
    slopes = [(-1) ** k * count / sine for k, (sine, _) in enumerate(angles)]
    return arb_poly(fmpz_poly.chebyshev_t(count).coeffs()), [cosine for _, cosine in angles], slopes


def sums_over_grid(points: int, last: int) -> list[arb]:
    """Of u^0, ..., u^last at the middles of so many equal parts of [-1, 1].

    Their exponential generating function is sinh(z) / sinh(z / points).
    """
    return _sums_over_grid(points, 32 * (last // 32 + 1), ctx.prec)[: last + 1]


@lru_cache(maxsize=256)
def _sums_over_grid(points: int, length: int, bits: int) -> list[arb]:
    factorials, sinh, over_sinh = _hyperbolic_series(length, bits)
    scales = accumulate(repeat(1 / arb(points)), mul, initial=arb(points))
    product = sinh * arb_poly(list(map(mul, over_sinh, scales)))
    return [product[k] * factorials[k] for k in range(length)]


@lru_cache(maxsize=64)
def _hyperbolic_series(length: int, bits: int) -> tuple[list[arb], arb_poly, list[arb]]:
    """The factorials, sinh(z) / z and z / sinh(z). `bits` only keeps the precisions apart in the cache."""
    factorials = factorials_to(length)
    sinh = arb_poly([0 if k % 2 else 1 / factorials[k + 1] for k in range(length)])
    return factorials, sinh, [(2 - arb(2) ** k) * arb.bernoulli(k) / factorials[k] for k in range(length)]


def factorials_to(last: int) -> list[arb]:
    return list(accumulate(range(1, last + 1), mul, initial=arb(1)))
