"""One notation for factorials, that of the papers: (x)_n rises.

sympy writes x^(n) for that, and gives (x)_n to the falling factorial. It offers no way to choose for one expression, so
this is set for the process, and only once exactbnp has been asked for a formula.
"""

import sympy
from sympy.printing.printer import Printer


def _subscripted(arrow: str) -> object:
    def latex(factorial: sympy.Function, printer: Printer, exp: str | None = None) -> str:
        x, n = map(printer._print, factorial.args)
        text = rf"\left({x}\right)_{{{n}{arrow}}}"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"

    return latex


def use_the_notation_of_the_papers() -> None:
    sympy.RisingFactorial._latex = _subscripted("")
    sympy.FallingFactorial._latex = _subscripted(r" \downarrow")
