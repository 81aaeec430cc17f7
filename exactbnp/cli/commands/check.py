"""exactbnp check"""

import json
import sys
from contextlib import nullcontext
from typing import Annotated

import typer

from exactbnp.cli import claims, options
from exactbnp.errors import InputError, LimitError
from exactbnp.output.report import Format
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS

MAX_BYTES = 10_000_000


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A certificate in JSON, or - for standard input.")],
    seconds: claims.SecondsOption = DEFAULT_SECONDS,
    form: options.FormatOption = Format.TABLE,
) -> None:
    """Replay a certificate, and print the claim that it proves.

    Exit status: 0 proved, 1 rejected.

    \b
    Examples:
      exactbnp check proof.json
      exactbnp prove "Sum(l, (l,0,m))" "m*(m+1)/2" --format json | exactbnp check -
    """
    from exactbnp.proof.kernel.checker import check

    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as source:
            content = source.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    if len(content) > MAX_BYTES:
        raise LimitError(f"{file} is past the limit of {MAX_BYTES:,} bytes for a certificate")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a certificate in JSON: {error}") from error
    # The JSON report of prove or derive holds its certificate in a field.
    verdict = check(document.get("certificate", document) if isinstance(document, dict) else document, seconds=seconds)
    claims.emit_verdict(verdict, form)
    raise typer.Exit(0 if verdict.status == "proved" else 1)
