"""The sums of V times S under Gnedin's model, and the law of K, at any number of draws. See docs/gnedin.md."""

from functools import cached_property

from flint import acb, arb

from exactbnp.arithmetic.ball import as_ball
from exactbnp.arithmetic.convert import is_fraction, to_ball
from exactbnp.arithmetic.long_sums import Gamma, LongSum, working_bits
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.working_precision import precision
from exactbnp.formulas.gibbs_sums import DirectSums

# The recurrence in d is run this far at a time, and so many of its values are kept.
_RUN = 1024
_MAX_KEPT = 1_000_000


class Terms:
    """t(l) = V(size, species + l) S(d, l, -1, r) for l = 0..d, where r > 0. With i = species + l,

    t(l + 1) / t(l) = (i^2 - gamma i + zeta) (d - l) / ((l + 1) (r + l) (gamma + size - i - 1)).
    """

    def __init__(self, gamma: Scalar, zeta: Scalar, size: int, species: int, d: int, r: int) -> None:
        self.gamma, self.zeta, self.species, self.d, self.r = gamma, zeta, species, d, r
        self.spare = gamma + size - species

    def denominator_factors(self, l: int) -> tuple[int, Scalar]:
        """One that rises with l, and one that falls."""
        return (l + 1) * (self.r + l), self.spare - l - 1

    def ratio(self, l: int) -> tuple[Scalar, Scalar]:
        """The numerator and denominator of t(l + 1) / t(l)."""
        i, (rising, falling) = self.species + l, self.denominator_factors(l)
        return (i * (i - self.gamma) + self.zeta) * (self.d - l), rising * falling

    def _whole_ratio(self, l: int) -> tuple[int, int]:
        scale, (top, bottom) = self.gamma.denominator * self.zeta.denominator, self.ratio(l)
        return int(top * scale), int(bottom * scale)

    def gain(self, l: int) -> Scalar:
        """The numerator less the denominator. The cubes cancel, which leaves a quadratic in l."""
        top, bottom = self.ratio(l)
        return top - bottom

    @cached_property
    def _gain_by_differences(self) -> tuple[Scalar, Scalar, Scalar]:
        first, second, third = map(self.gain, range(3))
        return first, second - first, third - 2 * second + first

    @cached_property
    def turn(self) -> int:
        """The gain is monotone up to this l, and from it on."""
        _, slope, bend = self._gain_by_differences
        return min(max(0, -int(slope // bend)), self.d) if bend else 0

    def peak(self) -> int:
        """The only l, but for the ends, at which t can have a local maximum: where the gain falls through zero."""
        start, slope, bend = self._gain_by_differences
        low, high = (0, self.turn) if bend > 0 else (self.turn, self.d)
        while low < high:
            l = (low + high) // 2
            low, high = (l + 1, high) if start + l * slope + l * (l - 1) // 2 * bend > 0 else (low, l)
        return low

    def long_sum(self, goal: int, last: int) -> LongSum:
        """The terms up to `last`."""
        centre, square = to_ball(self.species - self.gamma / 2), to_ball(self.gamma * self.gamma / 4 - self.zeta)
        roots = [acb(centre, (-square).sqrt())] if square < 0 else [centre - square.sqrt(), centre + square.sqrt()]
        gammas = [Gamma(root, 1, 1) for root in roots] + [Gamma(to_ball(self.spare), -1, 1)]
        gammas += [Gamma(arb(1), 1, -1), Gamma(arb(self.r), 1, -1), Gamma(arb(self.d + 1), -1, -1)]
        in_integers = is_fraction(self.gamma, self.zeta) and max(self._whole_ratio(0)).bit_length() < 8 * goal
        return LongSum(gammas, last, min(self.peak(), last), goal, self._whole_ratio if in_integers else None)


class GnedinSums(DirectSums):
    """Each sum is a `LongSum`, or follows from its neighbours by a recurrence."""

    def cost(self) -> float:
        return 1000 * self.goal + self.goal**3 / 8

    @cached_property
    def _parameters(self) -> tuple[Scalar, Scalar]:
        return self.prior.parameters["gamma"], self.prior.parameters["zeta"]

    @cached_property
    def bits(self) -> int:
        """The precision for all the work here."""
        largest = self.n + self.draws + sum(abs(x) for x in self._parameters)
        return working_bits(self.goal, int(largest // 1))

    def terms(self, d: int, r: int, first: int) -> Terms:
        return Terms(*self._parameters, self.n + self.draws, self.j + first, d, r)

    def first_term(self, d: int, r: int, first: int) -> arb:
        return as_ball(self.weight(first) * self.ar.rising(r, d))

    def direct_sum(self, d: int, r: Scalar, first: int, falling: int) -> arb:
        # S(d, l, -1, r) = binomial(d, l) (r + l)_{d-l}, so a falling factorial only shifts l, and so does r = 0.
        with precision(self.bits):
            ways = as_ball(self.ar.rising(d, falling, -1))
            d, r, first = d - falling, int(r) + falling, first + falling
            if r == 0 and d:
                d, r, first = d - 1, 2, first + 1
            return ways * self._in_a_run(d, r, first)

    def _alone(self, d: int, r: int, first: int) -> arb:
        return self.first_term(d, r, first) * (self.terms(d, r, first).long_sum(self.goal, d).total() if d else 1)

    @cached_property
    def _runs(self) -> dict[tuple[int, int], dict[int, arb]]:
        """Known sums by (d + r, first), and then by d."""
        return {}

    def _in_a_run(self, d: int, r: int, first: int) -> arb:
        """The old species that reach one size share d + r, and come with falling d. A second one starts a run."""
        known = self._runs.get((d + r, first), {})
        if d not in known or known[d].rel_accuracy_bits() < self.goal - 8:
            length = min(_RUN, d, self.n + self.j - r)
            is_near = any(abs(d - end) <= _RUN // 4 for end in (min(known), max(known))) if known else False
            known = self._run(d - length, d, d + r, first) if is_near and length > 2 else {}
            if d not in known or known[d].rel_accuracy_bits() < self.goal - 8:
                known[d] = self._alone(d, r, first)
            if len(self._runs) * _RUN > _MAX_KEPT * 2:
                self._runs.clear()
            self._runs[d + r, first] = known
        return known[d]

    def _run(self, low: int, high: int, total: int, first: int) -> dict[int, arb]:
        """The sums F(d) with r = total - d, by above F(d+1) = at F(d) + below F(d-1), in the way that adds."""
        gamma, zeta = map(to_ball, self._parameters)
        species, size = self.j + first, self.n + self.draws

        def coefficients(d: int) -> tuple[arb, arb, arb]:
            r = total - d
            above = gamma + (size - species - d - 1)
            at = d * (2 * species - r) + species**2 + zeta - (d + species) * gamma + (r - 1) * above
            return above, at, d * ((r - species) * (r - species + gamma) + zeta)

        upwards = coefficients((low + high) // 2)[1] > 0
        sums = {d: self._alone(d, total - d, first) for d in ((low, low + 1) if upwards else (high, high - 1))}
        for d in range(low + 1, high) if upwards else range(high - 1, low, -1):
            above, at, below = coefficients(d)
            if upwards:
                sums[d + 1] = (at * sums[d] + below * sums[d - 1]) / above
            else:
                sums[d - 1] = (above * sums[d + 1] - at * sums[d]) / below
        return sums
