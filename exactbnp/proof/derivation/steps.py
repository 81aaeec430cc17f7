"""The steps of a derivation, for a terminal, a notebook or a LaTeX document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.pretty.pretty_symbology import greek_unicode
from sympy.printing.str import StrPrinter

from exactbnp.arithmetic.convert import full_text
from exactbnp.proof.kernel.parser import ALIASES

# sympy prints the name of a Greek letter as the letter, which pdflatex could not read from Unicode.
_GREEK = {symbol: name for name, symbol in greek_unicode.items()}


class _Latex(LatexPrinter):  # type: ignore[misc]
    """Rising factorials as the papers print them, and any name as something that compiles."""

    def _print_Rational(self, expr: Any) -> str:
        numerator, _, denominator = full_text(abs(expr)).partition("/")
        sign = "-" if expr < 0 else ""
        return sign + (rf"\frac{{{numerator}}}{{{denominator}}}" if denominator else numerator)

    def _print_RisingFactorial(self, expr: Any, exp: str | None = None) -> str:
        text = rf"\left({self._print(expr.args[0])}\right)_{{{self._print(expr.args[1])}}}"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"

    def _print_FallingFactorial(self, expr: Any, exp: str | None = None) -> str:
        text = rf"\left({self._print(expr.args[0])}\right)_{{{self._print(expr.args[1])} \downarrow}}"
        return text if exp is None else f"{{{text}}}^{{{exp}}}"

    def _print_Symbol(self, expr: Any, style: str = "plain") -> str:
        name = _GREEK.get(expr.name, expr.name)
        if name.removeprefix("\\") in _GREEK.values():
            name = name.removeprefix("\\")
        if re.fullmatch("[A-Za-z]+[0-9]*(_[A-Za-z0-9]+)?", name):
            return str(super()._print_Symbol(sympy.Symbol(name), style))
        plain = re.sub("[^A-Za-z0-9]", lambda c: r"\_" if c[0] == "_" else f"[{ord(c[0]):x}]", name)
        return rf"\mathit{{{plain}}}"

    _print_Dummy = _print_Symbol


class _Text(StrPrinter):  # type: ignore[misc]
    def _print_Rational(self, expr: Any) -> str:
        return full_text(expr)

    _print_Integer = _print_Rational

    def _print_Function(self, expr: Any) -> str:
        name = type(expr).__name__
        return f"{ALIASES.get(name, name)}({self.stringify(expr.args, ', ')})"

    def _print_Equality(self, expr: Any) -> str:
        return f"{self._print(expr.lhs)} = {self._print(expr.rhs)}"


def as_latex(expr: Any) -> str:
    return str(_Latex().doprint(expr))


def as_text(expr: Any) -> str:
    return str(_Text().doprint(expr)).replace("**", "^")


@dataclass(frozen=True)
class Step:
    """A sentence, whose `{}` stand for the `inline` formulas, then the `equal` expressions on a line."""

    sentence: str
    inline: tuple[Any, ...] = ()
    equal: tuple[Any, ...] = ()

    def __repr__(self) -> str:
        display = f"\n      {' = '.join(map(as_text, self.equal))}" if self.equal else ""
        return self.sentence.format(*map(as_text, self.inline)) + display

    def latex(self, opening: str = r"\[", closing: str = r"\]") -> str:
        display = f"\n{opening} {' = '.join(map(as_latex, self.equal))} {closing}" if self.equal else ""
        return self.sentence.format(*(f"${as_latex(part)}$" for part in self.inline)) + display


class Steps(Sequence[Step]):
    def __init__(self, steps: Sequence[Step]) -> None:
        self._steps = tuple(steps)

    @overload
    def __getitem__(self, index: int) -> Step: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Step]: ...
    def __getitem__(self, index: int | slice) -> Step | Sequence[Step]:
        return self._steps[index]

    def __len__(self) -> int:
        return len(self._steps)

    def _numbered(self) -> Iterator[tuple[int, Step]]:
        return enumerate(self._steps, 1)

    def __repr__(self) -> str:
        return "\n".join(f"{number}. {step}" for number, step in self._numbered())

    def _repr_markdown_(self) -> str:
        return "\n\n".join(f"**{number}.** {step.latex('$$', '$$')}" for number, step in self._numbered())

    def latex(self, document: bool = False) -> str:
        """A numbered list, which needs amsmath; or, with `document`, a whole file."""
        items = "".join(f"\\item {step.latex()}\n" for step in self._steps)
        body = f"\\begin{{enumerate}}\n{items}\\end{{enumerate}}\n"
        if not document:
            return body
        preamble = "\\documentclass{article}\n\\usepackage{amsmath}\n\\usepackage[landscape,margin=2cm]{geometry}\n"
        return f"{preamble}\\begin{{document}}\n{body}\\end{{document}}\n"
