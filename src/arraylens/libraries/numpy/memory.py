"""For the memory map: where an array's elements lie, and what else it keeps alive."""

from collections.abc import Iterable, Iterator

import numpy as np

from arraylens.core.extent import Link, Piece, Referents
from arraylens.core.overlap import Region
from arraylens.libraries.common.buffer_views import described_pieces
from arraylens.libraries.common.introspect import instance_dict, package_of
from arraylens.libraries.numpy.describe import Array, address_of, allocation, plain
from arraylens.libraries.registry import adapter_for


def piece_of(value: Array) -> Piece:
    """The piece that is an array's own data."""
    array, (extent, whole) = plain(value), allocation(value)
    region = Region(address_of(array), array.shape, array.strides, array.itemsize)
    return Piece(extent, region, whole=whole)


def buffer_views(array: Array) -> Iterable[Piece]:
    """One piece, unless a subclass has more, such as a mask."""
    if type(array) is np.ndarray:
        return [piece_of(array)]
    return described_pieces(array, adapter_for(type(array)))


PROBES = 64
"""The evenly spaced elements that decide whether an object array holds more than scalars."""


def element_links(value: Array) -> Iterator[Link]:
    """The elements of an object array, unless they look like scalars."""
    array = plain(value)
    if array.dtype.kind == "O":
        probes = array.flat[:: max(array.size // PROBES, 1)]
        if not all(item is None or adapter_for(type(item)).preview for item in probes):
            yield None, array.tolist()


def _referents(value: Array) -> Iterator[Link]:
    yield from element_links(value)
    # What NumPy's own subclasses keep, such as a mask, is among their extents.
    if type(value) is not np.ndarray and package_of(type(value)) != "numpy":
        yield None, instance_dict(value)


REFERENTS: Referents = {np.ndarray: _referents}
