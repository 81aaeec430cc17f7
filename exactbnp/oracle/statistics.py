"""Statistics by enumeration: their value in each state, with a true share as the chance of further draws."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import NamedTuple

from gmpy2 import mpq

from exactbnp.errors import InputError
from exactbnp.formulas.statistic import K, Polynomial, SpeciesSum
from exactbnp.oracle.enumeration import Outcomes, State
from exactbnp.oracle.urn import Urn
from exactbnp.proof.kernel.budget import tick


class Species(NamedTuple):
    """As it stands after the m draws."""

    is_old: bool
    size: int
    gained: bool

    def weight_in(self, total: SpeciesSum) -> int:
        """What it adds to the sum, apart from the power of its share. Only new species are weighted by their gain."""
        counts = (total.old if self.is_old else total.new) and total.size in (None, self.size)
        return self.size**total.gain_power if counts and (self.gained or not total.must_gain) else 0


_UNSEEN = Species(False, 0, False)


def _species(state: State) -> Iterator[tuple[Species, int]]:
    for table, is_old, gained in zip(state, (True, True, False), (False, True, True), strict=True):
        yield from ((Species(is_old, size, gained), number) for size, number in table)


def value_in(state: State, total: SpeciesSum) -> int:
    """A count, which is known once the state is."""
    return sum(number * species.weight_in(total) for species, number in _species(state))


def mean(outcomes: Outcomes, statistic: Polynomial) -> mpq | None:
    """None if it needs every state, and they are too many."""
    if statistic.sums <= {K}:
        terms = [(dict(monomial).get(K, 0), factor) for monomial, factor in statistic.terms.items()]
        return sum((p * factor * l**power for l, p in outcomes.law.items() for power, factor in terms), mpq(0))
    if outcomes.states is None:
        return None
    total = mpq(0)
    for monomial, factor in statistic.terms.items():
        masses = [each for each, exponent in monomial for _ in range(exponent) if each.power]
        for state, p in outcomes.states.items():
            tick()
            if counts := prod(value_in(state, each) ** exponent for each, exponent in monomial if not each.power):
                present = Counter[tuple[Species, int]]()
                for species, number in _species(state) if masses else ():
                    present[species, species.size] += number
                total += p * factor * counts * _chance(outcomes.urn, present, masses)
    return total


def _chance(urn: Urn, present: Mapping[tuple[Species, int], int], masses: Sequence[SpeciesSum]) -> mpq:
    """That for each mass in turn, `power` further draws all fall in one of its species.

    `present` counts the species by how they stood after the m draws and by their size now.
    """
    if not masses:
        return mpq(1)
    tick()
    mass, n, j = masses[0], sum(size * c for (_, size), c in present.items()), sum(present.values())
    total = mpq(0)
    for (species, size), number in [*present.items(), ((_UNSEEN, 0), 1)]:
        chance = mpq(number * species.weight_in(mass))
        for draw in range(mass.power):
            if chance:
                seen = j + (size == 0 < draw)
                chance *= urn.old(n + draw, seen, size + draw) if size + draw else urn.new(n, j)
        if chance:
            after = Counter(present) - Counter([(species, size)]) + Counter([(species, size + mass.power)])
            total += chance * _chance(urn, after, masses[1:])
    return total


def law(outcomes: Outcomes, statistic: Polynomial) -> Mapping[mpq, mpq] | None:
    """The probability of each value of a polynomial in the counts, or None as for `mean`."""
    if any(total.power for total in statistic.sums):
        raise InputError("a mass such as D(k) takes no single value with a chance above zero, so Pr needs a count")
    if statistic.sums <= {K}:
        counted = [({K: l}, p) for l, p in outcomes.law.items()]
    elif outcomes.states is None:
        return None
    else:
        counted = [
            ({each: value_in(state, each) for each in statistic.sums}, p) for state, p in outcomes.states.items()
        ]
    found: dict[mpq, mpq] = defaultdict(mpq)
    for counts, p in counted:
        terms = (
            factor * prod(counts[each] ** power for each, power in monomial)
            for monomial, factor in statistic.terms.items()
        )
        found[sum(terms)] += p
    return found


def weighted_partitions(n: int, alpha: mpq, r: mpq) -> list[mpq]:
    """S(n, k, alpha, r) for k = 0..n: the total weight of the ways to put n items into k blocks and one pool.

    An item opens a block with weight 1, or joins one with its size less alpha, or joins the pool with its size plus r.
    """
    ways: Mapping[tuple[int, ...], mpq] = {(): mpq(1)}
    for placed in range(n):
        after = Counter[tuple[int, ...]]()
        for blocks, weight in ways.items():
            after[blocks] += weight * (r + placed - sum(blocks))
            after[1, *blocks] += weight
            for place, size in enumerate(blocks):
                after[tuple(sorted([*blocks[:place], size + 1, *blocks[place + 1 :]]))] += weight * (size - alpha)
        ways = after
    return [sum((weight for blocks, weight in ways.items() if len(blocks) == k), mpq(0)) for k in range(n + 1)]
