"""The tree of a formula. Nothing here simplifies, so m/m stays undefined at m = 0. Trusted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import ClassVar

from exactbnp.proof.kernel.budget import require, tick

# Parts are shared, so a few steps could make a tree that is small to hold and endless to read.
MAX_NODES = 300_000


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    nodes: ClassVar[int] = 1


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    nodes: ClassVar[int] = 1


@dataclass(frozen=True, slots=True)
class _Branch:
    nodes: int = field(init=False, compare=False, repr=False)

    def _count(self, parts: Sequence["Expr"]) -> None:
        tick()
        object.__setattr__(self, "nodes", sum([part.nodes for part in parts], 1))
        require(self.nodes <= MAX_NODES, "a formula in the proof is past the size limit")


@dataclass(frozen=True, slots=True)
class Call(_Branch):
    """`head` is "+" or "*" (any number of arguments), "^", or the name of a function."""

    head: str
    args: tuple["Expr", ...]

    def __post_init__(self) -> None:
        self._count(self.args)


@dataclass(frozen=True, slots=True)
class Ranged(_Branch):
    body: "Expr"
    index: str
    lower: "Expr"
    upper: "Expr"

    def __post_init__(self) -> None:
        self._count((self.body, self.lower, self.upper))


class Sum(Ranged):
    __slots__ = ()


class Product(Ranged):
    __slots__ = ()


Expr = Number | Symbol | Call | Ranged


def number(value: int | Fraction) -> Number:
    return Number(Fraction(value))


def call(head: str, *args: Expr) -> Call:
    return Call(head, args)


def is_call(expr: Expr, *heads: str) -> bool:
    return isinstance(expr, Call) and expr.head in heads


def _flat(head: str, parts: Sequence[Expr], neutral: int) -> Expr:
    args: list[Expr] = []
    for part in parts:
        if isinstance(part, Call) and part.head == head:
            args.extend(part.args)
        elif not (isinstance(part, Number) and part.value == neutral):
            args.append(part)
    return Call(head, tuple(args)) if len(args) > 1 else args[0] if args else number(neutral)


def add(*terms: Expr) -> Expr:
    return _flat("+", terms, 0)


def multiply(*factors: Expr) -> Expr:
    return _flat("*", factors, 1)


def negate(expr: Expr) -> Expr:
    return Number(-expr.value) if isinstance(expr, Number) else multiply(number(-1), expr)


def subtract(left: Expr, right: Expr) -> Expr:
    return add(left, negate(right))


def divide(left: Expr, right: Expr) -> Expr:
    return multiply(left, call("^", right, number(-1)))


def children(expr: Expr) -> tuple[Expr, ...]:
    if isinstance(expr, Ranged):
        return expr.body, expr.lower, expr.upper
    return expr.args if isinstance(expr, Call) else ()


def with_children(expr: Expr, parts: Sequence[Expr]) -> Expr:
    if isinstance(expr, Ranged):
        return type(expr)(parts[0], expr.index, parts[1], parts[2])
    return Call(expr.head, tuple(parts)) if isinstance(expr, Call) else expr


def walk(expr: Expr) -> Iterator[Expr]:
    """Every node, parents first, in reading order."""
    stack = [expr]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))


def paths(expr: Expr, path: tuple[int, ...] = ()) -> Iterator[tuple[list[int], Expr]]:
    """Every node with the positions that lead to it, children first."""
    for position, child in enumerate(children(expr)):
        yield from paths(child, (*path, position))
    yield list(path), expr


def replaced(expr: Expr, path: Sequence[int], new: Expr) -> Expr:
    if not path:
        return new
    parts = list(children(expr))
    parts[path[0]] = replaced(parts[path[0]], path[1:], new)
    return with_children(expr, parts)


def rewrite(expr: Expr, change: Callable[[Expr], Expr | None], *, outermost: bool = False) -> Expr:
    """Put change(node) for each node, unless that is None. Children go first.

    With `outermost`, parents go first and a changed node is not entered. A name that `change` brings in can be
    captured by the index of a sum around it; `substitute` avoids that.
    """
    if outermost and (new := change(expr)) is not None:
        return new
    expr = with_children(expr, [rewrite(child, change, outermost=outermost) for child in children(expr)])
    return expr if outermost else change(expr) or expr


def free_names(expr: Expr) -> set[str]:
    if isinstance(expr, Symbol):
        return {expr.name}
    if isinstance(expr, Ranged):
        return free_names(expr.body) - {expr.index} | free_names(expr.lower) | free_names(expr.upper)
    return set().union(*map(free_names, children(expr)))


def indices(expr: Expr) -> set[str]:
    return {node.index for node in walk(expr) if isinstance(node, Ranged)}


def fresh_name(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


def substitute(expr: Expr, values: Mapping[str, Expr]) -> Expr:
    """Replace free names, all at once. An index that would capture a name is renamed."""
    if isinstance(expr, Symbol):
        return values.get(expr.name, expr)
    if isinstance(expr, Ranged):
        taken = (free_names(expr.body) - {expr.index}).union(*map(free_names, values.values()))
        index = fresh_name(expr.index, taken)
        body = substitute(expr.body, {**values, expr.index: Symbol(index)})
        return type(expr)(body, index, substitute(expr.lower, values), substitute(expr.upper, values))
    return with_children(expr, [substitute(child, values) for child in children(expr)])
