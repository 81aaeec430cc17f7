"""Signs that a column is not what it would be taken for. Each leads to a refusal, never to another guess."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby, pairwise, takewhile

from exactbnp.reading.cells import is_number, is_year, quoted
from exactbnp.reading.columns import Column, Columns
from exactbnp.reading.options import Choice, Layout, refusal
from exactbnp.reading.plan import Plan
from exactbnp.reading.vocabulary import Role, is_measure, kind_of_name, kind_of_names, names_number_of_species, role

_EDGE = 100  # metadata stands before or after the counts
_TWO_WORDS = re.compile(r"[A-Z][a-z]+[ ._][a-z]{2}")
_INDIVIDUAL = re.compile(r"(?i:read|ind|individual|cell|specimen)[\W_]*\d+|[ACGT]{14,16}-\d")  # or a cell's barcode
_DATE = re.compile(r"\d+[-/.]\d\d?[-/.]\d\d+|\d{4}-\d\d|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec")
_LONG = re.compile("(?i)(?<![a-z])long(?![a-z])")  # a site has a longitude, but a species has none
_Style = Callable[[str], bool]
_STYLES: list[_Style] = [
    lambda title: any(map(str.isdigit, title)),
    lambda title: title[:1].isupper(),
    lambda title: kind_of_name(title) is not Role.UNKNOWN,
]


def question_count(plan: Plan, count: Column, names: Column | None, by_site: bool) -> None:
    """The only column of numbers in a table, with or without names."""
    values, title = count.values, count.title
    if names:
        _question_names(plan, names, count)
    else:
        _question_list(plan, count)
    if count.role in (Role.COUNT, Role.TOTAL):
        return
    if _are_clusters(values) and (names is None or _may_be_individuals(names)):
        kind = Layout.SPECIES_COUNTS if names else Layout.ABUNDANCES
        raise refusal("the numbers may be codes of species or clusters", kind, Layout.LABELS)
    place = quoted(title) if title else f"column {count.index + 1}"
    choices = ("they are counts", {"count_column": plan.table.handle(count.index)}), Layout.LABELS
    if (by_site and title != "0") or (is_measure(title) and title.casefold() != "size"):  # 0 is pandas' size()
        raise refusal(f"the numbers in {place} may be counts or measurements", *choices)
    run = len(values) > 3 and all(b == a + 1 for a, b in pairwise(values))
    # Under a word of no known meaning, numbers of much the same size may be measurements.
    narrow = len(title) > 1 and title.isalpha() and max(values, default=0) < 3 * min(values, default=0)
    large = len(values) > 2 and min(values) >= (10 if narrow else 100) and values != sorted(values, reverse=True)
    if run or large or any(re.match(r"0\d", cell) for cell in count.cells):
        raise refusal(f"the numbers in {place} look like ids, codes or measurements, and not like counts", *choices)


def _question_list(plan: Plan, count: Column) -> None:
    values, title = count.values, count.title.casefold()
    if names_number_of_species(title) and "count" not in title:
        raise refusal(f"{quoted(count.title)} may count species, and has no frequencies beside it", Layout.ABUNDANCES)
    lacking = title == "frequency" or (not title and all(row.padded for row in plan.table.head))
    if lacking and len(values) > 3 and values[0] == 1 and count.rises:
        raise refusal("these may be frequencies that lack their numbers of species", Layout.ABUNDANCES)
    if count.role is Role.COUNT:
        return
    if _alternates(values):
        raise refusal("every other number rises, as frequencies do", Layout.ALTERNATING, Layout.ABUNDANCES)
    if len(values) > 6 and values[1] == 1 and _alternates(values[1:]):
        raise refusal("it has the form of SpadeR's incidence data, which no model here is for", Layout.ABUNDANCES)
    times = Counter(filter(None, values))  # abundances repeat small values most, and codes any value
    if len(values) >= 12 and 0 < 2 * len(times) <= times.total() and times.most_common(1)[0][0] > 3:
        raise refusal("the numbers may be codes of species", Layout.ABUNDANCES, Layout.LABELS)


def _may_be_individuals(names: Column) -> bool:
    numbered = all(re.search(r"\d|^[ACGT]+$", cell) for cell in names.cells)
    return numbered and not any(re.match("(?i)sp|tax|otu|asv|gene", text) for text in (names.title, names.cells[0]))


def _are_clusters(values: list[int]) -> bool:
    """Whether numbers run from 0 or 1 on and repeat. Abundances thin out, and so have gaps."""
    times, last = Counter(values), max(values, default=0)
    if len(times) == len(values) or len(times.keys() - {0}) < last or last < 2:
        return False
    flat = times[last] > 2 and 4 * times[last] > times[1]
    in_order = list(times) == sorted(times) and values != sorted(values)  # numbered as they first appear
    if 0 in times:
        return in_order or len(values) > 6
    return (in_order and last > 3) or (len(values) >= 10 and (flat or (last > 4 and len(values) >= 2 * last)))


def _alternates(values: list[int]) -> bool:
    rises = len(values) % 2 == 0 and all(a < b for a, b in pairwise(values[::2])) and values != sorted(values)
    return rises and (values[0] == 1 or len(values) > 6)


def _question_names(plan: Plan, names: Column, count: Column) -> None:
    cells, table = names.cells, plan.table
    if all(map(_INDIVIDUAL.fullmatch, cells)) and count.role is not Role.COUNT:
        raise refusal("the rows may be individuals, with codes of species", Layout.LABELS, Layout.SPECIES_COUNTS)
    if names.role is not Role.SPECIES and (kind_of_names(cells) is Role.SITE or all(map(_DATE.fullmatch, cells))):
        raise refusal("the rows seem to be sites or dates, and not species", Layout.SPECIES_COUNTS)
    classes = all(re.fullmatch(r"(?i)[fQ]_?\d+|[-+<>=.\d \u2013\u2265]*((or )?more)?", cell) for cell in cells)
    if classes and re.fullmatch(r"\D{0,2}1", cells[0]) and not all(map(is_number, cells)):
        raise refusal("the names may be classes of frequencies; if so, list each as a number", Layout.SPECIES_COUNTS)
    if not table.header and len(cells) > 2 and is_year(count.cells[0]) and max(count.values[1:], default=0) < 1000:
        header = ("it is one", {"header_line": table.head[0].line})
        raise refusal(f"line {table.head[0].line} may be a title or a header", header, Layout.SPECIES_COUNTS)


def question_spaced_labels(plan: Plan, labels: Column) -> None:
    """Names share a first word (Poa) or a second (tit), but seldom both, as a few sites with their species do."""
    table, cells = plan.table, labels.cells[len(labels.cells) // 10 + 1 :]  # clear of titles
    if table.width > 1 or labels.role is Role.SPECIES or plan.options.layout or not all(" " in cell for cell in cells):
        return
    pairs = {tuple(cell.split(None, 1)) for cell in cells}
    sites, species = {site for site, _ in pairs}, {name for _, name in pairs}
    shared = len(pairs) >= max(2 * len(sites), 1.25 * len(species), 1)
    if (shared and kind_of_names(cells) is not Role.SPECIES) or kind_of_names(list(sites)) is Role.SITE:
        words = list(range(2, 2 + max(len(name.split()) for name in species)))
        split = {"separator": "space", "site_column": 1, "species_column": words, "layout": "labels"}
        choices = ((f"it is so below line {row.line}", split | {"header_line": row.line}) for row in table.head[:2])
        reason = "each line may be a site and a species, parted by a space"
        whole = ("it is so", split | {"header_line": table.head[0].line - 1 if table.header else 0})
        raise refusal(reason, whole, *choices, *table.grid.other_splits(), Layout.LABELS)


def question_first_label(plan: Plan, labels: Column) -> None:
    table, (first, *others) = plan.table, labels.cells
    if table.header or plan.options.layout or plan.options.header_line == 0 or len(others) < 3:
        return
    later, lines = others[3:] or others, [row.line for row in table.head]
    styles: list[_Style] = [*_STYLES[:2], str.isupper, str.isalnum, lambda label: len(label) == 1]
    odd = any(style(first) not in set(map(style, later)) for style in styles)
    # A title stands apart from the rest, or has many more words.
    apart = lines[1] > lines[0] + 1 and lines[-1] - lines[1] == len(lines) - 2
    wordy = len(first.split()) > 1 + max(len(label.split()) for label in later)
    if role(first) is Role.SPECIES if first in others else (odd or apart or wordy or table.width > 1):
        tops = takewhile(lambda top: labels.cells.count(top[1]) == 1, zip(lines[:3], labels.cells, strict=False))
        headers = [(f"the labels start below {quoted(label)}", {"header_line": line}) for line, label in tops]
        reason = f"line {lines[0]}, {quoted(first)}, may be a header or a label"
        raise refusal(reason, *headers, ("it is a label", {"header_line": 0}), *table.grid.other_splits())


def question_columns(plan: Plan, columns: Columns, counts: list[Column], are_species: bool) -> None:
    """In a wide table, a column of numbers may be metadata though its title is not known for it, or the reverse."""
    rows = list(zip(*(each.values for each in counts[:_EDGE]), strict=False))
    grows = len(counts) > 2 and len(rows) > 1 and all(a < b for row in rows for a, b in pairwise(row))
    if grows and are_species and not plan.keeps("*") and all(re.fullmatch(r"\w?=?\d+", each.title) for each in counts):
        raise refusal("every row grows, so this may be a curve of results", ("they are counts", {"keep": "*"}))
    titles = tuple(each.title for each in counts)
    if not (plan.keeps("*") or any(map(is_number, titles))) and any(each.cells == titles for each in columns.all):
        raise refusal("its rows and columns have the same names, as distances do", ("they are counts", {"keep": "*"}))
    edges = list(dict.fromkeys(counts[:_EDGE] + counts[-_EDGE:]))
    others = columns.notes + columns.derived + columns.totals + columns.texts
    found = _titled_as_metadata(edges, are_species)
    found |= {c for c in others if counts[0].index < c.index < counts[-1].index and c.numeric and any(c.cells)}
    # Counts stand side by side, with no column of text among them.
    texts = [each.index for each in others + columns.species + columns.sites if not each.numeric]
    runs = [list(run) for _, run in groupby(counts, lambda each: sum(i < each.index for i in texts))]
    found.update(*sorted(runs, key=len)[:-1])
    odd = _unlike_the_rest(edges, are_species) | found
    found.update(takewhile(odd.__contains__, counts), takewhile(odd.__contains__, reversed(counts)))
    names = [each.title or str(each.index + 1) for each in columns.all if each in found]
    alone = [(f"only {name} holds counts", {"count_column": name}) for name in names[:8] if len(names) == len(counts)]
    plan.question(names, "the numbers in column {} may be metadata, and not counts", *alone)


def _titled_as_metadata(columns: list[Column], are_species: bool) -> set[Column]:
    stems = {each: re.sub(r"\d+|(?<=[ _])[A-Z]$", "0", each.title) for each in columns}
    series = Counter(() if are_species else stems.values())  # Day 1, Day 2 and Area A, Area B are sites
    found = {each for each in columns if is_measure(each.title) and series[stems[each]] < 2}
    found = {each for each in found if are_species or is_measure(_LONG.sub("", each.title))}
    letters = {each.title.casefold() for each in columns if len(each.title) == 1}
    if len(columns) <= len(letters) + 1:
        return found
    # Among longer titles, x and y are coordinates; among species, S, N, H and Count are summaries.
    symbols = set("xyz" if {"x", "y"} <= letters else "") | set("snh" if are_species else "")
    return found | {c for c in columns if c.title.casefold() in symbols or (are_species and c.role is Role.COUNT)}


def _unlike_the_rest(columns: list[Column], are_species: bool) -> set[Column]:
    """The columns whose title is written unlike the others, or whose numbers are not those of a sample."""
    odd: set[Column] = set()
    unknown = [c for c in columns if kind_of_name(c.title) is Role.UNKNOWN and not _TWO_WORDS.match(c.title)]
    for style in _STYLES:
        plain = [each for each in unknown if not style(each.title)]
        odd.update(plain if sum(style(each.title) for each in columns) >= max(2, len(plain) / 2) else ())
    numbered = {each for each in columns if len(each.cells) > 3 and each.counts_rows}
    numbered |= {c for c in columns if len(c.values) > 1 and 1700 < min(c.values) <= max(c.values) < 2100}  # years
    if are_species:
        return odd | numbered
    # A sample has species that are rare or absent, and others that are not; a measurement or a flag has only one kind.
    rare = {each for each in columns if min(each.values, default=0) <= 1}
    flags = {each for each in rare if set(each.values) == {0, 1} and not re.search("(?i)blank|control|neg", each.title)}
    few = 3 if len(columns) > 2 else 4  # one of two sites may well have nothing but a few singletons
    odd |= {each for each in flags if each.title.isalpha() and 2 * sum(each.values) > len(each.values) > few}
    large = {each for each in columns if len(each.values) > 2 and min(each.values) >= 10}
    return (odd - (rare - flags)) | numbered | (large if 2 * len(rare) >= len(columns) else set())


def question_unused(plan: Plan, columns: Columns, counts: list[Column]) -> None:
    """Beside the sites Night and Open, the columns Day and Cover are sites too, if they have rare species."""
    if not plan.counts and all(each.role is Role.UNKNOWN for each in counts):
        beside = [c for c in columns.notes + columns.derived if c.index in (counts[0].index - 1, counts[-1].index + 1)]
        whole = [each for each in beside if each.title.isalpha() and len(each.values) == len(each.cells)]
        plan.question((c.title for c in whole if min(c.values) <= 1 < max(c.values)), "the column {} may be a site")


def question_levels(plan: Plan, columns: Columns, names: Column) -> None:
    """A table that lists a genus and its species counts individuals twice."""
    for column in columns.all if not plan.filters else ():
        ranks = list(dict.fromkeys(column.cells))
        has_species = not {"s", "species"}.isdisjoint(map(str.casefold, ranks))
        if has_species and len(ranks) > 1 and re.search("(?i)rank|level|lvl", column.title):
            title = plan.table.handle(column.index)
            choices: list[Choice] = [
                (f"only the rows of rank {rank}", {"where": f"{title}={rank}"}) for rank in ranks[:12]
            ]
            raise refusal("its rows are of several ranks", *choices, ("all the rows", {"where": f"{title}=*"}))
    parents = {re.sub(r"[;|][^;|]*$", "", name) for name in names.cells if re.search(r"[;|].", name)}
    plan.question((name for name in names.cells if name in parents), "the rows {} may be the sums of taxa within them")


def question_samples(plan: Plan, samples: list[Counter[int]]) -> None:
    """Once all is counted: the number of species with each abundance, at each site."""
    if plan.frequency or plan.layout is Layout.ALTERNATING or "*" in plan.options.keep:
        return
    counted, several = ("they are numbers of individuals", {"keep": "*"}), len(samples) > 1
    sizes = [size for each in samples if (size := sum(i * c for i, c in each.items()))]
    title = plan.table.title(plan.counts[0]) if plan.counts else ""
    says_counts = role(title) is Role.COUNT and not re.search("(?i)abund|freq", title)  # these two may be relative
    vouched = plan.options.count_column or (not several and (plan.options.layout or says_counts))
    # Rounding moves a sum of percentages a little. One sample is near 100 by chance more often than several are.
    if plan.counts and sizes and not vouched and all(abs(size - 100) <= min(len(sizes) ** 2, 5) for size in sizes):
        raise refusal("the numbers of each sample add up to about 100, so they may be percentages", counted)
    if max(max(each, default=0) for each in samples) != 1:
        return
    if not (plan.counts or plan.options.layout) and (several or not plan.options.species_column):
        reason = "there are no counts and no label comes twice, so it may be a list of names"
        raise refusal(reason, Layout.LABELS, *plan.table.grid.other_splits())
    if plan.counts and (several or (samples[0][0] and role(title) is not Role.COUNT)):
        raise refusal("every count is 0 or 1: these may be presences (incidence data), which no model fits", counted)


def warning_of_cap(table: Counter[int]) -> str | None:
    """jellyfish and KMC put every k-mer above a cap in the last row of their histograms."""
    last, *before = sorted(table, reverse=True)[:4]
    if len(before) == 3 and table[last] >= max(20, 5 * table[before[0]]) and table[last] > table[before[1]]:
        return f"The last frequency, {last}, stands out, and may hold all those above it; n is then only a lower bound."
    return None
