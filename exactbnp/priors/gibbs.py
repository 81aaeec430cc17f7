"""A Gibbs prior from the user's own coefficients, which are checked wherever they are used."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import (
    any_symbols,
    describe,
    exact_fraction,
    is_sympy,
    parameter,
    shortest_text,
    to_sympy,
)
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Scalar, Size, Sizes, Value
from exactbnp.arithmetic.rows import Index, Row, as_row
from exactbnp.errors import InputError
from exactbnp.families import Range
from exactbnp.priors.base import TabulatedPrior
from exactbnp.sample import Sample

_RECURSION = "(n - j alpha) V(n+1, j) + V(n+1, j+1)"
_ROWS_TRIED = 9
_SECONDS_TO_REFUTE = 3


@dataclass(frozen=True, init=False, repr=False)
class Gibbs(TabulatedPrior):
    """alpha < 1, and a function V(n, j) with exact, non-negative values for 1 <= j <= n.

    It must obey V(1, 1) = 1 and V(n, j) = (n - j alpha) V(n+1, j) + V(n+1, j+1).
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
        return self.symbolic or not EXACT.is_zero(self.coefficient(EXACT, n, j))

    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        if any_symbols(n, *js):
            self._check_everywhere()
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

    def _check_everywhere(self) -> None:
        """A result with a symbol for a size speaks of every row, so look for a break in any of them."""
        if "_checked_everywhere" in vars(self):
            return
        from exactbnp.arithmetic.symbolic import SYMBOLIC

        for n in range(2, _ROWS_TRIED):
            self.coefficients(SYMBOLIC, n, range(1, n + 1))
        if (point := self._counterexample()) is not None:
            raise InputError(f"V breaks the Gibbs recursion at (n, j) = {point}, where V(n, j) must equal {_RECURSION}")
        self._store(_checked_everywhere=True)

    def _counterexample(self) -> tuple[int, int] | None:
        """From the prover, which also looks far out. It takes an abstract V, or one that it cannot read, as given."""
        import sympy

        from exactbnp.proof.prover import prove

        n, j = sympy.symbols("row_ column_", integer=True, positive=True)
        with suppress(InputError):
            here, old, new = (to_sympy(self._value(*point)) for point in ((n, j), (n + 1, j), (n + 1, j + 1)))
            if not _is_abstract(here):
                verdict = prove(here, (n - j * self.alpha) * old + new, [n, j], [j <= n], seconds=_SECONDS_TO_REFUTE)
                if verdict.counterexample is not None:
                    return verdict.counterexample[n.name], verdict.counterexample[j.name]
        return None

    def _check(self, n: int, j: int, old: Scalar, new: Scalar) -> None:
        parent = self._value(n, j)
        if self.symbolic:
            holds = not _is_nonzero(to_sympy(parent) - (n - j * to_sympy(self.alpha)) * old - new)
        else:
            weighted = EXACT.number(n - j * self.alpha) * EXACT.number(old)
            holds = (weighted + EXACT.number(new) - EXACT.number(parent)).is_zero()
        if not holds:
            raise InputError(
                f"V breaks the Gibbs recursion at (n, j) = ({n}, {j}): V({n}, {j}) = {describe(parent)} must equal "
                f"(n - j alpha) V({n + 1}, {j}) + V({n + 1}, {j + 1}), which are {describe(old)} and {describe(new)}"
            )

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        if ar.symbolic or not isinstance(l, Index):
            return super().ratio(ar, n, j, m, l)
        stirling = EXACT.stirling(m, Index.up_to(m), self.alpha, n - j * self.alpha)
        row = as_row(super().ratio(EXACT, n, j, m, Index.up_to(m)))
        # The rows in between are not read. If they obey the recursion, the new species have a law.
        if not EXACT.is_zero((row * stirling).sum() - EXACT.number(1)):
            for size in range(n + 1, n + m):
                self.coefficients(EXACT, size, range(j, j + size - n + 1))
        if not ar.exact:
            row = Row(ar, list(map(ar.integer, row.integers)), ar.number(as_fraction(row.factor)), row.ratio)
        return row.cut(l.least, l.length).along(l)


def _as_expression(value: Any, n: Size, j: Size) -> Any:
    return parameter(value, f"V at (n, j) = ({n}, {j})") if value.free_symbols else value


def _is_abstract(value: Any) -> bool:
    from sympy.core.function import AppliedUndef

    from exactbnp.arithmetic.sympy_functions import GibbsV

    return bool(value.has(GibbsV, AppliedUndef))


def _is_nonzero(gap: Any) -> bool:
    """Whether an expression in the parameters is seen not to vanish."""
    import sympy

    if _is_abstract(gap):
        return False
    if gap.is_rational_function():
        return bool(gap.cancel() != 0)
    # Unremarkable values in (0, 1), which is within the range of nearly any parameter.
    point = {symbol: sympy.Rational(7, 11 + 6 * i) for i, symbol in enumerate(sorted(gap.free_symbols, key=str))}
    terms = [term.xreplace(point).evalf(40) for term in sympy.Add.make_args(gap)]
    return all(term.is_Float or term.is_zero for term in terms) and bool(
        abs(sum(terms)) > sum(map(abs, terms)) / 10**30
    )
