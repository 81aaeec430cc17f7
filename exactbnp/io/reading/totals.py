"""Rows of totals. One is left out only if it is called a total and equals the sum of the other rows."""

import re
from dataclasses import replace
from operator import add

from exactbnp.errors import InputError
from exactbnp.io.reading.blocks import Block, blocks
from exactbnp.io.reading.cells import quoted
from exactbnp.io.reading.plan import Plan
from exactbnp.io.reading.table import Table
from exactbnp.io.reading.vocabulary import is_total

_MAY_BE_TOTAL = re.compile(r"total|sum|all")
_LEAST_UNLIKELY_SUM = 100


class Totals:
    """Watches the rows go by."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._sums = [0] * len(plan.counts)
        self._rows = 0
        self._found: list[tuple[str, list[int], InputError]] = []
        self._last: tuple[Block, str, int, int] | None = None

    def see(self, block: Block, names: list[str], column: int) -> None:
        self._sums = list(map(add, self._sums, block.column_totals()))
        self._rows += len(names)
        self._last = block, names[-1], len(names) - 1, column
        if _MAY_BE_TOTAL.search("\n".join(names).lower()):
            for index, name in enumerate(names):
                if _MAY_BE_TOTAL.search(name.lower()) and is_total(name) and len(self._found) < 10:
                    doubt = block.error(index, column, self._doubt(name, "is not"))
                    self._found.append((name, block.row(index), doubt))

    def row(self) -> tuple[str, list[int]] | None:
        """The name and counts of the row to leave out."""
        if len(self._found) == 1 and self._is_sum(self._found[0][1]):
            return self._found[0][:2]
        if self._plan.named:
            return None
        for name, _, doubt in self._found:
            if name != "All":
                raise doubt
        if self._last and self._rows > 3 and sum(self._sums) >= 2 * _LEAST_UNLIKELY_SUM:
            block, name, index, column = self._last
            if self._is_sum(block.row(index)):
                raise block.error(index, column, self._doubt(name, "is"))
        return None

    def _is_sum(self, counts: list[int]) -> bool:
        return [2 * count for count in counts] == self._sums

    def _doubt(self, name: str, verb: str) -> str:
        return (
            f"{quoted(name)} {verb} the sum of the other rows; delete the row if it is a total, "
            f"or keep it with --layout {self._plan.layout}"
        )


def total_note(name: str) -> str:
    return f"The row {quoted(name)} is the sum of the others, and was left out."


def without_total(plan: Plan) -> tuple[Table, list[str]]:
    """A short table of frequencies without its last row, if that is the total; and a note if so."""
    table = plan.table
    if table.ends_with_total() and not plan.sites:
        *others, last = (row for block in blocks(table, (), plan.counts) for row in block.rows())
        if last == list(map(sum, zip(*others, strict=True))):
            name = next(filter(is_total, table.head[-1].cells))
            return replace(table, head=table.head[:-1]), [total_note(name)]
    return table, []
