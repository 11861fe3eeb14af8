"""torch's promotion, from the real operator. `result_type` accepts pairs that no kernel does."""

from typing import Any

import torch

from arraylens.libraries.torch.dtypes import from_native, to_native
from arraylens.model.dtype import DType
from arraylens.model.promotion import Example, Fold

__all__ = ["outcome", "to_native"]


def outcome(examples: list[Example], fold: Fold, name: str) -> DType:
    """The dtype that the operator gives on the CPU. It raises what torch does."""
    values: list[Any] = [
        torch.ones(e.shape, dtype=to_native(e.dtype), device="cpu")
        if e.number is None
        else e.number
        for e in examples
    ]
    if all(example.number is not None for example in examples[:2]):
        values[0] = torch.tensor(values[0], device="cpu")
    return from_native(fold(values).dtype)
