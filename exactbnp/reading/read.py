"""The public readers."""

import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from exactbnp.arithmetic.convert import one_or_more
from exactbnp.errors import InputError
from exactbnp.reading import mothur
from exactbnp.reading.cells import is_number, quoted
from exactbnp.reading.detect import detect
from exactbnp.reading.grid import Grid, read_grid
from exactbnp.reading.labels import tally_labels
from exactbnp.reading.layout import MATRICES, Layout, named_layout
from exactbnp.reading.objects import grid_of_object
from exactbnp.reading.plan import Plan
from exactbnp.reading.source import load
from exactbnp.reading.spaces import with_whole_names
from exactbnp.reading.table import find_table
from exactbnp.reading.tally import ONLY, Tally, check_sites, is_chosen, tally
from exactbnp.reading.vocabulary import Role, role
from exactbnp.sample import Sample

Sites = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Reading:
    """The samples in a file, and how it was read."""

    samples: dict[str, Sample]
    layout: Layout
    notes: list[str]
    by_site: bool  # whether the samples are named after sites
    empty_sites: list[str]

    def __repr__(self) -> str:
        return "\n".join(self.notes)


def read_sample(source: Any, *, layout: str | None = None, site: Sites = None, pool: bool = False) -> Sample:
    """The one sample in a file, or that of one site, or of several sites pooled. See `read_data`."""
    samples = read_data(source, layout=layout, site=site, pool=pool).samples
    if len(samples) > 1:
        raise InputError(
            f"there are {len(samples):,} sites ({_listed(samples)}); "
            "choose one with site=, add them up with pool=True, or use read_samples"
        )
    return next(iter(samples.values()))


def read_samples(source: Any, *, layout: str | None = None, site: Sites = None) -> dict[str, Sample]:
    """The sample of each site, by name. Sites with no individuals are left out, with a warning. See `read_data`."""
    reading = read_data(source, layout=layout, site=site)
    if reading.empty_sites:
        warnings.warn(_empty_note(reading.empty_sites), stacklevel=2)
    return reading.samples


def read_data(source: Any, *, layout: str | None = None, site: Sites = None, pool: bool = False) -> Reading:
    """Read a path, `-` (standard input), an open file, a mapping, an array, a Series or a DataFrame; say how.

    `layout` chooses among readings where several are plausible. `site` keeps one site or a list of them,
    and `pool` adds the sites up. `FILE::NAME` picks a sheet of a workbook or a label of a mothur file.
    """
    wanted = named_layout(layout)
    chosen = [] if site is None else list(map(str, one_or_more(site)))
    grid, headed = grid_of_object(source, wanted) or (read_grid(load(source)), False)
    try:
        return _read(grid, headed, wanted, chosen, pool)
    except InputError as error:
        if str(error).startswith((f"{grid.name}:", f"{grid.name} ")):
            raise
        raise type(error)(f"{grid.name}: {error}") from None


def _read(grid: Grid, headed: bool, layout: Layout | None, chosen: list[str], pool: bool) -> Reading:
    if layout is Layout.MOTHUR or (layout in (None, Layout.SITES_IN_ROWS) and mothur.is_shared_file(grid)):
        layout, (plan, notes) = Layout.MOTHUR, mothur.shared_plan(grid)
    elif grid.part is not None:
        raise InputError(f"::{grid.part} does not apply, since this is neither a workbook nor a mothur shared file")
    else:
        plan = detect(find_table(with_whole_names(grid, layout), headed), layout)
        layout, notes = plan.layout, _notes_on_columns(plan, headed)
    counted = (tally_labels if layout is Layout.LABELS else tally)(plan, chosen if pool else None)
    check_sites(len(counted.sites))
    by_site = ONLY not in counted.sites
    sites = _chosen_sites(counted, chosen)
    empty = [name for name, each in sites.items() if not any(i and c for i, c in each.items())]
    if len(empty) == len(sites) or (empty and chosen and not pool):
        raise InputError(f"there are no individuals{f' at {_listed(empty)}' if by_site else ''}")
    notes += counted.notes
    if not by_site:
        samples, what = {_stem(grid.name): Sample.from_frequencies(sites[ONLY])}, ""
    elif pool:
        pooled = counted.pooled if len(sites) > 1 else next(iter(sites.values()))
        if pooled is None:
            raise InputError("its sites cannot be pooled, since it does not say which species they share")
        samples, what, empty = {"pooled": Sample.from_frequencies(pooled)}, f"{len(sites):,} sites pooled, ", []
    else:
        left_out = set(empty)
        samples = {name: Sample.from_frequencies(each) for name, each in sites.items() if name not in left_out}
        what = f"site {next(iter(samples))}, " if len(samples) == 1 else f"{len(samples):,} sites, "
        notes += [_empty_note(empty)] * bool(empty)
    if all(each.keys() <= {0, 1} for each in sites.values()) and plan.counts and plan.frequency is None:
        notes.append("Every count is 0 or 1; if these are presences, they are not abundances.")
    summary = f"Data: {grid.name}, read as {layout} ({layout.meaning}); {what}{_sizes(samples)}."
    return Reading(samples, layout, [summary, *notes], by_site and not pool, empty)


def _chosen_sites(counted: Tally, chosen: list[str]) -> dict[str, Counter[int]]:
    sites = counted.sites
    if chosen and ONLY in sites:
        raise InputError("it holds one sample and names no sites, so no site can be chosen")
    for name in chosen:
        matches = [site for site in sites if is_chosen(site, [name], sites)]
        if len(matches) != 1:
            raise InputError(f"it has no site {quoted(name)}; it has {_listed(matches or sites)}")
    return {site: each for site, each in sites.items() if is_chosen(site, chosen, sites)}


def _notes_on_columns(plan: Plan, headed: bool) -> list[str]:
    table, notes = plan.table, []
    if titles := [row for row in table.skipped if not row.cells[0].startswith("#")]:
        notes.append(f"Skipped as a title: {_listed(quoted(' '.join(row.cells).strip()) for row in titles)}.")
    untelling = table.width == 2 and {*map(role, table.header or ())} == {Role.UNKNOWN}
    if not headed and (untelling or (table.width == 1 and (table.header or plan.layout is Layout.LABELS))):
        first = quoted(" ".join(table.header or table.head[0].cells))
        notes.append(f"The first line, {first}, was read as {'a header' if table.header else 'a label'}.")
    if plan.layout is Layout.SITES_IN_ROWS and table.header:
        first, last = (quoted(table.title(plan.counts[i])) for i in (0, -1))
        notes.append(f"The species are the columns from {first} to {last}.")
    if table.header is None and plan.layout in MATRICES and 0 not in plan.counts and is_number(table.column(0)[0]):
        notes.append("Column 1 was read as row numbers, and not as counts.")
    if unused := plan.unused():
        notes.append(f"Columns not used: {_listed(table.title(i) or str(i + 1) for i in unused)}.")
    return notes


def _sizes(samples: dict[str, Sample]) -> str:
    if len(samples) == 1:
        (sample,) = samples.values()
        return f"n = {sample.n}, j = {sample.j}"
    if len(samples) <= 4:
        return "; ".join(f"{name}: n = {sample.n}, j = {sample.j}" for name, sample in samples.items())
    n, j = [sample.n for sample in samples.values()], [sample.j for sample in samples.values()]
    return f"n from {min(n)} to {max(n)}, j from {min(j)} to {max(j)}"


def _empty_note(sites: list[str]) -> str:
    return f"Left out for having no individuals: {_listed(sites)}."


def _stem(name: str) -> str:
    return PurePath(name.partition("::")[0].removesuffix(".gz")).stem


def _listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
