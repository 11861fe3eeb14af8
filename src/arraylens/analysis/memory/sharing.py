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
    base = allocation.address
    spelled: dict[str, Entry] = {}
    for entry in (entry for entry in allocation.entries if entry.spelled):
        if spelled.setdefault(entry.path, entry).piece.region != entry.piece.region:
            # Several chunks of one value have no one region.
            spelled[entry.path] = entry._replace(piece=entry.piece._replace(region=None))
    placed = []
    for path, entry in spelled.items():
        start, stop = entry.piece.region.bounds() if entry.piece.region else (base, base)
        placed.append((start, -stop, len(path), path, entry))
    neighbours: list[Entry] = []
    reached = base
    for start, negated_stop, _, path, entry in sorted(placed):
        first, last = (start - base, -negated_stop - base) if entry.piece.region else (None, None)
        if neighbours:
            sharing, other = closest([entry], neighbours)
            yield BufferView(path, entry.root, first, last, sharing, other.path)
        else:
            yield BufferView(path, entry.root, first, last)
        furthest = entry if -negated_stop > reached or not neighbours else neighbours[0]
        neighbours, reached = [furthest, entry], max(reached, -negated_stop)
    if len(spelled) < len(allocation.entries):
        named = {entry.root for entry in spelled.values()}
        hidden = {(e.path, e.root) for e in allocation.entries if e.root not in named}
        yield from itertools.starmap(BufferView, sorted(hidden))
