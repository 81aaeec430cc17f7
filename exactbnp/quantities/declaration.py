"""What the declaration of a quantity holds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import groupby
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.protocol import Result, Scalar, Size
from exactbnp.progress import track

# The values of a quantity's indices, such as (n, k).
Cell = tuple[Size, ...]
# StirlingParameters, a Prior or a Posterior, as the quantity `needs`.
Model = Any


class Needs(Enum):
    ALPHA_AND_R = auto()
    PRIOR = auto()
    POSTERIOR = auto()


@dataclass(frozen=True)
class Quantity:
    """A function of a model and of whole-number `indices`, the first of which is a size.

    `meaning` fits into a sentence, and `convention` defines the quantity for the reader of a table.

    `values` is the library's formula at sorted cells, or at one cell of symbols. `by_enumeration` is the oracle's value
    at every cell that one case covers: StirlingParameters, or a Case, whose sample is one individual if only a prior
    is needed. `statistic` says the same as a statement about the process, where that can be done.

    A formula is only expected to hold on the `support`. Outside it the value is zero, or none if `defined_at` says so.
    `listed` gives the last index, from the model and the size, where the user gives none.
    `stirling_row` is the (n, alpha, r) of the Stirling numbers at a size, if they are most of the work.
    """

    name: str
    meaning: str
    convention: str
    needs: Needs
    indices: tuple[str, ...]
    values: Callable[[Model, Sequence[Cell], int | None], list[Result]]
    by_enumeration: Callable[[Any], Mapping[Cell, mpq]]
    aliases: tuple[str, ...] = ()
    index_aliases: Mapping[str, str] = field(default_factory=dict)
    statistic: str = ""
    support: tuple[str, ...] = ()
    defined_at: Callable[[Cell], bool] | None = None
    listed: Callable[[Model, int], range] | None = None
    stirling_row: Callable[[Model, int], tuple[int, Scalar, Scalar]] | None = None

    def is_defined(self, cell: Cell) -> bool:
        return self.defined_at is None or self.defined_at(cell)


def rows_of(cells: Sequence[Cell]) -> list[tuple[Size, list[Size]]]:
    """Each size with its values of the last index."""
    return [(size, [cell[-1] for cell in row]) for size, row in groupby(cells, lambda cell: cell[0])]


def by_rows(
    row: Callable[[Model, Size, list[Size], int | None], list[Result]],
) -> Callable[[Model, Sequence[Cell], int | None], list[Result]]:
    """`Quantity.values` from a function of one size and of several values of the second index."""
    return lambda model, cells, digits: [
        value for size, wanted in track(rows_of(cells), "Computing") for value in row(model, size, wanted, digits)
    ]
