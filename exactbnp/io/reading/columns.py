"""What each column of a table holds, judged by its title and its first cells."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from exactbnp.io.reading.cells import Counts, NotACountError, is_missing, is_number
from exactbnp.io.reading.table import Table
from exactbnp.io.reading.vocabulary import Role, is_total, mentions_species, role, words

_NUMBER_WITH_UNIT = re.compile(r"[^\w\s]?\d[\d.,]*( ?\D{1,5})?")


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
        """The counts in the head of a column, leaving out other cells and a last row of totals."""
        cells = self.table.column(column)
        counts, values = Counts(cells, self.table.grid.separator), []
        for cell in cells[:-1] if self.table.ends_with_total() else cells:
            try:
                values.append(counts[cell])
            except NotACountError:
                continue
        return values

    def counts_rows(self, column: int) -> bool:
        """Whether a column is 1, 2, 3, ... or 0, 1, 2, ..."""
        size = len(self.table.head) - self.table.ends_with_total()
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
        after_names = bool(columns.species or columns.sites or columns.texts)
        if table.header and table.title(column) in ("", "X") and (started or after_names):
            said = Role.UNKNOWN  # only at the start of a row do these stand for R's row names
        if table.title(column) == "X" and columns.is_numeric(column) and not columns.counts_rows(column):
            said = Role.UNKNOWN
        if said in by_role:
            by_role[said].append(column)
        elif said is Role.ROW_NAME and not started and table.width > 1:
            columns.row_names.append(column)
        elif said is Role.ROW_NAME and table.title(column).casefold() not in ("", "index"):
            (columns.notes if table.width > 1 else columns.species).append(column)
        # A column of counts with faults in it must be refused, and not passed over as text.
        elif (
            said is Role.COUNT
            or (table.header and (started or columns.species) and any(map(is_number, cells)))
            or (table.header and column > 0 and all(map(_NUMBER_WITH_UNIT.fullmatch, cells)))
            or columns.is_numeric(column)
        ):
            columns.numbers.append(column)
        else:
            columns.texts.append(column)
    if len(columns.numbers) > 2 and _adds_up_the_others(columns):
        columns.totals.append(columns.numbers.pop())
    return columns


def _adds_up_the_others(columns: Columns) -> bool:
    """Whether the last column of numbers holds totals, under a title that the vocabulary lacks."""
    table, (*others, last) = columns.table, columns.numbers
    counts = Counts((), table.grid.separator)
    sums = 0
    try:
        for row in table.head:
            parts = [counts[row.cells[i]] for i in others]
            if sum(parts) != counts[row.cells[last]]:
                return False
            sums += sum(map(bool, parts)) > 1
    except (NotACountError, IndexError):
        return False
    return sums > 3 or is_total(table.title(last))


def species_columns(columns: Columns) -> list[int]:
    """The columns that name the species, or none if that is unclear."""
    table = columns.table
    if columns.species:
        plain = [i for i in columns.species if {"species", "taxon"} & mentions_species(table.title(i))]
        before_counts = [i for i in columns.species if columns.numbers and i < columns.numbers[0]]
        if len(columns.species) > 1 and not plain and not columns.numbers:
            return []
        chosen = (before_counts or plain or columns.species)[0]
        genus = [i for i in columns.notes if words(table.title(i)) == ["genus"]]
        return [*genus[:1], chosen] if chosen in plain else [chosen]
    named_rows = [i for i in columns.row_names if not columns.is_numeric(i)]
    notes = [
        i for i in columns.notes if not columns.is_numeric(i) and not re.search("(?i)note|comm|date", table.title(i))
    ]
    candidates = columns.texts or named_rows or notes
    if len(candidates) > 1 and not (columns.numbers and columns.is_distinct(candidates[0])):
        return []
    return candidates[:1]
