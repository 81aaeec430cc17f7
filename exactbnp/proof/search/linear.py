"""Linear systems whose entries are polynomials."""

import random

from flint import fmpq_mat

from exactbnp.proof.kernel.rational import Rational, Ring

# Column -> nonzero entry.
Row = dict[int, Rational]


def _pivots(matrix: fmpq_mat) -> list[int]:
    reduced, rank = matrix.rref()
    return [next(j for j in range(matrix.ncols()) if reduced[i, j]) for i in range(rank)]


def solve(rows: list[Row], unknowns: int, ring: Ring) -> dict[int, Rational] | None:
    """Nonzero x[j] with sum_j row[j] x[j] + row[unknowns] = 0 in every row; late columns are avoided.

    One numerical instance tells cheaply whether there is a solution and which rows and columns matter.
    An unlucky instance can only lose a proof, since the checker tests whatever is returned.
    """
    if not rows:
        return {}
    draw = random.Random(0).randrange
    point = [draw(10**5, 10**6) for _ in ring.names]
    instance = fmpq_mat([[row[j].num(*point) if j in row else 0 for j in range(unknowns + 1)] for row in rows])
    columns = set(_pivots(instance))
    if unknowns in columns:
        return None
    kept = [{j: x for j, x in rows[i].items() if j in columns or j == unknowns} for i in _pivots(instance.transpose())]
    return _eliminate(kept, unknowns, ring)


def _eliminate(rows: list[Row], last: int, ring: Ring) -> dict[int, Rational] | None:
    eliminated: list[tuple[int, Row]] = []
    while rows:
        # Sparse rows and small pivots keep the intermediate polynomials small.
        choices = [
            (len(row) - (last in row), len(x.num) + len(x.den), i, j)
            for i, row in enumerate(rows)
            for j, x in row.items()
            if j != last
        ]
        if not choices:
            return None
        *_, i, column = min(choices)
        pivot = rows.pop(i)
        scale = -(pivot.pop(column) ** -1)
        pivot = {j: x * scale for j, x in pivot.items()}
        eliminated.append((column, pivot))
        for row in rows:
            if factor := row.pop(column, None):
                for j, x in pivot.items():
                    row[j] = factor * x + row.get(j, 0)
                    if not row[j]:
                        del row[j]
    values = {last: ring.constant(1)}
    for column, pivot in reversed(eliminated):
        values[column] = sum((x * values[j] for j, x in pivot.items() if j in values), ring.constant(0))
    return {j: x for j, x in values.items() if x and j != last}
