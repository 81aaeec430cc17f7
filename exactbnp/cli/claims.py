"""What the commands prove, derive and check share."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactbnp.cli import options
from exactbnp.output.report import Format, Report

if TYPE_CHECKING:
    from exactbnp.proof.kernel.claim import Verdict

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
SecondsOption = Annotated[float, typer.Option(help="The time limit.")]


def save(certificate: dict[str, Any] | None, path: Path | None) -> None:
    if path is not None and certificate is not None:
        from exactbnp.output.atomic import replacing

        with replacing(path) as draft:
            draft.write_text(json.dumps(certificate, indent=1) + "\n", encoding="utf-8")


def emit_verdict(verdict: "Verdict", form: Format) -> None:
    if form is Format.TABLE:
        print(verdict)
        return
    claim, point = verdict.claim, verdict.counterexample
    facts = {
        "status": verdict.status,
        "lhs": claim and claim.lhs,
        "rhs": claim and claim.rhs,
        "conditions": verdict.conditions,
        "counterexample": point and {name: str(value) for name, value in point.items()},
        "lhs_value": verdict.lhs_value,
        "rhs_value": verdict.rhs_value,
        "reason": verdict.reason,
    }
    row = facts | {
        "conditions": "; ".join(verdict.conditions),
        "counterexample": ", ".join(f"{name} = {value}" for name, value in (point or {}).items()),
    }
    options.emit(Report([row], facts=facts | {"certificate": verdict.certificate}), form)
