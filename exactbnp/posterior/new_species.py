"""The number of new species in m more draws: its law, moments, quantiles and intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.certify import checked_digits, refine
from exactbnp.arithmetic.convert import any_symbols, choice, count, describe, rational, size
from exactbnp.arithmetic.evaluate import evaluate, evaluate_all
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Result, Size, Value
from exactbnp.arithmetic.rows import Index
from exactbnp.errors import InputError
from exactbnp.formulas.gibbs_sums import GibbsSums
from exactbnp.posterior.model import Model
from exactbnp.posterior.quantiles import LawBounds, increasing_order
from exactbnp.posterior.results import Law
from exactbnp.progress import busy
from exactbnp.sample import Sample, SymbolicSample

Rule = Callable[[LawBounds], tuple[int, ...] | None]


@dataclass(frozen=True)
class NewSpecies:
    """The part of a Posterior that depends on the sample through n and j alone."""

    prior: Model
    sample: Sample | SymbolicSample

    def _symbolic(self, *sizes: Size) -> bool:
        return self.prior.symbolic or isinstance(self.sample, SymbolicSample) or any_symbols(*sizes)

    def _numeric_sample(self, what: str) -> Sample:
        if self.prior.symbolic or not isinstance(self.sample, Sample):
            raise InputError(f"{what} needs numbers, but the prior or the sample has symbols")
        return self.sample

    def _average(self, ar: Any, draws: Size, quantity: Callable[[GibbsSums], list[Value]]) -> list[Value]:
        return self.prior.average(ar, self.sample.n, self.sample.j, draws, quantity)

    def _moments(self, ar: Any, m: Size, highest: int) -> list[Value]:
        return self._average(ar, m, lambda sums: sums.factorial_moments(highest))

    def _law(self, ar: Any, m: int) -> list[Value]:
        if ar.symbolic:
            return self._average(ar, m, lambda sums: [sums.law(l) for l in ar.listed(m + 1)])
        return self._average(ar, m, lambda sums: sums.law(Index.up_to(m)).values())

    def expected_count(self, m: Size, start: Size, digits: int | None) -> Result:
        """`start` plus the expected number of new species."""
        return evaluate(lambda ar: ar.number(start) + self._moments(ar, m, 1)[0], digits, self._symbolic(m))

    def count_law(self, m: Size, start: int, digits: int | None) -> Law:
        """The law of `start` plus the number of new species."""
        if any_symbols(m) and digits is None:
            return Law(self, m, start, None, digits)
        law = evaluate_all(lambda ar: [ar.number(0)] * start + self._law(ar, m), digits, self._symbolic(m))
        return Law(self, m, start, tuple(law), digits)

    def expected_new_species(self, m: Any, *, digits: int | None = None) -> Result:
        return self.expected_count(size(m, "m"), 0, digits)

    def new_species_law(self, m: Any, *, digits: int | None = None) -> Law:
        return self.count_law(size(m, "m"), 0, digits)

    def new_species_probability(self, m: Any, l: Any, *, digits: int | None = None) -> Result:
        """The probability of exactly l new species: one entry of the law, without the others."""
        m, l = size(m, "m"), size(l, "l")

        def compute(ar: Any) -> Value:
            impossible = ar.scalar(m - l).is_negative if ar.symbolic else l > m
            return ar.number(0) if impossible else self._average(ar, m, lambda sums: [sums.law(l)])[0]

        return evaluate(compute, digits, self._symbolic(m, l))

    def new_species_variance(self, m: Any, *, digits: int | None = None) -> Result:
        m = size(m, "m")

        def compute(ar: Any) -> Value:
            mean, pairs = self._moments(ar, m, 2)
            return pairs + mean - mean * mean

        return evaluate(compute, digits, self._symbolic(m))

    def new_species_quantile(self, m: Any, level: Any, *, digits: int | None = None) -> int:
        """The least l such that at most l new species have probability `level` or more: exact, whatever `digits`."""
        wanted = _level(level)
        return self._decide(count(m, "m"), lambda law: law.quantiles(wanted), by_discovery=False)[0]

    def new_species_interval(
        self, m: Any, level: Any = 0.95, kind: str = "equal-tail", *, digits: int | None = None
    ) -> tuple[int, int]:
        """A credible interval for the number of new species in m more draws. Its ends are exact, whatever `digits`."""
        low, high = self._decide(count(m, "m"), _interval_rule(level, kind), by_discovery=False)
        return low, high

    def discovery_interval(
        self, m: Any, level: Any = 0.95, kind: str = "equal-tail", *, digits: int | None = None
    ) -> tuple[Result, Result]:
        """A credible interval for the probability of a new species as it will stand after m more draws.

        That probability is a function of the number of new species among them; `discovery(m, 0)` is its mean.
        """
        m, digits = count(m, "m"), None if digits is None else checked_digits(digits)
        rule, sample = _interval_rule(level, kind), self._numeric_sample("an interval")
        ends = self._decide(m, rule, by_discovery=True) if self.prior.learns_from_species else (0, 0)
        n, j = sample.n + m, sample.j
        low, high = evaluate_all(lambda ar: [self.prior.ratio(ar, n, j + l, 1, 1) for l in ends], digits, False)
        return low, high

    @busy()
    def _decide(self, m: int, rule: Rule, by_discovery: bool) -> tuple[int, ...]:
        """Apply a rule to the law of the new species, ordered by their number or by the discovery probability."""
        sample = self._numeric_sample("an interval")
        if (quick := self.prior.quick_law(sample.n, sample.j, m)) is not None:
            answer = rule(quick.reversed() if by_discovery and self.prior.alpha < 0 else quick)
            if answer is not None:
                return answer

        def attempt(ar: Numeric) -> tuple[int, ...] | None:
            law = self._law(ar, m)
            order = self._discovery_order(ar, m, law) if by_discovery else range(m + 1)
            bounds = None if order is None else LawBounds.of(ar, order, [law[l] for l in order])
            return None if bounds is None else rule(bounds)

        return refine(attempt, 32, lambda: attempt(EXACT) or ())

    def _discovery_order(self, ar: Numeric, m: int, law: list[Value]) -> list[int] | None:
        every = Index.up_to(m)
        now = self._average(ar, m, lambda sums: sums.weight(every).values())
        then = self._average(ar, m + 1, lambda sums: sums.weight(every + 1).values())
        return increasing_order(ar, {l: then[l] / now[l] for l in range(m + 1) if not law[l].is_zero()})


def _level(level: object) -> mpq:
    value = rational(level, "level")
    if not 0 < value < 1:
        raise InputError(f"level = {describe(level)} must be strictly between 0 and 1, such as 0.95")
    return value


def _interval_rule(level: object, kind: str) -> Rule:
    wanted = _level(level)
    kind = choice(kind, "kind", ("equal-tail", "hpd"))
    return lambda law: law.shortest(wanted) if kind == "hpd" else law.equal_tail(wanted)
