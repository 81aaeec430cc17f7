"""From sympy expressions to the prover's formulas. Different symbols get different names."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from exactbnp.arithmetic.sympy_functions import Binomial, GeneralizedRising, GibbsV, QuadraticProduct, StirlingS
from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.means import PLAIN
from exactbnp.proof.kernel.names import is_name
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, MAX_DEPTH, MAX_DIGITS, RESERVED
from exactbnp.proof.kernel.process import has_operators
from exactbnp.proof.sympy_sequences import Eulerian, HsuShiue, Stirling2

_SYMPYS_OWN = ("harmonic", "polygamma", "fibonacci", "lucas", "catalan", "bell", "bernoulli", "subfactorial")
HEADS = {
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
    "hsu_shiue": HsuShiue,
    "stirling2": Stirling2,
    "eulerian": Eulerian,
    "QuadraticProduct": QuadraticProduct,
    **{name: getattr(sympy, name) for name in _SYMPYS_OWN},
}
_NAMES = {function: head for head, function in HEADS.items()} | {
    Binomial: "binomial",
    sympy.digamma: "digamma",
    sympy.trigamma: "trigamma",
}
_OF_THE_PROCESS = {"m", "n", "j", *PLAIN}
# What a symbol's assumptions say about its sign; sympy may already have used them.
_SIGNS = {"positive": "> 0", "negative": "< 0", "nonnegative": ">= 0", "nonpositive": "<= 0", "nonzero": "!= 0"}


def _definition(expr: Any) -> Any:
    """Another of sympy's functions in terms of ours, unevaluated so that no pole is cancelled. Otherwise None."""
    args, held = expr.args, {"evaluate": False}
    base, exponent = args if isinstance(expr, sympy.Pow) else (expr, 1)
    if base is sympy.pi:
        return sympy.Pow(sympy.gamma(sympy.S.Half, **held), 2 * exponent, **held)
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


def _comparisons(events: Iterable[Any]) -> list[Any]:
    """Those that must all hold. Empty if any part is something else."""
    parts = [part for event in events for part in (event.args if isinstance(event, sympy.And) else [event])]
    return parts if all(isinstance(part, sympy.Rel) for part in parts) else []


def _spelled(name: str) -> str:
    """A name that the parser reads, and that looks like the given one: theta_star for theta^*."""
    for mark, word in (("*", "_star"), ("'", "_prime")):
        name = name.replace(mark, word)
    name = "".join(letter for letter in name if is_name(f"x{letter}"))
    return name if is_name(name) else f"x{name}"


def allows(symbol: sympy.Symbol, value: Fraction) -> bool:
    """Whether the value meets all that is assumed of the symbol."""
    number = sympy.Rational(value.numerator, value.denominator)
    return all(getattr(number, f"is_{fact}", None) == holds for fact, holds in symbol.assumptions0.items())


class SympyReader:
    """Converts the expressions of one claim, giving each free symbol a name of its own in `symbols`.

    A symbol whose name the parser can read keeps it, and is the same as that name in text. Any other symbol, and a
    Dummy whose name is in use, gets a name that is not `reserved`. `known` holds names that were given before.
    """

    def __init__(self, reserved: Iterable[str] = (), known: Mapping[str, sympy.Symbol] | None = None) -> None:
        self.symbols = dict(known or {})
        self._names = {symbol: name for name, symbol in self.symbols.items()}
        self.reserved = set(reserved)
        self._nodes, self._has_digamma = 0, False
        self.has_branches = False
        # Whether a comparison, as text, is impossible under the hypotheses. Set once these are known.
        self.excludes: Callable[[str], bool] | None = None

    def name(self, symbol: sympy.Symbol) -> str:
        if symbol not in self._names:
            if not symbol.is_Dummy and any(s.name == symbol.name and not s.is_Dummy for s in self._names):
                raise InputError(f"two different symbols are named {symbol.name}: their assumptions differ")
            if symbol.is_even or symbol.is_odd or symbol.is_prime or symbol.is_composite:
                raise InputError(f"the assumptions on {symbol.name} are not supported; substitute, as in 2*m")
            if symbol.is_finite is False or not symbol.is_commutative:
                raise InputError(f"the assumptions on {symbol.name} are not supported: a name stands for a number")
            name = symbol.name
            if symbol.is_Dummy or not is_name(name):
                name = ex.fresh_name(name if is_name(name) else _spelled(name), self.reserved.union(self.symbols))
            self._names[symbol], self.symbols[name] = name, symbol
        return self._names[symbol]

    def read(self, expr: Any) -> Expr:
        # sympy turns digamma(1) into Euler's constant.
        self._nodes, self._has_digamma = 0, expr.has(sympy.polygamma)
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
        if isinstance(expr, sympy.Symbol):
            return ex.Symbol(bound.get(expr) or self.name(expr))
        if expr in (sympy.oo, -sympy.oo):
            return ex.multiply(ex.number(int(sympy.sign(expr))), ex.Symbol("oo"))
        if isinstance(expr, sympy.Pow) and isinstance(expr.base, sympy.gamma) and expr.exp.is_Integer and expr.exp < 0:
            # In sympy 1/gamma is 0 at the poles.
            inverse = ex.call("rgamma", self._read(expr.base.args[0], bound, depth + 1))
            return inverse if expr.exp == -1 else ex.call("^", inverse, ex.number(-int(expr.exp)))
        if expr is sympy.EulerGamma and self._has_digamma:
            return ex.negate(ex.call("digamma", ex.number(1)))
        if isinstance(expr, sympy.Piecewise):
            return ex.add(*(self._read(branch, bound, depth + 1) for branch in self._branches(expr, bound)))
        if (definition := _definition(expr)) is not None:
            return self._read(definition, bound, depth + 1)
        if isinstance(expr, sympy.Sum | sympy.Product) and all(len(limit) == 3 for limit in expr.limits):
            kind = ex.Sum if isinstance(expr, sympy.Sum) else ex.Product
            return self._ranged(kind, expr.function, list(expr.limits), bound, depth + 1)
        if isinstance(expr, AppliedUndef) and expr.name == "Pr" and (event := _comparisons(expr.args)):
            sides = ([self._read(side, bound, depth + 1) for side in each.args] for each in event)
            return ex.call("Pr", *(ex.call(each.rel_op, *pair) for each, pair in zip(event, sides, strict=True)))
        head, args = _NAMES.get(type(expr)), expr.args
        # A user's own function or indexed name, such as T(n, k) or c[i], means what that name does in text.
        if isinstance(expr, AppliedUndef | sympy.Indexed):
            name, args = (str(expr.base), expr.indices) if expr.is_Indexed else (expr.name, args)
            head = name if is_name(name) and name not in RESERVED and args else None
        if isinstance(expr, sympy.Integral):
            raise InputError("an Integral is supported only in a prior's own V: write V(n, j), or pass it as prior=")
        if head is None:
            known = ", ".join(["Sum, Product", *list(HEADS)[3:], "beta, KroneckerDelta"])
            raise InputError(f"{type(expr).__name__} is not supported in a claim (known: {known})")
        # sympy keeps the number first in a sum, where a reader expects it last.
        args = sorted(args, key=lambda arg: head == "+" and arg.is_number)
        return ex.call(head, *(self._read(arg, bound, depth + 1) for arg in args))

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

    def _ranged(self, kind: type[ex.Ranged], body: Any, limits: list[Any], bound: dict[Any, str], depth: int) -> Expr:
        if not limits:
            return self._read(body, bound, depth)
        index, *ends = limits[-1]
        lower, upper = (self._read(end, bound, depth) for end in ends)
        # The index is given a name that no free symbol of the body can have.
        inner = {index: "#" + str(depth)}
        tree = self._ranged(kind, body, limits[:-1], bound | inner, depth + 1)
        taken = ex.free_names(tree) | set(self.symbols)
        if has_operators(tree):
            # A sum over m moves the draws of a mean, so it keeps that name, which no other index may come by.
            is_own = not index.is_Dummy and index.name in _OF_THE_PROCESS and index.name not in ex.free_names(tree)
            taken = set() if is_own else taken | _OF_THE_PROCESS
        name = ex.fresh_name(_spelled(index.name), taken)
        return kind(ex.substitute(tree, {inner[index]: ex.Symbol(name)}), name, lower, upper)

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
