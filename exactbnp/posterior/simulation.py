"""Seeded draws from the predictive process."""

from collections import Counter
from collections.abc import Callable
from functools import singledispatch
from itertools import accumulate
from random import Random
from typing import TYPE_CHECKING

from exactbnp import limits
from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.convert import whole_number
from exactbnp.sample import Sample

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior


@singledispatch
def chances_of_new(prior: "Prior", n: int, j: int, random: Random) -> Callable[[int, int], float]:
    """For one simulated path from (n, j): the probability of a new species at each later state."""
    return lambda n, j: float(certify(lambda ar: [prior.ratio(ar, n, j, 1, 1)], 15)[0])


def extend(prior: "Prior", sample: Sample, m: int, seed: object) -> Sample:
    """The sample after m more draws. The probabilities are rounded to doubles."""
    limits.check_entries(m)
    random = Random(whole_number(seed, "seed"))
    # Weights are in units of a singleton's, 1 - alpha, unless that is small: then none overflows a double.
    n, j, unit = sample.n, sample.j, max(1, 1 - prior.alpha)
    first_weight, repeat_weight = float((1 - prior.alpha) / unit), float(1 / unit)
    chance_of_new = chances_of_new(prior, n, j, random)
    # A species of the original sample is (frequency, rank among those of that frequency); a new one is (0, rank).
    frequencies = list(sample.frequencies.items())
    original_weights = list(accumulate(c * float((i - prior.alpha) / unit) for i, c in frequencies))
    repeats: list[tuple[int, int]] = []
    new_species = 0
    for draw in range(m):
        if random.random() < chance_of_new(n + draw, j + new_species):
            new_species += 1
            continue
        # A species has weight (its frequency) - alpha: a starting weight, and 1 for each repeat since.
        weights = [original_weights[-1], new_species * first_weight, len(repeats) * repeat_weight]
        source = random.choices(range(3), weights)[0]
        if source == 0:
            i, c = random.choices(frequencies, cum_weights=original_weights)[0]
            repeats.append((i, random.randrange(c)))
        else:
            repeats.append((0, random.randrange(new_species)) if source == 1 else random.choice(repeats))
    table = Counter(sample.frequencies)
    table[1] += new_species
    for (i, _), gain in Counter(repeats).items():
        table[max(i, 1)] -= 1
        table[max(i, 1) + gain] += 1
    return Sample.from_frequencies(table)
