"""A fitted prior, and several of them side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Context, Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import is_fraction
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.families import Point, family_named
from exactbnp.fitting.goodness import GoodnessOfFit, goodness_of_fit
from exactbnp.fitting.likelihood import Likelihood
from exactbnp.fitting.surface import Surface
from exactbnp.forecasting.predictor import Predictor, filter_warning
from exactbnp.output.report import Report
from exactbnp.priors.base import Prior
from exactbnp.sample import Sample

if TYPE_CHECKING:
    from exactbnp.forecasting.answers import Answers

KIND = (
    "Parameters: fitted by maximum likelihood, with approximate standard errors. "
    "Log-likelihood: certified at those parameters. p_value: an approximate test on the rare counts."
)


class _Printed(Decimal):
    """Writes its exponent as the other numbers of a report do."""

    def __str__(self) -> str:
        return f"{self:g}"


def as_written(value: mpq) -> Decimal | mpq:
    """The same number as a decimal, if it is a short one."""
    if not is_fraction(value):
        return value
    decimal = Context(prec=100).divide(int(value.numerator), int(value.denominator))
    return _Printed(f"{decimal:f}") if mpq(*decimal.as_integer_ratio()) == value else value


@dataclass(frozen=True)
class Summit:
    """Where the search ended, in its own parameters and before any rounding."""

    family: str
    held: Point
    best: Point


@dataclass(frozen=True, repr=False)
class Fit(Predictor):
    """A prior fitted to a sample.

    It answers the questions of a `Forecast`, such as `new_species(m)`, with fitted intervals that include the error of
    the parameters. `prior.given(sample)` takes them as known instead.

    Attributes
    ----------
    prior : Prior
    log_likelihood : Enclosure
    standard_errors : mapping
        It has a key for each fitted parameter, with None where the usual approximation does not apply.
    boundary : str or None
        None for an interior maximum; otherwise it says which edge of `family` was reached.

    Examples
    --------
    >>> import exactbnp as eb
    >>> fit = eb.fit(eb.datasets.load("naegleria_aerobic"))
    >>> lower, upper = fit.new_species(1000).interval
    >>> known_lower, known_upper = fit.prior.given(fit.sample).new_species_interval(1000)
    >>> lower < known_lower < known_upper < upper
    True
    """

    prior: Any
    log_likelihood: Enclosure
    standard_errors: Mapping[str, float | None]
    family: type[Prior]
    sample: Sample
    free_parameters: int
    boundary: str | None
    _removed: str | None
    _summit: Summit = field(compare=False)

    @cached_property
    def _answers(self) -> "Answers":
        # These load numpy and scipy, which take longer than a whole fit.
        from exactbnp.fitting.uncertainty import plausible_posteriors
        from exactbnp.forecasting.answers import Answers

        surface = Surface.of(family_named(self._summit.family), self._summit.held, Likelihood(self.sample))
        return Answers(plausible_posteriors(surface, self._summit.best, self._summit.held))

    @cached_property
    def goodness(self) -> GoodnessOfFit:
        """The test of the prior on the rare counts."""
        return goodness_of_fit(self.sample, float(self.prior.alpha))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why its predictions should not be trusted, if there is a reason."""
        rejection = [f"{self.family.__name__}: {self.goodness.verdict}."] if self.goodness.rejected else []
        return (*filter_warning(self._removed), *rejection)

    @property
    def parameters(self) -> dict[str, Decimal | mpq]:
        """The prior's parameters, exactly, as they print."""
        return {name: as_written(value) for name, value in self.prior.parameters.items()}

    @property
    def aic(self) -> float:
        """Akaike's criterion: twice the number of fitted parameters, less twice the log-likelihood."""
        return float(_aic(self))

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!s}" for name, value in self.parameters.items())
        return f"{type(self.prior).__name__}({arguments}), fitted by maximum likelihood"

    def __repr__(self) -> str:
        errors = ", ".join(f"{name} {error:.3g}" for name, error in self.standard_errors.items() if error is not None)
        parts = [str(self), f"log-likelihood {self.log_likelihood}", errors and f"standard errors: {errors}"]
        rejection = "the rare counts reject it" if self.goodness.rejected else None
        return f"<{'; '.join(filter(None, [*parts, self.boundary, rejection]))}>"

    def report(self) -> Report:
        """A row for each parameter, as `exactbnp fit` prints it.

        Returns
        -------
        Report
            It can be written as a table, JSON, CSV or LaTeX.

        Examples
        --------
        >>> import exactbnp as eb
        >>> [row["parameter"] for row in eb.fit(eb.datasets.load("tomato_flower")).report().rows]
        ['alpha', 'theta']
        """
        return FitComparison((self,)).report()

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def _aic(fit: Fit) -> mpq:
    """As a fraction, because differences between large log-likelihoods would not survive in floats."""
    return 2 * fit.free_parameters - 2 * fit.log_likelihood.lower


@dataclass(frozen=True, repr=False)
class FitComparison(Sequence[Fit]):
    """Fits of one sample, from the lowest AIC to the highest.

    Examples
    --------
    >>> import exactbnp as eb
    >>> len(eb.compare_fits(eb.datasets.load("cottontail"), ["dirichlet", "gnedin"]))
    2
    """

    fits: tuple[Fit, ...]

    @classmethod
    def of(cls, fits: Iterable[Fit]) -> "FitComparison":
        """The fits, sorted.

        :meta private:
        """
        return cls(tuple(sorted(fits, key=_aic)))

    @property
    def best(self) -> Fit:
        """The Fit with the lowest AIC."""
        return self.fits[0]

    def __getitem__(self, index: Any) -> Any:
        return self.fits[index]

    def __len__(self) -> int:
        return len(self.fits)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The rows of the report.

        :meta private:
        """
        for fit in self.fits:
            for name, value in fit.parameters.items():
                error = fit.standard_errors.get(name)
                row: dict[str, Any] = {"family": fit.family.__name__, "parameter": name}
                row["value"] = value if isinstance(value, Decimal) or is_fraction(value) else str(value)
                row["standard_error"] = None if error is None else as_written(mpq(f"{error:.3g}"))
                row["log_likelihood"] = fit.log_likelihood
                row["p_value"] = fit.goodness.printed_p_value
                if len(self.fits) > 1:
                    row["delta_aic"] = Decimal(f"{float(_aic(fit) - _aic(self.best)):.2f}")
                yield row

    def remarks(self) -> list[str]:
        """The boundaries and warnings of all the fits.

        :meta private:
        """
        boundaries = [f"{fit.family.__name__}: {fit.boundary}." for fit in self.fits if fit.boundary]
        return [*boundaries, *dict.fromkeys(warning for fit in self.fits for warning in fit.warnings)]

    def report(self) -> Report:
        """A row for each parameter of each family, as `exactbnp fit --compare` prints it.

        Returns
        -------
        Report
            It can be written as a table, JSON, CSV or LaTeX.

        Examples
        --------
        >>> import exactbnp as eb
        >>> fits = eb.compare_fits(eb.datasets.load("tomato_flower"), ["dirichlet", "pitman-yor"])
        >>> [row["family"] for row in fits.report().rows]
        ['PitmanYor', 'PitmanYor', 'Dirichlet']
        """
        return Report(list(self.rows()), [KIND, *self.remarks()], {"kind": "fitted"})

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()
