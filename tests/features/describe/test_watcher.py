import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from arraylens import Watcher
from arraylens.libraries.common.sample_members import MAX_MEMBERS, SHORT

SETUP = """
a = np.zeros((2, 3)); view = a[0]; t = torch.zeros(2, 3); w = torch.ones(2, requires_grad=True)
df = pd.DataFrame({"a": [1, 2], "b": [1.0, 2.0], "c": pd.array(["x", "y"], "string[pyarrow]")})
s = df["a"].copy()
model = nn.Sequential(*[nn.Linear(2, 2) for _ in range(40)]); opt = torch.optim.Adam([w])
items = [1, 2]; long = [0.5] * 1000; tensors = [torch.zeros(2) for _ in range(100)]
config = {"lr": 0.1, "layers": [1]}; seen = {1}; n = -1; text = "a"; raw = bytearray(4)
"""
EDITS = {
    "t.t_()": "t",
    "t.add_(1)": "t",
    "t.resize_(10, 10)": "t",
    "t.data = t.data.double()": "t",
    "t.requires_grad_()": "t",
    "w.sum().backward()": "w",
    "w.grad = torch.ones(2); opt.step()": "w opt",
    "a.flags.writeable = False": "a",
    "a = a + 1": "a",
    "for i in range(4): view = a[i % 2]": "view",
    "df['a'] = df['a'].astype('float32')": "df",
    "df['c'] = df['c'].astype('category')": "df",
    "df['new'] = 1": "df",
    "df.columns = ['x', 'y', 'z']": "df",
    "df.loc[5] = [1, 1.0, 'z']": "df",
    "df.loc[0, 'c'] = 'much longer text than before'": "df",
    "del df['b']": "df",
    "s.index = ['p', 'q']": "s",
    "model.half()": "model",
    "model[37].double()": "model",
    "model[5].requires_grad_(False)": "model",
    "model.append(nn.ReLU())": "model",
    "model.eval()": "model",
    "model(torch.zeros(2)).sum().backward()": "model",
    "items.append(3)": "items",
    "items[0] = 0.5": "items",
    "long.append(0.5)": "long",
    "tensors[57] = tensors[57].half()": "tensors",
    "config['lr'] = 0.2": "config",
    "config['layers'].append(2)": "config",
    "seen.add(2)": "seen",
    "n = -2": "n",
    "text += 'b'": "text",
    "raw += b'more'": "raw",
}


def watched():
    namespace = {"np": np, "pd": pd, "torch": torch, "nn": nn}
    exec(SETUP, namespace)
    watcher = Watcher(namespace)
    return namespace, watcher, watcher.refresh()


@pytest.mark.parametrize(("edit", "names"), EDITS.items())
def test_a_change_in_place_is_noticed_and_nothing_else(edit, names):
    namespace, watcher, _ = watched()
    exec(edit, namespace)
    assert set(watcher.refresh().changed) == set(names.split())
    assert not watcher.refresh()


@settings(max_examples=50)
@given(
    st.lists(st.lists(st.sampled_from([*EDITS, "del a", "fresh = t[0]"]), max_size=4), max_size=4)
)
def test_the_changes_add_up_to_a_fresh_listing(cells):
    namespace, watcher, first = watched()
    shown = dict(first.added)
    for cell in cells:
        for edit in cell:
            try:
                exec(edit, namespace)
            except (NameError, KeyError, ValueError, RuntimeError, TypeError, Warning):
                break  # an earlier edit ruled this one out, so the cell fails
        changes = watcher.refresh()
        shown = {k: v for k, v in shown.items() if k not in changes.removed}
        shown |= changes.added | changes.changed
    fresh = Watcher(namespace)
    assert shown == fresh.refresh().added
    assert watcher.held.nbytes == fresh.held.nbytes


@pytest.mark.parametrize(
    ("first", "step"),
    [
        ("pa.table({'a': [1], 'b': [2], 'c': [3]})", "x.set_column(1, 'b', [[len(made)]])"),
        ("pa.array([1])", "pa.array([len(made)])"),
        ("pl.DataFrame({'a': [1]})", "x + 1"),
        ("pl.Series([1])", "x + 1"),
        ("jnp.zeros(2)", "x + 1"),
    ],
)
def test_a_new_value_at_the_address_of_an_earlier_one_is_noticed(first, step):
    namespace = {"pa": pa, "pl": pl, "jnp": jnp, "made": []}
    exec(f"x = {first}", namespace)
    watcher = Watcher(namespace)
    watcher.refresh()
    for _ in range(20):
        exec(f"made.append(0); x = {step}; x = {step}", namespace)
        assert "x" in watcher.refresh().changed


def test_renaming_the_fields_of_records_is_noticed():
    namespace = {"records": np.zeros(2, "i4,f8")}
    watcher = Watcher(namespace)
    watcher.refresh()
    namespace["records"].dtype.names = ("id", "score")
    assert [f.name for f in watcher.refresh().changed["records"].dtype.fields] == ["id", "score"]


def test_a_short_list_is_read_whole():
    items = [1] * SHORT
    watcher = Watcher({"items": items, "longer": [*items, 1]})
    assert [found.sampled for found in watcher.refresh().added.values()] == [False, True]
    items[37] = 0.5
    assert watcher.refresh().changed["items"].dtype.name == "float64"


def test_names_come_and_go():
    namespace = {"old": 1, "_private": 2, 3: "not a name"}
    watcher = Watcher(namespace)
    assert list(watcher.refresh().added) == ["old"]
    namespace["new"] = namespace.pop("old")
    changes = watcher.refresh()
    assert (list(changes.added), changes.changed, changes.removed) == (["new"], {}, ("old",))


@pytest.mark.parametrize(
    ("value", "preview"),
    [
        (2**62 + 1, "4611686018427387905"),
        (10**5000, "an integer of 16,610 bits"),
        (float("nan"), "nan"),
        (np.float32(0.1), "0.1"),
        ("two\nlines", "'two\\nlines'"),
        ("w" * 10**6, "'" + "w" * 58 + "…"),
        (np.zeros(1), None),
    ],
    ids=type,
)
def test_scalars_and_short_strings_show_their_value(value, preview):
    assert Watcher({"x": value}).refresh().added["x"].preview == preview


def test_past_the_limit_a_container_gets_no_totals_rather_than_wrong_ones():
    arrays = [np.zeros(2) for _ in range(MAX_MEMBERS + 1)]
    found = Watcher({"over": arrays, "under": arrays[1:]}).refresh().added
    assert (found["over"].sampled, found["over"].nbytes) == (True, None)
    assert found["under"].nbytes == 16 * MAX_MEMBERS


def test_outside_ipython_a_namespace_is_needed():
    with pytest.raises(ValueError, match="Pass a namespace"):
        Watcher()
