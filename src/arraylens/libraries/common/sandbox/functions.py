"""Copies functions, and the methods, properties and wrappers that hold them."""

import contextlib
import functools
import types
from collections.abc import Iterator
from typing import Any

from arraylens.libraries.common.introspect import instance_dict, is_a
from arraylens.libraries.common.sandbox.allowlist import Copier
from arraylens.libraries.common.sandbox.barriers import MARK, Barrier, not_known
from arraylens.libraries.common.sandbox.containers import copy_attributes


def _function(sandbox: Any, function: types.FunctionType, _: Any) -> Iterator[Any]:
    sandbox.renew_budget()
    if wrapped := next(filter(None, map(vars(function).get, sandbox.wrappers)), None):
        yield sandbox.copy(wrapped)
        return
    code = _without_methods(function.__code__, sandbox.impure_methods)
    closure = function.__closure__ and tuple(map(sandbox.copy, function.__closure__))
    scope = sandbox.scope(function.__globals__)
    yield (made := types.FunctionType(code, scope, function.__name__, None, closure))
    made.__qualname__, made.__module__ = function.__qualname__, function.__module__
    made.__defaults__ = sandbox.copy(function.__defaults__)
    made.__kwdefaults__ = sandbox.copy(function.__kwdefaults__)
    copy_attributes(sandbox, function, made)


def _without_methods(code: types.CodeType, impure: frozenset[str]) -> types.CodeType:
    """Code in which some attributes have other names, so that `array.tofile` is not found.

    A private array is a real one, and no check comes between it and its methods. Scopes and
    modules drop the mark again, so `pickle.dump` is judged like any other function.
    """
    inner = {id(c): _without_methods(c, impure) for c in code.co_consts if type(c) is type(code)}
    if impure.isdisjoint(code.co_names) and all(id(c) == key for key, c in inner.items()):
        return code
    return code.replace(
        co_names=tuple(name + MARK if name in impure else name for name in code.co_names),
        co_consts=tuple(inner.get(id(constant), constant) for constant in code.co_consts),
    )


def _cell(sandbox: Any, cell: types.CellType, _: Any) -> Iterator[Any]:
    yield (made := types.CellType())
    with contextlib.suppress(ValueError):  # its variable has no value yet
        made.cell_contents = sandbox.copy(cell.cell_contents)


def _method(sandbox: Any, method: types.MethodType, _: Any) -> Iterator[Any]:
    function, owner = sandbox.copy(method.__func__), sandbox.copy(method.__self__)
    if type(function) is Barrier:  # Cython's methods are of this class too
        yield from _compiled_method(sandbox, method, _)
    else:
        yield types.MethodType(function, owner)


def _compiled_method(sandbox: Any, method: Any, _: Any) -> Iterator[Any]:
    """A compiled function is a method of its module, which only an allow-list can vouch for."""
    owner, name = method.__self__, method.__name__
    if owner is None or is_a(owner, types.ModuleType) or name in sandbox.impure_methods:
        return
    made = sandbox.copy(owner)
    if made is owner:
        yield method
    elif type(made) is Barrier or is_a(owner, type):
        yield Barrier(sandbox, None, not_known(method.__qualname__))
    else:  # looked up at each call, since the copy's class is not filled in yet
        yield types.MethodType(lambda self, /, *a, **k: getattr(self, name)(*a, **k), made)


def _unbound_method(sandbox: Any, method: Any, _: Any) -> Iterator[Any]:
    """Share a pure class's unbound method, since it acts only on the private object it is given."""
    if method.__name__ not in sandbox.impure_methods and sandbox.is_pure(method.__objclass__):
        yield method


def _property(sandbox: Any, value: Any, cls: Any) -> Iterator[Any]:
    made = property.__new__(cls)
    parts = {name: vars(property)[name].__get__(value) for name in ("fget", "fset", "fdel")}
    property.__init__(made, **{name: sandbox.copy(part) for name, part in parts.items()}, doc="")
    yield made
    copy_attributes(sandbox, value, made)


def _decorated(base: Any) -> Copier:
    def copy(sandbox: Any, value: Any, cls: Any) -> Iterator[Any]:
        function = sandbox.copy(vars(base)["__func__"].__get__(value))
        if type(function) is not Barrier:
            base.__init__(made := base.__new__(cls), function)
            yield made

    return copy


def _partial(sandbox: Any, value: Any, cls: Any) -> Iterator[Any]:
    yield (made := functools.partial.__new__(cls, id))
    reduced: Any = functools.partial.__reduce__(value)
    function, arguments, keywords, _ = reduced[2]
    keywords = {name: sandbox.copy(member) for name, member in keywords.items()}
    state = sandbox.copy(function), sandbox.copy(arguments), keywords, None
    functools.partial.__setstate__(made, state)  # type: ignore[attr-defined]
    copy_attributes(sandbox, value, made)


def _cached(sandbox: Any, value: Any, _: Any) -> Iterator[Any]:
    """A cache that starts empty, since the real one can be neither read nor left with a copy."""
    function = sandbox.copy(instance_dict(value)["__wrapped__"])
    if type(function) is not Barrier:
        yield functools.lru_cache(**value.cache_parameters())(function)


COPIERS: dict[type, Copier] = {
    types.FunctionType: _function,
    types.CellType: _cell,
    types.MethodType: _method,
    types.BuiltinMethodType: _compiled_method,
    types.MethodWrapperType: _compiled_method,
    types.MethodDescriptorType: _unbound_method,
    types.WrapperDescriptorType: _unbound_method,
    property: _property,
    classmethod: _decorated(classmethod),
    staticmethod: _decorated(staticmethod),
    functools.partial: _partial,
    type(functools.cache(id)): _cached,
}
