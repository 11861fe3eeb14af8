"""Copies a class, so that its methods run in the sandbox and its attributes are private."""

import abc
import types
from collections.abc import Iterator
from typing import Any

from arraylens.libraries.common.introspect import class_dict, is_a, is_native, name_of
from arraylens.libraries.common.sandbox.barriers import ReadOnly

_bases_of = vars(type)["__bases__"].__get__
_qualname_of = vars(type)["__qualname__"].__get__

_AT_CREATION = ("__module__", "__slots__", "__orig_bases__")
_LEFT_OUT = frozenset(("__init_subclass__", "__del__", "_abc_impl", *_AT_CREATION))
"""Copying is not subclassing, and a copy's end is not the original's."""

_CALLED_FROM_OUTSIDE = {"__subclasses__", "__subclasscheck__", "__subclasshook__"}
_LAYOUT = (types.GetSetDescriptorType, types.MemberDescriptorType)


def retire(cls: type) -> None:
    """Make a copy inert. Until it is collected, its real bases list it among their subclasses."""
    for name in _CALLED_FROM_OUTSIDE & class_dict(cls).keys():
        type.__delattr__(cls, name)


def copy_class(sandbox: Any, cls: type, metaclass: Any) -> Iterator[Any]:
    """A class like another, made without running any of its own or its metaclass's code."""
    if is_native(cls) and issubclass(cls, BaseException):
        yield cls
        return
    bases = () if is_native(cls) else tuple(map(sandbox.copy, _bases_of(cls)))
    if not (bases and all(is_a(each, type) for each in (*bases, metaclass))):
        yield ReadOnly(sandbox, cls, pure=False)
        return
    sandbox.renew_budget()
    stored = dict(class_dict(cls))
    initial = {name: stored[name] for name in _AT_CREATION if name in stored}
    initial["__qualname__"] = _qualname_of(cls)
    create: Any = abc.ABCMeta.__new__ if issubclass(metaclass, abc.ABCMeta) else type.__new__
    made = create(metaclass, name_of(cls), bases, initial)
    type.__setattr__(made, "__abstractmethods__", ())  # instances are made before it is filled in
    yield made

    def subclasses(copied: type) -> Any:
        return sandbox.private(type.__subclasses__(sandbox.original(copied)))

    if create is type.__new__:  # any thread's `isinstance` may ask this of an abstract class
        type.__setattr__(made, "__subclasses__", classmethod(subclasses))
    for name, value in stored.items():
        if name not in _LEFT_OUT and type(value) not in _LAYOUT:
            type.__setattr__(made, name, sandbox.copy(value))
