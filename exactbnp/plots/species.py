"""Figures against the frequency k, laws and Stirling triangles."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from exactbnp.arithmetic.convert import any_symbols, count, describe, rational
from exactbnp.arithmetic.enclosure import Enclosure
from exactbnp.combinatorics import stirling_triangle
from exactbnp.errors import InputError, LimitError
from exactbnp.forecasting.predictor import Predictor
from exactbnp.plots.canvas import COLORS, axes, plain
from exactbnp.plots.curves import DIGITS, band_level, fitted_curve, listed, sample_of
from exactbnp.plots.style import DASHES, band, finish, floats, line, look
from exactbnp.posterior.posterior import Posterior
from exactbnp.posterior.results import Law
from exactbnp.sample import Sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULT_K = 30
MAX_TRIANGLE = 1000
_FREQUENCY = "frequency, k"


def _log_scale(ax: "Axes", values: Iterable[Any]) -> None:
    if any(floats(values)):
        ax.set_yscale("log", nonpositive="mask")


def _chosen_ks(source: Predictor | Posterior, m: int, ks: Iterable[Any] | None, least: int) -> list[int]:
    n = sample_of(source).n
    return sorted(listed(range(least, min(n + m, _DEFAULT_K) + 1) if ks is None else ks, "k"))


def _sample_under_a_prior(posterior: Posterior) -> Sample:
    if isinstance(posterior, Predictor):
        raise InputError("this figure needs a posterior, such as fit.prior.given(sample)")
    return sample_of(posterior)


def discovery_profile(
    posterior: Predictor | Posterior,
    m: Any,
    ks: Iterable[Any] | None = None,
    *,
    level: Any = 0.95,
    label: object = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The probability that draw n + m + 1 was seen k times, against k. A forecast or a fit gets a band.

    Parameters
    ----------
    posterior : Forecast, Fit or Posterior
    m : int
    ks : list of ints, optional
        By default up to 30.
    level : number or None
        The probability of the band; None draws none.
    label, ax : optional
        The entry in the legend, and where to draw.

    Returns
    -------
    matplotlib Axes
        Those that it drew on.

    Raises
    ------
    InputError
        If the posterior has symbols, or a size is not a whole number.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.discovery_profile(eb.forecast(eb.datasets.load("cottontail")), 100, range(8)).get_yscale()
    'log'
    """
    m = count(m, "m")
    wanted = _chosen_ks(posterior, m, ks, 0)
    if isinstance(posterior, Predictor):
        values, ends = fitted_curve(posterior, posterior.discoveries(m, wanted, band_level(level)))
    else:
        values, ends = floats(posterior.discoveries(m, wanted, digits=DIGITS)), []
    ax = axes(ax)
    drawn = line(
        ax,
        wanted,
        values,
        f"m = {m:,}" if label is None else label,
        marker=look(len(ax.lines))["marker"],
        markersize=4,
        linewidth=1,
    )
    # On a logarithmic axis, a band that reaches zero has to stop somewhere.
    floor = min((value for value in values if value), default=0) / 10
    if level is not None:
        band(
            ax,
            wanted,
            [(max(lower, floor), max(upper, floor)) for lower, upper in ends],
            drawn.get_color(),
            band_level(level),
        )
    _log_scale(ax, values)
    return finish(ax, _FREQUENCY, "discovery probability", whole_x=True)


def published_against_corrected(
    posterior: Posterior, m: Any, ks: Iterable[Any] | None = None, *, label: object = None, ax: "Axes | None" = None
) -> "Axes":
    """The discovery probabilities as published in 2012 beside the corrected ones, against k.

    Parameters
    ----------
    posterior : Posterior
    m : int
        The further draws.
    ks : list of ints, optional
        By default up to m + 2, or 30.
    label : optional
        The entry in the legend.
    ax : Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that it drew on.

    Raises
    ------
    InputError
        If it is given a forecast, a fit, or a posterior with symbols.

    Examples
    --------
    >>> import exactbnp as eb
    >>> posterior = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([2, 1]))
    >>> len(eb.plots.published_against_corrected(posterior, 4).lines)
    2
    """
    m = count(m, "m")
    _sample_under_a_prior(posterior)
    wanted = _chosen_ks(posterior, m, range(min(m + 2, _DEFAULT_K) + 1) if ks is None else ks, 0)
    rows = posterior.flp_comparison(m, wanted, digits=DIGITS)
    ax, label = axes(ax), f"m = {m:,}" if label is None else label
    corrected = [row.corrected for row in rows]
    line(ax, wanted, corrected, f"corrected, {label}", marker="o", markerfacecolor="none", markersize=8)
    line(ax, wanted, [row.published for row in rows], f"published in 2012, {label}", marker="x")
    ax.set_ylim(bottom=0)
    return finish(ax, _FREQUENCY, "discovery probability", whole_x=True)


def fitted_frequencies(
    posterior: Posterior,
    ks: Iterable[Any] | None = None,
    *,
    observed: bool = True,
    label: object = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """The observed number of species of each frequency, and the number that the prior expects among n.

    Parameters
    ----------
    posterior : Posterior
    ks : list of ints, optional
        By default up to 30.
    observed : bool
        Whether to draw the sample too.
    label, ax : optional
        The entry in the legend, and where to draw.

    Returns
    -------
    matplotlib Axes
        Those that it drew on.

    Raises
    ------
    InputError
        If it is given a forecast, a fit, or a posterior with symbols.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.fitted_frequencies(eb.Dirichlet(65).given(eb.datasets.load("cottontail"))).get_ylabel()
    'number of species'
    """
    sample = _sample_under_a_prior(posterior)
    wanted = _chosen_ks(posterior, 0, ks, 1)
    # A sample of n is one individual and n - 1 further draws.
    first = Posterior(posterior.prior, Sample.from_abundances([1]))
    expected = first.expected_frequencies(sample.n - 1, wanted, digits=DIGITS)
    ax = axes(ax)
    name = "expected under the prior" if label is None else f"expected, {label}"
    color = line(ax, wanted, expected, name).get_color()
    if observed:
        table = sample.frequencies  # built anew on each access
        seen = [k for k in wanted if k in table]
        counts = floats(table[k] for k in seen)
        style: dict[str, Any] = {"facecolors": "white", "edgecolors": color, "zorder": 3}
        ax.scatter(
            seen,
            counts,
            marker=look(len(ax.lines) - 1)["marker"],
            label=None if ax.collections else "observed",
            **style,
        )
    _log_scale(ax, expected)
    return finish(ax, _FREQUENCY, "number of species", whole_x=True)


def law(distribution: Law, *, label: object = None, ax: "Axes | None" = None) -> "Axes":
    """A law, over the values whose probability is at least a millionth of the largest.

    Parameters
    ----------
    distribution : Law
        Such as `prior.species_law(50)`.
    label : optional
        The entry in the legend.
    ax : Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that it drew on.

    Raises
    ------
    InputError
        If it is not a law, or has symbols.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.law(eb.Dirichlet(5).species_law(50), label="Dirichlet").get_xlabel()
    'number of species'
    """
    if not isinstance(distribution, Law) or any_symbols(*distribution):
        raise InputError(f"{describe(distribution)} must be a law without symbols, such as prior.species_law(50)")
    masses = floats(distribution)
    least = max(masses) * 1e-6
    visible = [x for x, mass in enumerate(masses) if mass >= least]
    first, last = visible[0], visible[-1] + 1
    ax = axes(ax)
    drawn = len(ax.patches) // 2
    color, edges = COLORS[drawn % len(COLORS)], [x - 0.5 for x in range(first, last + 1)]
    ax.stairs(masses[first:last], edges, fill=True, color=color, alpha=0.2)
    style = DASHES[drawn % len(DASHES)]
    ax.stairs(masses[first:last], edges, color=color, linestyle=style, linewidth=1.5, label=plain(label))
    return finish(ax, distribution.name, "probability", whole_x=True)


def triangle(n: Any, alpha: Any, r: Any = 0, *, ax: "Axes | None" = None) -> "Axes":
    """A map of the sizes of the Stirling numbers S(n, k, alpha, r), on a log scale. Zeros are blank.

    Parameters
    ----------
    n : int
        The last row.
    alpha, r : number
        As in `stirling`.
    ax : Axes, optional
        Where to draw; by default in a new figure.

    Returns
    -------
    matplotlib Axes
        Those that it drew on.

    Raises
    ------
    LimitError
        If n is above 1000.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.triangle(40, "1/2").get_xlabel()
    'k'
    """
    n, alpha, r = count(n, "n"), rational(alpha, "alpha"), rational(r, "r")
    if n > MAX_TRIANGLE:
        raise LimitError(f"n = {n} is past the limit of {MAX_TRIANGLE} rows in a figure")

    def size(value: Enclosure) -> float:
        return math.log10(abs(value.middle)) + value.exponent * math.log10(2) if value else math.nan

    cells = [[*map(size, row), *[math.nan] * (n + 1 - len(row))] for row in stirling_triangle(n, alpha, r, digits=3)]
    ax = axes(ax)
    image = ax.imshow(cells, cmap="cividis", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label=r"$\log_{10} |S(n, k)|$")
    ax.set_title(rf"$\alpha$ = {describe(alpha)}, $r$ = {describe(r)}")
    ax.locator_params(integer=True)
    return finish(ax, "k", "n")
