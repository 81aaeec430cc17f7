"""The prior of a family that expects a given number of species."""

from functools import cache
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import count, describe, rational
from exactbnp.errors import InputError
from exactbnp.fitting.families import family_of
from exactbnp.fitting.search import descent_through_zero
from exactbnp.priors.base import Prior
from exactbnp.progress import busy

# The error allowed in E[K_n], as a share of its distance from 1 or from n, whichever is less.
_TOLERANCE = mpq(1, 10**7)


@busy()
def calibrate(family: type[Prior], n: Any, expected_species: Any, **fixed: Any) -> Any:
    """The prior whose mean number of species among n individuals is `expected_species`, to seven digits.

    Hold all parameters but one, by name. That one comes back as a short exact decimal.
    """
    described, size, target = family_of(family), count(n, "n", 2), rational(expected_species, "expected_species")
    if not 1 < target < size:
        raise InputError(f"expected_species = {describe(expected_species)} must lie strictly between 1 and n = {size}")
    known = described.checked(fixed)
    name, *others = described.free(known)
    if others:
        raise InputError(f"one mean settles only one parameter of {family.__name__}; fix {name} or {others[0]}")
    allowed, room = described.ranges[name](known), min(target - 1, size - target)
    digits = 12 + len(str(target // room))

    @cache
    def excess(value: mpq) -> mpq:
        return described.make(**known, **{name: value}).expected_species(size, digits=digits).lower - target

    def settled(value: mpq) -> bool:
        return bool(abs(excess(value)) <= _TOLERANCE * room)

    def shortfall(position: float) -> float:
        """Falls as the position rises. Every parameter but Gnedin's gamma adds species."""
        gap = excess(allowed.at(position)) / room
        return 0.0 if abs(gap) < _TOLERANCE / 100 else float(gap if name == "gamma" else -gap)

    if allowed.closed and settled(allowed.low):
        return described.make(**known, **{name: allowed.low})
    found = allowed.at(descent_through_zero(shortfall))
    if not settled(found):
        held = "".join(f" with {other} = {describe(value)}" for other, value in known.items())
        raise InputError(
            f"found no {name} that gives {family.__name__}{held} a mean of {describe(expected_species)} species "
            f"among {size}; the nearest is {float(excess(found) + target):.7g}"
        )
    return described.make(**known, **{name: next(filter(settled, allowed.roundings(found)))})
