"""From a formula to regular terms, showing on the way that it is defined on the region. Trusted."""

from dataclasses import dataclass, replace

from flint import fmpq

from exactbnp.proof.kernel.budget import Stuck, require, tick
from exactbnp.proof.kernel.expression import ABSTRACT, Call, Expr, Number, Sum, Symbol
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region, Unsettled, integer_form
from exactbnp.proof.kernel.terms import (
    INDEX,
    MAX_WRITTEN_OUT,
    Factor,
    Pieces,
    Term,
    combine,
    inside,
    residue,
    rising,
    stretches,
)

MAX_TERMS = 5000
MAX_FACTORS = 500
MAX_POLYNOMIAL_LENGTH = 64


def _add(parts: list[Pieces]) -> Pieces:
    total: Pieces = {}
    for part in parts:
        for span, terms in part.items():
            total.setdefault(span, []).extend(terms)
    return {span: combine(terms) if len(terms) > 1 else terms for span, terms in total.items()}


def _multiply(left: Pieces, right: Pieces) -> Pieces:
    if len(left) == len(right) == len(left.get(None, ())) == len(right.get(None, ())) == 1:
        product = left[None][0].times(right[None][0])
        if len(product.factors) <= MAX_FACTORS:
            return {None: [product]}
    parts: list[Pieces] = []
    for span, terms in left.items():
        for other_span, others in right.items():
            require(not (span and other_span), "a product of sums is outside the supported class")
            require(len(terms) * len(others) <= MAX_TERMS, "the formula expands to too many terms")
            products = [a.times(b) for a in terms for b in others]
            require(all(len(t.factors) <= MAX_FACTORS for t in products), "a term has too many factors")
            parts.append({span or other_span: products})
    return _add(parts)


@dataclass(frozen=True)
class Scope:
    """The values of the names, and the points at which the formula is read."""

    values: dict[str, Rational]
    region: Region
    in_sum: bool = False

    def expand(self, expr: Expr) -> Pieces:
        """Every part is expanded, even beside a zero: zero times undefined is undefined."""
        tick()
        if isinstance(expr, Sum):
            return self._sum(expr)
        if not isinstance(expr, Call):
            return {None: [Term(self.rational(expr))]}
        if expr.head == "+":
            return _add([self.expand(arg) for arg in expr.args])
        if expr.head == "*":
            product = self.expand(expr.args[0])
            for arg in expr.args[1:]:
                product = _multiply(product, self.expand(arg))
            return product
        if expr.head == "^":
            return self._power(expr.args[0], self.integer(expr.args[1]))
        return {None: [self._function(expr)]}

    def rational(self, expr: Expr) -> Rational:
        ring = self.region.ring
        if isinstance(expr, Number):
            return ring.constant(fmpq(expr.value.numerator, expr.value.denominator))
        if isinstance(expr, Symbol):
            require(expr.name in self.values, f"the name {expr.name[:40]} is not in the claim")
            return self.values[expr.name]
        if isinstance(expr, Call) and expr.head in "+*":
            value = self.rational(expr.args[0])
            for arg in map(self.rational, expr.args[1:]):
                value = value + arg if expr.head == "+" else value * arg
            return value
        term = self._single(self.expand(expr))
        require(not term.factors, "an argument or the base of a power is not a rational function")
        return term.coefficient

    def integer(self, expr: Expr) -> Rational:
        value = self.rational(expr)
        integer_form(value)
        return value

    def _single(self, pieces: Pieces) -> Term:
        terms = pieces.get(None) or [Term(self.region.ring.constant(0))]
        require(set(pieces) <= {None} and len(terms) == 1, "a sum of unlike terms is a divisor or an argument")
        return terms[0]

    def _inverse(self, term: Term) -> Term:
        require(self.region.is_nonzero(term.coefficient), "a denominator may be zero")
        for kind, args, exponent in term.factors:
            require(kind != "S", "a Stirling number in a denominator may be zero")
            if kind == "gamma" and exponent < 0:
                require(self.region.is_regular(args[0]), "a denominator may be zero")
        return Term(term.coefficient**-1, tuple(Factor(kind, args, -e) for kind, args, e in term.factors))

    def _power(self, base: Expr, exponent: Rational) -> Pieces:
        if exponent.integer is None:
            return {None: [self._geometric(self.rational(base), exponent)]}
        pieces, count = self.expand(base), abs(exponent.integer)
        if exponent.integer < 0:
            pieces = {None: [self._inverse(self._single(pieces))]}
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

    def _function(self, expr: Call) -> Term:
        one, args = self.region.ring.constant(1), tuple(map(self.rational, expr.args))
        x = args[0] + 1 if expr.head == "factorial" else args[0]
        if expr.head in ABSTRACT:
            return Term(one, (Factor(expr.head, args),))
        if expr.head == "floor":
            whole = x - x.ring.constant(x.num[(0,) * len(x.ring.names)]) + x.offset
            integer_form(whole)
            return Term(whole)
        if expr.head in ("factorial", "gamma", "rgamma"):
            require(expr.head == "rgamma" or self.region.is_regular(x), "a factorial may be infinite")
            return self._gamma(x, -1 if expr.head == "rgamma" else 1)
        length = args[1]
        integer_form(length)
        if expr.head == "S":
            integer_form(x)
            return Term(one, (Factor("S", args),))
        if expr.head == "binomial":
            if self.region.implies(-length - 1):
                return Term(one * 0)
            return self._stepped(x, length, -one).times(self._gamma(length + 1, -1))
        return self._stepped(x, length, args[2] if expr.head == "grf" else one if expr.head == "rf" else -one)

    def _gamma(self, x: Rational, exponent: int) -> Term:
        one = x.ring.constant(1)
        if x.integer is not None and x.integer > 0:
            return Term(one.rising(x.integer - 1) ** exponent)
        return Term(one, (Factor("gamma", (x,), exponent),))

    def _sum(self, expr: Sum) -> Pieces:
        start, stop = self.integer(expr.lower), self.integer(expr.upper) + 1
        if self.region.decide(stop - start):
            return self._stretch(expr, start, stop)
        # Reversed limits have a value only if the empty-sum and Karr conventions agree.
        skipped = stretches(self._stretch(expr, stop, start), self.region)
        require(not residue(skipped, self.region), "a sum has reversed limits")
        return {}

    def _stretch(self, expr: Sum, start: Rational, stop: Rational) -> Pieces:
        """The sum from start to stop - 1, where start <= stop, cut where a sign in its body changes."""
        count = (stop - start).integer
        if count is not None and count <= MAX_WRITTEN_OUT:
            scopes = (replace(self, values={**self.values, expr.index: start + i}) for i in range(count))
            return _add([scope.expand(expr.body) for scope in scopes])
        require(not self.in_sum, "a nested sum is outside the supported class")
        index, region = start.ring.symbols[INDEX], inside(self.region, (start, stop))
        if region.is_empty:
            return {}
        try:
            body = Scope({**self.values, expr.index: index}, region, in_sum=True).expand(expr.body)
        except Unsettled as sign:
            if INDEX not in sign.form.names:
                raise
            cut = index - sign.form if INDEX not in (index - sign.form).names else index + sign.form + 1
        else:
            return {(start, stop): body.get(None, [])}
        if INDEX in cut.names or not (self.region.decide(cut - start) and self.region.decide(stop - cut)):
            raise Stuck("a sign changes inside a sum, at a point that is not affine in the integers")
        return _add([self._stretch(expr, start, cut), self._stretch(expr, cut, stop)])
