"""The whole map, and the account of one value."""

from collections.abc import Iterable, Sequence

from arraylens.core.job import Job
from arraylens.features.describe.walk import Walk
from arraylens.features.describe.walk.keys import KeyNames
from arraylens.features.memory.devices import devices
from arraylens.features.memory.ledger import (
    Entry,
    Ledger,
    MergedAllocation,
    Root,
    entries_of,
    read_ledger,
)
from arraylens.features.memory.records import Buffer, MemoryMap, Sharing, VariableMemory
from arraylens.features.memory.release import Releases, graph_name
from arraylens.features.memory.sharing import STRONGEST_FIRST, buffer_for, closest
from arraylens.shell.privacy.names import Names


def memory_map(roots: Sequence[Root], names: Names, partial: bool = False) -> Job[MemoryMap]:
    """The map of what the roots hold. If they are `partial`, nothing is certain to be freed."""
    walk = Walk(indirect=True, rename=_key_names(roots, names).children)
    ledger = yield from read_ledger(roots, walk, names)
    releases = Releases(ledger, complete=not (partial or walk.partial))
    return MemoryMap(
        _buffers(ledger.merged_allocations),
        tuple(devices(ledger, releases.shares)),
        tuple(releases.holders()),
        tuple(releases.groups()),
        _buffers(ledger.files),
        tuple(ledger.lazy),
        tuple(ledger.left_out),
    )


def variable_memory(
    roots: Sequence[Root], path: str, value: object, names: Names, glance: bool = False
) -> Job[VariableMemory]:
    """The memory that a value shares with the roots and, for a variable, that deleting it frees.

    A `glance` takes a bounded time, since it only samples long containers.
    """
    keys = _key_names(roots, names)
    own, walk = (Walk(indirect=True, glance=glance, rename=keys.children) for _ in range(2))
    arrays = list(own.arrays(path, value))
    if not arrays:
        return VariableMemory(path, {})
    ledger = yield from read_ledger(roots, walk, names)
    ours = [e for array in arrays if array.spelled for e in entries_of(path, array, ledger, names)]
    releases = Releases(ledger, complete=True)
    holders = {holder.name: holder for holder in releases.holders()}
    return VariableMemory(
        path,
        _partners(path, ours, ledger),
        holders.get(path),
        holders.get(graph_name(path)),
        next((g for g in releases.groups() if path in g.names), None),
        sum(f.nbytes for f in ledger.files if any(e.root == path and e.spelled for e in f.entries)),
        tuple(sorted(walk.partial)),
    )


def _key_names(roots: Sequence[Root], names: Names) -> KeyNames:
    return KeyNames(dict(root.starts[0] for root in roots if root.kind == "variable"), names)


def _buffers(merged_allocations: Iterable[MergedAllocation]) -> tuple[Buffer, ...]:
    buffers = map(buffer_for, merged_allocations)
    return tuple(sorted(buffers, key=lambda b: (-b.nbytes, b.holders, b.device)))


def _partners(path: str, ours: list[Entry], ledger: Ledger) -> dict[Sharing, tuple[str, ...]]:
    """The paths with which a value shares. Several in one variable are named by that variable."""
    by_allocation: dict[object, list[Entry]] = {}
    for entry in ours:
        by_allocation.setdefault(entry.view.allocation, []).append(entry)
    own_paths = {entry.value_path for entry in ours}
    found: dict[Sharing, dict[str, str]] = {sharing: {} for sharing in STRONGEST_FIRST}
    for merged in ledger.merged_allocations + ledger.files:
        allocations = dict.fromkeys(entry.view.allocation for entry in merged.entries)
        here = [entry for allocation in allocations for entry in by_allocation.get(allocation, ())]
        others: dict[str, list[Entry]] = {}
        for entry in merged.entries if here else ():
            inside = path.startswith((f"{entry.value_path}[", f"{entry.value_path}."))
            if entry.spelled and entry.value_path not in own_paths and not inside:
                others.setdefault(entry.root, []).append(entry)
        for root, theirs in others.items():
            sharing, entry = closest(here, theirs)
            several = root in found[sharing] or len(theirs) > 1
            found[sharing][root] = root if several else entry.path
    return {sharing: tuple(sorted(names.values())) for sharing, names in found.items() if names}
