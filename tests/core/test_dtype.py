"""`dtype`, with each library as the oracle for what is said about it."""

import ctypes
import inspect
import itertools
import json
import shutil
import subprocess

import dace
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import onnx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from arraylens import describe, dtype
from arraylens.core.dtype.casting import MODES
from arraylens.core.dtype.spellings import NUMBER_NAMES, STANDARD
from arraylens.core.errors import InputError
from tests.libraries.support import output_of
from tests.support.versions import needs

MODULES = {"np": np, "ml_dtypes": ml_dtypes, "torch": torch, "pl": pl, "pa": pa, "jnp": jnp}
TORCH = sorted({v for v in vars(torch).values() if isinstance(v, torch.dtype)}, key=str)
IN_NUMPY = [name for name in NUMBER_NAMES if name in np.sctypeDict]
REAL = [name for name in IN_NUMPY if "complex" not in name]
OTHERS = [
    *("U5", "S3", "O", "M8[s]", "M8[ns]", "M8[D]", "m8[us]", "Int64", "boolean", "longdouble"),
    *("category", "datetime64[ns, UTC]", "i4,f8", ">i2", "large_string", "pl.Date", "pl.Binary"),
    pytest.param("T", marks=needs("numpy", "2", "it has no StringDType")),
]


@pytest.mark.parametrize(
    ("name", "specs"),
    [
        ("float16", ["half", "fp16", "<f2", "e", torch.half, "torch.HalfTensor", "_Float16"]),
        ("bfloat16", ["bf16", jnp.bfloat16, ml_dtypes.bfloat16, "tensor(bfloat16)"]),
        ("float32", ["<f4", " f32 ", "torch.float", "torch.cuda.FloatTensor", torch.FloatTensor]),
        ("float32", [np.dtypes.Float32DType, ctypes.c_float, dace.float32, onnx.TensorProto.FLOAT]),
        ("float64", ["float", "f8", float, "np.double", "TensorProto.DOUBLE", np.str_("d")]),
        ("int32", ["torch.int", "torch.sparse.IntTensor", "int32_t", "jax.numpy.int32"]),
        ("int64", ["int", "i8", int, torch.long, np.longlong]),
        ("bool", [bool, "?", "np.bool_", "onnx.TensorProto.BOOL"]),
    ],
)
def test_every_spelling_gives_the_one_dtype(name, specs):
    assert {dtype(spec) for spec in specs} == {describe(np.zeros(1, name)).dtype}


@pytest.mark.parametrize(
    "spec",
    [
        *("Int8", pd.Int8Dtype(), pd.Int8Dtype, "pd.Int8Dtype()", "int8[pyarrow]"),
        *(pl.Int8, pl.Int8(), "pl.Int8", pa.int8(), "pa.int8()"),
    ],
    ids=str,
)
def test_nullability_is_a_field_of_its_own(spec):
    assert (dtype(spec).name, dtype(spec).nullable, dtype(spec).max) == ("int8", True, 127)


def test_times_have_one_name_in_every_library():
    specs = (pd.DatetimeTZDtype("us", "UTC"), pl.Datetime("us", "UTC"), pa.timestamp("us", "UTC"))
    assert {dtype(spec).name for spec in specs} == {"datetime64[us, UTC]"}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("flaot32", "Did you mean 'float32'"),
        ("FP16", "Did you mean 'fp16'"),
        ("torch.cuda.FlotTensor", "Did you mean 'torch.cuda.FloatTensor'"),
        ("torch.f4", "No dtype is spelled"),
        ("f16", "16 bytes in NumPy"),
        ("fp8", "float8_e4m3fn"),
        ("", "No dtype"),
        ("x" * 3000, "longer than"),
        (None, "None is not a dtype"),
        (True, "not a dtype"),
        (np.floating, "Class floating is not a dtype"),
        (pl.List, "not a dtype"),
        (np.zeros(1), r"describe\(x\).dtype"),
        ([1, 2], "NumPy cannot read this list"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_anything_else_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        dtype(spec)


@given(st.text("fiuUSMm<>|[](){},.:' 01248pdla") | st.text(max_size=8))
def test_any_text_gives_a_card_or_one_line(text):
    try:
        lines = repr(dtype(text)).splitlines()
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert lines


@pytest.mark.parametrize("name", IN_NUMPY)
def test_limits_are_numpys(name):
    found, native = dtype(name), np.dtype(name)
    assert found == dtype(native)
    if found.is_int:
        info = ml_dtypes.iinfo(native)
        assert (found.min, found.max, found.bits) == (info.min, info.max, info.bits)
    elif name != "bool":
        info = ml_dtypes.finfo(native)
        ours = (found.min, found.max, found.eps, found.smallest_normal)
        assert ours == tuple(map(float, (info.min, info.max, info.eps, info.smallest_normal)))


def test_a_long_doubles_limits_are_beyond_a_float():
    found, info = dtype(np.longdouble), np.finfo(np.longdouble)
    assert (np.longdouble(str(found.max)), found.eps) == (info.max, info.eps)


@pytest.mark.parametrize("native", TORCH, ids=str)
def test_every_torch_dtype_is_known(native):
    found = dtype(native)
    assert found == dtype(str(native))
    assert eval(found.equivalents["torch"]) is native
    classes = {f"{c.__module__}.{c.__name__}" for c in torch._tensor_classes if c.dtype is native}
    assert set(found.torch_classes) == classes
    for name in (name for name, value in vars(torch).items() if value is native):
        assert dtype(f"torch.{name}") == found


def values_of(name):
    """Every value of a narrow type, as float64."""
    native = np.dtype(name)
    patterns = np.arange(2 ** dtype(name).bits, dtype=f"u{native.itemsize}")
    with np.errstate(invalid="ignore"):
        return np.unique(patterns.view(native).astype("f8"))


def test_fitting_agrees_with_the_sets_of_values():
    values = {name: values_of(name) for name in REAL if dtype(name).bits <= 16}
    sets = {name: set(np.nan_to_num(v, nan=0.1).tolist()) for name, v in values.items()}
    for source, target in itertools.product(sets, sets):
        assert dtype(source).fits_in(dtype(target)) == (sets[source] <= sets[target]), target
    for name, held in sets.items():
        assert dtype(name).largest_exact_integer + 1 == next(
            n for n in itertools.count(1) if n not in held
        )
    assert not dtype("int64").fits_in(dtype("float64"))
    assert not dtype("complex64").fits_in(dtype("float64"))


def test_casting_is_numpys():
    specs = [*STANDARD, ">f4", ">i2", "g", "G", "O", "U3", "U5", "S2", "S4"]
    specs += [f"{kind}8[{unit}]" for kind in "Mm" for unit in ("Y", "M", "D", "s", "us", "ns")]
    for source, target in itertools.product(specs, specs):
        if ours := dtype(source).casting_to(dtype(target)):
            assert ours == next(m for m in MODES if np.can_cast(source, target, m)), (
                source,
                target,
            )
        else:
            assert np.dtype(target).kind in "USMm"


def test_the_casts_of_each_mode_include_the_stricter_ones():
    casts = dtype(">i2").casts
    assert (casts["no"], casts["equiv"]) == ((">i2",), (">i2", "int16"))
    for mode, targets in casts.items():
        expected = {t for t in casts["unsafe"] if t != "bfloat16" and np.can_cast(">i2", t, mode)}
        assert set(targets) - {"bfloat16"} == expected


@pytest.mark.parametrize("spec", [*NUMBER_NAMES, *OTHERS])
def test_each_equivalent_runs_and_gives_the_same_values(spec):
    found = dtype(spec)
    for library in ("numpy", "torch", "pandas", "polars", "pyarrow", "jax"):
        if not (code := found.equivalents.get(library)):
            continue
        native = eval(code, MODULES)
        written = dtype(pd.api.types.pandas_dtype(native) if library == "pandas" else native)
        assert (written.kind, written.format) == (found.kind, found.format), code
        assert (written.unit, written.zone) == (found.unit, found.zone), code
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["description"] in repr(found)


@pytest.mark.parametrize(
    ("library", "natives"),
    [
        (
            "numpy",
            [np.dtype(name) for name in np.sctypeDict if isinstance(name, str) and name != "a"],
        ),
        ("torch", TORCH),
        ("pandas", [cls for name, cls in vars(pd).items() if name.endswith("Dtype")]),
        ("polars", list(vars(pl).values())),
        ("pyarrow", [pa.type_for_alias(name) for name in STANDARD if "complex" not in name]),
        ("jax", [cls for cls in vars(jnp).values() if type(cls) is type(jnp.float32)]),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_no_number_that_a_library_has_is_said_to_have_no_equivalent(library, natives):
    found = [describe(native) for native in natives if not inspect.ismodule(native)]
    numbers = {each.dtype for each in found if each.kind == "dtype" and each.dtype.format}
    assert len(numbers) > 10
    assert [number.name for number in numbers if not number.equivalents[library]] == []


@given(
    npst.nested_dtypes(npst.integer_dtypes() | npst.floating_dtypes(), max_leaves=4), st.booleans()
)
def test_a_records_spelling_gives_it_back(native, align):
    native = np.dtype(native.descr, align=align) if native.names else native
    if "…" not in repr(dtype(native)) and all(map(str.isprintable, native.names or ())):
        again = np.dtype(eval(dtype(native).equivalents["numpy"], MODULES))
        assert (again.itemsize, again.names) == (native.itemsize, native.names)


def test_onnx_element_types_are_onnxs():
    for name, number in onnx.TensorProto.DataType.items()[1:]:
        assert dtype(number).equivalents["onnx"] == f"TensorProto.{name}"
        if name != "STRING":
            assert dtype(number) == dtype(onnx.helper.tensor_dtype_to_np_dtype(number))


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_c_types_have_the_same_size():
    known = [dtype(name) for name in (*STANDARD, "g", "G")]
    checks = (f'_Static_assert(sizeof({t.equivalents["c"]}) == {t.itemsize}, "");' for t in known)
    source = "#include <stdbool.h>\n#include <stdint.h>\n" + "".join(checks)
    command = ["cc", "-fsyntax-only", "-xc", "-"]
    assert subprocess.run(command, input=source, text=True).returncode == 0


@pytest.mark.parametrize(
    ("spec", "fill", "same_width"),
    [
        *(("bool", False, None), ("int8", 0, None), ("uint32", 0, "float32"), ("U2", "", None)),
        *(("bf16", 0.0, "int16"), ("c8", 0j, None), ("float8_e8m0fnu", None, "int8")),
    ],
)
def test_the_fill_value_and_the_type_of_the_same_width(spec, fill, same_width):
    found = dtype(spec)
    assert (repr(found.fill_value), found.to_dict()["same_width"]) == (repr(fill), same_width)


def test_only_a_dtype_by_itself_gives_its_limits_as_json():
    assert dtype("uint64").to_dict()["max"] == str(2**64 - 1)
    assert "max" not in describe(np.zeros(1)).to_dict()["dtype"]


def test_common_spellings_import_no_library():
    code = """
import sys, arraylens
for spec in ("bf16", "torch.cuda.FloatTensor", "Int64", "jnp.int4", int):
    repr(arraylens.dtype(spec))
print({"numpy", "torch", "pandas", "jax"} & set(sys.modules))
"""
    assert output_of(code) == "set()"


def test_the_magic_and_the_panel_show_the_card(shell, panel):
    shell.run("import torch; x = torch.zeros(2, dtype=torch.bfloat16)")
    assert "TensorProto.BFLOAT16" in shell.describe("torch.bfloat16")
    assert "0.0078125" in json.dumps(panel.call("describe.dtype", path="x"))
