"""Options that several commands share, and what they mean."""

import io
import re
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp import limits
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report
from exactbnp.plots.canvas import check_path

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

DEFAULT_DIGITS = 10


class Family(StrEnum):
    PITMAN_YOR = "pitman-yor"
    DIRICHLET = "dirichlet"
    SYMMETRIC_DIRICHLET = "symmetric-dirichlet"
    GNEDIN = "gnedin"
    NGG = "ngg"


# The class, its required parameters, and its optional ones.
_FAMILIES = {
    Family.PITMAN_YOR: ("PitmanYor", ("alpha", "theta"), ()),
    Family.DIRICHLET: ("Dirichlet", ("theta",), ()),
    Family.SYMMETRIC_DIRICHLET: ("SymmetricDirichlet", ("alpha", "species"), ()),
    Family.GNEDIN: ("Gnedin", ("gamma",), ("zeta",)),
    Family.NGG: ("NGG", ("alpha", "beta"), ()),
}


def _parameter(text: str) -> Any:
    return typer.Option(help=text, metavar="NUMBER", show_default=False)


def _checked_figure(path: Path | None) -> Path | None:
    if path is not None:
        check_path(path)
    return path


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")]
ExactOption = Annotated[bool, typer.Option("--exact", help="Print fractions.")]
DigitsOption = Annotated[int | None, typer.Option(metavar="D", help="Print D certified digits.", show_default=False)]
DrawsOption = Annotated[
    list[str] | None, typer.Option("-m", metavar="LIST", help="Further draws, such as 250,500 or 0..1000..100.")
]
PlotOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", callback=_checked_figure, help="Also draw a figure: .png, .pdf or .svg."),
]
FamilyOption = Annotated[
    Family | None, typer.Option("--prior", case_sensitive=False, help="The prior; by default pitman-yor.")
]
AlphaOption = Annotated[str | None, _parameter("Discount, such as 0.67 or 2/3.")]
ThetaOption = Annotated[str | None, _parameter("Concentration, for pitman-yor and dirichlet.")]
BetaOption = Annotated[str | None, _parameter("For ngg.")]
GammaOption = Annotated[str | None, _parameter("For gnedin.")]
ZetaOption = Annotated[str | None, _parameter("For gnedin; by default 0.")]
SpeciesOption = Annotated[str | None, _parameter("Number of species, for symmetric-dirichlet.")]


def family_class(family: Family | None) -> Any:
    return getattr(eb, _FAMILIES[family or Family.PITMAN_YOR][0])


def chosen_prior(family: Family | None, **parameters: str | None) -> "Prior | None":
    """The prior that the options describe, or None if no parameter was given."""
    family = family or Family.PITMAN_YOR
    given = {name: value for name, value in parameters.items() if value is not None}
    if not given:
        return None
    _, required, optional = _FAMILIES[family]
    takes = f"--prior {family} takes {' and '.join('--' + name for name in required + optional)}"
    for name in given:
        if name not in required + optional:
            raise InputError(f"--{name} does not apply: {takes}")
    for name in required:
        if name not in given:
            raise InputError(f"--{name} is missing: {takes}")
    prior: Prior = family_class(family)(**given)
    return prior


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
