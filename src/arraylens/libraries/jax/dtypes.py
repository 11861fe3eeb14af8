"""JAX's dtypes are NumPy's numbers, those of ml_dtypes, and types of its own for random keys."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from arraylens.core.dtype import DType
from arraylens.core.signature import Hint
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.promotion import Example, Fold, PromotionRules
from arraylens.libraries.numpy.dtypes import from_native as from_numpy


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


def promoted(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives, with 64 bits enabled or not as they now are."""

    def apply(*arrays: Any) -> Any:
        left = list(arrays)
        values = [left.pop(0) if e.number is None else e.number for e in examples]
        return fold([jnp.asarray(values[0]), *values[1:]])

    typed = (example for example in examples if example.number is None)
    abstract = [jax.ShapeDtypeStruct(e.shape, to_native(e.dtype)) for e in typed]
    return from_native(jax.eval_shape(apply, *abstract).dtype)


PROMOTION: PromotionRules = PromotionRules(to_native, promoted)


def read_annotation(origin: Any, *_: object) -> list[Hint] | None:
    """The hint for JAX's array class."""
    return [Hint("array", "Array", jax.Array, "jax")] if origin is jax.Array else None
