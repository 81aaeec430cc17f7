"""The names of species and sites in the rows of a table."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from exactbnp.reading.blocks import Block
from exactbnp.reading.cells import MISSING, is_missing, quoted
from exactbnp.reading.plan import Plan

_INVISIBLE = re.compile("[\u00ad\u200b\ufeff]")  # the last is the byte-order mark of a file joined to another
_SUSPECT = re.compile(rf"\n(?:(?:{MISSING})\n|#)")


def folded(name: str) -> str:
    """A name, or one on each line, without what typists vary: case, a final full stop, spacing and letter forms."""
    lower = name.lower() if name.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", name).casefold())
    if "  " in lower:
        lower = re.sub("  +", " ", lower)
    return lower.replace(".\n", "\n").removesuffix(".")


def all_folded(names: Iterable[str]) -> list[str]:
    return folded("\n".join(names)).split("\n")


def are_plain(names: Iterable[str], size: int) -> bool:
    """Whether none of `size` names is missing, starts with # or runs over several lines."""
    text = "\n".join(names)
    return text.count("\n") == size - 1 and not _SUSPECT.search(f"\n{text}\n")


def names_in(block: Block, plan: Plan, columns: Sequence[int]) -> list[str]:
    """The name that some columns give to each row."""
    parts = [_checked(block, plan, column) for column in columns]
    return parts[0] if len(parts) == 1 else list(map(" ".join, zip(*parts, strict=True)))


def _checked(block: Block, plan: Plan, column: int) -> list[str]:
    names = block.texts(column)
    if not are_plain(names, len(names)):
        for index, name in enumerate(names):
            if problem := _problem(name, plan):
                raise block.error(index, column, problem)
    return names if "".join(names).isascii() else [unicodedata.normalize("NFC", name) for name in names]


def _problem(name: str, plan: Plan) -> str | None:
    if not name:
        return "the name is missing; fill it in, or delete the row if it is a total"
    if "\n" in name:
        return f"the name {quoted(name)} runs over several lines; join them, or look for an unmatched quote"
    keep = f"name the layout (--layout {plan.layout}) if it is a name"
    if is_missing(name) and not plan.named:
        return f"{quoted(name)} marks a missing name; delete the row, or {keep}"
    # Without a header, such a name on the first line has already passed for a comment.
    if name.startswith("#") and not (plan.named and plan.table.header):
        return f"{quoted(name)} may be a comment or a name; write '# ' for a comment, or have a header and {keep}"
    return None
