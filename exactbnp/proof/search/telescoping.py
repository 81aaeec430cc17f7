"""Creative telescoping: multipliers c, free of the index, with sum_i c_i F_i(l) = G(l+1) - G(l).

The terms are taken rank by rank, from the highest. Rigid factors and triangles are aligned, which leaves nothing to
solve for. For the others G has unknown polynomial coefficients, and what each of those adds to the lower ranks becomes
one more column. All of it is one linear system.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.rational import INDEX, Rational, Ring
from exactbnp.proof.kernel.terms import Factor, Term, combine, normal, separated
from exactbnp.proof.search import gosper, linear
from exactbnp.proof.search.alignment import Columns, aligned, anchor_of
from exactbnp.proof.search.atoms import Interior, Signature
from exactbnp.proof.search.gosper import MAX_DEGREE, Shift, along

_MAX_DIMENSION = 8
_MAX_RANKS = 30
_SPARE_DEGREE = 4

Monomial = frozenset[Factor]
# Column -> its coefficient of one monomial.
Weights = dict[int, Rational]


class Block(NamedTuple):
    """The terms of one sum, or those outside all sums, for each multiplier and last for the goal itself."""

    columns: list[list[Term]]
    reducer: Interior
    is_summed: bool = True


def ratio(term: Term, shift: Shift) -> Rational | None:
    """term(shifted) / term for a term in normal form, if that is a rational function."""
    moved = normal(term.substitute(shift))
    return moved.coefficient / term.coefficient if set(moved.factors) == set(term.factors) else None


def scaled(terms: Sequence[Term], factor: Rational) -> list[Term]:
    return [Term(term.coefficient * factor, term.factors) for term in terms]


class _Motion(NamedTuple):
    """basis[a](l + 1) = sum_b matrix[a][b] basis[b](l) + lower[a]."""

    basis: list[Term]
    matrix: list[Weights]
    lower: list[list[Term]]


def _motion(basis: list[Term], reducer: Interior, direction: int = 1) -> _Motion | None:
    """How the basis moves, once it is widened to hold its own shifts. None if it would grow without end."""
    ring, signature = basis[0].coefficient.ring, reducer.signature(basis[0])
    while len(basis) <= _MAX_DIMENSION:
        moved = [normal(term.substitute(along(ring, direction))) for term in basis]
        reduced = reducer.reduced([[term] for term in (*basis, *moved)])
        vectors = [
            {frozenset(t.factors): t.coefficient for t in terms if reducer.signature(t) == signature}
            for terms in reduced
        ]
        matrix = [linear.combination(vectors[: len(basis)], vector, ring) for vector in vectors[len(basis) :]]
        if None not in matrix:
            rows, others = (
                [row or {} for row in matrix],
                [[t for t in ts if reducer.signature(t) != signature] for ts in reduced],
            )
            lower = [
                combine([*others[len(basis) + a], *(t for b, x in row.items() for t in scaled(others[b], -x))])
                for a, row in enumerate(rows)
            ]
            return _Motion(basis, rows, lower)
        basis = [*basis, Term(ring.constant(1), moved[matrix.index(None)].factors)]
    return None


class Relation:
    """`multipliers` for the columns, such that with them each block telescopes, or cancels if it is no sum.

    With `top_only` that is asked only of the highest rank in each block; what is left is then simpler than before.
    """

    def __init__(self, blocks: list[Block], lift: int = 0, top_only: bool = False) -> None:
        self.ring: Ring = blocks[0].reducer.scope.region.ring
        self._fixed = self._last = len(blocks[0].columns) - 1
        self._rows: list[linear.Row] = []
        self._antidifferences = [self._add_block(block, lift, top_only) for block in blocks]
        # The solver avoids late columns, so the unknowns of G go before the multipliers.
        order = [*range(self._fixed + 1, self._last + 1), *range(self._fixed + 1)]
        place = {column: position for position, column in enumerate(order)}
        solution = linear.solve([{place[j]: x for j, x in row.items()} for row in self._rows], self._last, self.ring)
        self.exists = solution is not None
        self._values = {order[j]: x for j, x in (solution or {}).items()} | {self._fixed: self.ring.constant(1)}
        self.multipliers = [self._values.get(column, self.ring.constant(0)) for column in range(self._fixed)]

    def antidifferences(self) -> Iterator[list[Term]]:
        """G for each block."""
        for columns in self._antidifferences:
            yield combine(normal(term) for j, x in self._values.items() for term in scaled(columns[j], x))

    def _add_block(self, block: Block, lift: int, top_only: bool) -> Columns:
        reducer, antidifferences = block.reducer, defaultdict[int, list[Term]](list)
        pool: Columns = dict(enumerate(block.columns))
        for _ in range(_MAX_RANKS):
            if block.is_summed:
                # Moving a parameter, such as the r of a triangle, moves its column too. So that comes first.
                if reducer.differ_in_parameters(term for terms in pool.values() for term in terms):
                    pool = dict(zip(pool, reducer.reduced(list(pool.values())), strict=True))
                pool = aligned(pool, antidifferences, reducer, lift)
            pool = dict(zip(pool, reducer.reduced([combine(terms) for terms in pool.values()]), strict=True))
            ranks = [reducer.rank(term) for terms in pool.values() for term in terms]
            if not ranks:
                return antidifferences
            top, groups = max(ranks), defaultdict[Signature, dict[Monomial, tuple[Term, Weights]]](dict)
            for column, terms in pool.items():
                for term in (term for term in terms if reducer.rank(term) == top):
                    unit = Term(self.ring.constant(1), term.factors)
                    groups[reducer.signature(term)].setdefault(frozenset(term.factors), (unit, {}))[1][column] = (
                        term.coefficient
                    )
            pool = {column: [term for term in terms if reducer.rank(term) != top] for column, terms in pool.items()}
            for group in groups.values():
                basis, weights = map(list, zip(*group.values(), strict=True))
                for unknown, lower in self._add_group(basis, weights, block):
                    antidifferences[self._last] = [unknown]
                    pool[self._last] = lower
            if top_only:
                return antidifferences
        raise Stuck("the summand has too many kinds of terms")

    def _add_rows(self, weights: Weights) -> None:
        self._rows += linear.by_powers(weights, [INDEX])

    def _add_group(self, basis: list[Term], weights: list[Weights], block: Block) -> Iterator[tuple[Term, list[Term]]]:
        """The equations for one signature. Each term of G takes the next column, and is given with its lower terms."""
        reducer, motion = block.reducer, None
        if block.is_summed and anchor_of(basis[0], reducer) is None:
            if not any(reducer.is_atom(f) and INDEX in x.names for f in basis[0].factors for x in f.args):
                for term, weight in zip(basis, weights, strict=True):
                    yield from self._add_hypergeometric(term, weight, None)
                return
            motion = _motion(basis, reducer)
        if motion is None:
            for weight in weights:
                self._add_rows(weight)
        elif len(motion.basis) == 1:
            yield from self._add_hypergeometric(basis[0], weights[0], motion)
        else:
            yield from self._add_system(weights, motion, _motion(motion.basis, reducer, -1))

    def _add_hypergeometric(
        self, term: Term, weights: Weights, motion: _Motion | None
    ) -> Iterator[tuple[Term, list[Term]]]:
        """Gosper's equation, for a term whose shift is a multiple of itself plus lower terms."""
        ring, num, den = self.ring, self.ring.unit * 0, self.ring.unit
        for weight in weights.values():
            num, den = num.gcd(weight.num), den * (weight.den / den.gcd(weight.den))
        common, index = ring.polynomial(num) / ring.polynomial(den), ring.symbols[INDEX]
        # The ratio is kept in factors: multiplying out and factoring again would cost more than all the rest.
        quotient, moved = separated(term.substitute(along(ring, 1)).factors, ring)
        if motion is not None:
            quotient.clear()
            quotient.update(motion.matrix[0].values())
        if not motion.matrix[0] if motion else set(moved) != set(term.factors):
            self._add_rows(weights)
            return
        quotient[ring.constant(1)] = 1
        for factor, exponent in common.factors[1]:
            quotient[factor.substitute(along(ring, 1))] += exponent
            quotient[factor] -= exponent
        a, b, c = gosper.gosper_form(quotient)
        b, polynomials = (
            b.substitute(along(ring, -1)),
            {column: weight / common * c for column, weight in weights.items()},
        )
        degree = gosper.degree_bound(a, b, max(map(gosper.degree, polynomials.values())))
        require(degree <= 2 * MAX_DEGREE, "the summand needs a polynomial of too high a degree")
        unit = common * b / c
        for j in range(degree + 1):
            self._last += 1
            polynomials[self._last] = b * index**j - a * (index + 1) ** j
            lower = scaled(motion.lower[0], -(unit * index**j).substitute(along(ring, 1))) if motion else []
            yield Term(unit, (*term.factors, *_power_of_index(ring, j))), lower
        self._add_rows(polynomials)

    def _add_system(
        self, weights: list[Weights], motion: _Motion, back: _Motion | None
    ) -> Iterator[tuple[Term, list[Term]]]:
        """g(l + 1) matrix - g(l) = the weights, with a bound on the denominators of g and a guess at its degree."""
        ring, size = self.ring, len(motion.basis)
        given = [x for weight in weights for x in weight.values()]
        forward = [x for row in motion.matrix for x in row.values()]
        backward = [x for row in (back.matrix if back else ()) for x in row.values()]
        first = gosper.common_denominator(given) | gosper.common_denominator(forward)
        last = gosper.common_denominator(x.substitute(along(ring, -1)) for x in given) + gosper.common_denominator(
            backward
        )
        below = gosper.product((p**e for p, e in gosper.universal_denominator(first, last).items()), ring)
        degree = (
            gosper.degree(below)
            + max(0, *map(gosper.degree, given))
            + max(abs(gosper.degree(x)) for x in forward)
            + _SPARE_DEGREE
        )
        require(degree <= MAX_DEGREE, "the summand needs a polynomial of too high a degree")
        equations = [dict(weight) for weight in weights] + [{} for _ in range(size - len(weights))]
        for j in range(degree + 1):
            here = ring.symbols[INDEX] ** j / below
            there = -here.substitute(along(ring, 1))
            for a, term in enumerate(motion.basis):
                self._last += 1
                for b in {a, *motion.matrix[a]}:
                    if entry := there * motion.matrix[a].get(b, 0) + (here if a == b else 0):
                        equations[b][self._last] = entry
                yield Term(here, term.factors), scaled(motion.lower[a], there)
        for equation in equations:
            self._add_rows(equation)


def _power_of_index(ring: Ring, exponent: int) -> tuple[Factor, ...]:
    """l^exponent as a factor, so that it is multiplied out only if its coefficient is not zero."""
    return (Factor("power", (ring.symbols[INDEX], ring.constant(exponent))),) if exponent else ()
