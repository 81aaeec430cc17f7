"""Guesses that steer a search of a law. They use the middles of balls, and nothing that is returned rests on them."""

import math
from collections.abc import Callable
from statistics import NormalDist

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import to_ball
from exactbnp.posterior.law_bounds import Bell, LawBounds

_FAR = 1e40
_NEWTON_STEPS = 12


def least(test: Callable[[int], tuple[bool, float]], low: int, high: int, start: int, stride: int) -> int:
    """The least x in low..high that passes. `high` does, and `test` also guesses how far the change is from x.

    `stride` is a fair first step, should the guesses fail.
    """
    x, ends, moves, guesses = start, (low, high), [math.inf] * 3, 2 * _NEWTON_STEPS
    while low < high:
        x = min(max(x, low), high - 1)
        passes, distance = test(x)
        low, high = (low, x) if passes else (x + 1, high)
        guess = x + math.ceil(distance) if 0 < abs(distance) < _FAR else low - 2
        # So many guesses are followed, as long as they shrink fast. Other steps grow or halve the range.
        if guesses and low - 1 <= guess <= high + 1 and 10 * max(abs(guess - x), 1) < moves[-3]:
            guesses -= 1
        else:
            middle, is_first = _middle(low, high, ends), math.isinf(moves[-1])
            stride = 8 * (stride if is_first else max(stride, int(moves[-1])))
            if (low if passes else high) not in ends:
                guess = middle
            elif stride < abs(middle - x):
                guess = x - stride if passes else x + stride
            else:
                # A law may pile up at or near an end.
                guess = middle if is_first else low if passes else high - math.isqrt(high - x)
        moves.append(abs(guess - x))
        x = guess
    return low


def _middle(low: int, high: int, ends: tuple[int, int]) -> int:
    """Halfway, but on a scale of powers where the range comes close to one of its first ends."""
    for end, sign in zip(ends, (1, -1), strict=True):
        near, far = sorted((abs(low - end) + 1, abs(high - end) + 1))
        if far > 16 * near > 16 and far < (ends[1] - ends[0]) / 4:
            return end + sign * math.isqrt(near * far)
    return (low + high) // 2


def stride(law: LawBounds) -> int:
    return min(bell.spread for bell in law.bells()) // 4 + 1


def growth(law: LawBounds, l: int) -> arb:
    """About the slope of log P(K = l)."""
    l = min(l, law.last - 1)
    return (law.mass(l + 1).mid() / law.mass(l).mid()).log().mid()


def log_odds(level: mpq) -> arb:
    return to_ball(level / (1 - level)).log()


def to_odds(goal: arb, inside: arb, outside: arb, mass: arb, growth: arb) -> float:
    """How many more values bring log(inside / outside) to the goal, if the next has this mass and its log this slope.

    The log odds are taken for a + b log(1 + c x), which suits the middle of a law and a tail like a power. Far out
    in a thin tail, that is the form of their own logarithm.
    """
    inside, outside, mass = inside.mid(), outside.mid(), mass.mid()
    odds, slope = (inside / outside).log(), mass / (inside * outside)
    gap, curve = goal - odds, growth - slope * (outside - inside)
    nearer = (goal * odds.sgn()).max(arb(2))
    if abs(odds) > 3 * nearer and curve * odds > 0:
        gap, slope, curve = (nearer / abs(odds)).log(), slope / odds, curve - slope / odds
    bend = float(-gap / slope * curve)
    return float(gap / slope) * (math.expm1(min(bend, 20)) / bend if bend else 1)


def to_quantile(law: LawBounds, l: int, goal: arb) -> float:
    """How far from l the distribution function has these log odds."""
    return to_odds(goal, law.at_most(l), law.above(l), _density(law, l), growth(law, l))


def _density(law: LawBounds, l: int) -> arb:
    """Between l and l + 1."""
    return (law.mass(l).mid() * law.mass(l + 1).mid()).sqrt()


def _bell_quantile(bells: list[Bell], below: float, above: float) -> int:
    tail, side = max(min(below, above), 1e-300), 1 if below < above else -1
    deviate = side * NormalDist().inv_cdf(tail)
    each = [centre + round(spread * deviate) for _, centre, spread in bells]
    low, high, fine = min(each), max(each), 1 + min(spread for _, _, spread in bells) // 1000
    while high - low > fine:
        x = (low + high) // 2
        beyond = sum(w * math.erfc(side * (centre - x - 0.5) / (spread + 0.1) / 2**0.5) for w, centre, spread in bells)
        low, high = (low, x) if (beyond / 2 > tail) == (side > 0) else (x, high)
    return high


def first_quantile(law: LawBounds, level: mpq) -> int:
    return _within(law, law.guess()[0], _bell_quantile(law.bells(), float(level), float(1 - level)))


def _within(law: LawBounds, start: int, goal: int) -> int:
    """The goal, or halfway from `start` to the end that it overshoots."""
    if -1 < goal < law.last:
        return goal
    return min(max((start + (law.last if goal > 0 else 0)) // 2, 0), law.last - 1)


def first_intervals(law: LawBounds, level: mpq) -> list[tuple[mpq, int, int]]:
    """About the shortest interval, as the probability below it and its ends, by Newton's method on both at once.

    What the level leaves is split between the two tails with log odds `split`, until both ends are equally likely.
    Where that does not settle, the first guess is given too.
    """
    bells, inside, rest = law.bells(), to_ball(level), to_ball(1 - level)

    def tails(split: arb) -> list[tuple[arb, arb]]:
        """The probabilities below and above each end."""
        lower, upper = rest / (1 + (-split).exp()), rest / (1 + split.exp())
        return [(lower, upper + inside), (lower + inside, upper)]

    def bell_ends(split: arb) -> list[int]:
        return [_bell_quantile(bells, float(below), float(above)) for below, above in tails(split)]

    def guess(split: arb, low: int, high: int) -> tuple[mpq, int, int]:
        return (1 - level) / (1 + mpq(math.exp(max(-300, min(-float(split), 300))))), low, high

    splits = [arb(0)] if len(bells) == 1 else [arb(step) / 2 for step in range(-6, 7)]
    split, ends = min(((split, bell_ends(split)) for split in splits), key=lambda each: each[1][1] - each[1][0])
    low, high = (_within(law, law.guess()[0], end) for end in ends)
    first, longest, last_step = guess(split, low, high), 1.0, 0.0
    for _ in range(_NEWTON_STEPS if law.last > 2 else 0):
        low = min(low, law.last - 2)
        high = max(high, low + 1)
        (lower, _), (_, upper) = wanted = tails(split)
        # At each end, the log of the mass is taken for a straight line in the log odds.
        excess, slope = arb(0), arb(0)
        for sign, l, (below, above) in zip((1, -1), (low, high), wanted, strict=True):
            at_most, beyond, density = law.at_most(l).mid(), law.above(l).mid(), _density(law, l)
            rate = growth(law, l) * at_most * beyond / density
            excess += sign * (density.log() + rate * (below / above * beyond / at_most).log())
            slope += sign * rate * lower * upper / (rest * below * above)
        step = float(-excess / slope) if slope.mid() > 0 else math.copysign(math.inf, -float(excess))
        if not abs(step) <= longest:
            longest = min(32, longest * (2 if step * last_step > 0 else 0.5 if last_step else 1))
            step = math.copysign(longest, step)
        split, last_step = (split + step).mid(), step
        goals = [(below / above).log() for below, above in tails(split)]
        moves = [to_quantile(law, l, goal) for l, goal in zip((low, high), goals, strict=True)]
        if sum(map(abs, moves)) < 2:
            return [guess(split, low, high)]
        if not all(map(math.isfinite, moves)):
            break
        at_edge = (low == 0 and moves[0] < 0) or (high == law.last - 1 and moves[1] > 0)
        # The longer both ends have moved one way, the closer they may come to an edge in one step.
        near = 4 ** math.ceil(longest)
        low, high = (
            min(max(l + round(move), l // near), law.last - 1 - (law.last - 1 - l) // near)
            for l, move in zip((low, high), moves, strict=True)
        )
        if at_edge:
            break
    return [guess(split, low, high)] if law.unimodal else [first, guess(split, low, high)]
