"""Where the rational solutions of a first-order difference equation or system can lie.

For one equation this is Gosper's form (Petkovsek, Wilf and Zeilberger, A = B, chapter 5). For a system it is Abramov's
bound on denominators.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import prod

from flint import fmpq

from exactbnp.proof.kernel.budget import require
from exactbnp.proof.kernel.rational import INDEX, Rational, Ring

MAX_DEGREE = 80

# The new value of each name that moves.
Shift = Mapping[str, Rational]


def along(ring: Ring, distance: int) -> Shift:
    return {INDEX: ring.symbols[INDEX] + distance}


def slope(value: Rational) -> Rational:
    """What one step of the index adds."""
    return value.substitute(along(value.ring, 1)) - value


def product(factors: Iterable[Rational], ring: Ring) -> Rational:
    return prod(factors, start=ring.constant(1))


def powers(polynomial: Rational) -> dict[int, Rational]:
    """The coefficient of each power of the index."""
    return {key[0]: value for key, value in polynomial.coefficients([INDEX]).items()}


def degree(value: Rational) -> int:
    return int(value.num.degrees()[0]) - int(value.den.degrees()[0])


def distance(first: Rational, second: Rational) -> int | None:
    """h with first(l) = second(l + h), for irreducible polynomials."""
    if first.num.degrees() != second.num.degrees():
        return None
    if first.num.total_degree() == 1:
        gap, step = (first - second).integer, slope(first).integer
        return gap // step if gap is not None and step and gap % step == 0 else None
    a, b, zero = powers(first), powers(second), first * 0
    top = max(a)
    h = ((a.get(top - 1, zero) - b.get(top - 1, zero)) / (a[top] * top)).integer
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
        if INDEX in p.names and (h := distance(p, q)) is not None and h > 0
    ]
    one, moved = ring.constant(1), []
    for h, i, j in sorted(pairs):
        if above[i] != one and below[j] != one:
            require(h <= MAX_DEGREE, "the summand needs a polynomial of too high a degree")
            moved += [below[j].substitute(along(ring, s)) for s in range(h)]
            above[i] = below[j] = one
    return product(above, ring) * ring.constant(constant), product(below, ring), product(moved, ring)


def degree_bound(a: Rational, b: Rational, right: int) -> int:
    """For x in a(l) x(l+1) - b(l) x(l) = a polynomial of degree `right`."""
    plus, minus = powers(a + b), powers(a - b)
    high, low = max(plus, default=-1), max(minus, default=-1)
    if low >= high:
        return right - low
    root = (minus[low] * -2 / plus[high]).integer if 0 <= low == high - 1 else 0
    return max(right - high + 1, root if root is not None and root <= MAX_DEGREE else 0)


def common_denominator(values: Iterable[Rational]) -> Counter[Rational]:
    """The irreducible factors of the least one that hold the index."""
    least = Counter[Rational]()
    for value in values:
        if not value.den.is_one():
            least |= {p: e for p, e in value.ring.polynomial(value.den).factors[1] if INDEX in p.names}
    return least


def universal_denominator(first: Counter[Rational], last: Counter[Rational]) -> Counter[Rational]:
    """For a g whose poles p(l + h), for each p, have their least h in `first` and their greatest in `last`."""
    bound = Counter[Rational]()
    for p in first:
        starts = {h: e for q, e in first.items() if (h := distance(q, p)) is not None}
        ends = {h: e for q, e in last.items() if (h := distance(q, p)) is not None}
        for h in range(min(max(ends, default=-1), MAX_DEGREE) + 1):
            most = min(sum(e for t, e in starts.items() if t <= h), sum(e for t, e in ends.items() if t >= h))
            bound[p.substitute(along(p.ring, h))] = most
    return +bound
