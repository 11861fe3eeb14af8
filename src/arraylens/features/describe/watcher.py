"""Watches a namespace: fingerprints every variable, and describes only those that changed."""

from msgspec import Struct

from arraylens.core.allocation import MAPPED, Allocation, Held, bytes_by_device
from arraylens.core.collector import collector_paused
from arraylens.core.descriptor import Changes, Descriptor
from arraylens.core.errors import one_line
from arraylens.core.mapped_files import MappedFiles
from arraylens.core.pages import maps_listed_once
from arraylens.features.describe.api import row_for
from arraylens.libraries.common import sample_members
from arraylens.libraries.registry import adapter_for
from arraylens.shell.namespace import Namespace, namespace_or_default, variables_in

CHECKED_BYTES = 16 * 2**20
"""From this size a variable is looked up in the system's list of mapped files, which is slow."""


class _Seen(Struct, gc=False):
    fingerprint: object
    descriptor: Descriptor
    allocations: list[Allocation]


class Watcher:
    """Watches a namespace. Each `refresh()` gives the `Changes` since the one before.

    It keeps no reference to any variable's value.
    """

    def __init__(self, namespace: Namespace | None = None) -> None:
        self._namespace = namespace_or_default(namespace)
        self._seen: dict[str, _Seen] = {}
        self._held: Held | None = None

    def refresh(self) -> Changes:
        """The changes since the last call. The first call lists every variable as added."""
        variables, seen = variables_in(self._namespace), self._seen
        fresh: dict[str, _Seen] = {}
        files = MappedFiles()
        with collector_paused(), maps_listed_once():
            for name, value in variables.items():
                fingerprint = _fingerprint(value)
                before = seen.get(name)
                # An error may pass, as when another thread was resizing a container.
                if before is None or before.fingerprint != fingerprint or before.descriptor.error:
                    descriptor = row_for(value, name, preview=True)
                    now = _Seen(fingerprint, descriptor, _allocations(value, files))
                    if now != before:
                        fresh[name] = now
        added = {name: now.descriptor for name, now in fresh.items() if name not in seen}
        changed = {name: now.descriptor for name, now in fresh.items() if name in seen}
        any_gone = len(seen) + len(added) > len(variables)
        removed = tuple(name for name in seen if name not in variables) if any_gone else ()
        touched = (*fresh.values(), *(seen[name] for name in (*changed, *removed)))
        if any(one.allocations for one in touched):
            self._held = None
        if touched:
            # One assignment, so that an interrupt loses no change.
            kept = seen | fresh
            self._seen = {name: kept[name] for name in variables} if removed else kept
        return Changes(added, changed, removed)

    @property
    def variables(self) -> dict[str, Descriptor]:
        """Every variable's descriptor, as of the last refresh."""
        return {name: seen.descriptor for name, seen in self._seen.items()}

    @property
    def held(self) -> Held:
        """The memory that the variables held at the last refresh."""
        if self._held is None:
            every = self._seen.values()
            cut_short = (
                one for one in every if one.descriptor.sampled and not one.descriptor.totals
            )
            sampled = {allocation.device for one in cut_short for allocation in one.allocations}
            nbytes = bytes_by_device(allocation for one in every for allocation in one.allocations)
            mapped = nbytes.pop(MAPPED, 0)
            self._held = Held(nbytes, mapped, sampled)
        return self._held


def _fingerprint(value: object) -> object:
    cls = type(value)
    try:
        adapter = adapter_for(cls)
        if adapter.fingerprint and not adapter.members:
            return id(value), id(cls), adapter.fingerprint(value)
        return id(value), id(cls), sample_members.fingerprint(value, adapter)
    except Exception as error:
        return id(value), one_line(error)


def _allocations(value: object, files: MappedFiles) -> list[Allocation]:
    try:
        allocations = sample_members.allocations(value, adapter_for(type(value)))
    except Exception:  # the value's row names the error
        return []
    large = sum([allocation.nbytes for allocation in allocations]) >= CHECKED_BYTES
    return [
        e._replace(device=MAPPED) if e.role == "file" or (large and files.back([e])) else e
        for e in allocations
    ]
