"""One bounded walk that finds every array-like value inside variables, and runs no user code.

It goes through adapters' trees. A library whose values hold more than their trees show has a
`links.py`, whose `LINKS` maps a class to the function that lists a value's links.
"""

import gc
import itertools
import types
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from arraylens.analysis.describe import row_for
from arraylens.libraries.adapter import Adapter
from arraylens.libraries.introspect import is_a, mro_of, package_of
from arraylens.libraries.registry import LIBRARIES, adapter_for, loaded
from arraylens.model.descriptor import Finding
from arraylens.model.errors import one_line
from arraylens.model.extent import Link
from arraylens.model.path import Step
from arraylens.model.text import clip

MAX_MEMBERS = 1_000_000
"""The members that one walk reads one by one."""

MIN_MEMBERS = 1000
"""The members that each variable still gets once those are spent."""

MAX_DEPTH = 50
"""The steps in a path."""

SKIM_RATE = 50
"""Plain data, such as a list of strings, is skimmed in bulk. This many items count as a member."""

_SKIMMED_FROM = 16
_SKIMMED_LEVELS = 8
_SIZED = frozenset((list, tuple, dict, set, frozenset))
_DISCRETE = frozenset((str, bytes, int, bool, type(None)))
# These lead to shared scopes, so a skim hands them to the walk.
_SCOPED = (type, types.FunctionType)
_ARRAY_KINDS = ("array", "frame", "series", "index")
# Through any of these a walk would reach the whole process.
_MACHINERY = frozenset(
    ("IPython", "ipykernel", "comm", "zmq", "tornado", "asyncio", "logging", "arraylens")
)

_Role = Literal["array", "container", "closed"]


class _Sort(NamedTuple):
    """How the walk treats the values of one class."""

    role: _Role
    adapter: Adapter
    links: Callable[[Any], Iterable[Link]] | None


class Place(NamedTuple):
    """The container in which a value was found, and the step from it."""

    path: str
    container: Any
    step: Step


class Found(NamedTuple):
    """An array-like value. Unless `spelled`, `path` names only something that refers to it."""

    path: str
    value: Any
    adapter: Adapter
    spelled: bool = True
    place: Place | None = None


_Queue = deque[tuple[str, object, int, Place | None]]


class Walk:
    """Finds arrays, within one budget for all its calls. It must not be kept.

    With `indirect` it also follows the references that no path spells: closures, keys, sets,
    generators, the notebook's own classes and autograd graphs. A value for which `also` is true
    is found as an array is, and not opened; it is asked about floats, but not text or integers.
    """

    def __init__(
        self, indirect: bool = False, also: Callable[[object], bool] | None = None
    ) -> None:
        self.left_out: list[Finding] = []
        """What the calls so far did not read, and why."""
        self.in_cycle = False
        """With `indirect`, whether a reference cycle keeps an array of the last call alive."""
        self._indirect, self._also = indirect, also
        self._budget = MAX_MEMBERS
        self._sorts: dict[int, _Sort] = {}
        modules = filter(None, (loaded(library, "links") for library in LIBRARIES))
        self._special = {id(cls): read for module in modules for cls, read in module.LINKS.items()}
        self._opened: dict[int, object] = {}
        self._skimmed: dict[int, tuple[object, list[object]]] = {}

    def arrays(self, name: str, value: object) -> Iterator[Found]:
        """The arrays in a variable, nearest first. A container is opened by one path only."""
        return self.arrays_under(name, [(name, value)])

    def arrays_under(self, name: str, starts: Sequence[tuple[str, object]]) -> Iterator[Found]:
        """The same from several paths, which `name` stands for in `left_out`."""
        self._budget = max(self._budget, MIN_MEMBERS)
        near: _Queue = deque([(path, value, 0, None) for path, value in starts])
        far: _Queue = deque()
        seen: dict[int, object] = {}  # holding each value keeps its id from being reused
        gaps: dict[str, str] = {}
        refers: dict[int, list[int]] = {}
        met_twice = False
        also = self._also
        while near or far:
            spelled = bool(near)
            path, value, depth, place = (near or far).popleft()
            sort = self._sort_of(value)
            fresh = id(value) not in seen
            extra = also is not None and also(value)
            if (extra or sort.role == "array") and (spelled or fresh):
                yield Found(path, value, sort.adapter, spelled, place)
            met_twice |= not fresh
            if extra or sort.role == "closed" or not fresh:
                continue
            seen[id(value)] = value
            refers[id(value)] = referents = []
            try:
                for step, member in self._links(value, sort):
                    self._budget -= 1
                    if self._budget < 0:
                        gaps["too-many"] = f"the walk ends after {MAX_MEMBERS:,} members"
                        break
                    if self._sort_of(member).role == "closed" and not (also and also(member)):
                        continue
                    referents.append(id(member))
                    if step and spelled and depth < MAX_DEPTH:
                        near.append((step.code(path), member, depth + 1, Place(path, value, step)))
                    elif self._indirect:
                        far.append((path, member, depth, None))
                    elif step:
                        gaps["too-deep"] = f"it nests more than {MAX_DEPTH} deep"
            except Exception as error:
                gaps.setdefault("unreadable", f"{clip(path)} gave {one_line(error)}")
        kept = _kept_by_cycles(refers) if met_twice and self._indirect else ()
        self.in_cycle = any(self._sort_of(seen[key]).role == "array" for key in kept)
        self.left_out += (
            Finding(code, f"Part of {clip(name)} was left out: {why}.")
            for code, why in gaps.items()
        )

    def references(self) -> Counter[int]:
        """For each id, the references to it from all that the walk has opened."""
        return Counter(map(id, gc.get_referents(*self._opened.values())))

    def _sort_of(self, value: object) -> _Sort:
        cls = type(value)
        sort = self._sorts.get(id(cls))
        if sort is None:
            adapter = adapter_for(cls)
            links = next(filter(None, map(self._special.get, map(id, mro_of(cls)))), None)
            sort = self._sorts[id(cls)] = _Sort(_role(value, adapter), adapter, links)
        return sort

    def _links(self, value: Any, sort: _Sort) -> Iterable[Link]:
        if _is_shared_scope(value) or (type(value) in _SIZED and not value):
            return
        if (rest := self._skim(value, sort)) is not None:
            yield from ((None, scoped) for scoped in rest)
            return
        self._opened[id(value)] = value
        if sort.links:
            yield from sort.links(value)
        elif sort.adapter.tree and not sort.adapter.extents:
            yield from sort.adapter.tree.children(value, 0, max(self._budget, 0) + 1)
        # A list's items are all that it holds, and an array's extents stand for its insides.
        done = type(value) is list or type(value) is tuple or sort.adapter.extents
        if self._indirect and not done:
            yield from ((None, referent) for referent in gc.get_referents(value))

    def _skim(self, container: Any, sort: _Sort) -> list[object] | None:
        """Reads a long container a level at a time. If no array is in it, gives the classes and
        functions that are; otherwise, or where that is dear to learn, None."""
        if id(container) in self._skimmed:
            return self._skimmed[id(container)][1]
        tree = sort.adapter.tree if sort.adapter.library == "builtins" else None
        size = tree.count(container) if tree else len(container) if type(container) in _SIZED else 0
        if size < _SKIMMED_FROM:
            return None
        level, scoped, seen = [container], list[object](), {id(container)}
        for depth in range(_SKIMMED_LEVELS):
            if size > self._budget * SKIM_RATE:
                return None
            items = container if type(container) is list and not depth else gc.get_referents(*level)
            self._budget -= len(items) // SKIM_RATE
            inner = self._containers_among(items)
            if inner is None:
                return None
            level = []
            for item in inner:
                if id(item) not in seen:
                    seen.add(id(item))
                    (scoped if issubclass(type(item), _SCOPED) else level).append(item)
            if not level:
                self._skimmed[id(container)] = container, scoped
                return scoped
            size = sum([len(item) for item in level if type(item) in _SIZED])
        return None

    def _containers_among(self, items: list[Any]) -> list[Any] | None:
        """The items that may hold more; None if an item needs the walk's own attention."""
        inner = set()
        for cls in set(map(type, items)):
            sort = self._sorts.get(id(cls)) or self._sort_of(
                next(i for i in items if type(i) is cls)
            )
            if sort.role == "container" and not sort.links:
                inner.add(cls)
            elif sort.role != "closed" or (self._also and cls not in _DISCRETE):
                return None
        return [item for item in items if type(item) in inner] if inner else []


def _kept_by_cycles(refers: dict[int, list[int]]) -> list[int]:
    """The ids that counting references alone would never free."""
    counts = Counter(itertools.chain.from_iterable(refers.values()))
    freed = [key for key in refers if key not in counts]
    for key in freed:
        for referent in refers.get(key, ()):
            counts[referent] -= 1
            if not counts[referent]:
                freed.append(referent)
    return [key for key in refers if counts.get(key)]


def _is_scalar(cls: type) -> bool:
    return cls is type(None) or adapter_for(cls).preview is not None


def _role(value: object, adapter: Adapter) -> _Role:
    if adapter.extents:
        return "array"
    if (
        _is_scalar(type(value))
        or is_a(value, types.ModuleType)
        or package_of(type(value)) in _MACHINERY
    ):
        return "closed"
    # A lazy array has no allocations, so only its descriptor tells.
    return (
        "array" if not adapter.members and row_for(value, "").kind in _ARRAY_KINDS else "container"
    )


def _is_shared_scope(value: Any) -> bool:
    """Whether this is a module's globals or a library's class, which no variable keeps alive."""
    if type(value) is dict:
        return "__builtins__" in value or "__spec__" in value
    return is_a(value, type) and package_of(value) != "__main__"
