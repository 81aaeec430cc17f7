"""Sums of a ratio of gamma functions over any number of integers, in balls. docs/gnedin.md derives the bounds.

The range is halved until each stretch is negligible, short enough to add up, or smooth enough for a Taylor polynomial,
whose sum is a polynomial too. The number of stretches grows at most as the logarithm of the range.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import accumulate, islice, pairwise, repeat
from operator import mul, truediv
from typing import Any, NamedTuple

from flint import acb, acb_series, arb, arb_poly, arb_series, ctx

from exactbnp import limits

# The circles on which a Taylor polynomial's error is bounded, in half-widths of its stretch, and how far towards the
# nearest pole they may reach.
_CIRCLES = (2, 4, 8)
_TOWARDS_POLE = 0.7
# A bell that is over within so many terms of its peak is quicker to add up than to expand.
_NARROW = 8000

# t(l + 1) / t(l) as two positive whole numbers, each a polynomial in l.
Ratio = Callable[[int], tuple[int, int]]


def working_bits(goal: int, largest: int) -> int:
    """The precision for gamma functions of arguments up to `largest`. Arb's long series lose a part of the goal."""
    return goal + goal // 3 + largest.bit_length() + 16


class Gamma(NamedTuple):
    """Gamma(start + slope l)^power, with a slope and power of 1 or -1. A complex start brings its conjugate too."""

    start: arb | acb
    slope: int
    power: int

    @property
    def weight(self) -> int:
        return self.power * (2 if isinstance(self.start, acb) else 1)

    def log(self, l: int) -> arb:
        z = self.start + self.slope * l
        return self.weight * (z.lgamma() if isinstance(z, arb) and z > 0 else acb(z).lgamma().real)

    def about(self, centre: int) -> "Gamma":
        """The same for l counted from `centre`, up to a constant and signs, and reflected away from its poles."""
        z = self.start + self.slope * centre
        return Gamma(z, self.slope, self.power) if z.real.mid() >= 0.5 else Gamma(1 - z, -self.slope, -self.power)

    def step(self) -> arb_poly:
        """The polynomial in l that multiplies it from l to l + 1, or divides it if slope and power differ."""
        z = self.start if self.slope > 0 else self.start - 1
        line = arb_poly([z.real, self.slope])
        return line * line + z.imag * z.imag if isinstance(z, acb) else line


class _Stretch(NamedTuple):
    first: int
    last: int
    cost: float
    # Does the work, and gives the sum of the terms from `first` up to a given one.
    solve: Callable[[], Callable[[int], arb]]


class LongSum:
    """Positive terms t(0), ..., t(last), proportional to the product of `gammas`, with t(0) = 1.

    They have no local maximum but `peak` and the two ends. Sums are right to about 2^-goal of the total, if all calls
    are made at the precision of `working_bits`.
    """

    def __init__(self, gammas: Sequence[Gamma], last: int, peak: int, goal: int, ratio: Ratio | None = None) -> None:
        self.gammas, self.last, self.peak, self.goal, self._whole_ratio = gammas, last, peak, goal, ratio
        self._log: Callable[[int], arb] = cache(lambda l: sum((gamma.log(l) for gamma in gammas), arb(0)))

    def term(self, l: int) -> arb:
        return (self._log(l) - self._log(0)).exp()

    def total(self) -> arb:
        return self._solved[2][-1]

    def up_to(self, l: int) -> arb:
        """t(0) + ... + t(l)."""
        starts, partial_sums, totals = self._solved
        at = bisect_right(starts, l) - 1
        return totals[at] + partial_sums[at](l)

    @cached_property
    def _solved(self) -> tuple[list[int], list[Callable[[int], arb]], list[arb]]:
        """The start of each stretch, its partial sums, and the totals before each and after the last."""
        highest = self._highest(0, self.last)
        if not highest.is_finite():
            return [0], [lambda _: arb.nan()], [arb.nan()]
        allowed = (highest - (self.goal + 8) * math.log(2)).mid()
        if (bell := self._narrow_bell(allowed)) is None:
            stretches = list(self._split(0, self.last, allowed))
        else:
            stretches = [
                *self._split(0, bell.first - 1, allowed),
                bell,
                *self._split(bell.last + 1, self.last, allowed),
            ]
        limits.check_work(sum(stretch.cost for stretch in stretches), "ask for fewer digits")
        partial_sums = [stretch.solve() for stretch in stretches]
        wholes = (up_to(stretch.last) for up_to, stretch in zip(partial_sums, stretches, strict=True))
        return [stretch.first for stretch in stretches], partial_sums, list(accumulate(wholes, initial=arb(0)))

    def _highest(self, first: int, last: int) -> arb:
        """The logarithm of the largest term among these."""
        return self._log(first).max(self._log(last)).max(self._log(min(max(self.peak, first), last)))

    def _split(self, first: int, last: int, allowed: arb) -> Iterator[_Stretch]:
        """Stretches that each err by about exp(allowed)."""
        count, middle, bits = last - first + 1, (first + last) // 2, ctx.prec
        if count == 0:
            return
        bound = self._highest(first, last) + math.log(count)
        if (drop := float(bound - allowed)) < 0:
            most = count * (self._highest(first, last) - self._log(0)).exp()
            yield _Stretch(first, last, 0, lambda: lambda _: most.union(0))
            return
        by_terms = count * (1000 + bits**2 / 400)
        if count > 128 and (taylor := self._taylor_plan(first, last, drop)):
            length, circle = taylor
            if (cost := length * (6000 + (length + 100) * bits**1.5 / 100)) < by_terms:
                yield _Stretch(first, last, cost, partial(self._by_taylor, first, last, length, circle))
                return
        if count <= max(256, self.goal**2 / 32):
            yield _Stretch(first, last, by_terms, partial(self._by_terms, first, last))
        else:
            yield from self._split(first, middle, allowed)
            yield from self._split(middle + 1, last, allowed)

    def _narrow_bell(self, allowed: arb) -> _Stretch | None:
        """The terms on both sides of the peak, while they fall and matter, in integers: three times as fast."""
        far = self.peak + _NARROW
        if (ratio := self._whole_ratio) is None or (far < self.last and not self._log(far) < allowed):
            return None
        limits.check_total(4 * min(self.last, _NARROW) * self.goal, "ask for fewer digits")
        bits, near = self.goal + self.last.bit_length() + 32, range(1 + sum(abs(g.weight) for g in self.gammas) // 2)
        above = _falling(1 << bits, [ratio(self.peak + i) for i in near], min(_NARROW, self.last - self.peak))
        below = _falling(1 << bits, [ratio(self.peak - 1 - i)[::-1] for i in near], min(_NARROW, self.peak))
        first, sums = self.peak - len(below), list(accumulate([*reversed(below), 1 << bits, *above]))
        # Each step rounds by under 1, and no ratio above 1 magnifies that.
        unit, rounding = self.term(self.peak) / (1 << bits), arb(0, len(sums) ** 2)
        return _Stretch(first, self.peak + len(above), 0, lambda: lambda l: unit * (sums[l - first] + rounding))

    @cached_property
    def _ratio(self) -> list[arb_poly]:
        """The numerator and denominator of t(l + 1) / t(l)."""
        return [
            math.prod((gamma.step() for gamma in self.gammas if gamma.slope * gamma.power == side), start=arb_poly([1]))
            for side in (1, -1)
        ]

    def _by_terms(self, first: int, last: int) -> Callable[[int], arb]:
        limits.check_total(4 * (last - first) * ctx.prec, "ask for fewer digits")
        points = list(map(arb, range(first, last)))
        ratios = map(truediv, *(side.evaluate(points, "iter") for side in self._ratio))
        sums = list(accumulate(accumulate(ratios, mul, initial=self.term(first))))
        return lambda l: sums[l - first]

    def _taylor_plan(self, first: int, last: int, drop: float) -> tuple[int, int] | None:
        """A length of polynomial and a circle that should gain e^-drop, if the length is moderate."""
        centre = (first + last) // 2
        radius, moduli = last - centre, [abs(gamma.about(centre).start) for gamma in self.gammas]
        rise, fall = (float(self._log(end) - self._log(centre)) for end in (first, last))
        plans = []
        for circle in _CIRCLES:
            growth = circle * abs(rise - fall) / 2 + circle**2 * abs(rise + fall)
            length = (drop + growth + 2) / math.log(circle)
            if length < 1.25 * self.goal + 48 and all(circle * radius < _TOWARDS_POLE * z for z in moduli):
                # The remainder of each log gamma must be small on the circle too.
                needs = (float((2 * z + 8).log() / (z / (circle * radius)).log()) for z in moduli)
                plans.append((2 + math.ceil(max(length, *needs)), circle))
        return min(plans, default=None)

    def _by_taylor(self, first: int, last: int, length: int, circle: int) -> Callable[[int], arb]:
        centre = (first + last) // 2
        radius = last - centre
        # Series in v = (l - centre) / radius. `neglected` bounds the rest of the logarithm on |v| = circle.
        logarithm, neglected, scale = arb_poly(), arb(0), self.term(centre)
        for gamma in self.gammas:
            near = gamma.about(centre)
            # Arb's series would magnify the radius of z at each order. Moving z by r changes a term by e^(4r) at most.
            logarithm += _log_gamma_series(near.start.mid(), near.slope * radius, length) * near.weight
            scale *= (4 * near.weight * near.start.rad() * arb(0, 1)).exp()
            modulus = abs(near.start)
            reach = circle * radius / modulus
            neglected += abs(near.weight) * (1 + 2 * modulus) * reach**length / (length * (1 - reach))
        varying = [arb(0), *logarithm.coeffs()[1:]]
        largest = (arb_poly(list(map(abs, varying)))(circle) + neglected).exp()
        error = largest / (arb(circle) ** (length - 1) * (circle - 1))
        polynomial = arb_poly(_series(arb_series, varying, length, arb_series.exp))
        # By Cauchy's bound, the moduli of its coefficients add up to at most twice the largest value on the circle.
        primitive, remainder = _euler_maclaurin(polynomial, radius, 2 * largest, error)

        def up_to(l: int) -> arb:
            low, high = arb(first - centre) / radius, arb(l - centre) / radius
            total = primitive(high) - primitive(low) + (polynomial(low) + polynomial(high)) / 2
            value: arb = scale * (total + (l + 1 - first) * (error + remainder) * arb(0, 1))
            return value

        return up_to


def _falling(start: int, ratios: Sequence[tuple[int, int]], most: int) -> list[int]:
    """The terms after `start`, rounded down, until they rise or vanish. Both sides of a ratio go on as polynomials."""
    terms, sides = [], [_continued(side) for side in zip(*ratios, strict=True)]
    for top, bottom in islice(zip(*sides, strict=False), most):
        if top > bottom or not start:
            break
        terms.append(start := start * top // bottom)
    return terms


def _continued(values: Sequence[int]) -> Iterator[int]:
    """These and all further values of the polynomial through them, by differences."""
    if len(values) == 1:
        return repeat(values[0])
    return accumulate(_continued([b - a for a, b in pairwise(values)]), initial=values[0])


def _series(kind: Any, coefficients: Sequence[Any], length: int, function: Callable[[Any], Any]) -> list[Any]:
    """The first coefficients of a function of a series. python-flint cuts every series at one shared length."""
    before, ctx.cap = ctx.cap, length
    try:
        return list(function(kind(list(coefficients), prec=length)).coeffs())
    finally:
        ctx.cap = before


def _log_gamma_series(z: arb | acb, scale: int, length: int) -> arb_poly:
    """The real part of log Gamma(z + scale v), for real v."""
    if isinstance(z, acb):
        return arb_poly([c.real for c in _series(acb_series, [z, scale], length, acb_series.lgamma)])
    return arb_poly(_series(arb_series, [z, scale], length, arb_series.lgamma))


def _euler_maclaurin(polynomial: arb_poly, radius: int, norm: arb, enough: arb) -> tuple[arb_poly, arb]:
    """P and e, such that the trapezoid sum of p(u / radius) over whole u is the rise of P, within e for each term.

    This holds for |u| <= radius, where the moduli of the coefficients of p add up to at most `norm`.
    """
    primitive, derivative, degree = polynomial.integral() * radius, polynomial.derivative(), polynomial.degree()
    for order in range(2, degree + 2, 2):
        weight = arb.bernoulli(order) / arb.fac_ui(order) / arb(radius) ** (order - 1)
        primitive, derivative = primitive + derivative * weight, derivative.derivative().derivative()
        if (remainder := abs(weight) * norm * arb(degree) ** order / radius) < enough:
            return primitive, remainder
    return primitive, arb(0)
