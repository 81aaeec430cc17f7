"""Real constants from sympy, mpmath or text, and their balls. sympy only states a constant; Arb bounds it."""

import ast
import math
import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import mpmath
import sympy
from flint import acb, arb, ctx

from exactbnp import limits
from exactbnp.arithmetic.real import Exact, Real, from_sympy
from exactbnp.errors import InputError, LimitError, UndecidedError


def _named(name: str, digits: Callable[[int], object]) -> sympy.Expr:
    """One of mpmath's constants that sympy lacks."""
    members = {"is_real": True, "is_positive": True, "_sympystr": lambda *_: name, "__reduce_ex__": lambda *_: name}
    return type(
        name, (sympy.NumberSymbol,), members | {"__module__": __name__, "_as_mpf_val": lambda _, bits: digits(bits)}
    )()


Glaisher, Khinchin = _named("Glaisher", mpmath.libmp.mpf_glaisher), _named("Khinchin", mpmath.libmp.mpf_khinchin)

_BALLS_OF_NAMED: dict[sympy.Expr, Callable[[], arb | acb]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    sympy.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    sympy.TribonacciConstant: lambda: _ball(sympy.TribonacciConstant.rewrite(sympy.sqrt)),
    sympy.I: lambda: acb(0, 1),
    Glaisher: arb.const_glaisher,
    Khinchin: arb.const_khinchin,
}
_OF_MPMATH = {
    "pi": sympy.pi,
    "e": sympy.E,
    "euler": sympy.EulerGamma,
    "catalan": sympy.Catalan,
    "phi": sympy.GoldenRatio,
    "ln2": sympy.log(2),
    "ln10": sympy.log(10),
    "degree": sympy.pi / 180,
    "apery": sympy.zeta(3),
    "glaisher": Glaisher,
    "khinchin": Khinchin,
}
_SAME_NAME = (
    "exp log sin cos tan cot sec csc asin acos atan sinh cosh tanh coth asinh acosh atanh gamma zeta erf erfc erfi"
)
# sympy's name for each function, and its value on balls. Arb takes the argument first, and then the order.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(acb, name) for name in _SAME_NAME.split()},
    **{name: getattr(acb, name.lower()) for name in ("Ei", "Si", "Ci", "li", "elliptic_k", "elliptic_e")},
    **{f"bessel{x}": lambda order, z, x=x: getattr(z, f"bessel_{x}")(order) for x in "jyik"},
    "Abs": abs,
    "re": lambda z: z.real,
    "im": lambda z: z.imag,
    "acot": lambda z: (1 / z).atan(),
    "airyai": acb.airy_ai,
    "airybi": acb.airy_bi,
    "loggamma": acb.lgamma,
    "LambertW": lambda z, branch=None: z.lambertw(0 if branch is None else int(branch.unique_fmpz())),
    "factorial": lambda z: (z + 1).gamma(),
    "beta": lambda a, b: a.gamma() * b.gamma() / (a + b).gamma(),
    "binomial": lambda a, b: (a + 1).gamma() * (b + 1).rgamma() * (a - b + 1).rgamma(),
    "RisingFactorial": acb.rising,
    "polygamma": lambda order, z: z.polygamma(order),
    "polylog": lambda order, z: z.polylog(order),
    "expint": lambda order, z: z.expint(order),
    "uppergamma": lambda order, z: z.gamma_upper(order),
    "lowergamma": lambda order, z: z.gamma_lower(order),
}
_IN_TEXT = {name: getattr(sympy, name) for name in (*_FUNCTIONS, "sqrt", "cbrt", "ln", "digamma")}
_NAMES_IN_TEXT = {str(x): x for x in _BALLS_OF_NAMED} | {"e": sympy.E, "\N{GREEK SMALL LETTER PI}": sympy.pi}
_OPERATORS = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv}
# sympy works out gamma(n) or 2^n in full, so n must be small. These few functions take any argument.
_LARGEST_ARGUMENT, _QUICK = 1000, ("log", "ln", "sqrt", "cbrt")
_MAX_CHARACTERS = 1000


def _ball(x: sympy.Expr) -> acb:
    if x.is_Rational:
        return acb(int(x.p)) / int(x.q)
    if x in _BALLS_OF_NAMED:
        return acb(_BALLS_OF_NAMED[x]())
    if x.is_Add or x.is_Mul:
        return reduce(operator.add if x.is_Add else operator.mul, map(_ball, x.args))
    if x.is_Pow:
        return _ball(x.base) ** (int(x.exp) if x.exp.is_Integer else _ball(x.exp))
    if isinstance(x, sympy.CRootOf) and x.is_real:
        # sympy isolates the root in rational arithmetic.
        return _ball(x.eval_rational(dx=sympy.Rational(1, 2**ctx.prec))) + arb(0, (1, -ctx.prec))
    if isinstance(x, sympy.hyper):
        return _ball(x.argument).hypgeom(list(map(_ball, x.ap)), list(map(_ball, x.bq)))
    if isinstance(x, sympy.Function) and type(x) is getattr(sympy, name := type(x).__name__, None):
        if name in _FUNCTIONS and not (name.startswith("elliptic") and len(x.args) > 1):
            return acb(_FUNCTIONS[name](*map(_ball, x.args)))
        if (rewritten := x.rewrite(sympy.gamma).rewrite(sympy.log)) != x:
            return _ball(rewritten)
    raise InputError(f"there is no certified way to evaluate {type(x).__name__}; write it with the usual functions")


@lru_cache(maxsize=1024)
def constant_ball(constant: sympy.Expr, bits: int) -> arb:
    """The real part at the working precision. `bits` only keeps the precisions apart in the cache."""
    return _ball(constant).real


def real_constant(given: object) -> Exact | None:
    """None if it is no constant, or not a finite real one. It is an error if it is one that cannot be used."""
    constant = _from_text(given) if isinstance(given, str) else _from_mpmath(given)
    if not isinstance(constant, sympy.Expr) or constant.free_symbols:
        return None
    constant = constant.doit() if constant.has(sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit) else constant
    if constant.has(sympy.Float, sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
        return None
    value = from_sympy(constant)
    if isinstance(value, Real):
        try:
            whole = value.decided(lambda ball: _ball(constant) if ball.is_finite() else None)
        except UndecidedError:
            return None
        if not (whole.imag.is_zero() or (whole.imag.contains(0) and constant.is_real)):
            return None
    return value


def _from_mpmath(x: object) -> object:
    """Each of mpmath's contexts has its own copy of a constant, and all share its function."""
    function = getattr(x, "func", None)
    return next((ours for name, ours in _OF_MPMATH.items() if getattr(mpmath, name).func is function), x)


def _from_text(text: str) -> sympy.Expr | None:
    """The text is parsed by Python's grammar and built from a whitelist, never executed."""
    source = text.strip().replace("^", "**")

    def small(x: sympy.Expr) -> sympy.Expr:
        if not x.is_finite or not abs(_ball(x)) <= _LARGEST_ARGUMENT:
            raise LimitError(f"in {text!r}, an exponent or argument is past the limit of {_LARGEST_ARGUMENT:,}")
        return x

    def built(node: ast.expr) -> sympy.Expr:
        if isinstance(node, ast.Constant) and type(node.value) in (int, float):
            digits, _, power = (ast.get_source_segment(source, node) or "").lower().partition("e")
            return sympy.Rational(digits) * 10 ** small(sympy.Integer(power or 0))
        if isinstance(node, ast.Name):
            return _NAMES_IN_TEXT[node.id]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub | ast.UAdd):
            return built(node.operand) * (-1 if isinstance(node.op, ast.USub) else 1)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
            base, exponent = built(node.left), small(built(node.right))
            size = sum(math.log10(abs(x.p) * x.q + 1) for x in base.atoms(sympy.Rational))
            if size * abs(exponent) > limits.MAX_PARAMETER_DIGITS:
                raise LimitError(f"{text!r} is past the limit of {limits.MAX_PARAMETER_DIGITS:,} digits")
            return base**exponent
        if isinstance(node, ast.BinOp):
            return _OPERATORS[type(node.op)](built(node.left), built(node.right))
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and not node.keywords:
            function, arguments = _IN_TEXT[node.func.id], list(map(built, node.args))
            return function(*(arguments if node.func.id in _QUICK else map(small, arguments)))
        raise SyntaxError

    try:
        return built(ast.parse(source, mode="eval").body) if len(source) <= _MAX_CHARACTERS else None
    except LimitError:
        raise
    except (SyntaxError, KeyError, TypeError, ValueError, RecursionError, MemoryError):
        return None
