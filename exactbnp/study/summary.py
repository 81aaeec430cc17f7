"""What a study found: mean estimate, RMSE and coverage, each with its Monte Carlo error."""

import json
import math
import os
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from exactbnp.errors import InputError
from exactbnp.output.atomic import replacing
from exactbnp.output.report import Report
from exactbnp.study.fits import Fit

SUMMARY_FILE = "summary.json"
_FORMAT, _VERSION = "exactbnp-study-summary", 1


@dataclass(frozen=True)
class Cell:
    """One method on one setting and N. The statistics leave out failed fits, and need two that did not fail."""

    setting: str
    species: int
    method: str
    fits: int
    failed: int
    mean: float | None = None
    mean_error: float | None = None
    rmse: float | None = None
    rmse_error: float | None = None
    coverage: float | None = None
    coverage_error: float | None = None
    median_ess: float | None = None
    first_failure: str | None = None

    @classmethod
    def of(cls, fits: Sequence[Fit]) -> "Cell":
        first, good = fits[0], [fit for fit in fits if fit.failure is None]
        counts = first.setting, first.species, first.method, len(good), len(fits) - len(good)
        failure = next((fit.failure for fit in fits if fit.failure is not None), None)
        if len(good) < 2:
            return cls(*counts, first_failure=failure)
        estimates = [fit.estimate for fit in good if fit.estimate is not None]
        squares = [(estimate - first.species) ** 2 for estimate in estimates]
        rmse, root = math.sqrt(statistics.fmean(squares)), math.sqrt(len(good))
        coverage = statistics.fmean((fit.lower or 0) <= first.species <= (fit.upper or 0) for fit in good)
        sizes = [fit.ess for fit in good if fit.ess is not None]
        return cls(
            *counts,
            mean=statistics.fmean(estimates),
            mean_error=statistics.stdev(estimates) / root,
            rmse=rmse,
            rmse_error=statistics.stdev(squares) / (2 * rmse * root) if rmse else 0.0,  # the delta method
            coverage=coverage,
            coverage_error=math.sqrt(coverage * (1 - coverage)) / root,
            median_ess=statistics.median(sizes) if sizes else None,
            first_failure=failure,
        )


def _rounded(value: float | None, places: int) -> Decimal | None:
    return None if value is None else Decimal(f"{value:.{places}f}")


def _error_of_mean(errors: Sequence[float | None]) -> float:
    """The settings are simulated independently."""
    return math.hypot(*(error or 0 for error in errors)) / len(errors)


@dataclass(frozen=True, repr=False)
class Study:
    """`settings` and `methods` map names to definitions. `fits` is empty in a study loaded from its summary."""

    seed: int
    replicates: int
    settings: Mapping[str, str]
    methods: Mapping[str, str]
    cells: tuple[Cell, ...]
    fits: tuple[Fit, ...] = field(default=(), compare=False)

    @property
    def sizes(self) -> list[int]:
        return list(dict.fromkeys(cell.species for cell in self.cells))

    def _notes(self) -> list[str]:
        notes = [f"Monte Carlo: seed {self.seed}, {self.replicates} data sets for each setting and N."]
        if any(definition.startswith("pitman-yor") for definition in self.methods.values()):
            notes.append(
                "The Pitman-Yor range is a heuristic; it is scored as an interval only because the paper does so."
            )
        for method in self.methods:
            if failing := [cell for cell in self.cells if cell.method == method and cell.failed]:
                total = sum(cell.failed for cell in failing)
                notes.append(
                    f"{method} gave no answer on {total} data sets, left out; first: {failing[0].first_failure}."
                )
        return notes

    def table(self) -> Report:
        """A row for each setting, N and method."""
        places = {"mean": 1, "rmse": 1, "coverage": 3, "median": 0}
        rows = []
        for cell in map(asdict, self.cells):
            del cell["first_failure"]
            rows.append(
                {
                    name: _rounded(value, places[kind]) if (kind := name.split("_")[0]) in places else value
                    for name, value in cell.items()
                }
            )
        return Report(rows, self._notes(), {"kind": "monte-carlo", "seed": self.seed, "replicates": self.replicates})

    def ranking(self) -> Report:
        """For each N, the methods by their RMSE averaged over the settings."""
        rows = []
        for species in self.sizes:
            group = []
            for method in self.methods:
                cells = [cell for cell in self.cells if (cell.species, cell.method) == (species, method)]
                row: dict[str, Any] = {"N": species, "method": method}
                if all(cell.rmse is not None for cell in cells):
                    errors = [cell.rmse or 0 for cell in cells]
                    sizes = [cell.median_ess for cell in cells if cell.median_ess is not None]
                    row |= {
                        "mean RMSE": _rounded(statistics.fmean(errors), 0),
                        "RMSE error": _rounded(_error_of_mean([cell.rmse_error for cell in cells]), 0),
                        "root mean MSE": _rounded(math.hypot(*errors) / math.sqrt(len(cells)), 0),
                        "coverage": _rounded(statistics.fmean(cell.coverage or 0 for cell in cells), 3),
                        "coverage error": _rounded(_error_of_mean([cell.coverage_error for cell in cells]), 3),
                        "median ESS": _rounded(statistics.median(sizes) if sizes else None, 0),
                    }
                group.append(row | {"failed": sum(cell.failed for cell in cells)})
            rows += sorted(group, key=lambda row: row.get("mean RMSE", Decimal("inf")))
        return Report(rows, self._notes())

    def figure(self) -> Any:
        """The paper's Figure 1, as a matplotlib figure."""
        from exactbnp.study.figure import draw

        return draw(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the summary, without the single fits, as JSON."""
        document = {"format": _FORMAT, "version": _VERSION, "seed": self.seed, "replicates": self.replicates}
        document |= {
            "settings": dict(self.settings),
            "methods": dict(self.methods),
            "cells": list(map(asdict, self.cells)),
        }
        with replacing(path) as draft:
            draft.write_text(json.dumps(document, indent=1, allow_nan=False) + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        return str(self.ranking())

    def _repr_html_(self) -> str:
        return self.ranking()._repr_html_()


def load_study(path: str | os.PathLike[str]) -> Study:
    """A study from its folder, or from a summary file."""
    file = Path(path, SUMMARY_FILE) if Path(path).is_dir() else Path(path)
    try:
        document = json.loads(file.read_bytes())
        if document["format"] != _FORMAT:
            raise ValueError(f"its format is {document['format']!r}")
        if document["version"] <= _VERSION:
            cells = tuple(Cell(**cell) for cell in document["cells"])
            return Study(document["seed"], document["replicates"], document["settings"], document["methods"], cells)
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{file} is not the summary of an exactbnp study: {error!r}") from error
    raise InputError(
        f"{file} has format version {document['version']}, and this release reads up to {_VERSION}; upgrade"
    )
