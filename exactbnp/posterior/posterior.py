"""Discovery probabilities, and the questions that follow from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import sign
from exactbnp.arithmetic.convert import choice, count, describe, rational, size, sizes_of
from exactbnp.arithmetic.evaluate import evaluate, evaluate_all
from exactbnp.arithmetic.protocol import Result, Size, Value
from exactbnp.errors import InputError, LimitError
from exactbnp.formulas import by_frequency, classical, discovery, frequencies
from exactbnp.formulas.by_frequency import Terms
from exactbnp.posterior import simulation
from exactbnp.posterior.new_species import NewSpecies
from exactbnp.posterior.results import Comparison, Profile
from exactbnp.progress import busy, track
from exactbnp.sample import Sample

_DISCOVERY = {
    "all": Terms(discovery.new_species, discovery.old_species),
    "new": Terms(discovery.new_species, None),
    "old": Terms(None, discovery.old_species),
}
_PUBLISHED_NEW = Terms(discovery.new_species_as_published, None, least_k=1, in_rows=False)
_SHORTFALL = Terms(discovery.shortfall, None, least_k=1)
_FREQUENCIES = Terms(frequencies.new_species, frequencies.old_species, least_k=1)
# A search evaluates about 30 times, so one evaluation gets this share of the limit on work.
_SEARCH_STEP_SECONDS = limits.MAX_SECONDS / 30


@dataclass(frozen=True)
class Posterior(NewSpecies):
    """A prior given a sample of n individuals. Make one with `prior.given(sample)`."""

    def _at(self, ar: Any, terms: Terms, m: Size, ks: Sequence[Size], ahead: int = 1) -> list[Value]:
        return self._average(ar, m + ahead, lambda sums: by_frequency.at(terms, sums, self.sample, m, ks))

    def discovery(self, m: Any, k: Any, *, part: str = "all", digits: int | None = None) -> Result:
        """The probability that draw n + m + 1 is of a species seen k times by then; k = 0 is a new species.

        `part` may be "old" or "new", for the species that are or are not in the sample.
        """
        return self.discoveries(m, [k], part=part, digits=digits)[0]

    def discoveries(self, m: Any, ks: Iterable[Any], *, part: str = "all", digits: int | None = None) -> list[Result]:
        """`discovery` at several k, which share their work."""
        m, wanted = size(m, "m"), sizes_of(ks, "k")
        terms = _DISCOVERY[choice(part, "part", _DISCOVERY)]
        return evaluate_all(lambda ar: self._at(ar, terms, m, wanted), digits, self._symbolic(m, *wanted))

    def possible_frequencies(self, m: Any) -> list[int]:
        """The k that a species can have after m more draws. At any other k the discovery probability is 0."""
        if not isinstance(self.sample, Sample):
            raise InputError("a list of k needs a sample with known counts; give discovery a symbol for k instead")
        m = count(m, "m")
        return by_frequency.support(self.sample, m, 0, self.sample.n + m)

    def discovery_profile(self, m: Any, *, part: str = "all", digits: int | None = None) -> Profile:
        """`discovery` at every k = 0..n+m."""
        ks = self.possible_frequencies(m)
        values = self.discoveries(m, ks, part=part, digits=digits)
        zero = evaluate(lambda ar: ar.number(0), digits, self._symbolic())
        return Profile(self.sample.n + count(m, "m") + 1, dict(zip(ks, values, strict=True)), zero)

    def _published(self, ar: Any, m: Size, ks: Sequence[Size]) -> list[Value]:
        """Remark 2 for 1 <= k <= m; elsewhere the 2012 paper agrees with (4)."""
        new = self._at(ar, _PUBLISHED_NEW, m, ks)
        if ar.symbolic:
            cases = zip(ks, new, self._at(ar, _DISCOVERY["new"], m, ks), strict=True)
            new = [ar.if_within(k, m, inside, outside) for k, inside, outside in cases]
        elif 0 in ks:
            unseen = self._at(ar, _DISCOVERY["new"], m, [0])[0]
            new = [value if k else unseen for k, value in zip(ks, new, strict=True)]
        return [a + b for a, b in zip(self._at(ar, _DISCOVERY["old"], m, ks), new, strict=True)]

    def _shortfall(self, ar: Any, m: Size, ks: Sequence[Size]) -> list[Value]:
        values = self._at(ar, _SHORTFALL, m, ks)
        return [ar.if_within(k, m, v, 0) for k, v in zip(ks, values, strict=True)] if ar.symbolic else values

    def flp_discovery(self, m: Any, k: Any, *, digits: int | None = None) -> Result:
        """The value as Favaro, Lijoi and Pruenster published it in 2012. It is too small for 1 <= k <= m."""
        m, k = size(m, "m"), size(k, "k")
        return evaluate(lambda ar: self._published(ar, m, [k])[0], digits, self._symbolic(m, k))

    def flp_discrepancy(self, m: Any, k: Any, *, digits: int | None = None) -> Result:
        """`discovery` minus `flp_discovery`."""
        m, k = size(m, "m"), size(k, "k")
        return evaluate(lambda ar: self._shortfall(ar, m, [k])[0], digits, self._symbolic(m, k))

    def flp_comparison(self, m: Any, ks: Iterable[Any], *, digits: int | None = None) -> list[Comparison]:
        """Published beside corrected, at several k."""
        m, wanted = size(m, "m"), sizes_of(ks, "k")

        def compute(ar: Any) -> list[Value]:
            corrected, gaps = self._at(ar, _DISCOVERY["all"], m, wanted), self._shortfall(ar, m, wanted)
            errors = [gap if ar.is_zero(gap) else gap / value for gap, value in zip(gaps, corrected, strict=True)]
            return [*self._published(ar, m, wanted), *corrected, *gaps, *errors]

        flat = evaluate_all(compute, digits, self._symbolic(m, *wanted))
        return [Comparison(k, *flat[i :: len(wanted)]) for i, k in enumerate(wanted)]

    def _coverage(self, ar: Any, m: Size) -> Value:
        return ar.number(1) - self._at(ar, _DISCOVERY["new"], m, [0])[0]

    def coverage(self, m: Any = 0, *, digits: int | None = None) -> Result:
        """The expected sample coverage after m more draws: the chance that the next draw was seen before."""
        m = size(m, "m")
        return evaluate(lambda ar: self._coverage(ar, m), digits, self._symbolic(m))

    def _reachable(self, m: Size, least: int, most: int) -> Sequence[int]:
        if isinstance(self.sample, Sample) and isinstance(m, int):
            return by_frequency.support(self.sample, m, least, most)
        limits.check_symbolic(most - least)
        return range(least, most + 1)

    def rare_species_probability(self, m: Any, tau: Any, *, digits: int | None = None) -> Result:
        """The probability that draw n + m + 1 is new or of a species seen at most tau times by then."""
        m = size(m, "m")
        ks = self._reachable(m, 0, count(tau, "tau"))
        return evaluate(lambda ar: ar.total(self._at(ar, _DISCOVERY["all"], m, ks)), digits, self._symbolic(m))

    def expected_species_seen(self, m: Any, k: Any, *, digits: int | None = None) -> Result:
        """The expected number of species seen exactly k >= 1 times after m more draws."""
        return self.expected_frequencies(m, [k], digits=digits)[0]

    def expected_frequencies(self, m: Any, ks: Iterable[Any], *, digits: int | None = None) -> list[Result]:
        """`expected_species_seen` at several k, which share their work."""
        m, wanted = size(m, "m"), [size(k, "k", 1) for k in sizes_of(ks, "k")]
        return evaluate_all(lambda ar: self._at(ar, _FREQUENCIES, m, wanted, 0), digits, self._symbolic(m, *wanted))

    def expected_species_seen_at_least(self, m: Any, k: Any, *, digits: int | None = None) -> Result:
        """The expected number of species seen k >= 1 times or more after m more draws."""
        m, k = size(m, "m"), count(k, "k", 1)

        def compute(ar: Any) -> Value:
            # Sum over the shorter side of k.
            if not ar.symbolic and 2 * k > (most := max(self._numeric_sample("this").frequencies) + m):
                return ar.total(self._at(ar, _FREQUENCIES, m, self._reachable(m, k, most), 0))
            fewer = ar.total(self._at(ar, _FREQUENCIES, m, self._reachable(m, 1, k - 1), 0))
            return ar.number(self.sample.j) + self._moments(ar, m, 1)[0] - fewer

        return evaluate(compute, digits, self._symbolic(m))

    def accumulation_curve(self, sizes: Iterable[Any], *, digits: int | None = None) -> list[Result]:
        """The expected number of species at each total size: by rarefaction up to n, and predicted beyond."""
        sample = self._numeric_sample("an accumulation curve")

        def at(total: int) -> Result:
            if total <= sample.n:
                return classical.rarefaction(sample, total, digits=digits)
            return self.expected_count(total - sample.n, sample.j, digits)

        return [at(count(total, "size")) for total in track(sizes_of(sizes, "size"), "sizes")]

    @busy()
    def draws_for_coverage(self, target: Any) -> int:
        """The least m at which the expected coverage is `target` or more. The comparisons are certain."""
        sample, goal = self._numeric_sample("a search for m"), rational(target, "target")
        if not 0 <= goal <= 1:
            raise InputError(f"target = {describe(target)} must be a coverage between 0 and 1")

        def reached(m: int) -> bool:
            return sign(lambda ar: ar.number(1 - goal) - self._at(ar, _DISCOVERY["new"], m, [0])[0]) >= 0

        if reached(0):
            return 0
        if goal == 1:
            raise InputError("no m reaches target = 1: a new species stays possible after any number of draws")
        short, enough = 0, 1
        while not reached(enough):
            short, enough = enough, 2 * enough
            costly = self.prior.sum_cost(Balls(128), sample.n, sample.j, enough) > _SEARCH_STEP_SECONDS * 1e9
            if costly or enough > limits.MAX_COUNT:
                raise LimitError(
                    f"no m up to {short:,} reaches target = {describe(target)}, and that is as far as the search "
                    f"goes under this prior; the coverage there is {self.coverage(short, digits=6)}"
                )
        # Coverage never falls as m grows, because the unseen mass can only shrink.
        while enough - short > 1:
            middle = (short + enough) // 2
            short, enough = (short, middle) if reached(middle) else (middle, enough)
        return enough

    @busy()
    def simulate(self, m: Any, *, seed: int) -> Sample:
        """One Monte Carlo draw of the whole sample after m more individuals. The same seed gives the same one."""
        return simulation.extend(self.prior, self._numeric_sample("a simulation"), count(m, "m"), seed)
