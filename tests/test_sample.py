import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from exactbnp import InputError, Sample

FREQUENCIES = {1: 2, 3: 1}
LABELS = ["a", "b", "a", "c", "a"]


def check(sample):
    assert (sample.n, sample.j, dict(sample.frequencies)) == (5, 3, FREQUENCIES)
    assert {type(number) for pair in sample.counts for number in pair} == {int}
    assert pickle.loads(pickle.dumps(sample)) == sample


@pytest.mark.parametrize(
    "abundances",
    [
        [3, 1, 0, 1],
        ["3", 1.0, np.int8(1)],
        {"a": 3, "b": 1, "c": 1},
        Counter(LABELS),
        np.array([3, 1, 0, 1], "u8"),
        np.array([3, 1, 0, 1], "i1"),
        np.array([[3.0], [1.0], [1.0]], "f4"),
        np.ma.array([3, 1, 1]),
        pd.Series([3, 1, 1], index=[9, 8, 7]),
        pd.Series([3, 1, 1], dtype="Int64"),
        pd.Series(LABELS).value_counts(),
        pd.DataFrame({"n": [3, 1, 1]}),
        pd.DataFrame({"species": list("abc"), "n": [3, 1, 1]}),
        pd.DataFrame({"a": [3], "b": [1.0], "c": [1]}),
    ],
)
def test_from_abundances(abundances):
    check(Sample.from_abundances(abundances))


@pytest.mark.parametrize(
    "labels",
    [
        "abaca",
        LABELS,
        [(1, 2), 0, (1, 2), "0", (1, 2)],
        np.array(LABELS),
        np.array([7, -1, 7, 10**15, 7]),
        pd.Series(LABELS),
        pd.Index(LABELS),
        pd.Categorical(LABELS, categories=list("abcd")),
        pd.DataFrame({"species": LABELS}),
    ],
)
def test_from_labels(labels):
    check(Sample.from_labels(labels))


@pytest.mark.parametrize(
    "frequencies",
    [
        {3: 1, 1: 2, 0: 40, 2: 0},
        pd.Series([3, 1, 1]).value_counts(),
        np.array([[1, 2], [3, 1]]),
        pd.DataFrame({"Count": [2, 1], "Frequency": [1, 3]}),
    ],
)
def test_from_frequencies(frequencies):
    check(Sample.from_frequencies(frequencies))


@pytest.mark.parametrize("build", [Sample.from_abundances, Sample.from_labels])
@pytest.mark.parametrize(
    "values",
    [
        [1, None],
        [1, float("nan")],
        [1, np.float32("nan")],
        [1, pd.NA],
        [1, pd.NaT],
        np.array([1, np.nan]),
        np.array(["2020-01-01", "NaT"], "M8[D]"),
        np.ma.array([1, 2], mask=[0, 1]),
        pd.Series([1, None]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series(["1", None], dtype="category"),
        np.ones((2, 2)),
        pd.DataFrame([[1, 2], [3, 4]]),
        [[1, 2], [3]],
        [],
        np.array([]),
        5,
    ],
)
def test_missing_values_and_tables_are_refused(build, values):
    with pytest.raises(InputError):
        build(values)


@pytest.mark.parametrize(
    "abundances",
    [
        [2, -1],
        [0.5, 0.5],
        [1, True],
        {3, 1},
        np.array([2, -1]),
        np.array([True, False]),
        np.array([5], "m8[ns]"),
        "311",
        pd.DataFrame({"species": list("aa"), "n": [3, 1]}),
    ],
)
def test_what_is_no_abundance_is_refused(abundances):
    with pytest.raises(InputError):
        Sample.from_abundances(abundances)


@pytest.mark.parametrize(
    "frequencies", [[2, 0, 1], {1: None}, pd.Series([2, 0, 1]), pd.DataFrame({"a": [1], "b": [2]})]
)
def test_what_is_no_frequency_table_is_refused(frequencies):
    with pytest.raises(InputError):
        Sample.from_frequencies(frequencies)


@given(st.lists(st.integers(0, 12) | st.integers(0, 2**62), min_size=1).filter(any))
def test_arrays_give_exact_totals(abundances):
    sample = Sample.from_abundances(np.array(abundances))
    assert (sample.n, sample.j) == (sum(abundances), len(abundances) - abundances.count(0))
