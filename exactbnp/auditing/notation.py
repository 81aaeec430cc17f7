"""Formulas as papers write them: the prover's language, with c_i for the counts, and the coefficients C."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from exactbnp.arithmetic.convert import is_sympy
from exactbnp.auditing.linear import collected, is_call
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.names import NAME
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, Reader, parse
from exactbnp.proof.statement import state


def count(i: Expr) -> Expr:
    """c(i), the number of species that the sample has i times."""
    return ex.call("c", i)


def has_counts(expr: Expr) -> bool:
    return any(is_call(node, "c") for node in ex.walk(expr))


class _PaperReader(Reader):
    def function(self, name: str) -> Expr:
        if name != "C":
            return super().function(name)
        # C(n, k; alpha, gamma), as in Remark 2 of the note, takes the same arguments as S.
        n, k, alpha, gamma = ex.children(super().function("S"))
        return ex.multiply(ex.call("^", alpha, k), ex.call("S", n, k, alpha, collected(ex.negate(gamma))))


def _rewritten(expr: Expr, change: Callable[[Expr], Expr]) -> Expr:
    return change(ex.with_children(expr, [_rewritten(child, change) for child in ex.children(expr)]))


def _as_count(node: Expr) -> Expr:
    """c_i, c_1 and c1 are counts."""
    if isinstance(node, ex.Symbol) and (match := re.fullmatch(r"c(?:_([a-z])|_?([0-9]{1,9}))", node.name)):
        return count(parse(match[1] or match[2]))
    return node


def _known_functions(formula: Any) -> Any:
    """Read a user's own c(i), c[i], V(n, j) and S(n, k, alpha, r) as ours."""
    import sympy
    from sympy.core.function import AppliedUndef

    from exactbnp.arithmetic.sympy_functions import GibbsV, StirlingS

    known = {("c", 1): sympy.Function("c"), ("V", 2): GibbsV, ("S", 4): StirlingS}

    def ours(node: Any) -> Any:
        name, args = (str(node.base), node.indices) if node.is_Indexed else (node.name, node.args)
        return known[name, len(args)](*args) if (name, len(args)) in known else node

    return formula.replace(lambda node: isinstance(node, AppliedUndef | sympy.Indexed), ours)


@dataclass(frozen=True)
class Written:
    """A formula and its hypotheses, with the user's sympy symbol for each name that has one."""

    expr: Expr
    hypotheses: tuple[str, ...]
    symbols: dict[str, Any]

    def renamed(self, names: Mapping[str, str]) -> "Written":
        return Written(
            ex.substitute(self.expr, {old: ex.Symbol(new) for old, new in names.items()}),
            tuple(NAME.sub(lambda word: names.get(word[0], word[0]), text) for text in self.hypotheses),
            {names.get(name, name): symbol for name, symbol in self.symbols.items()},
        )


def read(formula: Any, integers: tuple[str, ...], hypotheses: Any) -> Written:
    """From text, a sympy expression or a number."""
    is_text = isinstance(formula, str)
    statement = state(
        "0" if is_text else _known_functions(formula) if is_sympy(formula) else formula, "0", integers, hypotheses
    )
    expr = statement.claim.sides[0]
    if is_text:
        reader = _PaperReader(re.sub(r"\bc\[([^][]*)\]", r"c(\1)", formula), MAX_CHARACTERS)
        expr = reader.expression()
        reader.finish()
    return Written(_rewritten(expr, _as_count), statement.claim.hypotheses, statement.symbols)
