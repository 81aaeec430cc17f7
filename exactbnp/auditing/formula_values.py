"""The value of a written formula: a fraction where it can be, and otherwise a ball."""

from collections.abc import Callable, Mapping

from exactbnp.arithmetic.real import Real
from exactbnp.arithmetic.working_precision import precision
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr, is_call
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.refutation.evaluation import Value

BITS = 1000
_VANISHING = ("binomial", "S", "c")


class FormulaValues(BallEvaluator):
    """Adds a prior's V and a sample's c to the prover's evaluator.

    As in the papers, a product is zero if a binomial, S or c in it is, even where another factor has no value.
    """

    def __init__(self, tables: Mapping[str, Callable[..., Value]]) -> None:
        super().__init__()
        self.tables = tables

    def at(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        with precision(BITS):
            return self.value(expr, {name: x.ball() if isinstance(x, Real) else x for name, x in point.items()})

    def value(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        if isinstance(expr, ex.Call) and expr.head in self.tables:
            return self.tables[expr.head](*(self.whole(self.value(arg, point)) for arg in expr.args))
        if not is_call(expr, "*"):
            return super().value(expr, point)
        first = [self.value(factor, point) for factor in ex.children(expr) if is_call(factor, *_VANISHING)]
        if 0 in first:
            return first[first.index(0)]
        others = (self.value(factor, point) for factor in ex.children(expr) if not is_call(factor, *_VANISHING))
        return self.apply("*", [*first, *others])
