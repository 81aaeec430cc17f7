"""Credible intervals for the true masses D(k), and for their sums."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeVar

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.betas import Beta, share
from exactbnp.arithmetic.certify import FEW_EXTRA_BITS, checked_digits, enclose, refine, sign
from exactbnp.arithmetic.convert import describe, to_ball
from exactbnp.arithmetic.enclosure import Enclosure, required_bits
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Scalar, Value
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import InputError
from exactbnp.formulas.gibbs_sums import components_given
from exactbnp.formulas.statistic import K, Polynomial, SpeciesSum
from exactbnp.posterior import counts, mass_search
from exactbnp.posterior.counts import Count
from exactbnp.posterior.draws import Draws
from exactbnp.posterior.mass_laws import Listed, MassLaw, Shapes, Sum, chance_all_seen, concentration, mass_law
from exactbnp.posterior.windows import likely_values
from exactbnp.progress import busy, track

if TYPE_CHECKING:
    from exactbnp.arithmetic.protocol import Number, Result, Statistic
    from exactbnp.priors.base import Prior

Answer = TypeVar("Answer")

DEFAULT_DIGITS = 10
# Past this t there is seldom anything but an atom.
_FAR = arb((1, 20))
_EXTRA_BITS = (8, 48, 200, 640)
# Nanoseconds for the law at one value of K, under a prior that has no single theta.
_LAW_COST = 3e8


@busy()
def interval(
    draws: Draws, statistic: "Statistic | Polynomial", level: "Number", kind: str, digits: int | None
) -> "tuple[Result, Result]":
    """The interval of a count, whose ends are exact whatever `digits`; or of a mass, to so many digits."""
    digits = DEFAULT_DIGITS if digits is None else checked_digits(digits)
    polynomial = draws.read(statistic)
    if not any(total.power for total in polynomial.sums):
        return Count.of(draws, statistic).interval(level, kind)
    rule = counts.interval_rule(level, kind)
    mass = _Mass.of(draws, polynomial, describe(statistic))
    if rule.shortest:
        return mass.shortest(rule.levels[0], digits)
    return mass.quantile(rule.levels[0], digits), mass.quantile(rule.levels[1], digits)


class _Part(NamedTuple):
    """Under one component of the prior, y is Beta(A + l da, B + a + l db), where l is the value of a count."""

    prior: "Prior"
    shapes: Shapes
    direction: Shapes = (0, 0)
    varying: Count | None = None


@dataclass(frozen=True)
class _Mass:
    """A statistic that is ends[0] where y = 0 and ends[1] where y = 1. y is the true mass of some species seen.

    At m = 0 their weight is `weight`. Later they are those that `total` counts, or if that is K, all that are seen.
    """

    draws: Draws
    ends: tuple[Scalar, Scalar]
    weight: Scalar = 0
    total: SpeciesSum | None = None

    @classmethod
    def of(cls, draws: Draws, statistic: Polynomial, name: str) -> "_Mass":
        sample, alpha = draws.numeric_sample("an interval"), draws.prior.alpha

        def refuse(reason: str) -> NoReturn:
            raise InputError(f"{name} has no interval here: {reason}; ask for its mean and variance")

        if statistic.symbolic:
            raise InputError("an interval needs numbers, but the statistic has symbols")
        factors = {total: statistic.terms.get(((total, 1),), 0) for total in statistic.sums}
        if len(factors) < len(statistic.random_part.terms) or any(t.power != 1 or not x for t, x in factors.items()):
            refuse("that needs one count, or a sum of masses D(k) such as 1 - D(0) or D(0) + D(1)")
        start = statistic.constant_term + sum(x for total, x in factors.items() if total.size is None)
        factors = {total: x for total, x in factors.items() if total.size is not None}
        unseen = start + sum(x for total, x in factors.items() if total.size == 0 and total.new)
        factors = {total: x for total, x in factors.items() if total.size != 0}
        if draws.m == 0:
            value = dict.fromkeys(sample.frequencies, start)
            for total, x in factors.items():
                if total.old and total.size in value:
                    value[total.size] += x
            other, *more = set(value.values()) - {unseen} or {unseen}
            if more:
                refuse("the masses in a sum must all have the same factor")
            return cls(draws, (unseen, other), sum(c * (i - alpha) for i, c in sample.counts if value[i] != unseen))
        if not factors:
            return cls(draws, (unseen, start), total=K)
        (total, x), *others = factors.items()
        if others or unseen != start:
            refuse("after further draws that needs a single mass")
        return cls(draws, (start, start + x), total=total._replace(power=0))

    def _parts(self, ar: Numeric) -> Iterator[tuple[Value, _Part]]:
        n, j, m, alpha = self.draws.sample.n, self.draws.sample.j, self.draws.m, self.draws.prior.alpha
        old = n + m - j * alpha
        for weight, prior in components_given(self.draws.prior, ar, n, j):
            count = Count(replace(self.draws, prior=prior), self.total)
            if self.total is None:
                yield weight, _Part(prior, (self.weight, old - self.weight))
            elif self.total == K:
                # Where alpha = 0, the number of new species does not change the shapes.
                yield weight, _Part(prior, (old, 0), (-alpha, alpha), count if alpha != 0 else None)
            elif concentration(prior) is None:
                raise InputError(
                    f"under {prior}, after further draws only D(0) has an interval; D(k) has one at m = 0, and at any "
                    "m under Pitman-Yor, Dirichlet and symmetric Dirichlet priors"
                )
            else:
                each = self.total.size - alpha
                yield weight, _Part(prior, (0, old), (each, -each), count)

    def _law(self, goal: int) -> MassLaw:
        ar, allowed = Balls(goal + 64), arb((1, -goal))
        with precision(ar.bits):
            parts = list(self._parts(ar))
        return Sum([(as_ball(weight), self._law_of(part, ar, allowed)) for weight, part in parts])

    def _law_of(self, part: _Part, ar: Balls, allowed: arb) -> MassLaw:
        prior, (a, b), (da, db), count = part
        n, j, m = self.draws.sample.n, self.draws.sample.j, self.draws.m
        if count is None:
            return mass_law(prior, n, j, (a, b), allowed)
        theta = concentration(prior)
        with precision(ar.bits):
            first, weights = _probabilities(count, ar, allowed)
        values = range(first, first + len(weights))
        if theta is None:
            limits.check_work(len(values) * _LAW_COST, "ask for a smaller m, or for the mean and variance")
            likely = [(l, weight) for l, weight in zip(values, weights, strict=True) if weight > allowed / len(values)]
            laws = [
                (weight, mass_law(prior, n + m, j + l, (a + l * da, 0), (allowed / weight).min(0.01).mid()))
                for l, weight in track(likely, "values of K")
            ]
            return Sum(laws)
        # Values that are impossible would have negative shapes.
        b += theta + j * prior.alpha
        if db < 0:
            values = range(first, min(values.stop, int(b // -db) + 1))
        order = 1 if da > 0 else -1
        l = values[::order][0]
        return Listed((a + l * da, b + l * db), (order * da, order * db), weights[: len(values)][::order], allowed)

    def _atom(self, end: int, ar: Numeric) -> Value:
        """The probability that y is exactly 0 or exactly 1."""
        n, j, m = self.draws.sample.n, self.draws.sample.j, self.draws.m
        chances = []
        for weight, (prior, (_, b), (da, _), count) in self._parts(ar):
            theta = concentration(prior)
            if count is None:
                chances += [weight * chance_all_seen(prior, ar, n, j)] if end and b == 0 else []
            elif not end:
                chances += [weight * count.masses(ar, [0])[0]] if self.total != K else []
            elif theta is not None:
                # The second shape falls by da for each l.
                l = (b + theta + j * prior.alpha) / da
                chances += [weight * count.masses(ar, [int(l // 1)])[0]] if l == l // 1 >= 0 else []
            elif prior.alpha < 0:
                law = count.masses(ar, range(m + 1))
                seen = (p * chance_all_seen(prior, ar, n + m, j + l) for l, p in enumerate(law) if not ar.is_zero(p))
                chances.append(weight * ar.total(seen))
        return ar.total(chances)

    def _atom_holds(self, end: int, level: mpq) -> bool:
        return sign(lambda ar: self._atom(end, ar) - ar.number(level), FEW_EXTRA_BITS) >= 0

    @cached_property
    def _laws(self) -> Callable[[int], MassLaw]:
        return cache(self._law)

    def _refined(self, search: Callable[[MassLaw, arb], Answer | None], tail: mpq, digits: int) -> Answer:
        """What a search finds, given the law and a tolerance for t. `tail` is the least probability that matters."""

        def attempt(ar: Balls) -> Answer | None:
            # Half of the extra bits allow for a flat density, and half for a statistic that is near zero.
            goal = ar.bits + int(1 / tail).bit_length() + 8
            with precision(2 * goal + 48):
                return search(self._laws(goal), arb((1, 2 - (ar.bits + required_bits(digits)) // 2)))

        return refine(attempt, required_bits(digits), extra_bits=_EXTRA_BITS)

    def _value(self, t: arb | None, digits: int) -> Enclosure | None:
        first, last = map(to_ball, self.ends)
        return None if t is None else Enclosure.from_ball(first * share(-t) + last * share(t), digits)

    def quantile(self, level: mpq, digits: int) -> Enclosure:
        """The least value of the statistic at which its distribution function reaches the level."""
        if self.ends[0] == self.ends[1]:
            return enclose(self.ends[0], digits)
        rises = self.ends[0] < self.ends[1]
        below = level if rises else 1 - level

        def search(law: MassLaw, tolerance: arb) -> Enclosure | None:
            # An atom that holds exactly the level is the answer too, since the rest of the law leaves no gap.
            for end in (0, 1) if rises else (1, 0):
                needed, near = (1 - below, 1 - law.at_most(_FAR)) if end else (below, law.at_most(-_FAR))
                if not near < to_ball(needed) and self._atom_holds(end, needed):
                    return enclose(self.ends[end], digits)
            return self._value(mass_search.quantile(law, to_ball(below), tolerance), digits)

        return self._refined(search, min(level, 1 - level), digits)

    def shortest(self, level: mpq, digits: int) -> tuple[Enclosure, Enclosure]:
        """The shortest interval, and of two such the lower."""
        low, high = sorted(self.ends)
        if low == high:
            return enclose(low, digits), enclose(low, digits)
        (_, part), *others = refine(lambda ar: list(self._parts(ar)), 0)
        if others or part.varying or (theta := concentration(part.prior)) is None:
            raise InputError(
                "a mass has an hpd interval only where its law is one Beta: at m = 0, under a Pitman-Yor, Dirichlet or "
                'symmetric Dirichlet prior; ask for kind="equal-tail"'
            )
        a, b = part.shapes[0], part.shapes[1] + theta + self.draws.sample.j * part.prior.alpha
        a, b = (a, b) if self.ends[0] == low else (b, a)
        if a == 0 or b == 0:
            return self.quantile(level, digits), self.quantile(level, digits)
        if min(a, b) <= 1:
            # The density is highest at an end: that of the smaller shape.
            inner = self.quantile(level if a <= b else 1 - level, digits)
            return (enclose(low, digits), inner) if a <= b else (inner, enclose(high, digits))
        turned = replace(self, ends=(low, high) if a <= b else (high, low))

        def search(ar: Balls) -> tuple[Enclosure, Enclosure] | None:
            goal = 2 * ar.bits + int(1 / (level * (1 - level))).bit_length()
            with precision(2 * goal):
                law = Listed((min(a, b), max(a, b)), (0, 0), [arb(1)], arb((1, -goal)))
                found = mass_search.shortest(law, Beta(*law.shapes), to_ball(level), arb((1, 6 - ar.bits)))
                first, second = (turned._value(t, digits) for t in found or (None, None))
            return None if first is None or second is None else (first, second) if a <= b else (second, first)

        return refine(search, required_bits(digits), extra_bits=_EXTRA_BITS)


def _probabilities(count: Count, ar: Balls, allowed: arb) -> tuple[int, list[arb]]:
    """The least value that is likely, and the probabilities from there on."""

    def of(values: range) -> list[arb]:
        return list(map(as_ball, count.masses(ar, values)))

    if not count.has_formula:
        return count.values().start, of(count.values())
    return likely_values(of, count.values(), float(count.draws.expect(count.polynomial, 3)), allowed)
