"""Any delimited table can be read, once the user says what is in it."""

import inspect

import pandas as pd
import pytest

import exactbnp as eb
from exactbnp.cli.data import DataOptions

TWO = {"A": [5, 1], "B": [3, 2, 1]}
LONG = (
    "Run 7,by night,2019,x,y / bed,fish,seen,len,stage / A,x,4,30,adult / A,x,1,31,young / A,z,1,9,adult / "
    "B,x,1,30,adult / B,y,2,12,young / B,z,3,9,adult"
)
NAMED = {"species_column": "fish", "count_column": "seen"}
WIDE = "code,genus,n_A,n_B,len / x,P,5,1,30 / y,P,0,2,12 / z,Q,1,3,9"
BY_SITE = {"n_A": [5, 1], "n_B": [3, 2, 1]}


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (LONG, NAMED, [6, 4, 2]),
        (LONG, NAMED | {"site_column": "BED"}, TWO),
        (LONG, NAMED | {"site_column": "bed", "pool": True}, [6, 4, 2]),
        (LONG, {"species_column": 2, "count_column": 3, "site_column": 1, "header_line": 2}, TWO),
        (LONG, NAMED | {"where": "stage=Adult"}, [5, 4]),
        (LONG, NAMED | {"where": ["stage!=adult", "bed=B"]}, [2]),
        (LONG, NAMED | {"where": {"len": [9, 12]}}, [4, 2]),
        (LONG, NAMED | {"where": "len=3*"}, [6]),
        (LONG, NAMED | {"ignore": ["x", "len"]}, [4, 2]),
        (LONG, NAMED | {"species_column": ["fish", "stage"]}, [5, 4, 2, 1]),
        (LONG, {"species_column": "fish", "layout": "labels"}, [3, 2, 1]),
        (WIDE, {"species_column": "code", "count_column": ["n_A", "n_B"]}, BY_SITE),
        (WIDE, {"species_column": "code", "count_column": "n_*"}, BY_SITE),
        (WIDE, {"species_column": "code", "count_column": "*", "ignore": "len"}, BY_SITE),
        (WIDE, {"species_column": "code", "ignore": "len"}, BY_SITE),
        (WIDE, {"species_column": "genus", "count_column": "n_*"}, {"n_A": [5, 1], "n_B": [3, 3]}),
        (WIDE, {"species_column": "genus", "count_column": "n_*", "pool": True}, [8, 4]),
        (WIDE, {"site_column": "genus", "count_column": "n_*"}, {"P": [5, 3], "Q": [3, 1]}),
        (WIDE, {"count_column": "n_B"}, [3, 2, 1]),
        (
            "site,sp,m,f / A,x,1,2 / A,x,3,0",
            {"species_column": "sp", "site_column": 1, "count_column": [3, 4]},
            {"A m": [4], "A f": [2]},
        ),
        ("cov,pct,kmers / 1,0.5,2 / 5,0.25,1", {"frequency_column": "cov", "count_column": "kmers"}, [5, 1, 1]),
        ("frequency,a,b / 1,2,0 / 5,1,1", {"count_column": "a"}, [5, 1, 1]),
        (
            "C~r1~562~150 / C~r2~562~150 / C~r3~1280~150 / U~r4~0~150",
            {"species_column": 3, "where": "1=C", "layout": "labels"},
            [2, 1],
        ),
        (
            "%%MatrixMarket / 3 2 5 / 1 1 5 / 3 1 1 / 1 2 3",
            {"species_column": 1, "site_column": 2, "count_column": 5, "header_line": 2},
            {"1": [5, 1], "2": [3]},
        ),
        ("read,barcode / 1,AC / 2,AG", {"species_column": "barcode", "ignore": "read"}, [1, 1]),
        (
            "x,5,1 / y,2 / z,1",
            {"header_line": 0, "species_column": 1, "blank_is_zero": True},
            {"1": [5, 2, 1], "2": [1]},
        ),
        ("a:5 / b:2", {"separator": ":"}, [5, 2]),
        ("a,5 / a,5 / b,2", {"separator": "none"}, [2, 1]),
        ("x,5,1,7 / y,0,2,9 / z,1,3,8", {"layout": "species-in-rows", "ignore": 4}, {"1": [5, 1], "2": [3, 2, 1]}),
        ("species,n / 1,5 / 2,3 / 3,1", {"ignore": 2}, [5, 1]),
    ],
)
def test_options(read, text, options, expected):
    assert read(text, **options) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"species_column": "bird"}, "no column 'bird'; it has 'species', 'A', 'B', 'B'"),
        ({"count_column": 5}, "no column '5'"),
        ({"count_column": "B"}, "columns 3, 4 are all 'B'"),
        ({"count_column": "s*"}, "no column of numbers"),
        ({"species_column": "A", "count_column": "A"}, "only one part"),
        ({"count_column": "A", "ignore": "Othr"}, "no row or column has that very name"),
        ({"count_column": "A", "where": "species=w"}, "no row is left"),
        ({"where": "species"}, "must be COLUMN=VALUE"),
        ({"header_line": 9}, "line 9"),
        ({"header_line": -1}, "header_line"),
        ({"separator": "ab"}, "separator"),
        ({"decimal_mark": ";"}, "decimal_mark"),
        ({"encoding": "klingon"}, "no text encoding"),
        ({"encoding": "rot13"}, "no text encoding"),
        ({"layout": "wide"}, "layout = 'wide' must be one of"),
        ({"layout": "frequencies", "count_column": "A", "species_column": 1}, "does not fit the layout frequencies"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(eb.InputError, match=message):
        read("species,A,B,B / x,5,1,1 / y,2,0,1", **options)


def test_options_apply_to_data_frames():
    frame = pd.DataFrame({"clone": ["a", "b", "a"], "reads": [5, None, 2], "len": [9, 9, 9]})
    assert eb.read_sample(frame, species_column="clone", count_column="reads", blank_is_zero=True).counts == ((7, 1),)


def test_the_command_line_has_every_argument():
    assert {each.name for each in DataOptions.options()} == set(inspect.signature(eb.read_data).parameters) - {"source"}


def test_a_bundled_table_takes_no_reading_option(cli):
    assert "--ignore does not apply" in cli("fit", "traffic", "--ignore", "x").err
