"""What code in a sandbox gets in place of an object that can be neither shared nor copied."""

import sys
import traceback
from collections.abc import Iterator
from typing import Any, NoReturn

from arraylens.libraries.common.introspect import class_dict, class_name, is_native, type_name

MARK = " (outside the sandbox)"
"""Ends the names that only a sandbox makes. An error that quotes it would not really happen."""

_OPERATORS = "add sub mul matmul truediv floordiv mod pow lshift rshift and xor or"
_PROTOCOLS = """call getattribute setattr delattr getitem setitem delitem len iter next reversed
    contains bool int float index neg pos abs invert lt le gt ge eq ne enter exit str repr format
    fspath"""


class Stopped(BaseException):
    """Ends a run in a sandbox, and is no `Exception`, so that a retry loop does not swallow it.

    `stack` has the frames that were running, each with its line, the innermost first. A refusal
    is the sandbox's own: the code would have gone outside it.
    """

    def __init__(self, reason: str, is_refusal: bool) -> None:
        super().__init__(reason)
        self.is_refusal = is_refusal
        self.stack = list(traceback.walk_stack(sys._getframe(1)))


def not_known(name: str) -> str:
    """The reason to stop at a call that no allow-list has."""
    return f"It calls {name}, which is not known to be free of effects."


class Barrier:
    """Stops the run when it is used in any way. It can only be stored, and passed on."""

    __slots__ = ("__weakref__", "_reason", "_sandbox")

    def __init__(self, sandbox: Any, value: Any, reason: str | None = None) -> None:
        is_compiled = "__call__" in class_dict(type(value)) and is_native(type(value))
        if is_compiled and type(name := getattr(value, "__name__", None)) is str:
            reason = reason or not_known(name)
        reason = reason or f"It uses an object of class {type_name(value)} that cannot be copied."
        object.__setattr__(self, "_sandbox", sandbox)
        object.__setattr__(self, "_reason", reason)


def _stop(barrier: Barrier, *_: object, **__: object) -> NoReturn:
    raise object.__getattribute__(barrier, "_sandbox").stop(
        object.__getattribute__(barrier, "_reason")
    )


for _name in (*_PROTOCOLS.split(), *(p + o for o in _OPERATORS.split() for p in ("", "r", "i"))):
    setattr(Barrier, f"__{_name}__", _stop)


class ReadOnly:
    """A real object whose attributes come through the sandbox, and cannot be set.

    For a class, `isinstance` works. It can be called only if it is `pure`.
    """

    __slots__ = ("__pure", "__real", "__sandbox", "__weakref__")

    def __init__(self, sandbox: Any, real: Any, pure: bool = True) -> None:
        for name, value in (("sandbox", sandbox), ("real", real), ("pure", pure)):
            object.__setattr__(self, f"_ReadOnly__{name}", value)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if not self.__pure:
            self.__sandbox.stop(not_known(class_name(self.__real)))
        return self.__real(*arguments, **keywords)

    def __getattr__(self, name: str) -> Any:
        if name == "__mro_entries__" or not (self.__pure or name.startswith("__")):
            self.__sandbox.stop(not_known(f"{self.__real.__name__}.{name}"))
        return self.__sandbox.private(getattr(self.__real, name))

    def __setattr__(self, name: str, value: object = None) -> NoReturn:
        raise self.__sandbox.stop(f"It changes {self.__real.__name__}.{name}.")

    __delattr__ = __setattr__

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self.__real)

    def __subclasscheck__(self, cls: Any) -> bool:
        return issubclass(cls.__real if type(cls) is ReadOnly else cls, self.__real)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__real

    def __hash__(self) -> int:
        return hash(self.__real)

    def __or__(self, other: Any) -> Any:
        return self.__real | (other.__real if type(other) is ReadOnly else other)

    __ror__ = __or__


def read_only(sandbox: Any, value: object, _: Any) -> Iterator[Any]:
    """The copier for objects that are pure, but that could be changed."""
    yield ReadOnly(sandbox, value)


Barrier.__name__ = ReadOnly.__name__ = f"object{MARK}"
