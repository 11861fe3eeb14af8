"""Allocations as address ranges, so that shared bytes count once."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from arraylens.core.overlap import Region
from arraylens.core.path import Step

Referent = tuple[Step | None, object]
"""A value that another keeps alive, with the step that leads to it if Python can spell one."""

ReferentTable = Mapping[type, Callable[[Any], Iterable[Referent]]]
"""By class, what lists the referents of a value."""

MAPPED = "mapped"
"""Stands for the device of bytes that are in a mapped file, and so are no RAM."""

GRAPH = Step("attribute", "grad_fn")
"""The step from a tensor to the autograd graph that made it."""


class Allocation(NamedTuple):
    """One whole allocation that a value keeps alive.

    The role is `gradient` for a tensor's `.grad`, and `file` for a memory map, which is no RAM.
    """

    device: str
    address: int
    nbytes: int
    role: Literal["data", "gradient", "file"] = "data"


class AllocationView(Struct, gc=False):
    """The part of one allocation that a value uses, or with `step`, that one of its columns uses.

    `region` is where the elements lie, if that is known. Two views with the same `copies_with`
    and different `writer`s are copy-on-write: a write to one is never seen in the other.
    Unless `whole`, the allocation is borrowed from an owner that cannot be seen, and may be a part.
    """

    allocation: Allocation
    region: Region | None = None
    step: Step | None = None
    copies_with: object = None
    writer: object = None
    whole: bool = True


class Held(NamedTuple):
    """Bytes by device and in mapped files, shared bytes once.

    The `sampled` places hold more than was counted.
    """

    nbytes: dict[str, int]
    mapped: int = 0
    sampled: Container[str] = ()


class Pool(NamedTuple):
    """One library's allocator on one device. `trim` is code that hands back what is not in use."""

    device: str
    allocated: int
    reserved: int
    total: int
    trim: str


def bytes_by_device(allocations: Iterable[Allocation]) -> dict[str, int]:
    """The size of the union of the ranges on each device."""
    totals: dict[str, int] = {}
    current, covered_to = "", 0
    for device, address, nbytes, _ in sorted(allocations):
        if device != current:
            current, covered_to, totals[device] = device, address, 0
        end = address + nbytes
        if end > covered_to:
            totals[device] += nbytes if address >= covered_to else end - covered_to
            covered_to = end
    return totals


def held_bytes(allocations: Iterable[Allocation]) -> int:
    """The bytes that a value's own data keeps alive on all devices, without its gradient."""
    return sum(bytes_by_device(e for e in allocations if e.role != "gradient").values())
