"""Lines, bands and legends that stay legible however many sites share a figure."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from exactbnp.plots.canvas import COLORS, MARKERS, SIZE, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D

DASHES = ("-", "--", "-.", ":")
_MOST_INSIDE = 6
_ENTRIES_IN_A_COLUMN = 20
_BAND = "band"


def floats(values: Iterable[Any]) -> list[float]:
    return [float(value) for value in values]


def look(place: int) -> dict[str, Any]:
    """The colour and the marker of the site at this place. Their numbers share no factor, so 63 pairs differ."""
    return {"color": COLORS[place % len(COLORS)], "marker": MARKERS[place % len(MARKERS)]}


def line(ax: "Axes", xs: Sequence[Any], ys: Iterable[Any], label: object, **style: Any) -> "Line2D":
    """A line that differs from those already drawn: by colour and dashes, and once the colours repeat, by a marker."""
    drawn = len(ax.lines)
    usual: dict[str, Any] = look(drawn) | {"linestyle": DASHES[drawn % len(DASHES)]}
    if "marker" not in style:
        usual |= {"markevery": [-1], "markersize": 5} if drawn >= len(COLORS) else {"marker": ""}
    usual.update(style)
    return ax.plot(floats(xs), floats(ys), label=plain(label), **usual)[0]


def band(ax: "Axes", xs: Sequence[Any], ends: Sequence[Sequence[Any]], color: Any, level: float) -> None:
    """The intervals of a curve. The more bands there are, the fainter each is."""
    if not ends:
        return
    others = [area for area in ax.collections if area.get_gid() == _BAND]
    low, high = map(floats, zip(*ends, strict=True))
    label = None if others else f"{100 * level:g}% interval"
    others.append(ax.fill_between(floats(xs), low, high, color=color, linewidth=0, label=label, gid=_BAND))
    for area in others:
        area.set_alpha(max(0.035, min(0.2, 1.6 / len(others))))


def _entries(ax: "Axes") -> tuple[list[Any], list[str]]:
    """The legend's handles and labels, with the band's last."""
    entries = sorted(zip(*ax.get_legend_handles_labels(), strict=True), key=lambda entry: entry[0].get_gid() == _BAND)
    return [handle for handle, _ in entries], [label for _, label in entries]


def finish(ax: "Axes", x: str, y: str, whole_x: bool = False) -> "Axes":
    """Name the axes, and add the legend."""
    ax.set(xlabel=x, ylabel=y)
    if whole_x:
        ax.locator_params(axis="x", integer=True)
    entries = len(ax.get_legend_handles_labels()[0])
    if entries > _MOST_INSIDE:
        legend_beside(ax, SIZE[0] - 1 if len(ax.figure.axes) == 1 else None)
    elif entries:
        ax.legend(*_entries(ax), frameon=False)
    return ax


def legend_beside(ax: "Axes", width: float | None) -> None:
    """Put the legend to the right of the axes. Given the inches that the rest needs, the figure grows to hold both."""
    from matplotlib.figure import Figure

    entries = len(ax.get_legend_handles_labels()[0])
    columns = min(math.ceil(entries / _ENTRIES_IN_A_COLUMN), math.ceil(math.sqrt(entries) / 3))
    legend = ax.legend(
        *_entries(ax), frameon=False, loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns, fontsize="small"
    )
    if width is not None and isinstance(figure := ax.figure, Figure):
        box = legend.get_window_extent()
        wide, high = figure.get_size_inches()
        figure.set_size_inches(max(wide, width + box.width / figure.dpi), max(high, box.height / figure.dpi + 0.8))
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("constrained")
