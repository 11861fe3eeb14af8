"""`jax.Array`."""

from typing import Any

import jax

from arraylens.model.signature import Hint


def read(origin: Any, *_: object) -> list[Hint] | None:
    """The hint for JAX's array class."""
    return [Hint("array", "Array", jax.Array, "jax")] if origin is jax.Array else None
