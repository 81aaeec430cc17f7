"""A fitted prior, and several of them side by side."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.output.report import Report
from exactbnp.priors.base import Prior
from exactbnp.sample import Sample

KIND = (
    "Parameters: fitted by maximum likelihood, with approximate standard errors. "
    "Log-likelihood: certified at those parameters."
)


class _Printed(Decimal):
    """Writes its exponent as the other numbers of a report do."""

    def __str__(self) -> str:
        return f"{self:g}"


def as_written(value: mpq) -> Decimal | mpq:
    """The same number as a decimal, if it is a short one."""
    decimal = Context(prec=100).divide(int(value.numerator), int(value.denominator))
    return _Printed(f"{decimal:f}") if mpq(*decimal.as_integer_ratio()) == value else value


@dataclass(frozen=True, repr=False)
class Fit:
    """A prior fitted to a sample.

    `standard_errors` has a key for each fitted parameter, with None where the usual approximation does not apply.
    `boundary` is None for an interior maximum, and otherwise says which edge of `family` was reached.
    """

    prior: Any
    log_likelihood: Enclosure
    standard_errors: Mapping[str, float | None]
    family: type[Prior]
    sample: Sample
    free_parameters: int
    boundary: str | None = None

    @property
    def parameters(self) -> dict[str, Decimal | mpq]:
        """The prior's parameters, exactly, as they print."""
        return {name: as_written(value) for name, value in self.prior.parameters.items()}

    @property
    def aic(self) -> float:
        return float(_aic(self))

    def __str__(self) -> str:
        arguments = ", ".join(f"{name}={value!s}" for name, value in self.parameters.items())
        return f"{type(self.prior).__name__}({arguments}), fitted by maximum likelihood"

    def __repr__(self) -> str:
        errors = ", ".join(f"{name} {error:.3g}" for name, error in self.standard_errors.items() if error is not None)
        parts = [str(self), f"log-likelihood {self.log_likelihood}", errors and f"standard errors: {errors}"]
        return f"<{'; '.join(filter(None, [*parts, self.boundary]))}>"

    def report(self) -> Report:
        return FitComparison((self,)).report()

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()


def _aic(fit: Fit) -> mpq:
    """As a fraction, because differences between large log-likelihoods would not survive in floats."""
    return 2 * fit.free_parameters - 2 * fit.log_likelihood.lower


@dataclass(frozen=True, repr=False)
class FitComparison(Sequence[Fit]):
    """Fits of one sample, from the lowest AIC to the highest."""

    fits: tuple[Fit, ...]

    @classmethod
    def of(cls, fits: Iterable[Fit]) -> "FitComparison":
        return cls(tuple(sorted(fits, key=_aic)))

    @property
    def best(self) -> Fit:
        return self.fits[0]

    def __getitem__(self, index: Any) -> Any:
        return self.fits[index]

    def __len__(self) -> int:
        return len(self.fits)

    def rows(self) -> Iterator[dict[str, Any]]:
        for fit in self.fits:
            for name, value in fit.parameters.items():
                error = fit.standard_errors.get(name)
                row = {"family": fit.family.__name__, "parameter": name, "value": value}
                row["standard_error"] = None if error is None else as_written(mpq(f"{error:.3g}"))
                row["log_likelihood"] = fit.log_likelihood
                if len(self.fits) > 1:
                    row["delta_aic"] = Decimal(f"{float(_aic(fit) - _aic(self.best)):.2f}")
                yield row

    def remarks(self) -> list[str]:
        return [f"{fit.family.__name__}: {fit.boundary}." for fit in self.fits if fit.boundary]

    def report(self) -> Report:
        return Report(list(self.rows()), [KIND, *self.remarks()], {"kind": "fitted"})

    def __repr__(self) -> str:
        return str(self.report())

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()
