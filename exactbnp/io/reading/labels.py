"""A list of labels: the doubts that only a list raises, and a quick count of a long one."""

import re
from collections import Counter
from itertools import compress

from exactbnp.errors import InputError
from exactbnp.io.reading.blocks import LARGE_BYTES
from exactbnp.io.reading.cells import quoted
from exactbnp.io.reading.grid import FENCE
from exactbnp.io.reading.layout import Layout, ambiguity
from exactbnp.io.reading.names import all_folded, are_plain
from exactbnp.io.reading.plan import Plan
from exactbnp.io.reading.tally import ONLY, Tally, tally
from exactbnp.io.reading.vocabulary import Role, role


def tally_labels(plan: Plan, pool: list[str] | None) -> Tally:
    grid = plan.table.grid
    if not plan.named:
        _question_first_line(plan)
    quick = _count_lines(plan) if len(grid.text) > LARGE_BYTES and not grid.separator else None
    result = Tally({ONLY: quick}) if quick else tally(plan, pool)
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


def _count_lines(plan: Plan) -> Counter[int] | None:
    """The abundances, if different lines are plainly different species. Otherwise the rows need a closer look."""
    import numpy as np

    from exactbnp.io.reading.lines import distinct_lines

    table = plan.table
    abundances: Counter[int] = Counter()
    hashes = []
    for text, counts in distinct_lines(table.grid.text, table.grid.offset(table.head[0].line)):
        try:
            lines = text.decode()
        except UnicodeDecodeError:
            return None
        if '"' in lines:
            lines = f"\n{lines}".replace('\n"', "\n").replace('"\n', "\n")[1:]
            if '"' in lines or text.count(b'\n"') + text.startswith(b'"') != len(counts) or "\n\n" in f"\n{lines}":
                return None
            if text.count(b'"\n') != len(counts):
                return None
        labels = list(map(str.strip, lines[:-1].split("\n")))
        if "" in labels or "#" in lines:
            kept = [bool(label) and not label.startswith("# ") for label in labels]
            labels, counts = list(compress(labels, kept)), list(compress(counts, kept))
        if (
            "\r" in lines
            or FENCE in lines
            or (labels and not are_plain(labels, len(labels)))
            or table.title(0) in labels
        ):
            return None
        keys = labels if plan.named and lines.isascii() else all_folded(labels)
        hashes.append(np.fromiter(map(hash, keys), "i8", len(labels)))
        abundances.update(counts)
    ordered = np.concatenate(hashes)
    ordered.sort()
    return None if (ordered[1:] == ordered[:-1]).any() else abundances
