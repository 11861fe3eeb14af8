"""Reads Arrow's arrays, tables and tensors."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arraylens.core.descriptor import Descriptor
from arraylens.core.errors import UnreadableError
from arraylens.core.pages import is_off_limits
from arraylens.libraries.common.introspect import is_a, type_name
from arraylens.libraries.common.reading import (
    Reader,
    TableSource,
    Values,
    Window,
    named_table,
    objects,
    unreadable,
)
from arraylens.libraries.numpy.values import array_reader
from arraylens.libraries.pyarrow.describe import OVERWRITTEN, allocations_of, has_offsets
from arraylens.libraries.pyarrow.dtypes import from_native

_DECODERS = {pa.DictionaryType: pc.dictionary_decode, pa.RunEndEncodedType: pc.run_end_decode}


def source(value: Any, descriptor: Descriptor) -> Reader | TableSource | None:
    """A table's columns, or the reader of an array, a tensor or a scalar."""
    if is_a(value, pa.Tensor):
        return array_reader(value.to_numpy())
    if descriptor.kind not in ("array", "frame"):
        return None
    if not value.is_cpu:
        raise unreadable(descriptor, "is not in the host's memory")
    if descriptor.kind == "array":
        return _reader(value)
    return named_table(value.schema.names, value.num_rows, lambda i: _reader(value.column(i)))


def _reader(array: Any) -> Reader:
    decode = _DECODERS.get(type(array.type))
    native = array.type.value_type if decode else array.type
    plain = _numpy_dtype(native)
    untrusted = has_offsets(array.type) and is_off_limits(allocations_of(array))

    def cut(part: slice) -> Any:
        piece = array.slice(part.start, part.stop - part.start)
        if untrusted:
            _validate(piece)
        return piece if part.step == 1 else piece.take(np.arange(0, len(piece), part.step))

    def decoded(part: slice) -> Any:
        piece = cut(part)
        piece = piece.combine_chunks() if is_a(piece, pa.ChunkedArray) else piece
        return decode(piece) if decode else piece

    def read(window: Window) -> Values:
        piece = decoded(*window)
        if pa.types.is_time(native):  # Python's times have no nanoseconds
            piece = piece.cast(pa.string())
        if plain is None:
            return Values(objects(piece.to_pylist()), _nulls(piece))
        if plain == np.bool_:
            return Values(piece.fill_null(False).to_numpy(zero_copy_only=False), _nulls(piece))
        stored = np.dtype(np.int32) if pa.types.is_date32(native) else plain
        buffer = piece.buffers()[1] or b""
        data = np.frombuffer(buffer, stored, len(piece), piece.offset * stored.itemsize)
        return Values(data.astype(plain, copy=False), _nulls(piece))

    def skim(window: Window) -> Values:
        return Values(None, _nulls(decoded(*window) if decode else cut(*window)))

    def inside(rows: slice) -> list[object]:
        piece = decoded(rows)
        if is_a(piece, pa.ExtensionArray):
            return [piece.storage]
        if pa.types.is_map(native):
            piece = piece.cast(pa.list_(pa.struct([native.key_field, native.item_field])))
        return piece.flatten() if pa.types.is_struct(native) else [pc.list_flatten(piece)]

    is_nested = pa.types.is_nested(native) or is_a(native, pa.BaseExtensionType)
    has_numbers = plain is not None or pa.types.is_decimal(native)
    zone = getattr(native, "tz", None)
    return Reader(
        (len(array),),
        from_native(array.type),
        read,
        skim=None if has_numbers else skim,
        zone=pa.lib.string_to_tzinfo(zone) if zone else None,
        inside=inside if is_nested else None,
    )


def _validate(piece: Any) -> None:
    """Check every offset. Arrow follows them blindly, and an overwritten file has any."""
    try:
        piece.validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowIndexError):
        raise UnreadableError(f"This {type_name(piece)} {OVERWRITTEN}.") from None


def _numpy_dtype(native: Any) -> np.dtype[Any] | None:
    """The NumPy dtype that holds an Arrow type's values, if one does."""
    if pa.types.is_timestamp(native) or pa.types.is_duration(native):
        return np.dtype(f"{'M' if pa.types.is_timestamp(native) else 'm'}8[{native.unit}]")
    if pa.types.is_date(native):
        return np.dtype("M8[D]" if pa.types.is_date32(native) else "M8[ms]")
    dtype = from_native(native)
    return np.dtype(dtype.name) if dtype.is_real else None


def _nulls(piece: Any) -> Any:
    return piece.is_null().to_numpy(zero_copy_only=False) if piece.null_count else None
