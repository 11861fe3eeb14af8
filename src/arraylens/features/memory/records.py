"""The memory map. It holds no address and no variable's contents."""

from collections.abc import Iterable
from typing import Literal

from arraylens.core.descriptor import Finding
from arraylens.core.document import Block
from arraylens.core.record import BigInt, Record

Sharing = Literal["elements", "copy-on-write", "buffer", "unknown"]
"""How two values in one buffer relate: a write to one shows in the other, it makes a copy first,
they have no element in common, or that could not be decided."""

HolderKind = Literal["variable", "outputs", "traceback", "graph"]


class BufferView(Record, frozen=True, gc=False):
    """One path's part of a buffer. `holder` is the name of the Holder that the path starts from.

    The elements lie between the bytes `start` and `stop`, where that is known, and leave `gaps`
    there or not. `sharing` is how they relate to those of the path `shares_with`.
    """

    path: str
    holder: str
    start: BigInt | None = None
    stop: BigInt | None = None
    gaps: bool = False
    sharing: Sharing | None = None
    shares_with: str | None = None


class Buffer(Record, frozen=True, gc=False):
    """One allocation, and every path that keeps it alive. `views` has an entry for each path."""

    nbytes: BigInt
    device: str
    holders: tuple[str, ...]
    views: tuple[BufferView, ...]


class Holder(Record, frozen=True):
    """A variable, or something hidden, that keeps memory alive. Sizes are bytes by device.

    Running `code` gives back `freed`, which is what nothing else in the map holds. Unless
    `certain`, something that the map did not reach may hold it too, and `freed` is the most.
    """

    name: str
    kind: HolderKind
    held: dict[str, BigInt]
    freed: dict[str, BigInt]
    code: str
    certain: bool = True


class HolderGroup(Record, frozen=True):
    """Holders that share a buffer. `code` lets go of them all, and gives back `freed`."""

    names: tuple[str, ...]
    freed: dict[str, BigInt]
    code: str
    certain: bool = True


class DeviceShare(Record, frozen=True):
    """The bytes on a device that exactly these holders keep alive."""

    names: tuple[str, ...]
    nbytes: BigInt


class DeviceMemory(Record, frozen=True):
    """The memory found on one device, split by holder, beside the allocators' own figures.

    `unattributed` is allocated, but not in the map. `trim` is code that hands back what is
    reserved and not allocated. `total` is the size of the card.
    """

    device: str
    held: BigInt
    shares: tuple[DeviceShare, ...]
    allocated: BigInt | None = None
    reserved: BigInt | None = None
    total: BigInt | None = None
    unattributed: BigInt | None = None
    trim: str | None = None


class LazyValue(Record, frozen=True):
    """A value that has no memory until it is computed. `nbytes` is what it would amount to."""

    path: str
    nbytes: BigInt | None


class MemoryMap(Record, frozen=True):
    """The map: each allocation once, the largest first. `files` are mapped, and on no device."""

    buffers: tuple[Buffer, ...] = ()
    devices: tuple[DeviceMemory, ...] = ()
    holders: tuple[Holder, ...] = ()
    groups: tuple[HolderGroup, ...] = ()
    files: tuple[Buffer, ...] = ()
    lazy: tuple[LazyValue, ...] = ()
    left_out: tuple[Finding, ...] = ()

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.memory.layout import map_blocks

        return map_blocks(self)


class VariableMemory(Record, frozen=True):
    """The memory that one value shares, by path. A whole variable also has its `holder`, its
    `graph` if it keeps one, and the `group` with which it frees the most. `mapped` are its
    bytes in files. The `partial` holders were too large to read whole."""

    path: str
    shares: dict[Sharing, tuple[str, ...]]
    holder: Holder | None = None
    graph: Holder | None = None
    group: HolderGroup | None = None
    mapped: BigInt = 0
    partial: tuple[str, ...] = ()

    def _layout(self) -> Iterable[Block]:
        from arraylens.features.memory.layout import account

        return account(self)
