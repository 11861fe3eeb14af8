"""Awkward values of every kind, each with a model-labelled description."""

import array
import json
import warnings

import dace
import numpy as np
import pandas as pd
import pytest
import sympy
import torch

from arraylens import Watcher, describe
from tests.libraries.support import OnDevice
from tests.support.versions import since

ZOO = []


def add(name, make, dtype, shape, strides=None, device="cpu"):
    """`dtype` is a kind where a value has none. `strides` is None where they are not checked."""
    ZOO.append(pytest.param(make, dtype, shape, strides, device, id=name))


class DunderDescriptor:
    def __descriptor__(self):
        return dace.float32[2, 3]


class AttrDescriptor:
    @property
    def descriptor(self):
        return dace.float32[2, 3]


class UnrelatedDescriptor:
    descriptor = "SIFT"


def cycle():
    items = []
    items.append(items)
    return items


add("py bool", lambda: True, "bool", ())
add("py int", lambda: 3, "int64", ())
add("py int 2**40", lambda: 2**40, "int64", ())
add("py int 2**63", lambda: 2**63, "uint64", ())
add("py int 2**100", lambda: 2**100, "object", ())
add("py float", lambda: 1.5, "float64", ())
add("py complex", lambda: 1j, "complex128", ())
add("py none", lambda: None, "none", ())
add("py str", lambda: "abc", "str", ())
add("py bytes", lambda: b"abc", "bytes", ())
add("py callable", lambda: lambda x: x, "callable", ())
add("py dict", lambda: {"a": 1}, "mapping", None)
add("py range", lambda: range(4), "int64", (4,))
add("py array", lambda: array.array("f", [1, 2]), "float32", (2,), (4,))
add("py memoryview", lambda: memoryview(b"abcd"), "uint8", (4,), (1,))
add("type int", lambda: int, "int64", ())
add("type np float32", lambda: np.float32, "float32", ())
add("type np bool", lambda: np.bool_, "bool", ())
add("type np dtype", lambda: np.dtype("f4"), "float32", ())
add("type torch dtype", lambda: torch.float32, "float32", ())
add("sym integer", lambda: sympy.Symbol("n", integer=True), "int64", ())
add("sym real", lambda: sympy.Symbol("x", real=True) / 2, "float64", ())
add("sym dace", lambda: dace.symbol("N", dace.int64), "int64", ())

add("list floats", lambda: [1.0, 2.0], "float64", (2,))
add("list nested", lambda: [[1, 2, 3], [4, 5, 6]], "int64", (2, 3))
add("list tuple", lambda: ((1, 2), (3, 4)), "int64", (2, 2))
add("list ragged", lambda: [[1, 2], [3]], "int64", None)
add("list ragged depth", lambda: [1, [2, 3]], "object", None)
add("list empty", list, "float64", (0,))
add("list empty nested", lambda: [[], []], "float64", (2, 0))
add("list mixed numbers", lambda: [True, 2, 3.5], "float64", (3,))
add("list mixed str", lambda: [1, "a"], "<U21", (2,))
add("list with none", lambda: [1.0, None], "object", (2,))
add("list str", lambda: ["a", "bcd"], "<U3", (2,))
add("list huge int", lambda: [1, 2**70], "object", (2,))
add("list cycle", cycle, "object", None)
add("list arrays", lambda: [np.zeros(3, "f4"), np.zeros(3, "i4")], "float64", (2, 3))
add("list tensors", lambda: [torch.zeros(3), torch.zeros(3)], "float32", (2, 3))
add("list tensors grad", lambda: [torch.zeros(3, requires_grad=True)], "float32", (1, 3))
add("list tensors meta", lambda: [torch.zeros(3, device="meta")], "float32", (1, 3), device="meta")

for code in (
    "bool",
    "int8",
    "uint64",
    "float16",
    "float32",
    "complex128",
    "longdouble",
    "longlong",
    "U3",
    "S3",
    "V4",
    "O",
    "M8[ns]",
    "m8[s]",
):
    native = np.dtype(code)
    add(
        f"np {code}",
        lambda t=native: np.zeros((2, 3), t),
        str(native),
        (2, 3),
        (3 * native.itemsize, native.itemsize),
    )
if since("numpy", "2"):
    add("np stringdtype", lambda: np.array(["a"], dtype="T"), "StringDType()", (1,), (16,))
add("np scalar", lambda: np.float32(1), "float32", ())
add("np 0d", lambda: np.array(1.0), "float64", ())
add("np empty", lambda: np.zeros((0, 3)), "float64", (0, 3))
for label, native in {
    "struct": np.dtype([("a", "i4"), ("b", "f4")]),
    "struct_packed": np.dtype([("a", "u1"), ("b", "f8")]),
    "struct_nested": np.dtype([("p", [("x", "f4"), ("y", "f4")]), ("i", "i4")]),
    "struct_subarray": np.dtype([("v", "f4", (3,)), ("i", "i4")]),
}.items():
    add(f"np {label}", lambda t=native: np.zeros(4, t), str(native), (4,), (native.itemsize,))
add("np field view", lambda: np.zeros(4, [("a", "u1"), ("b", "f8")])["b"], "float64", (4,), (9,))
add("np fortran", lambda: np.zeros((2, 3), order="F"), "float64", (2, 3), (8, 16))
add("np sliced", lambda: np.zeros((4, 6))[::2, ::3], "float64", (2, 2), (96, 24))
add("np negative stride", lambda: np.zeros(4)[::-1], "float64", (4,), (-8,))
add("np zero stride", lambda: np.broadcast_to(np.zeros(3), (5, 3)), "float64", (5, 3), (0, 8))
add("np big endian", lambda: np.zeros(3, ">f4"), ">f4", (3,), (4,))
add("np masked", lambda: np.ma.array([1.0, 2.0], mask=[0, 1]), "float64", (2,), (8,))

for code, size in {
    "bool": 1,
    "uint8": 1,
    "int8": 1,
    "int16": 2,
    "int32": 4,
    "int64": 8,
    "uint16": 2,
    "uint32": 4,
    "uint64": 8,
    "float16": 2,
    "bfloat16": 2,
    "float32": 4,
    "float64": 8,
    "complex32": 4,
    "complex64": 8,
    "complex128": 16,
    "float8_e4m3fn": 1,
    "float8_e5m2": 1,
}.items():
    add(
        f"torch {code}",
        lambda d=code: torch.empty(2, 3, dtype=getattr(torch, d)),
        code,
        (2, 3),
        (3 * size, size),
    )
add("torch 0d", lambda: torch.tensor(1.0), "float32", ())
add("torch transposed", lambda: torch.zeros(2, 3).T, "float32", (3, 2), (4, 12))
add("torch expanded", lambda: torch.zeros(3).expand(5, 3), "float32", (5, 3), (0, 4))
add("torch grad", lambda: torch.zeros(3, requires_grad=True), "float32", (3,), (4,))
add("torch parameter", lambda: torch.nn.Parameter(torch.zeros(2, 3)), "float32", (2, 3), (12, 4))
add("torch sparse coo", lambda: torch.eye(3).to_sparse(), "float32", (3, 3), "none")
add("torch sparse csr", lambda: torch.eye(3).to_sparse_csr(), "float32", (3, 3), "none")
add("torch meta", lambda: torch.empty(2, 3, device="meta"), "float32", (2, 3), (12, 4), "meta")
add(
    "torch quantized",
    lambda: torch.quantize_per_tensor(torch.zeros(3), 0.1, 0, torch.qint8),
    "qint8",
    (3,),
    (1,),
)
add(
    "torch jagged",
    lambda: torch.nested.nested_tensor([torch.zeros(2), torch.zeros(3)], layout=torch.jagged),
    "float32",
    None,
)

add("pd series", lambda: pd.Series([1.0, 2.0]), "float64", (2,))
add("pd nullable", lambda: pd.Series([1, None], dtype="Int64"), "Int64", (2,))
add("pd frame", lambda: pd.DataFrame(np.zeros((2, 3))), "float64", (2, 3))
add("pd frame mixed", lambda: pd.DataFrame({"a": [1, 2], "b": ["x", "y"]}), "object", (2, 2))
add("pd descriptor column", lambda: pd.DataFrame({"descriptor": [1.0, 2.0]}), "float64", (2, 1))

add("cuda contiguous", lambda: OnDevice((2, 3)), "float32", (2, 3), (12, 4), "cuda")
add("cuda strided", lambda: OnDevice((2, 3), (4, 8)), "float32", (2, 3), (4, 8), "cuda")
add("cuda 0d", lambda: OnDevice(()), "float32", (), None, "cuda")
add("hook dunder", DunderDescriptor, "float32", (2, 3))
add("hook attr", AttrDescriptor, "float32", (2, 3))
add("hook unrelated attr", UnrelatedDescriptor, "object", None)


@pytest.mark.parametrize(("make", "dtype", "shape", "strides", "device"), ZOO)
def test_a_value_is_described(make, dtype, shape, strides, device):
    with warnings.catch_warnings(action="ignore"):  # torch calls several of these experimental
        value = make()
    found = describe(value)
    assert (str(found.dtype or found.kind), found.shape) == (dtype, shape)
    assert (found.device or "cpu") == device
    if strides:
        assert (found.strides or "none") == strides
    assert json.dumps(found.to_dict(), allow_nan=False)
    assert repr(found)
    assert Watcher({"x": value}).refresh().added["x"].error is None
