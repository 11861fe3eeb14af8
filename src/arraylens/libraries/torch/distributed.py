"""DTensors, from the shard and the plan that this process holds. No other rank is asked."""

from typing import Any

from arraylens.core.allocation import Allocation
from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.text import bytes_text, clip, tuple_text
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.torch.internals import LOCAL_SHARD, SHARDING_SPEC, Base, no_torch_function
from arraylens.libraries.torch.tensors import TENSOR, missing_storage, tensor_allocations

_stored = object.__getattribute__


def _local(tensor: object) -> Any:
    """This rank's shard. One that a collective is still filling is read without waiting for it."""
    shard = _stored(tensor, LOCAL_SHARD)
    return _stored(shard, "elem") if type_name(shard) == "AsyncCollectiveTensor" else shard


def _gradient(tensor: object) -> Any:
    assert TENSOR.tree
    return next((grad for _, grad in TENSOR.tree.children(tensor, 0, 1)), None)


def _describe(tensor: object, thorough: bool) -> Descriptor:
    spec, local = _stored(tensor, SHARDING_SPEC), TENSOR.describe(_local(tensor), False)
    with no_torch_function():
        shape, count = tuple(Base.size(tensor)), Base.numel(tensor)
        requires_grad = Base.requires_grad.__get__(tensor)
    mesh, placements = spec.mesh, spec.placements
    axes = zip(mesh.mesh_dim_names or range(mesh.ndim), mesh.shape, strict=True)
    mesh_text = ", ".join(f"{n}={size}" if type(n) is str else str(size) for n, size in axes)
    flags = {
        "partial" if p.is_partial() else "sharded" for p in placements if not p.is_replicate()
    } or {"replicated"}
    placement = f"{', '.join(map(repr, placements))} over a mesh of {mesh_text}"
    assert local.dtype
    return Descriptor(
        "array",
        type_name(tensor),
        "torch",
        local.dtype,
        shape,
        local.device,
        count * (local.dtype.itemsize or 0),
        local.held_bytes,
        requires_grad=requires_grad,
        flags=(*sorted(flags), *local.flags),
        facts=(
            Fact("placement", clip(placement, 200)),
            Fact("local shape", tuple_text(local.shape or ())),
            Fact("local", bytes_text(local.nbytes or 0)),
        ),
    )


def _allocations(tensor: object) -> list[Allocation]:
    allocations = tensor_allocations(_local(tensor))
    if (grad := _gradient(tensor)) is not None:
        allocations += (allocation._replace(role="gradient") for allocation in _allocations(grad))
    return allocations


def _fingerprint(tensor: object) -> object:
    return _describe(tensor, False), _allocations(tensor), TENSOR.fingerprint_of(_local(tensor))


DTENSOR = Adapter(
    "torch", _describe, _fingerprint, _allocations, tree=TENSOR.tree, missing_bytes=missing_storage
)
