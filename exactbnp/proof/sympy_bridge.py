"""Between sympy expressions and the proof system's trees. No text reaches sympy's parser."""

import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import sympy

from exactbnp.arithmetic.sympy_functions import GeneralizedRising, GibbsV, StirlingS
from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, MAX_DEPTH, MAX_DIGITS, NAME

_HEADS = {
    "+": sympy.Add,
    "*": sympy.Mul,
    "^": sympy.Pow,
    "rf": sympy.RisingFactorial,
    "ff": sympy.FallingFactorial,
    "grf": GeneralizedRising,
    "binomial": sympy.binomial,
    "factorial": sympy.factorial,
    "gamma": sympy.gamma,
    "floor": sympy.floor,
    "S": StirlingS,
    "V": GibbsV,
    "c": sympy.Function("c"),
}
_NAMES = {function: head for head, function in _HEADS.items()}
# What a symbol's assumptions say about its sign; sympy may already have used them.
_SIGNS = {"positive": "> 0", "negative": "< 0", "nonnegative": ">= 0", "nonpositive": "<= 0", "nonzero": "!= 0"}


def _definition(expr: Any) -> Any:
    """Another of sympy's functions in terms of ours, unevaluated so that no pole is cancelled. Otherwise None."""
    args, held = expr.args, {"evaluate": False}
    base, exponent = args if isinstance(expr, sympy.Pow) else (expr, 1)
    if base is sympy.pi:
        return sympy.Pow(sympy.gamma(sympy.S.Half, **held), 2 * exponent, **held)
    if isinstance(expr, sympy.harmonic):
        index, (n, order) = sympy.Dummy("t"), (*args, 1)[:2]
        return sympy.Sum(index**-order, (index, 1, n))
    if isinstance(expr, sympy.catalan):
        return sympy.binomial(2 * args[0], args[0], **held) / (args[0] + 1)
    if isinstance(expr, sympy.beta):
        first, second, both = (sympy.gamma(x, **held) for x in (*args, sympy.Add(*args)))
        return sympy.Mul(first, second, sympy.Pow(both, -1, **held), **held)
    if isinstance(expr, sympy.KroneckerDelta) and len(args) == 2:
        return sympy.binomial(0, args[0] - args[1], **held)
    if isinstance(expr, sympy.Product) and len(expr.limits) == 1 and len(expr.limits[0]) == 3:
        (index, lower, upper), factor = expr.limits[0], expr.function
        if factor.is_polynomial(index) and not (step := factor.diff(index)).has(index):
            return GeneralizedRising(factor.subs(index, lower), upper - lower + 1, step, **held)
    return None


class SympyReader:
    """Converts the expressions of one claim, giving each free symbol a name of its own in `symbols`."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}
        self._names: dict[Any, str] = {}
        self._nodes = 0
        self.has_branches = False
        # Whether a comparison, as text, is impossible under the hypotheses. Set once these are known.
        self.excludes: Callable[[str], bool] | None = None

    def _plain(self, symbol: Any) -> str:
        name = symbol.name if NAME.fullmatch(symbol.name) else re.sub(r"\W", "", symbol.name)
        return name if NAME.fullmatch(name) else f"x{name}"

    def name(self, symbol: Any) -> str:
        if symbol not in self._names:
            other = self.symbols.get(symbol.name)
            if other is not None and other.name == symbol.name and not (symbol.is_Dummy or other.is_Dummy):
                raise InputError(f"two different symbols are named {symbol.name}: their assumptions differ")
            if symbol.is_even or symbol.is_odd or symbol.is_prime or symbol.is_composite:
                raise InputError(f"the assumptions on {symbol.name} are not supported; substitute, as in 2*m")
            name = ex.fresh_name(self._plain(symbol), set(self.symbols))
            self._names[symbol], self.symbols[name] = name, symbol
        return self._names[symbol]

    def read(self, expr: Any) -> Expr:
        self._nodes = 0
        return self._read(expr, {}, 0)

    def _read(self, expr: Any, bound: dict[Any, str], depth: int) -> Expr:
        self._nodes += 1
        if depth > MAX_DEPTH or self._nodes > MAX_CHARACTERS:
            raise LimitError(f"the expression has over {MAX_CHARACTERS:,} parts or is over {MAX_DEPTH} deep")
        if isinstance(expr, sympy.Float):
            raise InputError(f"the expression holds the Float {expr}; write it as a sympy.Rational")
        if isinstance(expr, sympy.Rational):
            if max(abs(expr.p), expr.q) >= 10**MAX_DIGITS:
                raise LimitError(f"a number has more than {MAX_DIGITS} digits")
            return ex.number(Fraction(int(expr.p), int(expr.q)))
        if isinstance(expr, sympy.Symbol) and expr.is_commutative:
            return ex.Symbol(bound.get(expr) or self.name(expr))
        if expr is sympy.oo:
            return ex.Symbol("oo")
        if isinstance(expr, sympy.Sum) and all(len(limit) == 3 for limit in expr.limits):
            return self._sum(expr.function, list(expr.limits), bound, depth + 1)
        if isinstance(expr, sympy.Piecewise):
            return ex.add(*(self._read(branch, bound, depth + 1) for branch in self._branches(expr, bound)))
        if (definition := _definition(expr)) is not None:
            return self._read(definition, bound, depth + 1)
        if type(expr) not in _NAMES:
            known = ", ".join(["Sum", *list(_HEADS)[3:], "beta, catalan, harmonic, KroneckerDelta, a linear Product"])
            raise InputError(f"{type(expr).__name__} is not supported in a claim (known: {known})")
        return ex.call(_NAMES[type(expr)], *(self._read(arg, bound, depth + 1) for arg in expr.args))

    def _branches(self, piecewise: Any, bound: dict[Any, str]) -> list[Any]:
        """The one branch that the hypotheses select; all of them while these are not yet known."""
        self.has_branches = True
        if self.excludes is None:
            return [branch for branch, _ in piecewise.args]
        for branch, condition in piecewise.args:
            if condition.free_symbols.isdisjoint(bound):
                parts = [part for part in sympy.And.make_args(condition) if part is not sympy.true]
                if any(self.excludes(text) for text in self.relations(condition)):
                    continue
                if all(self.excludes(text) for part in parts for text in self.relations(part.negated)):
                    return [branch]
            raise InputError(f"the expression depends on whether {condition}: settle that with a hypothesis")
        raise InputError("the Piecewise has no value under the hypotheses")

    def _sum(self, body: Any, limits: list[Any], bound: dict[Any, str], depth: int) -> Expr:
        if not limits:
            return self._read(body, bound, depth)
        index, *ends = limits[-1]
        lower, upper = (self._read(end, bound, depth) for end in ends)
        # The index is given a name that no free symbol of the body can have.
        inner = {index: "#" + str(depth)}
        tree = self._sum(body, limits[:-1], bound | inner, depth + 1)
        name = ex.fresh_name(self._plain(index), ex.free_names(tree) | set(self.symbols))
        return ex.Sum(ex.substitute(tree, {inner[index]: ex.Symbol(name)}), name, lower, upper)

    def relations(self, hypothesis: Any) -> list[str]:
        if hypothesis is sympy.true:
            return []
        if isinstance(hypothesis, sympy.And):
            return [relation for part in hypothesis.args for relation in self.relations(part)]
        if not isinstance(hypothesis, sympy.Rel):
            raise InputError(f"a hypothesis must be a comparison such as k <= m, not {hypothesis}")
        return [f"{show(self.read(hypothesis.lhs))} {hypothesis.rel_op} {show(self.read(hypothesis.rhs))}"]

    def signs(self) -> dict[str, str]:
        """Name -> the comparison with zero that the symbol's assumptions state."""
        return {
            name: sign
            for name, symbol in self.symbols.items()
            for fact, sign in reversed(_SIGNS.items())
            if getattr(symbol, f"is_{fact}")
        }


def from_sympy(expr: Any) -> Expr:
    return SympyReader().read(expr)


def to_sympy(expr: Expr, symbols: Mapping[str, Any] | None = None) -> Any:
    """`symbols` gives the sympy symbol for a name; other names become plain symbols."""
    symbols = symbols or {}
    if isinstance(expr, ex.Number):
        return sympy.Rational(expr.value.numerator, expr.value.denominator)
    if isinstance(expr, ex.Symbol):
        return symbols[expr.name] if expr.name in symbols else sympy.Symbol(expr.name)
    if isinstance(expr, ex.Sum):
        index = sympy.Symbol(expr.index)
        body = to_sympy(expr.body, {**symbols, expr.index: index})
        return sympy.Sum(body, (index, to_sympy(expr.lower, symbols), to_sympy(expr.upper, symbols)))
    args = [to_sympy(arg, symbols) for arg in expr.args]
    return 1 / sympy.gamma(*args) if expr.head == "rgamma" else _HEADS[expr.head](*args)
