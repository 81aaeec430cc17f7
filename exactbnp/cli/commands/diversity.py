"""exactbnp diversity"""

from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, DataOptions, load
from exactbnp.cli.posteriors import emit_with_warnings
from exactbnp.output.report import Format, Report


def command(
    *,
    data: DataArgument,
    size: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help="Compare at these numbers of individuals.")
    ] = None,
    coverage: Annotated[
        list[str] | None, typer.Option(metavar="LIST", help="Compare at these coverages, such as 0.9,0.95.")
    ] = None,
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The probability of the intervals.")] = "0.95",
    unfiltered: options.UnfilteredOption = False,
    reading: DataOptions,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
) -> None:
    """Compare sites by richness, Shannon and Simpson diversity, as Hill numbers, at equal size or equal coverage.

    A site is rarefied below its n, and forecast beyond. The default size is the largest n, but at most twice the
    smallest.

    \b
    Examples:
      exactbnp diversity tomato_flower --size 1000,5000
      exactbnp diversity sites.csv --coverage 0.9 --plot diversity.png
    """
    sizes = options.whole_numbers(size, "size") if size else None
    coverages = ",".join(coverage).split(",") if coverage else None
    loaded = load(data, reading)
    samples = loaded.samples if loaded.by_site else next(iter(loaded.samples.values()))
    result = eb.diversity(samples, sizes, coverages, level, unfiltered=unfiltered)
    if plot is not None:
        eb.plots.save(eb.plots.diversity_curves(result), plot)
    report = result.report()
    notes = [note for note in report.notes if note not in result.warnings]
    emit_with_warnings(Report(report.rows, [*loaded.notes, *notes], report.facts), result.warnings, form)
