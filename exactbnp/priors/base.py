"""What every Gibbs prior can do. A family gives alpha and its coefficients V, and inherits the rest."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from exactbnp.arithmetic.convert import any_symbols, parameter, shortest_text, size
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Scalar, Size, Sizes, Statistic, Value
from exactbnp.arithmetic.rows import Index
from exactbnp.errors import InputError
from exactbnp.families import declared_by
from exactbnp.formulas.statistic import K
from exactbnp.posterior import counts, masses
from exactbnp.posterior.draws import ONE_INDIVIDUAL, Draws
from exactbnp.posterior.posterior import Posterior
from exactbnp.posterior.results import Law
from exactbnp.sample import Sample, SymbolicSample, checked_sample

DISCOUNT_ALIASES = ("sigma", "discount")


class Prior(ABC):
    """A Gibbs prior on the partition of individuals into species.

    A partition of n individuals into j species of sizes n_i has probability::

        V(n, j) prod_i (1 - alpha)_{n_i - 1}

    Make one with a family such as `PitmanYor`, and condition it on data with `given`. To add a family, see `family`.

    Attributes
    ----------
    alpha : number
        The discount, below 1.

    Examples
    --------
    >>> import exactbnp as eb
    >>> prior = eb.PitmanYor("1/2", 1)
    >>> print(isinstance(prior, eb.Prior), prior.alpha, prior.expected_species(3))
    True 1/2 19/8
    """

    alpha: Scalar

    # What a family gives.

    @abstractmethod
    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        """V(n + m, j + l) / V(n, j) in the number system `ar`, for 0 <= l <= m and V(n, j) > 0.

        l may stand for a whole range, so use it only as a length in the numerator.

        :meta private:
        """

    def coefficient(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        """V(n, j) in the number system `ar`, for 1 <= j <= n.

        :meta private:
        """
        return self.ratio(ar, 1, 1, n - 1, j - 1)

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        """The chances for the next individual, after j species among n.

        It is of a new species with probability p, and of a given one of size i with probability (i - alpha) q. The
        enumeration that checks V is built on this alone, so in your own family it must share no code with `ratio`.

        Parameters
        ----------
        n, j : int

        Returns
        -------
        (p, q)
            Exact where V is rational. Otherwise they are numerical, and `Posterior.discovery` gives certified values.

        Raises
        ------
        InputError
            If the class states no rule of its own, as for `Gibbs` and `Mixture`.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(*eb.PitmanYor("1/2", 1).predictive_rule(4, 2))
        2/5 1/5
        """
        raise InputError(
            f"{self} has no predictive_rule, so there is nothing to compare its V with; "
            "give its class one, or take its V on trust as Gibbs(prior.alpha, prior.V)"
        )

    def admits(self, n: int, j: int) -> bool:
        """Whether j species among n individuals are possible: V(n, j) > 0.

        Parameters
        ----------
        n, j : int
            With 1 <= j <= n.

        Returns
        -------
        bool

        Examples
        --------
        >>> import exactbnp as eb
        >>> prior = eb.SymmetricDirichlet(-1, 3)
        >>> prior.admits(10, 3), prior.admits(10, 4)
        (True, False)
        """
        return True

    @property
    def learns_from_species(self) -> bool:
        """Whether the probability of a new species can depend on j."""
        return True

    # Its parameters.

    def __post_init__(self) -> None:
        if declared := declared_by(type(self)):
            self._store(**declared.checked(self.parameters))
            self._store(alpha=parameter(self.alpha, "alpha"))  # a family that fixes it may write a plain number

    def _store(self, **parameters: object) -> None:
        for name, value in parameters.items():
            object.__setattr__(self, name, value)

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that make this prior."""
        return {field.name: getattr(self, field.name) for field in fields(self)} if is_dataclass(self) else {}

    @property
    def symbolic(self) -> bool:
        """Whether a parameter has symbols, which makes every result a sympy expression."""
        return any_symbols(*self.parameters.values())

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={shortest_text(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"

    # What it says.

    def V(self, n: Number, j: Number, *, digits: int | None = None) -> Result:
        """The Gibbs coefficient of j species among n individuals.

        V(1, 1) = 1, and V(n, j) = (n - j alpha) V(n+1, j) + V(n+1, j+1).

        Parameters
        ----------
        n, j : int or symbol
            With 1 <= j <= n.
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact by default, certified with `digits`, and a formula where there are symbols.

        Raises
        ------
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.PitmanYor("1/2", 1).V(4, 2), eb.NGG("1/2", 1).V(4, 2, digits=6))
        1/16 0.0761637
        """
        state = SymbolicSample(n, j)
        symbolic = self.symbolic or any_symbols(state.n, state.j)
        return evaluate(lambda ar: self.coefficient(ar, state.n, state.j), digits, symbolic)

    def eppf(self, sample: Sample, *, digits: int | None = None) -> Result:
        """The probability of one particular partition of the individuals that has the sample's frequencies.

        With c_i species seen i times, it is::

            V(n, j) prod_i ((1 - alpha)_{i-1})^c_i

        Parameters
        ----------
        sample : Sample
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact by default, certified with `digits`, and a formula where there are symbols.

        Raises
        ------
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.PitmanYor("1/2", 1).eppf(eb.Sample.from_abundances([2, 1])))
        1/8
        """
        sample = checked_sample(sample)

        def compute(ar: Arithmetic) -> Value:
            probability = self.coefficient(ar, sample.n, sample.j)
            for i, c in sample.counts:
                probability = probability * ar.power(ar.rising(1 - ar.scalar(self.alpha), i - 1), c)
            return probability

        return evaluate(compute, digits, self.symbolic)

    def given(self, sample: Sample | SymbolicSample) -> Posterior:
        """The posterior after a sample.

        Parameters
        ----------
        sample : Sample or SymbolicSample

        Returns
        -------
        Posterior
            It answers questions about further draws, and about the population.

        Raises
        ------
        InputError
            If the prior rules out the sample.

        Examples
        --------
        >>> import exactbnp as eb
        >>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([2, 1]))
        >>> print(post.discovery(0, 0))
        1/2
        """
        if not isinstance(sample, SymbolicSample):
            checked_sample(sample)
        if not any_symbols(sample.n, sample.j) and not self.admits(sample.n, sample.j):
            raise InputError(
                f"the sample has j = {sample.j} species among n = {sample.n}, which {self} does not allow: "
                "a posterior needs V(n, j) > 0"
            )
        return Posterior(self, sample)

    def _first(self, n: Number) -> Draws:
        return Draws.before_data(self, size(n, "n"))

    def expect(self, statistic: Statistic, n: Number, *, digits: int | None = None) -> Result:
        """The mean of a statistic of the first n individuals.

        All their species are new, so K is the number of species. See also `Posterior.expect`.

        Parameters
        ----------
        statistic : str or sympy expression
            A polynomial in K, M(k), D(k) and PowerSum(q), such as "K * M(1)". A multiple of Shannon may be added.
        n : int or symbol
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact by default, certified with `digits`, and a formula where there are symbols.

        Raises
        ------
        InputError
            If the statistic is malformed or not supported.
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).expect("M(3)", 10), eb.Dirichlet(2).expect("Shannon", 0))
        1/3 3/2
        """
        return self._first(n).expect(statistic, digits)

    def variance(self, statistic: Statistic, n: Number, *, digits: int | None = None) -> Result:
        """The variance of a statistic of the first n individuals.

        Parameters
        ----------
        statistic : str or sympy expression
            A polynomial in K, M(k), D(k) and PowerSum(q), such as "K * M(1)".
        n : int or symbol
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact by default, certified with `digits`, and a formula where there are symbols.

        Raises
        ------
        InputError
            If the statistic is malformed or not supported.
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).variance("K", 3))
        17/36
        """
        return self._first(n).covariance(statistic, statistic, digits)

    def covariance(self, first: Statistic, second: Statistic, n: Number, *, digits: int | None = None) -> Result:
        """The covariance of two statistics of the first n individuals.

        Parameters
        ----------
        first, second : str or sympy expression
            As for `variance`.
        n : int or symbol
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact by default, certified with `digits`, and a formula where there are symbols.

        Raises
        ------
        InputError
            If the statistic is malformed or not supported.
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).covariance("M(1)", "M(2)", 2))
        -1/2
        """
        return self._first(n).covariance(first, second, digits)

    def law(self, statistic: Statistic, n: Number, *, digits: int | None = None) -> Law:
        """The law of one count among the first n individuals.

        Parameters
        ----------
        statistic : str or sympy expression
            A count such as "K" or "M(1)".
        n : int
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        Law
            Indexed by the value, from 0. Its probabilities are exact by default, and certified with `digits`.

        Raises
        ------
        InputError
            If the statistic is not one count.
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Dirichlet(1).law("M(1)", 3)
        Law(0..3: 1/3, 1/2, 0, 1/6)
        """
        return Law(counts.Count.of(self._first(n), statistic), digits)

    def interval(
        self,
        statistic: Statistic,
        n: Number,
        level: Number = 0.95,
        kind: str = "equal-tail",
        *,
        digits: int | None = None,
    ) -> tuple[Result, Result]:
        """An interval for one count or true mass of the first n individuals.

        See also `Posterior.interval`.

        Parameters
        ----------
        statistic : str or sympy expression
            A count such as "M(1)", or a mass such as "D(0)".
        n : int
        level : number
            The interval has this probability or more.
        kind : "equal-tail" or "hpd"
        digits : int, optional
            For the ends of a mass; by default 10.

        Returns
        -------
        (lower, upper)
            Exact ints for a count, and certified enclosures for a mass.

        Raises
        ------
        InputError
            If the statistic has no interval under this prior. The message says what works.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> prior = eb.Dirichlet(1)
        >>> print(prior.interval("K", 100), *prior.interval("D(0)", 100, digits=3))
        (2, 9) 0.000253 0.0362
        """
        return masses.interval(self._first(n), statistic, level, kind, digits)

    def species_law(self, n: Number, *, digits: int | None = None) -> Law:
        """The law of the number K_n of species among n individuals.

        P(K_n = j) = V(n, j) S(n, j, alpha).

        Parameters
        ----------
        n : int
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        Law
            Indexed by the value, from 0. Its probabilities are exact by default, and certified with `digits`.

        Raises
        ------
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.Dirichlet(1).species_law(3)
        Law(0..3: 0, 1/3, 1/2, 1/6)
        """
        first = self._first(n)
        return Law(counts.Count.of(first, first.meaning(K)), digits)

    def expected_species(self, n: Number, *, digits: int | None = None) -> Result:
        """The mean number of species among n individuals.

        Parameters
        ----------
        n : int or symbol
        digits : int, optional
            Certify this many significant digits.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact by default, certified with `digits`, and a formula where there are symbols.

        Raises
        ------
        NotRationalError
            If the value need not be a fraction, and `digits` is not given.
        LimitError
            If the work would be past the limits.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.Dirichlet(1).expected_species(3), eb.Dirichlet(1).expected_species(10**12, digits=6))
        11/6 28.2082
        """
        first = self._first(n)
        return first.expect(first.meaning(K), digits)

    def simulate(self, n: Number, *, seed: int) -> Sample:
        """One Monte Carlo sample of n individuals, drawn by the predictive rule.

        Parameters
        ----------
        n : int
            At least 1.
        seed : int
            The same seed gives the same sample.

        Returns
        -------
        Sample

        Raises
        ------
        LimitError
            If n is past the limit on simulation.

        Examples
        --------
        >>> import exactbnp as eb
        >>> sample = eb.PitmanYor("1/2", 10).simulate(500, seed=1)
        >>> sample.n, sample == eb.PitmanYor("1/2", 10).simulate(500, seed=1)
        (500, True)
        """
        return self.given(ONE_INDIVIDUAL).simulate(size(n, "n", 1) - 1, seed=seed)


class TabulatedPrior(Prior):
    """A family that has values of V, but no formula for their ratio."""

    @abstractmethod
    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        """V(n, j) for one j, or for a range of them.

        :meta private:
        """

    def coefficient(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        return self.coefficients(ar, n, [j])[0]

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        if ar.symbolic or not isinstance(l, Index):
            return self.coefficient(ar, n + m, j + l) / self.coefficient(ar, n, j)
        ar.check_room(l.length, 0)
        row = ar.row_of(self.coefficients(ar, n + m, range(j + l.least, j + l.least + l.length)))
        return row.along(l) / self.coefficient(ar, n, j)
