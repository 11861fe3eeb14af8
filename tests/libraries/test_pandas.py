"""Holds what is read from pandas's private layout to its public answers."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arraylens import Watcher, describe

DAYS = pd.date_range("2024-01-01", periods=3)
COLUMNS = {
    "int": pd.Series([1, 2, 3]),
    "float": pd.Series([1, 2, 3], dtype="float32"),
    "bool": pd.Series([True, False, True]),
    "object": pd.Series([1, "a", None], dtype=object),
    "str": pd.Series(["a", "bc", None]),
    "python strings": pd.Series(["a", "bc", None], dtype="string[python]"),
    "nullable": pd.Series([1, None, 3], dtype="Int16"),
    "boolean": pd.Series([True, None, False], dtype="boolean"),
    "arrow": pd.Series([1.5, None, 3], dtype="float32[pyarrow]"),
    "arrow list": pd.Series([[1], [], [2, 3]], dtype=pd.ArrowDtype(pa.list_(pa.int8()))),
    "category": pd.Series(["a", "b", "a"], dtype="category"),
    "naive": pd.Series(DAYS),
    "zoned": pd.Series(DAYS.tz_localize("Asia/Tokyo")),
    "period": pd.Series(DAYS.to_period("D")),
    "interval": pd.Series(pd.interval_range(0, 3)),
    "sparse": pd.Series([0.0, np.nan, 1.0], dtype="Sparse[float]"),
}


@pytest.mark.parametrize("series", COLUMNS.values(), ids=COLUMNS)
def test_a_column_agrees_with_pandas(series):
    for value in (series, pd.Index(series), series.array):
        found = describe(value)
        assert (str(found.dtype), found.shape) == (str(series.dtype), (3,))
        assert found.held_bytes >= found.nbytes == series.array.nbytes


@given(st.lists(st.sampled_from(sorted(COLUMNS)), max_size=5))
def test_a_frame_agrees_with_pandas(names):
    frame = pd.concat([COLUMNS[n].rename(n) for n in names], axis=1) if names else pd.DataFrame()
    watcher = Watcher({"frame": frame})
    found = watcher.refresh().added["frame"]
    assert found.shape == frame.shape
    assert [(c.name, str(c.dtype)) for c in found.columns] == [
        (n, str(t)) for n, t in frame.dtypes.items()
    ]
    assert found.nbytes == sum(column.array.nbytes for _, column in frame.items())
    assert sum(total.count for total in found.totals) == len(names)
    assert not watcher.refresh()


def test_nullability_is_a_field_of_its_own():
    dtypes = [describe(COLUMNS[name]).dtype for name in ("nullable", "arrow", "float")]
    assert [(t.name, t.nullable) for t in dtypes] == [
        ("int16", True),
        ("float32", True),
        ("float32", False),
    ]


def test_a_column_holds_the_block_it_came_from():
    frame = pd.DataFrame(np.zeros((1000, 50)))
    found = describe(frame[3])
    assert (found.nbytes, found.held_bytes, found.strides) == (
        8000,
        400_000,
        frame[3].to_numpy().strides,
    )


def test_a_slice_of_text_holds_all_of_it():
    text = pd.Series(["word"] * 1000)
    assert describe(text.iloc[:2]).held_bytes == describe(text).held_bytes >= 4000


def test_an_index_is_held_but_is_not_among_the_elements():
    found = describe(pd.Series(np.zeros(10), index=np.arange(10) ** 2))
    assert (found.nbytes, found.held_bytes) == (80, 160)


def test_lazy_indexes_are_not_built():
    huge = pd.RangeIndex(10**12)
    levels = pd.MultiIndex.from_product([[0.5, 1.5], [1, 2, 3]])
    assert (describe(huge).shape, describe(huge).held_bytes) == ((10**12,), 0)
    assert (describe(levels).shape, describe(levels).facts[0].text) == ((6,), "float64, int64")
    assert "_values" not in levels._cache


def test_labels_of_any_kind_become_text():
    class Label:
        def __repr__(self):
            raise AssertionError

    labels = pd.Index(
        [("a", 1), 2.5, None, pd.Timestamp("2024-01-02"), Label(), "\ud800\n"], dtype=object
    )
    assert [c.name for c in describe(pd.DataFrame(columns=labels)).columns] == [
        "(a, 1)",
        "2.5",
        "None",
        "2024-01-02 00:00:00",
        "<Label>",
        "\\ud800\\n",
    ]


def test_a_subclass_runs_none_of_its_code():
    class Loud(pd.DataFrame):
        pass

    frame = Loud({"a": [1, 2]})
    Loud.shape = Loud.dtypes = Loud.columns = Loud._constructor = property(lambda self: 1 / 0)
    Loud.__len__ = None
    assert (describe(frame).shape, describe(frame).type_name) == ((2, 1), "Loud")
