"""The trapezoid rule around the poles of the integrand, on a circle or a hyperbola, with bounds on all its errors.

The integral is that of f(z) / (2 pi i). Both paths are symmetric about the real line, so only the upper half is listed.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

from flint import acb, arb

from exactbnp.arithmetic.contour.integrand import Integrand, Vertex

# A hyperbola takes about so many nodes for each nat.
_HYPERBOLA_NODES = 1.5


class _Lean(NamedTuple):
    """How far left of the vertical a hyperbola's asymptote leans, and that of the inner edge of its strip.

    From u = `shortest` on, tanh u > tan inner. That puts the ends of the strip in the sector of the outer vertex.
    """

    own: float
    inner: float
    shortest: float


# The second takes more nodes, but gets further from the vertex before the unpaired zeros make |f| grow.
_LEANS = (_Lean(0.45, 0.72, 1.4), _Lean(0.66, 0.77, 2.1))


class Path(NamedTuple):
    """The integral of f is the real part of sum(terms), to within sum(errors).

    Each error is a multiple of |f| at its anchor. So with fewer poles, down to the `fewest` that the path was made
    for, terms and errors just gain the factors of those poles, at the nodes and anchors.

    For b > 0, the integral of f(z) / (z - b) with b left outside is the real part of sum(terms / (nodes - b)), less
    caught(b) f(b), to within sqrt(2) sum(errors / |anchors - b|). `caught` gives that share, and 1 less it.
    With any other real factor that is analytic and at most 1 in size where Re z <= edge, the errors stay as they are.

    For a complex b to the right of 0, `locate` gives the share caught, and a distance from b that every point on which
    the errors depend keeps.
    """

    nodes: list[acb]
    terms: list[acb]
    anchors: list[acb]
    errors: list[arb]
    caught: Callable[[arb], tuple[arb, arb]]
    edge: arb
    locate: Callable[[acb], tuple[acb, arb]]


def around_poles(f: Integrand, fewest: int, nats: float, check: Callable[[float], None]) -> Path:
    """A path whose errors are about e^-nats of the integral of |f| over its saddle. `check` is told of many nodes."""
    saddle, width = f.saddle()
    inner, outer = (f.flank(saddle, nats, side * width * math.sqrt(2 * nats)) for side in (-1, 1))
    # An error that is small enough, as a logarithm.
    allowed = saddle.height + saddle.x.log() + math.log(min(width, 1)) - nats
    circle = _Circle(f, fewest, inner, outer, allowed)
    if circle.ends_within(round(_HYPERBOLA_NODES * nats)):
        return circle.path(check)
    beside = f.vertex(saddle.x + (outer.x - saddle.x) / 20)
    if hyperbola := _hyperbola(f, fewest, beside, outer, allowed, _LEANS[0], check):
        return hyperbola
    # Then |f| hardly falls all the way round, and grows so evenly to the right that a wider ring needs fewer nodes.
    wider = _Circle(f, fewest, inner, f.flank(saddle, 3 * nats, 3 * float(outer.x / saddle.x)), allowed)
    circle = min(circle, wider, key=lambda each: each.half)
    if circle.ends_within(round(3 * _HYPERBOLA_NODES * nats)):
        return circle.path(check)
    return _hyperbola(f, fewest, beside, outer, allowed, _LEANS[1], check) or circle.path(check)


def _share(exponent: arb) -> tuple[arb, arb]:
    """1 / (1 + e^exponent), and 1 less it."""
    return 1 / (1 + exponent.exp()), 1 / (1 + (-exponent).exp())


def _growth(f: Integrand, fewest: int, radius: arb) -> arb:
    """How much |f| can grow leftwards on a circle around -depth, once poles are dropped and leave zeros unpaired."""
    inside = f.depth - f.shift - (fewest + 1)
    if inside <= 0:
        return arb(1)
    inside = inside.upper()
    return ((radius + inside) / (radius - inside)) ** (inside + 1) if radius > inside else arb("inf")


class _Circle:
    """Around the leftmost pole, where |f| falls all the way from the vertex. So does |f| on the two beside it."""

    def __init__(self, f: Integrand, fewest: int, inner: Vertex, outer: Vertex, allowed: arb) -> None:
        self.f, self.fewest, self.inner, self.outer, self.allowed = f, fewest, inner, outer, allowed
        small, large = self._radius(inner), self._radius(outer)
        below, above = (max(float(end.height + self._radius(end).log() - allowed), 1) for end in (inner, outer))
        span = (large / small).log()
        self.half = int(((below + above) / span / 2).mid().floor().unique_fmpz() or 0) + 1
        self.radius = (small * (span * (below / (below + above))).exp()).mid()

    def _radius(self, vertex: Vertex) -> arb:
        return vertex.x + self.f.depth

    def _node(self, k: int) -> tuple[acb, acb]:
        spoke = acb(arb(2 * k + 1) / (2 * self.half)).exp_pi_i() * self.radius
        node = spoke - self.f.depth
        return node, self.f.log(node).exp() * spoke

    def ends_within(self, nodes: int) -> bool:
        return self.half <= nodes or bool(abs(self._node(nodes)[1]).log() < self.allowed)

    def path(self, check: Callable[[float], None]) -> Path:
        nodes, terms, enough = [], [], self.allowed.exp()
        anchors, errors = [acb(self.inner.x), acb(self.outer.x)], []
        for end in (self.inner, self.outer):
            radius = self._radius(end)
            aliased = (abs((radius / self.radius).log()) * (2 * self.half)).expm1()
            errors.append(end.height.exp() * radius * _growth(self.f, self.fewest, radius) / aliased)
        for k in range(self.half):
            node, term = self._node(k)
            if (size := abs(term)).mid() < enough or not size.is_finite():
                # No later term is larger, and together they have a weight under 1.
                anchors.append(node)
                errors.append(size * _growth(self.f, self.fewest, self.radius))
                break
            nodes.append(node)
            terms.append(term / self.half)
            check(k)
        return Path(nodes, terms, anchors, errors, self._caught, self.outer.x, self._locate)

    def _locate(self, b: acb) -> tuple[acb, arb]:
        spoke, small, large = b + self.f.depth, self._radius(self.inner), self._radius(self.outer)
        length = abs(spoke)
        distance = abs(length - small).min(abs(length - large)).min(abs(length - self.radius))
        if small < length < large:
            return 1 / (1 + ((spoke / self.radius).log() * (2 * self.half)).exp()), distance
        return acb(int(length < small)), distance

    def _caught(self, b: arb) -> tuple[arb, arb]:
        if not self.inner.x <= b.mid() <= self.outer.x:
            return (arb(1), arb(0)) if b < self.inner.x else (arb(0), arb(1))
        return _share(((b + self.f.depth) / self.radius).log() * (2 * self.half))


def _hyperbola(
    f: Integrand,
    fewest: int,
    inner: Vertex,
    outer: Vertex,
    allowed: arb,
    leaning: _Lean,
    check: Callable[[float], None],
) -> Path | None:
    """z(u) = outer - size sin(lean - iu), for |u| <= end, closed by an arc. None if it would not be accurate.

    Where one pole, or a row of nearly cancelled ones, makes |f| fall slowly on the circle, it still falls
    exponentially to the left.
    """
    lean, inner_lean = arb(leaning.own), arb(leaning.inner)
    size, slope, inner_slope = (outer.x - inner.x) / inner_lean.sin(), f.slope(outer.x), f.slope(inner.x)
    if not (slope > 0 and inner_slope > 0):
        return None
    # At least half the sum of 1 / (x + e)^2 over the unpaired zeros -e.
    nearest = inner.x + f.shift + fewest + 0.5
    bend = (1 / nearest - 1 / (nearest + (f.m - 1 - fewest))) / 2

    def point(u: arb) -> acb:
        return outer.x - acb(lean, -u).sin() * size

    def logs(end: arb) -> tuple[arb, arb, arb]:
        """Of the strip's length times the factor from the zeros, of the decay at its ends, and of the arc's error."""
        reach = size * end.cosh()
        return reach.log() + bend * reach * reach, -slope * reach * lean.sin(), _arc(f, fewest, point(end))

    for end in (arb(leaning.shortest + step / 10) for step in range(25)):
        common, decay, arc = logs(end)
        if outer.height + common + decay < allowed and arc < allowed:
            break
    else:
        return None
    sides = ((outer, lean), (inner, inner_lean - lean))
    per_unit = max(float((side.height + common - allowed) / (2 * math.pi * angle)) for side, angle in sides)
    count = math.ceil(max(per_unit, 2) * float(end))
    check(count)
    step = end / count
    turn = 2 * arb.pi() / step

    def caught(b: arb) -> tuple[arb, arb]:
        if not inner.x <= b.mid() <= outer.x:
            return (arb(1), arb(0)) if b < inner.x else (arb(0), arb(1))
        return _share((lean - ((outer.x - b) / size).asin()) * turn)

    def locate(b: acb) -> tuple[acb, arb]:
        angle, corner = ((outer.x - b) / size).asin(), point(end)
        # For leans under pi / 4, the sine shrinks no distance to the edge of the strip below 0.3 of it.
        inset = abs(angle.real).min(abs(angle.real - inner_lean)).min(abs(abs(angle.imag) - end))
        beside_arc, within_arc = (b - corner).real, abs(corner + f.depth) - abs(b + f.depth)
        distance = (0.3 * size * inset).min(beside_arc.max(abs(within_arc)))
        # Above b the path is the hyperbola if b is right of the corner, and the arc otherwise.
        is_left = bool(angle.real > lean)
        share = acb(int(is_left if beside_arc > 0 else within_arc > 0))
        if 0 < angle.real < inner_lean and abs(angle.imag) < end:
            share += 1 / (1 + ((lean - angle) * turn).exp()) - int(is_left)
        return share, distance

    us = [step * (k + 0.5) for k in range(count)]
    nodes, weight = list(map(point, us)), size * step / arb.pi()
    terms = [f.log(z).exp() * acb(lean, -u).cos() * weight for u, z in zip(us, nodes, strict=True)]
    errors = [
        (outer.height + common).exp() * ((-turn * lean).exp() + decay.exp()),
        (inner.height + common - turn * (inner_lean - lean)).exp(),
        arc.exp(),
    ]
    return Path(nodes, terms, [acb(outer.x), acb(inner.x), point(end)], errors, caught, outer.x, locate)


def _arc(f: Integrand, fewest: int, start: acb) -> arb:
    """The logarithm of a bound on the integral from `start` leftwards to the real line, around -depth, and back."""
    radius = abs(start + f.depth)
    bound = f.log(start).real + (radius * _growth(f, fewest, radius)).log()
    if radius >= f.depth:
        return bound
    # The arc's circle leaves out the poles in -missed..0, and only their pairs can make |f| grow.
    missed = (f.depth - radius).upper()
    apart = missed.min(f.shift + missed * (1 / f.gap - 1).max(arb(0)))
    return bound + (missed / f.gap + 1) * apart / (2 * start.imag)
