"""exactbnp audit"""

from typing import Annotated, Any

import typer

import exactbnp as eb
from exactbnp.cli import claims, options
from exactbnp.errors import InputError
from exactbnp.output.report import Format, Report


def command(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="The formula, or the left side of a claim.")],
    rhs: Annotated[str | None, typer.Argument(metavar="[RHS]", help="The right side of a claim.")] = None,
    quantity: Annotated[
        str | None,
        typer.Option(
            "--quantity",
            "-q",
            metavar="NAME",
            help="What FORMULA is: discovery, discovery-new or discovery-old; or, for the number of new species, "
            "law, mean, variance, moment or factorial-moment.",
        ),
    ] = None,
    assume: claims.AssumeOption = None,
    prior: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="pitman-yor, dirichlet, gnedin or gibbs; by default, by the names used."),
    ] = None,
    integers: claims.IntegersOption = None,
    certificate: claims.CertificateOption = None,
    seconds: claims.SecondsOption = 20,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Compare your formula for a quantity with enumeration, or decide FORMULA = RHS. If it is false, look for the slip.

    Exit status: 0 proved or checked, 1 refuted, 3 undecided. --certificate saves the proof of the formula or of its
    first repair; further parts of it go to NAME-2.json and so on. Put a leading minus sign in parentheses.

    \b
    Examples:
      exactbnp audit "V(n+m,j+l)/V(n,j)*S(m,l,alpha,j*alpha-n)" --quantity law
      exactbnp audit "c(k)*(k-alpha)/(theta+n)" -q discovery --assume "m = 0" --assume "k >= 1"
      exactbnp audit "Sum(binomial(m,l), (l,1,m))" "2^m"
    """
    result: Any
    if quantity is not None and rhs is None and not integers:
        result = eb.audit(formula, quantity, assume, prior=prior, seconds=seconds)
    elif rhs is not None and quantity is None and prior is None:
        result = eb.repair(formula, rhs, integers, assume, seconds=seconds)
    else:
        raise InputError("give either --quantity, which goes with --prior, or RHS, which goes with --integers")
    if certificate is not None:
        for part, proof in enumerate(result.repairs[0].certificates if result.repairs else result.certificates, 1):
            claims.save(proof, certificate if part == 1 else certificate.with_stem(f"{certificate.stem}-{part}"))
    if form is Format.TABLE:
        print(result)
    else:
        options.emit(Report([result.summary()], facts=result.as_dict()), form)
    raise typer.Exit({"refuted": 1, "undecided": 3}.get(result.status, 0))
