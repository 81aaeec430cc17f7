"""The sets of earlier points among which a recurrence is sought, the likeliest first."""

from collections.abc import Iterable, Iterator
from itertools import combinations, islice, permutations, product

from exactbnp.proof.kernel.rational import INDEX, Rational, Ring
from exactbnp.proof.kernel.terms import Term
from exactbnp.proof.search.atoms import Interior, moves
from exactbnp.proof.search.gosper import Shift

_MAX_WAYS = 3
_MAX_PAIRED = 4


def moved(ring: Ring, **steps: int) -> Shift:
    return {name: ring.symbols[name] + step for name, step in steps.items() if step}


def straight(ring: Ring, name: str, order: int) -> list[Shift]:
    return [moved(ring, **{name: -distance}) for distance in range(1, order + 1)]


def corners(ring: Ring, names: list[str]) -> Iterator[list[Shift]]:
    """Two integers step back, alone and together, as in the recurrence of a triangle."""
    for first, second in combinations(names, 2):
        yield [moved(ring, **steps) for steps in ({first: -1}, {first: -1, second: -1}, {second: -1})]


def fans(ring: Ring, names: list[str]) -> Iterator[list[Shift]]:
    """One integer falls by one, while one or two others move either way."""
    for falling in names:
        others = [name for name in names if name != falling]
        for chosen in (*combinations(others, 1), *combinations(others, 2)):
            ways = sorted(product((0, -1, 1), repeat=len(chosen)), key=lambda way: (1 in way, sum(map(abs, way))))
            yield [moved(ring, **{falling: -1}, **dict(zip(chosen, way, strict=True))) for way in ways]


def boxes(ring: Ring, names: list[str]) -> Iterator[list[Shift]]:
    """Two integers step back by up to two each."""
    for first, second in permutations(names, 2):
        yield [moved(ring, **{first: -a, second: -b}) for a in (1, 2) for b in (0, 1, 2)]


def _fixed_arguments(term: Term, reducer: Interior, is_summed: bool) -> list[tuple[Rational, bool]]:
    """The arguments that a shift must leave as they are, each with whether it may move by an integer."""
    found = []
    for factor in (f for f in term.factors if moves(f) or reducer.is_atom(f)):
        if factor.kind not in reducer.functions:
            found.append((factor.args[0], factor.kind != "power"))
        else:
            integers = reducer.functions[factor.kind].integer_places
            stepped = reducer.stepped(factor.kind)
            found += [(arg, place in stepped) for place, arg in enumerate(factor.args) if place not in integers]
    return found


def _compensated(shift: Shift, arguments: list[tuple[Rational, bool]]) -> Iterator[Shift]:
    """The shift, with parameters moved so that the arguments stay in their class."""
    for argument, may_step in arguments:
        ring, drift = argument.ring, argument.substitute(shift) - argument
        if drift := drift - drift.offset if may_step else drift:
            for name in sorted(argument.names.intersection(ring.parameters).difference(shift)):
                rate = argument.substitute({name: ring.symbols[name] + 1}) - argument
                if not rate.names and rate and drift.den.is_one() and drift.names.isdisjoint((name, *ring.integers)):
                    yield from _compensated({**shift, name: ring.symbols[name] - drift / rate}, arguments)
            return
    yield shift


def _composed(first: Shift, second: Shift) -> Shift:
    return {**second, **{name: value.substitute(second) for name, value in first.items()}}


def _distinct(shifts: Iterable[Shift]) -> list[Shift]:
    return list({frozenset(shift.items()): shift for shift in shifts}.values())


def with_parameters(
    leaders: list[tuple[Term, Interior, bool]], names: list[str], is_long: bool
) -> Iterator[list[Shift]]:
    """One integer falls, and parameters move to keep a base such as x + l fixed as the index moves too."""
    ring = leaders[0][0].coefficient.ring
    found = []
    for name in names:
        steps = straight(ring, name, 1)
        for distance, (term, reducer, is_summed) in product((0, -1, 1), leaders):
            if is_summed or not distance:
                start = moved(ring, **{name: -1, INDEX: distance})
                ways = islice(_compensated(start, _fixed_arguments(term, reducer, is_summed)), _MAX_WAYS)
                steps += [{moving: value for moving, value in way.items() if moving != INDEX} for way in ways]
        found += [_distinct(steps)] if len(_distinct(steps)) > 1 else []
    pairs = [pair for steps in found for pair in combinations(steps[:_MAX_PAIRED], 2)]
    yield from found
    yield from ([first, second, _composed(first, second)] for first, second in pairs)
    for first, second in (pair for pair in pairs if is_long and len(pair[0]) > 1):
        both = _composed(first, second)
        yield [first, second, both, _composed(first, first), _composed(first, both)]
