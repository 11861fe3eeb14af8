"""Arrow's arrays, tables, tensors, scalars and types."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import Descriptor, Total
from arraylens.core.document import Fact
from arraylens.core.pages import is_off_limits, unreadable_reason
from arraylens.libraries.builtins.buffers import BUFFER
from arraylens.libraries.common.adapter import Adapter, dtype_adapter, identity
from arraylens.libraries.common.frames import column_tree, describe_frame
from arraylens.libraries.common.introspect import is_a, type_name
from arraylens.libraries.pyarrow.dtypes import from_native

OVERWRITTEN = "is mapped from a file that has since been overwritten. Load it again"

_TABLES = (pa.Table, pa.RecordBatch)
_LISTS = (pa.ListArray, pa.LargeListArray, pa.FixedSizeListArray)


def allocations_of(value: Any) -> list[Allocation]:
    """The allocations under an array, a chunked array or a table."""
    allocations = []
    for column in value.columns if is_a(value, _TABLES) else [value]:
        arrays = column.chunks if is_a(column, pa.ChunkedArray) else [column]
        if column.type.num_fields or pa.types.is_dictionary(column.type):
            arrays += [inner for chunk in arrays for inner in _dictionaries(chunk)]
        allocations += [
            _allocation(part) for array in arrays for part in array.buffers() if part is not None
        ]
    return allocations


def _allocation(buffer: Any) -> Allocation:
    """The whole buffer of which this one may be a slice."""
    while (parent := buffer.parent) is not None:
        buffer = parent
    place = "cpu" if buffer.is_cpu else f"{buffer.device_type.name}:{buffer.device.device_id}"
    return Allocation(place.lower(), buffer.address, buffer.size)


def _dictionaries(array: Any) -> Iterator[Any]:
    """The dictionaries at any depth, whose buffers `buffers()` leaves out."""
    if is_a(array, pa.DictionaryArray):
        yield array.dictionary
    elif is_a(array, _LISTS):
        yield from _dictionaries(array.values)
    elif is_a(array, pa.StructArray):
        for index in range(array.type.num_fields):
            yield from _dictionaries(array.field(index))


def _total(column: Any) -> Total:
    dtype = from_native(column.type)
    if not column.is_cpu:  # measuring would read offsets from the device
        return Total(dtype, next((e.device for e in allocations_of(column)), None), 1, None)
    return Total(dtype, "cpu", 1, nbytes_of(column))


def nbytes_of(column: Any) -> int | None:
    """The bytes of an array's elements, unless that takes reading offsets from a mapped file."""
    if has_offsets(column.type) and is_off_limits(allocations_of(column)):
        return None
    try:
        return int(column.nbytes)
    except (pa.ArrowTypeError, pa.ArrowNotImplementedError):  # it cannot measure the view types
        return None


def has_offsets(native: Any) -> bool:
    """Whether the arrays of a type store positions in other buffers, as text and lists do."""
    if is_a(native, pa.BaseExtensionType):
        return has_offsets(native.storage_type)
    if is_a(native, (pa.StructType, pa.FixedSizeListType)):
        return any(has_offsets(native.field(index).type) for index in range(native.num_fields))
    return not (pa.types.is_primitive(native) or is_a(native, pa.FixedSizeBinaryType))


def _missing_bytes(value: Any) -> str | None:
    """Why an array or a table cannot be read. A file that was saved again has other offsets."""
    allocations = allocations_of(value)
    if reason := unreadable_reason(allocations):
        return reason
    try:
        if value.is_cpu and is_off_limits(allocations):
            value.validate()
    except pa.ArrowInvalid:
        return OVERWRITTEN
    return None


def _describe_array(array: Any, thorough: bool) -> Descriptor:
    total = _total(array)
    chunks = array.num_chunks if is_a(array, pa.ChunkedArray) else 1
    return Descriptor(
        "array",
        type_name(array),
        "pyarrow",
        total.dtype,
        (len(array),),
        total.device,
        total.nbytes,
        held_bytes(allocations_of(array)),
        facts=() if chunks == 1 else (Fact("chunks", f"{chunks:,}"),),
    )


def _describe_table(table: Any, thorough: bool) -> Descriptor:
    totals = [_total(column) for column in table.columns]
    descriptor = describe_frame(table, "pyarrow", table.num_rows, table.schema.names, totals)
    return replace(descriptor, held_bytes=held_bytes(allocations_of(table)))


def _describe_tensor(tensor: Any, thorough: bool) -> Descriptor:
    descriptor = BUFFER.describe(tensor, thorough)
    return replace(descriptor, library="pyarrow", held_bytes=None, offset=None)


def _describe_scalar(scalar: Any, thorough: bool) -> Descriptor:
    return Descriptor("scalar", type_name(scalar), "pyarrow", from_native(scalar.type), (), "cpu")


def _scalar_text(scalar: Any) -> str:
    is_number = from_native(scalar.type).is_real
    return str(scalar.as_py()) if is_number else ""


_ARRAY = Adapter("pyarrow", _describe_array, identity, allocations_of, missing_bytes=_missing_bytes)
_TABLE = Adapter(
    "pyarrow",
    _describe_table,
    identity,
    allocations_of,
    tree=column_tree(lambda table: table.schema.names, lambda table, index: table.column(index)),
    missing_bytes=_missing_bytes,
)

ADAPTERS: dict[type | str, Adapter] = {
    **dict.fromkeys((pa.Array, pa.ChunkedArray), _ARRAY),
    **dict.fromkeys(_TABLES, _TABLE),
    pa.Tensor: Adapter("pyarrow", _describe_tensor, BUFFER.fingerprint, BUFFER.allocations),
    pa.Buffer: BUFFER,
    pa.Scalar: Adapter(
        "pyarrow",
        _describe_scalar,
        identity,
        preview=_scalar_text,
    ),
    pa.DataType: dtype_adapter("pyarrow", from_native),
}
