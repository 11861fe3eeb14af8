"""Where the elements of an Arrow array lie."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from arraylens.core.allocation import AllocationView
from arraylens.core.overlap import Region
from arraylens.libraries.common.buffer_views import described_views
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.pyarrow.describe import allocations_of
from arraylens.libraries.registry import adapter_for


def buffer_views(value: Any) -> Iterator[AllocationView]:
    """A view for each buffer of each chunk. Only fixed-width values have a region."""
    if not is_a(value, (pa.Array, pa.ChunkedArray)):
        yield from described_views(value, adapter_for(type(value)))
        return
    for chunk in value.chunks if is_a(value, pa.ChunkedArray) else [value]:
        allocations = allocations_of(chunk)
        fixed = pa.types.is_primitive(chunk.type) and chunk.type not in (pa.bool_(), pa.null())
        if fixed and (data := chunk.buffers()[1]) is not None:
            width = chunk.type.byte_width
            start = data.address + chunk.offset * width
            yield AllocationView(allocations.pop(), Region(start, (len(chunk),), (width,), width))
        yield from map(AllocationView, allocations)
