"""What the user and the known formats leave open is taken from the titles, or else is asked."""

import re
from itertools import permutations, takewhile

from exactbnp.reading import doubts
from exactbnp.reading.cells import is_number, quoted
from exactbnp.reading.columns import Column, Columns
from exactbnp.reading.histograms import fill_histogram
from exactbnp.reading.options import HISTOGRAMS, MATRICES, Choice, Layout, Options, refusal
from exactbnp.reading.plan import Plan
from exactbnp.reading.table import Table
from exactbnp.reading.vocabulary import Role, is_total, kind_of_names, mentions_species, names_frequency, role

_TAXONOMY = re.compile("(?i)taxonomy|lineage|phylum|^order$|family|genus")


def upright(table: Table, options: Options) -> Table:
    """The table, turned if it is a list or a frequency table that is written along its lines."""
    layout, first, lines = options.layout, table.header or table.head[0].cells, len(table.head) + bool(table.header)
    if not table.whole or table.width < 2 or lines > 2 or layout in MATRICES or options.columns:
        return table
    numbers = [is_number(cell) for cell in first if cell]
    if lines == 2:
        frequencies = layout is Layout.FREQUENCIES or (layout is None and names_frequency(first[0]))
        return table.turn() if frequencies and table.width > 2 and all(numbers[1:]) else table
    if numbers == [True, True] and layout is None:
        raise refusal("two numbers may be one row of a frequency table", Layout.FREQUENCIES, Layout.ABUNDANCES)
    labels = layout is Layout.LABELS or (layout is None and len(set(first)) < len(first) and not any(numbers))
    return table.turn() if labels or (all(numbers) and layout not in HISTOGRAMS) else table


def finish(plan: Plan) -> None:
    """Fill in the columns that the options do not name."""
    if (plan.counts and (plan.species or plan.frequency)) or fill_histogram(plan, columns := Columns(plan)):
        return
    if plan.layout is not Layout.LABELS and not columns.numbers:
        # With nothing better, a column of totals holds the counts, and proportions are refused.
        columns.numbers += columns.totals[:1] or (columns.species[:1] if plan.layout is Layout.ABUNDANCES else [])
        if not columns.numbers and columns.derived:
            problem = "counts are needed, not proportions or the like"
            raise plan.table.error(plan.table.head[0].line, columns.derived[0].index, problem, Layout.LABELS)
    if plan.layout is Layout.LABELS or not columns.numbers:
        counts, (species, sites) = [], _labels(plan, columns)
    else:
        counts = [columns.all[i] for i in plan.counts] or _count_columns(plan, columns)
        species, sites = (_matrix if plan.layout in MATRICES or len(counts) > 1 else _one_count)(plan, columns, counts)
    if species and counts:
        doubts.question_levels(plan, columns, species[-1])
        doubts.question_unused(plan, columns, counts)
    plan.counts, plan.species = [each.index for each in counts], plan.species or [each.index for each in species]
    plan.sites = plan.sites or [each.index for each in sites]


def _offers(plan: Plan, columns: list[Column], what: str, option: str) -> list[Choice]:
    """A choice of each column, and for species the other ways to split a line."""
    named = ((quoted(each.cells[0]), plan.table.handle(each.index)) for each in columns[:8])
    choices: list[Choice] = [(f"the {what} are {first} and so on", {option: handle}) for first, handle in named]
    return choices + (plan.table.grid.other_splits() if what == "species" else [])


def _species(plan: Plan, columns: Columns, counts: list[Column]) -> list[Column]:
    """The columns that name the species; none if no column could."""
    taxa = [each for each in columns.notes if _TAXONOMY.search(each.title)]
    rivals = columns.species or columns.texts or [each for each in columns.row_names if not each.numeric] or taxa
    if plan.species or not rivals:
        return columns.species
    plain = [each for each in columns.species if {"species", "taxon"} & mentions_species(each.title)]
    chosen = ([each for each in columns.species if counts and each.index < counts[0].index] or plain or rivals)[0]
    alike = len(set(zip(*(each.cells for each in rivals), strict=True))) == min(len(set(c.cells)) for c in rivals)
    if len(rivals) > 1 and not (chosen in plain or (counts and chosen.distinct) or (alike and columns.species)):
        choices = _offers(plan, rivals, "species", "species_column")
        for a, b in permutations(plan.table.handle(each.index) for each in rivals) if len(rivals) == 2 else ():
            choices.append(("one names species, and the other sites", {"species_column": a, "site_column": b}))
        raise refusal("it is not clear which column names the species", *choices)
    return [each for each in taxa if each.title.casefold() == "genus" and chosen in plain] + [chosen]


def _labels(plan: Plan, columns: Columns) -> tuple[list[Column], list[Column]]:
    codes = [each for each in columns.numbers if not (each.counts_rows and len(columns.numbers) == 2)]
    if len(columns.all) > 1 and (len(codes) == 1 or not plan.table.header):  # names that all differ are individuals
        columns.texts, columns.row_names = [each for each in columns.texts if not each.distinct], []
    if not (species := _species(plan, columns, []) or (codes if len(codes) == 1 else [])):
        raise refusal("no column names the species", *_offers(plan, columns.all, "species", "species_column"))
    doubts.question_spaced_labels(plan, species[-1])
    doubts.question_first_label(plan, species[-1])
    return species, [each for each in columns.sites if not each.distinct]


def _count_columns(plan: Plan, columns: Columns) -> list[Column]:
    """The columns of numbers without row numbers and totals, narrowed down if one of them is called a count."""
    numbers, layout = columns.numbers, plan.layout
    for end in (-1, 0):
        if len(numbers) > 2 and _is_sum(numbers[end], numbers) and not plan.keeps(numbers[end].title):
            columns.totals.append(numbers.pop(end))
    first, names = numbers[0], columns.texts + columns.species + columns.sites
    if len(numbers) > 1 and all(each.index > first.index for each in names):
        untitled, count_follows = first.role is Role.UNKNOWN, any(each.role is Role.COUNT for each in numbers[1:])
        if layout not in (None, *MATRICES) and (untitled or count_follows) and not (names or columns.row_names):
            columns.species.append(numbers.pop(0))
        elif untitled and first.counts_rows and names and (count_follows or not first.title):
            columns.row_names.append(numbers.pop(0))
    counted = [each for each in numbers if each.role is Role.COUNT]
    if layout in MATRICES or (len(numbers) > 1 and all(len(each.title) == 1 for each in numbers)):
        return numbers
    if len(numbers) == 1 and not counted and columns.totals:
        counted, numbers = columns.totals[:1], [each for each in numbers if each.values != columns.totals[0].values]
    # In count,frequency the second is often a proportion.
    whole = [each for each in counted if 2 * len(each.values) > len(each.cells)] or counted
    rivals = whole[:1] + [each for each in numbers if each not in whole[:1] and (each in whole or each not in counted)]
    long = any(each.index < first.index and (columns.sites or not each.distinct) for each in columns.species[:1])
    if len(rivals) > 1 and ((layout is None or len(whole) > 1) if whole else long and not (layout or plan.species)):
        other = Layout.LABELS if long else Layout.SITES_IN_ROWS if columns.sites else Layout.SPECIES_IN_ROWS
        layouts = [other, Layout.RECORDS] if long and not whole else [other]
        raise refusal("several columns may hold the counts", *_offers(plan, rivals, "counts", "count_column"), *layouts)
    return whole[:1] or numbers


def _is_sum(total: Column, numbers: list[Column]) -> bool:
    """Whether a column holds totals, under a title that the vocabulary lacks."""
    rows = ([total.counts.if_count(each.cells[i]) or 0 for each in numbers] for i in range(len(total.cells)))
    sums = list(takewhile(lambda row: sum(row) == 2 * row[numbers.index(total)], rows))
    return len(sums) == len(total.cells) and (
        is_total(total.title) or sum(len(row) - row.count(0) > 2 for row in sums) > 2
    )


def _one_count(plan: Plan, columns: Columns, counts: list[Column]) -> tuple[list[Column], list[Column]]:
    species = [each for each in _species(plan, columns, counts) if each not in counts]
    species = species or [each for each in columns.row_names if each.title and not each.distinct][:1]
    if plan.layout is Layout.SPECIES_COUNTS and not species and not plan.sites:
        return columns.sites, []
    if plan.layout is None:
        explained = counts + columns.row_names + columns.derived + columns.sites * bool(plan.sites)
        others = [each for each in columns.all if each not in explained and each.index not in plan.ignored]
        if not species and (others := [each for each in others if any(each.cells)]):
            choices = _offers(plan, others, "species", "species_column")
            choices += _offers(plan, [each for each in others if each.numeric], "frequencies", "frequency_column")
            raise refusal("there are counts, but no column names the species", *choices, Layout.ABUNDANCES)
        if not plan.counts:
            doubts.question_count(plan, counts[0], species[-1] if species else None, bool(columns.sites))
        plan.layout = None if species else Layout.ABUNDANCES
    return species or columns.row_names[-1:], columns.sites


def _matrix(plan: Plan, columns: Columns, counts: list[Column]) -> tuple[list[Column], list[Column]]:
    start, layout = counts[0].index, plan.layout
    texts = [each for each in columns.all[:start] if each in columns.texts + columns.row_names and not each.numeric]
    # A column called Species after the counts is part of the taxonomy, if another column names the rows.
    late = all(each.index > start for each in columns.species) and (texts or columns.sites or columns.row_names)
    if plan.species or (columns.species and not late):
        names, sites = _species(plan, columns, counts), columns.sites if layout is not Layout.SPECIES_IN_ROWS else []
    else:
        names, sites = columns.sites or texts[:1] or columns.row_names[-1:] or columns.texts[:1], []
    if layout is None and not (plan.species or sites):
        layout = Layout.SITES_IN_ROWS if plan.sites else _orientation(plan, columns, names, counts)
    if not plan.counts:
        doubts.question_columns(plan, columns, counts, layout is Layout.SITES_IN_ROWS)
    plan.layout = layout
    return ([], names) if layout is Layout.SITES_IN_ROWS else (names, sites)


def _orientation(plan: Plan, columns: Columns, names: list[Column], counts: list[Column]) -> Layout:
    """Titles and names decide. The shape does not: there may be more sites than species."""
    table, titles = plan.table, [each.title for each in counts]
    rows = {names[-1].role, kind_of_names(names[-1].cells)} if names else set()
    rows.update(map(role, table.head[0].cells) if len(table.head[0].cells) == 1 else ())  # pandas' name of an index
    rows.add({Role.SPECIES: Role.SITE, Role.SITE: Role.SPECIES}.get(kind_of_names(titles), Role.UNKNOWN))
    # In Plot,1,2,3 above names, the first title may be that of the header and not of its column.
    numbered = Role.SITE in rows and all(re.fullmatch(r"[PQS]?\d+|[A-Z]", title) for title in titles)
    if numbered and names and all(re.fullmatch(r"\D{3,}", cell) for cell in names[-1].cells):
        rows.add(Role.SPECIES)
    if any(_TAXONOMY.search(each.title) and not each.numeric for each in columns.notes):
        rows.add(Role.SPECIES)
    rows &= {Role.SPECIES, Role.SITE}
    if len(rows) == 1 and (table.header or kind_of_names(table.head[0].cells[:1]) is not Role.UNKNOWN):
        return Layout.SPECIES_IN_ROWS if Role.SPECIES in rows else Layout.SITES_IN_ROWS
    if not (rows or names) and table.header and len(table.head) == 1 and not any(map(is_number, titles)):
        return Layout.SITES_IN_ROWS
    choices: list[Choice | Layout] = [*MATRICES, *_offers(plan, counts * (len(counts) < 5), "counts", "count_column")]
    if not table.header:
        choices += [(f"line {table.head[0].line} is the header", {"header_line": table.head[0].line})]
        choices += [*table.grid.other_splits(), *[Layout.FREQUENCIES] * (len(table.head) == 2)]
    raise refusal("nothing settles whether the rows are species or sites", *choices)
