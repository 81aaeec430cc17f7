"""Curves against the size of the sample, with their intervals: of a forecast, a fit or a posterior."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbnp.arithmetic.convert import count, describe, is_collection, sizes_of
from exactbnp.errors import InputError, LimitError
from exactbnp.forecasting.diversity import Diversity
from exactbnp.forecasting.estimate import Estimate, checked_share
from exactbnp.forecasting.forecast import Forecast
from exactbnp.forecasting.predictor import Predictor
from exactbnp.formulas.classical import rarefaction
from exactbnp.plots.canvas import SIZE, axes, plain
from exactbnp.plots.style import band, finish, legend_beside, line, look
from exactbnp.posterior.posterior import Posterior
from exactbnp.progress import at_sizes, track
from exactbnp.sample import Sample, checked_sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIGITS = 6
MAX_POINTS = 100_000
_POINTS = 25
_DRAWS = "further draws, m"
# Beyond this, sites are told apart only on an axis that stretches the approach to 1.
_CROWDED_COVERAGE = 0.95
_SITE = "site"
_HILL_TITLES = ("richness, q = 0", "Shannon, q = 1", "Simpson, q = 2")

Ends = Sequence[Sequence[Any]]


def listed(values: Iterable[Any], name: str) -> list[int]:
    whole = [count(value, name) for value in sizes_of(values, name, MAX_POINTS)]
    if not whole:
        raise InputError(f"there is no {name} to draw")
    return whole


def _grid(m: Any, n: int) -> list[int]:
    """The given values, or some up to a single m. The curves follow log(n + m), so that is evenly spaced."""
    if is_collection(m):
        return sorted(listed(m, "m"))
    last = count(m, "m")
    between = (round(n * math.expm1(math.log1p(last / n) * i / (_POINTS - 1))) for i in range(_POINTS - 1))
    return sorted({*between, last})


def _within(n: int) -> list[int]:
    return _grid(n, 1 + n // 30)


def sample_of(source: Predictor | Posterior) -> Sample:
    if not isinstance(source, Predictor) and (not isinstance(source, Posterior) or source.prior.symbolic):
        raise InputError(f"{describe(source)} must be a forecast, a fit or a posterior without symbols")
    return checked_sample(source.sample)


def fitted_curve(source: Predictor, found: list[Estimate]) -> tuple[list[float], Ends]:
    """The values and their intervals. Intervals that exclude nothing would only hide the curves."""
    return [each.estimate for each in found], [] if source.filtered else [each.interval for each in found]


def _certified_band(at: Callable[[int], Sequence[Any]], ms: list[int]) -> Ends:
    try:
        return at_sizes(at, ms, "band")
    except LimitError as error:
        warnings.warn(f"The figure has no band: {error}.", stacklevel=4)
        return []


def band_level(level: Any) -> float:
    return 0.95 if level is None else checked_share(level, "level")


def _discovery(source: Predictor | Posterior, ms: list[int], k: int, level: Any) -> tuple[Sequence[Any], Ends]:
    if isinstance(source, Predictor):
        values, ends = fitted_curve(source, at_sizes(lambda m: source.discovery(m, k, band_level(level)), ms, "points"))
        return values, [] if level is None else ends
    ends = (
        [] if level is None or k else _certified_band(lambda m: source.discovery_interval(m, level, digits=DIGITS), ms)
    )
    return at_sizes(lambda m: source.discovery(m, k, digits=DIGITS), ms, "points"), ends


def discovery_curve(
    posterior: Predictor | Posterior,
    m: Any,
    k: Any = 0,
    *,
    level: Any = 0.95,
    label: object = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """A discovery probability against m, with its band.

    Parameters
    ----------
    posterior : Forecast, Fit or Posterior
        A Posterior has a band only for k = 0.
    m : int or list of ints
        The last number of further draws, or all of them.
    k : int
        The frequency; 0 is a new species.
    level : number or None
        The probability of the band; None draws none.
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
        If the posterior has symbols, or a size is not a whole number.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.discovery_curve(eb.forecast(eb.datasets.load("cottontail")), 500).get_ylabel()
    'probability of a new species'
    """
    ms, k = _grid(m, sample_of(posterior).n), count(k, "k")
    values, ends = _discovery(posterior, ms, k, level)
    ax = axes(ax)
    usual = "estimate" if isinstance(posterior, Predictor) else "posterior mean"
    band(ax, ms, ends, line(ax, ms, values, usual if label is None else label).get_color(), band_level(level))
    of_new = not k and ax.get_ylabel() != "discovery probability"
    return finish(ax, _DRAWS, "probability of a new species" if of_new else "discovery probability")


def coverage_curve(
    posterior: Predictor | Posterior, m: Any, *, level: Any = 0.95, label: object = None, ax: "Axes | None" = None
) -> "Axes":
    """The sample coverage against m, with its band.

    Parameters
    ----------
    posterior : Forecast, Fit or Posterior
    m : int or list of ints
        The last number of further draws, or all of them.
    level : number or None
        The probability of the band; None draws none.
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
        If the posterior has symbols, or a size is not a whole number.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.coverage_curve(eb.forecast(eb.datasets.load("cottontail")), 500).get_ylabel()
    'expected sample coverage'
    """
    ms = _grid(m, sample_of(posterior).n)
    values, ends = _discovery(posterior, ms, 0, level)
    ax = axes(ax)
    color = line(ax, ms, [1 - float(value) for value in values], label).get_color()
    band(ax, ms, [(1 - float(upper), 1 - float(lower)) for lower, upper in ends], color, band_level(level))
    return finish(ax, _DRAWS, "expected sample coverage")


def _site(ax: "Axes", xs: Sequence[Any], ys: Sequence[Any], observed: int, label: object) -> Any:
    """A solid line up to the observed point, which gets a marker, and a dashed one from there. Returns the colour."""
    place = sum(each.get_gid() == _SITE for each in ax.collections)
    style = look(place)
    for part, name, dashes in (slice(observed + 1), "rarefaction", "-"), (slice(observed, None), "prediction", "--"):
        line(ax, xs[part], ys[part], None if place else name, color=style["color"], linestyle=dashes, marker="", lw=1.3)
    name = "the sample" if label is None else plain(label)
    ax.scatter([float(xs[observed])], [float(ys[observed])], s=28, zorder=3, label=name, gid=_SITE, **style)
    return style["color"]


def accumulation_curve(
    posterior: Predictor | Posterior, m: Any, *, level: Any = 0.95, label: object = None, ax: "Axes | None" = None
) -> "Axes":
    """The species against the individuals: rarefied up to n, and predicted up to n + m, with a band.

    The band holds the number that continuing this very sample will reach.

    Parameters
    ----------
    posterior : Forecast, Fit or Posterior
    m : int or list of ints
        The last number of further draws, or all of them.
    level : number or None
        The probability of the band; None draws none.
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
        If the posterior has symbols, or a size is not a whole number.

    Examples
    --------
    >>> import exactbnp as eb
    >>> ax = None
    >>> for name in "naegleria_aerobic", "naegleria_anaerobic":
    ...     ax = eb.plots.accumulation_curve(eb.forecast(eb.datasets.load(name)), 3000, label=name, ax=ax)
    >>> ax.get_xlabel()
    'individuals'
    """
    sample = sample_of(posterior)
    inside, ms = _within(sample.n)[:-1], sorted({0, *_grid(m, sample.n)})
    if isinstance(posterior, Predictor):
        found = at_sizes(lambda m: posterior.new_species(m, band_level(level)), ms, "points")
        new, ends = fitted_curve(posterior, found)
    else:
        new = at_sizes(lambda m: float(posterior.expected_new_species(m, digits=DIGITS)), ms, "points")
        ends = [] if level is None else _certified_band(lambda m: posterior.new_species_interval(m, level), ms)
    species = [rarefaction(sample, size, digits=DIGITS) for size in inside] + [sample.j + each for each in new]
    ax, beyond = axes(ax), [sample.n + m for m in ms]
    color = _site(ax, inside + beyond, species, len(inside), label)
    if level is not None:
        band(ax, beyond, [(sample.j + lower, sample.j + upper) for lower, upper in ends], color, band_level(level))
    return finish(ax, "individuals", "expected number of species")


def _hill_curves(
    panels: Sequence["Axes"], forecast: Forecast, site: object, last: int, by_size: bool, level: float
) -> None:
    n = forecast.sample.n
    sizes = sorted(
        {
            *(round(n ** (i / 6)) for i in range(6)),
            *_within(n)[2::2],
            n,
            *(n + m for m in _grid(last - n, n)[::3]),
            last,
        }
    )
    sizes = [size for size in sizes if size]
    xs = sizes if by_size else [forecast.coverage_at(size) for size in sizes]
    banded = [] if forecast.filtered else xs if by_size else [x for x in xs[::-2] if 0 < x < 1]
    for q, ax in enumerate(panels):
        found = [forecast.hill_number(q, size, level) for size in sizes]
        values = [each.estimate for each in found]
        if forecast.filtered or not by_size:
            found = [forecast.hill_number(q, level=level, coverage=x) for x in banded]
        band(ax, banded, [each.interval for each in found], _site(ax, xs, values, sizes.index(n), site), level)


def diversity_curves(diversity: Diversity) -> "Axes":
    """Each site's three Hill numbers against size or coverage, with bands, in a new figure of three panels.

    Parameters
    ----------
    diversity : Diversity
        The result of `eb.diversity`. A dotted line marks where it compares the sites. Each curve runs to there, or to
        twice the site's n.

    Returns
    -------
    Axes
        The first panel; its figure has all three.

    Raises
    ------
    InputError
        If the first argument is not a result of `diversity`.

    Examples
    --------
    >>> import exactbnp as eb
    >>> len(eb.plots.diversity_curves(eb.diversity(eb.datasets.load("cottontail"))).figure.axes)
    3
    """
    from matplotlib import pyplot

    if not isinstance(diversity, Diversity):
        raise InputError(f"{describe(diversity)} must be the result of eb.diversity")
    width, level, by_size = 1.5 * SIZE[0], diversity.results[0].richness.level, diversity.standard == "size"
    panels = pyplot.subplots(1, 3, figsize=(width, SIZE[1]), layout="constrained")[1]
    for site, forecast in track(diversity.forecasts.items(), "sites"):
        last = max(round(result.size) for result in diversity.results if result.site == site)
        _hill_curves(panels, forecast, site, max(last, 2 * forecast.sample.n), by_size, level)
    for ax, title in zip(panels, _HILL_TITLES, strict=True):
        for target in {getattr(result, diversity.standard) for result in diversity.results}:
            ax.axvline(target, color="grey", linestyle=":", linewidth=1)
        ax.spines[["top", "right"]].set_visible(False)
        # A band can be far wider than all the curves, which it should not flatten.
        top = min(ax.get_ylim()[1], 2 * max(y for curve in ax.lines for _, y in np.asarray(curve.get_xydata())))
        ax.set(title=title, xlabel="individuals" if by_size else "sample coverage", ylim=(0, top))
        if not by_size and min(result.coverage for result in diversity.results) > _CROWDED_COVERAGE:
            ax.set_xscale("logit")
            ax.xaxis.set_major_formatter("{x:.12g}")
            ax.minorticks_off()
            ax.set_xlim(left=0.5)
    first: Axes = panels[0]
    first.set_ylabel("effective number of species")
    legend_beside(panels[-1], width)
    return first
