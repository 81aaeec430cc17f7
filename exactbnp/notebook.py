"""Make IPython abridge huge fractions. An mpq is gmpy2's type, so it cannot be given a display method."""

import sys
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from gmpy2 import mpq


class _Printer(Protocol):
    def text(self, text: str) -> None: ...


def _show(fraction: "mpq", printer: _Printer, _cycle: bool) -> None:
    from exactbnp.arithmetic.certify import enclose
    from exactbnp.output.report import abridge

    whole = repr(fraction)
    short = abridge(whole)
    printer.text(whole if short == whole else f"{short} ≈ {enclose(fraction, 10)}")


def abridge_fractions() -> None:
    """Do nothing outside IPython, or if the user has a display of their own for mpq."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is not None and "gmpy2.mpq" not in (plain := shell.display_formatter.formatters["text/plain"]):
        plain.for_type_by_name("gmpy2", "mpq", _show)
