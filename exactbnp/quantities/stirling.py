"""The quantities that need only alpha and r: Stirling numbers, their multiples and their ratios."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gmpy2 import mpq

from exactbnp.arithmetic.convert import any_symbols
from exactbnp.arithmetic.evaluate import evaluate_all
from exactbnp.arithmetic.protocol import Arithmetic, Result, Scalar, Size, Value
from exactbnp.arithmetic.rows import at_each
from exactbnp.combinatorics import stirling_triangle
from exactbnp.errors import InputError
from exactbnp.families import Family, Parameter, Range
from exactbnp.oracle.statistics import weighted_partitions
from exactbnp.priors.base import DISCOUNT_ALIASES
from exactbnp.quantities.declaration import Cell, Needs, Quantity, by_rows

_MAX_TRIANGLE = 1500
_ENUMERATED_ROWS = 8
_RECURRENCE = "S(0,0) = 1 and S(n+1,k) = S(n,k-1) + (n + r - k alpha) S(n,k)"


class StirlingParameters(NamedTuple):
    alpha: Scalar
    r: Scalar = 0


STIRLING_PARAMETERS = Family(
    "stirling",
    "Stirling",
    StirlingParameters,  # type: ignore[arg-type]  # no prior, but tables and audits vary it like one
    {"alpha": Parameter("", Range(), DISCOUNT_ALIASES), "r": Parameter("", Range(), default=0)},
    (("1/2", 0), ("7/11", 0), (0, 0), (-1, 0), ("1/2", 1), ("7/11", "13/5"), (0, "5/3"), ("-4/3", "2/7")),
)
Row = Callable[[Arithmetic, StirlingParameters, Size, list[Size]], list[Value]]


def _numbers(ar: Arithmetic, model: StirlingParameters, n: Size, ks: list[Size]) -> list[Value]:
    if ar.symbolic:
        return [ar.stirling(n, k, *model) for k in ks]
    return at_each(lambda k: ar.stirling(n, k, *model), ks, range(n + 1), ar.number(0))


def _quantity(
    name: str, meaning: str, convention: str, row: Row, truth: Callable[..., mpq], least_k: int = 0, **more: object
) -> Quantity:
    """`truth` takes the enumerated triangle, alpha, n and k. A quotient has a `least_k`, below which it is 0 / 0."""

    def values(model: StirlingParameters, n: Size, ks: list[Size], digits: int | None) -> list[Result]:
        return evaluate_all(lambda ar: row(ar, model, n, ks), digits, any_symbols(*model, n, *ks))

    def by_enumeration(model: StirlingParameters) -> dict[Cell, mpq]:
        triangle = [weighted_partitions(n, *model) for n in range(_ENUMERATED_ROWS + 1)]
        cells = ((n, k) for n in range(_ENUMERATED_ROWS) for k in range(least_k, n + 1))
        found: dict[Cell, mpq] = {}
        for n, k in cells:
            with suppress(ZeroDivisionError):  # a quotient has no value at some special alpha
                found[n, k] = truth(triangle, model.alpha, n, k)
        return found

    declared = {
        "values": by_rows(values),
        "by_enumeration": by_enumeration,
        "support": (f"{least_k} <= k <= n",),
        "defined_at": (lambda cell: least_k <= cell[1] <= cell[0]) if least_k else None,
        "listed": lambda model, n: range(least_k, n + 1),
        "stirling_row": lambda model, n: (n, *model),
    }
    return Quantity(name, meaning, convention, Needs.ALPHA_AND_R, ("n", "k"), **declared | more)  # type: ignore[arg-type]


def _ratio(letters: str, down: int, left: int) -> Quantity:
    """S(n + down, k) / S(n, k - left), which libstb calls by these letters."""
    formula = f"S(n{'+1' if down else ''},k) / S(n,k{'-1' if left else ''})"

    def row(ar: Arithmetic, model: StirlingParameters, n: Size, ks: list[Size]) -> list[Value]:
        below = _numbers(ar, model, n, [k - left for k in ks])
        if any(map(ar.is_zero, below)):
            raise InputError(f"{formula} divides by zero at n = {n}, with alpha = {model.alpha} and r = {model.r}")
        return [a / b for a, b in zip(_numbers(ar, model, n + down, ks), below, strict=True)]

    return _quantity(
        f"stirling-ratio-{letters}",
        f"the ratio {formula}",
        f"{formula}, where {_RECURRENCE}",
        row,
        lambda S, alpha, n, k: S[n + down][k] / S[n][k - left],
        least_k=1 + left,
    )


def fills_triangle(cells: Sequence[Cell]) -> bool:
    """Whether so many are wanted that the defining recurrence is the quickest way to them all."""
    last = cells[-1][0]
    return len(cells) > 1 and last <= _MAX_TRIANGLE and len(cells) >= last * last / 4


_ROW_BY_ROW = _quantity("stirling", "S(n, k, alpha, r)", _RECURRENCE, _numbers, lambda S, alpha, n, k: S[n][k])


def _stirling_values(model: StirlingParameters, cells: Sequence[Cell], digits: int | None) -> list[Result]:
    if not fills_triangle(cells):
        return _ROW_BY_ROW.values(model, cells, digits)
    rows, (zero,) = stirling_triangle(cells[-1][0], *model, digits=digits), _ROW_BY_ROW.values(model, [(0, 1)], digits)
    return [rows[n][k] if k <= n else zero for n, k in cells]


STIRLING = replace(_ROW_BY_ROW, values=_stirling_values)
QUANTITIES = (
    STIRLING,
    _quantity(
        "generalized-factorial-coefficient",
        "alpha^k S(n, k, alpha, r)",
        f"alpha^k S(n,k), the coefficient of (t)_k in (alpha t + r)_n, where {_RECURRENCE}",
        lambda ar, model, n, ks: [
            x * ar.rising(model.alpha, k, 0) for k, x in zip(ks, _numbers(ar, model, n, ks), strict=True)
        ],
        lambda S, alpha, n, k: alpha**k * S[n][k],
        aliases=("factorial-coefficient", "C"),
    ),
    _ratio("U", down=1, left=0),
    _ratio("V", down=0, left=1),
    _ratio("UV", down=1, left=1),
)
