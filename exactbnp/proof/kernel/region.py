"""Sets of integer points cut out by affine inequalities, and the signs that they fix. Trusted.

Every test errs on one side only: it may miss a true bound, but never reports a false one.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from math import gcd, inf
from typing import TYPE_CHECKING

from exactbnp.proof.kernel.budget import Stuck, require, tick
from exactbnp.proof.kernel.rational import Form, Rational, Ring, remembered

if TYPE_CHECKING:
    from exactbnp.proof.kernel.terms import Term

MAX_INEQUALITIES = 2000
MAX_PEELED = 50


class Unsettled(Stuck):
    """The region holds points with `form` >= 0 and, as far as is known, points with `form` < 0."""

    def __init__(self, form: Rational) -> None:
        super().__init__("a sign is not fixed on the region")
        self.form = form


def holds(test: Callable[[Rational], bool], value: Rational) -> bool:
    """Whether `test` is known to hold with no further cases."""
    try:
        return test(value)
    except Unsettled:
        return False


def _tightened(rows: Iterable[Form]) -> list[Form]:
    """Divide each row by its gcd, rounding as integer points allow, and keep the best of parallel rows."""
    best: dict[Form, int] = {}
    for row in rows:
        divisor = gcd(*row[:-1]) or 1
        linear = row[:-1] if divisor == 1 else tuple(c // divisor for c in row[:-1])
        constant = row[-1] // divisor
        if constant < best.get(linear, inf):
            best[linear] = constant
    return [(*linear, constant) for linear, constant in best.items()]


def _minimum(rows: list[Form], linear: Form) -> float:
    """Fourier-Motzkin: eliminate all but t from the rows and t >= linear. inf: there is no point."""
    rows = [(0, *row) for row in rows] + [(1, *(-c for c in linear), 0)]
    for i in range(1, len(linear) + 1):
        above, below = [r for r in rows if r[i] > 0], [r for r in rows if r[i] < 0]
        if not above and not below:
            continue
        tick()
        require(len(above) * len(below) <= MAX_INEQUALITIES, "too many inequalities")
        sums = [tuple(x * -b[i] + y * a[i] for x, y in zip(a, b, strict=True)) for a in above for b in below]
        rows = [r for r in rows if not r[i]] + _tightened(sums)
    if any(not row[0] and row[-1] < 0 for row in rows):
        return inf
    return max((-(row[-1] // row[0]) for row in rows if row[0]), default=-inf)


class Region:
    """The integer points at which every row is nonnegative."""

    def __init__(self, ring: Ring, rows: Iterable[Form] = ()) -> None:
        self.ring = ring
        self.rows = _tightened(rows)
        # What has been worked out about declared functions on this region.
        self.known: dict[object, list[Term] | None] = {}

    @remembered
    def where(self, *values: Rational) -> "Region":
        """The part on which each of `values` is nonnegative."""
        return Region(self.ring, [*self.rows, *map(integer_form, values)])

    def forms_at(self, values: Mapping[str, Rational], ring: Ring | None = None) -> list[Rational]:
        """What must be nonnegative for these values of the integers, perhaps of another ring, to lie in it."""
        return [(ring or self.ring).affine(self.ring, row, values) for row in self.rows]

    @remembered
    def _least(self, linear: Form) -> float:
        return _minimum(self.rows, linear)

    @remembered
    def minimum(self, value: Rational) -> float:
        """A lower bound: an int, or -inf if none is found, or inf if the region is empty."""
        form = integer_form(value)
        bound = self._least(form[:-1])
        return bound if bound in (inf, -inf) else bound + form[-1]

    @property
    def is_empty(self) -> bool:
        return self.minimum(self.ring.constant(0)) == inf

    def implies(self, value: Rational) -> bool:
        return self.minimum(value) >= 0

    def decide(self, value: Rational) -> bool:
        """True if value >= 0 everywhere, False if value < 0 everywhere."""
        if self.implies(value):
            return True
        if self.implies(-value - 1):
            return False
        raise Unsettled(self.ring.from_form(_tightened([integer_form(value)])[0]))

    @cached_property
    def solved(self) -> dict[str, Rational]:
        """Variables that the region's equalities express through the others."""
        values: dict[str, Rational] = {}
        for row in map(self.ring.from_form, self.rows):
            if self.implies(-row):
                zero = row.substitute(values)
                for name, coefficient in zip(self.ring.integers, integer_form(zero), strict=False):
                    if abs(coefficient) == 1:
                        found = {name: self.ring.symbols[name] - zero * coefficient}
                        values = {other: v.substitute(found) for other, v in values.items()} | found
                        break
        return values

    @remembered
    def is_positive(self, value: Rational) -> bool:
        """For a value free of parameters. False means only that it is not shown."""
        if value.affine:
            return self.decide(value * value.affine[1] - 1)
        symbols = {name: self.ring.symbols[name] for name in sorted(value.names)}
        least = {name: self.minimum(symbol) for name, symbol in symbols.items()}
        if not all(-inf < bound < inf for bound in least.values()):
            return False
        # Measured from the corner of the region, positive coefficients give a positive polynomial.
        moved = value.substitute({name: symbols[name] + int(least[name]) for name in symbols})
        corner = (0,) * len(self.ring.names)
        if all(part[corner] > 0 and min(part.coeffs()) > 0 for part in (moved.num, moved.den)):
            return True
        if value.num.leading_coefficient() > 0:
            for name in sorted(symbols, key=least.__getitem__):
                if least[name] < MAX_PEELED:
                    self.decide(symbols[name] - int(least[name]) - 1)
        return False

    @remembered
    def is_nonzero(self, value: Rational) -> bool:
        """Whether the numerator is, at every point, a nonzero polynomial in the parameters."""
        if value.names.isdisjoint(self.ring.integers):
            return bool(value)
        parameters = sorted(value.names.difference(self.ring.integers))
        coefficients = sorted(value.coefficients(parameters).values(), key=lambda c: len(c.names))
        return _for_some(self._has_no_root, coefficients)

    def _has_no_root(self, polynomial: Rational) -> bool:
        for factor, _ in polynomial.factors[1] if polynomial.names else ():
            if factor.affine and factor.affine[0][-1] % gcd(*factor.affine[0][:-1]):
                continue  # such as 2m - 1
            if not factor.affine and len(factor.names) == 1:
                continue  # irreducible and not linear, so it has no rational root
            if not _for_some(self.is_positive, [factor, -factor]):
                return False
        return True

    @remembered
    def is_regular(self, value: Rational) -> bool:
        """Whether Gamma(value) is finite at every point, for generic parameters."""
        ring, num, den = self.ring, value.num, value.den
        if parameters := sorted(map(ring.names.index, value.names.difference(ring.integers))):
            # It must depend on a parameter everywhere: s*alpha does not at s = 0.
            top, bottom = ring.polynomial(num), ring.polynomial(den)
            slopes = [
                ring.polynomial(num.derivative(i)) * bottom - ring.polynomial(den.derivative(i)) * top
                for i in parameters
            ]
            return _for_some(self.is_nonzero, slopes)
        if value.affine and value.affine[0][-1] % gcd(*value.affine[0][:-1], value.affine[1]):
            return True  # never an integer, such as 1/2 - m
        return self.is_positive(value)


def _for_some(test: Callable[[Rational], bool], values: list[Rational]) -> bool:
    """any(), which asks for cases only if no value passes without them."""
    return any(holds(test, value) for value in values) or any(map(test, values))


def integer_form(value: Rational) -> Form:
    if value.form is None:
        raise Stuck("a limit, length or exponent is not affine in the integers, with integer coefficients")
    return value.form
