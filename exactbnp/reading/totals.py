"""Rows of totals and other summaries. One is left out only if it is called a total and is the sum of the others."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from operator import add, sub
from typing import NamedTuple

from exactbnp.reading.blocks import Block, blocks
from exactbnp.reading.cells import quoted
from exactbnp.reading.layout import Layout
from exactbnp.reading.plan import Plan
from exactbnp.reading.table import Table
from exactbnp.reading.vocabulary import is_summary, is_total

_MAY_BE_TOTAL = re.compile(r"total|sum|all")
_LEAST_UNLIKELY_SUM = 100
_EDGE_ROWS = 4  # summaries stand above or below the data


class _Place(NamedTuple):
    block: Block
    row: int
    column: int
    name: str


class Totals:
    """Watches the rows go by."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sums = [0] * len(plan.counts)
        self._rows = 0
        self._found: list[_Place] = []
        self._first: list[_Place] = []
        self._last: deque[_Place] = deque(maxlen=_EDGE_ROWS)

    def see(self, block: Block, names: list[str], column: int) -> None:
        self._sums = list(map(add, self._sums, block.column_totals()))
        self._rows += len(names)
        rows = range(len(names))
        self._first = self._first or [_Place(block, i, column, names[i]) for i in rows[:_EDGE_ROWS]]
        self._last += [_Place(block, i, column, names[i]) for i in rows[-_EDGE_ROWS:]]
        if _MAY_BE_TOTAL.search("\n".join(names).lower()):
            for index, name in enumerate(names):
                if _MAY_BE_TOTAL.search(name.lower()) and is_total(name) and len(self._found) < 10:
                    self._found.append(_Place(block, index, column, name))

    def verdict(self) -> tuple[tuple[str, list[int]] | None, list[str]]:
        """The name and counts of the row to leave out, and notes. A row in doubt is kept only in a named layout."""
        total, notes = None, []
        if len(self._found) == 1:
            block, row, _, name = self._found[0]
            if [2 * count for count in block.row(row)] == self._sums:
                total, notes = (name, block.row(row)), [_total_note(name)]
        for (block, row, column, name), doubt in self._doubts(total is not None):
            what = quoted(name) if name else "the number"
            if not self._plan.named:
                fix = f"delete the row, or keep it with --layout {self._plan.layout}"
                raise block.error(row, column, f"{what} {doubt}; {fix}")
            return total, [*notes, f"Kept, though it {doubt}: {what}."]
        return total, notes

    def _doubts(self, has_total: bool) -> Iterator[tuple[_Place, str]]:
        if self._plan.layout is not Layout.SITES_IN_ROWS:
            yield from ((each, "may not be a species") for each in (*self._first, *self._last) if is_summary(each.name))
        if has_total:
            return
        yield from ((each, "is not the sum of the other rows") for each in self._found if each.name != "All")
        above = self._sums
        for below, each in enumerate(reversed(self._last)):
            counts = each.block.row(each.row)
            above = list(map(sub, above, counts))
            if counts == above and self._rows - below > 3 and sum(counts) >= _LEAST_UNLIKELY_SUM:
                yield each, "is the sum of the rows above"


def _total_note(name: str) -> str:
    return f"The row {quoted(name)} is the sum of the others, and was left out."


def without_total(plan: Plan) -> tuple[Table, list[str]]:
    """A short table of frequencies without its last row, if that is the total; and a note if so."""
    table = plan.table
    if table.ends_with_total() and not plan.sites:
        *others, last = (row for block in blocks(table, (), plan.counts) for row in block.rows())
        if last == list(map(sum, zip(*others, strict=True))):
            name = next(filter(is_total, table.head[-1].cells))
            return replace(table, head=table.head[:-1]), [_total_note(name)]
    return table, []
