"""Formulas as sums of like terms, so that an edited limit reads m - k and not m - k + 1 - 1."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import reduce
from operator import and_

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr, is_call

ZERO, ONE = ex.number(0), ex.number(1)


def is_polynomial(expr: Expr) -> bool:
    return all(isinstance(node, ex.Number | ex.Symbol) or is_call(node, "+", "*") for node in ex.walk(expr))


def terms(expr: Expr) -> dict[Expr, Fraction]:
    """The nonzero multiple of each term. The constant is the multiple of ONE."""
    if isinstance(expr, ex.Number):
        return {ONE: expr.value} if expr.value else {}
    if is_call(expr, "+"):
        total: dict[Expr, Fraction] = defaultdict(Fraction)
        for part in ex.children(expr):
            for term, multiple in terms(part).items():
                total[term] += multiple
        return {term: multiple for term, multiple in total.items() if multiple}
    if is_call(expr, "^") and (parts := ex.children(expr))[1] == ex.number(-1):
        if isinstance(parts[0], ex.Number) and parts[0].value:
            return {ONE: 1 / parts[0].value}
    elif is_call(expr, "*"):
        scale, others = Fraction(1), []
        for factor in ex.children(expr):
            if (found := terms(factor)).keys() <= {ONE}:
                scale *= found.get(ONE, 0)
            else:
                others.append(factor)
        inner = terms(others[0]) if len(others) == 1 else {ex.multiply(*others): Fraction(1)}
        return {term: scale * multiple for term, multiple in inner.items() if scale}
    return {expr: Fraction(1)}


def collected(*parts: Expr) -> Expr:
    """The sum of the parts, with its constant last unless it is the only positive term."""
    found = terms(ex.add(*parts))
    constant = found.pop(ONE, Fraction(0))
    listed = [ex.multiply(ex.number(multiple), term) for term, multiple in found.items()]
    leads = constant > 0 and all(multiple < 0 for multiple in found.values())
    return ex.add(ex.number(constant), *listed) if leads else ex.add(*listed, ex.number(constant))


def factored(expr: Expr) -> Expr:
    """Collected, with the factors that all its terms share taken out, and sums over one range joined."""
    found = terms(expr)
    sums = [term for term in found if isinstance(term, ex.Sum)]
    if len(sums) == len(found) > 1 and len({(each.index, each.lower, each.upper) for each in sums}) == 1:
        bodies = (ex.multiply(ex.number(found[each]), each.body) for each in sums)
        return ex.replaced(sums[0], [0], factored(ex.add(*bodies)))
    factors = {term: Counter(ex.children(term) if is_call(term, "*") else [term]) for term in found}
    if len(found) < 2 or not (shared := reduce(and_, factors.values())):
        return collected(expr)
    rest = (ex.multiply(ex.number(found[term]), *(own - shared).elements()) for term, own in factors.items())
    return ex.multiply(*shared.elements(), factored(ex.add(*rest)))


def substituted(expr: Expr, values: dict[str, Expr]) -> Expr:
    """`expression.substitute`, with like terms collected in each polynomial."""
    return ex.rewrite(
        ex.substitute(expr, values),
        lambda node: collected(node) if is_call(node, "+", "*") and is_polynomial(node) else None,
    )
