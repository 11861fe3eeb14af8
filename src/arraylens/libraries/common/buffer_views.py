"""Where in its allocations a value's elements lie."""

import sys
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from arraylens.core.extent import Piece
from arraylens.core.overlap import Region
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.registry import adapter_for, library


def pieces_of(value: object, adapter: Adapter) -> Iterable[Piece]:
    """A value's pieces. Its gradient is a value of its own."""
    own = library(adapter.library).buffer_views if adapter.extents else None
    return own(value) if own else described_pieces(value, adapter)


def described_pieces(value: object, adapter: Adapter) -> Iterator[Piece]:
    """The pieces that follow from a value's descriptor and extents."""
    if not adapter.extents:
        return
    found = adapter.describe(value, False)
    extents = [extent for extent in adapter.extents(value) if extent.role != "gradient"]
    itemsize, shape = found.dtype and found.dtype.itemsize, found.lengths
    if found.kind == "frame" and adapter.tree:
        columns = [
            replace(piece, step=step)
            for step, column in adapter.tree.children(value, 0, sys.maxsize)
            for piece in pieces_of(column, adapter_for(type(column)))
        ]
        yield from columns
        covered = {piece.extent for piece in columns}
        extents = [extent for extent in extents if extent not in covered]
    elif extents and itemsize and None not in (shape, found.strides, found.offset):
        own = extents.pop(0)  # a mask or coordinates come after it
        address = own.address + (found.offset or 0)
        yield Piece(own, Region(address, shape or (), found.strides or (), itemsize))
    yield from (Piece(extent, whole=found.held_bytes is not None) for extent in extents)
