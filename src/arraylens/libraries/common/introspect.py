"""Reading classes and instances without running their code, or their metaclass's."""

import types
from collections.abc import Callable, Mapping
from typing import Any

from arraylens.core.text import clip

MISSING: Any = object()

mro_of: Callable[[type], tuple[type, ...]] = vars(type)["__mro__"].__get__
class_dict: Callable[[type], Mapping[str, Any]] = vars(type)["__dict__"].__get__
name_of: Callable[[type], str] = vars(type)["__name__"].__get__
_module_of: Callable[[type], object] = vars(type)["__module__"].__get__
_flags_of: Callable[[type], int] = vars(type)["__flags__"].__get__

_IMMUTABLE, _HEAP = 1 << 8, 1 << 9
_COMPILED = (types.WrapperDescriptorType, types.MethodDescriptorType)
_NATIVE_SLOTS = (types.GetSetDescriptorType, types.MemberDescriptorType)


def class_name(cls: type) -> str:
    """A class's own name."""
    return clip(name_of(cls))


def type_name(value: object) -> str:
    """The name of a value's class."""
    return class_name(type(value))


def package_of(cls: type) -> str:
    """The top-level package that defines a class; empty if the class does not say."""
    try:
        module = _module_of(cls)
    except AttributeError:
        return ""
    return module.partition(".")[0] if type(module) is str else ""


def is_a(value: object, cls: type | tuple[type, ...]) -> bool:
    """`isinstance`, without its fallback to the value's own `__class__` property."""
    return issubclass(type(value), cls)


def is_native(cls: type) -> bool:
    """Whether compiled code defines a class, whose instances may then hold state out of sight."""
    if _flags_of(cls) & (_IMMUTABLE | _HEAP) != _HEAP:
        return True
    stored = class_dict(cls)
    new, init = stored.get("__new__"), stored.get("__init__")
    return (
        (type(new) is types.BuiltinFunctionType and new.__self__ is cls)
        or any(
            type(method) in _COMPILED and method.__objclass__ is cls  # type: ignore[union-attr]
            for method in (init, stored.get("__call__"), stored.get("__repr__"))
        )
        or type(init).__name__ == "instancemethod"
    )  # pybind11's


def class_attribute(cls: type, name: str) -> Any:
    """The attribute that a class or its bases define under `name`, unbound; otherwise MISSING."""
    for base in mro_of(cls):
        found = class_dict(base).get(name, MISSING)
        if found is not MISSING:
            return found
    return MISSING


def instance_dict(value: object) -> dict[str, Any]:
    """The value's own `__dict__`; an empty one if it has none that can be read unnoticed."""
    slot = class_attribute(type(value), "__dict__")
    found = slot.__get__(value) if type(slot) in _NATIVE_SLOTS else None
    return found if type(found) is dict else {}


def stored_attributes(value: object) -> dict[str, Any]:
    """The attributes in a value's `__dict__` and its `__slots__`."""
    found = {k: v for k, v in instance_dict(value).copy().items() if type(k) is str}
    for base in mro_of(type(value)):
        if "__slots__" not in class_dict(base):
            continue
        for name, slot in class_dict(base).items():
            if type(slot) is types.MemberDescriptorType:
                try:
                    found[name] = slot.__get__(value)
                except AttributeError:  # the slot is empty
                    continue
    return found
