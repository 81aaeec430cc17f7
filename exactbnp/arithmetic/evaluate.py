"""Run a formula in the number system that its arguments ask for."""

from collections.abc import Callable, Sequence

from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Arithmetic, Result, Value
from exactbnp.errors import InputError
from exactbnp.progress import busy


@busy()
def evaluate_all(compute: Callable[[Arithmetic], Sequence[Value]], digits: int | None, symbolic: bool) -> list[Result]:
    """Exact fractions; with `digits`, enclosures; with symbols, sympy expressions."""
    if symbolic:
        if digits is not None:
            raise InputError(f"digits = {digits} needs numbers, but there are symbols among the arguments")
        from exactbnp.arithmetic.symbolic import SYMBOLIC

        return list(compute(SYMBOLIC))
    return evaluate_numbers(compute, digits)


@busy()
def evaluate_numbers(compute: Callable[[Numeric], Sequence[Value]], digits: int | None) -> list[Result]:
    """The same for a formula that takes no symbols."""
    return [as_fraction(value) for value in compute(EXACT)] if digits is None else list(certify(compute, digits))


def evaluate(compute: Callable[[Arithmetic], Value], digits: int | None, symbolic: bool) -> Result:
    return evaluate_all(lambda ar: [compute(ar)], digits, symbolic)[0]
