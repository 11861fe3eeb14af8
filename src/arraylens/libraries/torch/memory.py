"""For the memory map: where a tensor lies, what its graph keeps alive, and CUDA's allocator."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch

from arraylens.core.allocation import GRAPH, AllocationView, Pool, Referent, ReferentTable
from arraylens.core.overlap import Region
from arraylens.core.path import Step
from arraylens.libraries.common.introspect import class_dict, instance_dict, is_a
from arraylens.libraries.registry import adapter_for
from arraylens.libraries.torch.internals import (
    SAVED_PREFIX,
    Base,
    CustomNode,
    base_of,
    builtin_nodes,
    hooks_of,
    is_copy_on_write,
    no_torch_function,
    storage_id,
)
from arraylens.libraries.torch.tensors import node_of, tensor_allocations

_dtype, _layout, _is_nested = Base.dtype.__get__, Base.layout.__get__, Base.is_nested.__get__


def buffer_views(tensor: Any) -> list[AllocationView]:
    """One view for a strided tensor; for any other, one for each of its storages."""
    allocations = [
        allocation for allocation in tensor_allocations(tensor) if allocation.role != "gradient"
    ]
    with no_torch_function():
        if len(allocations) != 1 or _layout(tensor) is not torch.strided or _is_nested(tensor):
            return [AllocationView(allocation) for allocation in allocations]
        itemsize = _dtype(tensor).itemsize
        region = Region(
            allocations[0].address + Base.storage_offset(tensor) * itemsize,
            tuple(Base.size(tensor)),
            tuple([stride * itemsize for stride in Base.stride(tensor)]),
            itemsize,
        )
        storage = Base.untyped_storage(tensor)
        if _is_lazy_clone(tensor):
            return [AllocationView(allocations[0], region, None, "torch", storage_id(storage))]
    # A storage over another library's memory cannot be resized.
    return [AllocationView(allocations[0], region, whole=storage.resizable())]


def _is_lazy_clone(tensor: torch.Tensor) -> bool:
    try:
        return bool(is_copy_on_write(tensor))
    except RuntimeError:  # from torch 2.14, for a subclass that dispatches in Python
        return False


_BOOKKEEPING = frozenset(vars(torch.nn.Module()))
_NODES = (*vars(builtin_nodes).values(), CustomNode)


def _tensor_referents(tensor: torch.Tensor) -> list[Referent]:
    with no_torch_function():
        node, base, hooks = node_of(tensor), base_of(tensor), hooks_of(tensor)
    found = _members(tensor)
    if hooks is not None:
        found.append((None, hooks))
    if node is not None:
        found.append((GRAPH, node))
    elif base is not None:  # a view keeps its base alive, and so the base's gradient
        found.append((None, base))
    return found


def _members(value: object) -> list[Referent]:
    tree = adapter_for(type(value)).tree
    found: list[Referent] = list(tree.children(value, 0, 2**62)) if tree else []
    attributes = instance_dict(value).copy().items()
    return found + [(Step("attribute", k), v) for k, v in attributes if k not in _BOOKKEEPING]


def _node_referents(cls: type, node: object) -> Iterator[Referent]:
    slots = class_dict(cls)
    yield from ((None, earlier) for earlier, _ in slots["next_functions"].__get__(node))
    if "variable" in slots:  # the leaf into which a gradient accumulates
        yield None, slots["variable"].__get__(node)
    for read in _saved_readers(cls):
        try:
            saved = read(node)
        except RuntimeError:  # backward() has freed it
            continue
        # `data` is what was packed. Unpacking would run hooks, and recompute a checkpoint.
        yield from (
            (None, one.data) for one in (saved if type(saved) is tuple else (saved,)) if one
        )


@functools.cache
def _saved_readers(cls: type) -> list[Callable[[object], Any]]:
    return [slot.__get__ for name, slot in class_dict(cls).items() if name.startswith(SAVED_PREFIX)]


REFERENTS: ReferentTable = {
    torch.Tensor: _tensor_referents,
    torch.nn.Module: _members,
    **{cls: functools.partial(_node_referents, cls) for cls in _NODES if type(cls) is type},
}


def detach(value: Any) -> str | None:
    """The code that keeps a tensor's values without its graph; None if it has no graph."""
    with no_torch_function():
        has_graph = is_a(value, torch.Tensor) and node_of(value) is not None
    return "{}.detach()" if has_graph else None


_TRIM = "import torch\ntorch.cuda.empty_cache()"


def pools() -> Iterator[Pool]:
    """A pool for each device on which memory is reserved. There is none before CUDA has started."""
    for index in range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0):
        stats = torch.cuda.memory_stats_as_nested_dict(index)
        allocated, reserved = (
            stats[name]["all"]["current"] for name in ("allocated_bytes", "reserved_bytes")
        )
        if reserved:
            # mem_get_info() would create a context on the device.
            total = torch.cuda.get_device_properties(index).total_memory
            yield Pool(f"cuda:{index}", allocated, reserved, total, _TRIM)
