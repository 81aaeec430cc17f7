"""A claim under one prior is first tried with that prior's numbers, and then with names for them.

The checker writes out a Gamma value at theta = 3000 as a product of 3000 factors, and knows no constant such as 1/pi.
"""

from collections.abc import Iterator

from exactbnp.arithmetic.convert import is_fraction
from exactbnp.families import declared_by

_SHARE_FOR_OWN = 0.6


def readings(prior: object, seconds: float) -> Iterator[tuple[object, float, bool]]:
    """Each as what to pass for `prior`, its time limit, and whether it is the whole family in place of one member."""
    if declared_by(type(prior)) is None or getattr(prior, "symbolic", True):
        yield prior, seconds, False
        return
    if is_fraction(*getattr(prior, "parameters", {}).values()):
        yield prior, seconds * _SHARE_FOR_OWN, False
    yield type(prior), seconds, True
