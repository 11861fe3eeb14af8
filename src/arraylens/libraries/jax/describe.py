"""JAX's arrays, whole, sharded, deleted or abstract. Nothing here waits for a device."""

import math
from typing import Any

import jax
from msgspec.structs import replace

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.text import bytes_text, clip, count_text, tuple_text
from arraylens.libraries.common.adapter import Adapter, dtype_adapter, identity, no_allocations
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.jax.dtypes import from_native
from arraylens.libraries.jax.internals import (
    ARRAY_CLASS,
    KEY_ARRAY_CLASSES,
    KEY_DTYPE_CLASS,
    key_bits,
    local_shards,
)


def device_name(device: Any) -> str:
    """A device as every library's descriptors name it."""
    if device.platform == "gpu":
        return f"{str(device).partition(':')[0]}:{device.local_hardware_id}"  # cuda or rocm
    return "cpu" if device.platform == "cpu" else f"{device.platform}:{device.id}"


def _place(sharding: Any, device: Any) -> str:
    return "cpu" if "host" in (sharding.memory_kind or "") else device_name(device)


def _allocations(array: Any) -> list[Allocation]:
    """The shards that this process holds."""
    if array.is_deleted():
        return []
    # Asking for the address of a result that is still being computed may wait for it. Until it
    # is ready, the array's identity gives each shard a range of its own.
    ready = array.is_ready()
    return [
        Allocation(
            _place(array.sharding, next(iter(shard.sharding.device_set))),
            shard.unsafe_buffer_pointer() if ready else (id(array) << 96) + (index << 64),
            shard.on_device_size_in_bytes(),
        )
        for index, shard in enumerate(local_shards(array))
    ]


def _describe_abstract(value: object, aval: Any, *flags: str) -> Descriptor:
    """The descriptor of an abstract value, which has only a shape and a dtype."""
    dtype = from_native(aval.dtype)
    shape = tuple(length if type(length) is int else str(length) for length in aval.shape)
    flags += ("weak",) if aval.weak_type else ()
    descriptor = Descriptor(
        "array", type_name(value), "jax", dtype, shape, held_bytes=0, flags=flags
    )
    if descriptor.lengths is None or dtype.itemsize is None:
        return descriptor
    return replace(descriptor, nbytes=math.prod(descriptor.lengths) * dtype.itemsize)


def _describe_array(array: Any, thorough: bool) -> Descriptor:
    descriptor = replace(_describe_abstract(array, array.aval), type_name="Array")
    if array.is_deleted():
        return replace(descriptor, flags=("deleted", *descriptor.flags))
    sharding, held = array.sharding, held_bytes(_allocations(array))
    places = {_place(sharding, device) for device in sharding.device_set}
    descriptor = replace(
        descriptor, device=places.pop() if len(places) == 1 else None, held_bytes=held
    )
    if len(sharding.device_set) == 1:
        return descriptor
    flag = "replicated" if sharding.is_fully_replicated else "sharded"
    facts = (
        Fact("placement", _placement(sharding)),
        Fact("local shape", tuple_text(sharding.shard_shape(array.shape))),
        Fact("local", f"{bytes_text(held)} in {count_text(len(local_shards(array)), 'shard')}"),
    )
    return replace(descriptor, flags=(flag, *descriptor.flags), facts=facts)


def _placement(sharding: Any) -> str:
    if not isinstance(sharding, jax.sharding.NamedSharding):
        return f"{type_name(sharding)} over {count_text(len(sharding.device_set), 'device')}"
    mesh = ", ".join(f"{name}={size}" for name, size in sharding.mesh.shape.items())
    return clip(f"P({', '.join(map(repr, sharding.spec))}) over a mesh of {mesh}", 200)


def _fingerprint(array: Any) -> object:
    # An array never changes, except that it can be deleted, as donating it does.
    return array.is_deleted(), identity(array)


def _describe_keys(keys: Any, thorough: bool) -> Descriptor:
    descriptor = _describe_array(key_bits(keys), thorough)
    return replace(descriptor, dtype=from_native(keys.dtype), shape=keys.shape)


def _abstract(flag: str) -> Adapter:
    def describe(value: Any, thorough: bool) -> Descriptor:
        return _describe_abstract(value, value.aval if flag == "traced" else value, flag)

    return Adapter("jax", describe, allocations=no_allocations)


ADAPTERS: dict[type | str, Adapter] = {
    ARRAY_CLASS: Adapter("jax", _describe_array, _fingerprint, _allocations),
    jax.core.Tracer: _abstract("traced"),
    jax.core.ShapedArray: _abstract("abstract"),
    KEY_DTYPE_CLASS: dtype_adapter("jax", from_native),
    jax.ShapeDtypeStruct: _abstract("abstract"),
    **dict.fromkeys(
        KEY_ARRAY_CLASSES,
        Adapter(
            "jax",
            _describe_keys,
            lambda keys: _fingerprint(key_bits(keys)),
            lambda keys: _allocations(key_bits(keys)),
        ),
    ),
}
