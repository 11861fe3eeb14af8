"""For the memory map: where an array's elements lie, and what else it keeps alive."""

from collections.abc import Iterable, Iterator

import numpy as np

from arraylens.core.allocation import AllocationView, Referent, ReferentTable
from arraylens.core.overlap import Region
from arraylens.libraries.common.buffer_views import described_views
from arraylens.libraries.common.introspect import instance_dict, package_of
from arraylens.libraries.numpy.describe import Array, address_of, allocation_of, plain
from arraylens.libraries.registry import adapter_for


def view_of(value: Array) -> AllocationView:
    """The view that is an array's own data."""
    array, (allocation, whole) = plain(value), allocation_of(value)
    region = Region(address_of(array), array.shape, array.strides, array.itemsize)
    return AllocationView(allocation, region, whole=whole)


def buffer_views(array: Array) -> Iterable[AllocationView]:
    """One view, unless a subclass has more, such as a mask."""
    if type(array) is np.ndarray:
        return [view_of(array)]
    return described_views(array, adapter_for(type(array)))


PROBES = 64
"""The evenly spaced elements that decide whether an object array holds more than scalars."""


def element_referents(value: Array) -> Iterator[Referent]:
    """The elements of an object array, unless they look like scalars."""
    array = plain(value)
    if array.dtype.kind == "O":
        probes = array.flat[:: max(array.size // PROBES, 1)]
        if not all(item is None or adapter_for(type(item)).preview for item in probes):
            yield None, array.tolist()


def _referents(value: Array) -> Iterator[Referent]:
    yield from element_referents(value)
    # What NumPy's own subclasses keep, such as a mask, is among their allocations.
    if type(value) is not np.ndarray and package_of(type(value)) != "numpy":
        yield None, instance_dict(value)


REFERENTS: ReferentTable = {np.ndarray: _referents}
