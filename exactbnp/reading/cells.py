"""What the text of one cell stands for."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from exactbnp import limits
from exactbnp.reading.options import Choice

MISSING = frozenset(["", *"- \u2013 \u2014 . ? NA N/A n/a NaN nan NAN <NA> NULL null None".split()])  # noqa: SIM905
UNCALCULATED = "=uncalculated"  # stands for a formula that was saved without its value

_SPACES = " '\u2019\u00a0\u2009\u202f"
# Generous on purpose: a cell such as 12% or -3 must be refused as a count, and not taken for a name.
_NUMBER = re.compile(rf"[-+\u2212]?(?:\d+|[.,]\d+)(?:[.,]\d*|[{_SPACES}]\d{{3}})*(?:[eE][-+]?\d+)? ?%?", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?", re.ASCII)
_GROUPED = re.compile(rf"[1-9]\d{{0,2}}([.,{_SPACES}])\d{{3}}(\1\d{{3}})*((?!\1)[.,]0+)?", re.ASCII)
_ROUND_NUMBER = re.compile(r"\d[eE]\+?\d+|\d\.\de\+(0[7-9]|[12]\d)")  # R writes 1e+05 and 1.2e+07, with no loss
_SPREADSHEET_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]")


class NotACountError(Exception):
    """What is wrong with a cell, and the options that would read it. Whoever knows its place raises the InputError."""

    def __init__(self, text: str, reason: str, *choices: Choice, lost: bool = False) -> None:
        super().__init__(f"{'the cell' if text in ('', UNCALCULATED) else quoted(text)} {reason}")
        self.text, self.choices, self.lost = text, choices, lost  # lost: a count whose value the file does not give


def is_number(text: str) -> bool:
    return (len(text) < 100 and _NUMBER.fullmatch(text) is not None) or text == UNCALCULATED


def is_missing(text: str) -> bool:
    return text in MISSING or _SPREADSHEET_ERROR.fullmatch(text) is not None


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether most cells are numbers, those that are missing aside."""
    cells = [] if all(map(str.isdigit, cells)) else [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_number, cells)) >= len(cells)


def starts_with_hash(text: str) -> bool:
    """Whether a cell may start a comment. A spreadsheet's error, such as #N/A or #DIV/0!, does not."""
    return text.startswith("#") and not is_missing(text)


def is_year(text: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", text) is not None


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


class Counts(dict[str, int]):
    """The count that each text stands for, worked out once for each distinct text."""

    def __init__(self, examples: Iterable[str], separator: str, decimal_mark: str | None, zero: Iterable[str]) -> None:
        super().__init__(dict.fromkeys(zero, 0))
        numbers = [text for text in set(examples) if is_number(text)]
        # 1.000 is one only if every count has decimals, and one of them, like 0.000 or 34.0, shows it.
        marks = [mark for mark in ".," if any(mark in text and not _GROUPED.fullmatch(text) for text in numbers)]
        if not marks and separator != ";" and len(numbers) > 2 and all(text.endswith(".000") for text in numbers):
            marks = ["."]
        shown = "" if any(text.isdigit() and text.strip("0") for text in numbers) else "".join(marks)
        self._decimal_mark = decimal_mark or shown
        # 1,234 is whole where commas part cells, since a decimal comma is not used there.
        self._thousands_mark = ".,".replace(decimal_mark, "") if decimal_mark else "," if separator == "," else ""

    def __missing__(self, text: str) -> int:
        self[text] = value = int(text) if len(text) < 19 and text.isascii() and text.isdigit() else self._parse(text)
        return value

    def if_count(self, text: str) -> int | None:
        try:
            return self[text]
        except NotACountError:
            return None

    def _parse(self, text: str) -> int:
        if not text:
            raise NotACountError(text, "is empty", ("an empty cell means that none was seen", {"blank_is_zero": True}))
        if is_missing(text):
            raise NotACountError(text, "marks a missing count", ("it means that none was seen", {"zero": text}))
        if text == UNCALCULATED:
            raise NotACountError(
                text, "is a formula that was never calculated; recalculate the workbook and save it", lost=True
            )
        plain = self._without_groups(text).replace(",", ".").replace("\u2212", "-")
        if len(plain) > 100 or not _DECIMAL.fullmatch(plain):
            raise NotACountError(text, "is a percentage, not a count" if text.endswith("%") else "is not a count")
        value = Decimal(plain)
        if value < 0:
            raise NotACountError(text, "is negative, so it is not a count")
        if value > limits.MAX_COUNT:
            raise NotACountError(text, f"is past the limit of {limits.MAX_COUNT:.0e}")
        if value != int(value):
            raise NotACountError(text, "is not a whole number; counts are needed, not proportions or scaled values")
        if value and int(value.as_tuple().exponent) > 0 and not _ROUND_NUMBER.fullmatch(plain):
            raise NotACountError(text, "is rounded, and has lost its last digits; save the counts in full", lost=True)
        return int(value)

    def _without_groups(self, text: str) -> str:
        if (match := _GROUPED.fullmatch(text)) is None:
            return text
        mark, more_groups, decimals = match.groups()
        if mark == self._decimal_mark and not (more_groups or decimals):
            return text
        if mark in _SPACES or more_groups or decimals or mark == self._thousands_mark:
            return text.replace(mark, "")
        thousands: Choice = (f"it is {text.replace(mark, '')}", {"decimal_mark": ".,".replace(mark, "")})
        decimal: list[Choice] = [(f"it is {text[:-4]}", {"decimal_mark": mark})] if text.endswith("000") else []
        reason = f"is not a whole number, unless {mark!r} marks thousands"
        raise NotACountError(text, reason, thousands, *decimal, lost=True)
