"""`forecast`: what further sampling will bring, with intervals that include the uncertainty of the model."""

import bisect
import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from exactbnp.arithmetic.convert import count, describe, rational
from exactbnp.errors import InputError, LimitError
from exactbnp.forecasting import rarefied
from exactbnp.forecasting.communities import Communities
from exactbnp.forecasting.estimate import Estimate, Predictor, checked_share
from exactbnp.forecasting.inference import plausible_rates
from exactbnp.forecasting.model import RARE, RateModel
from exactbnp.forecasting.outcomes import ends, first_size, outcomes
from exactbnp.forecasting.populations import Populations
from exactbnp.forecasting.rates import Floats
from exactbnp.limits import MAX_COUNT
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.rare_counts import removed_rare_counts
from exactbnp.sample import Sample, checked_sample

MAX_INDIVIDUALS = 10**12
KIND = "Values: fitted, not certified. The forecast models the rare counts, and its intervals include its own error."
# The lower end for the total relies on the model up to this many times n, and on Chao's inequality beyond.
_HORIZON = 3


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
        removed = None if unfiltered else removed_rare_counts(sample)
        self.filtered = removed is not None
        rates, highest = plausible_rates(RateModel(sample, max(sample.counts[0][0], 2) if removed else 1))
        self._populations = Populations(sample, rates)
        self._sizes: dict[float, tuple[float, Floats]] = {}
        self.warnings = tuple(_warnings(removed, highest))

    def _estimate(self, expected: Floats, possible: Floats, level: Any, greatest: float) -> Estimate:
        level = checked_share(level, "level")
        interval = (0, greatest) if self.filtered else ends(level, expected, possible)
        return Estimate.within(float(np.median(expected)), interval, level, greatest)

    def new_species(self, m: Any, level: Any = 0.95) -> Estimate:
        """The number of new species in m more draws.

        Returns
        -------
        Estimate
            The expected number, and two ints between 0 and m that hold the number that will be found.

        Examples
        --------
        >>> import exactbnp as eb
        >>> lower, upper = eb.forecast(eb.datasets.load("cottontail")).new_species(142).interval
        >>> 10 < lower < upper < 50
        True
        """
        m = count(m, "m")
        mean, variance = self._populations.new_species(float(m))
        return self._estimate(mean, outcomes(mean, variance, float(m)), level, m).of_a_count()

    def discovery(self, m: Any = 0, k: Any = 0, level: Any = 0.95) -> Estimate:
        """The probability that draw n + m + 1 is a species seen k times by then; for k = 0, a new species.

        Returns
        -------
        Estimate
            Its interval is for the true share of those species in the population.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.datasets.load("naegleria_aerobic")).discovery(0, 0).estimate, 2)
        0.36
        """
        mean, variance = self._populations.share_drawn(count(m, "m"), count(k, "k"))
        return self._estimate(mean, outcomes(mean, variance, 1), level, 1)

    def draws_for_coverage(self, coverage: Any, level: Any = 0.95) -> Estimate:
        """The further draws after which the expected coverage reaches a target.

        Returns
        -------
        Estimate
            A whole number, which is 0 if the sample is there already, and infinite if it is past 10^30.

        Examples
        --------
        >>> import exactbnp as eb
        >>> rabbits = eb.forecast(eb.datasets.load("cottontail"))
        >>> m = rabbits.draws_for_coverage(0.9).estimate
        >>> round(rabbits.coverage(m).estimate, 2)
        0.9
        """
        checked_share(coverage, "coverage")
        unseen, populations = float(1 - rational(coverage, "coverage")), self._populations
        draws = first_size(lambda m: populations.unseen_share(m) <= unseen, len(populations.total), MAX_COUNT)
        draws = np.where(populations.unseen_share(0) <= unseen, 0, np.ceil(draws))
        return self._estimate(np.ceil(np.median(draws)), draws, level, math.inf).of_a_count()

    def total_species(self, level: Any = 0.95) -> Estimate:
        """The number of species in the population, seen or not.

        No sample can exclude many very rare species, so the upper end is often infinite. So is the estimate, if the
        rare counts show no sign of running out. The lower end is the part that the data do support.

        Examples
        --------
        >>> import exactbnp as eb
        >>> lower, upper = eb.forecast(eb.datasets.load("cottontail")).total_species().interval
        >>> 76 < lower < 135 < upper  # 135 rabbits were there
        True
        """
        unseen, level = self._populations.unseen, checked_share(level, "level")
        time = np.full(len(unseen.mass), float(_HORIZON))
        later = unseen.unseen_after(time)
        at_least = unseen.species_drawn(time) + later.total**2 / (later.times_rate().total + 1e-300)
        expected = np.maximum(unseen.species(), at_least)
        finite = np.minimum(expected, float(MAX_COUNT))
        expected[expected > finite] = math.inf
        lower = ends(level, outcomes(at_least, at_least, math.inf))[0]
        upper = ends(level, np.where(np.isfinite(expected), outcomes(finite, finite, math.inf), math.inf))[1]
        j, (lower, upper) = self.sample.j, (0, math.inf) if self.filtered else (lower, upper)
        return Estimate.within(j + float(np.median(expected)), (j + lower, j + upper), level, math.inf).of_a_count()

    def size_for_coverage(self, coverage: Any) -> float:
        """The sample size whose expected coverage is the target: below n by rarefaction, and above by the forecast.

        Returns
        -------
        float
            At least 1. Below n it is interpolated between whole sizes.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.datasets.load("cottontail")).size_for_coverage(0.5))
        66
        """
        target, n = checked_share(coverage, "coverage"), self.sample.n
        size = bisect.bisect_left(range(n), target, key=lambda size: rarefied.coverage(self.sample, size))
        if size == n:
            return n + self.draws_for_coverage(coverage).estimate
        before, after = rarefied.coverage(self.sample, size - 1), rarefied.coverage(self.sample, size)
        return max(size - (after - target) / (after - before), 1.0)

    def coverage_at(self, size: Any) -> float:
        """The expected coverage of a sample of this size: rarefied below n, and forecast from there on.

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
        return Report(rows, [KIND, *self.warnings, f"Total species: {self.total_species()}."], {"kind": self.kind})


def _warnings(removed: str | None, highest: int) -> Iterator[str]:
    if removed:
        yield f"{removed} Only they tell of unseen species, so the forecast is a guess, with no limits."
    elif not highest:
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
