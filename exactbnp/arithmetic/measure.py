"""Sums and integrals of a `RisingProduct` from 0 to infinity, with every error bounded. See docs/priors.md.

The range is halved until each stretch is negligible, short enough to add up, or smooth enough for a polynomial. So the
cost follows the shape of the function, and not the size of its parameters. Searches only steer.
"""

import heapq
import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count as naturals
from random import Random

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.pieces import Fitted, Terms, sums_over_grid
from exactbnp.arithmetic.rising_products import InBalls, RisingProduct
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import LimitError

# About 1,200 digits. The time grows as the cube of the bits.
MAX_BITS = 4096
# Points lie between 2^-this and 2^this.
_MAX_EXPONENT = 8192
_MAX_STRETCHES = 50_000
_FEW_TERMS = 16
# A polynomial may reach this far towards the nearest singularity.
_REACH = 0.34
_INFINITY = arb.pos_inf()


class Measure:
    """f(x) dx on x > 0; or if `discrete`, the masses f(x) at x = 0, 1, ... below `stop`. Good to about `goal` bits."""

    def __init__(self, f: RisingProduct, discrete: bool, goal: int, stop: int | None = None) -> None:
        if goal > MAX_BITS:
            raise LimitError(f"this needs a sum over the prior to more than {MAX_BITS:,} bits; ask for fewer digits")
        self.f, self.discrete, self.goal = f, discrete, goal
        # The terms of a polynomial cancel by fewer bits than the goal.
        self.bits = 2 * goal + 32
        self.drop = (goal + 6) * math.log(2)
        # log f may vary by this much within half a stretch that has one polynomial.
        self.variation = 6 + self.drop / 10
        self.root = Stretch(self, mpq(0), None if stop is None else mpq(stop))
        self._in_balls: dict[int, InBalls] = {}
        self._stretches = 0
        sizes = [f.power, *(x for rising in f.risings for x in rising), *(f.conjugates or ())]
        self._size_bits = 2 * max(int(abs(x) // 1).bit_length() for x in sizes)
        self._base_bits = int(abs(1 / (1 - f.base)) // 1).bit_length() if f.base != 1 else 0

    @contextmanager
    def near(self, x: mpq) -> Iterator[InBalls]:
        """f, at a precision that leaves room for the cancellation among its logarithms up to x."""
        bits = self.bits + self._size_bits + self._base_bits + int(x).bit_length()
        with precision(bits := 64 * (bits // 64 + 1)):
            if bits not in self._in_balls:
                self._in_balls[bits] = InBalls(self.f)
            yield self._in_balls[bits]

    def spend(self, x: mpq) -> None:
        self._stretches += 1
        if self._stretches > _MAX_STRETCHES or max(x.numerator, x.denominator).bit_length() > _MAX_EXPONENT:
            raise LimitError("the prior spreads over too many orders of magnitude; choose less extreme parameters")

    @cached_property
    def allowed(self) -> arb:
        """The error that one stretch may have. The total is guessed from the likeliest stretch that can be solved."""
        order, waiting, stretch = naturals(), list[tuple[arb, int, Stretch]](), self.root
        while not stretch.is_solvable:
            for half in stretch.halves:
                heapq.heappush(waiting, (-half.bound(0), next(order), half))
            stretch = heapq.heappop(waiting)[2]
        return (stretch.rough_mass * (-arb(self.drop)).exp()).mid()

    def total(self) -> arb:
        return self.root.mass

    def products(self, count: int, step: int, last: arb) -> list[arb]:
        """The means of x (x + step) ... with 0, 1, ..., `count` factors, where step is 0, or -1 if `discrete`.

        `last` is about the last of them. Between the two ends a result may have fewer bits than the goal.
        """
        allowed = {0: self.allowed, count: (last * (-arb(self.drop)).exp()).mid()}
        with precision(self.bits):
            columns = [piece.products(count, step) for piece in self.root.pieces(allowed)]
            return [sum(column, arb(0)) for column in zip(*columns, strict=True)]

    def draw(self, random: Random) -> mpq:
        """A Monte Carlo draw of x: down the stretches by their masses, and then by rejection from a rectangle."""
        stretch = self.root
        while not (stretch.high and stretch.bound(0) < 4 * stretch.mass and (stretch.low or stretch.is_point)):
            first, second = stretch.halves
            share = first.mass.mid() / (first.mass.mid() + second.mass.mid())
            stretch = first if share > random.random() else second
        low, width = stretch.low, stretch.high - stretch.low
        with self.near(stretch.high) as f:
            ceiling = (stretch.bound(0) / to_ball(width)).log()
            while True:
                x = low + (random.randrange(int(width)) if self.discrete else width * mpq(random.random()))
                if ceiling - f.uncached_log(x) < random.expovariate(1):
                    return x


class Stretch:
    """low <= x < high, where None is infinity."""

    def __init__(self, measure: Measure, low: mpq, high: mpq | None) -> None:
        self.measure, self.low, self.high = measure, low, high
        self.is_point = measure.discrete and high == low + 1
        self._solved: tuple[float, Terms | Fitted] | None = None

    @cached_property
    def halves(self) -> "tuple[Stretch, Stretch]":
        """A wide stretch is cut at a power of two, and an open one so as to double the exponent."""
        low, high = self.low, self.high
        if not low:
            cut = mpq(1) if high is None or high > 1 else high * high / 2
        elif high is None:
            cut = 2 * low * low
        elif high >= 4 * low:
            cut = low * 2 ** (int(high / low).bit_length() // 2)
        else:
            cut = mpq((low + high) // 2) if self.measure.discrete else (low + high) / 2
        self.measure.spend(cut)
        return Stretch(self.measure, low, cut), Stretch(self.measure, cut, high)

    @property
    def centre_and_radius(self) -> tuple[mpq, mpq]:
        """Of its polynomial. Each whole number stands in the middle of a unit."""
        assert self.high is not None
        if not self.low:
            return mpq(0), self.high
        return (self.low + self.high - self.measure.discrete) / 2, (self.high - self.low) / 2

    @cached_property
    def _envelope(self) -> tuple[arb, arb]:
        """A bound on f, and on an open stretch or one from 0, the power of x by which f falls away from it."""
        low, high = self.low, self.high
        if not low and (high is None or (self.measure.discrete and high > 1)):
            return _INFINITY, arb(0)
        with self.measure.near(high or low) as f:
            if self.is_point:
                return f.log(low).exp(), arb(0)
            if high is None or not low:
                value, power = f.before(high) if high else f.beyond(low)
                return value.exp(), power
            return f.highest(low, high).exp(), arb(0)

    def bound(self, power: int) -> arb:
        """An exact bound on the mean of x^power, which may be infinite."""
        (highest, fall), low = self._envelope, to_ball(self.low)
        if self.high is None:
            width = self.measure.discrete + low / (fall - power - 1) if fall > power + 1 else _INFINITY
            bound = highest * width * low**power
        elif self.low or self.measure.discrete:
            bound = highest * to_ball(self.high - self.low) * to_ball(self.high) ** power
        else:
            bound = highest * to_ball(self.high) ** (power + 1) / (fall + 1) if fall > -1 else _INFINITY
        return bound.upper() if bound.is_finite() else _INFINITY

    @cached_property
    def is_listed(self) -> bool:
        return self.measure.discrete and self.high is not None and self.high - self.low <= _FEW_TERMS

    @cached_property
    def is_solvable(self) -> bool:
        measure, low, high = self.measure, self.low, self.high
        if self.is_listed:
            return True
        if high is None:
            with measure.near(low) as f:
                return measure.f.exponent is not None and to_ball(low) > f.far(measure.drop + 3 * measure.variation)
        # The power sums of a short grid cancel.
        if (measure.discrete and (not low or high - low < measure.goal // 2)) or (low and high > 2 * low):
            return False
        centre, radius = self.centre_and_radius
        with measure.near(high) as f:
            if not to_ball(radius) < _REACH * f.room(centre):
                return False
            if not low:
                return bool(f.steepest_at_zero * to_ball(high) < measure.variation)
            return all(abs(f.log(end) - f.log(centre)) < measure.variation for end in (low, high))

    @property
    def rough_mass(self) -> arb:
        """Of a stretch that is solvable."""
        if self.is_listed or self.high is None or not self.low:
            return self.piece(8).products(0, 0)[0]
        with self.measure.near(self.high) as f:
            highest = f.log(self.low).max(f.log(self.high)).max(f.log(self.centre_and_radius[0]))
            return highest.exp() * to_ball(self.high - self.low) / self.measure.variation

    @cached_property
    def mass(self) -> arb:
        measure, low, high = self.measure, self.low, self.high
        with precision(measure.bits):
            # Where f is close to a power of x, any number of octaves is a difference of two series.
            if low and high and high > 4 * low and self.bound(0) > measure.allowed:
                if measure.root.high is None and (far := Stretch(measure, low, None)).is_solvable:
                    return far.mass - Stretch(measure, high, None).mass
                if not measure.discrete and (near := Stretch(measure, mpq(0), high)).is_solvable:
                    return near.mass - Stretch(measure, mpq(0), low).mass
            return sum((piece.products(0, 0)[0] for piece in self.pieces({0: measure.allowed})), arb(0))

    def pieces(self, allowed: dict[int, arb]) -> list[Terms | Fitted]:
        """All of the stretch, with about these errors in the means of these powers of x."""
        measure, waiting = self.measure, [self]
        solved: list[tuple[Stretch, float]] = []
        negligible: list[Stretch] = []
        while waiting:
            stretch = waiting.pop()
            drop = max(_log_ratio(stretch.bound(power), error) for power, error in allowed.items())
            if drop < 0:
                negligible.append(stretch)
            elif stretch.is_solvable:
                solved.append((stretch, min(measure.drop + measure.variation, drop)))
            else:
                waiting += stretch.halves
        limits.check_work(len(solved) * piece_cost(measure.goal), "ask for fewer digits")
        return [*(stretch.piece(drop) for stretch, drop in solved), _Bounded(negligible)]  # type: ignore[list-item]

    def piece(self, drop: float) -> Terms | Fitted:
        """A solvable stretch, to about e^-drop of its mass."""
        if self._solved is None or self._solved[0] < drop:
            with self.measure.near(self.high or self.low) as f:
                self._solved = (math.inf, self._terms(f)) if self.is_listed else (drop, self._fitted(f, drop))
        return self._solved[1]

    def _terms(self, f: InBalls) -> Terms:
        assert self.high is not None
        points = range(int(self.low), int(self.high))
        return Terms(list(map(arb, points)), [f.log(mpq(x)).exp() for x in points])

    def _fitted(self, f: InBalls, drop: float) -> Fitted:
        # An error in the logarithm is multiplied by a coarse bound on f.
        finer = drop + 2 * self.measure.variation
        if self.high is None:
            return Fitted.of_logarithm(arb(0), to_ball(self.low), f.far_series(self.low, finer), drop, self._sums, True)
        centre, radius = self.centre_and_radius
        return Fitted.of_logarithm(to_ball(centre), to_ball(radius), f.series(centre, radius, finer), drop, self._sums)

    def _sums(self, first: int, last: int) -> list[arb]:
        """The means of the powers of u. The power of x at 0 or at infinity belongs to the measure."""
        powers, discrete, f = range(first, last + 1), self.measure.discrete, self.measure.f
        if self.high is None:
            start, falls = to_ball(self.low), (to_ball(-f.exponent - k) for k in powers)  # type: ignore[operator]
            return [
                arb.nan() if not c > 1 else start**c * c.zeta(start) if discrete else start / (c - 1) for c in falls
            ]
        if not self.low:
            rise = to_ball(f.power + 1)
            scale = to_ball(self.high) ** rise
            return [scale / (rise + k) for k in powers]
        if discrete:
            return sums_over_grid(int(self.high - self.low), last)[first:]
        width = to_ball(self.high - self.low)
        return [arb(0) if k % 2 else width / (k + 1) for k in powers]


class _Bounded:
    """Stretches that are too small to matter."""

    def __init__(self, stretches: list[Stretch]) -> None:
        self.stretches = stretches

    def products(self, count: int, step: int) -> list[arb]:
        finite = [each for each in self.stretches if each.high is not None]
        bounds = Terms([to_ball(each.high) for each in finite], [each.bound(0) for each in finite]).products(count, 0)
        for each in self.stretches:
            if each.high is None:
                bounds = [bound + each.bound(power) for power, bound in enumerate(bounds)]
        return [bound.union(0) for bound in bounds]


def _log_ratio(bound: arb, allowed: arb) -> float:
    if bound.is_zero():
        return -math.inf
    ratio = (bound / allowed).log()
    return float(ratio) if ratio.is_finite() else math.inf


def piece_cost(goal: int) -> float:
    """Nanoseconds for one polynomial."""
    return 10_000 * goal + goal**3 / 4
