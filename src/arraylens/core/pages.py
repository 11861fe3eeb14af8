"""Asks the operating system about ranges of host memory, without touching them from Python.

A read past the end of a mapped file, or of memory that was unmapped, ends the process with a
signal. A system call that is given the same address only returns an error.
"""

import contextlib
import contextvars
import ctypes
import errno
import functools
import mmap
import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from arraylens.core.allocation import Allocation

# Each of these reasons completes a sentence whose subject is the value.
TRUNCATED = "is mapped from a file that has since been saved smaller. Load it again"
FREED = "points to memory that has been freed, moved or unmapped"

_MAPS = Path("/proc/self/maps")
_PAGES = "/proc/self/pagemap"
_PRESENT, _SWAPPED, _OF_FILE = 1 << 63, 1 << 62, 1 << 61
_FILE = re.compile(rb"^(\w+)-(\w+) (\S+) \S+ \S+ \S+ +(/.*)", re.MULTILINE)
_SYSTEM = re.compile(rb"/usr/lib\w*/(locale|(.*/)?gconv)/|/dev/(?!shm/)|/SYSV")
_MS_ASYNC = 1


class FileMap(NamedTuple):
    """A range of addresses that a file backs. `access` is as Linux spells it, such as `rw-p`."""

    start: int
    stop: int
    access: bytes
    path: bytes


def unreadable_reason(allocations: Iterable[Allocation]) -> str | None:
    """Why reading some of these host bytes would end the process; None if it would not.

    It costs a few system calls for each allocation, whatever its size.
    """
    return _probe(_host_ranges(allocations))


def _probe(ranges: Collection[tuple[int, int]]) -> str | None:
    if not ranges or os.name != "posix":  # Windows refuses to shorten a file that is mapped
        return None
    source, sink = os.pipe()
    try:
        for start, stop in ranges:
            if _has_hole(start, stop):
                return FREED
            # A file loses its end first, so the last byte stands for the rest.
            os.write(sink, ctypes.c_char.from_address(stop - 1))
            os.read(source, 1)
    except OSError as error:
        if error.errno != errno.EFAULT:
            raise
        return TRUNCATED
    finally:
        os.close(source)
        os.close(sink)
    return None


def is_off_limits(allocations: Iterable[Allocation]) -> bool:
    """Whether the automatic pass must not read these bytes, since a file backs some of them.

    A system that does not list its mappings can only say whether they are still there.
    """
    ranges = _host_ranges(allocations)
    if not ranges or are_own_pages(stop - 1 for _, stop in ranges):
        return False
    maps = data_maps() or ()
    is_listed = any(one.start <= start < one.stop for one in maps for start, _ in ranges)
    return is_listed or _probe(ranges) is not None


def are_own_pages(addresses: Iterable[int]) -> bool:
    """Whether the page at each address is known to be in use, and not to be a file's."""
    try:
        pages = os.open(_PAGES, os.O_RDONLY)
        try:
            entries = [
                os.pread(pages, 8, 8 * page) for page in {a // mmap.PAGESIZE for a in addresses}
            ]
        finally:
            os.close(pages)
    except OSError:
        return False
    flags = [int.from_bytes(entry, sys.byteorder) for entry in entries]
    return all(bits & (_PRESENT | _SWAPPED) and not bits & _OF_FILE for bits in flags)


def file_maps() -> list[FileMap] | None:
    """The process's mapped files, the lowest first; None where the system does not list them.

    Shared libraries, which are nearly all of them, are left out.
    """
    try:
        lines = _MAPS.read_bytes().split(b"\n")
    except OSError:
        return None
    others = b"\n".join(
        [line for line in lines if not line.rstrip(b".0123456789").endswith(b".so")]
    )
    return [FileMap(int(a, 16), int(b, 16), *rest) for a, b, *rest in _FILE.findall(others)]


def _list_data_maps() -> list[FileMap] | None:
    maps = file_maps()
    if maps is None:
        return None
    programs = {one.path for one in maps if b"x" in one.access}
    return [
        one
        for one in maps
        if one.path not in programs and b"r" in one.access and not _SYSTEM.match(one.path)
    ]


_listing = contextvars.ContextVar[Callable[[], list[FileMap] | None]](
    "listing", default=_list_data_maps
)


def data_maps() -> list[FileMap] | None:
    """The mapped files that are neither programs nor the system's. It takes about a millisecond."""
    return _listing.get()()


@contextlib.contextmanager
def maps_listed_once() -> Iterator[None]:
    """A context in which no file is mapped or unmapped, so that one `data_maps` serves for all."""
    token = _listing.set(functools.cache(_listing.get()))
    try:
        yield
    finally:
        _listing.reset(token)


def truncated_file() -> str | None:
    """The path of a mapped file that is now shorter than its mapping, if the system lists one."""
    for start, stop, _, path in data_maps() or ():
        if _probe([(start, stop)]) == TRUNCATED:
            return os.fsdecode(path)
    return None


def _host_ranges(allocations: Iterable[Allocation]) -> set[tuple[int, int]]:
    # What has no address yet, such as a fake tensor, is given a range beyond any real one.
    return {
        (address, address + nbytes)
        for device, address, nbytes, role in allocations
        if device == "cpu" and nbytes and role != "gradient" and address < 2**64
    }


def _has_hole(start: int, stop: int) -> bool:
    """Whether part of a range is not mapped, which POSIX has `msync` report without reading it."""
    start -= start % mmap.PAGESIZE
    failed = _libc().msync(ctypes.c_void_p(start), ctypes.c_size_t(stop - start), _MS_ASYNC)
    return bool(failed) and ctypes.get_errno() == errno.ENOMEM


@functools.cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)
