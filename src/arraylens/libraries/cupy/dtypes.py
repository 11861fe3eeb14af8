"""CuPy's dtypes are NumPy's numbers."""

from typing import Any

import numpy as np

from arraylens.libraries.numpy import dtypes as numpy_dtypes
from arraylens.libraries.numpy.dtypes import from_native
from arraylens.model.dtype import DType

__all__ = ["from_native", "to_native"]


def to_native(dtype: DType) -> np.dtype[Any]:
    """The dtype with this name. Raises TypeError if CuPy does not compute with it."""
    native = numpy_dtypes.to_native(dtype)
    if native.char not in "?bhilqBHILQefdFD":
        raise TypeError(f"CuPy has no {dtype}")
    return native
