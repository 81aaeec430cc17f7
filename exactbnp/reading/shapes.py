"""Known formats that are no plain table. Each function gives a file's table, or None if it is of another format."""

import json
import re
from collections.abc import Iterable, Sequence

from exactbnp.errors import InputError
from exactbnp.reading.cells import is_number, quoted
from exactbnp.reading.grid import Grid, Row
from exactbnp.reading.options import MATRICES, Layout, Options, condition, listed, refusal
from exactbnp.reading.source import Source
from exactbnp.reading.table import Table, Top
from exactbnp.reading.vocabulary import Role, kind_of_names, role


def _table(top: Top, header: str, rows: Iterable[tuple[int, Sequence[object]]], note: str = "") -> Table:
    head = [Row(line, list(map(str, cells))) for line, cells in rows]
    if not head:
        raise InputError("there are no rows of data")
    return Table(top.grid, header.split(","), header.count(",") + 1, head, notes=[note] if note else [])


def biom_grid(source: Source) -> Grid | None:
    """BIOM 1.0 as records, which are numbered in place of lines."""
    if not (source.is_json() and b'"matrix_type"' in source.data):
        return None
    try:
        biom = json.loads("".join(source.pieces()), parse_float=str)
        species, sites = ({i: str(each["id"]) for i, each in enumerate(biom[axis])} for axis in ("rows", "columns"))
        entries = biom["data"]
        if biom["matrix_type"].lower() != "sparse":
            rows = zip(species, entries, strict=True)
            entries = [(i, j, count) for i, row in rows for j, count in zip(sites, row, strict=True) if count != 0]
        records = [["BIOM sample", "species", "count"], *([site, species[0], "0"] for site in sites.values())]
        records += [[sites[j], species[i], str(count)] for i, j, count in entries]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{source.name} is not a valid BIOM 1.0 table ({error!r})") from None
    return Grid(source.name, records=lambda: enumerate(records, 1), part=source.part)


def _mothur_rows(top: Top, options: Options, start: int, size: int) -> tuple[list[Row], str]:
    """The rows of the label that FILE::NAME names or, as in mothur, the first. Column `size` says how many follow."""
    groups: dict[str, set[str]] = {}
    asked = (value for column, wanted, value in map(condition, options.where) if wanted and column.lower() == "label")
    chosen, part = [], top.grid.part or next(asked, None)
    for row in top.grid.rows():
        label, found = row.cells[0], len(row.cells) - size - 1
        if row.line < start or label.startswith("#") or label.lower() == "label":
            continue
        if found < 0 or not re.fullmatch(rf"{found}([.,]0*)?", row.cells[size]):
            raise InputError(f"line {row.line}, column {size + 1}: this should be the number of counts that follow")
        groups.setdefault(label, set()).update(row.cells[1:size])
        chosen += [row] if label == (part or next(iter(groups))) else []
    if not chosen:
        raise InputError(f"it has no label {part!r}; it has {listed(groups)}" if groups else "it has no data")
    used = chosen[0].cells[0]
    if lacking := set().union(*groups.values()) - groups.pop(used):
        raise InputError(f"the label {quoted(used)} has no row for the group {quoted(min(lacking))}")
    others = f"; FILE::{next(iter(groups))} picks another of {listed(groups)}" if groups and not part else ""
    return chosen, f"Label {used} was used{others}."


def mothur_shared(top: Top, options: Options) -> Table | None:
    """A label, a group, a number and as many counts on each line. The third title is numOtus, numASVs or the like."""
    starts = (("".join(row.cells[:3]).replace(" ", ""), row) for row in top.rows[:20])
    header = next((row for start, row in starts if re.fullmatch(r"(?i)labelgroupnum\w+s", start)), Row(0, []))
    if not (header.cells or options.layout is Layout.MOTHUR or top.grid.name.endswith(".shared")):
        return None
    rows, note = _mothur_rows(top, options, header.line, 2)
    width = len(rows[0].cells)
    titles = header.cells[3:] if len(header.cells) == width else [f"Otu{i}" for i in range(1, width - 2)]
    return Table(top.grid, ["label", "Group", "numOtus", *titles], width, rows, notes=[note])


def mothur_line(top: Top, options: Options) -> Table | None:
    """A label, a number, and as many counts. Only the suffix, or the user, can tell sabund from rabund."""
    first = top.plain[-1] if len(top.plain) == 1 else top.plain[top.plain[0].cells[0] == "label"]
    label, *numbers = first.cells
    suffix = re.search(r"\.([rs]abund)(\.gz)?$", top.grid.name)
    fits = len(numbers) > 1 and numbers[0] == str(len(numbers) - 1) and all(map(str.isdigit, numbers))
    if not fits or not (suffix or re.fullmatch(r"(?i)unique|asv|userLabel|0\.\d*[1-9]\d*|0\.00", label)):
        return None
    kinds = {Layout.FREQUENCIES: "sabund", Layout.ABUNDANCES: "rabund", None: suffix[1] if suffix else None}
    if not (kind := kinds.get(options.layout)):
        choices = [("a sabund file", {"layout": "frequencies"}), ("a rabund file", {"layout": "abundances"})]
        raise refusal("it is mothur's sabund or rabund file, and its name does not say which", *choices)
    (row, *copies), note = _mothur_rows(top, options, first.line, 1)
    if copies:
        raise InputError(f"line {copies[0].line}: the label {quoted(row.cells[0])} comes a second time")
    if kind == "rabund":
        return _table(top, "count", ((row.line, [count]) for count in row.cells[2:]), note)
    return _table(top, "frequency,count", ((row.line, pair) for pair in enumerate(row.cells[2:], 1)), note)


def estimates(top: Top, options: Options) -> Table | None:
    """A title, the numbers of species and samples, and a matrix (formats 1 and 2) or triplets (3 and 4)."""
    title, sizes = top.plain[0].cells, top.plain[:2][-1]
    if title[0].lower().startswith("*multiple"):
        raise InputError("it is a batch of several data sets for EstimateS; save each in a file of its own")
    marked = len(title) > 1 and re.fullmatch(r"\*\w+\*", title[1])
    plain_title = not is_number(title[0]) and (len(title) == 1 or top.grid.separator == " ") and not options.columns
    if not ((marked or plain_title) and re.fullmatch(r"[1-9]\d{0,8} [1-9]\d{0,8}", " ".join(sizes.cells))):
        return None
    body = [row for row in top.grid.rows() if row.line > sizes.line]
    species, samples = map(int, sizes.cells)
    code = "".join(title[2:3] if marked else ()) or {MATRICES[0]: "1", MATRICES[1]: "2", None: ""}.get(
        options.layout, ""
    )
    if not body or (
        not (marked or code) and len(body[-1].cells) == 2 and len({row.cells[0] for row in body}) == len(body)
    ):
        return None  # two columns below a title may well be a frequency table
    headers = {"1": "species,site,count", "2": "site,species,count"}
    if code in ("3", "4"):
        return _table(top, headers[str(int(code) - 2)], ((row.line, row.cells) for row in body if row.cells[0] != "-1"))
    if species == samples and not code:
        raise refusal("it is a square table of EstimateS, which does not say its format", *MATRICES)
    for format, height, width in (("1", species, samples), ("2", samples, species)):
        rows, lengths = body[-height:], {len(row.cells) for row in body[-height:]}
        # Labels above and to the left are skipped. Where no mark announces them, they must be text.
        labels = [row.cells[-1] for row in body[:-height]] + [row.cells[0] for row in rows if len(row.cells) > width]
        fits = len(rows) == height and len(lengths) == 1 and min(lengths) >= width
        if fits and code in ("", format) and (marked or not any(map(is_number, labels))):
            cells = (
                (row.line, (i, *each)) for i, row in enumerate(rows, 1) for each in enumerate(row.cells[-width:], 1)
            )
            return _table(top, headers[format], cells)
    if marked or len(body[-1].cells) > 2:
        raise InputError(f"line {sizes.line} has EstimateS' numbers of species and samples, and they do not fit")
    return None


def inext_lines(top: Top, options: Options) -> Table | None:
    """A name and its abundances on each line. Lines of one length are an ordinary table, which needs its layout."""
    lines = {row.cells[0]: row.cells[1:] for row in top.plain}
    lengths = set(map(len, lines.values()))
    ragged = len(lengths) > 1 and min(lengths) > 1 and max(lengths) > len(lines) == len(top.plain)
    if not ragged or options.columns or options.header_line or options.layout not in (None, Layout.SITES_IN_ROWS):
        return None
    named = not any(is_number(name) or role(name) is Role.SPECIES for name in lines)
    numbers = all(cell.isdecimal() and len(cell) < 40 for cells in lines.values() for cell in cells)
    if not (named and numbers) or kind_of_names(list(lines)) is Role.SPECIES:
        return None
    counts = [list(map(int, cells)) for cells in lines.values()]
    unsorted = any(each != sorted(each, reverse=True) for each in counts)
    if unsorted and all(each[0] == max(each) for each in counts) and "*" not in options.keep:
        reason = "each line starts with its largest number, as incidence data do, and no model here is for those"
        raise refusal(reason, ("they are numbers of individuals", {"keep": "*"}))
    rows = (row for row in top.grid.rows() if not row.cells[0].startswith("#"))
    return _table(top, "site,count", ((row.line, (row.cells[0], cell)) for row in rows for cell in row.cells[1:]))


def numbered_rows(top: Top, options: Options) -> Table | None:
    """zipfR numbers its types k = 1, 2, ... Others write k for a frequency, which leaves gaps."""
    numbered = all(row.cells[0] == str(k) for k, row in enumerate(top.plain[1:], 1)) and top.grid.separator == "\t"
    return top.table(top.plain[0]) if numbered and not (options.layout or options.frequency_column) else None
