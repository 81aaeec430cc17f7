"""What every Gibbs prior can do. A family gives alpha and its coefficients V, and inherits the rest."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import fields
from random import Random
from typing import Any

from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.convert import any_symbols, describe, parameter, shortest_text, size
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.protocol import Result, Scalar, Size, Value
from exactbnp.arithmetic.rows import Index
from exactbnp.errors import InputError
from exactbnp.formulas.gibbs_sums import GibbsSums
from exactbnp.posterior.posterior import Posterior
from exactbnp.posterior.quantiles import LawBounds
from exactbnp.posterior.results import Law
from exactbnp.sample import Sample, SymbolicSample, checked_sample

_ONE_INDIVIDUAL = Sample.from_abundances([1])


class Prior(ABC):
    """A Gibbs prior. Families are frozen dataclasses, declared with init=False and repr=False."""

    alpha: Scalar

    @abstractmethod
    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        """V(n + m, j + l) / V(n, j), for 0 <= l <= m and V(n, j) > 0. l may be an Index."""

    def coefficient(self, ar: Any, n: Size, j: Size) -> Value:
        """V(n, j), for 1 <= j <= n."""
        return self.ratio(ar, 1, 1, n - 1, j - 1)

    def admits(self, n: int, j: int) -> bool:
        """Whether V(n, j) > 0."""
        return True

    def sums(self, ar: Any, n: Size, j: Size, draws: Size) -> GibbsSums:
        return GibbsSums(ar, self, n, j, draws)

    def average(
        self, ar: Any, n: Size, j: Size, draws: Size, quantity: Callable[[GibbsSums], list[Value]]
    ) -> list[Value]:
        """Posterior expectations, from the sums that look `draws` ahead."""
        return quantity(self.sums(ar, n, j, draws))

    def sum_cost(self, ar: Any, n: int, j: int, draws: int) -> float:
        return self.sums(ar, n, j, draws).cost()

    @property
    def learns_from_species(self) -> bool:
        """Whether the probability of a new species can depend on j."""
        return True

    def quick_law(self, n: int, j: int, m: int) -> LawBounds | None:
        """Cheap bounds on the law of the new species, if the family has a way to them.

        Only a family whose probability of a new species moves with j in the direction of alpha may give them.
        """
        return None

    def urn(self, n: int, j: int, random: Random) -> Callable[[int, int], float]:
        """For one simulated path from (n, j): the probability of a new species at each later state."""
        return lambda n, j: float(certify(lambda ar: [self.ratio(ar, n, j, 1, 1)], 15)[0])

    @property
    def parameters(self) -> dict[str, Any]:
        """The arguments that make this prior."""
        return {field.name: getattr(self, field.name) for field in fields(self) if field.repr}  # type: ignore[arg-type]

    @property
    def symbolic(self) -> bool:
        return any_symbols(*self.parameters.values())

    def _store(self, **parameters: object) -> None:
        for name, value in parameters.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={shortest_text(value)}" for name, value in self.parameters.items())
        return f"{type(self).__name__}({arguments})"

    def V(self, n: Any, j: Any, *, digits: int | None = None) -> Result:
        """The Gibbs coefficient of j species among n individuals, for 1 <= j <= n."""
        state = SymbolicSample(n, j)
        symbolic = self.symbolic or any_symbols(state.n, state.j)
        return evaluate(lambda ar: self.coefficient(ar, state.n, state.j), digits, symbolic)

    def partition_probability(self, ar: Any, sample: Sample) -> Value:
        """Equation (1)."""
        probability = self.coefficient(ar, sample.n, sample.j)
        for i, c in sample.counts:
            probability = probability * ar.power(ar.rising(1 - ar.scalar(self.alpha), i - 1), c)
        return probability

    def eppf(self, sample: Sample, *, digits: int | None = None) -> Result:
        """The probability of one particular partition of the individuals that has the sample's frequencies."""
        sample = checked_sample(sample)
        return evaluate(lambda ar: self.partition_probability(ar, sample), digits, self.symbolic)

    def given(self, sample: Sample | SymbolicSample) -> Posterior:
        if not isinstance(sample, SymbolicSample):
            checked_sample(sample)
        if not any_symbols(sample.n, sample.j) and not self.admits(sample.n, sample.j):
            raise InputError(
                f"the sample has j = {sample.j} species among n = {sample.n}, which {self} does not allow: "
                "a posterior needs V(n, j) > 0"
            )
        return Posterior(self, sample)

    def _from_nothing(self, n: Any) -> tuple[Size, int]:
        """The first individual is always a new species, so K_n is 1 plus the new species in n - 1 draws."""
        n = size(n, "n")
        return (0, 0) if n == 0 else (n - 1, 1)

    def species_law(self, n: Any, *, digits: int | None = None) -> Law:
        """The law of the number K_n of species among n individuals."""
        return self.given(_ONE_INDIVIDUAL).count_law(*self._from_nothing(n), digits)

    def expected_species(self, n: Any, *, digits: int | None = None) -> Result:
        return self.given(_ONE_INDIVIDUAL).expected_count(*self._from_nothing(n), digits)

    def simulate(self, n: Any, *, seed: int) -> Sample:
        """One Monte Carlo sample of n individuals. The same seed gives the same one."""
        return self.given(_ONE_INDIVIDUAL).simulate(size(n, "n", 1) - 1, seed=seed)


class TabulatedPrior(Prior):
    """A family that has values of V, but no formula for their ratio."""

    @abstractmethod
    def coefficients(self, ar: Any, n: Size, js: Sequence[Size]) -> list[Value]:
        """V(n, j) for one j, or for a range of them."""

    def coefficient(self, ar: Any, n: Size, j: Size) -> Value:
        return self.coefficients(ar, n, [j])[0]

    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        if not isinstance(l, Index):
            return self.coefficient(ar, n + m, j + l) / self.coefficient(ar, n, j)
        ar.check_room(l.length, 0)
        row = ar.row_of(self.coefficients(ar, n + m, range(j + l.least, j + l.least + l.length)))
        return row.along(l) / self.coefficient(ar, n, j)


def constrained(value: object, name: str, holds: Callable[[Scalar], Any], rule: str, *others: Scalar) -> Scalar:
    """A parameter that obeys its rule. With symbols in it or in the `others`, the rule is the caller's to keep."""
    exact = parameter(value, name)
    if not any_symbols(exact, *others) and not holds(exact):
        raise InputError(f"{name} = {describe(value)} {rule}")
    return exact
