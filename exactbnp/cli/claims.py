"""What the commands prove, derive, check and verify share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactbnp.cli import options
from exactbnp.output.report import Format, Report

if TYPE_CHECKING:
    from exactbnp.proof.kernel.claim import Verdict
    from exactbnp.theorems.verdicts import Verdicts

IntegersOption = Annotated[
    list[str] | None,
    typer.Option(
        "--integers",
        "-i",
        metavar="NAMES",
        help="Names that range over 0, 1, 2, ..., such as m,k. By default, those in limits, lengths and exponents.",
    ),
]
AssumeOption = Annotated[
    list[str] | None, typer.Option("--assume", "-a", metavar="TEXT", help='A hypothesis such as "k <= m". Repeats.')
]
PriorOption = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="What V(n, j) means: gibbs for every prior, or a family such as pitman-yor."),
]
SequenceOption = Annotated[
    list[str] | None,
    typer.Option(
        "--sequence", metavar="TEXT", help='A sequence of your own, such as "T(0) = 1; T(n+1) = 2*T(n) + n". Repeats.'
    ),
]
CertificateOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Save the certificate of a proof here.")]
CertificatesOption = Annotated[
    Path | None, typer.Option(metavar="FOLDER", help="Save the certificate of each proved claim here, as NAME.json.")
]
DetailOption = Annotated[bool, typer.Option("--detail", help="Print each statement, with all its conditions.")]
SecondsOption = Annotated[float, typer.Option(help="The time limit.")]


def save(certificate: dict[str, Any] | None, path: Path | None) -> None:
    if path is not None and certificate is not None:
        from exactbnp.output.proofs import save_certificate

        save_certificate(certificate, path)


def save_all(verdicts: "Verdicts", folder: Path | None) -> None:
    if folder is not None:
        saved = set(verdicts.save_certificates(folder))
        for claim, _ in verdicts.pairs():
            if (path := folder / claim.file_name) not in saved and path.exists():
                print(f"exactbnp: {path} is an earlier file: {claim.name!r} is not proved now", file=sys.stderr)


def emit_verdict(verdict: "Verdict", form: Format) -> None:
    if form is Format.TABLE:
        print(verdict)
        return
    from exactbnp.output.proofs import facts_of

    facts = facts_of(verdict)
    row = facts | {
        "conditions": "; ".join(verdict.conditions),
        "counterexample": ", ".join(f"{name} = {value}" for name, value in (verdict.counterexample or {}).items()),
    }
    options.emit(Report([row], facts=facts | {"certificate": verdict.certificate}), form)
