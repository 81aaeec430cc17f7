"""The posterior law of N as a sum of terms: its quantiles, mean and probabilities, certified or in floats."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.certify import enclose, escalate, refine
from exactbnp.arithmetic.enclosure import Enclosure, precision, required_bits
from exactbnp.limits import check_work
from exactbnp.population.summed.summation import BlockSums, PosteriorTerms, SizeBlock, plan
from exactbnp.population.summed.terms import HORIZON, PriorTerms, SizeLikelihood, likelihood_modes
from exactbnp.population.summed.vectors import BALLS, FLOATS, Array, Entry
from exactbnp.sample import Sample

Answer = TypeVar("Answer")

# Digits of the sums beyond those needed: the first try, and the retries when a quantile is too close to call.
_EXTRA_DIGITS = (5, 11, 25)
_NANOSECONDS_A_TERM = 20_000
TIE_NOTE = "A quantile is too near a tie between two neighbours to call; the interval is rounded outwards."


@dataclass(frozen=True)
class CertifiedTotals:
    """Balls that contain the sum of the terms, and of N times the terms. `error` bounds that of the partial sums."""

    sums: BlockSums
    error: Entry
    total: arb
    first_moment: arb

    def share(self, partial_sum: Entry) -> arb:
        return widened(partial_sum, self.error) / self.total

    def quantile_bracket(self, probability: mpq) -> tuple[int, int]:
        """Bounds on the least N whose distribution function reaches `probability`. Balls compare as "certainly"."""
        bar, least_size = BALLS.number(probability), self.sums.least_size
        return least_size(lambda part: not self.share(part) < bar), least_size(lambda part: self.share(part) >= bar)


@dataclass(frozen=True)
class CertifiedSummary:
    quantiles: list[int]
    mean: Enclosure | None
    notes: tuple[str, ...]


class SummedLaw(ABC):
    """A family says where its sum may stop, and what the sum to infinity is."""

    def __init__(
        self, sample: Sample, shapes: Sequence[mpq], prior: PriorTerms, largest: int | None, with_mean: bool
    ) -> None:
        self._sample, self._shapes, self.largest, self._with_mean = sample, shapes, largest, with_mean
        self._totals: dict[int, Enclosure] = {}
        likelihood = SizeLikelihood(FLOATS, sample, shapes)
        self._guide = PosteriorTerms(likelihood, prior, likelihood_modes(likelihood, largest or HORIZON), 0.0, 0)

    @abstractmethod
    def scale(self) -> tuple[float, float]:
        """Roughly, the log of the sum of all terms, and a typical N."""

    @abstractmethod
    def log_total(self) -> float:
        """The log of the sum of all terms, to about three digits."""

    @abstractmethod
    def last(self, guide: PosteriorTerms, tolerance: float, typical: float) -> int: ...

    @abstractmethod
    def completed(self, totals: CertifiedTotals) -> CertifiedTotals:
        """In balls: the totals with all that lies beyond the last N of their sums."""

    def _guided(self, digits: int) -> tuple[PosteriorTerms, list[SizeBlock]]:
        log_scale, typical = self.scale()
        tolerance = 10.0**-digits
        nodes = 4 + math.ceil(math.log(len(self._shapes) / tolerance) / 1.5)
        guide = replace(self._guide, log_scale=log_scale, nodes=nodes)
        last = self.largest or self.last(guide, tolerance, typical)
        return guide, plan(guide, last, tolerance, typical if self._with_mean else math.inf)

    def in_floats(self, digits: int) -> BlockSums:
        return BlockSums(*self._guided(digits))

    def _certified(self, digits: int, attempt: Callable[[CertifiedTotals, bool], Answer | None]) -> Answer:
        def in_balls(extra: int) -> Answer | None:
            guide, blocks = self._guided(digits + extra)
            evaluated = sum(len(block.kept) * min(guide.nodes, block.high - block.low + 1) for block in blocks)
            check_work(evaluated * _NANOSECONDS_A_TERM, "give alpha or a lower max_species, or use certify=False")
            # Log gammas as large as the last N cancel, and so do the coefficients of the interpolants.
            size = (blocks[-1].high + self._sample.n) * (1 + max(self._shapes))
            with precision(4 * (digits + extra) + 2 * guide.nodes + int(size).bit_length() + 20):
                terms = replace(guide, likelihood=SizeLikelihood(BALLS, self._sample, self._shapes))
                sums = BlockSums(terms, blocks)
                of_mass, of_moment = sums.errors()
                totals = CertifiedTotals(
                    sums, of_mass, widened(sums.total, of_mass), widened(sums.first_moment, of_moment)
                )
                return attempt(self.completed(totals), extra == _EXTRA_DIGITS[-1])

        return escalate(in_balls, _EXTRA_DIGITS, unit="digits", what="the sum over N")

    def summary(self, probabilities: Sequence[mpq], digits: int) -> CertifiedSummary:
        """The lower limit, the median and the upper limit, at these probabilities, and the mean."""

        def attempt(totals: CertifiedTotals, final: bool) -> CertifiedSummary | None:
            lower, median, upper = brackets = [totals.quantile_bracket(p) for p in probabilities]
            mean = Enclosure.from_ball(totals.first_moment / totals.total, digits) if self._with_mean else None
            doubt = max(high - low for low, high in brackets)
            reached = totals.share(totals.sums.total) >= BALLS.number(probabilities[-1])
            if (self._with_mean and mean is None) or doubt > (1 if final else 0) or not reached:
                return None
            return CertifiedSummary([lower[0], median[0], upper[1]], mean, (TIE_NOTE,) if doubt else ())

        # A step of the distribution function is about one over the posterior's width.
        resolving = 2 + round(math.log10(self.scale()[1]))
        return self._certified(max(resolving, digits + 1 if self._with_mean else 0), attempt)

    def probability(self, size: int, digits: int) -> Enclosure:
        if not self._sample.j <= size <= (self.largest or size):
            return enclose(0, digits)
        if digits not in self._totals:
            self._totals[digits] = self._certified(
                digits + 2, lambda totals, _: Enclosure.from_ball(totals.total, digits + 1)
            )

        def attempt(_: object) -> Enclosure | None:
            terms = replace(
                self._guide, likelihood=SizeLikelihood(BALLS, self._sample, self._shapes), log_scale=self.scale()[0]
            )
            term = terms.at(np.arange(len(self._shapes)), BALLS.array([size]))[0]
            return Enclosure.from_ball(term / self._totals[digits].ball(), digits)

        return refine(attempt, required_bits(digits))

    def curve(self, sizes: list[int]) -> Array:
        """P(N = size) in floats, for sizes that are possible."""
        return replace(self._guide, log_scale=self.log_total()).at(np.arange(len(self._shapes)), FLOATS.array(sizes))


def widened(value: Entry, error: Entry) -> arb:
    return arb(value) + arb(0, arb(error).abs_upper())
