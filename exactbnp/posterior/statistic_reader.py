"""From a statistic as text or in sympy to a polynomial in sums over the species. Nothing is executed."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from math import factorial
from operator import mul
from typing import Any, NoReturn

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.convert import any_symbols, count, describe, exact_fraction, is_sympy, parameter, size
from exactbnp.arithmetic.protocol import Scalar, Statistic
from exactbnp.errors import InputError, LimitError
from exactbnp.formulas.statistic import INDEXED, MAX_DEGREE, MAX_MONOMIALS, NAMED, SHANNON, Polynomial, SpeciesSum
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, Reader

WHAT_WORKS = (
    "a statistic is a polynomial in the counts K, L, R, M(k), Old(k) and New(k), and the masses D(k) and PowerSum(q), "
    "such as K*M(1) - New(2)^2; a mean may add a multiple of Shannon"
)
_STEPS = {"rf": 1, "ff": -1, "binomial": -1}


class StatisticReader(Reader):
    def function(self, name: str) -> Expr:
        if name in _STEPS:
            return super().function(name)
        if name not in INDEXED:
            self.fail(f"{WHAT_WORKS}; it cannot have the function '{name[:40]}'", self.at - 2)
        index = self.expression()
        self.expect(")")
        return ex.call(name, index)


@lru_cache(maxsize=256)
def parse_statistic(text: str) -> Expr:
    reader = StatisticReader(text, MAX_CHARACTERS)
    tree = reader.expression()
    reader.finish()
    return tree


def read_statistic(
    statistic: Statistic,
    known: Mapping[str, Scalar],
    meaning: Callable[[SpeciesSum], Polynomial] = Polynomial.single,
    symbolic: bool = False,
    for_mean: bool = False,
) -> Polynomial:
    """`known` gives names such as m their values. In a `symbolic` call, any other name in text is a symbol.

    Shannon is allowed only if the statistic is read `for_mean`.
    """
    if is_sympy(statistic):
        statistic, symbols = as_text(statistic, known)
        known = {**known, **symbols}
    elif not isinstance(statistic, str):
        raise InputError(f"statistic = {describe(statistic)} must be text or a sympy expression; {WHAT_WORKS}")
    tree = parse_statistic(statistic)
    if symbolic and (unknown := ex.free_names(tree) - known.keys() - NAMED.keys() - INDEXED.keys()):
        import sympy

        known = {**known, **{name: sympy.Symbol(name) for name in unknown}}
    polynomial = _Multiplier(meaning).polynomial(tree, known)
    if any(SHANNON in dict(each) and not (for_mean and each == ((SHANNON, 1),)) for each in polynomial.terms):
        raise InputError(
            f"{describe(statistic)} is not supported here: of Shannon there is only the mean, alone or added to "
            "another statistic; 1 - PowerSum(2), the Gini-Simpson index, has every moment"
        )
    return polynomial


def as_text(statistic: Any, known: Iterable[str]) -> tuple[str, dict[str, Scalar]]:
    """Symbols get plain names first, so that no name of the user's can be read as a formula."""
    import sympy
    from sympy.core.function import AppliedUndef

    if statistic.free_symbols:
        parameter(statistic, "statistic")
    if statistic.has(sympy.Float) or not all(call.name in INDEXED for call in statistic.atoms(AppliedUndef)):
        raise InputError(f"{describe(statistic)} has a Float or an unknown function; {WHAT_WORKS}")
    theirs = [each for each in statistic.atoms(sympy.Symbol) if each.name not in (*NAMED, *known)]
    symbols = {f"x{place}": each for place, each in enumerate(theirs)}
    return str(statistic.xreplace({each: sympy.Symbol(name) for name, each in symbols.items()})), symbols


def _refuse(part: Expr, fault: str) -> NoReturn:
    raise InputError(f"{describe(show(part))} {fault}; {WHAT_WORKS}")


class _Multiplier:
    """Multiplies a tree out."""

    def __init__(self, meaning: Callable[[SpeciesSum], Polynomial]) -> None:
        self.meaning = meaning
        self._summands_left = MAX_MONOMIALS

    def polynomial(self, tree: Expr, known: Mapping[str, Scalar]) -> Polynomial:
        if isinstance(tree, ex.Number):
            return Polynomial.constant(mpq(tree.value))
        if isinstance(tree, ex.Symbol):
            if tree.name in known:
                return Polynomial.constant(known[tree.name])
            if tree.name not in NAMED:
                _refuse(tree, "needs an index" if tree.name in INDEXED else "has no value here")
            # The entropy is the population's, whatever was drawn from it.
            return (Polynomial.single if tree.name == "Shannon" else self.meaning)(NAMED[tree.name])
        if isinstance(tree, ex.Sum):
            return self._sum(tree, known)
        if isinstance(tree, ex.Ranged):
            _refuse(tree, "is a product")
        if tree.head in INDEXED:
            least, make = INDEXED[tree.head]
            read = count if tree.head == "PowerSum" else size
            return self.meaning(make(read(self._scalar(tree.args[0], known), f"the index of {show(tree)}", least)))
        if tree.head == "+":
            return Polynomial.of(term for part in tree.args for term in self.polynomial(part, known).terms.items())
        if tree.head == "*":
            return reduce(mul, (self.polynomial(part, known) for part in tree.args))
        if tree.head != "^" and tree.head not in _STEPS:
            _refuse(tree, "is no polynomial")
        return self._repeated_product(tree, self.polynomial(tree.args[0], known), self._whole(tree.args[1], known))

    def _scalar(self, tree: Expr, known: Mapping[str, Scalar]) -> Scalar:
        polynomial = _Multiplier(Polynomial.single).polynomial(tree, known)
        if polynomial.sums:
            _refuse(tree, "is random, and stands where a fixed number must")
        value = polynomial.constant_term
        return value if any_symbols(value) and value.free_symbols else exact_fraction(value)

    def _whole(self, tree: Expr, known: Mapping[str, Scalar]) -> int:
        value = self._scalar(tree, known)
        if any_symbols(value) or value.denominator != 1:
            _refuse(tree, "must be a whole number there")
        return int(value)

    def _sum(self, tree: ex.Sum, known: Mapping[str, Scalar]) -> Polynomial:
        first, last = self._whole(tree.lower, known), self._whole(tree.upper, known)
        if last < first - 1:
            _refuse(tree, "has its limits reversed")
        self._summands_left -= last - first + 1
        if self._summands_left < 0:
            raise LimitError(f"the sums in a statistic may have {MAX_MONOMIALS:,} terms in all")
        summands = (self.polynomial(tree.body, {**known, tree.index: i}) for i in range(first, last + 1))
        return Polynomial.of(term for summand in summands for term in summand.terms.items())

    def _repeated_product(self, tree: ex.Call, base: Polynomial, times: int) -> Polynomial:
        """A power, a rising or falling factorial, or a binomial coefficient."""
        if tree.head == "^" and not base.sums:
            value = base.constant_term
            if times < 0 and value == 0:
                _refuse(tree, "divides by zero")
            if not any_symbols(value):
                value = mpq(value)
                limits.check_fraction(100 * abs(times) * (value.numerator * value.denominator).bit_length())
            return Polynomial.constant(value**times)
        if times < 0:
            _refuse(tree, "divides by a random number, or has a negative order")
        if times > MAX_DEGREE:
            raise LimitError(f"{describe(show(tree))} is past the limit of degree {MAX_DEGREE} for a statistic")
        step, scale = _STEPS.get(tree.head, 0), mpq(1, factorial(times) if tree.head == "binomial" else 1)
        factors = (base + Polynomial.constant(t * step) for t in range(times))
        return reduce(mul, factors, Polynomial.constant(scale))
