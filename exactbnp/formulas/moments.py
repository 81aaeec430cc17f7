"""Turn a polynomial in sums over species into terms of the formula in `tagged`.

Apart from the one factor V, the prediction rule weighs each species on its own. So, as for independent variables, a
moment is the sum over the partitions of its factors of products of cumulants, and a cumulant adds up over the species.
An old species gives the cumulant of its own moments. The new ones are like a Poisson process, and give their moment.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from math import comb, prod
from operator import add

from exactbnp import limits
from exactbnp.arithmetic.convert import any_symbols
from exactbnp.arithmetic.protocol import Products, Scalar, Size, Value
from exactbnp.errors import LimitError
from exactbnp.formulas import tagged
from exactbnp.formulas.statistic import Monomial, Polynomial, SpeciesSum, degree
from exactbnp.formulas.tagged import Tags, Term
from exactbnp.sample import Sample, SymbolicSample

MAX_PRODUCTS = 3_000_000
MAX_SYMBOLIC_PRODUCTS = 5_000

# In a sample that is left open, a term is still to be summed over these sizes: (index, largest) for each.
OpenSums = tuple[tuple[Size, Size], ...]
Terms = dict[tuple[Tags, OpenSums], Value]


def _splits(monomial: Monomial) -> Iterator[tuple[int, Monomial, Monomial]]:
    """(ways, block, rest) for each choice of the factors that share a block with the first."""
    totals, exponents = zip(*monomial, strict=True)
    free = (exponents[0] - 1, *exponents[1:])
    for left_out in product(*(range(count + 1) for count in free)):
        taken = (exponent - count for exponent, count in zip(exponents, left_out, strict=True))
        block, rest = (tuple(pair for pair in zip(totals, part, strict=True) if pair[1]) for part in (taken, left_out))
        yield prod(map(comb, free, left_out)), block, rest


class Expansion:
    """The weights are in the arithmetic `ar`. They depend on the prior through alpha alone."""

    def __init__(self, ar: Products, alpha: Scalar, sample: Sample | SymbolicSample, m: Size) -> None:
        self.ar, self.alpha, self.sample, self.m = ar, ar.scalar(alpha), sample, m
        self._one: Terms = {(Tags(), ()): ar.number(1)}
        self._moments: dict[Monomial, Terms] = {(): self._one}
        self._cumulants: dict[tuple[Monomial, Size], Terms] = {}
        self._old_cumulants: dict[tuple[Monomial, Size], Terms] = {}
        self._products_left = MAX_SYMBOLIC_PRODUCTS if ar.symbolic else MAX_PRODUCTS

    def terms(self, statistic: Polynomial) -> Terms:
        return self._combined((factor, self._moment(monomial)) for monomial, factor in statistic.terms.items())

    def _moment(self, monomial: Monomial) -> Terms:
        if monomial not in self._moments:
            # Each cumulant in one product needs an index of its own.
            index = _open_index(degree(monomial)) if isinstance(self.sample, SymbolicSample) else 0
            self._moments[monomial] = self._combined(
                (ways, self._product(cumulant, self._moment(rest)))
                for ways, block, rest in _splits(monomial)
                if (cumulant := self._cumulant(block, index))
            )
        return self._moments[monomial]

    def _cumulant(self, block: Monomial, index: Size) -> Terms:
        if (block, index) not in self._cumulants:
            parts = [(1, self._moment_of_new(block))]
            for i, count, open_sums in self._origins(block, index):
                parts.append(
                    (count, {(tags, open_sums): x for (tags, _), x in self._cumulant_of_old(block, i).items()})
                )
            self._cumulants[block, index] = self._combined(parts)
        return self._cumulants[block, index]

    def _origins(self, block: Monomial, index: Size) -> list[tuple[Size, Scalar, OpenSums]]:
        """The sizes i of the old species that can count towards every factor, each with its c_i."""
        if not all(total.old for total, _ in block):
            return []
        sizes = [total.size for total, _ in block if total.size is not None]
        if isinstance(self.sample, Sample):
            return [(i, c, ()) for i, c in self.sample.counts if all(self._within_m(k - i) for k in sizes)]
        largest = sizes[0] if sizes else self.sample.n
        if any_symbols(largest) or largest > limits.MAX_SYMBOLIC_ORDER:
            return [(index, open_count(index), ((index, largest),))]
        return [(i, open_count(i), ()) for i in range(1, largest + 1)]

    def _cumulant_of_old(self, block: Monomial, i: Size) -> Terms:
        if (block, i) not in self._old_cumulants:
            self._old_cumulants[block, i] = self._combined(
                (-ways, self._product(self._cumulant_of_old(part, i), self._moment_of_old(rest, i)))
                if rest
                else (1, self._moment_of_old(block, i))
                for ways, part, rest in _splits(block)
            )
        return self._old_cumulants[block, i]

    def _for_one_species(self, block: Monomial) -> tuple[Scalar, SpeciesSum]:
        """The product of the factors on a single species, and 0 or 1 for whether their sizes agree."""
        size, *others = [total.size for total, _ in block if total.size is not None] or [None]
        joint = SpeciesSum(
            old=all(total.old for total, _ in block),
            new=all(total.new for total, _ in block),
            size=size,
            must_gain=any(total.must_gain for total, _ in block),
            power=sum(total.power * exponent for total, exponent in block),
            gain_power=sum(total.gain_power * exponent for total, exponent in block),
        )
        return prod(self.ar.delta(size, other) for other in others), joint

    def _moment_of_old(self, block: Monomial, i: Size) -> Terms:
        ar, alpha = self.ar, self.alpha
        agree, (_, _, size, must_gain, power, _, _) = self._for_one_species(block)
        if size is None:
            unchanged = [(-1, tagged.old_with_gain(ar, alpha, i, 0, power))] if must_gain else []
            return self._listed([(1, tagged.old_of_any_size(ar, alpha, i, power)), *unchanged])
        factor = agree * (1 - ar.delta(size, i) if must_gain else 1)
        if factor == 0 or not self._within_m(size - i):
            return {}
        return self._listed([(factor, tagged.old_with_gain(ar, alpha, i, size - i, power))])

    def _moment_of_new(self, block: Monomial) -> Terms:
        ar, alpha = self.ar, self.alpha
        agree, (_, new, size, must_gain, power, gain_power, _) = self._for_one_species(block)
        if not new or agree == 0 or (size is not None and not self._within_m(size)):
            return {}
        if size is not None:
            factor = agree * size**gain_power * (1 - ar.delta(size, 0) if must_gain else 1)
            return self._listed([(factor, tagged.new_of_size(ar, alpha, size, power))])
        if gain_power:
            # gain^p is the number of ways to pick p of its draws, and they may be only k different ones.
            return self._listed(
                (_surjections(gain_power, k), tagged.new_of_any_size(ar, alpha, k, power))
                for k in range(1, gain_power + 1)
            )
        if power:
            undrawn = [(-1, tagged.new_of_size(ar, alpha, 0, power))] if must_gain else []
            return self._listed([(1, tagged.new_of_any_size(ar, alpha, 0, power)), *undrawn])
        return self._listed([(1, Term(ar.number(1), Tags(picked=1)))])

    def _within_m(self, draws: Size) -> bool:
        """Where symbols leave this open, the binomial in the term makes it vanish outside."""
        return not (self.ar.is_negative(draws) or self.ar.is_negative(self.m - draws))

    def _listed(self, terms: Iterable[tuple[Scalar, Term]]) -> Terms:
        possible = ((factor, term) for factor, term in terms if self._within_m(term.tags.draws + term.tags.picked))
        return self._combined((factor, {(tags, ()): weight}) for factor, (weight, tags) in possible)

    def _combined(self, parts: Iterable[tuple[Scalar, Terms]]) -> Terms:
        total: Terms = {}
        for factor, terms in parts:
            multiple = self.ar.number(factor)
            for key, weight in terms.items():
                total[key] = total[key] + multiple * weight if key in total else multiple * weight
        return {key: weight for key, weight in total.items() if not self.ar.is_zero(weight)}

    def _product(self, left: Terms, right: Terms) -> Terms:
        if right is self._one:
            return left
        self._products_left -= len(left) * len(right) + 1
        if self._products_left < 0:
            raise LimitError(
                "this statistic has too many terms, which grow with its degree and with the number of frequencies that "
                "it depends on; ask for a lower power or a smaller k, or for the law of a single count"
            )
        total: Terms = {}
        for (a, open_a), x in left.items():
            for (b, open_b), y in right.items():
                tags = Tags(*map(add, a, b))
                if self._within_m(tags.draws + tags.picked):
                    # The draws of the two sets of species can be interleaved in this many ways.
                    key, weight = (tags, open_a + open_b), x * y * self.ar.binomial(tags.draws, a.draws)
                    total[key] = total[key] + weight if key in total else weight
        return total


@cache
def _open_index(place: int) -> Size:
    """One symbol for each place, which is only the key of the cache."""
    import sympy

    return sympy.Dummy("i", integer=True)


def open_count(i: Size) -> Scalar:
    """c_i, the number of species seen i times, in a sample that is left open."""
    import sympy

    return sympy.Function("c")(i)


def _surjections(p: int, k: int) -> int:
    return sum((-1) ** (k - i) * comb(k, i) * i**p for i in range(k + 1))
