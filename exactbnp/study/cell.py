"""The score of one method on one setting and N: mean estimate, RMSE and coverage, each with its Monte Carlo error."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from exactbnp.study.fits import StudyFit


@dataclass(frozen=True)
class Cell:
    """The statistics leave out failed fits, and need two that did not fail."""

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
    def of(cls, fits: Sequence[StudyFit]) -> "Cell":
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
