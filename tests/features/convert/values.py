"""Hypothesis strategies for values of every library. Each gives a function that makes one anew."""

import math

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import scipy.sparse
import torch
from hypothesis import strategies as st

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["bool", *INTEGERS, "float16", "float32", "float64"]
STANDARD = [*REALS, "complex64", "complex128"]
NUMBERS = [*STANDARD, "bfloat16", "float8_e4m3fn", "float8_e5m2"]

TAME = [0, 1, 2, 3, 100]
WILD = [
    *(-1, 127, 128, 255, 300, 2049, 70_000, 2**24 + 1, -(2**31), 2**53 + 1, 2**60, 2**63 - 1),
    *(-(2**63), 2**64 - 1, 0.5, 0.1, -2.5, 1e-7, 1e30, 1e300, math.nan, math.inf, 1 + 2j),
]


def _holds(name, number):
    if isinstance(number, complex):
        return name.startswith("complex")
    if name == "bool" or name in INTEGERS:
        low, high = (0, 1) if name == "bool" else (np.iinfo(name).min, np.iinfo(name).max)
        return isinstance(number, int) and low <= number <= high
    return not abs(number) > float(ml_dtypes.finfo(name).max) or (
        number == math.inf and name != "float8_e4m3fn"
    )


@st.composite
def data(draw, names, shape):
    name = draw(st.sampled_from(names))
    pool = [n for n in draw(st.sampled_from([TAME, TAME + WILD])) if _holds(name, n)]
    size = math.prod(shape)
    numbers = draw(st.lists(st.sampled_from(pool), min_size=size, max_size=size))
    if name not in STANDARD:
        numbers = [float(number) for number in numbers]
    return np.array(numbers, name).reshape(shape)


def shapes(axes=(0, 1, 1, 2, 2, 3, 4)):
    lengths = st.sampled_from([2, 3, 2, 3, 2, 1, 2, 3, 0])
    return st.sampled_from(axes).flatmap(lambda n: st.tuples(*[lengths] * n))


def masks(shape):
    size = math.prod(shape)
    some = st.lists(st.booleans(), min_size=size, max_size=size)
    return (st.just([False] * size) | some).map(lambda bits: np.array(bits, bool).reshape(shape))


def _read_only(array):
    array.flags.writeable = False
    return array


def _in_record(array):
    record = np.zeros(array.shape, [("tag", "u1"), ("value", array.dtype)])
    record["value"] = array
    return record["value"]


def _swapped(array):
    return array.astype(array.dtype.newbyteorder()) if array.dtype.name in STANDARD else array


NUMPY_LAYOUTS = [
    lambda a: a,
    lambda a: a.T,
    lambda a: a[::-1] if a.ndim else a,
    lambda a: a[..., ::2] if a.ndim else a,
    lambda a: np.broadcast_to(a, (2, *a.shape)),
    _read_only,
    _in_record,
    _swapped,
]


@st.composite
def numpy_arrays(draw):
    array = draw(data(NUMBERS, draw(shapes())))
    layout = draw(st.sampled_from(NUMPY_LAYOUTS))
    return lambda: layout(array.copy())


@st.composite
def masked_arrays(draw):
    array = draw(data(REALS, draw(shapes((0, 1, 1, 2, 2)))))
    mask = draw(masks(array.shape))
    return lambda: np.ma.array(array.copy(), mask=mask.copy())


def _tensor(array):
    if array.dtype.name in STANDARD:
        return torch.tensor(array)
    return torch.tensor(array.astype("float32")).to(getattr(torch, array.dtype.name))


TORCH_LAYOUTS = [
    lambda t: t,
    lambda t: t.permute(tuple(range(t.ndim))[::-1]),
    lambda t: t[..., ::2] if t.ndim else t,
    lambda t: t.expand(2, *t.shape),
    lambda t: t.requires_grad_(t.is_floating_point() or t.is_complex()),
    lambda t: t.conj(),
    lambda t: t.conj().imag if t.is_complex() else t,
    lambda t: t.to_sparse() if t.dtype in (torch.float32, torch.int64) and t.ndim else t,
]


@st.composite
def tensors(draw):
    array = draw(data(NUMBERS, draw(shapes())))
    layout = draw(st.sampled_from(TORCH_LAYOUTS))
    return lambda: layout(_tensor(array))


@st.composite
def jax_arrays(draw):
    names = [name for name in NUMBERS if name[-2:] not in ("64", "28") or name == "complex64"]
    array = draw(data(names, draw(st.sampled_from([(), (3,), (2, 3)]))))
    return lambda: jnp.array(array)


@st.composite
def sparse_arrays(draw):
    array = draw(data([name for name in STANDARD if name != "float16"], (2, 3)))
    layout = draw(st.sampled_from(["csr_array", "csc_matrix", "coo_array", "lil_array"]))
    return lambda: getattr(scipy.sparse, layout)(array)


@st.composite
def columns(draw, length):
    """A column as Arrow has it, which the other libraries then take in their own ways."""
    kind = draw(st.sampled_from(["number"] * 8 + ["text", "labels", "time", "zoned", "lists"]))
    mask = draw(masks((length,)))
    if kind == "number":
        array = draw(data(REALS, (length,)))
        return lambda: pa.array(array.copy(), mask=mask if mask.any() else None)
    if kind == "lists":
        rows = draw(data(["int64", "float32"], (length, 2)))
        cut = draw(st.sampled_from([2, 2, 1]))
        listed = [row[: cut if i else 2] for i, row in enumerate(rows.tolist())]
        return lambda: pa.array(listed, pa.list_(pa.from_numpy_dtype(rows.dtype)))
    if kind in ("text", "labels"):
        texts = pa.array(["b", "a", "b"][:length], pa.string(), mask=mask)
        return lambda: texts.dictionary_encode() if kind == "labels" else texts
    unit = pa.timestamp("us", "Asia/Tokyo" if kind == "zoned" else None)
    return lambda: pa.array([0, 10**15, 5][:length], unit, mask=mask)


def _masked_dtype(native):
    if pa.types.is_integer(native) or pa.types.is_boolean(native):
        return pd.array(np.zeros(0, native.to_pandas_dtype())).dtype
    return None


def _in_pandas(table, backing):
    if backing == "arrow":
        return table.to_pandas(types_mapper=pd.ArrowDtype)
    return table.to_pandas(types_mapper=_masked_dtype if backing == "masked" else None).copy()


@st.composite
def tables(draw):
    length = draw(st.sampled_from([3, 3, 3, 2, 1, 0]))
    makers = draw(st.lists(columns(length), min_size=1, max_size=3))
    library = draw(st.sampled_from(["numpy", "masked", "arrow", "polars", "pyarrow", "chunked"]))
    as_series = draw(st.booleans())

    def make():
        table = pa.table({f"c{i}": column() for i, column in enumerate(makers)})
        if library == "chunked":
            table = pa.concat_tables([table, table])
        if library == "pyarrow" and as_series:
            return makers[0]()
        if library == "polars":
            table = pl.DataFrame(table)
        elif library in ("numpy", "masked", "arrow"):
            table = _in_pandas(table, library)
        return table["c0"] if as_series else table

    return make


@st.composite
def lists(draw):
    shape = draw(shapes((1, 2, 2, 3)))
    array = draw(data(["bool", "int64", "uint64", "float64", "complex128"], shape))
    items = array.astype(object)
    if items.size:
        items.flat[0] = draw(st.sampled_from([items.flat[0], items.flat[0], None, 0.5, 2**53 + 1]))
    rows = draw(st.sampled_from(["lists", "lists", "arrays", "tensors", "objects"]))
    ragged = array.ndim > 1 and draw(st.sampled_from([False, False, True]))

    def make():
        if rows == "objects" and array.ndim == 1:
            return items.copy()
        made = {"arrays": list(array.copy()), "tensors": list(torch.tensor(array))}
        listed = made.get(rows, items.tolist())
        return [row[: 1 if i else None] for i, row in enumerate(listed)] if ragged else listed

    return make


SOURCES = {
    "numpy": numpy_arrays(),
    "masked": masked_arrays(),
    "torch": tensors(),
    "jax": jax_arrays(),
    "sparse": sparse_arrays(),
    "tables": tables(),
    "lists": lists(),
}
