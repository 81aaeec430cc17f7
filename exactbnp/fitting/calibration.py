"""The prior of a family that expects a given number of species."""

from functools import cache

from gmpy2 import mpq

from exactbnp.arithmetic.convert import count, describe, rational
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.arithmetic.protocol import Number
from exactbnp.errors import InputError
from exactbnp.families import family_named
from exactbnp.fitting.search import descent_through_zero, free_parameters, held_parameters, roundings, value_at
from exactbnp.priors.base import Prior
from exactbnp.progress import busy

# The error allowed in E[K_n], as a share of its distance from 1 or from n, whichever is less.
_TOLERANCE = mpq(1, 10**7)


@busy()
def calibrate(family: type[Prior] | str, n: Number, expected_species: Number, **fixed: Number) -> Prior:
    """The prior of a family that expects a given number of species among n individuals.

    Parameters
    ----------
    family : class or str
        Such as `PitmanYor` or "ngg".
    n : int
    expected_species : number
        Strictly between 1 and n.
    **fixed
        All parameters but one, by name.

    Returns
    -------
    Prior
        Its free parameter is a short exact decimal, found numerically. Its mean is right to seven digits.

    Raises
    ------
    InputError
        If two parameters are free, or the family cannot reach the target.

    Examples
    --------
    >>> import exactbnp as eb
    >>> prior = eb.calibrate(eb.PitmanYor, 50, 25, alpha="1/4")
    >>> print(round(float(prior.theta), 3), prior.expected_species(50, digits=6))
    12.216 25.0000
    """
    described, size, target = family_named(family), count(n, "n", 2), rational(expected_species, "expected_species")
    if not 1 < target < size:
        raise InputError(f"expected_species = {describe(expected_species)} must lie strictly between 1 and n = {size}")
    known, title = held_parameters(described, fixed, size), described.make.__name__
    name, *others = free_parameters(described, known)
    if others:
        raise InputError(f"one mean settles only one parameter of {title}; fix {name} or {others[0]}")
    if described.parameters[name].whole:
        raise InputError(f"{name} is a whole number, which cannot be tuned to a mean; fix it, and leave out another")
    allowed, room = described.parameters[name].given(known), min(target - 1, size - target)
    digits = 12 + len(str(target // room))
    known |= described.checked(fixed)

    @cache
    def excess(value: mpq) -> mpq:
        mean = described.make(**known, **{name: value}).expected_species(size, digits=digits)
        assert isinstance(mean, Enclosure)
        return mean.lower - target

    def settled(value: mpq) -> bool:
        return bool(abs(excess(value)) <= _TOLERANCE * room)

    adds_species = excess(value_at(allowed, 1)) >= excess(value_at(allowed, 0))

    def shortfall(position: float) -> float:
        """Falls as the position rises."""
        gap = excess(value_at(allowed, position)) / room
        return 0.0 if abs(gap) < _TOLERANCE / 100 else float(-gap if adds_species else gap)

    if allowed.closed and settled(allowed.low):
        return described.make(**known, **{name: allowed.low})
    found = value_at(allowed, descent_through_zero(shortfall))
    if not settled(found):
        held = "".join(f" with {other} = {describe(value)}" for other, value in known.items())
        raise InputError(
            f"found no {name} that gives {title}{held} a mean of {describe(expected_species)} species "
            f"among {size}; the nearest is {float(excess(found) + target):.7g}"
        )
    return described.make(**known, **{name: next(filter(settled, roundings(allowed, found)))})
