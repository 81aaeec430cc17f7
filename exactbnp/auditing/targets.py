"""The priors that a formula is said to be for."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from gmpy2 import mpq

from exactbnp.arithmetic.protocol import Scalar
from exactbnp.errors import InputError
from exactbnp.families import DEFAULT_FAMILY, Family, Parameter, Range, all_families, family_named
from exactbnp.oracle.cases import default_priors, is_rational
from exactbnp.priors.base import DISCOUNT_ALIASES, Prior
from exactbnp.priors.gibbs import Gibbs


def _any_gibbs_prior(alpha: Scalar) -> Prior:
    from exactbnp.arithmetic.sympy_functions import GibbsV

    return Gibbs(alpha, GibbsV)


ALL_GIBBS = Family("gibbs", "Gibbs priors", _any_gibbs_prior, {"alpha": Parameter("", Range(high=1), DISCOUNT_ALIASES)})


def family_for(prior: object, names: Collection[str]) -> Family:
    """The family that was asked for, or else the first in which most of the formula's names have a meaning."""
    if prior is Gibbs or (isinstance(prior, str) and prior.lower() == ALL_GIBBS.name):
        return ALL_GIBBS
    if isinstance(prior, str | type):
        family = family_named(prior, "prior")
    else:
        rational = [each for each in all_families() if is_rational(each.example_priors()[0])]
        family = max([ALL_GIBBS, *rational], key=lambda each: len({"alpha", *each.parameters} & set(names)))
    if family is ALL_GIBBS:
        return family
    if not is_rational(family.example_priors()[0]):
        raise InputError(f"enumeration is exact, and {family.title} priors are irrational; write the formula in V")
    # A parameter with a default stays at it unless the formula speaks of it.
    unused = {name: value for name, value in family.defaults.items() if name not in names}
    parameters = {name: each for name, each in family.parameters.items() if name not in unused}
    return replace(
        family,
        title=family.title + " priors" + "".join(f" with {name} = {value}" for name, value in unused.items()),
        parameters=parameters,
        examples=tuple(values for values in family.examples if len(values) <= len(parameters)),
    )


def priors_of(family: Family, pinned: Mapping[str, mpq]) -> list[Prior]:
    """The family's examples, with the `pinned` parameters in place of their own."""
    if not family.examples:
        first, *others = default_priors()
        return [first, family_named(DEFAULT_FAMILY).example_priors()[1], *others]
    found = []
    for values in family.examples:
        with suppress(InputError):
            setting = family.defaults | dict(zip(family.parameters, values, strict=False))
            found.append(family.make(**{name: pinned.get(name, value) for name, value in setting.items()}))
    return list(dict.fromkeys(found))
