"""Records, columns and frames that become one value."""

import collections

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

from arraylens import conversions, describe
from tests.features.convert.oracle import TYPES, elements, maker, run

TABULAR = ["pandas", "polars", "pyarrow"]


def test_a_dataset_says_when_its_frame_repeats_values():
    x = xr.Dataset({"u": (("x", "y"), np.ones((20, 30))), "v": ("z", np.ones(10, "f4"))})
    (found,) = conversions(x.assign_coords(x=range(20)), "pandas")
    frame = run(found, x)
    assert (found.shape, found.copies) == (frame.shape, True)
    assert found.copied_bytes == frame.memory_usage(index=False).sum()
    assert "repeats" in found.notes[0]
    assert "4.7 KiB become 70.3 KiB in 6,000 rows" in found.notes[0]
    (plain,) = conversions(x[["u"]], "pandas")
    assert (plain.shape, plain.notes) == ((600, 1), ("Makes a column of each variable.",))


def test_a_data_tree_has_no_frame_of_its_own():
    tree = xr.DataTree(xr.Dataset({"u": ("x", [1, 2])}))
    assert elements(run(conversions(tree, "pandas")[0], tree)) == {"u": [1, 2]}


@pytest.mark.parametrize("to", ["numpy", "torch", "jax"])
def test_like_records_are_collated(to):
    x = [{"a": i, "e": np.full(2, i, "f4")} for i in range(3)]
    found = conversions(x, to)
    batch = run(found[0], x)
    assert (found.reason, found[0].exact) == (None, True)
    assert elements(batch) == {"a": [0, 1, 2], "e": [[0, 0], [1, 1], [2, 2]]}
    assert all(isinstance(value, TYPES[to]) for value in batch.values())


@pytest.mark.parametrize("to", ["numpy", "torch", *TABULAR])
@pytest.mark.parametrize("frame", ["pd.DataFrame", "pl.DataFrame", "pa.table", "pa.record_batch"])
@pytest.mark.parametrize("rows", [1, 2])
def test_like_frames_are_joined(frame, to, rows):
    x = maker(f"[(f := {frame}({{'a': [1, 2], 'b': [0.5, 1.5]}})), f[:{rows}]]")()
    found, (first, second) = conversions(x, to), elements(x)
    stacks = rows == 2 and to not in TABULAR
    for joined, expected in zip(found, [[first, second]] * stacks + [first + second], strict=False):
        result = run(joined, x)
        assert isinstance(result, TYPES[to])
        assert (elements(result), describe(result).shape) == (expected, joined.shape)
    assert (found.reason, found[0].exact) == (None, True)


@pytest.mark.parametrize(
    "source", ["[pd.DataFrame({k: [1]}) for k in 'ab']", "[{k: np.ones(2)} for k in 'ab']"]
)
def test_items_with_other_columns_or_keys_are_not_joined(source):
    found = conversions(maker(source)(), "torch")
    assert (len(found), found.reason) == (0, "No route joins these items into one value.")


@pytest.mark.parametrize("to", TABULAR)
@pytest.mark.parametrize(
    "source",
    [
        "{'a': pd.Series([1, 2]), 'b': pd.Series([3, 4])}",
        "{'a': pd.Series([1, 2], [7, 5]), 'b': pd.Series([3, 4], [7, 5])}",
        "{'a': pd.Series([1, 2], [7, 5]), 'b': np.array([3, 4])}",
        "{'a': pd.Series([1, 2]), 'b': torch.tensor([3, 4])}",
        "{'a': da.arange(1, 3), 'b': pl.Series([3, 4])}",
        "{'a': pd.Index([1, 2]), 'b': pd.Series([3, 4])}",
        "{0: [1, 2], 1: [3, 4]}",
        "{0: torch.tensor([1, 2]), 'b': [3, 4]}",
        "UserDict(a=pd.Series([1, 2]), b=pd.Series([3, 4]))",
    ],
)
def test_series_that_line_up_and_any_keys_make_a_frame(source, to):
    x = maker(source, UserDict=collections.UserDict)()
    (found,) = conversions(x, to)
    assert (found.container, found.shape, found.exact) == ("frame", (2, 2), True)
    assert elements(run(found, x)) == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("other", "to"),
    [*((pd.Series([3, 4], [5, 7]), to) for to in TABULAR), (torch.ones(2), "pandas")],
)
def test_series_are_not_aligned_behind_the_users_back(other, to):
    (found,) = conversions({"a": pd.Series([1, 2], [7, 5]), "b": other}, to)
    assert found.container == "dict"
    assert "differ in their index" in found.notes[-1]


@pytest.mark.parametrize("to", TABULAR)
@pytest.mark.parametrize(
    "column",
    [
        "np.float32(0.5), 0.25",
        "np.float16(0.1), 1",
        "np.int32(2**24 + 1), np.float32(1)",
        "torch.tensor(0.5), torch.tensor(0.25)",
        "torch.tensor(0.5, requires_grad=True), 0.25",
        "torch.tensor(0.5).bfloat16(), None",
        "torch.tensor(3), None",
        "jnp.array(0.5), np.array(0.25)",
    ],
)
@pytest.mark.parametrize("row", [lambda v: {"$x": v, "e": 1}, lambda v: (v, "e")])
def test_a_log_of_scalars_and_tensors_becomes_columns_of_numbers(row, column, to):
    values = maker(column)()
    x = list(map(row, values))
    found = conversions(x, to)[0]
    frame = run(found, x)
    assert (found.container, found.exact) == ("frame", True)
    assert describe(frame).columns[0].dtype.kind in ("int", "float")
    assert [None if pd.isna(v) else v for v, _ in elements(frame)] == elements(values)


def test_the_code_for_a_log_names_the_tensors():
    (found,) = conversions([{"loss": torch.tensor(0.5), "e": 1}] * 2, "pandas")
    assert found.code == "pd.DataFrame([{**row, 'loss': row['loss'].item()} for row in x])"
    assert "column of objects" in conversions([{"e": torch.ones(2)}], "pandas")[0].notes[0]


@pytest.mark.parametrize("key", ["a", 1])
@pytest.mark.parametrize(
    ("column", "exact"),
    [
        ("BIG, None", False),
        ("BIG, 0.5", False),
        ("np.int64(BIG), None", False),
        ("torch.tensor(BIG), None", False),
        ("np.nan, None", False),
        ("BIG + 1, None", True),
        ("BIG, 1", True),
        ("2**70 + 1, None", True),
        ("1, 2", True),
    ],
)
def test_what_pandas_does_to_records_is_settled_by_reading(key, column, exact):
    values = maker(column)()
    x = [{key: value} for value in values]
    (found,) = conversions(x, "pandas")
    assert (found.exact, len(found.losses)) == (exact, not exact)
    assert (elements(run(found, x))[0][0] == elements(values[0])) == exact


@pytest.mark.parametrize("other", [None, 1])
@pytest.mark.parametrize("row", [np.ones(2), [1, 2]])
def test_a_field_of_rows_and_numbers_makes_a_frame_only_in_pandas(row, other):
    x = [{"a": row}, {"a": other}]
    assert [len(conversions(x, to)) for to in TABULAR] == [1, 0, 0]


@pytest.mark.parametrize("to", ["polars", "pyarrow"])
def test_frames_with_categories_of_their_own_are_not_joined(to):
    assert not conversions([pd.DataFrame({"a": pd.Categorical([k])}) for k in "ab"], to)


def test_unread_tensors_beside_a_gap_are_in_doubt():
    found = conversions([{"a": torch.tensor(1)}, {}], "pandas", check=False)
    assert (found[0].exact, found.unread) == (None, True)
