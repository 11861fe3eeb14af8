"""The buffers under each column. polars copies one that is shared before it writes to it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from arraylens.libraries.introspect import instance_dict, is_a
from arraylens.libraries.registry import adapter_for
from arraylens.model.extent import Piece
from arraylens.model.path import Step


def pieces(value: Any) -> Iterator[Piece]:
    """A piece for each buffer. A slice does not tell how large the allocation under it is."""
    extents = adapter_for(type(value)).extents
    for step, part in _columns(value) if is_a(value, pl.DataFrame) else [(None, value)]:
        for extent in extents(part) if extents else ():
            yield Piece(extent, None, step, "polars", (id(value), step), whole=False)


def _columns(frame: object) -> list[tuple[Step | None, object]]:
    """Each column as a frame, since as a series a repeated value would be written out."""
    native = instance_dict(frame)["_df"]
    return [
        (Step("item", name), pl.DataFrame._from_pydf(native.select([name])))
        for name in native.columns()
    ]
