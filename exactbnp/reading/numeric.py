"""Tables of nothing but numbers, where frequencies, abundances and numbered species look alike."""

from collections import Counter
from itertools import accumulate

from exactbnp.reading import vocabulary
from exactbnp.reading.columns import Columns, rises
from exactbnp.reading.layout import Layout, ambiguity
from exactbnp.reading.plan import Plan
from exactbnp.reading.vocabulary import Role

_FREQUENCY_LAYOUTS = (Layout.FREQUENCIES, Layout.FREQUENCIES_SWAPPED)


def layout_of_list(columns: Columns, column: int) -> Layout:
    """One column of numbers holds abundances, unless it looks like something else."""
    values, said = columns.values(column), columns.role(column)
    title = columns.table.title(column)
    if vocabulary.names_number_of_species(title) and "count" not in title.casefold():
        raise ambiguity(f"the column {title!r} may count species, and has no frequencies beside it", Layout.ABUNDANCES)
    lacking = title.casefold() == "frequency" or (not title and all(row.padded for row in columns.table.head))
    if lacking and len(values) > 3 and values[0] == 1 and rises(values):
        raise ambiguity("these may be frequencies that lack their numbers of species", Layout.ABUNDANCES)
    if said is not Role.UNKNOWN and said is not Role.ROW_NAME:
        return Layout.ABUNDANCES
    frequencies, species = values[::2], values[1::2]
    pairs = len(values) == 2 * len(species) > 0 and rises(frequencies)
    if pairs and values != sorted(values) and (frequencies[0] == 1 or len(species) > 3):
        raise ambiguity("every other number rises, as frequencies do", Layout.ALTERNATING, Layout.ABUNDANCES)
    if _look_like_labels(values) or columns.has_leading_zeros(column):
        raise ambiguity("the numbers may be codes of species", Layout.ABUNDANCES, Layout.LABELS)
    return Layout.ABUNDANCES


def _look_like_labels(values: list[int]) -> bool:
    """Abundances repeat small values most; codes repeat any value, or come numbered in order of appearance."""
    times = Counter(filter(None, values))
    if len(values) < 12 or 2 * len(times) > times.total():
        return False
    in_order = all(value <= most + 1 for most, value in zip(accumulate(values, max), values[1:], strict=False))
    return times.most_common(1)[0][0] > 3 or (
        in_order and values[0] < 2 and len(times) > 4 and values != sorted(values)
    )


def frequency_plan(columns: Columns, layout: Layout | None) -> Plan | None:
    """The reading as a table of frequencies, or None if it is not one."""
    table = columns.table
    names = columns.species + columns.row_names
    numeric = sorted(columns.numbers + [i for i in names if columns.is_numeric(i)])
    if layout not in _FREQUENCY_LAYOUTS and (layout or columns.texts or not set(names) <= set(numeric)):
        return None
    while len(numeric) > 2 and _numbers_rows(columns, *numeric[:2]):
        numeric.pop(0)
    if len(numeric) < 2:
        return None
    first, *others = numeric
    layout = layout or (_layout_of_pair(columns, *numeric) if len(numeric) == 2 else _layout_of_many(columns, numeric))
    if layout is None:
        return None
    if layout is Layout.FREQUENCIES_SWAPPED:
        *others, first = numeric
    counted = [i for i in others if columns.role(i) in (Role.COUNT, Role.SPECIES)]
    # Beside the number of species, a column such as individuals is their product, and not a second site.
    chosen = [i for i in counted if vocabulary.mentions_species(table.title(i))] or counted
    return Plan(table, layout, chosen[:1] or others, sites=columns.sites, frequency=first)


def _numbers_rows(columns: Columns, column: int, following: int) -> bool:
    title, next_title = columns.table.title(column), columns.table.title(following)
    if columns.table.header and title in ("", "Unnamed: 0"):
        return True
    before_frequencies = vocabulary.names_frequency(next_title) or rises(columns.values(following))
    return columns.counts_rows(column) and not vocabulary.names_frequency(title) and before_frequencies


def _layout_of_many(columns: Columns, numeric: list[int]) -> Layout | None:
    first, second = numeric[:2]
    title = columns.table.title(first)
    if vocabulary.names_frequency(title) and ("freq" in title.casefold() or rises(columns.values(first))):
        return Layout.FREQUENCIES
    if columns.role(first) is not Role.SPECIES and not columns.sites and _has_shape(columns, first, second, 5):
        raise ambiguity(
            "the first column rises, as frequencies do",
            Layout.FREQUENCIES,
            Layout.SPECIES_IN_ROWS,
            Layout.SITES_IN_ROWS,
        )
    return None


def _layout_of_pair(columns: Columns, a: int, b: int) -> Layout | None:
    first, second = columns.table.title(a), columns.table.title(b)
    left, right = columns.values(a), columns.values(b)
    by_site = bool(columns.sites)
    may_be_swapped = len(right) > 1 and rises(right) and right[0] <= 2 and not rises(left)

    if vocabulary.names_frequency(first):
        if second.casefold() == "index":
            return Layout.FREQUENCIES_SWAPPED if may_be_swapped and not columns.counts_rows(b) else None
        if columns.role(b) is not Role.COUNT and not (by_site or (rises(left) and left and left[0] <= 2)):
            raise ambiguity(f"{second!r} may or may not count species", Layout.FREQUENCIES, Layout.SPECIES_COUNTS)
        if may_be_swapped and vocabulary.names_frequency(second):
            raise ambiguity("either column may hold the frequencies", *_FREQUENCY_LAYOUTS)
        return Layout.FREQUENCIES
    if vocabulary.names_number_of_species(first):
        return Layout.FREQUENCIES_SWAPPED
    if vocabulary.names_number_of_species(second) and columns.role(a) is not Role.SPECIES:
        return Layout.FREQUENCIES
    if columns.role(a) is Role.COUNT and vocabulary.names_frequency(second):
        if may_be_swapped and not columns.is_distinct(a):
            return Layout.FREQUENCIES_SWAPPED
        if rises(left) and not (len(right) > 1 and (rises(right) or rises(right[::-1])) and min(right) <= 1):
            return Layout.FREQUENCIES
        raise ambiguity("either column may hold the frequencies", *_FREQUENCY_LAYOUTS)
    if may_be_swapped and right[0] == 1 and left[0] == max(left) and columns.role(b) is not Role.SPECIES:
        raise ambiguity("the second column rises, as frequencies do", Layout.FREQUENCIES_SWAPPED, Layout.SPECIES_COUNTS)
    if columns.role(a) is Role.COUNT and columns.role(b) is Role.SPECIES and _has_shape(columns, a, b, 2):
        if columns.is_distinct(b):
            raise ambiguity(f"{second!r} may count species, or name them", Layout.FREQUENCIES, Layout.SPECIES_COUNTS)
        return Layout.FREQUENCIES
    if Role.SPECIES in (columns.role(a), columns.role(b)) or by_site:
        return None
    return _layout_by_shape(columns, a, b)


def _layout_by_shape(columns: Columns, a: int, b: int) -> Layout | None:
    """Two columns whose titles, if any, do not say that they are frequencies."""
    table = columns.table
    first, second = table.title(a), table.title(b)
    if vocabulary.kind_of_names([first, second]) is not Role.UNKNOWN:
        return None
    shaped = _has_shape(columns, a, b, 2 if table.header is None or columns.role(b) is Role.COUNT else 4)
    if columns.role(a) is Role.ROW_NAME:
        is_index = first.casefold() == "index"  # breakaway's name for the frequency
        gaps = not columns.counts_rows(a)
        if not ((is_index and (shaped or gaps)) or (first == "" and shaped and gaps)):
            return None
        if is_index and shaped and (vocabulary.names_frequency(second) or gaps):
            return Layout.FREQUENCIES
    elif shaped:
        species = columns.values(b)
        # A long run 1, 2, 3, ... beside counts that never rise may be a ranking; from 0, a pandas index.
        ranking = len(species) > 12 and species == sorted(species, reverse=True) and species[-1] > 0
        if not (columns.counts_rows(a) and (ranking or (columns.values(a)[0] == 0 and species[0] > 0))):
            return Layout.FREQUENCIES
    matrix = [Layout.SPECIES_IN_ROWS] * (columns.role(a) is Role.UNKNOWN)
    raise ambiguity(
        "two columns of numbers can be read in more than one way", Layout.FREQUENCIES, Layout.SPECIES_COUNTS, *matrix
    )


def _has_shape(columns: Columns, a: int, b: int, least: int) -> bool:
    """Whether column a rises from the start while column b falls away."""
    frequencies, species = columns.values(a), columns.values(b)
    if min(len(frequencies), len(species)) < least or not rises(frequencies) or frequencies[0] > 2:
        return False
    half = len(species) // 2
    if columns.has_leading_zeros(a) or sum(species[:half]) <= sum(species[-half:]):
        return False
    start = species[frequencies[0] == 0 :][:3]
    if frequencies[-1] - frequencies[0] >= len(frequencies):  # row numbers have no gaps
        return True
    return start == sorted(start, reverse=True) and start[0] == max(species[frequencies[0] == 0 :])
