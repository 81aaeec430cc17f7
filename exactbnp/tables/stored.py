"""Read back a stored reference table."""

import csv
import json
import os
import re
from typing import Any

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError, LimitError
from exactbnp.families import all_families
from exactbnp.quantities.stirling import STIRLING_PARAMETERS
from exactbnp.reading.source import Source, load
from exactbnp.tables.numerals import CONSTANT, FRACTION, from_latex
from exactbnp.tables.table import FORMAT, INDEX_COLUMNS, KINDS, RESULT_COLUMNS, VERSIONS, ReferenceTable

_DECIMAL = r"-?(Inf|\d+(\.\d+)?(e[-+]\d{1,18})?)"
# The heading, and the lines of cells with their names first.
Contents = tuple[dict[str, Any], list[list[str]]]


def json_contents(source: Source) -> Contents:
    """A list of objects, alone or under "rows". Numbers keep the digits that they were written with."""
    path, text = source.name, "".join(source.lines())
    try:
        data = json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error
    heading = data if isinstance(data, dict) else {"rows": data}
    rows = heading.pop("rows", None)
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{path} must hold a list of objects, one for each row, alone or under "rows"')
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) > 1000:
        raise LimitError(f"{path} has more than 1,000 columns, which is the limit")
    return heading, [names, *(["" if row.get(name) is None else str(row[name]) for name in names] for row in rows)]


def _latex_contents(source: Source) -> Contents:
    text = "".join(source.lines())
    heading = dict(re.findall(r"^% (\w+): (.*?)\s*$", text, re.MULTILINE))
    lines = [line.removesuffix(r"\\") for line in map(str.strip, text.splitlines()) if line.endswith(r"\\")]
    return heading, [[from_latex(cell) for cell in line.split("&")] for line in lines if not line.startswith("%")]


def _csv_contents(source: Source) -> Contents:
    """A spreadsheet may have saved the file with another separator. No name or numeral holds one."""
    heading: dict[str, Any] = {}
    lines: list[list[str]] = []
    text = [line.strip(" ") for line in source.lines()]
    format_line = next(filter(None, (re.match(r'"?# ?format"? *([,;|\t])', line) for line in text)), None)
    separator = format_line[1] if format_line else ","
    # An exact value can be longer than the csv module's limit. That is set for the whole process, so put it back.
    usual_limit = csv.field_size_limit(max(csv.field_size_limit(), *map(len, text), 0))
    try:
        rows = list(csv.reader(text, delimiter=separator)) if format_line else []
    except csv.Error as error:
        raise InputError(f"{source.name} is not valid CSV: {error}") from error
    finally:
        csv.field_size_limit(usual_limit)
    for row in rows:
        cells = [cell.strip(' "') for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > 1 and (fact := re.fullmatch(r"# ?(\w+)", cells[0])):
            heading[fact[1]] = separator.join(row[1 : len(cells)]).strip()
        elif heading and cells and not cells[0].startswith("#"):
            lines.append(cells)
    return heading, lines


def _written_order(facts: dict[str, str]) -> list[str]:
    declared = [each for each in all_families() if each.make.__name__ == facts.get("prior")] or [STIRLING_PARAMETERS]
    return [*declared[0].parameters, *INDEX_COLUMNS, *RESULT_COLUMNS]


def read_table(path: str | os.PathLike[str]) -> ReferenceTable:
    """Read a table that `ReferenceTable.save` or `exactbnp table` wrote.

    Parameters
    ----------
    path : str or path
        JSON, CSV or LaTeX, with or without gzip.

    Returns
    -------
    ReferenceTable
        Equal to the one that was written.

    Raises
    ------
    InputError
        If the file is no such table, is of a newer version, or has changed since it was written.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.reference_table("stirling", alpha=0, n=4, k=2).save("stirling.json")
    >>> eb.read_table("stirling.json")[0]["value"]
    mpq(11,1)
    """
    source = load(path)
    is_latex = next((line.lstrip() for line in source.lines() if not line.isspace()), "").startswith("%")
    heading, lines = (json_contents if source.is_json() else _latex_contents if is_latex else _csv_contents)(source)
    if heading.pop("format", None) != FORMAT or not lines:
        raise InputError(f"{path} is not an {FORMAT}; to check another program's values, use grade (--grade)")
    if (version := heading.pop("version", None)) not in map(str, VERSIONS):
        raise InputError(f"{path} has format version {describe(version)}, and this release reads 1 to {VERSIONS[-1]}")
    checksum = heading.pop("sha256", None)
    facts = {name: str(value) for name, value in heading.items()}
    top = next((place for place, line in enumerate(lines) if "value" in map(str.lower, line)), 0)
    known = _written_order(facts)
    # Case matters only between two columns such as M and m.
    names = (name if name in known else name.lower() for name in lines[top])
    places = {name: place for place, name in enumerate(names) if not name.endswith("_hex")}
    # A formatter may have sorted the keys, and a user may have added a column.
    for columns in dict.fromkeys([tuple(places), tuple(name for name in known if name in places)]):
        kept = [places[name] for name in columns]
        cells = tuple(tuple(line[place] for place in kept if place < len(line)) for line in lines[top + 1 :])
        table = ReferenceTable(facts, columns, cells)
        if table.checksum() == checksum and _is_well_formed(table):
            return table
    raise InputError(
        f"{path} has changed since it was written, so its values carry no guarantee: it is cut short or edited, "
        "or a spreadsheet has rewritten its numbers. Write it again, or check it with grade (--grade)"
    )


def _is_well_formed(table: ReferenceTable) -> bool:
    kind = table.facts.get("kind")
    result = FRACTION if kind == "exact" else _DECIMAL
    patterns = [
        result if name in RESULT_COLUMNS else r"\d{1,40}" if name in INDEX_COLUMNS else f"({FRACTION}|{CONSTANT})"
        for name in table.columns
    ]
    line = re.compile("\t".join(patterns), re.ASCII)
    names_are_plain = all(name.isidentifier() for name in table.columns)
    return kind in KINDS and names_are_plain and all(line.fullmatch("\t".join(cells)) for cells in table.cells)
