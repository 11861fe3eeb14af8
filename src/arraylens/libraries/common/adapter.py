"""What a library tells arraylens about one of its types."""

import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from arraylens.core.allocation import Allocation
from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import DType
from arraylens.core.path import Step
from arraylens.libraries.common.introspect import type_name

Advice = Mapping[str, str | Callable[[Descriptor], str | None]]


def advised(advice: Advice, remedy: str, value: Descriptor, name: str) -> str | None:
    """The expression that applies a remedy to the value called `name`, if its library has one."""
    template = advice.get(remedy)
    chosen = template(value) if callable(template) else template
    return chosen and chosen.format(name)


@dataclass(frozen=True, slots=True)
class Tree:
    """How to open a value on request.

    `children(value, start, stop)` reads one page of the `count(value)` there are.
    `child(value, step)` raises LookupError for a step that leads nowhere; without it, the
    children are searched in turn.
    """

    count: Callable[[Any], int]
    children: Callable[[Any, int, int], Iterable[tuple[Step, object]]]
    child: Callable[[Any, Step], object] | None = None


def listed_tree(children: Callable[[Any], list[tuple[Step, object]]]) -> Tree:
    """The tree of a value whose children are few and cheap enough to list at once."""
    return Tree(lambda value: len(children(value)), lambda value, a, b: children(value)[a:b])


@dataclass(frozen=True, slots=True)
class Adapter:
    """Stateless functions over one type and its subclasses. None of them runs a subclass's code.

    describe: takes the value and `thorough`. With `thorough` off it is part of the automatic
        pass, and its cost is bounded. With it on, a container may be read to its last member.
        Neither may load or compute anything.
    fingerprint: something cheap that compares unequal once the descriptor or the allocations would
        differ. It holds no reference to the value, nor a weak one to an ndarray or a tensor:
        NumPy will not resize, nor torch swap, an object that has one. Without it, the descriptor
        itself serves.
    fingerprint_many: a quicker one for many members of a container, all of one class. It need
        only follow their writes and what the container's totals say.
    allocations: the memory that the value itself keeps alive. Having this makes it an array,
        which containers total and the map lists. If no address is known, use `no_allocations`.
    missing_bytes: why the elements cannot be read, if their memory is gone. Without it, the
        system is asked about the allocations. See `presence.missing_bytes`.
    members: makes the value a container, whose totals and allocations are those of what it holds.
        It takes a limit, and gives about that many members at most, and whether they are all.
    library: the import name of the library whose `Library` record handles the value.
    preview: the contents as a short text, for scalars.
    advice: the code for the remedies `compact`, `contiguous`, `native` and `detach`, in which `{}`
        stands for the value's name, or functions that choose it.
    on_request: the adapter for scans and conversions, if it calls a protocol that the automatic
        pass may not.
    """

    library: str | None
    describe: Callable[[Any, bool], Descriptor]
    fingerprint: Callable[[Any], object] | None = None
    allocations: Callable[[Any], Iterable[Allocation]] | None = None
    members: Callable[[Any, int], tuple[list[Any], bool]] | None = None
    tree: Tree | None = None
    preview: Callable[[Any], str] | None = None
    advice: Advice = field(default_factory=dict)
    fingerprint_many: Callable[[list[Any]], object] | None = None
    missing_bytes: Callable[[Any], str | None] | None = None
    on_request: "Adapter | None" = None

    def asked(self) -> "Adapter":
        """The adapter for a request that needs the value's elements."""
        return self.on_request or self

    def fingerprint_of(self, value: object) -> object:
        """The value's fingerprint, by whichever means the adapter has."""
        return self.fingerprint(value) if self.fingerprint else self.describe(value, False)


def identity(value: object) -> object:
    """A weak token for a value. Unlike its `id`, no later value can have the same."""
    token = weakref.ref(value)
    return id(token), token  # the id first, so that two values are never compared


def no_allocations(value: object) -> tuple[()]:
    """The allocations of an array that holds no memory that can be seen."""
    return ()


def dtype_adapter(
    library: str, from_native: Callable[[Any], DType], name: str | None = None
) -> Adapter:
    """The adapter for a library's dtype objects. `name` stands for the names of their classes."""

    def describe(native: object, thorough: bool) -> Descriptor:
        return Descriptor("dtype", name or type_name(native), library, from_native(native), ())

    return Adapter(library, describe)
