"""Walks from each root, and sorts the views that it finds into allocations."""

import types
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec import Struct

from arraylens.core.allocation import GRAPH, AllocationView
from arraylens.core.descriptor import Finding
from arraylens.core.errors import one_line
from arraylens.core.job import Job
from arraylens.core.mapped_files import MappedFiles
from arraylens.core.path import Step
from arraylens.core.text import clip
from arraylens.features.describe.walk import Found, Walk
from arraylens.features.memory.graphs import detaching
from arraylens.features.memory.records import HolderKind, LazyValue
from arraylens.libraries.builtins.buffers import owner_allocations
from arraylens.libraries.common.buffer_views import views_of
from arraylens.libraries.common.introspect import is_a
from arraylens.shell.privacy.names import Names

_IN_GRAPH = GRAPH.code("")


class Root(Struct, frozen=True):
    """A variable or a hidden holder, with the paths at which it starts and their values.

    `release` is the code that empties a hidden holder. `referrers` counts the references to a
    variable's value, its own name apart.
    """

    name: str
    kind: HolderKind
    starts: Sequence[tuple[str, object]]
    release: str = ""
    referrers: int = 0


class Entry(Struct, gc=False):
    """A view, and how a root reaches it. `value_path` names the value, `path` perhaps a column."""

    root: str
    path: str
    value_path: str
    view: AllocationView
    identity: int
    library: str | None
    spelled: bool

    @property
    def in_graph(self) -> bool:
        """Whether an autograd graph saved it."""
        return not self.spelled and self.path.endswith(_IN_GRAPH)


class MergedAllocation(Struct, gc=False):
    """Allocations that overlap, as one. `roots` are the names that hold it, sorted."""

    device: str
    address: int
    nbytes: int
    entries: list[Entry]
    roots: tuple[str, ...] = ()

    @property
    def whole(self) -> bool:
        """Whether its owner was seen."""
        return any(entry.view.whole for entry in self.entries)


class Account(Struct, gc=False):
    """The facts that the walk learnt about a root that holds memory.

    A reference cycle keeps an array of a root `in_cycle` alive. `detach` is code that drops its
    autograd graphs. Something that the walk did not meet refers to a `referenced` one, though if
    it `is_array`, that may be just a view. A `partial` one was too large to read whole.
    """

    kind: HolderKind
    release: str
    is_array: bool
    detach: str | None
    in_cycle: bool
    partial: bool
    referenced: bool = False

    @property
    def needs_collecting(self) -> bool:
        """A traceback's frames refer to each other, and what was not seen may be a cycle."""
        unseen = self.partial or (self.referenced and not self.is_array)
        return self.in_cycle or self.kind == "traceback" or unseen


@dataclass(slots=True)
class Ledger:
    """Everything that the roots hold. It refers to none of their values.

    `collect` is code that frees reference cycles.
    """

    collect: str
    accounts: dict[str, Account] = field(default_factory=dict)
    merged_allocations: list[MergedAllocation] = field(default_factory=list)
    files: list[MergedAllocation] = field(default_factory=list)
    lazy: list[LazyValue] = field(default_factory=list)
    left_out: list[Finding] = field(default_factory=list)


def read_ledger(roots: Sequence[Root], walk: Walk, names: Names) -> Job[Ledger]:
    """Walk from every root."""
    ledger = Ledger(_collect(roots))
    entries: list[Entry] = []
    for done, root in enumerate(roots):
        arrays, own = [], _lent_bytes(root)
        for array in walk.search(root.name, root.starts):
            if array:
                arrays.append(array)
                own += entries_of(root.name, array, ledger, names)
            yield done / len(roots)
        if own:
            ledger.accounts[root.name] = _account(root, arrays, own, walk)
            entries += own
    for name in _referenced(roots, walk.references()) & ledger.accounts.keys():
        ledger.accounts[name].referenced = True
    ledger.left_out = list(dict.fromkeys(ledger.left_out + walk.left_out))
    files = MappedFiles()
    for merged in _merged(entries):
        # One that only a `bytes` holds is left out.
        if any(entry.identity for entry in merged.entries):
            mapped = files.back([entry.view.allocation for entry in merged.entries])
            (ledger.files if mapped else ledger.merged_allocations).append(merged)
        yield 1.0
    return ledger


def _account(root: Root, arrays: list[Found], entries: list[Entry], walk: Walk) -> Account:
    name = root.name
    is_array = bool(arrays) and arrays[0].path == name and arrays[0].spelled
    graphs = root.kind == "variable" and any(entry.in_graph for entry in entries)
    detach = detaching(arrays) if graphs else None
    return Account(
        root.kind, root.release, is_array, detach, name in walk.cyclic, name in walk.partial
    )


def _referenced(roots: Sequence[Root], known: Counter[int]) -> set[str]:
    """The variables whose values have more references than the roots and the walk account for."""
    known.update(id(value) for root in roots for _, value in root.starts)
    # A hidden holder refers to each of its values from more places than it lists.
    hidden = {id(value) for root in roots if root.kind != "variable" for _, value in root.starts}
    return {
        root.name
        for root in roots
        for _, value in root.starts
        if root.referrers >= known[id(value)] and id(value) not in hidden
    }


def _entries(root: str, array: Found, names: Names) -> list[Entry]:
    path, value, adapter, spelled, _ = array
    views = [view for view in views_of(value, adapter) if view.allocation.nbytes]
    withheld = names.withheld(value) if spelled and any(view.step for view in views) else {}

    def path_of(step: Step) -> str:
        return (withheld[step].step if withheld and step in withheld else step).code(path)

    return [
        Entry(
            root,
            path_of(view.step) if view.step and spelled else path,
            path,
            view,
            id(value),
            adapter.library,
            spelled,
        )
        for view in views
    ]


def entries_of(root: str, array: Found, ledger: Ledger, names: Names) -> list[Entry]:
    """A value's entries. One that has none is noted as lazy or as left out, unless it is empty."""
    try:
        if entries := _entries(root, array, names):
            return entries
        about = array.adapter.describe(array.value, False)
        if "lazy" in about.flags or about.device == "meta":
            ledger.lazy += [LazyValue(array.path, about.nbytes)] if array.spelled else []
            return []
        if about.held_bytes == 0 or about.size == 0:
            return []
        why = f"this {about.type_name} does not say where its memory is"
    except Exception as error:
        why = f"reading it gave {one_line(error)}"
    ledger.left_out.append(Finding("unreadable", f"{clip(array.path)} was left out: {why}."))
    return []


def _lent_bytes(root: Root) -> list[Entry]:
    """A `bytes` is no array, so it has no identity, and counts only where an array borrows it."""
    return [
        Entry(root.name, path, path, AllocationView(allocation), 0, None, True)
        for path, value in root.starts
        if is_a(value, bytes)
        for allocation in owner_allocations(value)
    ]


def _merged(entries: list[Entry]) -> list[MergedAllocation]:
    """Merge allocations that overlap, since two libraries may know different parts of one."""
    merged_allocations: list[MergedAllocation] = []
    last = MergedAllocation("", 0, 0, [])
    for entry in sorted(entries, key=attrgetter("view.allocation")):
        device, address, nbytes, _ = entry.view.allocation
        if device != last.device or address >= last.address + last.nbytes:
            last = MergedAllocation(device, address, 0, [])
            merged_allocations.append(last)
        last.nbytes = max(last.nbytes, address + nbytes - last.address)
        last.entries.append(entry)
    for merged in merged_allocations:
        merged.roots = tuple(sorted({entry.root for entry in merged.entries}))
    return merged_allocations


def _collect(roots: Sequence[Root]) -> str:
    """Code that frees reference cycles, and does not rebind a variable named `gc`."""
    named = (value for root in roots if root.name == "gc" for _, value in root.starts)
    taken = any(not is_a(value, types.ModuleType) for value in named)
    return "__import__('gc').collect();" if taken else "import gc; gc.collect();"
