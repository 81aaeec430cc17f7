"""Balls around a law that is too long to list, one value at a time. A family gives them with `new_species_bounds`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, cached_property, singledispatch
from itertools import accumulate, pairwise
from typing import NamedTuple

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar


class Span(NamedTuple):
    """All that lies between two balls. One ball around both would blur the end that is nearer to zero."""

    least: arb
    most: arb

    @classmethod
    def of(cls, *balls: arb) -> "Span":
        return cls(min(ball.lower() for ball in balls), max(ball.upper() for ball in balls))

    @property
    def has_one_sign(self) -> bool:
        return bool(self.least > 0 or self.most < 0)


class Bell(NamedTuple):
    weight: float
    centre: int
    spread: int


class LawBounds(ABC):
    """The law of a count K with values 0..last. It lives for one attempt at one working precision.

    A subclass gives `_mass`, `_at_most` and `guess`, which are enough for quantiles. The other methods and attributes
    say what else is proved about the law, and make shortest intervals quick.
    """

    # P(K = l) rises, then falls.
    unimodal = False
    # 1 if the probability of a new species after the draws never falls as K grows, -1 if it never rises.
    discovery_trend = 0
    # With no trend: a point within 0..last such that this probability grows with the distance of K from it.
    discovery_valley: Scalar | None = None

    def __init__(self, last: int) -> None:
        self.last = last
        self._known: Callable[[str, int], arb] = cache(lambda method, l: getattr(self, method)(l))

    @abstractmethod
    def guess(self) -> tuple[int, int]:
        """About the mean and the standard deviation. They only tell a search where to start."""

    @abstractmethod
    def _mass(self, l: int) -> arb:
        """P(K = l), for 0 <= l <= last. A search asks for it at l and l + 1 after each tail at l."""

    @abstractmethod
    def _at_most(self, l: int) -> arb:
        """P(K <= l), for 0 <= l < last."""

    def _above(self, l: int) -> arb:
        """P(K > l), for 0 <= l < last. Override it if a small one can have more digits than this."""
        return 1 - self.at_most(l)

    def _ratios(self, low: int, high: int) -> Span | None:
        """Bounds on P(K = l + 1) / P(K = l) for all low <= l < high, within 0..last. The upper may be infinite."""
        return None

    def bells(self) -> list[Bell]:
        """Normal laws whose mixture is a first picture of this one."""
        return [Bell(1, *self.guess())]

    def mass(self, l: int) -> arb:
        """P(K = l)."""
        return self._known("_mass", l) if 0 <= l <= self.last else arb(0)

    def at_most(self, l: int) -> arb:
        """P(K <= l)."""
        return self._known("_at_most", l) if 0 <= l < self.last else arb(int(l >= 0))

    def above(self, l: int) -> arb:
        """P(K > l)."""
        return self._known("_above", l) if 0 <= l < self.last else arb(int(l < 0))

    def between(self, low: int, high: int, less: mpq | int = 0) -> arb:
        """P(low <= K <= high), less a fraction. What cancels, cancels exactly."""
        (before, small_before), (through, small_through) = self.split(low - 1), self.split(high)
        return to_ball(through - before - less) + (small_through - small_before)

    def split(self, l: int) -> tuple[mpq | int, arb]:
        """P(K <= l) as a fraction plus a ball that is as small as can be."""
        return (0, self.at_most(l)) if self.at_most(l) < 0.5 else (1, -self.above(l))

    def ratio(self, l: int) -> arb:
        """P(K = l + 1) / P(K = l)."""
        return self.mass(l + 1) / self.mass(l)

    def shape(self, low: int, high: int) -> tuple[Span, Span]:
        """Bounds on P(K = l) for low <= l <= high, and on its steps between them. 0 <= low <= high."""
        if high > self.last:
            masses, steps = self.shape(low, self.last) if low <= self.last else (_ZERO, _ZERO)
            return Span(arb(0), masses.most), Span.of(*steps, arb(0), -masses.most)
        first, final = self.mass(low), self.mass(high)
        if high - low <= 1:
            return Span.of(first, final), Span.of(final - first)
        if (ratios := self._ratios(low, high)) is None or not (ratios.least > 0 and ratios.most > 0):
            most = self.between(low, high).upper()
            return Span(arb(0), most), Span(-most, most)
        if ratios.least >= 1 or ratios.most <= 1:
            masses = Span.of(first, final)
        else:
            # Either bound on the ratios confines the masses, from one end upwards and from the other downwards.
            changes = [ratio ** (high - low) for ratio in ratios if ratio.is_finite()]
            lows = [(first * changes[0]).lower(), *((final / change).lower() for change in changes[1:])]
            highs = [(final / changes[0]).upper(), *((first * change).upper() for change in changes[1:])]
            masses = Span(max(arb(0), *lows), min(arb(1), *highs))
        falls, rises = (Span.of(*(mass * (ratio.min(arb(2)) - 1) for mass in masses)) for ratio in ratios)
        return masses, Span(falls.least, rises.most if ratios.most < 2 else masses.most)


_ZERO = Span(arb(0), arb(0))


class Window(LawBounds):
    """The probabilities of first, first + 1, ... What they leave of 1 may lie anywhere else."""

    def __init__(self, last: int, first: int, masses: Sequence[arb]) -> None:
        super().__init__(last)
        self.values, self.masses = range(first, first + len(masses)), masses

    @cached_property
    def _totals(self) -> list[arb]:
        return list(accumulate(self.masses, initial=arb(0)))

    @cached_property
    def _elsewhere(self) -> arb:
        return (1 - self._totals[-1]).union(0)

    def guess(self) -> tuple[int, int]:
        return self.values[len(self.values) // 2], len(self.values) // 16

    def _mass(self, l: int) -> arb:
        return self.masses[l - self.values.start] if l in self.values else self._elsewhere

    def _at_most(self, l: int) -> arb:
        listed = self._totals[max(0, min(l + 1, self.values.stop) - self.values.start)]
        return listed if self.values.start == 0 and l in self.values else listed + self._elsewhere

    def _ratios(self, low: int, high: int) -> Span | None:
        if low not in self.values or high not in self.values:
            return None
        ratios = [b / a for a, b in pairwise(map(self._mass, range(low, high + 1)))]
        return Span.of(*ratios) if all(ratio.is_finite() for ratio in ratios) else None


class Mixed(LawBounds):
    """A mixture of laws, whose weights add up to 1.

    Between laws that lie far apart, P(K <= l) is all but a sum of weights. A level may be that very sum, so it helps
    to have the weights as `fractions` too.
    """

    def __init__(self, parts: Sequence[tuple[arb, LawBounds]], fractions: Sequence[mpq] = ()) -> None:
        super().__init__(max(law.last for _, law in parts))
        self.parts, self._fractions = parts, fractions
        # A rising trend says that V(n, j) / prod_{i<j} (n - 1 - i alpha) is log-convex in j, and sums of such are too.
        self.discovery_trend = int(all(law.discovery_trend > 0 for _, law in parts))

    def _mean(self, of: Callable[[LawBounds], arb]) -> arb:
        return sum((weight * of(law) for weight, law in self.parts), arb(0))

    def guess(self) -> tuple[int, int]:
        bells = self.bells()
        # Doubles are too coarse for the centres themselves.
        near = max(bells).centre
        shift = sum(weight * (centre - near) for weight, centre, _ in bells)
        variance = sum(weight * ((centre - near - shift) ** 2 + spread**2) for weight, centre, spread in bells)
        return near + round(shift), round(variance**0.5)

    def bells(self) -> list[Bell]:
        shown = ((float(weight), law) for weight, law in self.parts)
        return [bell._replace(weight=bell.weight * weight) for weight, law in shown for bell in law.bells()]

    def _mass(self, l: int) -> arb:
        return self._mean(lambda law: law.mass(l))

    def _at_most(self, l: int) -> arb:
        return self._mean(lambda law: law.at_most(l))

    def _above(self, l: int) -> arb:
        return self._mean(lambda law: law.above(l))

    def split(self, l: int) -> tuple[mpq | int, arb]:
        if not self._fractions:
            return super().split(l)
        whole = sum(weight * law.split(l)[0] for weight, (_, law) in zip(self._fractions, self.parts, strict=True))
        return whole, self._mean(lambda law: law.split(l)[1])

    def shape(self, low: int, high: int) -> tuple[Span, Span]:
        shapes = {law: law.shape(low, high) for _, law in self.parts}

        def mixed(which: int) -> Span:
            return Span(
                self._mean(lambda law: shapes[law][which].least), self._mean(lambda law: shapes[law][which].most)
            )

        steps = mixed(1)
        return Span.of(self.mass(low), self.mass(high)) if steps.has_one_sign else mixed(0), steps


class Reflected(LawBounds):
    """The law of last - K."""

    def __init__(self, law: LawBounds) -> None:
        super().__init__(law.last)
        self.law, self.unimodal = law, law.unimodal

    def guess(self) -> tuple[int, int]:
        centre, spread = self.law.guess()
        return self.last - centre, spread

    def bells(self) -> list[Bell]:
        return [bell._replace(centre=self.last - bell.centre) for bell in self.law.bells()]

    def _mass(self, l: int) -> arb:
        return self.law.mass(self.last - l)

    def _at_most(self, l: int) -> arb:
        return self.law.above(self.last - l - 1)

    def _above(self, l: int) -> arb:
        return self.law.at_most(self.last - l - 1)

    def split(self, l: int) -> tuple[mpq | int, arb]:
        whole, small = self.law.split(self.last - l - 1)
        return 1 - whole, -small

    def shape(self, low: int, high: int) -> tuple[Span, Span]:
        if high > self.last:
            return super().shape(low, high)
        masses, steps = self.law.shape(self.last - high, self.last - low)
        return masses, Span(-steps.most, -steps.least)


class Folded(LawBounds):
    """The law of the rank of K, when its values are taken in the order of their distance from a point, lower first."""

    def __init__(self, law: LawBounds, point: Scalar) -> None:
        super().__init__(law.last)
        self.law, self._lower = law, -int(-point // 1)
        self._starts_lower = bool(2 * point <= 2 * self._lower - 1)

    def _first(self, ranks: int) -> int:
        """The first so many ranks are the run of values that starts here."""
        from_lower = max((ranks + self._starts_lower) // 2, ranks - (self.last + 1 - self._lower))
        return max(0, self._lower - from_lower)

    def value(self, rank: int) -> int:
        first = self._first(rank + 1)
        return first if first < self._first(rank) else first + rank

    def guess(self) -> tuple[int, int]:
        centre, spread = self.law.guess()
        distance = abs(centre - self._lower)
        return min(2 * distance, distance + min(self._lower, self.last - self._lower)), spread

    def _mass(self, l: int) -> arb:
        return self.law.mass(self.value(l))

    def _at_most(self, l: int) -> arb:
        return self.law.between(self._first(l + 1), self._first(l + 1) + l)

    def _ratios(self, low: int, high: int) -> Span | None:
        # Once the lower values are used up, the ranks are the values.
        return self.law._ratios(low, high) if self._first(low) == 0 else None


@singledispatch
def new_species_bounds(prior: object, ar: Balls, n: int, j: int, m: int) -> LawBounds | None:
    """The law of the new species in m >= 1 draws after j species among n, if the family has a quick way to it.

    Its balls should be right to `ar.aim` bits; it may raise the precision within to get there. A wider
    ball is no fault, and only brings another attempt with more bits. Leave the work until a value is asked for.
    """
    return None
