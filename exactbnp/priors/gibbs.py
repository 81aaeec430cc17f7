"""A Gibbs prior from the user's own coefficients, which are checked wherever they are used."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactbnp.arithmetic.convert import any_symbols, describe, exact_fraction, is_sympy, parameter, shortest_text
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.arithmetic.rows import Index, Row
from exactbnp.errors import InputError
from exactbnp.priors.base import TabulatedPrior, constrained
from exactbnp.sample import Sample


@dataclass(frozen=True, init=False, repr=False)
class Gibbs(TabulatedPrior):
    """alpha < 1, and a function V(n, j) with exact, non-negative values for 1 <= j <= n.

    It must obey V(1, 1) = 1 and V(n, j) = (n - j alpha) V(n+1, j) + V(n+1, j+1).
    """

    alpha: Scalar
    function: Callable[[Any, Any], Any]

    def __init__(self, alpha: Any, V: Callable[[Any, Any], Any]) -> None:
        if not callable(V):
            raise InputError(f"V = {describe(V)} must be a function of n and j")
        self._store(alpha=constrained(alpha, "alpha", lambda a: a < 1, "must satisfy alpha < 1"), function=V)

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
        if is_sympy(value) and not value.is_number:
            return _as_expression(value, n, j)
        exact = exact_fraction(value)
        if exact is None:
            raise InputError(
                f"V is not exact at (n, j) = ({n}, {j}): it gave the {type(value).__name__} {describe(value)}, "
                "and must give an int, a Fraction or an mpq"
            )
        if exact < 0:
            raise InputError(f"V is negative at (n, j) = ({n}, {j}): it gave {describe(exact)}")
        return exact

    def partition_probability(self, ar: Any, sample: Sample) -> Value:
        probability = super().partition_probability(ar, sample)
        # V is only checked near the points used, so a fault further up shows here.
        if not ar.symbolic and (probability.fraction() if ar.exact else probability) > 1:
            raise InputError(
                f"V is too large at (n, j) = ({sample.n}, {sample.j}): it gives a probability above 1, "
                "so it breaks the Gibbs recursion at a smaller n"
            )
        return probability

    def admits(self, n: int, j: int) -> bool:
        return self.symbolic or not self.coefficient(EXACT, n, j).is_zero()

    def coefficients(self, ar: Any, n: Size, js: Sequence[Size]) -> list[Value]:
        if any_symbols(n, *js):
            return [ar.number(self._value(n, j)) for j in js]
        n, first, last = int(n), int(js[0]), int(js[-1])
        if (start := self._value(1, 1)) != 1 and not (is_sympy(start) and start.cancel() == 1):
            raise InputError(f"V must be 1 at (n, j) = (1, 1), but it gave {describe(start)}")
        # Check each value with a neighbour against the row above, so that a finite table of V is enough.
        low, high = max(1, min(first, n - 1)), min(n, max(last, first + 1))
        row = [self._value(n, j) for j in range(low, high + 1)]
        for j in range(low, high):
            self._check(n - 1, j, row[j - low], row[j - low + 1])
        return [ar.number(value) for value in row[first - low : last - low + 1]]

    def _check(self, n: int, j: int, old: Scalar, new: Scalar) -> None:
        parent = self._value(n, j)
        if self.symbolic:
            from exactbnp.arithmetic.symbolic import SYMBOLIC as ar

            gap = ar.number(parent) - (n - j * ar.scalar(self.alpha)) * ar.number(old) - ar.number(new)
            # Anything but a rational function, such as an abstract V, is taken as given.
            holds = not gap.is_rational_function() or ar.is_abstract(gap) or gap.cancel() == 0
        else:
            weighted = EXACT.number(n - j * self.alpha) * EXACT.number(old)
            holds = (weighted + EXACT.number(new) - EXACT.number(parent)).is_zero()
        if not holds:
            raise InputError(
                f"V breaks the Gibbs recursion at (n, j) = ({n}, {j}): V({n}, {j}) = {describe(parent)} must equal "
                f"(n - j alpha) V({n + 1}, {j}) + V({n + 1}, {j + 1}), which are {describe(old)} and {describe(new)}"
            )

    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        if not isinstance(l, Index):
            return super().ratio(ar, n, j, m, l)
        stirling = EXACT.stirling(m, Index.up_to(m), self.alpha, n - j * self.alpha)
        row = super().ratio(EXACT, n, j, m, Index.up_to(m))
        # The rows in between are not read. If they obey the recursion, the new species have a law.
        if not ((row * stirling).sum() - EXACT.number(1)).is_zero():
            for size in range(n + 1, n + m):
                self.coefficients(EXACT, size, range(j, j + size - n + 1))
        if not ar.exact:
            row = Row(ar, list(map(ar.integer, row.integers)), ar.number(row.factor.fraction()), row.ratio)
        return row.cut(l.least, l.length).along(l)


def _as_expression(value: Any, n: Size, j: Size) -> Any:
    return parameter(value, f"V at (n, j) = ({n}, {j})") if value.free_symbols else value
