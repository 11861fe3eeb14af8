"""JAX's promotion, by tracing, which starts no device."""

from typing import Any

import jax
import jax.numpy as jnp

from arraylens.libraries.jax.dtypes import from_native, to_native
from arraylens.model.dtype import DType
from arraylens.model.promotion import Example, Fold

__all__ = ["outcome", "to_native"]


def outcome(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives, with 64 bits enabled or not as they now are."""

    def apply(*arrays: Any) -> Any:
        left = list(arrays)
        values = [left.pop(0) if e.number is None else e.number for e in examples]
        return fold([jnp.asarray(values[0]), *values[1:]])

    typed = (example for example in examples if example.number is None)
    abstract = [jax.ShapeDtypeStruct(e.shape, to_native(e.dtype)) for e in typed]
    return from_native(jax.eval_shape(apply, *abstract).dtype)
