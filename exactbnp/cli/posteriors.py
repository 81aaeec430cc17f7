"""From DATA and the prior options to a model for each site: a prior as given, a fitted one, or the forecast."""

import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import exactbnp as eb
from exactbnp import limits
from exactbnp.cli import options
from exactbnp.cli.data import Loaded
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report
from exactbnp.progress import track

if TYPE_CHECKING:
    from exactbnp.fitting.results import Fit
    from exactbnp.forecasting.forecast import Forecast
    from exactbnp.posterior.posterior import Posterior
    from exactbnp.priors.base import Prior
    from exactbnp.sample import Sample

_ROW_NANOSECONDS = 5e6


@dataclass(frozen=True)
class Site:
    """`label` has the column that names the site, or none for a single sample.

    A given prior has only a `posterior`, and the default only a `forecast`. A fitted prior has its `fit` too, and
    a `forecast` if the data reject it.
    """

    label: dict[str, Any]
    sample: "Sample"
    posterior: "Posterior | None" = None
    fit: "Fit | None" = None
    forecast: "Forecast | None" = None

    @property
    def drawn(self) -> "Fit | Posterior | Forecast":
        """What a figure shows."""
        model = self.fit or self.posterior or self.forecast
        assert model is not None
        return model

    def about(self, text: str) -> str:
        """A note about this site."""
        return f"Site {self.label['site']}: {text}" if self.label else text

    def described(self) -> dict[str, Any]:
        facts = {**self.label, "n": self.sample.n, "j": self.sample.j}
        if self.posterior is None:
            return facts | {"prior": None}
        prior = self.posterior.prior
        parameters = {"components": repr(prior)} if isinstance(prior, eb.Mixture) else prior.parameters
        test = {} if self.fit is None else {"rejected": self.fit.goodness.rejected}
        return facts | {"prior": {"family": type(prior).__name__, **parameters, "fitted": self.fit is not None, **test}}


@dataclass
class Models:
    notes: list[str]
    sites: list[Site] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)

    def check_rows(self, rows: int) -> None:
        """Refuse more rows of the forecast than the limit on work allows. A prior checks its own work."""
        if self.sites[0].posterior is None:
            limits.check_work(rows * _ROW_NANOSECONDS, "ask for fewer rows, or name a prior")

    def emit(self, rows: list[dict[str, Any]], notes: list[str], facts: dict[str, Any], form: Format) -> None:
        """Print the rows, after what there is to say about the data and the models."""
        described = [site.described() for site in self.sites]
        sites = {"sites": described, "left_out": self.left_out} if self.sites[0].label else described[0]
        emit_with_warnings(Report(rows, self.notes + notes, sites | facts), self.warnings, form)


def emit_with_warnings(report: Report, warnings: list[str], form: Format) -> None:
    """A table shows its warnings above it. Under any other format they go to standard error, and into JSON."""
    lines = [f"Warning: {warning}" for warning in warnings]
    if form is not Format.TABLE:
        sys.stderr.writelines(f"{line}\n" for line in lines)
    notes = [*report.notes, *lines] if form in (Format.TABLE, Format.LATEX) else report.notes
    options.emit(Report(report.rows, notes, {**report.facts, "warnings": warnings}), form)


def models(loaded: Loaded, prior: PriorOptions, needs: dict[str, bool], unfiltered: bool = False) -> Models:
    """With no prior named, each site gets the forecast, unless one of the options in `needs` was given."""
    given, found = prior.given(), Models(list(loaded.notes))
    reason = next((option for option, is_given in needs.items() if is_given), None)
    if given is not None:
        found.notes.append(f"Prior: {given}, as given.")
    elif prior.name is None and reason is not None:
        found.notes.append(f"{reason} needs a prior and none is named, so a {prior.family.title} prior is fitted.")
    for name, sample in track(loaded.samples.items(), "sites"):
        label = loaded.label(name)
        try:
            if given is not None:
                found.sites.append(Site(label, sample, given.given(sample)))
            elif prior.name is None and reason is None:
                forecast = eb.forecast(sample, unfiltered=unfiltered)
                found.sites.append(site := Site(label, sample, forecast=forecast))
                found.warnings += map(site.about, forecast.warnings)
            else:
                _add_fit(found, label, sample, prior.family.name, unfiltered)
        except InputError as error:
            if label:
                raise InputError(f"site {name}: {error}") from error
            raise
    remarks = [f"Site {name} is left out: {reason}" for name, reason in found.left_out.items()]
    if not found.sites:
        raise InputError(f"no site can be fitted; --pool adds them together. {remarks[0]}")
    found.notes += [f"{remark}." for remark in remarks]
    return found


def _add_fit(found: Models, label: dict[str, Any], sample: "Sample", family: str, unfiltered: bool) -> None:
    from exactbnp.fitting.fit import obstacle
    from exactbnp.forecasting.predictor import MAX_INDIVIDUALS

    if label and (reason := obstacle(sample)):
        found.left_out[label["site"]] = reason  # one site without a maximum should not hide the others
        return
    fit = eb.fit(sample, family, unfiltered=unfiltered)
    beside = fit.goodness.rejected and sample.n <= MAX_INDIVIDUALS
    prior: Prior = fit.prior
    site = Site(label, sample, prior.given(sample), fit, eb.forecast(sample, unfiltered=unfiltered) if beside else None)
    where, boundary = f" for {label['site']}" if label else "", f"; {fit.boundary}" if fit.boundary else ""
    found.notes.append(f"Prior{where}: {fit}{boundary}. Exact and certified values take it as known.")
    found.sites.append(site)
    warnings = dict.fromkeys([*fit.warnings, *(site.forecast.warnings if site.forecast else ())])
    found.warnings += map(site.about, warnings)


def kinds(found: Models, digits: int | None, level: str) -> tuple[list[str], dict[str, Any]]:
    """What kind of result each column is, as notes and as facts."""
    if found.sites[0].posterior is None:
        from exactbnp.forecasting.forecast import KIND

        return [KIND], {"kind": "fitted", "level": level}
    note, facts = options.guarantee(digits)
    notes = [note]
    if found.sites[0].fit is not None:
        notes.append("Intervals: fitted, not certified. They include the error of the parameters.")
        facts |= {"interval_kind": "fitted", "level": level}
    if any(site.forecast for site in found.sites):
        notes.append("forecast: what the default gives, which needs no prior and is fitted. Prefer it.")
    return notes, facts
