"""What each column of a table holds, judged by its title and its first cells."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, permutations

from exactbnp.reading.cells import Counts, NotACountError, is_missing, is_number
from exactbnp.reading.table import Table
from exactbnp.reading.vocabulary import Role, is_total, kind_of_names, mentions_species, role, words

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

    def __post_init__(self) -> None:
        self._roles = list(map(role, self.table.header or ()))

    def role(self, column: int) -> Role:
        return self._roles[column] if self._roles else Role.UNKNOWN

    def is_numeric(self, column: int) -> bool:
        cells = [cell for cell in self.table.column(column) if not is_missing(cell)]
        return 2 * sum(map(is_number, cells)) >= len(cells)

    def is_distinct(self, column: int) -> bool:
        return len(set(self.table.column(column))) == len(self.table.head)

    def values(self, column: int) -> list[int]:
        """The counts in the head of a column, leaving out other cells and a last row of totals."""
        cells = self.table.column(column)
        counts = Counts(cells, self.table.grid.separator)
        values = map(counts.if_count, cells[:-1] if self.table.ends_with_total() else cells)
        return [value for value in values if value is not None]

    def has_leading_zeros(self, column: int) -> bool:
        """Codes such as 007 have them, and counts do not."""
        return any(cell[:1] == "0" and cell[1:2].isdigit() for cell in self.table.column(column))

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
        if after_names and table.title(column).casefold() in ("#", "no", "no.") and not columns.counts_rows(column):
            said = Role.COUNT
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
    for end in (-1, 0):
        if len(columns.numbers) > 2 and _adds_up_the_others(columns, columns.numbers[end]):
            columns.totals.append(columns.numbers.pop(end))
    if len(columns.texts) == 2 and not (columns.species or columns.sites):
        _tell_species_from_sites(columns)
    return columns


def _tell_species_from_sites(columns: Columns) -> None:
    """Two columns of names with no telling titles, as in the Var1,Var2,Freq of R."""
    cells = {i: columns.table.column(i) for i in columns.texts}
    kinds = {i: kind_of_names(list(dict.fromkeys(each))) for i, each in cells.items()}
    every_pair = len(set(zip(*cells.values(), strict=True))) == math.prod(len(set(each)) for each in cells.values())
    for species, site in permutations(columns.texts):
        named = kinds[species] is Role.SPECIES and kinds[site] is not Role.SPECIES
        if named and len(set(cells[site])) > 1 and (kinds[site] is Role.SITE or every_pair):
            columns.species, columns.sites, columns.texts = [species], [site], []


def _adds_up_the_others(columns: Columns, total: int) -> bool:
    """Whether a column of numbers holds totals, under a title that the vocabulary lacks."""
    table, others = columns.table, [i for i in columns.numbers if i != total]
    counts = Counts((), table.grid.separator)
    sums = 0
    try:
        for row in table.head:
            parts = [counts[row.cells[i]] for i in others]
            if sum(parts) != counts[row.cells[total]]:
                return False
            sums += sum(map(bool, parts)) > 1
    except (NotACountError, IndexError):
        return False
    return sums > 3 or is_total(table.title(total))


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
