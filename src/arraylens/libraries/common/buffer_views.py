"""Where in its allocations a value's elements lie."""

import sys
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from arraylens.core.allocation import AllocationView
from arraylens.core.overlap import Region
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.registry import adapter_for, library


def views_of(value: object, adapter: Adapter) -> Iterable[AllocationView]:
    """A value's views. Its gradient is a value of its own."""
    own = library(adapter.library).buffer_views if adapter.allocations else None
    return own(value) if own else described_views(value, adapter)


def described_views(value: object, adapter: Adapter) -> Iterator[AllocationView]:
    """The views that follow from a value's descriptor and allocations."""
    if not adapter.allocations:
        return
    descriptor = adapter.describe(value, False)
    allocations = [
        allocation for allocation in adapter.allocations(value) if allocation.role != "gradient"
    ]
    itemsize, shape = descriptor.dtype and descriptor.dtype.itemsize, descriptor.lengths
    if descriptor.kind == "frame" and adapter.tree:
        columns = [
            replace(view, step=step)
            for step, column in adapter.tree.children(value, 0, sys.maxsize)
            for view in views_of(column, adapter_for(type(column)))
        ]
        yield from columns
        covered = {view.allocation for view in columns}
        allocations = [allocation for allocation in allocations if allocation not in covered]
    elif allocations and itemsize and None not in (shape, descriptor.strides, descriptor.offset):
        own = allocations.pop(0)  # a mask or coordinates come after it
        address = own.address + (descriptor.offset or 0)
        yield AllocationView(own, Region(address, shape or (), descriptor.strides or (), itemsize))
    yield from (
        AllocationView(allocation, whole=descriptor.held_bytes is not None)
        for allocation in allocations
    )
