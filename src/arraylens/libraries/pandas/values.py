"""Reads frames a column at a time, and series, indexes and extension arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import INT64, OBJECT
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.reading import (
    NARROW_DTYPES,
    Reader,
    TableColumn,
    TableSource,
    Values,
    objects,
    reader_of,
    unreadable,
)
from arraylens.libraries.numpy.values import array_reader, computable
from arraylens.libraries.pandas import internals
from arraylens.libraries.pandas.columns import column_steps
from arraylens.libraries.pandas.dtypes import from_native

_MASKED = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)
# pandas has no nullable float16, and few operations on the plain one.
_NARROW = tuple(name for name in NARROW_DTYPES if name != "float16")


def source(value: Any, descriptor: Descriptor) -> Reader | TableSource | None:
    """A frame's table, or the reader of anything with one axis."""
    match descriptor.kind:
        case "frame":
            return _table(internals.manager_of(value))
        case "series":
            manager = internals.manager_of(value)
            return replace(_reader(manager.blocks[0].values), index=_index_reader(manager.axes[0]))
        case "index":
            return _index_reader(value)
        case "array" if internals.is_foreign(value):
            raise unreadable(descriptor, "gives its values only through its own code")
        case "array":
            return _reader(value)
    return None


def _table(manager: Any) -> TableSource:
    labels, index = manager.axes

    def column(position: int) -> TableColumn:
        (step,) = column_steps(labels, position, position + 1)
        return TableColumn((step,), _reader(internals.column_values(manager, position)))

    return TableSource(len(labels), column, len(index), _index_reader(index))


def _index_reader(index: Any) -> Reader:
    values = internals.index_values(index)
    if values is not None:
        return _reader(values)
    dtype = INT64 if is_a(index, pd.RangeIndex) else OBJECT
    return Reader((len(index),), dtype, lambda w: Values(np.asarray(index[w[0]])), narrow=())


def _reader(values: Any) -> Reader:
    dtype = from_native(values.dtype)
    if internals.is_foreign(values):
        reader = Reader((len(values),), dtype, lambda w: _boxed(values[w[0]]), boxed=True)
    elif is_a(values, pd.arrays.NumpyExtensionArray) and dtype.kind != "string":
        return _reader(*internals.buffers(values))
    elif is_a(values, np.ndarray) and dtype.kind == "object":
        reader = replace(array_reader(values), skim=lambda w: _skim_objects(values[w[0]]))
    elif is_a(values, np.ndarray):
        reader = array_reader(values)
    elif is_a(values, _MASKED):
        reader = array_reader(*internals.buffers(values))
    elif is_a(values, (pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray)):
        reader = replace(array_reader(*internals.buffers(values)), zone=getattr(values, "tz", None))
    elif is_a(values, pd.arrays.ArrowExtensionArray):
        reader = reader_of(values.__arrow_array__())
    elif is_a(values, pd.arrays.SparseArray):
        reader = Reader((len(values),), dtype, lambda w: computable(values[w[0]].to_dense()))
    else:
        reader = Reader(
            (len(values),),
            dtype,
            lambda window: _boxed(values[window[0]]),
            skim=lambda window: Values(None, values[window[0]].isna()),
        )
    return replace(reader, dtype=dtype, narrow=() if "Sparse" in str(dtype) else _NARROW)


def _boxed(values: Any) -> Values:
    return Values(objects(list(values)), np.asarray(values.isna()))


def _skim_objects(block: Any) -> Values:
    """Among text, pandas marks a gap with NaN. Among numbers, a NaN is a NaN."""
    if pd.api.types.infer_dtype(block, skipna=False) == "string":
        return Values(None)
    missing = pd.isna(block)
    if pd.api.types.infer_dtype(block[~missing]) == "string":
        return Values(None, missing)
    missing[missing] = [not is_a(item, (float, complex, np.inexact)) for item in block[missing]]
    return Values(block, missing)
