"""A prior as the oracle sees it: V multiplied up from the predictive rule, never taken from the prior's formula."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache

from gmpy2 import mpq

from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.mixture import Mixture

Coefficients = Callable[[int, int], mpq]


class Urn:
    """The predictive process of a prior with rational coefficients."""

    def __init__(self, prior: Prior) -> None:
        self.alpha = prior.alpha
        self.V: Coefficients = cache(_coefficients(prior))

    def new(self, n: int, j: int) -> mpq:
        """The probability that the next draw is a new species."""
        return self.V(n + 1, j + 1) / self.V(n, j) if n else mpq(1)

    def old(self, n: int, j: int, frequency: int) -> mpq:
        """The probability that the next draw is one given species of this frequency."""
        return (frequency - self.alpha) * self.V(n + 1, j) / self.V(n, j)

    def partition_probability(self, frequencies: Mapping[int, int]) -> mpq:
        """The probability of drawing the species one after the other, each as often as its frequency."""
        probability, n, j = mpq(1), 0, 0
        for frequency in Counter(frequencies).elements():
            for seen in range(frequency):
                if probability and n:
                    probability *= self.old(n, j, seen) if seen else self.new(n, j)
                n, j = n + 1, j + (seen == 0)
        return probability


def chance_of_new(prior: Prior, n: int, j: int) -> mpq:
    """By the rule alone. Unlike an Urn, this does not walk the whole way from the first individual."""
    return Urn(prior).new(n, j) if isinstance(prior, Gibbs | Mixture) else prior.predictive_rule(n, j)[0]


def _coefficients(prior: Prior) -> Coefficients:
    if isinstance(prior, Gibbs):
        return prior.V  # here V is the user's definition of the prior, and no formula of ours
    if isinstance(prior, Mixture):
        parts = [(weight, _coefficients(component)) for weight, component in prior.components]
        return lambda n, j: sum(weight * V(n, j) for weight, V in parts)
    columns: dict[int, list[mpq]] = {}

    def along_a_path(n: int, j: int) -> mpq:
        """j new species in a row, and then n - j repeats."""
        if j not in columns:
            first = mpq(1)
            for seen in range(1, j):
                first = first and first * prior.predictive_rule(seen, seen)[0]
            columns[j] = [first]
        column = columns[j]
        while len(column) <= n - j:
            column.append(column[-1] and column[-1] * prior.predictive_rule(j + len(column) - 1, j)[1])
        return column[n - j]

    return along_a_path
