"""The predictive process, walked draw by draw. It knows no Stirling number, binomial or rising factorial."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from gmpy2 import mpq

from exactbnp.oracle.urn import Urn

# How many species have each frequency.
Table = tuple[tuple[int, int], ...]
MAX_STATES = 3000


class State(NamedTuple):
    """The species of the sample that were not drawn again, those that were, and the new ones."""

    undrawn: Table
    redrawn: Table
    new: Table


@dataclass(frozen=True)
class Outcomes:
    """Where m further draws can lead from a sample of n individuals in j species.

    law[l] is the probability of l new species. counts[part, l, k] is the expected number of "old" or "new"
    species seen k times, on the event of l new species. `states` is None once there are too many to list.
    """

    urn: Urn
    n: int
    j: int
    m: int
    law: Mapping[int, mpq]
    counts: Mapping[tuple[str, int, int], mpq]
    states: Mapping[State, mpq] | None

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


def outcomes(urn: Urn, frequencies: Mapping[int, int]) -> Iterator[Outcomes]:
    """Those for m = 0, 1, 2, ...

    Every reachable state is listed while there are few. After that the walk carries only the expected counts, which is
    exact because the rule is linear in the counts.
    """
    n, j, m = sum(i * c for i, c in frequencies.items()), sum(frequencies.values()), 0
    states: Mapping[State, mpq] = {State(tuple(sorted(frequencies.items())), (), ()): mpq(1)}
    while True:
        law: dict[int, mpq] = defaultdict(mpq)
        counts: dict[tuple[str, int, int], mpq] = defaultdict(mpq)
        for state, p in states.items():
            l = sum(c for _, c in state.new)
            law[l] += p
            for part, table in zip(("old", "old", "new"), state, strict=True):
                for k, c in table:
                    counts[part, l, k] += c * p
        yield (now := Outcomes(urn, n, j, m, law, counts, states))
        if len(states) * (len(frequencies) + 1) > MAX_STATES:
            break
        states, m = _draw(urn, states, n + m, j), m + 1
    while True:
        yield (now := _draw_on_average(now))


@lru_cache(maxsize=2**14)
def _changed(table: Table, leaves: int, enters: int) -> Table:
    """One species less at one frequency, and one more at another. Frequency 0 is not listed."""
    counts = Counter(dict(table))
    counts[leaves] -= 1
    counts[enters] += 1
    return tuple(sorted((k, c) for k, c in counts.items() if k and c))


def _draw(urn: Urn, states: Mapping[State, mpq], n: int, j: int) -> dict[State, mpq]:
    after: dict[State, mpq] = defaultdict(mpq)
    for (undrawn, redrawn, new), p in states.items():
        species = j + sum(c for _, c in new)
        after[State(undrawn, redrawn, _changed(new, 0, 1))] += p * urn.new(n, species)
        for k, c in undrawn:
            after[State(_changed(undrawn, k, 0), _changed(redrawn, 0, k + 1), new)] += p * c * urn.old(n, species, k)
        for k, c in redrawn:
            after[State(undrawn, _changed(redrawn, k, k + 1), new)] += p * c * urn.old(n, species, k)
        for k, c in new:
            after[State(undrawn, redrawn, _changed(new, k, k + 1))] += p * c * urn.old(n, species, k)
    return {state: p for state, p in after.items() if p}


def _draw_on_average(now: Outcomes) -> Outcomes:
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
    return Outcomes(now.urn, now.n, now.j, now.m + 1, {l: p for l, p in law.items() if p}, kept, None)
