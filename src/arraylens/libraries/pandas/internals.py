"""Every use of pandas's private layout.

The public ways to ask cost a Series for each column, and go through a subclass's overrides.
The tests hold each answer here to the public one.
"""

import operator
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.core.dtypes.cast import find_common_type  # type: ignore[attr-defined]

from arraylens.core.allocation import Allocation
from arraylens.core.pages import is_off_limits
from arraylens.libraries.builtins.buffers import owner_allocations
from arraylens.libraries.common.adapter import identity
from arraylens.libraries.common.introspect import instance_dict, is_a, package_of
from arraylens.libraries.common.presence import missing_bytes_in
from arraylens.libraries.common.totals import known_sum
from arraylens.libraries.numpy.describe import array_allocations, array_fingerprint

# Where each extension array and index keeps its parts.
_PARTS = (
    *("_ndarray", "_data", "_mask", "_pa_array", "_left", "_right"),
    *("_sparse_values", "_codes", "_levels"),
)
_ADDRESSED_BLOCKS = 64
# Asking the system is slow, and the Arrow buffers under an index never move.
_in_own_memory: weakref.WeakValueDictionary[int, object] = weakref.WeakValueDictionary()
_values_of = operator.attrgetter("values")


def manager_of(value: pd.DataFrame | pd.Series) -> Any:
    """The block manager of a frame or series. It has `axes`, `blocks` and `blknos`."""
    return object.__getattribute__(value, "_mgr")


def attrs_of(value: pd.DataFrame | pd.Series) -> object:
    """The `attrs` of a frame or series."""
    return instance_dict(value).get("_attrs")


def column_values(manager: Any, position: int) -> Any:
    """The array under one of a frame's columns."""
    return manager.iget_values(position)


def common_dtype(dtypes: Iterable[Any]) -> Any:
    """The dtype to which pandas would bring columns of these dtypes.

    It is None where that takes reading categories from a mapped file.
    """
    dtypes = list(dtypes)
    if is_mapped([dtype.categories for dtype in dtypes if is_a(dtype, pd.CategoricalDtype)]):
        return None
    return find_common_type(dtypes)


def index_values(index: pd.Index) -> Any:
    """The array under an index; None for a range or a MultiIndex, which would have to build one."""
    return None if is_a(index, (pd.RangeIndex, pd.MultiIndex)) else instance_dict(index)["_data"]


def first_labels(index: pd.Index, count: int) -> list[Any]:
    """`index[:count].tolist()`, which for text would go through NumPy at several times the cost.

    Labels in a mapped file are not read, and there are none.
    """
    if is_mapped(index):
        return []
    values = index_values(index)
    if type(values) is pd.arrays.ArrowStringArray:
        labels: list[Any] = instance_dict(values)["_pa_array"].slice(0, count).to_pylist()
        return labels
    return index[:count].tolist()


def buffers(values: Any) -> Iterator[Any]:
    """The NumPy and Arrow arrays under a block's values or an index."""
    if is_a(values, pd.RangeIndex):
        return
    if is_a(values, np.ndarray) or package_of(type(values)) == "pyarrow":
        yield values
    elif is_a(values, list):
        for part in values:
            yield from buffers(part)
    elif is_a(values, pd.Categorical):
        yield values._ndarray
        yield from buffers(values.dtype.categories)
    elif package_of(type(values)) == "pandas":
        stored = instance_dict(values)
        if is_a(values, pd.core.arrays._mixins.NDArrayBackedExtensionArray):  # type: ignore[attr-defined]
            stored = {"_ndarray": values._ndarray}
        for name in _PARTS:
            if stored.get(name) is not None:
                yield from buffers(stored[name])
        if is_a(values, pd.arrays.SparseArray):
            index = values.sp_index
            names = ("indices",) if values.kind == "integer" else ("blocs", "blengths")
            yield from (getattr(index, name) for name in names)


def is_foreign(values: Any) -> bool:
    """Whether these are an extension array from another package, whose memory is unknown."""
    return not is_a(values, np.ndarray) and package_of(type(values)) != "pandas"


def nbytes_of(values: Any) -> int | None:
    """The bytes of the elements of a block or an index."""
    if type(values) is np.ndarray:
        return values.nbytes
    return None if is_foreign(values) else known_sum(map(_nbytes_of_part, buffers(values)))


def _nbytes_of_part(part: Any) -> int | None:
    if is_a(part, np.ndarray):
        return int(part.nbytes)
    from arraylens.libraries.pyarrow import describe as arrow  # pandas does not need Arrow

    return arrow.nbytes_of(part)


def parts_of(value: pd.DataFrame | pd.Series) -> list[Any]:
    """The values of each block, and the index."""
    manager = manager_of(value)
    return [*(block.values for block in manager.blocks), manager.axes[-1]]


def missing_bytes(value: Any) -> str | None:
    """Why a frame, series, index or extension array cannot be read, its labels included."""
    if is_a(value, (pd.DataFrame, pd.Series)):
        value = parts_of(value) + manager_of(value).axes[:-1]
    return missing_bytes_in(buffers(value))


def is_mapped(values: Any) -> bool:
    """Whether the automatic pass must not read an index, since a file backs it."""
    if id(values) in _in_own_memory:
        return False
    borrowed = (p for p in buffers(values) if not (type(p) is np.ndarray and p.flags.owndata))
    if is_off_limits(allocation for part in borrowed for allocation in owner_allocations(part)):
        return True
    if type(values) is pd.Index and type(index_values(values)) is pd.arrays.ArrowStringArray:
        _in_own_memory[id(values)] = values
    return False


def allocations_of(values: Any) -> list[Allocation]:
    """The allocations under a block's values or an index."""
    if type(values) is np.ndarray:
        return array_allocations(values)
    return [allocation for part in buffers(values) for allocation in owner_allocations(part)]


def fingerprint(value: pd.DataFrame | pd.Series) -> object:
    """The identity of the axes, and the layout of the blocks."""
    manager = manager_of(value)
    marks: list[object] = [(axis._id, id(axis)) for axis in manager.axes]
    blocks = manager.blocks
    for block in blocks[:_ADDRESSED_BLOCKS]:
        values = block.values
        if type(values) is np.ndarray:
            marks.append(array_fingerprint(values))
        elif is_a(values, pd.arrays.ArrowExtensionArray):
            # A write replaces the immutable array inside.
            marks.append((id(block.dtype), identity(object.__getattribute__(values, "_pa_array"))))
        else:
            marks.append((id(block.dtype), id(values)))
    if len(blocks) > _ADDRESSED_BLOCKS:
        marks.append(hash((*map(id, blocks), *map(id, map(_values_of, blocks)))))
    return marks
