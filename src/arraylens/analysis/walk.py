"""One bounded walk that finds every array-like value inside variables, and runs no user code.

It goes through adapters' trees. A library whose values hold more than their trees show has a
`links.py`, whose `LINKS` maps a class to the function that lists a value's links.
"""

import gc
import sys
from collections import deque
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

MAX_MEMBERS = 2_000_000
"""The members that one walk reads one by one."""

MIN_MEMBERS = 1000
"""The members that each variable still gets once those are spent."""

MAX_DEPTH = 50
"""The steps in a path."""

SKIM_RATE = 25
"""Plain data, such as a list of strings, is skimmed in bulk. This many items count as a member."""

_SKIMMED_FROM = 16
_PLAIN = frozenset((list, tuple, dict, set, frozenset))
_DISCRETE = frozenset((str, bytes, int, bool, type(None)))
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
        self.returns = 0
        """How often the last call came back to a value from which it started."""
        self._indirect, self._also = indirect, also
        self._budget = MAX_MEMBERS
        self._sorts: dict[int, _Sort] = {}
        modules = filter(None, (loaded(library, "links") for library in LIBRARIES))
        self._special = {id(cls): read for module in modules for cls, read in module.LINKS.items()}
        self._barren: dict[int, object] = {}

    def arrays(self, name: str, value: object) -> Iterator[Found]:
        """The arrays in a variable, nearest first. A container is opened by one path only."""
        return self.arrays_under(name, [(name, value)])

    def arrays_under(self, name: str, starts: Sequence[tuple[str, object]]) -> Iterator[Found]:
        """The same from several paths, which `name` stands for in `left_out`."""
        self._budget, self.returns = max(self._budget, MIN_MEMBERS), 0
        near: _Queue = deque([(path, value, 0, None) for path, value in starts])
        far: _Queue = deque()
        first = {id(value) for _, value in starts}
        seen: dict[int, object] = {}  # holding each value keeps its id from being reused
        gaps: dict[str, str] = {}
        also = self._also
        while near or far:
            spelled = bool(near)
            path, value, depth, place = (near or far).popleft()
            sort = self._sort_of(value)
            fresh = id(value) not in seen
            extra = also is not None and also(value)
            if (extra or sort.role == "array") and (spelled or fresh):
                yield Found(path, value, sort.adapter, spelled, place)
            if extra or sort.role == "closed" or not fresh:
                continue
            seen[id(value)] = value
            try:
                for step, member in self._links(value, sort):
                    self._budget -= 1
                    if self._budget < 0:
                        gaps["too-many"] = f"the walk ends after {MAX_MEMBERS:,} members"
                        break
                    self.returns += id(member) in first
                    if self._sort_of(member).role == "closed" and not (also and also(member)):
                        continue
                    if step and spelled and depth < MAX_DEPTH:
                        near.append((step.code(path), member, depth + 1, Place(path, value, step)))
                    elif self._indirect:
                        far.append((path, member, depth, None))
                    elif step:
                        gaps["too-deep"] = f"it nests more than {MAX_DEPTH} deep"
            except Exception as error:
                gaps.setdefault("unreadable", f"{clip(path)} gave {one_line(error)}")
        self.left_out += (
            Finding(code, f"Part of {clip(name)} was left out: {why}.")
            for code, why in gaps.items()
        )

    def _sort_of(self, value: object) -> _Sort:
        cls = type(value)
        sort = self._sorts.get(id(cls))
        if sort is None:
            adapter = adapter_for(cls)
            links = next(filter(None, map(self._special.get, map(id, mro_of(cls)))), None)
            sort = self._sorts[id(cls)] = _Sort(_role(value, adapter), adapter, links)
        return sort

    def _links(self, value: Any, sort: _Sort) -> Iterable[Link]:
        if _is_shared_scope(value) or (type(value) in _PLAIN and self._is_barren(value)):
            return
        if sort.links:
            yield from sort.links(value)
        elif sort.role == "container" and sort.adapter.tree:
            yield from sort.adapter.tree.children(value, 0, self._budget + 1)
        # A list's items are all that it holds, and an array's extents stand for its insides.
        done = type(value) is list or type(value) is tuple or sort.adapter.extents
        if self._indirect and not done:
            yield from ((None, referent) for referent in gc.get_referents(value))

    def _is_barren(self, container: Any) -> bool:
        """Whether a plain container holds only scalars, at any depth. False where that is dear."""
        if id(container) in self._barren or not container:
            return True
        level, size = [container], len(container)
        allowed = self._budget * SKIM_RATE if size >= _SKIMMED_FROM else 0
        for _ in range(8):
            allowed -= size
            if allowed < 0:
                return False
            self._budget -= size // SKIM_RATE
            items = level[0] if len(level) == 1 and type(level[0]) is list else None
            items = items or gc.get_referents(*level)
            classes = set(map(type, items))
            if not all(map(_DISCRETE.__contains__ if self._also else _is_scalar, classes - _PLAIN)):
                return False
            level = [item for item in items if type(item) in _PLAIN] if classes & _PLAIN else []
            size = sum(map(len, level))
            if not size:
                self._barren[id(container)] = container
                return True
        return False


def _is_scalar(cls: type) -> bool:
    return cls is type(None) or adapter_for(cls).preview is not None


def _role(value: object, adapter: Adapter) -> _Role:
    if adapter.extents:
        return "array"
    if _is_scalar(type(value)) or is_a(value, type(sys)) or package_of(type(value)) in _MACHINERY:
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
