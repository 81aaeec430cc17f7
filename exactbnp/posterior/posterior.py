"""A prior given a sample, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from exactbnp import limits
from exactbnp.arithmetic.certify import checked_digits
from exactbnp.arithmetic.convert import any_symbols, count, size, sizes_of
from exactbnp.arithmetic.evaluate import evaluate, evaluate_all
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Size, Statistic, Value
from exactbnp.errors import InputError
from exactbnp.formulas import classical
from exactbnp.formulas.statistic import K, Polynomial, SpeciesSum
from exactbnp.names import look_up
from exactbnp.posterior import by_frequency, counts, coverage, discovery, masses, simulation
from exactbnp.posterior.counts import Count
from exactbnp.posterior.draws import Draws
from exactbnp.posterior.results import Law, Profile, PublishedAndCorrected
from exactbnp.progress import busy, track
from exactbnp.sample import Sample, SymbolicSample

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

_NEW_SPECIES = Polynomial.single(K)
_SPECIES = SpeciesSum()
_MASS = {"all": SpeciesSum(power=1), "new": SpeciesSum(old=False, power=1), "old": SpeciesSum(new=False, power=1)}


@dataclass(frozen=True)
class Posterior:
    """A prior given a sample of n individuals in j species. Make one with `prior.given(sample)`."""

    prior: Prior
    sample: Sample | SymbolicSample

    def _next(self, m: Number) -> Draws:
        return Draws(self.prior, self.sample, size(m, "m"))

    # Any statistic.

    def expect(self, statistic: Statistic, m: Number = 0, *, digits: int | None = None) -> Result:
        """The mean of a polynomial in K, L, R, M(k), Old(k), New(k), D(k) and PowerSum(q), after m more draws.

        A multiple of Shannon, the population's entropy, may be added.
        """
        return self._next(m).expect(statistic, digits)

    def variance(self, statistic: Statistic, m: Number = 0, *, digits: int | None = None) -> Result:
        """The variance of a statistic after m more draws."""
        return self._next(m).covariance(statistic, statistic, digits)

    def covariance(self, first: Statistic, second: Statistic, m: Number = 0, *, digits: int | None = None) -> Result:
        """The covariance of two statistics after m more draws."""
        return self._next(m).covariance(first, second, digits)

    def law(self, statistic: Statistic, m: Number, *, digits: int | None = None) -> Law:
        """The law of one of the counts K, L, R, M(k), Old(k) and New(k), after m more draws."""
        return Law(Count.of(self._next(m), statistic), digits)

    def interval(
        self,
        statistic: Statistic,
        m: Number = 0,
        level: Number = 0.95,
        kind: str = "equal-tail",
        *,
        digits: int | None = None,
    ) -> tuple[Result, Result]:
        """A credible interval for one count, or for a true mass, after m more draws.

        Parameters
        ----------
        statistic : str or sympy expression
            A count such as "M(1)"; or a mass such as "D(0)", the unseen share of the population, or "1 - D(0)". At
            m = 0 it may be a sum of masses, such as "D(0) + D(1)".
        m : int
        level : number
            The probability of the interval.
        kind : "equal-tail" or "hpd"
            A mass has "hpd", its shortest interval, only where its law is one Beta.
        digits : int, optional
            For the ends of a mass; by default 10.

        Returns
        -------
        (lower, upper)
            Exact ints for a count, and certified enclosures for a mass.

        Raises
        ------
        InputError
            If the statistic has no interval, or a mass is asked of a user's own V. The message says what works.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor(0.669, 46.241).given(eb.datasets.load("naegleria_aerobic"))
        >>> print(*post.interval("D(0)", digits=5), post.interval("M(1)", 10))
        0.33138 0.39071 (344, 352)
        """
        return masses.interval(self._next(m), statistic, level, kind, digits)

    # Discovery probabilities.

    def discovery(self, m: Number, k: Number, *, part: str = "all", digits: int | None = None) -> Result:
        """The probability that draw n + m + 1 is of a species seen k times by then; k = 0 is a new species.

        It is the mean of D(k): equation (4) for the species that are not in the sample, plus (6) for those that are.
        `part` may be "new" or "old", for one of the two.
        """
        return self.discoveries(m, [k], part=part, digits=digits)[0]

    def discoveries(
        self, m: Number, ks: Iterable[Number], *, part: str = "all", digits: int | None = None
    ) -> list[Result]:
        """`discovery` at several k, which share their work."""
        return self._by_size(look_up(part, _MASS, "part"), m, sizes_of(ks, "k"), digits)

    def _by_size(self, total: SpeciesSum, m: Number, ks: Sequence[Size], digits: int | None) -> list[Result]:
        draws = self._next(m)
        symbolic = draws.symbolic or any_symbols(*ks)
        return evaluate_all(lambda ar: discovery.means_by_size(ar, draws, total, ks), digits, symbolic)

    def possible_frequencies(self, m: Number) -> list[int]:
        """The k that a species can have after m more draws. At any other k the discovery probability is 0."""
        if not isinstance(self.sample, Sample):
            raise InputError("a list of k needs a sample with known counts; give discovery a symbol for k instead")
        draws = count(m, "m")
        return by_frequency.support(self.sample, draws, 0, self.sample.n + draws)

    def discovery_profile(self, m: Number, *, part: str = "all", digits: int | None = None) -> Profile:
        """`discovery` at every k = 0..n+m."""
        ks = self.possible_frequencies(m)
        values = self.discoveries(m, ks, part=part, digits=digits)
        zero = evaluate(lambda ar: ar.number(0), digits, self.prior.symbolic)
        return Profile(self.sample.n + count(m, "m") + 1, dict(zip(ks, values, strict=True)), zero)

    def coverage(self, m: Number = 0, *, digits: int | None = None) -> Result:
        """The expected sample coverage after m more draws, 1 - D(0): the chance that the next draw was seen before."""
        draws = self._next(m)
        return evaluate(lambda ar: ar.number(1) - coverage.unseen_mass(ar, draws), digits, draws.symbolic)

    def draws_for_coverage(self, target: Number) -> int:
        """The least m at which the expected coverage is `target` or more. The comparisons are certain."""
        return coverage.least_draws(self._next(0), target)

    def _reachable(self, m: Size, least: int, most: int) -> Sequence[int]:
        if isinstance(self.sample, Sample) and isinstance(m, int):
            return by_frequency.support(self.sample, m, least, most)
        limits.check_symbolic(most - least)
        return range(least, most + 1)

    def rare_species_probability(self, m: Number, tau: Number, *, digits: int | None = None) -> Result:
        """The probability that draw n + m + 1 is new or of a species seen at most tau times by then."""
        draws = self._next(m)
        ks = self._reachable(draws.m, 0, count(tau, "tau"))
        return evaluate(
            lambda ar: ar.total(discovery.means_by_size(ar, draws, _MASS["all"], ks)), digits, draws.symbolic
        )

    def discovery_interval(
        self, m: Number, level: Number = 0.95, kind: str = "equal-tail", *, digits: int | None = None
    ) -> tuple[Result, Result]:
        """A credible interval for the probability of a new species as it will stand after m more draws.

        That probability is a function of the number of new species among them; `discovery(m, 0)` is its mean.
        """
        draws, digits = self._next(count(m, "m")), None if digits is None else checked_digits(digits)
        rule, sample = counts.interval_rule(level, kind), draws.numeric_sample("an interval")
        ends = Count(draws, K).decide(rule, by_discovery=True) if self.prior.learns_from_species else (0, 0)
        n, j = sample.n + draws.m, sample.j
        low, high = evaluate_all(lambda ar: [self.prior.ratio(ar, n, j + l, 1, 1) for l in ends], digits, False)
        return low, high

    # The 2012 formula.

    def flp_discovery(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """The value as Favaro, Lijoi and Pruenster published it in 2012. It is too small for 1 <= k <= m."""
        draws, k = self._next(m), size(k, "k")
        return evaluate(lambda ar: discovery.published(ar, draws, [k])[0], digits, draws.symbolic or any_symbols(k))

    def flp_discrepancy(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """`discovery` minus `flp_discovery`."""
        draws, k = self._next(m), size(k, "k")
        return evaluate(lambda ar: discovery.shortfall(ar, draws, [k])[0], digits, draws.symbolic or any_symbols(k))

    def flp_comparison(
        self, m: Number, ks: Iterable[Number], *, digits: int | None = None
    ) -> list[PublishedAndCorrected]:
        """Published beside corrected, at several k."""
        draws, wanted = self._next(m), sizes_of(ks, "k")

        def compute(ar: Arithmetic) -> list[Value]:
            corrected = discovery.means_by_size(ar, draws, _MASS["all"], wanted)
            gaps = discovery.shortfall(ar, draws, wanted)
            errors = [gap if ar.is_zero(gap) else gap / value for gap, value in zip(gaps, corrected, strict=True)]
            return [*discovery.published(ar, draws, wanted), *corrected, *gaps, *errors]

        flat = evaluate_all(compute, digits, draws.symbolic or any_symbols(*wanted))
        return [PublishedAndCorrected(k, *flat[i :: len(wanted)]) for i, k in enumerate(wanted)]

    # The number K of new species.

    def expected_new_species(self, m: Number, *, digits: int | None = None) -> Result:
        """The mean number of new species in m more draws."""
        return self._next(m).expect(_NEW_SPECIES, digits)

    def new_species_variance(self, m: Number, *, digits: int | None = None) -> Result:
        """The variance of the number of new species in m more draws."""
        return self._next(m).covariance(_NEW_SPECIES, _NEW_SPECIES, digits)

    def new_species_law(self, m: Number, *, digits: int | None = None) -> Law:
        """P(K = l) = V(n+m, j+l) / V(n, j) S(m, l, alpha, n - j alpha), for l = 0..m."""
        return Law(Count(self._next(m), K), digits)

    def new_species_probability(self, m: Number, l: Number, *, digits: int | None = None) -> Result:
        """The probability of exactly l new species: one entry of the law, without the others."""
        return Count(self._next(m), K).probabilities([size(l, "l")], digits)[0]

    def new_species_cdf(self, m: Number, l: Number, *, digits: int | None = None) -> Result:
        """The probability of at most l new species in m more draws, P(K <= l).

        Parameters
        ----------
        m, l : int
            The further draws, and the most new species.
        digits : int, optional
            Certify so many digits. Under Pitman-Yor and its kin the time then does not grow with m.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact, or certified to `digits`.

        Raises
        ------
        LimitError
            If the exact value is too large, or the prior has no route that reaches this m.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.Dirichlet(1).given(eb.Sample.from_abundances([1]))
        >>> print(post.new_species_cdf(2, 1), post.new_species_cdf(10**12 - 1, 0, digits=5))
        5/6 1.0000e-12
        """
        return Count(self._next(m), K).cumulative([size(l, "l")], digits)[0]

    def new_species_quantile(self, m: Number, level: Number, *, digits: int | None = None) -> int:
        """The least l such that at most l new species have probability `level` or more: exact, whatever `digits`."""
        if digits is not None:
            checked_digits(digits)
        return Count(self._next(count(m, "m")), K).quantile(level)

    def new_species_interval(
        self, m: Number, level: Number = 0.95, kind: str = "equal-tail", *, digits: int | None = None
    ) -> tuple[int, int]:
        """A credible interval for the number of new species in m more draws. Its ends are exact, whatever `digits`."""
        if digits is not None:
            checked_digits(digits)
        return Count(self._next(count(m, "m")), K).interval(level, kind)

    def accumulation_curve(self, sizes: Iterable[Number], *, digits: int | None = None) -> list[Result]:
        """The expected number of species at each total size: by rarefaction up to n, and predicted beyond."""
        sample = self._next(0).numeric_sample("an accumulation curve")

        def at(total: int) -> Result:
            if total <= sample.n:
                return classical.rarefaction(sample, total, digits=digits)
            return self._next(total - sample.n).expect(_NEW_SPECIES + Polynomial.constant(sample.j), digits)

        return [at(count(total, "size")) for total in track(sizes_of(sizes, "size"), "sizes")]

    # The frequency counts M(k).

    def expected_species_seen(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """The expected number of species seen exactly k >= 1 times after m more draws."""
        return self.expected_frequencies(m, [k], digits=digits)[0]

    def expected_frequencies(self, m: Number, ks: Iterable[Number], *, digits: int | None = None) -> list[Result]:
        """`expected_species_seen` at several k, which share their work."""
        return self._by_size(_SPECIES, m, [size(k, "k", 1) for k in sizes_of(ks, "k")], digits)

    def expected_species_seen_at_least(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """The expected number of species seen k >= 1 times or more after m more draws."""
        draws, least = self._next(m), count(k, "k", 1)

        def seen(ar: Arithmetic, first: int, last: int) -> Value:
            return ar.total(discovery.means_by_size(ar, draws, _SPECIES, self._reachable(draws.m, first, last)))

        def compute(ar: Arithmetic) -> Value:
            # Sum over the shorter side of k.
            if not ar.symbolic and 2 * least > (most := max(draws.numeric_sample("this").frequencies) + draws.m):
                return seen(ar, least, most)
            return ar.number(self.sample.j) + draws.means(ar, [_NEW_SPECIES])[0] - seen(ar, 1, least - 1)

        return evaluate(compute, digits, draws.symbolic)

    @busy()
    def simulate(self, m: Number, *, seed: int) -> Sample:
        """One Monte Carlo draw of the whole sample after m more individuals. The same seed gives the same one."""
        draws = self._next(count(m, "m"))
        return simulation.extend(self.prior, draws.numeric_sample("a simulation"), draws.m, seed)
