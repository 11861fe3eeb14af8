"""`Tensor`, and the older classes such as `LongTensor`."""

from typing import Any

import torch

from arraylens.libraries.introspect import class_name
from arraylens.libraries.torch.classes import dtype_of_class
from arraylens.model.signature import Hint, narrowed

_TENSOR = Hint("array", "Tensor", torch.Tensor, "torch")


def read(origin: Any, *_: object) -> list[Hint] | None:
    """The hint for one of torch's tensor classes."""
    if origin is torch.Tensor or origin is torch.nn.Parameter:
        return [_TENSOR._replace(text=class_name(origin), cls=origin)]
    if origin is torch.FloatTensor:  # in annotations, as in transformers', it means any float
        return [narrowed(_TENSOR, "floating", ("float",), None)]
    dtype = dtype_of_class(origin)
    return [narrowed(_TENSOR, dtype.name, (dtype.name,), None)] if dtype else None
