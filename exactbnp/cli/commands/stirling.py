"""exactbnp stirling"""

from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report

_CONVENTION = "S(0,0) = 1, S(n+1,k) = S(n,k-1) + (n + r - k alpha) S(n,k)"


def command(
    n: Annotated[str, typer.Argument(metavar="N", help="The row.")],
    k: Annotated[str | None, typer.Argument(metavar="[K]", help="One entry; by default the whole row.")] = None,
    alpha: Annotated[str, typer.Option(metavar="NUMBER", help="Any rational, such as 0.67 or -2/3.")] = "0",
    r: Annotated[str, typer.Option("--r", "-r", metavar="NUMBER", help="The non-central shift.")] = "0",
    triangle: Annotated[bool, typer.Option("--triangle", help="Print rows 0 to N.")] = False,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
) -> None:
    """Print generalized Stirling numbers: an entry, a row or a triangle. They are exact unless you give --digits.

    \b
    Examples:
      exactbnp stirling 6 3 --alpha 1/2
      exactbnp stirling 6 --alpha 0.67 --r 2
      exactbnp stirling 6 --alpha -1 --triangle
    """
    from exactbnp.combinatorics import stirling_arguments

    digits = options.chosen_digits(exact or digits is None, digits)
    size, index, step, shift = stirling_arguments(n, k or 0, alpha, r)
    if k is not None and triangle:
        raise InputError("give K for one entry or --triangle for all of them, not both")
    if plot is not None:
        eb.plots.save(eb.plots.triangle(size, step, shift), plot)
    if k is not None:
        cells = [(size, index, eb.stirling(size, index, step, shift, digits=digits))]
    elif triangle:
        rows = eb.stirling_triangle(size, step, shift, digits=digits)
        cells = [(d, i, value) for d, row in enumerate(rows) for i, value in enumerate(row)]
    else:
        cells = [(size, i, value) for i, value in enumerate(eb.stirling_row(size, step, shift, digits=digits))]
    note, kind = options.guarantee(digits)
    report = Report(
        [dict(zip(("n", "k", "value"), cell, strict=True)) for cell in cells],
        [f"{_CONVENTION}, with alpha = {step} and r = {shift}.", note],
        {"alpha": step, "r": shift, "convention": _CONVENTION, **kind},
    )
    options.emit(report, form)
