"""The questions that a forecast and a fitted prior both answer."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from exactbnp.arithmetic.convert import choice, count, rational, sizes_of
from exactbnp.errors import LimitError
from exactbnp.forecasting.estimate import Estimate, checked_share
from exactbnp.sample import Sample

if TYPE_CHECKING:
    from exactbnp.forecasting.answers import Answers, Spread

# Past this many individuals, in a sample or of one species, doubles lose the digits that are printed.
MAX_INDIVIDUALS = 10**12


def filter_warning(removed: str | None) -> list[str]:
    return (
        [f"{removed} Only they tell of unseen species, so a prediction is a guess, with no limits."] if removed else []
    )


class Predictor(ABC):
    """Each answer is an Estimate: the median over equally plausible populations, with an equal-tail interval."""

    sample: Sample
    # The sentence that says so, if the rare counts seem to have been removed.
    _removed: str | None

    @property
    def filtered(self) -> bool:
        """Whether the rare counts seem to have been removed, so that no prediction's interval excludes anything."""
        return self._removed is not None

    @property
    @abstractmethod
    def _answers(self) -> "Answers": ...

    def _estimate(self, spread: "Spread", level: Any, greatest: float, kind: str = "equal-tail") -> Estimate:
        level = checked_share(level, "level")
        interval = (0, greatest) if self.filtered else spread.interval(level, kind)
        return Estimate.within(spread.median, interval, level, greatest)

    def new_species(self, m: Any, level: Any = 0.95, kind: str = "equal-tail") -> Estimate:
        """The number of new species in m more draws.

        Parameters
        ----------
        m : int
            The further draws.
        level : number
            The probability of the interval.
        kind : {"equal-tail", "hpd"}
            With "hpd" the interval is the shortest.

        Returns
        -------
        Estimate
            Fitted: the expected number, and two ints between 0 and m that hold the number that will be found.

        Raises
        ------
        InputError
            If m is not a whole number, or the level is not strictly between 0 and 1.

        Examples
        --------
        >>> import exactbnp as eb
        >>> lower, upper = eb.forecast(eb.datasets.load("cottontail")).new_species(142).interval
        >>> 10 < lower < upper < 50
        True
        """
        m, kind = count(m, "m"), choice(kind, "kind", ("equal-tail", "hpd"))
        return self._estimate(self._answers.new_species(m), level, m, kind).of_a_count()

    def discovery(self, m: Any = 0, k: Any = 0, level: Any = 0.95, *, part: str = "all") -> Estimate:
        """The probability that draw n + m + 1 is a species seen k times by then.

        Parameters
        ----------
        m : int
            The further draws.
        k : int
            The frequency; 0 is a new species.
        level : number
            The probability of the interval.
        part : {"all", "old", "new"}
            Count all species, or only those that are, or are not, in the sample.

        Returns
        -------
        Estimate
            Fitted. Its interval is for the true share of those species in the population.

        Raises
        ------
        InputError
            If m is not a whole number, or the level is not strictly between 0 and 1.
        LimitError
            If k is past 10^12.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.datasets.load("naegleria_aerobic")).discovery(0, 0).estimate, 2)
        0.36
        """
        return self.discoveries(m, [k], level, part=part)[0]

    def discoveries(self, m: Any, ks: Iterable[Any], level: Any = 0.95, *, part: str = "all") -> list[Estimate]:
        """`discovery(m, k)` for each k, which is much quicker than one at a time.

        Parameters
        ----------
        m : int
        ks : iterable of int
        level : number
        part : {"all", "old", "new"}

        Returns
        -------
        list of Estimate
            Fitted, not certified.

        Raises
        ------
        LimitError
            If a k is past 10^12.

        Examples
        --------
        >>> import exactbnp as eb
        >>> rabbits = eb.forecast(eb.datasets.load("cottontail"))
        >>> [round(each.estimate, 1) for each in rabbits.discoveries(0, range(2))]
        [0.3, 0.2]
        """
        part, wanted = choice(part, "part", ("all", "old", "new")), [count(k, "k") for k in sizes_of(ks, "k")]
        if (k := max(wanted, default=0)) > MAX_INDIVIDUALS:
            raise LimitError(f"k = {k:,} is past the limit of {MAX_INDIVIDUALS:.0e} for a fitted probability")
        return [self._estimate(each, level, 1) for each in self._answers.shares_drawn(count(m, "m"), wanted, part)]

    def coverage(self, m: Any = 0, level: Any = 0.95) -> Estimate:
        """The share of the population whose species have been seen after m more draws: 1 - discovery(m, 0).

        Parameters
        ----------
        m : int
            The further draws.
        level : number
            The probability of the interval.

        Returns
        -------
        Estimate
            Fitted. Its interval is for the true share.

        Raises
        ------
        InputError
            If m is not a whole number, or the level is not strictly between 0 and 1.

        Examples
        --------
        >>> import exactbnp as eb
        >>> round(eb.forecast(eb.datasets.load("naegleria_aerobic")).coverage().estimate, 2)
        0.64
        """
        return self.discovery(m, 0, level).complement()

    def draws_for_coverage(self, coverage: Any, level: Any = 0.95) -> Estimate:
        """The further draws after which the expected coverage reaches a target.

        Parameters
        ----------
        coverage : number
            The target, strictly between 0 and 1.
        level : number
            The probability of the interval.

        Returns
        -------
        Estimate
            Fitted: a whole number, which is 0 if the sample is there already, and infinite if it is past 10^30.

        Raises
        ------
        InputError
            If the target or the level is not strictly between 0 and 1.

        Examples
        --------
        >>> import exactbnp as eb
        >>> rabbits = eb.forecast(eb.datasets.load("cottontail"))
        >>> m = rabbits.draws_for_coverage(0.9).estimate
        >>> round(rabbits.coverage(m).estimate, 2)
        0.9
        """
        checked_share(coverage, "coverage")
        draws = self._estimate(self._answers.draws_until(float(1 - rational(coverage, "coverage"))), level, math.inf)
        whole = draws.holding(float(math.ceil(draws.estimate))) if math.isfinite(draws.estimate) else draws
        return whole.of_a_count()

    def total_species(self, m: Any = None, level: Any = 0.95) -> Estimate:
        """The species seen after m more draws; or without m, those of the whole population.

        No sample can exclude many very rare species, so the population's upper end is often infinite. So is its
        estimate, if the rare counts show no sign of running out. The lower end is the part that the data support.

        Parameters
        ----------
        m : int, optional
            The further draws.
        level : number
            The probability of the interval.

        Returns
        -------
        Estimate
            Fitted. It counts the j species of the sample too.

        Raises
        ------
        InputError
            If m is not a whole number, or the level is not strictly between 0 and 1.

        Examples
        --------
        >>> import exactbnp as eb
        >>> lower, upper = eb.forecast(eb.datasets.load("cottontail")).total_species().interval
        >>> 76 < lower < 135 < upper  # 135 rabbits were there
        True
        """
        j = self.sample.j
        if m is not None:
            new = self.new_species(m, level)
            return Estimate(j + new.estimate, (j + new.interval[0], j + new.interval[1]), new.level, j + count(m, "m"))
        unseen, at_least = (self._estimate(spread, level, math.inf) for spread in self._answers.unseen_species())
        interval = j + at_least.interval[0], j + unseen.interval[1]
        return Estimate(j + unseen.estimate, interval, unseen.level).of_a_count()
