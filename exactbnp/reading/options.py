"""What a user can say about a file, and the refusals that ask them to say it."""

import re
import shlex
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from exactbnp.errors import InputError


class Layout(StrEnum):
    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> "Layout":
        layout = str.__new__(cls, name)
        layout._value_, layout.meaning = name, meaning
        return layout

    FREQUENCIES = "frequencies", "each frequency, then the number of species seen that often"
    FREQUENCIES_SWAPPED = "frequencies-swapped", "each number of species, then how often they were seen"
    ALTERNATING = "alternating", "one list in which a frequency and its number of species alternate"
    ABUNDANCES = "abundances", "one number for each species, its individuals"
    SPECIES_COUNTS = "species-counts", "one row for each species, with its count"
    RECORDS = "records", "counts that add up over the rows that name the same species"
    LABELS = "labels", "one label for each individual, its species"
    SPECIES_IN_ROWS = "species-in-rows", "a row for each species and a column for each site"
    SITES_IN_ROWS = "sites-in-rows", "a row for each site and a column for each species"
    MOTHUR = "mothur", "a mothur shared file, with a row for each group"


MATRICES = (Layout.SPECIES_IN_ROWS, Layout.SITES_IN_ROWS)
HISTOGRAMS = (Layout.FREQUENCIES, Layout.FREQUENCIES_SWAPPED)
Choice = tuple[str, Mapping[str, object]]  # what it means, and the arguments that say it


@dataclass(frozen=True)
class Options:
    """The arguments of `read_data` that say how a table is read."""

    layout: Layout | None = None
    species_column: tuple[str, ...] = ()
    count_column: tuple[str, ...] = ()
    site_column: tuple[str, ...] = ()
    frequency_column: tuple[str, ...] = ()
    where: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    zero: tuple[str, ...] = ()
    fill_down: bool = False
    merge_spellings: bool = False
    header_line: int | None = None
    decimal_mark: str | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.species_column + self.count_column + self.site_column + self.frequency_column


def condition(text: str) -> tuple[str, bool, str]:
    """The column, whether it is to equal the value, and the value."""
    if not (match := re.fullmatch(r"(.+?)\s*(!=|==?)\s*(.*)", text)):
        raise InputError(f"where = {text!r} must be COLUMN=VALUE or COLUMN!=VALUE")
    return match[1], match[2] != "!=", match[3]


def pattern(names: Iterable[str], flags: int = 0) -> re.Pattern[str]:
    r"""What matches any of these names in full. In a name, * stands for any text and \* for a star."""

    def one(name: str) -> str:
        parts = re.split(r"(?<!\\)\*", unicodedata.normalize("NFC", name))
        *starts, end = (re.escape(part.replace(r"\*", "*")) for part in parts)
        # Atomic groups keep the time linear, however many stars there are.
        return "".join([starts[0], *(f"(?>.*?{part})" for part in starts[1:]), ".*", end]) if starts else end

    return re.compile("|".join(f"(?:{one(name)})" for name in names) or "(?!)", flags | re.DOTALL)


def as_patterns(names: Iterable[str], prefix: str = "") -> str | list[str]:
    """The value of an option that matches these names. Unnamed lineages and spike-ins, being many, get one each."""
    exact = (name.replace("*", r"\*") for name in names)
    found = dict.fromkeys(prefix + re.sub(r"^.*(__)$|^(ERCC.)\d{5}$", r"\2*\1", name) for name in exact)
    return list(found)[:50] if len(found) > 1 else next(iter(found))


def refusal(reason: str, *choices: Choice | Layout) -> InputError:
    """An error that spells each way to read the file, for the command line and for Python."""
    lines = [f"{reason}. Add what applies:" if choices else reason]
    for choice in choices:
        meaning, arguments = (choice.meaning, {"layout": choice.value}) if isinstance(choice, Layout) else choice
        flags = (
            f"--{name.replace('_', '-')}" + ("" if each is True else f" {shlex.quote(str(each))}")
            for name, value in arguments.items()
            for each in (value if isinstance(value, list) else [value])
        )
        python = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        lines.append(f"  {' '.join(flags)}  ({python} in Python): {meaning}")
    return InputError("\n".join(lines))


def listed(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
