"""Where a tensor's elements lie."""

from typing import Any

import torch

from arraylens.libraries.torch.tensors import Base, tensor_extents, unobserved
from arraylens.model.extent import Piece
from arraylens.model.overlap import Region

_is_lazy_clone: Any = vars(torch._C)["_is_cow_tensor"]
_dtype = Base.dtype.__get__


def pieces(tensor: Any) -> list[Piece]:
    """One piece for a strided tensor; for any other, one for each of its storages."""
    extents = [extent for extent in tensor_extents(tensor) if extent.role != "gradient"]
    with unobserved():
        strided = Base.layout.__get__(tensor) is torch.strided and not Base.is_nested.__get__(
            tensor
        )
        if len(extents) != 1 or not strided:
            return [Piece(extent) for extent in extents]
        itemsize = _dtype(tensor).itemsize
        region = Region(
            extents[0].address + Base.storage_offset(tensor) * itemsize,
            tuple(Base.size(tensor)),
            tuple([stride * itemsize for stride in Base.stride(tensor)]),
            itemsize,
        )
        storage = Base.untyped_storage(tensor)
        if _is_lazy_clone(tensor):
            return [Piece(extents[0], region, None, "torch", storage._cdata)]
    # A storage over another library's memory cannot be resized.
    return [Piece(extents[0], region, whole=storage.resizable())]
