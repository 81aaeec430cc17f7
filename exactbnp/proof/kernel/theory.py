"""Declared functions as equations, and what one proof knows: its functions and its lemmas. Trusted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.parser import parse, parse_case
from exactbnp.proof.kernel.sequences import BUILT_IN, Declaration

if TYPE_CHECKING:
    from exactbnp.proof.kernel.goal import Goal

Guards = tuple[Expr, ...]


@dataclass(frozen=True, eq=False)
class Equation:
    """function(*arguments) = value, where each of `guards` is nonnegative and none of the `earlier` cases applies."""

    function: str
    arguments: tuple[str, ...]
    value: Expr
    guards: Guards = ()
    earlier: tuple[Guards, ...] = ()

    @cached_property
    def calls(self) -> list[tuple[Expr, ...]]:
        """The arguments with which the value calls the function itself."""
        return [ex.children(node) for node in ex.walk(self.value) if ex.is_call(node, self.function)]

    @cached_property
    def moved(self) -> list[int]:
        """The places of the arguments that some call changes."""
        return [i for i, name in enumerate(self.arguments) if any(call[i] != ex.Symbol(name) for call in self.calls)]

    @cached_property
    def leading(self) -> int | None:
        """The first place that every call changes: the one along which this recurrence steps."""
        return next(
            (i for i in self.moved if all(call[i] != ex.Symbol(self.arguments[i]) for call in self.calls)), None
        )

    @cached_property
    def has_sum(self) -> bool:
        return any(isinstance(node, ex.Sum) for node in ex.walk(self.value))


@dataclass(frozen=True, eq=False)
class Function:
    """A declaration, read with the functions `known` to it. With `has_poles`, a parameter can make it undefined."""

    declaration: Declaration
    known: Mapping[str, Declaration]
    has_poles: bool = False

    @cached_property
    def arguments(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.declaration.arguments)

    @cached_property
    def integer_places(self) -> list[int]:
        return [i for i, name in enumerate(self.arguments) if name in self.declaration.integers]

    def _equation(self, text: str, earlier: tuple[Guards, ...] = ()) -> Equation:
        return Equation(self.declaration.name, self.arguments, *parse_case(text, self.known), earlier)

    @cached_property
    def cases(self) -> list[Equation]:
        """They cover all arguments, if there are any."""
        cases: list[Equation] = []
        for text in (*self.declaration.cases, "0") if self.declaration.cases else ():
            if all(case.guards for case in cases):
                cases.append(self._equation(text, tuple(case.guards for case in cases)))
        return cases

    @cached_property
    def facts(self) -> list[Equation]:
        return list(map(self._equation, self.declaration.facts))

    @cached_property
    def domain(self) -> Expr:
        return parse(self.declaration.domain)

    @cached_property
    def is_recursive(self) -> bool:
        return any(case.calls for case in self.cases)

    @cached_property
    def is_arbitrary(self) -> bool:
        """Whether it stands for any of many functions, as V does. A value of it is then not zero in general."""
        return not self.cases and self.domain == ex.number(0)


_BUILT_IN = {name: Function(declared, BUILT_IN, declared.has_poles) for name, declared in BUILT_IN.items()}


class Lemma(NamedTuple):
    """lhs = rhs where each of the `guards` is nonnegative, which is what `goal` says."""

    goal: "Goal"
    lhs: Expr
    rhs: Expr
    guards: Guards


@dataclass
class Theory:
    """It only grows, and nothing enters before it is checked, so no definition or lemma can rest on itself."""

    functions: dict[str, Function] = field(default_factory=_BUILT_IN.copy)
    lemmas: dict[str, Lemma] = field(default_factory=dict)

    @property
    def declarations(self) -> dict[str, Declaration]:
        return {name: function.declaration for name, function in self.functions.items()}
