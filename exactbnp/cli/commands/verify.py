"""exactbnp verify"""

from dataclasses import asdict
from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import options
from exactbnp.errors import InputError
from exactbnp.io.report import Format, Report


def command(
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="A file, - or a bundled data set.")] = None,
    prior: options.FamilyOption = None,
    alpha: options.AlphaOption = None,
    theta: options.ThetaOption = None,
    beta: options.BetaOption = None,
    gamma: options.GammaOption = None,
    zeta: options.ZetaOption = None,
    species: options.SpeciesOption = None,
    m: Annotated[str | None, typer.Option("-m", metavar="LIST", help="Further draws, such as 8 or 0..6.")] = None,
    proofs: Annotated[bool, typer.Option(help="Also prove the results for all m and k.")] = True,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Check every display of Cerquetti's note against an enumeration, and prove its results.

    By default it takes priors of every family, every sample with n <= 5 and every m <= 5.

    \b
    Examples:
      exactbnp verify
      exactbnp verify cottontail --prior gnedin --gamma 1/2 -m 0..8 --format json
    """
    chosen = options.chosen_prior(prior, alpha=alpha, theta=theta, beta=beta, gamma=gamma, zeta=zeta, species=species)
    if prior is not None and chosen is None:
        raise InputError(f"--prior {prior} needs its parameters")
    sample = None if data is None else eb.datasets.load(data)
    result = eb.verify(chosen, sample, None if m is None else options.whole_numbers(m, "m"), proofs=proofs)
    if form is Format.JSON:
        rows = [asdict(finding) | {"outcome": finding.outcome} for finding in result.findings]
        options.emit(Report(rows, facts={"ok": result.ok, "priors": result.priors}), form)
    else:
        options.emit(result.report(), form)
    raise typer.Exit(0 if result.ok else 1)
