"""The posterior law of the number N of components, under a mixture of finite mixtures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import FEW_EXTRA_BITS, sign
from exactbnp.arithmetic.convert import count, to_ball
from exactbnp.arithmetic.evaluate import evaluate_numbers
from exactbnp.arithmetic.measure import Measure
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Number, Result, Value
from exactbnp.errors import InputError, NotRationalError
from exactbnp.formulas.gibbs_sums import components_given
from exactbnp.posterior.counts import checked_level
from exactbnp.priors.base import Prior
from exactbnp.priors.latent import LatentPrior
from exactbnp.progress import busy


@dataclass(frozen=True)
class ComponentLaw:
    """The law of N after j species among n individuals. `law[N]` is its probability.

    Make one with `prior.posterior_components(sample)`. Values are exact, or certified to its `digits`; quantiles are
    always exact.

    Examples
    --------
    >>> import exactbnp as eb
    >>> law = eb.MixtureOfFiniteMixtures(1, "uniform(3)").posterior_components(eb.Sample.from_abundances([2, 1]))
    >>> print(law[1], law[2], law[3])
    0 5/11 6/11
    """

    prior: Prior
    n: int
    j: int
    digits: int | None

    def __getitem__(self, N: Number) -> Result:
        return self._value(lambda ar: self.probability(ar, count(N, "N")))

    def __iter__(self) -> NoReturn:
        raise InputError("N may have no largest value, so its law is not listed; index it, as in law[N]")

    def cdf(self, N: Number) -> Result:
        """The probability of at most N components.

        Parameters
        ----------
        N : int

        Returns
        -------
        mpq or Enclosure
            Exact, or certified to the law's digits.

        Raises
        ------
        NotRationalError
            If N is unbounded and the law was made without `digits`.

        Examples
        --------
        >>> import exactbnp as eb
        >>> law = eb.MixtureOfFiniteMixtures(1, "uniform(3)").posterior_components(eb.Sample.from_abundances([2, 1]))
        >>> print(law.cdf(2))
        5/11
        """
        return self._value(lambda ar: self._at_most(ar, count(N, "N")))

    def mean(self) -> Result:
        """The posterior mean of N.

        Returns
        -------
        mpq or Enclosure
            Exact, or certified to the law's digits.

        Raises
        ------
        InputError
            If it is infinite.
        NotRationalError
            If N is unbounded and the law was made without `digits`.

        Examples
        --------
        >>> import exactbnp as eb
        >>> law = eb.MixtureOfFiniteMixtures(1, "uniform(3)").posterior_components(eb.Sample.from_abundances([2, 1]))
        >>> print(law.mean())
        28/11
        """
        return self._value(lambda ar: ar.number(self.j) + self._unseen_moment(ar, 1))

    def variance(self) -> Result:
        """The posterior variance of N.

        Returns
        -------
        mpq or Enclosure
            Exact, or certified to the law's digits.

        Raises
        ------
        InputError
            If it is infinite.
        NotRationalError
            If N is unbounded and the law was made without `digits`.

        Examples
        --------
        >>> import exactbnp as eb
        >>> law = eb.MixtureOfFiniteMixtures(1, "uniform(3)").posterior_components(eb.Sample.from_abundances([2, 1]))
        >>> print(law.variance())
        30/121
        """

        def compute(ar: Numeric) -> Value:
            mean = self._unseen_moment(ar, 1)
            return self._unseen_moment(ar, 2) + mean - mean * mean

        return self._value(compute)

    @busy()
    def quantile(self, level: Number) -> int:
        """The least N at which `cdf` reaches the level.

        Parameters
        ----------
        level : number
            Strictly between 0 and 1.

        Returns
        -------
        int
            Exact.

        Raises
        ------
        UndecidedError
            If `cdf` may equal the level, and fractions cannot show it.

        Examples
        --------
        >>> import exactbnp as eb
        >>> law = eb.MixtureOfFiniteMixtures(1, "uniform(3)").posterior_components(eb.Sample.from_abundances([2, 1]))
        >>> law.quantile("1/2")
        3
        """
        wanted = checked_level(level)

        def reaches(unseen: int) -> bool:
            return sign(lambda ar: self._at_most(ar, self.j + unseen) - ar.number(wanted), FEW_EXTRA_BITS) >= 0

        short, enough = -1, 0
        while not reaches(enough):
            short, enough = enough, 4 * enough + 1
            count(enough // 4, "this quantile of N")
        while enough - short > 1:
            middle = (short + enough) // 2
            short, enough = (short, middle) if reaches(middle) else (middle, enough)
        return self.j + enough

    def interval(self, level: Number = 0.95) -> tuple[int, int]:
        """The equal-tail credible interval of N.

        Parameters
        ----------
        level : number
            The interval has this probability or more.

        Returns
        -------
        (int, int)
            Exact.

        Examples
        --------
        >>> import exactbnp as eb
        >>> law = eb.MixtureOfFiniteMixtures(1, "uniform(3)").posterior_components(eb.Sample.from_abundances([2, 1]))
        >>> law.interval()
        (2, 3)
        """
        wanted = checked_level(level)
        return self.quantile((1 - wanted) / 2), self.quantile((1 + wanted) / 2)

    def _value(self, compute: Callable[[Numeric], Value]) -> Result:
        return evaluate_numbers(lambda ar: [compute(ar)], self.digits)[0]

    def _mean(self, ar: Numeric, of: Callable[[int], int], by_sum: Callable[[LatentPrior, int], arb]) -> Value:
        """Of a function of N - j: over a table, or by a sum in balls to so many bits."""
        if isinstance(self.prior, LatentPrior) and isinstance(ar, Balls):
            return by_sum(self.prior, ar.aim) / self.prior.measure(self.n, self.j, ar.aim).total()
        parts = components_given(self.prior, ar, self.n, self.j)
        if parts[0][1] is self.prior:
            raise NotRationalError(f"the law of N under {self.prior} need not have fractions; {limits.USE_DIGITS}")
        return ar.total(weight * ar.number(of(each.parameters["species"] - self.j)) for weight, each in parts)

    def probability(self, ar: Numeric, N: int) -> Value:
        """P(N) in the arithmetic `ar`.

        :meta private:
        """

        def term(prior: LatentPrior, goal: int) -> arb:
            with prior.measure(self.n, self.j, goal).near(x := mpq(N - self.j)) as f:
                return f.log(x).exp() if x >= 0 and prior.admits(N, N) else arb(0)

        return self._mean(ar, lambda unseen: int(unseen == N - self.j), term)

    def _at_most(self, ar: Numeric, N: int) -> Value:
        def terms(prior: LatentPrior, goal: int) -> arb:
            return Measure(prior.integrand(self.n, self.j), True, goal, N - self.j + 1).total()

        if self.j > N or not self.prior.admits(N + 1, N + 1):
            return ar.number(int(self.j <= N))
        return self._mean(ar, lambda unseen: int(unseen <= N - self.j), terms)

    def _unseen_moment(self, ar: Numeric, order: int) -> Value:
        """The mean of (N - j) (N - j - 1) ..., which is V(n, j + order) / V(n, j) but for a power of g."""

        def terms(prior: LatentPrior, goal: int) -> arb:
            if prior.diverges(self.n, self.j + order):
                raise InputError(f"under {prior}, this moment of N is infinite; ask for a quantile")
            if not prior.admits(self.n, self.j + order):
                return arb(0)
            return prior.mean(self.n, self.j + order, goal) / (prior.scale(self.j, goal) * to_ball(prior.unit) ** order)

        return self._mean(ar, lambda unseen: unseen * (unseen - 1) ** (order - 1), terms)
