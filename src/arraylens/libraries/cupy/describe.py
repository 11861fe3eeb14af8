"""CuPy's arrays, from what they store on the host. Nothing here calls into CUDA."""

from typing import Any

import cupy

from arraylens.core.allocation import Allocation
from arraylens.core.descriptor import Descriptor
from arraylens.core.signature import Hint
from arraylens.core.strides import order_of, span
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import class_attribute, is_a, type_name
from arraylens.libraries.common.sparse import FORMATS, sparse_adapter
from arraylens.libraries.numpy.dtypes import from_native

_shape, _strides, _dtype, _nbytes, _pointer = (
    class_attribute(cupy.ndarray, name).__get__
    for name in ("shape", "strides", "dtype", "nbytes", "data")
)


def _allocation(array: Any) -> tuple[Allocation, bool]:
    """The allocation under an array, and whether that is all of it."""
    pointer = _pointer(array)
    device, memory = f"cuda:{pointer.device_id}", pointer.mem
    if is_a(memory, (cupy.cuda.memory.Memory, cupy.cuda.memory.PooledMemory)):
        return Allocation(device, memory.ptr, memory.size), True
    # Memory that another library lent says only how much of it was asked for.
    start, stop = span(_shape(array), _strides(array), _dtype(array).itemsize)
    return Allocation(device, pointer.ptr + start, stop - start), False


def _describe(array: Any, thorough: bool) -> Descriptor:
    shape, strides, native = _shape(array), _strides(array), _dtype(array)
    allocation, whole = _allocation(array)
    return Descriptor(
        "array",
        type_name(array),
        "cupy",
        from_native(native),
        shape,
        allocation.device,
        _nbytes(array),
        allocation.nbytes if whole else None,
        strides,
        _pointer(array).ptr - allocation.address if whole else None,
        order_of(shape, strides, native.itemsize),
        True,
    )


def _fingerprint(array: Any) -> object:
    pointer = _pointer(array)
    dtype = from_native(_dtype(array))
    return pointer.ptr, pointer.device_id, pointer.mem.size, _shape(array), _strides(array), dtype


ADAPTERS: dict[type | str, Adapter] = {
    cupy.ndarray: Adapter(
        "cupy",
        _describe,
        _fingerprint,
        lambda array: [_allocation(array)[0]],
        advice={"compact": "{}.copy()", "contiguous": "{}.copy()"},
    ),
    **{
        f"cupyx.scipy.sparse:{layout}_{form}": sparse_adapter("cupy", layout)
        for layout in FORMATS
        for form in ("array", "matrix")
    },
}


def read_annotation(origin: Any, *_: object) -> list[Hint] | None:
    """The hint for CuPy's array class."""
    return [Hint("array", "cupy.ndarray", cupy.ndarray, "cupy")] if origin is cupy.ndarray else None
