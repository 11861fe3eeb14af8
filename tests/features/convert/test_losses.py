"""Loss is checked on the real values, and only where the dtypes leave it open."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import torch

from arraylens import conversions, describe
from arraylens.features.convert.goals import Request
from arraylens.features.convert.suggest import planned
from tests.features.convert.oracle import run

BIG = 2**53 + 1


def test_a_loss_names_the_count_the_column_and_the_first_value():
    ids = [1, 2, *range(BIG, BIG + 998)]
    frame = pd.DataFrame({"age": np.arange(1000), "user_id": ids, "score": 0.1})
    (found,) = conversions(frame, "torch", dtype="float32")
    assert found.losses == (
        "float32 changes 998 of 1,000 values in `user_id`, and some in 1 other column; "
        "the first is 9007199254740993.",
    )


def test_the_first_is_by_index_and_not_by_place_in_memory():
    x = np.zeros((600, 600), order="F")
    x[500, 0], x[1, 599] = 0.1, 0.3
    assert conversions(x, dtype="float32")[0].losses[0].endswith("the first is 0.3.")


@pytest.mark.parametrize(
    ("x", "counted"),
    [
        (
            np.broadcast_to(np.array([0.1, 0.5]), (10**12, 2)),
            "1,000,000,000,000 of 2,000,000,000,000",
        ),
        (
            scipy.sparse.coo_array(([0.1], ([5], [5])), shape=(10**6, 10**6)),
            "1 of 1,000,000,000,000",
        ),
        (np.ma.array([0.1, 0.2, 0.5], mask=[1, 0, 0]), "1 of 3"),
        ([[0.1, 1], [2, 0.5]], "1 of 4"),
        ([torch.tensor([0.1, 1], dtype=torch.float64)] * 3, "3 of 6"),
    ],
    ids=["broadcast", "sparse", "masked", "nested", "tensors"],
)
def test_each_element_counts_once(x, counted):
    found = conversions(x, "torch" if isinstance(x, list) else None, dtype="float32")
    assert f"float32 changes {counted} values" in found[0].losses[0]


def test_the_same_dtypes_are_exact_or_not_by_their_values():
    assert conversions(np.array([2**60, -5]), dtype="float32")[0].exact is True
    assert conversions(np.array([2**63 - 1]), dtype="float64")[0].exact is False


def test_a_long_double_is_checked_against_the_widest_integers():
    assert conversions(np.array([0.5], np.longdouble), dtype="uint64")[0].exact is False


@pytest.mark.parametrize("place", [1, 8, 33, 39])
def test_a_signalling_nan_is_no_loss_and_hides_no_overflow(place):
    x = np.ones(40)
    x[0], x.view("u8")[place] = 2.0**20, 0x7FF00000000007A2
    assert conversions(x, dtype="float16")[0].losses[0].startswith("float16 changes 1 of 40")


def test_nan_for_a_gap_is_a_loss_only_beside_a_real_nan():
    assert conversions(np.ma.array([1.0, np.nan], mask=[0, 1]), "torch")[0].exact is True
    assert conversions(np.ma.array([np.nan, 1.0], mask=[0, 1]), "torch")[0].exact is False


def test_unread_values_leave_it_open_unless_the_dtypes_settle_it():
    x = np.array([0.1], "float32")
    narrower, wider = (conversions(x, dtype=d, check=False) for d in ("float16", "float64"))
    assert (narrower[0].exact, narrower.unread) == (None, True)
    assert (wider[0].exact, wider.unread) == (True, False)


@pytest.mark.parametrize("items", [[1, 2], [1, None]])
def test_code_for_unread_values_runs_whether_or_not_any_is_missing(items):
    x = pd.Series(items, dtype="Int64")
    found = conversions(x, "torch", check=False)
    assert [run(c, x)[0].item() for c in found] == [1, 1]
    assert [c.exact for c in found] == [None, None]


def test_the_check_takes_bounded_memory():
    x = np.arange(2**23, dtype="float64")[::-1]
    conversions(x[:9], dtype="float16")
    tracemalloc.start()
    try:
        found = conversions(x, dtype="float16")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found[0].exact is False
    assert peak < x.nbytes / 8


def test_checking_leaves_a_tensor_able_to_grow():
    x = torch.ones(4, dtype=torch.float64)
    assert conversions(x, "numpy", dtype="float32")[0].exact
    assert x.resize_(100).shape == (100,)


@pytest.mark.parametrize(
    "x", [pd.Series([1, None], dtype="Int8"), pl.Series([1, None]), np.ma.masked_equal([1, 0], 0)]
)
def test_a_plan_from_a_descriptor_allows_for_missing_values(x):
    first = planned(describe(x), Request("torch"), "x", {})[0]
    np.testing.assert_equal(run(first, x).tolist(), [1, np.nan])


def test_a_descriptor_alone_is_enough_to_plan():
    weight = describe(torch.ones(2))
    found = planned(describe(np.ones(3)[::-1]), Request(like=weight), "batch", {})
    assert (found[0].code, found[0].exact) == ("torch.from_numpy(batch.astype(np.float32))", None)
