"""Takes out of a memory map the keys that the rest of the report keeps private."""

import re
from collections.abc import Container, Iterable

from msgspec.structs import replace

from arraylens.core.descriptor import Finding
from arraylens.core.text import count_text
from arraylens.features.describe.walk.keys import is_positional
from arraylens.features.memory.records import Buffer, BufferView, MemoryMap
from arraylens.features.report.members import MAX_ITEMS

_WITHHELD = "[…]"
_OUTPUT = re.compile(r"Out\[\d+\]")


def withheld(memory: MemoryMap, listed: Container[str]) -> MemoryMap:
    """The map with each path cut at the first key that is not `listed`. The totals stay whole."""
    buffers, dropped = _buffers(memory.buffers, listed)
    files, dropped_files = _buffers(memory.files, listed)
    lazy = (replace(one, path=_cut(one.path, listed)) for one in memory.lazy)
    # The sentence about an unreadable value quotes its path and its error.
    notes = [note for note in memory.left_out if note.code != "unreadable"]
    if unreadable := len(memory.left_out) - len(notes):
        message = f"The memory of {count_text(unreadable, 'value')} could not be read."
        notes.append(Finding("unreadable", message))
    if unlisted := dropped + dropped_files:
        message = f"The totals include {count_text(unlisted, 'more buffer')} in large containers."
        notes.append(Finding("unlisted", message))
    return replace(memory, buffers=buffers, files=files, lazy=tuple(lazy), left_out=tuple(notes))


def _buffers(buffers: Iterable[Buffer], listed: Container[str]) -> tuple[tuple[Buffer, ...], int]:
    """The buffers, of which only the largest stay if they have no name; and how many went."""
    kept, nameless = [], 0
    for buffer in buffers:
        if all(path in listed for path in buffer.holders):
            kept.append(buffer)
            continue
        views: dict[str, BufferView] = {}
        for view in buffer.views:
            path = _cut(view.path, listed)
            partner = view.shares_with and _cut(view.shares_with, listed)
            # Views under one name have no one range.
            merged = BufferView(path, view.holder) if path in views else None
            views[path] = merged or replace(view, path=path, shares_with=partner)
        named = any(not path.endswith(_WITHHELD) for path in views)
        nameless += not named
        if named or nameless <= MAX_ITEMS:
            kept.append(replace(buffer, holders=tuple(views), views=tuple(views.values())))
    return tuple(kept), max(nameless - MAX_ITEMS, 0)


def is_public(path: str, listed: Container[str]) -> bool:
    """Whether a report that has the `listed` paths may show this one too."""
    return _cut(path, listed) == path


def _cut(path: str, listed: Container[str]) -> str:
    """`table['alice'].grad` becomes `table[…]`. Attributes are code, and stay."""
    if path in listed:
        return path
    starts = (path[: end.end()] for end in re.finditer(r"\]", path))
    known = max((len(s) for s in starts if s in listed or _OUTPUT.fullmatch(s)), default=0)
    if is_positional(path) and not known:  # [*table.values()][3]
        return _cut(path[2 : path.rindex(".values()]")], listed).removesuffix(_WITHHELD) + _WITHHELD
    key = path.find("[", known)
    return path if key < 0 else path[:key] + _WITHHELD
