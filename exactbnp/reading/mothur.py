"""mothur's shared file: a table of groups by OTUs for each label (the distance at which reads were clustered)."""

from dataclasses import replace

from exactbnp.errors import InputError
from exactbnp.reading.cells import Counts, quoted
from exactbnp.reading.grid import Grid, Row
from exactbnp.reading.layout import Layout
from exactbnp.reading.plan import Plan
from exactbnp.reading.table import Table
from exactbnp.reading.vocabulary import words

_START = ["label", "group", "numotus"]


def is_shared_file(grid: Grid) -> bool:
    return any(_is_header(row) for row, _ in zip(grid.rows(), range(5), strict=False) if len(row.cells) > 3)


def _is_header(row: Row) -> bool:
    return ["".join(words(cell)) for cell in row.cells[:3]] == _START


def shared_plan(grid: Grid) -> tuple[Plan, list[str]]:
    """The plan for the label that FILE::NAME names or, like mothur's own single-label commands, the first."""
    labels: dict[str, set[str]] = {}
    chosen: list[Row] = []
    started = not is_shared_file(grid)
    for row in grid.rows():
        started = started or _is_header(row)
        if not started or _is_header(row) or row.cells[0].startswith("#"):
            continue
        label, size = row.cells[0], len(row.cells) - 3
        stated = row.cells[2] if size > 0 else "missing"
        if Counts((), grid.separator).if_count(stated) != size:
            raise InputError(
                f"line {row.line}, column 3: numOtus is {quoted(stated)}, but {max(size, 0)} counts follow"
            )
        labels.setdefault(label, set()).add(row.cells[1])
        if label == (grid.part or next(iter(labels))):
            chosen.append(row)
    if not chosen:
        raise InputError(f"it has no label {grid.part!r}; it has {', '.join(labels)}" if labels else "it has no data")
    if lacking := set().union(*labels.values()) - labels[chosen[0].cells[0]]:
        raise InputError(f"the label {quoted(chosen[0].cells[0])} has no row for the group {quoted(min(lacking))}")
    width = len(chosen[0].cells)
    table = Table(replace(grid, text=b""), None, width, chosen, whole=True)
    used = chosen[0].cells[0]
    others = [label for label in labels if label != used]
    note = f"Label {used} was used" + (
        f"; FILE::{others[0]} picks another of {', '.join(others)}." if others and not grid.part else "."
    )
    return Plan(table, Layout.SITES_IN_ROWS, range(3, width), sites=[1], named=True), [note]
