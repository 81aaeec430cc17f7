"""The oracle: the predictive process, walked draw by draw. It shares no code with the formulas.

It takes only the parameters from a prior, and knows no Stirling number, binomial or rising factorial.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from gmpy2 import mpq

# How many species have each frequency.
Table = tuple[tuple[int, int], ...]
MAX_STATES = 3000


class Urn:
    """The predictive rule of a prior with rational coefficients."""

    def __init__(self, prior: Any) -> None:
        self.alpha = prior.alpha
        self.V: Callable[[int, int], mpq] = cache(_coefficients(prior))

    def new(self, n: int, j: int) -> mpq:
        """The probability that the next draw is a new species."""
        return self.V(n + 1, j + 1) / self.V(n, j)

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


def _coefficients(prior: Any) -> Callable[[int, int], mpq]:
    family, alpha = type(prior).__name__, prior.alpha
    if family == "Mixture":
        parts = [(weight, _coefficients(component)) for weight, component in prior.components]
        return lambda n, j: sum(weight * V(n, j) for weight, V in parts)
    if family in ("PitmanYor", "Dirichlet", "SymmetricDirichlet"):
        theta = -alpha * prior.species if family == "SymmetricDirichlet" else prior.theta
        return _along_a_path(lambda n, j: (theta + j * alpha) / (theta + n), lambda n, j: 1 / (theta + n))
    if family == "Gnedin":
        g, z = prior.gamma, prior.zeta
        return _along_a_path(
            lambda n, j: (j * (j - g) + z) / (n * (n + g) + z), lambda n, j: (n - j + g) / (n * (n + g) + z)
        )
    V: Callable[[int, int], mpq] = prior.V
    return V


def _along_a_path(new: Callable[[int, int], mpq], old: Callable[[int, int], mpq]) -> Callable[[int, int], mpq]:
    """V from the predictive rule: j new species in a row, and then n - j repeats."""
    columns: dict[int, list[mpq]] = {}

    def V(n: int, j: int) -> mpq:
        if j not in columns:
            first = mpq(1)
            for seen in range(1, j):
                first *= new(seen, seen)
            columns[j] = [first]
        column = columns[j]
        while len(column) <= n - j:
            column.append(column[-1] * old(j + len(column) - 1, j))
        return column[n - j]

    return V


@dataclass(frozen=True)
class Outlook:
    """Where m further draws can lead.

    law[l] is the probability of l new species. counts[part, l, k] is the expected number of "old" or "new"
    species seen k times, on the event of l new species.
    """

    urn: Urn
    n: int
    j: int
    m: int
    law: Mapping[int, mpq]
    counts: Mapping[tuple[str, int, int], mpq]
    every_table: bool

    def discovery(self, part: str) -> Mapping[int, mpq]:
        """For each k, the probability that the next draw is a species of this part that was seen k times."""
        size = self.n + self.m
        chances: dict[int, mpq] = defaultdict(mpq)
        if part == "new":
            chances[0] = sum(p * self.urn.new(size, self.j + l) for l, p in self.law.items())
        for (kind, l, k), expected in self.counts.items():
            if kind == part:
                chances[k] += expected * self.urn.old(size, self.j + l, k)
        return chances

    def expected_count(self, k: int) -> mpq:
        return sum((expected for (_, _, frequency), expected in self.counts.items() if frequency == k), mpq(0))


def outlooks(urn: Urn, frequencies: Mapping[int, int]) -> Iterator[Outlook]:
    """The outlook for m = 0, 1, 2, ...

    Every reachable pair of tables (old species, new species) is listed while there are few. After that the
    walk carries only the expected counts, which is exact because the rule is linear in the counts.
    """
    n, j, m = sum(i * c for i, c in frequencies.items()), sum(frequencies.values()), 0
    states: Mapping[tuple[Table, Table], mpq] = {(tuple(sorted(frequencies.items())), ()): mpq(1)}
    while True:
        law: dict[int, mpq] = defaultdict(mpq)
        counts: dict[tuple[str, int, int], mpq] = defaultdict(mpq)
        for (old, new), p in states.items():
            l = sum(c for _, c in new)
            law[l] += p
            for part, table in (("old", old), ("new", new)):
                for k, c in table:
                    counts[part, l, k] += c * p
        yield (outlook := Outlook(urn, n, j, m, law, counts, True))
        if len(states) * (len(frequencies) + 1) > MAX_STATES:
            break
        states, m = _draw(urn, states, n + m, j), m + 1
    while True:
        yield (outlook := _draw_on_average(outlook))


def _grown(table: Table, k: int) -> Table:
    """One species goes from frequency k to k + 1."""
    counts = Counter(dict(table))
    counts[k] -= 1
    counts[k + 1] += 1
    return tuple(sorted((+counts).items()))


def _draw(urn: Urn, states: Mapping[tuple[Table, Table], mpq], n: int, j: int) -> dict[tuple[Table, Table], mpq]:
    after: dict[tuple[Table, Table], mpq] = defaultdict(mpq)
    for (old, new), p in states.items():
        species = j + sum(c for _, c in new)
        after[old, _grown(new, 0)] += p * urn.new(n, species)
        for k, c in old:
            after[_grown(old, k), new] += p * c * urn.old(n, species, k)
        for k, c in new:
            after[old, _grown(new, k)] += p * c * urn.old(n, species, k)
    return {state: p for state, p in after.items() if p}


def _draw_on_average(now: Outlook) -> Outlook:
    size = now.n + now.m
    fresh = {l: now.urn.new(size, now.j + l) for l in now.law}
    unit = {l: now.urn.old(size, now.j + l, 1) / (1 - now.urn.alpha) for l in now.law}
    law: dict[int, mpq] = defaultdict(mpq)
    counts: dict[tuple[str, int, int], mpq] = defaultdict(mpq)
    for l, p in now.law.items():
        law[l] += p * (1 - fresh[l])
        law[l + 1] += p * fresh[l]
        counts["new", l + 1, 1] += p * fresh[l]
    for (part, l, k), expected in now.counts.items():
        drawn = (k - now.urn.alpha) * unit[l]
        counts[part, l, k + 1] += expected * drawn
        counts[part, l + 1, k] += expected * fresh[l]
        counts[part, l, k] += expected * (1 - drawn - fresh[l])
    kept = {key: value for key, value in counts.items() if value}
    return Outlook(now.urn, now.n, now.j, now.m + 1, {l: p for l, p in law.items() if p}, kept, False)
