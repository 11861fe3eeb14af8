"""`cupy.ndarray`."""

from typing import Any

import cupy

from arraylens.model.signature import Hint


def read(origin: Any, *_: object) -> list[Hint] | None:
    """The hint for CuPy's array class."""
    return [Hint("array", "cupy.ndarray", cupy.ndarray, "cupy")] if origin is cupy.ndarray else None
