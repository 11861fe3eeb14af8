"""The Values tab's calls: statistics, windows and pictures, as the browser gets them."""

import base64

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from arraylens.core.job import finish
from arraylens.features.values.grid import Plane, sheet
from arraylens.jupyter import calls
from tests.features.values.oracle import scratch
from tests.support.shell import CallFailed
from tests.support.versions import needs


@pytest.fixture
def look(shell, panel):
    """Binds `x`, and gives the first window of its grid."""

    def window(code, **given):
        shell.run(f"import numpy as np, pandas as pd, torch\nx = {code}")
        ndim = len(panel.call("values.outline", path="x")["shape"])
        rows, columns = [*range(ndim)][-2:] + [None] * (2 - ndim)
        params = {"rows": rows, "columns": columns, "index": [0] * ndim, "height": 9, "width": 9}
        return panel.call("values.window", path="x", **params | given)

    return window


@pytest.mark.parametrize(
    ("code", "columns"),
    [
        ("pd.DataFrame({'key': [2**62 + 1, 2**62 + 2]})", [[str(2**62 + 1), str(2**62 + 2)]]),
        ("torch.tensor([[0.5, -2.0]], dtype=torch.bfloat16)", [["0.5"], ["-2.0"]]),
        ("[torch.ones(2, requires_grad=True) * k for k in (1, 2)]", [["1.0", "2.0"]] * 2),
        ("np.zeros(1, [('pose', 'f4', (1, 2)), ('label', 'S3')])", [["([[0.0, 0.0]], b'')"]]),
        ("np.array([(1, 'a')], [('n', '>i2'), ('s', 'U1')])", [["1"], ["a"]]),
        ("np.array([0.1, np.nan, -np.inf], 'f2')", [["0.1", "nan", "-inf"]]),
        ("np.array([0.1 + 0.2, -0.0])", [["0.30000000000000004", "-0.0"]]),
        ("np.ma.masked_equal([1, 2], 2)", [["1", "null"]]),
        ("np.ma.masked_all(1, [('a', 'f4'), ('b', 'i1', (2,))])", [["null"]]),
        ("np.array([1.7e308 + 1.7e308j])", [["1.7e+308+1.7e+308j"]]),
        ("[np.timedelta64(1, 's'), np.timedelta64(1, 'ms')]", [["0:00:01", "0:00:00.001"]]),
        ("[10**5000]", [["an integer of 16,610 bits"]]),
        ("np.array(1 + 2j)", [["1+2j"]]),
        pytest.param(
            "np.array(['a', None], np.dtypes.StringDType(na_object=None))",
            [["a", "null"]],
            marks=needs("numpy", "2.0", "StringDType is new"),
        ),
        ("np.array([{'k': [1]}, None, object()])", [["{'k': [1]}", "None", "<object>"]]),
        ("pd.Series(['<b>\\n', None], dtype='category')", [["<b>\\n", "null"]]),
        ("pd.to_datetime([1]).tz_localize('Etc/GMT-1')", [["1970-01-01 00:00:00.000000001+01:00"]]),
        ("pd.period_range('2024', periods=1, freq='M')", [["2024-01"]]),
        ("[['a', 'b']]", [["a"], ["b"]]),
    ],
)
def test_cells_show_exact_text(look, panel, code, columns):
    assert look(code)["texts"] == columns
    assert panel.call("values.statistics", path="x")["profiles"]


def test_print_options_do_not_cost_digits(look):
    with np.printoptions(legacy="1.13", precision=2):
        assert look("np.array([1 / 3])")["texts"] == [[repr(1 / 3)]]


@given(hnp.array_shapes(min_dims=2, max_dims=5, max_side=4), st.data())
def test_a_window_is_the_slice_that_numpy_would_take(shape, data):
    array = np.arange(np.prod(shape)).reshape(shape)
    rows, columns, *others = data.draw(st.permutations(range(len(shape))))
    index = [data.draw(st.integers(0, length - 1)) for length in shape]
    down, across = (slice(index[axis], index[axis] + 2) for axis in (rows, columns))
    expected = array.transpose(*others, columns, rows)[(*(index[a] for a in others), across, down)]
    for value in (array, array.tolist(), list(array)):
        found = finish(sheet(value, Plane((rows, columns), index), down, across))
        assert np.array(found.texts, int).tolist() == expected.tolist()


def test_a_window_of_a_vast_array_reads_only_itself():
    vast = np.broadcast_to(np.arange(1000, dtype=">f4"), (10**12, 1000))
    far, found = slice(10**12 - 2, 10**12 + 5), []
    job = sheet(vast, Plane((0, 1), (0, 0)), far, slice(998, 999))
    assert scratch(lambda: found.append(finish(job))) < 1e5
    assert (found[0].texts, found[0].row_labels[-1]) == ((("998.0", "998.0"),), str(10**12 - 1))


def test_frames_and_series_show_their_labels(look):
    found = look("pd.DataFrame({'a': [1, 2], 7: [0.5, np.nan]}, ['p', 'q'])", index=[1, 1])
    assert (found["row_labels"], found["column_labels"]) == (["q"], ["7"])
    assert found["numbers"] == [["nan"]]
    assert look("pd.Series([5], pd.MultiIndex.from_tuples([('a', 1)]))")["row_labels"] == [
        "('a', 1)"
    ]


def test_an_empty_array_has_an_empty_grid_and_no_range(look, panel):
    assert look("np.zeros((0, 4, 2))", rows=0)["texts"] == [[], []]
    assert "bars" not in panel.call("values.statistics", path="x")["profiles"][0]


def test_a_read_only_export_from_torch_stays_read_only(look, shell, panel):
    shell.run("import torch; y = torch.arange(3.0).numpy(); y.flags.writeable = False")
    assert look("y")["texts"] == [["0.0", "1.0", "2.0"]]
    assert panel.call("values.statistics", path="x")["profiles"][0]["span"] == [0, 2]
    assert not shell.ns["y"].flags.writeable


def test_dask_computes_only_the_chunks_in_the_window(look, shell, panel):
    shell.run("import dask.array as da")
    shell.run("seen = []; spy = lambda chunk: seen.append(chunk.size) or chunk")
    found = look("da.arange(1000, chunks=10).map_blocks(spy, dtype=int)", index=[503], height=2)
    assert (found["texts"], [n for n in shell.ns["seen"] if n]) == ([["503", "504"]], [10])


@pytest.mark.parametrize(
    "lazy",
    [
        "frame",
        "frame[frame.a % 7 > 2]",
        "frame.set_index('b')",
        "frame.b",
        "frame.index",
        "frame[frame.a < 0]",
        "frame.to_dask_array()[:, ::-1]",
        "dd.read_parquet(folder)[['b']]",
    ],
)
def test_the_grid_of_a_dask_value_of_unknown_length_is_that_of_its_result(
    look, shell, panel, tmp_path, lazy
):
    shell.ns["folder"] = tmp_path
    shell.run("""
import dask.dataframe as dd, pandas as pd
frame = dd.from_pandas(pd.DataFrame({'a': range(40), 'b': range(80, 0, -2)}), npartitions=8)
frame.to_parquet(folder)
""")
    shown = []
    for code in (lazy, "x.compute()"):
        look(code)
        shape = panel.call("values.outline", path="x")["shape"]
        shown.append((shape, look("x", index=[13, 0][: len(shape)])))
    assert shown[0] == shown[1]


def test_scrolling_a_dask_frame_computes_only_the_partitions_in_sight(look, shell, panel):
    shell.run("""
import dask.dataframe as dd, pandas as pd
seen, frame = [], dd.from_pandas(pd.DataFrame({'a': range(100)}), npartitions=10)
""")
    look("frame.map_partitions(lambda part: seen.append(part.a.min()) or part, meta=frame._meta)")
    shell.ns["seen"].clear()
    place = {"rows": 0, "columns": 1, "index": [59, 0], "height": 2, "width": 1}
    assert panel.call("values.window", path="x", **place)["texts"] == [["59", "60"]]
    assert sorted(shell.ns["seen"]) == [50, 60]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"index": [5, 0, 0]}, "shape has changed"),
        ({"index": [0, 0]}, "shape has changed"),
        ({"rows": 2}, "only one direction"),
        ({"height": 10**6}, "<= 200"),
    ],
)
def test_a_window_that_does_not_fit_is_refused(look, given, message):
    with pytest.raises(CallFailed, match=message):
        look("np.zeros((2, 2, 2))", **given)


def picture(shell, panel, code, **given):
    shell.run(f"import numpy as np; x = {code}")
    params = {"rows": 0, "columns": 1, "channels": None, "index": [0] * shell.ns["x"].ndim}
    found = panel.call("values.picture", path="x", **params | {"side": 512} | given)
    pixels = np.frombuffer(base64.b64decode(found["pixels"]), "u1")
    return pixels.reshape(found["height"], found["width"], 4).tolist(), found["caption"]


def test_a_grey_picture_is_stretched_and_marks_its_nans(shell, panel):
    pixels, caption = picture(shell, panel, "np.array([[-1e308, 1e308, np.nan]])")
    assert pixels == [[[0, 0, 0, 255], [255, 255, 255, 255], [255, 0, 255, 255]]]
    assert caption == "Black is -1e+308 and white is 1e+308. Magenta is NaN or infinite."


@pytest.mark.parametrize("colour", ["np.array([51, 102, 0], 'u1')", "np.array([0.2, 0.4, 0])"])
def test_colours_in_a_customary_range_are_kept(shell, panel, colour):
    pixels, _ = picture(shell, panel, f"{colour}.reshape(3, 1, 1)", channels=0, rows=1, columns=2)
    assert pixels == [[[51, 102, 0, 255]]]


def test_a_large_picture_is_thinned_and_says_so(shell, panel):
    pixels, caption = picture(shell, panel, "np.broadcast_to(1, (10**6, 10**5))", side=20)
    assert (len(pixels), len(pixels[0])) == (20, 2)
    assert "One element in 50,000" in caption


def test_a_long_scan_reports_progress_and_ends_on_cancel_or_a_cell(shell, panel, monkeypatch):
    monkeypatch.setattr(calls, "SLICE_SECONDS", 0)
    shell.run("import numpy as np, weakref; x = np.zeros(2**21); alive = weakref.ref(x)")
    for stop in (lambda: panel.send("cancel", id="1"), lambda: shell.run("del x")):
        panel.send("call", id="1", method="values.statistics", params={"path": "x"})
        panel.send("resume", id="1")
        assert panel.last == {"type": "progress", "id": "1", "fraction": 0.25}
        stop()
        panel.send("resume", id="1")
        assert panel.last["type"] == "failure"
    assert shell.ns["alive"]() is None
