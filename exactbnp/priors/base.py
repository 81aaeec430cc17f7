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
    """A Gibbs prior: a partition into j species of sizes n_i has probability V(n, j) prod_i (1 - alpha)_{n_i - 1}.

    To add a family of them, see `family`.
    """

    alpha: Scalar

    # What a family gives.

    @abstractmethod
    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        """V(n + m, j + l) / V(n, j) in the number system `ar`, for 0 <= l <= m and V(n, j) > 0.

        l may stand for a whole range, so use it only as a length in the numerator.
        """

    def coefficient(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        """V(n, j) in the number system `ar`, for 1 <= j <= n."""
        return self.ratio(ar, 1, 1, n - 1, j - 1)

    def predictive_rule(self, n: Size, j: Size) -> tuple[Scalar, Scalar]:
        """(p, q): after j species among n, the next is new with probability p, or one of size i with (i - alpha) q.

        The enumeration that checks V is built on this alone, so it must share no code with `ratio`.
        """
        raise InputError(
            f"{self} has no predictive_rule, so there is nothing to compare its V with; "
            "give its class one, or take its V on trust as Gibbs(prior.alpha, prior.V)"
        )

    def admits(self, n: int, j: int) -> bool:
        """Whether j species among n individuals are possible: V(n, j) > 0."""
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
        """The Gibbs coefficient of j species among n individuals, for 1 <= j <= n."""
        state = SymbolicSample(n, j)
        symbolic = self.symbolic or any_symbols(state.n, state.j)
        return evaluate(lambda ar: self.coefficient(ar, state.n, state.j), digits, symbolic)

    def eppf(self, sample: Sample, *, digits: int | None = None) -> Result:
        """The probability of one particular partition of the individuals that has the sample's frequencies.

        It is equation (1): V(n, j) prod_i (1 - alpha)_{i-1}^c_i.
        """
        sample = checked_sample(sample)

        def compute(ar: Arithmetic) -> Value:
            probability = self.coefficient(ar, sample.n, sample.j)
            for i, c in sample.counts:
                probability = probability * ar.power(ar.rising(1 - ar.scalar(self.alpha), i - 1), c)
            return probability

        return evaluate(compute, digits, self.symbolic)

    def given(self, sample: Sample | SymbolicSample) -> Posterior:
        """The posterior after a sample."""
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
        """The mean of a statistic of the first n individuals. All their species are new; see `Posterior.expect`."""
        return self._first(n).expect(statistic, digits)

    def variance(self, statistic: Statistic, n: Number, *, digits: int | None = None) -> Result:
        """The variance of a statistic of the first n individuals."""
        return self._first(n).covariance(statistic, statistic, digits)

    def covariance(self, first: Statistic, second: Statistic, n: Number, *, digits: int | None = None) -> Result:
        """The covariance of two statistics of the first n individuals."""
        return self._first(n).covariance(first, second, digits)

    def law(self, statistic: Statistic, n: Number, *, digits: int | None = None) -> Law:
        """The law of one count, such as "M(1)", among the first n individuals."""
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
        """An interval for one count or true mass of the first n individuals; see `Posterior.interval`."""
        return masses.interval(self._first(n), statistic, level, kind, digits)

    def species_law(self, n: Number, *, digits: int | None = None) -> Law:
        """The law of the number K_n of species among n individuals: P(K_n = j) = V(n, j) S(n, j, alpha)."""
        first = self._first(n)
        return Law(counts.Count.of(first, first.meaning(K)), digits)

    def expected_species(self, n: Number, *, digits: int | None = None) -> Result:
        """The mean number of species among n individuals."""
        first = self._first(n)
        return first.expect(first.meaning(K), digits)

    def simulate(self, n: Number, *, seed: int) -> Sample:
        """One Monte Carlo sample of n individuals. The same seed gives the same one."""
        return self.given(ONE_INDIVIDUAL).simulate(size(n, "n", 1) - 1, seed=seed)


class TabulatedPrior(Prior):
    """A family that has values of V, but no formula for their ratio."""

    @abstractmethod
    def coefficients(self, ar: Arithmetic, n: Size, js: Sequence[Size]) -> list[Value]:
        """V(n, j) for one j, or for a range of them."""

    def coefficient(self, ar: Arithmetic, n: Size, j: Size) -> Value:
        return self.coefficients(ar, n, [j])[0]

    def ratio(self, ar: Arithmetic, n: Size, j: Size, m: Size, l: Sizes) -> Value:
        if ar.symbolic or not isinstance(l, Index):
            return self.coefficient(ar, n + m, j + l) / self.coefficient(ar, n, j)
        ar.check_room(l.length, 0)
        row = ar.row_of(self.coefficients(ar, n + m, range(j + l.least, j + l.least + l.length)))
        return row.along(l) / self.coefficient(ar, n, j)
