"""How the values in one allocation relate."""

import itertools
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from arraylens.core.overlap import overlap
from arraylens.features.memory.ledger import Entry, MergedAllocation
from arraylens.features.memory.records import Buffer, BufferView, Sharing

MAX_PAIRS = 2000
"""The pairs of views that are compared for two values."""

STRONGEST_FIRST: tuple[Sharing, ...] = ("elements", "copy-on-write", "unknown", "buffer")


def relation(a: Entry, b: Entry) -> Sharing:
    """How two views of one allocation relate."""
    one, other = a.view, b.view
    common: bool | None = None
    if one.region and other.region:
        common = overlap(one.region, other.region)
    elif a.identity == b.identity and one.step == other.step:
        common = True
    if common is False:
        return "buffer"
    if one.copies_with and one.copies_with == other.copies_with and one.writer != other.writer:
        return "copy-on-write"
    return "elements" if common else "unknown"


def closest(ours: Sequence[Entry], theirs: Sequence[Entry]) -> tuple[Sharing, Entry]:
    """How two sets of views of one allocation relate, and which of `theirs` shows it."""
    found: Sharing = "buffer" if len(ours) * len(theirs) <= MAX_PAIRS else "unknown"
    for a, b in itertools.islice(itertools.product(ours, theirs), MAX_PAIRS):
        sharing = relation(a, b)
        if sharing in ("elements", "copy-on-write"):
            return sharing, b
        if sharing == "unknown":
            found = sharing
    return found, theirs[0]


def buffer_for(merged: MergedAllocation) -> Buffer:
    """An allocation without its addresses. Its views are in the order in which they start."""
    views = tuple(_views(merged))
    return Buffer(merged.nbytes, merged.device, tuple([v.path for v in views]), views)


def _views(merged: MergedAllocation) -> Iterator[BufferView]:
    """The views of one buffer.

    Each view is compared with the earlier one that reaches furthest, and with the last.
    The columns of one frame are not compared with each other.
    """
    base, placed = merged.address, []
    for path, entry in _by_path(merged.entries).items():
        region = entry.view.region
        start, stop, gaps = region.footprint() if region else (base, base, False)
        placed.append((start, -stop, len(path), path, gaps, entry))
    placed.sort()
    furthest = last = placed[0][-1] if placed else merged.entries[0]
    reached = base
    for start, negated_stop, _, path, gaps, entry in placed:
        sharing = other = None
        if others := [e for e in (furthest, last) if e.value_path != entry.value_path]:
            sharing, other = closest([entry], others)
        low, high = (start - base, -negated_stop - base) if entry.view.region else (None, None)
        yield BufferView(path, entry.root, low, high, gaps, sharing, other.path if other else None)
        last = entry
        if -negated_stop > reached:
            furthest, reached = entry, -negated_stop
    if len(placed) < len(merged.entries):
        named = {entry.root for entry in merged.entries if entry.spelled}
        hidden = {(e.path, e.root) for e in merged.entries if e.root not in named}
        yield from itertools.starmap(BufferView, sorted(hidden))


def _by_path(entries: Sequence[Entry]) -> dict[str, Entry]:
    """The entries that have a path of their own. Several chunks of one value have no one region."""
    found: dict[str, Entry] = {}
    for entry in entries:
        if entry.spelled and found.setdefault(entry.path, entry).view.region != entry.view.region:
            found[entry.path] = replace(entry, view=replace(entry.view, region=None))
    return found
