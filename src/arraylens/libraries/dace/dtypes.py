"""DaCe's type classes, translated at the edge."""

from typing import Any

import dace
import numpy as np

from arraylens.libraries.introspect import type_name
from arraylens.libraries.numpy.dtypes import from_native as from_numpy
from arraylens.model.dtype import DType


def from_native(native: Any) -> DType:
    """The library-neutral form of a type class. A pointer or a callback keeps its C name."""
    plain = type(native) is dace.typeclass and native.type is not None
    if plain or type(native) is dace.struct:
        return from_numpy(np.dtype(native.as_numpy_dtype()))
    if type(native) is dace.dtypes.stringtype:
        return DType("str", "string", None)
    return DType(getattr(native, "ctype", None) or type_name(native), "other", None)
