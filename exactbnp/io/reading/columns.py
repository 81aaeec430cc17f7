"""What each column of a table holds, judged by its title and its first cells."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from exactbnp.io.reading.cells import Counts, NotACountError, is_missing, is_number
from exactbnp.io.reading.table import Table
from exactbnp.io.reading.vocabulary import Role, role


@dataclass
class Columns:
    table: Table
    species: list[int] = field(default_factory=list)
    sites: list[int] = field(default_factory=list)
    row_names: list[int] = field(default_factory=list)  # numbers or codes that tell rows apart
    texts: list[int] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    totals: list[int] = field(default_factory=list)
    derived: list[int] = field(default_factory=list)
    notes: list[int] = field(default_factory=list)

    def role(self, column: int) -> Role:
        return role(self.table.title(column)) if self.table.header else Role.UNKNOWN

    def is_numeric(self, column: int) -> bool:
        cells = [cell for cell in self.table.column(column) if not is_missing(cell)]
        return 2 * sum(map(is_number, cells)) >= len(cells)

    def is_distinct(self, column: int) -> bool:
        return len(set(self.table.column(column))) == len(self.table.head)

    def values(self, column: int) -> list[int]:
        """The counts in the head of a column, leaving out other cells."""
        cells = self.table.column(column)
        counts, values = Counts(cells, self.table.grid.separator), []
        for cell in cells:
            try:
                values.append(counts[cell])
            except NotACountError:
                continue
        return values

    def counts_rows(self, column: int) -> bool:
        """Whether a column is 1, 2, 3, ... or 0, 1, 2, ..."""
        size = len(self.table.head)
        return self.values(column) in (list(range(size)), list(range(1, size + 1)))


def rises(values: Sequence[int]) -> bool:
    return all(a < b for a, b in pairwise(values))


def classify(table: Table) -> Columns:
    columns = Columns(table)
    by_role = {
        Role.SPECIES: columns.species,
        Role.SITE: columns.sites,
        Role.TOTAL: columns.totals,
        Role.DERIVED: columns.derived,
        Role.NOTE: columns.notes,
    }
    for column in range(table.width):
        said, cells = columns.role(column), table.column(column)
        started = bool(columns.numbers)
        if not any(cells) and not table.title(column) and not started:
            continue  # a margin to the left of the table
        if said in by_role:
            by_role[said].append(column)
        elif said is Role.ROW_NAME and not started and table.width > 1:
            columns.row_names.append(column)
        elif said is Role.ROW_NAME and table.title(column) not in ("", "X"):
            (columns.notes if table.width > 1 else columns.species).append(column)
        # A column of counts with faults in it must be refused, and not passed over as text.
        elif (
            said is Role.COUNT
            or (table.header and (started or columns.species) and any(map(is_number, cells)))
            or columns.is_numeric(column)
        ):
            columns.numbers.append(column)
        else:
            columns.texts.append(column)
    return columns
