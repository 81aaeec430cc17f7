"""What a formula is said to hold under: a family of priors, every Gibbs prior, a list of priors, or alpha and r."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe, is_fraction
from exactbnp.arithmetic.real import Real
from exactbnp.auditing.points import Point, inside
from exactbnp.errors import InputError
from exactbnp.families import (
    DEFAULT_FAMILY,
    Family,
    Parameter,
    Range,
    all_families,
    declared_by,
    default_families,
    family_named,
)
from exactbnp.oracle.cases import default_priors, some_gibbs_prior
from exactbnp.priors.base import DISCOUNT_ALIASES, Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.text import read_prior
from exactbnp.quantities.declaration import Needs, Quantity
from exactbnp.quantities.stirling import STIRLING_PARAMETERS, StirlingParameters

Model = Prior | StirlingParameters
Priors = str | type[Prior] | Prior | Iterable[Prior] | None

_SMALL_PARAMETER = 12
ALL_GIBBS = Family("gibbs", "Gibbs", some_gibbs_prior, {"alpha": Parameter("", Range(high=1), DISCOUNT_ALIASES)})


@dataclass(frozen=True)
class Models:
    """All members of the `family`, or only the `listed` priors if there are any."""

    family: Family
    listed: tuple[Prior, ...] = ()

    def __str__(self) -> str:
        return ", ".join(map(repr, self.listed)) or f"{self.family.title} priors"

    @property
    def parameters(self) -> Mapping[str, Parameter]:
        """Those that can vary."""
        return {} if self.listed else self.family.parameters

    @cached_property
    def examples(self) -> list[Model]:
        """The first reads well in a counterexample, and the second is unremarkable."""
        if self.listed or self.family is not ALL_GIBBS:
            return list(self.listed or (self.family.make(*map(mpq, each)) for each in self.family.examples))
        first, *others = default_priors()
        return [first, family_named(DEFAULT_FAMILY).example_priors()[1], *others]

    @cached_property
    def extremes(self) -> list[Model]:
        """An example, with each parameter in turn near either end of its range."""
        found, example = [], self.examples[:2][-1]
        for name, parameter in self.parameters.items():
            others = {other: value for other, value in self.values(example).items() if other != name}
            for value in (inside(parameter.given(others), mpq(share, 1009)) for share in (13, 1008)):
                with suppress(InputError):
                    found.append(self.moved(example, others | {name: value // 1 if parameter.whole else value}))
        return found

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The parameters, and those of other families that these priors have too, such as a fixed alpha."""
        declared = ["alpha", *self.parameters, *(name for each in all_families() for name in each.parameters)]
        members = [each if isinstance(each, Prior) else None for each in self.examples]
        shared = (name for name in declared if name in self.parameters or all(hasattr(each, name) for each in members))
        return tuple(dict.fromkeys(shared))

    @property
    def aliases(self) -> dict[str, str]:
        every = (item for each in (*all_families(), self.family) for item in each.aliases.items())
        return {alias: name for alias, name in every if name in self.names}

    def values(self, model: Model) -> Point:
        values = {name: getattr(model, name) for name in self.names}
        return {name: x if isinstance(x, Real) else mpq(x) for name, x in values.items()}

    def moved(self, model: Model, point: Point) -> Model:
        """The member that has the point's parameters: the model itself, if it has them."""
        values = {name: point[name] for name in self.parameters}
        return model if values.items() <= self.values(model).items() else self.family.make(**values)


def numbers_of(prior: object) -> dict[str, mpq]:
    """Those parameters of a family's member that are fractions."""
    parameters = prior.parameters if isinstance(prior, Prior) and declared_by(type(prior)) else {}
    return {name: x for name, x in parameters.items() if is_fraction(x)}


def has_large_numbers(prior: object) -> bool:
    """Then its family is easier: the checker writes out a Gamma value at theta = 3000 as 3000 factors."""
    return any(abs(x) > _SMALL_PARAMETER for x in numbers_of(prior).values())


def models_for(quantity: Quantity, prior: Priors, names: Collection[str]) -> Models:
    """Those that were asked for, or else the first family that the formula's names fit best."""
    if quantity.needs is Needs.ALPHA_AND_R:
        if prior is not None:
            raise InputError(f"{quantity.name} takes no prior; a hypothesis can fix alpha or r")
        return Models(STIRLING_PARAMETERS)

    def fit(family: Family) -> tuple[int, int]:
        used = {(ALL_GIBBS.aliases | family.aliases).get(name, name) for name in names} | {"alpha"}
        unused = family.parameters.keys() - family.defaults.keys() - used
        return len(used & {"alpha", *family.parameters}), -len(unused)

    if prior is None:
        return Models(max([ALL_GIBBS, *default_families()], key=fit))
    if prior is Gibbs or (isinstance(prior, str) and prior.strip().lower() == ALL_GIBBS.name):
        return Models(ALL_GIBBS)
    if isinstance(prior, str) and "(" in prior:
        prior = read_prior(prior)
    if isinstance(prior, str | type):
        try:
            return Models(family_named(prior, "prior"))
        except InputError as error:
            raise InputError(f"{error}; or gibbs, for every Gibbs prior") from None
    listed = tuple(prior) if isinstance(prior, Iterable) else (prior,)
    if not listed or not all(isinstance(one, Prior) and not one.symbolic for one in listed):
        families = ", ".join(each.name for each in all_families())
        raise InputError(f"prior = {describe(prior)} must be one of {families}, gibbs, or priors without symbols")
    return Models(ALL_GIBBS, listed)
