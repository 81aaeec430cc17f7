"""An estimate of N, together with what kind of answer it is."""

import html
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

from gmpy2 import mpq

from exactbnp.arithmetic.convert import count
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.errors import ExactBNPError, InputError

if TYPE_CHECKING:
    from exactbnp.population.sampled.diagnostics import Floats

Kind = Literal["monte-carlo", "exact", "certified", "floating-point", "frequentist", "heuristic", "lower-bound"]
SizeValue: TypeAlias = int | float | mpq | Enclosure


@dataclass(frozen=True, repr=False)
class PopulationSize:
    """An estimate of N, the number of species in the population, as `population_size` returns it.

    Attributes
    ----------
    method, kind : str
        The kind "lower-bound" says that the rare counts were removed, so that N is only known to be `seen` or more.
    seen : int
        The number j of species in the sample.
    estimate, mean : number
        The posterior median, or the value of a classical estimator; and the posterior mean where it is known.
    interval, level : pair of numbers, mpq
        The limits, and their probability or confidence. A heuristic has neither, only `heuristic_range`.
    notes : tuple of str
        What the result rests on.
    seed, draws, ess, r_hat, monte_carlo_errors
        Of a Monte Carlo run. The errors are those of the lower limit, the median and the upper limit.

    Examples
    --------
    >>> import exactbnp as eb
    >>> size = eb.population_size(eb.datasets.load("cottontail"), "gnedin")
    >>> size.kind, size.seen, size.estimate, size.interval
    ('certified', 76, 162, (129, 208))
    """

    method: str
    kind: Kind
    seen: int
    estimate: SizeValue
    interval: tuple[float, float] | None = None
    level: mpq | None = None
    prior: str | None = None
    largest: int | None = None  # the bound max_species
    mean: mpq | Enclosure | None = None
    standard_error: float | None = None
    heuristic_range: tuple[float, float] | None = None
    notes: tuple[str, ...] = ()
    seed: int | None = None
    ess: float | None = None
    r_hat: float | None = None
    monte_carlo_errors: tuple[float, ...] | None = None
    draws: "Floats | None" = field(default=None, compare=False)
    # Finite models only: P(N = size) to so many digits, and in floats for a list of sizes, to draw it.
    _probability: Callable[[int, int | None], mpq | Enclosure] | None = field(default=None, compare=False)
    curve: Callable[[list[int]], "Floats"] | None = field(default=None, compare=False)

    def probability(self, size: int, digits: int | None = None) -> mpq | Enclosure:
        """P(N = size | data), for finite-gibbs and gnedin.

        Parameters
        ----------
        size : int
        digits : int, optional
            Certify so many digits.

        Returns
        -------
        mpq or Enclosure
            An exact fraction, or with `digits` a certified enclosure.

        Raises
        ------
        InputError
            If the method has no such law, or the value is no fraction and `digits` is missing.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.population_size(eb.Sample.from_abundances([3, 1, 1]), "gnedin").probability(3)
        mpq(3,16)
        """
        if self._probability is None:
            raise InputError(f"this {self.kind} result of {self.method} has no exact or certified law of N")
        return self._probability(count(size, "size"), digits)

    def to_arviz(self) -> object:
        """The draws of N, by chain, for ArviZ's diagnostics and figures.

        Returns
        -------
        arviz.InferenceData, or from ArviZ 1 on an xarray.DataTree
            Its posterior group has the Monte Carlo draws, as the variable N.

        Raises
        ------
        ExactBNPError
            If the method has no draws, or ArviZ is not installed.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.population_size(eb.datasets.load("cottontail"), seed=1).to_arviz().posterior.sizes["chain"]
        4
        """
        if self.draws is None:
            raise InputError(f"this {self.kind} result of {self.method} has no draws")
        try:
            import arviz
        except ImportError as error:
            raise ExactBNPError("ArviZ is not installed; run: pip install 'exactbnp[arviz]'") from error
        # ArviZ 1, which needs Python 3.12, has an xarray DataTree where ArviZ 0 has InferenceData.
        convert = arviz.convert_to_inference_data if arviz.__version__.startswith("0.") else arviz.convert_to_datatree
        return convert({"N": self.draws})

    def _repr_html_(self) -> str:
        return "<br>".join(map(html.escape, repr(self).splitlines()))

    def __repr__(self) -> str:
        if self.kind == "lower-bound":
            return "\n".join(
                [f"{self.method} (lower-bound): N is at least {self.seen}, with no upper limit", *self.notes]
            )
        lines = [f"{self.method} ({self.kind}): N = {shown(self.estimate)}, with {self.seen} species seen"]
        if self.interval is not None and self.level is not None:
            name = "confidence" if self.kind == "frequentist" else "credible"
            lines.append(f"{percent(self.level)} {name} interval: {span(self.interval)}")
        return "\n".join([*lines, *self.details()])

    def details(self) -> list[str]:
        """All that the estimate and the interval leave unsaid.

        Returns
        -------
        list of str
            A sentence each: the prior, the Monte Carlo errors and the notes.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.population_size(eb.datasets.load("cottontail"), "jackknife", order=1).details()
        ['Order 1.']
        """
        lines = []
        if self.heuristic_range is not None:
            lines.append(f"Heuristic range: {span(self.heuristic_range)}.")
        if self.prior is not None:
            mean = "" if self.mean is None else f" Posterior mean: {shown(self.mean)}."
            lines.append(f"Posterior median and equal-tail interval; prior on N: {self.prior}.{mean}")
        if self.monte_carlo_errors is not None and self.draws is not None:
            low, middle, high = (f"{error:.0f}" if error >= 1 else "under 1" for error in self.monte_carlo_errors)
            lines.append(
                f"Monte Carlo: seed {self.seed}, {self.draws.size} draws, effective sample size {self.ess:.0f}, "
                f"R-hat {self.r_hat:.3f}; errors: median {middle}, lower limit {low}, upper limit {high}."
            )
        return [*lines, *self.notes]


def shown(value: SizeValue) -> str:
    """Whole numbers and enclosures as they are; fractions and floats to one decimal."""
    if isinstance(value, float) and value >= 1e14:  # it has no more digits to show
        return f"{value:.14e}"
    if isinstance(value, mpq | float):
        tenths = (20 * mpq(value) + 1) // 2  # round() of an mpq would obey the caller's rounding mode
        return str(tenths // 10) if value == tenths // 10 else f"{tenths // 10}.{tenths % 10}"
    return str(value)


def span(ends: tuple[float, float]) -> str:
    return f"{shown(ends[0])} to {shown(ends[1])}"


def percent(level: mpq) -> str:
    return f"{float(100 * level):.10g}%"
