"""Linear systems whose entries are polynomials."""

import random
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TypeVar

from flint import fmpq_mat

from exactbnp.proof.kernel.rational import Rational, Ring

# Column -> nonzero entry.
Row = dict[int, Rational]
Key = TypeVar("Key", bound=Hashable)


def pivots(reduced: fmpq_mat) -> list[int]:
    """The first column of each row of a matrix in reduced echelon form."""
    firsts = (next((j for j, x in enumerate(row) if x), None) for row in reduced.tolist())
    return [j for j in firsts if j is not None]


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
    columns = set(pivots(instance.rref()[0]))
    if unknowns in columns:
        return None
    kept = [
        {j: x for j, x in rows[i].items() if j in columns or j == unknowns}
        for i in pivots(instance.transpose().rref()[0])
    ]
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


def common_denominator(values: Collection[Rational]) -> Rational:
    ring = next(iter(values)).ring
    scale = ring.unit
    for value in values:
        scale *= value.den / scale.gcd(value.den)
    return ring.polynomial(scale)


def cleared(row: Row) -> Row:
    """The same equation in polynomials."""
    if all(x.den.is_one() for x in row.values()):
        return {column: x for column, x in row.items() if x}
    scale = common_denominator(row.values())
    return {column: x * scale for column, x in row.items() if x}


def by_powers(row: Row, names: Sequence[str]) -> list[Row]:
    """An equation between functions of these names, as equations that are free of them."""
    rows = defaultdict[tuple[int, ...], Row](dict)
    for column, polynomial in cleared(row).items():
        for powers, coefficient in polynomial.coefficients(names).items():
            rows[powers][column] = coefficient
    return list(rows.values())


def combination(basis: Sequence[Mapping[Key, Rational]], wanted: Mapping[Key, Rational], ring: Ring) -> Row | None:
    """The multiple of each vector of the basis in the wanted vector."""
    vectors = [*basis, {key: -x for key, x in wanted.items()}]
    keys = dict.fromkeys(key for vector in vectors for key in vector)
    return solve([cleared({j: v[key] for j, v in enumerate(vectors) if key in v}) for key in keys], len(basis), ring)
