"""Balls that contain the true value, on Arb. Use one only inside `certify.refine`, which sets the precision."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from flint import acb, arb, arb_poly
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic import product
from exactbnp.arithmetic.contour.residues import Residues
from exactbnp.arithmetic.contour.stirling import Run
from exactbnp.arithmetic.convert import is_fraction, to_ball
from exactbnp.arithmetic.numeric import Numeric, linear_product
from exactbnp.arithmetic.protocol import Scalar, Size, Sizes, Value
from exactbnp.arithmetic.real import Real
from exactbnp.arithmetic.rows import Index, Row
from exactbnp.recurrences.lattice import Lattice, Raw, integer_step_cost

# Up to this n the recurrences are quicker than any contour.
_SHORT_ROW = 100
_WORTH_AN_ATTEMPT = 5e6


class Balls(Numeric):
    exact = False
    advice = "ask for fewer values or fewer digits"
    SPARE_BITS = 48

    def __init__(self, bits: int) -> None:
        self.bits = bits
        # A route that truncates, and does not only round, is right to so many bits.
        self.aim = max(bits - self.SPARE_BITS, 24)
        self._resolution = arb((1, -bits))
        self._binomials: tuple[tuple[Size, Sizes], Value] | None = None

    def number(self, x: Scalar) -> arb:
        return to_ball(x)

    def lattice(self, alpha: Scalar, r: Scalar) -> Lattice:
        return Lattice.of(alpha, r) if is_fraction(alpha, r) else Lattice(1, to_ball(alpha), to_ball(r))

    def rising(self, x: Scalar, count: Sizes, step: Scalar = 1) -> Value:
        if type(x) is not Real and type(step) is not Real:
            return super().rising(x, count, step)
        if step != 0 and is_fraction(start := x / step):
            # One of the factors may be exactly zero.
            return super().rising(start, count) * self.rising(step, count, 0)
        if isinstance(count, Index):
            return super().rising(x, count, step)
        return _progression_of_balls(to_ball(x), to_ball(step), count)

    def _nonzero_rising(self, first: int, step: int, count: int, scale: int) -> Any:
        return self.progression(first, step, count) / arb(scale) ** count

    def _irreducible_quadratic_product(self, b: Scalar, c: Scalar, first: int, count: int) -> Any:
        centre, root = acb(to_ball(first + b / mpq(2))), acb(to_ball(b * b / mpq(4) - c)).sqrt()
        return ((centre - root).rising(count) * (centre + root).rising(count)).real

    def binomial(self, n: Size, k: Sizes) -> Value:
        # Each frequency of a sample asks for the same row.
        if self._binomials is None or self._binomials[0] != (n, k):
            self._binomials = (n, k), super().binomial(n, k)
        return self._binomials[1]

    def _integral(self, n: int, low: int, high: int, alpha: Scalar, r: Scalar) -> tuple[float, Callable[[], list[arb]]]:
        """The cost of S(n, low..high) from its contour integral, and the way to it."""
        if n <= _SHORT_ROW:
            return math.inf, list
        run, series = Run(n, low, high, alpha, r).simplest(), Residues(n, low, alpha, r)
        cost = run.cost(self.aim)
        # Lifts cancel, and most of all where the series is short.
        if low == high and run.lifts and (short := series.cost(self.aim)) < cost * run.lifts:
            return short, lambda: [series.value(self)]
        return cost, lambda: run.values(self.aim)

    def stirling_cost(self, n: int, low: int, high: int, alpha: Scalar, r: Scalar) -> float:
        return min(super().stirling_cost(n, low, high, alpha, r), self._integral(n, low, high, alpha, r)[0])

    def _stirling_run(self, n: int, low: int, high: int, alpha: Scalar, r: Scalar) -> Row:
        cost, values = self._integral(n, low, high, alpha, r)
        # A lone entry's other route, the alternating sum, cancels, and would cost a second attempt.
        floor = _WORTH_AN_ATTEMPT if 1 < low == high else 0
        if cost == math.inf or cost >= max(super().stirling_cost(n, low, high, alpha, r), floor):
            return super()._stirling_run(n, low, high, alpha, r)
        self.check_room(high - low + 1, 0)
        limits.check_work(cost, "ask for a smaller size, fewer values or fewer digits")
        return self.row_of(values())

    def harmonic(self, x: Scalar, count: Size, power: int) -> Any:
        if count == 0:
            return arb(0)
        first, last = to_ball(x), to_ball(x + count)
        if power == 1:
            return last.digamma() - first.digamma()
        return arb(power).zeta(first) - arb(power).zeta(last)

    def negligible(self, value: arb) -> arb | None:
        return value.union(0) if value < self._resolution else None

    def row_of(self, values: Sequence[arb]) -> Row:
        return Row(self, list(values), arb(1))

    def integer(self, value: Any) -> Raw:
        return value if isinstance(value, arb) else to_ball(value)

    def divide(self, dividend: Raw, divisor: Raw) -> Raw:
        return dividend / divisor

    def progression(self, first: Raw, step: Raw, count: int) -> Raw:
        if isinstance(first, arb):
            return _progression_of_balls(first, arb(step), count)
        if count <= 16:
            return to_ball(product.progression(first, step, count))
        if step == 0:
            return arb(first) ** count
        # Arb's rising factorial goes through gamma functions, so keep it away from their poles.
        start = mpq(first, step)
        negative = min(count, max(0, int(-(start // 1))))
        below = to_ball(1 - start - negative).rising(negative) * (-1) ** (negative % 2) if negative else arb(1)
        if negative == count:
            return below * arb(step) ** count
        if start + negative == 0:
            return arb(0)
        return below * to_ball(start + negative).rising(count - negative) * arb(step) ** count

    def linear_product(self, constants: range, length: int) -> list[Raw]:
        return linear_product(arb_poly, constants, length)

    def times(self, raw: Raw, factor: arb) -> Any:
        return raw * factor

    def common_factor(self, old: arb, new: arb) -> tuple[arb, Raw | None, Raw]:
        return arb(1), None, new

    def bit_length(self, raw: Raw) -> int:
        return self.bits

    def stored_bits(self, bits: float) -> float:
        return self.bits + 700

    def step_cost(self, bits: float, factor_bits: float = 1) -> float:
        return 150 + integer_step_cost(self.bits, min(factor_bits, self.bits))


def _progression_of_balls(first: arb, step: arb, count: int) -> arb:
    """As `Balls.progression`. Any split is right; the one at the change of sign keeps away from the poles."""
    if step.is_zero():
        return first**count
    start = first / step
    if not start.is_finite():
        return start
    negative = min(count, max(0, int((-start.mid()).ceil().mid().unique_fmpz() or 0)))
    below: arb = (1 - start - negative).rising(negative) * (-1) ** (negative % 2)
    return below * (start + negative).rising(count - negative) * step**count


def as_ball(value: Value) -> arb:
    """The result of a formula that ran in balls."""
    assert isinstance(value, arb)
    return value
