"""The exact value of a formula at a point, straight from the definitions. Trusted for refutations."""

from collections.abc import Callable, Mapping
from math import prod
from typing import Any

from gmpy2 import fac, mpq

from exactbnp.errors import LimitError
from exactbnp.proof.kernel.budget import tick
from exactbnp.proof.kernel.expression import ABSTRACT, Expr, Number, Sum, Symbol

MAX_LENGTH = 10_000
MAX_ROW = 500
MAX_BITS = 1_000_000

Value = Any  # gmpy2.mpq


class Undefined(Exception):
    """The formula has no value at the point."""


class NotExact(Exception):
    """The formula may have a value at the point, but not one that is computed here."""


def _integer(value: Value) -> int:
    if value.denominator != 1:
        raise NotExact(f"{value} stands where an integer is needed")
    return int(value)


def _within(count: int, limit: int, what: str) -> int:
    if abs(count) > limit:
        raise LimitError(f"{what} is past the limit of {limit:,}")
    return count


def _guard(times: int, *values: Value) -> None:
    """Refuse a product of `times` numbers of this size before it is formed."""
    size = sum(max(v.numerator.bit_length(), v.denominator.bit_length()) for v in values)
    _within(times * size, MAX_BITS, "the number of bits in a value")


def _power(base: Value, exponent: Value) -> Value:
    count = _within(_integer(exponent), MAX_LENGTH, "an exponent")
    _guard(count, base)
    if count < 0 and not base:
        raise Undefined("it divides by zero")
    return base**count


def _stepped(base: Value, length: Value, step: Value) -> Value:
    count = _within(_integer(length), MAX_LENGTH, "the length of a factorial")
    _guard(count, base, step)
    product = prod((base + i * step for i in range(min(count, 0), max(count, 0))), start=mpq(1))
    return product if count >= 0 else _power(product, mpq(-1))


def _factorial(x: Value) -> Value:
    if _integer(x) < 0:
        raise Undefined(f"it has the factorial of {x}")
    return mpq(fac(_within(int(x), MAX_LENGTH, "the argument of a factorial")))


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "^": _power,
    "rf": lambda x, n: _stepped(x, n, mpq(1)),
    "ff": lambda x, n: _stepped(x, n, mpq(-1)),
    "grf": _stepped,
    "binomial": lambda x, k: _stepped(x, k, mpq(-1)) / _factorial(k) if _integer(k) >= 0 else mpq(0),
    "floor": lambda x: mpq(x.numerator // x.denominator),
    "factorial": _factorial,
    "gamma": lambda x: _factorial(x - 1),
    "rgamma": lambda x: 1 / _factorial(x - 1) if _integer(x) > 0 else mpq(0),
}


class Evaluator:
    """Keeps the Stirling triangles from one point to the next. `weights` gives V(n, j), if anything does."""

    def __init__(self, weights: Expr | None = None) -> None:
        self.weights = weights
        self.triangles: dict[tuple[Value, Value], list[list[Value]]] = {}

    def value(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        if isinstance(expr, Symbol):
            return point[expr.name]
        if isinstance(expr, Number):
            return mpq(expr.value.numerator, expr.value.denominator)
        if isinstance(expr, Sum):
            return self._sum(expr, point)
        tick()
        args = [self.value(arg, point) for arg in expr.args]
        if expr.head in ABSTRACT:
            if expr.head != "V" or self.weights is None or not 1 <= self.whole(args[1]) <= self.whole(args[0]):
                raise NotExact(f"{expr.head} has no value")
            return self.value(self.weights, {**point, "#n": args[0], "#j": args[1]})
        return self.apply(expr.head, args)

    def apply(self, head: str, args: list[Value]) -> Value:
        if head in ("+", "*"):
            if len(args) > 3:
                _guard(1, *args)
            return sum(args) if head == "+" else prod(args)
        if head == "S":
            return self._stirling(_integer(args[0]), _integer(args[1]), args[2], args[3])
        return _FUNCTIONS[head](*args)

    def whole(self, value: Value) -> int:
        return _integer(value)

    def require_zero(self, value: Value, problem: Undefined) -> None:
        if value:
            raise problem

    def _sum(self, expr: Sum, point: Mapping[str, Value]) -> Value:
        start, stop = self.whole(self.value(expr.lower, point)), self.whole(self.value(expr.upper, point)) + 1
        _within(stop - start, MAX_LENGTH, "the length of a sum")
        total = mpq(0)
        for i in range(min(start, stop), max(start, stop)):
            tick()
            total = self.apply("+", [total, self.value(expr.body, {**point, expr.index: mpq(i)})])
        if stop < start:
            self.require_zero(
                total, Undefined(f"a sum runs from {mpq(start)} to {mpq(stop - 1)}, where conventions differ")
            )
            return mpq(0)
        return total

    def _stirling(self, n: int, k: int, alpha: Value, r: Value) -> Value:
        if not 0 <= k <= n:
            return mpq(0)
        _guard(_within(n, MAX_ROW, "the row of a Stirling number") ** 2 // 50, alpha, r)
        if len(self.triangles) > 20:
            self.triangles.clear()
        rows = self.triangles.setdefault((alpha, r), [[mpq(1)]])
        while len(rows) <= n:
            tick()
            i, row = len(rows) - 1, [0, *rows[-1], 0]
            rows.append([row[l] + (i + r - l * alpha) * row[l + 1] for l in range(i + 2)])
        return rows[n][k]
