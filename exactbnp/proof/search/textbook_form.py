"""Terms as a paper would print them: rising factorials and binomials in place of Gamma values."""

from collections.abc import Iterator
from itertools import combinations
from math import gcd

from flint import fmpq

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.region import Region, integer_form
from exactbnp.proof.kernel.terms import Factor, Term, normal
from exactbnp.proof.search.term_formulas import absorb, divides, factor_formula, formula_of, power

Arguments = tuple[Rational, ...]
_MAX_LOWERED = 3


def textbook_form(terms: list[Term], region: Region, index: str = INDEX) -> Expr:
    """Equal to the terms where the result is defined; the caller proves that."""
    ordered = sorted(terms, key=lambda term: term.coefficient.num.leading_coefficient() < 0)
    products = [_Product(term, region, index) for term in ordered]
    return ex.add(*(p.expr() for p in products if not any(x.form and region.implies(-x) for x in p.below)))


def _with_factorials(term: Term) -> Term:
    """Gauss's multiplication formula: the product of (1 + i/q)_n for 0 < i < q is (q+1)_qn / (q^qn (2)_n)."""
    ring = term.coefficient.ring
    for q in (4, 3, 2):
        bases = [ring.constant(fmpq(q + i, q)) for i in range(1, q)]
        for kind, (x, *_), _ in term.factors:
            n, exponents = x - bases[0], {f.args[0]: f.exponent for f in term.factors if f.kind == "gamma"}
            if kind != "gamma" or not n.form or not n.names:
                continue
            for sign in (1, -1):
                count = min(min(sign * exponents.get(n + b, 0), -sign * exponents.get(b, 0)) for b in bases)
                if count > 0:
                    parts = [(n * q + q + 1, 1), (ring.constant(q + 1), -1), (n + 2, -1)]
                    parts += [(n + b, -1) for b in bases] + [(b, 1) for b in bases]
                    factors = [Factor("gamma", (y,), e * sign * count) for y, e in parts]
                    factors.append(Factor("power", (ring.constant(q), n * -q), sign * count))
                    term = normal(Term(term.coefficient, (*term.factors, *factors)))
    return term


def _pairs(above: list[Arguments], below: list[Arguments]) -> Iterator[tuple[Arguments, Arguments]]:
    """Values of gamma2 whose arguments differ by an integer."""
    for high in above:
        if low := next((low for low in below if low[1] == high[1] and (high[0] - low[0]).form), None):
            below.remove(low)
            yield high, low


class _Product:
    def __init__(self, term: Term, region: Region, index: str) -> None:
        term = absorb(_with_factorials(term))
        self.region, self.index = region, index
        self.above = [f.args[0] for f in term.factors if f.kind == "gamma" and f.exponent > 0]
        self.below = [f.args[0] for f in term.factors if f.kind == "gamma" and f.exponent < 0]
        self.rest = Term(term.coefficient, tuple(f for f in term.factors if f.kind != "gamma"))
        self.parts: dict[Expr, int] = {}

    def _put(self, exponent: int, head: str, *args: Rational) -> None:
        part = ex.call(head, *(formula_of(arg, self.index) for arg in args))
        self.parts[part] = self.parts.get(part, 0) + exponent

    def _rising(self) -> bool:
        """Turn one pair Gamma(x + n) / Gamma(x), where x is not an integer, into a rising factorial."""
        pairs = [(a, b) for a in self.above for b in self.below if not a.form and (a - b).form]
        if not pairs:
            return False
        # Those with a step go first, since they change what is left for the others to cancel.
        a, b = min(pairs, key=lambda pair: (pair[0].den.is_one(), self._awkwardness(pair[0] - pair[1])))
        self.above.remove(a)
        self.below.remove(b)
        sign = 1 if self._slant(a - b) >= self._slant(b - a) else -1
        base, length = (b, a - b) if sign > 0 else (a, b - a)
        step = base.ring.polynomial(base.den)
        if step.names:
            self._put(sign, "grf", base * step, length, step)
            self.rest = self.rest.times(Term(step**0, (Factor("power", (step, length), -sign),)))
        elif length + 1 in (self.below if sign > 0 else self.above) and self._takes_sign(length):
            self._falling(sign, -base, length)
        elif length.names.isdisjoint((base + length).names) and length.names:
            self._falling(sign, base + length - 1, length)
        elif sign > 0 and self._has_pole_at(base) and self.region.implies(length - 1):
            self.rest = self.rest.times(Term(base))
            self._put(sign, "rf", base + 1, length - 1)
        else:
            self._put(sign, "rf", base, length)
        return True

    def _has_pole_at(self, zero: Rational) -> bool:
        return divides(zero, zero.ring.polynomial(normal(self.rest).coefficient.den))

    def _takes_sign(self, length: Rational) -> bool:
        """Multiply by (-1)^length if that cancels an alternating sign."""
        one = length.ring.constant(1)
        signed = normal(self.rest.times(Term(one, (Factor("power", (-one, length)),))))
        if cancels := len(signed.factors) < len(normal(self.rest).factors):
            self.rest = signed
        return cancels

    def _falling(self, sign: int, top: Rational, length: Rational) -> None:
        others = self.below if sign > 0 else self.above
        self._put(sign, "binomial" if length + 1 in others else "ff", top, length)
        if length + 1 in others:
            others.remove(length + 1)

    def _slant(self, length: Rational) -> tuple[float, int]:
        return self.region.minimum(length), sum(length.form[:-1]) if length.form else 0

    def _awkwardness(self, length: Rational) -> tuple[bool, int]:
        return not (self.region.implies(length) or self.region.implies(-length)), len(length.names)

    def _binomial(self, tops: list[Rational], bottoms: list[Rational], sign: int) -> bool:
        for a in tops:
            for b, c in combinations(bottoms, 2):
                gap = (b + c - a - 1).integer
                if a.form and b.form and gap is not None and abs(gap) <= 1:
                    tops.remove(a)
                    bottoms.remove(b)
                    bottoms.remove(c)
                    self.rest = self.rest.times(Term(a.rising(gap) ** -sign))
                    self._put(sign, "binomial", b + c - 2, min(b, c, key=lambda x: len(x.names)) - 1)
                    return True
        return False

    def _without_quadratics(self) -> Term:
        """The rest, once each quotient of two values of gamma2 is a product."""
        above, below = (
            [f.args for f in self.rest.factors if f.kind == "gamma2" for _ in range(f.exponent * sign)]
            for sign in (1, -1)
        )
        rest = self.rest
        for (high, d), (low, _) in _pairs(above, below):
            sign = 1 if self._slant(high - low) >= self._slant(low - high) else -1
            stop, start = (high, low) if sign > 0 else (low, high)
            # The product starts as low as it can, so that it is defined at the smallest integers.
            start += min(int(max(self.region.minimum(stop - start), -_MAX_LOWERED)), 0)
            i = ex.fresh_name("i", set(d.ring.names))
            centre = start - start.offset
            factor = (d.ring.symbols[INDEX] + centre) ** 2 - d
            part = ex.Product(
                formula_of(factor, i), i, *(formula_of(x - centre, self.index) for x in (start, stop - 1))
            )
            self.parts[part] = self.parts.get(part, 0) + sign
            rest = rest.times(Term(d**0, (Factor("gamma2", (stop, d), -sign), Factor("gamma2", (start, d), sign))))
        return rest

    def expr(self) -> Expr:
        while self._rising() or self._binomial(self.above, self.below, 1) or self._binomial(self.below, self.above, -1):
            pass
        for x in self.below:
            top = next((a for a in self.above if a.form), None)
            if not x.form:
                self._put(-1, "gamma", x)
            elif self.region.implies(x - 1):
                self._put(-1, "factorial", x - 1)
            elif top is not None:
                self.above.remove(top)
                self._put(1, "ff", top - 1, top - x)
            else:
                self._put(1, "rgamma", x)
        for x in self.above:
            self._put(1, "factorial", x - 1) if x.form else self._put(1, "gamma", x)
        rest = normal(self._without_quadratics())
        coefficient, factors = rest.coefficient, []
        for factor in rest.factors:
            if factor.kind == "power":
                coefficient, factor = _whole_power(coefficient, *factor.args)
            factors.append(factor_formula(factor, self.index))
        return ex.multiply(formula_of(coefficient, self.index), *factors, *map(power, self.parts, self.parts.values()))


def _whole_power(coefficient: Rational, base: Rational, exponent: Rational) -> tuple[Rational, Factor]:
    """x^(m+1) for x x^m, and 4^m for 2^(2m)."""
    if base.names:
        count = dict(coefficient.factors[1]).get(base, 0)
        return coefficient * base**-count, Factor("power", (base, exponent + count))
    shared = gcd(*integer_form(exponent))
    return coefficient, Factor("power", (base**shared, exponent / base.ring.constant(shared)))
