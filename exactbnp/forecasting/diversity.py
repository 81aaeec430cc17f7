"""`diversity`: the Hill numbers of several sites, at equal size or equal coverage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from exactbnp.arithmetic.convert import count, one_or_more
from exactbnp.errors import InputError
from exactbnp.forecasting.estimate import Estimate, checked_share, rounded
from exactbnp.forecasting.forecast import Forecast
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.progress import track
from exactbnp.sample import Sample, checked_sample

ORDERS = ("richness", "shannon", "simpson")


@dataclass(frozen=True)
class SiteDiversity:
    """The Hill numbers of one site at one size. `site` is None for a lone sample."""

    site: Any
    n: int
    size: float
    coverage: float
    richness: Estimate
    shannon: Estimate
    simpson: Estimate

    @property
    def method(self) -> str:
        """How the values were reached: "rarefied", "observed" or "forecast"."""
        return "rarefied" if self.size < self.n else "observed" if self.size == self.n else "forecast"

    def rows(self) -> list[dict[str, Any]]:
        """A row of a report for each order."""
        size = round(self.size) if self.size > self.n or self.size == int(self.size) else rounded(self.size, 0.1)
        # The forecast knows the unseen share to two digits at best.
        coverage = rounded(self.coverage, min(self.coverage, 1 - self.coverage) / (3 if self.size >= self.n else 30))
        start = {} if self.site is None else {"site": self.site}
        start |= {"size": size, "coverage": coverage, "method": self.method}
        rows = []
        for q, name in enumerate(ORDERS):
            found = getattr(self, name)
            # Up to n the value itself is no estimate, and can be checked against other programs.
            exact = {"value": rounded(found.estimate, 0)} if self.size <= self.n else {}
            rows.append({**start, "q": q, "index": name, **found.cells("value"), **exact})
        return rows


@dataclass(frozen=True, repr=False)
class Diversity(ShownAsReport):
    """The result of `diversity`.

    Attributes
    ----------
    results : tuple
        One for each site and each size or coverage, with the fields `site`, `size`, `coverage` and `method`, and the
        Estimates `richness`, `shannon` and `simpson`.
    forecasts : dict
        The Forecast of each site, as `plots.diversity_curves` uses it.
    standard : str
        What is equal between the sites: "size" or "coverage".

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.diversity(eb.datasets.load("cottontail"), size=50).results[0].method
    'rarefied'
    """

    results: tuple[SiteDiversity, ...]
    forecasts: Mapping[Any, Forecast]
    standard: str

    @property
    def warnings(self) -> list[str]:
        """Why the data of some sites cannot support a forecast."""
        return [
            warning if site is None else f"Site {site}: {warning}"
            for site, each in self.forecasts.items()
            for warning in each.warnings
        ]

    def report(self) -> Report:
        """A row for each site, size and order.

        Returns
        -------
        Report
            It can be written as a table, JSON, CSV or LaTeX.

        Examples
        --------
        >>> import exactbnp as eb
        >>> len(eb.diversity(eb.datasets.load("cottontail"), size=50).report().rows)
        3
        """
        level = self.results[0].richness.level
        notes = [
            f"Hill numbers at equal {self.standard}: richness, exp(Shannon's entropy) and 1 / Simpson's index.",
            "Values: rarefied and observed ones need no model; forecast ones are fitted. None is certified.",
            f"lower, upper: a fitted {100 * level:g}% interval for the value expected of a new sample of the site.",
        ]
        facts = {"kind": "fitted", "equal": self.standard, "level": str(level), "warnings": self.warnings}
        return Report([row for result in self.results for row in result.rows()], notes + self.warnings, facts)


def diversity(
    samples: Sample | Mapping[Any, Sample],
    size: Any = None,
    coverage: Any = None,
    level: Any = 0.95,
    *,
    unfiltered: bool = False,
) -> Diversity:
    """Compare sites by their Hill numbers, (sum of p^q)^(1 / (1 - q)) for q = 0, 1 and 2, at equal size or coverage.

    Parameters
    ----------
    samples : Sample, or mapping of names to Samples
    size : int or list of ints, optional
        By default the largest n, but at most twice the smallest.
    coverage : number or list of numbers, optional
        In place of a size: each site is taken at the size that has this coverage.
    level : number
        The probability of the intervals.
    unfiltered : bool
        Take the tables as complete, even if their rare counts seem to have been removed.

    Returns
    -------
    Diversity
        Values up to a site's n are exact rarefaction, in floating point. Those beyond, and all intervals, are fitted.

    Raises
    ------
    InputError
        If there is no site, both a size and a coverage are given, or an argument is out of range.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sites = {name: eb.datasets.load(name) for name in ("naegleria_aerobic", "naegleria_anaerobic")}
    >>> [round(each.richness.estimate) for each in eb.diversity(sites, size=500).results]
    [291, 372]
    """
    sites = dict(samples) if isinstance(samples, Mapping) else {None: samples}
    ns = [checked_sample(sample).n for sample in sites.values()]
    if size is not None and coverage is not None:
        raise InputError("give a size or a coverage, not both")
    if not sites:
        raise InputError("there is no site to compare")
    if coverage is None:
        size = min(max(ns), 2 * min(ns)) if size is None else size
        standard, targets = "size", [float(count(each, "size", 1)) for each in one_or_more(size)]
    else:
        standard, targets = "coverage", [checked_share(each, "coverage") for each in one_or_more(coverage)]
    if not targets:
        raise InputError(f"there is no {standard} to compare at")
    level, forecasts, results = checked_share(level, "level"), {}, []
    for site, sample in track(sites.items(), "sites"):
        forecasts[site] = fitted = Forecast(sample, unfiltered=unfiltered)
        for target in targets:
            numbers = [fitted.hill_number(q, level=level, **{standard: target}) for q in range(len(ORDERS))]
            at = (
                (target, fitted.coverage_at(target)) if coverage is None else (fitted.size_for_coverage(target), target)
            )
            results.append(SiteDiversity(site, sample.n, *at, *numbers))
    return Diversity(tuple(results), forecasts, standard)
