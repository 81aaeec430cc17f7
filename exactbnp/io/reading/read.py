"""The public readers."""

import csv
from dataclasses import dataclass
from pathlib import Path

from exactbnp.errors import InputError
from exactbnp.io.reading.layout import Layout
from exactbnp.sample import Sample


@dataclass(frozen=True)
class Reading:
    samples: dict[str, Sample]
    notes: list[str]
    by_site: bool


def read_data(
    source: str, *, layout: Layout | None = None, site: list[str] | None = None, pool: bool = False
) -> Reading:
    if layout not in (None, Layout.FREQUENCIES) or site or not Path(source).is_file():
        raise InputError(f"{source} must be a file with the columns frequency,count")
    header, *rows = filter(None, csv.reader(Path(source).read_text("utf-8-sig").splitlines()))
    if header != ["frequency", "count"]:
        raise InputError(f"{source} must have the columns frequency,count")
    sample = Sample.from_frequencies({row[0]: row[1] for row in rows})
    return Reading(
        {Path(source).stem: sample}, [f"Read {source} as frequencies: n = {sample.n}, j = {sample.j}."], False
    )
