"""The value of a written formula: a fraction where it can be, and otherwise a ball."""

from collections.abc import Mapping

from gmpy2 import mpq

from exactbnp.arithmetic.real import Real
from exactbnp.arithmetic.working_precision import precision
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr, is_call
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.refutation.evaluation import Value

BITS = 1000
_VANISHING = ("binomial", "S", "c")


def value_at(evaluator: BallEvaluator, expr: Expr, point: Mapping[str, Value]) -> Value:
    with precision(BITS):
        return evaluator.value(expr, {name: x.ball() if isinstance(x, Real) else x for name, x in point.items()})


class FormulaValues(BallEvaluator):
    """As in the papers, a product is zero if a binomial, S or c in it is, even where another factor has no value."""

    def value(self, expr: Expr, point: Mapping[str, Value]) -> Value:
        if not is_call(expr, "*"):
            return super().value(expr, point)
        factors = ex.children(expr)
        first = [self.value(factor, point) for factor in factors if is_call(factor, *_VANISHING)]
        # C is alpha^k times an S. The zero at alpha = 0 is left out, since papers divide by that power again.
        inner = (ex.children(factor) for factor in factors if is_call(factor, "C"))
        if 0 in first or any(self.value(ex.call("S", n, k, a, ex.negate(g)), point) == 0 for n, k, a, g in inner):
            return mpq(0)
        others = (self.value(factor, point) for factor in factors if not is_call(factor, *_VANISHING))
        return self.apply("*", [*first, *others])
