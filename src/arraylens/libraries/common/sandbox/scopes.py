"""Private global variables and modules. Each name is copied when it is first read."""

import importlib
import importlib.util
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from arraylens.libraries.common.introspect import MISSING, class_attribute, instance_dict
from arraylens.libraries.common.sandbox.allowlist import Copier
from arraylens.libraries.common.sandbox.barriers import MARK

_READ_DIRECTLY = ("__name__", "__package__")
"""Compiled code, such as `import`, reads these without asking for what is missing."""


class PrivateGlobals(dict[str, Any]):
    """Global variables. What the code assigns stays here."""

    def __init__(self, sandbox: Any, real: dict[str, Any], **initial: Any) -> None:
        super().__init__({name: real[name] for name in _READ_DIRECTLY if name in real}, **initial)
        self._sandbox, self._real = sandbox, real

    def __missing__(self, name: str) -> Any:
        self[name] = made = self._sandbox.private(self._real[name.removesuffix(MARK)])
        return made

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._real

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


def _module(sandbox: Any, module: types.ModuleType, cls: Any) -> Iterator[Any]:
    """A module's attributes are its functions' globals, or else what its class makes of them."""
    stored = instance_dict(module)
    scope = sandbox.scope(stored)

    def read(made: Any, marked: str) -> Any:
        name = marked.removesuffix(MARK)
        if name in stored:
            return scope[name]
        if name == "__dict__":
            return scope
        if class_attribute(cls, name) is not MISSING:
            return object.__getattribute__(made, name)
        if "__getattr__" in stored:
            return scope["__getattr__"](name)
        raise AttributeError(f"module {stored.get('__name__')!r} has no attribute {name!r}")

    def write(made: Any, name: str, value: object = None) -> NoReturn:
        raise sandbox.stop(f"It changes {stored.get('__name__')}.{name}.")

    members = {"__getattribute__": read, "__setattr__": write, "__delattr__": write}
    yield types.ModuleType.__new__(type("module", (cls,), members))


def import_module(sandbox: Any, name: str, package: str | None = None) -> Any:
    """A module that is imported already, or one that its library imports late."""
    name = importlib.util.resolve_name(name, package)
    if name not in sys.modules:
        if name.partition(".")[0] not in sandbox.lazy_packages & sys.modules.keys():
            sandbox.stop(f"It imports {name}, which is not imported yet.")
        with sandbox.outside():
            importlib.import_module(name)
        sandbox.read_allow_lists()
    return sandbox.private(sys.modules[name])


def importer(sandbox: Any) -> Callable[..., Any]:
    """The `__import__` for code in a sandbox."""

    def import_(
        name: str, scope: Any = None, _: Any = None, names: Any = (), level: int = 0
    ) -> Any:
        package = scope.get("__package__") if level else None
        module = import_module(sandbox, "." * level + name, package)
        if not names:
            return import_module(sandbox, name.partition(".")[0])
        for part in names:
            if hasattr(module, "__path__") and not hasattr(module, part):
                import_module(sandbox, f"{module.__name__}.{part}")
        return module

    return import_


COPIERS: dict[type, Copier] = {types.ModuleType: _module}
