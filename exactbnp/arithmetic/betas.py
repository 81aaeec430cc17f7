"""Distribution functions of Beta laws and of their mixtures, in t = log(y / (1 - y)). See docs/statistics.md.

In t a Beta density is log-concave, and both y and 1 - y keep their digits. The cost does not grow with the shapes.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count
from typing import Any, NamedTuple

from flint import acb, arb, arb_poly, arb_series, ctx

from exactbnp import limits
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.pieces import CIRCLES, Terms
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.series import series_length
from exactbnp.arithmetic.working_precision import precision

_ONE = arb(1)
# A Beta density has poles at t = +-i pi, and no circle goes further towards them than this.
_WIDEST_CIRCLE = 2.5


def share(t: arb) -> arb:
    """The y of this t. That of -t is 1 - y."""
    return 1 / (1 + (-t).exp())


def _log_share(t: arb) -> arb:
    return -(-t).exp().log1p() if t > 0 else t - t.exp().log1p()


def log_beta(a: Any, b: Any) -> Any:
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


class Beta:
    """The law Beta(a, b), for exact shapes. With a = 0 it is the point y = 0, and with b = 0 the point y = 1."""

    def __init__(self, a: Scalar, b: Scalar) -> None:
        self.shapes, self.is_point = (a, b), a == 0 or b == 0
        # Its logarithms cancel, and are about as large as the shapes.
        self.bits = ctx.prec + int((a + b) // 1).bit_length() + 8
        with precision(self.bits):
            self.a, self.b = to_ball(a), to_ball(b)
            self._log_beta = arb(0) if self.is_point else log_beta(self.a, self.b)

    @cached_property
    def mode(self) -> arb:
        with precision(self.bits):
            return (self.a / self.b).log().mid()

    @cached_property
    def width(self) -> arb:
        """About the standard deviation of t, for shapes that are not small."""
        return (1 / self.a + 1 / self.b).sqrt().mid()

    def density(self, t: arb) -> arb:
        with precision(self.bits):
            return (self.a * _log_share(t) + self.b * _log_share(-t) - self._log_beta).exp()

    def slope(self, t: arb) -> arb:
        """Of the logarithm of the density."""
        with precision(self.bits):
            return self.a * share(-t) - self.b * share(t)

    def tail(self, t: arb, side: int) -> arb:
        """A bound on the probability below t (side -1) or above it (side 1), by the tangent at t."""
        if self.is_point:
            return arb(int((self.shapes[0] == 0) == (side < 0)))
        fall = -side * self.slope(t)
        return (self.density(t) / fall).upper().min(_ONE) if fall > 0 else _ONE


class _Panel(NamedTuple):
    """The probability from the panel's start up to t is integral(u) - integral(-1), give or take `error`."""

    centre: arb
    radius: arb
    integral: arb_poly
    error: arb

    def up_to(self, u: arb) -> arb:
        return self.integral(u) - self.integral(-1) + self.error * arb(0, 1)


class Betas:
    """The real part of a weighted sum of laws Beta(a + x da, b + x db), which overlap, over some offsets x.

    `base` is Beta(a, b) and `direction` (da, db). The offsets are real, and their laws lie between the `extremes`; or
    they are imaginary. Values are right to about `allowed`.
    """

    def __init__(
        self,
        base: Beta,
        allowed: arb,
        direction: tuple[Scalar, Scalar] = (0, 0),
        offsets: Sequence[Any] = (arb(0),),
        weights: Sequence[Any] = (_ONE,),
        extremes: tuple[Beta, Beta] | None = None,
    ) -> None:
        self.base, self.allowed, self.extremes = base, allowed, extremes or (base, base)
        self.offsets = list(offsets)
        with precision(base.bits):
            self._da, self._db = map(to_ball, direction)
            self._shapes = [(base.a + x * self._da, base.b + x * self._db) for x in offsets]
            whole = log_beta(base.a, base.b)
            # Each density is the base's, times its factor and exp(x log_tilt(t)).
            self._factors = [w * (whole - log_beta(*ab)).exp() for w, ab in zip(weights, self._shapes, strict=True)]
        self.mass: arb = sum(weights, arb(0)).real
        self._variation = sum(map(abs, self._factors if isinstance(offsets[-1], acb) else weights), arb(0))
        self._farthest = max(abs(x).upper() for x in offsets)
        # Beyond this, y (a + b) or (1 - y) (a + b) is below 1, and the series of the incomplete beta function is quick.
        self._edge = (max(abs(a + b).upper() for a, b in self._shapes) + 2).log().upper()
        self._radius = (2 * base.width).min(0.5 if self._farthest * abs(self._db) < 16 else 0.25).mid()

    def at_most(self, t: arb) -> arb:
        """The weight below an exact t."""
        with precision(max(self.base.bits, t.bits())):
            return self._at_most(t)

    def _at_most(self, t: arb) -> arb:
        for side in (-1, 1):
            if not side * t < side * self._ends[side > 0]:
                return self._tail(t, side) if side < 0 else self.mass - self._tail(t, side)
        starts, panels, totals = self._table
        at = bisect_right(starts, t) - 1
        return totals[at] + panels[at].up_to((t - panels[at].centre) / panels[at].radius)

    def _tail(self, t: arb, side: int) -> arb:
        """The weight beyond a t that is far out."""
        if not (bound := self._bound(t, side)) > self.allowed or not side * t >= self._edge:
            return bound * arb(0, 1)
        total, y, log_tilt = arb(0), share(-side * t), self._log_tilt(t)
        small = self.allowed / (self._variation + self.allowed) / 64
        for factor, x, shapes in zip(self._factors, self.offsets, self._shapes, strict=True):
            total += (
                factor * (x * log_tilt).exp() * _tail_over_density(y, shapes[side > 0], shapes[side < 0], small)
            ).real
        return total * self.base.density(t)

    def _log_tilt(self, t: arb) -> arb:
        return self._da * _log_share(t) + self._db * _log_share(-t)

    def _bound(self, t: arb, side: int) -> arb:
        return self._variation * self.extremes[side > 0].tail(t, side)

    @cached_property
    def _ends(self) -> tuple[arb, arb]:
        """The panels lie between these. A step is a whole number of panels, so that all their ends are exact."""
        unit = _short(2 * self._radius)
        start = (self.base.mode.max(-self._edge).min(self._edge) / unit).mid().floor() * unit

        def end(side: int) -> arb:
            points = (start + side * steps * unit for steps in count())
            return next(t for t in points if side * t >= self._edge or not self._bound(t, side) > self.allowed)

        return end(-1), end(1)

    @cached_property
    def _table(self) -> tuple[list[arb], list[_Panel], list[arb]]:
        """The start of each panel, the panel, and the weight before it."""
        (first, last), unit = self._ends, _short(2 * self._radius)
        starts = [first + i * unit for i in range(round(float((last - first) / unit)))]
        terms = float((self._variation / self.allowed).log())
        cost = terms * (
            300 * len(self.offsets) + terms * ctx.prec * (1 + (terms**0.5 if self._farthest > 0 else 0)) / 8
        )
        limits.check_work(len(starts) * cost, "ask for fewer digits")
        panels = [self._panel(start + unit / 2, unit / 2) for start in starts]
        return starts, panels, list(accumulate((each.up_to(_ONE) for each in panels), initial=self._tail(first, -1)))

    def _panel(self, centre: arb, radius: arb) -> _Panel:
        base, da, db, y, rest = self.base, self._da, self._db, share(centre), share(-centre)
        log_tilt, height = self._log_tilt(centre), base.density(centre) * radius
        terms = [factor * (x * log_tilt).exp() for factor, x in zip(self._factors, self.offsets, strict=True)]
        size = height * sum(map(abs, terms), arb(0))
        slope = abs(base.slope(centre)) + self._farthest * abs(da * rest - db * y)
        curvature = (base.a + base.b + self._farthest * abs(da + db)) * y * rest

        def plan(circle: float) -> tuple[int, arb]:
            """A length of series, and Cauchy's bound on the integral of what it leaves out."""
            z = circle * radius
            largest = 2 * size * (slope * z + curvature * z.exp() * (z / (z / 2).cos()) ** 2 / 2).exp() / (circle - 1)
            length = max(2, 2 + math.ceil(float((largest / self.allowed).log().max(0)) / math.log(circle)))
            return length, largest / arb(circle) ** (length - 1)

        length, error = min((plan(c) for c in CIRCLES if c * radius <= _WIDEST_CIRCLE), key=lambda pair: pair[0])
        with series_length(length):
            # How log y and log(1 - y) change from the centre.
            u = arb_series([0, radius])
            down = _without_constant(-(rest + y * u.exp()).log())
            up = u + down
            density = (up * base.a + down * base.b).exp()
            sums, scale = Terms(self.offsets, terms).products(length - 1 if self._farthest > 0 else 0, 0), height
            tilt = arb_series([total.real * (scale := scale / max(k, 1)) for k, total in enumerate(sums)])
            density *= tilt(u * da + down * (da + db)) if self._farthest > 0 else tilt
        return _Panel(centre, radius, arb_poly(density.coeffs()).integral(), error)


def _tail_over_density(y: arb, a: Any, b: Any, small: arb) -> Any:
    """The sum of (a + b)_k y^k / (a)_{k+1}. With y (|a + b| + 2) <= 1, the terms after the second halve."""
    both, total, k = a + b, 1, 1
    term = both * y / (a + 1)
    while abs(term) > small:
        total, term, k = total + term, term * (both + k) * y / (a + k + 1), k + 1
    rest = 2 * abs(term) * arb(0, 1)
    return (total + (acb(rest, rest) if isinstance(term, acb) else rest)) / a


def _without_constant(series: arb_series) -> arb_series:
    return arb_series([0, *series.coeffs()[1:]])


def _short(x: arb) -> arb:
    """A number of three bits that is just below x."""
    mantissa, exponent = map(int, x.mid().man_exp())
    spare = max(0, mantissa.bit_length() - 3)
    return arb((mantissa >> spare, exponent + spare))
