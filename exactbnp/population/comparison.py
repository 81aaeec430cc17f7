"""Estimates of N side by side."""

import math
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal

from gmpy2 import mpq

from exactbnp.errors import ExactBNPError, UndecidedError
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.population.result import PopulationSize, SizeValue, percent, shown


def _brief(value: SizeValue | None) -> object:
    return Decimal(shown(value)) if isinstance(value, mpq | float) and value != math.inf else value


def _precise(value: SizeValue | None) -> object:
    """JSON holds these as text, so that a reader's doubles cannot round them."""
    if isinstance(value, mpq | float) and value < 10**11:
        return Decimal(f"{float(value):.12g}")
    return Decimal(value) if isinstance(value, int) else _brief(value)


class SizeComparison(ShownAsReport, Mapping[str, PopulationSize]):
    """Estimates of N by several methods, as `compare_population_sizes` returns them.

    It maps each method that gave an answer to its `PopulationSize`. `report()` and `records()` give tables.

    Attributes
    ----------
    failures : dict
        The reason of each method that gave no answer.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sizes = eb.compare_population_sizes(eb.Sample.from_abundances([1, 1, 1]), ["chao1", "ace"])
    >>> list(sizes), list(sizes.failures)
    (['chao1'], ['ace'])
    """

    def __init__(self, outcomes: Mapping[str, PopulationSize | ExactBNPError], level: mpq) -> None:
        self.methods, self.level = tuple(outcomes), level
        self.results = {name: size for name, size in outcomes.items() if isinstance(size, PopulationSize)}
        self.failures = {name: str(error) for name, error in outcomes.items() if name not in self.results}
        self.undecided = tuple(name for name, error in outcomes.items() if isinstance(error, UndecidedError))

    def __getitem__(self, method: str) -> PopulationSize:
        return self.results[method]

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def _row(self, method: str, cell: Callable[[SizeValue | None], object], exact: bool) -> dict[str, object]:
        if method in self.failures:
            return {"method": method, "kind": "no answer"}
        size = self.results[method]
        estimate = size.estimate if exact and isinstance(size.estimate, mpq) else cell(size.estimate)
        lower, upper = map(cell, size.interval or (None, None))
        row = {"method": method, "kind": size.kind, "estimate": estimate, "lower": lower, "upper": upper}
        return row | ({"mean": size.mean} if exact and size.mean is not None else {})

    def records(self, exact: bool = False) -> Report:
        """Everything in columns, for programs. With `exact`, fractions stay fractions."""
        rows = []
        for method in self.methods:
            row = self._row(method, _precise, exact)
            if (size := self.results.get(method)) is None:
                rows.append(row | {"notes": self.failures[method]})
                continue
            more = {"level": _precise(size.level), "prior": size.prior, "mean": row.get("mean", _precise(size.mean))}
            row |= more | {"standard_error": _precise(size.standard_error)}
            if size.heuristic_range is not None:
                row |= zip(("heuristic_low", "heuristic_high"), map(_precise, size.heuristic_range), strict=True)
            if size.monte_carlo_errors is not None and size.draws is not None:
                row |= {"seed": size.seed, "draws": size.draws.size, "ess": size.ess, "r_hat": size.r_hat}
                row |= zip(("lower_error", "estimate_error", "upper_error"), size.monte_carlo_errors, strict=True)
            rows.append(row | {"notes": " ".join(size.notes)})
        return Report(rows)

    def report(self, exact: bool = False) -> Report:
        """A narrow table with notes, for people. Methods with the same note share it."""
        reasons = {method: f"no answer: {reason}." for method, reason in self.failures.items()}
        texts = {method: " ".join(size.details()) for method, size in self.items()} | reasons
        sharing = {text: [method for method in texts if texts[method] == text] for text in texts.values() if text}
        notes = [f"{', '.join(methods)}: {text}" for text, methods in sharing.items()]
        if any(size.interval for size in self.values()):
            notes.append(f"lower, upper: {percent(self.level)} interval (credible; for frequentist rows, confidence).")
        return Report([self._row(method, _brief, exact) for method in self.methods], notes)

    def __repr__(self) -> str:
        report = self.report()
        return "\n".join([str(Report(report.rows)), "", *report.notes])  # the notes are long, so they come last
