"""Finds a library's record, and the adapter for a class. Each is loaded on first use."""

import functools
import importlib
import os
import pkgutil
import sys
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from arraylens.libraries.common.adapter import Adapter
from arraylens.libraries.common.introspect import mro_of, package_of
from arraylens.libraries.library import Library

T = TypeVar("T")

_IS_FOLDER = {
    module.name: module.ispkg
    for module in pkgutil.iter_modules([os.path.dirname(__file__)])
    if module.name not in ("common", "library", "registry")
}
LIBRARIES = tuple(sorted(_IS_FOLDER))
"""The import names of the supported libraries. Each has a file or a folder with a `LIBRARY`."""

_NO_SUPPORT = Library()

# Keyed by id, so that a user's class is neither hashed nor kept alive.
_by_class: dict[int, Adapter] = {}


@functools.cache
def library(name: str | None) -> Library:
    """A library's record, or an empty one. Using it may import the library."""
    if name not in _IS_FOLDER:
        return _NO_SUPPORT
    record: Library = importlib.import_module(f"{__package__}.{name}").LIBRARY
    return record


def imported(name: str | None) -> Library:
    """A library's record if the user has imported that library, and otherwise an empty one."""
    return library(name) if name in sys.modules else _NO_SUPPORT


def parts(
    read: Callable[[Library], T | None],
    on_error: Callable[[str, Exception], object] = lambda name, error: None,
    *,
    unimported: bool = False,
) -> dict[str, T]:
    """One part of each imported library, by name. A library whose part fails is left out.

    With `unimported`, the other folders are read too. A single file imports its library at once.
    """
    found: dict[str, T] = {}
    for name in LIBRARIES:
        try:
            part = read(library(name) if unimported and _IS_FOLDER[name] else imported(name))
        except Exception as error:
            on_error(name, error)
        else:
            found |= {} if part is None else {name: part}
    return found


def adapter_for(cls: type) -> Adapter:
    """The adapter for a class: its own, that of its nearest known base, or a safe default."""
    adapter = _by_class.get(id(cls))
    if adapter is None:
        from arraylens.libraries.common import (
            hooks,  # late, since a hook's answer is looked up here
        )

        adapter = _by_class[id(cls)] = hooks.adapter_for(cls, *_nearest_known(cls))
        weakref.finalize(cls, _by_class.pop, id(cls), None).atexit = False
    return adapter


def adapter_without_hooks(cls: type) -> Adapter:
    """The adapter that a class would have if it had not opted in to being described."""
    from arraylens.libraries.common import hooks

    return hooks.without_hooks(cls, *_nearest_known(cls))


def forget() -> None:
    """Look every class up afresh, after a registration."""
    _by_class.clear()


def _nearest_known(cls: type) -> tuple[type, Adapter]:
    bases = mro_of(cls)
    packages = {package_of(base) for base in bases}
    known: dict[int, Adapter] = {}
    for name in LIBRARIES:
        # A prefix, since jax defines its arrays in jaxlib, and cupy its sparse ones in cupyx.
        if any(package.startswith(name) for package in packages):
            try:
                adapters = imported(name).adapters or {}
            except Exception as error:
                return cls, _failing(name, str(error))
            known |= {id(_resolve(key)): adapter for key, adapter in adapters.items()}
    return next((base, known[id(base)]) for base in bases if id(base) in known)


def _failing(name: str, message: str) -> Adapter:
    """The adapter for the values of a library whose support does not load. Each gets an error."""

    def fail(*_: Any) -> NoReturn:
        raise ImportError(message)

    return Adapter(name, fail, id, fail)


def _resolve(key: type | str) -> object:
    """A class, given as itself or as `module:Name`, for a submodule that may not be imported."""
    if not isinstance(key, str):
        return key
    module, _, name = key.partition(":")
    return vars(sys.modules[module]).get(name) if module in sys.modules else None
