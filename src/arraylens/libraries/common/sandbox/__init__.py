"""Runs code on private copies of all that it can reach, so that it can change nothing real.

A Python function is rebuilt around private globals, and a class around such functions. Data is
copied. Compiled code cannot be, so it is handed out only if an allow-list has it. Anything else
is a barrier, which stops the run when it is used. Nothing is patched, traced or put back.

This keeps ordinary code from doing harm. It is no defence against code that sets out to escape.
"""

import builtins
import collections
import contextlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from arraylens.libraries.common.introspect import MISSING, is_a, is_native, mro_of
from arraylens.libraries.common.sandbox import (
    allowlist,
    barriers,
    classes,
    containers,
    functions,
    scopes,
)
from arraylens.libraries.common.sandbox.allowlist import Copier
from arraylens.libraries.common.sandbox.barriers import Stopped
from arraylens.libraries.registry import parts

MAX_MEMBERS = 20_000
"""The members that are copied for one variable, or one layer of a model. Past it are barriers."""

_COPIERS = {**containers.COPIERS, **functions.COPIERS, **scopes.COPIERS}


@dataclass(slots=True)
class _Budget:
    left: float = MAX_MEMBERS


class Sandbox:
    """The private copies for one run.

    `stopped` is why the run cannot go on. It stays set even if the code catches the exception.
    `warnings` has the messages that the code would have warned with.
    """

    def __init__(
        self,
        copiers: Mapping[type, Copier] = {},
        outside: Callable[[], contextlib.AbstractContextManager[Any]] = contextlib.nullcontext,
    ) -> None:
        """`copiers` add to the libraries' own. `outside` is the context for a real import."""
        lists = list(parts(lambda library: library.allow_list).values())
        self.stopped: Stopped | None = None
        self.warnings: list[str] = []
        self.outside = outside
        self.lazy_packages = {package for each in lists for package in each.lazy_packages}
        self.impure_methods = frozenset[str]().union(*(each.impure_methods() for each in lists))
        self.wrappers = [name for each in lists for name in each.wrappers]
        self._lists = lists
        self._copiers = {
            id(cls): copier
            for table in (_COPIERS, *(each.copiers for each in lists), copiers)
            for cls, copier in table.items()
        }
        self._constants = tuple(cls for each in lists for cls in each.constants)
        self._copies: dict[int, Any] = {}
        self._originals: dict[int, object] = {}
        self._scopes: dict[int, scopes.PrivateGlobals] = {}
        self._alive: list[object] = []  # so that no other object takes an original's id
        self._unfilled: collections.deque[tuple[Iterator[Any], _Budget]] = collections.deque()
        self._unhashed: collections.deque[tuple[Iterator[Any], _Budget]] = collections.deque()
        self._budget = _Budget()
        self.read_allow_lists()
        self.builtins = scopes.PrivateGlobals(self, vars(builtins))
        # Python reads this one straight from the dict.
        self.builtins["__import__"] = scopes.importer(self)

    def read_allow_lists(self) -> None:
        """Take in what the allow-lists name in the modules that are imported by now."""
        self._pure: dict[int, object] = {}
        self._read_only: dict[int, object] = {}
        self._substitutes: dict[int, Callable[[Any], Any]] = {}
        for each in self._lists:
            self._pure |= allowlist.members(each.pure)
            self._read_only |= allowlist.members(each.read_only)
            self._substitutes |= {id(allowlist.resolve(n)): f for n, f in each.substitutes.items()}

    def private(self, value: object) -> Any:
        """A value's private copy, complete."""
        self.renew_budget()
        made = self.copy(value)
        # A queue and not recursion, so that no depth overflows and what is near is copied first.
        while queue := self._unfilled or self._unhashed:
            filling, self._budget = entry = queue.popleft()
            try:
                if next(filling, MISSING) is not MISSING:  # its keys must be whole to be hashed
                    self._unhashed.append(entry)
            except Exception as error:
                self.stop(f"An object that it uses cannot be copied: {type(error).__name__}.")
        return made

    def copy(self, value: object) -> Any:
        """For copiers: a value's private form, which `private` fills in before it returns."""
        if id(type(value)) in containers.ATOMS:
            return value
        if (made := self._copies.get(id(value), MISSING)) is MISSING:
            budget = self._budget
            made = self._new(value)
            self._budget = budget
        return made

    def _new(self, value: object) -> Any:
        if substitute := self._substitutes.get(id(value)):
            return self._keep(value, substitute(self))
        if id(value) in self._read_only:
            return self._keep(value, barriers.ReadOnly(self, value))
        if self.is_pure(value) or id(value) in self._originals:
            return value
        if is_a(value, type):
            return self._by_copier(classes.copy_class, value)
        if is_a(value, self._constants) and is_native(type(value)):
            return value
        for base in mro_of(type(value)):
            if copier := self._copiers.get(id(base)):
                return self._by_copier(copier, value)
            if is_native(base):
                break
        return barriers.Barrier(self, value)

    def _by_copier(self, copier: Copier, value: object) -> Any:
        filling = copier(self, value, self.copy(type(value)))
        try:
            made = next(filling, MISSING)
        except Exception:  # such as a dict that another thread is changing
            made = MISSING
        if made is MISSING:
            return barriers.Barrier(self, value)
        if (kept := self._keep(value, made)) is made:
            self._unfilled.append((filling, self._budget))
        return kept

    def _keep(self, value: object, made: Any) -> Any:
        """A value's one copy. Making it may have led back to the value, and made one already."""
        kept = self._copies.setdefault(id(value), made)
        self._originals.setdefault(id(kept), value)
        self._alive.append(value)
        return kept

    def scope(self, variables: dict[str, Any]) -> scopes.PrivateGlobals:
        """The private form of a module's or a notebook's global variables."""
        if id(variables) not in self._scopes:
            self._scopes[id(variables)] = scopes.PrivateGlobals(
                self, variables, __builtins__=self.builtins
            )
        return self._scopes[id(variables)]

    def is_pure(self, value: object) -> bool:
        """Whether an allow-list has a function or a class."""
        return id(value) in self._pure

    def original(self, made: Any) -> Any:
        """The value that something is the copy of; if there is none, itself."""
        return self._originals.get(id(made), made)

    def renew_budget(self) -> None:
        """Give the value that is being copied a budget of its own."""
        self._budget = _Budget()

    def afford(self, members: float) -> bool:
        """Take some members out of the budget, if it has that many left."""
        enough = members <= self._budget.left
        self._budget.left -= members if enough else 0
        return enough

    def stop(self, reason: str, is_refusal: bool = True) -> NoReturn:
        """End the run, for a reason that is one sentence."""
        self.stopped = self.stopped or Stopped(reason, is_refusal)
        raise self.stopped

    def close(self) -> None:
        """Let go of everything real at once, since the copies lie in cycles."""
        for made in self._copies.values():
            if id(made) not in self._copies:  # else it is the real thing, shared
                (classes.retire if is_a(made, type) else containers.empty)(made)
        for scope in self._scopes.values():
            containers.empty(scope)
        if self.stopped:
            self.stopped.with_traceback(None).stack.clear()
        vars(self).clear()
