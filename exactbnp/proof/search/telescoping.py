"""Creative telescoping: multipliers c, free of the index, with sum_i c_i F_i(l) = G(l+1) - G(l).

Hypergeometric terms go through Gosper's equation with unknown c (Petkovsek, Wilf and Zeilberger, A = B,
chapters 5 and 6). Terms with a Stirling number are first reduced to a single entry of the triangle.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import prod

from flint import fmpq

from exactbnp.proof.kernel.budget import require, tick
from exactbnp.proof.kernel.expression import ABSTRACT
from exactbnp.proof.kernel.rational import Rational, Ring
from exactbnp.proof.kernel.terms import INDEX, Factor, Term, combine, family, normal, push, separated
from exactbnp.proof.search import linear

MAX_DEGREE = 80

Shift = Mapping[str, Rational]


def ratio(term: Term, shift: Shift) -> Rational | None:
    """term(shifted) / term for a term in normal form, if that is a rational function."""
    moved = normal(term.substitute(shift))
    return moved.coefficient / term.coefficient if set(moved.factors) == set(term.factors) else None


def along(ring: Ring, distance: int) -> Shift:
    return {INDEX: ring.symbols[INDEX] + distance}


def _slope(value: Rational) -> int | None:
    return (value.substitute(along(value.ring, 1)) - value).integer


def _product(factors: list[Rational], ring: Ring) -> Rational:
    return prod(factors, start=ring.constant(1))


def powers(polynomial: Rational) -> dict[int, Rational]:
    return {key[0]: value for key, value in polynomial.coefficients([INDEX]).items()}


def _distance(first: Rational, second: Rational) -> int | None:
    """h with first(l) = second(l + h), for irreducible polynomials."""
    if first.num.degrees() != second.num.degrees():
        return None
    if first.num.total_degree() == 1:
        gap = (first - second).integer
        slope = _slope(first)
        return gap // slope if gap is not None and slope and gap % slope == 0 else None
    a, b, zero = powers(first), powers(second), first * 0
    degree = max(a)
    h = ((a.get(degree - 1, zero) - b.get(degree - 1, zero)) / (a[degree] * degree)).integer
    return h if h is not None and second.substitute(along(first.ring, h)) == first else None


def gosper_form(quotient: Mapping[Rational, int]) -> tuple[Rational, Rational, Rational]:
    """a, b, c with the product `quotient` = a(l) c(l+1) / (b(l) c(l)), and a(l) prime to every b(l+h), h >= 0."""
    ring = next(iter(quotient)).ring
    constant, factors = fmpq(1), Counter[Rational]()
    for value, exponent in quotient.items():
        constant *= value.factors[0] ** exponent
        factors.update({p: e * exponent for p, e in value.factors[1]})
    above, below = list(factors.elements()), list((-factors).elements())
    pairs = [
        (h, i, j)
        for i, p in enumerate(above)
        for j, q in enumerate(below)
        if INDEX in p.names and (h := _distance(p, q)) is not None and h > 0
    ]
    one, moved = ring.constant(1), []
    for h, i, j in sorted(pairs):
        if above[i] != one and below[j] != one:
            require(h <= MAX_DEGREE, "the summand needs a polynomial of too high a degree")
            moved += [below[j].substitute(along(ring, s)) for s in range(h)]
            above[i] = below[j] = one
    return _product(above, ring) * ring.constant(constant), _product(below, ring), _product(moved, ring)


def _degree_bound(a: Rational, b: Rational, right: int) -> int:
    """For x in a(l) x(l+1) - b(l) x(l) = a polynomial of degree `right`."""
    plus, minus = powers(a + b), powers(a - b)
    high, low = max(plus, default=-1), max(minus, default=-1)
    if low >= high:
        return right - low
    root = (minus[low] * -2 / plus[high]).integer if 0 <= low == high - 1 else 0
    return max(right - high + 1, root if root is not None and root <= MAX_DEGREE else 0)


def _mover(term: Term) -> int | None:
    """The position of the first S or V that depends on the index."""
    for position, (kind, args, _) in enumerate(term.factors):
        if kind in ("S", *ABSTRACT) and any(INDEX in arg.names for arg in args):
            return position
    return None


def _level(factor: Factor) -> int | None:
    """Where S lies across the direction of summation; the recurrence can raise this by one."""
    if factor.kind != "S" or factor.exponent != 1 or any(INDEX in x.names for x in factor.args[2:]):
        return None
    n, k = factor.args[:2]
    levels = {(0, 1): -n.offset, (1, 0): k.offset, (1, 1): n.offset - k.offset}
    dn, dk = _slope(n) or 0, _slope(k) or 0
    return levels.get((dn, dk), levels.get((-dn, -dk)))


def _raised(term: Term, position: int) -> list[Term]:
    """The recurrence of S, solved for the entry at `position`."""
    n, k, alpha, r = term.factors[position].args
    if INDEX not in n.names:
        return push(term, position)
    others = term.factors[:position] + term.factors[position + 1 :]

    def entry(weight: Rational, row: Rational, column: Rational) -> Term:
        return Term(term.coefficient * weight, (Factor("S", (row, column, alpha, r)), *others))

    if INDEX not in k.names:
        return [entry(n.ring.constant(1), n + 1, k + 1), entry((k + 1) * alpha - n - r, n, k + 1)]
    weight = (n + r - k * alpha) ** -1
    return [entry(weight, n + 1, k), entry(-weight, n, k - 1)]


def _kin(factor: Factor) -> tuple[Rational, ...]:
    return family(factor) if factor.kind == "S" else tuple(arg - arg.offset for arg in factor.args)


def _anchor(factor: Factor) -> tuple[int, int]:
    """The offset and slope of the first argument that moves in step with the index."""
    return next(((x.offset, slope) for x in factor.args if (slope := _slope(x)) in (1, -1)), (0, 0))


def _reduce(columns: list[list[Term]], lift: int) -> Iterator[tuple[list[Term], list[Term]]]:
    """Write each column as remainder + G(l+1) - G(l), with one S or V for each family in the remainders."""
    levels: dict[tuple[Rational, ...], int] = {}
    anchors: dict[tuple[Rational, ...], int] = {}
    for term in (term for column in columns for term in column):
        if (position := _mover(term)) is not None:
            factor = term.factors[position]
            kin, offset = _kin(factor), _anchor(factor)[0]
            anchors[kin] = min(offset, anchors.get(kin, offset))
            if (level := _level(factor)) is not None:
                levels[kin] = max(level + lift, levels.get(kin, level))
    for pending in columns:
        remainder, antidifference = [], []
        for _ in range(MAX_DEGREE):
            raised = []
            for term in pending:
                tick()
                if (position := _mover(term)) is not None:
                    factor, ring = term.factors[position], term.coefficient.ring
                    offset, slope = _anchor(factor)
                    distance = (anchors.get(_kin(factor), offset) - offset) * slope
                    for s in range(min(distance, 0), max(distance, 0)):
                        moved = term.substitute(along(ring, s))
                        antidifference.append(moved if s < 0 else Term(-moved.coefficient, moved.factors))
                    term = term.substitute(along(ring, distance)) if distance else term
                    level = _level(term.factors[position])
                    if level is not None and level < levels.get(_kin(factor), level):
                        raised += _raised(term, position)
                        continue
                remainder.append(term)
            pending = combine(map(normal, raised))
            if not pending:
                break
        yield combine(map(normal, remainder + pending)), antidifference


@dataclass
class _Equation:
    """sum_i c_i right[i] = sum_j x_j left[j], as polynomials in the index. G is `unit` times sum_j x_j l^j."""

    left: list[Rational]
    right: dict[int, Rational]
    unit: Term


def _equation(factors: tuple[Factor, ...], weights: dict[int, Rational], ring: Ring) -> _Equation:
    num, den = ring.unit * 0, ring.unit
    for weight in weights.values():
        num, den = num.gcd(weight.num), den * (weight.den / den.gcd(weight.den))
    common = Term(ring.polynomial(num) / ring.polynomial(den), factors)
    right = {i: weight / common.coefficient for i, weight in weights.items()}
    quotient, moved = separated(common.substitute(along(ring, 1)).factors, ring)
    if set(moved) != set(factors):
        return _Equation([], right, common)
    # The ratio is kept in factors: multiplying out and factoring again would cost more than all the rest.
    quotient[ring.constant(1)] = 1
    for factor, exponent in common.coefficient.factors[1]:
        quotient[factor.substitute(along(ring, 1))] += exponent
        quotient[factor] -= exponent
    a, b, c = gosper_form(quotient)
    b, index = b.substitute(along(ring, -1)), ring.symbols[INDEX]
    right = {i: weight * c for i, weight in right.items()}
    degree = _degree_bound(a, b, max(int(weight.num.degrees()[0]) for weight in right.values()))
    require(degree <= 2 * MAX_DEGREE, "the summand needs a polynomial of too high a degree")
    left = [a * (index + 1) ** j - b * index**j for j in range(degree + 1)]
    return _Equation(left, right, Term(common.coefficient * b / c, factors))


class Relation:
    """`multipliers[i]` for shift i, such that each summand plus those multiples of its shifts telescopes."""

    def __init__(self, summands: list[list[Term]], shifts: list[Shift], lift: int = 0) -> None:
        self.ring = summands[0][0].coefficient.ring
        self.equations: list[list[_Equation]] = []
        self.reductions: list[list[list[Term]]] = []
        for terms in summands:
            columns = [[term.substitute(shift) for term in terms] for shift in shifts] + [terms]
            reduced = list(_reduce(columns, lift))
            classes: dict[frozenset[Factor], tuple[tuple[Factor, ...], dict[int, Rational]]] = {}
            for i, (remainder, _) in enumerate(reduced):
                for term in remainder:
                    classes.setdefault(frozenset(term.factors), (term.factors, {}))[1][i] = term.coefficient
            self.equations.append([_equation(*found, self.ring) for found in classes.values()])
            self.reductions.append([antidifference for _, antidifference in reduced])
        self.first = sum(len(equation.left) for group in self.equations for equation in group)
        solution = linear.solve(list(self._rows()), self.first + len(shifts), self.ring)
        self.exists = solution is not None
        self.solution = solution or {}
        self.multipliers = [self.solution.get(self.first + i, self.ring.constant(0)) for i in range(len(shifts))]

    def _rows(self) -> Iterator[linear.Row]:
        start = 0
        for equation in (equation for group in self.equations for equation in group):
            entries = {start + j: -x for j, x in enumerate(equation.left)}
            entries |= {self.first + i: x for i, x in equation.right.items()}
            rows: dict[int, linear.Row] = {}
            for column, polynomial in entries.items():
                for power, coefficient in powers(polynomial).items():
                    rows.setdefault(power, {})[column] = coefficient
            yield from rows.values()
            start += len(equation.left)

    def antidifferences(self) -> Iterator[list[Term]]:
        """G for each summand."""
        start, index = 0, self.ring.symbols[INDEX]
        for group, reductions in zip(self.equations, self.reductions, strict=True):
            weights = map(Term, [*self.multipliers, self.ring.constant(1)])
            terms = [normal(t.times(w)) for w, part in zip(weights, reductions, strict=True) for t in part]
            for equation in group:
                for j in range(len(equation.left)):
                    if start + j in self.solution:
                        terms.append(equation.unit.times(Term(self.solution[start + j] * index**j)))
                start += len(equation.left)
            yield combine(terms)
