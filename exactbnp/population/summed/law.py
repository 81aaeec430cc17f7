"""The posterior law of N as a sum of terms: its quantiles, mean and probabilities, certified or in floats."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.certify import enclose, refine
from exactbnp.arithmetic.enclosure import Enclosure, precision, required_bits
from exactbnp.errors import UndecidedError
from exactbnp.limits import check_work
from exactbnp.population.summed.summation import Sums, Terms, plan
from exactbnp.population.summed.terms import HORIZON, Likelihood, PriorTerms, likelihood_modes
from exactbnp.population.summed.vectors import BALLS, FLOATS, Array
from exactbnp.sample import Sample

Answer = TypeVar("Answer")

# Digits of the sums beyond those needed: the first try, and the retries when a quantile is too close to call.
_EXTRA_DIGITS = (5, 11, 25)
_NANOSECONDS_A_TERM = 20_000
TIE_NOTE = "A quantile is too near a tie between two neighbours to call; the interval is rounded outwards."


@dataclass(frozen=True)
class Totals:
    """Sums of the terms up to `last`, in floats or in balls that contain the true values."""

    terms: Terms
    last: int
    up_to: Callable[[int], Array]
    total: Array
    first_moment: Array

    def least_size(self, holds: Callable[[Array], bool]) -> int:
        """By bisection, an N whose distribution function satisfies `holds` while that of N - 1 does not."""
        low, high = self.terms.likelihood.j - 1, self.last
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if holds(self.up_to(middle) / self.total) else (middle, high)
        return high

    def quantile_bracket(self, probability: mpq) -> tuple[int, int]:
        """Bounds on the least N whose distribution function reaches `probability`. Balls compare as "certainly"."""
        bar = self.terms.likelihood.ar.number(probability)
        return self.least_size(lambda share: not share < bar), self.least_size(lambda share: share >= bar)


@dataclass(frozen=True)
class Summary:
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
        likelihood = Likelihood(FLOATS, sample, shapes)
        self._guide = Terms(likelihood, prior, likelihood_modes(likelihood, largest or HORIZON), 0.0, 0)

    @abstractmethod
    def scale(self) -> tuple[float, float]:
        """Roughly, the log of the sum of all terms, and a typical N."""

    @abstractmethod
    def log_total(self) -> float:
        """The log of the sum of all terms, to about three digits."""

    @abstractmethod
    def last(self, guide: Terms, tolerance: float, typical: float) -> int: ...

    @abstractmethod
    def completed(self, totals: Totals) -> Totals:
        """In balls: the totals with all that lies beyond `last`."""

    def _guided(self, digits: int) -> tuple[Terms, int, list[Array]]:
        log_scale, typical = self.scale()
        tolerance = 10.0**-digits
        nodes = 4 + math.ceil(math.log(len(self._shapes) / tolerance) / 1.5)
        guide = replace(self._guide, log_scale=log_scale, nodes=nodes)
        last = self.largest or self.last(guide, tolerance, typical)
        return guide, last, plan(guide, last, tolerance, typical if self._with_mean else math.inf)

    def in_floats(self, digits: int) -> Totals:
        guide, last, blocks = self._guided(digits)
        sums = Sums(guide, blocks)
        return Totals(guide, last, sums.up_to, sums.total, sums.first_moment)

    def _certified(self, digits: int, attempt: Callable[[Totals, bool], Answer | None]) -> Answer:
        for extra in _EXTRA_DIGITS:
            guide, last, blocks = self._guided(digits + extra)
            evaluated = sum(len(block.kept) * min(guide.nodes, block.high - block.low + 1) for block in blocks)
            check_work(evaluated * _NANOSECONDS_A_TERM, "give alpha or a lower max_species, or use certify=False")
            # Log gammas as large as `last` cancel, and so do the coefficients of the interpolants.
            size = (last + self._sample.n) * (1 + max(self._shapes))
            with precision(4 * (digits + extra) + 2 * guide.nodes + int(size).bit_length() + 20):
                terms = replace(guide, likelihood=Likelihood(BALLS, self._sample, self._shapes))
                answer = attempt(
                    self.completed(_enclosed(terms, last, Sums(terms, blocks))), extra == _EXTRA_DIGITS[-1]
                )
            if answer is not None:
                return answer
        raise UndecidedError(f"the sum over N is still not certain with {_EXTRA_DIGITS[-1]} extra digits, the cap")

    def summary(self, probabilities: Sequence[mpq], digits: int) -> Summary:
        """The lower limit, the median and the upper limit, at these probabilities, and the mean."""

        def attempt(totals: Totals, final: bool) -> Summary | None:
            lower, median, upper = brackets = [totals.quantile_bracket(p) for p in probabilities]
            mean = Enclosure.from_ball(totals.first_moment / totals.total, digits) if self._with_mean else None
            doubt = max(high - low for low, high in brackets)
            reached = totals.up_to(totals.last) / totals.total >= BALLS.number(probabilities[-1])
            if (self._with_mean and mean is None) or doubt > final or not reached:
                return None
            return Summary([lower[0], median[0], upper[1]], mean, (TIE_NOTE,) if doubt else ())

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
                self._guide, likelihood=Likelihood(BALLS, self._sample, self._shapes), log_scale=self.scale()[0]
            )
            term = terms.at(np.arange(len(self._shapes)), BALLS.array([size]))[0]
            return Enclosure.from_ball(term / self._totals[digits].ball(), digits)

        return refine(attempt, required_bits(digits))

    def curve(self, sizes: list[int]) -> Array:
        """P(N = size) in floats, for sizes that are possible."""
        return replace(self._guide, log_scale=self.log_total()).at(np.arange(len(self._shapes)), FLOATS.array(sizes))


def widened(value: arb, error: arb) -> arb:
    return value + arb(0, error.abs_upper())


def _enclosed(terms: Terms, last: int, sums: Sums) -> Totals:
    of_mass, of_moment = sums.errors()
    return Totals(
        terms,
        last,
        lambda size: widened(sums.up_to(size), of_mass),
        widened(sums.total, of_mass),
        widened(sums.first_moment, of_moment),
    )
