"""Values that offer their memory through the buffer protocol."""

import array
import ctypes
import mmap
import re
from typing import Any

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import BOOL, DType, numeric, ordered
from arraylens.core.strides import order_of, span
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import class_attribute, is_a, type_name
from arraylens.libraries.registry import adapter_for

_NUMBER_FORMAT = re.compile(r"([@=<>!]?)(Z?[bBhHiIlLqQnNefdg?])")
_FAMILIES = {"bhilqn": "int", "BHILQN": "uint", "efdg": "float", "Z": "complex"}
_STRIDED_READ_ONLY = 0x18


class _PyBuffer(ctypes.Structure):
    """CPython's Py_buffer, which is part of its stable ABI."""

    _fields_ = (("buf", ctypes.c_size_t), ("rest", ctypes.c_size_t * 10))


def address_of(view: memoryview) -> int:
    """The address of a buffer's first element. Python offers it only through the C API."""
    buffer = _PyBuffer()
    api = ctypes.pythonapi
    api.PyObject_GetBuffer(ctypes.py_object(view), ctypes.byref(buffer), _STRIDED_READ_ONLY)
    address: int = buffer.buf
    api.PyBuffer_Release(ctypes.byref(buffer))
    return address


def owner_allocations(owner: Any) -> list[Allocation]:
    """The allocations of an object that lends its memory to another; none if they are unknown."""
    if is_a(owner, bytes):
        return _allocations(owner)
    adapter = adapter_for(type(owner)).asked()  # it has exported its memory already
    return (
        [e for e in adapter.allocations(owner) if e.role != "gradient"]
        if adapter.allocations
        else []
    )


def _view(value: Any) -> memoryview | None:
    """The value's buffer, unless it is closed or only the user's own code can provide it."""
    if type(class_attribute(type(value), "__buffer__")) is type(_view):
        return None
    try:
        return memoryview(value)
    except ValueError:
        return None


def _allocations(value: Any) -> list[Allocation]:
    view = _view(value)
    if view is None:
        return []
    with view:
        if view.obj is not value and (lent := owner_allocations(view.obj)):
            return lent
        start, stop = span(view.shape or (), view.strides or (), view.itemsize)
        address = address_of(view) + start
        return [
            Allocation("cpu", address, stop - start, "file" if is_a(value, mmap.mmap) else "data")
        ]


def _dtype(view: memoryview) -> DType:
    number = _NUMBER_FORMAT.fullmatch(view.format)
    if not number:
        return DType(view.format, "struct" if "{" in view.format else "other", view.itemsize)
    if number[2] == "?":
        return BOOL
    family = next(name for codes, name in _FAMILIES.items() if number[2][0] in codes)
    dtype = numeric(f"{family}{8 * view.itemsize}", view.itemsize)
    return ordered(dtype, number[1], view.format)


def _describe(value: Any, thorough: bool) -> Descriptor:
    view = _view(value)
    if view is None:
        return Descriptor("object", type_name(value), "builtins")
    with view:
        shape, strides, allocations = view.shape or (), view.strides or (), _allocations(value)
        return Descriptor(
            "array",
            type_name(value),
            "builtins",
            _dtype(view),
            shape,
            "cpu",
            view.nbytes,
            held_bytes(allocations),
            strides,
            address_of(view) - allocations[0].address,
            order_of(shape, strides, view.itemsize),
            not view.readonly,
            flags=("memory-mapped",) if allocations[0].role == "file" else (),
        )


BUFFER = Adapter(
    "builtins", _describe, lambda v: (_describe(v, False), _allocations(v)), _allocations
)

ADAPTERS: dict[type | str, Adapter] = dict.fromkeys(
    (memoryview, bytearray, array.array, mmap.mmap, ctypes.Array), BUFFER
)
