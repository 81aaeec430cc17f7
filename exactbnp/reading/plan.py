"""The part that each column plays, as far as options say it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from exactbnp.errors import InputError
from exactbnp.reading.cells import Counts, is_numeric, quoted
from exactbnp.reading.options import (
    HISTOGRAMS,
    Choice,
    Layout,
    Options,
    as_patterns,
    condition,
    listed,
    pattern,
    refusal,
)
from exactbnp.reading.table import Table


class Filter(NamedTuple):
    column: int
    values: re.Pattern[str]
    wanted: bool

    def passes(self, cell: str) -> bool:
        return bool(self.values.fullmatch(cell)) == self.wanted


@dataclass
class Plan:
    table: Table
    options: Options
    layout: Layout | None
    species: list[int]  # together they name a species
    counts: list[int]
    sites: list[int]  # together they name a site
    frequency: list[int]  # at most one
    filters: list[Filter]
    ignored: set[int]
    demands: list[Filter] = field(default_factory=list)  # a row that fails one is refused, and not left out
    once: list[int] = field(default_factory=list)  # rows alike in these are copies, unless the first is empty

    @cached_property
    def numbers(self) -> Counts:
        columns = set(self.counts or range(self.table.width))
        examples = (cell for row in self.table.head[:1000] for i, cell in enumerate(row.cells) if i in columns)
        return Counts(examples, self.table.grid.separator, self.options.decimal_mark, self.options.zero)

    @property
    def names(self) -> list[int]:
        """The columns in which --ignore and --keep look for the name of a row."""
        first = next(i for i, cell in enumerate(self.table.head[-1].cells) if cell)
        return [*self.species, *self.sites, *self.frequency] or [first]

    def question(self, names: Iterable[str], reason: str, *choices: Choice) -> None:
        """Refuse, unless the user keeps all these rows or columns. In `reason`, {} stands for their names."""
        if names := [name for name in names if not self.keeps(name)]:
            choices = choices or (("leave it out", {"ignore": as_patterns(names)}),)
            keep = ("count it", {"keep": as_patterns(names)})
            raise refusal(reason.format(listed(map(quoted, names))), *choices, keep)

    def keeps(self, name: str) -> bool:
        return pattern(self.options.keep).fullmatch(name) is not None

    def settle_layout(self) -> None:
        """Name the layout that the columns make, or check the one that was named."""
        if self.frequency and (self.species or not self.counts):
            raise InputError("a frequency table has a column that counts species, and none that names them")
        many = len(self.counts) > 1
        by_row = [] if many else [Layout.SPECIES_COUNTS, Layout.ABUNDANCES, Layout.ALTERNATING]
        by_row += [] if self.sites else [Layout.SPECIES_IN_ROWS]
        if self.frequency or not self.counts:
            fitting = list(HISTOGRAMS) if self.frequency else [Layout.LABELS]
        elif not self.species:
            fitting = [*by_row, Layout.SITES_IN_ROWS, Layout.MOTHUR]
        elif self.sites or (self.options.species_column and not many):
            fitting = [Layout.RECORDS, *by_row]
        else:
            fitting = [*by_row, Layout.RECORDS]
        if self.layout and self.layout not in fitting:
            raise InputError(f"it does not fit the layout {self.layout}: {self.layout.meaning}")
        self.layout = self.layout or fitting[0]


def declared(table: Table, options: Options) -> Plan:
    table = table.widened(options.ignore)

    def columns(names: tuple[str, ...]) -> list[int]:
        return list(dict.fromkeys(i for name in names for i in table.find(name)))

    species, sites, frequency = map(columns, (options.species_column, options.site_column, options.frequency_column))
    names = [*species, *sites, *frequency]
    ignored = {i for name in options.ignore for i in table.ignored_by(name)}
    # A pattern takes only the columns of numbers that play no other part.
    exact = columns(tuple(name for name in options.count_column if "*" not in name))
    free = (i for i in columns(options.count_column) if i not in ignored and i not in names)
    counts = sorted({*exact, *(i for i in free if is_numeric(table.column(i, 50)))})
    if len({*names, *counts}) < len(names) + len(counts) or len(frequency) > 1:
        raise InputError("a column can play only one part, and only one can hold the frequencies")
    if options.count_column and not counts:
        raise InputError(f"no column of numbers matches {options.count_column[0]}")
    return Plan(
        table, options, options.layout, species, counts, sites, frequency, filters(table, options.where), ignored
    )


def filters(table: Table, where: tuple[str, ...]) -> list[Filter]:
    """A row must have one of the values that are wanted in a column, and none of the others."""
    values = defaultdict(list)
    for column, wanted, value in map(condition, where):
        values[table.find(column)[0], wanted].append(value)
    return [Filter(column, pattern(each, re.IGNORECASE), wanted) for (column, wanted), each in values.items()]
