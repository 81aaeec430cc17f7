"""Counting the rows of a table as its plan says."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress, repeat
from operator import add

from exactbnp.errors import InputError, LimitError
from exactbnp.reading import vocabulary
from exactbnp.reading.blocks import Block, blocks
from exactbnp.reading.cells import quoted
from exactbnp.reading.layout import Layout, ambiguity
from exactbnp.reading.names import all_folded, folded, names_in
from exactbnp.reading.plan import Plan
from exactbnp.reading.totals import Totals, without_total

MAX_SITES = 100_000
ONLY = ""  # the name of the sample in a table that has no sites


@dataclass
class Tally:
    """For each site, the number of species with each abundance."""

    sites: dict[str, Counter[int]]
    pooled: Counter[int] | None = None  # over the chosen sites; None where species cannot be matched between sites
    notes: list[str] = field(default_factory=list)


def tally(plan: Plan, pool: list[str] | None) -> Tally:
    """Count every site. If `pool` is a list, also add up the sites that it names, or all if it is empty."""
    if plan.frequency is not None:
        return _frequencies(plan, plan.frequency)
    if plan.layout is Layout.ALTERNATING:
        return _alternating(plan)
    if plan.layout is Layout.SITES_IN_ROWS:
        return _sites_in_rows(plan, pool)
    if plan.layout in (Layout.LABELS, Layout.RECORDS):
        return _records(plan, pool)
    return _abundances_by_site(plan) if plan.sites else _species_in_rows(plan, pool)


def check_sites(number: int) -> None:
    if number > MAX_SITES:
        raise LimitError(f"it has more than the limit of {MAX_SITES:,} sites; split the file, or add sites together")


def is_chosen(site: str, chosen: list[str], sites: Iterable[str]) -> bool:
    """Whether a site is among those asked for: by its very name or, failing that, in another letter case."""
    return not chosen or site in chosen or any(folded(name) == folded(site) and name not in sites for name in chosen)


def _blocks(plan: Plan) -> Iterator[Block]:
    return blocks(plan.table, [*plan.species, *plan.sites], plan.counts)


def _site_of_rows(block: Block, plan: Plan) -> Iterable[str]:
    return names_in(block, plan, plan.sites) if plan.sites else repeat(ONLY)


def _site_of_columns(plan: Plan) -> list[str]:
    table = plan.table
    if len(plan.counts) == 1 and plan.layout is not Layout.SPECIES_IN_ROWS:
        return [ONLY]
    names = [table.title(i) if table.header else str(number) for number, i in enumerate(plan.counts, 1)]
    check_sites(len(names))
    _check_titles(plan, names, "site")
    return names


def _check_titles(plan: Plan, titles: list[str], kind: str) -> None:
    seen: set[str] = set()
    for column, title in zip(plan.counts, titles, strict=True):
        if not title or title in seen:
            problem = f"repeats the {kind} {quoted(title)}" if title else f"does not name its {kind}"
            raise InputError(f"column {column + 1} of the header {problem}")
        seen.add(title)


def _frequencies(plan: Plan, column: int) -> Tally:
    titles = _site_of_columns(plan)
    table, notes = without_total(plan)
    sites: dict[str, Counter[int]] = defaultdict(Counter)
    order = sorted([column, *plan.counts])
    for block in blocks(table, plan.sites, order):
        for index, (site, row) in enumerate(zip(_site_of_rows(block, plan), block.rows(), strict=False)):
            frequency = row.pop(order.index(column))
            for title, species in zip(titles, row, strict=True):
                counter = sites[f"{site} {title}".strip()]
                if frequency in counter:
                    other = {Layout.FREQUENCIES, Layout.FREQUENCIES_SWAPPED} - {plan.layout}
                    reason = block.error(index, column, f"the frequency {frequency} comes a second time")
                    raise ambiguity(f"{reason}; merge the rows, or read it otherwise", *other, Layout.SPECIES_COUNTS)
                counter[frequency] = species
    unseen = any(counter[0] for counter in sites.values())
    return Tally(
        dict(sites), notes=notes + ["Species of frequency 0 are no part of a sample, and were left out."] * unseen
    )


def _alternating(plan: Plan) -> Tally:
    values = [value for block in _blocks(plan) for value in block.row_totals()]
    if len(values) % 2:
        raise InputError(f"it has {len(values)} numbers, and the layout alternating needs pairs")
    if len(set(values[::2])) < len(values) // 2:
        raise InputError("a frequency comes twice, so it does not fit the layout alternating")
    return Tally({ONLY: Counter(dict(zip(values[::2], values[1::2], strict=True)))})


def _abundances_by_site(plan: Plan) -> Tally:
    sites: dict[str, Counter[int]] = defaultdict(Counter)
    for block in _blocks(plan):
        for site, abundance in zip(_site_of_rows(block, plan), block.row_totals(), strict=False):
            sites[site][abundance] += 1
    return Tally(dict(sites))


def _species_in_rows(plan: Plan, pool: list[str] | None) -> Tally:
    titles = _site_of_columns(plan)
    counters: list[Counter[int]] = [Counter() for _ in titles]
    chosen = [is_chosen(title, pool or [], titles) for title in titles]
    pooled: Counter[int] = Counter()
    seen: set[str] = set()
    rows, totals = 0, Totals(plan)
    for block in _blocks(plan):
        for counter, more in zip(counters, block.tallies(by_row=False), strict=True):
            counter.update(more)
        if pool is not None:
            pooled.update(block.row_totals() if all(chosen) else (sum(compress(row, chosen)) for row in block.rows()))
        if plan.species:
            names = names_in(block, plan, plan.species)
            totals.see(block, names, plan.species[0])
            keys = names if plan.named else all_folded(names)
            if not plan.named and (len(set(keys)) < len(keys) or not seen.isdisjoint(keys)):
                raise _repeated_species(block, plan, names, seen)
            seen.update(keys)
            rows += len(names)
        else:
            totals.see(block, [""] * len(block), plan.counts[0])
    total, notes = totals.verdict()
    notes += [f"Each row is a species of its own, though {rows - len(seen):,} repeat a name."] * (rows > len(seen))
    if total:
        for counter, count in zip(counters, total[1], strict=True):
            counter[count] -= 1
        pooled[sum(compress(total[1], chosen))] -= pool is not None
    return Tally(dict(zip(titles, counters, strict=True)), pooled, notes)


def _first_repeat(names: list[str], earlier: Iterable[str]) -> int:
    seen = set(earlier)
    for index, name in enumerate(names):
        if name in seen:
            return index
        seen.add(name)
    raise AssertionError("no name is repeated")


def _repeated_species(block: Block, plan: Plan, names: list[str], seen: set[str]) -> InputError:
    index = _first_repeat(all_folded(names), seen)
    reason = block.error(index, plan.species[-1], f"the species {quoted(names[index])} comes a second time")
    return ambiguity(str(reason), plan.layout, *[Layout.RECORDS] * (len(plan.counts) == 1), Layout.LABELS)


def _sites_in_rows(plan: Plan, pool: list[str] | None) -> Tally:
    if plan.table.header:
        _check_titles(plan, [plan.table.title(i) for i in plan.counts], "species")
    sites: dict[str, Counter[int]] = {}
    totals = Totals(plan)
    for block in _blocks(plan):
        names = _numbered_sites(block, plan, len(sites))
        if len(set(names)) < len(names) or not sites.keys().isdisjoint(names):
            index = _first_repeat(names, sites)
            raise block.error(index, plan.sites[-1], f"the site {quoted(names[index])} comes a second time")
        check_sites(len(sites) + len(names))
        totals.see(block, names, plan.sites[0] if plan.sites else 0)
        sites.update(zip(names, map(Counter, block.tallies(by_row=True)), strict=True))
    total, notes = totals.verdict()
    if total:
        del sites[total[0]]
    result = Tally(sites, notes=notes)
    if pool is not None:
        result.pooled = Counter(_pooled_rows(plan, {site for site in sites if is_chosen(site, pool, sites)}))
    return result


def _numbered_sites(block: Block, plan: Plan, before: int) -> list[str]:
    return names_in(block, plan, plan.sites) if plan.sites else [str(before + i + 1) for i in range(len(block))]


def _pooled_rows(plan: Plan, chosen: set[str]) -> list[int]:
    """A second pass, since only now is it known which rows are sites."""
    sums, before = [0] * len(plan.counts), 0
    for block in _blocks(plan):
        wanted = [name in chosen for name in _numbered_sites(block, plan, before)]
        for row in [block.column_totals()] if all(wanted) else compress(block.rows(), wanted):
            sums = list(map(add, sums, row))
        before += len(block)
    return sums


def _records(plan: Plan, pool: list[str] | None) -> Tally:
    sites: dict[str, Counter[str]] = defaultdict(Counter)
    pairs: Counter[tuple[str, str]] = Counter()
    doubt_totals = plan.layout is Layout.RECORDS and not plan.named  # a list of labels has no row of totals
    for block in _blocks(plan):
        names = names_in(block, plan, plan.species)
        if plan.counts:
            for index, (site, name, count) in enumerate(
                zip(_site_of_rows(block, plan), names, block.row_totals(), strict=False)
            ):
                if doubt_totals and name not in sites[site] and any(map(vocabulary.is_total, (name, site or "-"))):
                    problem = "delete rows of totals, or name the layout (--layout records) if this is not one"
                    raise block.error(index, plan.species[-1], problem)
                sites[site][name] += count
        elif plan.sites:
            pairs.update(zip(_site_of_rows(block, plan), names, strict=True))
        else:
            sites[ONLY].update(names)
    for (site, name), count in pairs.items():
        sites[site][name] = count
    everywhere = sites[ONLY] if ONLY in sites else _added(sites.values())
    if not plan.named:
        _question_spelling(plan, everywhere)
        _question_spelling(plan, sites)
    _check_no_second_header(plan, everywhere)
    pooled = _added(sites[site] for site in sites if is_chosen(site, pool, sites)) if pool else everywhere
    return Tally({site: Counter(each.values()) for site, each in sites.items()}, Counter(pooled.values()))


def _added(counters: Iterable[Mapping[str, int]]) -> Counter[str]:
    total: Counter[str] = Counter()
    for counter in counters:
        total.update(counter)
    return total


def _question_spelling(plan: Plan, names: Mapping[str, object]) -> None:
    folds = all_folded(names)
    if len(set(folds)) < len(folds):
        twin = folds[_first_repeat(folds, ())]
        first, second, *_ = (quoted(name) for name in names if folded(name) == twin)
        raise InputError(
            f"{first} and {second} are spelt nearly alike; make them agree if they are the same, "
            f"or keep them apart with --layout {plan.layout}"
        )


def _check_no_second_header(plan: Plan, names: Mapping[str, int]) -> None:
    title = plan.table.title(plan.species[-1])
    if title in names:
        raise InputError(
            f"{quoted(title)} is both the header and a label; delete repeated headers, "
            "or add a first line with another title, such as label"
        )
