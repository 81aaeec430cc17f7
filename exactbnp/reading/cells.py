"""What the text of one cell stands for."""

import re
from collections.abc import Iterable
from decimal import Decimal

from exactbnp import limits

MISSING = r"|NA|N/A|n/a|NaN|nan|NAN|<NA>|NULL|null|None|\?|-|\.|#N/A|#[A-Z/0]+[!?]"

_SPACES = " '\u2019\u00a0\u2009\u202f"
# Generous on purpose: a cell such as 12% or -3 must be refused as a count, and not taken for a name.
_NUMBER = re.compile(rf"[-+\u2212]?(?:\d+|[.,]\d+)(?:[.,]\d*|[{_SPACES}]\d{{3}})*(?:[eE][-+]?\d+)? ?%?", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?", re.ASCII)
_GROUPED = re.compile(rf"[1-9]\d{{0,2}}([.,{_SPACES}])\d{{3}}(\1\d{{3}})*((?!\1)[.,]0+)?", re.ASCII)
_ROUNDED = re.compile(r"\d\.\d{2,5}[eE]\+(1\d|2\d)", re.ASCII)
_MISSING = re.compile(MISSING)


class NotACountError(Exception):
    """Says what is wrong with a cell; whoever knows its place turns this into an InputError."""

    def __init__(self, text: str, reason: str) -> None:
        super().__init__(f"{quoted(text)} {reason}" if text else "the cell is empty; write 0 if none was seen")
        self.text = text


def is_number(text: str) -> bool:
    return len(text) < 100 and _NUMBER.fullmatch(text) is not None


def is_missing(text: str) -> bool:
    return _MISSING.fullmatch(text) is not None


def starts_with_hash(text: str) -> bool:
    """Whether a cell may start a comment. A spreadsheet's error, such as #N/A or #DIV/0!, does not."""
    return text.startswith("#") and not is_missing(text)


def is_year(text: str) -> bool:
    return re.fullmatch(r"(19|20)\d\d", text) is not None


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:37] + "...")


class Counts(dict[str, int]):
    """The count that each text stands for, worked out once for each distinct text."""

    def __init__(self, examples: Iterable[str], separator: str) -> None:
        numbers = [text for text in set(examples) if is_number(text)]
        # 1.000 is one only if every count has decimals, and one of them, like 0.000 or 34.0, shows it.
        plain = [text for text in numbers if not _GROUPED.fullmatch(text)]
        marks = [mark for mark in ".," if any(mark in text for text in plain)]
        if not marks and separator != ";" and len(numbers) > 2 and all(text.endswith(".000") for text in numbers):
            marks = ["."]
        self.decimal_mark = "" if any(text.isdigit() and text.strip("0") for text in numbers) else "".join(marks)
        # 1,234 is whole where commas part cells, since a decimal comma is not used there.
        self._comma_groups = separator == ","

    def __missing__(self, text: str) -> int:
        self[text] = value = int(text) if len(text) < 19 and text.isascii() and text.isdigit() else self._parse(text)
        return value

    def if_count(self, text: str) -> int | None:
        try:
            return self[text]
        except NotACountError:
            return None

    def _parse(self, text: str) -> int:
        if is_missing(text):
            raise NotACountError(text, "marks a missing count; write 0 if none was seen")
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
        if _ROUNDED.fullmatch(plain):
            raise NotACountError(text, "looks rounded by a spreadsheet; write all its digits")
        return int(value)

    def _without_groups(self, text: str) -> str:
        match = _GROUPED.fullmatch(text)
        if match is None:
            return text
        mark, more_groups, decimals = match.groups()
        if mark in _SPACES or more_groups or decimals:
            return text.replace(mark, "")
        if mark == self.decimal_mark:
            return text
        if mark == "," and self._comma_groups:
            return text.replace(mark, "")
        raise NotACountError(
            text, f"is not a whole number, unless {mark!r} marks thousands; if so, write {text.replace(mark, '')}"
        )
