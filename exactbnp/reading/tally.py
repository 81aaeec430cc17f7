"""Counting the rows of a table as its plan says."""

from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress
from itertools import compress, zip_longest
from operator import add

from exactbnp.errors import InputError, LimitError
from exactbnp.reading.cells import NotACountError, quoted
from exactbnp.reading.labels import AT, Labels
from exactbnp.reading.options import HISTOGRAMS, Choice, Layout, refusal
from exactbnp.reading.plan import Plan
from exactbnp.reading.rows import Rows
from exactbnp.reading.vocabulary import FUNCTION_WORDS, folded, is_lump, suspects

MAX_SITES = 100_000
ONLY = ""  # the name of the sample in a table that has no sites

Sites = dict[str, Counter[int]]  # for each site, the number of species with each abundance
Pool = Collection[str] | None


def tally(plan: Plan, pool: Pool = None) -> tuple[Sites, list[str]]:
    """Every site, or else those of `pool` added together as ONLY; and notes on the rows."""
    if plan.layout is Layout.LABELS and not (plan.table.whole or plan.once or plan.options.fill_down):
        with suppress(InputError):  # a fault is left for the full reading, which knows its line
            return _tally(Rows(plan, merge=True), pool)
    return _tally(Rows(plan), pool)


def _tally(rows: Rows, pool: Pool) -> tuple[Sites, list[str]]:
    plan, layout = rows.plan, rows.plan.layout
    try:
        if pool and (plan.frequency or (plan.sites and layout in (Layout.ABUNDANCES, Layout.SPECIES_COUNTS))):
            raise InputError("its sites cannot be pooled, since it does not say which species they share")
        if plan.frequency or layout is Layout.ALTERNATING:
            sites = _frequencies(rows) if plan.frequency else _alternating(rows)
        elif layout in (Layout.SITES_IN_ROWS, Layout.MOTHUR):
            sites = _sites_in_rows(rows, pool)
        elif plan.sites or layout is Layout.LABELS or (layout is Layout.RECORDS and len(plan.counts) == 1):
            sites = _records(rows, pool)
        else:
            sites = _species_in_rows(rows, pool) or _records(rows := Rows(plan), pool)
    except NotACountError as fault:
        raise rows.refusal_of(fault) from None
    _check_sites(sites)
    total = sum((1 if plan.frequency else i) * c for each in sites.values() for i, c in each.items())
    return sites, [] if pool else rows.close(total)


def _check_sites(sites: Collection[str]) -> None:
    if len(sites) > MAX_SITES:
        raise LimitError(f"it has more than the limit of {MAX_SITES:,} sites; split the file, or add sites together")


def _titles(plan: Plan, kind: str = "site") -> list[str]:
    """The site, or the species, of each column of counts."""
    if len(plan.counts) < 2 and plan.layout is not Layout.SPECIES_IN_ROWS:
        return [ONLY]
    titles: dict[str, None] = {}
    for number, column in enumerate(plan.counts, 1):
        title = plan.table.title(column) if plan.table.header else str(number)
        if not title or title in titles:
            problem = f"repeats the {kind} {quoted(title)}" if title else f"does not name its {kind}"
            raise refusal(f"column {column + 1} of the header {problem}", ("leave it out", {"ignore": str(column + 1)}))
        titles[title] = None
    return list(titles)


def _frequencies(rows: Rows) -> Sites:
    plan, sites = rows.plan, defaultdict[str, Counter[int]](Counter)
    for block in rows:
        keys = list(zip(block.lines, rows.names(block, plan.sites), rows.counts(block, plan.frequency[0]), strict=True))
        for title, column in zip(_titles(plan), plan.counts, strict=True):
            for (line, site, frequency), species in zip(keys, rows.counts(block, column), strict=True):
                if frequency in (counter := sites[f"{site} {title}".strip()]):
                    others = (each for each in (*HISTOGRAMS, Layout.SPECIES_COUNTS) if each is not plan.layout)
                    raise plan.table.error(line, plan.frequency[0], f"{frequency} comes a second time", *others)
                counter[frequency] = species
    return sites


def _alternating(rows: Rows) -> Sites:
    values = [value for block in rows for value in rows.counts(block, rows.plan.counts[0])]
    if len(values) != 2 * len(set(values[::2])):
        raise InputError("the layout alternating needs pairs of numbers, and each frequency only once")
    return {ONLY: Counter(dict(zip(values[::2], values[1::2], strict=True)))}


def _abundances(plan: Plan, texts: Counter[str]) -> Counter[int]:
    """Cells are counted as text, so that each distinct one is parsed once."""
    found = Counter[int]()
    for text, species in texts.items():
        found[plan.numbers[text]] += species
    return found


def _species_in_rows(rows: Rows, pool: Pool) -> Sites | None:
    """None if some rows share a name, and are to be added up."""
    plan, table, titles = rows.plan, rows.table, _titles(rows.plan)
    adds = plan.layout is Layout.RECORDS or (plan.options.species_column and plan.layout is Layout.SPECIES_IN_ROWS)
    texts, pooled, labels = {title: Counter[str]() for title in titles}, Counter[int](), Labels()
    columns = {title: column for title, column in zip(titles, plan.counts, strict=True) if not pool or title in pool}
    for block in rows:
        if plan.species and (adds or not plan.options.layout):
            labels.add(names := rows.names(block, plan.species), names)
        if pool:
            pooled.update(map(sum, zip(*(rows.counts(block, column) for column in columns.values()), strict=True)))
        for title, column in columns.items() if not pool else ():
            texts[title].update(block.column(column))
    sites = {title: _abundances(plan, each) for title, each in texts.items()}
    for part in labels.parts():
        if part.total() > len(part):
            if adds:
                return None
            name, spare = part.most_common(1)[0][0], set(range(table.width)).difference(plan.counts, plan.species)
            by_site = [("that column names sites", {"site_column": table.handle(i)}) for i in sorted(spare)[:4]]
            line, problem = rows.second_line(name, plan.species), f"the species {quoted(name)} comes a second time"
            apart = ("each row is a species of its own", {"layout": str(plan.layout)})
            raise table.error(line, plan.species[-1], problem, Layout.RECORDS, *by_site, apart, Layout.LABELS)
        _question_spelling(rows, part)
    return {ONLY: pooled} if pool else sites


def _sites_in_rows(rows: Rows, pool: Pool) -> Sites:
    plan, sites, sums = rows.plan, dict[str, Counter[int]](), dict[str, list[int]]()
    titles, mask = _titles(plan, "species"), list(map(set(plan.counts).__contains__, range(plan.table.width)))
    if len(FUNCTION_WORDS.intersection(titles)) < 2:
        plan.question(filter(is_lump, suspects(titles)), "in the header, {} may not be a species")
    for block in rows:
        _check_sites(sites)
        for index, name in enumerate(rows.names(block, plan.sites)):
            name, row = name or str(len(sites) + 1), block.row(index)
            if name in sites and not plan.options.site_column:
                added = ("add up the rows of a site", {"site_column": list(map(plan.table.handle, plan.sites))})
                raise plan.table.error(row.line, plan.sites[-1], f"the site {quoted(name)} comes a second time", added)
            adds, key = pool or plan.options.site_column, ONLY if pool else name
            sites[name] = Counter() if adds else _abundances(plan, Counter(compress(row.cells, mask)))
            if adds and (not pool or name in pool):
                counts = map(plan.numbers.__getitem__, compress(row.cells, mask))
                sums[key] = list(map(add, sums[key], counts) if key in sums else counts)
    return {name: Counter(each) for name, each in sums.items()} or sites


def _records(rows: Rows, pool: Pool) -> Sites:
    """Add up each species at each site. In the layouts of abundances, each row is a species of its own."""
    plan, labels, titles = rows.plan, Labels(), _titles(rows.plan)
    by_row, counter = plan.layout in (Layout.ABUNDANCES, Layout.SPECIES_COUNTS), labels.counter
    places: dict[str, None] = {}
    for block in rows:
        species = (
            [f"{len(counter) + i}" for i in range(len(block.lines))] if by_row else rows.names(block, plan.species)
        )
        of_rows = rows.names(block, plan.sites) if plan.sites or titles != [ONLY] else None
        for title, column in zip_longest(titles, plan.counts):
            here = [f"{site} {title}".strip() for site in of_rows] if of_rows and title else of_rows
            places |= dict.fromkeys(here or [ONLY])
            keys = list(map(AT.join, zip(species, here, strict=True))) if here else species
            if counts := block.times if column is None else rows.counts(block, column):
                for key, count in zip(keys, counts, strict=True):
                    counter[key] = counter.get(key, 0) + count
            else:
                labels.add(keys, species)
        _check_sites(places)
    _question_spelling(rows, places)
    sites, pooled = {site: Counter[int]() for site in places}, Counter[int]()
    for part in labels.parts():
        totals: dict[str, int] = part if ONLY in places else {}
        for label, count in part.items() if ONLY not in places else ():
            name, _, site = label.partition(AT)
            sites[site][count] += 1
            totals[name] = totals.get(name, 0) + (count if not pool or site in pool else 0)
        _question_spelling(rows, totals)
        pooled.update(totals.values())
    return {ONLY: pooled} if pool or ONLY in places else sites


def _question_spelling(rows: Rows, names: Collection[str]) -> None:
    text = "" if rows.plan.options.layout else "\n".join(names)
    lower = folded(text)
    if text in (lower, lower.upper()) or len(set(lower.split("\n"))) == len(names) or rows.are_words:
        return
    twin = Counter(lower.split("\n")).most_common(1)[0][0]
    first, second, *_ = (quoted(name) for name in names if folded(name) == twin)
    same: Choice = (
        "they are the same",
        {"merge_spellings": True} | ({"layout": "records"} if rows.plan.counts else {}),
    )
    raise refusal(
        f"{first} and {second} are spelt nearly alike", same, ("they are not", {"layout": str(rows.plan.layout)})
    )
