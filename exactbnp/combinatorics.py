"""Stirling numbers and rising factorials.

S(0, 0) = 1 and S(n+1, k) = S(n, k-1) + (n + r - k alpha) S(n, k), so that equation (5) of the note reads
(x + r)_n = sum_k S(n, k, alpha, r) x (x + alpha) ... (x + (k-1) alpha).
"""

from __future__ import annotations

from exactbnp.arithmetic.convert import any_symbols, count, parameter, size
from exactbnp.arithmetic.evaluate import evaluate, evaluate_all, evaluate_numbers
from exactbnp.arithmetic.exact import EXACT, unscale
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Number, Result, Scalar, Size, Value
from exactbnp.arithmetic.rows import Index, Row, as_row
from exactbnp.progress import busy
from exactbnp.recurrences import routes, triangle
from exactbnp.recurrences.lattice import Lattice


def rising_factorial(x: Number, n: Number, *, digits: int | None = None) -> Result:
    """(x)_n = x (x + 1) ... (x + n - 1)."""
    return generalized_rising_factorial(x, n, 1, digits=digits)


def generalized_rising_factorial(x: Number, n: Number, step: Number, *, digits: int | None = None) -> Result:
    """x (x + step) ... (x + (n - 1) step)."""
    x, n, step = parameter(x, "x"), size(n, "n"), parameter(step, "step")
    return evaluate(lambda ar: ar.rising(x, n, step), digits, any_symbols(x, n, step))


def stirling_arguments(n: Number, k: Number, alpha: Number, r: Number) -> tuple[Size, Size, Scalar, Scalar]:
    return size(n, "n"), size(k, "k"), parameter(alpha, "alpha"), parameter(r, "r")


def stirling(n: Number, k: Number, alpha: Number, r: Number = 0, *, digits: int | None = None) -> Result:
    """The generalized Stirling number S(n, k, alpha, r): central for r = 0, and zero for k > n."""
    arguments = stirling_arguments(n, k, alpha, r)
    return evaluate(lambda ar: ar.stirling(*arguments), digits, any_symbols(*arguments))


def generalized_factorial_coefficient(
    n: Number, k: Number, alpha: Number, r: Number = 0, *, digits: int | None = None
) -> Result:
    """alpha^k S(n, k, alpha, r), the coefficient of (t)_k in (alpha t + r)_n. The note writes C(n, k; alpha, -r)."""
    n, k, alpha, r = arguments = stirling_arguments(n, k, alpha, r)
    return evaluate(lambda ar: ar.stirling(n, k, alpha, r) * ar.rising(alpha, k, 0), digits, any_symbols(*arguments))


@busy()
def stirling_row(n: Number, alpha: Number, r: Number = 0, *, digits: int | None = None) -> list[Result]:
    """S(n, k, alpha, r) for k = 0..n."""
    n, alpha, r = count(n, "n"), parameter(alpha, "alpha"), parameter(r, "r")
    if any_symbols(alpha, r):
        return _symbolic_rows(n, n, alpha, r, digits)
    if digits is not None:
        return evaluate_numbers(lambda ar: as_row(ar.stirling(n, Index.up_to(n), alpha, r)).values(), digits)
    lattice = Lattice.of(alpha, r)
    integers = routes.entries(EXACT, lattice, n, 0, n)
    # Popping frees each integer as its fraction is made.
    return unscale((integers.pop() for _ in range(n + 1)), lattice.scale)[::-1]


@busy()
def stirling_triangle(n: Number, alpha: Number, r: Number = 0, *, digits: int | None = None) -> list[list[Result]]:
    """Rows 0..n, by the defining recurrence."""
    n, alpha, r = count(n, "n"), parameter(alpha, "alpha"), parameter(r, "r")
    entries = (n + 1) * (n + 2) // 2
    if any_symbols(alpha, r):
        flat = _symbolic_rows(0, n, alpha, r, digits)
    elif digits is not None:
        flat = evaluate_numbers(lambda ar: _ball_triangle(ar, n, ar.lattice(alpha, r), entries), digits)
    else:
        lattice = Lattice.of(alpha, r)
        EXACT.check_room(entries, n * (lattice.factor_bits(n) + lattice.scale.bit_length()) / 3)
        return [unscale(reversed(row), lattice.scale)[::-1] for row in triangle.rows(EXACT.integer(1), lattice, n)]
    return [flat[d * (d + 1) // 2 : (d + 1) * (d + 2) // 2] for d in range(n + 1)]


def _symbolic_rows(first: int, n: int, alpha: Scalar, r: Scalar, digits: int | None) -> list[Result]:
    from exactbnp.arithmetic.symbolic import SYMBOLIC

    return evaluate_all(lambda _: SYMBOLIC.stirling_rows(first, n, alpha, r), digits, symbolic=True)


def _ball_triangle(ar: Numeric, n: int, lattice: Lattice, entries: int) -> list[Value]:
    ar.check_room(entries, n * lattice.factor_bits(n) / 3)
    return [
        value
        for d, row in enumerate(triangle.rows(ar.integer(1), lattice, n))
        for value in Row(ar, row, ar.number(1) / ar.rising(lattice.scale, d, 0), lattice.scale).values()
    ]
