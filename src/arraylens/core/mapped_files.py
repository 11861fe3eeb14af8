"""Tells memory that a file backs from RAM."""

import bisect
import functools
from collections.abc import Sequence

from arraylens.core.allocation import Allocation
from arraylens.core.pages import are_own_pages, file_maps

# Shared memory looks like a file, but is RAM.
_SHARED_MEMORY = (b"/dev/", b"/memfd:", b"/SYSV")
_PROBES = 64
"""Asking about this many pages costs about as much as reading the list of mappings."""


class MappedFiles:
    """Whether allocations are mapped files, at one moment. It reads nothing until it is asked.

    A tensor or an Arrow table over a mapped file does not know it. Where the system lists the
    process's mappings, that list decides. Writing to a private mapping, as training does to the
    weights of a checkpoint, copies it to RAM; the allocation's middle page stands for the rest.
    """

    def __init__(self) -> None:
        self._asked = 0

    def back(self, allocations: Sequence[Allocation]) -> bool:
        """Whether a file backs the memory that these allocations cover. The lowest comes first."""
        device, address, _, _ = allocations[0]
        if device != "cpu":
            return False
        middle = address + max([allocation.nbytes for allocation in allocations]) // 2
        self._asked += 1
        if self._asked <= _PROBES and are_own_pages([middle]):
            return False
        if self._mappings is None:
            return any(allocation.role == "file" for allocation in allocations)
        edges, private = self._mappings
        position, inside = divmod(bisect.bisect(edges, address), 2)
        return bool(inside) and not (private[position] and are_own_pages([middle]))

    @functools.cached_property
    def _mappings(self) -> tuple[list[int], list[bool]] | None:
        """Where each mapped file starts and stops, and whether a write to it makes a copy."""
        maps = file_maps()
        if maps is None:
            return None
        files = [one for one in maps if not one.path.startswith(_SHARED_MEMORY)]
        edges = [edge for one in files for edge in (one.start, one.stop)]
        return edges, [one.access == b"rw-p" for one in files]
