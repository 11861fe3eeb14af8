"""The array interfaces and DLPack, read without touching the data that they point to.

None of them tells how large the allocation is, so `held_bytes` stays unknown.
"""

import ctypes
import os
import re
import sys
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from arraylens.core.allocation import Allocation
from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import BOOL, DType, numeric, ordered
from arraylens.core.dtype.spellings import NUMBER_NAMES
from arraylens.core.errors import InputError
from arraylens.core.strides import c_strides, span
from arraylens.libraries.common import capsules, specs
from arraylens.libraries.common.hooks.declared import from_fields
from arraylens.libraries.common.introspect import is_a

_TYPESTR = re.compile(r"([<>|=])([tbiufcmMOSUV])(\d*)(\[\w+\])?")
_FAMILIES = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
_DEVICE_ORDINAL = 9  # in the driver's CUpointer_attribute


def from_interface(interface: Any, device: str, thorough: bool) -> Descriptor:
    """The descriptor that `__array_interface__` or `__cuda_array_interface__` gives."""
    if not is_a(interface, Mapping):
        raise InputError("It is not a dict.")
    required = ("shape", "typestr", "version", *(("data",) if device == "cuda" else ()))
    if missing := [key for key in required if key not in interface]:
        raise InputError(f"It lacks {missing[0]!r}.")
    data = interface.get("data")
    pointed = is_a(data, tuple) and len(data) == 2
    if device == "cuda" and not pointed:
        raise InputError("'data' is not a pointer and a read-only flag.")
    if interface.get("stream") == 0:
        raise InputError("'stream' is 0, which the specification forbids.")
    descriptor = _strided(
        _typestr_dtype(interface["typestr"], interface.get("descr"), thorough),
        interface["shape"],
        interface.get("strides"),
        device,
    )
    flags = () if interface.get("mask") is None else ("masked",)
    return replace(descriptor, writeable=not data[1] if pointed else None, flags=flags)


def cuda_allocations(interface: Any) -> list[Allocation]:
    """The bytes that the elements span, if the driver says on which device they are."""
    descriptor, address = from_interface(interface, "cuda", False), interface["data"][0]
    if (
        not (address and descriptor.nbytes and descriptor.dtype)
        or (number := device_at(address)) is None
    ):
        return []
    start, stop = span(
        descriptor.lengths or (), descriptor.strides or (), descriptor.dtype.itemsize or 0
    )
    return [Allocation(f"cuda:{number}", address + start, stop - start)]


def device_at(address: int) -> int | None:
    """The number of the GPU that has an address. Only a driver that is loaded already is asked."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)
    except (OSError, AttributeError):  # it is not loaded, or this is Windows
        return None
    number, pointer = ctypes.c_int(), ctypes.c_uint64(address)
    failed = driver.cuPointerGetAttribute(ctypes.byref(number), _DEVICE_ORDINAL, pointer)
    return None if failed else number.value


def _strided(dtype: DType, shape: Any, strides: Any, device: str) -> Descriptor:
    fields = {"dtype": dtype, "shape": shape, "device": device}
    lengths = from_fields(fields).lengths
    if lengths is None:
        raise InputError("'shape' is not a tuple of integers.")
    if strides is None and dtype.itemsize is not None:
        strides = c_strides(lengths, dtype.itemsize)
    return from_fields(fields | {"strides": strides})


def _typestr_dtype(typestr: object, fields: object, thorough: bool) -> DType:
    match = _TYPESTR.fullmatch(typestr) if type(typestr) is str else None
    if not match:
        raise InputError("'typestr' is not a byte order, a kind and a size, such as '<f4'.")
    kind, size = match[2], int(match[3] or 0)
    if kind == "b":
        return BOOL
    if kind in _FAMILIES and size:
        return ordered(numeric(f"{_FAMILIES[kind]}{8 * size}", size), match[1], match[0])
    if not thorough and "numpy" not in sys.modules:  # the automatic pass may not import it
        return DType(match[0], "other", size * (4 if kind == "U" else 1) or None)
    named = kind == "V" and type(fields) is list and any(field[0] for field in fields)
    return specs.dtype(fields if named else typestr)


class _Tensor(ctypes.Structure):
    """DLTensor."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        *((name, ctypes.c_int32) for name in ("device_type", "device_id", "ndim")),
        *(("code", ctypes.c_uint8), ("bits", ctypes.c_uint8), ("lanes", ctypes.c_uint16)),
        *((name, ctypes.POINTER(ctypes.c_int64)) for name in ("shape", "strides")),
    )


class _Versioned(ctypes.Structure):
    """DLManagedTensorVersioned."""

    _fields_ = (
        *(("major", ctypes.c_uint32), ("minor", ctypes.c_uint32)),
        *(("manager", ctypes.c_void_p), ("deleter", ctypes.c_void_p)),
        *(("flags", ctypes.c_uint64), ("tensor", _Tensor)),
    )


_HOST = (1, 3, 11)  # plain, and pinned by CUDA or ROCm
_DEVICES = {2: "cuda", 4: "opencl", 7: "vulkan", 8: "mps", 10: "rocm", 13: "cuda", 14: "xpu"}
_STREAMED = (2, 10, 13)
_CODES = (
    *("int{}", "uint{}", "float{}", "handle", "bfloat{}", "complex{}", "bool"),
    *("float8_e3m4", "float8_e4m3", "float8_e4m3b11fnuz", "float8_e4m3fn", "float8_e4m3fnuz"),
    *("float8_e5m2", "float8_e5m2fnuz", "float8_e8m0fnu"),
    *("float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"),
)


def from_dlpack(value: Any) -> Descriptor:
    """The descriptor from `__dlpack__`. The capsule is read and dropped, which ends the export."""
    # A stream of -1 tells the exporter not to synchronise.
    options = {"stream": -1} if value.__dlpack_device__()[0] in _STREAMED else {}
    try:
        capsule = value.__dlpack__(**options, max_version=(1, 0), copy=False)
    except TypeError:  # an exporter from before version 1
        capsule = value.__dlpack__(**options)
    if capsules.is_named(capsule, b"dltensor"):
        return _from_tensor(_Tensor.from_address(capsules.pointer_in(capsule, b"dltensor")))
    if not capsules.is_named(capsule, b"dltensor_versioned"):
        raise InputError("It is not an unused DLPack capsule.")
    managed = _Versioned.from_address(capsules.pointer_in(capsule, b"dltensor_versioned"))
    if managed.major != 1:
        raise InputError(f"It has version {managed.major}, and only version 1 is known.")
    return replace(_from_tensor(managed.tensor), writeable=not managed.flags & 1)


def _from_tensor(tensor: Any) -> Descriptor:
    name = _CODES[tensor.code].format(tensor.bits) if tensor.code < len(_CODES) else "unknown"
    name += f"_x{tensor.lanes}" if tensor.lanes > 1 else ""
    itemsize = -(-tensor.bits * tensor.lanes // 8)
    dtype = numeric(name, itemsize) if name in NUMBER_NAMES else DType(name, "other", itemsize)
    strides = [s * itemsize for s in tensor.strides[: tensor.ndim]] if tensor.strides else None
    family = _DEVICES.get(tensor.device_type, f"device {tensor.device_type}")
    device = "cpu" if tensor.device_type in _HOST else f"{family}:{tensor.device_id}"
    return _strided(dtype, tensor.shape[: tensor.ndim], strides, device)
