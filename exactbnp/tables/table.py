"""A reference table, and the stored forms of it."""

import csv
import hashlib
import io
import json
import os
from collections import UserString
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from gmpy2 import mpq

from exactbnp.arithmetic.convert import real, to_sympy
from exactbnp.errors import InputError
from exactbnp.names import known_name
from exactbnp.output.atomic import replacing
from exactbnp.output.report import Format, Report, ShownAsReport
from exactbnp.tables.numerals import for_latex, hex_text, is_constant

FORMAT = "exactbnp reference table"
VERSIONS = (1, 2)
SUFFIXES = {".json": Format.JSON, ".csv": Format.CSV, ".tex": Format.LATEX}
RESULT_COLUMNS = ("value", "log")
INDEX_COLUMNS = tuple("nmjksl")
KINDS = {"exact": mpq, "certified": Decimal, "double": float}
_PREVIEW_ROWS = 12


def _parameter(text: str) -> Any:
    return to_sympy(real(text, "a parameter")) if is_constant(text) else mpq(text)


def format_of(path: str | os.PathLike[str]) -> Format:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"the name {os.fspath(path)!r} must end in .json, .csv or .tex, to choose the format")
    return SUFFIXES[suffix]


@dataclass(frozen=True, repr=False)
class ReferenceTable(ShownAsReport, Sequence[dict[str, Any]]):
    """True values over a grid, from `reference_table` or `read_table`: a sequence of rows, each a dict.

    Parameters are mpq, or sympy constants, and indices are int. A value is an exact mpq, a Decimal that holds the
    certified digits, or the nearest float, as `facts["kind"]` says.

    Attributes
    ----------
    facts : mapping
        The heading: the quantity, its convention, the kind of value and so on.
    columns : tuple of str
    cells : tuple of tuples of str
        The numbers as they are stored.

    Examples
    --------
    >>> import exactbnp as eb
    >>> table = eb.reference_table("stirling", alpha="1/2", n=2)
    >>> table.facts["kind"], table[1]["k"], table[1]["value"]
    ('exact', 1, mpq(1,2))
    """

    facts: Mapping[str, str]
    columns: tuple[str, ...]
    cells: tuple[tuple[str, ...], ...]

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[i] for i in range(len(self))[place]]
        types = dict.fromkeys(RESULT_COLUMNS, KINDS[self.facts["kind"]]) | dict.fromkeys(INDEX_COLUMNS, int)
        return {name: types.get(name, _parameter)(x) for name, x in zip(self.columns, self.cells[place], strict=True)}

    def _constants(self) -> set[str]:
        """The parameters that are written as expressions."""
        places = [i for i, name in enumerate(self.columns) if name not in (*INDEX_COLUMNS, *RESULT_COLUMNS)]
        return set(filter(is_constant, {line[place] for place in places for line in self.cells}))

    def checksum(self) -> str:
        """The SHA-256 digest of the heading and the cells. A file carries it, so that an edit shows.

        Returns
        -------
        str
            In hexadecimal.

        Examples
        --------
        >>> import exactbnp as eb
        >>> table = eb.reference_table("stirling", alpha="1/2", n=2)
        >>> len(table.checksum())
        64
        """
        digest = hashlib.sha256()
        for line in (*sorted(self.facts.items()), self.columns, *self.cells):
            digest.update("\t".join(line).encode() + b"\n")
        return digest.hexdigest()

    def _heading(self) -> dict[str, Any]:
        # Version 2 adds constants and the index s. A table with neither stays one that every release can read.
        version = 2 if "s" in self.columns or self._constants() else 1
        return {"format": FORMAT, "version": version, **self.facts, "sha256": self.checksum()}

    def _with_hex(self) -> tuple[tuple[str, ...], Iterator[tuple[str, ...]]]:
        doubles = [
            i for i, name in enumerate(self.columns) if name in RESULT_COLUMNS and self.facts["kind"] == "double"
        ]
        columns = (*self.columns, *(f"{self.columns[i]}_hex" for i in doubles))
        return columns, ((*line, *(hex_text(float(line[i])) for i in doubles)) for line in self.cells)

    def _report(self, cells: Sequence[Sequence[Any]], facts: Mapping[str, Any]) -> Report:
        rows = [dict(zip(self.columns, line, strict=True)) for line in cells]
        return Report(rows, [f"{name}: {text}" for name, text in facts.items()])

    def write(self, form: str, out: TextIO) -> None:
        """Write the table to an open file.

        Parameters
        ----------
        form : {"json", "csv", "latex", "table"}
            The last is for a terminal, and does not read back.
        out : text file

        Raises
        ------
        InputError
            If there is no such format.

        Examples
        --------
        >>> import exactbnp as eb
        >>> import sys
        >>> table = eb.reference_table("stirling", alpha="1/2", n=2)
        >>> table.write("csv", sys.stdout)
        # format,exactbnp reference table
        ...
        alpha,r,n,k,value
        0.5,0,2,0,0
        0.5,0,2,1,1/2
        0.5,0,2,2,1
        """
        form = known_name(form, map(str, Format), "format")
        if form == Format.JSON:
            self._write_json(out)
        elif form == Format.CSV:
            columns, lines = self._with_hex()
            heading = ((f"# {name}", text) for name, text in self._heading().items())
            csv.writer(out, lineterminator="\n").writerows(chain(heading, [columns], lines))
        elif form == Format.LATEX:
            # What is not a str is set as a number.
            written = {"Inf": r"\infty", "-Inf": r"-\infty"} | {text: for_latex(text) for text in self._constants()}
            numbers = [[UserString(written.get(text, text)) for text in line] for line in self.cells]
            self._report(numbers, self._heading()).write(Format.LATEX, out)
        else:
            self.report().write(Format.TABLE, out)

    def _write_json(self, out: TextIO) -> None:
        """One row a line, so that a change shows in a diff. Numerals need no escaping."""
        columns, lines = self._with_hex()
        fields = ", ".join(f'"{name}": ' + ("%s" if name in INDEX_COLUMNS else '"%s"') for name in columns)
        out.write(json.dumps(self._heading(), indent=1).removesuffix("\n}") + ',\n "rows": [')
        out.writelines(f"{',' if i else ''}\n  {{{fields % line}}}" for i, line in enumerate(lines))
        out.write("\n ]\n}\n")

    def text(self, form: str) -> str:
        """The table as it would be written.

        Parameters
        ----------
        form : {"json", "csv", "latex", "table"}
            The last is for a terminal, and does not read back.

        Returns
        -------
        str

        Raises
        ------
        InputError
            If there is no such format.

        Examples
        --------
        >>> import exactbnp as eb
        >>> import json
        >>> table = eb.reference_table("stirling", alpha="1/2", n=2)
        >>> json.loads(table.text("json"))["rows"][1]["value"]
        '1/2'
        """
        out = io.StringIO()
        self.write(form, out)
        return out.getvalue()

    def save(self, path: str | os.PathLike[str], form: str | None = None) -> None:
        """Write the whole file, or leave any old one as it was.

        Parameters
        ----------
        path : str or path
        form : {"json", "csv", "latex"}, optional
            By default the suffix, .json, .csv or .tex, gives the format.

        Raises
        ------
        InputError
            If the format is unknown, or the file cannot be written.

        Examples
        --------
        >>> import exactbnp as eb
        >>> table = eb.reference_table("stirling", alpha="1/2", n=2)
        >>> table.save("stirling.csv")
        >>> eb.read_table("stirling.csv") == table
        True
        """
        form = form or format_of(path)
        with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as out:
            self.write(form, out)

    def report(self) -> Report:
        """The rows, with the heading as notes.

        Returns
        -------
        Report
            It can be written as a table, JSON, CSV or LaTeX.

        Examples
        --------
        >>> import exactbnp as eb
        >>> table = eb.reference_table("stirling", alpha="1/2", n=2)
        >>> len(table.report().rows)
        3
        """
        return self._report(self.cells, self.facts)

    def _shown(self) -> Report:
        more = f", the first {_PREVIEW_ROWS} shown" if len(self) > _PREVIEW_ROWS else ""
        return self._report(self.cells[:_PREVIEW_ROWS], {**self.facts, "rows": f"{len(self):,}{more}"})
