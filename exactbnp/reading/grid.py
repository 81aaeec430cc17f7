"""A file as rows of text cells, each row with its line number."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import NamedTuple

from exactbnp.errors import InputError, LimitError
from exactbnp.reading.cells import is_number, starts_with_hash
from exactbnp.reading.options import Choice, Layout, Options
from exactbnp.reading.source import SMALLER, Source
from exactbnp.reading.vocabulary import Role, kind_of_names, role

MAX_CELLS = 200_000_000
MAX_LINES = 50_000_000
MAX_COLUMNS = 500_000
MAX_LINE_BYTES = 2**27
FENCE = "```"  # Markdown puts it around a pasted table
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " ", "none": ""}

Records = Iterator[tuple[int, list[str]]]


class Row(NamedTuple):
    line: int
    cells: list[str]
    padded: int = 0  # how many empty cells followed


@dataclass(frozen=True)
class Grid:
    name: str
    separator: str = ""  # empty for a single column, or if there are `records`
    pieces: tuple[tuple[int, str], ...] = ()  # runs of whole rows of text, each with the number of its first line
    records: Callable[[], Records] | None = None  # the rows, where they are not just the text split at the separator
    part: str | None = None  # the NAME of FILE::NAME, unless it chose the sheet

    def rows(self) -> Iterator[Row]:
        """The rows that are not blank, with each cell stripped, and without trailing empty cells."""
        for line, record in self.records() if self.records else self._split():
            cells = list(map(str.strip, record))
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (len(cells) == 1 and cells[0].startswith(FENCE)):
                yield Row(line, cells, len(record) - len(cells))

    def other_splits(self) -> list[Choice]:
        if not self.separator and self.pieces and " " in self.pieces[0][1]:
            return [("spaces part its columns", {"separator": "space"})]
        one_name = ("the words of a line are one name, beside its count", {"layout": "species-counts"})
        return [one_name, ("each line is one label", {"separator": "none"})] if self.separator == " " else []

    def _split(self) -> Records:
        mark = self.separator
        for first, text in self.pieces:
            lines, at = (text.replace("\t", " ") if mark == " " else text).split("\n"), 0
            while at < len(lines):
                try:
                    cells, used = _quoted_cells(lines, at, mark) if '"' in lines[at] else (_cells(lines[at], mark), 1)
                except csv.Error:
                    problem = f"has an unmatched quote, or quotes more than {csv.field_size_limit():,} characters"
                    raise InputError(f"{self.name}: line {first + at} {problem}") from None
                yield first + at, cells
                at += used


def _cells(line: str, mark: str) -> list[str]:
    return list(filter(None, line.split(" "))) if mark == " " else line.split(mark) if mark else [line]


def _quoted_cells(lines: list[str], at: int, mark: str) -> tuple[list[str], int]:
    """The cells of the row that starts at a line, and how many lines it takes."""
    line, following = lines[at], "".join(lines[at + 1 : at + 2])
    if line == '""' and not mark:  # pandas writes a missing value so, and it must not pass for a blank row
        return ["NA"], 1
    # In lists of words, and in the TSV of eBird and GBIF, a quote that stays open is just a character.
    closes = len(line) > 1 < len(following) and following.find('"') == len(following) - 1
    whole = (mark in ("", " ") and not closes) or (
        mark == "\t" and (not following or following.count(mark) == line.count(mark))
    )
    rest = [line] if whole else (lines[i] + "\n" for i in range(at, len(lines)))
    reader = csv.reader(rest, delimiter=mark or "\x1f", skipinitialspace=True, strict=True)
    try:
        return next(reader), reader.line_num
    except csv.Error:
        if whole:
            return _cells(line, mark), 1
        raise


def read_grid(source: Source, separator: str | None = None) -> Grid:
    """The cells of delimited text or of an xlsx workbook."""
    if source.is_json():
        raise InputError(f"{source.name} is JSON, and no BIOM table; give a table")
    if source.data.startswith(b"PK\x03\x04"):
        from exactbnp.reading.workbook import read_sheet

        sheet, records = read_sheet(source)
        return Grid(f"{source.name}::{sheet}", records=records)
    pieces = tuple(_pieces(source))
    if separator is None:
        separator = _separator(line for _, text in pieces[:100] for line in text.split("\n"))
    if len(source.data) > MAX_CELLS and sum(map(source.data.count, {b"\n", separator.encode() or b"\n"})) > MAX_CELLS:
        raise LimitError(f"{source.name} has more than the limit of {MAX_CELLS:,} cells; {SMALLER}")
    return Grid(source.name, separator, pieces, part=source.part)


def _pieces(source: Source) -> Iterator[tuple[int, str]]:
    """The text, cut only where no quote is open."""
    first, lines, quotes, run = 1, 0, 0, []
    for piece in source.pieces(MAX_LINE_BYTES + 1):
        _check_lines(source.name, piece, lines := lines + piece.count("\n"))
        run.append(piece if piece.isascii() else unicodedata.normalize("NFC", piece.removeprefix("\ufeff")))
        quotes += piece.count('"') if '"' in piece else 0
        if quotes % 2 == 0:
            yield first, "".join(run)
            first, run = lines + 1, []
    if run:
        yield first, "".join(run)


def _check_lines(name: str, piece: str, lines: int) -> None:
    """Refuse too many lines, or one that would take too much memory to split."""
    if lines > MAX_LINES:
        raise LimitError(f"{name} has more than the limit of {MAX_LINES:,} lines; {SMALLER}")
    for line in piece.split("\n") if len(piece) > MAX_COLUMNS else ():
        if len(line) > MAX_LINE_BYTES or max(map(line.count, "\t;,| ")) >= MAX_COLUMNS:
            limits = f"{MAX_COLUMNS:,} cells and {MAX_LINE_BYTES // 2**20} MiB"
            raise LimitError(f"{name} has a line past the limits of {limits}; give each species a line")


def _separator(lines: Iterator[str]) -> str:
    """The separator that splits most lines, best of all into numbers.

    csv.Sniffer does not suit: titles, and the semicolons of a lineage, mislead it.
    """
    starts = (line[:2000].strip(" ") for line in lines)
    head = list(islice((line for line in starts if re.search(r"\w", line) and not line.startswith(("#", FENCE))), 60))
    body = head[len(head) // 2 :]  # clear of titles
    split = {
        mark: [next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for line in body] for mark in "\t;,|"
    }
    split[" "] = [re.findall(r'"[^"]*"|\S+', line) for line in body]

    def mostly(mark: str, test: Callable[[list[str]], bool] = bool) -> bool:
        return 2 * sum(len(cells) > 1 and test(cells) for cells in split[mark]) >= max(len(body), 1)

    for mark in "\t;,|":
        if mostly(mark, lambda cells: any(is_number(cell.strip()) for cell in cells)):
            # A few lines typed with spaces among lines with tabs.
            mixed = mark == "\t" and any("\t" not in line and is_number(line.split()[-1]) for line in body)
            return " " if mixed and len({len(cells) for cells in split[" "]}) == 1 else mark
    if head and all(re.match(r"\d+ \S", line) for line in head):  # uniq -c, whose labels may hold any mark
        return " "
    spaced = mostly(" ", lambda cells: is_number(cells[0]) or is_number(cells[-1])) or _has_spaced_columns(head)
    return next((mark for mark in "\t, ;|" if (spaced if mark == " " else mostly(mark))), "")


def _has_spaced_columns(head: list[str]) -> bool:
    """Whether words parted by spaces are columns, and not names such as Homo sapiens."""
    roles = ({role(word) for word in line.split()[:50]} for line in head[:3] if not re.search("[;|]", line))
    return any('" "' in line for line in head[:3]) or any({Role.SITE, Role.SPECIES} <= each for each in roles)


def with_whole_names(grid: Grid, options: Options) -> Grid:
    """Spaced text with each name in one cell, as in `Poa annua 5`, if its words are not, say, a site and a species."""
    top = [row.cells for row in islice(grid.rows(), 1000) if not starts_with_hash(row.cells[0])]
    body = top[len(top) // 2 :]  # clear of titles
    if not top or _has_spaced_columns(grid.pieces[0][1].split("\n", 3)[:3]):
        return grid
    lone_title = len(top[0]) == 1 < len(top[-1]) and role(top[0][0]) is Role.SPECIES
    if (lone_title or options.layout is Layout.LABELS) and len(top) > 1 and not options.columns:
        return grid if '"' in grid.pieces[0][1] else replace(grid, separator="")
    if options.columns or options.layout not in (None, Layout.SPECIES_COUNTS, Layout.SPECIES_IN_ROWS):
        return grid
    counts = Counter(len(list(takewhile(is_number, reversed(cells)))) for cells in body).most_common(1)[0][0]
    count_first = all(is_number(cells[0]) for cells in body)

    def join(cells: list[str]) -> list[str]:
        name = cells[1:] if count_first else cells[:-counts]
        if len(name) < 2 or starts_with_hash(cells[0]):
            return cells
        if count_first:
            return [cells[0], " ".join(name)]
        # A number at the end of a name may be a count too many, so that row stays too long, and is refused.
        return cells if is_number(name[-1]) and name[-2] not in ("sp", "sp.") else [" ".join(name), *cells[-counts:]]

    if count_first == bool(counts) or all(join(cells) == cells for cells in top if any(map(is_number, cells))):
        return grid
    side = -1 if count_first else 0
    titled = len(top[0]) == max(counts, 1) + 1 and role(top[0][side]) is Role.SPECIES
    uniq_c = count_first and re.match(r" +\d", grid.pieces[0][1])
    if options.layout or titled or uniq_c or kind_of_names([join(cells)[side] for cells in body]) is Role.SPECIES:
        return replace(grid, records=lambda: ((row.line, join(row.cells)) for row in grid.rows()))
    return grid
