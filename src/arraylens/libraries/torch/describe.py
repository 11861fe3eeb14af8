"""The adapters for torch's types."""

import dataclasses

import torch

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import BOOL, FLOAT64, INT64, DType
from arraylens.core.text import clip, tuple_text
from arraylens.libraries.builtins import containers
from arraylens.libraries.common.adapter import Adapter, dtype_adapter
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.torch.distributed import DTENSOR
from arraylens.libraries.torch.dtypes import from_native
from arraylens.libraries.torch.models import MODEL, OPTIMIZER
from arraylens.libraries.torch.tensors import LAZY_TENSOR, TENSOR


def _describe_device(device: torch.device, thorough: bool) -> Descriptor:
    return Descriptor("object", "device", "torch")


def _symbol(dtype: DType) -> Adapter:
    """A length or a test of a traced program. Taking its value would add a guard, but not `str`."""

    def describe(symbol: object, thorough: bool) -> Descriptor:
        return Descriptor("symbol", type_name(symbol), "torch", dtype, ())

    return Adapter("torch", describe, str, preview=lambda symbol: clip(str(symbol)))


def _size_text(size: torch.Size) -> str:
    return clip(tuple_text(size))


ADAPTERS: dict[type | str, Adapter] = {
    torch.Tensor: TENSOR,
    "torch.nn.parameter:UninitializedTensorMixin": LAZY_TENSOR,
    "torch.distributed.tensor:DTensor": DTENSOR,
    torch.nn.Module: MODEL,
    torch.optim.Optimizer: OPTIMIZER,
    "torch.utils.data:TensorDataset": containers.record_from("torch"),
    torch.Size: dataclasses.replace(containers.ADAPTERS[tuple], preview=_size_text),
    torch.SymInt: _symbol(INT64),
    torch.SymFloat: _symbol(FLOAT64),
    torch.SymBool: _symbol(BOOL),
    torch.dtype: dtype_adapter("torch", from_native, "dtype"),
    torch.device: Adapter("torch", _describe_device, str, preview=str),
}
