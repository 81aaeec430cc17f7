"""Options that several commands share, and what they mean."""

import io
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from exactbnp import limits
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report
from exactbnp.plots.canvas import check_path

DEFAULT_DIGITS = 10


def _checked_figure(path: Path | None) -> Path | None:
    if path is not None:
        check_path(path)
    return path


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")]
UnfilteredOption = Annotated[bool, typer.Option("--unfiltered", help="Vouch that no rare counts were removed.")]
ExactOption = Annotated[bool, typer.Option("--exact", help="Print fractions.")]
DigitsOption = Annotated[int | None, typer.Option(metavar="D", help="Print D certified digits.", show_default=False)]
DrawsOption = Annotated[
    list[str] | None, typer.Option("-m", metavar="LIST", help="Further draws, such as 250,500 or 0..1000..100.")
]
PlotOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=_checked_figure, help="Also draw a figure: .png, .pdf or .svg."),
]


def chosen_digits(exact: bool, digits: int | None) -> int | None:
    """The `digits=` for the options: None for fractions."""
    if exact and digits is not None:
        raise InputError("--exact and --digits exclude each other")
    return None if exact else DEFAULT_DIGITS if digits is None else digits


def guarantee(digits: int | None) -> tuple[str, dict[str, Any]]:
    """What kind of result this is, as a note and as facts."""
    if digits is None:
        return "Values: exact fractions.", {"kind": "exact"}
    return f"Values: certified to {digits} significant digits.", {"kind": "certified", "digits": digits}


def whole_numbers(text: str | list[str], name: str) -> list[int]:
    """Read a list such as `0..4,10,1e6`, or those of a repeated option. `0..100..20` counts in steps of 20."""
    from exactbnp.arithmetic.convert import count

    text = text if isinstance(text, str) else ",".join(text)
    if re.search(r"\d,0\d\d(?!\d)", text):
        raise InputError(
            f"{name} = {text!r} has a thousands separator, but a comma separates values: write 1000 or 1e3"
        )
    values: list[int] = []
    for item in text.split(","):
        parts = [count(part, name) for part in item.split("..")]
        first, last, step = parts[0], parts[:2][-1], parts[2] if len(parts) > 2 else 1
        if len(parts) > 3 or last < first or step == 0:
            raise InputError(f"{name} = {item!r} must be a number, FIRST..LAST or FIRST..LAST..STEP, in rising order")
        limits.check_entries(len(values) + (last - first) // step + 1)
        values += range(first, last + 1, step)
    return values


def emit(report: Report, form: Format) -> None:
    """Print a report. CSV has no place for notes, so they go to standard error."""
    if form is not Format.TABLE and isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # a data file must keep every name
    if form is Format.CSV:
        for note in report.notes:
            print(note, file=sys.stderr)
    report.write(form, sys.stdout)
