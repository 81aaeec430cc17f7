"""A table of species by sites: which way round it is, and which of its columns hold counts."""

import re

from exactbnp.errors import InputError
from exactbnp.reading.cells import is_number, quoted
from exactbnp.reading.columns import Columns, species_columns
from exactbnp.reading.layout import MATRICES, Layout, ambiguity
from exactbnp.reading.plan import Plan
from exactbnp.reading.table import Table
from exactbnp.reading.vocabulary import Role, kind_of_names


def matrix_plan(columns: Columns, counts: list[int], layout: Layout | None) -> Plan:
    table = columns.table
    if layout not in (None, *MATRICES):
        raise InputError(f"it has {len(counts)} columns of numbers, and the layout {layout} is {layout.meaning}")
    before = [i for i in columns.species if i < counts[0]]
    if before and columns.sites:
        if layout is not Layout.SPECIES_IN_ROWS:
            raise InputError(
                "it has columns for species and site, and several of numbers; give the one with the counts the title "
                "count, or use --layout labels if each row is one individual"
            )
        columns.sites = []
    named_rows = [i for i in columns.row_names if not columns.is_numeric(i)]
    texts = [i for i in sorted(columns.texts + named_rows) if i < counts[0]]
    if before or (columns.species and not (texts or columns.sites or columns.row_names)):
        names = species_columns(columns)
    else:
        names = columns.sites or texts[:1] or columns.row_names[-1:] or columns.texts[:1]
    others = set(range(counts[0], counts[-1])).difference(counts, names, columns.row_names, columns.texts)
    among = [i for i in sorted(others) if any(table.column(i)) and columns.is_numeric(i)]
    if layout is None:
        layout = _orientation(columns, names, counts)
        _question_strays(columns, counts, among, layout)
    counts = sorted(counts + among)
    if layout is Layout.SPECIES_IN_ROWS:
        return Plan(table, layout, counts, species=names)
    return Plan(table, layout, counts, sites=names)


def _question_strays(columns: Columns, counts: list[int], among: list[int], layout: Layout) -> None:
    """A column may be a count though its title says otherwise, or a measurement though its title does not."""
    titles = [columns.table.title(i) for i in counts]
    strays = [columns.table.title(i) for i in among]
    if layout is Layout.SITES_IN_ROWS and kind_of_names(titles) is Role.SPECIES:
        words = [title for title in titles if title.isalpha() and len(title) < 20]
        strays += [word for word in words if word in (titles[0], titles[-1]) and 4 * len(words) <= len(titles)]
    if strays:
        raise ambiguity(f"the column {quoted(strays[0])} may not hold counts; delete it if it does not", layout)


def _orientation(columns: Columns, names: list[int], counts: list[int]) -> Layout:
    """Titles and names decide. The shape does not: there may be more sites than species."""
    table = columns.table
    titles = [table.title(i) for i in counts]
    of_rows = set()
    if names:
        of_rows = {columns.role(names[-1]), kind_of_names(table.column(names[-1]))}
    if table.header:
        opposite = {Role.SPECIES: Role.SITE, Role.SITE: Role.SPECIES}
        of_rows.add(opposite.get(kind_of_names(titles), Role.UNKNOWN))
        if any(re.search("(?i)taxonomy|lineage|phylum|genus|family", table.title(i)) for i in columns.notes):
            of_rows.add(Role.SPECIES)
    of_rows &= {Role.SPECIES, Role.SITE}
    if len(of_rows) == 1 and (table.header or not _may_be_header(table, counts)):
        return Layout.SPECIES_IN_ROWS if Role.SPECIES in of_rows else Layout.SITES_IN_ROWS
    if not of_rows and table.header and len(table.head) == 1 and not any(map(is_number, titles)):
        return Layout.SITES_IN_ROWS
    others = []
    if table.header is None:
        others = [Layout.FREQUENCIES] * (len(table.head) == 2) + [Layout.LABELS] * (table.grid.separator == " ")
    hint = (
        "" if table.header else f" (line {table.head[0].line} is taken as data; a header starts with species or site)"
    )
    raise ambiguity(f"nothing settles whether the rows are species or sites{hint}", *MATRICES, *others)


def _may_be_header(table: Table, counts: list[int]) -> bool:
    """Whether the first row may hold numbers that name the columns."""
    cells = table.head[0].cells
    return kind_of_names(cells[:1]) is Role.UNKNOWN and len(set(cells)) == len(cells) > len(counts)
