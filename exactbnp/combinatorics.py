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
    """The rising factorial (x)_n = x (x + 1) ... (x + n - 1), which is 1 for n = 0.

    Parameters
    ----------
    x : number
        The first factor.
    n : int
        The number of factors.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq, Enclosure or sympy expression
        Exact; certified with `digits`; a formula if an argument has symbols.

    Raises
    ------
    InputError
        If a size is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.rising_factorial("1/2", 3))
    15/8
    >>> print(eb.rising_factorial(1, 1000, digits=5))
    4.0239e+2567
    """
    return generalized_rising_factorial(x, n, 1, digits=digits)


def generalized_rising_factorial(x: Number, n: Number, step: Number, *, digits: int | None = None) -> Result:
    """The product x (x + step) ... (x + (n - 1) step), which the note writes with an arrow.

    Parameters
    ----------
    x : number
        The first factor.
    n : int
        The number of factors.
    step : number
        1 gives the rising factorial, -1 the falling one, and 0 a power.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq, Enclosure or sympy expression
        Exact; certified with `digits`; a formula if an argument has symbols.

    Raises
    ------
    InputError
        If a size is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.generalized_rising_factorial(1, 4, 2), eb.generalized_rising_factorial(5, 2, -1))
    105 20
    """
    x, n, step = parameter(x, "x"), size(n, "n"), parameter(step, "step")
    return evaluate(lambda ar: ar.rising(x, n, step), digits, any_symbols(x, n, step))


def stirling_arguments(n: Number, k: Number, alpha: Number, r: Number) -> tuple[Size, Size, Scalar, Scalar]:
    return size(n, "n"), size(k, "k"), parameter(alpha, "alpha"), parameter(r, "r")


def stirling(n: Number, k: Number, alpha: Number, r: Number = 0, *, digits: int | None = None) -> Result:
    """The generalized Stirling number S(n, k, alpha, r).

    S(0, 0) = 1 and S(n+1, k) = S(n, k-1) + (n + r - k alpha) S(n, k). Equally, as in equation (5) of the note::

        (x + r)_n = sum_k S(n, k, alpha, r) x (x + alpha) ... (x + (k-1) alpha)

    At r = 0, alpha = 0 gives the unsigned Stirling numbers of the first kind, and alpha = -1 the Lah numbers. For other
    authors' signs, see `hsu_shiue` and `charalambides`.

    Parameters
    ----------
    n, k : int
        The row and the column. The value is 0 for k > n.
    alpha : number
        The discount; any real number.
    r : number
        The non-central shift. The default, 0, gives the central numbers.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq, Enclosure or sympy expression
        Exact; certified with `digits`; a formula if an argument has symbols.

    Raises
    ------
    InputError
        If a size is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.stirling(4, 2, 0), eb.stirling(4, 2, -1), eb.stirling(4, 2, "1/2"))
    11 36 15/4
    >>> import sympy
    >>> eb.stirling(4, 2, sympy.Symbol("alpha"))
    7*alpha**2 - 18*alpha + 11
    """
    arguments = stirling_arguments(n, k, alpha, r)
    return evaluate(lambda ar: ar.stirling(*arguments), digits, any_symbols(*arguments))


def generalized_factorial_coefficient(
    n: Number, k: Number, alpha: Number, r: Number = 0, *, digits: int | None = None
) -> Result:
    """alpha^k S(n, k, alpha, r), the coefficient of (t)_k in (alpha t + r)_n.

    Both factorials rise. The note writes this as C(n, k; alpha, -r); `charalambides` has the falling form.

    Parameters
    ----------
    n, k : int
        The row and the column.
    alpha : number
        The discount; any real number.
    r : number
        The non-central shift. The default, 0, gives the central numbers.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq, Enclosure or sympy expression
        Exact; certified with `digits`; a formula if an argument has symbols.

    Raises
    ------
    InputError
        If a size is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.generalized_factorial_coefficient(4, 2, "1/2"))
    15/16
    """
    n, k, alpha, r = arguments = stirling_arguments(n, k, alpha, r)
    return evaluate(lambda ar: ar.stirling(n, k, alpha, r) * ar.rising(alpha, k, 0), digits, any_symbols(*arguments))


@busy()
def stirling_row(n: Number, alpha: Number, r: Number = 0, *, digits: int | None = None) -> list[Result]:
    """The numbers `stirling(n, k, alpha, r)` for k = 0..n, far more quickly than one at a time.

    Parameters
    ----------
    n : int
        The row.
    alpha : number
        The discount; any real number.
    r : number
        The non-central shift. The default, 0, gives the central numbers.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    list
        Each value is an exact mpq; a certified Enclosure with `digits`; or a sympy expression if an argument has
        symbols.

    Raises
    ------
    InputError
        If n is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(*eb.stirling_row(4, 0))
    0 6 11 6 1
    """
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
    """Rows 0..n of the numbers `stirling(n, k, alpha, r)`, by the defining recurrence.

    Parameters
    ----------
    n : int
        The last row.
    alpha : number
        The discount; any real number.
    r : number
        The non-central shift. The default, 0, gives the central numbers.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    list of lists
        Row i has i + 1 values: exact, certified with `digits`, or formulas if a parameter has symbols.

    Raises
    ------
    InputError
        If n is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> for row in eb.stirling_triangle(3, "1/2"):
    ...     print(*row)
    1
    0 1
    0 1/2 1
    0 3/4 3/2 1
    """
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
