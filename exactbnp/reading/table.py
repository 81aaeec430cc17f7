"""Where the table lies in a grid: titles and comments, the header, and the rows of data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from exactbnp.errors import InputError
from exactbnp.reading import vocabulary
from exactbnp.reading.cells import is_missing, is_number, is_year, quoted, starts_with_hash
from exactbnp.reading.grid import Grid, Row
from exactbnp.reading.vocabulary import Role, role

_HEAD_ROWS, _HEAD_CELLS = 1000, 20_000
_MOST_TITLES = 20
_COMMENT = re.compile(r"#+(\s|$)")
_NAME_ROLES = (Role.SPECIES, Role.SITE, Role.ROW_NAME)


@dataclass(frozen=True)
class Table:
    grid: Grid
    header: list[str] | None
    width: int
    head: list[Row]  # the first rows of data, from which the layout is judged
    whole: bool  # whether the head is all the data
    skipped: list[Row] = field(default_factory=list)  # titles and comments above the table
    header_line: int = 0
    turned: tuple[int, ...] = ()  # if its rows are columns of the file, the line of each of its columns

    def title(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def column(self, column: int) -> list[str]:
        """The cells of a column in the head."""
        return [row.cells[column] if column < len(row.cells) else "" for row in self.head]

    def ends_with_total(self) -> bool:
        return self.whole and len(self.head) > 1 and any(map(vocabulary.is_total, self.head[-1].cells[:2]))

    def rows(self, piece: Grid | None = None) -> Iterator[Row]:
        """The rows of data, all of the same width, in the whole file or in a piece of it."""
        first, width = self.head[0].line, self.width
        for row in self.head if self.whole and piece is None else (piece or self.grid).rows():
            cells = row.cells
            if row.line < first or (cells[0].startswith("#") and _is_comment(row, width)):
                continue
            if len(cells) > width:
                hint = "; quote names that hold the separator" if self.grid.text else ""
                if self.grid.separator == " ":
                    hint = "; quote names that hold spaces, or use --layout labels if each line is one label"
                raise self.error(row.line, width, f"the row has {len(cells)} cells, and the table has {width}{hint}")
            yield row if len(cells) == width else Row(row.line, cells + [""] * (width - len(cells)))

    def error(self, line: int, column: int, problem: str) -> InputError:
        title = f" ({quoted(self.title(column))})" if column < self.width and self.title(column) else ""
        line, number = (self.turned[column], line) if self.turned else (line, column + 1)
        return InputError(f"line {line}, column {number}{title}: {problem}")

    def turn(self) -> "Table":
        """A table of one or two lines, read downwards."""
        lines = [self.header] * (self.header is not None) + [row.cells for row in self.head]
        across = [[cells[i] if cells and i < len(cells) else "" for cells in lines] for i in range(self.width)]
        margin = next(i for i, cells in enumerate(across) if any(cells))
        rows = [Row(number, cells) for number, cells in enumerate(across[margin:], margin + 1)]
        header = None
        if len(rows) > 1 and not any(map(is_number, rows[0].cells)) and any(map(is_number, rows[1].cells)):
            header = rows.pop(0).cells
        numbers = (self.header_line, *(row.line for row in self.head))[-len(lines) :]
        return replace(self, header=header, width=len(lines), head=rows, turned=numbers)


def find_table(grid: Grid, headed: bool = False) -> Table:
    """Tell titles, header and data apart. With `headed`, the first row is known to be the header."""
    top, whole = _top(grid)
    plain = [row for row in top if not starts_with_hash(row.cells[0])]
    if not plain:
        raise InputError("there are no rows of data")
    lower, overall = (Counter(len(row.cells) for row in rows) for rows in (plain[len(plain) // 2 :], plain))
    width = max(lower, key=lambda size: (lower[size], overall[size], size))
    header, start = (top[0], top[0].line + 1) if headed else _find_header(plain, width, grid.separator)
    header = header or _commented_header([row for row in top if row.line < start], width)
    width = max(width, len(header.cells) if header else 0)
    head = [row for row in top if row.line >= start and not _is_comment(row, width)]
    if not head:
        raise InputError(f"there are no rows of data below the header on line {start - 1}")
    skipped = [row for row in top if row.line < start and (header is None or row.line != header.line)]
    names = header.cells if header else None
    if header and names and len(names) == width - 1 and not header.padded and names[0]:
        # R's write.table leaves out the title of its row names.
        firsts = [row.cells[0] for row in head]
        if len(set(firsts)) == len(firsts):
            names = ["", *names]
        elif grid.separator == " " and len(names) == 1:
            return find_table(grid.unsplit(), headed)
    if header and names and len(names) == width - 1 and header.padded:
        names = [*names, ""]
    if names is not None and len(names) < width:
        raise InputError(f"line {start - 1}, column {len(names) + 1}: the column has no title in the header")
    return Table(grid, names, width, head, whole, skipped, header.line if header else 0)


def _top(grid: Grid) -> tuple[list[Row], bool]:
    rows: list[Row] = []
    cells = plain = 0
    for row in grid.rows():
        if plain >= _HEAD_ROWS or (cells > _HEAD_CELLS and plain > (30 if cells < 10 * _HEAD_CELLS else 3)):
            return rows, False
        rows.append(row)
        if not starts_with_hash(row.cells[0]):
            cells, plain = cells + len(row.cells), plain + 1
    return rows, True


def _is_comment(row: Row, width: int) -> bool:
    """Below the header, #x in a full row may be a name, and so is left for the reader of names to question."""
    first, *others = row.cells
    if first == "#" * len(first) and len(row.cells) == width > 1 and all(map(is_number, others)):
        return False
    return starts_with_hash(first) and (bool(_COMMENT.match(first)) or len(row.cells) == 1 < width)


def _has_data(row: Row) -> bool:
    return any(is_number(cell) or (cell and is_missing(cell)) for cell in row.cells)


def _known(row: Row) -> int:
    return sum(role(cell) is not Role.UNKNOWN for cell in row.cells[:50] if cell)


def _find_header(rows: list[Row], width: int, separator: str) -> tuple[Row | None, int]:
    """The header, and the first line below it. Empty columns to the left of the table do not count."""

    def indent(row: Row) -> int:
        return next(i for i, cell in enumerate(row.cells) if cell)

    margin = min(map(indent, rows[len(rows) // 2 :]))
    shifted = [row._replace(cells=row.cells[min(margin, indent(row)) :]) for row in rows]
    single = width - margin == 1 and separator != " " and all(len(row.cells) == 1 for row in shifted[-2:])
    single = single and not any(len(row.cells) > 1 and _known(row) > 1 for row in shifted[:_MOST_TITLES])
    header, start = _header_of_column(shifted) if single else _header(shifted, width - margin)
    return next((row for row in rows if header and row.line == header.line), None), start


def _header(rows: list[Row], width: int) -> tuple[Row | None, int]:
    """The header of a table with several columns, and the first line below it."""
    top = rows[:_MOST_TITLES]
    numeric = any(_has_data(row) for row in rows[len(rows) // 2 :])
    # pandas numbers the columns that have no names.
    if rows[0].cells == ["0", "1"] and len(rows) > 2 and not any(is_number(row.cells[0]) for row in rows[1:]):
        return rows[0], rows[0].line + 1
    candidates: list[Row] = []
    for row, below in zip(top, [*rows[1:], None], strict=False):
        set_apart = below is not None and (below.line > row.line + 1 or row.cells[0].endswith(":"))
        # Dates and the like above a blank line, as in "Exported,2024", are part of the title.
        in_title = not is_number(row.cells[0]) and any(
            _known(later) > 1 and not _has_data(later) for later in top[:5] if later.line > row.line
        )
        if _has_data(row) and not (in_title and (set_apart or len(row.cells) != width)):
            below_header = any(len(each.cells) >= width and each.line == row.line - 1 for each in candidates)
            if _is_numbered_header(row, width) and not below_header:
                return row, row.line + 1
            if len(row.cells) == width or is_number(row.cells[0]) or candidates:
                break
        elif not _has_data(row) and _fits(row, width, rows[-1]):
            candidates.append(row)
    if not numeric:
        candidates = [row for row in candidates if _known(row)]
    if candidates:
        # Of equals, the first: a second row of text is then refused as data, and not dropped.
        best = max(candidates, key=lambda row: (len(row.cells) > 1, _known(row), len(row.cells) == width))
        later = [row for row in candidates if row.line > best.line + 1 and len(row.cells) >= len(best.cells)]
        best = later[0] if numeric and later and _known(best) < 2 and candidates[-1] is later[0] else best
        gaps = [below.line - row.line for row, below in pairwise(rows) if row.line >= best.line]
        # A title with a comma in it: words that say nothing of the columns, above a blank line.
        title = width == 2 and not _known(best) and " " in best.cells[0] and bool(gaps) and gaps[0] > 1
        if not title and (len(best.cells) > 1 or _known(best) or best.cells[0] == "x"):
            return best, best.line + 1
    return None, _below_titles(rows, width)


def _fits(row: Row, width: int, last: Row) -> bool:
    """Whether a row of text is as wide as a header."""
    if len(row.cells) == width - 1:
        return not row.padded or len(row.cells) > 1
    return len(row.cells) == width or (len(row.cells) > width and (last.padded or _known(row) > 1))


def _is_numbered_header(row: Row, width: int) -> bool:
    """Sites or species with numbers for names, as in species,2019,2020."""
    corner = row.cells[0]
    if len(row.cells) != width or is_number(corner) or len(set(row.cells[1:])) < width - 1:
        return False
    if role(corner) in _NAME_ROLES or _known(row) > 1:
        return width > 2 or row.cells[1] == "0" or is_year(row.cells[1]) or corner.casefold() == "species"
    return width > 2 and all(map(is_year, row.cells[1:]))


def _below_titles(rows: list[Row], width: int) -> int:
    """The first line of a table that has no header. A name alone may be a row that lacks its count."""
    named = not is_number(rows[-1].cells[0])
    for row, below in pairwise(rows[: _MOST_TITLES + 1]):
        first = row.cells[0]
        if is_number(first) or is_missing(first) or (len(row.cells) == width and (named or _has_data(row))):
            return row.line
        if named and below.line == row.line + 1 and _has_data(below) and (_has_data(row) or len(first.split()) < 3):
            return row.line
    return rows[min(_MOST_TITLES, len(rows) - 1)].line


def _commented_header(above: list[Row], width: int) -> Row | None:
    """The header of QIIME and BIOM tables starts with #."""
    if not above or not above[-1].cells[0].startswith("#") or width == 1:
        return None
    last = above[-1]
    first = last.cells[0].lstrip("# ")
    row = Row(last.line, [first, *last.cells[1:]] if first or len(last.cells) == width else last.cells[1:])
    if len(row.cells) < width or (_has_data(row) and not _is_numbered_header(row, width)):
        return None
    if role(row.cells[0]) is Role.UNKNOWN and (_COMMENT.match(last.cells[0]) or len(row.cells) > width):
        return None
    if len(row.cells) > width and role(row.cells[-1]) is not Role.NOTE:
        return None
    return row


def _header_of_column(rows: list[Row]) -> tuple[Row | None, int]:
    """The header of a single column, and the first line below it."""
    texts = [row.cells[0] for row in rows]
    if _mostly_numbers(texts[len(texts) // 2 :]):
        first = next(i for i, text in enumerate(texts) if is_number(text) or is_missing(text))
        known = [i for i in range(first) if role(texts[i]) is not Role.UNKNOWN]
        # The header is the first line that is no title; text below it is refused as a mistyped count.
        plain = [i for i in range(first) if not _may_be_title(texts[i])]
        if first <= _MOST_TITLES:
            header = rows[(known or plain or [first - 1])[0]] if first else None
            if header and re.match(r"\W?\d\S*$", header.cells[0]):
                header = None
            return header, header.line + 1 if header else rows[0].line
    times = Counter(texts)
    for i, text in enumerate(texts[: min(len(texts) - 1, _MOST_TITLES // 4)]):
        if times[text] > 1:
            break
        if _is_title_of_labels(text, texts[i + 1 :]) and all(map(_may_be_title, texts[:i])):
            return rows[i], rows[i].line + 1
    return None, rows[0].line


def _may_be_title(text: str) -> bool:
    return " " in text or text.startswith("sep=") or text.endswith(":") or is_missing(text)


def _mostly_numbers(texts: list[str]) -> bool:
    return 2 * sum(map(is_number, texts)) > sum(not is_missing(text) for text in texts)


def _is_title_of_labels(text: str, labels: Iterable[str]) -> bool:
    if text in ("x", "V1", "0"):  # what R and pandas call a column that has no name
        return not any(len(label) == len(text) and label.isalpha() == text.isalpha() for label in labels)
    if role(text) in (Role.SPECIES, Role.ROW_NAME) or text.casefold() in ("name", "type", "genus", "family"):
        return True
    said = vocabulary.mentions_species(text) - {"sp", "spp"}
    plain = len(vocabulary.words(text)) == 2 and not any(map(str.isdigit, text))
    return bool(said) and plain and not any(said & vocabulary.mentions_species(label) for label in labels)
