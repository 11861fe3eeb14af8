"""polars's frames and series, read from the native objects that they wrap.

polars does not say how large the allocation under a slice is, so `held_bytes` stays unknown.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import polars as pl

from arraylens.core.allocation import Allocation
from arraylens.core.descriptor import Descriptor, Total
from arraylens.core.document import Fact
from arraylens.core.dtype import DType
from arraylens.core.pages import (
    data_maps,
    is_off_limits,
    maps_listed_once,
    truncated_file,
    unreadable_reason,
)
from arraylens.libraries.common.adapter import Adapter, dtype_adapter, identity
from arraylens.libraries.common.frames import column_tree, describe_frame
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.polars.buffers import column_allocations
from arraylens.libraries.polars.dtypes import from_native
from arraylens.libraries.polars.internals import (
    column_layouts,
    native_frame,
    native_plan,
    native_series,
    wrap_series,
)

_TEXT = ("string", "bytes")
_FLAT = ("time64[ns]", "null")
_FIXED_WIDTH = re.compile(r"[iuf]\d|bool|date|time|duration|decimal|cat|enum|null")


def _columns(frame: object) -> Iterator[tuple[Any, bool]]:
    """Each column as a frame of its own, and whether it is one stored value, repeated.

    Taking such a column as a series would write the value out for every row.
    """
    native = native_frame(frame)
    layouts = column_layouts(native)
    for column, layout in zip(_split(native), layouts, strict=True):
        yield column, layout == "scalar" and column.height() > 1


def _split(native: Any) -> Iterator[Any]:
    """Split a native frame into frames of one column.

    Each selection costs as much as the frame is wide, so a wide one is taken apart in stages.
    """
    names = native.columns()
    step = len(names) // 16 or 1
    for start in range(0, len(names), step):
        part = native.select(names[start : start + step])
        yield from _split(part) if step > 1 else (part,)


def _total(column: Any, repeated: bool) -> Total:
    dtype = from_native(column.dtypes()[0])
    if _is_hidden(dtype):
        return Total(dtype, "cpu", 1, None)
    if not repeated:
        return Total(dtype, "cpu", 1, _nbytes(column.to_series(0), dtype))
    sample = column.head(8).to_series(0)  # eight, since bools and missing values take a bit
    return Total(dtype, "cpu", 1, -(-sample.estimated_size() * column.height() // sample.len()))


def _nbytes(native: Any, dtype: DType) -> int | None:
    """A series's size. polars reads all of a text column to tell, so a mapped one has none."""
    mapped = dtype.kind in _TEXT and is_off_limits(_allocations(native))
    return None if mapped or _is_hidden(dtype) else native.estimated_size()


def _is_hidden(dtype: DType) -> bool:
    """Whether a column may lie in a truncated file, so that nothing may be asked about it.

    polars reads a nested column's offsets and masks even to say where they are.
    """
    return _is_nested(dtype) and truncated_file() is not None


def _is_nested(dtype: DType) -> bool:
    # Maps and extension types are among the others, and may have lists inside.
    return dtype.kind in ("list", "struct") or (dtype.kind == "other" and dtype.name not in _FLAT)


def _missing_bytes(natives: list[Any], allocations: Callable[[], list[Allocation]]) -> str | None:
    if any(_is_nested(from_native(native)) for native in natives) and (path := truncated_file()):
        return (
            f"has nested values that may be mapped from {path}, which has since been saved "
            "smaller. Delete or reload what was loaded from that file"
        )
    return unreadable_reason(allocations())


def _missing_frame_bytes(frame: object) -> str | None:
    with maps_listed_once():
        return _missing_bytes(native_frame(frame).dtypes(), lambda: _frame_allocations(frame))


def _missing_series_bytes(series: object) -> str | None:
    native = native_series(series)
    with maps_listed_once():
        return _missing_bytes([native.dtype()], lambda: _allocations(native))


def _describe_frame(frame: object, thorough: bool) -> Descriptor:
    native = native_frame(frame)
    with maps_listed_once():
        totals = [_total(*column) for column in _columns(frame)]
    return describe_frame(frame, "polars", native.height(), native.columns(), totals)


def _frame_fingerprint(frame: object) -> object:
    native = native_frame(frame)
    spellings = native.dtype_strings()
    schema = hash((*native.columns(), *spellings))
    unread = all(map(_FIXED_WIDTH.match, set(spellings))) or data_maps() == []
    size = native.estimated_size() if unread else _describe_frame(frame, False).totals
    return identity(frame), id(native), native.height(), size, schema


def _frame_allocations(frame: object) -> list[Allocation]:
    stored = (column.to_series(0) for column, repeated in _columns(frame) if not repeated)
    with maps_listed_once():
        return [allocation for column in stored for allocation in _allocations(column)]


def _allocations(native: Any) -> list[Allocation]:
    dtype = from_native(native.dtype())
    spelling = str(dtype)
    if "Object" in spelling or _is_hidden(dtype):
        return []
    if "Categorical" in spelling or "Enum" in spelling:
        # Exporting categories would recode every row. Their codes are exported as they are.
        native = native_series(wrap_series(native).to_physical())
    return column_allocations(native)


def _describe_series(series: object, thorough: bool) -> Descriptor:
    native = native_series(series)
    chunks, dtype = native.n_chunks(), from_native(native.dtype())
    return Descriptor(
        "series",
        type_name(series),
        "polars",
        dtype,
        (native.len(),),
        "cpu",
        _nbytes(native, dtype),
        facts=(Fact("chunks", f"{chunks:,}"),) if chunks > 1 else (),
    )


def _series_fingerprint(series: object) -> object:
    return identity(series), id(native_series(series)), _describe_series(series, False)


def _describe_lazy(frame: object, thorough: bool) -> Descriptor:
    # Even its schema is a computation: resolving it opens files and calls the user's functions.
    return Descriptor("frame", type_name(frame), "polars", shape=(None, None), flags=("lazy",))


def _column_at(frame: object, index: int) -> pl.Series:
    # Through a slice, so that a repeated value is written out for this look only.
    return wrap_series(native_frame(frame).slice(0, None).to_series(index))


_COLUMNS = column_tree(lambda frame: native_frame(frame).columns(), _column_at)

ADAPTERS: dict[type | str, Adapter] = {
    pl.DataFrame: Adapter(
        "polars",
        _describe_frame,
        _frame_fingerprint,
        _frame_allocations,
        tree=_COLUMNS,
        missing_bytes=_missing_frame_bytes,
    ),
    pl.Series: Adapter(
        "polars",
        _describe_series,
        _series_fingerprint,
        lambda s: _allocations(native_series(s)),
        missing_bytes=_missing_series_bytes,
    ),
    pl.LazyFrame: Adapter("polars", _describe_lazy, lambda f: id(native_plan(f))),
    pl.DataType: dtype_adapter("polars", from_native),
}
