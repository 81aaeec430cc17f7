"""exactbnp fit"""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp.cli import data as source
from exactbnp.cli import options
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report

if TYPE_CHECKING:
    from exactbnp.fitting.results import Fit


def command(
    *,
    data: source.DataArgument,
    prior: PriorOptions,
    compare: Annotated[bool, typer.Option("--compare", help="Fit several families and rank them by AIC.")] = False,
    digits: Annotated[int, typer.Option(metavar="D", help="Certified digits of the log-likelihood.")] = 15,
    unfiltered: options.UnfilteredOption = False,
    plot: options.PlotOption = None,
    reading: source.DataOptions,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Fit a prior by maximum likelihood, by default pitman-yor. A parameter that you give is held.

    p_value tests the prior on the rare counts, on which its predictions rest.

    \b
    Examples:
      exactbnp fit naegleria_aerobic
      exactbnp fit tomato_flower --compare --plot fits.png
      exactbnp fit tomato_flower --prior ngg --alpha 1/2 --format json
    """
    from exactbnp.fitting.fit import obstacle
    from exactbnp.fitting.results import KIND
    from exactbnp.progress import track

    held: dict[str, Any] = prior.parameters
    if compare and (prior.name or held):
        raise InputError("--compare fits every family freely, so it takes neither --prior nor parameters")
    loaded = source.load(data, reading)
    rows, remarks, ax = [], [], None
    for name, sample in track(loaded.samples.items(), "sites", len(loaded.samples)):
        label = f"{name}: " if loaded.by_site else ""
        # One site without a maximum should not hide the others.
        if reason := obstacle(sample):
            remarks.append(f"{label}{reason}")
            continue
        if compare:
            fits = eb.compare_fits(sample, digits=digits, unfiltered=unfiltered)
        else:
            fits = eb.FitComparison.of(
                [eb.fit(sample, prior.family.name, digits=digits, unfiltered=unfiltered, **held)]
            )
        rows += [{**loaded.label(name), **row} for row in fits.rows()]
        remarks += [label + remark for remark in fits.remarks()]
        remarks += [label + remark for remark in _beside_the_forecast(fits.best, unfiltered)]
        for each in fits.fits if plot is not None else ():
            # With several priors, the sample is drawn once.
            title, posterior = label + each.family.__name__, each.prior.given(sample)
            ax = eb.plots.fitted_frequencies(posterior, label=title, observed=each is fits.fits[0], ax=ax)
    if not rows:
        raise InputError(remarks[0])
    if plot is not None:
        eb.plots.save(ax, plot)
    facts = {"kind": "fitted", "digits": digits, "held": held, "remarks": remarks}
    holding = [f"Held as given, not fitted: {', '.join(held)}."] if held else []
    options.emit(Report(rows, [*loaded.notes, KIND, *holding, *remarks], facts), form)


def _beside_the_forecast(fit: "Fit", unfiltered: bool) -> list[str]:
    """What a rejected prior would predict, and what the forecast does."""
    from exactbnp.forecasting.predictor import MAX_INDIVIDUALS

    if not fit.goodness.rejected or (n := fit.sample.n) > MAX_INDIVIDUALS:
        return []
    forecast = eb.forecast(fit.sample, unfiltered=unfiltered)
    return [
        f"New species in {n} more draws: {fit.new_species(n)} under {fit.family.__name__}, and "
        f"{forecast.new_species(n)} by the forecast, which `exactbnp predict` gives."
    ]
