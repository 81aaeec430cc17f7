"""Tables of nothing but numbers, where frequencies, abundances and numbered species look alike."""

from exactbnp.reading.columns import Column, Columns
from exactbnp.reading.options import HISTOGRAMS, MATRICES, Choice, Layout, refusal
from exactbnp.reading.plan import Plan
from exactbnp.reading.vocabulary import Role, kind_of_names, mentions_species, names_frequency, names_number_of_species

_FREQUENCIES, _SWAPPED = HISTOGRAMS


def fill_histogram(plan: Plan, columns: Columns) -> bool:
    """Finish the plan as that of a frequency table, if it is one."""
    layout = _FREQUENCIES if plan.frequency else plan.layout
    names = columns.species + columns.row_names + [each for each in columns.notes if layout or each.title == "index"]
    if layout not in HISTOGRAMS and (layout or plan.species or columns.texts or not all(c.numeric for c in names)):
        return False
    numeric = [each for each in columns.all if each.numeric and each in names] + columns.numbers
    numeric.sort(key=lambda each: each.index)
    if len(numeric) > 2 and numeric[0].counts_rows and not names_frequency(numeric[0].title) and not plan.frequency:
        numeric = numeric[1:] if numeric[0].role is Role.ROW_NAME or numeric[1].rises else numeric
    spare = [each for each in numeric if each.index not in plan.counts]
    if len(numeric) < 2 or not spare or (plan.counts and not layout and spare[0].title.casefold() != "frequency"):
        return False
    if not (layout := layout or (_FREQUENCIES if plan.counts else _layout(numeric, bool(columns.sites)))):
        return False
    plan.frequency = plan.frequency or [spare[-1 if layout is _SWAPPED else 0].index]
    rest = [each for each in numeric if each.index not in plan.frequency and each not in columns.notes]
    counted = [each for each in rest if each.role in (Role.COUNT, Role.SPECIES)]
    # Beside the number of species, a column such as individuals is their product, and not a second site.
    chosen = [each for each in counted if mentions_species(each.title)] or counted
    plan.counts = plan.counts or [each.index for each in chosen[:1] or rest]
    plan.layout, plan.sites = layout, plan.sites or [each.index for each in columns.sites]
    return True


def _layout(numeric: list[Column], by_site: bool) -> Layout | None:
    """Titles decide where they can. Failing that, only what plainly has the shape of a histogram is taken for one."""
    a, b, *others = numeric
    grows = a.rises and b.values == sorted(b.values) and len(set(b.values)) > (1 if b.role is Role.SPECIES else 2)
    titled = a.role in (Role.SPECIES, Role.ROW_NAME) or (b.role is Role.COUNT and "freq" in a.title.casefold())
    if grows and not (titled or (by_site and others)):
        reason = "the columns grow together, so this may be a curve of results, which holds no counts"
        raise refusal(reason, _FREQUENCIES, Layout.SPECIES_IN_ROWS if others else Layout.SPECIES_COUNTS)
    if others:
        if names_frequency(a.title) and ("freq" in a.title.casefold() or a.rises):
            return _FREQUENCIES
        if a.role is not Role.SPECIES and not by_site and len(a.values) > 4 and _has_shape(a, b):
            raise refusal("the first column rises, as frequencies do", _FREQUENCIES, *MATRICES)
        return None
    if names_number_of_species(a.title):
        return _SWAPPED
    if a.role is Role.SPECIES or kind_of_names([a.title, b.title]) is not Role.UNKNOWN:
        return None
    forward, is_index = _has_shape(a, b), a.title.casefold() == "index"  # breakaway's name for the frequency
    if b.role is not Role.SPECIES and _has_shape(b, a) and not (forward or by_site):
        if (names_frequency(b.title) or b.title == "index") and not (a.distinct and b.counts_rows):
            return _SWAPPED
        raise refusal("either column may hold the frequencies", _SWAPPED, _FREQUENCIES, Layout.SPECIES_COUNTS)
    if a.role is Role.ROW_NAME:
        if is_index and forward and (names_frequency(b.title) or not a.counts_rows):
            return _FREQUENCIES
        if not (is_index or (forward and not a.title and not a.counts_rows)) or (a.counts_rows and not forward):
            return None
    elif (
        names_number_of_species(b.title)
        or (names_frequency(a.title) and (b.role is Role.COUNT or by_site))
        or (names_frequency(a.title) and a.rises and a.values[:1] <= [2] and not a.counts_rows)
    ):
        return _FREQUENCIES
    elif by_site or (b.role is Role.SPECIES and not forward):
        return None
    elif forward and not _may_be_numbered(a, b):
        return _FREQUENCIES
    first, second = (column.title or column.index + 1 for column in (a, b))
    choices: list[Choice | Layout] = [_FREQUENCIES, Layout.SPECIES_COUNTS, Layout.SPECIES_IN_ROWS]
    choices.append(("each count, then a code of its species", {"count_column": first, "species_column": second}))
    choices.append(("a code of a species for each individual", {"species_column": first, "layout": "labels"}))
    raise refusal("two columns of numbers can be read in more than one way", *choices)


def _may_be_numbered(a: Column, b: Column) -> bool:
    """Whether what has the shape of a histogram may be a ranking, or an index from 0, or has too little to go on."""
    if (b.role is Role.SPECIES and b.distinct) or (b.title and Role.COUNT not in (a.role, b.role) and len(a.cells) < 4):
        return not (names_frequency(a.title) and b.role is Role.UNKNOWN)
    falls = b.values == sorted(b.values, reverse=True) and b.values[-1] > 0
    ranking = falls and (len(b.values) > 12 or b.values[-3:] == [1, 1, 1])
    return a.counts_rows and (ranking or a.values[0] == 0 < b.values[0] or (a.title, b.title) == ("k", "f"))


def _has_shape(a: Column, b: Column) -> bool:
    """Whether column a rises from the start while column b falls away."""
    if min(len(a.values), len(b.values)) < 2 or not a.rises or a.values[0] > 2 or a.cells[0][:2] in ("00", "01"):
        return False
    seen, half = b.values[a.values[0] == 0 :], len(b.values) // 2
    gaps = a.values[-1] - a.values[0] >= len(a.values)  # row numbers have none
    starts_high = seen[:3] == sorted(seen[:3], reverse=True) and seen[0] == max(seen)
    return sum(seen[:half]) > sum(seen[-half:]) and (gaps or starts_high)
