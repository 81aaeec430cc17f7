"""The next m draws under a prior: the means of their statistics. `Prior` and `Posterior` both ask here."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.convert import any_symbols, count, is_fraction
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.fractions import FRACTIONS
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Arithmetic, Result, Scalar, Size, Statistic, Value
from exactbnp.errors import InputError
from exactbnp.formulas import tagged
from exactbnp.formulas.entropy import mean_entropy
from exactbnp.formulas.gibbs_sums import GibbsSums, components_given, sums_under
from exactbnp.formulas.moments import Expansion, OpenSums, Terms
from exactbnp.formulas.statistic import SHANNON, Polynomial, SpeciesSum
from exactbnp.formulas.tagged import Tags, Term
from exactbnp.posterior import by_frequency
from exactbnp.posterior.cancellation import Cancellation
from exactbnp.sample import Sample, SymbolicSample

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

ONE_INDIVIDUAL = Sample.from_abundances([1])
# Up to this size the weights of the terms are short enough to keep as fractions, in which they cancel exactly.
_SHORT_WEIGHTS = 500


@dataclass(frozen=True)
class Draws:
    """m draws after a sample. With `individuals`, the statistics are of that many individuals before any data."""

    prior: "Prior"
    sample: Sample | SymbolicSample
    m: Size
    individuals: Size | None = None

    @classmethod
    def before_data(cls, prior: "Prior", n: Size) -> "Draws":
        """The first individual is always a new species, so the others are n - 1 draws after a sample of one."""
        return cls(prior, ONE_INDIVIDUAL, 0 if n == 0 else n - 1, n)

    @property
    def symbolic(self) -> bool:
        return self.prior.symbolic or isinstance(self.sample, SymbolicSample) or any_symbols(self.m)

    def numeric_sample(self, what: str) -> Sample:
        if self.symbolic or not isinstance(self.sample, Sample):
            raise InputError(f"{what} needs numbers, but the prior, the sample or the size has symbols")
        return self.sample

    def read(
        self, statistic: Statistic | Polynomial, indices: Mapping[str, Size] | None = None, for_mean: bool = False
    ) -> Polynomial:
        """`indices` gives values to names in the text, such as the k of a table's "M(k)"."""
        if isinstance(statistic, Polynomial):
            return statistic
        from exactbnp.posterior.statistic_reader import read_statistic  # few calls need the parser

        sizes = {"n": self.sample.n, "j": self.sample.j, "m": self.m}
        known = (sizes if self.individuals is None else {"n": self.individuals}) | dict(indices or {})
        return read_statistic(statistic, known, self.meaning, self.symbolic, for_mean)

    def meaning(self, total: SpeciesSum) -> Polynomial:
        """The sum in terms of `sample`. Before data every species is new, that of the first individual too."""
        if self.individuals is None:
            return Polynomial.single(total)
        if not total.new:
            return Polynomial.constant(0)
        if total.gain_power:
            return Polynomial.constant(self.individuals)
        if self.individuals == 0 and (total.must_gain or total.size is not None):
            return Polynomial.constant(int(total.size == 0))  # all of the population is unseen
        if total.must_gain:
            return Polynomial.single(total) + Polynomial.constant(1)
        return Polynomial.single(total._replace(old=True))

    def averaged(self, ar: Arithmetic, beyond: int, formula: Callable[[GibbsSums], list[Value]]) -> list[Value]:
        """The posterior means of a formula whose sums look `beyond` draws further than m."""
        n, j = self.sample.n, self.sample.j
        weights, priors = zip(*components_given(self.prior, ar, n, j), strict=True)
        values = [formula(sums_under(prior, ar, n, j, self.m + beyond)) for prior in priors]
        if len(values) == 1:
            return values[0]
        return [ar.total(w * x for w, x in zip(weights, column, strict=True)) for column in zip(*values, strict=True)]

    def sum_cost(self, ar: Numeric) -> float:
        """Nanoseconds for one sum over the draws. A closed form counts as free."""
        n, j = self.sample.n, self.sample.j
        each = [sums_under(prior, ar, n, j, self.m + 1) for _, prior in components_given(self.prior, ar, n, j)]
        return sum(sums.cost() for sums in each)

    def means(self, ar: Arithmetic, statistics: Sequence[Polynomial]) -> list[Value]:
        """Their expectations, which share the values of the formula in `tagged`."""
        return self.means_of(ar, self.expanded(ar, statistics))

    def expanded(self, ar: Arithmetic, statistics: Sequence[Polynomial]) -> list[Terms]:
        """The terms of each, which depend on the prior through alpha alone."""
        sizes = (total.size or 0 for statistic in statistics for total in statistic.sums)
        in_fractions = not ar.symbolic and is_fraction(self.prior.alpha) and max(sizes, default=0) <= _SHORT_WEIGHTS
        expansion = Expansion(FRACTIONS if in_fractions else ar, self.prior.alpha, self.sample, self.m)
        expanded = [expansion.terms(statistic) for statistic in statistics]
        return [{key: ar.number(x) for key, x in terms.items()} for terms in expanded] if in_fractions else expanded

    def means_of(self, ar: Arithmetic, expanded: Sequence[Terms]) -> list[Value]:
        values = self._values(ar, {tags for terms in expanded for tags, _ in terms})
        means = []
        for terms in expanded:
            parts: dict[OpenSums, list[Value]] = {}
            for (tags, open_sums), weight in terms.items():
                parts.setdefault(open_sums, []).append(weight * values[tags])
            means.append(ar.total(_summed(ar, ar.total(part), open_sums) for open_sums, part in parts.items()))
        return means

    def _values(self, ar: Arithmetic, wanted: set[Tags]) -> dict[Tags, Value]:
        one = ar.number(1)
        values = {Tags(): one}
        if not ar.symbolic:
            # More old species than the sample has. Such a term's weight is zero, which in balls does not show.
            old_weight = self.sample.n - self.sample.j * self.prior.alpha
            values |= {t: ar.number(0) for t in wanted if old_weight + t.shift + t.alphas * self.prior.alpha < 0}

        def formula(sums: GibbsSums, group: list[Tags]) -> list[Value]:
            if not (ar.symbolic or sums.is_closed) and len(group) > 1:
                rows = {(self.m - count(tags.draws, "draws"), tags.shift, tags.alphas) for tags in group}
                limits.check_work(len(rows) * sums.cost(), "ask for a smaller m, or a simpler statistic")
                sums.numeric.share_rows(rows)
            return [tagged.expectation(sums, self.m, Term(one, tags)) for tags in group]

        # Those with the same Stirling row come together.
        ordered = sorted(wanted - values.keys(), key=lambda t: (t.power, *map(str, (t.draws, t.shift)), t.alphas))
        for power, same_power in groupby(ordered, key=lambda tags: tags.power):
            group = list(same_power)
            values.update(zip(group, self.averaged(ar, power, lambda sums: formula(sums, group)), strict=True))  # noqa: B023
        if ar.symbolic:
            return {tags: ar.zero_below(value, self.m, tags.draws) for tags, value in values.items()}
        return values

    def at_frequencies(self, ar: Numeric, terms: by_frequency.Terms, ks: Sequence[int], beyond: int) -> list[Value]:
        """The mean of one count or mass at many k, by whole rows of the same formula."""
        sample = self.numeric_sample("this")
        return self.averaged(ar, beyond, lambda sums: by_frequency.at(terms, ar, sums, sample, self.m, ks))

    def expect(self, statistic: Statistic | Polynomial, digits: int | None) -> Result:
        polynomial = self.read(statistic, for_mean=True)
        if SHANNON not in polynomial.sums:
            return self._combined([polynomial], lambda means: means[0], digits)
        others = dict(polynomial.terms)
        factor = others.pop(((SHANNON, 1),))

        def compute(ar: Arithmetic) -> Value:
            entropy = mean_entropy(ar, self.prior, self.sample)
            return ar.tidied(self.means(ar, [Polynomial(others)])[0]) + ar.number(factor) * entropy

        return evaluate(compute, digits, self.symbolic or polynomial.symbolic)

    def covariance(self, first: Statistic | Polynomial, second: Statistic | Polynomial, digits: int | None) -> Result:
        x, y = self.read(first).random_part, self.read(second).random_part
        return self._combined([x * y, x, y], lambda means: means[0] - means[1] * means[2], digits)

    def _combined(
        self, statistics: Sequence[Polynomial], combine: Callable[[list[Value]], Value], digits: int | None
    ) -> Result:
        cancellation = Cancellation(self, statistics, combine)

        def compute(ar: Arithmetic) -> Value:
            means = list(map(ar.tidied, self.means(ar, statistics)))
            value = means[0] if len(means) == 1 else ar.tidied(combine(means))
            return cancellation.settled(ar, as_ball(value)) if isinstance(ar, Balls) else value

        return evaluate(compute, digits, self.symbolic or any(statistic.symbolic for statistic in statistics))


def _summed(ar: Arithmetic, value: Scalar, open_sums: OpenSums) -> Value:
    """Sum over the sizes of the old species, where the sample is left open."""
    for index, largest in open_sums:
        assert ar.symbolic
        value = ar.sum(lambda i: value.subs(index, i), "i", 1, largest)  # noqa: B023
    summed: Value = value
    return summed
