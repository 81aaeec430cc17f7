"""One-dimensional search. Importing scipy.optimize would take several times as long as a whole fit."""

import math
from collections.abc import Callable, Iterator, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context

from gmpy2 import mpq

from exactbnp.arithmetic.certify import nearly
from exactbnp.arithmetic.convert import rational
from exactbnp.errors import InputError
from exactbnp.families import Family, Point, Range

# A search comes no nearer than e^-200 to an end of its range, and goes no further than e^200.
REACH = 200.0
_TOLERANCE = 1e-12
# A likelihood can be level far out, so a longer step could pass its maximum and find no slope to come back by.
_LONGEST_STEP = 8.0
_MAX_FIGURES = 100


def free_parameters(family: Family, known: Point) -> list[str]:
    return [name for name in family.parameters if name not in known]


def held_parameters(family: Family, held: Mapping[str, object], n: int) -> dict[str, mpq]:
    """The parameters to hold, which leave one or more to be found from n individuals.

    They are fractions, for a search. One such as 1/pi is only nearly itself, so make the answer from what was given.
    """
    point = family.checked(held) or family.defaults
    for name, each in reversed(list(family.parameters.items())):
        if (
            each.held
            and name not in point
            and len(point) + 1 < len(family.parameters)
            and each.held(n) in each.given(point)
        ):
            point[name] = mpq(each.held(n))
    if not free_parameters(family, point):
        raise InputError(f"every parameter of {family.make.__name__} is fixed; leave one out, to be found")
    return {name: rational(nearly(value), name) for name, value in point.items()}


def value_at(allowed: Range, position: float) -> mpq:
    """Maps the real line onto the range, so that a float resolves both ends."""
    low, high, odds = allowed.low, allowed.high, mpq(math.exp(position))
    if low is None:
        return odds - 1 / odds if high is None else high - 1 / odds
    return low + (odds if high is None else (high - low) * odds / (1 + odds))


def scale_at(allowed: Range, value: mpq) -> mpq:
    """The derivative of `value_at` where it gives this value: about the distance to the nearer end."""
    distances = [abs(value - end) for end in (allowed.low, allowed.high) if end is not None]
    if not distances or value == allowed.low:
        return 1 + abs(value)
    return distances[0] if len(distances) == 1 else math.prod(distances) / sum(distances)


def roundings(allowed: Range, value: mpq) -> Iterator[mpq]:
    """Decimals in the range with more and more figures, and at last the value itself."""
    for figures in range(1, _MAX_FIGURES):
        # The nearest decimal, or if that is outside the range, the next one on the other side.
        for rounding in (ROUND_HALF_EVEN, ROUND_FLOOR, ROUND_CEILING):
            decimal = Context(figures, rounding).divide(int(value.numerator), int(value.denominator))
            if (rounded := mpq(*decimal.as_integer_ratio())) in allowed:
                yield rounded
                break
    yield value


def descent_through_zero(f: Callable[[float], float], start: float = 0.0, step: float = 1.0) -> float:
    """Where f falls from positive to negative, or -REACH or REACH if it has one sign all the way there."""
    a, fa = start, f(start)
    step = math.copysign(step, fa)
    while fa != 0:
        b = max(-REACH, min(REACH, a + step))
        if b == a:
            return a
        fb = f(b)
        if fb == 0 or (fb > 0) != (fa > 0):
            return _root_between(f, a, fa, b, fb)
        a, fa, step = b, fb, math.copysign(min(4 * abs(step), _LONGEST_STEP), step)
    return a


def _root_between(f: Callable[[float], float], a: float, fa: float, b: float, fb: float) -> float:
    """Chandrupatla's method: inverse quadratic interpolation where it is monotone, and otherwise bisection."""
    share = 0.5
    while fa != 0 and fb != 0 and abs(b - a) > 2 * _TOLERANCE:
        margin = _TOLERANCE / abs(b - a)
        x = a + min(1 - margin, max(margin, share)) * (b - a)
        fx = f(x)
        if (fx > 0) == (fa > 0):
            c, fc = a, fa
        else:
            c, fc, b, fb = b, fb, a, fa
        a, fa = x, fx
        xi, phi = (a - b) / (c - b), (fa - fb) / (fc - fb)
        share = 0.5
        if phi * phi < xi and (1 - phi) ** 2 < 1 - xi:
            share = fa / (fb - fa) * fc / (fb - fc) + (c - a) / (b - a) * fa / (fc - fa) * fb / (fc - fb)
    return a if abs(fa) < abs(fb) else b
