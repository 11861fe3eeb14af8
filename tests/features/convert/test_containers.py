"""Batches, checkpoints, records and long lists."""

import contextlib
import gc
import weakref

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

from arraylens import conversions
from arraylens.features.convert.panel import READ_UNASKED
from tests.features.convert.oracle import elements, maker, run
from tests.support.shell import CallFailed


@pytest.mark.parametrize("to", ["pandas", "polars", "pyarrow"])
def test_records_become_a_frame_with_every_key_of_every_row(to):
    log = [{"step": i, "loss": 1} for i in range(200)] + [{"step": 200, "loss": 0.5, "tag": "end"}]
    (found,) = conversions(log, to)
    assert (found.shape, found.exact) == ((201, 3), True)
    assert [elements(run(found, log)[key])[-1] for key in log[-1]] == [200, 0.5, "end"]


@pytest.mark.parametrize("value", [2**53 + 1, float("nan")])
def test_a_gap_among_records_is_lost_only_where_floats_would_blur_it(value):
    records = [{"a": value}, {}]
    assert [conversions(records, to)[0].exact for to in ("pandas", "polars")] == [False, True]


def test_a_checkpoint_is_converted_at_every_depth():
    model = torch.nn.Linear(2, 1)
    saved = {
        "model": model.state_dict(),
        "more": {"epoch": 3, "hidden": (torch.ones(1), torch.ones(2))},
    }
    (found,) = conversions(saved, "numpy")
    result = run(found, saved)
    assert elements(result) == elements(saved)
    assert {type(part) for part in (*result["model"].values(), *result["more"]["hidden"])} == {
        np.ndarray
    }


def test_a_bad_request_is_named_however_deep_the_arrays_lie():
    with pytest.raises(ValueError, match="There is no target"):
        conversions({"a": {"b": np.ones(2)}}, "troch")


@pytest.mark.parametrize(
    "hold",
    [
        lambda a: {"a": a},
        lambda a: [a],
        lambda a: ({"a": a, "b": ["text"]},),
        lambda a: xr.Dataset({"a": ("x", a)}),
    ],
)
@pytest.mark.parametrize("asked", [{"device": "cuda"}, {"dtype": "float32"}, {"to": "torch"}])
@pytest.mark.parametrize("by_panel", [False, True])
def test_no_array_waits_for_the_garbage_collector(shell, panel, hold, asked, by_panel):
    def ask():
        array = np.ones(1000)
        shell.ns["x"] = hold(array)
        if by_panel:
            with contextlib.suppress(CallFailed):
                panel.call("convert.suggest", path="x", **asked)
        else:
            with contextlib.suppress(ValueError):
                conversions(shell.ns["x"], **asked)
        del shell.ns["x"]
        return weakref.ref(array)

    gc.disable()
    try:
        assert ask()() is None
    finally:
        gc.enable()


def test_an_optimizer_s_settings_are_not_boxed():
    state = {"step": torch.ones(1), "param_groups": [{"lr": 0.1}]}
    assert run(conversions(state, "numpy")[0], state)["param_groups"] is state["param_groups"]


def test_a_dict_that_contains_itself_ends():
    cycle = {"w": np.ones(1)}
    cycle["self"] = cycle
    assert isinstance(run(conversions(cycle, "torch")[0], cycle)["self"]["w"], torch.Tensor)


def test_the_text_in_a_batch_is_left_as_it_is():
    batch = {"ids": np.ones(2, "i8"), "text": ["b", "a"]}
    (found,) = conversions(batch, "torch")
    assert (run(found, batch)["text"], found.exact) == (["b", "a"], True)


def test_a_request_that_fits_only_some_values_leaves_the_others():
    batch = {"x": torch.ones(2), "paths": ["a", "b"]}
    (found,) = conversions(batch, dtype="float16")
    assert found.code == "{'x': x['x'].half(), 'paths': x['paths']}"


def test_a_loader_s_batch_moves_item_by_item():
    batch = [torch.ones(4, 3), torch.arange(4)]
    (found,) = conversions(batch, device="meta", name="batch")
    assert found.code == "[value.to('meta') for value in batch]"


@pytest.mark.parametrize(
    ("source", "to"),
    [
        ("(torch.ones(4, 3), torch.arange(4))", "numpy"),
        ("[torch.ones(2, 3), torch.ones(2, 4)]", "numpy"),
        ("torch.ones(2, 3).max(1)", "numpy"),
        ("[(torch.ones(3), 1), (torch.ones(3), 0)]", "list"),
        ("[{'x': torch.ones(3), 'y': 1}] * 2", "numpy"),
        ("[pd.DataFrame({'a': [1, 2]})] * 2", "torch"),
        ("[sp.csr_array(np.eye(2))] * 2", "numpy"),
    ],
)
def test_unlike_items_are_converted_apart(source, to):
    x = maker(source)()
    found = conversions(x, to)
    assert (elements(run(found.split, x)), found.split.exact) == (elements(x), True)
    assert not any(item.dtype and item.dtype.kind == "object" for item in found)


def test_ragged_text_gets_no_codes_that_differ_from_row_to_row():
    assert conversions([["a", "b"], ["b"]], "torch").split is None


@pytest.mark.parametrize("nest", [lambda row: row, lambda row: [row] * 3])
def test_an_unread_list_is_sampled_and_says_so(nest):
    row = [1] * 100_000
    row[12_345] = 0.5
    sampled, read = (conversions(nest(row), "numpy", check=check) for check in (False, True))
    assert (sampled[0].dtype.name, sampled[0].exact, sampled.unread) == ("int64", None, True)
    assert sampled[0].losses[0].startswith("Only a sample")
    assert (read[0].dtype.name, read[0].exact, read[0].shape) == ("float64", True, sampled[0].shape)


def test_sampled_rows_are_not_padded_to_a_guess():
    assert not conversions([[1], [1, 2]] * 500, "torch", check=False)


@pytest.mark.parametrize("hold", [lambda row: {"loss": row}, lambda row: [row, [0.5]]])
def test_the_panel_does_not_read_a_long_list_inside_a_short_container(shell, panel, hold):
    shell.ns["x"] = hold([0.5] * (READ_UNASKED + 1))
    assert panel.call("convert.suggest", path="x", to="numpy")["unread"]


def test_the_panel_offers_a_dict_only_if_something_in_it_converts(shell, panel):
    shell.ns.update(deep={"a": {"b": np.ones(2)}}, config={"a": {"lr": 0.1, "names": ["x"]}})
    firsts = [panel.call("convert.destinations", path=p).get("first") for p in ("deep", "config")]
    assert firsts == ["torch", None]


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
    assert found.losses == ('"it\'s": float32 changes 1 of 1 value; the first is 0.1.',)
    assert "It leaves 'epoch' unconverted." in found.notes[-1]


@pytest.mark.parametrize("to", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("second", [[1, 2], np.array([1, 2]), [2**53 + 1, None], torch.arange(2)])
def test_equal_columns_become_a_frame(to, second):
    history = {"loss": [0.5, 0.25], "step": second}
    (found,) = conversions(history, to)
    rows = [list(row) for row in zip(history["loss"], elements(second), strict=True)]
    assert (found.container, found.shape, found.exact) == ("frame", (2, 2), True)
    assert elements(run(found, history)) == rows


@pytest.mark.parametrize(
    ("value", "message"),
    [({"a": 1}, "has no array, frame or list"), (torch.nn.Linear(1, 1), "converts in place")],
)
def test_what_has_no_conversion_is_refused_in_one_line(value, message):
    with pytest.raises(ValueError, match=message):
        conversions(value, dtype="float16")


def test_the_panel_offers_a_batch_and_sends_a_frame_to_torch(shell, panel):
    shell.ns |= {"batch": {"n": 1, "x": np.ones(2)}, "df": pd.DataFrame({"a": [0.5]})}
    for path in ("batch", "df"):
        assert panel.call("convert.destinations", path=path)["first"] == "torch"
    (item,) = panel.call("convert.suggest", path="batch", to="torch")["items"]
    assert item["code"].endswith("{'n': batch['n'], 'x': torch.from_numpy(batch['x'])}")
