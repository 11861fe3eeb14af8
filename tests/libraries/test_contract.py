"""What every library's support must do. A new library adds one line to MAKERS."""

import array
import gc
import json
import tracemalloc
import weakref
from collections.abc import Callable
from typing import NamedTuple

import dask.array as da
import jax.numpy as jnp
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch
import xarray as xr

import arraylens
from arraylens import Watcher, describe
from arraylens.libraries import registry
from tests.libraries.support import held_together, listed


class Maker(NamedTuple):
    """`make` turns a NumPy vector into the library's own. With `shares`, it does not copy.

    `on_host` says that the value has host memory of its own, and `subclassed` that it can be
    given a subclass after it is made.
    """

    make: Callable
    shares: bool = False
    on_host: bool = True
    subclassed: bool = False


MAKERS = {
    "builtins": Maker(lambda a: array.array(a.dtype.char, a.tobytes())),
    "cupy": Maker(lambda a: pytest.importorskip("cupy").asarray(a), on_host=False),
    "dask": Maker(
        lambda a: da.from_array(a, chunks=max(len(a) // 2, 1)), on_host=False, subclassed=True
    ),
    "jax": Maker(lambda a: jnp.array(a).block_until_ready()),
    "numpy": Maker(lambda a: a[:], shares=True),
    "pandas": Maker(lambda a: pd.Series(a, copy=False), shares=True, subclassed=True),
    "polars": Maker(pl.Series, shares=True, subclassed=True),
    "pyarrow": Maker(pa.array, shares=True),
    "scipy": Maker(scipy.sparse.coo_array, subclassed=True),
    "torch": Maker(torch.from_numpy, shares=True, subclassed=True),
    "xarray": Maker(xr.DataArray, shares=True, subclassed=True),
}
TESTED_APART = {"dace", "onnx", "onnxruntime", "sympy", "transformers"}
"""The libraries whose values cannot be vectors of any number. Each has tests of its own."""


@pytest.fixture(
    params=[pytest.param(n, marks=pytest.mark.gpu if n == "cupy" else ()) for n in MAKERS]
)
def name(request):
    return request.param


@pytest.fixture
def make(name):
    return lambda length=6, dtype="float32": MAKERS[name].make(np.ones(length, dtype))


def test_every_library_is_held_to_it():
    described = {n for n in registry.LIBRARIES if n == "cupy" or registry.library(n).adapters}
    assert described - TESTED_APART == set(MAKERS)


@pytest.mark.parametrize("dtype", ["int8", "uint16", "int32", "float32"])
@pytest.mark.parametrize("length", [0, 1, 6])
def test_dtype_shape_and_size_are_numpys(name, make, dtype, length):
    found, native = describe(make(length, dtype)), np.dtype(dtype)
    assert (found.library, found.dtype.name, found.shape) == (name, dtype, (length,))
    assert (found.dtype.itemsize, found.nbytes) == (native.itemsize, native.itemsize * length)
    assert found.device == ("cuda:0" if name == "cupy" else "cpu")
    assert found.findings == ()


def test_the_row_says_what_describe_says(make):
    value = make()
    assert listed(value) == describe(value)


def test_its_dtype_is_read_alike_from_the_value_and_from_its_own_object(make):
    value = make()
    if (native := getattr(value, "dtype", getattr(value, "type", None))) is not None:
        assert arraylens.dtype(native) == describe(value).dtype


def test_it_prints_and_gives_strict_json(make):
    found = describe(make())
    assert "[6]" in repr(found)
    assert "[6]" in found._repr_html_()
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["shape"] == [6]


def test_only_a_change_is_reported(make):
    namespace = {"x": make(), "inside": [make()]}
    watcher = Watcher(namespace)
    watcher.refresh()
    assert not watcher.refresh()
    namespace["x"], namespace["inside"][0] = make(7), make(7)
    assert {found.nbytes for found in watcher.refresh().changed.values()} == {28}


def test_no_reference_is_kept(make):
    namespace = {"x": make()}
    watcher = Watcher(namespace)
    watcher.refresh()
    describe(namespace["x"])
    alive = weakref.ref(namespace.pop("x"))
    if alive():
        gc.collect()
    assert alive() is None


@pytest.mark.parametrize("name", [name for name in MAKERS if MAKERS[name].subclassed])
def test_none_of_a_subclasss_code_runs(make):
    value, calls = make(), []
    base = type(value)

    def spy(self, attribute):
        calls.append(attribute)
        return base.__getattribute__(self, attribute)

    subclass = type(base)("Spy", (base,), {"__getattribute__": spy, "__slots__": ()})
    object.__setattr__(value, "__class__", subclass)
    calls.clear()  # xarray tries out each new subclass
    assert (listed(value).shape, listed([value]).nbytes, calls) == ((6,), 24, [])


def test_a_container_counts_it_once(make):
    value = make()
    found = describe({"a": value, "b": [value]})
    assert (found.nbytes, [(t.dtype.name, t.count) for t in found.totals]) == (24, [("float32", 1)])


def test_a_large_one_is_not_read(make):
    listed(make())
    value = make(200_000)
    tracemalloc.start()
    try:
        assert listed(value).nbytes == 800_000
        assert tracemalloc.get_traced_memory()[1] < 50_000
    finally:
        tracemalloc.stop()


def test_memory_shared_with_numpy_counts_once(name):
    source = np.ones(1000, "float32")
    value = MAKERS[name].make(source)
    alone = held_together(value)
    assert held_together(source, value) == (4000 if MAKERS[name].shares else 4000 + alone)
    assert alone >= 4000 * MAKERS[name].on_host
