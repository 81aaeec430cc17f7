"""Rational functions over Q in lowest terms, with guards on their size. Trusted."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from math import comb, lcm
from typing import Any, TypeVar, cast

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from exactbnp.proof.kernel.budget import require, tick

MAX_DEGREE = 400
# Sizes count the characters of a polynomial written out.
MAX_PRODUCT_SIZE = 200_000_000
MAX_GCD_PAIRS = 50_000_000
MAX_TOTAL_SIZE = 100_000_000
_OVERHEAD = 200
MAX_EXPONENT = 100_000
MAX_FACTORED_MONOMIALS = 20_000
TOO_LARGE = "a polynomial in the proof is past the size limit"

# The indices of a sum, of a sum within it, and so on. The parser cannot produce these names.
INDICES = ("#", "#1", "#2", "#3")
INDEX = INDICES[0]
MAX_NAMES = 100

# Integer coefficients of the integer variables, then the constant.
Form = tuple[int, ...]
_Method = TypeVar("_Method", bound=Callable[..., Any])


def remembered(method: _Method) -> _Method:
    """Keep the results of a pure method on its object, so that they go when the claim does."""
    name = f"_{method.__name__}_results"

    def recall(self: Any, *args: Any) -> Any:
        results = self.__dict__.get(name)
        if results is None:
            results = self.__dict__[name] = {}
        result = results.get(args)
        if result is None:
            result = results[args] = method(self, *args)
        return result

    return cast(_Method, recall)


def _product(first: fmpq_mpoly, second: fmpq_mpoly, width: int) -> fmpq_mpoly:
    """Refuse, before it is formed, one that could fill the memory or run for seconds. A term has `width` characters."""
    tick()
    require(len(first) * len(second) * width <= MAX_PRODUCT_SIZE, TOO_LARGE)
    return first * second


def _gcd(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    tick()
    require(len(first) * len(second) <= MAX_GCD_PAIRS, TOO_LARGE)
    return first.gcd(second)


class Ring:
    """Rational functions of some integer `variables`, of the indices, and of `parameters`."""

    def __init__(self, variables: tuple[str, ...], parameters: tuple[str, ...], first: "Ring | None" = None) -> None:
        self.variables, self.parameters, self.integers = variables, parameters, (*INDICES, *variables)
        self.names = (*self.integers, *parameters)
        require(len(self.names) <= MAX_NAMES, "the proof has too many names")
        # The rings of one proof share its limit on size.
        self._first: Ring = first or self
        self._relatives = {(variables, parameters): self}
        self.context = fmpq_mpoly_ctx.get(("x", len(self.names)), "lex")
        self.unit = self.context.constant(1)
        self._size = 0
        self._values: dict[str, Rational] = {}
        self.symbols = dict(zip(self.names, map(self.polynomial, self.context.gens()), strict=True))

    def relative(self, variables: tuple[str, ...], parameters: tuple[str, ...]) -> "Ring":
        """The ring of other names in the same proof."""
        rings = self._first._relatives
        if (variables, parameters) not in rings:
            rings[variables, parameters] = Ring(variables, parameters, self._first)
        return rings[variables, parameters]

    def fraction(self, num: fmpq_mpoly, den: fmpq_mpoly) -> "Rational":
        """The one object for num/den, which must be coprime with den monic."""
        text = num.str() if den.is_one() else f"{num}|{den}"
        if text not in self._values:
            self._first._size += len(text) + _OVERHEAD
            require(self._first._size <= MAX_TOTAL_SIZE, TOO_LARGE)
            require(max(num.total_degree(), den.total_degree()) <= MAX_DEGREE, TOO_LARGE)
            self._values[text] = Rational(self, num, den, len(text))
        return self._values[text]

    def polynomial(self, value: fmpq_mpoly) -> "Rational":
        return self.fraction(value, self.unit)

    @remembered
    def constant(self, value: int | fmpq) -> "Rational":
        return self.polynomial(self.context.constant(value))

    @remembered
    def number(self, numerator: int, denominator: int) -> "Rational":
        return self.constant(fmpq(numerator, denominator))

    def affine(self, other: "Ring", form: Form, values: Mapping[str, "Rational"]) -> "Rational":
        """A form in the integers of another ring, at these values of them."""
        terms = (values[name] * c for name, c in zip(other.integers, form, strict=False) if c)
        return sum(terms, self.constant(form[-1]))

    @remembered
    def from_form(self, form: Form) -> "Rational":
        terms = (c * gen for c, gen in zip(form[:-1], self.context.gens(), strict=False))
        return self.polynomial(sum(terms, self.unit * form[-1]))


class Rational:
    """num/den in lowest terms. A ring makes one object for each value, so equality is identity."""

    def __init__(self, ring: Ring, num: fmpq_mpoly, den: fmpq_mpoly, size: int) -> None:
        self.ring, self.num, self.den = ring, num, den
        self.size, self.monomials = size, max(len(num) + len(den) - 1, 1)
        self.width = size // self.monomials

    def __bool__(self) -> bool:
        return not self.num.is_zero()

    @remembered
    def __neg__(self) -> "Rational":
        return self.ring.fraction(-self.num, self.den)

    @remembered
    def __add__(self, other: "Rational | int") -> "Rational":
        if isinstance(other, int):
            return self.ring.fraction(self.num + self.den * other, self.den)
        if self.den.is_one() and other.den.is_one():
            return self.ring.polynomial(self.num + other.num)
        shared, width = _gcd(self.den, other.den), self.width + other.width
        left, right = self.den / shared, other.den / shared
        num = _product(self.num, right, width) + _product(other.num, left, width)
        if num.is_zero():
            return self.ring.constant(0)
        common = _gcd(num, shared)
        return self.ring.fraction(num / common, _product(left, other.den / common, width))

    @remembered
    def __sub__(self, other: "Rational | int") -> "Rational":
        return self + -other

    @remembered
    def __mul__(self, other: "Rational | int") -> "Rational":
        if isinstance(other, int):
            other = self.ring.constant(other)
        width = self.width + other.width
        if self.den.is_one() and other.den.is_one():
            return self.ring.polynomial(_product(self.num, other.num, width))
        first, second = _gcd(self.num, other.den), _gcd(other.num, self.den)
        num = _product(self.num / first, other.num / second, width)
        return self.ring.fraction(num, _product(self.den / second, other.den / first, width))

    def __truediv__(self, other: "Rational") -> "Rational":
        return self * other**-1

    @remembered
    def __pow__(self, exponent: int) -> "Rational":
        if exponent < 0:
            require(bool(self), "division by zero")
            lead = self.num.leading_coefficient()
            return self.ring.fraction(self.den / lead, self.num / lead) ** -exponent
        if exponent <= 1:
            return self if exponent else self.ring.constant(1)
        require(exponent <= MAX_EXPONENT, TOO_LARGE)
        root = self ** (exponent // 2)
        return root * root * self if exponent % 2 else root * root

    def rising(self, length: int) -> "Rational":
        """x (x+1) ... (x+length-1); for a negative length, 1 / ((x-1) ... (x+length))."""
        if length < 0:
            return (self + length).rising(-length) ** -1
        product = self if length else self.ring.constant(1)
        for i in range(1, length):
            product *= self + i
        return product

    @cached_property
    def names(self) -> frozenset[str]:
        degrees = zip(self.ring.names, self.num.degrees(), self.den.degrees(), strict=True)
        return frozenset(name for name, above, below in degrees if above > 0 or below > 0)

    def substitute(self, values: Mapping[str, "Rational"]) -> "Rational":
        """Put polynomials in place of names, all at once."""
        if self.names.isdisjoint(values):
            return self
        return self._composed(*map(values.get, self.ring.names, self.ring.symbols.values()))

    @remembered
    def _composed(self, *values: "Rational") -> "Rational":
        ring, images = self.ring, [value.num for value in values]
        tick()
        for part in (self.num, self.den):
            count, width = len(part), self.width
            for value, degree in zip(values, map(int, part.degrees()), strict=True):
                if degree > 0 and value:
                    count *= comb(degree + value.monomials - 1, degree)
                    width += degree * (value.size - 2)
            require(count * width <= 2 * MAX_PRODUCT_SIZE, TOO_LARGE)
        num = ring.polynomial(self.num.compose(*images))
        return num if self.den.is_one() else num / ring.polynomial(self.den.compose(*images))

    @cached_property
    def affine(self) -> tuple[Form, int] | None:
        """(form, scale) with self = form/scale and scale > 0, if self is affine in the integers alone."""
        count = len(self.ring.integers)
        if not self.den.is_one() or self.num.total_degree() > 1:
            return None
        row, scale = list[int | fmpq]([0] * (count + 1)), 1
        for monomial, coefficient in self.num.terms():
            if any(monomial[count:]):
                return None
            row[monomial.index(1) if any(monomial) else count] = coefficient
            scale = lcm(scale, int(coefficient.q))
        return tuple([int(c * scale) for c in row]), scale

    @cached_property
    def form(self) -> Form | None:
        """The coefficients, if self is affine with integer coefficients and so always an integer."""
        return self.affine[0] if self.affine and self.affine[1] == 1 else None

    @cached_property
    def integer(self) -> int | None:
        return self.form[-1] if self.form and not any(self.form[:-1]) else None

    @cached_property
    def offset(self) -> int:
        """An integer that grows by 1 when 1 is added, so self - offset names the class modulo Z."""
        return int(self.num[self.den.monomial(0)].floor())

    @cached_property
    def factors(self) -> tuple[fmpq, list[tuple["Rational", int]]]:
        """A constant, and irreducible polynomials with their exponents (negative in the denominator)."""
        constant, found = fmpq(1), []
        for part, sign in ((self.num, 1), (self.den, -1)):
            require(len(part) <= MAX_FACTORED_MONOMIALS, TOO_LARGE)
            content, irreducibles = part.factor()
            constant *= content**sign
            found += [(self.ring.polynomial(p), sign * int(e)) for p, e in irreducibles]
        return constant, found

    def coefficients(self, names: Iterable[str]) -> dict[tuple[int, ...], "Rational"]:
        """The numerator as a polynomial in `names`: exponents -> coefficient."""
        places = [self.ring.names.index(name) for name in names]
        groups: dict[tuple[int, ...], dict[tuple[int, ...], fmpq]] = {}
        for monomial, coefficient in self.num.terms():
            rest = tuple(0 if i in places else e for i, e in enumerate(monomial))
            groups.setdefault(tuple(int(monomial[i]) for i in places), {})[rest] = coefficient
        return {key: self.ring.polynomial(self.ring.context.from_dict(g)) for key, g in groups.items()}
