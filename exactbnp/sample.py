"""A sample, reduced to what every formula needs: how many species were seen how often."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from exactbnp.arithmetic.convert import count, describe, is_sympy, size
from exactbnp.arithmetic.protocol import Size
from exactbnp.errors import InputError


@dataclass(frozen=True, repr=False)
class Sample:
    """n individuals of j species. Build one with a `from_` method."""

    counts: tuple[tuple[int, int], ...]
    n: int = field(init=False)
    j: int = field(init=False)

    def __post_init__(self) -> None:
        table: Counter[int] = Counter()
        for frequency, species in self.counts:
            times = count(frequency, "frequency")
            table[times] += count(species, f"the number of species with frequency {times}")
        # Species that were not seen are not part of a sample.
        counts = tuple(sorted((i, c) for i, c in table.items() if i and c))
        if not counts:
            raise InputError("the sample is empty; it needs at least one individual")
        object.__setattr__(self, "counts", counts)
        object.__setattr__(self, "n", count(sum(i * c for i, c in counts), "the sample size n"))
        object.__setattr__(self, "j", sum(c for _, c in counts))

    @classmethod
    def from_frequencies(cls, frequencies: Mapping[Any, Any]) -> "Sample":
        """From a mapping of each frequency to the number of species seen that often."""
        if not hasattr(frequencies, "items"):
            raise InputError(f"frequencies = {describe(frequencies)} must map each frequency to a number of species")
        return cls(tuple(frequencies.items()))

    @classmethod
    def from_abundances(cls, abundances: Iterable[Any]) -> "Sample":
        """From the number of individuals of each species, or a mapping of species to it. Zeros are ignored."""
        if isinstance(abundances, str | bytes):
            raise InputError(f"abundances = {describe(abundances)} must be numbers; for labels use from_labels")
        values = abundances.values() if isinstance(abundances, Mapping) else abundances
        return cls(tuple((count(x, "abundance"), c) for x, c in _tally(values, "abundances").items()))

    @classmethod
    def from_labels(cls, labels: Iterable[Hashable]) -> "Sample":
        """From the species of each individual."""
        if isinstance(labels, Mapping):
            raise InputError("labels must list each individual; for a mapping of species to counts use from_abundances")
        tally = _tally(labels, "labels")
        for label in tally:
            if label is None or (isinstance(label, float) and label != label):
                raise InputError(f"label = {label} marks a missing value; every individual needs a species")
        return cls.from_abundances(tally.values())

    @property
    def frequencies(self) -> Mapping[int, int]:
        """The number of species seen i times, c_i, for each i that occurs, in increasing order."""
        return MappingProxyType(dict(self.counts))

    def __repr__(self) -> str:
        return f"Sample(n={self.n}, j={self.j}, distinct frequencies={len(self.counts)})"


def _tally(values: Iterable[Any], name: str) -> Counter[Any]:
    try:
        return Counter(iter(values))
    except TypeError as error:
        raise InputError(f"{name} must be a flat sequence: {error}") from error


@dataclass(frozen=True)
class SymbolicSample:
    """A sample of n individuals and j species whose counts c_i are left open, as the sympy function c(i)."""

    n: Size
    j: Size

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", size(self.n, "n", 1))
        object.__setattr__(self, "j", size(self.j, "j", 1))
        if not is_sympy(self.n - self.j) and self.j > self.n:
            raise InputError(f"j = {self.j} species cannot be more than n = {self.n} individuals")


def checked_sample(sample: object) -> Sample:
    if not isinstance(sample, Sample):
        raise InputError(f"sample = {describe(sample)} must be a Sample, such as Sample.from_abundances([5, 1, 2])")
    return sample
