"""The two-parameter family: Pitman-Yor, and its edges Dirichlet (alpha = 0) and symmetric Dirichlet (alpha < 0)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import any_symbols, describe, size, to_sympy
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.formulas.gibbs_sums import GibbsSums
from exactbnp.posterior.quantiles import LawBounds
from exactbnp.priors.base import Prior, constrained


class TwoParameterPrior(Prior):
    theta: Scalar

    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        """From V(n, j) = (theta + alpha) ... (theta + (j-1) alpha) / (theta + 1)_{n-1}."""
        alpha, theta = ar.scalar(self.alpha), ar.scalar(self.theta)
        return ar.rising(theta + j * alpha, l, alpha) / ar.rising(theta + n, m)

    def sums(self, ar: Any, n: Size, j: Size, draws: Size) -> GibbsSums:
        return ClosedSums(ar, self, n, j, draws)

    @property
    def learns_from_species(self) -> bool:
        return bool(self.alpha != 0)

    def quick_law(self, n: int, j: int, m: int) -> LawBounds | None:
        from exactbnp.posterior import float_chain  # it imports numpy, which would double the start-up time

        return float_chain.new_species_law(self.alpha, self.theta, n, j, m)

    def urn(self, n: int, j: int, random: Random) -> Callable[[int, int], float]:
        return lambda n, j: float((self.theta + j * self.alpha) / (self.theta + n))


class ClosedSums(GibbsSums):
    """The weights are generalized rising factorials, so (5) collapses each sum: the proof of Proposition 4."""

    def __init__(self, ar: Any, prior: TwoParameterPrior, n: Size, j: Size, draws: Size) -> None:
        super().__init__(ar, prior, n, j, draws)
        self.theta = ar.scalar(prior.theta)
        self._leading: dict[int, Value] = {}

    def __call__(self, d: Size, r: Scalar, first: int, last: Size) -> Value:
        return self._cut_short(d, r, first, last)

    def whole(self, d: Size, r: Scalar, first: int) -> Value:
        if first not in self._leading:
            self._leading[first] = self.weight(first)
        return self.ar.rising(self.theta + (self.j + first) * self.alpha + r, d) * self._leading[first]

    def factorial_moments(self, highest: int) -> list[Value]:
        ar, alpha, m = self.ar, self.alpha, self.draws
        new, total = self.theta + self.j * alpha, self.theta + self.n
        if alpha == 0:
            # Each draw is new with probability theta / (theta + n + i), independently.
            mean = ar.number(new) * ar.harmonic(total, m, 1)
            return [mean] if highest == 1 else [mean, mean * mean - ar.number(new * new) * ar.harmonic(total, m, 2)]

        def growth(s: int) -> Value:
            """E[(x + K)_s] / (x)_s with x = new / alpha, which is (5) again."""
            return ar.rising(total + s * alpha, m) / ar.rising(total, m)

        x, one = new / alpha, ar.number(1)
        moments = [ar.number(x) * (growth(1) - one)]
        if highest == 2:
            moments.append(ar.number(x * (x + 1)) * (growth(2) - ar.number(2) * growth(1) + one))
        return moments

    def cost(self) -> float:
        return 0

    def expect(self, sums: int) -> bool:
        return True


@dataclass(frozen=True, init=False, repr=False)
class PitmanYor(TwoParameterPrior):
    """The two-parameter Poisson-Dirichlet prior, with 0 <= alpha < 1 and theta > -alpha."""

    alpha: Scalar
    theta: Scalar

    def __init__(self, alpha: Any, theta: Any) -> None:
        rule = "must satisfy 0 <= alpha < 1 (SymmetricDirichlet has alpha < 0)"
        exact = constrained(alpha, "alpha", lambda a: 0 <= a < 1, rule)
        rule = f"must satisfy theta > -alpha, and alpha = {describe(alpha)}"
        self._store(alpha=exact, theta=constrained(theta, "theta", lambda t: t > -exact, rule, exact))


@dataclass(frozen=True, init=False, repr=False)
class Dirichlet(TwoParameterPrior):
    """The Dirichlet process, with theta > 0: Pitman-Yor at alpha = 0."""

    alpha: Scalar = field(repr=False)
    theta: Scalar

    def __init__(self, theta: Any) -> None:
        self._store(alpha=mpq(0), theta=constrained(theta, "theta", lambda t: t > 0, "must satisfy theta > 0"))


@dataclass(frozen=True, init=False, repr=False)
class SymmetricDirichlet(TwoParameterPrior):
    """A fixed number of species with Dirichlet(-alpha, ..., -alpha) abundances, where alpha < 0."""

    alpha: Scalar
    species: Size
    theta: Scalar = field(repr=False)

    def __init__(self, alpha: Any, species: Any) -> None:
        alpha = constrained(alpha, "alpha", lambda a: a < 0, "must satisfy alpha < 0")
        species = size(species, "species", 1)
        self._store(alpha=alpha, species=species, theta=-species * (to_sympy(alpha) if any_symbols(species) else alpha))

    def admits(self, n: int, j: int) -> bool:
        return any_symbols(self.species) or j <= self.species
