"""Reads JAX's arrays shard by shard. Converting a whole one would leave a copy cached on it."""

import bisect
from typing import Any

import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.libraries.common.reading import (
    NARROW_DTYPES,
    Reader,
    Values,
    Window,
    shape_of,
    unreadable,
)
from arraylens.libraries.numpy.values import computable


def source(value: Any, descriptor: Descriptor) -> Reader | None:
    """The reader of an array whose shards are all in this process."""
    if descriptor.kind != "array" or not descriptor.dtype:
        return None
    if not {"deleted", "traced", "abstract"}.isdisjoint(descriptor.flags):
        raise unreadable(descriptor, f"has no values: it is {descriptor.flags[0]}")
    if not isinstance(value.dtype, np.dtype):
        raise unreadable(descriptor, "holds random keys. Look at jax.random.key_data of it")
    if not value.is_fully_addressable:
        raise unreadable(descriptor, "has shards in other processes")
    shards = [
        (shard.index, np.asarray(shard.data) if shard.device.platform == "cpu" else shard.data)
        for shard in value.addressable_shards
        if shard.replica_id == 0
    ]

    def read(window: Window) -> Values:
        if len(shards) == 1:
            return computable(np.asarray(shards[0][1][window]))
        whole = np.empty(shape_of(window), value.dtype)
        for index, data in shards:
            here, there = zip(*map(_overlap, window, index, value.shape), strict=True)
            if whole[here].size:
                whole[here] = np.asarray(data[there])
        return computable(whole)

    return Reader(value.shape, descriptor.dtype, read, narrow=(*NARROW_DTYPES, "bfloat16"))


def _overlap(wanted: slice, held: slice, length: int) -> tuple[slice, slice]:
    """The overlap of a window and a shard along one axis, as a slice of each."""
    places, (start, stop, _) = range(length)[wanted], held.indices(length)
    here = slice(bisect.bisect_left(places, start), bisect.bisect_left(places, stop))
    shared = places[here]
    return here, slice(shared.start - start, shared.stop - start, shared.step)
