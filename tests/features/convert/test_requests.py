"""Names, imports, the forms of the result, and requests that cannot be met."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from IPython.core.error import UsageError

from arraylens import conversions
from arraylens.core.errors import InputError
from arraylens.features.convert.goals import targets
from arraylens.features.convert.magic import TO
from tests.features.convert.oracle import run

FOREIGN = np.ones(2, ">f4")


def test_code_uses_the_users_aliases_and_only_the_missing_imports_go_in_a_cell():
    first = conversions(FOREIGN, "torch", name="data", namespace={"xp": np})[0]
    assert first.cell == "import torch\ntorch.from_numpy(data.astype(xp.float32))"
    assert first.imports == ("import numpy as xp", "import torch")


def test_an_import_never_takes_a_name_that_is_in_use():
    first = conversions(FOREIGN, "torch", name="np", namespace={"torch": "a lamp"})[0]
    assert first.code == "torch_.from_numpy(np.astype(np_.float32))"
    assert run(first, FOREIGN, "np").tolist() == [1, 1]


@pytest.mark.parametrize(
    ("name", "code"),
    [("a + b", "(a + b).numpy()"), ("d['$x {0}']", "d['$x {0}'].numpy()"), ("a # b", "a.numpy()")],
)
def test_the_name_may_be_any_expression(name, code):
    assert conversions(torch.ones(2), np, name=name)[0].code == code


def test_like_fills_in_what_is_not_given():
    weight = torch.ones(2, dtype=torch.float16, device="meta")
    assert conversions(np.ones(2), like=weight)[0].code == (
        "torch.from_numpy(x).to('meta', torch.float16)"
    )
    assert conversions(np.ones(2), "numpy", like=weight)[0].code == "x.astype(np.float16)"


def test_the_result_is_a_sequence_that_prints_and_gives_json():
    found = conversions(np.ones(2), "torch", name="d['<b>']")
    assert [*found] == [found[0], found[-1]] == [*found[:2]] == [*reversed(found)][::-1]
    assert "float64[2] · no copy · exact" in repr(found)
    assert "&lt;b&gt;" in found._repr_html_()
    assert "<b>" not in found._repr_html_()
    assert json.loads(json.dumps(found.to_dict()))["items"][1]["copied_bytes"] == 16


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        ({"to": "troch"}, "Did you mean 'torch'. The targets are cupy, jax, list, numpy, onnx,"),
        ({"to": "torch", "dtype": "flaot32"}, "The dtypes for torch are bool, int8,"),
        ({"to": "polars", "dtype": "complex64"}, "No conversion ends in complex64. The dtypes for"),
        ({"to": "jax", "dtype": "float64"}, "jax_enable_x64"),
        ({"to": "list", "dtype": "int8"}, "A list has no dtype"),
        ({"device": "cuda"}, "NumPy has no device 'cuda'. It has cpu."),
        ({"to": "torch", "device": "cuda'); evil('"}, "torch has no device"),
        ({"order": "Z"}, "It has C, Fortran."),
        ({"to": "torch", "order": "channels_last"}, "needs 4 or 5 axes"),
        ({"to": "dask"}, "No conversion ends in Dask. The targets are cupy, jax, list,"),
        ({"to": np.ones(2)}, "pass it as like="),
        ({"like": print}, "is not an array, a frame or a list"),
        ({"name": "a = 1"}, "does not name a value"),
    ],
)
def test_a_bad_request_gets_one_line_with_the_choices(request_, message):
    with pytest.raises(InputError, match=message) as raised:
        conversions(np.ones(2), **request_)
    assert "\n" not in str(raised.value)


def test_a_target_that_is_not_installed_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "polars", None)
    with pytest.raises(InputError, match=r"polars is not installed.*pip install polars"):
        conversions(np.ones(2), "polars")


def test_tab_completes_every_target():
    assert {*TO.choices} == {library.word for library in targets()}


def test_a_list_that_contains_itself_is_refused():
    x = []
    x += [x, x]
    with pytest.raises(InputError, match="contains itself"):
        conversions(x, "numpy")


def test_planning_and_checking_import_no_target():
    targets = ["torch", "pandas", "polars", "pyarrow", "scipy", "jax", "onnx"]
    script = f"""
import sys, numpy, arraylens
for to in {targets}:
    assert arraylens.conversions(numpy.ones((2, 2)), to, dtype="int8")[0].exact
assert not arraylens.conversions([0.1], "torch", dtype="bfloat16")[0].exact
print([name for name in {[*targets, "ml_dtypes", "IPython"]} if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_the_magic_converts_in_the_users_names(shell):
    shell.ns.update(th=torch, w=torch.ones(2), df=pd.DataFrame({"a b": [0.1]}))
    shown = shell.describe("df['a b'] --to torch --dtype float32 --device cuda")
    assert "th.from_numpy(df['a b'].to_numpy('float32')).to('cuda')" in shown
    assert "float32 changes 1 of 1 value." in shown
    assert "import" not in shown
    assert "th.from_numpy(df.to_numpy('float32'" in shell.describe("df --like w")
    assert "w.half()" in shell.describe("w --dtype fp16")
    with pytest.raises(UsageError, match="Name the value"):
        shell.describe("--to torch")
