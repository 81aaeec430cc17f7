"""Checks of the options that several estimators share."""

from collections.abc import Iterable
from dataclasses import dataclass

from gmpy2 import mpq

from exactbnp.arithmetic.convert import count, describe, rational, whole_number
from exactbnp.errors import InputError, LimitError
from exactbnp.names import known_name
from exactbnp.sample import Sample

_PRIOR_NAMES = {"rissanen": "Rissanen", "inverse": "1/N", "uniform": "uniform"}
# Samplers and summation plans work in doubles, whose log likelihoods are off by about 1e-15 per unit.
MAX_UNITS = 10**12
MAX_SEED_BITS = 256
_WIDEST_LEVEL = mpq(999_999, 10**6)


@dataclass(frozen=True)
class SizePrior:
    """A prior on N, cut off above `largest` if that is given."""

    name: str
    largest: int | None

    @classmethod
    def checked(cls, prior: object, max_species: object, sample: Sample) -> "SizePrior":
        name = known_name(prior, _PRIOR_NAMES, "prior", {"1/N": "inverse"})
        if name == "uniform" and max_species is None:
            raise InputError("the uniform prior needs max_species: without a bound the posterior can be improper")
        largest = None if max_species is None else count(max_species, "max_species")
        if largest is not None and largest < sample.j:
            raise InputError(f"max_species = {largest} is below the {sample.j} species already seen")
        return cls(name, largest)

    @property
    def power(self) -> int:
        """The d for which N^d times the prior is constant or falls slowly."""
        return 0 if self.name == "uniform" else 1

    def __str__(self) -> str:
        return _PRIOR_NAMES[self.name] + ("" if self.largest is None else f" up to {self.largest}")


def checked_level(level: object) -> mpq:
    value = rational(level, "level")
    if not 0 < value <= _WIDEST_LEVEL:
        raise InputError(f"level = {describe(level)} must be above 0 and at most 0.999999, such as 0.95")
    return value


def checked_seed(seed: object) -> int:
    value = whole_number(seed, "seed")
    if value.bit_length() > MAX_SEED_BITS:
        raise LimitError(f"seed = {describe(value)} is past the limit of {MAX_SEED_BITS} bits")
    return value


def summary_probabilities(level: mpq) -> list[mpq]:
    """Those of the lower limit, the median and the upper limit."""
    return [(1 - level) / 2, mpq(1, 2), (1 + level) / 2]


def number_between(value: object, name: str, least: float, most: float) -> float:
    exact = rational(value, name)
    if not rational(least, name) <= exact <= rational(most, name):
        raise InputError(f"{name} = {describe(value)} must be between {least:g} and {most:g}")
    return float(exact)


def count_between(value: object, name: str, least: int, most: int) -> int:
    return int(number_between(count(value, name, least), name, least, most))


def check_units(units: int, name: str) -> None:
    if units > MAX_UNITS:
        raise LimitError(f"{name} = {units} is past this method's limit of {MAX_UNITS:.0e}; chao1 and ace have none")


def parse_options(words: Iterable[str]) -> dict[str, object]:
    """Options written as NAME=VALUE. Values stay text, which the methods read, except true and false."""
    options: dict[str, object] = {}
    for word in words:
        name, _, value = word.partition("=")
        if not value or name in ("seed", "level", "unfiltered", "method", "methods", "sample"):
            raise InputError(f"{describe(word)} must be NAME=VALUE, for an option that is the method's own")
        options[name.replace("-", "_")] = {"true": True, "false": False}.get(value.lower(), value)
    return options


def checked_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} = {describe(value)} must be True or False")
    return value
