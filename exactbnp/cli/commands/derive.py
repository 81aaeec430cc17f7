"""exactbnp derive"""

from typing import Annotated

import typer

from exactbnp.cli import claims, options
from exactbnp.errors import UndecidedError
from exactbnp.output.report import Format, Report
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS


def command(
    formula: Annotated[str, typer.Argument(metavar="FORMULA", help="A sum, or a formula with sums in it.")],
    integers: claims.IntegersOption = None,
    assume: claims.AssumeOption = None,
    prior: claims.PriorOption = None,
    sequence: claims.SequenceOption = None,
    certificate: claims.CertificateOption = None,
    seconds: claims.SecondsOption = DEFAULT_SECONDS,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Find and prove a recurrence for a sum, and its closed form if it has one.

    With --format latex the steps are a whole document. Exit status: 0 found, 3 undecided.

    \b
    Examples:
      exactbnp derive "Sum(grf(theta+j*alpha,l,alpha)*S(m,l,alpha,n-j*alpha), (l,0,m))"
      exactbnp derive "Sum(binomial(m,l)^3, (l,0,m))" --format latex > steps.tex
    """
    from exactbnp.proof.derivation.steps import as_text
    from exactbnp.theorems.derive import derive

    result = derive(formula, integers, assume or (), prior=prior, sequences=sequence or (), seconds=seconds)
    if result.status == "undecided":
        raise UndecidedError(result.reason)
    claims.save(result.certificate, certificate)
    if form is Format.TABLE:
        print(f"{result.steps}\n\n{result}")
    elif form is Format.LATEX:
        print(result.steps.latex(document=True), end="")
    else:
        facts = {
            "status": result.status,
            "closed_form": None if result.closed_form is None else as_text(result.closed_form),
            "conditions": result.conditions,
            "recurrence": None if result.recurrence is None else as_text(result.recurrence),
            "recurrence_conditions": result.recurrence_conditions,
            "certificate": result.certificate,
        }
        rows = [{"step": number, "text": " ".join(str(step).split())} for number, step in enumerate(result.steps, 1)]
        options.emit(Report(rows, facts=facts), form)
