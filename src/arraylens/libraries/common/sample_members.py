"""Walks containers, a level at a time, to find the arrays in them."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from arraylens.core.allocation import Allocation
from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.registry import adapter_for

SAMPLE = 16
"""The members of each container that the automatic pass reads to learn whether it holds arrays."""

SHORT = 100
"""The outermost container is read whole up to this length."""

MAX_SAMPLED = 256
"""The members, at all depths, after which such a first look ends."""

MAX_MEMBERS = 4096
"""The members, at all depths, that the automatic pass reads in a variable that holds arrays."""


@dataclass(slots=True)
class Members:
    """A container's members at all depths. It refers to the user's values, so it must not be kept.

    `leaves` are the members that are no containers, in runs of one class. `outline` differs
    whenever the containers hold other objects.
    """

    leaves: list[tuple[Adapter, list[Any]]] = field(default_factory=list)
    outline: list[object] = field(default_factory=list)
    complete: bool = True

    def arrays(self) -> Iterator[tuple[Adapter, Any]]:
        """Each leaf that has memory of its own, once."""
        for adapter, values in self.leaves:
            if adapter.allocations:
                for value in {id(value): value for value in values}.values():
                    yield adapter, value

    def allocations(self) -> Iterator[Allocation]:
        """The allocations of all the arrays."""
        for adapter, values in self.leaves:
            if adapter.allocations:
                for value in values:
                    yield from adapter.allocations(value)


def sample_members(value: object, adapter: Adapter, thorough: bool) -> Members:
    """Everything in a container or, unless `thorough`, as much as the limits above allow."""
    if thorough:
        return _walk(value, adapter, sys.maxsize)
    glance = _walk(value, adapter, MAX_SAMPLED, glancing=True)
    if glance.complete or not any(leaf.allocations for leaf, _ in glance.leaves):
        return glance
    return _walk(value, adapter, MAX_MEMBERS)


def fingerprint(value: object, adapter: Adapter) -> object:
    """Something cheap that differs once any value, container or not, has changed."""
    if not adapter.members:
        return adapter.fingerprint_of(value)
    members = sample_members(value, adapter, False)
    marks = members.outline
    for leaf, values in members.leaves:
        if leaf.fingerprint_many:
            marks.append(leaf.fingerprint_many(values))
        else:
            marks.append(list(map(leaf.fingerprint or leaf.fingerprint_of, values)))
    return marks


def allocations(value: object, adapter: Adapter) -> list[Allocation]:
    """The allocations that any value keeps alive, as far as the automatic pass sees."""
    if adapter.members:
        return list(sample_members(value, adapter, False).allocations())
    return list(adapter.allocations(value)) if adapter.allocations else []


def _walk(root: object, first: Adapter, most: int, glancing: bool = False) -> Members:
    """Read `most` members. A glance takes few from each container, and ends at an array."""
    found = Members()
    each, later = (SHORT, SAMPLE) if glancing else (most, most)
    seen = set()
    containers: list[tuple[Adapter, list[Any]]] = [(first, [root])]
    while containers:
        level: list[Any] = []
        for adapter, values in containers:
            assert adapter.members
            for value in values:
                if len(level) >= most:
                    found.complete = False
                    break
                if id(value) not in seen:
                    seen.add(id(value))
                    members, whole = adapter.members(value, each)
                    level += members
                    found.complete &= whole
                    if adapter.fingerprint:
                        found.outline.append(adapter.fingerprint(value))
        most, each = most - len(level), later
        found.outline.append(list(map(id, level)))
        containers = []
        for cls, values in _by_class(level):
            adapter = adapter_for(cls)
            (containers if adapter.members else found.leaves).append((adapter, values))
            if glancing and adapter.allocations and not found.complete:
                return found
    return found


def _by_class(values: list[Any]) -> list[tuple[type, list[Any]]]:
    classes = set(map(type, values))
    if len(classes) == 1:
        return [(classes.pop(), values)]
    groups: dict[type, list[Any]] = {}
    for value in values:
        groups.setdefault(type(value), []).append(value)
    return list(groups.items())
