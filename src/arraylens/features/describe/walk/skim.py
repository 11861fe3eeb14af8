"""Reads plain data, such as a list of records, in bulk, to learn that no array is in it."""

import gc
import types
from collections import OrderedDict
from collections.abc import Generator
from typing import Any, Literal

from arraylens.features.describe.walk.roles import Roles

SIZED = frozenset((list, tuple, dict, OrderedDict, set, frozenset))

_BATCH = 2048
_LEVELS = 8
_DISCRETE = frozenset((str, bytes, int, bool, type(None)))
_SCOPED = (type, types.FunctionType)

Verdict = Literal["plain", "mixed", "long"]
"""There is no array in it, something in it needs the walk's attention, or it passed the limit."""


class Skim:
    """One container's skim, of at most `limit` items. With `floats`, one makes it mixed."""

    def __init__(self, roles: Roles, limit: int, floats: bool) -> None:
        self.read = 0
        """The items read so far."""
        self.scoped: list[object] = []
        """The classes and functions met. They lead to shared scopes, so the walk takes them."""
        self._roles, self._limit, self._floats = roles, limit, floats
        self._seen: set[int] = set()

    def run(self, container: object, length: int) -> Generator[None, None, Verdict]:
        """Pauses after each batch."""
        self._seen.add(id(container))
        return self._open([container], length, 0)

    def _open(self, containers: list[Any], size: int, level: int) -> Generator[None, None, Verdict]:
        if self.read + size > self._limit:
            return "long"
        items = gc.get_referents(*containers)
        self.read += len(items)
        for start in range(0, len(items), _BATCH):
            inner = self._containers_among(items[start : start + _BATCH], level)
            if inner is None or (inner and level == _LEVELS):
                return "mixed"
            size = sum([len(item) for item in inner if type(item) in SIZED])
            if inner and (verdict := (yield from self._open(inner, size, level + 1))) != "plain":
                return verdict
            yield
        return "plain"

    def _containers_among(self, items: list[Any], level: int) -> list[Any] | None:
        """The items that may hold more; None if one needs the walk's attention."""
        opened, scoped = set[type](), set[type]()
        for cls in set(map(type, items)):
            role = self._roles.of_class(cls, items)
            if role.kind == "container" and not role.referents:
                (scoped if issubclass(cls, _SCOPED) else opened).add(cls)
            elif role.kind != "closed" or (self._floats and cls not in _DISCRETE):
                return None
        self.scoped += self._unseen(items, scoped, remember=True)
        # The container's own items are most of all, and seldom met again.
        return self._unseen(items, opened, remember=level > 0)

    def _unseen(self, items: list[Any], classes: set[type], remember: bool) -> list[Any]:
        if not classes:
            return []
        found = {id(item): item for item in items if type(item) in classes}
        for key in self._seen.intersection(found):
            del found[key]
        if remember:
            self._seen.update(found)
        return list(found.values())
