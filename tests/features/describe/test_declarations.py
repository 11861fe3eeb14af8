"""Every declaration is run, and held to the value that it declares."""

import ast
import typing

import dace
import dask.array as da
import jax
import jax.export
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import onnx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
import xarray as xr
from IPython.core.error import UsageError
from torch._subclasses.fake_tensor import FakeTensorMode

from arraylens import describe, dtype
from arraylens.features.describe.declarations import declarations

ALL = "assert jaxtyping numpy.typing DaCe ONNX"
LAZY = da.zeros(4, chunks=2)
with FakeTensorMode():
    ON_DEVICE = torch.zeros(2, 3, device="cuda")

CASES = [
    *((np.zeros(shape, "f4"), ALL) for shape in [(2, 3), (), (0, 2)]),
    *((np.zeros((4, 6), code)[::2].T, ALL) for code in "?Ble"),
    *((np.zeros(2, code), "assert jaxtyping numpy.typing") for code in ("M8[s]", "O", "i4,f8")),
    *((np.zeros(2, t), "assert jaxtyping numpy.typing ONNX") for t in (">f4", "U2")),
    (np.zeros(2, ml_dtypes.bfloat16), "assert jaxtyping numpy.typing ONNX"),
    (np.zeros(2, "u1,f8")["f1"], "assert jaxtyping numpy.typing ONNX"),
    *([(np.zeros(2, "T"), "assert jaxtyping ONNX")] if np.__version__ >= "2" else []),
    (torch.zeros(2, 3).T, "assert jaxtyping DaCe ONNX"),
    (ON_DEVICE, "assert jaxtyping DaCe ONNX"),
    (torch.zeros(2, dtype=torch.float8_e4m3fn), "assert jaxtyping ONNX"),
    (jnp.zeros((2, 3), "int32"), "assert jaxtyping DaCe ONNX"),
    (jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 2*n"), "f4"), "assert DaCe ONNX"),
    (LAZY[LAZY > 0], "assert DaCe ONNX"),
    (xr.DataArray(np.zeros(2)), "assert DaCe ONNX"),
    (scipy.sparse.eye_array(2), "assert ONNX"),
    (pd.Series([1, None], dtype="Int8"), "assert ONNX"),
    (pd.Series(["it's"], dtype="category"), "assert"),
    (pd.DataFrame({"a": [1], "b": [0.5]}), "assert"),
    (pl.Series([1.5]), "assert ONNX"),
    (pl.Series(["a"]), "assert ONNX"),
    (pl.Series([[1]]), "assert"),
    (pa.array([True]), "assert DaCe ONNX"),
    (pa.array([[1]]), "assert"),
    (pl.LazyFrame({"a": [1]}), ""),
    ([1, 2], ""),
]


def run(declaration, value):
    """The result of a declaration, in a namespace that has only the value."""
    namespace = {"x": value}
    exec("\n".join(declaration.imports), namespace)
    return (exec if declaration.form == "assert" else eval)(declaration.code, namespace)


def check_assert(declaration, value, found):
    run(declaration, value)
    with pytest.raises((AssertionError, AttributeError)):
        run(declaration, np.zeros((7, 7, 7)))


def check_jaxtyping(declaration, value, found):
    annotation = run(declaration, value)
    assert isinstance(value, annotation)
    assert not isinstance(value.reshape(1, *value.shape), annotation)


def check_numpy_typing(declaration, value, found):
    scalar = typing.get_args(run(declaration, value))[-1]
    assert (typing.get_args(scalar) or (scalar,))[0] is value.dtype.type


def check_dace(declaration, value, found):
    declared = describe(run(declaration, value))
    assert (declared.dtype.name, declared.ndim) == (found.dtype.name, found.ndim)
    assert (declared.lengths, declared.device) == (found.lengths, (found.device or "cpu")[:4])
    if found.strides and found.size:
        assert declared.strides == found.strides
    if type(value) is torch.Tensor:
        assert run(declaration, value).is_equivalent(dace.data.create_datadescriptor(value))


def check_onnx(declaration, value, found):
    info = run(declaration, value)
    onnx.checker.check_value_info(info)
    tensor = info.type.tensor_type
    axes = (getattr(d, d.WhichOneof("value") or "", None) for d in tensor.shape.dim)
    assert (info.name, tuple(axes)) == ("x", found.shape)
    assert dtype(tensor.elem_type).name in (found.dtype.name, found.dtype.kind)


@pytest.mark.parametrize(("value", "forms"), CASES, ids=lambda case: type(case).__name__)
def test_each_form_that_suits_a_value_runs(value, forms):
    found = describe(value)
    written = declarations(found, "x")
    assert " ".join(declaration.form for declaration in written) == forms
    for declaration in written:
        globals()[f"check_{declaration.form.lower().replace('.', '_')}"](declaration, value, found)


def test_a_key_stays_text(shell, panel):
    shell.run("import numpy as np; state = {'a\\'\"b': np.zeros(2)}")
    path = """state['a\\'"b']"""
    forms = {f["form"]: f["code"] for f in panel.call("describe.declare", path=path)["forms"]}
    shell.run(forms["assert"])
    assert ast.parse(forms["ONNX"]).body[0].value.args[0].value == path


def test_the_magic_lists_the_forms(shell):
    shell.run("import torch; x = torch.zeros(2, 3); n = 1")
    assert 'Float32[torch.Tensor, "2 3"]' in shell.describe("--declare x")
    with pytest.raises(UsageError, match="no array"):
        shell.describe("--declare n")
