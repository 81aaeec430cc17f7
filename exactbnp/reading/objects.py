"""DataFrames, Series, arrays and mappings are read as the files that they would save, so the same rules hold."""

import csv
import io
from collections.abc import Iterable, Mapping
from typing import Any

from exactbnp.arithmetic.convert import is_a
from exactbnp.errors import InputError
from exactbnp.reading.cells import is_number
from exactbnp.reading.grid import Grid, read_grid
from exactbnp.reading.layout import MATRICES, Layout, ambiguity
from exactbnp.reading.source import Source


def grid_of_object(source: Any, layout: Layout | None) -> tuple[Grid, bool] | None:
    """The cells, and whether their first row is a header. None for any other source."""
    if is_a(source, "pandas", "DataFrame"):
        bare = layout in MATRICES and not any(map(_is_titled, source.axes))
        return _matrix("the DataFrame", source.to_numpy(object), layout) if bare else _frame(source)
    if is_a(source, "pandas", "Series"):
        if source.index.nlevels > 1:
            return _frame(source.to_frame("count"))
        cells = source.astype(object).where(source.notna(), None)
        if _is_titled(source.index) and source.dtype.kind in "iuf" and layout is not Layout.LABELS:
            return _pairs("the Series", list(cells.items()), layout)
        return _column("the Series", cells.tolist(), layout)
    if isinstance(source, Mapping):
        return _pairs("the mapping", list(source.items()), layout)
    if is_a(source, "numpy", "ndarray") and source.ndim == 1:
        return _column("the array", source.tolist(), layout)
    if is_a(source, "numpy", "ndarray") and source.ndim == 2:
        return _matrix("the array", source, layout)
    return None


def _is_titled(axis: Any) -> bool:
    return not is_a(axis, "pandas", "RangeIndex") or axis.name is not None


def _frame(frame: Any) -> tuple[Grid, bool]:
    if frame.columns.nlevels > 1:
        raise InputError("the DataFrame has several levels of column names; flatten them first")
    index = _is_titled(frame.index)
    titles = _is_titled(frame.columns) or index  # without a header, numbers in the index would pass for counts
    text = frame.to_csv(sep="\t", index=index, header=titles, na_rep="NA")
    return _grid("the DataFrame", text, "\t" if index or frame.shape[1] > 1 else ""), titles


def _matrix(name: str, array: Any, layout: Layout | None) -> tuple[Grid, bool]:
    if layout is None:
        raise ambiguity(f"{name} has no titles", *MATRICES, Layout.FREQUENCIES)
    if layout not in MATRICES:
        return _saved(name, array.tolist(), "\t"), False
    # The rows get names, so that no column of counts can pass for them.
    header = ["species" if layout is Layout.SPECIES_IN_ROWS else "site", *range(1, array.shape[1] + 1)]
    return _saved(name, [header, *([number, *row] for number, row in enumerate(array.tolist(), 1))], "\t"), True


def _pairs(name: str, pairs: list[tuple[Any, Any]], layout: Layout | None) -> tuple[Grid, bool]:
    if layout is None and any(is_number(str(key)) for key, _ in pairs[:1]):
        raise ambiguity(f"the keys of {name} are numbers", Layout.FREQUENCIES, Layout.SPECIES_COUNTS)
    header = ("frequency" if layout is Layout.FREQUENCIES else "species", "count")
    return _saved(name, [header, *pairs], "\t"), True


def _column(name: str, values: list[Any], layout: Layout | None) -> tuple[Grid, bool]:
    if layout is None and any(is_number(str(value)) for value in values[:1000]):
        raise ambiguity(f"the numbers in {name} may be counts or codes of species", Layout.ABUNDANCES, Layout.LABELS)
    return _saved(name, zip(["species" if layout in (None, Layout.LABELS) else "count", *values]), ""), True


def _saved(name: str, rows: Iterable[Iterable[Any]], separator: str) -> Grid:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return _grid(name, text.getvalue(), separator)


def _grid(name: str, text: str, separator: str) -> Grid:
    if "\n# " in text:
        raise InputError(f"{name} has a name that starts with '# '; rename it, or use the constructors of Sample")
    return read_grid(Source(name, text.encode(errors="backslashreplace")), separator)
