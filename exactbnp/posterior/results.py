"""Results that hold several values."""

import heapq
import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactbnp.arithmetic.certify import checked_digits, enclose
from exactbnp.arithmetic.convert import any_symbols, count, describe, size
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.protocol import Number, Result, Size
from exactbnp.errors import InputError
from exactbnp.limits import check_entries
from exactbnp.output.report import Report, abridge
from exactbnp.posterior.counts import Count

_SHOWN = 12
# A certified law with more values than this is listed only on demand, and read by pages.
_LONG, _PAGE = 2000, 200


class PublishedAndCorrected(NamedTuple):
    """The 2012 value beside the corrected one. The relative error is discrepancy / corrected, or 0 for 0 / 0."""

    k: Size
    published: Result
    corrected: Result
    discrepancy: Result
    relative_error: Result

    def __repr__(self) -> str:
        return (
            f"PublishedAndCorrected({', '.join(f'{name}={abridge(value)}' for name, value in self._asdict().items())})"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Profile(Sequence[Result]):
    """The result of `Posterior.discovery_profile`: a sequence over k = 0..n+m.

    Only the k that some species can reach take memory.

    Attributes
    ----------
    reachable : dict
        The values at those k. All others are 0.

    Examples
    --------
    >>> import exactbnp as eb
    >>> profile = eb.Dirichlet(1).given(eb.Sample.from_abundances([10**9 - 1])).discovery_profile(0)
    >>> print(len(profile), profile[0], profile[5], sum(profile.reachable.values()))
    1000000000 1/1000000000 0 1
    """

    length: int
    reachable: dict[int, Result]
    zero: Result

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, k: Any) -> Any:
        chosen = range(self.length)[k if isinstance(k, slice | int) else count(k, "k")]
        return [self[i] for i in chosen] if isinstance(chosen, range) else self.reachable.get(chosen, self.zero)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Profile):
            return (self.length, self.reachable) == (other.length, other.reachable)
        return isinstance(other, Sequence) and len(other) == self.length and list(self) == list(other)

    def __repr__(self) -> str:
        return f"Profile(k = 0..{self.length - 1}: {_preview(self)})"

    def _repr_html_(self) -> str:
        return _html("k", self.reachable)


class Law(Sequence[Result]):
    """The law of a count, indexed by its value from 0.

    `law[x]` is P(X = x): exact, or certified if the law was made with `digits`. A certified law of K or L over more
    than 2,000 draws lists nothing until it is iterated, so `law[x]`, slices and every method work at any size.
    With a symbol for the size there is no list at all, but `law[x]`, `cdf`, the mean and the variance still work.

    Raises
    ------
    LimitError
        From listing more than 5,000,000 values.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.Dirichlet(1).species_law(3)
    Law(0..3: 0, 1/3, 1/2, 1/6)
    >>> law = eb.Dirichlet(1).species_law(10**12, digits=6)
    >>> print(law[1], law.interval())
    1.00000e-12 (19, 39)
    """

    def __init__(self, count: Count, digits: int | None) -> None:
        self._count, self.digits = count, None if digits is None else checked_digits(digits)
        self._known: dict[int, Result] = {}
        self._list: list[Result] | None = None
        self._is_open = any_symbols(count.draws.m) and digits is None and count.has_formula
        self._last: Size = count.start + (count.draws.m if self._is_open else count.values().stop - 1)
        if not self._is_open and (
            digits is None or count.draws.symbolic or not count.has_formula or self._last <= _LONG
        ):
            self._listed()

    def _values(self) -> range:
        if self._is_open:
            raise InputError(f"a law over {describe(self._last)} draws has no fixed length; index it")
        return range(self._last + 1)

    def _listed(self) -> list[Result]:
        if self._list is None:
            self._list = self._at(self._values())
        return self._list

    def _at(self, values: range) -> list[Result]:
        if values.step < 0:
            return self._at(values[::-1])[::-1]
        advice = "index or slice a law made with digits=, or ask for its cdf, quantiles or interval"
        check_entries(-((values.start - values.stop) // values.step), advice=advice)
        # Values that cannot occur cost nothing, even as symbols.
        impossible = bisect_left(values, self._count.start + self._count.values().start)
        zero = evaluate(lambda ar: ar.number(0), self.digits, self._count.draws.symbolic)
        return [zero] * impossible + self._count.probabilities(values[impossible:], self.digits)

    @property
    def name(self) -> str:
        """What is counted, in words.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Dirichlet(1).law("M(2)", 5).name
        'number of species of size 2'
        """
        return self._count.name

    def __len__(self) -> int:
        check_entries(self._values().stop, sys.maxsize, "index the law, which needs no length")
        return len(self._values())

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Result]:
        return iter(self._listed())

    def __reversed__(self) -> Iterator[Result]:
        return iter(self._listed()[::-1])

    def __getitem__(self, x: Any) -> Any:
        if isinstance(x, slice):
            return self._at(self._values()[x]) if self._list is None else self._list[x]
        x = size(x, "the value x")
        if self._is_open or any_symbols(x) or x > self._last:
            return self._count.probabilities([x], self.digits)[0]
        if self._list is not None:
            return self._list[x]
        if x not in self._known:
            # In a loop over x, one call gives the next values almost for nothing.
            values = self._values()[x : x + (_PAGE if x - 1 in self._known else 1)]
            self._known = dict(zip(values, self._at(values), strict=True))
        return self._known[x]

    def index(self, value: Any, *bounds: Any) -> int:
        """As for any sequence.

        :meta private:
        """
        return self._listed().index(value, *bounds)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def cdf(self, x: Number, *, digits: int | None = None) -> Result:
        """The distribution function P(X <= x).

        Parameters
        ----------
        x : int
            A value, 0 or more.
        digits : int, optional
            By default, the law's own.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact, or certified to `digits`.

        Raises
        ------
        InputError
            If x is not a whole number, 0 or more.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).species_law(3).cdf(2))
        5/6
        """
        return self._count.cumulative([size(x, "the value x")], self.digits if digits is None else digits)[0]

    def mean(self, *, digits: int | None = None) -> Result:
        """The mean.

        Parameters
        ----------
        digits : int, optional
            By default, the law's own.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact, or certified to `digits`.

        Raises
        ------
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).species_law(3).mean())
        11/6
        """
        return self._count.draws.expect(self._count.polynomial, self.digits if digits is None else digits)

    def variance(self, *, digits: int | None = None) -> Result:
        """The variance.

        Parameters
        ----------
        digits : int, optional
            By default, the law's own.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact, or certified to `digits`.

        Raises
        ------
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).species_law(3).variance())
        17/36
        """
        x = self._count.polynomial
        return self._count.draws.covariance(x, x, self.digits if digits is None else digits)

    def quantile(self, level: Number) -> int:
        """The least x with P(X <= x) >= level.

        Parameters
        ----------
        level : number
            Strictly between 0 and 1.

        Returns
        -------
        int
            Exact, whatever the law's digits.

        Raises
        ------
        UndecidedError
            If a probability seems to equal the level, and exact values are out of reach.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Dirichlet(1).species_law(3).quantile("5/6")
        2
        """
        return self._count.quantile(level)

    def interval(self, level: Number = 0.95, kind: str = "equal-tail") -> tuple[int, int]:
        """The ends of an interval that has probability `level` or more.

        Parameters
        ----------
        level : number
            Strictly between 0 and 1.
        kind : {"equal-tail", "hpd"}
            The quantiles at (1 - level) / 2 and (1 + level) / 2; or the fewest consecutive values, of those the
            likeliest, and then the first.

        Returns
        -------
        tuple of int
            Exact, whatever the law's digits.

        Raises
        ------
        UndecidedError
            As `quantile`.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Dirichlet(1).species_law(3).interval(0.8, "hpd")
        (1, 2)
        """
        return self._count.interval(level, kind)

    def __repr__(self) -> str:
        if self._list is None:
            return f"Law(0..{self._last}{'' if self._is_open else f', digits={self.digits}'})"
        return f"Law(0..{self._last}: {_preview(self)})"

    def _repr_html_(self) -> str | None:
        return None if self._list is None else _html("value", dict(enumerate(self._list)))


def _html(name: str, values: dict[int, Result]) -> str:
    """A table of the largest values, in their order."""
    if any_symbols(*values.values()):
        shown, kind = list(values)[:_SHOWN], "Symbolic"
    else:
        shown = sorted(heapq.nlargest(_SHOWN, values, key=lambda x: float(values[x])))
        kind = "Certified" if isinstance(values[shown[0]], Enclosure) else "Exact"
    rows = [{name: x, "probability": values[x]} for x in shown]
    if kind == "Exact":
        rows = [row | {"decimal": enclose(row["probability"], 6)} for row in rows]
    cut = f"; {len(shown)} of {len(values):,} are shown" if len(shown) < len(values) else ""
    return Report(rows, [f"{kind} probabilities{cut}."])._repr_html_()


def _preview(values: Sequence[Result]) -> str:
    return ", ".join([*map(abridge, values[:6]), *(["..."] if values[6:7] else [])])
