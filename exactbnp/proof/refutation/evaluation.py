"""The exact value of a formula at a point, straight from the definitions. Trusted for refutations."""

import operator
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache, partial, reduce
from math import prod
from typing import Any

from gmpy2 import fac, mpq

from exactbnp.errors import LimitError
from exactbnp.proof.kernel.budget import tick
from exactbnp.proof.kernel.expression import (
    Call,
    Expr,
    Number,
    Ranged,
    Sum,
    Symbol,
    children,
    free_names,
    is_call,
    multiply,
    walk,
)
from exactbnp.proof.kernel.theory import Function, Theory

MAX_LENGTH = 10_000
MAX_ROW = 500
MAX_BITS = 1_000_000
_MAX_REMEMBERED = 300_000
_MAX_TRIANGLES = 20
_MAX_CALL_DEPTH = 25

Value = Any  # gmpy2.mpq

COMPARE: dict[str, Callable[[Value, Value], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Undefined(Exception):
    """The formula has no value at the point."""


class NotExact(Exception):
    """The formula may have a value at the point, but not one that is computed here."""


class Arbitrary(NotExact):
    """The value depends on a function that may be anything, such as V where no prior gives it a value."""


class _Deferred(Exception):
    """A recursion has gone deep. It starts again once this value is known."""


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


def _bounded(value: Value) -> Value:
    if isinstance(value, mpq):
        _within(
            value.numerator.bit_length() + value.denominator.bit_length(), 2 * MAX_BITS, "the number of bits in a value"
        )
    return value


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


def _not_a_fraction(*args: Value) -> Value:
    raise NotExact("the value is not a fraction")


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "^": _power,
    "rf": lambda x, n: _stepped(x, n, mpq(1)),
    "ff": lambda x, n: _stepped(x, n, mpq(-1)),
    "grf": _stepped,
    "binomial": lambda x, k: _stepped(x, k, mpq(-1)) / _factorial(k) if _integer(k) >= 0 else mpq(0),
    "floor": lambda x: mpq(x.numerator // x.denominator),
    "gamma2": _not_a_fraction,
    "factorial": _factorial,
    "gamma": lambda x: _factorial(x - 1),
    "rgamma": lambda x: 1 / _factorial(x - 1) if _integer(x) > 0 else mpq(0),
}


# The value of a formula from the evaluator and the arguments of an equation.
_Compiled = Callable[["Evaluator", tuple[Value, ...]], Value]


def _joined(head: str, first: _Compiled, second: _Compiled) -> _Compiled:
    combine = operator.add if head == "+" else operator.mul

    def value(evaluator: "Evaluator", args: tuple[Value, ...]) -> Value:
        a, b = first(evaluator, args), second(evaluator, args)
        try:
            return combine(a, b)
        except TypeError:  # a fraction meets a ball
            return evaluator.apply(head, [a, b])

    return value


def _compiled(expr: Expr, names: tuple[str, ...]) -> _Compiled:
    """A recurrence runs thousands of times for one value, so its tree is read only once."""
    if not free_names(expr) and not any(isinstance(node, Call) and node.head not in "+*" for node in walk(expr)):
        constant = Evaluator().value(expr, {})
        return lambda evaluator, args: constant
    if isinstance(expr, Symbol):
        place = names.index(expr.name)
        return lambda evaluator, args: args[place]
    if isinstance(expr, Ranged):
        return lambda evaluator, args: evaluator.value(expr, dict(zip(names, args, strict=True)))
    assert isinstance(expr, Call)
    head, parts = expr.head, [_compiled(arg, names) for arg in expr.args]
    if head in ("+", "*"):
        return reduce(partial(_joined, head), parts)
    return lambda evaluator, args: evaluator.apply(head, [part(evaluator, args) for part in parts])


@lru_cache(maxsize=500)
def _compiled_cases(function: Function) -> list[tuple[list[_Compiled], _Compiled]]:
    cases, names = function.cases, function.arguments
    return [([_compiled(guard, names) for guard in case.guards], _compiled(case.value, names)) for case in cases]


@lru_cache(maxsize=500)
def _is_triangle(function: Function) -> bool:
    return len({place for case in function.cases for place in case.moved}) > 1


@lru_cache(maxsize=500)
def _weights(function: Function) -> tuple[_Compiled, ...]:
    """Those of T(n-1, k-1) and T(n-1, k), for a built-in triangle, which is filled by rows from T(0, 0) = 1."""
    if not (function.facts and _is_triangle(function)):
        return ()
    recurrence, name = function.cases[0], function.declaration.name

    def weight(wanted: tuple[Expr, ...]) -> Expr:
        (term,) = (term for term in children(recurrence.value) if Call(name, wanted) in walk(term))
        return multiply(*(part for part in children(term) if is_call(term, "*") and not is_call(part, name)))

    return tuple(_compiled(weight(call), function.arguments) for call in recurrence.calls)


class Evaluator:
    """Keeps the values of sequences from one point to the next. `given` has values for functions such as V."""

    def __init__(self, theory: Theory | None = None, given: Mapping[str, Callable[..., Value]] | None = None) -> None:
        self.functions, self.given = (theory or Theory()).functions, given or {}
        self._values: dict[tuple[Value, ...], Value] = {}
        self._triangles: dict[tuple[Value, ...], list[list[Value]]] = {}
        self._depth = 0

    def value(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        if isinstance(expr, Symbol):
            return point[expr.name]
        if isinstance(expr, Number):
            return mpq(expr.value.numerator, expr.value.denominator)
        if isinstance(expr, Ranged):
            return self._ranged(expr, point)
        tick()
        try:
            return self.apply(expr.head, [self.value(arg, point) for arg in expr.args])
        except Arbitrary:
            if expr.head == "*" and self._has_zero_factor(expr, point):
                return mpq(0)
            raise

    def _has_zero_factor(self, product: Call, point: Mapping[str, Value]) -> bool:
        values = []
        for arg in product.args:
            with suppress(Arbitrary):
                values.append(self.value(arg, point))
        return any(isinstance(value, mpq) and not value for value in values)

    def apply(self, head: str, args: list[Value]) -> Value:
        if head in ("+", "*"):
            if len(args) > 3:
                _guard(1, *args)
            return sum(args) if head == "+" else prod(args)
        if head in self.given:
            return self.given[head](*args)
        return _FUNCTIONS[head](*args) if head in _FUNCTIONS else self._declared(head, tuple(args))

    def whole(self, value: Value) -> int:
        return _integer(value)

    def require_equal(self, value: Value, neutral: int, problem: Undefined) -> None:
        if value != neutral:
            raise problem

    def _ranged(self, expr: Ranged, point: Mapping[str, Value]) -> Value:
        start, stop = self.whole(self.value(expr.lower, point)), self.whole(self.value(expr.upper, point)) + 1
        head, neutral, word = ("+", 0, "sum") if isinstance(expr, Sum) else ("*", 1, "product")
        _within(stop - start, MAX_LENGTH, f"the length of a {word}")
        total = mpq(neutral)
        for i in range(min(start, stop), max(start, stop)):
            tick()
            total = _bounded(self.apply(head, [total, self.value(expr.body, {**point, expr.index: mpq(i)})]))
        if stop < start:
            problem = Undefined(f"a {word} runs from {mpq(start)} to {mpq(stop - 1)}, where conventions differ")
            self.require_equal(total, neutral, problem)
            return mpq(neutral)
        return total

    def _declared(self, name: str, args: tuple[Value, ...]) -> Value:
        if (known := self._values.get((name, *args))) is not None:
            return known
        if self._depth > _MAX_CALL_DEPTH:
            raise _Deferred(name, args)
        if self._depth:
            return self._by_cases(self.functions[name], args)
        if len(self._values) > _MAX_REMEMBERED:
            self._values.clear()
        pending = [(name, args)]
        while pending:
            try:
                value = self._by_cases(self.functions[pending[-1][0]], pending[-1][1])
                pending.pop()
            except _Deferred as deeper:
                pending.append((deeper.args[0], deeper.args[1]))
        return value

    def _by_cases(self, function: Function, args: tuple[Value, ...]) -> Value:
        tick()
        name, integers = function.declaration.name, [_integer(args[place]) for place in function.integer_places]
        if function.declaration.domain != "0":
            self._require_in_domain(function, args)
        if not function.cases:
            raise (Arbitrary if function.is_arbitrary else NotExact)(f"{name} has no value")
        if weights := _weights(function):
            return self._by_rows(name, weights, integers[0], integers[1], args[2:])
        if function.is_recursive:
            _within(integers[0], MAX_ROW if _is_triangle(function) else MAX_LENGTH, f"an index of {name}")
        _within(len(self._values), 2 * _MAX_REMEMBERED, "the number of values that a recurrence needs")
        self._depth += 1
        try:
            for guards, value in _compiled_cases(function):
                if all(guard(self, args) >= 0 for guard in guards):
                    self._values[name, *args] = result = _bounded(value(self, args))
                    return result
        finally:
            self._depth -= 1
        raise AssertionError("the last case has no conditions")

    def _by_rows(self, name: str, weights: tuple[_Compiled, ...], n: int, k: int, others: tuple[Value, ...]) -> Value:
        if not 0 <= k <= n:
            return mpq(0)
        _guard(_within(n, MAX_ROW, f"the row of {name}") ** 2 // 50, *others)
        if len(self._triangles) > _MAX_TRIANGLES:
            self._triangles.clear()
        rows, (diagonal, down) = self._triangles.setdefault((name, *others), [[mpq(1)]]), weights
        while len(rows) <= n:
            tick()
            above, points = [0, *rows[-1], 0], [(len(rows), l, *others) for l in range(len(rows) + 1)]
            rows.append([diagonal(self, at) * above[l] + down(self, at) * above[l + 1] for l, at in enumerate(points)])
        return rows[n][k]

    def _require_in_domain(self, function: Function, args: tuple[Value, ...]) -> None:
        """A domain is a product of factorials and Gamma values, of which only the poles matter."""
        point = dict(zip(function.arguments, args, strict=True))
        for node in walk(function.domain):
            if isinstance(node, Call) and node.head in ("factorial", "gamma"):
                x = self.value(node.args[0], point)
                if x.denominator == 1 and x < (0 if node.head == "factorial" else 1):
                    raise Undefined(f"it has {function.declaration.name} at {x}")
