"""How the values in one allocation relate."""

import itertools
from collections.abc import Iterator, Sequence

from arraylens.analysis.memory.ledger import Allocation, Entry
from arraylens.model.memory import Buffer, BufferView, Sharing
from arraylens.model.overlap import overlap

MAX_PAIRS = 2000
"""The pairs of pieces that are compared for two values."""

STRONGEST_FIRST: tuple[Sharing, ...] = ("elements", "copy-on-write", "unknown", "buffer")


def relation(a: Entry, b: Entry) -> Sharing:
    """How two pieces of one allocation relate."""
    one, other = a.piece, b.piece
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
    """How two sets of pieces of one allocation relate, and which of `theirs` shows it."""
    found: Sharing = "buffer" if len(ours) * len(theirs) <= MAX_PAIRS else "unknown"
    for a, b in itertools.islice(itertools.product(ours, theirs), MAX_PAIRS):
        sharing = relation(a, b)
        if sharing in ("elements", "copy-on-write"):
            return sharing, b
        if sharing == "unknown":
            found = sharing
    return found, theirs[0]


def buffer_for(allocation: Allocation) -> Buffer:
    """An allocation without its addresses. Its views are in the order in which they start."""
    views = tuple(_views(allocation))
    return Buffer(allocation.nbytes, allocation.device, tuple([v.path for v in views]), views)


def _views(allocation: Allocation) -> Iterator[BufferView]:
    """Each view is compared with the earlier one that reaches furthest, and with the last."""
    base, placed = allocation.address, []
    for path, entry in _by_path(allocation.entries).items():
        start, stop = entry.piece.region.bounds() if entry.piece.region else (base, base)
        placed.append((start - base, base - stop, len(path), path, entry))
    neighbours: list[Entry] = []
    reached = -1
    for start, negated_stop, _, path, entry in sorted(placed):
        region, stop = entry.piece.region, -negated_stop
        place = (start, stop, region.has_gaps()) if region else (None, None, False)
        sharing, other = closest([entry], neighbours) if neighbours else (None, None)
        yield BufferView(path, entry.root, *place, sharing, other.path if other else None)
        neighbours, reached = (
            [entry if stop > reached else neighbours[0], entry],
            max(reached, stop),
        )
    if len(placed) < len(allocation.entries):
        named = {entry.root for entry in allocation.entries if entry.spelled}
        hidden = {(e.path, e.root) for e in allocation.entries if e.root not in named}
        yield from itertools.starmap(BufferView, sorted(hidden))


def _by_path(entries: Sequence[Entry]) -> dict[str, Entry]:
    """The entries that have a path of their own. Several chunks of one value have no one region."""
    found: dict[str, Entry] = {}
    for entry in entries:
        if entry.spelled and found.setdefault(entry.path, entry).piece.region != entry.piece.region:
            found[entry.path] = entry._replace(piece=entry.piece._replace(region=None))
    return found
