"""The memory map as the panel shows it: its largest parts, with their words."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, TypeVar

from arraylens.core.descriptor import Finding
from arraylens.core.document import Block, Text
from arraylens.core.record import BigInt, Record
from arraylens.core.text import bytes_text, clip, count_text
from arraylens.features.memory import sentences
from arraylens.features.memory.records import (
    Buffer,
    BufferView,
    DeviceMemory,
    Holder,
    HolderGroup,
    MemoryMap,
    VariableMemory,
)

MAX_PARTS = 6
MAX_HOLDERS = 30
MAX_BUFFERS = 20
MAX_VIEWS = 12
MAX_NOTES = 5

MIN_LISTED = 8
SLIGHT = 0.001
"""After `MIN_LISTED` lines, a holder or buffer with less than this share of all is not listed."""

NOTABLE_BYTES = 2**20
"""Hidden memory is worth a warning from this size."""

LARGE_BYTES = 64 * 2**20
"""An open row shows the code that frees this much without being asked."""

T = TypeVar("T")

_Kind = Literal["holder", "others", "unattributed", "cached", "outside"]
_FINDING_CODES = {
    "outputs": "held-by-output-cache",
    "traceback": "held-by-traceback",
    "graph": "held-by-autograd",
}


class BarPart(Record, frozen=True):
    """A stretch of a device's bar. `variable` is the one to select, if there is one."""

    label: str
    size: str
    nbytes: BigInt
    kind: _Kind
    variable: str | None = None


class DeviceBar(Record, frozen=True):
    """A device, split by holder. `caption` has the allocator's figures."""

    device: str
    size: str
    parts: tuple[BarPart, ...]
    caption: str = ""


class HolderLine(Record, frozen=True):
    """A holder's line, and the advice to which it opens."""

    name: str
    held: str
    freed: str
    advice: tuple[Block, ...]
    variable: str | None = None


class StripView(Record, frozen=True):
    """A path's range in a strip, as fractions of the buffer. `text` says the same in words."""

    path: str
    text: str
    start: float | None = None
    stop: float | None = None
    gaps: bool = False
    variable: str | None = None


class BufferStrip(Record, frozen=True):
    """A buffer, and its first views. `unlisted` counts the rest."""

    label: str
    size: str
    views: tuple[StripView, ...]
    unlisted: int = 0


class MemoryOverview(Record, frozen=True):
    """The Memory tab. `notes` say what is not counted, not listed or was left out."""

    devices: tuple[DeviceBar, ...]
    findings: tuple[Finding, ...]
    holders: tuple[HolderLine, ...]
    buffers: tuple[BufferStrip, ...]
    notes: tuple[Block, ...]


class MemoryNote(Record, frozen=True):
    """An open row's note on memory: `blocks` on sharing, and `freeing` on what letting go frees.

    That is `large` if it is worth showing unasked.
    """

    blocks: tuple[Block, ...]
    freeing: tuple[Block, ...] = ()
    large: bool = False


def overview_of(memory: MemoryMap) -> MemoryOverview:
    """The largest parts of a map, laid out. Its size does not grow with the map's."""
    variables = {holder.name for holder in memory.holders if holder.kind == "variable"}
    best: dict[str, HolderGroup] = {n: g for g in reversed(memory.groups) for n in g.names}
    slight = SLIGHT * sum(device.held for device in memory.devices)
    holders = _leading(memory.holders, lambda h: sum(h.held.values()) >= slight, MAX_HOLDERS)
    alike = (list(run) for _, run in itertools.groupby(memory.buffers, _likeness))
    runs = _leading(alike, lambda run: run[0].nbytes * len(run) >= slight, MAX_BUFFERS)
    return MemoryOverview(
        tuple(_bar(device, variables) for device in memory.devices),
        tuple(findings_of(memory)),
        tuple(_line(holder, best.get(holder.name)) for holder in holders),
        tuple(_strip(run, variables) for run in runs),
        tuple(_notes(memory, len(holders), sum(map(len, runs)))),
    )


def _leading(lines: Iterable[T], matters: Callable[[T], bool], most: int) -> list[T]:
    rest = iter(lines)
    first = list(itertools.islice(rest, MIN_LISTED))
    return first + list(itertools.takewhile(matters, itertools.islice(rest, most - MIN_LISTED)))


def note_for(memory: VariableMemory) -> MemoryNote:
    """Lay out the memory that a value shares, and what deleting it would free."""
    sharing = tuple(sentences.sharing_text(*kind) for kind in memory.shares.items())
    if memory.mapped:
        mapped = f"{bytes_text(memory.mapped)} is mapped from a file, and not counted as RAM."
        sharing += (Text(mapped),)
    freeing: list[Block] = []
    if memory.graph and memory.graph.freed:
        in_part = [memory.graph.name] if memory.path in memory.partial else []
        freeing += sentences.advice(memory.graph, None, in_part)
    if memory.holder:
        freeing += sentences.advice(memory.holder, memory.group, memory.partial)
        if others := [name for name in memory.partial if name != memory.path]:
            freeing.append(sentences.partial_text(others))
    releases: tuple[Holder | HolderGroup | None, ...] = memory.graph, memory.holder, memory.group
    large = any(sum(release.freed.values()) >= LARGE_BYTES for release in releases if release)
    # A graph is no part of the row's own size, so less of it is a surprise.
    leaks = memory.graph is not None and sum(memory.graph.freed.values()) >= NOTABLE_BYTES
    return MemoryNote(sharing, tuple(freeing), large or leaks)


def _bar(device: DeviceMemory, variables: set[str]) -> DeviceBar:
    def part(label: str, nbytes: int, kind: _Kind, variable: str | None = None) -> BarPart:
        return BarPart(label, bytes_text(nbytes), nbytes, kind, variable)

    parts = [
        part(
            ("shared by " if share.names[1:] else "") + sentences.names_text(share.names),
            share.nbytes,
            "holder",
            next((name for name in share.names if name in variables), None),
        )
        for share in device.shares[:MAX_PARTS]
    ]
    parts.append(part("others", sum(share.nbytes for share in device.shares[MAX_PARTS:]), "others"))
    caption = ""
    if device.allocated is not None and device.reserved is not None and device.total is not None:
        parts.append(part("unattributed", device.unattributed or 0, "unattributed"))
        parts.append(part("reserved, not in use", device.reserved - device.allocated, "cached"))
        rest = device.total - sum(each.nbytes for each in parts)
        parts.append(part("free, or used elsewhere", rest, "outside"))
        figures = map(bytes_text, (device.allocated, device.reserved, device.total))
        caption = "{} allocated, {} reserved, of {}".format(*figures)
    shown = tuple(each for each in parts if each.nbytes > 0)
    return DeviceBar(device.device, bytes_text(device.held), shown, caption)


def findings_of(memory: MemoryMap) -> Iterator[Finding]:
    """The hidden holders and idle reserves that are worth a warning."""
    hidden = (holder for holder in memory.holders if holder.kind != "variable")
    for holder in [h for h in hidden if sum(h.freed.values()) >= NOTABLE_BYTES][:MAX_NOTES]:
        yield Finding(_FINDING_CODES[holder.kind], sentences.freeing_text(holder), holder.code)
    for device in memory.devices:
        idle = (device.reserved or 0) - (device.allocated or 0)
        if idle >= max(NOTABLE_BYTES, (device.allocated or 0) // 2):
            message = (
                f"{bytes_text(idle)} on {device.device} is reserved and not in use. "
                "This process can reuse it; others cannot until it is handed back."
            )
            yield Finding("reserved-not-in-use", message, device.trim)


def _line(holder: Holder, group: HolderGroup | None) -> HolderLine:
    held, freed = (bytes_text(sum(sizes.values())) for sizes in (holder.held, holder.freed))
    return HolderLine(
        clip(holder.name),
        held,
        freed if holder.certain else f"≤ {freed}",
        tuple(sentences.advice(holder, group)),
        holder.name if holder.kind == "variable" else None,
    )


def _likeness(buffer: Buffer) -> object:
    """Buffers with no range to draw, such as what a list of graphs saved, can share a line."""
    if any(view.start is not None for view in buffer.views):
        return id(buffer)
    return buffer.nbytes, buffer.device, {view.holder for view in buffer.views}


def _strip(run: list[Buffer], variables: set[str]) -> BufferStrip:
    buffer = run[0]
    place = "" if buffer.device == "cpu" else f" on {buffer.device}"
    views = tuple(_strip_view(view, buffer.nbytes, variables) for view in buffer.views[:MAX_VIEWS])
    size = (f"{len(run):,} × " if run[1:] else "") + bytes_text(buffer.nbytes) + place
    return BufferStrip(
        sentences.names_text(buffer.holders, ", "), size, views, len(buffer.views[MAX_VIEWS:])
    )


def _strip_view(view: BufferView, nbytes: int, variables: set[str]) -> StripView:
    path, variable = clip(view.path, 120), view.holder if view.holder in variables else None
    sharing = (
        view.sharing and f"{sentences.SHARING_WORDS[view.sharing]} {clip(view.shares_with or '')}"
    )
    if view.start is None or view.stop is None:
        return StripView(path, sharing or "keeps it alive", variable=variable)
    whole = view.stop - view.start == nbytes
    extent = "the whole buffer" if whole else f"bytes {view.start:,} to {view.stop:,}"
    extent += ", with gaps" if view.gaps else ""
    obvious = whole and not view.gaps and view.sharing == "elements"
    text = f"{extent}; {sharing}" if sharing and not obvious else extent
    return StripView(path, text, view.start / nbytes, view.stop / nbytes, view.gaps, variable)


def _notes(memory: MemoryMap, holders: int, buffers: int) -> Iterator[Text]:
    unlisted = {"holder": len(memory.holders) - holders, "buffer": len(memory.buffers) - buffers}
    if parts := [count_text(count, f"smaller {noun}") for noun, count in unlisted.items() if count]:
        yield Text(f"Not listed: {' and '.join(parts)}.", "muted")
    if memory.files:
        size = bytes_text(sum(buffer.nbytes for buffer in memory.files))
        names = sentences.names_text(sorted({v.holder for b in memory.files for v in b.views}))
        yield Text(f"Mapped from files, and not counted: {size} in {names}.", "muted")
    if memory.lazy:
        names = sentences.names_text([lazy.path for lazy in memory.lazy])
        yield Text(f"Lazy, and not counted: {names}.", "muted")
    yield from (Text(gap.message, "warning") for gap in memory.left_out[:MAX_NOTES])
    if more := len(memory.left_out[MAX_NOTES:]):
        yield Text(f"And {count_text(more, 'more omission')}.", "muted")
