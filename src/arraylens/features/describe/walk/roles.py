"""How a walk treats the values of each class."""

import functools
import types
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from arraylens.core.allocation import Referent
from arraylens.features.describe.api import row_for
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import is_a, mro_of, package_of
from arraylens.libraries.registry import adapter_for, parts

_ARRAY_KINDS = ("array", "frame", "series", "index")
# Through any of these a walk would reach the whole process.
_MACHINERY = frozenset(
    ("IPython", "ipykernel", "comm", "zmq", "tornado", "asyncio", "logging", "arraylens")
)

_Kind = Literal["array", "container", "closed"]


class Role(NamedTuple):
    """How a walk treats one class.

    An array is found and opened, a container only opened, and a closed value passed over.
    """

    kind: _Kind
    adapter: Adapter
    referents: Callable[[Any], Iterable[Referent]] | None


class Roles:
    """The roles of the classes that one walk meets."""

    def __init__(self) -> None:
        self._broken: set[str | None] = set()
        tables = parts(lambda one: one.referents, lambda name, _: self._broken.add(name))
        self._referents = {
            id(cls): read for table in tables.values() for cls, read in table.items()
        }
        self._known: dict[int, Role] = {}

    def of(self, value: object) -> Role:
        """The role of a value, which the first of its class decides."""
        cls = type(value)
        role = self._known.get(id(cls))
        if role is None:
            adapter = adapter_for(cls)
            referents = next(filter(None, map(self._referents.get, map(id, mro_of(cls)))), None)
            if adapter.library in self._broken:
                referents = functools.partial(_unlisted, adapter.library)
            role = self._known[id(cls)] = Role(_kind(value, adapter), adapter, referents)
        return role

    def of_class(self, cls: type, values: list[object]) -> Role:
        """The role of a class, of which there is an instance among `values`."""
        return self._known.get(id(cls)) or self.of(next(v for v in values if type(v) is cls))


def _unlisted(name: str | None, value: object) -> Iterable[Referent]:
    """Stands for referents that did not load, so that the walk says what it left out."""
    raise ImportError(f"what the values of {name} keep alive cannot be read")


def is_shared_scope(value: Any) -> bool:
    """Whether this is a module's globals or a library's class, which no variable keeps alive."""
    if type(value) is dict:
        return "__builtins__" in value or "__spec__" in value
    return is_a(value, type) and package_of(value) != "__main__"


def _kind(value: object, adapter: Adapter) -> _Kind:
    if adapter.allocations:
        return "array"
    is_scalar = value is None or adapter.preview is not None
    if is_scalar or is_a(value, types.ModuleType) or package_of(type(value)) in _MACHINERY:
        return "closed"
    # A lazy array has no allocations, so only its descriptor tells.
    is_lazy = not adapter.members and row_for(value, "").kind in _ARRAY_KINDS
    return "array" if is_lazy else "container"
