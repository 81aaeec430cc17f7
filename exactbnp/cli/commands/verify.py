"""exactbnp verify"""

from dataclasses import asdict
from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import claims, options
from exactbnp.cli.data import DataOptions, load
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report


def command(
    *,
    data: Annotated[str | None, typer.Argument(metavar="[DATA]", help="A file, - or a bundled data set.")] = None,
    prior: PriorOptions,
    m: options.DrawsOption = None,
    proofs: Annotated[bool, typer.Option(help="Also prove the results for all m and k.")] = True,
    certificates: claims.CertificatesOption = None,
    detail: claims.DetailOption = False,
    form: options.FormatOption = Format.TABLE,
    reading: DataOptions,
) -> None:
    """Prove the theorems of Cerquetti's note, and check every display against an enumeration.

    The proofs start from the prediction rule. By default the enumeration takes priors of every family, every
    sample with n <= 5 and every m <= 5.

    \b
    Examples:
      exactbnp verify
      exactbnp verify --detail --certificates proofs
      exactbnp verify cottontail --prior gnedin --gamma 1/2 -m 0..8 --format json
    """
    from exactbnp.note.findings import Verification

    if certificates is not None and not proofs:
        raise InputError("--certificates and --no-proofs exclude each other")
    chosen = prior.given()
    if prior.name is not None and chosen is None:
        raise InputError(f"--prior {prior.name} needs its parameters")
    ms = None if m is None else options.whole_numbers(m, "m")
    loaded = None if data is None else load(data, reading)
    samples: list[tuple[dict[str, str], eb.Sample | None]] = [({}, None)]
    if loaded is not None:
        samples = [(loaded.label(name), sample) for name, sample in loaded.samples.items()]
    # The proofs do not depend on the sample, so only the last site has them.
    results = [eb.verify(chosen, s, ms, proofs=proofs and i == len(samples)) for i, (_, s) in enumerate(samples, 1)]
    theorems = results[-1].theorems
    shown = Verification.summary if form is Format.TABLE and not detail else Verification.report
    rows = []
    for (label, _), result in zip(samples, results, strict=True):
        detailed = [asdict(finding) | {"outcome": finding.outcome} for finding in result.findings]
        own = detailed if form is Format.JSON else shown(result).rows
        if detail and form in (Format.CSV, Format.LATEX):
            more = [{"statement": f.statement, "conditions": "; ".join(f.conditions)} for f in result.findings]
            own = [{**row, **columns} for row, columns in zip(own, more, strict=True)]
        rows += [{**label, **row} for row in own]
    whole = Verification(
        tuple(finding for result in results for finding in result.findings),
        tuple(dict.fromkeys(name for result in results for name in result.priors)),
        theorems,
    )
    notes = [*(loaded.notes if loaded else ()), *shown(whole).notes]
    options.emit(Report(rows, notes, {"ok": whole.ok, "priors": whole.priors}), form)
    if theorems is not None:
        if detail and form is Format.TABLE:
            print(f"\n{theorems.in_full()}")
        claims.save_all(theorems, certificates)
    raise typer.Exit(0 if whole.ok else 1)
