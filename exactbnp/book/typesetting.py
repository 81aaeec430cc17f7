"""A formula in LaTeX, with its terms and factors in the order in which it was written. sympy would sort them."""

import re

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import parse

_GREEK = ("alpha", "gamma", "theta", "zeta")
_WORDS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "==": "=", "..": r",\dots,"}
_WORDS |= {" for ": r"\text{ for }", " is finite": r"\text{ is finite}"}
_FUNCTIONS = {
    "rf": r"\left(#0\right)_{#1}",
    "ff": r"\left[#0\right]_{#1}",
    "grf": r"\left(#0\right)_{#1 \uparrow #2}",
    "binomial": r"\binom{#0}{#1}",
    "stirling1": r"\genfrac{[}{]}{0pt}{}{#0}{#1}",
    "stirling2": r"\genfrac{\{}{\}}{0pt}{}{#0}{#1}",
    "V": "V_{#0,\\,#1}",
    "c": "c_{#0}",
    "E": r"\mathbb{E}\left[#0\right]",
    "M": "M_{#0}",
    "D": "D_{#0}",
    "Old": r"M^{\mathrm{old}}_{#0}",
    "New": r"M^{\mathrm{new}}_{#0}",
    "OldMass": r"D^{\mathrm{old}}_{#0}",
    "NewMass": r"D^{\mathrm{new}}_{#0}",
    "PowerSum": "P_{#0}",
}
_SUM, _PRODUCT, _SCRIPTED, _ATOM = range(4)
# In characters of text. A longer statement is broken between its terms, or else before its = sign.
_LONGEST_SUM, _LONGEST_LINE = 125, 160


def equation(lhs: Expr, rhs: Expr) -> str:
    length = len(show(lhs) + show(rhs))
    if length > _LONGEST_SUM and ex.is_call(rhs, "+"):
        first, *rest = map(latex, ex.children(rhs))
        lines = [f"{latex(lhs)} &= {first}", *(rf"&\quad {_signed(term)}" for term in rest)]
    elif length > _LONGEST_LINE:
        lines = [f"&{latex(lhs)}", rf"&\quad = {latex(rhs)}"]
    else:
        return f"{latex(lhs)} = {latex(rhs)}"
    return r"\begin{aligned}" + r" \\ ".join(lines) + r"\end{aligned}"


def condition(text: str) -> str:
    """A hypothesis, or a side condition as a verdict prints it."""
    parts = re.split(r"( for | is finite|\.\.|[<>!=]=|[<>=])", text)
    return " ".join(_WORDS.get(part, part) if i % 2 or not part else latex(parse(part)) for i, part in enumerate(parts))


def latex(expr: Expr) -> str:
    return _typeset(expr)[0]


def _signed(term: str) -> str:
    return f"- {term[1:]}" if term[0] == "-" else f"+ {term}"


def _at_least(level: int, expr: Expr) -> str:
    text, own = _typeset(expr)
    return text if own >= level else rf"\left({text}\right)"


def _typeset(expr: Expr) -> tuple[str, int]:
    """The text, and how tightly it binds."""
    if isinstance(expr, ex.Symbol):
        return rf"\{expr.name}" if expr.name in _GREEK else expr.name, _ATOM
    if isinstance(expr, ex.Number):
        text = str(expr.value)
        return text, _ATOM if text.isdigit() else _SUM
    if isinstance(expr, ex.Ranged):
        sign, body = r"\sum" if isinstance(expr, ex.Sum) else r"\prod", _at_least(_PRODUCT, expr.body)
        return rf"{sign}_{{{expr.index}={latex(expr.lower)}}}^{{{latex(expr.upper)}}} {body}", _PRODUCT
    head, args = expr.head, expr.args
    if head == "+":
        return " ".join([latex(args[0]), *(_signed(latex(term)) for term in args[1:])]), _SUM
    if head == "*" or _is_divisor(expr):
        return _product(args if head == "*" else (expr,))
    if head == "^":
        is_subscripted = ex.is_call(args[0], "D", "M")
        return f"{latex(args[0]) if is_subscripted else _at_least(_ATOM, args[0])}^{{{latex(args[1])}}}", _SCRIPTED
    if head == "factorial":
        return f"{_at_least(_ATOM, args[0])}!", _SCRIPTED
    texts = [latex(arg) for arg in args]
    if head[0] in "<>=!":
        return f" {_WORDS.get(head, head)} ".join(texts), _SUM
    if head == "S":
        parameters = texts[2:3] if texts[3:] == ["0"] else texts[2:]
        return rf"S_{{{texts[0]},\,{texts[1]}}}({', '.join(parameters)})", _SCRIPTED
    if head in _FUNCTIONS:
        return re.sub(r"#(\d)", lambda place: texts[int(place[1])], _FUNCTIONS[head]), _SCRIPTED
    return rf"\operatorname{{{head}}}\left({', '.join(texts)}\right)", _SCRIPTED


def _is_divisor(expr: Expr) -> bool:
    return ex.is_call(expr, "^") and ex.children(expr)[1] == ex.number(-1)


def _product(factors: tuple[Expr, ...]) -> tuple[str, int]:
    """Each divisor goes under the factors since the last divisor or binomial. A sum follows the fraction."""
    negative, done, above = False, list[str](), list[Expr]()
    last = next((part for part in reversed(factors) if not (_is_divisor(part) or isinstance(part, ex.Number))), None)

    def side_by_side(parts: list[Expr]) -> str:
        # A sum would seem to take in the factors that follow it.
        levels = (_SCRIPTED if isinstance(part, ex.Ranged) and part is not last else _PRODUCT for part in parts)
        return r"\,".join(map(_at_least, levels, parts))

    for factor in factors:
        below = ex.children(factor)[0] if _is_divisor(factor) else None
        if isinstance(factor, ex.Number):
            negative ^= factor.value < 0
            above += [ex.number(top)] if (top := abs(factor.value.numerator)) != 1 else []
            below = ex.number(factor.value.denominator) if factor.value.denominator != 1 else None
        elif below is None:
            above.append(factor)
        if below is not None:
            start = max((i for i, part in enumerate(above, 1) if ex.is_call(part, "binomial")), default=0)
            before, above = above[:start], above[start:]
            after = [part for part in above if isinstance(part, ex.Ranged)]
            top_parts = [part for part in above if part not in after]
            over = latex(top_parts[0]) if len(top_parts) == 1 else side_by_side(top_parts) or "1"
            done.append(rf"{side_by_side(before)}\frac{{{over}}}{{{latex(below)}}}")
            above = [*after]
    text = r"\,".join(filter(None, [*done, side_by_side(above)]))
    return (f"-{text}", _SUM) if negative else (text, _PRODUCT)
