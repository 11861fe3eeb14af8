"""polars and Arrow."""

import datetime
import decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from arraylens import Watcher, describe
from arraylens.libraries.common import sample_members
from arraylens.libraries.registry import adapter_for
from arraylens.shell import paths
from tests.libraries.support import facts, held_together, listed, output_of

ITEMS = [
    *([1, None, 3], [True, False, None], [1.5] * 3, ["a" * 40, None, "b"], [b"x" * 20] * 3),
    *([[1, 2], [], None], [{"a": 1, "b": "c" * 20}] * 3, [decimal.Decimal("1.5")] * 3),
    *([datetime.date(2020, 1, 1)] * 3, [datetime.datetime(2020, 1, 1)] * 3),
    *([datetime.timedelta(1)] * 3, [datetime.time(1)] * 3),
]


def allocations(value):
    return sample_members.allocations(value, adapter_for(type(value)))


@pytest.mark.parametrize("items", ITEMS, ids=lambda items: type(items[0]).__name__)
def test_a_polars_column_lies_where_its_arrow_export_does(items):
    column = pl.Series(items * 50)
    exported = column.to_arrow(compat_level=pl.CompatLevel.newest())
    assert {e[1:3] for e in allocations(column)} == {
        e[1:3] for e in allocations(exported) if e.nbytes
    }
    assert describe(column).nbytes == column.estimated_size()


def test_categories_are_neither_recoded_nor_shown():
    column = pl.Series(["secret", "b"] * 500, dtype=pl.Enum(["secret", "b"]))
    assert allocations(column) == allocations(column.to_physical())
    for value in (column, column.implode(), column.to_frame().to_struct(), column.dtype):
        assert "secret" not in str(describe(value).to_dict())


def test_a_repeated_value_is_not_written_out():
    frame = pl.DataFrame({"a": np.arange(1000)}).with_columns(b=pl.lit(1, pl.Int32), c=True)
    assert describe(frame).nbytes == sum(c.estimated_size() for c in frame.slice(0).get_columns())
    assert held_together(frame) == 8000


def test_a_wide_frame_keeps_its_columns_in_order():
    frame = pl.DataFrame(
        {f"c{n}": pl.Series([1, 2], dtype=pl.Int8 if n % 3 else pl.Int64) for n in range(700)}
    )
    found = describe(frame)
    assert [str(c.dtype) for c in found.columns] == list(map(str, frame.dtypes[:100]))
    assert found.nbytes == held_together(frame) == frame.estimated_size()


def test_polars_needs_no_other_library():
    code = """
import sys, polars, arraylens
frame = polars.DataFrame({"a": [1], "c": polars.Series(["x"], dtype=polars.Categorical)})
before = set(sys.modules)
print(arraylens.Watcher({"x": frame}).refresh().added["x"].shape)
print({"numpy", "pyarrow", "pandas"} & set(sys.modules) - before)
"""
    assert output_of(code) == "(1, 2)\nset()"


def test_a_lazy_frame_is_not_resolved(tmp_path):
    found = describe(pl.scan_parquet(tmp_path / "absent.parquet"))
    assert (found.kind, found.shape, found.flags) == ("frame", (None, None), ("lazy",))


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame.extend(frame.clone()),
        lambda frame: frame.drop_in_place("a"),
        lambda frame: frame.replace_column(0, pl.Series("a", [1.0, 2.0])),
        lambda frame: setattr(frame, "columns", ["c", "d"]),
    ],
)
def test_a_polars_frame_that_changes_in_place_is_noticed(change):
    frame = pl.DataFrame({"a": [1, 2], "b": [3, 4]})
    watcher = Watcher({"frame": frame})
    watcher.refresh()
    change(frame)
    assert watcher.refresh().changed["frame"] == describe(frame)


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, pa.record_batch])
def test_a_frame_lists_and_opens_its_columns(make):
    frame = make({"n": [1, 2], "it's": ["x", None]})
    found = describe(frame)
    assert (found.kind, found.shape, found.dtype) == ("frame", (2, 2), None)
    assert [(c.name, c.dtype.kind) for c in found.columns] == [("n", "int"), ("it's", "string")]
    for step, column in paths.children(frame, 0, 2):
        assert describe(eval(step.code("frame"))) == describe(column)
        assert describe(paths.resolve(step.code("f"), {"f": frame})) == describe(column)


def test_arrow_columns_with_one_name_open_by_position():
    table = pa.table([[1], [2.5]], names=["a", "a"])
    assert [step.code("t") for step, _ in paths.children(table, 0, 2)] == ["t[0]", "t[1]"]
    assert paths.resolve("t[1]", {"t": table}).type == pa.float64()


@pytest.mark.parametrize("items", ITEMS, ids=lambda items: type(items[0]).__name__)
def test_arrow_sizes_are_arrows_own(items):
    column = pa.chunked_array([pa.array(items), pa.array(items * 2)])
    found = describe(column)
    assert (found.nbytes, found.held_bytes) == (column.nbytes, column.get_total_buffer_size())
    assert (found.shape, facts(found)) == ((9,), {"chunks": "2"})


def test_an_arrow_dictionary_counts_at_any_depth():
    codes = pa.array(["a" * 100, "b"]).dictionary_encode()
    for value in (codes, pa.ListArray.from_arrays([0, 2], codes), pa.table({"c": codes})):
        assert describe(value).held_bytes == value.get_total_buffer_size()


def test_an_arrow_slice_holds_its_whole_buffer():
    found = describe(pa.array(np.zeros(10**6))[:2])
    assert (found.nbytes, found.held_bytes) == (16, 8 * 10**6)
    assert [finding.code for finding in found.findings] == ["holds-large-buffer"]


def test_arrows_smaller_things():
    tensor = describe(pa.Tensor.from_numpy(np.zeros((2, 3), "f4").T))
    assert (tensor.dtype.name, tensor.shape, tensor.strides) == ("float32", (3, 2), (4, 12))
    assert listed(pa.scalar(2**62 + 1)).preview == str(2**62 + 1)
    assert listed(pa.py_buffer(b"abc")).nbytes == 3
