"""Formulas as papers write them: the prover's language, with c_i for the counts, and the coefficients C."""

import re
from dataclasses import replace
from typing import Any

from exactbnp.arithmetic.convert import is_sympy
from exactbnp.auditing.like_terms import collected
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, Reader, parse
from exactbnp.proof.statement import Statement, state


class _PaperReader(Reader):
    def function(self, name: str) -> Expr:
        if name != "C":
            return super().function(name)
        # C(n, k; alpha, gamma), as in Remark 2 of the note, takes the same arguments as S.
        n, k, alpha, gamma = ex.children(super().function("S"))
        return ex.multiply(ex.call("^", alpha, k), ex.call("S", n, k, alpha, collected(ex.negate(gamma))))


def _as_count(node: Expr) -> Expr:
    """c_i, c_1 and c1 are counts."""
    if isinstance(node, ex.Symbol) and (match := re.fullmatch(r"c(?:_([a-z])|_?([0-9]{1,9}))", node.name)):
        return ex.call("c", parse(match[1] or match[2]))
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


def read(formula: Any, integers: tuple[str, ...], hypotheses: Any) -> Statement:
    """From text, a sympy expression or a number. The formula is the left side of the claim."""
    if isinstance(formula, str):
        reader = _PaperReader(re.sub(r"\bc\[([^][]*)\]", r"c(\1)", formula), MAX_CHARACTERS)
        formula = reader.expression()
        reader.finish()
    statement = state(_known_functions(formula) if is_sympy(formula) else formula, "0", integers, hypotheses)
    expr = ex.rewrite(statement.claim.sides[0], _as_count)
    return replace(statement, claim=replace(statement.claim, lhs=show(expr)))
