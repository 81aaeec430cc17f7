"""Where the bytes come from: paths, standard input, gzip, workbooks, DataFrames and DATA on the command line."""

import datetime
import gzip
import io
import re
import subprocess
import sys
import zipfile
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import pytest

import exactbnp as eb
from exactbnp.cli.data import DataOptions, load
from exactbnp.reading import grid, source, table, tally, workbook

TEXT = b"species,A,B\nx,5,1\ny,0,2\nz,1,3\n"
ROWS = [["species", "A", "B"], ["x", 5, 1], ["y", 0, 2], ["z", 1, 3]]
SAMPLES = {"A": eb.Sample.from_abundances([5, 1]), "B": eb.Sample.from_abundances([1, 2, 3])}


def saved(tmp_path, data, name="data.csv"):
    (tmp_path / name).write_bytes(data)
    return tmp_path / name


def book(tmp_path, **sheets):
    whole = openpyxl.Workbook()
    whole.remove(whole.active)
    for name, rows in sheets.items():
        sheet = whole.create_sheet(name)
        for row in rows:
            sheet.append(row)
    whole.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize("data", [TEXT, gzip.compress(TEXT)], ids=["plain", "gzip"])
def test_paths_open_files_and_standard_input(tmp_path, monkeypatch, data):
    path = saved(tmp_path, data)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    for each in (path, str(path), io.BytesIO(data), "-"):
        assert eb.read_samples(each) == SAMPLES


def test_a_single_sample_is_named_after_its_file(tmp_path):
    assert list(eb.read_samples(saved(tmp_path, gzip.compress(b"5\n1\n"), "pond.txt.gz"))) == ["pond"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("species,n\n\u00e9,1".encode("latin-1"), "not UTF-8"),
        (TEXT.decode().encode("utf-16"), "not UTF-8"),
        (b"a\n" * 200_000 + b"\xe9\n", "not UTF-8"),
        (gzip.compress(TEXT)[:-9], "damaged or incomplete gzip"),
        (b"PK\x03\x04 and no more", "not a readable xlsx"),
        (b"\x89HDF\r\n", "biom convert"),
        (b'[\n "a",\n "a"\n]', "JSON"),
        (b">1\nACGT\n>2\nACGT\n", "FASTA"),
        (b"@1\nACGT\n+\nIIII\n@2\nACGT\n+\nIIII\n", "FASTQ"),
        (b'// by hand\n{"a": 2}', "JSON"),
        (b"a,1\n" * 9 + b'"' + b"b" * 10**6 + b'",1', "131,072 characters"),
    ],
    ids=range(11),
)
def test_bytes_that_are_no_table(tmp_path, data, message):
    with pytest.raises(eb.InputError, match=f"data.csv.*{message}"):
        eb.read_sample(saved(tmp_path, data))


def test_sources_that_are_no_file(tmp_path):
    for each, message in [(tmp_path / "none", "none cannot be read"), (tmp_path, "cannot be read"), ([5], "list")]:
        with pytest.raises(eb.InputError, match=message):
            eb.read_sample(each)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "MAX_CELLS", 10)
    with pytest.raises(eb.LimitError, match="10 cells"):
        eb.read_samples(saved(tmp_path, TEXT))
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    for data in (b"1\n" * 501, gzip.compress(b"1\n" * 501)):
        with pytest.raises(eb.LimitError, match="MiB"):
            eb.read_sample(saved(tmp_path, data))
    monkeypatch.setattr(workbook, "MAX_BYTES", 10_000)
    with pytest.raises(eb.LimitError, match="unpacks"):
        workbook.read_sheet(source.Source("book", book(tmp_path, one=ROWS).read_bytes()))


@pytest.mark.parametrize(
    ("module", "limits", "fits", "more", "message"),
    [
        (grid, {"MAX_LINES": 4}, TEXT, b"w,1,1\n", "4 lines"),
        (grid, {"MAX_COLUMNS": 3}, TEXT, b"w,1,1,1\n", "3 cells"),
        (grid, {"MAX_COLUMNS": 3, "MAX_LINE_BYTES": 12}, TEXT.replace(b"\n", b"\r"), b"w" * 9 + b",1,1", "MiB"),
        (table, {"MAX_COMMENTS": 5}, TEXT + b"\n,,\n# a\n\n", b"# b\n", "comment lines"),
        (tally, {"MAX_SITES": 2}, b"site,x,y,z\nA,5,0,1\nB,1,2,3\n", b"C,1,1,1\n", "2 sites"),
        (tally, {"MAX_SITES": 2}, b"site,species,n\nA,x,5\nA,y,1\nB,x,1\nB,y,2\nB,z,3\n", b"C,x,1\n", "2 sites"),
    ],
    ids=range(6),
)
def test_limits_on_shape(monkeypatch, module, limits, fits, more, message):
    for name, value in limits.items():
        monkeypatch.setattr(module, name, value)
    assert eb.read_samples(io.BytesIO(fits)) == SAMPLES
    with pytest.raises(eb.LimitError, match=message):
        eb.read_samples(io.BytesIO(fits + more))


def test_workbooks(tmp_path):
    moved = [["Pond survey"], [], *([None, *row] for row in ROWS)]
    assert eb.read_samples(book(tmp_path, notes=[["Counted in May"]], counts=moved, empty=[])) == SAMPLES
    labels = [[None, label] for label in ["species", "a", "b", "a"]]
    assert eb.read_sample(book(tmp_path, one=labels)) == eb.Sample.from_abundances([2, 1])
    path = book(tmp_path, old=[[1], [1]], new=ROWS)
    assert eb.read_samples(f"{path}::NEW") == SAMPLES
    for name, message in [(path, "sheets old, new; choose one"), (f"{path}::other", "no sheet 'other'")]:
        with pytest.raises(eb.InputError, match=message):
            eb.read_samples(name)


@pytest.mark.parametrize("cell", [None, "=1+1", "#N/A", 0.5, True, datetime.date(2020, 1, 2)])
def test_bad_cells_of_a_workbook_have_their_place(tmp_path, cell):
    rows = [[], *([None, *row] for row in [*ROWS, ["w", cell, 1]])]
    with pytest.raises(eb.InputError, match="line 6, column 3"):
        eb.read_samples(book(tmp_path, one=rows))


def with_saved_value(path, value, stale):
    """openpyxl saves a formula with no value, and asks for a calculation on loading."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, xml in members.items():
            xml = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>%b</v>" % value, xml)
            archive.writestr(name, xml if stale else xml.replace(b'fullCalcOnLoad="1"', b""))
    return path


@pytest.mark.parametrize("value", [b"", b"0"])
def test_formulas_that_were_never_calculated(tmp_path, value):
    def made(rows):
        return with_saved_value(book(tmp_path, one=rows), value, stale=True)

    for rows, place in [([*ROWS, ["w", 1, "=3+4"]], "5, column 3"), ([["species", "n"], ["x", "=3+4"]], "2, column 2")]:
        with pytest.raises(eb.InputError, match=f"line {place}.*never calculated"):
            eb.read_samples(made(rows), blank_is_zero=True)
    assert eb.read_samples(made([[*ROWS[0], "Total"], *([*row, "=B2+C2"] for row in ROWS[1:])])) == SAMPLES


def test_a_formula_that_gave_zero(tmp_path):
    assert (
        eb.read_samples(with_saved_value(book(tmp_path, one=[*ROWS, ["w", "=1-1", 0]]), b"0", stale=False)) == SAMPLES
    )


def test_a_stray_cell_in_the_far_corner_is_refused(tmp_path):
    whole = openpyxl.Workbook()
    whole.active["A1"] = whole.active["XFD1048576"] = 1
    whole.save(tmp_path / "far.xlsx")
    with pytest.raises(eb.LimitError, match="stray cells"):
        eb.read_sample(tmp_path / "far.xlsx")


def test_other_zip_files_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("data.csv", TEXT)
    with pytest.raises(eb.InputError, match="unpack it"):
        eb.read_sample(tmp_path / "data.zip")


def test_mothur_labels(tmp_path):
    path = saved(tmp_path, b"label\tGroup\tnumOtus\tOtu1\tOtu2\nunique\tA\t2\t5\t1\n0.03\tA\t1\t6\n")
    assert (eb.read_sample(path).j, eb.read_sample(f"{path}::0.03").j) == (2, 1)
    assert eb.read_sample(path, where="label=0.03").j == 1
    assert "Label unique was used" in repr(eb.read_data(path))
    with pytest.raises(eb.InputError, match=r"no label '0\.1'"):
        eb.read_sample(f"{path}::0.1")
    with pytest.raises(eb.InputError, match="does not apply"):
        eb.read_samples(f"{saved(tmp_path, TEXT)}::A")


def test_data_frames():
    frame = pd.DataFrame(ROWS[1:], columns=ROWS[0])
    wide = frame.set_index("species")
    assert eb.read_samples(frame) == eb.read_samples(wide) == eb.read_samples(wide.astype(float)) == SAMPLES
    assert eb.read_samples(wide.T, layout="sites-in-rows") == SAMPLES
    assert eb.read_samples(frame.melt("species", var_name="site", value_name="count")) == SAMPLES
    assert list(eb.read_samples(pd.DataFrame(wide.to_numpy()), layout="species-in-rows").values()) == [
        *SAMPLES.values()
    ]
    assert list(eb.read_samples(wide.set_axis([7, 8], axis=1))) == ["7", "8"]
    numbered = wide.set_axis(pd.RangeIndex(2), axis=1).rename_axis(None).set_axis([10, 20, 70])
    assert list(eb.read_samples(numbered, layout="species-in-rows").values()) == [*SAMPLES.values()]
    with pytest.raises(eb.InputError, match="missing"):
        eb.read_samples(wide.where(wide > 0))


def test_mappings_arrays_and_series():
    labels, expected = list("abaca"), eb.Sample.from_abundances([3, 1, 1])
    series = pd.Series(labels)
    for each in (Counter(labels), np.array(labels), series, series[::-1], series.value_counts()):
        assert eb.read_sample(each) == expected
    for each, layout in [
        ({1: 2, 3: 1}, "frequencies"),
        (series.value_counts().value_counts(), "frequencies"),
        (np.array([[1, 2], [3, 1]]), "frequencies"),
        (Counter([7, 8, 7, 9, 7]), "species-counts"),
        (np.array([3, 1, 1]), "abundances"),
        (pd.Series([7, 8, 7, 9, 7]), "labels"),
    ]:
        assert eb.read_sample(each, layout=layout) == expected
        with pytest.raises(eb.InputError, match=f"(?s)layout=.*{layout}"):
            eb.read_sample(each)
    assert (
        eb.read_samples(
            pd.DataFrame(ROWS[1:], columns=ROWS[0])
            .melt("species", var_name="site")
            .set_index(["site", "species"])["value"]
        )
        == SAMPLES
    )
    for each in (pd.Series(["a", None, "a"]), {"a": None}, {"# a": 2, "b": 1}):
        with pytest.raises(eb.InputError, match=r"missing|empty|starts with"):
            eb.read_sample(each)


@pytest.mark.parametrize("wrap", [np.array, pd.DataFrame])
def test_a_bare_matrix_keeps_a_column_that_looks_like_row_numbers(wrap):
    matrix = wrap([[1, 3], [2, 1], [3, 1], [4, 7]])
    assert [each.n for each in eb.read_samples(matrix, layout="species-in-rows").values()] == [10, 12]
    assert [each.n for each in eb.read_samples(matrix, layout="sites-in-rows").values()] == [4, 3, 4, 11]


def test_data_on_the_command_line(tmp_path, monkeypatch):
    path = str(saved(tmp_path, TEXT))
    sites, pooled, bundled = (
        load(path, DataOptions()),
        load(path, DataOptions(pool=True)),
        load("traffic", DataOptions()),
    )
    assert (sites.samples, sites.label("A")) == (SAMPLES, {"site": "A"})
    assert "species-in-rows" in sites.notes[0]
    assert "A: n = 6, j = 2" in sites.notes[0]
    assert (pooled.label("pooled"), pooled.samples["pooled"].n) == ({}, 12)
    assert (bundled.label("traffic"), bundled.samples["traffic"].n) == ({}, 2028)
    with pytest.raises(eb.InputError, match="did you mean traffic"):
        load("trafic", DataOptions())
    monkeypatch.chdir(tmp_path)
    saved(tmp_path, TEXT, "traffic")
    with pytest.raises(eb.InputError, match="both a file and a bundled"):
        load("traffic", DataOptions())


def test_a_small_file_loads_no_heavy_library(tmp_path):
    code = (
        "import sys, exactbnp as eb; eb.read_samples(sys.argv[1]); eb.Sample.from_labels('abca');"
        "print({'numpy', 'pandas', 'python_calamine', 'sympy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code, saved(tmp_path, TEXT)], capture_output=True, text=True)
    assert done.stdout == "set()\n"
