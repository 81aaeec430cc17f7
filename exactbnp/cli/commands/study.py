"""exactbnp study"""

import re
from pathlib import Path
from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.errors import InputError
from exactbnp.output.report import Format


def _repeated(name: str, metavar: str, help: str) -> object:
    return typer.Option(name, metavar=metavar, help=f"{help} Repeat it for several.", show_default=False)


def _choices(items: list[str], paper: list[str]) -> dict[str, str]:
    """`paper` stands for all of the paper's; NAME=DEFINITION is the user's own; the rest are lists of built-ins."""
    choices: dict[str, str] = {}
    for item in items:
        if own := re.fullmatch(r"([^\s=]+) ?=(.*)", item.strip()):
            pairs = [(own[1], own[2])]
        else:
            names = [item] if "(" in item else [name.strip() for name in item.split(",")]
            pairs = [(name, name) for word in names for name in (paper if word == "paper" else [word])]
        for name, definition in pairs:
            if choices.setdefault(name, definition) != definition:
                raise InputError(f"the name {name} stands for both {choices[name]} and {definition}")
    return choices


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="[FOLDER]", help="Where the results go. A stopped study carries on from there.")
    ] = Path("exactbnp-study"),
    setting: Annotated[
        list[str] | None, _repeated("--setting", "SETTING", "1 to 15, paper (all 15; the default), or NAME=DEFINITION.")
    ] = None,
    method: Annotated[
        list[str] | None,
        _repeated("--method", "METHOD", "A method of population, paper (its four; the default), or NAME=DEFINITION."),
    ] = None,
    sizes: Annotated[str, typer.Option(metavar="LIST", help="The true numbers of species N.")] = "1000,10000",
    replicates: Annotated[int, typer.Option(metavar="COUNT", help="Data sets for each setting and N.")] = 100,
    seed: Annotated[int, typer.Option(metavar="INTEGER", help="The results depend on this alone.")] = 1,
    workers: Annotated[
        int | None, typer.Option(metavar="COUNT", help="Local processes; by default one a core.", show_default=False)
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Use this Dask scheduler instead.", show_default=False)
    ] = None,
    cells: Annotated[bool, typer.Option("--cells", help="Print every setting, not the averages.")] = False,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
) -> None:
    """Run Tardella and Alunni Fegatelli's simulation study of the estimators of population size, or your own.

    FOLDER gets fits.sqlite, summary.json and figure.png. The whole study takes some minutes.

    \b
    Examples:
      exactbnp study
      exactbnp study quick --setting 1,7 --sizes 1000 --replicates 10 --cells
      exactbnp study mine --setting "skewed=0.9 gamma(1, 0.5) + 0.1 point(8)" --method paper --method chao1
    """
    from exactbnp.study.fits import PAPER_METHODS
    from exactbnp.study.settings import PAPER_SETTINGS

    study = eb.run_study(
        folder,
        settings=_choices(setting or ["paper"], list(PAPER_SETTINGS)),
        methods=_choices(method or ["paper"], list(PAPER_METHODS)),
        sizes=options.whole_numbers(sizes, "--sizes"),
        replicates=replicates,
        seed=seed,
        workers=workers,
        cluster=dask,
        progress=True,
    )
    if plot is not None:
        eb.plots.save(study.figure(), plot)
    options.emit(study.table() if cells else study.ranking(), form)
