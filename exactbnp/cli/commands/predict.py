"""exactbnp predict"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp import limits
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, DataOptions, load
from exactbnp.cli.posteriors import Models, Site, kinds, models
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import LimitError
from exactbnp.output.report import Format
from exactbnp.progress import at_sizes

if TYPE_CHECKING:
    from exactbnp.forecasting.predictor import Predictor
    from exactbnp.posterior.posterior import Posterior

# The answer to --coverage is m, which should not wait long for an interval that nobody named.
_SECONDS_BESIDE_A_COVERAGE = 4


class Kind(StrEnum):
    EQUAL_TAIL = "equal-tail"
    HPD = "hpd"
    NONE = "none"


@dataclass(frozen=True)
class Request:
    """`interval` is None if no kind was named."""

    level: str
    interval: Kind | None
    digits: int | None
    interval_seconds: int | None

    @property
    def kind(self) -> str:
        return Kind.HPD if self.interval is Kind.HPD else Kind.EQUAL_TAIL


def command(
    *,
    data: DataArgument,
    m: options.DrawsOption = None,
    coverage: Annotated[str | None, typer.Option(metavar="NUMBER", help="Add the least m with this coverage.")] = None,
    prior: PriorOptions,
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The probability of the intervals.")] = "0.95",
    interval: Annotated[
        Kind | None, typer.Option(help="By default equal-tail, where that is within the limits.")
    ] = None,
    unfiltered: options.UnfilteredOption = False,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
    reading: DataOptions,
) -> None:
    """How many new species m more draws will bring, and the coverage they reach. m is n by default.

    The default is a forecast that needs no prior. A prior that is named without parameters is fitted.

    \b
    Examples:
      exactbnp predict tomato_flower -m 500,1000
      exactbnp predict naegleria_aerobic --coverage 0.8 --plot accumulation.png
      exactbnp predict tomato_flower --prior pitman-yor
    """
    seconds = _SECONDS_BESIDE_A_COVERAGE if coverage is not None and m is None and interval is None else None
    request = Request(level, interval, options.chosen_digits(exact, digits), seconds)
    asked = [] if m is None else options.whole_numbers(m, "m")
    found = models(load(data, reading), prior, {"--exact": exact, "--digits": digits is not None}, unfiltered)
    found.check_rows(len(found.sites) * len(asked))
    rows, ax = [], None
    remarks: list[str] = []
    for site in found.sites:
        ms = asked or ([site.sample.n] if coverage is None else [])
        extra: dict[str, Any] = {}
        if coverage is not None:
            draws, extra, remark = _for_coverage(site, coverage, level)
            ms, remarks = [*ms, *([] if draws is None else [draws])], [*remarks, *map(site.about, remark)]
        own = [site.label | row for row in at_sizes(partial(_row, site, request), ms, "values of m")]
        if extra:
            own[-1] |= extra
        if site.posterior is None and site.forecast is not None:
            population = site.forecast.total_species(level=level)
            if form is Format.TABLE:  # three more columns would not fit a terminal
                remarks.append(site.about(f"Species in the population: {population}."))
            else:
                own = [row | population.cells("population_species", "population_") for row in own]
        rows += own
        if plot is not None and ms:
            band, name = None if interval is Kind.NONE else level, site.label.get("site")
            ax = eb.plots.accumulation_curve(site.drawn, max(ms), level=band, label=name, ax=ax)
    if not rows:
        raise LimitError(f"a coverage of {coverage} would take more than 1e30 draws; ask for less")
    if plot is not None:
        eb.plots.save(ax, plot)
    _emit(found, rows, remarks, request, form)


def _emit(found: Models, rows: list[dict[str, Any]], remarks: list[str], request: Request, form: Format) -> None:
    notes, facts = kinds(found, request.digits, request.level)
    if found.sites[0].posterior is not None:
        notes.append("new_species and coverage are posterior means.")
    if request.interval is Kind.NONE:
        rows = [{name: cell for name, cell in row.items() if not name.endswith(("lower", "upper"))} for row in rows]
    else:
        notes.append(f"lower, upper: the {request.kind} interval of probability {request.level} for the new species.")
        facts |= {"interval": request.kind, "level": request.level}
    if any(row.get("lower", 0) is None for row in rows):
        advice = " Name an --interval to allow it more." if request.interval_seconds else ""
        notes.append(f"It is left out where its work would be past the limit.{advice}")
    if any("kind" in row for row in rows):
        notes.append("A row of kind fitted is not certified, since that would be past the limit on work.")
    found.emit(rows, notes + remarks, facts | {"remarks": remarks}, form)


def _for_coverage(site: Site, target: str, level: str) -> tuple[int | None, dict[str, Any], list[str]]:
    """The least m with the coverage, if it is within reach; more cells for its row; and what to say about it."""
    # The certified search comes first, so that its refusal does not wait for the fitted interval.
    m = None if site.posterior is None else site.posterior.draws_for_coverage(target)
    estimator = site.fit or site.forecast
    needed = None if estimator is None else estimator.draws_for_coverage(target, level)
    if m is None:
        if needed is None or math.isinf(needed.estimate):
            return None, {}, [f"A coverage of {target} is out of reach."]
        m = needed.rounded_up()
    if m:
        return m, {}, [] if needed is None else [f"Further draws for a coverage of {target}: {needed}."]

    from exactbnp.forecasting import rarefied
    from exactbnp.forecasting.estimate import checked_share

    size = math.ceil(rarefied.size_for_coverage(site.sample, checked_share(target, "coverage")) or site.sample.n)
    species = eb.rarefaction(site.sample, size, digits=4)
    verb = "seems to be" if needed is not None and needed.interval[1] else "is"
    remark = (
        f"The sample {verb} already past a coverage of {target}. Rarefied to it, it has {size} of its {site.sample.n} "
        f"individuals and {species} species; `exactbnp diversity --coverage {target}` compares sites there."
    )
    return 0, {"rarefied_size": size, "rarefied_species": species}, [remark]


def _row(site: Site, request: Request, m: int) -> dict[str, Any]:
    if site.posterior is None:
        assert site.forecast is not None
        return _fitted_row(site.forecast, request, m)
    try:
        row = _posterior_row(site.posterior, site.fit, request, m)
    except LimitError:
        if site.fit is None or request.digits != options.DEFAULT_DIGITS:
            raise
        row = _fitted_row(site.fit, request, m) | {"kind": "fitted"}
    if site.forecast is not None:
        row |= site.forecast.new_species(m, request.level, request.kind).cells("forecast", "forecast_")
    return row


def _fitted_row(model: "Predictor", request: Request, m: int) -> dict[str, Any]:
    new = model.new_species(m, request.level, request.kind).cells("new_species")
    coverage = model.coverage(m, request.level).cells("coverage", "coverage_")
    return {"m": m, **new, **coverage, "total_species": model.total_species(m, request.level).rounded()[0]}


def _posterior_row(posterior: "Posterior", fit: "Predictor | None", request: Request, m: int) -> dict[str, Any]:
    row: dict[str, Any] = {"m": m, "new_species": posterior.expected_new_species(m, digits=request.digits)}
    if fit is not None and request.interval is not Kind.NONE:
        ends = fit.new_species(m, request.level, request.kind).holding(float(row["new_species"]))
        row["lower"], row["upper"] = ends.rounded()[1:]
    elif request.interval is not Kind.NONE:
        try:
            with limits.work_within(request.interval_seconds):
                row["lower"], row["upper"] = posterior.new_species_interval(m, request.level, request.kind)
        except LimitError as error:
            if request.interval is not None:
                raise LimitError(f"the interval at m = {m:,}: {error}, or for --interval none") from error
            row["lower"] = row["upper"] = None
    total = posterior.expect(f"{posterior.sample.j} + K", m, digits=request.digits)
    return row | {"coverage": posterior.coverage(m, digits=request.digits), "total_species": total}
