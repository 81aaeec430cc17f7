"""One Stirling number from its first few residues, where they fall fast. It needs no order among zeros and poles.

    k! alpha^k S(n, k, alpha, r) = sum_i (-1)^i binomial(k, i) (r - i alpha)_n

With x = r - i alpha, term i is at most binomial(k, i) Gamma(n + x) G(x), where G(x) is 2 / Gamma(x) for x >= 2, and
2 Gamma(4 - x) below: that exceeds 1 / |Gamma(x)| by the reflection formula. log G has a slope of at most
log(2 + |x - 2|) in size. So with c = max(4 - r, 0), the bound at i = t is at most

    (k / t) (max(r, c + t alpha) / (n + r - k alpha - 1))^alpha

times the one before. Over any range of t, this ratio is largest at an end.
"""

import math
from typing import TYPE_CHECKING, NamedTuple, cast

from flint import arb

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.working_precision import precision

if TYPE_CHECKING:
    from exactbnp.arithmetic.ball import Balls

_MOST_TERMS = 2**20


class Residues(NamedTuple):
    """The series for S(n, k, alpha, r)."""

    n: int
    k: int
    alpha: Scalar
    r: Scalar

    def _rising_alpha(self) -> "Residues":
        """The same number, with its poles in the order that makes alpha positive."""
        return self if self.alpha > 0 else self._replace(alpha=-self.alpha, r=self.r - self.k * self.alpha)

    def _ratio(self, first: int) -> arb:
        """A bound on how the bounds on the terms fall, from term `first` on."""
        alpha, r = to_ball(self.alpha), to_ball(self.r)
        room = self.n + r - self.k * alpha - 1
        if not room > 0:
            return arb(1)
        c = (4 - r).max(arb(0))
        near, far = (self.k * (r.max(c + t * alpha) / room) ** alpha / t for t in (first + 1, self.k))
        return near.max(far)

    def _terms(self, bits: int) -> tuple[float, float]:
        """About how many rise, and how many are needed."""
        with precision(64 + self.n.bit_length()):
            for rising in (2**power for power in range(_MOST_TERMS.bit_length())):
                if rising < self.k and (ratio := self._ratio(rising)) < 0.9:
                    return rising, min(self.k, rising + (bits + 2 * rising) / -float(ratio.log_base(2)))
        return math.inf, math.inf

    def cost(self, bits: int) -> float:
        """Nanoseconds."""
        rising, terms = self._rising_alpha()._terms(bits) if self.alpha != 0 else (math.inf, math.inf)
        return float((terms + 10) * (15_000 + (bits + 3 * rising) ** 2 / 10))

    def value(self, ar: "Balls") -> arb:
        n, k, alpha, r = series = self._rising_alpha()
        with precision(ar.bits + 2 * n.bit_length() + 3 * int(series._terms(ar.aim)[0])):
            total, binomial, largest, tolerance = arb(0), arb(1), arb(0), arb(2) ** -ar.aim
            for i in range(k + 1):
                if (ratio := series._ratio(i)) < 1:
                    x = to_ball(r - i * alpha)
                    tail = abs(binomial) * 2 * (n + x).gamma() * (4 - x.min(arb(2))).gamma() / x.max(arb(2)).gamma()
                    tail /= 1 - ratio
                    # A sum that has cancelled to nothing gains no more from further terms.
                    if tail < tolerance * abs(total) or tail < total.rad() or tail < largest * tolerance**8:
                        total += arb(0, tail.upper())
                        break
                    largest = largest.max(tail)
                total += binomial * cast(arb, ar.rising(r - i * alpha, n))
                binomial = binomial * (i - k) / (i + 1)
            return total / cast(arb, ar.rising(alpha, k, alpha))
