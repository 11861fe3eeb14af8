"""What happened to a variable, and in which cell."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from arraylens.core.descriptor import Changes, Descriptor
from arraylens.core.record import Record
from arraylens.core.text import clip, phrase, tuple_text


class Cell(Record, frozen=True):
    """A cell that ran: its execution count, its id in the notebook, and whether it raised."""

    count: int | None = None
    id: str | None = None
    failed: bool = False


class Event(Record, frozen=True):
    """One thing that a cell did to a variable, such as `created` or `float32 → float64`."""

    text: str
    cell: Cell


MAX_CHANGES = 8
"""The changes kept for each variable, besides its creation. The last of each kind always stays."""


@dataclass(slots=True)
class _Life:
    now: Descriptor
    created: Event | None
    changes: list[tuple[set[str], Event]] = field(default_factory=list)


class History:
    """A bounded list of events for each variable that exists."""

    def __init__(self) -> None:
        self._lives: dict[str, _Life] = {}

    def record(self, changes: Changes, cell: Cell | None) -> None:
        """Note what a cell did. Without a cell, the changes were made while nothing watched."""
        for name in changes.removed:
            self._lives.pop(name, None)
        created = Event("created", cell) if cell else None
        for name, descriptor in changes.added.items():
            self._lives[name] = _Life(descriptor, created)
        for name, descriptor in changes.changed.items():
            life = self._lives.setdefault(name, _Life(descriptor, None))
            if not descriptor.error:
                _change(life, descriptor, cell)

    def of(self, name: str) -> tuple[Event, ...]:
        """A variable's events, oldest first."""
        life = self._lives.get(name)
        events = (life.created, *(event for _, event in life.changes)) if life else ()
        return tuple(event for event in events if event)


def _change(life: _Life, descriptor: Descriptor, cell: Cell | None) -> None:
    differences, life.now = _differences(life.now, descriptor), descriptor
    if not differences:
        return
    text = "; ".join(differences.values())
    event = (
        Event(text, cell) if cell else Event(f"{text}, while the panel was not watching", Cell())
    )
    changes = life.changes
    changes.append((set(differences), event))
    if len(changes) > MAX_CHANGES:
        last = {trait: index for index, (traits, _) in enumerate(changes) for trait in traits}
        del changes[min(set(range(len(changes))) - set(last.values()))]


def _differences(before: Descriptor, after: Descriptor) -> dict[str, str]:
    """Each trait that changed, as `old → new`. One that is or was unknown has not changed."""
    pairs = {trait: (read(before), read(after)) for trait, read in _TRAITS.items()}
    found = {
        trait: f"{old} → {new}" for trait, (old, new) in pairs.items() if old and new and old != new
    }
    if columns := _retyped_columns(before, after):
        found["dtype"] = columns
    return found


def _retyped_columns(before: Descriptor, after: Descriptor) -> str:
    was, now = ({column.name: column.dtype for column in v.columns} for v in (before, after))
    retyped = [
        f"{name}: {was[name]} → {new}" for name, new in now.items() if was.get(name, new) != new
    ]
    return phrase(retyped)


def _listed(parts: Iterable[object]) -> str:
    return clip(", ".join(sorted({str(part) for part in parts if part})))


def _dtypes(value: Descriptor) -> str:
    if value.library == "builtins" and value.kind == "scalar":
        return ""  # its type says it all
    return _listed([total.dtype for total in value.totals] or [value.dtype])


_TRAITS: dict[str, Callable[[Descriptor], str]] = {
    "type": lambda value: value.type_name,
    "dtype": _dtypes,
    "shape": lambda v: (
        "" if v.shape is None or v.kind in ("none", "callable") else tuple_text(v.shape)
    ),
    "device": lambda value: _listed([total.device for total in value.totals] or [value.device]),
}
