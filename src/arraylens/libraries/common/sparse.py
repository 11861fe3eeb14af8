"""Sparse arrays in SciPy's formats, which CuPy follows: a shape, and a few dense arrays."""

import math
from typing import Any

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.path import Step
from arraylens.libraries.common.adapter import Adapter, listed_tree
from arraylens.libraries.common.introspect import instance_dict, type_name
from arraylens.libraries.common.presence import missing_bytes_in
from arraylens.libraries.common.sample_members import allocations, fingerprint
from arraylens.libraries.registry import adapter_for

FORMATS = ("csr", "csc", "coo", "bsr", "dia")

_PARTS = ("data", "indices", "indptr", "offsets", "coords", "row", "col")


def sparse_adapter(library: str, layout: str) -> Adapter:
    """The adapter for one of FORMATS."""

    def describe(value: object, thorough: bool) -> Descriptor:
        shape, parts = shape_of(value), _parts(value)
        data = adapter_for(type(parts["data"])).describe(parts["data"], False)
        assert data.dtype
        return Descriptor(
            "array",
            type_name(value),
            library,
            data.dtype,
            shape,
            data.device,
            math.prod(shape) * (data.dtype.itemsize or 0),
            held_bytes(_allocations(value)),
            flags=(f"sparse {layout}",),
            # The diagonals' array is padded, so its size is no count of entries.
            facts=() if layout == "dia" else (Fact("stored entries", f"{data.size:,}"),),
        )

    return Adapter(
        library,
        describe,
        _fingerprint,
        _allocations,
        tree=listed_tree(_children),
        missing_bytes=_missing_bytes,
    )


def shape_of(value: object) -> tuple[int, ...]:
    """The shape of a sparse array in any format."""
    return tuple(map(int, instance_dict(value)["_shape"]))


def _parts(value: object) -> dict[str, Any]:
    stored = instance_dict(value)
    return {name: stored[name] for name in _PARTS if name in stored}


def _children(value: object) -> list[tuple[Step, object]]:
    return [(Step("attribute", name), part) for name, part in _parts(value).items()]


def _allocations(value: object) -> list[Allocation]:
    return [
        e for part in _parts(value).values() for e in allocations(part, adapter_for(type(part)))
    ]


def _missing_bytes(value: object) -> str | None:
    parts = _parts(value)
    return missing_bytes_in([*parts.pop("coords", ()), *parts.values()])


def _fingerprint(value: object) -> object:
    parts = _parts(value).values()
    return shape_of(value), [fingerprint(part, adapter_for(type(part))) for part in parts]
