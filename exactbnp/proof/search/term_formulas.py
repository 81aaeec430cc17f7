"""From the checker's terms back to formulas."""

from collections.abc import Mapping
from fractions import Fraction

from flint import fmpq

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import tick
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.rational import INDEX, MAX_FACTORED_MONOMIALS, Rational
from exactbnp.proof.kernel.terms import Factor, Term


def _number(value: fmpq) -> Expr:
    return ex.number(Fraction(int(value.p), int(value.q)))


def power(base: Expr, exponent: int) -> Expr:
    return base if exponent == 1 else ex.call("^", base, ex.number(exponent))


def _polynomial(value: Rational, names: Mapping[str, str]) -> Expr:
    symbols = [ex.Symbol(names.get(name, name)) for name in value.ring.names]
    monomials = sorted(value.num.terms(), key=lambda term: (not any(term[0]), term[1] < 0))
    if len(monomials) > 1 and monomials[0][1] < 0 < monomials[-1][1]:
        monomials.insert(0, monomials.pop())
    return ex.add(
        *(
            ex.multiply(_number(c), *(power(s, int(e)) for s, e in zip(symbols, exponents, strict=True) if e))
            for exponents, c in monomials
        )
    )


def formula_of(value: Rational, index: str = INDEX) -> Expr:
    """Factored, unless it is affine."""
    names = {INDEX: index}
    if value.den.is_one() and (value.num.total_degree() <= 1 or len(value.num) > MAX_FACTORED_MONOMIALS):
        return _polynomial(value, names)
    constant, factors = value.factors[0], list(value.factors[1])
    for i, (p, e) in enumerate(factors):
        if sum(1 if c > 0 else -1 for c in p.num.coeffs()) < 0:
            constant, factors[i] = constant * (-1) ** abs(e), (-p, e)
    return ex.multiply(_number(constant), *(power(_polynomial(p, names), e) for p, e in factors))


def divides(factor: Rational, polynomial: Rational) -> bool:
    return not factor.num.is_constant() and (polynomial.num % factor.num).is_zero()


def absorb(term: Term) -> Term:
    """Move linear factors into the Gamma values, which removes the poles that the normal form put in."""
    coefficient, ring = term.coefficient, term.coefficient.ring
    factors = [factor for factor in term.factors if factor.kind != "gamma"]
    for _, (x,), exponent in (factor for factor in term.factors if factor.kind == "gamma"):
        sign, start = 1 if exponent > 0 else -1, x
        for _ in range(abs(exponent)):
            x = start
            while coefficient:
                tick()
                same, other = map(ring.polynomial, (coefficient.num, coefficient.den)[::sign])
                if divides(x, same):
                    coefficient, x = coefficient * x**-sign, x + 1
                elif divides(x - 1, other):
                    coefficient, x = coefficient * (x - 1) ** sign, x - 1
                else:
                    break
            factors.append(Factor("gamma", (x,), sign))
    return Term(coefficient, tuple(factors))


def _abbreviated(kind: str, args: tuple[Rational, ...]) -> tuple[str, tuple[Rational, ...]]:
    """The usual name of a special case."""
    integers = [arg.integer for arg in args]
    if kind == "hsu_shiue" and integers[2] == -1:
        return "S", (*args[:2], -args[3], args[4])
    if kind == "hsu_shiue" and integers[2:] == [0, 1, 0]:
        return "stirling2", args[:2]
    if kind == "polygamma" and integers[0] == 0:
        return "digamma", args[1:]
    return "^" if kind == "power" else kind, args


def factor_formula(factor: Factor, index: str = INDEX) -> Expr:
    kind, args, exponent = factor
    if kind == "gamma" and exponent < 0:
        kind, exponent = "rgamma", -exponent
    kind, args = _abbreviated(kind, args)
    return power(ex.call(kind, *(formula_of(arg, index) for arg in args)), exponent)


def term_formula(term: Term, index: str = INDEX) -> Expr:
    term = absorb(term)
    return ex.multiply(formula_of(term.coefficient, index), *(factor_formula(f, index) for f in term.factors))


def terms_formula(terms: list[Term], index: str = INDEX) -> Expr:
    return ex.add(*(term_formula(term, index) for term in terms))


def text_of(value: Rational) -> str:
    return show(formula_of(value))
