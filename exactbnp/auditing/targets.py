"""The quantities and families of priors that a formula can be for, with the truth and the library's formula."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import perm
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe
from exactbnp.errors import InputError
from exactbnp.oracle.cases import Case, default_priors
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.gnedin import Gnedin
from exactbnp.priors.pitman_yor import Dirichlet, PitmanYor

_ORDERS = range(1, 5)


@dataclass(frozen=True)
class Quantity:
    """`truth` maps each value of the index (0 if there is none) to the enumerated value.

    `formula` is the library's, from a symbolic posterior, m and the index. `support` is where the index lies.
    """

    meaning: str
    index: str
    support: tuple[str, ...]
    truth: Callable[[Case], Mapping[int, mpq]]
    formula: Callable[[Any, Any, Any], Any]


def _expectation(case: Case, function: Callable[[int], int]) -> mpq:
    return sum((function(l) * p for l, p in case.outlook.law.items()), mpq(0))


def _moment(posterior: Any, m: Any, s: Any, falling: bool) -> Any:
    import sympy

    l = sympy.Dummy("l", integer=True)
    return sympy.Sum((sympy.ff(l, s) if falling else l**s) * posterior.new_species_probability(m, l), (l, 0, m))


QUANTITIES = {
    "discovery": Quantity(
        "the discovery probability",
        "k",
        (),
        lambda case: {k: case.new[k] + case.old[k] for k in case.ks if k <= case.sample.n + case.m},
        lambda posterior, m, k: posterior.discovery(m, k),
    ),
    "discovery-new": Quantity(
        "the new-species part of the discovery probability",
        "k",
        ("k <= m",),
        lambda case: {k: case.new[k] for k in range(case.m + 1)},
        lambda posterior, m, k: posterior.discovery(m, k, part="new"),
    ),
    "discovery-old": Quantity(
        "the old-species part of the discovery probability",
        "k",
        ("k >= 1",),
        lambda case: {k: case.old[k] for k in case.ks if 1 <= k <= case.sample.n + case.m},
        lambda posterior, m, k: posterior.discovery(m, k, part="old"),
    ),
    "law": Quantity(
        "the probability of l new species",
        "l",
        ("l <= m",),
        lambda case: {l: case.outlook.law.get(l, mpq(0)) for l in range(case.m + 1)},
        lambda posterior, m, l: posterior.new_species_probability(m, l),
    ),
    "mean": Quantity(
        "the mean number of new species",
        "",
        (),
        lambda case: {0: _expectation(case, lambda l: l)},
        lambda posterior, m, _: posterior.expected_new_species(m),
    ),
    "variance": Quantity(
        "the variance of the number of new species",
        "",
        (),
        lambda case: {0: _expectation(case, lambda l: l * l) - _expectation(case, lambda l: l) ** 2},
        lambda posterior, m, _: posterior.new_species_variance(m),
    ),
    "moment": Quantity(
        "the moment of order s of the number of new species",
        "s",
        ("s >= 1",),
        lambda case: {s: sum(l**s * p for l, p in case.outlook.law.items()) for s in _ORDERS},
        lambda posterior, m, s: _moment(posterior, m, s, falling=False),
    ),
    "factorial-moment": Quantity(
        "the falling factorial moment of order s of the number of new species",
        "s",
        ("s >= 1",),
        lambda case: {s: sum(perm(l, s) * p for l, p in case.outlook.law.items()) for s in _ORDERS},
        lambda posterior, m, s: _moment(posterior, m, s, falling=True),
    ),
}


def _any_gibbs_prior(alpha: Any) -> Prior:
    from exactbnp.arithmetic.sympy_functions import GibbsV

    return Gibbs(alpha, GibbsV)


@dataclass(frozen=True)
class Family:
    """`make` takes numbers or symbols. The first of the `settings` reads well, and the second is unremarkable."""

    title: str
    parameters: tuple[str, ...]
    make: Callable[..., Prior]
    settings: tuple[tuple[str, ...], ...] = ()

    def priors(self, pinned: Mapping[str, mpq]) -> list[Prior]:
        if not self.settings:
            first, *others = default_priors()
            return [first, PitmanYor("7/11", "13/5"), *others]
        found = []
        for setting in self.settings:
            with suppress(InputError):
                found.append(self.make(*map(pinned.get, self.parameters, setting)))
        return list(dict.fromkeys(found))


FAMILIES = {
    "pitman-yor": Family(
        "Pitman-Yor priors",
        ("alpha", "theta"),
        PitmanYor,
        (("1/2", "1"), ("7/11", "13/5"), ("1/3", "-1/5"), ("9/10", "7"), ("2/5", "0"), ("0", "2")),
    ),
    "dirichlet": Family("Dirichlet priors", ("theta",), Dirichlet, (("1",), ("13/5",), ("1/7",), ("50",))),
    "gnedin": Family("Gnedin priors with zeta = 0", ("gamma",), Gnedin, (("1/2",), ("7/11",), ("1/9",))),
    "gibbs": Family("Gibbs priors", ("alpha",), _any_gibbs_prior),
}


def named(table: Mapping[str, Any], name: object, what: str) -> Any:
    key = str(name).lower().replace("_", "-").replace(" ", "-")
    if key not in table:
        raise InputError(f"{what} = {describe(name)} must be one of {', '.join(table)}")
    return table[key]


def family_for(prior: Any, names: Collection[str]) -> Family:
    """The family that was asked for, or else the widest in which the formula's names have a meaning."""
    classes: dict[Any, str] = {PitmanYor: "pitman-yor", Dirichlet: "dirichlet", Gnedin: "gnedin", Gibbs: "gibbs"}
    if isinstance(prior, str | type):
        family: Family = named(FAMILIES, classes.get(prior, prior), "prior")
        return family
    return FAMILIES["pitman-yor" if "theta" in names else "gnedin" if "gamma" in names else "gibbs"]
