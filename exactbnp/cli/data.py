"""DATA on the command line: a path, `-` or the name of a bundled data set."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from exactbnp.cli.groups import Group
from exactbnp.errors import InputError
from exactbnp.reading.layout import Layout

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


@dataclass(frozen=True)
class DataOptions(Group):
    """How to read DATA."""

    layout: Annotated[
        Layout | None,
        typer.Option(
            "--layout",
            case_sensitive=False,
            metavar="NAME",
            show_default=False,
            help=f"How to read DATA, where it could be read in two ways: {', '.join(Layout)}.",
        ),
    ] = None
    site: Annotated[
        list[str] | None,
        typer.Option("--site", metavar="NAME", show_default=False, help="Use only this site; repeat it for several."),
    ] = None
    pool: Annotated[bool, typer.Option("--pool", help="Add the sites together into one sample.")] = False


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
        if options.site or options.layout not in (None, Layout.FREQUENCIES):
            raise InputError(f"{data} is a bundled frequency table of one site, so --site and --layout do not apply")
        sample = datasets.load(data)
        return Loaded({data: sample}, [f"Data: the bundled frequency table {data}; n = {sample.n}, j = {sample.j}."])

    if not os.path.exists(data) and (close := difflib.get_close_matches(data, datasets.names(), 1, 0.8)):
        raise InputError(f"there is no file or bundled data set {data}; did you mean {close[0]}?")

    from exactbnp.reading.read import read_data

    reading = read_data(data, layout=options.layout, site=options.site, pool=options.pool)
    return Loaded(reading.samples, reading.notes, reading.by_site)
