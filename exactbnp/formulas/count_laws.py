"""The law of one count after m more draws. Every term is positive, so balls stay tight and zeros stay exact."""

from collections.abc import Iterator
from itertools import accumulate
from math import comb

from exactbnp.arithmetic.protocol import Scalar, Sizes, Value
from exactbnp.arithmetic.rows import Index, as_row
from exactbnp.arithmetic.series import Entry, Series, flint_types
from exactbnp.formulas.gibbs_sums import GibbsSums
from exactbnp.formulas.statistic import SpeciesSum
from exactbnp.sample import Sample


def new_species(sums: GibbsSums, l: Sizes) -> Value:
    """P(K = l) = V(n+m, j+l) / V(n, j) S(m, l, alpha, n - j alpha)."""
    # The Stirling row comes first: it is the part that may be refused as too large.
    return sums.ar.stirling(sums.draws, l, sums.alpha, sums.n - sums.j * sums.alpha) * sums.weight(l)


def draws_in_new_species(sums: GibbsSums, s: Sizes) -> Value:
    """P(L = s) = binomial(m, s) (n - j alpha)_{m-s} sum_l V(n+m, j+l) / V(n, j) S(s, l, alpha, 0)."""
    ar, m = sums.ar, sums.draws
    return ar.binomial(m, s) * ar.rising(sums.n - sums.j * sums.alpha, m - s) * sums.whole_sum(s, 0, 0, 0)


def old_gains(count: SpeciesSum, sample: Sample, m: int) -> Iterator[tuple[int, int, int | None]]:
    """(i, c_i, the gain at which such a species counts) for those that can. None stands for any gain above 0."""
    for i, c in sample.counts if count.old else ():
        if count.size is None or 0 <= count.size - i <= m:
            yield i, c, None if count.size is None else count.size - i


def possible_values(count: SpeciesSum, sample: Sample, m: int) -> range:
    """One draw can take a species from the count. To add most, spend the draws on those that need fewest."""
    now = sum(c for _, c, gain in old_gains(count, sample, m) if gain == 0)
    needs = sorted((gain or 1, c) for _, c, gain in old_gains(count, sample, m) if gain != 0)
    most, left = now, m
    for draws, available in [*needs, (count.size, m)] if count.new and count.size else needs:
        added = min(available, left // draws)
        most, left = most + added, left - added * draws
    return range(max(0, now - m), most + 1)


class CountOfSpecies:
    """The law of M(k), Old(k), New(k) or R, by generating functions in x, whose powers count the draws.

    An old species has the series (1 - x)^-(i - alpha), and l new ones V(n+m, j+l) / V(n, j) g(x)^l / l!, where
    g(x) = sum_t (1 - alpha)_{t-1} x^t / t!. Each series splits into the part that counts and the rest, and a
    probability is m! times the coefficient of x^m in the products with so many parts that count.
    """

    def __init__(self, sums: GibbsSums, count: SpeciesSum, sample: Sample) -> None:
        assert not sums.ar.symbolic
        self.ar, self.flint = sums.ar, flint_types(sums.ar)
        self.sums, self.count, self.sample, self.m = sums, count, sample, sums.draws
        self.one = self.flint.entry(self.ar.number(1))

    def law(self) -> dict[int, Value]:
        """The probability of each value that can occur."""
        old = self._old_species()
        # Row e has the coefficients of e new species that count; `old` is read backwards, so that the powers add to m.
        backwards = [
            [series[self.m - t - lowest] if t + lowest <= self.m else 0 for t in range(self.m + 1)]
            for lowest, series in old.values()
        ]
        joint = (self.flint.matrix(backwards) * self._new_species().transpose()).tolist()
        law: dict[int, Entry] = {}
        for value, row in zip(old, joint, strict=True):
            for e, probability in enumerate(row):
                law[value + e] = law.get(value + e, 0) + probability
        orders = self.ar.rising(1, self.m)
        return {value: self.flint.value(probability) * orders for value, probability in law.items()}

    def _coefficients(self, weight: Scalar) -> list[Entry]:
        """Those of (1 - x)^-weight."""
        start = self.flint.entry(self.ar.number(weight))
        return list(accumulate(range(self.m), lambda last, t: last * (start + t) / (t + 1), initial=self.one))

    def _times(self, left: Series, right: Series, lowest: int = 0) -> Series:
        """A product that is to be multiplied by x^lowest, as far as x^m."""
        length = self.m + 1 - lowest
        return (left.truncate(length) * right.truncate(length)).truncate(length)

    def _power(self, series: Series, exponent: int) -> Series:
        if exponent == 0:
            return self.flint.series([self.one])
        half = self._power(series, exponent // 2)
        square = self._times(half, half)
        return self._times(square, series) if exponent % 2 else square

    def _old_species(self) -> dict[int, tuple[int, Series]]:
        """For each number of old species that count, a lowest power of x and the series that it multiplies."""
        alpha, origins = self.sums.alpha, list(old_gains(self.count, self.sample, self.m))
        others = self.sample.n - self.sample.j * alpha - sum(c * (i - alpha) for i, c, _ in origins)
        total = {0: (0, self.flint.series(self._coefficients(others)))}
        # The commonest origin comes last, because the work is the product of the lengths.
        for i, c, gain in sorted(origins, key=lambda origin: origin[1]):
            factors, before, total = list(self._one_origin(i, c, gain)), total, {}
            for value, (low, series) in before.items():
                for added, shift, factor in factors:
                    if (lowest := low + shift) <= self.m:
                        self._add(total, value + added, lowest, self._times(series, factor, lowest))
        return total

    @staticmethod
    def _add(total: dict[int, tuple[int, Series]], value: int, lowest: int, series: Series) -> None:
        if value in total:
            other_lowest, other = total[value]
            least = min(lowest, other_lowest)
            lowest, series = least, series.left_shift(lowest - least) + other.left_shift(other_lowest - least)
        total[value] = lowest, series

    def _one_origin(self, i: int, c: int, gain: int | None) -> Iterator[tuple[int, int, Series]]:
        """(how many count, lowest power, series) for c species of size i: the binomial theorem on the two parts.

        The part with the constant term is the species as it stands. The other takes `step` draws or more.
        """
        whole = self._coefficients(i - self.sums.alpha)
        if gain:
            step, changed, stays = gain, [whole[gain]], [*whole[:gain], 0, *whole[gain + 1 :]]
        else:
            step, changed, stays = 1, whole[1:], whole[:1]
        most, changes, staying = min(c, self.m // step), self.flint.series(changed), self.flint.series(stays)
        of_changed = list(
            accumulate(
                range(1, most + 1),
                lambda last, u: self._times(last, changes, u * step),
                initial=self._power(changes, 0),
            )
        )
        of_staying = self._power(staying, c - most)
        for u in range(most, -1, -1):
            yield c - u if gain == 0 else u, u * step, self._times(of_changed[u], of_staying, u * step) * comb(c, u)
            of_staying = self._times(of_staying, staying)

    def _new_species(self) -> Entry:
        """A matrix with the series for e new species that count as its row e."""
        m, k = self.m, self.count.size or 0
        weights = list(map(self.flint.entry, as_row(self.sums.weight(Index.up_to(m))).values()))
        g = [0, *(x / t for t, x in enumerate(self._coefficients(1 - self.sums.alpha)[:m], 1))]
        counted, most = 0, 0
        if self.count.new and k <= m:
            counted, most, g[k] = g[k], m // k, 0
        rest, powers = self.flint.series(g), [self.flint.series([self.one])]
        while len(powers) <= m and powers[-1].length():
            powers.append(self._times(powers[-1], rest) * (self.one / len(powers)))
        by_others = [[weights[e + l] if e + l <= m else 0 for l in range(len(powers))] for e in range(most + 1)]
        rows = self.flint.matrix(by_others) * self.flint.matrix([[power[t] for t in range(m + 1)] for power in powers])
        factors = accumulate(range(1, most + 1), lambda last, e: last * counted / e, initial=self.one)
        shifted = []
        for e, (factor, row) in enumerate(zip(factors, rows.tolist(), strict=True)):
            shifted.append([0] * (e * k) + [factor * x for x in row[: m + 1 - e * k]])
        return self.flint.matrix(shifted)
