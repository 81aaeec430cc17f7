"""A file as rows of text cells, each row with its line number."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from exactbnp.errors import InputError, LimitError
from exactbnp.reading import vocabulary
from exactbnp.reading.cells import is_number
from exactbnp.reading.source import SMALLER, Source

MAX_CELLS = 200_000_000
MAX_LINES = 50_000_000
MAX_COLUMNS = 500_000
MAX_LINE_BYTES = 2**27
MAX_IDLE_LINES = 2_000_000  # a spreadsheet may save a million empty rows
NO_SEPARATOR = "\x1f"  # parsers want a delimiter even for one column
FENCE = "```"  # Markdown puts it around a pasted table

_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


class Row(NamedTuple):
    line: int
    cells: list[str]
    padded: bool = False  # whether empty cells followed


@dataclass(frozen=True)
class Grid:
    name: str
    separator: str  # empty for a single column or a sheet
    records: Callable[[], Iterator[tuple[int, list[str]]]]
    text: bytes = b""  # empty for a sheet
    part: str | None = None  # the NAME of FILE::NAME, unless it chose the sheet

    def rows(self) -> Iterator[Row]:
        """The rows that are not blank, with each cell stripped, and without trailing empty cells."""
        idle = 0
        for line, record in self.records():
            cells = list(map(str.strip, record))
            while cells and not cells[-1]:
                cells.pop()
            if (not cells or cells[0].startswith(("#", FENCE))) and (idle := idle + 1) > MAX_IDLE_LINES:
                raise LimitError(f"{self.name} has more than the limit of {MAX_IDLE_LINES:,} blank or comment lines")
            if cells and not (len(cells) == 1 and cells[0].startswith(FENCE)):
                yield Row(line, cells, len(cells) < len(record))

    def unsplit(self) -> "Grid":
        """The same text with each line as one cell."""
        return text_grid(Source(self.name, self.text, self.part), "")

    def offset(self, line: int) -> int:
        """Where a line starts in the text."""
        return next(islice(re.finditer(rb"\A|\r\n?|\n", self.text), line - 1, None)).end()

    def pieces(self, line: int, size: int) -> Iterator["Grid"]:
        """The text from a line on, cut between rows into parts of about `size` bytes."""
        start = end = self.offset(line)
        while start < len(self.text):
            quotes = 0
            while end < len(self.text) and (end == start or quotes % 2):
                cut = self.text.find(b"\n", end + size) + 1 or len(self.text)
                quotes += self.text.count(b'"', end, cut)
                end = cut
            text = self.text[start:end]
            yield text_grid(Source(self.name, text), self.separator, line)
            line += text.count(b"\n") + (text.count(b"\r") - text.count(b"\r\n") if b"\r" in text else 0)
            start = end


def read_grid(loaded: Source, separator: str | None = None) -> Grid:
    """The cells of delimited text or of an xlsx workbook."""
    if loaded.is_json():
        raise InputError(f"{loaded.name} is JSON; give a table (for BIOM, run `biom convert --to-tsv`)")
    if loaded.data.startswith(b"PK\x03\x04"):
        from exactbnp.reading import workbook

        sheet = workbook.sheet_of(loaded)
        return Grid(f"{loaded.name}::{sheet.name}", "", lambda: workbook.rows_of(sheet))
    if b"\0" in loaded.data:
        raise loaded.not_text()
    _check_lines(loaded)
    separator = _separator(islice(loaded.lines(), MAX_IDLE_LINES)) if separator is None else separator
    data = loaded.data
    if len(data) > MAX_CELLS and data.count(b"\n") + data.count((separator or NO_SEPARATOR).encode()) > MAX_CELLS:
        raise LimitError(f"{loaded.name} has more than the limit of {MAX_CELLS:,} cells; {SMALLER}")
    return text_grid(loaded, separator)


def _check_lines(source: Source) -> None:
    """Refuse too many lines, or one that would take too much memory to split."""
    data, start = source.data, 0
    ending = b"\n" if b"\n" in data else b"\r"
    if len(data) > MAX_LINES and data.count(ending) > MAX_LINES:
        raise LimitError(f"{source.name} has more than the limit of {MAX_LINES:,} lines; {SMALLER}")
    while start < len(data):
        end = data.rfind(ending, start, start + MAX_COLUMNS) + 1  # lines as short as these need no look
        if not end:
            end = data.find(ending, start) + 1 or len(data)
            cells = 1 + max(data.count(mark.encode(), start, end) for mark in _SEPARATORS)
            if cells > MAX_COLUMNS or end - start > min(MAX_LINE_BYTES, cells * csv.field_size_limit()):
                raise LimitError(
                    f"{source.name} has a line past the limits of {MAX_COLUMNS:,} cells, {MAX_LINE_BYTES // 2**20} MiB "
                    f"and {csv.field_size_limit():,} characters in a cell; give each species a line"
                )
        start = end


def text_grid(source: Source, separator: str, first_line: int = 1) -> Grid:
    def records() -> Iterator[tuple[int, list[str]]]:
        lines: Iterable[str] = source.lines()
        if not separator:
            # pandas writes a missing value in one column as "", which must not pass for a blank row.
            lines = ("NA" if text == '""\n' else text for text in lines)
        reader = _reader(lines, separator, strict=True)
        line = first_line
        try:
            for record in reader:
                yield line, record
                line = reader.line_num + first_line
        except csv.Error as error:
            raise InputError(
                f"{source.name}: line {line} cannot be split at {_SEPARATORS.get(separator, 'line ends')}; "
                "look for an unmatched quote, or a cell of more than 131,072 characters"
            ) from error

    return Grid(source.name, separator, records, source.data, source.part)


def _reader(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator or NO_SEPARATOR, skipinitialspace=True, strict=strict)


def _separator(lines: Iterator[str]) -> str:
    """The separator that splits most lines, best of all into numbers.

    csv.Sniffer does not suit: titles, and the semicolons of a lineage, mislead it.
    """
    starts = (line[:2000].strip("\n ") for line in lines)
    head = list(
        islice((start for start in starts if re.search(r"\w", start) and not start.startswith(("#", FENCE))), 60)
    )
    body = head[len(head) // 2 :]  # clear of titles
    split = {mark: [next(_reader([line], mark)) for line in body] for mark in _SEPARATORS}

    def mostly(mark: str, test: Callable[[list[str]], bool] = bool) -> bool:
        return 2 * sum(len(cells) > 1 and test(cells) for cells in split[mark]) >= max(len(body), 1)

    for mark in "\t;,|":
        if mostly(mark, lambda cells: any(is_number(cell.strip()) for cell in cells)):
            # A few lines typed with spaces among lines with tabs.
            mixed = mark == "\t" and any("\t" not in line and is_number(line.split()[-1]) for line in body)
            return " " if mixed and len({len(cells) for cells in split[" "]}) == 1 else mark
    for mark in "\t,":
        if mostly(mark):
            return mark
    if mostly(" ", lambda cells: is_number(cells[0]) or is_number(cells[-1])) or has_spaced_columns(head):
        return " "
    return next((mark for mark in ";|" if mostly(mark)), "")


def has_spaced_columns(head: list[str]) -> bool:
    """Whether words parted by spaces are columns, and not names such as Homo sapiens."""
    return any(
        '" "' in line or {vocabulary.Role.SITE, vocabulary.Role.SPECIES} <= set(map(vocabulary.role, line.split()))
        for line in head[:3]
    )
