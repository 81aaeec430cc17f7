"""Refuse a grid whose work is past the limit, before any of it starts."""

from collections.abc import Iterable, Sequence

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.enclosure import required_bits
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.rows import is_dense
from exactbnp.posterior.by_frequency import TERM_COST
from exactbnp.posterior.draws import Draws
from exactbnp.quantities.declaration import Cell, Model, Needs, Quantity, rows_of


def check_cost(quantity: Quantity, work: Iterable[tuple[Model, Sequence[Cell]]], digits: int | None) -> None:
    """The cost of each model's cells is estimated from a few evenly spaced rows."""
    ar, cost = EXACT if digits is None else Balls(required_bits(digits) + 64), 0.0
    for model, cells in work if quantity.indices else ():
        rows = rows_of(cells)
        probes = rows[:: -(len(rows) // 20 + 1)]
        cost += sum(_row_cost(ar, quantity, model, *row) for row in probes) * len(rows) / len(probes)
    limits.check_work(cost, "the grid is too large, so ask for fewer or smaller sizes")


def _row_cost(ar: Numeric, quantity: Quantity, model: Model, size: int, wanted: list[int]) -> float:
    """Nanoseconds, by the engine's fixed model."""
    if quantity.stirling_row is None:
        before_data = quantity.needs is Needs.PRIOR
        draws = Draws.before_data(model, size) if before_data else Draws(model.prior, model.sample, size)
        return draws.sum_cost(ar) + TERM_COST * len(wanted)
    n, alpha, r = quantity.stirling_row(model, size)
    inside = [index for index in wanted if index <= n]
    if not inside or not n:
        return 0
    if is_dense(inside):
        return ar.stirling_cost(n, inside[0], inside[-1], alpha, r)
    middle = inside[len(inside) // 2]
    return len(inside) * ar.stirling_cost(n, middle, middle, alpha, r) if middle else 0
