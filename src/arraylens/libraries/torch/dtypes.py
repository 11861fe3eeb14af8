"""torch's dtypes, translated at the edge."""

import functools

import torch

from arraylens.model.dtype import DType, numeric


@functools.cache
def from_native(native: torch.dtype) -> DType:
    """The library-neutral form of a torch dtype."""
    return numeric(str(native).removeprefix("torch."), native.itemsize)


def to_native(dtype: DType) -> torch.dtype:
    """The torch dtype with this name. Raises TypeError if there is none."""
    native = vars(torch).get(dtype.name)
    if not isinstance(native, torch.dtype):
        raise TypeError(f"torch has no {dtype}")
    return native
