"""What every figure shares: colours, axes and saving. matplotlib loads on first use."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from exactbnp.errors import InputError
from exactbnp.output.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
SIZE = (7.0, 4.2)
SUFFIXES = (".png", ".pdf", ".svg")


def axes(ax: "Axes | None" = None) -> "Axes":
    """The given axes, or new ones."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=SIZE, layout="constrained")[1]
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def plain(text: str) -> str:
    """A user's text as a label: dollar signs would otherwise start mathtext, and a leading _ hides a legend entry."""
    return text.replace("$", r"\$").replace("_", "\N{ZERO WIDTH SPACE}_", text.startswith("_"))


def check_path(path: str | os.PathLike[str]) -> None:
    """Refuse a bad file name before the work starts."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot write the figure {path}: its name must end in {', '.join(SUFFIXES)}")
    if not Path(path).parent.is_dir():
        raise InputError(f"cannot write the figure {path}: there is no folder {Path(path).parent}")


def save(drawing: Any, path: str | os.PathLike[str]) -> None:
    """Write a Figure, or the figure of an Axes, whole or not at all."""
    check_path(path)
    with replacing(path) as draft:
        drawing.figure.savefig(draft, dpi=150)
