"""From what a user passes, text or sympy, to a claim."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Rational
from typing import TYPE_CHECKING, Any

from exactbnp.arithmetic.convert import is_sympy, one_or_more
from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.names import NAME, is_name
from exactbnp.proof.kernel.parser import parse, parse_relations

if TYPE_CHECKING:
    from exactbnp.proof.sympy_input import SympyReader

INFINITY = frozenset({"oo", "inf", "Inf", "infty", "infinity", "Infinity", "zoo", "nan"})
_INTEGER_ARGUMENTS = {"^": (1,), "rf": (1,), "ff": (1,), "grf": (1,), "binomial": (1,), "S": (0, 1), "floor": (0,)}


@dataclass(frozen=True)
class Statement:
    """A claim, with the user's own sympy symbol for each name that has one.

    `narrowed` are the integers that were not listed as such, and whose symbols are declared to take other values too.
    """

    claim: Claim
    symbols: dict[str, Any]
    narrowed: tuple[str, ...] = ()

    def allows(self, name: str, value: Fraction) -> bool:
        """Whether the assumptions of the user's symbol, if there is one, allow the value."""
        if name not in self.symbols:
            return True
        from exactbnp.proof.sympy_input import allows

        return allows(self.symbols[name], value)


def counting_names(expr: Expr, factorials: bool = False) -> set[str]:
    """The free names in limits, lengths and exponents, which only integers can fill."""
    inner = [counting_names(child, factorials) for child in ex.children(expr)]
    if isinstance(expr, ex.Sum):
        return inner[0] - {expr.index} | ex.free_names(expr.lower) | ex.free_names(expr.upper)
    if isinstance(expr, ex.Call):
        places = (0,) if factorials and expr.head == "factorial" else _INTEGER_ARGUMENTS.get(expr.head, ())
        inner += [ex.free_names(expr.args[place]) for place in places]
    return set().union(*inner)


def _listed(values: Any) -> list[Any]:
    if values is None:
        return []
    if isinstance(values, set | frozenset):
        return sorted(values, key=str)
    return list(one_or_more(values))


class _Texts:
    """Turns the given values into text. Loads sympy only if the user passed some of it."""

    def __init__(self, given: list[Any]) -> None:
        self.reader: SympyReader | None = None
        if in_sympy := [value for value in given if is_sympy(value)]:
            import sympy

            from exactbnp.proof import sympy_input

            words = [word for value in given if isinstance(value, str) for word in NAME.findall(value)]
            words += [name for value in given if isinstance(value, Expr) for name in ex.free_names(value)]
            words += [s.name for value in in_sympy for s in value.atoms(sympy.Symbol) if not s.is_Dummy]
            self.reader = sympy_input.SympyReader(reserved=[*words, *INFINITY])

    def _sympy(self, value: Any, wanted: str) -> "SympyReader":
        if self.reader is None or not is_sympy(value):
            raise InputError(f"expected {wanted}, as text or in sympy, not {type(value).__name__}")
        return self.reader

    def formula(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Expr):
            return show(value)
        if isinstance(value, Rational) and not isinstance(value, bool):
            if max(int(value.numerator).bit_length(), int(value.denominator).bit_length()) > 3000:
                raise InputError("a number has too many digits")
            return show(ex.number(Fraction(int(value.numerator), int(value.denominator))))
        if isinstance(value, float) and value - value == 0:
            return repr(float(value))
        return show(self._sympy(value, "a formula").read(value))

    def names(self, value: Any) -> list[str]:
        if isinstance(value, str):
            renamed = {symbol.name: name for name, symbol in self.reader.symbols.items()} if self.reader else {}
            return [word if is_name(word) else renamed.get(word, word) for word in re.split(r"[,\s]+", value) if word]
        reader = self._sympy(value, "the name of an integer")
        if not value.is_Symbol:
            raise InputError(f"integers must be names or symbols, not {value}")
        return [reader.name(value)]

    def hypotheses(self, value: Any) -> list[str]:
        return [value.strip()] if isinstance(value, str) else self._sympy(value, "a hypothesis").relations(value)


def _refuse_negative_range(hypothesis: str, integers: list[str]) -> None:
    """A proof under "m >= -3" would seem to cover values that it does not."""
    for difference, sign in parse_relations(hypothesis) if "-" in hypothesis else ():
        match difference:
            case ex.Call("+", (ex.Symbol(name), ex.Number(gap))) if name in integers and sign in (">=", ">"):
                if gap > 1 or (gap == 1 and sign == ">="):
                    raise InputError(f"{hypothesis}: integers start at 0, so put {name} - {gap} in place of {name}")


def _refuse_other_domain(name: str, symbol: Any) -> None:
    """A symbol among the integers must be able to count."""
    if symbol.is_integer is False or symbol.is_positive is False or symbol.is_nonnegative is False:
        raise InputError(
            f"{name} stands where an integer >= 0 is needed, and the assumptions on {symbol.name} say otherwise; "
            "substitute a symbol that can be 1, 2, 3, ..."
        )


def state(lhs: Any, rhs: Any, integers: Any = None, hypotheses: Any = ()) -> Statement:
    """Without `integers`, they are the names in limits, lengths, exponents and factorials."""
    texts = _Texts([lhs, rhs, *(given_integers := _listed(integers)), *(given_hypotheses := _listed(hypotheses))])
    left, right = texts.formula(lhs), texts.formula(rhs)
    assumed = [text for value in given_hypotheses for text in texts.hypotheses(value)]
    names = [name for value in given_integers for name in texts.names(value)]
    reader, inferred = texts.reader, []
    symbols = reader.symbols if reader else {}
    if integers is None or symbols:
        counting = sorted(counting_names(ex.add(parse(left), parse(right)), factorials=True) - INFINITY - set(names))
        # A sympy symbol that was declared a nonnegative integer need not be listed again.
        declared = {name for name, symbol in symbols.items() if symbol.is_integer and symbol.is_nonnegative}
        inferred = [name for name in counting if integers is None or name in declared]
        names += inferred
    for name in names:
        if name in symbols:
            _refuse_other_domain(name, symbols[name])
    for name, sign in reader.signs().items() if reader else ():
        if not (name in names and sign == ">= 0"):
            assumed.append(f"{name} {sign}")
    claim = Claim(left, right, tuple(names), tuple(dict.fromkeys(assumed)))
    for text in claim.hypotheses:
        _refuse_negative_range(text, names)
    if claim.region.is_empty:
        raise InputError(f"no integers >= 0 meet the hypotheses {', '.join(claim.hypotheses)}")
    if reader and reader.has_branches:
        reader.excludes = lambda text: Claim("0", "0", claim.integers, (*claim.hypotheses, text)).region.is_empty
        claim = replace(claim, lhs=texts.formula(lhs), rhs=texts.formula(rhs))
    # The limit of a sum counts, whatever its symbol says.
    limits = [ex.add(node.lower, node.upper) for node in ex.walk(claim.difference) if isinstance(node, ex.Sum)]
    inferred = [name for name in inferred if name in symbols and name not in ex.free_names(ex.add(*limits))]
    narrowed = (n for n in inferred if symbols[n].is_real and not (symbols[n].is_integer and symbols[n].is_nonnegative))
    return Statement(claim, symbols, tuple(narrowed))
