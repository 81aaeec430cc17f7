"""exactbnp population"""

from collections import defaultdict
from typing import TYPE_CHECKING, Annotated

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, DataOptions, load
from exactbnp.errors import InputError, UndecidedError
from exactbnp.output.report import Format, Report

if TYPE_CHECKING:
    from exactbnp.population.comparison import SizeComparison

_METHODS = (
    "dp-mixture (the default), moment, pitman-yor, finite-gibbs, gnedin, chao1, chao1-bc, ace or jackknife. "
    "A list with commas, or all, compares them."
)


def _text(help: str, metavar: str = "NUMBER") -> object:
    return typer.Option(help=help, metavar=metavar, show_default=False)


def _draw(comparisons: "dict[str, SizeComparison]") -> object:
    if len(comparisons) > 1:
        return eb.plots.size_intervals(comparisons)
    (comparison,) = comparisons.values()
    sizes = list(comparison.values())
    if len(sizes) == 1 and sizes[0].prior is not None:
        return eb.plots.posterior_of_size(sizes[0])
    return eb.plots.size_intervals(comparison)


def command(
    *,
    data: DataArgument,
    method: Annotated[str, _text(_METHODS, "NAME")] = "dp-mixture",
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The interval's level.")] = "0.95",
    seed: Annotated[int | None, _text("For Monte Carlo; by default one is picked and shown.", "INTEGER")] = None,
    prior: Annotated[str | None, _text("On N: rissanen (the default), inverse (1/N) or uniform.", "NAME")] = None,
    max_species: Annotated[str | None, _text("A bound on N; the uniform prior needs one.", "N")] = None,
    alpha: Annotated[str | None, _text("For finite-gibbs, below 0; by default unknown.")] = None,
    gamma: Annotated[str | None, _text("For gnedin.")] = None,
    zeta: Annotated[str | None, _text("For gnedin; by default 0.")] = None,
    tolerance: Annotated[str | None, _text("Monte Carlo error allowed, as a share of N - j, such as 0.03.")] = None,
    max_draws: Annotated[str | None, _text("Give up after so many draws.", "COUNT")] = None,
    option: Annotated[list[str] | None, _text("Any other option of the method, such as mass=2.", "NAME=VALUE")] = None,
    unfiltered: Annotated[bool, typer.Option("--unfiltered", help="Vouch that no rare counts were removed.")] = False,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    reading: DataOptions,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
) -> None:
    """Estimate the number of species in the population, those never seen included.

    \b
    Examples:
      exactbnp population cottontail --seed 1
      exactbnp population traffic --method all
      exactbnp population counts.csv --method finite-gibbs --alpha -1 --prior uniform --max-species 5000
    """
    from exactbnp.plots.population import check_rows
    from exactbnp.population.comparison import SizeComparison
    from exactbnp.population.methods import METHODS
    from exactbnp.population.options import checked_level, parse_options

    options.chosen_digits(exact, digits)
    chosen = {"prior": prior, "max_species": max_species, "alpha": alpha, "gamma": gamma, "zeta": zeta}
    given = chosen | {"tolerance": tolerance, "max_draws": max_draws, "digits": digits} | parse_options(option or [])
    methods = list(METHODS) if method.lower() == "all" else method.split(",")
    loaded = load(data, reading)
    if plot is not None:
        check_rows(len(loaded.samples), len(methods))

    comparisons, rows, sites_by_note = {}, [], defaultdict(list)
    for name, sample in loaded.samples.items():
        if len(methods) == len(loaded.samples) == 1:  # then a refusal is the command's own
            size = eb.population_size(sample, method, level=level, seed=seed, unfiltered=unfiltered, **given)
            sizes = SizeComparison({size.method: size}, checked_level(level))
        else:
            sizes = eb.compare_population_sizes(sample, methods, level=level, seed=seed, unfiltered=unfiltered, **given)
        comparisons[name] = sizes
        report = sizes.records(exact) if form in (Format.JSON, Format.CSV) else sizes.report(exact)
        rows += [{**loaded.label(name), **row} for row in report.rows]
        for note in report.notes:
            sites_by_note[note].append(name)
    notes = [
        note if len(sites) == len(comparisons) else f"{', '.join(sites)}: {note}"
        for note, sites in sites_by_note.items()
    ]
    answered = any(comparisons.values())
    if plot is not None and answered:
        eb.plots.save(_draw(comparisons), plot)
    options.emit(Report(rows, [*loaded.notes, *notes]), form)
    if not answered:
        undecided = any(sizes.undecided for sizes in comparisons.values())
        raise (UndecidedError if undecided else InputError)("no method gave an answer; the reasons are in the output")
