"""How numbers are written in a table, and read from one."""

import math
import re
from decimal import Decimal
from typing import Any

from gmpy2 import mpq, mpz, remove

_INFINITIES = {math.inf: "Inf", -math.inf: "-Inf"}


def parameter_text(x: mpq) -> str:
    """A decimal if one is exact, because every language reads those; otherwise p/q."""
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


def from_latex(cell: str) -> str:
    """Undo `report.latex_cell` on a number."""
    text = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", cell.strip().strip("$")).replace(r"\infty", "Inf")
    return re.sub(r" \\times 10\^\{(-?)(\d+)\}", lambda power: f"e{power[1] or '+'}{power[2]}", text)
