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
from exactbnp.proof.kernel.formula_text import ordered, show, without_defaults
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import COMPARISONS
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.kernel.theory import Theory
from exactbnp.proof.prover import by_proof
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.proof.sympy_input import HEADS, SympyReader

Symbols = Mapping[str, sympy.Symbol]

# Past this, sympy could spend minutes on writing out a product, or make a number that Python will not print.
_LARGEST_EVALUATED = 30
# The arguments that say how long a function is when written out. For others they are the first two.
_SIZES = {"+": slice(0), "*": slice(0), "^": slice(1, 2), "rf": slice(0), "ff": slice(0), "grf": slice(1, 2)}
_BUILT_IN = Theory().functions
_SECONDS_TO_COMPARE = 1.0


def _is_long(size: Expr) -> bool:
    """Whether a constant length or exponent is one that sympy should not write out."""
    if ex.free_names(size):
        return False
    with suppress(NotExact, Undefined, LimitError):
        return bool(abs(Evaluator().value(size, {})) > _LARGEST_EVALUATED)
    return True


def _in_sympys_functions(node: Expr) -> Expr | None:
    args = ex.children(node)
    # sympy writes out rf(x, 3000) whenever it touches it, which takes minutes.
    if ex.is_call(node, "rf", "ff") and _is_long(args[1]):
        return ex.call("grf", *args, ex.number(1 if ex.is_call(node, "rf") else -1))
    if (
        isinstance(node, ex.Call)
        and node.head not in HEADS
        and (function := _BUILT_IN.get(node.head))
        and function.cases
    ):
        return ex.substitute(function.cases[0].value, dict(zip(function.arguments, args, strict=True)))
    return None


def _without_usual(call: ex.Call) -> tuple[Expr, ...]:
    """sympy writes harmonic(n) for harmonic(n, 1), and its V has two arguments."""
    is_usual = call.head in ("harmonic", "bell", "bernoulli") and call.args[1:] == (ex.number(1),)
    return call.args[:1] if is_usual else call.args[:2] if call.head in ("V", "gibbs") else call.args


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
        if isinstance(expr, ex.Ranged):
            index = sympy.Symbol(expr.index)
            body = replace(self, symbols={**self.symbols, expr.index: index}).build(expr.body)
            return (sympy.Sum if isinstance(expr, ex.Sum) else sympy.Product)(
                body, (index, self.build(expr.lower), self.build(expr.upper))
            )
        if expr.head == "rgamma":
            return sympy.Pow(self.build(ex.call("gamma", *expr.args)), -1, evaluate=self.evaluate)
        args = [self.build(arg) for arg in _without_usual(expr)]
        if expr.head in COMPARISONS:
            return sympy.Rel(*args, "==" if expr.head == "=" else expr.head, evaluate=False)
        if expr.head not in HEADS:
            return sympy.Function(expr.head)(*args)
        if expr.head == "binomial" and not args[1].is_integer and self._may_be_negative_integer(expr.args[0], *args):
            return Binomial(*args, evaluate=self.evaluate)
        is_long = expr.head == "polygamma" or any(map(_is_long, expr.args[_SIZES.get(expr.head, slice(2))]))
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
    return _Builder(symbols or {}, Claim("0", "0").goal()).build(ex.rewrite(expr, _in_sympys_functions))


def checked_sympy(
    expr: Expr,
    symbols: Symbols | None = None,
    integers: Sequence[str] = (),
    hypotheses: Sequence[str] = (),
    sequences: Sequence[Declaration] = (),
) -> sympy.Expr:
    """The formula in sympy, read back and shown to equal `expr` at all integers that meet the hypotheses.

    Every formula that is handed to a user as a result goes through here. Raises UndecidedError if sympy cannot hold it.
    """
    named = {name: sympy.Symbol(name) for name in ex.free_names(expr)} | dict(symbols or {})
    points = Claim("0", "0", tuple(integers), tuple(hypotheses)).goal()
    expr = without_defaults(ex.rewrite(expr, _in_sympys_functions), {declared.name: declared for declared in sequences})
    for evaluate in (True, False):
        with suppress(InputError, Stuck):
            result = _Builder(named, points, evaluate).build(expr)
            texts = show(SympyReader(known=named).read(result)), show(expr)
            if _holds(Claim(*texts, tuple(integers), tuple(hypotheses), tuple(sequences))):
                return result
    raise UndecidedError("sympy would change the value of the result, so it is not returned")


def _canonical(expr: Expr) -> Expr:
    """The same tree whatever the names of its indices, and the order and grouping of its terms and factors."""

    def plain(node: Expr) -> Expr | None:
        if isinstance(node, ex.Ranged):
            index = f"#{sum(isinstance(inner, ex.Ranged) for inner in ex.walk(node))}"
            return replace(node, index=index, body=ex.substitute(node.body, {node.index: ex.Symbol(index)}))
        if ex.is_call(node, "+", "*"):
            return (ex.add if ex.is_call(node, "+") else ex.multiply)(*ex.children(node))
        return None

    return ordered(ex.rewrite(expr, plain))


def _holds(claim: Claim) -> bool:
    if _canonical(claim.sides[0]) == _canonical(claim.sides[1]):
        return True
    with suppress(OutOfTime), time_limit(_SECONDS_TO_COMPARE):
        return bool(by_proof(claim, DEFAULT_SECONDS))
    tick()
    return False
