"""Reads tensors. `Tensor.numpy()` is never called, since it stops a storage from ever resizing."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import DType
from arraylens.libraries.common.entries import (
    Storage,
    compressed_storage,
    coordinate_storage,
    sparse_reader,
)
from arraylens.libraries.common.introspect import class_attribute
from arraylens.libraries.common.reading import (
    NARROW_DTYPES,
    Calculator,
    Reader,
    Values,
    Window,
    unreadable,
)
from arraylens.libraries.torch.internals import Base, coo_indices, coo_values
from arraylens.libraries.torch.tensors import for_real, tensor_allocations

# torch has uint16 and uint32, but few operations on them.
_NARROW = (*(name for name in NARROW_DTYPES if name not in ("uint16", "uint32")), "bfloat16")
_IN_NUMPY = (torch.float16, torch.float32, torch.float64, torch.complex64, torch.complex128)
_ON_DEVICE = {
    torch.bool: torch.uint8,
    torch.float16: torch.float32,
    torch.uint16: torch.int32,
    torch.uint32: torch.int64,
}
_QUANTIZED = {torch.qint8: torch.int8, torch.quint8: torch.uint8, torch.qint32: torch.int32}
_COMPRESSED = (torch.sparse_csr, torch.sparse_csc, torch.sparse_bsr, torch.sparse_bsc)
_NO_DISPATCH = class_attribute(torch.Tensor, "__torch_dispatch__")


def source(value: Any, descriptor: Descriptor) -> Reader | None:
    """The reader of a dense, sparse or quantized tensor."""
    if descriptor.kind != "array" or not descriptor.dtype:
        return None
    if descriptor.device == "meta" or not {"fake", "uninitialized"}.isdisjoint(descriptor.flags):
        raise unreadable(descriptor, "has a dtype but no values")
    if descriptor.lengths is None:
        raise unreadable(descriptor, "is ragged. Look at its parts, from .unbind()")
    if class_attribute(type(value), "__torch_dispatch__") is not _NO_DISPATCH:
        raise unreadable(descriptor, "gives its values only through its own code")
    with for_real():
        tensor = Base.detach(value)
        if tensor.dtype in _QUANTIZED:
            return _quantized(tensor, descriptor)
        if descriptor.dtype.kind in ("other", "quantized") or _is_packed(descriptor.dtype):
            raise unreadable(
                descriptor, f"has packed {descriptor.dtype} elements, which torch cannot read"
            )
        if tensor.layout is not torch.strided:
            return sparse_reader(descriptor, _storage(tensor, descriptor), _NARROW)
        if tensor.numel() and not tensor_allocations(value):
            raise unreadable(descriptor, "has no memory of its own to read")
        reader = Reader(
            descriptor.lengths,
            descriptor.dtype,
            lambda window: Values(_host(tensor, window)),
            tensor.stride(),
            narrow=_NARROW,
        )
        # Other devices may lack float64, and torch cannot order uint64.
        return (
            on_device(reader, tensor) if tensor.is_cuda and tensor.dtype != torch.uint64 else reader
        )


def _is_packed(dtype: DType) -> bool:
    return dtype.kind != "bool" and (dtype.bits or 0) < 8


def on_device(reader: Reader, tensor: torch.Tensor) -> Reader:
    """The reader with its statistics worked out by torch, on the tensor's device."""

    def skim(window: Window) -> Values:
        block = _resolved(tensor[window])
        return Values(block.to(_ON_DEVICE.get(block.dtype, block.dtype)))

    def put(array: Any) -> torch.Tensor:
        return torch.tensor(array, device=tensor.device)

    return replace(reader, skim=skim, calculator=Calculator(torch, put, for_real))


def _resolved(block: torch.Tensor) -> torch.Tensor:
    """The block with no pending conjugation or negation, in a dtype that NumPy has."""
    block = block.resolve_conj().resolve_neg()
    if block.dtype in _IN_NUMPY or not (block.is_floating_point() or block.is_complex()):
        return block
    return block.to(torch.complex64 if block.is_complex() else torch.float32)


def _host(tensor: torch.Tensor, window: Any = ...) -> Any:
    with for_real():
        return np.from_dlpack(_resolved(tensor[window]).cpu())


def _quantized(tensor: torch.Tensor, descriptor: Descriptor) -> Reader:
    """The numbers that the integers stand for. torch cannot slice a tensor with many scales."""
    assert descriptor.dtype
    integers = torch.empty(0, dtype=_QUANTIZED[tensor.dtype], device=tensor.device)
    integers.set_(tensor.untyped_storage(), tensor.storage_offset(), tensor.shape, tensor.stride())
    shape = [1] * tensor.ndim
    if tensor.qscheme() is torch.per_tensor_affine:
        parameters = [np.array(tensor.q_scale()), np.array(tensor.q_zero_point())]
    else:
        shape[tensor.q_per_channel_axis()] = -1
        parameters = [
            _host(tensor.q_per_channel_scales()),
            _host(tensor.q_per_channel_zero_points()),
        ]
    scale, zero = (np.broadcast_to(part.reshape(shape), tensor.shape) for part in parameters)

    def read(window: Window) -> Values:
        levels = (_host(integers, window) - zero[window]).astype(np.float32)
        return Values(np.asarray(levels * scale[window].astype(np.float32)))

    return Reader(tuple(tensor.shape), descriptor.dtype, read, narrow=())


def _storage(tensor: torch.Tensor, descriptor: Descriptor) -> Storage:
    def rounded(sums: Any) -> Any:
        with for_real():
            return _host(torch.from_numpy(sums).to(tensor.dtype))

    if tensor.layout is torch.sparse_coo and tensor.sparse_dim():
        storage = coordinate_storage(coo_indices(tensor).unbind(), coo_values(tensor), _host)
    elif tensor.layout in _COMPRESSED and tensor.ndim == 2:
        by_columns = tensor.layout in (torch.sparse_csc, torch.sparse_bsc)
        starts = tensor.ccol_indices() if by_columns else tensor.crow_indices()
        minor = tensor.row_indices() if by_columns else tensor.col_indices()
        storage = compressed_storage(starts, minor, tensor.values(), _host, by_columns)
    else:
        raise unreadable(descriptor, "has a layout that cannot be read in parts. Try .to_dense()")
    return storage._replace(rounded=rounded)
