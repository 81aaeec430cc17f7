"""The cells of one sheet of an xlsx workbook, as text."""

import io
import posixpath
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from xml.etree.ElementTree import fromstring

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from exactbnp.errors import InputError, LimitError
from exactbnp.reading.cells import UNCALCULATED, is_number
from exactbnp.reading.source import MAX_BYTES, Source

MAX_SHEET_CELLS = 30_000_000
_COLUMNS_OF_A_SHEET = 16_384
# The column, row, other attributes and saved value of a cell that has a formula.
_FORMULA = re.compile(
    rb' r="([A-Z]{1,3})(\d+)"([^<>]*)>\s*<(?:\w+:)?f\b[^>]*?(?:/>|>[^<]*</[^>]*>)\s*(?:<(?:\w+:)?v>([^<]*))?'
)


def read_sheet(source: Source) -> tuple[str, Callable[[], Iterator[tuple[int, list[str]]]]]:
    """The name and the rows of the sheet that FILE::NAME names, or else of the only one that may hold data."""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            _check_size(archive, source.name)
            sheet = _chosen_sheet(CalamineWorkbook.from_filelike(io.BytesIO(source.data)), source)
            return sheet.name, partial(_rows, sheet, _uncalculated(archive, sheet.name))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, KeyError) as error:
        raise InputError(f"{source.name} is not a readable xlsx workbook ({error})") from error


def _chosen_sheet(book: CalamineWorkbook, source: Source) -> CalamineSheet:
    sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
    if source.part is not None:
        names = [name for name in book.sheet_names if name.casefold() == source.part.casefold()]
        if not names:
            raise InputError(f"{source.name} has no sheet {source.part!r}; it has {', '.join(book.sheet_names)}")
    else:
        shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
        names = [about.name for about in book.sheets_metadata if (about.typ, about.visible) == shown]
        names = [name for name in names if len(names) > 1 and _may_hold_data(sheet(name))] or names
    if len(names) != 1:
        choose = f"the sheets {', '.join(names)}; choose one, as in FILE::{names[0]}" if names else "no data"
        raise InputError(f"{source.name} has {choose}")
    return sheet(names[0])


def _may_hold_data(sheet: CalamineSheet) -> bool:
    """Counts are numbers and labels repeat; a sheet of notes has neither."""
    cells = [cell.strip() for _, row in islice(_rows(sheet, {}), 100) for cell in row if cell]
    return sheet.height > 100 or len(set(cells)) < len(cells) or any(map(is_number, cells))


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """Calamine fills the whole rectangle around a sheet's cells, and aborts when memory runs out."""
    members = archive.namelist()
    if not any(member.startswith("xl/") for member in members):
        raise InputError(f"{name} is a zip archive but no xlsx workbook; unpack it, or save it as xlsx")
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise LimitError(f"{name} unpacks to more than {MAX_BYTES // 2**20:,} MiB; save it as CSV")
    if any("worksheets/" in member and _area(archive.read(member)) > MAX_SHEET_CELLS for member in members):
        raise LimitError(
            f"{name} has a sheet that spans more than the limit of {MAX_SHEET_CELLS:,} cells; "
            "delete stray cells far from the table, or save it as CSV"
        )


def _area(xml: bytes) -> int:
    """The cells from A1 to the last row and column, or a bound on them that is within the limit."""
    height = max(map(int, re.findall(rb'row [^>]*?\br="(\d{1,9})"', xml)), default=0)
    if height * _COLUMNS_OF_A_SHEET <= MAX_SHEET_CELLS:
        return height * _COLUMNS_OF_A_SHEET
    return height * max(map(_column_number, set(re.findall(rb' r="([A-Z]{1,3})\d', xml))), default=1)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters)))


def _uncalculated(archive: zipfile.ZipFile, sheet: str) -> dict[int, list[int]]:
    """The columns, by row, of formulas with no value. XlsxWriter saves 0, and asks for a calculation on loading."""
    book, links = (fromstring(archive.read(name)) for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"))
    about = {each.get("name"): each.attrib for each in book.iterfind(".//{*}sheet")}[sheet]
    key = "".join(value for name, value in about.items() if name.endswith("}id"))
    target = {link.get("Id"): link.attrib["Target"] for link in links}[key]
    stale = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    xml, found = archive.read(posixpath.join("/xl", target)[1:]), defaultdict(list)
    for letters, row, kind, value in _FORMULA.findall(xml) if re.search(rb"f[ >](?<=[<:]..)", xml) else ():
        if (stale and value == b"0") or not (value or b'"str"' in kind):
            found[int(row)].append(_column_number(letters) - 1)
    return found


def _rows(sheet: CalamineSheet, uncalculated: dict[int, list[int]]) -> Iterator[tuple[int, list[str]]]:
    # iter_rows starts at the first row of the sheet, but at the first column in use.
    margin = [""] * (sheet.start or (0, 0))[1]
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True) if sheet.start else iter(())
    lacking: list[Sequence[object]] = [[]] * (max(uncalculated, default=0) - (sheet.end or (-1, 0))[0] - 1)
    for number, values in enumerate(chain(rows, lacking), 1):
        cells = margin + [_text(value) for value in values]
        for column in uncalculated.get(number, ()):
            cells += [""] * (column + 1 - len(cells))
            cells[column] = UNCALCULATED
        yield number, cells


def _text(value: object) -> str:
    if type(value) is float:
        return repr(value).removesuffix(".0")
    return str(getattr(value, "value", value))  # an error cell holds its text, such as #N/A
