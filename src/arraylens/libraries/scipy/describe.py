"""SciPy's sparse arrays and matrices."""

import math
from typing import Any

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.libraries.common.adapter import Adapter, no_allocations
from arraylens.libraries.common.introspect import instance_dict, type_name
from arraylens.libraries.common.sparse import FORMATS, shape_of, sparse_adapter
from arraylens.libraries.numpy.dtypes import from_native


def dok_entries(stored: dict[str, Any]) -> Any:
    """The dict of entries, among the attributes of a DOK array."""
    return stored["_dict"]


def _builder(layout: str) -> Adapter:
    """The adapter for a format whose entries are Python objects, so that its memory is unknown."""

    def describe(value: object, thorough: bool) -> Descriptor:
        stored, shape = instance_dict(value), shape_of(value)
        native = stored["dtype"]
        count = None
        if layout == "dok":
            count = len(dok_entries(stored))
        elif thorough:
            count = sum(map(len, stored["rows"]))
        return Descriptor(
            "array",
            type_name(value),
            "scipy",
            from_native(native),
            shape,
            "cpu",
            math.prod(shape) * native.itemsize,
            flags=(f"sparse {layout}",),
            facts=() if count is None else (Fact("stored entries", f"{count:,}"),),
        )

    return Adapter("scipy", describe, allocations=no_allocations)


_BY_FORMAT = {
    **{layout: sparse_adapter("scipy", layout) for layout in FORMATS},
    **{layout: _builder(layout) for layout in ("lil", "dok")},
}

# Each format's array and matrix classes share a base, which stands before dict in dok's bases.
ADAPTERS: dict[type | str, Adapter] = {
    f"scipy.sparse._{layout}:_{layout}_base": adapter for layout, adapter in _BY_FORMAT.items()
}
