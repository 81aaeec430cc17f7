"""What a study found, as tables and as a stored summary."""

import json
import math
import os
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from exactbnp.errors import InputError
from exactbnp.output.atomic import replacing
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.study.cell import Cell
from exactbnp.study.fits import StudyFit

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUMMARY_FILE = "summary.json"
_FORMAT, _VERSION = "exactbnp-study-summary", 1


def _rounded(value: float | None, places: int) -> Decimal | None:
    return None if value is None else Decimal(f"{value:.{places}f}")


def _error_of_mean(errors: Sequence[float | None]) -> float:
    """The settings are simulated independently."""
    return math.hypot(*(error or 0 for error in errors)) / len(errors)


@dataclass(frozen=True, repr=False)
class Study(ShownAsReport):
    """The Monte Carlo results of a simulation study, as `run_study` and `load_study` return them.

    Attributes
    ----------
    settings, methods : dict
        The definition of each name.
    cells : tuple
        For each setting, N and method: the mean estimate, RMSE and coverage, with their errors.
    fits : tuple
        The single fits; none in a study loaded from its summary.

    Examples
    --------
    >>> import exactbnp as eb
    >>> study = eb.run_study(settings=[1, 2], methods=["ace"], sizes=[200], replicates=5, workers=1)
    >>> len(study.fits), len(study.table().rows), len(study.ranking().rows)
    (10, 2, 1)
    """

    seed: int
    replicates: int
    settings: Mapping[str, str]
    methods: Mapping[str, str]
    cells: tuple[Cell, ...]
    fits: tuple[StudyFit, ...] = field(default=(), compare=False)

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
                row: dict[str, object] = {"N": species, "method": method}
                errors = [math.inf if cell.rmse is None else cell.rmse for cell in cells]
                if math.inf not in errors:
                    sizes = [cell.median_ess for cell in cells if cell.median_ess is not None]
                    row |= {
                        "mean RMSE": _rounded(statistics.fmean(errors), 0),
                        "RMSE error": _rounded(_error_of_mean([cell.rmse_error for cell in cells]), 0),
                        "root mean MSE": _rounded(math.hypot(*errors) / math.sqrt(len(cells)), 0),
                        "coverage": _rounded(statistics.fmean(cell.coverage or 0 for cell in cells), 3),
                        "coverage error": _rounded(_error_of_mean([cell.coverage_error for cell in cells]), 3),
                        "median ESS": _rounded(statistics.median(sizes) if sizes else None, 0),
                    }
                group.append((sum(errors), row | {"failed": sum(cell.failed for cell in cells)}))
            rows += [row for _, row in sorted(group, key=lambda entry: entry[0])]
        return Report(rows, self._notes())

    def figure(self) -> "Figure":
        """The paper's Figure 1, as a matplotlib figure."""
        from exactbnp.study.figure import draw

        return draw(self.cells, self.methods, self.replicates)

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

    def report(self) -> Report:
        """The ranking, which is how a study prints."""
        return self.ranking()


def load_study(path: str | os.PathLike[str]) -> Study:
    """Open the stored summary of a simulation study.

    Parameters
    ----------
    path : path
        The study's folder, or a summary file.

    Returns
    -------
    Study
        Its Monte Carlo results, without the single fits.

    Raises
    ------
    InputError
        If the file is no summary, or has a newer format.

    Examples
    --------
    >>> import tempfile
    >>> import exactbnp as eb
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     study = eb.run_study(folder, settings=[1], methods=["ace"], sizes=[200], replicates=5, workers=1)
    ...     eb.load_study(folder) == study
    True
    """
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
