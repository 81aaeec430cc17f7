"""From the prover's formulas to sympy. sympy evaluates as it builds, so what a user receives is read back first."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import sympy

from exactbnp.arithmetic.sympy_functions import Binomial
from exactbnp.errors import InputError, LimitError, UndecidedError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import DEFAULT_SECONDS, OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import ordered, show
from exactbnp.proof.kernel.rules import Goal
from exactbnp.proof.prover import by_proof
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.proof.search.strategy import Search
from exactbnp.proof.sympy_input import HEADS, SympyReader

Symbols = Mapping[str, sympy.Symbol]

# Past this, sympy could spend minutes on writing out a product, or make a number that Python will not print.
_LARGEST_EVALUATED = 30
# The arguments that say how long a function is when written out. For others they are the first two.
_SIZES = {"+": slice(0), "*": slice(0), "^": slice(1, 2), "rf": slice(0), "ff": slice(0), "grf": slice(1, 2)}
_SECONDS_TO_COMPARE = 1.0


def _is_long(size: Expr) -> bool:
    """Whether a constant length or exponent is one that sympy should not write out."""
    if ex.free_names(size):
        return False
    with suppress(NotExact, Undefined, LimitError):
        return bool(abs(Evaluator().value(size, {})) > _LARGEST_EVALUATED)
    return True


def _without_long_products(node: Expr) -> Expr | None:
    """sympy writes out rf(x, 3000) whenever it touches it, which takes minutes."""
    if ex.is_call(node, "rf", "ff") and _is_long(ex.children(node)[1]):
        return ex.call("grf", *ex.children(node), ex.number(1 if ex.is_call(node, "rf") else -1))
    return None


@dataclass(frozen=True)
class _Builder:
    """`points` is a goal on the integer points at which the result will be used."""

    symbols: Symbols
    points: Goal
    evaluate: bool = True

    def build(self, expr: Expr) -> sympy.Expr:
        tick()
        if isinstance(expr, ex.Number):
            return sympy.Rational(expr.value.numerator, expr.value.denominator)
        if isinstance(expr, ex.Symbol):
            return self.symbols[expr.name] if expr.name in self.symbols else sympy.Symbol(expr.name)
        if isinstance(expr, ex.Sum):
            index = sympy.Symbol(expr.index)
            body = replace(self, symbols={**self.symbols, expr.index: index}).build(expr.body)
            return sympy.Sum(body, (index, self.build(expr.lower), self.build(expr.upper)))
        if expr.head == "rgamma":
            return sympy.Pow(self.build(ex.call("gamma", *expr.args)), -1, evaluate=self.evaluate)
        args = [self.build(arg) for arg in expr.args]
        if expr.head == "binomial" and not args[1].is_integer and self._may_be_negative_integer(expr.args[0], *args):
            return Binomial(*args, evaluate=self.evaluate)
        is_long = any(map(_is_long, expr.args[_SIZES.get(expr.head, slice(2))]))
        return HEADS[expr.head](*args, evaluate=self.evaluate and not is_long)

    def _may_be_negative_integer(self, formula: Expr, top: sympy.Expr, bottom: sympy.Expr) -> bool:
        """Whether the top of a binomial can be one while the bottom is a symbol, as halfway through `subs`."""
        if top.is_integer and top.is_negative:
            return True
        with suppress(Stuck):
            is_set_at_once = len(top.free_symbols) == 1 and top.free_symbols == bottom.free_symbols
            return not is_set_at_once and not self.points.region.implies(self.points.scope.integer(formula))
        return False


def to_sympy(expr: Expr, symbols: Symbols | None = None) -> sympy.Expr:
    """For display. `symbols` gives the sympy symbol for a name; other names become plain symbols."""
    return _Builder(symbols or {}, Goal.of(Claim("0", "0"))).build(ex.rewrite(expr, _without_long_products))


def checked_sympy(
    expr: Expr, symbols: Symbols | None = None, integers: Sequence[str] = (), hypotheses: Sequence[str] = ()
) -> sympy.Expr:
    """The formula in sympy, read back and shown to equal `expr` at all integers that meet the hypotheses.

    Every formula that is handed to a user as a result goes through here. Raises UndecidedError if sympy cannot hold it.
    """
    named = {name: sympy.Symbol(name) for name in ex.free_names(expr)} | dict(symbols or {})
    points = Goal.of(Claim("0", "0", tuple(integers), tuple(hypotheses)))
    expr = ex.rewrite(expr, _without_long_products)
    for evaluate in (True, False):
        with suppress(InputError, Stuck):
            result = _Builder(named, points, evaluate).build(expr)
            if _are_equal(SympyReader(known=named).read(result), expr, tuple(integers), tuple(hypotheses)):
                return result
    raise UndecidedError("sympy would change the value of the result, so it is not returned")


def _canonical(expr: Expr) -> Expr:
    """The same tree whatever the names of its indices, and the order and grouping of its terms and factors."""

    def plain(node: Expr) -> Expr | None:
        if isinstance(node, ex.Sum):
            index = f"#{sum(isinstance(inner, ex.Sum) for inner in ex.walk(node))}"
            return replace(node, index=index, body=ex.substitute(node.body, {node.index: ex.Symbol(index)}))
        if ex.is_call(node, "+", "*"):
            return (ex.add if ex.is_call(node, "+") else ex.multiply)(*ex.children(node))
        return None

    return ordered(ex.rewrite(expr, plain))


def _are_equal(first: Expr, second: Expr, integers: tuple[str, ...], hypotheses: tuple[str, ...]) -> bool:
    if _canonical(first) == _canonical(second):
        return True
    with suppress(OutOfTime), time_limit(_SECONDS_TO_COMPARE):
        return bool(by_proof(Claim(show(first), show(second), integers, hypotheses), Search(), DEFAULT_SECONDS))
    tick()
    return False
