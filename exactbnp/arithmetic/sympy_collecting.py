"""A symbolic mean or covariance as a paper would print it: like terms collected, and their coefficients factored.

Each step holds wherever the formula has a value, so none divides by anything that could be zero.
"""

from collections import defaultdict

import sympy
from flint import fmpq, fmpq_mpoly_ctx
from sympy import Expr

# Factoring is slow past this many different sums in one coefficient, as when a long product was written out.
_MOST_SUMS = 16
_MOST_TERMS = 200
_LONGEST_GAP = 12


def collected(formula: Expr) -> Expr:
    """The shortest of a few equal forms, or the formula itself if none is shorter."""
    if formula.has(sympy.Piecewise) or len(terms := _terms(formula)) > _MOST_TERMS:
        return formula
    coefficients: dict[Expr, list[Expr]] = defaultdict(list)
    for term in map(_with_quotients_cancelled, terms):
        rational, special = sympy.sift(sympy.Mul.make_args(term), _is_rational, binary=True)
        coefficients[sympy.Mul(*special)].append(sympy.Mul(*rational))
    whole = sympy.Add(*(_factored(sympy.Add(*parts)) * special for special, parts in coefficients.items()))
    # A common factor is taken out only if that leaves no fraction within a fraction.
    shared_denominator = len({sympy.denom(special) for special in coefficients}) == 1
    return min(formula, whole, sympy.factor_terms(whole, sign=False) if shared_denominator else whole, key=_length)


def _length(formula: Expr) -> int:
    return sum(1 for _ in sympy.preorder_traversal(formula))


def _is_rational(factor: Expr) -> bool:
    """Whether it is a rational function of the symbols and of the counts c(i)."""
    calls = factor.atoms(sympy.Function)
    if factor.has(sympy.Sum, sympy.Integral) or not all(isinstance(f, sympy.core.function.AppliedUndef) for f in calls):
        return False
    return all(power.exp.is_Integer for power in factor.atoms(sympy.Pow))


def _terms(formula: Expr) -> list[Expr]:
    """Multiplied out as far as the special factors, leaving the rational ones as they are."""
    if formula.is_Add and not _is_rational(formula):
        return [term for part in formula.args for term in _terms(part)]
    if isinstance(formula, sympy.binomial) and formula.args[1].is_Integer and formula.args[1] <= _LONGEST_GAP:
        return [sympy.expand_func(formula)]
    if isinstance(formula, sympy.Sum):
        outside, inside = collected(formula.function).as_independent(*formula.variables, as_Add=False)
        return [term * sympy.Sum(inside, *formula.limits) for term in _terms(outside)]
    factors = formula.args if formula.is_Mul else [formula.base] * 2 if formula.is_Pow and formula.exp == 2 else []
    products = [sympy.S.One if factors else formula]
    for factor in factors:
        products = [left * right for left in products for right in _terms(factor)]
        if len(products) > _MOST_TERMS:
            return [formula]
    return products


def _with_quotients_cancelled(term: Expr) -> Expr:
    """(x + s)_b / (x)_a is (x + a)_e / (x)_s, for whole s and e = s + b - a. Below the line x is always positive."""
    powers = {base: power for base, power in term.as_powers_dict().items() if isinstance(base, sympy.RisingFactorial)}
    for above, up in powers.items():
        for below, down in powers.items():
            (y, b), (x, a) = above.args, below.args
            gaps = s, e = sympy.expand(y - x), sympy.expand(y + b - x - a)
            if up > 0 > down and all(gap.is_Integer and 0 <= gap <= _LONGEST_GAP for gap in gaps):
                return _with_quotients_cancelled(term * below / above * sympy.rf(x + a, e) / sympy.rf(x, s))
    return term


def _factored(coefficient: Expr) -> Expr:
    if len(coefficient.atoms(sympy.Add)) > _MOST_SUMS:
        return coefficient
    factors = list(sympy.Mul.make_args(in_factors(coefficient)))
    # sympy prefers -(alpha - 1) to 1 - alpha.
    if factors[0].is_Number and factors[0] < 0:
        for place, part in enumerate(factors):
            if part.is_Add and any(term.could_extract_minus_sign() for term in part.args):
                factors[0], factors[place] = -factors[0], -part
                break
    return sympy.prod(reversed(factors))


def in_factors(formula: Expr) -> Expr:
    """As `sympy.factor`, by FLINT. sympy's own method draws random points, and now and then runs for many minutes."""
    parts = []
    for part in sympy.Mul.make_args(sympy.together(formula)):
        base, power = part.as_base_exp()
        parts += [x**power for x in _irreducible(base)] if base.is_Add and power.is_Integer else [part]
    numbers, others = sympy.sift(parts, lambda x: bool(x.is_Rational), binary=True)
    number, product = sympy.Mul(*numbers), sympy.Mul(*others)
    # sympy would multiply a number into a single sum.
    return (
        sympy.Mul(number, product, evaluate=False) if product.is_Add and abs(number) not in (0, 1) else number * product
    )


def _irreducible(total: Expr) -> list[Expr]:
    """Its factors as a polynomial in its symbols and in whatever else it holds."""
    ring, polynomial = sympy.sring(total, domain=sympy.QQ)
    if not ring.symbols or not polynomial:
        return [polynomial.as_expr()]
    context = fmpq_mpoly_ctx.get(("x", len(ring.symbols)), "lex")
    terms = {powers: fmpq(int(x.numerator), int(x.denominator)) for powers, x in polynomial.terms()}
    content, factors = context.from_dict(terms).factor()

    def number(x: fmpq) -> Expr:
        return sympy.Rational(int(x.p), int(x.q))

    polynomials = (({tuple(map(int, powers)): number(x) for powers, x in f.terms()}, times) for f, times in factors)
    return [number(content), *(ring.from_dict(each).as_expr() ** times for each, times in polynomials)]
