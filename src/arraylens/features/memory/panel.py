"""The Memory tab, and what an open row says about its memory."""

from collections.abc import Generator

from arraylens.features.memory.maps import memory_map, variable_memory
from arraylens.features.memory.overview import MemoryNote, MemoryOverview, note_for, overview_of
from arraylens.features.memory.roots import roots_of
from arraylens.shell.panel import Context
from arraylens.shell.privacy.names import Names


def overview(context: Context) -> Generator[float, None, MemoryOverview]:
    """The devices, and the largest holders and buffers."""
    return overview_of((yield from memory_map(roots_of(context.namespace), Names(values=True))))


def note(context: Context, path: str) -> Generator[float, None, MemoryNote]:
    """The note on the memory that the value at a path shares, and that deleting it would free.

    An open row asks again after each cell, so it takes only a glance.
    """
    roots = roots_of(context.namespace)
    job = variable_memory(roots, path, context.value(path), Names(values=True), glance=True)
    return note_for((yield from job))


HANDLERS = (overview, note)
