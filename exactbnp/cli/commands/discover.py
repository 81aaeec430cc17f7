"""exactbnp discover"""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp import limits
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, LayoutOption, PoolOption, SiteOption, load
from exactbnp.cli.posteriors import Posteriors, posteriors
from exactbnp.errors import InputError, LimitError
from exactbnp.io.report import Format, Report
from exactbnp.progress import track

if TYPE_CHECKING:
    from exactbnp.posterior.posterior import Posterior


class Part(StrEnum):
    ALL = "all"
    OLD = "old"
    NEW = "new"


def command(
    data: DataArgument,
    m: options.DrawsOption = "0",
    k: Annotated[str, typer.Option("-k", metavar="LIST", help="Frequencies, or `all`. 0 is a new species.")] = "0",
    prior: options.FamilyOption = None,
    alpha: options.AlphaOption = None,
    theta: options.ThetaOption = None,
    beta: options.BetaOption = None,
    gamma: options.GammaOption = None,
    zeta: options.ZetaOption = None,
    species: options.SpeciesOption = None,
    part: Annotated[Part, typer.Option(help="Count only the species that are, or are not, in DATA.")] = Part.ALL,
    published: Annotated[bool, typer.Option("--published", help="Show the 2012 value and its error too.")] = False,
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
    layout: LayoutOption = None,
    site: SiteOption = None,
    pool: PoolOption = False,
) -> None:
    """The probability that draw n+m+1 is a species seen k times by then. Without parameters, they are fitted.

    \b
    Examples:
      exactbnp discover naegleria_aerobic --alpha 0.67 --theta 46.3 -m 250,500 -k 0..4 --exact
      exactbnp discover cottontail -m 5 -k all --published
      exactbnp discover tomato_flower -m 0..2500..500 --plot discovery.png
    """
    digits = options.chosen_digits(exact, digits)
    ms, ks = options.whole_numbers(m, "m"), None if k.lower() == "all" else options.whole_numbers(k, "k")
    if published and part is not Part.ALL:
        raise InputError("--published compares whole probabilities, so it does not go with --part")
    if plot is not None and part is not Part.ALL:
        raise InputError("--plot draws whole probabilities, so it does not go with --part")
    given = options.chosen_prior(prior, alpha=alpha, theta=theta, beta=beta, gamma=gamma, zeta=zeta, species=species)
    chosen = posteriors(load(data, layout, site, pool), prior, given)
    limits.check_entries(len(chosen.by_site) * len(ms) * (len(ks) if ks else max(ms) + 1))
    jobs = [(label, posterior, draws) for label, posterior in chosen.by_site for draws in ms]
    rows = [
        label | {"m": draws} | row
        for label, posterior, draws in track(jobs, "values of m")
        for row in _rows(posterior, draws, ks or posterior.possible_frequencies(draws), part, published, digits)
    ]
    if digits is None and form is Format.TABLE:
        rows = list(map(_with_decimal, rows))
    if plot is not None:
        _draw(chosen, ms, ks, published, plot)
    note, kind = options.guarantee(digits)
    notes = [*chosen.notes, note]
    if published:
        notes.append("value: corrected; published: as in 2012; relative_error: (value - published) / value.")
    if ks is None:
        notes.append("Any k that is not listed has probability 0.")
    options.emit(Report(rows, notes, {**chosen.facts, "part": part, **kind}), form)


def _rows(
    posterior: "Posterior", m: int, ks: list[int], part: Part, published: bool, digits: int | None
) -> list[dict[str, Any]]:
    if published:
        return [
            {"k": row.k, "published": row.published, "value": row.corrected, "relative_error": row.relative_error}
            for row in posterior.flp_comparison(m, ks, digits=digits)
        ]
    values = posterior.discoveries(m, ks, part=part, digits=digits)
    return [{"k": k, "value": value} for k, value in zip(ks, values, strict=True)]


def _with_decimal(row: dict[str, Any]) -> dict[str, Any]:
    """Fractions can run to pages, so a reader gets the size of the value before them."""
    from exactbnp.arithmetic.certify import enclose

    keys = {name: row[name] for name in ("site", "m", "k") if name in row}
    return keys | {"decimal": enclose(row["value"], options.DEFAULT_DIGITS)} | row


def _draw(chosen: Posteriors, ms: list[int], ks: list[int] | None, published: bool, path: Path) -> None:
    """A curve over m for the new species alone, and otherwise one curve over k for each m."""
    ax = None
    for label, posterior in chosen.by_site:
        site = label.get("site")
        if ks == [0] and not published:
            draws = ms if len(ms) > 1 else ms[0] or posterior.sample.n
            try:
                ax = eb.plots.discovery_curve(posterior, draws, label=site, ax=ax)
            except LimitError as error:
                ax = eb.plots.discovery_curve(posterior, draws, level=None, label=site, ax=ax)
                print(f"The figure has no credible band: {error}.", file=sys.stderr)
            continue
        draw = eb.plots.published_against_corrected if published else eb.plots.discovery_profile
        for m in ms:
            name = f"{site}, m = {m:,}" if site else None
            ax = draw(posterior, m, ks or posterior.possible_frequencies(m), label=name, ax=ax)
    eb.plots.save(ax, path)
