"""Run a formula in the number system that its arguments ask for."""

from collections.abc import Callable, Sequence
from typing import Any

from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.protocol import Result, Value
from exactbnp.errors import InputError
from exactbnp.progress import busy


@busy()
def evaluate_all(compute: Callable[[Any], Sequence[Value]], digits: int | None, symbolic: bool) -> list[Result]:
    """Exact fractions; with `digits`, enclosures; with symbols, sympy expressions."""
    if symbolic:
        if digits is not None:
            raise InputError(f"digits = {digits} needs numbers, but there are symbols among the arguments")
        from exactbnp.arithmetic.symbolic import SYMBOLIC

        return list(compute(SYMBOLIC))
    if digits is not None:
        return certify(compute, digits)
    return [value.fraction() for value in compute(EXACT)]


def evaluate(compute: Callable[[Any], Value], digits: int | None, symbolic: bool) -> Result:
    return evaluate_all(lambda ar: [compute(ar)], digits, symbolic)[0]
