"""exactbnp predict"""

from enum import StrEnum
from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, LayoutOption, PoolOption, SiteOption, load
from exactbnp.cli.posteriors import posteriors
from exactbnp.io.report import Format, Report
from exactbnp.progress import track


class Kind(StrEnum):
    EQUAL_TAIL = "equal-tail"
    HPD = "hpd"
    NONE = "none"


def command(
    data: DataArgument,
    m: Annotated[str | None, typer.Option("-m", metavar="LIST", help="Further draws; by default n.")] = None,
    coverage: Annotated[str | None, typer.Option(metavar="NUMBER", help="Add the least m with this coverage.")] = None,
    prior: options.FamilyOption = None,
    alpha: options.AlphaOption = None,
    theta: options.ThetaOption = None,
    beta: options.BetaOption = None,
    gamma: options.GammaOption = None,
    zeta: options.ZetaOption = None,
    species: options.SpeciesOption = None,
    level: Annotated[str, typer.Option(metavar="NUMBER", help="The probability of the interval.")] = "0.95",
    interval: Annotated[Kind, typer.Option(help="The kind of interval; none is quick at any m.")] = Kind.EQUAL_TAIL,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
    layout: LayoutOption = None,
    site: SiteOption = None,
    pool: PoolOption = False,
) -> None:
    """How many new species m more draws will bring, and the coverage they reach. Without parameters, they are fitted.

    \b
    Examples:
      exactbnp predict tomato_flower -m 500,1000
      exactbnp predict naegleria_aerobic --coverage 0.8 --plot accumulation.png
    """
    digits = options.chosen_digits(exact, digits)
    asked = [] if m is None else options.whole_numbers(m, "m")
    given = options.chosen_prior(prior, alpha=alpha, theta=theta, beta=beta, gamma=gamma, zeta=zeta, species=species)
    chosen = posteriors(load(data, layout, site, pool), prior, given)
    rows, ax = [], None
    for label, posterior in chosen.by_site:
        ms = [*asked, *([] if coverage is None else [posterior.draws_for_coverage(coverage)])] or [posterior.sample.n]
        for draws in track(ms, "values of m"):
            row = label | {"m": draws, "new_species": posterior.expected_new_species(draws, digits=digits)}
            if interval is not Kind.NONE:
                row["lower"], row["upper"] = posterior.new_species_interval(draws, level, interval)
            rows.append(row | {"coverage": posterior.coverage(draws, digits=digits)})
        if plot is not None:
            ax = eb.plots.accumulation_curve(posterior, max(ms), label=label.get("site"), ax=ax)
    if plot is not None:
        eb.plots.save(ax, plot)
    note, kind = options.guarantee(digits)
    notes = [*chosen.notes, note, "new_species and coverage are posterior means."]
    if interval is not Kind.NONE:
        notes.append(f"lower, upper: the {interval} interval of probability {level} for the number of new species.")
        kind |= {"interval": interval, "level": level}
    options.emit(Report(rows, notes, chosen.facts | kind), form)
