"""Quantiles and shortest intervals, searched for among bounds on a law. Guesses steer, and certainties decide."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import to_ball
from exactbnp.errors import LimitError
from exactbnp.posterior import steering
from exactbnp.posterior.law_bounds import LawBounds, Reflected, Span, Window
from exactbnp.posterior.listed_law import ListedLaw

_MAX_STRETCHES = 5000


class Rule(NamedTuple):
    """What is asked of a law: its quantiles at some levels, or its shortest interval at one."""

    levels: tuple[mpq, ...]
    shortest: bool = False

    def bits_needed(self, law: LawBounds) -> int:
        """Those that nearly always tell neighbours apart. Around its peak a law is flat, so that takes up to twice."""
        spread = law.guess()[1].bit_length()
        return spread + 12 + (min(spread, int(1 / self.levels[0]).bit_length()) if self.shortest else 0)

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
            return tuple(_quantile(law, level, steering.first_quantile(law, level)) for level in self.levels)
        except _TooCloseError:
            return None


class _TooCloseError(Exception):
    """A comparison needs more bits."""


def _not_negative(margin: arb) -> bool:
    if margin >= 0 or margin < 0:
        return bool(margin >= 0)
    raise _TooCloseError


def _quantile(law: LawBounds, level: mpq, start: int, holds: Callable[[arb], bool] = _not_negative) -> int:
    """The least l with P(K <= l) >= level."""
    goal = steering.log_odds(level)

    def reaches(l: int) -> tuple[bool, float]:
        return holds(law.between(0, l, less=level)), steering.to_quantile(law, l, goal)

    return steering.least(reaches, 0, law.last, start, steering.stride(law))


def _seems_not_negative(margin: arb) -> bool:
    return bool(margin.mid() >= 0)


class _Intervals:
    """Runs of consecutive values, each given by its start and its width, against one level."""

    def __init__(self, law: LawBounds, level: mpq) -> None:
        self.law, self.level, self._strides = law, level, {-1: 1, 1: 1}

    def shortest(self, ties: bool) -> tuple[int, int]:
        """The fewest consecutive values that reach the level; of those the likeliest, then the first."""
        runs = (self._run_from(*guess) for guess in steering.first_intervals(self.law, self.level))
        start, width = self._improved(*min(runs, key=lambda run: run[1]))
        while width > 1 and (narrower := self._reaching(self._climb(start, width - 1), width - 1)):
            start, width = self._improved(max(narrower, key=lambda x: self._excess(x, width - 1).mid()), width - 1)
        masses = {start: self._excess(start, width) for start in self._reaching(start, width)}
        best = [start for start, mass in masses.items() if not any(mass < other for other in masses.values())]
        if not best or (len(best) > 1 and not ties):
            raise _TooCloseError
        return min(best), min(best) + width - 1

    def _excess(self, start: int, width: int) -> arb:
        """The probability of the run, less the level."""
        return self.law.between(start, start + width - 1, less=self.level)

    def _gain(self, start: int, width: int) -> arb:
        """What the run gains by moving up one."""
        return self.law.mass(start + width) - self.law.mass(start)

    # Guesses, from the middles of the balls.

    def _run_from(self, below: mpq, low: int, high: int) -> tuple[int, int]:
        """A run that reaches the level and has at most so much below it. Its ends may be near `low` and `high`."""
        start = _quantile(self.law, below, low, _seems_not_negative)
        return start, self._width_from(self.law, start, high, self.law.last)

    def _width_from(self, law: LawBounds, start: int, guess: int, most: int) -> int:
        def reaches(end: int) -> tuple[bool, float]:
            lacking = -law.between(start, end, less=self.level)
            goal = ((law.at_most(start - 1) + to_ball(self.level)) / (law.above(end) - lacking)).log()
            return _seems_not_negative(-lacking), steering.to_quantile(law, end, goal)

        return steering.least(reaches, start, most, guess, steering.stride(law)) - start + 1

    def _improved(self, start: int, width: int) -> tuple[int, int]:
        """Move the run to where it is likeliest, and trim its less likely end, for as long as that narrows it."""
        law = self.law
        while True:
            start = self._climb(start, width)
            end = start + width - 1
            if law.mass(start).mid() >= law.mass(end).mid():
                trimmed = self._width_from(law, start, end, end)
            else:
                trimmed = self._width_from(Reflected(law), law.last - end, law.last - start, law.last - start)
                start = end + 1 - trimmed
            if trimmed == width:
                self._strides = self._room_to_move(start, end)
                return start, width
            width = trimmed

    def _room_to_move(self, start: int, end: int) -> dict[int, int]:
        """About how far down and up the run can move before one tail alone leaves it short of the level."""
        odds = steering.log_odds(min(mpq(3, 2) * (1 - self.level), 1 - self.level / 2))
        moves = {-1: steering.to_quantile(self.law, end, -odds), 1: steering.to_quantile(self.law, start, odds)}
        return {side: round(min((end - start) / 2, abs(move))) + 1 for side, move in moves.items()}

    def _climb(self, start: int, width: int) -> int:
        """The start of a run that no step to either side improves, unless the one found is worse than this."""
        law = self.law

        def falls(start: int) -> tuple[bool, float]:
            gain = (law.mass(start + width).mid() / law.mass(start).mid()).log()
            bend = steering.growth(law, start) - steering.growth(law, start + width)
            return not gain.mid() > 0, float(gain / bend) if bend > 0 else math.nan

        found = steering.least(falls, 0, law.last + 1 - width, start, steering.stride(law))
        return start if self._excess(start, width) > self._excess(found, width) else found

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
        final = self.law.last + 1 - width
        stretches = [(-1, near - 1), (near, final), (near - 1, near)]
        for _ in range(_MAX_STRETCHES):
            if not stretches:
                return
            low, high = stretches.pop()
            if high <= low or self._excess(low + 1, high - low - 1 + width) < 0:
                continue
            if high == low + 1:
                if not (self._gain(low, width) < 0 or self._gain(high, width) > 0):
                    yield high
            elif (cut := self._cut(low, high, near, width)) is not None:
                stretches += [(low, cut), (cut, high)]
        raise LimitError("the law is too flat or uneven to find its shortest interval; ask for equal tails")

    def _cut(self, low: int, high: int, near: int, width: int) -> int | None:
        """Where to cut a stretch that may have a peak."""
        side = 1 if low >= near else -1
        closest, furthest = sorted((abs(low - near), abs(high - near)))
        # Far stretches are mostly dropped for their mass, which is cheaper to bound than their shape.
        if (cut := 2 * closest + self._strides[side]) < min(furthest, 4 * self._strides[side]):
            return near + side * cut
        if low < 0:
            return 0
        if self._has_no_peak(low, high, width):
            return None
        feet = (x for _, mid, spread in self.law.bells() for x in (mid - 4 * spread - width, mid + 4 * spread))
        if (foot := next((x for x in feet if low < x < high), None)) is not None:
            return foot
        return near + side * math.isqrt(closest * furthest) if furthest > 16 * closest > 16 else (low + high) // 2

    def _has_no_peak(self, low: int, high: int, width: int) -> bool:
        (lost, _), (won, _) = self.law.shape(low, high), self.law.shape(low + width, high + width)
        if Span(won.least - lost.most, won.most - lost.least).has_one_sign:
            return True
        masses, steps = self.law.shape(low, high + width)
        return steps.has_one_sign or bool(masses.most * width < to_ball(self.level))
