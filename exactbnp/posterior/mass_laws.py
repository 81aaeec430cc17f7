"""The law of a true mass, as a mixture of Beta laws that is worked out only near the points asked for.

Given the weight a = theta + j alpha of the unseen species, old species of total weight A = sum (n_i - alpha) have a
true mass Beta(A, B + a), where B is the weight of the other old ones. A family says how a is distributed.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property, singledispatch
from typing import TYPE_CHECKING

from flint import acb, arb
from gmpy2 import mpq

from exactbnp.arithmetic.betas import Beta, Betas, log_beta
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.measure import Stretch
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.pieces import Fitted
from exactbnp.arithmetic.protocol import Scalar, Value
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import InputError

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

Shapes = tuple[Scalar, Scalar]
# Laws share their series if their modes are at most so many standard deviations apart.
_OVERLAP = 8
# The Bernstein ellipses to try.
_ELLIPSES = (2, 3, 4, 8, 32)


class MassLaw(ABC):
    """A law, or a part of one, for t = log(y / (1 - y)). Its values are right to about `allowed`."""

    mass: arb

    @abstractmethod
    def at_most(self, t: arb) -> arb:
        """The weight below t, with that of the point y = 0."""

    @abstractmethod
    def guess(self, level: float) -> Beta | None:
        """A law that lies about where this share of the weight is reached. It only tells a search where to start."""


class Solved(MassLaw):
    """`Betas`, give or take an error."""

    def __init__(self, betas: Betas, error: arb | int = 0) -> None:
        self.betas, self._error = betas, error * arb(0, 1)
        self.mass = betas.mass + self._error

    def at_most(self, t: arb) -> arb:
        return self.betas.at_most(t) + self._error

    def guess(self, level: float) -> Beta:
        return self.betas.base


class Sum(MassLaw):
    """A whole law from parts and their weights. What they leave of 1 may lie anywhere."""

    def __init__(self, parts: Sequence[tuple[arb, MassLaw]]) -> None:
        self.parts, self.mass = parts, arb(1)
        self._elsewhere = (1 - sum((weight * law.mass for weight, law in parts), arb(0))).union(0)

    def at_most(self, t: arb) -> arb:
        return sum((weight * law.at_most(t) for weight, law in self.parts), self._elsewhere)

    def guess(self, level: float) -> Beta | None:
        if len(self.parts) == 1:
            return self.parts[0][1].guess(level)
        middles = [(middle, weight * law.mass, law) for weight, law in self.parts if (middle := law.guess(0.5))]
        return _guess_among([(mass, law) for _, mass, law in sorted(middles, key=lambda each: each[0].mode)], level)


def _guess_among(parts: Sequence[tuple[arb, MassLaw]], level: float) -> Beta | None:
    """The parts come from left to right."""
    rest = level * sum(mass.mid() for mass, _ in parts)
    for mass, law in parts:
        if mass > 0 and (rest < mass or law is parts[-1][1]):
            return law.guess(float((rest / mass).min(1)))
        rest -= mass.mid()
    return None


class _Range(MassLaw, ABC):
    """The Betas of a range of some variable. It is halved until they are all to one side of t, or overlap."""

    allowed: arb
    # The leftmost and the rightmost, or None where the range is open.
    extremes: tuple[Beta | None, Beta | None]

    @abstractmethod
    def _halve(self) -> "Sequence[_Range]":
        """From left to right."""

    @abstractmethod
    def _solve(self, extremes: tuple[Beta, Beta]) -> Solved | None: ...

    @cached_property
    def _halves(self) -> "Sequence[_Range]":
        return self._halve()

    @cached_property
    def _overlapping(self) -> tuple[Beta, Beta] | None:
        left, right = self.extremes
        if left is None or right is None or left.is_point or right.is_point:
            return None
        alike = all(x <= 2 * y and y <= 2 * x for x, y in zip(left.shapes, right.shapes, strict=True))
        return (left, right) if alike and right.mode - left.mode < _OVERLAP * left.width else None

    @cached_property
    def _solved(self) -> Solved | None:
        return self._overlapping and self._solve(self._overlapping)

    def at_most(self, t: arb) -> arb:
        total, waiting = arb(0), [self]
        while waiting:
            part = waiting.pop()
            below, above = (
                part.mass * (beta.tail(t, side) if beta else 1)
                for beta, side in zip(part.extremes, (-1, 1), strict=True)
            )
            if not below > self.allowed:
                total += below.union(0)
            elif not above > self.allowed:
                total += part.mass - above.union(0)
            elif part._solved:
                total += part._solved.at_most(t)
            else:
                waiting += part._halves
        return total

    def guess(self, level: float) -> Beta | None:
        part = self
        while not part._overlapping:
            if not part.mass > self.allowed or all(beta and beta.is_point for beta in part.extremes):
                return None
            first, second = part._halves
            before = float(first.mass.mid() / (first.mass.mid() + second.mass.mid()))
            part, level = (first, level / before) if level < before else (second, (level - before) / (1 - before or 1))
        return part._overlapping[level > 0.5]


class Listed(_Range):
    """Beta(a + l da, b + l db) with weights[l], where y grows with l."""

    def __init__(self, shapes: Shapes, direction: Shapes, weights: Sequence[arb], allowed: arb) -> None:
        self.shapes, self.direction, self.weights, self.allowed = shapes, direction, weights, allowed
        self.mass = sum(weights, arb(0))
        self.extremes = Beta(*shapes), Beta(*self._shapes_at(len(weights) - 1))

    def _shapes_at(self, l: int) -> Shapes:
        return self.shapes[0] + l * self.direction[0], self.shapes[1] + l * self.direction[1]

    def _halve(self) -> "list[Listed]":
        cut = len(self.weights) // 2
        parts = (self.shapes, self.weights[:cut]), (self._shapes_at(cut), self.weights[cut:])
        return [Listed(shapes, self.direction, weights, self.allowed) for shapes, weights in parts]

    def _solve(self, extremes: tuple[Beta, Beta]) -> Solved:
        middle = len(self.weights) // 2
        offsets = [arb(l - middle) for l in range(len(self.weights))]
        base = Beta(*self._shapes_at(middle))
        return Solved(Betas(base, self.allowed, self.direction, offsets, self.weights, extremes))


class Mixed(_Range):
    """Beta(a, b + unit x), where x has the law of a `Measure`, over one stretch of it."""

    def __init__(self, shapes: Shapes, unit: Scalar, stretch: Stretch, allowed: arb) -> None:
        self.shapes, self.unit, self.stretch, self.allowed = shapes, unit, stretch, allowed
        self._whole = stretch.measure.total()
        self.mass = stretch.mass / self._whole
        last = None if stretch.high is None else stretch.high - stretch.measure.discrete
        self.extremes = None if last is None else self._at(last), self._at(stretch.low)

    def _at(self, x: mpq) -> Beta:
        return Beta(self.shapes[0], self.shapes[1] + self.unit * x)

    def _halve(self) -> "list[Mixed]":
        return [Mixed(self.shapes, self.unit, half, self.allowed) for half in reversed(self.stretch.halves)]

    def _solve(self, extremes: tuple[Beta, Beta]) -> Solved | None:
        stretch = self.stretch
        if not stretch.is_solvable:
            return None
        drop = float((self.mass / self.allowed).log())
        piece, (centre, radius) = stretch.piece(drop), stretch.centre_and_radius
        base, error = self._at(centre), arb(0)
        if isinstance(piece, Fitted):
            if (plan := self._interpolation(base, radius, drop)) is None:
                return None
            extremes, error = (self._at(centre + radius), self._at(centre - radius)), piece.misplaced / self._whole
            error += plan[1] * (self.mass + 2 * error)
            # The masses of the rule cancel by about 1.3 bits for each point.
            with precision(base.bits + 2 * plan[0]):
                piece = piece.rule(plan[0])
        with precision(base.bits):
            offsets, weights = [x - to_ball(centre) for x in piece.points], [w / self._whole for w in piece.masses]
        return Solved(Betas(base, self.allowed, (0, self.unit), offsets, weights, extremes), error)

    def _interpolation(self, base: Beta, radius: mpq, drop: float) -> tuple[int, arb] | None:
        """So many Chebyshev points give any value of the distribution function, as a function of x, to this error."""
        plans = []
        with precision(base.bits):
            for rho in _ELLIPSES:
                reach = to_ball(self.unit * radius) / 2
                least, height = base.b - reach * (rho + 1 / arb(rho)), reach * (rho - 1 / arb(rho))
                if least > 0:
                    largest = (log_beta(base.a, least) - log_beta(base.a, acb(least, height)).real).exp()
                    points = 2 + math.ceil((drop + float(largest.log())) / math.log(rho))
                    plans.append((points, 4 * largest / ((rho - 1) * arb(rho) ** (points - 1))))
        best = min(plans, key=lambda plan: plan[0], default=None)
        return best if best and best[0] <= 16 + 2 * drop else None


def bits_of(allowed: arb) -> int:
    """The goal for a computation that may err by this share."""
    return math.ceil(float(-allowed.log_base(2)))


@singledispatch
def concentration(prior: "Prior") -> Scalar | None:
    """theta, if the prior is of the two-parameter family."""
    return None


@singledispatch
def mass_law(prior: "Prior", n: int, j: int, shapes: Shapes, allowed: arb) -> MassLaw:
    """The law of Beta(A, B + a) after j species among n, for the shapes A > 0 and B >= 0."""
    if (theta := concentration(prior)) is None:
        raise InputError(
            f"the law of a true mass needs a built-in prior, and {prior} gives only V; ask for its mean and variance"
        )
    return Listed((shapes[0], shapes[1] + theta + j * prior.alpha), (0, 0), [arb(1)], allowed)


@singledispatch
def chance_all_seen(prior: "Prior", ar: Numeric, n: int, j: int) -> Value:
    """The probability that the population has only these j species, which is that of a = 0."""
    return ar.number(int(not prior.admits(n + 1, j + 1)))
