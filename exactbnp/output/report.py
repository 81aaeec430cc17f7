"""Rows of results as a terminal table, JSON, CSV, LaTeX or HTML. Text stays text in each."""

import csv
import html
import io
import json
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import chain
from typing import TextIO

from exactbnp.names import look_up
from exactbnp.output.latex import UNICODE_FALLBACK, UNICODE_MACRO, latex_number, latex_text

# Past these sizes rich would fold numbers across lines or take long, so the table is plain text.
_MAX_RICH_ROWS = 500
_MAX_RICH_WORD = 70

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    LATEX = "latex"


@dataclass(frozen=True, repr=False)
class Report:
    """Rows of results with their notes, which can be written as a table, JSON, CSV or LaTeX.

    It prints as a table, and shows as one in a notebook, with huge numbers abridged. `write` abridges nothing.

    Parameters
    ----------
    rows : sequence of mappings
        Column name to cell. A cell is text, None, or a number that prints itself: an int, mpq, Enclosure or float.
    notes : sequence of str, optional
        What the rows are, in words. CSV has no place for them, and JSON has `facts` instead.
    facts : mapping, optional
        What goes into JSON beside the rows.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.Report([{"k": k, "S": eb.stirling(3, k, "1/2")} for k in (1, 2)], ["Exact."])
    Exact.
    k  S
    1  3/4
    2  3/2
    """

    rows: Sequence[Mapping[str, object]]
    notes: Sequence[str] = ()
    facts: Mapping[str, object] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """The names of the columns, in the order in which they first appear.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Report([{"k": 1}, {"value": 2, "k": 3}]).columns
        ['k', 'value']
        """
        return list(dict.fromkeys(name for row in self.rows for name in row))

    def write(self, form: str, out: TextIO) -> None:
        """Write the whole report. Text stays text: it is escaped for LaTeX, and is no formula in a spreadsheet.

        Parameters
        ----------
        form : {"table", "json", "csv", "latex"}
            The format.
        out : text file
            Where to write it.

        Raises
        ------
        InputError
            If there is no such format.

        Examples
        --------
        >>> import exactbnp as eb, sys
        >>> eb.Report([{"k": 1, "S": eb.stirling(3, 1, "1/2")}]).write("csv", sys.stdout)
        k,S
        1,3/4
        """
        writers = {"table": _table, "json": _json, "csv": _csv, "latex": _latex}
        look_up(form, writers, "format")(self, out)

    def __str__(self) -> str:
        """The plain table, with huge numbers abridged."""
        rows = [{name: abridge(cell) for name, cell in row.items()} for row in self.rows]
        _table(Report(rows, self.notes), text := io.StringIO())
        return text.getvalue().rstrip("\n")

    __repr__ = __str__

    def _repr_html_(self) -> str:
        def line(tag: str, cells: Sequence[object]) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(abridge(cell))}</{tag}>" for cell in cells) + "</tr>"

        columns = self.columns
        body = "".join(line("td", [row.get(name) for name in columns]) for row in self.rows)
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in self.notes)
        return f"{notes}<table><thead>{line('th', columns)}</thead><tbody>{body}</tbody></table>"


class ShownAsReport(ABC):
    """A result that prints, and shows in a notebook, as its report. A dataclass needs `repr=False` to inherit that."""

    __slots__ = ()

    @abstractmethod
    def report(self) -> Report:
        """The result as rows and notes, which can be written in any format."""

    def _shown(self) -> Report:
        """Override this to show less than the whole report."""
        return self.report()

    def __repr__(self) -> str:
        return str(self._shown())

    def _repr_html_(self) -> str:
        return self._shown()._repr_html_()


def abridge(cell: object) -> str:
    """A cell with each long run of digits cut to its ends."""
    return re.sub(r"\d{41,}", lambda run: f"{run[0][:8]}…({len(run[0])} digits)…{run[0][-8:]}", _plain(cell))


def _plain(cell: object) -> str:
    if isinstance(cell, str):
        return _CONTROL.sub(" ", cell)
    return "" if cell is None else str(cell)


def _json(report: Report, out: TextIO) -> None:
    # JSON has no number for infinity, which a logarithm of zero gives.
    rows = [{k: str(v) if isinstance(v, float) and math.isinf(v) else v for k, v in row.items()} for row in report.rows]
    json.dump({**report.facts, "rows": rows}, out, indent=1, default=str, allow_nan=False)
    out.write("\n")


def spreadsheet_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    # Before Python 3.13 the csv module leaves a lone carriage return unquoted, and it would start a new row.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return "'" + text if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\n") else text


def _csv(report: Report, out: TextIO) -> None:
    writer, columns = csv.writer(out, lineterminator="\n"), report.columns
    writer.writerow(spreadsheet_text(str(name)) for name in columns)
    for row in report.rows:
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in map(row.get, columns))


def latex_cell(cell: object) -> str:
    return latex_text(_plain(cell)) if cell is None or isinstance(cell, str | bool) else latex_number(cell)


def _latex(report: Report, out: TextIO) -> None:
    columns = report.columns
    out.writelines(f"% {_plain(note)}\n" for note in report.notes)
    texts = {cell for row in report.rows for cell in chain(row, row.values()) if isinstance(cell, str)}
    if any(UNICODE_MACRO in latex_cell(text) for text in texts if not text.isascii()):
        out.write(UNICODE_FALLBACK + "%\n")
    out.write(f"\\begin{{tabular}}{{{'r' * len(columns)}}}\n{' & '.join(map(latex_cell, columns))} \\\\\n\\hline\n")
    out.writelines(" & ".join(latex_cell(row.get(name)) for name in columns) + " \\\\\n" for row in report.rows)
    out.write("\\end{tabular}\n")


def _table(report: Report, out: TextIO) -> None:
    columns = report.columns
    out.writelines(_plain(note) + "\n" for note in report.notes)
    lines = [[_plain(row.get(name)) for name in columns] for row in report.rows]
    longest = max((len(word) for line in lines for cell in line for word in cell.split()), default=0)
    if out.isatty() and len(lines) <= _MAX_RICH_ROWS and longest <= _MAX_RICH_WORD:
        _rich_table(columns, lines, out)
        return
    lines.insert(0, list(map(_plain, columns)))
    widths = [min(max(map(len, column)), 2 * _MAX_RICH_WORD) for column in zip(*lines, strict=True)]
    out.writelines("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _rich_table(columns: list[str], lines: list[list[str]], out: TextIO) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(Text(name), overflow="fold") for name in columns), box=box.SIMPLE_HEAD, pad_edge=False)
    for line in lines:
        table.add_row(*map(Text, line))
    Console(file=out).print(table)
