"""Comparing two reports."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

import arraylens
from arraylens.core.descriptor import Changes
from arraylens.core.errors import InputError
from tests.features.report import samples


def after(code, values=False, **options):
    """The diff that some code makes to the ordinary namespace."""
    ns = samples.ordinary() | {"pd": pd, "torch": torch, "xr": xr, "samples": samples}
    setup, _, change = code.rpartition("\n")
    exec(setup, ns)
    before = arraylens.report(ns, values=values)
    exec(change, ns)
    return arraylens.diff(before, arraylens.report(ns), **options)


def lines(diff):
    return [f"{d.path} {d.kind}: {d.before} > {d.after}" for d in diff.differences]


CASES = {
    "rate = 0.5; title = 'another run'; base[:] = 1; model = samples.model()": [],
    "new = np.zeros(2); del rate": ["new added:  > ndarray float64 (2,)", "rate removed: float > "],
    "rate = 1": ["rate dtype: float64 > int64"],
    "turned = turned.double()": ["turned dtype: float32 > float64", "turned memory: 96 B > 192 B"],
    "turned = turned.contiguous()": ["turned layout: permuted > C"],
    "turned = turned.numpy()": [
        "turned type: Tensor (torch) > ndarray (numpy)",
        "turned layout: permuted > Fortran",
    ],
    "turned = turned.to('meta')": [
        "turned device: cpu > meta",
        "turned memory: 96 B > 96 B, holds 0 B",
    ],
    "tiny = tiny.copy()": ["tiny memory: 16 B, holds 2 MiB > 16 B"],
    "tiny = tiny.astype('>f8')": [
        "tiny dtype: float64 > >f8",
        "tiny memory: 16 B, holds 2 MiB > 16 B",
    ],
    "x = base[:4:2]\nx = base[:6:3]": ["x layout: strides (2,) > strides (3,)"],
    "x = base[:4]\nx = base[1:5]": ["x layout: strides (1,) > strides (1,), offset 1"],
    "x = np.zeros((1, 3))\nx = np.zeros((3, 1)).T": [],
    "base = np.zeros(2**18 + 1)": [
        "base shape: (262144,) > (262145,)",
        "base memory: 2,097,152 B > 2,097,160 B",
    ],
    "df['id'] = df['id'].astype('f8')": ["df['id'] dtype: int64 > float64"],
    "del df['tag']\ndf['id'] = df['id'].astype('Int64')": [
        "df memory: 60 B > 65 B",
        "df['id'] dtype: int64 > Int64",
    ],
    "df = df[['score', 'id', 'tag']]": ["df layout: id before score > score before id"],
    "df = df.rename(columns={'id': 'key'})": [
        "df['key'] added:  > Series int64 (5,)",
        "df['id'] removed: Series int64 (5,) > ",
    ],
    "x = pd.DataFrame({0: [1]})\nx.columns = ['0']": [
        "x['0'] added:  > Series int64 (1,)",
        "x[0] removed: Series int64 (1,) > ",
    ],
    "x = pd.DataFrame({'a': [1]}, [1])\nx.index = [1.0]": ["x.index dtype: int64 > float64"],
    "x = pd.DataFrame(np.ones((1, 150)))\nx = x.astype({149: 'i8'}).copy()": [
        "x[149] dtype: float64 > int64"
    ],
    "x = pd.DataFrame(np.ones((1, 2)))\nx = pd.DataFrame(np.ones((2, 2)))": [
        "x shape: (1, 2) > (2, 2)",
        "x memory: 16 B > 32 B",
    ],
    "records = records.astype([('a', 'i4'), ('b', 'f4', 2)])": ["records['a'] dtype: >i4 > int32"],
    "model[2].half()": [
        "model memory: 148 B > 132 B",
        "model[2][0].weight dtype: float32 > float16",
        "model[2][0].bias dtype: float32 > float16",
    ],
    "model.eval()": ["model flags: none > eval"],
    "model[0].bias.requires_grad_(False)": ["model[0].bias flags: grad > none"],
    "model.append(torch.nn.ReLU())": ["model[3] added:  > ReLU 0 items"],
    "batch['image'] = batch['image'].T": [
        "batch['image'] shape: (2, 3) > (3, 2)",
        "batch['image'] layout: C > Fortran",
    ],
    "x = [np.ones(2)]\nx.append(np.ones(2))": ["x shape: (1, 2) > (2, 2)", "x memory: 16 B > 32 B"],
    "x = [np.ones(2)]\nx.append(np.ones(2, 'f4'))": [
        "x dtype: float64 > float32, float64",
        "x shape: (1, 2) > (2, 2)",
        "x memory: 16 B > 24 B",
    ],
    "turned = None": ["turned type: Tensor (torch) > None", "turned memory: 96 B > none"],
    "x = xr.DataArray(np.ones((2, 2)), dims=['a', 'b'])\nx = x.T.copy(data=x.data)": [
        "x layout: dims a, b > dims b, a"
    ],
    "batch['extra'] = 1": ["batch shape: 2 items > 3 items"],
    "x = [np.ones(1, t) for t in 'if' * 99]\nx[0] = np.ones(1, 'f')": [
        "x dtype: float32 ×99, int32 ×99 > float32 ×100, int32 ×98"
    ],
}


@pytest.mark.parametrize("code", CASES)
def test_each_change_is_told_once_where_it_happened(code):
    assert lines(after(code)) == CASES[code]


def test_a_lazy_frames_columns_are_compared_too():
    frame = dd.from_pandas(samples.frame(), 1)
    drifted = frame.astype({"score": "f8"}).rename(columns={"id": "key"})
    diff = arraylens.diff(arraylens.report({"f": frame}), arraylens.report({"f": drifted}))
    assert [(one.path, one.kind) for one in diff.differences] == [
        ("f['key']", "added"),
        ("f['score']", "dtype"),
        ("f['id']", "removed"),
    ]


def test_a_diff_is_changes_by_variable():
    diff = after("new = 1; del rate; model[2].half()")
    assert isinstance(diff, Changes)
    assert (list(diff.added), list(diff.changed), diff.removed) == (["new"], ["model"], ("rate",))
    assert diff.changed["model"].nbytes == 132
    assert json.loads(json.dumps(diff.to_dict()))["differences"][1]["after"] == "float16"
    assert repr(diff).endswith("1 variable changed, 1 variable added, 1 variable removed.")


@pytest.mark.parametrize(
    ("code", "ignore"),
    [
        ("model.double(); turned = turned.double(); rate = 1", "dtype"),
        ("df = samples.frame(50); batch['image'] = np.zeros((9, 3), 'f4')", ["shape"]),
        ("df['new'] = 1; new = 1; del rate", "added, removed"),
        ("model.to('meta')", ["device"]),
        ("tiny = tiny.copy(); turned = turned.contiguous()", ["memory", "layout"]),
    ],
)
def test_an_ignored_kind_takes_its_effects_with_it(code, ignore):
    assert after(code)
    assert not after(code, ignore=ignore)


def test_ignoring_one_kind_hides_no_other():
    diff = after(
        "df = samples.frame(50).astype({'id': 'f8'}); df['new'] = 1", ignore="shape,added,memory"
    )
    assert lines(diff) == ["df['id'] dtype: int64 > float64"]
    leak = after("x = np.zeros(2)\nx = base[:3]", ignore="shape")
    assert lines(leak) == ["x memory: 16 B > 24 B, holds 2 MiB"]


def test_values_in_only_one_report_are_no_difference():
    assert not after("config = {'a': [1, 2], 'b': 'text'}\npass", values=True)


def test_versions_are_shown_but_are_no_difference():
    new = arraylens.report({})
    diff = arraylens.diff(replace(new, libraries={"numpy": "1.0"}), new)
    assert not diff
    assert repr(diff) == f"No differences.\nVersions differ: numpy 1.0 → {np.__version__}."


def test_mistakes_are_named():
    with pytest.raises(InputError, match=r"'dtypes' is no kind of change\. Did you mean 'dtype'"):
        after("pass", ignore="dtypes")
    with pytest.raises(TypeError, match="not a dict"):
        arraylens.diff({}, {})


schemas = st.dictionaries(st.sampled_from("abcd"), st.sampled_from(["i8", "f8", "f4"]), min_size=1)


@given(schemas, schemas, st.integers(1, 3), st.sampled_from([pd.DataFrame, dict]))
def test_exactly_the_members_that_drifted_are_named(old, new, rows, container):
    a, b = (
        arraylens.report({"x": container({k: np.zeros(n, t) for k, t in schema.items()})})
        for schema, n in ((old, 2), (new, rows))
    )
    found = arraylens.diff(a, b, ignore="shape,layout,memory").differences
    assert {(one.path, one.kind) for one in found} == {
        (f"x[{k!r}]", "added" if k not in old else "removed" if k not in new else "dtype")
        for k in old | new
        if old.get(k) != new.get(k)
    }
