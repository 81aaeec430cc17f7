"""DATA on the command line: a path, `-` or the name of a bundled data set."""

import os
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from exactbnp.cli.groups import Group
from exactbnp.errors import InputError
from exactbnp.reading.options import Layout

if TYPE_CHECKING:
    from exactbnp.sample import Sample

DataArgument = Annotated[
    str,
    typer.Argument(
        metavar="DATA",
        show_default=False,
        help="A file (CSV, TSV, text, gzip or xlsx), - for standard input, or a bundled data set. "
        "FILE::NAME picks a sheet or a mothur label.",
    ),
]


def _option(flag: str, metavar: str | None, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, show_default=False, rich_help_panel="Reading DATA")


@dataclass(frozen=True)
class DataOptions(Group):
    """How to read DATA. Each is the argument of `read_data` that has the same name."""

    site: Annotated[list[str] | None, _option("--site", "NAME", "Use only this site; repeat it for several.")] = None
    pool: Annotated[bool, _option("--pool", None, "Add the sites together into one sample.")] = False
    layout: Annotated[str | None, _option("--layout", "NAME", f"One of {', '.join(Layout)}.")] = None
    species_column: Annotated[
        list[str] | None, _option("--species-column", "COLUMN", "The title or number of the column of species.")
    ] = None
    count_column: Annotated[
        list[str] | None, _option("--count-column", "COLUMN", "The counts; repeat it, or use *, for a wide table.")
    ] = None
    site_column: Annotated[list[str] | None, _option("--site-column", "COLUMN", "The column of sites.")] = None
    frequency_column: Annotated[
        str | None, _option("--frequency-column", "COLUMN", "In a frequency table, the column that says how often.")
    ] = None
    where: Annotated[
        list[str] | None, _option("--where", "COLUMN=VALUE", "Read only such rows or, with !=, only the others.")
    ] = None
    ignore: Annotated[list[str] | None, _option("--ignore", "NAME", "Leave out this row or column.")] = None
    keep: Annotated[list[str] | None, _option("--keep", "NAME", "Count this row or column, though in doubt.")] = None
    blank_is_zero: Annotated[bool, _option("--blank-is-zero", None, "Read an empty cell as 0.")] = False
    zero: Annotated[list[str] | None, _option("--zero", "MARK", "Read this mark, such as NA, as 0.")] = None
    fill_down: Annotated[bool, _option("--fill-down", None, "Read an empty name as the one above it.")] = False
    merge_spellings: Annotated[bool, _option("--merge-spellings", None, "Take Poa, poa and Poa. as one.")] = False
    header_line: Annotated[int | None, _option("--header-line", "N", "The line of the header; 0 for none.")] = None
    separator: Annotated[str | None, _option("--separator", "MARK", "One character, tab, space or none.")] = None
    decimal_mark: Annotated[str | None, _option("--decimal-mark", "MARK", "A point or a comma.")] = None
    encoding: Annotated[str | None, _option("--encoding", "NAME", "Such as cp1252 or utf-16, if not UTF-8.")] = None


@dataclass(frozen=True)
class Loaded:
    samples: "dict[str, Sample]"
    notes: list[str]
    by_site: bool = False

    def label(self, name: str) -> dict[str, str]:
        """The start of each row of results for this sample."""
        return {"site": name} if self.by_site else {}


def load(data: str, options: DataOptions) -> Loaded:
    import difflib

    from exactbnp import datasets

    if data in datasets.names():
        if os.path.isfile(data):
            raise InputError(f"{data} is both a file and a bundled data set; write ./{data} for the file, or rename it")
        moot = {"pool": True, "layout": Layout.FREQUENCIES}
        if given := [name for name, value in asdict(options).items() if value and value != moot.get(name)]:
            flag = given[0].replace("_", "-")
            raise InputError(f"{data} is a bundled frequency table of one site, so --{flag} does not apply")
        sample = datasets.load(data)
        return Loaded({data: sample}, [f"Data: the bundled frequency table {data}; n = {sample.n}, j = {sample.j}."])

    if not os.path.exists(data) and (close := difflib.get_close_matches(data, datasets.names(), 1, 0.8)):
        raise InputError(f"there is no file or bundled data set {data}; did you mean {close[0]}?")

    from exactbnp.reading.read import read_data

    reading = read_data(data, **asdict(options))
    return Loaded(reading.samples, reading.notes, reading.by_site)
