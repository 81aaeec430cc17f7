"""Products of rising factorials as functions of a real x >= 0: their values, upper bounds and series, in balls.

docs/priors.md derives the bounds. `measure` sums or integrates these functions.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate, pairwise, repeat
from operator import mul
from typing import Any, NamedTuple

from flint import acb, acb_poly, acb_series, arb, arb_poly, arb_series, ctx
from gmpy2 import mpq

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.pieces import Terms, factorials_to
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.series import series_length

_ZERO = arb(0)


class Rising(NamedTuple):
    """(z)_length^power at z = scale x + shift. scale, shift and shift + length are positive."""

    scale: Scalar
    shift: Scalar
    length: Scalar
    power: Scalar = 1


class RisingProduct(NamedTuple):
    """f(x) = x^power base^x times the risings, and perhaps over x!.

    `conjugates` = (p, q^2), with p > 0, adds the factor |Gamma(x + p + iq) / Gamma(x + p)|^2, which rises to 1.
    """

    risings: tuple[Rising, ...]
    power: Scalar = 0
    base: Scalar = 1
    over_factorial: bool = False
    conjugates: tuple[Scalar, Scalar] | None = None

    def times(self, *risings: Rising) -> "RisingProduct":
        return self._replace(risings=(*self.risings, *risings))

    @property
    def exponent(self) -> Scalar | None:
        """The power of x that f is like at infinity, or None if it falls faster than any."""
        is_power = self.base == 1 and not self.over_factorial
        return self.power + sum(each.power * each.length for each in self.risings) if is_power else None


class _Gamma(NamedTuple):
    """Gamma(scale x + shift), exactly. Where `square` is not 0, the shift has its root for an imaginary part."""

    scale: Scalar
    shift: Scalar
    square: Scalar = 0


def _gamma_powers(risings: tuple[Rising, ...]) -> defaultdict[_Gamma, Scalar]:
    powers: defaultdict[_Gamma, Scalar] = defaultdict(int)
    for scale, shift, length, power in risings:
        powers[_Gamma(scale, shift + length)] += power
        powers[_Gamma(scale, shift)] -= power
    return powers


def _convex_parts(powers: dict[_Gamma, Scalar]) -> Iterator[Rising]:
    """The same product in risings of length 1 or more, whose logarithms are convex in log x.

    They run between neighbouring shifts, so that nothing that can cancel is left to the bounds.
    """
    power = 0
    for gamma, following in pairwise(sorted(powers)):
        # The powers of one scale add up to 0.
        if (power := power - powers[gamma]) != 0:
            length = following.shift - gamma.shift
            yield Rising(gamma.scale, gamma.shift, length + int(length < 1), power)
            if length < 1:
                yield Rising(gamma.scale, following.shift, 1, -power)


@lru_cache(maxsize=2048)
def _log_gamma_series(gamma: _Gamma, centre: mpq, radius: mpq, length: int, drop: int, bits: int) -> arb_poly:
    """Of log |Gamma| at centre + radius u, to about e^-drop. `bits` only keeps the precisions apart in the cache.

    Coefficient k >= 2 is (-slope)^k zeta(k, z) / k. Arb's own series loses several bits a term at a large slope.
    """
    x, slope = to_ball(gamma.scale * centre + gamma.shift), to_ball(gamma.scale * radius)
    z: Any = x if gamma.square == 0 else acb(x, to_ball(gamma.square).sqrt())
    # The first terms of zeta are added up, and the others follow by Euler and Maclaurin.
    shift = math.ceil(max(0, float(drop / 3 + 4 - x + slope)))
    ratios = [-slope / (z + i) for i in range(shift)]
    near = Terms(ratios, [arb(1)] * shift).products(length - 1, 0)
    far, least = z + shift, x + shift - slope
    order = 2 * math.ceil((drop + 8) / (2 * float((6.28 * least / (drop / 2)).log())) + 1)
    factorials = factorials_to(length + order)
    weights = [(-1) ** i * arb.bernoulli(i) / factorials[i] for i in range(order)]
    weights = list(map(mul, weights, accumulate(repeat(1 / far), mul, initial=far)))
    kind: Any = arb_poly if gamma.square == 0 else acb_poly
    sums, powers = kind(weights[::-1]) * kind(factorials), list(accumulate([-slope / far] * length, mul))
    higher = [near[k] / k + powers[k - 1] * sums[order + k - 3] / factorials[k] for k in range(2, length)]
    neglected = abs(arb.bernoulli(order)) / (order * (order - 1) * least ** (order - 1))
    return arb_poly([c.real for c in (z.lgamma() + neglected * arb(0, 1), z.digamma() * slope, *higher)])


class InBalls:
    """f at the working precision, which must be the same at each call. Points are exact fractions."""

    def __init__(self, f: RisingProduct) -> None:
        self.f, self._power, self._rate = f, to_ball(f.power), to_ball(f.base).log()
        powers = _gamma_powers(f.risings)
        parts = list(_convex_parts(powers))
        if f.over_factorial:
            powers[_Gamma(1, 1)] -= 1
        if f.conjugates:
            powers[_Gamma(1, *f.conjugates)] = 2
            powers[_Gamma(1, f.conjugates[0])] -= 2
        self._gammas = {
            gamma: (to_ball(gamma.scale), to_ball(gamma.shift), to_ball(gamma.square).sqrt(), to_ball(power))
            for gamma, power in powers.items()
            if power != 0
        }
        self._above = [tuple(map(to_ball, part)) for part in parts if part.power > 0]
        self._below = [tuple(map(to_ball, part)) for part in parts if part.power < 0]
        self._convex = cache(lambda x: _log_risings(self._above, to_ball(x)))
        self.log = cache(self.uncached_log)

    def uncached_log(self, point: mpq) -> arb:
        x = to_ball(point)
        total = self._rate * x + self._power * x.log() if self.f.power != 0 else self._rate * x
        for scale, shift, imaginary, power in self._gammas.values():
            z = scale * x + shift
            total += power * (z.lgamma() if imaginary.is_zero() else acb(z, imaginary).lgamma().real)
        return total

    # Upper bounds. log f is a part that is convex in log x, one that is concave in log x, and one concave in x.

    def _concave_in_log(self, x: arb) -> tuple[arb, arb]:
        """Its value and its slope in log x."""
        slope = self._power
        for scale, shift, length, power in self._below:
            z = scale * x + shift
            slope += power * scale * x * ((z + length).digamma() - z.digamma())
        return _log_risings(self._below, x) + self._power * x.log(), slope

    def _concave(self, x: arb, with_conjugates: bool) -> tuple[arb, arb]:
        """Its value and its slope in x."""
        value, slope = self._rate * x, self._rate
        if self.f.over_factorial:
            value, slope = value - (x + 1).lgamma(), slope - (x + 1).digamma()
        if self.f.conjugates and with_conjugates:
            z = x + to_ball(self.f.conjugates[0])
            w = acb(z, to_ball(self.f.conjugates[1]).sqrt())
            value, slope = value + 2 * (w.lgamma().real - z.lgamma()), slope + 2 * (w.digamma().real - z.digamma())
        return value, slope

    def highest(self, low: mpq, high: mpq) -> arb:
        """A bound on log f between two positive points, from a chord and two tangents."""
        middle = to_ball(low * high).sqrt().mid()
        (first, slope), (second, rate) = self._concave_in_log(middle), self._concave(middle, True)
        ends = []
        for point in (low, high):
            x = to_ball(point)
            step = (x / middle).log()
            ends.append(self._convex(point) + slope * step + (rate * (x - middle)).max(rate * middle * step))
        return first + second + ends[0].max(ends[1])

    def beyond(self, point: mpq) -> tuple[arb, arb]:
        """(v, c) with log f(x) <= v - c log(x / point) for all x >= point."""
        x = to_ball(point)
        (first, slope), (second, rate) = self._concave_in_log(x), self._concave(x, False)
        steepest = sum((power * length for _, _, length, power in self._above), slope + rate * x)
        return self._convex(point) + first + second, -steepest if rate <= 0 else arb.neg_inf()

    def before(self, point: mpq) -> tuple[arb, arb]:
        """(v, c) with log f(x) <= v + c log(x / point) for all x <= point, where f has only risings and a power."""
        return self.log(point), self._concave_in_log(to_ball(point))[1]

    # Series.

    def room(self, centre: mpq) -> arb:
        """The distance from the centre to the nearest singularity of the gamma functions."""
        distances = ((shift / scale).lower() for scale, shift, _, _ in self._gammas.values())
        return to_ball(centre) + min(distances, default=to_ball(centre) + 1)

    @property
    def steepest_at_zero(self) -> arb:
        """About the most that log f can change for each unit of x near 0, apart from the power of x."""
        slopes = (abs(p) * s * ((b + d).digamma() - b.digamma()) for s, b, d, p in (*self._above, *self._below))
        return sum(slopes, _ZERO)

    def series(self, centre: mpq, radius: mpq, drop: float) -> arb_poly:
        """log f(centre + radius u) for |u| <= 1, to about e^-drop. At centre 0 it leaves out the power of x.

        What is neglected is in the radius of the constant term.
        """
        x, width = to_ball(centre), to_ball(radius)
        total, neglected = arb_poly([self._rate * x, self._rate * width]), _ZERO

        def length_for(size: arb, reach: arb) -> int:
            """Past the linear term, coefficient k is at most size reach^k."""
            nonlocal neglected
            length = 8 * math.ceil(max(2, float((drop + size.log() + 3) / -reach.log())) / 8)
            neglected += size * reach**length / (1 - reach)
            return length

        for gamma, (scale, shift, _, power) in self._gammas.items():
            z = scale * x + shift
            length = length_for(abs(power) * (1 + z), scale * width / z)
            own_drop = 16 * math.ceil((drop + float(abs(power).log1p())) / 16)
            total += _log_gamma_series(gamma, centre, radius, length, own_drop, ctx.prec) * power
        if centre and self.f.power != 0:
            with series_length(length_for(abs(self._power), width / x)):
                total += arb_poly(arb_series([x, width]).log().coeffs()) * self._power
        return total + neglected * arb(0, 1)

    def _far_factors(self) -> list[tuple[arb, acb, acb, arb, arb]]:
        """For each rising: its scale, shift, length and power, and a bound on the shifts of its gamma functions."""
        factors = [(s, acb(b), acb(d), p) for s, b, d, p in (*self._above, *self._below)]
        if self.f.conjugates:
            p, square = map(to_ball, self.f.conjugates)
            factors.append((arb(1), acb(p), acb(0, square.sqrt()), arb(2)))
        return [(s, b, d, p, abs(b).max(abs(b + d)).max(1).upper()) for s, b, d, p in factors if not d.is_zero()]

    def far(self, drop: float) -> arb:
        """About the least x from which `far_series` is good to e^-drop."""
        sizes = [(most / scale, abs(power * length)) for scale, _, length, power, most in self._far_factors()]
        return sum((most * (size / 4 + 2 * (drop + size.log1p())) for most, size in sizes), _ZERO).upper()

    def far_series(self, point: mpq, drop: float) -> arb_poly:
        """log f(x) - exponent log(x / point) for x >= point, in powers of point / x, by Watson's lemma."""
        x = to_ball(point)
        total = arb_poly([self._power * x.log()])
        for scale, shift, length, power, most in self._far_factors():
            z, terms = scale * x, 0
            neglected = 16 * abs(power * length) * most / z
            while neglected > (-arb(drop)).exp() and (ratio := 2 * most * (terms + 1) / z) < 1:
                neglected, terms = neglected * ratio, terms + 1
            with series_length(terms + 3):
                t = acb_series([0, 1])
                kernel = ((-shift * t).exp() - (-(shift + length) * t).exp()).coeffs()[1:]
                kernel = (acb_series(kernel) / acb_series((1 - (-t).exp()).coeffs()[1:])).coeffs()
            factors = accumulate((k / z for k in range(1, terms)), mul, initial=1 / z)
            falling = [-c.real * factor for c, factor in zip(kernel[1 : terms + 1], factors, strict=False)]
            total += arb_poly([length.real * z.log(), *falling]) * power + neglected * arb(0, 1)
        return total


def _log_risings(risings: list[tuple[arb, ...]], x: arb) -> arb:
    total = _ZERO
    for scale, shift, length, power in risings:
        z = scale * x + shift
        total += power * ((z + length).lgamma() - z.lgamma())
    return total
