"""NumPy's promotion, from the real operator on two elements."""

from typing import Any

import numpy as np

from arraylens.libraries.numpy.dtypes import from_native, to_native
from arraylens.model.dtype import DType
from arraylens.model.promotion import Example, Fold

__all__ = ["outcome", "to_native"]


def outcome(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives. It raises what NumPy does."""
    values: list[Any] = [
        np.ones(e.shape, to_native(e.dtype)) if e.number is None else e.number for e in examples
    ]
    if all(example.number is not None for example in examples[:2]):
        values[0] = np.asarray(values[0])
    return from_native(np.asarray(fold(values)).dtype)
