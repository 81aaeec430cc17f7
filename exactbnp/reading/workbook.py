"""The cells of one sheet of an xlsx workbook, as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from exactbnp.errors import InputError, LimitError
from exactbnp.reading.cells import is_number
from exactbnp.reading.source import MAX_BYTES, Source

MAX_SHEET_CELLS = 30_000_000
_COLUMNS_OF_A_SHEET = 16_384


def sheet_of(source: Source) -> CalamineSheet:
    """The sheet that FILE::NAME names, or else the only one that may hold data."""
    try:
        _check_size(source)
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        if source.part is not None:
            for name in book.sheet_names:
                if name.casefold() == source.part.casefold():
                    return _sheet(book, name)
            raise InputError(f"{source.name} has no sheet {source.part!r}; it has {', '.join(book.sheet_names)}")
        shown = [
            about.name
            for about in book.sheets_metadata
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
        ]
        used = [name for name in shown if _may_hold_data(_sheet(book, name))] if len(shown) > 1 else shown
        used = used or shown
        if not used:
            raise InputError(f"{source.name} has no data")
        if len(used) > 1:
            raise InputError(f"{source.name} has the sheets {', '.join(used)}; choose one, as in FILE::{used[0]}")
        return _sheet(book, used[0])
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"{source.name} is not a readable xlsx workbook ({error})") from error


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _may_hold_data(sheet: CalamineSheet) -> bool:
    """Counts are numbers and labels repeat; a sheet of notes has neither."""
    cells = [cell.strip() for _, row in islice(rows_of(sheet), 100) for cell in row if cell]
    return sheet.height > 100 or len(set(cells)) < len(cells) or any(map(is_number, cells))


def _check_size(source: Source) -> None:
    """Calamine fills the whole rectangle around a sheet's cells, and aborts when memory runs out."""
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        if not any(name.startswith("xl/") for name in archive.namelist()):
            raise InputError(f"{source.name} is a zip archive but no xlsx workbook; unpack it, or save it as xlsx")
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise LimitError(f"{source.name} unpacks to more than {MAX_BYTES // 2**20:,} MiB; save it as CSV")
        for name in archive.namelist():
            if "worksheets/" in name and _area(archive.read(name)) > MAX_SHEET_CELLS:
                raise LimitError(
                    f"{source.name} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} cells; "
                    "delete stray cells far from the table, or save it as CSV"
                )


def _area(xml: bytes) -> int:
    """The cells from A1 to the last row and column, or a bound on them that is within the limit."""
    height = max(map(int, re.findall(rb'row [^>]*?\br="(\d{1,9})"', xml)), default=0)
    if height * _COLUMNS_OF_A_SHEET <= MAX_SHEET_CELLS:
        return height * _COLUMNS_OF_A_SHEET
    for letters, narrower in ((3, 702), (2, 26)):
        if columns := {found[1] for found in re.finditer(rb' r="([A-Z]{%d})\d' % letters, xml)}:
            return height * sum((letter - 64) * 26**i for i, letter in enumerate(reversed(max(columns))))
        if height * narrower <= MAX_SHEET_CELLS:
            break
    return height * narrower


def rows_of(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
    """Each row with its number in the sheet."""
    if sheet.start is None:
        return
    # iter_rows starts at the first row of the sheet, but at the first column in use.
    margin = [""] * sheet.start[1]
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for number, values in enumerate(rows, 1):
        yield number, margin + [_text(value) for value in values]


def _text(value: object) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    return str(getattr(value, "value", value))  # an error cell holds its text, such as #N/A
