"""The layouts that a file of counts can have."""

from enum import StrEnum

from exactbnp.errors import InputError


class Layout(StrEnum):
    FREQUENCIES = "frequencies"
    FREQUENCIES_SWAPPED = "frequencies-swapped"
    ALTERNATING = "alternating"
    ABUNDANCES = "abundances"
    SPECIES_COUNTS = "species-counts"
    RECORDS = "records"
    LABELS = "labels"
    SPECIES_IN_ROWS = "species-in-rows"
    SITES_IN_ROWS = "sites-in-rows"
    MOTHUR = "mothur"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


MATRICES = (Layout.SPECIES_IN_ROWS, Layout.SITES_IN_ROWS)

_MEANINGS = {
    Layout.FREQUENCIES: "each frequency, then the number of species seen that often",
    Layout.FREQUENCIES_SWAPPED: "each number of species, then how often they were seen",
    Layout.ALTERNATING: "one list in which a frequency and its number of species alternate",
    Layout.ABUNDANCES: "one number for each species, its individuals",
    Layout.SPECIES_COUNTS: "one row for each species, with its count",
    Layout.RECORDS: "counts that add up over the rows that name the same species",
    Layout.LABELS: "one label for each individual, its species",
    Layout.SPECIES_IN_ROWS: "a row for each species and a column for each site",
    Layout.SITES_IN_ROWS: "a row for each site and a column for each species",
    Layout.MOTHUR: "a mothur shared file, with a row for each group",
}


def named_layout(name: object) -> Layout | None:
    if name is None:
        return None
    try:
        return Layout(str(name).lower().replace("_", "-"))
    except ValueError:
        raise InputError(f"there is no layout {name!r}; the layouts are {', '.join(Layout)}") from None


def ambiguity(reason: str, *layouts: Layout) -> InputError:
    """The refusal of a file that has several plausible readings."""
    choices = "".join(f"\n  {layout}: {layout.meaning}" for layout in layouts)
    return InputError(f"{reason}. Choose a reading with --layout NAME (layout= in Python):{choices}")
