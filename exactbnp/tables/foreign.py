"""Read the values that another program wrote: which point each row is for, and what it claims."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import cache
from itertools import chain, islice
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import count, describe, rational
from exactbnp.errors import InputError, LimitError
from exactbnp.families import default_families
from exactbnp.quantities.declaration import Cell
from exactbnp.quantities.stirling import STIRLING_PARAMETERS
from exactbnp.reading.cells import is_number, starts_with_hash
from exactbnp.reading.grid import read_grid
from exactbnp.reading.source import load
from exactbnp.tables.definition import MAX_ROWS, Setting, TableDefinition
from exactbnp.tables.stored import json_contents

_MAX_TITLE_ROWS = 100
_LOG_NAME = re.compile(r"(log|ln)([\W_].*|value|prob.*|[a-z])?|.*[\W_](log|ln)")
_MISSING = re.compile(r"[-+]?(nan|na|n/a|null|none|nothing|missing|#[a-z/0]+[!?]?)?")
_HEX = re.compile(r"[-+]?0x[0-9a-f]+(\.[0-9a-f]*)?p[-+]?\d{1,4}")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_COMMA_DECIMAL = re.compile(r"[-+]?\d*,\d+(e[-+]?\d+)?", re.IGNORECASE)

Line = tuple[int, Sequence[str]]


@dataclass(frozen=True, slots=True)
class Entry:
    """`number` is a Decimal, which may be infinite or NaN, or an mpq."""

    line: int
    setting: Setting
    cell: Cell
    text: str
    number: Any


@dataclass(frozen=True)
class ForeignValues:
    entries: list[Entry]
    column: str

    @property
    def named_as_logarithms(self) -> bool:
        return _LOG_NAME.fullmatch(self.column.lower()) is not None


def read_values(
    path: str | os.PathLike[str],
    definition: TableDefinition,
    given: Mapping[str, Any],
    column: str | None,
    header: Any,
    log: bool,
) -> ForeignValues:
    """`given` has values for the columns that the file lacks."""
    lines = _lines(path)
    if header is None:
        names, lines = _find_header(lines, definition, given, path)
    else:
        names = [name.strip() for name in (header.split(",") if isinstance(header, str) else header)]
    body = [(number, cells) for number, cells in islice(lines, MAX_ROWS + 1) if list(cells) != names]
    if len(body) > MAX_ROWS:
        raise LimitError(f"{path} has more than {MAX_ROWS:,} rows, which is the limit")
    if not body:
        raise InputError(f"{path} has no rows of values")
    if header is None and _has_row_names(body, len(names)):
        names = ["", *names]
    places = _key_places(names, definition, path)
    value_place = _value_place(names, places, body, column, log, path)
    for name in definition.columns:
        if name not in places and name not in given and name not in definition.defaults:
            raise InputError(f"{path} has no column {name}; add one, or give its value with {name}= (--{name})")
    used = [*places.values(), value_place]
    plain = _Numerals([cells[place] for _, cells in body for place in used if place < len(cells)])

    @cache
    def key(name: str, text: Any) -> Any:
        return definition.parameter(text, name) if name in definition.parameters else count(text, name)

    fixed = {name: key(name, _single(value, name)) for name, value in (definition.defaults | dict(given)).items()}

    def entry(line: int, cells: Sequence[str]) -> Entry:
        if len(cells) > len(names):
            raise InputError(f"it has {len(cells)} cells under {len(names)} names; is a decimal comma unquoted?")
        cells = [*cells, *[""] * (len(names) - len(cells))]
        point = fixed | {name: key(name, plain(cells[place])) for name, place in places.items()}
        for name in places.keys() & given.keys():
            if point[name] != fixed[name]:
                raise InputError(f"{name} = {cells[places[name]]}, but it was also given as {describe(given[name])}")
        cell = tuple(point[name] for name in definition.quantity.indices)
        if not definition.quantity.is_defined(cell):
            raise InputError(f"{definition.quantity.name} needs {' and '.join(definition.quantity.support)}")
        text = cells[value_place]
        return Entry(line, tuple(point[name] for name in definition.parameters), cell, text, _number(plain(text)))

    entries = []
    for line, cells in body:
        try:
            entries.append(entry(line, cells))
        except InputError as error:
            raise type(error)(f"{path}, line {line}: {error}") from error
    return ForeignValues(entries, names[value_place])


def _has_row_names(body: list[Line], width: int) -> bool:
    """R's write.table numbers the rows and gives that column no name. An unquoted decimal comma adds a cell too."""
    numbered = all(len(cells) == width + 1 and cells[0] == str(i) for i, (_, cells) in enumerate(body, 1))
    return numbered and any("." in cells[-1] for _, cells in body)


def _lines(path: str | os.PathLike[str]) -> Iterator[Line]:
    source = load(path)
    if source.is_json():
        return enumerate(json_contents(source)[1])
    return ((row.line, row.cells) for row in read_grid(source).rows())


def _key(name: str, definition: TableDefinition) -> str | None:
    name = name.lstrip("#").strip()
    # Case matters only between two columns such as M and m.
    columns = {column.lower(): column for column in definition.columns}
    return name if name in definition.columns else columns.get(name.lower()) or definition.aliases.get(name.lower())


def _find_header(
    lines: Iterator[Line], definition: TableDefinition, given: Mapping[str, Any], path: object
) -> tuple[list[str], Iterator[Line]]:
    """The row near the top that names the most columns, and the rows below it that are not comments."""
    top = list(islice(lines, _MAX_TITLE_ROWS))
    scores = [len({_key(cell, definition) for cell in cells} - {None}) if len(cells) > 1 else 0 for _, cells in top]
    if not any(scores):
        wanted = ",".join([*(name for name in definition.columns if name not in given), "value"])
        raise InputError(
            f"{path} has no row that names its columns, such as {wanted}; add one, or give header= (--header)"
        )
    place = scores.index(max(scores))
    below = chain(top[place + 1 :], lines)
    names = list(top[place][1])
    # numpy.savetxt writes its header as a comment, so the mark may be a cell of its own. It may also head row numbers.
    if names[0] == "#" and all(len(cells) < len(names) for _, cells in top[place + 1 :]):
        del names[0]
    return names, ((number, cells) for number, cells in below if not starts_with_hash(cells[0]))


def _key_places(names: list[str], definition: TableDefinition, path: object) -> dict[str, int]:
    places: dict[str, int] = {}
    for place, name in enumerate(names):
        if (key := _key(name, definition)) in places:
            raise InputError(f"{path} has two columns for {key}: {describe(names[places[key]])} and {describe(name)}")
        if key is not None:
            places[key] = place
        elif any(name.lower() in family.parameters for family in (*default_families(), STIRLING_PARAMETERS)):
            raise InputError(f"{path} has a column {name}, but {definition} takes {', '.join(definition.columns)}")
    return places


def _value_place(
    names: list[str], keys: dict[str, int], body: list[Line], column: str | None, log: bool, path: object
) -> int:
    others = [place for place, name in enumerate(names) if name.strip("#") and place not in keys.values()]
    wanted = [column.strip().lower()] if column is not None else ["log", "value"] if log else ["value"]
    named = [[place for place in others if names[place].lower() == name] for name in wanted]
    candidates = next(filter(None, named), others if column is None else [])
    if len(candidates) > 1:
        candidates = [i for i in candidates if any(is_number(cells[i]) for _, cells in body if i < len(cells))]
    if len(candidates) != 1:
        choices = ", ".join(describe(names[place]) for place in others[:20]) or "none"
        raise InputError(f"{path}: name the column of values with column= (--column); the choices are: {choices}")
    return candidates[0]


def _single(value: Any, name: str) -> Any:
    if isinstance(value, list | tuple | range):
        if len(value) != 1:
            raise InputError(f"{name} must be one value here; to vary it, give the file a column {name}")
        return value[0]
    return value


class _Numerals:
    """Rewrites a file's numbers with a decimal point. Its other cells decide what 1,234 means."""

    def __init__(self, texts: list[str]) -> None:
        commas = [text for text in texts if "," in text]
        self.decimal_comma = any(_COMMA_DECIMAL.fullmatch(t) and not _THOUSANDS.fullmatch(t) for t in commas)
        self.decimal_point = any("." in text for text in texts)

    def __call__(self, text: str) -> str:
        text = text.replace("\N{MINUS SIGN}", "-").removeprefix("'")
        if self.decimal_comma:
            if "." in text:
                raise InputError(f"{describe(text)} has a point, but other numbers in the file have a decimal comma")
            return text.replace(",", ".")
        if "," in text and _THOUSANDS.fullmatch(text):
            if not self.decimal_point and text.count(",") == 1:
                raise InputError(f"the comma in {text} may mark decimals or thousands; write it without one")
            return text.replace(",", "")
        return text


def _number(text: str) -> Any:
    text = text.lower()
    if _MISSING.fullmatch(text):
        return Decimal("NaN")
    if "/" in text:
        return _fraction(text.replace("//", "/"))
    try:
        if _HEX.fullmatch(text):
            return Decimal(float.fromhex(text))
        # Fortran writes 1.5D-3, and Mathematica 1.5*^-3.
        number = Decimal(re.sub(r"(?<=[\d.])(d|\*\^)", "e", text))
        if not number.is_nan():
            return number
    except (InvalidOperation, OverflowError):
        pass
    raise InputError(f"the value {describe(text)} is not a number")


def _fraction(text: str) -> Any:
    # An exact value may be far longer than any parameter.
    return mpq(text) if re.fullmatch(r"-?[0-9]+/[1-9][0-9]*", text) else rational(text, "the value")
