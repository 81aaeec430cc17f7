"""exactbnp discover"""

import sys
import warnings
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp import limits
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, DataOptions, load
from exactbnp.cli.posteriors import Models, Site, kinds, models
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError, LimitError, UndecidedError
from exactbnp.output.report import Format
from exactbnp.progress import at_sizes, track

if TYPE_CHECKING:
    from exactbnp.posterior.posterior import Posterior

# Fitted intervals take milliseconds each, so they are not added to more of a prior's values than this.
_MOST_INTERVALS = 2000
# A certified one can take a tenth of a second, and much longer with more digits.
_MOST_CERTIFIED_INTERVALS, _MOST_INTERVAL_DIGITS = 100, 30
_MASSES = {"all": "D", "old": "OldMass", "new": "NewMass"}


class Part(StrEnum):
    ALL = "all"
    OLD = "old"
    NEW = "new"


@dataclass(frozen=True)
class Request:
    """`ks` is None for all frequencies."""

    ks: list[int] | None
    part: Part
    published: bool
    level: str
    digits: int | None

    def frequencies(self, site: Site, m: int) -> list[int]:
        from exactbnp.posterior.by_frequency import support

        return self.ks or support(site.sample, m, 0, site.sample.n + m)


def command(
    *,
    data: DataArgument,
    m: options.DrawsOption = None,
    k: Annotated[
        list[str] | None, typer.Option("-k", metavar="LIST", help="Frequencies, or `all`. 0 is a new species.")
    ] = None,
    prior: PriorOptions,
    part: Annotated[Part, typer.Option(help="Count only the species that are, or are not, in DATA.")] = Part.ALL,
    published: Annotated[bool, typer.Option("--published", help="Show the 2012 value and its error too.")] = False,
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The probability of the intervals.")] = "0.95",
    unfiltered: options.UnfilteredOption = False,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
    band: Annotated[bool, typer.Option(help="Draw the intervals in the figure as a band.")] = True,
    reading: DataOptions,
) -> None:
    """The probability that draw n+m+1 is a species seen k times by then. m and k are 0 by default.

    The default is a forecast that needs no prior. A prior that is named without parameters is fitted.

    \b
    Examples:
      exactbnp discover naegleria_aerobic --alpha 0.67 --theta 46.3 -m 250,500 -k 0..4 --exact
      exactbnp discover cottontail -m 5 -k all --published
      exactbnp discover tomato_flower -m 0..2500..500 --plot discovery.png
    """
    ms = options.whole_numbers(m or "0", "m")
    ks = None if "all" in map(str.lower, k or ()) else options.whole_numbers(k or "0", "k")
    if published and part is not Part.ALL:
        raise InputError("--published compares whole probabilities, so it does not go with --part")
    if plot is not None and part is not Part.ALL:
        raise InputError("--plot draws whole probabilities, so it does not go with --part")
    request = Request(ks, part, published, level, options.chosen_digits(exact, digits))
    needs = {"--published": published, "--exact": exact, "--digits": digits is not None}
    found = models(load(data, reading), prior, needs, unfiltered)
    entries = len(found.sites) * len(ms) * (len(ks) if ks else max(ms) + 1)
    limits.check_entries(entries)
    found.check_rows(entries)
    rows = []
    for site in found.sites:
        at_m = partial(_rows, site, request, entries <= _MOST_INTERVALS)
        rows += [site.label | row for group in at_sizes(at_m, ms, "values of m") for row in group]
    given = found.sites[0].posterior is not None and found.sites[0].fit is None
    mass_notes = _add_certified_intervals(found, rows, request) if given else []
    if exact and form is Format.TABLE:
        rows = list(map(_with_decimal, rows))
    if plot is not None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            _draw(found, ms, request, band, plot)
        sys.stderr.writelines(f"{warning.message}\n" for warning in caught)
    notes, facts = kinds(found, request.digits, level)
    if given:
        notes += mass_notes
        facts |= {"level": level, "interval_kind": "certified"} if any("lower" in row for row in rows) else {}
    elif any("lower" in row for row in rows):
        notes.append(f"lower, upper: the equal-tail interval of probability {level} for the true share of the species.")
    elif found.sites[0].fit is not None:
        notes.append(f"Intervals and forecasts are left out of more than {_MOST_INTERVALS} rows.")
    if any("kind" in row for row in rows):
        notes.append("A row of kind fitted is not certified, since that would be past the limit on work.")
    if published:
        notes.append("value: corrected; published: as in 2012; relative_error: (value - published) / value.")
    if ks is None:
        notes.append("Any k that is not listed has probability 0.")
    found.emit(rows, notes, {"part": part, **facts}, form)


def _rows(site: Site, request: Request, with_intervals: bool, m: int) -> list[dict[str, Any]]:
    from exactbnp.forecasting.predictor import MAX_INDIVIDUALS

    ks, level, part = request.frequencies(site, m), request.level, request.part
    if site.posterior is None:
        assert site.forecast is not None
        estimates = site.forecast.discoveries(m, ks, level, part=part)
        return [{"m": m, "k": k, **each.cells("value")} for k, each in zip(ks, estimates, strict=True)]
    try:
        rows = _posterior_rows(site.posterior, m, ks, request)
    except LimitError:
        if site.fit is None or request.published or request.digits != options.DEFAULT_DIGITS or not with_intervals:
            raise
        fitted = zip(ks, site.fit.discoveries(m, ks, level, part=part), strict=True)
        rows = [{"m": m, "k": k, "value": each.rounded()[0], "kind": "fitted"} for k, each in fitted]
    if site.fit is not None and with_intervals:
        within = [row for row in rows if row["k"] <= MAX_INDIVIDUALS]
        ks = [row["k"] for row in within]
        for row, each in zip(within, site.fit.discoveries(m, ks, level, part=part), strict=True):
            row["lower"], row["upper"] = each.holding(float(row["value"])).rounded()[1:]
        if site.forecast is not None:
            for row, each in zip(within, site.forecast.discoveries(m, ks, level, part=part), strict=True):
                row |= each.cells("forecast", "forecast_")
    return rows


def _add_certified_intervals(found: Models, rows: list[dict[str, Any]], request: Request) -> list[str]:
    """Under a prior that is given, the rows at m = 0 get the interval of the true mass. Returns the notes on that."""
    from exactbnp.posterior.counts import checked_level

    level = checked_level(request.level)
    posteriors = {site.label.get("site"): site.posterior for site in found.sites if site.posterior}
    rows = [row for row in rows if row["m"] == 0 and not request.published]
    if len(rows) > _MOST_CERTIFIED_INTERVALS:
        return [f"Intervals are left out of more than {_MOST_CERTIFIED_INTERVALS} rows at m = 0."]
    digits, notes = min(request.digits or options.DEFAULT_DIGITS, _MOST_INTERVAL_DIGITS), []
    for row in track(rows, "intervals"):
        mass, posterior = f"{_MASSES[request.part]}({row['k']})", posteriors[row.get("site")]
        try:
            row["lower"], row["upper"] = posterior.interval(mass, 0, level, digits=digits)
        except (InputError, LimitError, UndecidedError) as error:  # a user's family has values, but no interval
            notes.append(f"The interval of {mass} is left out: {error}.")
    if any("lower" in row for row in rows):
        what = f"the equal-tail interval of probability {request.level} for the true share of the species at m = 0"
        notes.insert(0, f"lower, upper: {what}, certified to {digits} digits.")
    return notes


def _posterior_rows(posterior: "Posterior", m: int, ks: list[int], request: Request) -> list[dict[str, Any]]:
    if request.published:
        return [
            {"m": m, "k": c.k, "published": c.published, "value": c.corrected, "relative_error": c.relative_error}
            for c in posterior.flp_comparison(m, ks, digits=request.digits)
        ]
    values = posterior.discoveries(m, ks, part=request.part, digits=request.digits)
    return [{"m": m, "k": k, "value": value} for k, value in zip(ks, values, strict=True)]


def _with_decimal(row: dict[str, Any]) -> dict[str, Any]:
    """Fractions can run to pages, so a reader gets the size of the value before them."""
    from exactbnp.arithmetic.certify import enclose

    keys = {name: row[name] for name in ("site", "m", "k") if name in row}
    return keys | {"decimal": enclose(row["value"], options.DEFAULT_DIGITS)} | row


def _draw(found: Models, ms: list[int], request: Request, band: bool, path: Path) -> None:
    """One curve over m for each k, or one over k for each m, whichever makes fewer curves."""
    ax, ks, level = None, request.ks, request.level if band else None
    for site in found.sites:
        title = site.label.get("site")
        if ks is not None and len(ks) <= max(1, len(ms) - 1) and not request.published:
            draws = ms if len(ms) > 1 else ms[0] or site.sample.n
            for k in ks:
                name = title if ks == [0] else f"{title}, k = {k}" if title else f"k = {k}"
                ax = eb.plots.discovery_curve(site.drawn, draws, k, level=level, label=name, ax=ax)
            continue
        for m in ms:
            name, wanted = f"{title}, m = {m:,}" if title else None, request.frequencies(site, m)
            if request.published and site.posterior is not None:
                ax = eb.plots.published_against_corrected(site.posterior, m, wanted, label=name, ax=ax)
            else:
                many = site.posterior if len(wanted) > _MOST_INTERVALS else None
                ax = eb.plots.discovery_profile(many or site.drawn, m, wanted, level=level, label=name, ax=ax)
    eb.plots.save(ax, path)
