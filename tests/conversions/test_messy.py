"""Tables and batches as they come: stray text, object arrays, categoricals, records and dicts."""

import decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch

from arraylens import conversions
from tests.conversions.oracle import TYPES, confirm, elements, run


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


def test_records_become_a_frame():
    records = [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]
    (found,) = conversions(records, "pandas")
    assert run(found, records).to_dict("records") == records


def test_a_batch_is_converted_value_by_value():
    batch = {"ids": torch.tensor([[1, 2]]), "mask": torch.tensor([[True, False]])}
    (found,) = conversions(batch, "numpy", name="batch")
    assert found.code == "{key: value.numpy() for key, value in batch.items()}"
    assert (found.copies, found.exact) == (False, True)
    assert run(found, batch, "batch")["ids"].tolist() == [[1, 2]]
    assert conversions(batch, "torch")[0].code == "x"


def test_unlike_values_are_spelled_out_and_the_rest_kept():
    batch = {"it's": np.array([0.1]), "y": np.array([1], "f4"), "epoch": 3}
    (found,) = conversions(batch, "torch", dtype="float32")
    result = run(found, batch)
    assert (result["it's"].dtype, result["y"].dtype, result["epoch"]) == (torch.float32,) * 2 + (3,)
    assert found.losses == ("`it's`: float32 changes 1 of 1 value; the first is 0.1.",)
    assert "It leaves `epoch` unconverted." in found.notes[-1]


@pytest.mark.parametrize("to", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("second", [[1, 2], np.array([1, 2]), [2**53 + 1, None], torch.arange(2)])
def test_equal_columns_become_a_frame(to, second):
    history = {"loss": [0.5, 0.25], "step": second}
    (found,) = conversions(history, to)
    rows = [list(row) for row in zip(history["loss"], elements(second), strict=True)]
    assert (found.container, found.shape, found.exact) == ("frame", (2, 2), True)
    assert elements(run(found, history)) == rows


def test_series_are_not_aligned_behind_the_users_back():
    columns = {"a": pd.Series([1], index=[5]), "b": [2]}
    assert conversions(columns, "pandas")[0].container == "dict"


@pytest.mark.parametrize(
    ("value", "message"),
    [({"a": 1}, "has no array, frame or list"), (torch.nn.Linear(1, 1), "converts in place")],
)
def test_what_has_no_conversion_is_refused_in_one_line(value, message):
    with pytest.raises(ValueError, match=message):
        conversions(value, dtype="float16")


def test_the_panel_offers_a_batch_and_sends_a_frame_to_torch(shell, panel):
    shell.ns |= {"batch": {"n": 1, "x": np.ones(2)}, "df": features()}
    for path in ("batch", "df"):
        assert panel.call("convert.destinations", path=path)["first"] == "torch"
    (item,) = panel.call("convert.suggest", path="batch", to="torch")["items"]
    assert item["code"].endswith("{'n': batch['n'], 'x': torch.from_numpy(batch['x'])}")
