"""exactbnp datasets"""

from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli.options import FormatOption, emit
from exactbnp.output.report import Format, Report


def command(
    name: Annotated[str | None, typer.Argument(help="A data set whose frequency table to print.")] = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the bundled data sets with their sources, or print one.

    \b
    Examples:
      exactbnp datasets
      exactbnp datasets cottontail --format csv
    """
    if name is None:
        emit(Report([_summary(each) for each in eb.datasets.names()]), form)
        return
    dataset = eb.datasets.info(name)
    rows = [{"frequency": i, "count": c} for i, c in dataset.sample.counts]
    emit(Report(rows, [f"{dataset.description} ({dataset.source})."], _summary(name)), form)


def _summary(name: str) -> dict[str, object]:
    dataset = eb.datasets.info(name)
    sizes = {"n": dataset.sample.n, "j": dataset.sample.j, "true_N": dataset.true_population_size}
    return {"name": name, **sizes, "source": dataset.source, "description": dataset.description}
