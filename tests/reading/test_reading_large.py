"""Large files are split a piece at a time. They must give what the lists that they were written from give."""

import io
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import exactbnp as eb
from exactbnp.reading import blocks, labels, source, table


@pytest.fixture(autouse=True, params=[5, 1000], ids=["filed", "merged"])
def _small_is_large(monkeypatch, request):
    for module, name, value in [
        (source, "PIECE_SIZE", 200),
        (table, "HEAD_ROWS", 20),
        (blocks, "_FEW_ROWS", request.param),
        (labels, "MOST_IN_ONE_COUNTER", request.param),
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


def test_plain_rows_are_split_at_once(monkeypatch):
    monkeypatch.setattr(blocks, "_of_rows", None)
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


@given(st.lists(st.lists(st.tuples(st.text("abAB", min_size=1, max_size=3), st.sampled_from("st")), min_size=1)))
def test_each_species_is_in_one_part_with_its_count(batches):
    found = labels.Labels()
    for batch in batches:
        found.add(list(map(labels.AT.join, batch)), [species for species, _ in batch])
    parts = list(found.parts())
    assert sum(parts, Counter()) == Counter(labels.AT.join(pair) for batch in batches for pair in batch)
    species = [{label.split(labels.AT)[0].lower() for label in part} for part in parts]
    assert sum(map(len, species)) == len(set().union(*species))


def test_options_and_formats_reach_past_the_head():
    text = "\n".join([*table_lines("\t"), "__no_feature\t9\t9\t9\t9", "__ambiguous\t1\t1\t1\t1"])
    assert read(text, ignore="otu119", where="A!=7")["B"] == spectrum(row[1] for row in MATRIX[:-1] if row[0] != 7)
    assert read("\n".join(["species", *NAMES, "Other", "Other"]), ignore="Other") == read(
        "\n".join(["species", *NAMES])
    )
