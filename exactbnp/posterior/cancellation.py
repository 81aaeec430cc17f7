"""A mean or covariance whose ball holds zero. No precision shows that it is zero, and V may not be a fraction."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import is_fraction
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Value
from exactbnp.errors import LimitError, NotRationalError, UndecidedError
from exactbnp.families import family_named
from exactbnp.formulas.gibbs_sums import components_given
from exactbnp.formulas.statistic import Polynomial, SpeciesSum

if TYPE_CHECKING:
    from exactbnp.posterior.draws import Draws

# The exact test is tried if the number of terms times m (m + 100) is at most this: a few seconds.
_MAX_WORK = 10_000_000
# Where there are no fractions to fall back on, cancellation may cost so many bits, and twice those of the parameters.
_MAX_LOST_BITS = 400


class Cancellation:
    """The value of `combine` at some means: either the first alone, or the first less the product of the others."""

    def __init__(
        self, draws: "Draws", statistics: Sequence[Polynomial], combine: Callable[[list[Value]], Value]
    ) -> None:
        self.draws, self.statistics, self.combine = draws, statistics, combine
        self._first_bits: int | None = None

    def settled(self, ar: Balls, value: arb) -> arb:
        """The ball, or zero if that can be shown. It is undecided once more bits seem no help."""
        self._first_bits = self._first_bits or ar.bits
        if value.is_zero() or not value.is_finite() or not value.contains(0):
            return value
        if self._is_zero_under_every_prior:
            return arb(0)
        if ar.bits - self._first_bits >= _MAX_LOST_BITS + 2 * self._parameter_bits(ar) and self._lacks_fractions():
            raise UndecidedError(
                f"the value is within {value.abs_upper().str(1, radius=False)} of zero, after cancellation. If it is "
                "exactly zero, that cannot be shown here; if it is not, more digits will find it"
            )
        return value

    @cached_property
    def _is_zero_under_every_prior(self) -> bool:
        """Looking M draws ahead, a mean is sum_l c_l V(n + M, j + l) / V(n, j), where the c_l depend on alpha alone.

        Under M + 1 different priors of the two-parameter family these vectors V are independent. So a mean that is the
        same under them all is the same under every Gibbs prior.
        """
        with suppress(LimitError, NotRationalError):
            factors: list[set[mpq]] = [set() for _ in self.statistics[1:]]
            for means in self._exact_means():
                if as_fraction(self.combine(means)) != 0:
                    return False
                for seen, mean in zip(factors, means[1:], strict=True):
                    seen.add(as_fraction(mean))
            return not factors or min(map(len, factors)) == 1
        return False

    def _exact_means(self) -> Iterator[list[Value]]:
        draws, alpha = self.draws, self.draws.prior.alpha
        if all(total._replace(power=0) == SpeciesSum() and total.power for x in self.statistics for total in x.sums):
            draws = replace(draws, m=0)  # the population does not change with the draws
        if not is_fraction(alpha):
            raise NotRationalError("alpha is no fraction")
        expanded = draws.expanded(EXACT, self.statistics)
        wanted = {tags for terms in expanded for tags, _ in terms}
        ahead = draws.m + max((tags.power for tags in wanted), default=0)
        if len(wanted) * ahead * (ahead + 100) > _MAX_WORK:
            raise LimitError("too many terms")
        family = family_named("pitman-yor" if alpha >= 0 else "symmetric-dirichlet")
        for place in range(ahead + 1):
            yield replace(draws, prior=family.make(alpha, draws.sample.j + place)).means_of(EXACT, expanded)

    def _parameter_bits(self, ar: Balls) -> int:
        sample = self.draws.sample
        priors = [prior for _, prior in components_given(self.draws.prior, ar, sample.n, sample.j)]
        fractions = [x for prior in priors for x in prior.parameters.values() if isinstance(x, mpq)]
        return sum(x.numerator.bit_length() + x.denominator.bit_length() for x in fractions)

    def _lacks_fractions(self) -> bool:
        try:
            self.draws.prior.ratio(EXACT, self.draws.sample.n, self.draws.sample.j, 1, 1)
        except (NotRationalError, LimitError) as error:
            return isinstance(error, NotRationalError)
        return False
