"""The exact value of a written formula in one trial."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import prod
from typing import Any

from gmpy2 import mpq

from exactbnp.auditing.linear import is_call
from exactbnp.auditing.trials import Trial
from exactbnp.errors import LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Value

_MAX_V_ROW = 2000
_VANISHING = ("binomial", "S", "c")
_A, _B = ex.Symbol("a"), ex.Symbol("b")
_RISING, _POWER = ex.call("rf", _A, _B), ex.call("^", _A, _B)


@dataclass(frozen=True)
class _WithGammas:
    """A fraction times powers of Gamma(x) for some x in (0, 1). These must cancel before the end."""

    fraction: mpq
    powers: frozenset[tuple[mpq, int]]

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, _WithGammas):
            return _with_gammas(self.fraction * other, dict(self.powers))
        powers = Counter(dict(self.powers))
        powers.update(dict(other.powers))
        return _with_gammas(self.fraction * other.fraction, powers)

    def __add__(self, other: Any) -> Any:
        if isinstance(other, _WithGammas) and other.powers == self.powers:
            return _with_gammas(self.fraction + other.fraction, dict(self.powers))
        if other == 0:
            return self
        raise NotExact("its Gamma values do not cancel")

    __rmul__, __radd__ = __mul__, __add__

    def __getattr__(self, name: str) -> Any:
        """Reached when something takes this for a fraction. Libraries only probe for names with underscores."""
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotExact("its Gamma values do not cancel")


def _with_gammas(fraction: mpq, powers: Mapping[mpq, int]) -> Any:
    left = frozenset((x, power) for x, power in powers.items() if power)
    return _WithGammas(fraction, left) if left and fraction else fraction


class FormulaValues(Evaluator):
    """Adds the prior's V, the sample's c and quotients of Gamma values to the prover's evaluator.

    As in the papers, V is zero outside 1 <= j <= n, and so is a product in which a binomial, S or c is zero.
    """

    def at(self, expr: Expr, trial: Trial) -> mpq:
        """Raises Undefined or NotExact."""
        self.case = trial.case
        value = self.value(expr, trial.values)
        return mpq(value.numerator, value.denominator)

    def value(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        if not isinstance(expr, ex.Call):
            return super().value(expr, point)
        if expr.head == "*":
            first = prod(self.value(arg, point) for arg in expr.args if is_call(arg, *_VANISHING))
            others = (self.value(arg, point) for arg in expr.args if not is_call(arg, *_VANISHING))
            return prod(others, start=mpq(first)) if first else mpq(0)
        if expr.head == "+":
            return sum(self.value(arg, point) for arg in expr.args)
        if expr.head not in ("c", "V", "^", "gamma", "rgamma", "factorial"):
            return super().value(expr, point)
        args = [self.value(arg, point) for arg in expr.args]
        if expr.head in ("c", "V"):
            return self._tabulated(expr.head, args)
        if expr.head == "^":
            return self._power(*args)
        if args[0].denominator == 1:
            return super().value(ex.call(expr.head, _A), {"a": args[0]})
        x = args[0] + (expr.head == "factorial")
        gamma = _with_gammas(super().value(_RISING, {"a": x % 1, "b": x - x % 1}), {x % 1: 1})
        return self._power(gamma, mpq(-1)) if expr.head == "rgamma" else gamma

    def _power(self, base: Value, exponent: Value) -> Value:
        if not isinstance(base, _WithGammas):
            return super().value(_POWER, {"a": base, "b": exponent})
        return _with_gammas(self._power(base.fraction, exponent), {x: p * int(exponent) for x, p in base.powers})

    def _tabulated(self, head: str, args: list[Value]) -> mpq:
        if any(arg.denominator != 1 for arg in args):
            raise NotExact(f"{head} needs whole numbers")
        if head == "c":
            return mpq(self.case.sample.frequencies.get(int(args[0]), 0))
        return coefficient(self.case, *map(int, args))


def coefficient(case: Any, n: int, j: int) -> mpq:
    if n > _MAX_V_ROW:
        raise LimitError(f"V({n}, {j}) is past the limit of n = {_MAX_V_ROW:,} in an audit")
    return mpq(case.outcomes.urn.V(n, j) if 1 <= j <= n else 0)
