"""The adapters for torch's types."""

import torch

from arraylens.libraries.adapter import Adapter
from arraylens.libraries.torch.dtypes import from_native
from arraylens.libraries.torch.models import MODEL, OPTIMIZER
from arraylens.libraries.torch.tensors import LAZY_TENSOR, TENSOR
from arraylens.model.descriptor import Descriptor


def _describe_dtype(dtype: torch.dtype, thorough: bool) -> Descriptor:
    return Descriptor("dtype", "dtype", "torch", from_native(dtype), ())


def _describe_device(device: torch.device, thorough: bool) -> Descriptor:
    return Descriptor("object", "device", "torch")


ADAPTERS: dict[type | str, Adapter] = {
    torch.Tensor: TENSOR,
    "torch.nn.parameter:UninitializedTensorMixin": LAZY_TENSOR,
    torch.nn.Module: MODEL,
    torch.optim.Optimizer: OPTIMIZER,
    torch.dtype: Adapter("torch", _describe_dtype, id),
    torch.device: Adapter("torch", _describe_device, str, preview=str),
}
