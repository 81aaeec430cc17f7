"""exactbnp discover"""

import sys
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import exactbnp as eb
from exactbnp import limits
from exactbnp.cli import options
from exactbnp.cli.data import DataArgument, DataOptions, load
from exactbnp.cli.posteriors import Posteriors, posteriors
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError, LimitError
from exactbnp.output.report import Format, Report
from exactbnp.progress import at_sizes

if TYPE_CHECKING:
    from exactbnp.posterior.posterior import Posterior


class Part(StrEnum):
    ALL = "all"
    OLD = "old"
    NEW = "new"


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
    exact: options.ExactOption = False,
    digits: options.DigitsOption = None,
    form: options.FormatOption = Format.TABLE,
    plot: options.PlotOption = None,
    band: Annotated[bool, typer.Option(help="Draw the credible band of k = 0, which is slow at a huge m.")] = True,
    reading: DataOptions,
) -> None:
    """The probability that draw n+m+1 is a species seen k times by then. Without parameters, they are fitted.

    m and k are 0 by default.

    \b
    Examples:
      exactbnp discover naegleria_aerobic --alpha 0.67 --theta 46.3 -m 250,500 -k 0..4 --exact
      exactbnp discover cottontail -m 5 -k all --published
      exactbnp discover tomato_flower -m 0..2500..500 --plot discovery.png
    """
    digits = options.chosen_digits(exact, digits)
    ms = options.whole_numbers(m or "0", "m")
    ks = None if "all" in map(str.lower, k or ()) else options.whole_numbers(k or "0", "k")
    if published and part is not Part.ALL:
        raise InputError("--published compares whole probabilities, so it does not go with --part")
    if plot is not None and part is not Part.ALL:
        raise InputError("--plot draws whole probabilities, so it does not go with --part")
    chosen = posteriors(load(data, reading), prior)
    limits.check_entries(len(chosen.by_site) * len(ms) * (len(ks) if ks else max(ms) + 1))
    rows = []
    for label, posterior in chosen.by_site:
        at_m = partial(_rows, posterior, ks=ks, part=part, published=published, digits=digits)
        rows += [label | row for group in at_sizes(at_m, ms, "values of m") for row in group]
    if digits is None and form is Format.TABLE:
        rows = list(map(_with_decimal, rows))
    if plot is not None:
        _draw(chosen, ms, ks, published, band, plot)
    note, kind = options.guarantee(digits)
    notes = [*chosen.notes, note]
    if published:
        notes.append("value: corrected; published: as in 2012; relative_error: (value - published) / value.")
    if ks is None:
        notes.append("Any k that is not listed has probability 0.")
    options.emit(Report(rows, notes, {**chosen.facts, "part": part, **kind}), form)


def _rows(
    posterior: "Posterior", m: int, ks: list[int] | None, part: Part, published: bool, digits: int | None
) -> list[dict[str, Any]]:
    ks = ks or posterior.possible_frequencies(m)
    if published:
        return [
            {"m": m, "k": c.k, "published": c.published, "value": c.corrected, "relative_error": c.relative_error}
            for c in posterior.flp_comparison(m, ks, digits=digits)
        ]
    values = posterior.discoveries(m, ks, part=part, digits=digits)
    return [{"m": m, "k": k, "value": value} for k, value in zip(ks, values, strict=True)]


def _with_decimal(row: dict[str, Any]) -> dict[str, Any]:
    """Fractions can run to pages, so a reader gets the size of the value before them."""
    from exactbnp.arithmetic.certify import enclose

    keys = {name: row[name] for name in ("site", "m", "k") if name in row}
    return keys | {"decimal": enclose(row["value"], options.DEFAULT_DIGITS)} | row


def _draw(chosen: Posteriors, ms: list[int], ks: list[int] | None, published: bool, band: bool, path: Path) -> None:
    """One curve over m for each k, or one over k for each m, whichever makes fewer curves."""
    ax = None
    for label, posterior in chosen.by_site:
        site = label.get("site")
        if ks is not None and len(ks) <= max(1, len(ms) - 1) and not published:
            draws = ms if len(ms) > 1 else ms[0] or posterior.sample.n
            for k in ks:
                name = site if ks == [0] else f"{site}, k = {k}" if site else f"k = {k}"
                try:
                    ax = eb.plots.discovery_curve(posterior, draws, k, level=0.95 if band else None, label=name, ax=ax)
                except LimitError as error:
                    ax = eb.plots.discovery_curve(posterior, draws, k, level=None, label=name, ax=ax)
                    print(f"The figure has no credible band: {error}.", file=sys.stderr)
            continue
        draw = eb.plots.published_against_corrected if published else eb.plots.discovery_profile
        for m in ms:
            name = f"{site}, m = {m:,}" if site else None
            ax = draw(posterior, m, ks or posterior.possible_frequencies(m), label=name, ax=ax)
    eb.plots.save(ax, path)
