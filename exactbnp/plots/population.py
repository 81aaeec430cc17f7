"""Figures of the number N of species in the population."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from exactbnp.arithmetic.convert import count, describe
from exactbnp.errors import InputError, LimitError
from exactbnp.plots.canvas import COLORS, SIZE, axes, plain
from exactbnp.plots.style import look
from exactbnp.population.comparison import SizeComparison
from exactbnp.population.result import PopulationSize, percent, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZE_LABEL = "Number of species N"
_MAX_INTERVALS = 1000


def posterior_of_size(result: PopulationSize, ax: "Axes | None" = None) -> "Axes":
    """Draw the posterior of N a little beyond its interval: a histogram of the draws, or the law itself.

    Parameters
    ----------
    result : PopulationSize
        From a Bayesian method of `population_size`.
    ax : Axes, optional
        By default, new ones.

    Returns
    -------
    Axes

    Raises
    ------
    InputError
        If the result has no posterior.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.plots.posterior_of_size(eb.population_size(eb.datasets.load("cottontail"), "gnedin")).get_title()
    'gnedin (certified)'
    """
    import numpy as np

    if not isinstance(result, PopulationSize):
        raise InputError(f"result = {describe(result)} must come from population_size")
    if result.interval is None or result.level is None or (result.draws is None and result.curve is None):
        raise InputError(f"this {result.kind} result has no posterior to draw; plots.size_intervals draws any")
    low, high = map(int, result.interval)
    margin = (high - low) // 4 + 2
    first, last = max(low - margin, result.seen), min(high + margin, result.largest or high + margin)
    ax = axes(ax)
    if result.draws is not None:
        width = (last - first) // 80 + 1
        edges = np.array([size - 0.5 for size in range(first, last + width + 1, width)])
        ax.stairs(np.histogram(result.draws, edges)[0] / (result.draws.size * width), edges, color=COLORS[0], fill=True)
    elif result.curve is not None:
        sizes = list(range(first, last + 1, (last - first) // 400 + 1))
        marker = "." if len(sizes) < 60 else ""
        ax.plot(np.array(sizes, dtype=float), result.curve(sizes), color=COLORS[0], marker=marker)
    label = f"{percent(result.level)} credible interval"
    ax.axvspan(float(low), float(high), color="0.9", zorder=0, label=label)
    ax.axvline(float(result.estimate), color=COLORS[1], linestyle="--", label=f"median {shown(result.estimate)}")
    ax.set(xlabel=_SIZE_LABEL, ylabel="Posterior probability", title=f"{result.method} ({result.kind})", ylim=(0, None))
    ax.legend(framealpha=1)
    return ax


def size_intervals(
    comparison: SizeComparison | Mapping[str, SizeComparison], truth: int | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw estimates of N with their intervals: a row for each method, or for each site.

    A heuristic has no interval, so it gets a hollow point. An interval with no upper limit is dotted.

    Parameters
    ----------
    comparison : SizeComparison, or a mapping of site names to them
        From `compare_population_sizes`.
    truth : int, optional
        The true N, drawn as a line.
    ax : Axes, optional
        By default new ones, as tall as the rows need.

    Returns
    -------
    Axes

    Raises
    ------
    InputError
        If no method gave an answer, or there are too many rows to read.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sites = {name: eb.compare_population_sizes(eb.datasets.load(name), "ace") for name in ("cottontail", "traffic")}
    >>> [label.get_text() for label in eb.plots.size_intervals(sites).get_yticklabels()]
    ['cottontail', 'traffic']
    """
    from matplotlib.lines import Line2D

    sites = {"": comparison} if isinstance(comparison, SizeComparison) else comparison
    if not isinstance(sites, Mapping) or not all(isinstance(site, SizeComparison) for site in sites.values()):
        raise InputError(f"comparison = {describe(comparison)} must come from compare_population_sizes")
    truth = None if truth is None else count(truth, "truth", 1)
    sizes = [size for site in sites.values() for size in site.values()]
    if not sizes:
        raise InputError("no method gave an answer, so there is nothing to draw")
    methods = {size.method: size.method + (" (heuristic)" if size.kind == "heuristic" else "") for size in sizes}
    styles = dict.fromkeys(methods, look(0))
    legend = [Line2D([], [], color="0.4", marker="|", linestyle="", label="species seen")]
    if isinstance(comparison, SizeComparison):
        rows = [(label, [comparison[method]]) for method, label in methods.items()]
    else:
        rows = [(str(name), list(site.values())) for name, site in sites.items()]
        styles = {method: look(place) for place, method in enumerate(methods)}
        legend += [Line2D([], [], label=label, **styles[method]) for method, label in methods.items()]
    lines = max(len(row) for _, row in rows)
    check_rows(len(rows), lines)
    ax = axes(ax, (SIZE[0], max(SIZE[1], 1.2 + len(rows) * (0.09 + 0.1 * lines))))

    for place, (_, row) in enumerate(rows):
        if place % 2:
            ax.axhspan(place - 0.5, place + 0.5, color="0.95", linewidth=0, zorder=0)
        if row:
            ax.vlines(float(row[0].seen), place - 0.4, place + 0.4, color="0.4")
        else:
            ax.text(0.5, place, "no answer", transform=ax.get_yaxis_transform(), ha="center", va="center", color="0.4")
    reach = [
        float(end) for size in sizes for end in (size.seen, size.estimate, *(size.interval or ())) if end != math.inf
    ]
    if truth is not None:
        legend.append(ax.axvline(float(truth), color=COLORS[1], linestyle="--", label="true N"))
        reach.append(float(truth))
    _scale(ax, min(reach), max(reach), percent(next(iter(sites.values())).level))
    for place, (_, row) in enumerate(rows):
        for size in row:
            offset = 0.85 * ((list(methods).index(size.method) + 0.5) / len(methods) - 0.5) if lines > 1 else 0
            _draw_interval(ax, size, place + offset, **styles[size.method])
    if any(math.inf in (size.interval or ()) for size in sizes):
        legend.append(Line2D([], [], color="0.4", linestyle=":", label="no upper limit"))
    ax.set_yticks(
        range(len(rows)), [plain(label if len(label) <= 32 else f"{label[:15]}…{label[-16:]}") for label, _ in rows]
    )
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.legend(handles=legend, loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, fontsize="small")
    return ax


def check_rows(rows: int, lines_a_row: int) -> None:
    """Refuse a figure of intervals that would be too tall to read."""
    if rows * lines_a_row > _MAX_INTERVALS:
        raise LimitError(f"the figure would have over {_MAX_INTERVALS} intervals; choose fewer sites or methods")


def _scale(ax: "Axes", least: float, greatest: float, level: str) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    label = f"{_SIZE_LABEL}: estimate and {level} interval"
    if greatest <= 10 * least:
        margin = 0.05 * (greatest - least or 2 * least)
        ax.set(xlim=(least - margin, greatest + 2 * margin), xlabel=label)
        return
    ax.set(xscale="log", xlim=(least / 1.2, greatest * 1.4), xlabel=f"{label} (log scale)")
    if greatest < min(1000 * least, 1e6):  # powers of ten alone would leave a label or two
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:.0f}", minor_formatter=NullFormatter())


def _draw_interval(ax: "Axes", size: PopulationSize, y: float, color: str, marker: str) -> None:
    if size.interval is not None:
        low, high = map(float, size.interval)
        ax.plot([low, min(high, ax.get_xlim()[1])], [y, y], color=color, linestyle=":" if high == math.inf else "-")
    if size.kind != "lower-bound":
        fill = "full" if size.interval else "none"
        ax.plot(float(size.estimate), y, marker=marker, color=color, markersize=5, fillstyle=fill)
