"""Values such as Gamma(1/3) and 2^(1/2), as balls that contain them. Trusted for refutations."""

from collections.abc import Callable, Mapping
from math import prod

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.enclosure import Enclosure, precision
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined, Value

_BITS = 400
_DIGITS = (15, 30, 60, 100)


def _ball(x: Value) -> arb:
    return x if isinstance(x, arb) else to_ball(x)


def _rising(x: arb, n: arb) -> arb:
    return (x + n).gamma() * x.rgamma()


def _falling(x: arb, n: arb) -> arb:
    return _rising(x - n + 1, n)


def _factorial(x: arb) -> arb:
    return (x + 1).gamma()


def _binomial(x: arb, k: arb) -> arb:
    return _falling(x, k) * (k + 1).rgamma()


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
}


class BallEvaluator(Evaluator):
    """Exact for as long as it can be."""

    def apply(self, head: str, args: list[Value]) -> Value:
        try:
            if not any(isinstance(arg, arb) for arg in args):
                return super().apply(head, args)
        except NotExact:
            pass
        if head not in _FUNCTIONS or not (value := _FUNCTIONS[head](*map(_ball, args))).is_finite():
            raise NotExact(f"{head} has no value here that is known to be real and finite")
        return value

    def whole(self, value: Value) -> int:
        if isinstance(value, arb):
            raise NotExact("a limit is not a fraction")
        return super().whole(value)

    def require_zero(self, value: Value, problem: Undefined) -> None:
        if isinstance(value, arb) and value.contains(0):
            raise NotExact("the terms between reversed limits may add to zero")
        super().require_zero(mpq(1) if isinstance(value, arb) else value, problem)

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
