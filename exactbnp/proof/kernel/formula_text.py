"""Formulas as text that the parser reads back."""

from collections.abc import Mapping

from flint import fmpz

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import tick
from exactbnp.proof.kernel.expression import Call, Expr, Number, Ranged, Symbol
from exactbnp.proof.kernel.sequences import Declaration

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def show(expr: Expr) -> str:
    return _text(expr)[0]


def folded(expr: Expr) -> Expr:
    """n for n - 1 + 1, in every sum of terms."""

    def with_one_number(node: Expr) -> Expr | None:
        if not ex.is_call(node, "+"):
            return None
        terms = [t for part in ex.children(node) for t in (ex.children(part) if ex.is_call(part, "+") else [part])]
        constant = ex.number(sum(term.value for term in terms if isinstance(term, Number)))
        return ex.add(*(term for term in terms if not isinstance(term, Number)), constant)

    return ex.rewrite(expr, with_one_number)


def ordered(expr: Expr) -> Expr:
    """Terms and factors in one order, so that two spellings of a formula become one."""

    def rank(part: Expr) -> tuple[bool, bool, str]:
        text = show(part)
        return text[0] == "-", isinstance(part, Number), text

    def in_order(node: Expr) -> Expr | None:
        return ex.with_children(node, sorted(ex.children(node), key=rank)) if ex.is_call(node, "+", "*") else None

    return ex.rewrite(folded(expr), in_order)


def without_defaults(expr: Expr, known: Mapping[str, Declaration]) -> Expr:
    """V(n, j) for V(n, j, alpha, theta): the names that a function takes by default are left out."""

    def short(node: Expr) -> Expr | None:
        if not isinstance(node, Call) or node.head not in known:
            return None
        args, defaults = list(node.args), [Symbol(default) for _, default in known[node.head].arguments]
        while 1 < len(args) <= len(defaults) and args[-1] == defaults[len(args) - 1]:
            args.pop()
        return ex.call(node.head, *args)

    return ex.rewrite(expr, short)


def _digits(whole: int) -> str:
    """Python's own `str` refuses long numbers."""
    return str(fmpz(whole))


def _at_least(level: int, expr: Expr) -> str:
    text, own = _text(expr)
    return text if own >= level else f"({text})"


def _divisor(expr: Expr) -> Expr | None:
    if isinstance(expr, Call) and expr.head == "^":
        base, exponent = expr.args
        if isinstance(exponent, Number) and exponent.value < 0:
            return base if exponent.value == -1 else ex.call("^", base, ex.negate(exponent))
    return None


def _product(factors: tuple[Expr, ...]) -> tuple[str, int]:
    negative, above, below = False, [], []
    for factor in factors:
        if isinstance(factor, Number):
            negative ^= factor.value < 0
            above += [_digits(abs(factor.value.numerator))] if abs(factor.value.numerator) != 1 else []
            below += [_digits(factor.value.denominator)] if factor.value.denominator != 1 else []
        elif (divisor := _divisor(factor)) is not None:
            below.append(_at_least(_POWER, divisor))
        else:
            above.append(_at_least(_PRODUCT, factor))
    text = "*".join(above) or "1"
    if below:
        text += f"/{below[0]}" if len(below) == 1 else f"/({'*'.join(below)})"
    return (f"-{text}", _SUM) if negative else (text, _PRODUCT)


def _text(expr: Expr) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    if isinstance(expr, Symbol):
        return expr.name, _ATOM
    if isinstance(expr, Number):
        is_natural = expr.value >= 0 and expr.value.denominator == 1
        return (_digits(expr.value.numerator), _ATOM) if is_natural else _product((expr,))
    tick()
    if isinstance(expr, Ranged):
        return (
            f"{type(expr).__name__}({show(expr.body)}, ({expr.index}, {show(expr.lower)}, {show(expr.upper)}))",
            _ATOM,
        )
    if expr.head == "+":
        first, *rest = map(show, expr.args)
        return first + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in rest), _SUM
    if expr.head == "*" or _divisor(expr) is not None:
        return _product(expr.args if expr.head == "*" else (expr,))
    if expr.head == "^":
        return f"{_at_least(_ATOM, expr.args[0])}^{_at_least(_ATOM, expr.args[1])}", _POWER
    if expr.head[0] in "<>=!":
        return f" {expr.head} ".join(map(show, expr.args)), _SUM
    return f"{expr.head}({', '.join(map(show, expr.args))})", _ATOM
