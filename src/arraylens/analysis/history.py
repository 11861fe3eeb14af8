"""Remembers which cell created each variable, and which changed its dtype, shape or device."""

from arraylens.model.descriptor import Changes, Descriptor
from arraylens.model.history import Cell, Event
from arraylens.model.text import clip, tuple_text

MAX_CHANGES = 8
"""The changes kept for each variable, besides its creation."""


class History:
    """A bounded list of events for each variable that exists."""

    def __init__(self) -> None:
        self._traits: dict[str, tuple[str, ...]] = {}
        self._created: dict[str, Event] = {}
        self._changes: dict[str, list[Event]] = {}

    def record(self, changes: Changes, cell: Cell | None) -> None:
        """Note what a cell did. Without a cell, the cause of the changes is unknown."""
        for name in changes.removed:
            for table in (self._traits, self._created, self._changes):
                table.pop(name, None)
        for name, found in changes.added.items():
            self._traits[name] = _traits(found)
            if cell:
                self._created[name] = Event("created", cell)
        for name, found in changes.changed.items():
            before, after = self._traits.get(name, ()), _traits(found)
            self._traits[name] = after
            if before and before != after:
                events = [
                    *self._changes.get(name, ()),
                    Event(_change_text(before, after), cell or Cell()),
                ]
                self._changes[name] = events[-MAX_CHANGES:]

    def of(self, name: str) -> tuple[Event, ...]:
        """A variable's events, oldest first."""
        created = [self._created[name]] if name in self._created else []
        return (*created, *self._changes.get(name, ()))


def _traits(value: Descriptor) -> tuple[str, ...]:
    dtypes = dict.fromkeys(str(total.dtype) for total in value.totals) or [str(value.dtype or "")]
    shape = tuple_text(value.shape) if value.shape else ""
    return value.type_name, clip(", ".join(dtypes)), shape, value.device or ""


def _change_text(before: tuple[str, ...], after: tuple[str, ...]) -> str:
    pairs = zip(before, after, strict=True)
    return "; ".join(f"{old or 'none'} → {new or 'none'}" for old, new in pairs if old != new)
