"""pandas's frames, series and indexes."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import MAX_COLUMNS, PIVOTED, Column, Descriptor, Kind, Total
from arraylens.core.document import Fact
from arraylens.core.dtype import INT64, OBJECT
from arraylens.core.path import Step
from arraylens.libraries.common.adapter import Adapter, Tree, dtype_adapter
from arraylens.libraries.common.introspect import is_a, type_name
from arraylens.libraries.common.labels import label_text
from arraylens.libraries.common.presence import require_bytes
from arraylens.libraries.common.totals import add_up, known_sum
from arraylens.libraries.numpy.describe import describe_array
from arraylens.libraries.pandas import internals
from arraylens.libraries.pandas.columns import column_steps
from arraylens.libraries.pandas.dtypes import from_native


def _compact(value: Descriptor) -> str | None:
    """copy() shares the index and any Arrow buffers, and so does a take() of just the same rows."""
    dtypes = (value.dtype, *(total.dtype for total in value.totals))
    if not value.index_bytes and not any(dtype and dtype.nullable for dtype in dtypes):
        return "{}.copy(deep=True)" if value.kind == "index" else "{}.copy()"
    drop_last = "[:-1]" if value.kind in ("index", "array") else ".iloc[:-1]"
    return "{0}.take([*range(len({0})), 0])" + drop_last if value.size else None


_ADVICE = {"compact": _compact}
_HEADERS = (pd.Index, pd.RangeIndex, pd.MultiIndex)


def _allocations(value: pd.DataFrame | pd.Series) -> list[Allocation]:
    return [
        allocation
        for part in internals.parts_of(value)
        for allocation in internals.allocations_of(part)
    ]


def _index_fact(index: pd.Index) -> Fact:
    values = internals.index_values(index)
    name = type_name(index)
    if values is None:
        return Fact("index", name, "int64" if is_a(index, pd.RangeIndex) else name)
    dtype = str(from_native(values.dtype))
    return Fact("index", f"{name}, {dtype}", dtype)


def _are_values(labels: pd.Index) -> bool:
    """Whether column labels were cells. A pivot names their axis, and a header does not."""
    return type(labels) not in _HEADERS or labels.names.count(None) < labels.nlevels


def _describe_frame(frame: pd.DataFrame, thorough: bool) -> Descriptor:
    manager = internals.manager_of(frame)
    labels, index = manager.axes
    natives = [block.dtype for block in manager.blocks]
    # A frame from read_csv has a block for each column, and most share a few dtype objects.
    distinct = {id(native): native for native in natives}
    neutral = {key: from_native(native) for key, native in distinct.items()}
    dtypes = [neutral[id(native)] for native in natives]
    totals = add_up(
        Total(dtype, "cpu", len(block.mgr_locs), internals.nbytes_of(block.values))
        for dtype, block in zip(dtypes, manager.blocks, strict=True)
    )
    nbytes = known_sum(total.nbytes for total in totals)
    foreign = nbytes is None and any(internals.is_foreign(b.values) for b in manager.blocks)
    common = next(iter(dtypes), None)
    if len(totals) > 1:
        shared = np.dtype(object) if foreign else internals.common_dtype(distinct.values())
        common = None if shared is None else from_native(shared)
    shown = zip(
        internals.first_labels(labels, MAX_COLUMNS),
        manager.blknos[:MAX_COLUMNS].tolist(),
        strict=False,
    )
    return Descriptor(
        "frame",
        type_name(frame),
        "pandas",
        common,
        (len(index), len(labels)),
        "cpu",
        nbytes,
        None if foreign else held_bytes(_allocations(frame)),
        facts=(_index_fact(index), PIVOTED) if _are_values(labels) else (_index_fact(index),),
        length=len(labels),
        columns=tuple(Column(label_text(label), dtypes[block]) for label, block in shown),
        totals=totals,
        index_bytes=internals.nbytes_of(index) or 0,
    )


def _describe_values(
    kind: Kind, owner: object, values: Any, length: int, allocations: Iterable[Allocation]
) -> Descriptor:
    nbytes = internals.nbytes_of(values)
    held = None if internals.is_foreign(values) else held_bytes(allocations)
    if type(values) is np.ndarray:
        # Copy-on-write, not the flag, decides whether a write is allowed.
        array = replace(describe_array(values), writeable=None)
        return replace(
            array, kind=kind, type_name=type_name(owner), library="pandas", held_bytes=held
        )
    dtype = from_native(values.dtype)
    flags = ("sparse",) if is_a(values, pd.arrays.SparseArray) else ()
    return Descriptor(
        kind, type_name(owner), "pandas", dtype, (length,), "cpu", nbytes, held, flags=flags
    )


def _describe_series(series: pd.Series, thorough: bool) -> Descriptor:
    manager = internals.manager_of(series)
    index = manager.axes[0]
    descriptor = _describe_values(
        "series", series, manager.blocks[0].values, len(index), _allocations(series)
    )
    return replace(
        descriptor, facts=(_index_fact(index),), index_bytes=internals.nbytes_of(index) or 0
    )


def _describe_index(index: pd.Index, thorough: bool) -> Descriptor:
    allocations, values = internals.allocations_of(index), internals.index_values(index)
    if values is not None:
        return _describe_values("index", index, values, len(index), allocations)
    descriptor = Descriptor("index", type_name(index), "pandas", INT64, (len(index),), "cpu")
    if not isinstance(index, pd.MultiIndex):
        return replace(descriptor, nbytes=8 * len(index), held_bytes=0)
    levels = Fact("levels", ", ".join(str(from_native(level.dtype)) for level in index.levels))
    nbytes = internals.nbytes_of(index)
    return replace(
        descriptor, dtype=OBJECT, nbytes=nbytes, held_bytes=held_bytes(allocations), facts=(levels,)
    )


def _describe_extension_array(values: Any, thorough: bool) -> Descriptor:
    if internals.is_foreign(values):
        return Descriptor("array", type_name(values), "pandas")
    return _describe_values("array", values, values, len(values), internals.allocations_of(values))


def _as_base(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame without a subclass's overrides. No data is copied."""
    return frame if type(frame) is pd.DataFrame else pd.DataFrame(frame, copy=False)


def _columns(frame: pd.DataFrame, start: int, stop: int) -> Iterable[tuple[Step, object]]:
    frame = _as_base(frame)
    for position, step in enumerate(column_steps(frame.columns, start, stop), start):
        yield step, frame.iloc[:, position]


def _column(frame: pd.DataFrame, step: Step) -> object:
    frame = _as_base(frame)
    require_bytes(frame.columns)
    key: Any = step.key
    if step.kind == "column":
        return frame.iloc[:, key]
    if step.kind == "attribute" and key in ("index", "columns"):
        return getattr(frame, key)
    if step.kind == "nth" or (step.kind == "attribute" and hasattr(pd.DataFrame, key)):
        raise LookupError
    return frame[key]


_COLUMNS = Tree(lambda frame: len(internals.manager_of(frame).axes[0]), _columns, _column)
_adapter = functools.partial(
    Adapter, "pandas", advice=_ADVICE, missing_bytes=internals.missing_bytes
)

ADAPTERS: dict[type | str, Adapter] = {
    pd.DataFrame: _adapter(_describe_frame, internals.fingerprint, _allocations, tree=_COLUMNS),
    pd.Series: _adapter(_describe_series, internals.fingerprint, _allocations),
    pd.Index: _adapter(_describe_index, allocations=internals.allocations_of),
    pd.api.extensions.ExtensionArray: _adapter(
        _describe_extension_array, allocations=internals.allocations_of
    ),
    pd.api.extensions.ExtensionDtype: dtype_adapter("pandas", from_native),
}
