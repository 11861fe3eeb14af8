"""Where a column's bytes lie. polars tells only through Arrow's C stream interface."""

import ctypes
import functools
import re
from collections.abc import Iterator
from typing import Any

from arraylens.core.allocation import Allocation
from arraylens.libraries.common.capsules import pointer_in

_INT, _POINTER = ctypes.c_int64, ctypes.c_void_p
_RELEASE = ctypes.CFUNCTYPE(None, _POINTER)
_FILL = ctypes.CFUNCTYPE(ctypes.c_int, _POINTER, _POINTER)


class _Schema(ctypes.Structure):
    """ArrowSchema."""


class _Array(ctypes.Structure):
    """ArrowArray."""


class _Stream(ctypes.Structure):
    """The start of ArrowArrayStream. Its capsule releases it."""

    _fields_ = (("get_schema", _FILL), ("get_next", _FILL))


def _tail(cls: Any) -> tuple[tuple[str, Any], ...]:
    children = ("children", ctypes.POINTER(ctypes.POINTER(cls)))
    return children, ("dictionary", _POINTER), ("release", _RELEASE), ("private", _POINTER)


_Schema._fields_ = (
    *(("format", ctypes.c_char_p), ("name", _POINTER), ("metadata", _POINTER)),
    *(("flags", _INT), ("n_children", _INT), *_tail(_Schema)),
)
_Array._fields_ = (
    *((name, _INT) for name in ("length", "null_count", "offset", "n_buffers", "n_children")),
    *(("buffers", ctypes.POINTER(_POINTER)), *_tail(_Array)),
)

# The bits for each element in an array's second buffer, by its format.
_WIDTHS = {
    re.compile(pattern): bits
    for pattern, bits in {
        rb"b": 1,
        rb"[cC]": 8,
        rb"[sSe]": 16,
        rb"[iIf]|tdD|\+m": 32,
        rb"[lLg]|t.*|\+L": 64,
        rb"v[uz]|d:.*|_pl[iu]128": 128,
    }.items()
}


def column_allocations(column: Any) -> list[Allocation]:
    """The bytes that a column is known to keep alive. A slice may keep more, beyond its end."""
    capsule = column.__arrow_c_stream__(None)
    address = pointer_in(capsule, b"arrow_array_stream")
    stream, schema, array = _Stream.from_address(address), _Schema(), _Array()
    allocations: list[Allocation] = []
    if stream.get_schema(address, ctypes.byref(schema)) == 0:
        try:
            while stream.get_next(address, ctypes.byref(array)) == 0 and array.release:
                try:
                    allocations += (
                        Allocation("cpu", at, n) for at, n in _ranges(schema, array) if at and n
                    )
                finally:
                    array.release(ctypes.byref(array))
        finally:
            schema.release(ctypes.byref(schema))
    return allocations


@functools.lru_cache(maxsize=64)
def _bits(form: bytes) -> int:
    return next((bits for pattern, bits in _WIDTHS.items() if pattern.fullmatch(form)), 0)


def _ranges(schema: Any, array: Any) -> Iterator[tuple[int | None, int]]:
    form, count = schema.format, array.offset + array.length
    buffers = array.buffers[: array.n_buffers]
    # A list has one more offset than it has elements.
    lengths = (count, _bits(form) * (count + form.startswith(b"+")))
    yield from ((at, -(-length // 8)) for at, length in zip(buffers, lengths, strict=False))
    if form.startswith(b"v") and (texts := buffers[2:-1]):  # the last buffer has their sizes
        yield from zip(texts, (_INT * len(texts)).from_address(buffers[-1]), strict=True)
    for index in range(array.n_children):
        yield from _ranges(schema.children[index].contents, array.children[index].contents)
