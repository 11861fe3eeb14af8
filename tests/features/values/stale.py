"""Values whose memory is gone, and every question about them. A mistake here ends the process.

test_stale.py runs them in a child: `python -m tests.features.values.stale <check> <folder>`.
"""

import contextlib
import ctypes
import faulthandler
import mmap
import os
import re
import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
import xarray as xr
from pyarrow import feather

import arraylens
from arraylens.core import pages
from arraylens.core.errors import InputError
from arraylens.core.job import finish
from arraylens.features.values.find_nans import finding_nans
from arraylens.shell.privacy.names import Names
from tests.support.shell import CallFailed, Panel

N = 6000
EXPRESSIONS = (
    *("x + x", "x[0]", "x[:2]", "good[x]", "tensor[x]", "x[x > 0]", "x.T", "x.astype(float)"),
    *("x.loc[3]", "x['text']", "x['text'].str.len()", "x.sort_index()", "x.merge(x)", "x.text"),
    *("np.stack([x, x])", "np.zeros(x)", "int(x)", "x.item()", "x.shape", "frame + x", "x[3]"),
    *("np.array([x])", "good + [x]", "torch.tensor(x)", "good[[x]]", "x.columns", "x.index"),
)


def saved(name, array):
    np.save(name, array)
    return np.load(f"{name}.npy", mmap_mode="r+")


def arrow_table():
    def gappy(item, dtype=None):
        return pa.array([item, None] * (N // 2), dtype)

    columns = {
        "number": gappy(1.5),
        "flag": gappy(True),
        "text": gappy("some text of a fair length"),
        "view": gappy("some text of a fair length", pa.string_view()),
        "lists": gappy([1.0, 2.0], pa.large_list(pa.float64())),
        "pairs": gappy([1.0, 2.0], pa.list_(pa.float64(), 2)),
        "record": gappy({"a": 1.0, "b": "c"}),
        "label": gappy("a").dictionary_encode(),
    }
    feather.write_feather(pa.table(columns), "table.arrow", compression="uncompressed")
    return pa.ipc.open_file(pa.memory_map("table.arrow")).read_all()


def mapped_values():
    """Each library's values over files in the current folder."""
    floats, ints = saved("floats", np.arange(N) + 0.5), saved("ints", np.arange(N))
    records = saved("records", np.zeros(N, [("a", "f8"), ("b", "U3"), ("c", "V4")]))
    torch.save({"w": torch.ones(N)}, "weights.pt")
    table, plain, index = arrow_table(), np.asarray(floats), pd.Index(ints, copy=False)
    frame = table.drop_columns("view").to_pandas(types_mapper=pd.ArrowDtype)
    polars = pl.from_arrow(table.select(["number", "flag", "view"]))
    text = pd.Index(frame["text"].array, copy=False)
    categories = pd.Categorical.from_codes([0, 1], index)
    sparse = scipy.sparse.eye_array(N - 1, format="csr")
    sparse.indptr, sparse.indices = ints, ints[:-1]
    with open("floats.npy", "r+b") as file:
        raw = mmap.mmap(file.fileno(), 0)
    return {
        "memmap": floats,
        "indices": ints,
        "short": plain[-9:],
        "reversed": plain[::-1],
        "matrix": plain.reshape(-1, 10),
        "zero_d": np.asarray(ints)[-1:].reshape(()),
        "strings": records["b"],
        "records": records,
        "record": records[-1],
        "recarray_row": records.view(np.recarray)[-1],
        "masked": np.ma.array(np.ones(N), mask=saved("mask", np.zeros(N, bool))),
        "mmap": raw,
        "memoryview": memoryview(raw).cast("d"),
        "from_numpy": torch.from_numpy(ints),
        "from_file": torch.from_file("floats.npy", size=N, dtype=torch.float64),
        "checkpoint": torch.load("weights.pt", mmap=True)["w"],
        "dlpack": np.from_dlpack(torch.from_numpy(floats)),
        "sparse": sparse,
        "table": table,
        "batch": table.to_batches()[0],
        **{f"arrow_{name}": table[name].chunk(0)[3:] for name in table.column_names},
        "arrow_tensor": pa.Tensor.from_numpy(plain),
        "arrow_frame": frame,
        "arrow_series": frame["text"],
        "numpy_frame": pd.DataFrame({"a": plain, "text": "b"}, copy=False),
        "index": index,
        "text_index": text,
        "multi_index": pd.MultiIndex([index, ["a"]], [[0, 1], [0, 0]]),
        "indexed": pd.Series(np.ones(N), index),
        "labelled": pd.DataFrame(np.ones((2, 200)), columns=index[-200:]),
        "categories": pd.DataFrame({"a": categories, "b": 1.0}),
        "polars_frame": polars[3:],
        "polars_text": polars["view"],
        "polars_numbers": pl.Series(plain),
        "data_array": xr.DataArray(plain, dims="t"),
        "coordinate": xr.Dataset({"v": ("t", np.ones(N))}, {"u": ("t", plain)})["v"],
        "dataset": xr.Dataset({"v": ("t", plain)}),
    }


def holders(values):
    """Values that are unreadable because of something inside them."""
    short, rows = values["short"], np.empty(2, object)
    rows[:] = [short, short[1:]]
    xr.Dataset({"v": ("t", np.ones(N))}).to_netcdf("data.nc", engine="scipy")
    nested = pl.from_arrow(values["table"].select(["lists", "pairs", "record"]))[3:]
    return {
        "rows": [short, short],
        "scalars": [values["zero_d"]] * 2,
        "dicts": [{"a": values["zero_d"], "b": short}] * 2,
        "mapping": {"a": short, "b": values["table"]},
        "objects": rows,
        "object_series": pd.Series(rows),
        "arrow_scalar": values["arrow_lists"][-2],
        "arrow_text_scalar": values["arrow_text"][-2],
        "polars_nested": nested,
        "polars_lists": nested["lists"],
        "lazy_file": xr.open_dataset("data.nc", engine="scipy")["v"],
        "dask_file": xr.open_dataset("data.nc", engine="scipy", chunks=1000)["v"],
        "dask": da.Array({("stale", 0): short}, "stale", ((9,),), float) + 1,
    }


def freed_values():
    """Values whose owner has let go of their memory."""
    whole, shrunk, layer = torch.ones(2**23), torch.ones(N).long(), torch.nn.Linear(99, 99)
    sparse = torch.eye(99).to_sparse()
    jagged = torch.nested.nested_tensor([torch.ones(N), torch.ones(2)], layout=torch.jagged)
    closed, resized, moved = saved("closed", np.ones(N)), np.ones(2**23), torch.ones(2**23)
    values = {
        "freed": whole,
        "view": whole[5:].view(-1, 1),
        "dlpack": np.from_dlpack(whole),
        "shrunk": shrunk,
        "tail": shrunk[-1],
        "weight": layer.weight,
        "sparse": sparse,
        "jagged": jagged,
        "closed": closed,
        "closed_series": pd.Series(closed, copy=False),
        "resized": resized[-N:],
        "moved": moved.numpy(),
    }
    moved.share_memory_()
    resized.resize(3, refcheck=False)
    closed._mmap.close()
    shrunk.untyped_storage().resize_(8 * N - 1)
    for tensor in (whole, layer.weight, sparse._indices(), jagged.values()):
        tensor.untyped_storage().resize_(0)
    return values


def ask_everything(name, value):
    """Every call of the panel and the API. Each may answer or refuse."""
    print(name, flush=True)
    others = {"good": np.ones(N), "tensor": torch.ones(N), "frame": pd.DataFrame({"a": [1]})}
    namespace = {"x": value, "np": np, "torch": torch, **others}
    panel = Panel(namespace)
    targets = ("numpy", "torch", "pandas", "polars", "pyarrow", "list")
    plain = ("describe.details", "values.statistics", "values.outline", "memory.note")
    calls = [
        *((method, {}) for method in (*plain, "convert.destinations", "explain.table")),
        ("describe.members", {"start": 0, "count": 20}),
        *(
            ("values.window", {"rows": 0, "columns": columns, "index": index, **_WINDOW})
            for columns, index in ((None, [0]), (1, [0, 0]))
        ),
        ("values.picture", {"rows": 0, "columns": 1, "channels": None, "index": [0, 0], "side": 9}),
        ("convert.savings", {"read": True}),
        *(("convert.suggest", {"to": to, "read": True}) for to in targets),
        ("convert.suggest", {"to": "numpy", "dtype": "float16", "read": True}),
        ("explain.operators", {"other": "x"}),
        ("explain.libraries", {"other": "x", "op": "+", "everything": False}),
    ]
    for method, params in calls:
        with contextlib.suppress(CallFailed):
            panel.call(method, path="x", **params)
    for source in EXPRESSIONS:
        panel.call("explain.expression", source=source)
    panel.call("explain.completions", base="x")
    panel.call("values.find_nans")
    panel.call("memory.overview")
    panel.session.close()
    report = arraylens.report({"x": value}, statistics=True, values=True)
    assert report.variables["x"].error is None, report.variables["x"].error


_WINDOW = {"height": 20, "width": 20}


def check_refusals(values, cause):
    for name, value in values.items():
        ask_everything(name, value)
        with pytest.raises(InputError, match=cause):
            arraylens.scan(value)
    search = finish(finding_nans(values | {"bad": np.array([1, np.nan])}, Names()))
    assert [found.path for found in search.locations] == ["bad"]
    reasons = {re.match(r"\w+", path.path)[0]: path.reason for path in search.skipped}
    assert reasons.keys() >= values.keys() - {"record", "recarray_row"}  # scalars are not searched
    assert all(re.search(cause, reason) for reason in reasons.values()), reasons


def truncated():
    values = mapped_values()
    inside = holders(values)
    watcher = arraylens.Watcher(values | inside)
    watcher.refresh()
    for file in Path().iterdir():
        os.truncate(file, 0)
    watcher.refresh()
    check_refusals(values, "saved smaller")
    for name, value in inside.items():
        ask_everything(name, value)
    for name in ("rows", "polars_nested", "polars_lists", "lazy_file", "dask_file", "dask"):
        with pytest.raises(InputError, match="saved smaller"):
            arraylens.scan(inside[name])


def unlisted():
    """As on macOS, which does not list a process's mappings and pages."""
    pages._MAPS, pages._PAGES = Path("absent"), "absent"
    values = mapped_values()
    for file in Path().iterdir():
        os.truncate(file, 0)
    assert not any(found.error for found in arraylens.Watcher(values).refresh().added.values())
    for value in values.values():
        with pytest.raises(InputError, match="saved smaller"):
            arraylens.scan(value)


def freed():
    check_refusals(freed_values(), "freed|shrunk")


def overwritten():
    """The file is as long as before, but its offsets are now noise."""
    table = arrow_table().select(["text", "lists", "record"])
    size, rng = os.path.getsize("table.arrow"), np.random.default_rng(0)
    Path("table.arrow").write_bytes(rng.bytes(size))
    frame = table.to_pandas(types_mapper=pd.ArrowDtype)
    check_refusals({"table": table, "text": table["text"], "frame": frame}, "overwritten")


def partly_truncated():
    """A view is read if its elements are all in the part of the file that is left."""
    per_page, rng = mmap.PAGESIZE // 8, np.random.default_rng(0)
    np.arange(8.0 * per_page).tofile("numbers")
    whole, expected = np.memmap("numbers", float), np.arange(8.0 * per_page)
    os.truncate("numbers", 4 * mmap.PAGESIZE)
    edges = [slice(0, 4 * per_page), slice(0, 4 * per_page + 1), slice(4 * per_page, None, -1)]
    ends = np.sort(rng.integers(0, whole.size, (50, 2))).tolist()
    for part in edges + [slice(a, b + 1, int(rng.integers(1, 900))) for a, b in ends]:
        views = [whole[part], pd.Series(whole[part], copy=False), xr.DataArray(whole[part])]
        views += [torch.from_numpy(whole)[part]] if part.step != -1 else []
        for view in views:
            if expected[part].max() < 4 * per_page:
                assert arraylens.scan(view).max == expected[part].max()
            else:
                with pytest.raises(InputError, match="saved smaller"):
                    arraylens.scan(view)


def shrunk():
    """A view is read if torch itself would let it be made over the storage that is left."""
    rng = np.random.default_rng(0)
    for _ in range(200):
        base = torch.ones(200, dtype=torch.float64)
        layout = rng.integers(1, 5, 2).tolist(), rng.integers(0, 9, 2).tolist(), rng.integers(9)
        view, left = base.as_strided(*layout), int(rng.integers(1, 40))
        base.untyped_storage().resize_(8 * left)
        try:
            torch.ones(left).as_strided(*layout)
        except RuntimeError:
            with pytest.raises(InputError, match=f"shrunk to {8 * left}"):
                arraylens.scan(view)
        else:
            assert arraylens.scan(view).mean == 1


def untouched():
    """The automatic pass brings in no page of a file that is whole."""
    values = mapped_values()
    here = os.fsencode(os.getcwd())
    for one in pages.file_maps():
        if one.path.startswith(here):
            start, length = ctypes.c_void_p(one.start), ctypes.c_size_t(one.stop - one.start)
            assert not ctypes.CDLL(None).madvise(start, length, mmap.MADV_DONTNEED)

    def resident():
        pattern = re.escape(here) + rb"(?s:.*?)^Rss: +(\d+)"
        return sum(map(int, re.findall(pattern, Path("/proc/self/smaps").read_bytes(), re.M)))

    for name, value in values.items():
        watcher = arraylens.Watcher({"x": value, "inside": {"a": value, "b": [value]}})
        assert not any(found.error for found in watcher.refresh().added.values()), name
        watcher.refresh()
        arraylens.describe(value)
        assert not resident(), name
    arraylens.scan(values["memmap"])
    assert resident()


if __name__ == "__main__":
    faulthandler.enable()
    check, folder = sys.argv[1:]
    os.chdir(folder)
    globals()[check]()
