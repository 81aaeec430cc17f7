"""The law of the new species under NGG, at any number of draws. docs/ngg.md derives the bounds."""

from functools import cached_property

from flint import acb, arb

from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.contour.descent import Integrals, descend
from exactbnp.arithmetic.contour.stirling import Run
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.working_precision import precision
from exactbnp.posterior.law_bounds import LawBounds, Span, new_species_bounds
from exactbnp.priors.ngg_line import line_for
from exactbnp.priors.ngg_sums import SumsOnALine
from exactbnp.priors.pitman_yor import PitmanYor

# A distribution function this close to one that is known follows from it by single probabilities.
_NEIGHBOURS = 3


class NGGLaw(LawBounds):
    """The mixture over complex x of the laws under PitmanYor(alpha, alpha x), which all share one contour."""

    unimodal = True
    discovery_trend = 1

    def __init__(self, sums: SumsOnALine) -> None:
        super().__init__(sums.draws)
        self._sums, self._r = sums, sums.n - sums.j * sums.alpha
        # A second attempt costs about twenty times the first, so a few more bits than are asked for pay.
        self._goal = sums.ar.aim + 12
        self._found: dict[int, arb] = {}

    def guess(self) -> tuple[int, int]:
        return self._mean_and_spread

    @cached_property
    def _mean_and_spread(self) -> tuple[int, int]:
        sums = self._sums
        with precision(bits := 2 * self.last.bit_length() + 48):
            finer = SumsOnALine(sums.prior, Balls(bits), sums.n, sums.j, self.last)
            mean, pairs = (as_ball(finer.whole_sum(self.last, self._r, 0, falling)) for falling in (1, 2))
            return round(float(mean)), round(abs(float(pairs + mean - mean * mean)) ** 0.5)

    def _mass(self, l: int) -> arb:
        sums = self._sums
        return Run(self.last, l, l, sums.alpha, self._r).values(sums.ar.aim)[0] * as_ball(sums.weight(l))

    def _at_most(self, l: int) -> arb:
        # The law is unimodal, so no probability in a tail exceeds the first.
        here, above = self.mass(l), self.mass(l + 1)
        negligible = arb(2) ** -self._goal
        if here < above and (tail := (l + 1) * here) < negligible:
            return tail.union(0)
        if here > above and (tail := (self.last - l) * above) < negligible:
            return 1 - tail.union(0)
        for known, total in self._found.items():
            if abs(known - l) <= _NEIGHBOURS:
                between = sum(map(self.mass, range(min(known, l) + 1, max(known, l) + 1)), arb(0))
                return total + between if known < l else total - between
        self._found[l] = self._mixed(l)
        return self._found[l]

    def _ratios(self, low: int, high: int) -> Span | None:
        # Each is that of the stable law, times a factor that falls as l grows.
        sums = self._sums
        if (stable := self._stable._ratios(low, high)) is None:
            return None
        most, least = (
            as_ball(sums.weight(l + 1) / sums.weight(l)) / to_ball((sums.j + l) * sums.alpha) for l in (low, high - 1)
        )
        return Span(
            (stable.least * least).lower(), (stable.most * most).upper() if stable.most.is_finite() else stable.most
        )

    @cached_property
    def _stable(self) -> LawBounds:
        """The limit as beta falls to 0."""
        sums = self._sums
        law = new_species_bounds(PitmanYor(sums.alpha, 0), sums.ar, sums.n, sums.j, self.last)
        assert law is not None
        return law

    def _mixed(self, l: int) -> arb:
        sums, own = self._sums, self._sums.own
        # Rounding the number of species up lets many l share a line.
        widest = own._replace(species=min(1 << (sums.j + l).bit_length(), sums.j + self.last), size=sums.n + self.last)
        line = line_for(own, self._goal, widest)

        def read(integrals: Integrals) -> tuple[arb]:
            alpha = to_ball(sums.alpha)
            shares = [integrals.share_up_to(alpha * (x + sums.j)) for x in line.nodes]
            at_pole = integrals.shares(sums.alpha * sums.j)[0]
            # With 1 added, the relative accuracy that `descend` asks for is an absolute one.
            return (1 + line.mixture(acb(at_pole), shares),)

        [(total,)] = descend(sums.alpha, self._r, self.last, range(l, l + 1), self._goal - 4, read)
        return total - 1
