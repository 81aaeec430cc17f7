"""Results that hold several values."""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from exactbnp.arithmetic.certify import enclose
from exactbnp.arithmetic.convert import any_symbols, count, describe, size
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.protocol import Number, Result, Size
from exactbnp.errors import InputError
from exactbnp.limits import check_entries
from exactbnp.output.report import Report, abridge
from exactbnp.posterior.counts import Count

_SHOWN = 12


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
    """A sequence over k = 0..n+m. Only the k that some species can reach take memory."""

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


@dataclass(frozen=True, eq=False, repr=False)
class Law(Sequence[Result]):
    """The law of a count, indexed by its value from 0.

    With a symbol for the size there is no list of probabilities, but law[x], the mean and the variance still work.
    """

    _count: Count
    probabilities: tuple[Result, ...] | None
    digits: int | None

    def _listed(self) -> tuple[Result, ...]:
        if self.probabilities is None:
            raise InputError(f"a law over {describe(self._last)} draws has no fixed length; index it")
        return self.probabilities

    @property
    def _last(self) -> Size:
        return self._count.draws.m + self._count.start if self.probabilities is None else len(self) - 1

    @property
    def name(self) -> str:
        """What is counted, in words."""
        return self._count.name

    def __len__(self) -> int:
        return len(self._listed())

    def __iter__(self) -> Iterator[Result]:
        return iter(self._listed())

    def __getitem__(self, x: Any) -> Any:
        if isinstance(x, slice):
            return list(self._listed()[x])
        x = size(x, "the value x")
        if isinstance(x, int) and self.probabilities is not None and x < len(self.probabilities):
            return self.probabilities[x]
        return self._count.probabilities([x], self.digits)[0]

    def index(self, value: Any, *bounds: Any) -> int:
        return self._listed().index(value, *bounds)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def mean(self, *, digits: int | None = None) -> Result:
        """The mean, to the law's own digits unless others are given."""
        return self._count.draws.expect(self._count.polynomial, self.digits if digits is None else digits)

    def variance(self, *, digits: int | None = None) -> Result:
        """The variance, to the law's own digits unless others are given."""
        x = self._count.polynomial
        return self._count.draws.covariance(x, x, self.digits if digits is None else digits)

    def quantile(self, level: Number) -> int:
        """The least x with P(X <= x) >= level."""
        return self._count.quantile(level)

    def interval(self, level: Number = 0.95, kind: str = "equal-tail") -> tuple[int, int]:
        """The ends of an "equal-tail" or "hpd" interval that has probability `level` or more."""
        return self._count.interval(level, kind)

    def __repr__(self) -> str:
        return f"Law(0..{self._last}{'' if self.probabilities is None else ': ' + _preview(self)})"

    def _repr_html_(self) -> str | None:
        return None if self.probabilities is None else _html("value", dict(enumerate(self.probabilities)))


def law_of(count: Count, digits: int | None) -> Law:
    if any_symbols(count.draws.m) and digits is None and count.has_formula:
        return Law(count, None, digits)
    values = count.values()
    check_entries(count.start + values.stop)
    first = count.start + values.start
    listed = count.probabilities(range(first, count.start + values.stop), digits)
    zero = evaluate(lambda ar: ar.number(0), digits, count.draws.symbolic)
    return Law(count, (zero,) * first + tuple(listed), digits)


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
