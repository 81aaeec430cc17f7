"""A sample, reduced to what every formula needs: how many species were seen how often."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from exactbnp.arithmetic.convert import count, describe, is_a, is_sympy, size
from exactbnp.arithmetic.protocol import Number, Size
from exactbnp.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


@dataclass(frozen=True, repr=False)
class Sample:
    """n individuals of j species, of which c_i were seen i times. Build one with a `from_` method, or `read_sample`.

    A Gibbs prior needs nothing more of the data. A Sample is immutable and hashable.

    Attributes
    ----------
    n : int
        The number of individuals, the sum of i c_i.
    j : int
        The number of species, the sum of c_i.
    counts : tuple
        The pairs (i, c_i) with c_i > 0, in increasing order of i.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sample = eb.Sample.from_abundances([5, 1, 1])
    >>> sample.n, sample.j, sample.counts
    (7, 3, ((1, 2), (5, 1)))
    """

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
        """A sample from the number of species seen once, twice, and so on.

        Parameters
        ----------
        frequencies : mapping, Series, array or DataFrame
            Each frequency i to c_i. An array of two columns has the frequencies first; a DataFrame has the columns
            frequency and count. Frequency 0 is ignored.

        Returns
        -------
        Sample
            The counts c_i, without the names of the species.

        Raises
        ------
        InputError
            If a number is negative or not whole, or the sample is empty.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Sample.from_frequencies({1: 346, 2: 57})
        Sample(n=460, j=403, distinct frequencies=2)
        """
        table: Any = frequencies
        if _is_data_frame(table):
            table = _frequency_columns(table)
        if _is_array(table) and table.ndim == 2 and table.shape[1] == 2:
            return cls(tuple(table.tolist()))
        if is_a(table, "pandas", "Series") and is_a(table.index, "pandas", "RangeIndex") and table.index.start == 0:
            raise InputError("the Series must have the frequencies as its index, and this one has only row numbers")
        if not hasattr(table, "items"):
            raise InputError(f"frequencies = {describe(table)} must map each frequency to a number of species")
        return cls(tuple(table.items()))

    @classmethod
    def from_abundances(cls, abundances: Iterable[Number] | Mapping[Any, Number]) -> "Sample":
        """A sample from the number of individuals of each species.

        Parameters
        ----------
        abundances : iterable, mapping, array or Series
            One whole number for each species, or a mapping of species to it. Zeros are ignored.

        Returns
        -------
        Sample
            The counts c_i, without the names of the species.

        Raises
        ------
        InputError
            If a number is missing, negative or not whole, or the sample is empty.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Sample.from_abundances([5, 1, 0, 2])
        Sample(n=8, j=3, distinct frequencies=3)
        """
        if isinstance(abundances, str | bytes):
            raise InputError(f"abundances = {describe(abundances)} must be numbers; for labels use from_labels")
        if isinstance(abundances, set | frozenset):
            raise InputError("abundances must be a list, since a set drops those that repeat")
        values = abundances.values() if isinstance(abundances, Mapping) else abundances
        if isinstance(values, list | tuple) and bool in set(map(type, values)):  # True would be tallied as 1
            raise InputError("abundances must be numbers of individuals, not True or False")
        return cls(tuple((count(x, "abundance"), c) for x, c in _tally(values, "abundances").items()))

    @classmethod
    def from_labels(cls, labels: Iterable[Hashable]) -> "Sample":
        """A sample from the species of each individual.

        Parameters
        ----------
        labels : iterable, array or Series
            One hashable label for each individual. Equal labels are one species.

        Returns
        -------
        Sample
            The counts c_i, without the names of the species.

        Raises
        ------
        InputError
            If a label is missing (None or NaN), or the sample is empty.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Sample.from_labels(["oak", "ash", "oak"]).counts
        ((1, 1), (2, 1))
        """
        if isinstance(labels, Mapping):
            raise InputError("labels must list each individual; for a mapping of species to counts use from_abundances")
        return cls(tuple(_tally(_count_labels(labels), "labels").items()))

    @property
    def frequencies(self) -> Mapping[int, int]:
        """The number of species seen i times, c_i, for each i that occurs, in increasing order. It is read-only.

        Examples
        --------
        >>> import exactbnp as eb
        >>> dict(eb.Sample.from_labels("abca").frequencies)
        {1: 2, 2: 1}
        """
        return MappingProxyType(dict(self.counts))

    def __repr__(self) -> str:
        return f"Sample(n={self.n}, j={self.j}, distinct frequencies={len(self.counts)})"


def _is_data_frame(value: object) -> bool:
    return is_a(value, "pandas", "DataFrame")


def _is_array(value: object) -> bool:
    return is_a(value, "numpy", "ndarray")


def _is_series(value: object) -> bool:
    return is_a(value, "pandas", "Series", "Index", "Categorical")


def _missing(name: str) -> InputError:
    return InputError(f"{name} has a missing value; drop it, or fill it in")


def _frequency_columns(frame: Any) -> Any:
    titles = [str(title).casefold() for title in frame.columns]
    if sorted(titles) != ["count", "frequency"]:
        raise InputError("the DataFrame must have the columns frequency and count; read_sample takes other tables")
    return frame.iloc[:, [titles.index("frequency"), titles.index("count")]].to_numpy(object)


def _flat(values: Any, name: str) -> Any:
    """The one row or column of a table, or the values themselves."""
    if _is_data_frame(values):
        if values.shape[1] == 1:
            return values.iloc[:, 0]
        numeric = [i for i, kind in enumerate(values.dtypes) if kind.kind in "iuf"]
        if name == "abundances" and len(values) == 1 and len(numeric) == values.shape[1]:
            return values.to_numpy(object)[0]
        if name == "abundances" and values.shape[1] == 2 and numeric == [1] and values.iloc[:, 0].is_unique:
            return values.iloc[:, 1]
    elif not _is_array(values):
        return values
    elif sum(length > 1 for length in values.shape) <= 1 and values.ndim:
        if hasattr(values, "mask") and values.mask.any():
            raise _missing(name)
        return values.__array__().reshape(-1)
    raise InputError(f"{name} has the shape {values.shape}; pass one column, or give read_samples a DataFrame of sites")


def tally_array(array: "NDArray[np.integer | np.floating]") -> dict[Any, int]:
    """How often each value occurs in a flat numpy array of numbers."""
    import numpy as np

    if array.dtype.kind == "i" and len(array) and array.min() >= 0 and array.max() <= 4 * len(array):
        counts = np.bincount(array)
        values = np.flatnonzero(counts)
        counts = counts[values]
    else:
        values, counts = np.unique(array, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _tally(values: Any, name: str) -> Mapping[Any, int]:
    values = _flat(values, name)
    if _is_series(values):
        values = values.to_numpy()
    if _is_array(values):
        if values.dtype.kind in "iuf":
            return tally_array(values)
        if values.dtype.kind in "mM" and name == "abundances":
            raise InputError("abundances must be numbers of individuals, not times")
        values = values.tolist()
    if hasattr(values, "columns"):  # a table of another library would give its columns, or their names
        raise InputError(f"{name} is a table; pass one of its columns")
    try:
        return Counter(iter(values))
    except TypeError as error:
        raise InputError(f"{name} must be a flat sequence: {error}") from error


def _count_labels(labels: Any) -> Any:
    """The number of individuals with each label."""
    labels = _flat(labels, "labels")
    if _is_series(labels):
        counts = labels.value_counts(dropna=True).to_numpy("i8")
        if counts.sum() < len(labels):
            raise _missing("labels")
        return counts
    tally = _tally(labels, "labels")
    if not set(map(type, tally)) <= {str, int, bytes} and any(map(_is_missing, tally)):
        raise _missing("labels")
    return tally.values()


def _is_missing(label: Hashable) -> bool:
    """None, NaN and NaT differ from every label; pandas.NA cannot say whether it does."""
    try:
        return label is None or bool(label != label)
    except TypeError:
        return True


@dataclass(frozen=True)
class SymbolicSample:
    """A sample of n individuals and j species whose counts c_i are left open, as the sympy function c(i).

    Parameters
    ----------
    n, j : int or sympy expression
        The numbers of individuals and of species, with 1 <= j <= n.

    Raises
    ------
    InputError
        If either cannot be a whole number of at least 1, or j > n.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> alpha, theta, n, j = sympy.symbols("alpha theta n j")
    >>> eb.PitmanYor(alpha, theta).given(eb.SymbolicSample(n, j)).discovery(0, 0)
    (alpha*j + theta)/(n + theta)
    """

    n: Size
    j: Size

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", size(self.n, "n", 1))
        object.__setattr__(self, "j", size(self.j, "j", 1))
        if not is_sympy(self.n - self.j) and self.j > self.n:
            raise InputError(f"j = {self.j} species cannot be more than n = {self.n} individuals")


def checked_sample(sample: object) -> Sample:
    """The argument, if it is a Sample; anything else is refused with a way to build one."""
    if not isinstance(sample, Sample):
        raise InputError(f"sample = {describe(sample)} must be a Sample, such as Sample.from_abundances([5, 1, 2])")
    return sample
