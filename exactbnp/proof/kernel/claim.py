"""A claim as text, its meaning, and the verdict on it. Trusted."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, Self

from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.conditions import poles
from exactbnp.proof.kernel.declaring import declare
from exactbnp.proof.kernel.expansion import Scope
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.names import NAME, is_name, refuse_look_alikes
from exactbnp.proof.kernel.parser import Relation, parse, parse_relations
from exactbnp.proof.kernel.rational import Ring
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.sequences import BUILT_IN, Declaration
from exactbnp.proof.kernel.theory import Theory

MAX_INTEGERS = 12
MAX_NAMES = 60
MAX_HYPOTHESES = 30
MAX_PINNED_PARTS = 200


def _is_small(*formulas: ex.Expr) -> bool:
    """Substitutions into one another could grow without bound."""
    return sum(formula.nodes for formula in formulas) < MAX_PINNED_PARTS


@dataclass(frozen=True)
class Claim:
    """lhs = rhs whenever the `integers` are 0, 1, 2, ... and meet the `hypotheses`.

    At each such point both sides are defined, and equal, as functions of the other names.
    """

    lhs: str
    rhs: str
    integers: tuple[str, ...] = ()
    hypotheses: tuple[str, ...] = ()
    sequences: tuple[Declaration, ...] = ()

    def __post_init__(self) -> None:
        for name in self.integers:
            if not is_name(name) or self.integers.count(name) > 1:
                raise InputError(f"integers must be distinct names; {name[:40]!a} is not")
        if len(self.integers) > MAX_INTEGERS or len(self.hypotheses) > MAX_HYPOTHESES:
            raise LimitError(f"the limits are {MAX_INTEGERS} integers and {MAX_HYPOTHESES} hypotheses")
        if len(self.parameters) + len(self.indices) > MAX_NAMES:
            raise LimitError(f"the claim has more than {MAX_NAMES} parameters and indices")
        refuse_look_alikes((*self.integers, *self.parameters, *self.indices))

    @cached_property
    def theory(self) -> Theory:
        theory = Theory()
        for declaration in self.sequences:
            declare(declaration, theory, Ring((), ()))
        return theory

    @cached_property
    def sides(self) -> tuple[ex.Expr, ex.Expr]:
        return parse(self.lhs, known=self.theory.declarations), parse(self.rhs, known=self.theory.declarations)

    @cached_property
    def difference(self) -> ex.Expr:
        return ex.subtract(*self.sides)

    @cached_property
    def relations(self) -> list[Relation]:
        return [relation for text in self.hypotheses for relation in parse_relations(text, self.theory.declarations)]

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        names = ex.free_names(ex.add(*self.sides, *(r.difference for r in self.relations)))
        return tuple(sorted(names.difference(self.integers)))

    @cached_property
    def indices(self) -> tuple[str, ...]:
        """Names that serve only as the index of a sum."""
        return tuple(sorted(ex.indices(self.difference).difference(self.integers, self.parameters)))

    @cached_property
    def region(self) -> Region:
        """All points of the claim. A hypothesis that is not affine is left out, which only adds points."""
        ring = Ring(self.integers, self.parameters)
        region = Region(ring).where(*(ring.symbols[name] for name in self.integers))
        scope = Scope(ring.symbols, region, self.theory)
        for difference, sign in sorted(self.relations, key=lambda relation: relation.sign == "!="):
            with suppress(Stuck):
                value = scope.rational(difference)
                value *= value.affine[1] if value.affine else 1
                if sign == "!=":
                    sides = [side for side in (value, -value) if region.implies(side)]
                    region = region.where(*(side - 1 for side in sides))
                else:
                    region = region.where(*{">=": [value], ">": [value - 1], "==": [value, -value]}[sign])
        return region

    @cached_property
    def pinned(self) -> dict[str, ex.Expr]:
        """Values for the parameters that equations such as p + q = 1 fix.

        Each is the parameter minus a multiple of an equation's difference, so the hypotheses make it the parameter.
        """
        symbols, values = self.region.ring.symbols, dict[str, ex.Expr]()
        for difference in (ex.substitute(d, values) for d, sign in self.relations if sign == "=="):
            with suppress(Stuck):
                require(_is_small(difference), "the equation is too long")
                value = Scope(symbols, self.region, self.theory).rational(difference)
                for name in sorted(value.names.intersection(self.parameters), reverse=True):
                    if slope := (value.substitute({name: symbols[name] + 1}) - value).integer:
                        found = {name: ex.subtract(ex.Symbol(name), ex.divide(difference, ex.number(slope)))}
                        found |= {other: ex.substitute(v, found) for other, v in values.items()}
                        values = found if _is_small(*found.values()) else values
                        break
        return values

    @cached_property
    def vanishing(self) -> ex.Expr:
        """If this is defined and zero on the region, the claim holds.

        It uses the hypotheses that the region cannot: m != 7 gives a factor m - 7, and equations are substituted.
        """
        scope, factors = Scope(self.region.ring.symbols, self.region, self.theory), []
        for difference in (d for d, sign in self.relations if sign == "!="):
            with suppress(Stuck):
                value = scope.integer(difference)
                if not (self.region.implies(value - 1) or self.region.implies(-value - 1)):
                    factors.append(difference)
        product = ex.call("*", *factors, self.difference) if factors else self.difference
        # This also renames each index that hides another name.
        return ex.substitute(
            product, {name: ex.Symbol(name) for name in (*self.integers, *self.parameters)} | self.pinned
        )

    def goal(self) -> Goal:
        """The first goal of a proof, with a theory of its own to add to."""
        return Goal(self.vanishing, self.region, self.region, Theory(dict(self.theory.functions)))

    @property
    def conditions(self) -> tuple[str, ...]:
        """All that a proof assumes: the `assumptions`, and no pole."""
        return tuple(dict.fromkeys([*self.assumptions, *poles(self.difference, self.goal())]))

    @property
    def assumptions(self) -> list[str]:
        """The integers, the hypotheses, and the meaning of each function."""
        names = ", ".join(self.integers)
        lines = (
            [f"{names} are integers >= 0" if len(self.integers) > 1 else f"{names} is an integer >= 0"] if names else []
        )
        lines += [" ".join(text.split()) for text in self.hypotheses] + list(map(str, self.sequences))
        used = NAME.findall(
            " ".join((self.lhs, self.rhs, *(case for declared in self.sequences for case in declared.cases)))
        )
        lines += [declared.meaning for name, declared in BUILT_IN.items() if declared.meaning and name in used]
        return lines

    def __copy__(self) -> Self:
        """Without what has been worked out, and without being read and checked again."""
        bare = object.__new__(type(self))
        bare.__dict__.update({field.name: getattr(self, field.name) for field in fields(self)})
        return bare

    def __reduce__(self) -> tuple[Any, ...]:
        return Claim, (self.lhs, self.rhs, self.integers, self.hypotheses, self.sequences)

    def __str__(self) -> str:
        return " ".join(f"{self.lhs} = {self.rhs}".split())


@dataclass(frozen=True)
class Verdict:
    """The outcome of `prove` or `check`. It is true only if proved.

    Attributes
    ----------
    status : "proved", "refuted" or "undecided"
    claim : Claim
        What was decided, as text.
    certificate, conditions
        If proved: what `check` replays, and all that the proof assumes.
    counterexample, lhs_value, rhs_value
        If refuted: an exact value for each name, and the sides there, each exact or an Enclosure.
    reason : str
        Why it is undecided, or the values of V and c in a counterexample.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.prove("2^n", "n + 1")
    refuted: 2^n = n + 1
      at n = 2: left side 4, right side 3
    """

    status: Literal["proved", "refuted", "undecided"]
    claim: Claim | None = None
    certificate: dict[str, Any] | None = None
    conditions: tuple[str, ...] = ()
    counterexample: dict[str, Any] | None = None
    lhs_value: Any = None
    rhs_value: Any = None
    reason: str = ""

    def __post_init__(self) -> None:
        # A fresh copy holds none of the working, so a verdict is small and can be pickled.
        object.__setattr__(self, "claim", self.claim and copy(self.claim))

    def __bool__(self) -> bool:
        """True only when proved, so that `assert prove(...)` means what it says."""
        return self.status == "proved"

    def _lines(self) -> Iterator[str]:
        yield f"{self.status}: {self.claim}" if self.claim else self.status
        yield from (f"  where {condition}" for condition in self.conditions)
        if self.counterexample is not None:
            point = ", ".join(f"{name} = {value}" for name, value in self.counterexample.items())
            yield f"  {f'at {point}: ' if point else ''}left side {self.lhs_value}, right side {self.rhs_value}"
        if self.reason:
            yield f"  {self.reason}"

    def __repr__(self) -> str:
        return "\n".join(self._lines())
