"""exactbnp predict"""

from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, DataOptions, load
from exactbnp.cli.posteriors import posteriors
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import LimitError
from exactbnp.output.report import Format, Report
from exactbnp.progress import at_sizes

if TYPE_CHECKING:
    from exactbnp.posterior.posterior import Posterior


class Kind(StrEnum):
    EQUAL_TAIL = "equal-tail"
    HPD = "hpd"
    NONE = "none"


def command(
    *,
    data: DataArgument,
    m: options.DrawsOption = None,
    coverage: Annotated[str | None, typer.Option(metavar="NUMBER", help="Add the least m with this coverage.")] = None,
    prior: PriorOptions,
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The probability of the interval.")] = "0.95",
    interval: Annotated[
        Kind | None, typer.Option(help="By default equal-tail, where that is within the limits. none is quick.")
    ] = None,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
    reading: DataOptions,
) -> None:
    """How many new species m more draws will bring, and the coverage they reach. Without parameters, they are fitted.

    m is n by default.

    \b
    Examples:
      exactbnp predict tomato_flower -m 500,1000
      exactbnp predict naegleria_aerobic --coverage 0.8 --plot accumulation.png
    """
    digits = options.chosen_digits(exact, digits)
    asked = [] if m is None else options.whole_numbers(m, "m")
    chosen = posteriors(load(data, reading), prior)
    rows, ax, shape = [], None, interval or Kind.EQUAL_TAIL
    for label, posterior in chosen.by_site:
        ms = [*asked, *([] if coverage is None else [posterior.draws_for_coverage(coverage)])] or [posterior.sample.n]
        at_m = partial(_row, posterior, level=level, shape=shape, required=interval is not None, digits=digits)
        rows += [label | row for row in at_sizes(at_m, ms, "values of m")]
        if plot is not None:
            ax = eb.plots.accumulation_curve(posterior, max(ms), label=label.get("site"), ax=ax)
    if plot is not None:
        eb.plots.save(ax, plot)
    note, kind = options.guarantee(digits)
    notes = [*chosen.notes, note, "new_species and coverage are posterior means."]
    if shape is not Kind.NONE:
        notes.append(f"lower, upper: the {shape} interval of probability {level} for the number of new species.")
        if any(row["lower"] is None for row in rows):
            notes.append("It is left out where its work would be past the limit.")
        kind |= {"interval": shape, "level": level}
    options.emit(Report(rows, notes, chosen.facts | kind), form)


def _row(posterior: "Posterior", m: int, level: str, shape: Kind, required: bool, digits: int | None) -> dict[str, Any]:
    """An interval past the limit on work is left empty, unless it is `required`."""
    row = {"m": m, "new_species": posterior.expected_new_species(m, digits=digits)}
    if shape is not Kind.NONE:
        try:
            row["lower"], row["upper"] = posterior.new_species_interval(m, level, shape)
        except LimitError as error:
            if required:
                raise LimitError(f"the interval at m = {m:,}: {error}, or for --interval none") from error
            row["lower"] = row["upper"] = None
    return row | {"coverage": posterior.coverage(m, digits=digits)}
