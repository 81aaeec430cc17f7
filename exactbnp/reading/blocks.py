"""The rows of data in blocks, so that memory does not grow with the size of a table."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

from exactbnp.errors import InputError
from exactbnp.reading.cells import Counts, NotACountError
from exactbnp.reading.grid import FENCE, NO_SEPARATOR, Grid, Row
from exactbnp.reading.table import Table

LARGE_BYTES = 2**18  # below this, reading takes less time than importing numpy
_PIECE_BYTES = 2**21
_BLOCK_CELLS = 200_000


class Block:
    """Some rows, with their counts. Only this class refuses a cell."""

    def __init__(self, table: Table, rows: list[Row], columns: Sequence[int], counts: Counts) -> None:
        self.table, self._rows = table, rows
        pick = itemgetter(*columns) if len(columns) > 1 else lambda cells: [cells[i] for i in columns]
        self._counts: list[list[int]] = []
        for row in rows if columns else ():
            try:
                self._counts.append(list(map(counts.__getitem__, pick(row.cells))))
            except NotACountError as problem:
                column = next(i for i in columns if row.cells[i] == problem.text)
                alone = problem.text == "" and not any(row.cells[1:]) and table.width > 1
                hint = ", or start the line with '# ' if it is a note" if alone else ""
                raise table.error(row.line, column, f"{problem}{hint}") from None

    def __len__(self) -> int:
        return len(self._rows)

    def texts(self, column: int) -> list[str]:
        return [row.cells[column] for row in self._rows]

    def error(self, index: int, column: int, problem: str) -> InputError:
        return self.table.error(self._rows[index].line, column, problem)

    def rows(self) -> list[list[int]]:
        return self._counts

    def row(self, index: int) -> list[int]:
        return self._counts[index]

    def row_totals(self) -> list[int]:
        return list(map(sum, self._counts))

    def column_totals(self) -> list[int]:
        return list(map(sum, zip(*self._counts, strict=True)))

    def tallies(self, by_row: bool) -> Iterable[Mapping[int, int]]:
        """How often each count occurs, in each row or each column."""
        return map(Counter, self._counts if by_row else zip(*self._counts, strict=True))


class _PlainBlock(Block):
    """A piece of a large file that numpy could parse, because it has nothing but plain rows."""

    def __init__(self, table: Table, piece: Grid, texts: dict[int, list[str]], matrix: Any) -> None:
        self.table, self._piece, self._texts, self._matrix = table, piece, texts, matrix

    def __len__(self) -> int:
        return len(self._matrix)

    def texts(self, column: int) -> list[str]:
        return self._texts[column]

    def error(self, index: int, column: int, problem: str) -> InputError:
        return self.table.error(next(islice(self.table.rows(self._piece), index, None)).line, column, problem)

    def rows(self) -> list[list[int]]:
        return list(self._matrix.tolist())

    def row(self, index: int) -> list[int]:
        return list(self._matrix[index].tolist())

    def row_totals(self) -> list[int]:
        return list(self._matrix.sum(axis=1).tolist())

    def column_totals(self) -> list[int]:
        return list(self._matrix.sum(axis=0).tolist())

    def tallies(self, by_row: bool) -> Iterable[Mapping[int, int]]:
        from exactbnp.sample import tally_array

        return map(tally_array, self._matrix if by_row else self._matrix.T)


def blocks(table: Table, texts: Sequence[int], columns: Sequence[int]) -> Iterator[Block]:
    """All the data, with the cells of the columns `texts` as text and those of `columns` as counts."""
    wanted = set(columns)
    examples = (cell for row in table.head for i, cell in enumerate(row.cells) if i in wanted)
    counts = Counts(examples, table.grid.separator)
    large = len(table.grid.text) > LARGE_BYTES and not table.whole
    for piece in table.grid.pieces(table.head[0].line, _PIECE_BYTES) if large else [None]:
        if piece and (plain := _plain(table, piece, texts, columns, counts.decimal_mark == ".")):
            yield plain
            continue
        rows = table.rows(piece)
        while some := list(islice(rows, _BLOCK_CELLS // table.width + 1)):
            yield Block(table, some, columns, counts)


def _plain(table: Table, piece: Grid, texts: Sequence[int], columns: Sequence[int], decimals: bool) -> Block | None:
    """The piece as numpy.loadtxt reads it, or None if anything in it needs a closer look."""
    import numpy as np

    text, separator = piece.text, piece.separator
    if b"#" in text or FENCE.encode() in text or (separator != " " and b' "' in text):
        return None
    try:
        first = next(piece.records())[1]
        width = max(table.width, len(first)) if separator != " " else table.width
        kinds = ["U1"] * width
        for column in texts:
            kinds[column] = "O"
        for column in columns:
            kinds[column] = "f8" if decimals else "i8"
        starts = [i for i in range(width) if i == 0 or kinds[i] != kinds[i - 1]]
        runs = [(str(i), kinds[i], (end - i,)) for i, end in zip(starts, [*starts[1:], width], strict=True)]
        with warnings.catch_warnings(action="error"):  # some versions only warn as they cut 1.5 down to 1
            loaded = np.loadtxt(
                io.TextIOWrapper(io.BytesIO(text), encoding="utf-8"),
                dtype=runs,
                delimiter=None if separator == " " else separator or NO_SEPARATOR,
                comments=None,
                quotechar='"' if b'"' in text else None,
                ndmin=1,
            )
    except (ValueError, Warning):
        return None

    def gathered(kind: str, first: int = 0) -> Any:
        parts = [loaded[name][:, max(first - int(name), 0) :] for name, each, _ in runs if each == kind]
        return np.hstack(parts) if parts else np.zeros((len(loaded), 0), "i8")

    matrix = gathered("f8" if decimals else "i8")
    if (gathered("U1", table.width).astype("U1") != "").any() or (b'"' in text and _spans_lines(text, len(loaded))):
        return None
    # The bound keeps sums within 64 bits, and floats exact.
    if matrix.size and not (matrix.min() >= 0 and matrix.max() < 10**10):
        return None
    whole = matrix.astype("i8", copy=False)
    if decimals and (whole != matrix).any():
        return None
    cells = {
        i: list(map(str.strip, each.tolist())) for i, each in zip(sorted(set(texts)), gathered("O").T, strict=True)
    }
    return None if any("" in each for each in cells.values()) else _PlainBlock(table, piece, cells, whole)


def _spans_lines(text: bytes, rows: int) -> bool:
    """Whether a quote may have swallowed a line end."""
    return rows != text.rstrip().count(b"\n") + 1 or text.count(b'"') % 2 == 1
