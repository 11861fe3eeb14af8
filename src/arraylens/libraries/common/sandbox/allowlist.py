"""Allow-lists: the parts of each library that are known to have no effects."""

import fnmatch
import functools
import re
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from arraylens.libraries.common.introspect import class_dict, is_a, package_of

Copier = Callable[[Any, Any, Any], Iterator[Any]]
"""Takes a sandbox, a value and the class for its copy. It yields the copy, and then fills it in."""


@dataclass(frozen=True, eq=False)
class AllowList:
    """The parts of one library that code in a sandbox may use.

    Names are given by module, as patterns with spaces between them. A leading `-` takes names
    out, and `*` alone is every public name. Only modules that are imported already are read.
    """

    pure: Mapping[str, str] = field(default_factory=dict)
    """Functions and classes that do no I/O, and write to nothing but their arguments."""

    read_only: Mapping[str, str] = field(default_factory=dict)
    """Objects that are pure to call, but whose attributes are checked and cannot be set."""

    substitutes: Mapping[str, Callable[[Any], Any]] = field(default_factory=dict)
    """By `module:Class.name`, what makes a harmless replacement when it is given the sandbox."""

    wrappers: tuple[str, ...] = ()
    """The attributes in which a compiler's wrapper keeps the function to run in its place."""

    copiers: Mapping[type, Copier] = field(default_factory=dict)
    """How to copy instances of a class and its subclasses. Python's own classes need none."""

    constants: tuple[type, ...] = ()
    """Classes whose instances cannot change."""

    impure_methods: Callable[[], frozenset[str]] = frozenset
    """The attributes of the pure classes that do have effects."""

    lazy_packages: tuple[str, ...] = ()
    """Packages that import their own submodules late, which they may also do in a sandbox."""


def members(names: Mapping[str, str]) -> dict[int, object]:
    """The objects that some patterns name, by id."""
    found: dict[int, object] = {}
    for module, patterns in names.items():
        if resolve(module) is not None:
            found |= _matching(module, patterns)
    return found


def resolve(name: str) -> object:
    """The object called `module:Class.name`, or None if its module is not imported."""
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in filter(None, path.split(".")):
        found = None if found is None else vars(found).get(part)
    return found


@functools.cache
def _matching(module: str, patterns: str) -> dict[int, object]:
    stored = dict(vars(resolve(module)))
    names: set[str] = set()
    for pattern in patterns.split():
        matched = fnmatch.filter(stored, "[!_]*" if pattern == "*" else pattern.removeprefix("-"))
        names = names.difference(matched) if pattern.startswith("-") else names.union(matched)
    package = re.split("[.:]", module)[0]
    values = (stored[name] for name in names)
    values = (value.__func__ if type(value) is staticmethod else value for value in values)
    return {id(value): value for value in values if callable(value) and _is_own(value, package)}


def _is_own(value: object, package: str) -> bool:
    """Whether a package defines a callable itself. Another's may have been patched in."""
    if type(value) is types.FunctionType:
        home = str(value.__globals__.get("__name__")).partition(".")[0]
    elif is_a(value, (types.MethodType, functools.partial)):
        return False
    else:
        cls: Any = value if is_a(value, type) else type(value)
        home = package_of(cls)
        if (
            type(class_dict(cls).get("__call__")) is types.WrapperDescriptorType
            and cls is not value
        ):
            return True  # compiled, so it is not a patch written in a notebook
    both_standard = {home, package} <= sys.stdlib_module_names
    return home in (package, "builtins") or both_standard
