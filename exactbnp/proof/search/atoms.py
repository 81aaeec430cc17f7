"""How the values of declared functions, the atoms, behave as the index of a sum moves.

A factor is *finite* if its shifts span a space of finite dimension, as for Gamma values and harmonic numbers.
It is *rigid* if its shifts are all independent, as for l^m or a free V. A *triangle* has one recurrence in two
arguments, which can bring all its entries onto one line; along that line it is rigid.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from math import inf
from typing import NamedTuple

from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rational import INDEX, Rational, remembered
from exactbnp.proof.kernel.reduction import Atom, Reducer
from exactbnp.proof.kernel.region import Region
from exactbnp.proof.kernel.terms import Factor, Span, Term, inside
from exactbnp.proof.kernel.theory import Equation
from exactbnp.proof.search.gosper import slope

_MARGIN = 12

# Terms of one signature can meet under shifts of the integers. No equation leads to a term of a higher rank.
Signature = tuple[frozenset[Factor], frozenset[tuple[object, int]]]
Rank = tuple[tuple[tuple[int, int], ...], ...]


def interior(region: Region) -> Region:
    """The points far from the edges, wherever the region has room. There, every recurrence may be used."""
    forms = region.forms_at(region.ring.symbols)
    return region.where(*(form - _MARGIN for form in forms if form.names and region.minimum(-form) == -inf))


def moves(factor: Factor) -> bool:
    return any(INDEX in arg.names for arg in factor.args)


class Triangle(NamedTuple):
    """The recurrence at `atom`, as offsets from it, and the weights of two arguments in the level of an entry."""

    equation: Equation
    offsets: list[tuple[int, ...]]
    weights: dict[int, int]

    def level(self, offsets: Sequence[int]) -> int:
        return sum(weight * offsets[place] for place, weight in self.weights.items())


class Interior(Reducer):
    """Rewrites terms in the interior of a goal's region, and of a span."""

    def __init__(self, goal: Goal, span: Span) -> None:
        super().__init__(replace(goal.scope, region=interior(inside(goal.region, span)), depth=1), goal.equations)
        self.functions = goal.theory.functions
        self._order = {name: position for position, name in enumerate(self.functions)}

    def is_atom(self, factor: Factor) -> bool:
        return factor.kind in self.functions and factor.exponent > 0

    @remembered
    def stencils(self, atom: Atom) -> list[tuple[Equation, list[tuple[int, ...]]]]:
        """Each recurrence of the atom that moves its arguments by constants, with the offsets of its calls."""
        found: list[tuple[Equation, list[tuple[int, ...]]]] = []
        integers = self.functions[atom.kind].integer_places
        for equation in self.equations(atom.kind):
            with suppress(Stuck):
                scope = self.scope.bind(equation.arguments, atom.args)
                calls = [
                    [scope.rational(x) - arg for x, arg in zip(call, atom.args, strict=True)] for call in equation.calls
                ]
                is_constant = all(gap.integer is not None for call in calls for gap in call)
                is_first = equation.leading in integers or not found
                if equation.leading is not None and not equation.has_sum and is_constant and is_first:
                    found.append((equation, [tuple(gap.integer or 0 for gap in call) for call in calls]))
        return found

    def _fixed(self, atom: Atom) -> list[int]:
        """The integer arguments that are constants, and the differences between others that are."""
        integers = [atom.args[place] for place in self.functions[atom.kind].integer_places]
        gaps = [a - b for a, b in combinations(integers, 2) if a.names]
        return [x.integer for x in (*integers, *gaps) if x.integer is not None]

    @remembered
    def _family(self, atom: Atom) -> tuple[object, ...]:
        stepped = self.stepped(atom.kind)
        args = (arg - arg.offset if place in stepped else arg for place, arg in enumerate(atom.args))
        return atom.kind, *args, *self._fixed(atom)

    @remembered
    def _classified(self, factors: tuple[Factor, ...]) -> tuple[Signature, Rank]:
        families, moving, still = Counter[object](), list[tuple[int, int]](), list[tuple[int, int]]()
        for factor in filter(self.is_atom, factors):
            atom = factor._replace(exponent=1)
            families[self._family(atom)] += factor.exponent
            rank = self._order[atom.kind], sum(map(abs, self._fixed(atom)))
            (moving if moves(atom) else still).extend([rank] * factor.exponent)
        signature = frozenset(f for f in factors if not self.is_atom(f)), frozenset(families.items())
        return signature, tuple(tuple(sorted(part, reverse=True)) for part in (moving, still))

    def differ_in_parameters(self, terms: Iterable[Term]) -> bool:
        """Whether a function has two values of a parameter that one of its recurrences moves."""
        atoms = self.atoms(terms)
        places = {(atom.kind, i) for atom in atoms for i in self.stepped(atom.kind)}
        places -= {(atom.kind, i) for atom in atoms for i in self.functions[atom.kind].integer_places}
        return any(len({atom.args[i] for atom in atoms if atom.kind == kind}) > 1 for kind, i in places)

    def signature(self, term: Term) -> Signature:
        return self._classified(term.factors)[0]

    def rank(self, term: Term) -> Rank:
        return self._classified(term.factors)[1]

    def rigid_arguments(self, factor: Factor) -> Iterator[Rational]:
        """Those that make a factor rigid."""
        kind, args, _ = factor
        if kind == "power":
            yield from args[:1] if INDEX in args[0].names else ()
        elif kind not in self.functions:
            yield from args[:1] if INDEX in args[0].names and slope(args[0]).integer is None else ()
        else:
            offsets = [offset for _, calls in self.stencils(factor._replace(exponent=1)) for offset in calls]
            for place, arg in enumerate(args):
                is_stepped = factor.exponent > 0 and any(offset[place] for offset in offsets)
                if INDEX in arg.names and (slope(arg).integer is None or not is_stepped):
                    yield arg

    @remembered
    def triangle(self, atom: Atom) -> Triangle | bool:
        """For an atom with no rigid argument. False if it is finite, and True if it is rigid after all."""
        stencils = self.stencils(atom)
        stepped = {place for _, calls in stencils for call in calls for place, gap in enumerate(call) if gap}
        loose = [place for place in stepped - {equation.leading for equation, _ in stencils} if atom.args[place].names]
        if not loose or not moves(atom):
            return False
        equation, calls = (
            stencils[-1] if len(stencils) > 1 and stencils[0][0].leading != stencils[-1][0].leading else stencils[0]
        )
        if len(stepped) != 2 or len(loose) != 1:
            return True
        p, q = equation.leading or 0, loose[0]
        if (atom.args[p] - atom.args[q]).integer is not None:
            return False
        weights = {p: -(slope(atom.args[q]).integer or 0), q: slope(atom.args[p]).integer or 0}
        offsets = [(0,) * len(atom.args), *calls]
        options = [Triangle(equation, offsets, {place: sign * w for place, w in weights.items()}) for sign in (1, -1)]
        # The recurrence is solved for its one entry of the lowest level: if possible, for the one that it defines.
        lowest = [[o for o in offsets if t.level(o) == min(map(t.level, offsets))] for t in options]
        usable = [(any(found[0]), i) for i, found in enumerate(lowest) if len(set(found)) == 1]
        return options[min(usable)[1]] if usable else True
