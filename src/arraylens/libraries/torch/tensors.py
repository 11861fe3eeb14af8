"""Tensors of every layout, read through the base class so that no subclass or mode runs."""

import contextlib
import math
import operator
from collections.abc import Iterator
from typing import Any

import torch

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import Descriptor, Shape
from arraylens.core.document import Fact
from arraylens.core.pages import unreadable_reason
from arraylens.core.path import Step
from arraylens.core.strides import order_of, span
from arraylens.core.text import bytes_text
from arraylens.libraries.common.adapter import Adapter, listed_tree, no_allocations
from arraylens.libraries.common.introspect import instance_dict, is_a, type_name
from arraylens.libraries.common.presence import missing_bytes_in
from arraylens.libraries.torch.dtypes import from_native
from arraylens.libraries.torch.internals import (
    VERSION,
    Base,
    coo_indices,
    coo_values,
    has_storage,
    no_dispatch,
    no_torch_function,
    storage_address,
    storage_id,
    stored_entries,
    version_of,
)

_dtype, _device, _layout, _requires_grad, _grad, _grad_fn, _is_leaf, _retains_grad = (
    vars(Base)[name].__get__
    for name in (
        *("dtype", "device", "layout", "requires_grad"),
        *("grad", "grad_fn", "is_leaf", "retains_grad"),
    )
)
_is_nested, _is_quantized = Base.is_nested.__get__, Base.is_quantized.__get__

_ROWS = (Base.crow_indices, Base.col_indices, Base.values)
_COLUMNS = (Base.ccol_indices, Base.row_indices, Base.values)
_SPARSE_PARTS = {
    torch.sparse_coo: (coo_indices, coo_values),
    torch.sparse_csr: _ROWS,
    torch.sparse_bsr: _ROWS,
    torch.sparse_csc: _COLUMNS,
    torch.sparse_bsc: _COLUMNS,
}
_summary = operator.attrgetter("nbytes", "dtype", "requires_grad", VERSION)
_PLAIN = (torch.Tensor, torch.nn.Parameter)
_PER_BYTE = {torch.quint4x2: 2, torch.quint2x4: 4}

ADVICE = {"compact": "{}.clone()", "contiguous": "{}.contiguous()"}


@contextlib.contextmanager
def for_real() -> Iterator[None]:
    """A context in which torch computes, unseen by any mode, subclass or trace."""
    with no_torch_function(), no_dispatch():
        yield


def describe_tensor(tensor: torch.Tensor, thorough: bool = False) -> Descriptor:
    """A tensor's descriptor. It launches no work and never waits for a device."""
    with no_torch_function():
        if _layout(tensor) is not torch.strided or _is_nested(tensor):
            return _describe_unstrided(tensor)
        native, device = _dtype(tensor), _device(tensor)
        itemsize = native.itemsize
        shape: Any = tuple(Base.size(tensor))
        strides: Any = tuple([stride * itemsize for stride in Base.stride(tensor)])
        nbytes, offset = math.prod(shape) * itemsize, Base.storage_offset(tensor) * itemsize
        if type(nbytes) is not int or type(sum(strides) + offset) is not int:
            shape, strides, nbytes, offset = _lengths(shape), None, None, None
        if type(tensor) in _PLAIN and device.type != "meta" and has_storage(tensor):
            held: int | None = Base.untyped_storage(tensor).nbytes()
        else:
            held = None if nbytes is None else _held(tensor)
        return Descriptor(
            "array",
            type_name(tensor),
            "torch",
            from_native(native),
            shape,
            str(device),
            nbytes,
            held,
            strides,
            offset,
            None if strides is None else order_of(shape, strides, itemsize, "channels_last"),
            True,
            _requires_grad(tensor),
            _flags(tensor),
            _facts(tensor),
        )


def tensor_fingerprint(tensor: torch.Tensor) -> object:
    """Everything in a tensor's descriptor that can change, and its count of writes."""
    with no_torch_function():
        try:
            if type(tensor) in _PLAIN:
                grad = _gradient(tensor)
                return (
                    storage_address(tensor),
                    tensor.shape,
                    tensor.stride(),
                    tensor.dtype,
                    tensor.storage_offset(),
                    tensor.untyped_storage().nbytes(),
                    tensor.requires_grad,
                    tensor.grad_fn is None,
                    version_of(tensor),
                    tensor.is_conj(),
                    tensor.is_neg(),
                    None if grad is None else storage_address(grad),
                )
        except RuntimeError:
            pass  # it has no storage, no strides or no version
        version = None if Base.is_inference(tensor) else version_of(tensor)
        return describe_tensor(tensor), tensor_allocations(tensor), version


def tensors_fingerprint(tensors: list[torch.Tensor]) -> object:
    """A model's worth of fingerprints, with each loop in C."""
    with no_torch_function(), contextlib.suppress(RuntimeError):
        if type(tensors[0]) in _PLAIN and all(map(_is_leaf, tensors)):
            grads = [storage_address(grad) for grad in map(_grad, tensors) if grad is not None]
            return list(map(storage_address, tensors)), list(map(_summary, tensors)), grads
    return list(map(tensor_fingerprint, tensors))


def tensor_allocations(tensor: torch.Tensor) -> list[Allocation]:
    """The storages of a tensor and of its gradient."""
    with no_torch_function():
        grad = _gradient(tensor)
        gradients = [] if grad is None else _storages(grad)
        return _storages(tensor) + [
            allocation._replace(role="gradient") for allocation in gradients
        ]


def _gradient(tensor: torch.Tensor) -> torch.Tensor | None:
    try:
        # Reading .grad anywhere else warns.
        return _grad(tensor) if _is_leaf(tensor) or _retains_grad(tensor) else None
    except RuntimeError:  # as in node_of; such a view is no leaf
        return None


def node_of(tensor: torch.Tensor) -> Any:
    """The tensor's grad_fn. Call it under `no_torch_function`."""
    try:
        return _grad_fn(tensor)
    except RuntimeError:  # one of several views, such as chunks, of a base since written to
        return None


def _storages(tensor: torch.Tensor) -> list[Allocation]:
    if readers := _SPARSE_PARTS.get(_layout(tensor)):
        with no_dispatch(), torch.no_grad():
            return [allocation for read in readers for allocation in _storages(read(tensor))]
    device = _device(tensor)
    if device.type == "meta" or not has_storage(tensor):
        return []
    storage = Base.untyped_storage(tensor)
    if type(nbytes := storage.nbytes()) is not int or not nbytes:
        return []
    if storage.device.type == "meta":
        # A fake tensor has no address, so its storage's identity gives it a range of its own.
        return [Allocation(str(device), storage_id(storage) << 64, nbytes)]
    if address := _address(tensor):
        mapped = device.type == "cpu" and storage.filename is not None
        return [Allocation(str(device), address, nbytes, "file" if mapped else "data")]
    return [allocation for part in _wrapped(tensor) for allocation in _storages(part)]


def _address(tensor: torch.Tensor) -> int:
    """The address of a tensor's storage, or 0 if it has no memory of its own."""
    try:
        return int(storage_address(tensor))
    except RuntimeError:
        return 0


def _wrapped(tensor: torch.Tensor) -> list[torch.Tensor]:
    """The tensors in which a wrapper, such as a jagged tensor or a DTensor, keeps its data."""
    return [part for part in instance_dict(tensor).values() if is_a(part, torch.Tensor)]


def missing_storage(tensor: torch.Tensor) -> str | None:
    """Why reading a tensor could end the process, as the rest of a sentence about it, or None.

    Its storage may have been freed or shrunk, on any device, or be a file that is now shorter.
    No element is read, and no subclass or mode runs.
    """
    if _owns_its_bytes(tensor):
        return None
    with for_real(), torch.no_grad():
        if readers := _SPARSE_PARTS.get(_layout(tensor)):
            return missing_bytes_in(read(tensor) for read in readers)
        if not has_storage(tensor):
            return None
        storage = Base.untyped_storage(tensor)
        if storage.device.type == "meta":
            return None
        if type(tensor) not in _PLAIN and not _address(tensor) and (inner := _wrapped(tensor)):
            return missing_bytes_in(inner)
        if not Base.numel(tensor):
            return None
        needed, held = _bytes_needed(tensor), storage.nbytes()
        if not held:
            return "has had its storage freed"
        if held < needed:
            return f"needs {needed:,} bytes of storage, which has been shrunk to {held:,}"
        address = _address(tensor)
        return unreadable_reason(
            [Allocation(str(storage.device), address, needed)] if address else []
        )


def _owns_its_bytes(tensor: torch.Tensor) -> bool:
    """Whether a plain tensor lies within memory from torch's own allocator, which is no file."""
    with no_torch_function():
        if type(tensor) not in _PLAIN or not has_storage(tensor) or _is_nested(tensor):
            return False
        storage = tensor.untyped_storage()
        if not storage.resizable() or _is_quantized(tensor):
            return False
        is_whole = tensor.is_contiguous() and not tensor.storage_offset()
        return storage.nbytes() >= (tensor.nbytes if is_whole else _bytes_needed(tensor))


def _bytes_needed(tensor: torch.Tensor) -> int:
    """The bytes from the start of a tensor's storage to the end of its last element."""
    native: torch.dtype = _dtype(tensor)
    if _is_nested(tensor):
        count: int = Base.numel(tensor)
    else:
        count = Base.storage_offset(tensor) + span(Base.size(tensor), Base.stride(tensor), 1)[1]
    return -(-count * native.itemsize // _PER_BYTE.get(native, 1))


def _held(tensor: torch.Tensor) -> int | None:
    allocations = _storages(tensor)
    empty = _device(tensor).type == "meta" or not Base.numel(tensor)
    return held_bytes(allocations) if allocations or empty else None


def _lengths(size: Any) -> Shape:
    return tuple(length if type(length) is int else str(length) for length in size)


def _describe_unstrided(tensor: torch.Tensor) -> Descriptor:
    layout, native = _layout(tensor), _dtype(tensor)
    flag = str(layout).removeprefix("torch.").replace("_", " ").strip()
    facts: tuple[Fact, ...] = ()
    if _is_nested(tensor):
        flag, shape = ("nested" if layout is torch.strided else flag), None
        facts = (Fact("components", f"{Base.size(tensor, 0):,}"),)
    else:
        shape = _lengths(Base.size(tensor))
        if layout in _SPARSE_PARTS:
            with no_dispatch():
                facts = (Fact("stored entries", f"{stored_entries(tensor):,}"),)
    return Descriptor(
        "array",
        type_name(tensor),
        "torch",
        from_native(native),
        shape,
        str(_device(tensor)),
        Base.numel(tensor) * native.itemsize,
        _held(tensor),
        requires_grad=_requires_grad(tensor),
        flags=(flag, *_flags(tensor)),
        facts=facts + _facts(tensor),
    )


def _flags(tensor: torch.Tensor) -> tuple[str, ...]:
    flags: tuple[str, ...] = ()
    if Base.is_conj(tensor):
        flags += ("conj",)
    if Base.is_neg(tensor):
        flags += ("neg",)
    if Base.is_inference(tensor):
        flags += ("inference",)
    if type(tensor) not in _PLAIN:
        if "fake_mode" in instance_dict(tensor):
            flags += ("fake",)
    # Pinning starts CUDA, so before then nothing is pinned, and asking might start it.
    elif torch.cuda.is_initialized() and tensor.is_cpu and _layout(tensor) is torch.strided:
        with no_dispatch():
            flags += ("pinned",) if tensor.is_pinned() else ()
    return flags


def _facts(tensor: torch.Tensor) -> tuple[Fact, ...]:
    facts: tuple[Fact, ...] = ()
    if (node := node_of(tensor)) is not None:
        facts += (Fact("grad_fn", type_name(node)),)
    if (grad := _gradient(tensor)) is not None:
        size = bytes_text(held_bytes(_storages(grad)))
        facts += (Fact("gradient", f"{from_native(_dtype(grad))}, {size}"),)
    if _is_quantized(tensor):
        with contextlib.suppress(RuntimeError):  # one made by torch.empty has no scheme
            facts += (Fact("quantization", str(Base.qscheme(tensor)).removeprefix("torch.")),)
    return facts


def _children(tensor: torch.Tensor) -> list[tuple[Step, object]]:
    with no_torch_function():
        grad = _gradient(tensor)
    return [] if grad is None else [(Step("attribute", "grad"), grad)]


def _describe_lazy(tensor: torch.Tensor, thorough: bool) -> Descriptor:
    with no_torch_function():
        dtype, device = from_native(_dtype(tensor)), str(_device(tensor))
    return Descriptor(
        "array", type_name(tensor), "torch", dtype, None, device, None, 0, flags=("uninitialized",)
    )


TENSOR = Adapter(
    "torch",
    describe_tensor,
    tensor_fingerprint,
    tensor_allocations,
    tree=listed_tree(_children),
    advice=ADVICE,
    fingerprint_many=tensors_fingerprint,
    missing_bytes=missing_storage,
)
LAZY_TENSOR = Adapter("torch", _describe_lazy, allocations=no_allocations)
