"""Tables as they come: from files, with stray text, object columns and categoricals."""

import datetime
import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

from arraylens import conversions
from tests.features.convert.oracle import TYPES, confirm, elements, maker, run, survives


def features():
    return pd.DataFrame({"a": [0.5, 1.5], "c": pd.Categorical(["x", "y"])})


@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas])
def test_a_frame_with_labels_has_honest_choices_for_numpy(library):
    found = confirm(lambda: library(features()), "numpy")
    assert [item.exact for item in found] == [True, False, False]
    results = sorted(run(item, library(features())).tolist() for item in found[1:])
    assert results == [[[0.5], [1.5]], [[0.5, 1, 0], [1.5, 0, 1]]]


@pytest.mark.parametrize("to", ["numpy", "torch"])
@pytest.mark.parametrize("library", [lambda frame: frame, pl.from_pandas])
@pytest.mark.parametrize("rows", [0, 2])
def test_a_column_with_no_label_leaves_the_numbers_as_they_lie(rows, library, to):
    frame = features().assign(c=pd.array([None, None], "string")).iloc[:rows]
    for item in conversions(library(frame), to):
        result = run(item, library(frame))
        assert elements(result[:, 0]) == [0.5, 1.5][:rows]
        viewed = np.shares_memory(np.asarray(result), frame["a"].to_numpy())
        assert not (viewed and item.copies)


def test_a_categorical_has_its_codes_for_numpy():
    found = confirm(lambda: features()["c"], "numpy")
    assert [run(item, features()["c"]).tolist() for item in found] == [["x", "y"], [0, 1]]


@pytest.mark.parametrize("dtype", [None, "float32", "float16", "int8"])
@pytest.mark.parametrize("to", TYPES)
@pytest.mark.parametrize(
    "rows",
    [
        [[0.1, True], [2.0, False]],
        [[2**53 + 1, 0.5], [300, 1.0]],
        [[[1, None]], [[3, 4]]],
        [[float("nan"), 1e300]],
        [["a", 1], ["b", 2]],
    ],
)
def test_an_object_array_of_any_shape_is_read_for_its_numbers(rows, to, dtype):
    if not (dtype and to in ("list", "scipy")):
        confirm(lambda: np.array(rows, object, order="F"), to, **{"dtype": dtype} if dtype else {})


def test_the_objects_of_one_hot_columns_are_cast_in_one_step():
    boxed = pd.get_dummies(features()).to_numpy()
    assert conversions(boxed, "torch")[0].code == "torch.from_numpy(x.astype(np.float64))"


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([1.5, "n/a", 2, None]),
        pd.Series(["1.5", "n/a", "2", None]),
        pd.Series(["1.5", "n/a", "2", None], dtype="string"),
        pd.Series(["1.5", "n/a", "2", None], dtype=pd.ArrowDtype(pa.string())),
        pd.Series([decimal.Decimal("1.5"), None, decimal.Decimal(2), None]),
    ],
)
@pytest.mark.parametrize(
    ("to", "dtype"), [("torch", None), ("numpy", "float32"), ("pandas", "float32")]
)
def test_numbers_that_came_as_text_are_parsed(column, to, dtype):
    first = conversions(column, to, dtype=dtype)[0]
    result = np.asarray(run(first, column))
    np.testing.assert_array_equal(result, [1.5, np.nan, 2, np.nan])
    assert (result.dtype.name, first.dtype.name) == (dtype or "float64",) * 2
    assert not first.exact


def test_labels_are_not_parsed():
    found = conversions(pd.Series(["low", "high", "3"]), "torch")
    assert [item.code for item in found] == ["torch.from_numpy(x.factorize()[0])"]


@pytest.mark.parametrize("chunks", [[[1, 2], [None]], [[1], [None, 2]], [[], [1, 2]], [[1], [2]]])
@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_chunks_that_arrow_may_join_reach_torch_without_a_warning(chunks, dtype):
    confirm(lambda: pa.chunked_array(chunks, pa.int64()), "torch", dtype=dtype)


def test_times_in_utc_lose_only_their_label():
    times = pd.Series(pd.date_range("2024", periods=2, tz="UTC"))
    assert conversions(times, "numpy")[1].losses == ("The times are in UTC, and no longer say so.",)


CSV = """id,name,age,alive,joined,seen,empty
9007199254740993,Ann,22,True,2020-01-02,2020-01-02T03:04:05Z,
2,Bob,,False,2021-03-04,2021-03-04T00:00:00Z,
3,,26,,,,
"""
PARQUET = {
    "id": [1, 2, None],
    "embedding": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32())),
    "tokens": [[1, 2], [3], []],
    "day": [datetime.date(2020, 1, 1), None, datetime.date(2021, 1, 1)],
    "wait": pa.array([1, 2, None], pa.duration("s")),
    "price": [decimal.Decimal("1.10"), None, decimal.Decimal("2.25")],
    "image": [b"a", b"\0", None],
}


@pytest.mark.parametrize(
    "source",
    [
        "pd.read_csv(csv)",
        "pd.read_csv(csv, dtype_backend='pyarrow')",
        "pl.read_csv(csv, try_parse_dates=True)",
        "pa.csv.read_csv(csv)",
        "pd.read_parquet(parquet)",
        "pl.read_parquet(parquet)",
        "pa.parquet.read_table(parquet)",
    ],
)
def test_what_a_reader_gives_reaches_every_other_frame(source, tmp_path):
    csv, parquet = tmp_path / "t.csv", tmp_path / "t.parquet"
    csv.write_text(CSV)
    pyarrow.parquet.write_table(pa.table(PARQUET), parquet, row_group_size=2)
    make = maker(source, csv=csv, parquet=parquet)
    found = {to: confirm(make, to) for to in ("pandas", "polars", "pyarrow", "numpy", "torch")}
    for to in ("pandas", "polars", "pyarrow"):
        assert found[to][0].exact is not False
        assert survives(make(), run(found[to][0], make()))


@pytest.mark.parametrize(
    ("column", "reason"),
    [([1, "a"], "No one dtype holds int64 beside text."), ([len], "cannot hold Python objects.")],
)
def test_objects_that_arrow_has_no_type_for_are_refused(column, reason):
    found = conversions(pd.Series(column), "polars")
    assert not found
    assert found.reason.endswith(reason)


def test_a_selection_names_what_it_leaves_out_and_knows_its_size():
    frame = pd.DataFrame({"a": [0.5, 1.5], "k": ["p", "q"], "b": [1, 2], "m": [{}, {}]})
    (found,) = confirm(lambda: frame, "torch")
    assert found.losses == ("It leaves out 'k' and 'm'.",)
    assert (found.shape, found.copied_bytes) == ((2, 2), 32)


def test_a_mask_does_not_pass_for_exact_beside_a_real_nan():
    (found,) = confirm(lambda: np.ma.array([np.nan, 1], mask=[0, 1]), "pandas")
    assert found.exact is False
