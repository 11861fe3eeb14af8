"""DaCe's types, and its data descriptors, which say what an array is and hold no data."""

from typing import Any

import dace
import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import DType
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.hooks.declared import from_fields
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.library import Library
from arraylens.libraries.numpy.dtypes import from_native as from_numpy


def from_native(native: Any) -> DType:
    """The library-neutral form of a type class. A pointer or a callback keeps its C name."""
    plain = type(native) is dace.typeclass and native.type is not None
    if plain or type(native) is dace.struct:
        return from_numpy(np.dtype(native.as_numpy_dtype()))
    if type(native) is dace.dtypes.stringtype:
        return DType("str", "string", None)
    return DType(getattr(native, "ctype", None) or type_name(native), "other", None)


_DEVICES = {"Default": "cpu", "CPU": "cpu", "Register": "cpu", "GPU": "cuda"}


def _length(length: Any) -> int | str:
    return str(length) if dace.symbolic.issymbolic(length) else int(length)


def _describe_data(data: Any, thorough: bool) -> Descriptor:
    dtype, scalar = from_native(data.dtype), isinstance(data, dace.data.Scalar)
    steps = [_length(stride) for stride in data.strides] if not scalar else []
    strides = [step * dtype.itemsize for step in steps if isinstance(step, int) and dtype.itemsize]
    return from_fields(
        {
            "type_name": type_name(data),
            "library": "dace",
            "dtype": dtype,
            "shape": () if scalar else tuple(map(_length, data.shape)),
            "strides": strides if len(strides) == len(steps) else None,
            "device": _DEVICES.get(data.storage.name.partition("_")[0]),
            "flags": ("abstract",),
        }
    )


def _describe_type(native: Any, thorough: bool) -> Descriptor:
    return Descriptor("dtype", type_name(native), "dace", from_native(native), ())


ADAPTERS: dict[type | str, Adapter] = {
    **dict.fromkeys((dace.data.Array, dace.data.Scalar), Adapter("dace", _describe_data)),
    dace.typeclass: Adapter("dace", _describe_type),
}


LIBRARY = Library(adapters=ADAPTERS)
