"""Scalar types, such as `np.float32`, that stand for a dtype."""

from typing import Any

import numpy as np

from arraylens.libraries.introspect import class_dict, is_a
from arraylens.libraries.numpy.dtypes import from_native
from arraylens.model.dtype import DType


def dtype_of_class(cls: Any) -> DType | None:
    """The dtype that a class of NumPy, ml_dtypes or JAX stands for."""
    if is_a(cls, type(np.dtype)):  # such as np.dtypes.Float32DType
        cls = cls.type or object
    declared = class_dict(cls).get("dtype")
    if is_a(declared, np.dtype):
        return from_native(np.dtype(declared))
    # Not a fixed set, since importing ml_dtypes adds to it.
    concrete = any(cls is scalar for scalar in np.sctypeDict.values())
    return from_native(np.dtype(cls)) if concrete else None
