"""Quantiles and shortest intervals, searched for among bounds on a law. Guesses steer, and certainties decide."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from statistics import NormalDist
from typing import NamedTuple

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import to_ball
from exactbnp.errors import LimitError
from exactbnp.posterior.law_bounds import LawBounds, Span, Window
from exactbnp.posterior.listed_law import ListedLaw

# After so many of Newton's steps, every other step halves the range.
_NEWTON_STEPS = 10
_MAX_STRETCHES = 5000


class Rule(NamedTuple):
    """What is asked of a law: its quantiles at some levels, or its shortest interval at one."""

    levels: tuple[mpq, ...]
    shortest: bool = False

    def read(self, law: ListedLaw) -> tuple[int, ...] | None:
        return law.shortest(*self.levels) if self.shortest else law.quantiles(*self.levels)

    def search(self, ar: Balls, law: LawBounds, ties: bool = False) -> tuple[int, ...] | None:
        """None if the balls are too wide. With `ties`, intervals that they cannot tell apart count as tied."""
        if isinstance(law, Window):
            listed = ListedLaw.of(ar, law.values, law.masses)
            if (found := self.read(listed) if listed else None) is not None:
                return found
        try:
            if self.shortest:
                return _Intervals(law, *self.levels).shortest(ties)
            return tuple(_quantile(law, level) for level in self.levels)
        except _TooCloseError:
            return None


class _TooCloseError(Exception):
    """A comparison needs more bits."""


def _not_negative(margin: arb) -> bool:
    if margin >= 0 or margin < 0:
        return bool(margin >= 0)
    raise _TooCloseError


def _least(test: Callable[[int], tuple[bool, float]], low: int, high: int, start: int) -> int:
    """The least x in low..high that passes. `high` does, and `test` also guesses how far the change is from x."""
    x, ends = start, (low, high)
    for step in count():
        if low == high:
            break
        x = min(max(x, low), high - 1)
        passes, distance = test(x)
        low, high = (low, x) if passes else (x + 1, high)
        x = low - 2 if math.isnan(distance) else x + math.ceil(max(-1e40, min(distance, 1e40)))
        # A law may pile up at an end, so an overshoot is worth following until that end has been tried.
        plausible = low - 1 <= x <= high + 1 or (not math.isnan(distance) and (low if x < low else high) in ends)
        if not plausible or (step >= _NEWTON_STEPS and step % 2):
            x = _middle(low, high, ends)
    return low


def _middle(low: int, high: int, ends: tuple[int, int]) -> int:
    """Halfway, but on a scale of powers where the range is close to one of its first ends."""
    for end, sign in zip(ends, (1, -1), strict=True):
        near, far = sorted((abs(low - end) + 1, abs(high - end) + 1))
        if far > 16 * near > 16 or (near == 1 and 16 < far < (ends[1] - ends[0]) / 16):
            return end + sign * math.isqrt(near * far)
    return (low + high) // 2


def _normal_quantile(level: mpq) -> float:
    deviate = NormalDist().inv_cdf(max(float(min(level, 1 - level)), 1e-300))
    return deviate if 2 * level <= 1 else -deviate


def _to_odds(level: mpq, inside: arb, outside: arb, mass: arb, growth: arb) -> float:
    """How many values more bring `inside` to the level, if the next has this mass and its logarithm this slope.

    The log odds are taken for a logarithm, a + b log(1 + c x), which suits both a bell and a tail like a power.
    """
    inside, outside, mass = inside.mid(), outside.mid(), mass.mid()
    slope = mass / (inside * outside)
    straight = (to_ball(level / (1 - level)) * outside / inside).log() / slope
    bend = float(straight * (slope * (outside - inside) - growth))
    return float(straight) * (math.expm1(min(bend, 20)) / bend if bend else 1)


def _growth(law: LawBounds, l: int) -> arb:
    """About the slope of log P(K = l)."""
    l = min(l, law.last - 1)
    return (law.mass(l + 1).mid() / law.mass(l).mid()).log().mid()


def _quantile(law: LawBounds, level: mpq) -> int:
    """The least l with P(K <= l) >= level."""

    def reaches(l: int) -> tuple[bool, float]:
        below, above = law.at_most(l), law.above(l)
        passes = _not_negative(below - to_ball(level) if 2 * level <= 1 else to_ball(1 - level) - above)
        mass = law.mass(l) if passes else law.mass(l + 1)
        return passes, _to_odds(level, below, above, mass, _growth(law, l))

    centre, spread = law.guess()
    return _least(reaches, 0, law.last, centre + round(spread * _normal_quantile(level)))


class _Intervals:
    """Runs of consecutive values, each given by its start and its width, against one level."""

    def __init__(self, law: LawBounds, level: mpq) -> None:
        self.law, self.level = law, level

    def shortest(self, ties: bool) -> tuple[int, int]:
        """The fewest consecutive values that reach the level; of those the likeliest, then the first."""
        centre, spread = self.law.guess()
        width = min(1 + round(2 * spread * _normal_quantile((1 + self.level) / 2)), self.law.last + 1)
        start, width = self._locally_shortest(centre - width // 2, width, 0, self.law.last + 1)
        while width > 1 and (narrower := self._reaching(self._climb(start, width - 1), width - 1)):
            start, width = self._locally_shortest(narrower[0], width - 2, narrower[0], width - 1)
        masses = {start: self._excess(start, width) for start in self._reaching(start, width)}
        best = [start for start, mass in masses.items() if not any(mass < other for other in masses.values())]
        if not best or (len(best) > 1 and not ties):
            raise _TooCloseError
        return min(best), min(best) + width - 1

    def _excess(self, start: int, width: int) -> arb:
        """The probability of the run, less the level."""
        if 2 * self.level <= 1:
            return self.law.between(start, start + width - 1) - to_ball(self.level)
        return to_ball(1 - self.level) - self._outside(start, width)

    def _outside(self, start: int, width: int) -> arb:
        return self.law.at_most(start - 1) + self.law.above(start + width - 1)

    def _gain(self, start: int, width: int) -> arb:
        """What the run gains by moving up one."""
        return self.law.mass(start + width) - self.law.mass(start)

    # Guesses, from the middles of the balls.

    def _climb(self, start: int, width: int) -> int:
        """The start of a run that no step to either side improves."""
        law = self.law

        def falls(start: int) -> tuple[bool, float]:
            gain = (law.mass(start + width).mid() / law.mass(start).mid()).log()
            bend = _growth(law, start) - _growth(law, start + width)
            return not gain.mid() > 0, float(gain / bend) if bend > 0 else math.nan

        return _least(falls, 0, law.last + 1 - width, start)

    def _locally_shortest(self, start: int, width: int, wide_start: int, wide: int) -> tuple[int, int]:
        """A run that reaches the level while none just narrower beside it does. The wide run is known to reach it."""
        law, starts = self.law, {wide: wide_start}
        start, width = self._approach(start, max(1, min(width, wide)), wide)
        tried, share = width, 0.5

        def reaches(width: int) -> tuple[bool, float]:
            nonlocal start, tried, share
            start = starts[width] = self._climb(start - round(share * (width - tried)), width)
            end, tried = start + width - 1, width
            share, growth = self._widening(start, end)
            mass = law.mass(end).mid() * (1 - share) + law.mass(start).mid() * share
            distance = _to_odds(self.level, law.between(start, end), self._outside(start, width), mass, growth)
            return bool(self._excess(start, width).mid() >= 0), distance

        width = _least(reaches, 1, wide, width)
        return starts[width], width

    def _widening(self, start: int, end: int) -> tuple[float, arb]:
        """As a best run widens: the share that goes to its lower end, and the slope of the log mass at both ends."""
        up, down = _growth(self.law, start), _growth(self.law, end)
        if start == 0 or end == self.law.last:
            return (0, down) if start == 0 else (1, -up)
        return (float(down / (down - up)), up * down / (up - down)) if up > 0 > down else (0.5, arb(0))

    def _approach(self, start: int, width: int, wide: int) -> tuple[int, int]:
        """Newton's method on both ends at once, for as long as they stay on the two sides of a peak."""
        law = self.law
        for _ in range(_NEWTON_STEPS):
            end = start + width - 1
            if not (0 < start < end < law.last and (up := _growth(law, start)) > 0 > (down := _growth(law, end))):
                break
            first, final = law.mass(start).mid(), law.mass(end).mid()
            share, growth = self._widening(start, end)
            shift = (final / first).log() / (up - down)
            gained = shift * (final - first) / 2
            inside, outside = law.between(start, end) + gained, self._outside(start, width) - gained
            wider = _to_odds(self.level, inside, outside, first * (up * shift).exp(), growth)
            move = float(shift) - share * wider
            if not 1 < abs(wider) + abs(move) < math.inf:
                break
            # No step goes more than most of the way to an edge.
            room = min(start / max(-move, 1), (law.last - end) / max(move + wider, 1), width / max(-wider, 1))
            damping = min(1, 0.9 * room)
            start, width = start + round(damping * move), max(1, min(width + round(damping * wider), wide))
        return start, width

    # Proofs.

    def _reaching(self, near: int, width: int) -> list[int]:
        """The starts of runs that reach the level. If any run does, the likeliest of all are among them."""
        starts = self._peak(near, width) if self.law.unimodal else self._peaks(near, width)
        return [start for start in starts if _not_negative(self._excess(start, width))]

    def _peak(self, near: int, width: int) -> range:
        """Under a unimodal law the gain changes sign once, so the best runs lie between a gain and a loss."""
        low = high = near
        for _ in range(3):
            low -= not (low == 0 or self._gain(low - 1, width) > 0)
            high += not (high + width > self.law.last or self._gain(high, width) < 0)
        if high - low > 2:
            raise _TooCloseError
        return range(low, high + 1)

    def _peaks(self, near: int, width: int) -> Iterator[int]:
        """The starts that no neighbour beats, but for those of runs that certainly miss the level.

        A stretch stands for the starts low + 1..high. It is dropped if the gain keeps one sign on low..high.
        """
        final, scale = self.law.last + 1 - width, min(width, self.law.guess()[1]) // 2 + 1
        stretches = [(-1, 0), (0, near - 1), (near, final), *([(near - 1, near)] if near else [])]
        for _ in range(_MAX_STRETCHES):
            if not stretches:
                return
            low, high = stretches.pop()
            if high <= low or self._excess(low + 1, high - low - 1 + width) < 0:
                continue
            if high == low + 1:
                if not (self._gain(low, width) < 0 or self._gain(high, width) > 0):
                    yield high
            elif not self._gain_has_one_sign(low, high, width):
                # Cut in steps that double away from `near`, since the far stretches are dropped for their mass.
                cut = (low + high) // 2
                cut = min(cut, 2 * low - near + scale) if low >= near else max(cut, 2 * high - near - scale)
                stretches += [(low, cut), (cut, high)]
        raise LimitError("the law is too flat or uneven to find its shortest interval; ask for equal tails")

    def _gain_has_one_sign(self, low: int, high: int, width: int) -> bool:
        (lost, _), (won, _) = self.law.shape(low, high), self.law.shape(low + width, high + width)
        if Span(won.least - lost.most, won.most - lost.least).has_one_sign:
            return True
        return self.law.shape(low, high + width)[1].has_one_sign
