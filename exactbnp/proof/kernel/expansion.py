"""From a formula to regular terms, showing on the way that it is defined on the region. Trusted."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from math import factorial

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require, tick
from exactbnp.proof.kernel.expression import Call, Expr, Number, Symbol
from exactbnp.proof.kernel.parser import PRIMITIVES
from exactbnp.proof.kernel.rational import INDEX, INDICES, MAX_EXPONENT, TOO_LARGE, Rational
from exactbnp.proof.kernel.reduction import residue
from exactbnp.proof.kernel.region import Region, Unsettled, integer_form
from exactbnp.proof.kernel.terms import (
    MAX_TERMS,
    MAX_WRITTEN_OUT,
    Factor,
    Pieces,
    Span,
    Term,
    combine,
    inside,
    rising,
    stretches,
)
from exactbnp.proof.kernel.theory import Equation, Function, Guards, Theory

MAX_FACTORS = 500
MAX_POLYNOMIAL_LENGTH = 64


class Entangled(Stuck):
    """A sum stands inside a sum, or multiplies one. A proof must first give it a name or a value."""


def _add(parts: Iterable[Pieces]) -> Pieces:
    total: Pieces = {}
    for part in parts:
        for span, terms in part.items():
            total.setdefault(span, []).extend(terms)
    return {span: combine(terms) if len(terms) > 1 else terms for span, terms in total.items()}


def _multiply(left: Pieces, right: Pieces) -> Pieces:
    total: Pieces = {}
    for span, terms in left.items():
        for other_span, others in right.items():
            if span and other_span:
                raise Entangled("a product of sums could not be resolved")
            require(len(terms) * len(others) <= MAX_TERMS, "the formula expands to too many terms")
            products = [a.times(b) for a in terms for b in others]
            require(all(len(t.factors) <= MAX_FACTORS for t in products), "a term has too many factors")
            total.setdefault(span or other_span, []).extend(products)
    return {span: combine(terms) if len(terms) > 1 else terms for span, terms in total.items()}


@dataclass(frozen=True)
class Scope:
    """The values of the names, the points at which a formula is read, and how many sums it stands in."""

    values: Mapping[str, Rational]
    region: Region
    theory: Theory
    depth: int = 0

    def bind(self, names: Iterable[str], values: Iterable[Rational]) -> "Scope":
        """The scope of a function's own equations, which see nothing but its arguments."""
        return Scope(dict(zip(names, values, strict=True)), self.region, self.theory, max(self.depth, 1))

    def inside(self, span: Span) -> "Scope":
        return Scope(self.values, inside(self.region, span), self.theory, max(self.depth, 1))

    def _at(self, index: str, value: Rational) -> "Scope":
        return Scope({**self.values, index: value}, self.region, self.theory, self.depth)

    def _over(self, index: str, start: Rational, stop: Rational) -> "Scope":
        require(self.depth < len(INDICES), "sums are nested too deeply")
        symbol = start.ring.symbols[INDICES[self.depth]]
        region = self.region.where(symbol - start, stop - symbol - 1)
        return Scope({**self.values, index: symbol}, region, self.theory, self.depth + 1)

    def expand(self, expr: Expr) -> Pieces:
        """Every part is expanded, even beside a zero: zero times undefined is undefined."""
        tick()
        if isinstance(expr, ex.Ranged):
            return self._sum(expr) if isinstance(expr, ex.Sum) else self._product(expr)
        if not isinstance(expr, Call):
            return {None: [Term(self.rational(expr))]}
        if expr.head == "+":
            return _add(map(self.expand, expr.args))
        if expr.head == "*":
            return reduce(_multiply, map(self.expand, expr.args))
        if expr.head == "^":
            return self._power(expr.args[0], self.integer(expr.args[1]))
        args = tuple(map(self.rational, expr.args))
        if function := self.theory.functions.get(expr.head):
            return self._declared(function, args)
        require(expr.head in PRIMITIVES, "a mean, a chance or a statistic stands where a proof needs a plain formula")
        return {None: [self._primitive(expr.head, args)]}

    def require_defined(self, expr: Expr) -> None:
        """As `expand`, but it can enter a sum within a sum, and needs no signs for what is always defined."""
        args = ex.children(expr)
        if isinstance(expr, ex.Sum):
            start, stop = self.integer(expr.lower), self.integer(expr.upper) + 1
            require(self.region.decide(stop - start), "a sum has reversed limits")
            if not (inner := self._over(expr.index, start, stop)).region.is_empty:
                inner.require_defined(expr.body)
        elif ex.is_call(expr, "+", "*"):
            for arg in args:
                self.require_defined(arg)
        elif ex.is_call(expr, "^", "rf", "ff") and self.region.implies(self.integer(args[1])):
            self.require_defined(args[0])
        elif ex.is_call(expr, "binomial"):
            self.require_defined(args[0])
            self.integer(args[1])
        else:
            self.expand(expr)

    def rational(self, expr: Expr) -> Rational:
        if isinstance(expr, Symbol):
            if (value := self.values.get(expr.name)) is None:
                raise Stuck(f"the name {expr.name[:40]} is not in the claim")
            return value
        if isinstance(expr, Number):
            return self.region.ring.number(expr.value.numerator, expr.value.denominator)
        if isinstance(expr, Call) and expr.head in ("+", "*"):
            return reduce(Rational.__add__ if expr.head == "+" else Rational.__mul__, map(self.rational, expr.args))
        term = self._single(self.expand(expr))
        require(not term.factors, "an argument or the base of a power is not a rational function")
        return term.coefficient

    def integer(self, expr: Expr) -> Rational:
        value = self.rational(expr)
        integer_form(value)
        return value

    def _single(self, pieces: Pieces) -> Term:
        if set(pieces) - {None}:
            raise Entangled("a sum that is a divisor or an argument could not be resolved")
        terms = pieces.get(None) or [Term(self.region.ring.constant(0))]
        require(len(terms) == 1, "a sum of unlike terms is a divisor or an argument")
        return terms[0]

    def _inverse(self, term: Term) -> Term:
        require(self.region.is_nonzero(term.coefficient), "a denominator may be zero")
        for kind, args, exponent in term.factors:
            if function := self.theory.functions.get(kind):
                require(function.is_arbitrary, "a sequence in a denominator may be zero")
            elif kind == "gamma" and exponent < 0:
                require(self.region.is_regular(args[0]), "a denominator may be zero")
        return term.inverse()

    def _power(self, base: Expr, exponent: Rational) -> Pieces:
        if exponent.integer is None:
            return {None: [self._geometric(self.rational(base), exponent)]}
        pieces, count = self.expand(base), abs(exponent.integer)
        if exponent.integer < 0:
            pieces = {None: [self._inverse(self._single(pieces))]}
        if list(pieces) == [None] and len(pieces[None]) == 1:
            return {None: [pieces[None][0].to_the(count)]}
        product: Pieces = {None: [Term(exponent.ring.constant(1))]}
        for _ in range(count):
            tick()
            product = _multiply(product, pieces)
        return product

    def _geometric(self, base: Rational, exponent: Rational) -> Term:
        one = base.ring.constant(1)
        if not base:
            # 0^0 = 1 and 0^e = 0 for e > 0, as 1/Gamma(1 - e) has it.
            require(self.region.decide(exponent), "a negative power of zero")
            return Term(one, (Factor("gamma", (one - exponent,), -1),))
        require(self.region.is_nonzero(base), "the base of a power may be zero")
        return Term(one, (Factor("power", (base, exponent)),))

    def _stepped(self, base: Rational, length: Rational, step: Rational) -> Term:
        """base (base + step) ... (base + (length-1) step); a negative length divides, as in sympy."""
        count = length.integer
        if count is not None and abs(count) <= MAX_POLYNOMIAL_LENGTH:
            product = base.ring.constant(1)
            for i in range(min(count, 0), max(count, 0)):
                product *= base + step * i
            return Term(product) if count >= 0 else self._inverse(Term(product))
        if not step:
            return self._geometric(base, length)
        if step.integer == 1:
            return rising(base, length, self.region)
        return self._geometric(step, length).times(rising(base / step, length, self.region))

    def _primitive(self, head: str, args: tuple[Rational, ...]) -> Term:
        one, x = args[0].ring.constant(1), args[0] + 1 if head == "factorial" else args[0]
        if head == "floor":
            whole = x - x.ring.constant(x.num[(0,) * len(x.ring.names)]) + x.offset
            integer_form(whole)
            return Term(whole)
        if head in ("factorial", "gamma", "rgamma"):
            require(head == "rgamma" or self.region.is_regular(x), "a factorial may be infinite")
            return self._gamma(x, -1 if head == "rgamma" else 1)
        if head == "gamma2":
            return self._gamma2(*args)
        length = args[1]
        integer_form(length)
        if head == "binomial":
            if self.region.implies(-length - 1):
                return Term(one * 0)
            return self._stepped(x, length, -one).times(self._gamma(length + 1, -1))
        return self._stepped(x, length, args[2] if head == "grf" else one if head == "rf" else -one)

    def _gamma(self, x: Rational, exponent: int) -> Term:
        if x.integer is not None and x.integer > 0:
            require(x.integer <= MAX_EXPONENT, TOO_LARGE)
            return Term(x.ring.number(factorial(x.integer - 1), 1) ** exponent)
        return Term(x.ring.constant(1), (Factor("gamma", (x,), exponent),))

    def _gamma2(self, x: Rational, d: Rational) -> Term:
        """Gamma(x + sqrt(d)) Gamma(x - sqrt(d)). If d is no square, neither argument is an integer."""
        require(d.names.isdisjoint(d.ring.integers), "a quadratic factor of a product has integers in its discriminant")
        factors = (d.ring.symbols[INDEX] ** 2 - d).factors[1]
        require(
            [e for factor, e in factors if INDEX in factor.names] == [1], "the second argument of gamma2 is a square"
        )
        return Term(x.ring.constant(1), (Factor("gamma2", (x, d)),))

    def _meets(self, guards: Guards) -> bool:
        forms = list(map(self.integer, guards))
        if all(map(self.region.implies, forms)):
            return True
        return not self.region.where(*forms).is_empty and all(map(self.region.decide, forms))

    def applies(self, equation: Equation) -> bool:
        """In the equation's own scope: whether it holds at all points, or at none. Raises Unsettled otherwise."""
        return not any(map(self._meets, equation.earlier)) and self._meets(equation.guards)

    def instance(self, equation: Equation, args: tuple[Rational, ...]) -> list[Term] | None:
        """The equation's value at these arguments, if it applies and is defined on the whole region, with no sum."""
        if (equation, args) not in self.region.known:
            terms, scope = None, self.bind(equation.arguments, args)
            with suppress(Stuck):
                if all(map(self.region.implies, map(scope.integer, equation.guards))) and scope.applies(equation):
                    terms = scope.expand(equation.value).get(None, [])
            self.region.known[equation, args] = terms
        return self.region.known[equation, args]

    def _declared(self, function: Function, args: tuple[Rational, ...]) -> Pieces:
        """An abbreviation is written out. Any other value stays a factor, once it is seen to be defined."""
        key, ring = (function, args), self.region.ring
        if key not in self.region.known:
            scope = self.bind(function.arguments, args)
            for place in function.integer_places:
                integer_form(args[place])
            scope.require_defined(function.domain)
            if function.has_poles and function.is_recursive:
                free = [arg - arg.offset for i, arg in enumerate(args) if i not in function.integer_places]
                parameters = {ring.symbols[name] for name in ring.parameters}
                require(
                    len(parameters.intersection(free)) == len(free), "a sequence may have a pole at these arguments"
                )
            terms = [Term(ring.constant(1), (Factor(function.declaration.name, args),))]
            if function.cases and not function.is_recursive:
                case = next(filter(scope.applies, function.cases))
                if case.has_sum:
                    scope.require_defined(case.value)
                else:
                    terms = scope.expand(case.value).get(None, [])
            self.region.known[key] = terms
        return {None: list(self.region.known[key] or ())}

    def _product(self, expr: ex.Ranged) -> Pieces:
        """Of a rational function whose factors are at most quadratic in the index."""
        start, stop = self.integer(expr.lower), self.integer(expr.upper) + 1
        require(self.region.decide(stop - start), "a product has reversed limits")
        count, total = stop - start, Term(start.ring.constant(1))
        if count.integer is not None and count.integer <= MAX_POLYNOMIAL_LENGTH:
            parts = (self._at(expr.index, start + i).expand(expr.body) for i in range(count.integer))
            return reduce(_multiply, parts, {None: [total]})
        inner, index = self._over(expr.index, start, stop), INDICES[self.depth]
        if inner.region.is_empty:
            return {None: [total]}
        constant, factors = inner.rational(expr.body).factors
        for factor, exponent in [(start.ring.constant(constant), 1), *factors]:
            powers = {key[0]: value for key, value in factor.coefficients([index]).items()}
            require(max(powers, default=0) <= 2, "a product has a factor of degree above 2")
            c, b, a = (powers.get(degree, count * 0) for degree in range(3))
            if a:
                part = self._geometric(a, count)
                centre, d = b / (a * 2), (b * b - a * c * 4) / (a * a * 4)
                part = part.times(self._gamma2(centre + stop, d)).times(self._gamma2(centre + start, d).inverse())
            else:
                part = self._stepped(b * start + c, count, b)
            total = total.times((part if exponent > 0 else self._inverse(part)).to_the(abs(exponent)))
        return {None: [total]}

    def _sum(self, expr: ex.Sum) -> Pieces:
        start, stop = self.integer(expr.lower), self.integer(expr.upper) + 1
        if self.region.decide(stop - start):
            return self._stretch(expr, start, stop)
        # Reversed limits have a value only if the empty-sum and Karr conventions agree.
        skipped = self._stretch(expr, stop, start)
        require(not residue(stretches(skipped, self.region), self), "a sum has reversed limits")
        return {}

    def _stretch(self, expr: ex.Sum, start: Rational, stop: Rational) -> Pieces:
        """The sum from start to stop - 1, where start <= stop, cut where a sign in its body changes."""
        count = (stop - start).integer
        if count is not None and count <= MAX_WRITTEN_OUT:
            return _add(self._at(expr.index, start + i).expand(expr.body) for i in range(count))
        if self.depth:
            raise Entangled("a nested sum could not be resolved")
        inner, index = self._over(expr.index, start, stop), start.ring.symbols[INDEX]
        if inner.region.is_empty:
            return {}
        try:
            return {(start, stop): inner.expand(expr.body).get(None, [])}
        except Unsettled as sign:
            if INDEX not in sign.form.names:
                raise
            cut = index - sign.form if INDEX not in (index - sign.form).names else index + sign.form + 1
        if cut.names.intersection(INDICES) or not (self.region.decide(cut - start) and self.region.decide(stop - cut)):
            raise Stuck("a sign changes inside a sum, at a point that is not affine in the integers")
        return _add([self._stretch(expr, start, cut), self._stretch(expr, cut, stop)])
