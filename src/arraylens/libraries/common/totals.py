"""Describes a container by the arrays in it."""

from collections.abc import Iterable
from typing import Any

from arraylens.core.allocation import Allocation, bytes_by_device, held_bytes
from arraylens.core.descriptor import Descriptor, Kind, Total
from arraylens.core.document import Fact
from arraylens.core.dtype import DType
from arraylens.core.text import bytes_text
from arraylens.libraries.common.introspect import type_name
from arraylens.libraries.common.sample_members import sample_members
from arraylens.libraries.registry import adapter_for


def describe_container(value: object, thorough: bool, kind: Kind, **known: Any) -> Descriptor:
    """A container's descriptor, with totals by dtype and device. Tied arrays count once.

    Where the walk was cut short there are no totals, since a part's would mislead. `known` are
    further fields of the descriptor, and win over what the totals say.
    """
    container = adapter_for(type(value))
    members = sample_members(value, container, thorough)
    fields: dict[str, Any] = {"library": container.library, "sampled": not members.complete}
    arrays: dict[object, Descriptor] = {}
    allocations: list[Allocation] = []
    for adapter, array in members.arrays() if members.complete else ():
        assert adapter.allocations
        part, own = adapter.describe(array, False), tuple(adapter.allocations(array))
        # A state dict names tied weights through distinct objects over the same elements.
        same = (own, part.offset, part.shape, part.strides, part.dtype)
        arrays[same if own and part.strides is not None else id(array)] = part
        allocations += own
    if arrays:
        fields |= _sizes(list(arrays.values()), allocations)
    facts = known.pop("facts", ()) + fields.pop("facts", ())
    return Descriptor(kind, type_name(value), facts=facts, **(fields | known))


def add_up(parts: Iterable[Total]) -> tuple[Total, ...]:
    """One total for each dtype and device, the most numerous first."""
    groups: dict[tuple[DType, str | None], list[Total]] = {}
    for part in parts:
        groups.setdefault((part.dtype, part.device), []).append(part)
    if len(groups) == 1 and len(only := next(iter(groups.values()))) == 1:
        return (only[0],)
    totals = (
        Total(dtype, device, sum(t.count for t in group), known_sum(t.nbytes for t in group))
        for (dtype, device), group in groups.items()
    )
    return tuple(sorted(totals, key=lambda t: (-t.count, str(t.dtype), t.device or "")))


def known_sum(sizes: Iterable[int | None]) -> int | None:
    """The sum, unless a term is unknown."""
    total = 0
    for size in sizes:
        if size is None:
            return None
        total += size
    return total


def _sizes(arrays: list[Descriptor], allocations: list[Allocation]) -> dict[str, Any]:
    totals = add_up(total for array in arrays for total in _totals_of(array))
    dtypes, devices = {t.dtype for t in totals}, {t.device for t in totals}
    gradients = sum(bytes_by_device(e for e in allocations if e.role == "gradient").values())
    return {
        "totals": totals,
        "dtype": dtypes.pop() if len(dtypes) == 1 else None,
        "device": devices.pop() if len(devices) == 1 else None,
        "nbytes": known_sum(array.nbytes for array in arrays),
        "held_bytes": None
        if any(a.held_bytes is None for a in arrays)
        else held_bytes(allocations),
        "index_bytes": sum(array.index_bytes for array in arrays),
        "facts": (Fact("gradients", bytes_text(gradients)),) if gradients else (),
    }


def _totals_of(array: Descriptor) -> tuple[Total, ...]:
    if array.totals or not array.dtype:
        return array.totals
    return (Total(array.dtype, array.device, 1, array.nbytes),)
