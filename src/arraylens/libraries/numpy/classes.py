"""Scalar types, such as `np.float32`, that stand for a dtype."""

import numpy as np

from arraylens.libraries.introspect import class_dict, is_a
from arraylens.libraries.numpy.dtypes import from_native
from arraylens.model.dtype import DType

_CONCRETE = frozenset(np.sctypeDict.values())


def dtype_of_class(cls: type) -> DType | None:
    """The dtype that a class of NumPy, ml_dtypes or JAX stands for."""
    declared = class_dict(cls).get("dtype")
    if is_a(declared, np.dtype):
        return from_native(np.dtype(declared))
    return from_native(np.dtype(cls)) if cls in _CONCRETE else None
