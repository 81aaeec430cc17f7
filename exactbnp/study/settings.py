"""Populations to simulate from, written as short text.

`0.8 point(1.2) + 0.2 gamma(2, 1)` gives each species a Poisson rate from that mixture. `dirichlet(2, 0.5)` draws
Dirichlet(2) abundances, and enough individuals to see half of the species on average.
"""

import bisect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError
from exactbnp.population.options import number_between
from exactbnp.population.summed.vectors import FLOATS

# Given a generator and N, the number of times that each species is seen.
Simulator = Callable[[np.random.Generator, int], ArrayLike]

# 1 to 12 are those of Wang (2010), as recalled; 13 to 15 are the paper's own.
PAPER_SETTINGS = {
    "1": "gamma(4, 3.125)",
    "2": "gamma(4, 1)",
    "3": "gamma(1, 0.25)",
    "4": "0.5 gamma(2, 1) + 0.5 gamma(2, 2)",
    "5": "0.5 gamma(2, 1) + 0.5 gamma(4, 1)",
    "6": "lognormal(0.75, 0.75)",
    "7": "lognormal(-0.5, 2)",
    "8": "lognormal(-1, 1)",
    "9": "0.5 lognormal(-0.5, 1) + 0.5 lognormal(0.5, 1)",
    "10": "0.8 point(1.2) + 0.2 point(6.7)",
    "11": "0.89 point(0.5) + 0.11 point(6.7)",
    "12": "0.8 point(0.2) + 0.2 point(1.3)",
    "13": "dirichlet(2, 0.3)",
    "14": "dirichlet(2, 0.5)",
    "15": "dirichlet(2, 0.8)",
}

# Each parameter's name and range.
_FAMILIES = {
    "gamma": (("shape", 1e-3, 1e6), ("mean", 1e-6, 1e6)),
    "lognormal": (("mean of the log", -14.0, 14.0), ("standard deviation of the log", 0.0, 4.0)),
    "point": (("rate", 1e-6, 1e6),),
    "dirichlet": (("shape", 0.1, 1e6), ("share seen", 1e-3, 0.999)),
}
_COMPONENT = re.compile(r"(?:([\d./]+) ?\*? ?)?([a-z]+) ?\(([^()]*)\)")
_MAX_INDIVIDUALS = 10**12


@dataclass(frozen=True)
class PoissonMixture:
    weights: tuple[float, ...]
    laws: tuple[tuple[str, tuple[float, ...]], ...]

    def __call__(self, rng: np.random.Generator, species: int) -> ArrayLike:
        rates = []
        for size, (family, (first, *rest)) in zip(rng.multinomial(species, self.weights), self.laws, strict=True):
            if family == "gamma":
                rates.append(rng.gamma(first, rest[0] / first, size))
            elif family == "lognormal":
                rates.append(rng.lognormal(first, rest[0], size))
            else:
                rates.append(np.full(size, first))
        return rng.poisson(np.concatenate(rates))


@dataclass(frozen=True)
class DirichletAbundances:
    shape: float
    share_seen: float

    def individuals(self, species: int) -> int:
        """The least n for which a species is missed with chance (a (N - 1))_n / (a N)_n <= 1 - share_seen."""
        totals = self.shape * np.array([species - 1, species])

        def enough(n: int) -> bool:
            without, whole = FLOATS.log_rising(totals, n)
            return bool(without - whole <= math.log1p(-self.share_seen))

        n = bisect.bisect_left(range(_MAX_INDIVIDUALS), True, key=enough)
        if n == _MAX_INDIVIDUALS:
            raise InputError(f"seeing {self.share_seen} of the species would take over {n:.0e} individuals")
        return n

    def __call__(self, rng: np.random.Generator, species: int) -> ArrayLike:
        return rng.multinomial(self.individuals(species), rng.dirichlet(np.full(species, self.shape)))


def parse_setting(text: str) -> Simulator:
    weights, laws = [], []
    for part in re.split(r"(?<=\)) ?\+", " ".join(text.lower().split())):
        match = _COMPONENT.fullmatch(part.strip())
        if match is None or match[2] not in _FAMILIES or len(match[3].split(",")) != len(_FAMILIES[match[2]]):
            forms = "1 to 15, or gamma(shape, mean), lognormal(mu, sigma), point(rate) or dirichlet(shape, share seen)"
            raise InputError(f"{describe(part.strip())} in a setting must be {forms} after an optional weight")
        weights.append(number_between(match[1] or 1, "a weight", 0, 1))
        arguments = zip(match[3].split(","), _FAMILIES[match[2]], strict=True)
        laws.append((match[2], tuple(number_between(value, *rule) for value, rule in arguments)))
    if not math.isclose(sum(weights), 1, abs_tol=1e-13, rel_tol=0):
        raise InputError(f"the weights in {describe(text)} must add up to 1")
    if any(family == "dirichlet" for family, _ in laws):
        if len(laws) > 1:
            raise InputError(f"dirichlet cannot be part of a mixture, as in {describe(text)}")
        return DirichletAbundances(*laws[0][1])
    return PoissonMixture(tuple(weights), tuple(laws))
