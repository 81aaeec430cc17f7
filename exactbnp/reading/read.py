"""The public readers."""

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from exactbnp.arithmetic.convert import count, one_or_more
from exactbnp.errors import InputError
from exactbnp.names import known_name, look_up
from exactbnp.reading import defaults, doubts
from exactbnp.reading.cells import quoted
from exactbnp.reading.formats import Format, known_plan
from exactbnp.reading.grid import SEPARATORS, Grid, read_grid, with_whole_names
from exactbnp.reading.objects import grid_of_object
from exactbnp.reading.options import Layout, Options, listed
from exactbnp.reading.plan import Plan, declared
from exactbnp.reading.shapes import biom_grid
from exactbnp.reading.source import load
from exactbnp.reading.table import Top, find_table
from exactbnp.reading.tally import ONLY, Sites, tally
from exactbnp.reading.vocabulary import Role, folded, role
from exactbnp.sample import Sample

Names = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Reading:
    """The samples in a file, and how it was read. It prints as its notes.

    Attributes
    ----------
    samples : dict of str to Sample
    layout : str
    notes : list of str
        The format, n and j, and whatever was left out.
    by_site : bool
        Whether the samples are named after sites.
    empty_sites : list of str
        The sites that were left out for having no individuals.
    warnings : list of str
        The notes that `read_sample` and `read_samples` give as warnings.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.read_data({"Perca": 5, "Esox": 1}).samples
    {'the mapping': Sample(n=6, j=2, distinct frequencies=2)}
    """

    samples: dict[str, Sample]
    layout: Layout
    notes: list[str]
    by_site: bool
    empty_sites: list[str]
    warnings: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.notes)


def read_sample(source: Any, **options: Any) -> Sample:
    """The one sample in a file, or that of one site, or of several sites pooled.

    Parameters
    ----------
    source, **options
        As for `read_data`: `layout`, `species_column`, `count_column`, `site`, `pool`, `where`, `ignore` and others.

    Returns
    -------
    Sample
        The exact counts.

    Raises
    ------
    InputError
        As `read_data` does, and if there are several sites.

    Examples
    --------
    >>> import io
    >>> import exactbnp as eb
    >>> eb.read_sample(io.StringIO("species,pond,creek\\nPerca,5,1\\nEsox,0,2"), pool=True)
    Sample(n=8, j=2, distinct frequencies=2)
    """
    reading = read_data(source, **options)
    if len(reading.samples) > 1:
        raise InputError(
            f"there are {len(reading.samples):,} sites ({listed(reading.samples)}); "
            "choose one with site=, add them up with pool=True, or use read_samples"
        )
    return next(iter(_with_warnings(reading).values()))


def read_samples(source: Any, **options: Any) -> dict[str, Sample]:
    """The sample of each site, by name. Sites with no individuals are left out, with a warning.

    Parameters
    ----------
    source, **options
        As for `read_data`: `layout`, `species_column`, `count_column`, `site_column`, `where`, `ignore` and others.

    Returns
    -------
    dict of str to Sample
        The exact counts. A file without sites gives one sample, named after the file.

    Raises
    ------
    InputError
        As `read_data` does.

    Examples
    --------
    >>> import io
    >>> import exactbnp as eb
    >>> file = io.StringIO("bed,fish,seen\\nA,Perca,5\\nB,Esox,2\\nA,Perca,1")
    >>> eb.read_samples(file, species_column="fish", count_column="seen", site_column="bed")
    {'A': Sample(n=6, j=1, distinct frequencies=1), 'B': Sample(n=2, j=1, distinct frequencies=1)}
    """
    return _with_warnings(read_data(source, **options))


def _with_warnings(reading: Reading) -> dict[str, Sample]:
    for warning in reading.warnings:
        warnings.warn(warning, stacklevel=3)
    return reading.samples


def read_data(
    source: Any,
    *,
    layout: str | None = None,
    site: Names = None,
    pool: bool = False,
    species_column: Names = None,
    count_column: Names = None,
    site_column: Names = None,
    frequency_column: str | int | None = None,
    where: str | Iterable[str] | Mapping[Any, Names] | None = None,
    ignore: Names = None,
    keep: Names = None,
    blank_is_zero: bool = False,
    zero: Names = None,
    fill_down: bool = False,
    merge_spellings: bool = False,
    header_line: int | None = None,
    separator: str | None = None,
    decimal_mark: str | None = None,
    encoding: str | None = None,
) -> Reading:
    """Read counts of species, and say how. What could be read in two ways is refused, with the argument for each.

    A column is given by its title, or by its number from 1. Arguments that take names take one or a list, and in a
    name ``*`` stands for any text.

    Parameters
    ----------
    source : path, "-", open file, mapping, array, Series or DataFrame
        ``FILE::NAME`` picks a sheet of a workbook or a label of a mothur file.
    layout : str, optional
        Such as "frequencies", "labels", "species-in-rows" or "sites-in-rows".
    site : names, optional
        The sites to keep.
    pool : bool
        Add the sites together.
    species_column, site_column : names, optional
        The columns that name the species and the site. Rows with the same names add up.
    count_column : names, optional
        The column of counts, or each of those in a wide table.
    frequency_column : name, optional
        In a frequency table, the column that says how often; `count_column` then counts species.
    where : str, list of str or mapping, optional
        The rows to read: "rank=S", "stage!=larva" or {"year": [2019, 2020]}.
    ignore, keep : names, optional
        Rows and columns to leave out; and those to count though their names are in doubt.
    blank_is_zero : bool
        Read an empty cell as 0.
    zero : names, optional
        Other marks to read as 0, such as "NA".
    fill_down : bool
        Read an empty name as the one above it, as merged cells and pivot tables leave them.
    merge_spellings : bool
        Take names that differ in case, spacing or a final full stop as one.
    header_line : int, optional
        The line of the header, from 1; 0 if there is none.
    separator : str, optional
        One character, or "tab", "space" or "none".
    decimal_mark : {".", ","}, optional
        The other of the two then marks thousands.
    encoding : str, optional
        UTF-8 by default.

    Returns
    -------
    Reading
        The exact counts, and notes.

    Raises
    ------
    InputError
        If the data hold no counts, or if their reading is in doubt.
    LimitError
        If they are past a limit on size.

    Examples
    --------
    >>> import io
    >>> import exactbnp as eb
    >>> eb.read_data(io.StringIO("species,count\\nPerca,5\\nEsox,1\\nOther,9"), ignore="Other")
    Data: the data, read as species-counts (one row for each species, with its count); n = 6, j = 2.
    Rows left out: 1.
    """
    if isinstance(where, Mapping):
        where = [f"{column}={value}" for column, values in where.items() for value in _names(values)]
    options = Options(
        None if layout is None else Layout(known_name(layout, map(str, Layout), "layout")),
        _names(species_column),
        _names(count_column),
        _names(site_column),
        _names(frequency_column),
        _names(where),
        _names(ignore),
        _names(keep),
        _names(zero) + (("",) if blank_is_zero else ()),
        fill_down,
        merge_spellings,
        None if header_line is None else count(header_line, "header_line"),
        None if decimal_mark is None else known_name(decimal_mark, ".,", "decimal_mark"),
    )
    grid, options = grid_of_object(source, options) or (_grid(source, separator, encoding), options)
    try:
        return _read(grid, options, _names(site), pool)
    except InputError as error:
        if str(error).startswith((f"{grid.name}:", f"{grid.name} ")):
            raise
        raise type(error)(f"{grid.name}: {error}") from None


def _names(names: Names) -> tuple[str, ...]:
    return () if names is None else tuple(str(name).strip() for name in one_or_more(names))


def _grid(source: Any, separator: str | None, encoding: str | None) -> Grid:
    if separator is not None and not (isinstance(separator, str) and re.fullmatch(r'[^\w"\n\r\0]', separator)):
        separator = look_up(separator, SEPARATORS, "separator", {"\\t": "tab"})
    loaded = load(source, encoding)
    return biom_grid(loaded) or read_grid(loaded, separator)


def _plan(grid: Grid, options: Options) -> tuple[Format | None, Plan]:
    top = Top(grid)
    format, plan = known_plan(top, options) or (None, None)
    if grid.part is not None and not (format and format.name.startswith("mothur")):
        raise InputError(f"::{grid.part} does not apply, since this is neither a workbook nor a file of mothur")
    if plan is None:
        if grid.separator == " ":
            top = Top(with_whole_names(grid, options))
        plan = declared(defaults.upright(find_table(top, options), options), options)
    if not (format and plan.counts and plan.layout):
        defaults.finish(plan)
    plan.settle_layout()
    return format, replace(plan)  # a copy judges decimal marks afresh, from the counts alone


def _read(grid: Grid, options: Options, names: tuple[str, ...], pool: bool) -> Reading:
    format, plan = _plan(grid, options)
    layout, (sites, row_notes) = Layout(plan.layout or ""), tally(plan)
    doubts.question_samples(plan, list(sites.values()))
    by_site, sites = ONLY not in sites, _chosen(sites, names)
    pool = pool or bool(format and format.pooled and not names)
    tables = {name: each for name, each in sites.items() if any(i and c for i, c in each.items())}
    empty = [name for name in sites if name not in tables]
    if not tables or (empty and names and not pool):
        raise InputError(f"there are no individuals{f' at {listed(empty)}' if by_site else ''}")
    if not by_site:
        tables, what = {PurePath(grid.name.partition("::")[0].removesuffix(".gz")).stem: sites[ONLY]}, ""
    elif pool:
        (pooled,) = (tally(plan, sites)[0] if len(sites) > 1 else sites).values()
        tables, what, empty = {"pooled": pooled}, f"{len(sites):,} sites pooled, ", []
    else:
        what = f"site {next(iter(tables))}, " if len(tables) == 1 else f"{len(tables):,} sites, "
    samples = {name: Sample.from_frequencies(each) for name, each in tables.items()}
    alerts = [f"Left out for having no individuals: {listed(empty)}."] if empty else []
    notes = [*plan.table.notes, *_column_notes(plan), *row_notes]
    if plan.frequency:
        alerts += filter(None, map(doubts.warning_of_cap, tables.values()))
        if any(each[0] for each in tables.values()):
            notes.append("Species of frequency 0 are no part of a sample, and were left out.")
    how = f"{format.name} ({layout})" if format else f"{layout} ({layout.meaning})"
    summary = f"Data: {grid.name}, read as {how}; {what}{_sizes(samples)}."
    return Reading(samples, layout, [summary, *notes, *alerts], by_site and not pool, empty, alerts)


def _chosen(sites: Sites, names: tuple[str, ...]) -> Sites:
    """The sites asked for, each by its very name or, failing that, in another letter case."""
    if names and ONLY in sites:
        raise InputError("it holds one sample and names no sites, so no site can be chosen")
    chosen = set()
    for name in names:
        matches = [name] if name in sites else [site for site in sites if folded(site) == folded(name)]
        if len(matches) != 1:
            raise InputError(f"it has no site {quoted(name)}; it has {listed(matches or sites)}")
        chosen.add(matches[0])
    return {site: each for site, each in sites.items() if site in chosen or not names}


def _column_notes(plan: Plan) -> list[str]:
    table, notes = plan.table, []
    untelling = table.width == 2 and {*map(role, table.header or ())} == {Role.UNKNOWN}
    if plan.options.header_line is None and (untelling or (table.width == 1 and (table.header or not plan.counts))):
        first = quoted(" ".join(table.header or table.head[0].cells))
        notes.append(f"The first line, {first}, was read as {'a header' if table.header else 'a label'}.")
    if plan.layout is Layout.SITES_IN_ROWS and table.header:
        first, last = (quoted(table.title(plan.counts[i])) for i in (0, -1))
        notes.append(f"The species are the columns from {first} to {last}.")
    used = {*plan.species, *plan.counts, *plan.sites, *plan.frequency}
    unused = [
        table.title(i) or str(i + 1)
        for i in range(table.width)
        if i not in used and (table.title(i) if table.header else any(table.column(i)))
    ]
    return notes + [f"Columns not used: {listed(unused)}."] * bool(unused)


def _sizes(samples: dict[str, Sample]) -> str:
    if len(samples) <= 4:
        named = "{0}: " if len(samples) > 1 else ""
        return "; ".join(named.format(name) + f"n = {each.n}, j = {each.j}" for name, each in samples.items())
    n, j = [sample.n for sample in samples.values()], [sample.j for sample in samples.values()]
    return f"n from {min(n)} to {max(n)}, j from {min(j)} to {max(j)}"
