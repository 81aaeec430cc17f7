"""The paper's Figure 1: mean estimate, RMSE and coverage by setting, a column for each N."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from exactbnp.plots.canvas import plain
from exactbnp.plots.style import look
from exactbnp.study.cell import Cell

_Z = 1.96
_MAX_INCHES = 60
# Means above this multiple of N would flatten all the others, so they are written out at the top.
_MEAN_CEILING = 2.0


def _wilson(share: float, trials: int) -> tuple[float, float]:
    """Wilson's interval, which keeps a width at 0% and 100%."""
    pull = _Z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return centre - half, centre + half


def _draw_cell(axes: Sequence[Axes], x: float, cell: Cell, place: int) -> None:
    """`place` is that of the cell's method."""
    if cell.mean is None or cell.rmse is None or cell.coverage is None:
        return
    means, errors, coverages = axes
    style = look(place)
    style.update(markersize=4.5, linestyle="none")
    if cell.mean <= _MEAN_CEILING * cell.species:
        means.errorbar(x, cell.mean, _Z * (cell.mean_error or 0), **style)
    else:
        means.plot(x, 0.97, transform=means.get_xaxis_transform(), **style)
        text = f"{cell.mean / cell.species:.3g} N \N{RIGHTWARDS ARROW}"
        means.text(x, 0.94, text, transform=means.get_xaxis_transform(), rotation=90, ha="center", va="top", size=8)
    errors.errorbar(x, cell.rmse, _Z * (cell.rmse_error or 0), **style)
    low, high = _wilson(cell.coverage, cell.fits)
    reach = [[100 * max(cell.coverage - low, 0)], [100 * max(high - cell.coverage, 0)]]
    coverages.errorbar(x, 100 * cell.coverage, reach, **style)


def draw(cells: Sequence[Cell], definitions: Mapping[str, str], replicates: int) -> Figure:
    """`definitions` maps the name of each method to its definition."""
    settings, methods = list(dict.fromkeys(cell.setting for cell in cells)), list(definitions)
    sizes = list(dict.fromkeys(cell.species for cell in cells))
    width = max(0.42 * len(settings) + 0.8, 4.5)
    figure = Figure(figsize=(min(max(width * len(sizes), 8), _MAX_INCHES), 9), layout="constrained")
    grid = figure.subplots(3, len(sizes), sharex=True, squeeze=False)
    for cell in cells:
        x = settings.index(cell.setting) + 0.76 * ((methods.index(cell.method) + 0.5) / len(methods) - 0.5)
        _draw_cell(list(grid[:, sizes.index(cell.species)]), x, cell, methods.index(cell.method))

    for species, (means, errors, coverages) in zip(sizes, grid.T, strict=True):
        means.set_title(f"N = {species}")
        means.axhline(species, color="0.4", linewidth=0.8, linestyle="--")
        if any((cell.mean or 0) > _MEAN_CEILING * species for cell in cells if cell.species == species):
            means.set_ylim(top=1.1 * _MEAN_CEILING * species)
        if any(cell.rmse for cell in cells if cell.species == species):
            errors.set_yscale("log")
            errors.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
            errors.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.10g}"))
            errors.yaxis.set_minor_formatter(NullFormatter())
        coverages.axhline(95, color="0.4", linewidth=0.8, linestyle="--")
        coverages.set(ylim=(-4, 104), xlim=(-0.5, len(settings) - 0.5), xlabel="Setting")
        rotation = 30 if max(map(len, settings)) > 4 else 0
        coverages.set_xticks(range(len(settings)), map(plain, settings), rotation=rotation)
        for axes in (means, errors, coverages):
            for place in range(1, len(settings), 2):
                axes.axvspan(place - 0.5, place + 0.5, color="0.94", linewidth=0, zorder=0)
    for axes, label in zip(grid[:, 0], ("Mean estimate", "RMSE (log scale)", "Coverage (%)"), strict=True):
        axes.set_ylabel(label)

    labels = [f"{name} (heuristic)" if definitions[name].startswith("pitman-yor") else name for name in methods]
    handles = [
        grid[0, 0].plot([], [], markersize=4.5, linestyle="none", **look(place))[0] for place in range(len(methods))
    ]
    figure.legend(
        handles, list(map(plain, labels)), loc="outside upper center", ncols=4, frameon=False, markerscale=1.5
    )
    key = "Bars: 95% Monte Carlo intervals. Dashed: the true N, and 95% coverage."
    figure.supxlabel(f"{replicates} data sets a setting. {key}", size=10)
    return figure
