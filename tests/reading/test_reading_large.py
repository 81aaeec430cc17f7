"""Large files go through numpy. They must give what the lists that they were written from give."""

import io
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactbnp as eb
from exactbnp.reading import blocks, labels, lines, table


@pytest.fixture(autouse=True)
def _small_is_large(monkeypatch):
    for module, name, value in [
        (blocks, "LARGE_BYTES", 100),
        (labels, "LARGE_BYTES", 100),
        (blocks, "_PIECE_BYTES", 200),
        (table, "_HEAD_ROWS", 20),
        (lines, "_STEP", 16),
    ]:
        monkeypatch.setattr(module, name, value)


def spectrum(counts):
    return dict(Counter(count for count in counts if count))


def read(text, **options):
    return {name: dict(each.frequencies) for name, each in eb.read_data(io.StringIO(text), **options).samples.items()}


GENERATOR = random.Random(1)
MATRIX = [[GENERATOR.choice([0, 0, 1, 1, 2, 7, 30, 4000]) for _ in range(4)] for _ in range(120)]
NAMES = [f"{'taxon' * (i % 4)}\u00e9{i}" for i in (int(GENERATOR.paretovariate(0.4)) for _ in range(600))]


def table_lines(separator=",", number="{}", name="otu{}"):
    rows = ([name.format(i), *map(number.format, row)] for i, row in enumerate(MATRIX))
    return [separator.join(row) for row in [["species", *"ABCD"], *rows]]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\n\n"])
@pytest.mark.parametrize(
    "rows",
    [
        table_lines(),
        table_lines("\t", "{}.0"),
        table_lines(";", "{},0"),
        table_lines("  "),
        table_lines(", ", name='"otu, {}"'),
        table_lines(",", '"{}"', '"otu, {}"'),
        [row + "," for row in table_lines()],
        [*table_lines()[:60], "# a note", ",,,,", *table_lines()[60:]],
        [*table_lines(), ",".join(["Total", *(str(sum(column)) for column in zip(*MATRIX, strict=True))])],
        [table_lines()[0] + ",notes", *(row + ',"two\nlines"' for row in table_lines()[1:])],
    ],
    ids=range(10),
)
def test_species_in_rows(rows, end):
    text = end.join(rows)
    assert read(text) == {site: spectrum(row[i] for row in MATRIX) for i, site in enumerate("ABCD")}
    assert read(text, pool=True) == {"pooled": spectrum(map(sum, MATRIX))}
    assert read(text, pool=True, site=["B", "D"]) == {"pooled": spectrum(row[1] + row[3] for row in MATRIX)}


def test_sites_in_rows():
    rows = {f"s{i}": row for i, row in enumerate(MATRIX) if any(row)}
    text = "site,a,b,c,d\n" + "\n".join(",".join(map(str, [name, *row])) for name, row in rows.items())
    assert read(text) == {name: spectrum(row) for name, row in rows.items()}
    assert read(text, pool=True) == {"pooled": spectrum(map(sum, zip(*MATRIX, strict=True)))}


def test_plain_rows_are_left_to_numpy(monkeypatch):
    monkeypatch.setattr(blocks.Block, "__init__", None)
    assert len(read("\n".join(table_lines("\t", "{}.0", '"otu {}"')))) == 4


@pytest.mark.parametrize("number", ["{}", "{}.0"])
@pytest.mark.parametrize(
    ("row", "column"),
    [
        ("x,1,-2,1,1", 3),
        ("x,1,1.5,1,1", 3),
        ("x,1,nan,1,1", 3),
        ("x,1,,1,1", 3),
        ("x,1,1,1", 5),
        ("x,1,1,1,1,1", 6),
        (",1,1,1,1", 1),
        ("NA,1,1,1,1", 1),
        ("otu3,1,1,1,1", 1),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_late_fault_has_its_place(number, row, column, end):
    rows = table_lines(number=number)
    with pytest.raises(eb.InputError, match=f"line 101, column {column}"):
        read(end.join([*rows[:100], row, *rows[100:]]))


def test_counts_beyond_a_float_stay_exact():
    text = "\n".join([*table_lines(number="{}.0"), "x,9007199254740993.0,0,0,0"])
    assert max(read(text)["A"]) == 2**53 + 1


@pytest.mark.parametrize(
    "write",
    [
        lambda i, name: name,
        lambda i, name: name + "\r",
        lambda i, name: f'"{name}"',
        lambda i, name: f'"{name}"' if i % 2 else name,
        lambda i, name: name + " " * (i % 3),
        lambda i, name: name + "\n\n# a note" * (i == 300),
        lambda i, name: name + "\n```" * (i == 599),
        lambda i, name: f"{name},{i}",
    ],
    ids=range(8),
)
def test_labels(write):
    header = "species,id" if "," in write(0, "a") else "species"
    text = "\n".join([header, *(write(i, name) for i, name in enumerate(NAMES))])
    assert read(text) == {"the data": spectrum(Counter(NAMES).values())}


@pytest.mark.parametrize("extra", ["", "# a note\n", ",\n", "  \n"])
@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), ("\t", "\r\n"), (" ", "\n"), (";", ";\n"), (",", "\r")])
def test_labels_by_site(separator, end, extra):
    rows = ["site,species", *(f"{'AB'[i % 2]},{name}" for i, name in enumerate(NAMES))]
    text = ("".join(row + end for row in rows) + extra).replace(",", separator)
    assert read(text) == {site: spectrum(Counter(NAMES[i::2]).values()) for i, site in enumerate("AB")}
    assert list(read(text)) == ["A", "B"]
    assert read(text, pool=True) == {"pooled": spectrum(Counter(NAMES).values())}
    with pytest.raises(eb.InputError, match="line 602, column 2"):
        read("".join(row + end for row in [*rows, "A,NA"]).replace(",", separator))


@pytest.mark.parametrize(
    ("label", "message"),
    [("NA", "line 602"), ('""', "line 602"), ("#x", "line 602"), (NAMES[0].upper(), "alike"), ("species", "header")],
)
def test_a_late_doubt_among_labels(label, message):
    with pytest.raises(eb.InputError, match=message):
        read("\n".join(["species", *NAMES, label, ""]))


@given(st.lists(st.text("ab", max_size=3).map(lambda text: text * 7) | st.text("ab", max_size=9)), st.booleans())
def test_distinct_lines(written, colliding):
    with pytest.MonkeyPatch.context() as patch:
        if colliding:
            patch.setattr(lines, "_MIX", np.uint64(0))
        found = [
            pair
            for text, counts in lines.distinct_lines("\n".join(["a header", *written]).encode(), 9)
            for pair in zip(text.decode().split(), counts, strict=True)
        ]
    expected = Counter(filter(None, written))
    assert Counter(line for line, count in found for _ in range(count)) == expected
    assert colliding or len(found) == len(expected)
