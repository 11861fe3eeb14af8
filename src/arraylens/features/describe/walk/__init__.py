"""One bounded walk that finds every array-like value inside variables, and runs no user code."""

import gc
import itertools
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from arraylens.core.allocation import Referent
from arraylens.core.descriptor import Finding
from arraylens.core.errors import one_line
from arraylens.core.path import Step
from arraylens.core.text import clip
from arraylens.features.describe.walk.roles import Role, Roles, is_shared_scope
from arraylens.features.describe.walk.skim import SIZED, Skim, Verdict
from arraylens.libraries.common import sample_members
from arraylens.libraries.common.adapter import Adapter

MAX_MEMBERS = 1_000_000
"""The members that one walk reads one by one."""

MIN_MEMBERS = 1000
"""The members that each variable still gets once those are spent."""

MAX_DEPTH = 50
"""The steps in a path."""

SKIM_RATE = 50
"""Plain data, such as a list of strings, is skimmed in bulk. This many items count as a member."""

GLANCE_MEMBERS = 50_000
"""What stands for `MAX_MEMBERS` in a glance."""

GLANCE_ITEMS = 50_000
"""A glance only samples plain data that has more items than this, at all depths."""

_SKIMMED_FROM = 16
_PAUSE_EVERY = 1024

Children = Iterable[tuple[Step, object]]
Rename = Callable[[object, Children], Children]
"""Takes a container and its children, and gives the children with better steps."""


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

    indirect: also follow the references that no path spells: closures, keys, sets, generators,
        the notebook's own classes and autograd graphs.
    also: a value for which it is true is found as an array is, and not opened. It is asked about
        floats, but not text or integers.
    glance: for work that nobody asked for. Of a long container it reads only the first members.
    """

    def __init__(
        self,
        indirect: bool = False,
        also: Callable[[object], bool] | None = None,
        glance: bool = False,
        rename: Rename = lambda container, children: children,
    ) -> None:
        self.left_out: list[Finding] = []
        """What the calls so far did not read, and why."""
        self.partial: set[str] = set()
        """The names that were too large to read whole."""
        self.cyclic: set[str] = set()
        """With `indirect`, the names in which a reference cycle keeps an array alive."""
        self._indirect, self._also, self._glance, self._rename = indirect, also, glance, rename
        self._budget = self._most = GLANCE_MEMBERS if glance else MAX_MEMBERS
        self._roles = Roles()
        self._opened: dict[int, object] = {}
        self._plain: dict[int, tuple[object, list[object]]] = {}

    def arrays(self, name: str, value: object) -> Iterator[Found]:
        """The arrays in a variable, nearest first. A container is opened by one path only."""
        return filter(None, self.search(name, [(name, value)]))

    def search(self, name: str, starts: Sequence[tuple[str, object]]) -> Iterator[Found | None]:
        """Find the arrays under several paths, for which `name` stands. None allows a pause."""
        self._budget = max(self._budget, MIN_MEMBERS)
        near: _Queue = deque([(path, value, 0, None) for path, value in starts])
        far: _Queue = deque()
        seen: dict[int, object] = {}  # holding each value keeps its id from being reused
        gaps: dict[str, str] = {}
        refers: dict[int, list[int]] = {}
        met_twice = False
        also, role_of = self._also, self._roles.of
        while near or far:
            spelled = bool(near)
            path, value, depth, place = (near or far).popleft()
            role, fresh = role_of(value), id(value) not in seen
            extra = also is not None and also(value)
            wanted = (extra or role.kind == "array") and (spelled or fresh)
            yield Found(path, value, role.adapter, spelled, place) if wanted else None
            met_twice |= not fresh
            if extra or role.kind == "closed" or not fresh:
                continue
            seen[id(value)] = value
            refers[id(value)] = referents = []
            try:
                for step, member in (yield from self._open(name, value, role)):
                    self._budget -= 1
                    if self._budget < 0:
                        gaps["too-many"] = f"the walk ends after {self._most:,} members"
                        self.partial.add(name)
                        break
                    if not self._budget % _PAUSE_EVERY:
                        yield None
                    empty = type(member) in SIZED and not member
                    if (empty or role_of(member).kind == "closed") and not (also and also(member)):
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
        if any(role_of(seen[key]).kind == "array" for key in kept):
            self.cyclic.add(name)
        self.left_out += (
            Finding(code, f"Part of {clip(name)} was left out: {why}.")
            for code, why in gaps.items()
        )

    def references(self) -> Counter[int]:
        """For each id, the references to it from all that the walk has opened."""
        return Counter(map(id, gc.get_referents(*self._opened.values())))

    def _open(self, name: str, value: Any, role: Role) -> Generator[None, None, Iterable[Referent]]:
        """The referents of a value that are worth following."""
        if is_shared_scope(value):
            return ()
        tree = role.adapter.tree if role.adapter.library == "builtins" else None
        length = tree.count(value) if tree else len(value) if type(value) in SIZED else 0
        if length >= _SKIMMED_FROM:
            verdict = (
                "plain" if id(value) in self._plain else (yield from self._skim(value, length))
            )
            if verdict == "plain":
                return [(None, scoped) for scoped in self._plain[id(value)][1]]
            if self._glance and (verdict == "long" or length > sample_members.MAX_MEMBERS):
                self.partial.add(name)
                return tree.children(value, 0, sample_members.SAMPLE) if tree else ()
        self._opened[id(value)] = value
        return self._referents(value, role)

    def _skim(self, container: object, length: int) -> Generator[None, None, Verdict]:
        limit = self._budget * SKIM_RATE
        limit = min(limit, GLANCE_ITEMS) if self._glance else limit
        skim = Skim(self._roles, limit, floats=self._also is not None)
        verdict = yield from skim.run(container, length)
        self._budget -= skim.read // SKIM_RATE
        if verdict == "plain":
            self._plain[id(container)] = container, skim.scoped
        return verdict

    def _referents(self, value: Any, role: Role) -> Iterator[Referent]:
        adapter = role.adapter
        if role.referents:
            yield from role.referents(value)
        elif adapter.tree and not adapter.allocations:
            children = adapter.tree.children(value, 0, max(self._budget, 0) + 1)
            yield from self._rename(value, children)
        # A list's items are all that it holds, and an array's allocations stand for its insides.
        if self._indirect and not (
            type(value) is list or type(value) is tuple or adapter.allocations
        ):
            yield from ((None, referent) for referent in gc.get_referents(value))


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
