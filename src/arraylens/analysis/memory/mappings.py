"""Tells memory that a file backs from RAM."""

import bisect
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from arraylens.model.extent import Extent

FileTest = Callable[[int, Iterable[Extent]], bool]

_MAPS = Path("/proc/self/maps")
# Shared memory looks like a file, but is RAM.
_FILE = re.compile(rb"^(\w+)-(\w+) \S+ \S+ \S+ \S+ +/(?!dev/|memfd:|SYSV)", re.MULTILINE)


def file_test() -> FileTest:
    """A test of whether the allocation at an address, with these extents, is a mapped file.

    A tensor or an Arrow table over a mapped file does not know it. Where the system lists the
    process's mappings, that list decides.
    """
    try:
        ranges = _FILE.findall(_MAPS.read_bytes())
    except OSError:
        return lambda address, extents: any(extent.role == "file" for extent in extents)
    edges = [int(edge, 16) for pair in ranges for edge in pair]
    return lambda address, extents: bisect.bisect(edges, address) % 2 == 1
