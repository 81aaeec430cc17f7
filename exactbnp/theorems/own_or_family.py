"""A claim under one prior is first tried with that prior's numbers, and then with names for them.

The checker writes out a Gamma value at theta = 3000 as a product of 3000 factors, and knows no constant such as 1/pi.
"""

from collections.abc import Iterator

from exactbnp.arithmetic.convert import is_fraction
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.families import declared_by

_SHARE_FOR_OWN = 0.6
_LARGEST_KEPT = 10


def _is_small(value: Scalar) -> bool:
    return is_fraction(value) and bool(abs(value) <= _LARGEST_KEPT)


def readings(prior: object, seconds: float) -> Iterator[tuple[object, float, bool]]:
    """Each as what to pass for `prior`, its time limit, and whether it has names in place of the member's numbers.

    Small fractions stay, since a family's formula may have its pole just there, as at alpha = 0.
    """
    family = declared_by(type(prior))
    values = {name: getattr(prior, name) for name in family.parameters} if family else {}
    if getattr(prior, "symbolic", True) or not family or all(map(_is_small, values.values())):
        yield prior, seconds, False
        return
    if is_fraction(*values.values()):
        yield prior, seconds * _SHARE_FOR_OWN, False
    import sympy

    yield family.make(**{name: x if _is_small(x) else sympy.Symbol(name) for name, x in values.items()}), seconds, True
