"""Runs a suggestion, and holds each of its claims to what the libraries really did."""

import array
import builtins
import collections
import datetime
import decimal
import math
import warnings

import dask.array
import dask.dataframe
import jax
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

import arraylens
from arraylens.libraries.registry import adapter_for

ARROW_TABLES = (pa.Table, pa.RecordBatch)
TYPES = {
    "numpy": np.ndarray,
    "torch": torch.Tensor,
    "pandas": (pd.Series, pd.DataFrame, pd.Index, pd.api.extensions.ExtensionArray),
    "polars": (pl.Series, pl.DataFrame),
    "pyarrow": (pa.Array, pa.ChunkedArray, *ARROW_TABLES),
    "scipy": (scipy.sparse.sparray, scipy.sparse.spmatrix),
    "jax": jax.Array,
    "onnx": onnx.TensorProto,
    "list": (list, int, float, complex, type(None)),
}


SCOPE = {
    "np": np,
    "pd": pd,
    "pl": pl,
    "pa": pa,
    "torch": torch,
    "jnp": jax.numpy,
    "xr": xr,
    "da": dask.array,
    "dd": dask.dataframe,
    "sp": scipy.sparse,
    "ml_dtypes": ml_dtypes,
    "array": array.array,
    "datetime": datetime,
    "decimal": decimal,
    "BIG": 2**53 + 1,
}


def maker(source, **names):
    """A function that gives the value of an expression, anew each time."""
    return lambda: eval(source, SCOPE | names)


def run(suggestion, x, name="x"):
    """The value of a suggestion or a pitfall, given only the variable."""
    scope = {name: x}
    exec("\n".join(suggestion.imports), scope)
    return eval(suggestion.code, scope)


def elements(value):
    """Nested lists of Python's own values, with None for the missing ones."""
    if isinstance(value, xr.DataArray | xr.Variable):
        return elements(value.to_numpy())
    if dask.is_dask_collection(value):
        return elements(value.compute(scheduler="sync"))
    if isinstance(value, onnx.TensorProto):
        return elements(onnx.numpy_helper.to_array(value))
    if scipy.sparse.issparse(value):
        return value.toarray().tolist()
    if isinstance(value, torch.Tensor):
        if value.is_nested:
            return elements(value.unbind())
        return (value.dequantize() if value.is_quantized else value.detach().to_dense()).tolist()
    if isinstance(value, pd.DataFrame):
        return _rows([value.iloc[:, i] for i in range(value.shape[1])], len(value))
    if isinstance(value, pl.DataFrame):
        return _rows(value.get_columns(), len(value))
    if isinstance(value, ARROW_TABLES):
        return _rows(value.columns, len(value))
    if isinstance(value, pa.Array | pa.ChunkedArray):
        return value.to_pylist()
    if isinstance(value, pl.Series):
        return value.to_list()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "mM":
        return elements(value.astype(f"{value.dtype.kind}8[us]").tolist())
    if isinstance(value, dict):
        return {key: elements(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | collections.deque | bytearray):
        return [elements(item) for item in value]
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, np.longdouble | np.clongdouble) or not hasattr(value, "tolist"):
        return value
    return elements(value.tolist())


def _rows(columns, count):
    columns = [elements(column) for column in columns]
    return [[column[i] for column in columns] for i in range(count)]


def flat(items):
    return [leaf for item in items for leaf in flat(item)] if isinstance(items, list) else [items]


def _has_values(value):
    return any(item is not None and not _is_nan(item) for item in flat(elements(value)))


def _is_nan(item):
    return isinstance(item, float | complex | np.inexact) and item != item


def survives(source, result):
    """Whether every value is there. NaN may mark a gap, unless it is also a value."""
    before, after = flat(elements(source)), flat(elements(result))
    if len(before) != len(after):
        return False
    pairs = list(zip(before, after, strict=True))
    nan_is_gap = isinstance(getattr(source, "_meta", source), TYPES["pandas"])
    if not nan_is_gap and any(map(_is_nan, before)):
        return all(
            _is_nan(b) if _is_nan(a) else b is None if a is None else _equal(a, b) for a, b in pairs
        )
    return all(
        b is None or _is_nan(b) if a is None or _is_nan(a) else _equal(a, b) for a, b in pairs
    )


def _equal(a, b):
    if hasattr(a, "utcoffset") and hasattr(b, "utcoffset") and a.utcoffset() != b.utcoffset():
        return False
    return bool(a == b) or (
        hasattr(a, "year") and hasattr(b, "year") and pd.Timestamp(a) == pd.Timestamp(b)
    )


def _buffers(value):
    if isinstance(value, jax.Array):
        value.block_until_ready()
    allocations = adapter_for(type(value)).allocations
    found = allocations(value) if allocations else ()
    return [(e.address, e.address + e.nbytes) for e in found if e.nbytes]


def _overlaps(source, result):
    """For each of the result's buffers, whether it is one of the source's."""
    theirs = _buffers(source)
    return [any(a < stop and start < b for a, b in theirs) for start, stop in _buffers(result)]


def _overwrite(result):
    """Write other values into a dense result, and return whether it allowed that."""
    if isinstance(result, torch.Tensor) and result.layout is torch.strided:
        result = result.detach()[(0,) * result.ndim]
        result.copy_(
            torch.tensor(
                2 if result.item() == 1 and result.dtype != torch.bool else result.item() != 1
            )
        )
        return True
    if type(result) is np.ndarray and result.flags.writeable and result.dtype.kind in "biufc":
        first = (0,) * result.ndim
        result[first] = result[first] != 1
        return True
    return False


def confirm(make, to, **request):
    """Check every suggestion for the value that `make` gives, and return them."""
    found = arraylens.conversions(make(), to, **request)
    ranks = [({True: 0, None: 1, False: 2}[c.exact], c.copies is not False) for c in found]
    assert ranks == sorted(ranks)
    assert found or found.reason
    for suggestion in found:
        try:
            _confirm_one(suggestion, make(), to, request)
        except BaseException as error:
            error.add_note(f"{suggestion.code} to {to} {request}:\n{suggestion!r}")
            raise
    if found.split:
        assert isinstance(run(found.split, make()), list | dict)
    if found.pitfall:
        _confirm_pitfall(found.pitfall, make())
    return found


def _confirm_one(suggestion, x, to, request):
    before = repr(elements(x))
    result = run(suggestion, x)
    assert isinstance(result, TYPES[to])
    assert repr(elements(x)) == before
    if suggestion.exact or (suggestion.exact is False and _has_values(x)):
        assert suggestion.exact == survives(x, result)
    assert bool(suggestion.losses) == (not suggestion.exact)

    real = arraylens.describe(onnx.numpy_helper.to_array(result) if to == "onnx" else result)
    if suggestion.dtype and (to != "onnx" or real.dtype.kind != "object") and _has_values(x):
        claimed = suggestion.dtype
        dtypes = [total.dtype for total in real.totals] if real.kind == "frame" else [real.dtype]
        if claimed.kind in ("bool", "int", "uint", "float", "complex", "object"):
            assert all(dtype.name == claimed.name for dtype in dtypes)
        else:
            assert all((d.kind, d.unit) == (claimed.kind, claimed.unit) for d in dtypes)
        if "dtype" in request:
            assert claimed.kind == arraylens.dtype(request["dtype"]).kind
    if suggestion.shape is not None and to != "list":
        assert len(suggestion.shape) == len(real.shape)
        assert all(a in (b, None) for a, b in zip(suggestion.shape, real.shape, strict=True))
    if (order := request.get("order")) and real.size:
        assert _lies_in(result, order)

    if to in ("list", "onnx") or not math.prod(real.lengths or [0]) or not flat(elements(x)):
        return
    shared = _overlaps(x, result)
    if suggestion.copies is not None and shared:
        assert not all(shared) if suggestion.copies else any(shared)
    if (
        suggestion.writes_through is not None
        and not isinstance(x, jax.Array)
        and _overwrite(result)
    ):
        assert (repr(elements(x)) != before) == suggestion.writes_through


def _lies_in(result, order):
    if isinstance(result, np.ndarray):
        return result.flags[order]
    if order == "channels_last":
        return result.movedim(1, -1).is_contiguous()
    return (
        result if order == "C" else result.permute(tuple(range(result.ndim))[::-1])
    ).is_contiguous()


def _confirm_pitfall(pitfall, x):
    """The obvious line does go wrong, in the way that is said."""
    with warnings.catch_warnings(action="ignore"):
        if pitfall.problem.startswith("raises"):
            named = getattr(builtins, pitfall.problem.split()[1].strip(","), Exception)
            with pytest.raises(named):
                run(pitfall, x)
            return
        result = run(pitfall, x)
    if "which changes" in pitfall.problem or pitfall.problem.startswith(("drops", "shifts")):
        assert not survives(x, result) or not _has_values(x), pitfall
