"""The memory map as text and tables."""

from collections.abc import Iterator

from arraylens.core.document import Block, Fact, Facts, Heading, Table, Text
from arraylens.features.describe.layout import findings
from arraylens.features.memory.overview import BufferStrip, StripView, note_for, overview_of
from arraylens.features.memory.records import MemoryMap, VariableMemory

STRIP_WIDTH = 16


def account(memory: VariableMemory) -> Iterator[Block]:
    """One value's card: the memory that it shares, and what deleting it would free."""
    yield Heading(memory.path)
    note = note_for(memory)
    nothing = Text("It shares no memory that the map knows.", "muted")
    yield from note.blocks + note.freeing or [nothing]


def map_blocks(memory: MemoryMap, with_findings: bool = True) -> Iterator[Block]:
    """The devices, holders and buffers."""
    overview = overview_of(memory)
    if not overview.devices:
        yield Text("No array holds any memory.", "muted")
    for bar in overview.devices:
        yield Heading(bar.device, f"{bar.size} held; {bar.caption}".removesuffix("; "))
        yield Facts(tuple(Fact(part.label, part.size) for part in bar.parts))
    yield from findings(overview.findings if with_findings else ())
    if overview.holders:
        yield Heading("Holders")
        lines = tuple((line.name, line.held, line.freed) for line in overview.holders)
        yield Table(("holder", "holds", "frees alone"), lines, (1, 2))
        yield Heading("Buffers")
        rows = tuple(row for strip in overview.buffers for row in _rows(strip))
        yield Table(("size", "path", "range", "covers"), rows, (0,))
    yield from overview.notes


def _rows(strip: BufferStrip) -> Iterator[tuple[str, ...]]:
    for number, view in enumerate(strip.views):
        yield "" if number else strip.size, view.path, _drawn(view), view.text
    if strip.unlisted:
        yield "", f"and {strip.unlisted:,} more", "", ""


def _drawn(view: StripView) -> str:
    if view.start is None or view.stop is None:
        return ""
    first = min(int(view.start * STRIP_WIDTH), STRIP_WIDTH - 1)
    width = max(round(view.stop * STRIP_WIDTH) - first, 1)
    return ("·" * first + ("▒" if view.gaps else "█") * width).ljust(STRIP_WIDTH, "·")
