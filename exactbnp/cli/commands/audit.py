"""exactbnp audit"""

import inspect
from dataclasses import dataclass
from typing import Annotated

import typer

import exactbnp as eb
from exactbnp.cli import claims, options
from exactbnp.cli.groups import Group
from exactbnp.cli.priors import PriorOptions
from exactbnp.errors import InputError
from exactbnp.output.report import Format


@dataclass(frozen=True)
class QuantityOption(Group):
    quantity: str | None

    @classmethod
    def options(cls) -> list[inspect.Parameter]:
        from exactbnp.quantities.catalogue import quantity_help

        option = typer.Option("--quantity", "-q", metavar="NAME", help=f"What FORMULA is: {quantity_help()}")
        annotation = Annotated[str | None, option]
        return [inspect.Parameter("quantity", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)]


def command(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="The formula, or the left side of a claim.")],
    rhs: Annotated[str | None, typer.Argument(metavar="[RHS]", help="The right side of a claim.")] = None,
    *,
    named: QuantityOption,
    assume: claims.AssumeOption = None,
    prior: PriorOptions,
    integers: claims.IntegersOption = None,
    sequence: claims.SequenceOption = None,
    certificate: claims.CertificateOption = None,
    seconds: claims.SecondsOption = 20,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Compare your formula for a quantity with enumeration, or decide FORMULA = RHS. If it is false, look for the slip.

    --prior takes a family, or gibbs for every Gibbs prior; by default the formula's names decide. With its parameters
    it is one prior.

    Exit status: 0 proved or checked, 1 refuted, 3 undecided. --certificate saves the proof of the formula or of its
    first repair. Put a leading minus sign in parentheses.

    \b
    Examples:
      exactbnp audit "V(n+m,j+l)/V(n,j)*S(m,l,alpha,j*alpha-n)" --quantity law
      exactbnp audit "c(k)*(k-alpha)/(theta+n)" -q discovery --assume "m = 0" --assume "k >= 1"
      exactbnp audit "n*theta/(theta+n-1)" -q "M(1)" --prior dirichlet
      exactbnp audit "Sum(binomial(m,l), (l,1,m))" "2^m"
      exactbnp audit "E(L)" "m*V(n+1,j)/V(n,j)" --prior gibbs
    """
    priors = prior.given() if prior.parameters or prior.is_written_out else prior.name
    result: eb.Audit | eb.Diagnosis
    if named.quantity is not None and rhs is None and not integers:
        result = eb.audit(
            formula, named.quantity, assume or (), prior=priors, sequences=sequence or (), seconds=seconds
        )
    elif rhs is not None and named.quantity is None:
        result = eb.repair(
            formula, rhs, integers, assume or (), prior=priors, sequences=sequence or (), seconds=seconds
        )
    else:
        raise InputError("give either --quantity or RHS; --integers goes only with RHS")
    proofs = result.repairs[0].certificates if result.repairs else result.certificates
    if certificate is not None and proofs:
        claims.save(proofs[0], certificate)
    if form is Format.TABLE:
        print(result)
    else:
        options.emit(result.report(), form)
    raise typer.Exit({"refuted": 1, "undecided": 3}.get(result.status, 0))
