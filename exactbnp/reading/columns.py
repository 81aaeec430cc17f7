"""What each column seems to hold, by the user's word or else by its title and its first cells."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from exactbnp.reading.cells import Counts, is_number, is_numeric
from exactbnp.reading.options import pattern
from exactbnp.reading.plan import Plan
from exactbnp.reading.vocabulary import Role, is_total, role

_NUMBER_WITH_UNIT = re.compile(r"[^\w\s]?\d[\d.,]*( ?\D{1,5})?")


@dataclass(eq=False)
class Column:
    index: int
    title: str
    role: Role
    cells: Sequence[str]
    counts: Counts

    @cached_property
    def numeric(self) -> bool:
        return is_numeric(self.cells)

    @cached_property
    def values(self) -> list[int]:
        """The counts, leaving out other cells."""
        return [value for value in map(self.counts.if_count, self.cells) if value is not None]

    @property
    def distinct(self) -> bool:
        return len(set(self.cells)) == len(self.cells)

    @property
    def rises(self) -> bool:
        return all(a < b for a, b in pairwise(self.values))

    @property
    def counts_rows(self) -> bool:
        """Whether it is 1, 2, 3, ... or 0, 1, 2, ..."""
        return self.values in (list(range(len(self.cells))), list(range(1, len(self.cells) + 1)))


class Columns:
    """The columns by their part. `numbers` may hold counts, and `texts` may hold names."""

    def __init__(self, plan: Plan) -> None:
        table, ignore = plan.table, pattern(plan.options.ignore)
        rows = [(row.cells + [""] * table.width)[: table.width] for row in table.head]
        kept = [cells for cells in rows if all(each.passes(cells[each.column]) for each in plan.filters)]
        kept = [cells for cells in kept if not ignore.fullmatch(next(filter(None, cells), ""))]
        kept = kept[:-1] if len(kept) > 1 and any(map(is_total, kept[-1][:2])) else kept
        self.all = [
            Column(i, table.title(i), role(table.title(i)) if table.header else Role.UNKNOWN, cells, plan.numbers)
            for i, cells in enumerate(zip(*(kept or rows), strict=True))
        ]
        parts: dict[Role, list[Column]] = defaultdict(list)
        self.species, self.sites, self.row_names = parts[Role.SPECIES], parts[Role.SITE], parts[Role.ROW_NAME]
        self.numbers, self.texts, self.totals = parts[Role.COUNT], parts[Role.UNKNOWN], parts[Role.TOTAL]
        self.derived, self.notes = parts[Role.DERIVED], parts[Role.NOTE]
        given = {Role.SPECIES: plan.species, Role.SITE: plan.sites, Role.COUNT: plan.counts + plan.frequency}
        named = {i: part for part, indices in given.items() for i in indices}
        selectors = {each.column for each in plan.filters if each.wanted}
        for column in self.all:
            margin = not (column.title or any(column.cells) or (self.numbers and not table.header))
            selects = column.index in selectors and column.role is Role.UNKNOWN
            if column.index in named:
                parts[named[column.index]].append(column)
            elif not (margin or selects or column.index in plan.ignored):
                vouched = column.title and column.title in plan.options.keep and column.numeric
                part = Role.COUNT if vouched else self._part(column)
                parts[part if part is Role.COUNT or not given.get(part) else Role.NOTE].append(column)

    def _part(self, column: Column) -> Role:
        title, after_names = column.title.casefold(), self.species or self.sites or self.texts
        if column.role is Role.ROW_NAME:
            if after_names and title in ("#", "no", "no.") and not column.counts_rows:
                column.role = Role.COUNT
            elif title in ("", "x") and (self.numbers or after_names or len(self.all) == 1):
                column.role = Role.UNKNOWN  # only at the start of a row do these stand for R's row names
            elif len(self.all) == 1 or self.numbers:
                return Role.NOTE if self.numbers else Role.SPECIES
        if column.role is not Role.UNKNOWN or column.numeric:
            return Role.COUNT if column.role is Role.UNKNOWN else column.role
        # A column of counts with faults in it must be refused, and not passed over as text.
        faulty = (self.numbers or self.species) and any(map(is_number, column.cells))
        with_units = column.index and all(map(_NUMBER_WITH_UNIT.fullmatch, column.cells))
        return Role.COUNT if title and (faulty or with_units) else Role.UNKNOWN
