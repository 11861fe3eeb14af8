"""Tells memory that a file backs from RAM."""

import bisect
import mmap
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from arraylens.model.extent import Extent

FileTest = Callable[[int, Iterable[Extent]], bool]

_MAPS = Path("/proc/self/maps")
_PAGES = Path("/proc/self/pagemap")
_PRESENT, _SWAPPED, _OF_FILE = 1 << 63, 1 << 62, 1 << 61
# Shared memory looks like a file, but is RAM.
_FILE = re.compile(rb"^(\w+)-(\w+) (\S+) \S+ \S+ \S+ +/(?!dev/|memfd:|SYSV)", re.MULTILINE)


def file_test() -> FileTest:
    """A test of whether the allocation at an address, with these extents, is a mapped file.

    A tensor or an Arrow table over a mapped file does not know it. Where the system lists the
    process's mappings, that list decides. Writing to a private mapping, as training does to the
    weights of a checkpoint, copies it to RAM; the allocation's middle page stands for the rest.
    """
    try:
        ranges = _FILE.findall(_MAPS.read_bytes())
    except OSError:
        return lambda address, extents: any(extent.role == "file" for extent in extents)
    edges = [int(edge, 16) for start, stop, _ in ranges for edge in (start, stop)]

    def is_file(address: int, extents: Iterable[Extent]) -> bool:
        position, inside = divmod(bisect.bisect(edges, address), 2)
        if not inside or ranges[position][2] != b"rw-p":
            return bool(inside)
        return not _was_copied(address + max(extent.nbytes for extent in extents) // 2)

    return is_file


def _was_copied(address: int) -> bool:
    try:
        with _PAGES.open("rb", buffering=0) as pages:
            pages.seek(address // mmap.PAGESIZE * 8)
            entry = int.from_bytes(pages.read(8), sys.byteorder)
    except OSError:
        return False
    return bool(entry & (_PRESENT | _SWAPPED)) and not entry & _OF_FILE
