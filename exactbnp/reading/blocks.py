"""The rows of data in blocks, so that memory does not grow with the size of a table."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice, repeat

from exactbnp.errors import InputError
from exactbnp.reading.grid import FENCE, Row
from exactbnp.reading.options import as_patterns
from exactbnp.reading.table import Table, is_comment

_BLOCK_CELLS = 200_000
_FEW_ROWS = 50_000


@dataclass(frozen=True)
class Block:
    cells: list[str]  # row after row
    stride: int
    lines: Sequence[int]
    times: Sequence[int] = ()  # if equal rows were merged, how often each came; `lines` are then not those of the file

    def column(self, column: int) -> list[str]:
        return self.cells[column :: self.stride]

    def row(self, index: int) -> Row:
        return Row(self.lines[index], self.cells[index * self.stride : (index + 1) * self.stride])

    def only(self, wanted: Iterable[bool]) -> "Block":
        wanted = list(wanted)
        cells = compress(self.cells, chain.from_iterable(map(repeat, wanted, repeat(self.stride))))
        return Block(list(cells), self.stride, list(compress(self.lines, wanted)), list(compress(self.times, wanted)))

    def without(self, column: int, cells: Collection[str]) -> "Block":
        return self.only(cell not in cells for cell in self.column(column)) if cells else self


def blocks(table: Table, is_ignored: Callable[[str], bool], merge: bool = False) -> Iterator[Block]:
    """All the data. A row that is too long is refused, unless its first cell is ignored."""
    grid, start = table.grid, table.head[0].line
    if table.whole or grid.records:
        yield from _of_rows(table, table.head if table.whole else grid.rows(), is_ignored)
        return

    def split(line: int, text: str) -> Iterable[Block]:
        block = _of_plain_text(text, line, grid.separator, table.width)
        return [block] if block else _of_rows(table, replace(grid, pieces=((line, text),)).rows(), is_ignored)

    pieces = (
        (line, text) if line >= start else (start, "".join(text.split("\n", start - line)[start - line :]))
        for line, text in grid.pieces
    )
    times, rows = Counter[str](), 0
    for _, text in pieces if merge else ():
        times.update(lines := text.split("\n"))
        if len(times) > _FEW_ROWS + (rows := rows + len(lines)) / 5:  # merging pays only while most rows repeat
            break
    if any(line.count('"') % 2 for line in times if '"' in line):
        raise InputError("a row that runs over several lines cannot be merged")
    times.pop("", None)
    counts = list(times.values())
    for block in split(start, "\n".join(times)) if times else ():
        yield replace(block, times=[counts[line - start] for line in block.lines])
    for line, text in pieces:
        yield from split(line, text)


def _of_rows(table: Table, rows: Iterable[Row], is_ignored: Callable[[str], bool]) -> Iterator[Block]:
    width, start = table.width, table.head[0].line
    data = (row for row in rows if row.line >= start and not (row.cells[0][:1] == "#" and is_comment(row, width)))
    while some := list(islice(data, _BLOCK_CELLS // width + 32)):
        cells: list[str] = []
        for line, row, _ in some:
            if len(row) > width and not is_ignored(row[0]):
                problem = f"the row has {len(row)} cells, and the table has {width}; a name may need quotes"
                extra = ("the extra cells are notes", {"ignore": as_patterns(map(str, range(width + 1, len(row) + 1)))})
                without = ("leave out the row", {"ignore": as_patterns(row[:1])})
                raise table.error(line, width, problem, *table.grid.other_splits(), extra, without)
            cells += row if len(row) == width else row[:width] + [""] * (width - len(row))
        yield Block(cells, width, [row.line for row in some])


def _of_plain_text(text: str, line: int, mark: str, width: int) -> Block | None:
    """Split all the rows at once, which is several times quicker. None if any of them needs a closer look."""
    text = "\n" + text.rstrip("\n") + "\n"
    if ("#" in text and "\n#" in text.replace("\n ", "\n").replace('\n"', "\n")) or ("`" in text and FENCE in text):
        return None
    if '"' in text:
        parts, edges = text.split('"'), text.replace(mark or "\n", "\n")
        quoted = "".join(parts[1::2])
        whole_cells = edges.count('\n"') == edges.count('"\n') == (len(parts) - 1) / 2
        if not whole_cells or "\n" in quoted or (mark and mark in quoted) or (mark == " " and '""' in text):
            return None
        text = "".join(parts)
    height = text.count("\n") - 1
    if not mark:
        cells, stride = text[1:-1].split("\n"), 1
    else:
        # Each row ends in a cell that no text can hold, which shows whether the rows are all of one length.
        ended = text[1:].replace("\n", f"{mark}\0{mark}")[:-1]
        cells = list(filter(None, ended.replace("\t", " ").split(" "))) if mark == " " else ended.split(mark)
        stride = cells.index("\0") + 1
        if stride <= width or len(cells) != height * stride or cells[stride - 1 :: stride].count("\0") != height:
            return None
    if not text.isascii() or any(space in text for space in " \t\v\f\x1c\x1d\x1e\x1f".replace(mark, "")):
        cells = list(map(str.strip, cells))
    block = Block(cells, stride, range(line, line + height))
    too_long = any(any(block.column(i)) for i in range(width, stride - 1))
    return None if too_long or not all(block.column(0)) else block
