"""The families that can be fitted: their parameters, and the range of each given the others."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from gmpy2 import isqrt, mpq

from exactbnp.arithmetic.convert import describe, rational
from exactbnp.errors import InputError
from exactbnp.fitting.search import Range
from exactbnp.priors.base import Prior
from exactbnp.priors.gnedin import Gnedin
from exactbnp.priors.ngg import NGG
from exactbnp.priors.pitman_yor import Dirichlet, PitmanYor

Point = Mapping[str, mpq]
_ZERO, _ONE = mpq(0), mpq(1)


@dataclass(frozen=True)
class Family:
    """`ranges` maps each parameter to its range, given whichever other parameters are known."""

    make: Callable[..., Prior]
    ranges: Mapping[str, Callable[[Point], Range]]
    defaults: Point = field(default_factory=dict)

    def free(self, fixed: Point) -> list[str]:
        return [name for name in self.ranges if name not in fixed]

    def checked(self, fixed: Mapping[str, Any]) -> dict[str, mpq]:
        """The parameters to hold, as exact numbers that leave room for the others."""
        title = self.make.__name__
        for name in fixed:
            if name not in self.ranges:
                raise InputError(f"{name} is not a parameter of {title}, which has {' and '.join(self.ranges)}")
        point = {name: rational(value, name) for name, value in fixed.items()} or dict(self.defaults)
        if not self.free(point):
            raise InputError(f"every parameter of {title} is fixed; leave one out, to be found")
        for name, value in point.items():
            if value not in (allowed := self.ranges[name]({})):
                upper = "" if allowed.high is None else f" < {allowed.high}"
                rule = f"{allowed.low} {'<=' if allowed.closed else '<'} {name}{upper}"
                raise InputError(f"{name} = {describe(fixed[name])} must satisfy {rule}")
        return point


def _discount(known: Point) -> Range:
    theta = known.get("theta", _ONE)
    return Range(max(_ZERO, -theta), _ONE, closed=theta > 0)


def _gamma(known: Point) -> Range:
    """gamma < i + zeta / i for every i, and the least of these is beside the root of zeta."""
    if "zeta" not in known:
        return Range(_ZERO)
    root = max(1, isqrt(max(0, known["zeta"] // 1)))
    return Range(_ZERO, min(i + known["zeta"] / i for i in (root, root + 1)))


def _zeta(known: Point) -> Range:
    gamma = known.get("gamma", _ZERO)
    i = max(1, (gamma + 1) // 2)
    return Range(i * (gamma - i))


FAMILIES: dict[type[Prior], Family] = {
    PitmanYor: Family(PitmanYor, {"alpha": _discount, "theta": lambda known: Range(-known.get("alpha", _ONE))}),
    Dirichlet: Family(Dirichlet, {"theta": lambda _: Range(_ZERO)}),
    NGG: Family(NGG, {"alpha": lambda _: Range(_ZERO, _ONE), "beta": lambda _: Range(_ZERO)}),
    # The likelihood sees only n and j, which cannot settle two parameters.
    Gnedin: Family(Gnedin, {"gamma": _gamma, "zeta": _zeta}, defaults={"zeta": _ZERO}),
}


def _ngg_or_its_limit(alpha: mpq, theta: mpq) -> Prior:
    return NGG(alpha, theta / alpha) if alpha else Dirichlet(theta)


# With theta = alpha beta in place of beta, the Dirichlet process at alpha = 0 is an ordinary point of the family.
NGG_BY_THETA = Family(
    _ngg_or_its_limit, {"alpha": lambda _: Range(_ZERO, _ONE, closed=True), "theta": lambda _: Range(_ZERO)}
)


def family_of(kind: object) -> Family:
    if not isinstance(kind, type) or kind not in FAMILIES:
        names = ", ".join(known.__name__ for known in FAMILIES)
        raise InputError(f"family = {describe(getattr(kind, '__name__', kind))} must be one of the classes {names}")
    return FAMILIES[kind]
