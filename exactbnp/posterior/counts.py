"""The law of one count among the next draws: its probabilities, quantiles and intervals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import comb

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import any_symbols, describe, rational
from exactbnp.arithmetic.evaluate import evaluate_all
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Size, Sizes, Statistic, Value
from exactbnp.arithmetic.rows import at_each, is_dense
from exactbnp.errors import InputError
from exactbnp.formulas import count_laws
from exactbnp.formulas.gibbs_sums import GibbsSums, sums_under
from exactbnp.formulas.statistic import K, L, Polynomial, R, SpeciesSum
from exactbnp.names import known_name
from exactbnp.posterior import deciding
from exactbnp.posterior.draws import Draws
from exactbnp.posterior.law_bounds import LawBounds, new_species_bounds
from exactbnp.posterior.quantiles import Rule
from exactbnp.progress import busy
from exactbnp.sample import Sample

# Up to this m, a list of the law is quicker than a search.
_SHORT_LAW = 150

# The counts whose law has a formula for each single value in 0..m.
_FORMULAS: dict[SpeciesSum | None, Callable[[GibbsSums, Sizes], Value]] = {
    K: count_laws.new_species,
    L: count_laws.draws_in_new_species,
}


@dataclass(frozen=True)
class Count:
    """`start` plus a sum over the species, or `start` alone."""

    draws: Draws
    total: SpeciesSum | None
    start: int = 0

    @classmethod
    def of(cls, draws: Draws, statistic: Statistic | Polynomial) -> "Count":
        polynomial = draws.read(statistic)
        start, total = polynomial.constant_term, next(iter(polynomial.sums), None)
        is_count = total is None or (not total.power and polynomial.random_part == Polynomial.single(total))
        if not is_count or polynomial.symbolic or start < 0 or start % 1:
            raise InputError(
                f"{describe(statistic)} has no law here: that needs one of the counts K, L, R, M(k), Old(k) or New(k), "
                "with a number for k; expect, variance and covariance take any polynomial in them"
            )
        return cls(draws, total, int(start))

    @property
    def polynomial(self) -> Polynomial:
        start = Polynomial.constant(self.start)
        return start if self.total is None else Polynomial.single(self.total) + start

    @property
    def name(self) -> str:
        total = self.total
        if total is None or total == L:
            return "count" if total is None else "draws in new species"
        if total == R:
            return "old species drawn again"
        which = "" if total.old == total.new or self.start else "old " if total.old else "new "
        return f"number of {which}species" + ("" if total.size is None else f" of size {total.size}")

    @property
    def has_formula(self) -> bool:
        return self.total in _FORMULAS

    def values(self) -> range:
        """Those that the sum can take, without `start`."""
        if self.total is None:
            return range(1)
        m, sample = self.draws.m, self.draws.sample
        if not any_symbols(m) and self.has_formula:
            return range(m + 1)
        if any_symbols(m) or not isinstance(sample, Sample):
            raise InputError(
                "this law needs a number for the size, and a sample with known counts; with symbols, index the law of "
                "K or L without digits, or ask expect for a factorial moment such as ff(M(1), 2)"
            )
        return count_laws.possible_values(self.total, sample, m)

    def probabilities(self, xs: Sequence[Size], digits: int | None) -> list[Result]:
        """P(count = x) for each x, where numbers come in rising order."""
        symbolic = self.draws.symbolic or any_symbols(*xs)
        return evaluate_all(lambda ar: self._probabilities(ar, xs), digits, symbolic)

    def _probabilities(self, ar: Arithmetic, xs: Sequence[Size]) -> list[Value]:
        if ar.symbolic:
            limits.check_symbolic(len(xs) - 1)
            return [ar.zero_below(self._symbolic_probability(ar, x - self.start), x, self.start) for x in xs]
        return self.masses(ar, [x - self.start for x in xs])

    def masses(self, ar: Numeric, wanted: Sequence[int]) -> list[Value]:
        """The probabilities of rising values of the sum, without `start`."""
        total, possible, zero = self.total, self.values(), ar.number(0)
        if total is None or not any(x in possible for x in wanted):
            return [ar.number(int(x in possible)) for x in wanted]
        sample = self.draws.numeric_sample("this law")

        def listed(sums: GibbsSums) -> list[Value]:
            if total in _FORMULAS:
                return at_each(partial(_FORMULAS[total], sums), wanted, possible, zero)
            _check_size(ar, sums, total, sample)
            law = count_laws.CountOfSpecies(sums, total, sample).law()
            return [law.get(x, zero) for x in wanted]

        if total == K:
            # The components of a mixture share their Stirling numbers.
            return listed(sums_under(self.draws.prior, ar, sample.n, sample.j, self.draws.m))
        return self.draws.averaged(ar, 0, listed)

    def _symbolic_probability(self, ar: Arithmetic, x: Size) -> Value:
        if self.total is None:
            return ar.number(ar.delta(x, 0))
        if self.total in _FORMULAS:
            formula, impossible = _FORMULAS[self.total], ar.is_negative(x) or ar.is_negative(self.draws.m - x)
            return ar.number(0) if impossible else self.draws.averaged(ar, 0, lambda sums: [formula(sums, x)])[0]
        # Inclusion and exclusion: P(X = x) = sum_s (-1)^(s-x) binomial(s, x) E binomial(X, s).
        if any_symbols(x):
            raise InputError("only the laws of K and L take a symbol for the value; give a number")
        indicator, binomial = Polynomial.constant(0), Polynomial.constant(1)
        for s in range(self.values().stop if x >= 0 else 0):
            indicator += binomial * Polynomial.constant((-1) ** (s + x) * comb(s, x))
            binomial *= (Polynomial.single(self.total) + Polynomial.constant(-s)) * Polynomial.constant(mpq(1, s + 1))
        return self.draws.means(ar, [indicator])[0]

    def cumulative(self, xs: Sequence[Size], digits: int | None) -> list[Result]:
        """P(count <= x) for each x, where numbers come in rising order."""

        def compute(ar: Arithmetic) -> list[Value]:
            if not ar.symbolic:
                return self._numeric_cumulative(ar, [x - self.start for x in xs])
            return [
                ar.sum(partial(self._symbolic_probability, ar), "i", 0, x - self.start)
                if any_symbols(x)
                else ar.total(self._probabilities(ar, range(self.start, x + 1)))
                for x in xs
            ]

        return evaluate_all(compute, digits, self.draws.symbolic or any_symbols(*xs))

    def _numeric_cumulative(self, ar: Numeric, wanted: Sequence[int]) -> list[Value]:
        possible = self.values()
        inside, found = [x for x in wanted if x in possible[:-1]], dict[int, Value]()
        # To very many digits, a short list is again quicker than an integral.
        is_long = bool(inside) and self.is_long
        if is_long and isinstance(ar, Balls) and self.draws.m > ar.bits / 2 and (law := self.bounds(ar)) is not None:
            tails = {x: law.at_most(x) for x in (inside[:1] if is_dense(inside) else inside)}
            # A family may bound a far tail only from above.
            found = {x: tail for x, tail in tails.items() if tail > 0}
        if missing := [x for x in inside if x not in found]:
            known = max((x for x in found if x < missing[0]), default=possible.start - 1)
            limits.check_entries(missing[-1] - known, advice=ar.advice if ar.exact else "ask for a smaller m")
            rest = range(known + 1, missing[-1] + 1)
            totals = ar.row_of([found.get(known, ar.number(0)), *self.masses(ar, rest)]).accumulated()
            found |= {x: totals[x - known] for x in missing}
        return [found[x] if x in found else ar.number(int(x >= possible.start)) for x in wanted]

    def quantile(self, level: Number) -> int:
        return self.start + self.decide(Rule((checked_level(level),)))[0]

    def interval(self, level: Number, kind: str) -> tuple[int, int]:
        low, high = self.decide(interval_rule(level, kind))
        return self.start + low, self.start + high

    @busy()
    def decide(self, rule: Rule, by_discovery: bool = False) -> tuple[int, ...]:
        """Apply a rule to the law, ordered by its values or, for K, by the probability of a new species after them."""
        self.draws.numeric_sample("an interval")
        return deciding.decide(self, rule, by_discovery)

    @property
    def is_long(self) -> bool:
        """Whether a search among bounds, if the family has them, is quicker than a list."""
        return self.total == K and self.draws.m > _SHORT_LAW

    def bounds(self, ar: Balls) -> LawBounds | None:
        """Those of K."""
        sample, m = self.draws.sample, self.draws.m
        return new_species_bounds(self.draws.prior, ar, sample.n, sample.j, m) if m else None


def _check_size(ar: Numeric, sums: GibbsSums, total: SpeciesSum, sample: Sample) -> None:
    """`CountOfSpecies` holds matrices of about m^2 entries, and multiplies series as often as counted here."""
    m, values, products = sums.draws, 1, sums.draws
    for _, c, gain in sorted(count_laws.old_gains(total, sample, m), key=lambda origin: origin[1]):
        changing = min(c, m // (gain or 1))
        products, values = products + (3 + values // 2) * (changing + 1), min(values + changing, m + 1)
    bits = 2 * m * ar.lattice(sums.alpha, sample.n).factor_bits(m)
    advice = "ask for a smaller m, or for the mean and variance" + (", which reach any m" if sums.is_closed else "")
    limits.check_work((products * m**1.5 / 3 + m**3 / 50) * ar.step_cost(bits, bits / 30), advice)
    limits.check_total(2 * m * m * ar.stored_bits(bits), advice)


def checked_level(level: object) -> mpq:
    value = rational(level, "level")
    if not 0 < value < 1:
        raise InputError(f"level = {describe(level)} must be strictly between 0 and 1, such as 0.95")
    return value


def interval_rule(level: Number, kind: str) -> Rule:
    wanted, kind = checked_level(level), known_name(kind, ("equal-tail", "hpd"), "kind")
    return Rule((wanted,), shortest=True) if kind == "hpd" else Rule(((1 - wanted) / 2, (1 + wanted) / 2))
