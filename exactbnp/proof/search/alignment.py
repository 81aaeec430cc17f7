"""Terms with a rigid factor or a triangle, written as remainder + G(l+1) - G(l) with that factor in one position.

The remainders of a sum that telescopes then cancel outright, with no equation to solve for G.
"""

from collections import defaultdict
from typing import Literal, NamedTuple

from exactbnp.proof.kernel.budget import tick
from exactbnp.proof.kernel.rational import INDEX, Rational, remembered
from exactbnp.proof.kernel.reduction import Atom
from exactbnp.proof.kernel.terms import Factor, Term, combine, normal
from exactbnp.proof.search.atoms import Interior, Triangle, moves
from exactbnp.proof.search.gosper import along, slope

_MAX_LEVELS = 60

# Column of the linear system -> its terms.
Columns = dict[int, list[Term]]


class Anchor(NamedTuple):
    """A term is moved until `position` is the least in its `family`. An `atom` is first brought to one level."""

    family: tuple[object, ...]
    position: int
    atom: Atom | None = None
    triangle: Triangle | None = None

    @property
    def level(self) -> int:
        assert self.atom is not None
        assert self.triangle is not None
        return self.triangle.level([arg.offset for arg in self.atom.args])


def _placed(kind: str, argument: Rational) -> tuple[tuple[object, ...], int]:
    """The family of an argument under shifts of the index, and the argument's place in it."""
    step = slope(argument)
    return (kind, step), (argument / step).offset


def _order(anchor: Anchor) -> tuple[bool, str]:
    """The same choice in every term, and if possible a triangle that can be levelled without dividing."""
    triangle = anchor.triangle
    divides = triangle is not None and min(triangle.offsets, key=triangle.level) != triangle.offsets[0]
    return divides, str([part.num if isinstance(part, Rational) else part for part in anchor.family])


def anchor_of(term: Term, reducer: Interior) -> Anchor | None:
    return _anchor(reducer, term.factors) or None


@remembered
def _anchor(reducer: Interior, factors: tuple[Factor, ...]) -> Anchor | Literal[False]:
    rigid, triangles = [], []
    for factor in filter(moves, factors):
        arguments = list(reducer.rigid_arguments(factor))
        rigid += [Anchor(*_placed(factor.kind, x)) for x in arguments if INDEX not in slope(x).names]
        if (
            not (rigid or arguments)
            and reducer.is_atom(factor)
            and (found := reducer.triangle(atom := Factor(*factor[:2])))
        ):
            position = _placed(atom.kind, next(arg for arg in atom.args if INDEX in arg.names))[1]
            family = (atom.kind, *(arg - arg.offset for arg in atom.args))
            triangles.append(
                Anchor(family, position, atom, found) if isinstance(found, Triangle) else Anchor(family, position)
            )
    return min(rigid or triangles, key=lambda anchor: (_order(anchor), anchor.position), default=False)


def _raised(term: Term, anchor: Anchor, reducer: Interior) -> list[Term] | None:
    """With the triangle's recurrence, solved for the anchor's entry, in place of that entry."""
    atom, triangle = anchor.atom, anchor.triangle
    assert atom is not None
    assert triangle is not None
    offsets = min(triangle.offsets, key=triangle.level)
    top = Factor(atom.kind, tuple(arg - offset for arg, offset in zip(atom.args, offsets, strict=True)))
    if (value := reducer.instance(triangle.equation, top)) is None:
        return None
    zero = [*value, Term(term.coefficient.ring.constant(-1), (top,))]
    pivots = [part for part in zero if atom in part.factors]
    if len(pivots) != 1:
        return None
    rest = term.times(Term(-pivots[0].coefficient, pivots[0].factors).inverse())
    return [normal(rest.times(part)) for part in zero if part is not pivots[0]]


def aligned(columns: Columns, antidifferences: Columns, reducer: Interior, lift: int) -> Columns:
    """The remainders. Each G is added to `antidifferences`. With `lift`, G may lie that many levels higher."""
    positions: dict[object, int] = {}
    levels: dict[object, int] = {}
    for term in (term for terms in columns.values() for term in terms):
        if anchor := anchor_of(term, reducer):
            positions[anchor.family] = min(anchor.position, positions.get(anchor.family, anchor.position))
            if anchor.triangle:
                levels[anchor.family] = max(anchor.level + lift, levels.get(anchor.family, anchor.level))
    if not positions:
        return columns
    remainders: Columns = defaultdict(list)
    for column, pending in columns.items():
        for _ in range(_MAX_LEVELS):
            raised = []
            for term in pending:
                tick()
                if anchor := anchor_of(term, reducer):
                    term = _moved(
                        term,
                        positions.setdefault(anchor.family, anchor.position) - anchor.position,
                        antidifferences[column],
                    )
                    anchor = anchor_of(term, reducer)
                if anchor and anchor.triangle:
                    heights = [anchor.triangle.level(offsets) for offsets in anchor.triangle.offsets]
                    fits = anchor.level + max(heights) - min(heights) <= levels.get(anchor.family, anchor.level)
                    if fits and (parts := _raised(term, anchor, reducer)) is not None:
                        raised += parts
                        continue
                remainders[column].append(term)
            if not (pending := combine(raised)):
                break
        remainders[column] = combine(remainders[column] + pending)
    return remainders


def _moved(term: Term, distance: int, antidifference: list[Term]) -> Term:
    ring = term.coefficient.ring
    for step in range(min(distance, 0), max(distance, 0)):
        passed = term.substitute(along(ring, step))
        antidifference.append(passed if step < 0 else Term(-passed.coefficient, passed.factors))
    return normal(term.substitute(along(ring, distance))) if distance else term
