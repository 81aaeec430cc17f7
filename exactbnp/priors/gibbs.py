"""A Gibbs prior from the user's own coefficients, which are checked wherever they are used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import sign
from exactbnp.arithmetic.convert import (
    any_symbols,
    describe,
    exact_fraction,
    is_fraction,
    is_sympy,
    parameter,
    shortest_text,
)
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Scalar, Size, Sizes, Value
from exactbnp.arithmetic.rows import Index, Row, as_row
from exactbnp.errors import InputError, LimitError, NotRationalError
from exactbnp.families import Range
from exactbnp.limits import USE_DIGITS
from exactbnp.priors.base import TabulatedPrior
from exactbnp.priors.gibbs_symbols import far_break, is_nonzero
from exactbnp.sample import Sample

_ROWS_TRIED = 9


@dataclass(frozen=True, init=False, repr=False)
class Gibbs(TabulatedPrior):
    """A Gibbs prior from your own coefficients, which are checked wherever they are used.

    They must obey V(1, 1) = 1 and V(n, j) = (n - j alpha) V(n+1, j) + V(n+1, j+1).

    Parameters
    ----------
    alpha : number or symbol
        Below 1.
    V : function of n and j
        Its values for 1 <= j <= n are non-negative fractions; or, for results with `digits=`, sympy constants or flint
        balls that it makes at the working precision.

    Raises
    ------
    InputError
        If alpha is out of range; or later, where V is negative, is a float or breaks the recursion.

    Examples
    --------
    >>> import exactbnp as eb
    >>> from fractions import Fraction
    >>> from math import factorial
    >>> ewens = eb.Gibbs(0, lambda n, j: Fraction(1, factorial(n)))
    >>> print(ewens.expected_species(3))
    11/6
    """

    alpha: Scalar
    function: Callable[[Any, Any], Any]

    def __init__(self, alpha: Number, V: Callable[[Any, Any], Any]) -> None:
        if not callable(V):
            raise InputError(f"V = {describe(V)} must be a function of n and j")
        self._store(alpha=parameter(alpha, "alpha"), function=V)
        if not any_symbols(self.alpha):
            Range(high=mpq(1)).check("alpha", self.alpha, alpha)

    def __repr__(self) -> str:
        return f"Gibbs(alpha={shortest_text(self.alpha)}, V={getattr(self.function, '__name__', 'function')})"

    @cached_property
    def symbolic(self) -> bool:
        return any_symbols(self.alpha, self._value(2, 1))

    def _value(self, n: Size, j: Size) -> Scalar:
        try:
            value = self.function(n, j)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise InputError(f"V failed at (n, j) = ({n}, {j}): {type(error).__name__}: {error}") from error
        where = f"at (n, j) = ({n}, {j})"
        if is_sympy(value) and not value.is_number:
            return parameter(value, f"V {where}") if value.free_symbols else value
        number: Scalar = value.ball() if isinstance(value, Enclosure) else value
        if is_sympy(value) and not value.is_Rational:
            from exactbnp.arithmetic.constants import real_constant

            number = real_constant(value)
        elif not isinstance(number, arb):
            number = exact_fraction(value)
        if number is None:
            raise InputError(
                f"V is not exact {where}: it gave the {type(value).__name__} {describe(value)}, "
                "and must give an int, a Fraction, an mpq, a sympy constant or a flint ball"
            )
        if number < 0:
            raise InputError(f"V is negative {where}: it gave {describe(number)}")
        return number

    def _number(self, ar: Arithmetic, value: Scalar) -> Value:
        if not isinstance(value, arb):
            return ar.number(value)
        if not isinstance(ar, Balls):
            raise NotRationalError(f"the V of {self} gives balls, not fractions or formulas; {USE_DIGITS}")
        return value

    def eppf(self, sample: Sample, *, digits: int | None = None) -> Result:
        probability = super().eppf(sample, digits=digits)
        # V is only checked near the points used, so a fault further up shows here.
        if not self.symbolic and (probability.ball() if isinstance(probability, Enclosure) else probability) > 1:
            raise InputError(
                f"V is too large at (n, j) = ({sample.n}, {sample.j}): it gives a probability above 1, "
                "so it breaks the Gibbs recursion at a smaller n"
            )
        return probability

    def admits(self, n: int, j: int) -> bool:
        return self.symbolic or sign(lambda ar: self.coefficient(ar, n, j)) > 0

    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        if any_symbols(n, *js):
            self._check_every_row(ar)
            return [self._number(ar, self._value(n, j)) for j in js]
        n, first, last = int(n), int(js[0]), int(js[-1])
        if self._differs(ar, start := self._value(1, 1), [(1, 1)]):
            raise InputError(f"V must be 1 at (n, j) = (1, 1), but it gave {describe(start)}")
        # Check each value with a neighbour against the row above, so that a finite table of V is enough.
        low, high = max(1, min(first, n - 1)), min(n, max(last, first + 1))
        row = [self._value(n, j) for j in range(low, high + 1)]
        for j in range(low, high):
            self._check(ar, n - 1, j, row[j - low], row[j - low + 1])
        return [self._number(ar, value) for value in row[first - low : last - low + 1]]

    def _differs(self, ar: Arithmetic, value: Scalar, terms: Sequence[tuple[Scalar, Scalar]]) -> bool:
        """Whether the value is seen not to be this sum of products: exactly for fractions, whatever `ar` is."""
        if is_fraction(value, *chain(*terms)):
            ar = EXACT
        gap = ar.total(ar.number(factor) * self._number(ar, x) for factor, x in terms) - self._number(ar, value)
        if ar.symbolic:
            return is_nonzero(gap)
        return not _may_be_zero(ar, gap)

    def _check(self, ar: Arithmetic, n: int, j: int, old: Scalar, new: Scalar) -> None:
        if self._differs(ar, parent := self._value(n, j), [(n - j * self.alpha, old), (1, new)]):
            raise InputError(
                f"V breaks the Gibbs recursion at (n, j) = ({n}, {j}): V({n}, {j}) = {describe(parent)} must equal "
                f"(n - j alpha) V({n + 1}, {j}) + V({n + 1}, {j + 1}), which are {describe(old)} and {describe(new)}"
            )

    def _check_every_row(self, ar: Arithmetic) -> None:
        """A result with a symbol for a size speaks of them all. Once is enough."""
        if "_every_row_checked" in vars(self):
            return
        for n in range(2, _ROWS_TRIED):
            self.coefficients(ar, n, range(1, n + 1))
        if (point := far_break(self.alpha, self._value)) is not None:
            raise InputError(
                f"V breaks the Gibbs recursion at (n, j) = {point}: "
                "V(n, j) must equal (n - j alpha) V(n+1, j) + V(n+1, j+1)"
            )
        self._store(_every_row_checked=True)

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        if ar.symbolic or not isinstance(l, Index):
            return super().ratio(ar, n, j, m, l)
        try:
            row = self._checked_row(EXACT, n, j, m)
            if not ar.exact:
                row = Row(ar, list(map(ar.integer, row.integers)), ar.number(as_fraction(row.factor)), row.ratio)
        except NotRationalError:
            row = self._checked_row(ar, n, j, m)
        except LimitError as error:
            # Digits would not help, since fractions are checked exactly either way.
            reason = str(error).partition(";")[0]
            raise LimitError(f"{reason}; ask for a smaller m, or let V return flint balls and give digits=") from None
        return row.cut(l.least, l.length).along(l)

    def _checked_row(self, ar: Numeric, n: int, j: int, m: int) -> Row:
        """The rows in between are not read. If they obey the recursion, the new species have a law."""
        self.coefficient(ar, n + m, j)  # if this is no fraction, say so before the long work
        stirling = ar.stirling(m, Index.up_to(m), self.alpha, n - j * self.alpha)
        row = as_row(super().ratio(ar, n, j, m, Index.up_to(m)))
        if not _may_be_zero(ar, (row * stirling).sum() - ar.number(1)):
            for size in range(n + 1, n + m):
                self.coefficients(ar, size, range(j, j + size - n + 1))
            raise InputError(f"V breaks the Gibbs recursion between n = {n} and {n + m}: its law does not add up to 1")
        return row


def _may_be_zero(ar: Numeric, gap: Value) -> bool:
    return ar.is_zero(gap) if ar.exact else as_ball(gap).contains(0)
