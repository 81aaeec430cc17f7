"""Text parted by spaces in which the names hold spaces too, as in `Poa annua 5` or the output of `uniq -c`."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice, takewhile

from exactbnp.reading.cells import is_number, starts_with_hash
from exactbnp.reading.grid import Grid, has_spaced_columns
from exactbnp.reading.layout import Layout
from exactbnp.reading.vocabulary import Role, kind_of_names, role

_Joiner = Callable[[list[str]], list[str]]


def with_whole_names(grid: Grid, layout: Layout | None) -> Grid:
    """The grid with each name in one cell, if its words are plainly one name and not, say, a site and a species."""
    if grid.separator != " " or layout not in (None, Layout.SPECIES_COUNTS, Layout.SPECIES_IN_ROWS):
        return grid
    top = list(islice((row.cells for row in grid.rows() if not starts_with_hash(row.cells[0])), 1000))
    if not top or b'"' in grid.text[:10_000] or has_spaced_columns([" ".join(cells) for cells in top[:3]]):
        return grid
    join = _joiner(top, named=layout is not None, indented=grid.text.startswith(b" "))
    if join is None:
        return grid
    return replace(grid, separator="\t", text=b"", records=lambda: ((row.line, join(row.cells)) for row in grid.rows()))


def _joiner(top: list[list[str]], named: bool, indented: bool) -> _Joiner | None:
    body = top[len(top) // 2 :]  # clear of titles
    trailing = Counter(len(list(takewhile(is_number, reversed(cells)))) for cells in body).most_common(1)[0][0]
    leading = all(is_number(cells[0]) for cells in body)
    if leading == bool(trailing):
        return None
    join: _Joiner = _name_last if leading else partial(_name_first, counts=trailing)
    if all(join(cells) == cells for cells in top if any(map(is_number, cells))):
        return None
    names = [join(cells)[-1 if leading else 0] for cells in body]
    titled = len(top[0]) == max(trailing, 1) + 1 and role(top[0][-1 if leading else 0]) is Role.SPECIES
    aligned = leading and indented and not any(map(str.isalpha, top[0][:1]))  # as uniq -c writes, with no header
    return join if named or titled or aligned or kind_of_names(names) is Role.SPECIES else None


def _name_last(cells: list[str]) -> list[str]:
    return cells if len(cells) < 3 or starts_with_hash(cells[0]) else [cells[0], " ".join(cells[1:])]


def _name_first(cells: list[str], counts: int) -> list[str]:
    name = cells[:-counts]
    # A number at the end of a name may be a count too many, so that row stays too long, and is refused.
    if len(name) < 2 or starts_with_hash(name[0]) or (is_number(name[-1]) and name[-2] not in ("sp", "sp.")):
        return cells
    return [" ".join(name), *cells[-counts:]]
