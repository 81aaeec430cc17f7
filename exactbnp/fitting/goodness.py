"""Whether a Gibbs prior explains the rare counts, on which every prediction of new species rests."""

import math
from dataclasses import dataclass

from flint import arb

from exactbnp.arithmetic.working_precision import precision
from exactbnp.fitting.search import descent_through_zero
from exactbnp.forecasting.estimate import Digits, rounded
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.sample import Sample

_HIGHEST, _LEAST_EXPECTED, _REJECTED_BELOW = 10, 5, 0.01


@dataclass(frozen=True, repr=False)
class GoodnessOfFit(ShownAsReport):
    """Pearson's test of the numbers of species seen 1 to 10 times, given n and j. It is approximate and conservative.

    Attributes
    ----------
    observed, expected : tuple
        The species seen 1, 2, ..., 10 times, and then those seen more often.
    p_value : float or None
        None if there are too few species for a test.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.fit(eb.datasets.load("naegleria_aerobic"), "dirichlet").goodness.rejected
    True
    """

    observed: tuple[int, ...]
    expected: tuple[float, ...]
    p_value: float | None

    @property
    def rejected(self) -> bool:
        """Whether the p-value is below 0.01."""
        return self.p_value is not None and self.p_value < _REJECTED_BELOW

    @property
    def printed_p_value(self) -> Digits | None:
        """The p-value to two digits."""
        return None if self.p_value is None else Digits(f"{self.p_value:.2g}")

    @property
    def verdict(self) -> str:
        """The result in words."""
        if self.p_value is None:
            return "there are too few species to test it on the rare counts"
        p = "p < 1e-10" if self.p_value < 1e-10 else f"p = {self.printed_p_value!s}"
        seen = " and ".join(map(str, self.observed[:2]))
        due = " and ".join(str(rounded(each, 5)) for each in self.expected[:2])
        outcome = "reject" if self.rejected else "do not reject"
        return f"the rare counts {outcome} it ({p}): {seen} species were seen once and twice, and it expects {due}"

    def report(self) -> Report:
        """The observed and the expected species of each frequency.

        Returns
        -------
        Report
            It can be written as a table, JSON, CSV or LaTeX.

        Examples
        --------
        >>> import exactbnp as eb
        >>> eb.fit(eb.datasets.load("cottontail")).goodness.report().rows[0]["observed"]
        43
        """
        names = [*range(1, _HIGHEST + 1), "more"]
        rows = [
            {"k": k, "observed": seen, "expected": rounded(due, 5)}
            for k, seen, due in zip(names, self.observed, self.expected, strict=True)
        ]
        return Report(rows, [f"The prior: {self.verdict}."], {"p_value": self.p_value})


def goodness_of_fit(sample: Sample, alpha: float) -> GoodnessOfFit:
    """Given n and j, the frequencies depend on a Gibbs prior only through alpha."""
    table = sample.frequencies
    observed = [table.get(k, 0) for k in range(1, _HIGHEST + 1)]
    observed.append(sample.j - sum(observed))
    chances = _chances_of_counts(alpha, sample.n / sample.j)
    expected = [sample.j * chance for chance in (*chances, max(1 - sum(chances), 0))]
    # Neighbours are pooled until each cell, a pair of observed and expected species, expects enough.
    cells, pooled = [], (0, 0.0)
    for place, (seen, due) in enumerate(zip(observed, expected, strict=True), 1):
        pooled = pooled[0] + seen, pooled[1] + due
        if place == len(expected) or min(pooled[1], sum(expected[place:])) >= _LEAST_EXPECTED:
            cells.append(pooled)
            pooled = 0, 0.0
    # Fitting alpha and fixing n each take up to one more degree of freedom, which is why the test is conservative.
    statistic, freedom = sum((seen - due) ** 2 / due for seen, due in cells), len(cells) - 1
    with precision(64):
        p_value = float(arb(statistic / 2).gamma_upper(freedom / 2, regularized=1)) if freedom else None
    return GoodnessOfFit(tuple(observed), tuple(expected), p_value)


def _chances_of_counts(alpha: float, mean: float) -> list[float]:
    """By (1), the counts are independent with chances in proportion to (1 - alpha)_{k-1} q^k / k!, given their sum.

    The sum hardly matters once q = 1 - e^-w gives them the right mean.
    """

    def log_total(w: float) -> float:  # of (1 - e^(-alpha w)) / alpha
        return max(-alpha * w, 0) + math.log(-math.expm1(-abs(alpha) * w) / abs(alpha) if alpha else w)

    def shortfall(log_w: float) -> float:
        w = math.exp(log_w)
        return math.log(mean) - (math.log(-math.expm1(-w)) + (1 - alpha) * w - log_total(w))

    w = math.exp(descent_through_zero(shortfall))
    q = -math.expm1(-w)
    chances = [q * math.exp(-log_total(w))]
    for k in range(1, _HIGHEST):
        chances.append(chances[-1] * q * (k - alpha) / (k + 1))
    return chances
