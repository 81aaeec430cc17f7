"""exactbnp prove"""

from typing import Annotated

import typer

from exactbnp.cli import claims, options
from exactbnp.output.report import Format
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS


def command(
    lhs: Annotated[str, typer.Argument(metavar="LHS", help="The left side.")],
    rhs: Annotated[str, typer.Argument(metavar="RHS", help="The right side.")],
    integers: claims.IntegersOption = None,
    assume: claims.AssumeOption = None,
    prior: claims.PriorOption = None,
    sequence: claims.SequenceOption = None,
    certificate: claims.CertificateOption = None,
    seconds: claims.SecondsOption = DEFAULT_SECONDS,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Prove LHS = RHS for all values of its integers, or refute it.

    Exit status: 0 proved, 1 refuted, 3 undecided. Write a side that starts with a minus sign in parentheses.

    \b
    Examples:
      exactbnp prove "Sum(S(m,l,alpha,r)*grf(x,l,alpha), (l,0,m))" "rf(x+r,m)" --certificate proof.json
      exactbnp prove "Sum((-1)^l*binomial(m,l), (l,0,m))" 0 --assume "m >= 1"
    """
    from exactbnp.theorems.prove import prove

    verdict = prove(lhs, rhs, integers, assume or (), prior=prior, sequences=sequence or (), seconds=seconds)
    claims.save(verdict.certificate, certificate)
    claims.emit_verdict(verdict, form)
    raise typer.Exit({"proved": 0, "refuted": 1, "undecided": 3}[verdict.status])
