"""What every figure shares: colours, axes and saving. matplotlib loads on first use."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, overload

from exactbnp.errors import InputError
from exactbnp.output.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# A series has its own marker too, so that colour is never the only cue.
MARKERS = "os^DvPX<>"
SIZE = (7.0, 4.2)
SUFFIXES = (".png", ".pdf", ".svg")


def axes(ax: "Axes | None" = None, size: tuple[float, float] = SIZE) -> "Axes":
    """The given axes, or new ones in a figure of this size, in inches."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=size, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


@overload
def plain(label: None) -> None: ...
@overload
def plain(label: object) -> str: ...
def plain(label: object) -> str | None:
    """A user's label, such as a name or a year, as text that is drawn as it is. None stays None."""
    if label is None:
        return None
    text = str(label).replace("$", r"\$")  # a dollar sign would start mathtext
    return "\N{ZERO WIDTH SPACE}" + text if text.startswith("_") else text  # a leading _ hides a legend entry


def check_path(path: str | os.PathLike[str]) -> None:
    """Refuse a bad file name before the work starts."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot write the figure {path}: its name must end in {', '.join(SUFFIXES)}")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot write the figure {path}: there is no folder {Path(path).parent}")


def save(drawing: object, path: str | os.PathLike[str]) -> None:
    """Write a figure to a file, whole or not at all.

    Parameters
    ----------
    drawing : Figure, SubFigure or Axes
        The figure, or any part of it. An array of Axes, as `subplots` gives, will do too.
    path : str or path
        Its suffix sets the format: .png, .pdf or .svg.

    Raises
    ------
    InputError
        If `drawing` belongs to no figure, or the file cannot be written.

    Examples
    --------
    >>> import tempfile
    >>> import exactbnp as eb
    >>> sizes = eb.compare_population_sizes(eb.datasets.load("cottontail"), ["chao1", "ace"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     eb.plots.save(eb.plots.size_intervals(sizes), f"{folder}/sizes.png")
    """
    import numpy as np
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure, SubFigure

    check_path(path)
    part = drawing.flat[0] if isinstance(drawing, np.ndarray) and drawing.size else drawing
    figure = part.figure if isinstance(part, Artist) else None
    # The figure of Axes may be a SubFigure, whose own is the whole one.
    whole = figure.figure if isinstance(figure, SubFigure) else figure
    if not isinstance(whole, Figure):
        raise InputError(f"cannot save a {type(drawing).__name__} as a figure; pass a matplotlib Figure or Axes")
    with replacing(path) as draft:
        whole.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=150)
