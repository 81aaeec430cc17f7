"""exactbnp prove"""

from pathlib import Path
from typing import Annotated

import typer

from exactbnp.cli import claims, options
from exactbnp.errors import InputError
from exactbnp.output.report import Format
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS


def command(
    lhs: Annotated[str | None, typer.Argument(metavar="[LHS]", help="The left side.")] = None,
    rhs: Annotated[str | None, typer.Argument(metavar="[RHS]", help="The right side.")] = None,
    integers: claims.IntegersOption = None,
    assume: claims.AssumeOption = None,
    prior: claims.PriorOption = None,
    sequence: claims.SequenceOption = None,
    certificate: claims.CertificateOption = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="A list of claims in TOML, in place of LHS and RHS.")
    ] = None,
    certificates: claims.CertificatesOption = None,
    detail: claims.DetailOption = False,
    seconds: claims.SecondsOption = DEFAULT_SECONDS,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Prove LHS = RHS for all values of its integers, or refute it; or do so for each claim of a file.

    Exit status: 0 proved, 1 refuted, 3 undecided. For a file: 0 all as expected, 1 an expectation is contradicted,
    3 a claim is undecided. Write a side that starts with a minus sign in parentheses.

    \b
    Examples:
      exactbnp prove "Sum(S(m,l,alpha,r)*grf(x,l,alpha), (l,0,m))" "rf(x+r,m)" --certificate proof.json
      exactbnp prove "Sum((-1)^l*binomial(m,l), (l,0,m))" 0 --assume "m >= 1"

    \b
    `exactbnp prove --file claims.toml --certificates proofs` reads a file like this:
      version = 1
      [[claim]]
      name = "Lemma 1"
      statement = "E(L) = m*V(n + 1, j + 1)/V(n, j)"
      prior = "gibbs"
    """
    if file is not None:
        if certificate is not None:
            raise InputError("--file makes a certificate for each claim, so give --certificates FOLDER")
        if any((lhs, rhs, integers, assume, prior, sequence)):
            raise InputError("with --file, the sides, integers, hypotheses, prior and sequences stand in the file")
        raise typer.Exit(_prove_file(file, certificates, detail, seconds, form))
    if lhs is None or rhs is None:
        raise InputError("give the two sides LHS and RHS, or a claims file with --file")
    if certificates is not None:
        raise InputError("--certificates is for --file; for one claim, give --certificate FILE")
    from exactbnp.theorems.prove import prove

    verdict = prove(lhs, rhs, integers, assume or (), prior=prior, sequences=sequence or (), seconds=seconds)
    claims.save(verdict.certificate, certificate)
    claims.emit_verdict(verdict, form)
    raise typer.Exit({"proved": 0, "refuted": 1, "undecided": 3}[verdict.status])


def _prove_file(file: Path, folder: Path | None, detail: bool, seconds: float, form: Format) -> int:
    from exactbnp.theorems.verdicts import AS_EXPECTED, CONTRADICTED, UNDECIDED, prove_file

    verdicts = prove_file(file, seconds=seconds)
    if detail and form is Format.TABLE:
        print(verdicts.in_full())
    else:
        options.emit(verdicts.as_json() if form is Format.JSON else verdicts.report(detail or form is Format.CSV), form)
    claims.save_all(verdicts, folder)  # last, so that a bad folder does not cost the report
    return {AS_EXPECTED: 0, CONTRADICTED: 1, UNDECIDED: 3}[verdicts.outcome]
