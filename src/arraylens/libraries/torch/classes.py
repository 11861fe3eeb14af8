"""The older tensor classes, such as `torch.FloatTensor`, each of which stands for a dtype."""

from typing import Any

import torch

from arraylens.libraries.torch.dtypes import from_native
from arraylens.model.dtype import DType


def dtype_of_class(cls: Any) -> DType | None:
    """The dtype that a class of torch stands for."""
    return from_native(cls.dtype) if type(cls) is type(torch.FloatTensor) else None
