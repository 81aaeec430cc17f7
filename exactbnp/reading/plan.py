"""A decided reading: the layout, and the part that each column plays in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from exactbnp.reading.layout import Layout
from exactbnp.reading.table import Table


@dataclass(frozen=True)
class Plan:
    table: Table
    layout: Layout
    counts: Sequence[int] = ()
    species: Sequence[int] = ()  # together they name a species
    sites: Sequence[int] = ()  # together they name a site
    frequency: int | None = None
    named: bool = False  # whether the user chose the layout, which settles doubts about the rows

    def unused(self) -> list[int]:
        """The columns that play no part, other than margins and row numbers that have no title."""
        used = {*self.counts, *self.species, *self.sites, self.frequency}
        table = self.table
        return [
            i
            for i in range(table.width)
            if i not in used and (table.title(i) or (table.header is None and any(table.column(i))))
        ]
