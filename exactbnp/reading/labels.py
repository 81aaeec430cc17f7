"""A list of labels: the doubts that only a list raises, and a quick count of a long one."""

import io
import re
from collections import Counter
from dataclasses import replace
from itertools import compress

from exactbnp.errors import InputError
from exactbnp.reading.blocks import LARGE_BYTES
from exactbnp.reading.cells import quoted
from exactbnp.reading.grid import FENCE, Row, text_grid
from exactbnp.reading.layout import Layout, ambiguity
from exactbnp.reading.names import are_plain, folded
from exactbnp.reading.plan import Plan
from exactbnp.reading.source import Source
from exactbnp.reading.table import Table
from exactbnp.reading.tally import ONLY, Tally, tally
from exactbnp.reading.vocabulary import Role, role

_PRINTABLE = b"\n" + bytes(range(32, 127))


def tally_labels(plan: Plan, pool: list[str] | None) -> Tally:
    grid, quick = plan.table.grid, None
    if not plan.named:
        _question_first_line(plan)
    if len(grid.text) > LARGE_BYTES:
        quick = _count_rows(plan, pool) if grid.separator else _count_lines(plan)
    result = quick or tally(plan, pool)
    if not plan.named and all(each.keys() == {1} for each in result.sites.values()):
        raise ambiguity("there are no counts and no label comes twice, so it may be a list of names", Layout.LABELS)
    return result


def _shape(label: str) -> tuple[bool, bool, bool, bool]:
    return bool(re.search(r"\d", label)), bool(re.search(r"[ _.]", label)), label[:1].isupper(), len(label) == 1


def _question_first_line(plan: Plan) -> None:
    table = plan.table
    first, *others = table.column(plan.species[-1])
    if table.header or len(others) < 3:
        return
    titled = role(first) is Role.SPECIES and first in others
    shapes = {_shape(label) for label in others[3:] or others}
    odd = any(all(shape[i] != mark for shape in shapes) for i, mark in enumerate(_shape(first)))
    # A title stands apart from the rest, or has many more words.
    lines = [row.line for row in table.head]
    apart = lines[1] > lines[0] + 1 and lines[-1] - lines[1] == len(lines) - 2
    wordy = len(first.split()) > 1 + max(len(label.split()) for label in others[3:] or others)
    if titled or (first not in others and (odd or apart or wordy)):
        raise InputError(
            f"line {lines[0]}, {quoted(first)}, may be a header or a label; start it with '# ' if it is a header, "
            "or use --layout labels if it is a label"
        )


def _count_rows(plan: Plan, pool: list[str] | None) -> Tally | None:
    """Rows that repeat are read once, as records. A fault is left for the full reading, which knows its line."""
    table, grid = plan.table, plan.table.grid
    if b'"' in grid.text or len({tuple(row.cells) for row in table.head}) == len(table.head):
        return None
    file = io.BytesIO(grid.text)
    file.seek(grid.offset(table.head[0].line))
    row = b"%d" + grid.separator.encode() + b"%s\n"
    text = b"".join(row % (count, line.rstrip(b"\r\n")) for line, count in Counter(file).items() if not line.isspace())
    if b"#" in text or b"\r" in text or FENCE.encode() in text:
        return None
    header = table.header and ["count", *table.header]
    records = Table(text_grid(Source(grid.name, text), grid.separator), header, table.width + 1, [Row(1, [])], False)
    species, sites = [i + 1 for i in plan.species], [i + 1 for i in plan.sites]
    try:
        return tally(replace(plan, table=records, counts=[0], species=species, sites=sites), pool)
    except InputError:
        return None


def _count_lines(plan: Plan) -> Tally | None:
    """The abundances, if different lines are plainly different species. Otherwise the rows need a closer look."""
    import numpy as np

    from exactbnp.reading.lines import distinct_lines

    table = plan.table
    abundances: Counter[int] = Counter()
    hashes = []
    for text, times in distinct_lines(table.grid.text, table.grid.offset(table.head[0].line)):
        if (batch := _plain_labels(text, times)) is None:
            return None
        lines, counts = batch
        if table.header and f"\n{table.title(0)}\n" in f"\n{lines}\n":
            return None
        keys = (lines if plan.named and lines.isascii() else folded(lines)).split("\n")
        hashes.append(np.fromiter(map(hash, keys), "i8", len(counts)))
        abundances.update(counts)
    ordered = np.concatenate(hashes)
    ordered.sort()
    return None if (ordered[1:] == ordered[:-1]).any() else Tally({ONLY: abundances})


def _plain_labels(text: bytes, counts: list[int]) -> tuple[str, list[int]] | None:
    """The lines without quotes, padding and comments, and their counts. None if any line is in doubt."""
    try:
        lines = "\n" + text.decode()
    except UnicodeDecodeError:
        return None
    if "\r" in lines or FENCE in lines:
        return None
    if '"' in lines:
        if not lines.count('\n"') == lines.count('"\n') == lines.count('"') / 2 == len(counts) or '\n""' in lines:
            return None
        lines = lines.replace('"', "")
    padded = " " in lines and (" \n" in lines or "\n " in lines)
    printable = not text.translate(None, _PRINTABLE) or lines.replace("\n", " ").isprintable()
    if padded or "#" in lines or not printable:
        labels = list(map(str.strip, lines[1:-1].split("\n")))
        kept = [bool(label) and not label.startswith("# ") for label in labels]
        lines, counts = "\n".join(["", *compress(labels, kept), ""]), list(compress(counts, kept))
    return (lines[1:-1], counts) if not counts or are_plain([lines[1:-1]], len(counts)) else None
