"""DataFrames, Series, arrays and mappings are read as the files that they would save, so the same rules hold."""

import csv
import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from exactbnp.arithmetic.convert import is_a
from exactbnp.errors import InputError
from exactbnp.reading.cells import is_number
from exactbnp.reading.grid import Grid, read_grid
from exactbnp.reading.options import MATRICES, Layout, Options, refusal
from exactbnp.reading.source import Source


def grid_of_object(source: Any, options: Options) -> tuple[Grid, Options] | None:
    """The cells, and the options with what the object itself says. None for any other source."""
    layout, headed = options.layout, replace(options, header_line=1)
    if is_a(source, "pandas", "Series"):
        cells = source.astype(object).where(source.notna(), None)
        if source.index.nlevels > 1:
            return _frame(source.to_frame("count"), options)
        if _is_titled(source.index) and source.dtype.kind in "iuf" and layout is not Layout.LABELS:
            return _pairs("the Series", list(cells.items()), layout), headed
        return _column("the Series", cells.tolist(), layout), headed
    if is_a(source, "pandas", "DataFrame"):
        bare = layout in MATRICES and not any(map(_is_titled, source.axes))
        return _matrix("the DataFrame", source.to_numpy(object), options) if bare else _frame(source, options)
    if isinstance(source, Mapping):
        return _pairs("the mapping", list(source.items()), layout), headed
    if is_a(source, "numpy", "ndarray") and source.ndim == 1:
        return _column("the array", source.tolist(), layout), headed
    return _matrix("the array", source, options) if is_a(source, "numpy", "ndarray") and source.ndim == 2 else None


def _is_titled(axis: Any) -> bool:
    return not is_a(axis, "pandas", "RangeIndex") or axis.name is not None


def _frame(frame: Any, options: Options) -> tuple[Grid, Options]:
    if frame.columns.nlevels > 1:
        raise InputError("the DataFrame has several levels of column names; flatten them first")
    index = _is_titled(frame.index)
    titles = _is_titled(frame.columns) or index  # without a header, numbers in the index would pass for counts
    text = frame.to_csv(sep="\t", index=index, header=titles, na_rep="" if "" in options.zero else "NA")
    grid = _grid("the DataFrame", text, "\t" if index or frame.shape[1] > 1 else "")
    return grid, replace(options, header_line=int(titles))


def _matrix(name: str, array: Any, options: Options) -> tuple[Grid, Options]:
    if options.layout is None and not options.columns:
        raise refusal(f"{name} has no titles", *MATRICES, Layout.FREQUENCIES)
    counts = options.count_column or (("*",) if options.layout in MATRICES else ())
    return _saved(name, array.tolist(), "\t"), replace(options, header_line=0, count_column=counts)


def _pairs(name: str, pairs: list[tuple[Any, Any]], layout: Layout | None) -> Grid:
    if layout is None and any(is_number(str(key)) for key, _ in pairs[:1]):
        raise refusal(f"the keys of {name} are numbers", Layout.FREQUENCIES, Layout.SPECIES_COUNTS)
    return _saved(name, [("frequency" if layout is Layout.FREQUENCIES else "species", "count"), *pairs], "\t")


def _column(name: str, values: list[Any], layout: Layout | None) -> Grid:
    if layout is None and any(is_number(str(value)) for value in values[:1000]):
        raise refusal(f"the numbers in {name} may be counts or codes of species", Layout.ABUNDANCES, Layout.LABELS)
    return _saved(name, zip(["species" if layout in (None, Layout.LABELS) else "count", *values]), "")


def _saved(name: str, rows: Iterable[Iterable[Any]], separator: str) -> Grid:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return _grid(name, text.getvalue(), separator)


def _grid(name: str, text: str, separator: str) -> Grid:
    if "\n# " in text:
        raise InputError(f"{name} has a name that starts with '# '; rename it, or use the constructors of Sample")
    return read_grid(Source(name, text.encode(errors="backslashreplace")), separator)
