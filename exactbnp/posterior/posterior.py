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
    """A prior given a sample of n individuals in j species. Make one with `prior.given(sample)`.

    Its methods ask about the state after m more draws. Their values are exact, or certified with `digits`, given the
    prior. With a sympy symbol for a parameter or a size, or a `SymbolicSample`, they are formulas.

    Attributes
    ----------
    prior : Prior
    sample : Sample or SymbolicSample

    Examples
    --------
    >>> import exactbnp as eb
    >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
    >>> print(post.discovery(1, 0), post.discovery(1, 0, digits=5))
    5/8 0.62500
    >>> import sympy
    >>> alpha, theta, n, j = sympy.symbols("alpha theta n j")
    >>> eb.PitmanYor(alpha, theta).given(eb.SymbolicSample(n, j)).discovery(0, 0)
    (alpha*j + theta)/(n + theta)
    """

    prior: Prior
    sample: Sample | SymbolicSample

    def _next(self, m: Number) -> Draws:
        return Draws(self.prior, self.sample, size(m, "m"))

    # Any statistic.

    def expect(self, statistic: Statistic, m: Number = 0, *, digits: int | None = None) -> Result:
        """The mean of any statistic after m more draws.

        Parameters
        ----------
        statistic : str or sympy expression
            A polynomial in these. `K`, `L`, `R`: the new species, the draws that fell in them, and the old species that
            were drawn again. `M(k)`, `Old(k)`, `New(k)`: the species seen k times in all, and those of them that are,
            and are not, in the sample. `D(k)`: their true share of the population. `PowerSum(q)`: the population's sum
            of p^q. A multiple of `Shannon`, its entropy, may be added.
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If the statistic cannot be read.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.expect("M(1)", 1), post.expect("K^2", 2))
        3/2 19/8
        """
        return self._next(m).expect(statistic, digits)

    def variance(self, statistic: Statistic, m: Number = 0, *, digits: int | None = None) -> Result:
        """The variance of a statistic after m more draws.

        Parameters
        ----------
        statistic : str or sympy expression
            As in `expect`.
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If the statistic cannot be read.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.variance("M(1)", 1))
        3/4
        """
        return self._next(m).covariance(statistic, statistic, digits)

    def covariance(self, first: Statistic, second: Statistic, m: Number = 0, *, digits: int | None = None) -> Result:
        """The covariance of two statistics after m more draws.

        Parameters
        ----------
        first, second : str or sympy expression
            As in `expect`.
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If the statistic cannot be read.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.covariance("M(1)", "M(2)", 1))
        -3/8
        """
        return self._next(m).covariance(first, second, digits)

    def law(self, statistic: Statistic, m: Number, *, digits: int | None = None) -> Law:
        """The law of one of the counts K, L, R, M(k), Old(k) and New(k), after m more draws.

        Parameters
        ----------
        statistic : str or sympy expression
            Such as "M(1)".
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        Law
            Its probabilities are exact, certified with `digits`, or formulas if there are symbols.

        Raises
        ------
        InputError
            If the statistic is not one count.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> post.law("M(1)", 1)
        Law(0..2: 1/4, 0, 3/4)
        """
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
        """The probability that draw n + m + 1 is of a species seen k times by then.

        It is the mean of D(k). Let W(l) = V(n+m+1, j+l) / V(n, j) and r = n - j alpha, and let c(i) species have been
        seen i times. The two parts are equations (4) and (6) of the note::

            new = (1 - alpha)_k binomial(m, k) sum_{l=1}^{m-k+1} W(l) S(m-k, l-1, alpha, r)
            old = sum_{i=1}^k c(i) binomial(m, k-i) (i - alpha)_{k-i+1}
                      sum_{l=0}^{m-k+i} W(l) S(m-k+i, l, alpha, r - i + alpha)

        Parameters
        ----------
        m : int
            The further draws.
        k : int
            The frequency; 0 is a new species.
        part : {"all", "old", "new"}
            Count all species, or only those that are, or are not, in the sample.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.discovery(1, 1), post.discovery(1, 1, part="new"))
        1/4 1/8
        """
        return self.discoveries(m, [k], part=part, digits=digits)[0]

    def discoveries(
        self, m: Number, ks: Iterable[Number], *, part: str = "all", digits: int | None = None
    ) -> list[Result]:
        """`discovery` at several k, which share their work.

        Parameters
        ----------
        m : int
            The further draws.
        ks : iterable of int
            The frequencies.
        part : {"all", "old", "new"}
            Count all species, or only those that are, or are not, in the sample.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        list
            Each value is an exact mpq; a certified Enclosure with `digits`; or a sympy expression if an argument has
            symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(*post.discoveries(1, [0, 2]))
        5/8 1/8
        """
        return self._by_size(look_up(part, _MASS, "part"), m, sizes_of(ks, "k"), digits)

    def _by_size(self, total: SpeciesSum, m: Number, ks: Sequence[Size], digits: int | None) -> list[Result]:
        draws = self._next(m)
        symbolic = draws.symbolic or any_symbols(*ks)
        return evaluate_all(lambda ar: discovery.means_by_size(ar, draws, total, ks), digits, symbolic)

    def possible_frequencies(self, m: Number) -> list[int]:
        """The k that a species can have after m more draws. At any other k the discovery probability is 0.

        Parameters
        ----------
        m : int
            The further draws.

        Returns
        -------
        list of int
            In increasing order, from 0.

        Raises
        ------
        InputError
            If the sample or m is symbolic.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Dirichlet(1).given(eb.Sample.from_abundances([10])).possible_frequencies(2)
        [0, 1, 2, 10, 11, 12]
        """
        if not isinstance(self.sample, Sample):
            raise InputError("a list of k needs a sample with known counts; give discovery a symbol for k instead")
        draws = count(m, "m")
        return by_frequency.support(self.sample, draws, 0, self.sample.n + draws)

    def discovery_profile(self, m: Number, *, part: str = "all", digits: int | None = None) -> Profile:
        """`discovery` at every k = 0..n+m. The values add up to 1.

        Parameters
        ----------
        m : int
            The further draws.
        part : {"all", "old", "new"}
            Count all species, or only those that are, or are not, in the sample.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        Profile
            A sequence over k, of values that are exact, or certified with `digits`.

        Raises
        ------
        InputError
            If the sample or m is symbolic.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(*post.discovery_profile(1))
        5/8 1/4 1/8
        """
        ks = self.possible_frequencies(m)
        values = self.discoveries(m, ks, part=part, digits=digits)
        zero = evaluate(lambda ar: ar.number(0), digits, self.prior.symbolic)
        return Profile(self.sample.n + count(m, "m") + 1, dict(zip(ks, values, strict=True)), zero)

    def coverage(self, m: Number = 0, *, digits: int | None = None) -> Result:
        """The expected coverage after m more draws: the chance that the next draw is of a species seen by then.

        It is 1 - `discovery(m, 0)`.

        Parameters
        ----------
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.coverage(), post.coverage(1))
        1/4 3/8
        """
        draws = self._next(m)
        return evaluate(lambda ar: ar.number(1) - coverage.unseen_mass(ar, draws), digits, draws.symbolic)

    def draws_for_coverage(self, target: Number) -> int:
        """The least m at which the expected coverage is `target` or more.

        Parameters
        ----------
        target : number
            Such as 0.9.

        Returns
        -------
        int
            Exact: the comparisons are certain.

        Raises
        ------
        InputError
            If the target is out of range, or there are symbols.
        LimitError
            If that m is too large for this prior.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> post.draws_for_coverage("3/8"), post.draws_for_coverage(0.376)
        (1, 2)
        """
        return coverage.least_draws(self._next(0), target)

    def _reachable(self, m: Size, least: int, most: int) -> Sequence[int]:
        if isinstance(self.sample, Sample) and isinstance(m, int):
            return by_frequency.support(self.sample, m, least, most)
        limits.check_symbolic(most - least)
        return range(least, most + 1)

    def rare_species_probability(self, m: Number, tau: Number, *, digits: int | None = None) -> Result:
        """The probability that draw n + m + 1 is new, or of a species seen at most tau times by then.

        It is the sum of `discovery(m, k)` over k = 0..tau.

        Parameters
        ----------
        m : int
            The further draws.
        tau : int
            The greatest frequency that counts as rare.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.rare_species_probability(1, 1))
        7/8
        """
        draws = self._next(m)
        ks = self._reachable(draws.m, 0, count(tau, "tau"))
        return evaluate(
            lambda ar: ar.total(discovery.means_by_size(ar, draws, _MASS["all"], ks)), digits, draws.symbolic
        )

    def discovery_interval(
        self, m: Number, level: Number = 0.95, kind: str = "equal-tail", *, digits: int | None = None
    ) -> tuple[Result, Result]:
        """A credible interval for the probability of a new species as it will stand after m more draws.

        That probability is V(n+m+1, j+K+1) / V(n+m, j+K), where K of the species drawn are new; `discovery(m, 0)` is
        its mean. For the true unseen share of the population, use `interval("D(0)", m)`.

        Parameters
        ----------
        m : int
            The further draws.
        level : number
            The probability of the interval.
        kind : {"equal-tail", "hpd"}
            The quantiles at (1 - level) / 2 and (1 + level) / 2, or the shortest interval.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        (lower, upper)
            Exact, or certified with `digits`.

        Raises
        ------
        InputError
            If the level is not strictly between 0 and 1, or there are symbols.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(*post.discovery_interval(1))
        1/2 2/3
        """
        draws, digits = self._next(count(m, "m")), None if digits is None else checked_digits(digits)
        rule, sample = counts.interval_rule(level, kind), draws.numeric_sample("an interval")
        ends = Count(draws, K).decide(rule, by_discovery=True) if self.prior.learns_from_species else (0, 0)
        n, j = sample.n + draws.m, sample.j
        low, high = evaluate_all(lambda ar: [self.prior.ratio(ar, n, j + l, 1, 1) for l in ends], digits, False)
        return low, high

    # The 2012 formula.

    def flp_discovery(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """The discovery probability as Favaro, Lijoi and Pruenster published it in 2012.

        Its sum over new species stops at l = m - k, one term short, so it is too small for 1 <= k <= m. Elsewhere it
        equals `discovery`.

        Parameters
        ----------
        m : int
            The further draws.
        k : int
            The frequency; 0 is a new species.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.flp_discovery(1, 1), post.discovery(1, 1))
        1/8 1/4
        """
        draws, k = self._next(m), size(k, "k")
        return evaluate(lambda ar: discovery.published(ar, draws, [k])[0], digits, draws.symbolic or any_symbols(k))

    def flp_discrepancy(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """`discovery` minus `flp_discovery`.

        For 1 <= k <= m it is the term of the note's Remark 5, and otherwise 0::

            (1 - alpha)_k binomial(m, k) V(n+m+1, j+m-k+1) / V(n, j)

        Parameters
        ----------
        m : int
            The further draws.
        k : int
            The frequency; 0 is a new species.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.flp_discrepancy(1, 1))
        1/8
        """
        draws, k = self._next(m), size(k, "k")
        return evaluate(lambda ar: discovery.shortfall(ar, draws, [k])[0], digits, draws.symbolic or any_symbols(k))

    def flp_comparison(
        self, m: Number, ks: Iterable[Number], *, digits: int | None = None
    ) -> list[PublishedAndCorrected]:
        """The discovery probabilities of 2012 beside the corrected ones, at several k.

        Parameters
        ----------
        m : int
            The further draws.
        ks : iterable of int
            The frequencies.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        list of named tuples
            With `k`, `published`, `corrected`, `discrepancy` and `relative_error`: exact, certified with `digits`, or
            formulas if there are symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.flp_comparison(1, [1])[0].relative_error)
        1/2
        """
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
        """The mean number of new species in m more draws.

        Under Pitman-Yor it is (j + theta / alpha) ((theta + n + alpha)_m / (theta + n)_m - 1).

        Parameters
        ----------
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.expected_new_species(2))
        11/8
        """
        return self._next(m).expect(_NEW_SPECIES, digits)

    def new_species_variance(self, m: Number, *, digits: int | None = None) -> Result:
        """The variance of the number of new species in m more draws.

        Parameters
        ----------
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.new_species_variance(2))
        31/64
        """
        return self._next(m).covariance(_NEW_SPECIES, _NEW_SPECIES, digits)

    def new_species_law(self, m: Number, *, digits: int | None = None) -> Law:
        """The law of the number K of new species in m more draws.

        P(K = l) = V(n+m, j+l) / V(n, j) S(m, l, alpha, n - j alpha), for l = 0..m.

        Parameters
        ----------
        m : int
            The further draws.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        Law
            Its probabilities are exact, certified with `digits`, or formulas if there are symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> post.new_species_law(2)
        Law(0..2: 1/8, 3/8, 1/2)
        """
        return Law(Count(self._next(m), K), digits)

    def new_species_probability(self, m: Number, l: Number, *, digits: int | None = None) -> Result:
        """The probability of exactly l new species: one entry of `new_species_law`, without the others.

        Parameters
        ----------
        m, l : int
            The further draws, and the new species among them.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If a size is not a whole number, 0 or more.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.new_species_probability(2, 1))
        3/8
        """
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
        """The least l such that at most l new species have probability `level` or more.

        Parameters
        ----------
        m : int
            The further draws.
        level : number
            Strictly between 0 and 1.
        digits : int, optional
            It has no effect, since the result is exact.

        Returns
        -------
        int
            Exact.

        Raises
        ------
        InputError
            If the level is not strictly between 0 and 1, or there are symbols.
        LimitError
            If the value or the work is too large. The message says what to do instead.
        UndecidedError
            If a probability seems to equal the level, and exact values are out of reach.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> post.new_species_quantile(2, 0.5)
        1
        """
        if digits is not None:
            checked_digits(digits)
        return Count(self._next(count(m, "m")), K).quantile(level)

    def new_species_interval(
        self, m: Number, level: Number = 0.95, kind: str = "equal-tail", *, digits: int | None = None
    ) -> tuple[int, int]:
        """A credible interval for the number of new species in m more draws.

        It takes the prior as known. Those of a `Fit` and of a `forecast` include the error of the parameters.

        Parameters
        ----------
        m : int
            The further draws.
        level : number
            The probability of the interval.
        kind : {"equal-tail", "hpd"}
            The quantiles at (1 - level) / 2 and (1 + level) / 2, or the shortest interval.
        digits : int, optional
            It has no effect, since the result is exact.

        Returns
        -------
        (int, int)
            Exact ends, which hold probability `level` or more.

        Raises
        ------
        InputError
            If the level is not strictly between 0 and 1, or there are symbols.
        LimitError
            If the value or the work is too large. The message says what to do instead.
        UndecidedError
            If a probability seems to equal the level, and exact values are out of reach.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> post.new_species_interval(2), post.new_species_interval(2, 0.8, "hpd")
        ((0, 2), (1, 2))
        """
        if digits is not None:
            checked_digits(digits)
        return Count(self._next(count(m, "m")), K).interval(level, kind)

    def accumulation_curve(self, sizes: Iterable[Number], *, digits: int | None = None) -> list[Result]:
        """The expected number of species at each total size: by rarefaction up to n, and predicted beyond.

        Parameters
        ----------
        sizes : iterable of int
            Numbers of individuals, the n seen included.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        list
            Exact values, or certified with `digits`.

        Raises
        ------
        InputError
            If a size is not a whole number, or there are symbols.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(*post.accumulation_curve([0, 1, 2, 3]))
        0 1 7/4 19/8
        """
        sample = self._next(0).numeric_sample("an accumulation curve")

        def at(total: int) -> Result:
            if total <= sample.n:
                return classical.rarefaction(sample, total, digits=digits)
            return self._next(total - sample.n).expect(_NEW_SPECIES + Polynomial.constant(sample.j), digits)

        return [at(count(total, "size")) for total in track(sizes_of(sizes, "size"), "sizes")]

    # The frequency counts M(k).

    def expected_species_seen(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """The expected number of species seen exactly k times after m more draws: the mean of M(k).

        Parameters
        ----------
        m : int
            The further draws.
        k : int
            The frequency, 1 or more.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If m or k is out of range.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.expected_species_seen(1, 1))
        3/2
        """
        return self.expected_frequencies(m, [k], digits=digits)[0]

    def expected_frequencies(self, m: Number, ks: Iterable[Number], *, digits: int | None = None) -> list[Result]:
        """`expected_species_seen` at several k, which share their work.

        Parameters
        ----------
        m : int
            The further draws.
        ks : iterable of int
            The frequencies, each 1 or more.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        list
            Each value is an exact mpq; a certified Enclosure with `digits`; or a sympy expression if an argument has
            symbols.

        Raises
        ------
        InputError
            If m or k is out of range.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(*post.expected_frequencies(1, [1, 2]))
        3/2 1/4
        """
        return self._by_size(_SPECIES, m, [size(k, "k", 1) for k in sizes_of(ks, "k")], digits)

    def expected_species_seen_at_least(self, m: Number, k: Number, *, digits: int | None = None) -> Result:
        """The expected number of species seen k times or more after m more draws.

        Parameters
        ----------
        m : int
            The further draws.
        k : int
            The frequency, 1 or more.
        digits : int, optional
            Certify so many digits, in place of an exact value.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; a formula if an argument has symbols.

        Raises
        ------
        InputError
            If m or k is out of range.
        NotRationalError
            If the value is not a fraction, and `digits` is not given.
        LimitError
            If the value or the work is too large. The message says what to do instead.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> print(post.expected_species_seen_at_least(1, 2))
        1/4
        """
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
        """One Monte Carlo draw of the whole sample after m more individuals.

        Parameters
        ----------
        m : int
            The further draws.
        seed : int
            The same seed gives the same draw.

        Returns
        -------
        Sample
            Of n + m individuals.

        Raises
        ------
        InputError
            If there are symbols.
        LimitError
            If m is too large.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([1]))
        >>> post.simulate(99, seed=1).n
        100
        """
        draws = self._next(count(m, "m"))
        return simulation.extend(self.prior, draws.numeric_sample("a simulation"), draws.m, seed)
