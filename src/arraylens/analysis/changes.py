"""Watches a namespace: fingerprints every variable, and describes only those that changed."""

import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from arraylens.analysis.describe import row_for
from arraylens.libraries import survey
from arraylens.libraries.registry import adapter_for
from arraylens.model.descriptor import Changes, Descriptor
from arraylens.model.errors import one_line
from arraylens.model.extent import Extent, bytes_by_device


class _Seen(NamedTuple):
    fingerprint: object
    descriptor: Descriptor
    extents: list[Extent]


class Watcher:
    """Reports how variables change. It keeps no reference to any of their values."""

    def __init__(self, variables: Callable[[], Mapping[str, object]]) -> None:
        self._variables = variables
        self._seen: dict[str, _Seen] = {}

    def refresh(self) -> Changes:
        """The changes since the last call. The first call lists every variable as added."""
        variables, seen = self._variables(), self._seen
        fresh: dict[str, _Seen] = {}
        for name, value in variables.items():
            fingerprint = _fingerprint(value)
            before = seen.get(name)
            # An error may pass, as when another thread was resizing a container.
            if before is None or before[0] != fingerprint or before[1].error:
                now = _Seen(fingerprint, row_for(value, name, preview=True), _extents(value))
                if now != before:
                    fresh[name] = now
        added = {name: now.descriptor for name, now in fresh.items() if name not in seen}
        changed = {name: now.descriptor for name, now in fresh.items() if name in seen}
        any_gone = len(seen) + len(added) > len(variables)
        removed = tuple(name for name in seen if name not in variables) if any_gone else ()
        if fresh or removed:
            # One assignment, so that an interrupt loses no change.
            self._seen = {name: fresh.get(name) or seen[name] for name in variables}
        return Changes(added, changed, removed)

    @property
    def variables(self) -> dict[str, Descriptor]:
        """Every variable's descriptor, as of the last refresh."""
        return {name: seen.descriptor for name, seen in self._seen.items()}

    def bytes_by_device(self) -> dict[str, int]:
        """The memory that the variables held at the last refresh. Shared bytes count once."""
        extents = itertools.chain.from_iterable(seen.extents for seen in self._seen.values())
        return bytes_by_device(extent for extent in extents if extent.role != "file")


def _fingerprint(value: object) -> object:
    cls = type(value)
    try:
        adapter = adapter_for(cls)
        if adapter.fingerprint and not adapter.members:
            return id(value), id(cls), adapter.fingerprint(value)
        return id(value), id(cls), survey.fingerprint(value, adapter)
    except Exception as error:
        return id(value), one_line(error)


def _extents(value: object) -> list[Extent]:
    try:
        return survey.extents(value, adapter_for(type(value)))
    except Exception:  # the value's row names the error
        return []
