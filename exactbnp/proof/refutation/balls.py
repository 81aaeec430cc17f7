"""Values such as Gamma(1/3) and 2^(1/2), as balls that contain them. Trusted for refutations."""

from collections.abc import Callable, Mapping
from math import prod

from flint import acb, arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.enclosure import Enclosure, precision
from exactbnp.errors import LimitError
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.theory import Function
from exactbnp.proof.refutation.evaluation import MAX_LENGTH, Evaluator, NotExact, Undefined, Value

_BITS = 400
_MAX_INDEX = 60
_DIGITS = (15, 30, 60, 100)


def _ball(x: Value) -> arb:
    return x if isinstance(x, arb) else to_ball(x)


def _rising(x: arb, n: arb) -> arb:
    return (x + n).gamma() * x.rgamma()


def _stepped(x: arb, n: int, step: arb) -> arb:
    if abs(n) > MAX_LENGTH:
        raise LimitError(f"the length of a factorial is past the limit of {MAX_LENGTH:,}")
    product = prod((x + step * i for i in range(min(n, 0), max(n, 0))), start=arb(1))
    return product if n >= 0 else 1 / product


def _falling(x: arb, n: arb) -> arb:
    return _rising(x - n + 1, n)


def _factorial(x: arb) -> arb:
    return (x + 1).gamma()


def _binomial(x: arb, k: arb) -> arb:
    return _falling(x, k) * (k + 1).rgamma()


def _polygamma(order: arb, x: arb) -> arb:
    return acb(x).polygamma(acb(order)).real if order.is_integer() else arb("nan")


# A value that is infinite, or complex, comes out as a ball that is not finite.
_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "+": lambda *terms: sum(terms, arb(0)),
    "*": lambda *factors: prod(factors, start=arb(1)),
    "^": pow,
    "gamma": arb.gamma,
    "rgamma": arb.rgamma,
    "factorial": _factorial,
    "rf": _rising,
    "ff": _falling,
    "binomial": _binomial,
    "polygamma": _polygamma,
}


class BallEvaluator(Evaluator):
    """Exact for as long as it can be."""

    def apply(self, head: str, args: list[Value]) -> Value:
        try:
            if arb not in map(type, args) or head in self.given:
                return super().apply(head, args)
        except NotExact:
            if head not in _FUNCTIONS:
                raise
        if head in ("rf", "ff", "grf") and not isinstance(args[1], arb) and args[1].denominator == 1:
            value = _stepped(
                _ball(args[0]), int(args[1]), _ball(args[2] if head == "grf" else mpq(1 if head == "rf" else -1))
            )
        elif head in _FUNCTIONS:
            value = _FUNCTIONS[head](*map(_ball, args))
        elif head in self.functions and self.functions[head].cases:
            return self._by_cases_in_balls(self.functions[head], args)
        else:
            value = arb("nan")
        if not value.is_finite():
            raise NotExact(f"{head} has no value here that is known to be real and finite")
        return value

    def _by_cases_in_balls(self, function: Function, args: list[Value]) -> Value:
        point = dict(zip(function.arguments, args, strict=True))
        if any(abs(self.whole(args[place])) > _MAX_INDEX for place in function.integer_places):
            raise LimitError(f"with an irrational argument, the indices of a sequence are limited to {_MAX_INDEX}")
        key = (function, *((x.mid().man_exp(), x.rad().man_exp()) if isinstance(x, arb) else x for x in args))
        if key not in self._values:
            self.value(function.domain, point)
            case = next(case for case in function.cases if all(self.value(guard, point) >= 0 for guard in case.guards))
            self._values[key] = self.value(case.value, point)
        return self._values[key]

    def whole(self, value: Value) -> int:
        if isinstance(value, arb):
            raise NotExact("a limit is not a fraction")
        return super().whole(value)

    def require_equal(self, value: Value, neutral: int, problem: Undefined) -> None:
        if not isinstance(value, arb):
            super().require_equal(value, neutral, problem)
        elif value.contains(neutral):
            raise NotExact("the conventions for reversed limits may agree")
        else:
            raise problem

    def different(self, sides: tuple[Expr, Expr], point: Mapping[str, Value]) -> tuple[Value, Value] | None:
        """The two values if they certainly differ: each a fraction, or an Enclosure with digits that show it."""
        with precision(_BITS):
            values = [self.value(side, point) for side in sides]
            if not any(isinstance(value, arb) for value in values):
                return None if values[0] == values[1] else (values[0], values[1])
            left, right = map(_ball, values)
            for digits in _DIGITS:
                if abs(left - right) > (abs(left) + abs(right)) * arb(10) ** (2 - digits):
                    first, second = (Enclosure.from_ball(v, digits) if isinstance(v, arb) else v for v in values)
                    if first is not None and second is not None:
                        return first, second
            if left.overlaps(right):
                return None
        raise NotExact("the values differ, but one has no certain digits")
