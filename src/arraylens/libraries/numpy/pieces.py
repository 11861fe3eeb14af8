"""Where an array's elements lie."""

from collections.abc import Iterable

import numpy as np

from arraylens.libraries.common.pieces import described_pieces
from arraylens.libraries.numpy.describe import Array, address_of, allocation, plain
from arraylens.libraries.registry import adapter_for
from arraylens.model.extent import Piece
from arraylens.model.overlap import Region


def piece_of(value: Array) -> Piece:
    """The piece that is an array's own data."""
    array, (extent, whole) = plain(value), allocation(value)
    region = Region(address_of(array), array.shape, array.strides, array.itemsize)
    return Piece(extent, region, whole=whole)


def pieces(array: Array) -> Iterable[Piece]:
    """One piece, unless a subclass has more, such as a mask."""
    if type(array) is np.ndarray:
        return [piece_of(array)]
    return described_pieces(array, adapter_for(type(array)))
