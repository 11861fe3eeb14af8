"""Reads polars's frames and series."""

import zoneinfo
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common.reading import (
    Reader,
    TableSource,
    Values,
    Window,
    named_table,
    objects,
    unreadable,
)
from arraylens.libraries.polars.dtypes import from_native
from arraylens.libraries.polars.internals import native_frame, native_series, wrap_series


def source(value: Any, descriptor: Descriptor) -> Reader | TableSource | None:
    """A frame's columns, or a series's reader."""
    if is_lazy(value):
        raise unreadable(descriptor, "is a query. Look at what .collect() gives")
    if descriptor.kind == "series":
        series = native_series(value)
        return _reader(series.slice, series.len(), series.dtype())
    if descriptor.kind != "frame":
        return None
    frame = native_frame(value).clone()
    names, natives = frame.columns(), frame.dtypes()

    def column(position: int) -> Reader:
        # Slicing first keeps a column of one repeated value from being written out.
        alone = frame.select([names[position]])
        return _reader(
            lambda *part: alone.slice(*part).to_series(0), frame.height(), natives[position]
        )

    return named_table(names, frame.height(), column)


def is_lazy(value: object) -> bool:
    """Whether the value is a query."""
    return issubclass(type(value), pl.LazyFrame)


def _reader(sliced: Callable[[int, int], Any], length: int, native: Any) -> Reader:
    dtype = from_native(native)
    is_time = dtype.kind in ("datetime", "timedelta")
    is_plain = dtype.is_real and (dtype.itemsize or 0) <= 8

    def cut(window: Window) -> pl.Series:
        (part,) = window
        # A series's methods would take a name such as `^a$` for a pattern.
        piece = wrap_series(sliced(part.start, part.stop - part.start)).alias("")
        return piece if part.step == 1 else piece.gather_every(part.step)

    def read(window: Window) -> Values:
        piece = cut(window)
        missing = _nulls(piece)
        if not (is_plain or is_time):
            return Values(objects(piece.to_list()), missing)
        numbers = piece.to_physical()
        data = (numbers if missing is None else numbers.fill_null(strategy="zero")).to_numpy()
        if is_time:
            code = "M" if dtype.kind == "datetime" else "m"
            data = data.astype(np.int64, copy=False).view(f"{code}8[{dtype.unit or 'D'}]")
        return Values(data, missing)

    def inside(rows: slice) -> list[object]:
        piece = cut((rows,)).drop_nulls()
        return [piece.struct.unnest() if dtype.kind == "struct" else piece.explode()]

    has_numbers = is_plain or is_time or dtype.kind in ("int", "uint", "decimal", "object")
    return Reader(
        (length,),
        dtype,
        read,
        skim=None if has_numbers else lambda window: Values(None, _nulls(cut(window))),
        zone=zoneinfo.ZoneInfo(dtype.zone) if dtype.zone else None,
        inside=inside if dtype.kind in ("list", "struct") else None,
    )


def _nulls(piece: pl.Series) -> Any:
    return piece.is_null().to_numpy() if piece.null_count() else None
