"""Where the table lies in a grid: titles and comments, the header, and the rows of data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, compress, pairwise

from exactbnp.errors import InputError, LimitError
from exactbnp.reading import vocabulary
from exactbnp.reading.cells import is_missing, is_number, is_year, quoted, starts_with_hash
from exactbnp.reading.grid import Grid, Row
from exactbnp.reading.options import Choice, Layout, Options, condition, listed, pattern, refusal
from exactbnp.reading.vocabulary import Role, role

MAX_COMMENTS = 2_000_000
HEAD_ROWS, _HEAD_CELLS = 1000, 20_000
_MOST_TITLES = 20


@dataclass(frozen=True)
class Table:
    grid: Grid
    header: list[str] | None
    width: int
    head: list[Row]  # the first rows of data, from which the columns are judged
    whole: bool = True  # whether the head is all the data
    notes: Sequence[str] = ()
    turned: Sequence[int] = ()  # if its rows are columns of the file, the line of each of its columns

    def title(self, column: int) -> str:
        return self.header[column] if self.header else ""

    def handle(self, column: int) -> str:
        """What an option calls a column: its title if that is its alone, or else its number."""
        title = self.title(column)
        return title if title and "*" not in title and (self.header or []).count(title) == 1 else str(column + 1)

    def column(self, column: int, rows: int | None = None) -> list[str]:
        """The cells of a column in the head."""
        return [row.cells[column] if column < len(row.cells) else "" for row in self.head[:rows]]

    def matches(self, name: str) -> list[int]:
        """The columns with a title, spelt otherwise if need be; failing that, the one with this number."""
        titles = self.header or [""] * self.width
        if found := [i for i, title in enumerate(titles) if title == name] or titled(titles, name):
            return found
        return [int(name) - 1] if re.fullmatch(r"[1-9]\d{0,8}", name) and int(name) <= self.width else []

    def ignored_by(self, name: str) -> list[int]:
        """The columns that --ignore means. Where all have titles of their own, a number is the name of a row."""
        all_titled = self.header and len({*self.header, ""}) > self.width
        is_row = not name or (name.isdigit() and all_titled and name not in (self.header or ()))
        return [] if is_row else self.matches(name)

    def find(self, name: str) -> list[int]:
        if not (found := self.matches(name)):
            has = f"it has {listed(map(quoted, self.header), 30)}" if self.header else "no header was found"
            raise InputError(f"there is no column {quoted(name)}; {has}, and the numbers run from 1 to {self.width}")
        if len(found) > 1 and "*" not in name:
            raise InputError(f"the columns {listed(str(i + 1) for i in found)} are all {quoted(name)}; give a number")
        return found

    def error(self, line: int, column: int, problem: str, *choices: Choice | Layout) -> InputError:
        title = f" ({quoted(self.title(column))})" if column < self.width and self.title(column) else ""
        line, number = (self.turned[column], line) if self.turned else (line, column + 1)
        return refusal(f"line {line}, column {number}{title}: {problem}", *choices)

    def widened(self, ignore: Sequence[str]) -> "Table":
        """With the columns that only some rows reach, if the user has said to ignore them."""
        width = max(len(row.cells) for row in self.head)
        if width <= self.width or not all(str(i + 1) in ignore for i in range(self.width, width)):
            return self
        return replace(self, width=width, header=self.header and self.header + [""] * (width - self.width))

    def turn(self) -> "Table":
        """A table of one or two lines, read downwards."""
        lines = ([Row(self.head[0].line - 1, self.header)] if self.header else []) + self.head
        rows = [Row(i + 1, ["".join(row.cells[i : i + 1]) for row in lines]) for i in range(self.width)]
        rows = rows[next(i for i, row in enumerate(rows) if any(row.cells)) :]
        headed = len(rows) > 1 and not any(map(is_number, rows[0].cells)) and any(map(is_number, rows[1].cells))
        header = rows.pop(0).cells if headed else None
        return replace(self, header=header, width=len(lines), head=rows, turned=[row.line for row in lines])


def titled(titles: Sequence[str], name: str) -> list[int]:
    """The titles that match a pattern, or equal a name but for letter case, spaces and punctuation."""
    if "*" in name:
        return list(compress(range(len(titles)), map(pattern([name], re.IGNORECASE).fullmatch, titles)))
    return [i for i, title in enumerate(titles) if _bare(title) == _bare(name) != ""]


@lru_cache(4096)
def _bare(title: str) -> str:
    return re.sub(r"[#\s_.-]", "", unicodedata.normalize("NFC", title)).casefold()


class Top:
    """The first rows of a grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self.whole = grid, True
        self.rows: list[Row] = []
        self.plain: list[Row] = []  # those that are no comments
        cells = 0
        for row in grid.rows():
            if len(self.plain) >= HEAD_ROWS or (cells > _HEAD_CELLS and len(self.plain) > (30 if cells < 10**6 else 3)):
                self.whole = False
                break
            self.rows.append(row)
            if not starts_with_hash(row.cells[0]) or _may_be_name(row):
                cells += len(row.cells)
                self.plain.append(row)
            elif len(self.rows) > MAX_COMMENTS:
                raise LimitError(f"it starts with more than the limit of {MAX_COMMENTS:,} comment lines")
        if not self.plain:
            raise InputError("there are no rows of data")

    def possible_headers(self) -> Iterator[Row]:
        """The rows, with the mark taken off those that are comments. The header of a BIOM table is one."""
        for row in self.rows[: HEAD_ROWS // 10]:
            first, *others = row.cells
            if first.startswith("#") and others:
                alone = not first.strip("#") and len(row.cells) > len(self.plain[-1].cells)
                row = row._replace(cells=others if alone else [first.lstrip("# ") or first, *others])
            yield row

    def table(self, header: Row | None, start: int | None = None) -> Table:
        """The table below a header, or from the line `start` on."""
        start = start or (header.line + 1 if header else 1)
        below = [row for row in self.plain if row.line >= start]
        if not below:
            raise InputError(f"there are no rows of data below the header on line {start - 1}")
        width, names = _usual_width(below), header and header.cells
        if header and names and len(names) == width - 1 and not header.padded and names[0]:
            # R's write.table leaves out the title of its row names.
            names = ["", *names] if len({row.cells[0] for row in below}) == len(below) else names
        if header and names and len(names) < width and not header.padded:
            cells = "; a name that holds the separator needs quotes" if self.grid.pieces else ""
            reason = f"line {header.line}, column {len(names) + 1}: the column has no title in the header{cells}"
            raise refusal(reason, *self.grid.other_splits(), ("that line is data", {"header_line": 0}))
        # Notes beside the table are columns with no title, if the header has empty cells above them.
        room = len(header.cells) + header.padded if header else 0
        width = max(width, len(names or ()), *(len(row.cells) for row in below if len(row.cells) <= room))
        head = [row for row in self.rows if row.line >= start and not is_comment(row, width)]
        titles = [row for row in self.plain if row.line < (header.line if header else start)]
        notes = [f"Skipped as a title: {listed(quoted(' '.join(row.cells).strip()) for row in titles)}."]
        names = names + [""] * (width - len(names)) if names else None
        return Table(self.grid, names, width, head, self.whole, notes if titles else [])


def _may_be_name(row: Row) -> bool:
    """Whether a row that starts with # may be data: a hashtag, or the word #, with nothing but its counts."""
    first, *others = row.cells
    word = len(first.split()) == 1 and role(first.strip("#") or "?") is Role.UNKNOWN and (others or first.strip("#"))
    return bool(word) and all(map(is_number, others))


def is_comment(row: Row, width: int) -> bool:
    """Below the header, #x in a full row may be a name, and so is left to be questioned."""
    first = row.cells[0]
    if not starts_with_hash(first) or (len(row.cells) == width and _may_be_name(row)):
        return False
    return bool(re.match(r"#+(\s|$)|#q2:types", first)) or len(row.cells) == 1 < width


def _usual_width(rows: list[Row]) -> int:
    lower, overall = (Counter(len(row.cells) for row in some) for some in (rows[len(rows) // 2 :], rows))
    return max(lower, key=lambda size: (lower[size], overall[size], size))


def find_table(top: Top, options: Options) -> Table:
    """The header is on the line that the user gives, or is the row with the titles that they name, or is sought."""
    if options.header_line is not None:
        header = next((row for row in chain(top.possible_headers(), top.rows) if row.line == options.header_line), None)
        if options.header_line and header is None:
            raise InputError(f"line {options.header_line} is blank, or is not among the first {HEAD_ROWS:,} rows")
        table = top.table(header)
        return table if header else replace(table, width=max(len(row.cells) for row in table.head))
    named = [*options.columns, *(condition(text)[0] for text in options.where)]
    titles, least = [name for name in named if not name.isdigit() and "*" not in name], _usual_width(top.plain) - 1
    for row in top.possible_headers() if titles else ():
        if len(row.cells) >= least and all(titled(row.cells, title) for title in titles):
            return top.table(row)
    # Empty columns to the left of the table do not count.
    indents = [next(i for i, cell in enumerate(row.cells) if cell) for row in top.plain]
    margin = min(indents[len(indents) // 2 :])
    rows = [row._replace(cells=row.cells[min(margin, own) :]) for row, own in zip(top.plain, indents, strict=True)]
    width = _usual_width(rows)
    single = width == 1 and top.grid.separator != " " and all(len(row.cells) == 1 for row in rows[-2:])
    if single and not any(len(row.cells) > 1 and _known(row) > 1 for row in rows[:_MOST_TITLES]):
        line = _header_of_column(rows)
        start = line + 1
    else:
        line = _header(rows, width)
        start = line + 1 if line else _below_titles(rows, width)
    above = [row for row in top.possible_headers() if row.line < start][-1:]
    if not line and above and above[0].line not in {row.line for row in rows} and _is_commented_header(above[0], width):
        return top.table(above[0], start)
    return top.table(next((row for row in top.plain if row.line == line), None), start)


def _has_data(row: Row) -> bool:
    return any(is_number(cell) or (cell and is_missing(cell)) for cell in row.cells)


def _known(row: Row) -> int:
    return sum(role(cell) is not Role.UNKNOWN for cell in row.cells[:50] if cell)


def _header(rows: list[Row], width: int) -> int:
    """The line of the header of a table with several columns, or 0."""
    top = rows[:_MOST_TITLES]
    if rows[0].cells == ["0", "1"] and len(rows) > 2 and not any(is_number(row.cells[0]) for row in rows[1:]):
        return rows[0].line  # pandas numbers the columns that have no names
    candidates: list[Row] = []
    for row, below in zip(top, [*rows[1:], None], strict=False):
        if not _has_data(row):
            short = len(row.cells) == width - 1 and (not row.padded or width > 2)
            long = len(row.cells) > width and (rows[-1].padded or _known(row) > 1)
            candidates += [row] if short or long or len(row.cells) == width else []
            continue
        set_apart = len(row.cells) != width or row.cells[0].endswith(":") or (below and below.line > row.line + 1)
        header_follows = any(_known(later) > 1 and not _has_data(later) for later in top[:8] if later.line > row.line)
        if set_apart and header_follows and not is_number(row.cells[0]):
            continue  # a date or the like, as in "Exported,2024"
        below_header = any(len(each.cells) >= width and each.line == row.line - 1 for each in candidates)
        if _is_numbered_header(row, width) and not below_header:
            return row.line
        if len(row.cells) == width or is_number(row.cells[0]) or candidates:
            break
    numeric = any(map(_has_data, rows[len(rows) // 2 :]))
    if not (candidates := [row for row in candidates if numeric or _known(row)]):
        return 0
    # Of equals, the first: a second row of text is then refused as data, and not dropped.
    best = max(candidates, key=lambda row: (len(row.cells) > 1, _known(row), len(row.cells) == width))
    last = candidates[-1]
    if numeric and _known(best) < 2 and last.line > best.line + 1 and len(last.cells) >= len(best.cells):
        best = last
    if width == 2 and not _known(best) and re.fullmatch(r"([a-z]+\.? |\W)?\d+\W?|-?[Ii]nf\w*", best.cells[-1]):
        return 0  # a first row with a mistyped count, which is then refused
    # A title with a comma in it: words that say nothing of the columns, above a blank line.
    if width == 2 and not _known(best) and " " in best.cells[0] and all(row.line != best.line + 1 for row in top):
        return 0
    return best.line if len(best.cells) > 1 or _known(best) else 0


def _is_numbered_header(row: Row, width: int) -> bool:
    """Sites or species with numbers for names, as in species,2019,2020."""
    corner = row.cells[0]
    if len(row.cells) != width or is_number(corner) or len(set(row.cells[1:])) < width - 1:
        return False
    if role(corner) in (Role.SPECIES, Role.SITE, Role.ROW_NAME) or _known(row) > 1:
        return width > 2 or row.cells[1] == "0" or is_year(row.cells[1]) or corner.casefold() == "species"
    return width > 2 and all(map(is_year, row.cells[1:]))


def _below_titles(rows: list[Row], width: int) -> int:
    """The first line of a table that has no header. A name alone may be a row that lacks its count."""
    named = not is_number(rows[-1].cells[0])
    for row, below in pairwise(rows[: _MOST_TITLES + 1]):
        first = row.cells[0]
        if is_number(first) or is_missing(first) or (len(row.cells) == width and (named or _has_data(row))):
            return row.line
        short = _has_data(row) or (len(first.split()) < 3 and first[0] != "#")
        if named and short and below.line == row.line + 1 and _has_data(below):
            return row.line
    return rows[min(_MOST_TITLES, len(rows) - 1)].line


def _is_commented_header(row: Row, width: int) -> bool:
    fits = len(row.cells) == width or (len(row.cells) > width and role(row.cells[-1]) is Role.NOTE)
    titled = _known(row) > (row.cells[0] == "#")
    return width > 1 and fits and (_is_numbered_header(row, width) if _has_data(row) else titled or width > 2)


def _header_of_column(rows: list[Row]) -> int:
    """The line of the header of a single column, or 0."""
    texts = [row.cells[0] for row in rows]
    lower = [text for text in texts[len(texts) // 2 :] if not is_missing(text)]
    if 2 * sum(map(is_number, lower)) > len(lower):
        above = rows[: next(i for i, text in enumerate(texts) if is_number(text) or is_missing(text))]
        # The header is the first line that is no title; text below it is refused as a mistyped count.
        likely = [row for row in above if _known(row)] or [row for row in above if not _may_be_title(row.cells[0])]
        if above and len(above) <= _MOST_TITLES:
            header = (likely or above[-1:])[0]
            return 0 if re.match(r"\W?\d\S*$", header.cells[0]) else header.line
    for i, text in enumerate(texts[:-1][: _MOST_TITLES // 4]):
        if texts.count(text) == 1 and _is_title_of_labels(text, texts[i + 1 :]):
            return rows[i].line
        if texts.count(text) > 1 or not _may_be_title(text):
            break
    return 0


def _may_be_title(text: str) -> bool:
    return " " in text or text.startswith(("sep=", "#")) or text.endswith(":") or is_missing(text)


def _is_title_of_labels(text: str, labels: Iterable[str]) -> bool:
    if text in ("x", "V1", "0"):  # what R and pandas call a column that has no name
        return not any(len(label) == len(text) and label.isalpha() == text.isalpha() for label in labels)
    if role(text) in (Role.SPECIES, Role.ROW_NAME) or re.fullmatch("(?i:name|type|genus|family)|Art|Soort", text):
        return True
    said = vocabulary.mentions_species(text) - {"sp", "spp"}
    plain = len(vocabulary.words(text)) == 2 and not any(map(str.isdigit, text))
    return bool(said) and plain and not any(said & vocabulary.mentions_species(label) for label in labels)
