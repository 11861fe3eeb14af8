"""JAX's dtypes are NumPy's numbers, those of ml_dtypes, and types of its own for random keys."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from arraylens.libraries.introspect import is_a
from arraylens.libraries.numpy.dtypes import from_native as from_numpy
from arraylens.model.dtype import DType


def from_native(native: Any) -> DType:
    """The library-neutral form of an array's dtype."""
    if is_a(native, np.dtype):
        return from_numpy(native)
    return DType(str(native), "other", getattr(native, "itemsize", None))


def to_native(dtype: DType) -> np.dtype[Any]:
    """The dtype with this name, whether or not 64 bits are enabled. Raises TypeError if none."""
    scalar = vars(jnp).get(dtype.name)
    if type(scalar) is not type(jnp.float32):
        raise TypeError(f"JAX has no {dtype}")
    return np.dtype(scalar)
