"""The layout of a table. Where two are plausible, it is refused with both named."""

import re
from dataclasses import replace

from exactbnp.errors import InputError
from exactbnp.reading import numeric, vocabulary
from exactbnp.reading.cells import is_number, is_year, quoted
from exactbnp.reading.columns import Columns, classify, rises, species_columns
from exactbnp.reading.layout import MATRICES, Layout, ambiguity
from exactbnp.reading.matrix import matrix_plan
from exactbnp.reading.plan import Plan
from exactbnp.reading.table import Table, find_table
from exactbnp.reading.vocabulary import Role

_SINGLE_COUNTS = (Layout.ABUNDANCES, Layout.ALTERNATING, Layout.SPECIES_COUNTS, Layout.RECORDS)


def detect(table: Table, layout: Layout | None) -> Plan:
    """How to read a table, in the given layout or else in the only plausible one."""
    if layout is Layout.LABELS and table.grid.separator == " " and table.header is None:
        whole_lines = b'"' not in table.grid.text and not (len(table.head) == 1 and table.whole)
        table = find_table(table.grid.unsplit()) if whole_lines else table
    if _runs_across(table, layout):
        table = table.turn()
    columns = classify(table)
    plan = numeric.frequency_plan(columns, layout) or _plan(columns, layout)
    if layout not in (None, plan.layout):
        raise InputError(f"it does not fit the layout {layout}: {layout.meaning}")
    return replace(plan, named=layout is not None)


def _runs_across(table: Table, layout: Layout | None) -> bool:
    """Whether a list or a frequency table is written along its lines."""
    lines = [table.header] * (table.header is not None) + [row.cells for row in table.head]
    first = lines[0] or []
    if not table.whole or table.width < 2 or len(lines) > 2 or layout in MATRICES:
        return False
    if len(lines) == 1:
        if layout in (Layout.FREQUENCIES, Layout.FREQUENCIES_SWAPPED) and table.width == 2:
            return False
        labels = layout is None and len(set(first)) < len(first) and not any(map(is_number, first))
        return labels or layout is Layout.LABELS or all(is_number(cell) for cell in first if cell)
    frequencies = [int(cell) for cell in first[1:] if cell.isdecimal() and len(cell) < 30]
    if table.width < 3 or len(frequencies) < len(first) - 1 or not rises(frequencies):
        return False
    return layout is Layout.FREQUENCIES or (layout is None and vocabulary.names_frequency(first[0]))


def _plan(columns: Columns, layout: Layout | None) -> Plan:
    table = columns.table
    if layout is Layout.LABELS:
        return _labels(columns)
    if not columns.numbers:
        # With nothing better, a column of totals holds the counts, and proportions are refused.
        columns.numbers = columns.totals[:1] or (columns.species[:1] if layout is Layout.ABUNDANCES else [])
        if not columns.numbers and columns.derived:
            problem = "counts are needed, not proportions or the like; use --layout labels if each row is an individual"
            raise table.error(table.head[0].line, columns.derived[0], problem)
        if not columns.numbers:
            return _labels(columns)
    _set_row_numbers_aside(columns, layout)
    counts = _count_columns(columns, layout)
    if layout in MATRICES or len(counts) > 1:
        return matrix_plan(columns, counts, layout)
    return _one_count(columns, counts, layout)


def _set_row_numbers_aside(columns: Columns, layout: Layout | None) -> None:
    """Move a first column of numbers that are plainly not counts among the names."""
    first, *others = columns.numbers
    if columns.role(first) is not Role.UNKNOWN or any(i < first for i in columns.species + columns.texts):
        return
    if is_number(columns.table.title(first)):  # a numbered site or species
        return
    if others and layout in _SINGLE_COUNTS and not (columns.texts or columns.species or columns.row_names):
        columns.species.append(columns.numbers.pop(0))
    elif columns.counts_rows(first) and (len(columns.table.head) > 3 or columns.texts or columns.species):
        if others:
            columns.row_names.append(columns.numbers.pop(0))
        elif layout is None and (columns.texts or columns.species) and len(columns.table.head) > 2:
            raise ambiguity("the first column may number the rows", Layout.LABELS, Layout.SPECIES_COUNTS)


def _count_columns(columns: Columns, layout: Layout | None) -> list[int]:
    """The columns of numbers, narrowed down if one of them is called a count."""
    table, numbers = columns.table, columns.numbers
    counted = [i for i in numbers if columns.role(i) is Role.COUNT]
    if columns.totals and len(numbers) == 1 and not counted and layout not in MATRICES:
        if layout is None and columns.values(columns.totals[0]) != columns.values(numbers[0]):
            reason = f"the counts may be {quoted(table.title(columns.totals[0]))} or {quoted(table.title(numbers[0]))}"
            raise ambiguity(f"{reason}, in the order of these readings", Layout.SPECIES_COUNTS, Layout.SPECIES_IN_ROWS)
        return columns.totals[:1]
    if not counted or len(numbers) == 1 or layout in MATRICES or all(len(table.title(i)) == 1 for i in numbers):
        return numbers
    # In count,frequency the second is often a proportion.
    whole = [i for i in counted if columns.values(i) and 2 * len(columns.values(i)) > len(table.head)] or counted
    rivals = [i for i in numbers if i != whole[0] and (i in whole or i not in counted)]
    if rivals and layout is None:
        raise ambiguity(
            f"the counts may be those of {quoted(table.title(whole[0]))} alone, or of every column of numbers",
            Layout.RECORDS if columns.sites and columns.species else Layout.SPECIES_COUNTS,
            Layout.SPECIES_IN_ROWS if columns.species or not columns.sites else Layout.SITES_IN_ROWS,
        )
    return whole[:1]


def _no_species_column(table: Table) -> InputError:
    spaced = table.grid.separator == " "
    hint = ", or, if names hold spaces, use --layout species-counts or labels" if spaced else ""
    return InputError(f"it is not clear which column names the species; give that column the title species{hint}")


def _labels(columns: Columns) -> Plan:
    table = columns.table
    numbers, columns.numbers = columns.numbers, []
    if table.header is None and len(columns.texts) > 1:
        columns.texts = [i for i in columns.texts if not columns.is_distinct(i)]
    if len(numbers) == 2 and columns.counts_rows(numbers[0]):
        numbers = numbers[1:]
    if len(numbers) == 1 and not columns.species:  # beside codes of species, names that all differ are individuals
        columns.texts, columns.row_names = [i for i in columns.texts if not columns.is_distinct(i)], []
    species = species_columns(columns) or (numbers if len(numbers) == 1 and not columns.texts else [])
    if not species:
        raise _no_species_column(table)
    # A column such as sample_id that differs on every row names individuals.
    sites = [i for i in columns.sites if not columns.is_distinct(i)]
    return Plan(table, Layout.LABELS, species=species, sites=sites)


def _one_count(columns: Columns, counts: list[int], layout: Layout | None) -> Plan:
    table = columns.table
    species = species_columns(columns)
    if not species and not columns.texts:
        species = [i for i in columns.row_names if table.title(i) and not columns.is_distinct(i)][:1]
    if layout in (Layout.ABUNDANCES, Layout.ALTERNATING):
        return Plan(table, layout, counts, species, columns.sites)
    if layout is Layout.SPECIES_COUNTS:
        return Plan(table, layout, counts, species or columns.sites, columns.sites if species else ())
    if not species:
        if columns.texts or layout is Layout.RECORDS:
            raise _no_species_column(table)
        if columns.sites:
            raise ambiguity("there are sites and counts, but no species", Layout.ABUNDANCES, Layout.SPECIES_COUNTS)
        return Plan(table, numeric.layout_of_list(columns, counts[0]), counts, columns.row_names[-1:])
    if layout is None:
        _question_names(columns, species[-1], counts[0])
    return Plan(
        table, Layout.RECORDS if layout or columns.sites else Layout.SPECIES_COUNTS, counts, species, columns.sites
    )


def _question_names(columns: Columns, names: int, count: int) -> None:
    table = columns.table
    cells, title = table.column(names), table.title(count)
    if columns.sites and columns.role(count) is Role.UNKNOWN and title != "0":  # 0 is the size() of pandas
        raise ambiguity(f"column {count + 1} may hold counts or measurements", Layout.RECORDS, Layout.LABELS)
    individuals = all(re.fullmatch(r"(?i)(read|ind|individual|cell|specimen)[\W_]*\d+", cell) for cell in cells)
    if individuals and columns.role(count) is not Role.COUNT:
        raise ambiguity("the rows may be individuals, with codes of species", Layout.LABELS, Layout.SPECIES_COUNTS)
    if len(cells) > 1 and all(re.fullmatch(r"[fF]_?\d+", cell) for cell in cells) and cells[0][1:] in ("1", "_1"):
        raise ambiguity("f1, f2, ... may be frequencies; if so, write them as 1, 2, ...", Layout.SPECIES_COUNTS)
    ranges = all(re.fullmatch(r"[-+<>=.\d \u2013\u2265]+", cell) for cell in cells)
    if ranges and cells[0] == "1" and not all(map(is_number, cells)):
        raise ambiguity("the names may be classes of frequencies, which cannot be used", Layout.SPECIES_COUNTS)
    dated = table.header is None and len(cells) > 2 and is_year(table.column(count)[0])
    if dated and max(columns.values(count)[1:], default=0) < 1000:
        reason = f"line {table.head[0].line} may be a title or a header; if so, start it with '# '"
        raise ambiguity(reason, Layout.SPECIES_COUNTS)
