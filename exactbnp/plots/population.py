"""Figures of the number N of species in the population."""

from typing import TYPE_CHECKING

from exactbnp.arithmetic.convert import count, describe
from exactbnp.errors import InputError
from exactbnp.plots.canvas import COLORS, axes
from exactbnp.population.comparison import Comparison
from exactbnp.population.result import PopulationSize, percent, shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SIZE_LABEL = "Number of species N"


def posterior_of_size(result: PopulationSize, ax: "Axes | None" = None) -> "Axes":
    """The posterior of N, a little beyond its interval: a histogram of the draws, or the law itself."""
    import numpy as np

    if not isinstance(result, PopulationSize):
        raise InputError(f"result = {describe(result)} must come from population_size")
    if result.interval is None or result.level is None or (result.draws is None and result.curve is None):
        raise InputError(f"{result.method} gives no posterior to draw; plots.size_intervals draws any method")
    low, high = map(int, result.interval)
    margin = (high - low) // 4 + 2
    first, last = max(low - margin, result.seen), min(high + margin, result.largest or high + margin)
    ax = axes(ax)
    if result.curve is None:
        width = (last - first) // 80 + 1
        edges = np.array([size - 0.5 for size in range(first, last + width + 1, width)])
        ax.stairs(np.histogram(result.draws, edges)[0] / (result.draws.size * width), edges, color=COLORS[0], fill=True)
    else:
        sizes = list(range(first, last + 1, (last - first) // 400 + 1))
        ax.plot(np.array(sizes, dtype=float), result.curve(sizes), color=COLORS[0], marker="." * (len(sizes) < 60))
    label = f"{percent(result.level)} credible interval"
    ax.axvspan(float(low), float(high), color="0.9", zorder=0, label=label)
    ax.axvline(float(result.estimate), color=COLORS[1], linestyle="--", label=f"median {shown(result.estimate)}")
    ax.set(xlabel=_SIZE_LABEL, ylabel="Posterior probability", title=f"{result.method} ({result.kind})", ylim=(0, None))
    ax.legend(framealpha=1)
    return ax


def size_intervals(comparison: Comparison, truth: int | None = None, ax: "Axes | None" = None) -> "Axes":
    """Each method's estimate and interval. A heuristic has no interval, so it gets a hollow point alone."""
    from matplotlib.ticker import LogLocator

    if not isinstance(comparison, Comparison):
        raise InputError(f"comparison = {describe(comparison)} must come from compare_population_sizes")
    truth = None if truth is None else count(truth, "truth", 1)
    if not comparison:
        raise InputError("no method gave an answer, so there is nothing to draw")
    ax = axes(ax)
    for row, size in enumerate(comparison.values()):
        if size.interval is not None:
            ax.plot([float(end) for end in size.interval], [row, row], color=COLORS[0])
        ax.plot(float(size.estimate), row, "o", color=COLORS[0], fillstyle="full" if size.interval else "none")
    ax.axvline(float(size.seen), color="0.4", linestyle=":", label="species seen")
    if truth is not None:
        ax.axvline(float(truth), color=COLORS[1], linestyle="--", label="true N")
    labels = [method + " (heuristic)" * (size.kind == "heuristic") for method, size in comparison.items()]
    ax.set_yticks(range(len(labels)), labels)
    wide = ax.dataLim.x1 > 10 * size.seen
    ax.set(xscale="log" if wide else "linear", ylim=(len(labels) - 0.5, -0.5))
    if wide and ax.dataLim.x1 < min(1000 * size.seen, 1e6):  # powers of ten alone would leave a label or two
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set_major_formatter("{x:.0f}")
    ax.set_xlabel(f"{_SIZE_LABEL}: estimate and {percent(comparison.level)} interval{' (log scale)' * bool(wide)}")
    ax.legend(frameon=False)
    return ax
