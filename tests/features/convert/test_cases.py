"""Conversions that people reported trouble with."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import torch

from tests.features.convert.oracle import confirm, elements, run
from tests.support.versions import needs, since

BIG = 2**53 + 1
ZEROED = (
    "x.to_numpy('int64', na_value=0)" if since("pandas", "3") else "x.fillna(0).to_numpy('int64')"
)

# The value, the target, the first suggestion, whether it copies, and the values that it gives.
CASES = {
    "a reversed view": (
        lambda: np.arange(6, dtype=np.uint8).reshape(2, 3)[:, ::-1],
        *("torch", "torch.from_numpy(x.copy())", True, [[2, 1, 0], [5, 4, 3]]),
    ),
    "a read-only array": (
        lambda: np.frombuffer(bytes([4, 5, 6]), dtype=np.uint8),
        *("torch", "torch.from_numpy(x.copy())", True, [4, 5, 6]),
    ),
    "big-endian data": (
        lambda: np.array([1.5, -2.0], dtype=">f4"),
        *("torch", "torch.from_numpy(x.astype(np.float32))", True, [1.5, -2]),
    ),
    "a field of a packed record": (
        lambda: np.array([(1, 0.5), (2, 1.5)], dtype=[("tag", "u1"), ("v", "f4")])["v"],
        *("torch", "torch.from_numpy(x.copy())", True, [0.5, 1.5]),
    ),
    "bfloat16 past float16's range": (
        lambda: torch.tensor([1.5, 2.0**100], dtype=torch.bfloat16),
        *("numpy", "x.float().numpy()", True, [1.5, 2.0**100]),
    ),
    "a tensor that requires grad": (
        lambda: torch.tensor([1.0, 2.0], requires_grad=True) * 2,
        *("numpy", "x.detach().numpy()", False, [2, 4]),
    ),
    "a lazy conjugate": (
        lambda: torch.tensor([3 + 4j]).conj(),
        *("numpy", "x.resolve_conj().numpy()", True, [3 - 4j]),
    ),
    "one-hot columns beside floats": (
        lambda: pd.get_dummies(pd.DataFrame({"w": [0.5, 2.0], "k": ["p", "q"]})),
        *("torch", "torch.from_numpy(x.to_numpy('float64'))", True, [[0.5, 1, 0], [2, 0, 1]]),
    ),
    "an id beside a float column": (
        lambda: pd.DataFrame({"id": [BIG, 5], "score": [0.5, 1.5]}),
        *("numpy", "x.to_numpy(object)", True, [[BIG, 0.5], [5, 1.5]]),
    ),
    "large integers and None": (
        lambda: [BIG, None, 4],
        *("pandas", "pd.Series(x, dtype='Int64')", True, [BIG, None, 4]),
    ),
    "a nullable id": (
        lambda: pd.Series([BIG, None], dtype="Int64"),
        *("numpy", f"np.ma.array({ZEROED}, mask=x.isna())", True, [BIG, None]),
    ),
    "a masked array": (
        lambda: np.ma.masked_equal([2.0, -9999.0, 4.0], -9999.0),
        *("numpy", "x.filled(np.nan)", True, [2, math.nan, 4]),
    ),
    "times with a zone": (
        lambda: pd.Series(pd.to_datetime(["2024-06-01 02:00"]).tz_localize("Asia/Tokyo")),
        *("numpy", "x.to_numpy(object)", True, [pd.Timestamp("2024-06-01 02:00+09:00")]),
    ),
    "a sparse matrix": (
        lambda: scipy.sparse.csr_matrix([[0.0, 2.0], [3.0, 0.0]]),
        *("numpy", "x.toarray()", True, [[0, 2], [3, 0]]),
    ),
    "a list of arrays": (
        lambda: [np.full(2, i, dtype=np.float32) for i in range(3)],
        *("torch", "torch.from_numpy(np.array(x))", True, [[0, 0], [1, 1], [2, 2]]),
    ),
    "a list of tensors": (
        lambda: [torch.zeros(2), torch.ones(2)],
        *("torch", "torch.stack(x)", True, [[0, 0], [1, 1]]),
    ),
    "integers past float32": (
        lambda: [20_000_001, 3],
        *("torch", "torch.tensor(x)", True, [20_000_001, 3]),
    ),
    "a polars list column": (
        lambda: pl.DataFrame({"emb": [[1.0, 2.0], [3.0, 4.0]]}),
        *("torch", "torch.from_numpy(x['emb'].list.to_array(2).to_numpy(writable=True))"),
        *(True, [[1, 2], [3, 4]]),
    ),
}


@pytest.mark.parametrize(("make", "to", "code", "copies", "truth"), CASES.values(), ids=CASES)
def test_the_first_suggestion_is_exact_and_the_obvious_line_is_called_out(
    make, to, code, copies, truth
):
    found = confirm(make, to)
    assert (found[0].code, found[0].copies, found[0].exact) == (code, copies, True)
    np.testing.assert_equal(elements(run(found[0], make())), truth)
    assert found.pitfall.message in found[0].notes


@needs("pandas", "3", "pandas 2 gives a view that can be written to")
def test_a_series_gives_a_read_only_view_and_then_a_copy_to_write_to():
    view, copy = confirm(lambda: pd.Series([1.0, 2.0]), "numpy")
    assert (view.code, view.copies, view.writes_through) == ("x.to_numpy()", False, False)
    assert "read-only" in view.notes[-1]
    assert (copy.code, copy.copied_bytes) == ("x.to_numpy(copy=True)", 16)


def test_ragged_rows_can_be_padded_or_kept_apart():
    rows = [np.arange(3), np.arange(1)]
    found = confirm(lambda: rows, "torch")
    assert "rows differ in shape" in found.reason
    assert [(elements(run(c, rows)), c.exact) for c in found] == [([[0, 1, 2], [0, 0, 0]], False)]
    assert (found.split.code, found.split.exact) == ("[torch.from_numpy(row) for row in x]", True)
