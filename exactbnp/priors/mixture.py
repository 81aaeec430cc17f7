"""Finite mixtures of Gibbs priors that share alpha."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from random import Random
from typing import Any

from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.convert import any_symbols, describe, shortest_text
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.arithmetic.rows import Index
from exactbnp.errors import InputError
from exactbnp.formulas.gibbs_sums import GibbsSums
from exactbnp.priors.base import Prior, constrained


@dataclass(frozen=True, init=False, repr=False)
class Mixture(Prior):
    """V is the weighted sum of the components' V. The weights add up to 1.

    The posterior is a mixture too, so each component keeps its own fastest route.
    """

    alpha: Scalar = field(repr=False)
    components: tuple[tuple[Scalar, Prior], ...]

    def __init__(self, components: Iterable[tuple[Any, Prior]]) -> None:
        pairs = list(components) if isinstance(components, Iterable) else []
        if not pairs or not all(isinstance(p, tuple | list) and len(p) == 2 and isinstance(p[1], Prior) for p in pairs):
            raise InputError(f"components = {describe(components)} must be a list of (weight, prior) pairs")
        weights = [constrained(w, "weight", lambda w: w >= 0, "must not be negative") for w, _ in pairs]
        if not any_symbols(*weights) and sum(weights) != 1:
            raise InputError(f"the weights add up to {describe(sum(weights))}, and must add up to exactly 1")
        priors = [prior for _, prior in pairs]
        for prior in priors:
            if prior.alpha != priors[0].alpha:
                raise InputError(
                    f"the components must share alpha, but one has {describe(priors[0].alpha)} "
                    f"and another {describe(prior.alpha)}"
                )
        self._store(alpha=priors[0].alpha, components=tuple(zip(weights, priors, strict=True)))

    @property
    def symbolic(self) -> bool:
        return any(any_symbols(weight) or prior.symbolic for weight, prior in self.components)

    def __repr__(self) -> str:
        return f"Mixture([{', '.join(f'({shortest_text(weight)}, {prior})' for weight, prior in self.components)}])"

    def _possible(self, n: Size, j: Size) -> list[tuple[Scalar, Prior]]:
        return [(w, prior) for w, prior in self.components if w != 0 and (any_symbols(n, j) or prior.admits(n, j))]

    def admits(self, n: int, j: int) -> bool:
        return bool(self._possible(n, j))

    def _joint(self, ar: Any, n: Size, j: Size) -> list[Value]:
        return [ar.number(weight) * prior.coefficient(ar, n, j) for weight, prior in self._possible(n, j)]

    def coefficient(self, ar: Any, n: Size, j: Size) -> Value:
        return ar.total(self._joint(ar, n, j))

    def _posterior_weights(self, ar: Any, n: Size, j: Size) -> list[Value]:
        joint = self._joint(ar, n, j)
        if len(joint) == 1:
            return [ar.number(1)]
        total = ar.total(joint)
        return [ar.settled(part / total, 1) for part in joint]

    def _mix(self, ar: Any, n: Size, j: Size, values: Callable[[Prior], list[Value]]) -> list[Value]:
        weights = self._posterior_weights(ar, n, j)
        columns = zip(*(values(prior) for _, prior in self._possible(n, j)), strict=True)
        return [ar.total(w * value for w, value in zip(weights, column, strict=True)) for column in columns]

    def average(
        self, ar: Any, n: Size, j: Size, draws: Size, quantity: Callable[[GibbsSums], list[Value]]
    ) -> list[Value]:
        return self._mix(ar, n, j, lambda prior: prior.average(ar, n, j, draws, quantity))

    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        if isinstance(l, Index):
            return ar.row_of(self._mix(ar, n, j, lambda prior: prior.ratio(ar, n, j, m, l).values()))
        return self._mix(ar, n, j, lambda prior: [prior.ratio(ar, n, j, m, l)])[0]

    def sum_cost(self, ar: Any, n: int, j: int, draws: int) -> float:
        return sum(prior.sum_cost(ar, n, j, draws) for _, prior in self._possible(n, j))

    def urn(self, n: int, j: int, random: Random) -> Callable[[int, int], float]:
        weights = certify(lambda ar: self._posterior_weights(ar, n, j), 15)
        _, chosen = random.choices(self._possible(n, j), list(map(float, weights)))[0]
        return chosen.urn(n, j, random)
