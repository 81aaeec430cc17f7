"""How numbers are written in a table, and read from one."""

import math
import re
from decimal import Decimal
from typing import Any

from gmpy2 import mpq, mpz, remove

from exactbnp.arithmetic.convert import real
from exactbnp.arithmetic.real import Real
from exactbnp.errors import InputError

FRACTION = r"-?\d+(/[1-9]\d*|\.\d+)?"
CONSTANT = r"[\w(][\w()*/+,-]*"
_INFINITIES = {math.inf: "Inf", -math.inf: "-Inf"}


def parameter_text(x: mpq) -> str:
    """A decimal if one is exact, because every language reads those; otherwise p/q, or a constant's expression."""
    if isinstance(x, Real):
        # To a spreadsheet, a leading minus sign would make it a formula.
        text = re.sub(r"^-.*", r"(\g<0>)", str(x).replace(" ", ""))
        if not re.fullmatch(CONSTANT, text) or real(text, "a parameter of a table") != x:
            raise InputError(f"{x} cannot be recorded in a table, because its text would not read back")
        return text
    rest, twos = remove(x.denominator, 2)
    rest, fives = remove(rest, 5)
    if rest != 1 or x.denominator == 1:
        return str(x)
    places = max(twos, fives)
    figures = str(abs(x.numerator) * mpz(10) ** places // x.denominator).rjust(places + 1, "0")
    return f"{'-' if x < 0 else ''}{figures[:-places]}.{figures[-places:]}"


def double_text(x: float) -> str:
    """R, Julia and Python all read this spelling of infinity."""
    return _INFINITIES.get(x) or repr(x).replace("e-0", "e-")


def value_text(x: Any) -> str:
    """An int, mpq, Decimal or float."""
    if isinstance(x, float):
        return double_text(x)
    if isinstance(x, Decimal):
        return value_text(float(x)) if x.is_infinite() else str(x).lower()
    return str(x)


def hex_text(x: float) -> str:
    """A double in the form that no reader can round differently."""
    return value_text(x) if math.isinf(x) else x.hex()


def is_constant(text: str) -> bool:
    """Whether a parameter is written as an expression."""
    return re.fullmatch(FRACTION, text, re.ASCII) is None


def for_latex(text: str) -> str:
    """A constant is set as it is typed, so that it reads back."""
    return r"\mathtt{" + text.replace("_", r"\_") + "}"


def from_latex(cell: str) -> str:
    """Undo `report.latex_cell` on a number."""
    if constant := re.fullmatch(r"\$\\mathtt\{(.*)\}\$", cell.strip()):
        return constant[1].replace("\\_", "_")
    text = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", cell.strip().strip("$")).replace(r"\infty", "Inf")
    return re.sub(r" \\times 10\^\{(-?)(\d+)\}", lambda power: f"e{power[1] or '+'}{power[2]}", text)
