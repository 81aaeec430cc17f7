"""`forecast`: what further sampling will bring, with intervals that include the uncertainty of the model."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from exactbnp.arithmetic.convert import count, describe, rational
from exactbnp.errors import InputError, LimitError
from exactbnp.forecasting import rarefied
from exactbnp.forecasting.answers import Answers
from exactbnp.forecasting.communities import Communities
from exactbnp.forecasting.estimate import Estimate, checked_share
from exactbnp.forecasting.inference import plausible_rates
from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.model import RARE, RateModel
from exactbnp.forecasting.outcomes import ends, first_size, outcomes
from exactbnp.forecasting.populations import RatePopulations
from exactbnp.forecasting.predictor import MAX_INDIVIDUALS, Predictor, filter_warning
from exactbnp.limits import MAX_COUNT
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.rare_counts import removed_rare_counts
from exactbnp.sample import Sample, checked_sample

KIND = "Values: fitted, not certified. The forecast models the rare counts, and its intervals include its own error."


def forecast(sample: Sample, *, unfiltered: bool = False) -> "Forecast":
    """Forecast what further sampling will bring, without choosing a prior.

    A flexible model of the species' rates is fitted to the counts up to 40. It holds power laws, log-normal
    populations and equal rates, so it can saturate. The same sample always gives the same forecast.

    Parameters
    ----------
    sample : Sample
    unfiltered : bool
        Take the table as complete, even if its rare counts seem to have been removed.

    Returns
    -------
    Forecast
        Its results are fitted: floating-point estimates with intervals, and not certified.

    Raises
    ------
    InputError
        If `sample` is not a Sample, or has more than 10^12 individuals.

    Examples
    --------
    >>> import exactbnp as eb
    >>> new = eb.forecast(eb.datasets.load("tomato_flower")).new_species(2586)
    >>> round(new.estimate, -2), new.interval[0] < new.estimate < new.interval[1]
    (1200.0, True)
    """
    return Forecast(sample, unfiltered=unfiltered)


class Forecast(Predictor, ShownAsReport):
    """What further sampling will bring. `forecast(sample)` makes one.

    A result is an `Estimate`: the median over 400 plausible populations, and an equal-tail interval of probability
    `level`. A bad argument raises `InputError`.

    Attributes
    ----------
    sample : Sample
    warnings : tuple of str
        Why the data cannot support a forecast, if they cannot.
    filtered : bool
        Whether the rare counts seem to have been removed. The intervals beyond the sample then exclude nothing.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.forecast(eb.Sample.from_frequencies({2: 60, 3: 35, 4: 20, 90: 3})).new_species(500).interval
    (0, 500)
    """

    kind: ClassVar[str] = "fitted"

    def __init__(self, sample: Sample, *, unfiltered: bool = False) -> None:
        self.sample = checked_sample(sample)
        if sample.n > MAX_INDIVIDUALS:
            raise LimitError(f"n = {sample.n:,} is past the forecast's limit of {MAX_INDIVIDUALS:.0e} individuals")
        self._removed = removed = None if unfiltered else removed_rare_counts(sample)
        rates, highest = plausible_rates(RateModel(sample, max(sample.counts[0][0], 2) if removed else 1))
        self._populations = RatePopulations(sample, rates)
        self._sizes: dict[float, tuple[float, Floats]] = {}
        self.warnings = tuple(filter_warning(removed) or _misfit_warning(highest))

    @property
    def _answers(self) -> Answers:
        return Answers(self._populations)

    def size_for_coverage(self, coverage: Any) -> float:
        """The sample size whose expected coverage is the target: below n by rarefaction, and above by the forecast.

        Parameters
        ----------
        coverage : number
            The target, strictly between 0 and 1.

        Returns
        -------
        float
            At least 1. Below n it is interpolated between whole sizes.

        Raises
        ------
        InputError
            If the target is not strictly between 0 and 1.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.datasets.load("cottontail")).size_for_coverage(0.5))
        66
        """
        size = rarefied.size_for_coverage(self.sample, checked_share(coverage, "coverage"))
        return self.sample.n + self.draws_for_coverage(coverage).estimate if size is None else size

    def coverage_at(self, size: Any) -> float:
        """The expected coverage of a sample of this size: rarefied below n, and forecast from there on.

        Parameters
        ----------
        size : number
            All individuals, the n seen included.

        Returns
        -------
        float
            Not certified. Between whole sizes it is interpolated.

        Raises
        ------
        InputError
            If the size is not between 1 and 10^30.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.Sample.from_abundances([2, 2])).coverage_at(1), 4)
        0.3333
        """
        size, n = _checked_size(size), self.sample.n
        if size <= n - 1:
            return _between_sizes(lambda size: rarefied.coverage(self.sample, size), size)
        return float(1 - np.median(self._populations.unseen_share(max(size - n, 0))))

    def hill_number(self, q: Any, size: Any = None, level: Any = 0.95, *, coverage: Any = None) -> Estimate:
        """The effective number of species in a sample of the site, of a given size or coverage.

        Parameters
        ----------
        q : {0, 1, 2}
            The order: 0 for richness, 1 for the exponential of Shannon's entropy, 2 for the inverse of Simpson's index.
        size : number, optional
            All individuals, the n seen included. By default it is n.
        level : number
        coverage : number, optional
            In place of a size.

        Returns
        -------
        Estimate
            Up to n the value is exact rarefaction, in floating point, and beyond n the forecast continues it. The
            interval is for the value that is expected of a new sample, so it has a width at n too.

        Raises
        ------
        InputError
            If q is not 0, 1 or 2, or both a size and a coverage are given.
        LimitError
            If the coverage needs over 10^30 draws.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.Sample.from_abundances([6, 3, 1])).hill_number(0, 2).estimate, 10)
        1.6
        """
        if (q := count(q, "q")) > 2:
            raise InputError(f"q = {q} must be 0 (richness), 1 (Shannon) or 2 (Simpson)")
        if size is not None and coverage is not None:
            raise InputError("give a size or a coverage, not both")
        level, n, communities = checked_share(level, "level"), self.sample.n, self._communities
        if coverage is None:
            size = n if size is None else _checked_size(size)
            sizes = np.array([float(size)])
        else:
            size, sizes = self._sizes_for(coverage)
        value, possible = self._hill_value(q, size), communities.hill_number(q, sizes)
        # The value is the sample's own and not the communities' median, so their spread is taken about both.
        shifted = possible * value / np.median(possible)
        # Where the rates are equal, the communities agree but the value still has the noise of a chi-square.
        noise = q * value * math.sqrt(max(1 / value - 1 / size, 0) * max(1 - 1 / value, 0) / 2) / n
        lower, upper = ends(
            level, possible, shifted, outcomes(np.full(16, value), np.full(16, (noise * value) ** 2), math.inf)
        )
        upper = math.inf if upper > MAX_COUNT / 2 else upper
        greatest = size if coverage is None else math.inf
        if self.filtered and (size > n or coverage is not None):
            lower, upper = 1, greatest
        return Estimate.within(value, (max(lower, 1), upper), level, greatest)

    @cached_property
    def _communities(self) -> Communities:
        return Communities(self._populations)

    def _sizes_for(self, coverage: Any) -> tuple[float, Floats]:
        """The size that is estimated to have a coverage, and the size that has it in each community."""
        target, communities = checked_share(coverage, "coverage"), self._communities
        if target not in self._sizes:
            if math.isinf(size := self.size_for_coverage(coverage)):
                raise LimitError(f"a coverage of {describe(coverage)} needs over {MAX_COUNT:.0e} draws; ask for less")
            sizes = first_size(lambda size: communities.coverage(size) >= target, len(communities.share), MAX_COUNT)
            self._sizes[target] = size, np.clip(sizes, 1, float(MAX_COUNT))
        return self._sizes[target]

    def _hill_value(self, q: int, size: float) -> float:
        n = self.sample.n
        if size <= n:
            return _between_sizes(lambda size: rarefied.hill_number(self.sample, q, size), size)
        if q == 0:
            return self.sample.j + float(np.median(self._populations.new_species(size - n)[0]))
        growth = np.median(self._communities.hill_number(q, size) / self._communities.hill_number(q, n))
        # Hill numbers fall with their order.
        return min(rarefied.hill_number(self.sample, q, n) * max(float(growth), 1), self._hill_value(q - 1, size))

    def report(self) -> Report:
        """The new species and the coverage at m = n and 10 n.

        Returns
        -------
        Report
            Of fitted values.

        Examples
        --------
        >>> import exactbnp as eb
        >>> [row["m"] for row in eb.forecast(eb.datasets.load("cottontail")).report().rows]
        [142, 1420]
        """
        rows = [
            {"m": m, **self.new_species(m).cells("new_species"), **self.coverage(m).cells("coverage", "coverage_")}
            for m in (self.sample.n, 10 * self.sample.n)
        ]
        return Report(
            rows, [KIND, *self.warnings, f"Species in the population: {self.total_species()}."], {"kind": self.kind}
        )


def _misfit_warning(highest: int) -> Iterator[str]:
    if not highest:
        yield "The rare counts are too regular for independent draws from any population, so do not trust the forecast."
    elif highest < RARE:
        yield (
            f"The forecast uses only the counts up to {highest}, since the rest fit no population that it knows. "
            "The histogram may be cut off or capped, or its draws not independent."
        )


def _checked_size(size: Any) -> float:
    if not 1 <= (value := rational(size, "size")) <= MAX_COUNT:
        raise InputError(f"size = {describe(size)} must be between 1 and {MAX_COUNT:.0e}")
    return float(value)


def _between_sizes(at: Callable[[int], float], size: float) -> float:
    whole, part = divmod(size, 1)
    return (1 - part) * at(int(whole)) + part * at(int(whole) + 1) if part else at(int(whole))
