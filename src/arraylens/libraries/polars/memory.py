"""The buffers under each column. polars copies one that is shared before it writes to it."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from arraylens.core.allocation import AllocationView
from arraylens.core.path import Step
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.polars.internals import native_frame, wrap_frame
from arraylens.libraries.registry import adapter_for


def buffer_views(value: Any) -> Iterator[AllocationView]:
    """A view for each buffer. A slice does not tell how large the allocation under it is."""
    allocations = adapter_for(type(value)).allocations
    for step, part in _columns(value) if is_a(value, pl.DataFrame) else [(None, value)]:
        for allocation in allocations(part) if allocations else ():
            yield AllocationView(allocation, None, step, "polars", (id(value), step), whole=False)


def _columns(frame: object) -> list[tuple[Step | None, object]]:
    """Each column as a frame, since as a series a repeated value would be written out."""
    native = native_frame(frame)
    return [(Step("item", name), wrap_frame(native.select([name]))) for name in native.columns()]
