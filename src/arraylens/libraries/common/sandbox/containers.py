"""Copies Python's containers, and instances with their attributes."""

import collections
import gc
import types
from collections.abc import Callable, Collection, Iterator
from typing import Any

from arraylens.libraries.common.introspect import (
    class_attribute,
    instance_dict,
    is_a,
    stored_attributes,
)
from arraylens.libraries.common.sandbox.allowlist import Copier

ATOMS = frozenset(
    map(id, (type(None), bool, int, float, complex, str, bytes, range, types.EllipsisType))
)
"""The classes whose instances hold nothing that can change, by id."""

_ATOMS_PER_MEMBER = 200
"""Atoms are not copied one by one, so this many count as one member."""


def copy_attributes(sandbox: Any, value: object, made: object) -> None:
    """Give a copy what the original has in its `__dict__` and its slots."""
    stored = instance_dict(made)
    for name, member in stored_attributes(value).items():
        if type(slot := class_attribute(type(made), name)) is types.MemberDescriptorType:
            slot.__set__(made, sandbox.copy(member))
        else:
            stored[name] = sandbox.copy(member)


def empty(made: Any) -> None:
    """Take the members out of a copy, so that they are freed without the cycle collector."""
    for base in (collections.OrderedDict, dict, list, collections.deque):
        if is_a(made, base):
            base.clear(made)
            break
    instance_dict(made).clear()


def _are_atoms(members: Collection[object]) -> bool:
    return ATOMS.issuperset(map(id, map(type, members)))


def _fits(sandbox: Any, base: Any, value: Any, members: Callable[[Any], Any]) -> bool:
    count = base.__len__(value)
    if not sandbox.afford(count / _ATOMS_PER_MEMBER):
        return False
    return _are_atoms(list(members(value))) or sandbox.afford(count)


def _copied(sandbox: Any, members: list[Any]) -> list[Any]:
    return members if _are_atoms(members) else list(map(sandbox.copy, members))


def copy_instance(sandbox: Any, value: object, cls: Any) -> Iterator[Any]:
    """An instance of a class that is Python all the way down."""
    yield (made := object.__new__(cls))
    copy_attributes(sandbox, value, made)


def _plain(base: Any, arguments: Callable[[Any, Any], Any] = lambda *_: ()) -> Copier:
    def copy(sandbox: Any, value: object, cls: Any) -> Iterator[Any]:
        yield (made := base.__new__(cls, *arguments(sandbox, value)))
        copy_attributes(sandbox, value, made)

    return copy


def _collection(base: Any, fill: Callable[[Any, Any, list[Any]], object] | None = None) -> Copier:
    """The copier for a collection. Without `fill` it is immutable, and is made with its members."""

    def copy(sandbox: Any, value: Any, cls: Any) -> Iterator[Any]:
        if not _fits(sandbox, base, value, base.__iter__):
            return
        members = list(base.__iter__(value))
        yield (made := base.__new__(cls, *([] if fill else [_copied(sandbox, members)])))
        if cls is not base:
            copy_attributes(sandbox, value, made)
        if fill:
            members = _copied(sandbox, members)
            if base is set and not _are_atoms(members):
                yield None
            fill(made, value, members)

    return copy


def _mapping(base: Any) -> Copier:
    def copy(sandbox: Any, value: Any, cls: Any) -> Iterator[Any]:
        if not _fits(sandbox, base, value, lambda d: [*dict.keys(d), *dict.values(d)]):
            return
        items = list(base.items(value))
        yield (made := base.__new__(cls))
        if cls is not base or instance_dict(value):
            copy_attributes(sandbox, value, made)
        if base is collections.defaultdict:
            factory = vars(base)["default_factory"]
            factory.__set__(made, sandbox.copy(factory.__get__(value)))
        keys = _copied(sandbox, [key for key, _ in items])
        values = _copied(sandbox, [member for _, member in items])
        if not _are_atoms(keys):
            yield None
        for key, member in zip(keys, values, strict=True):
            base.__setitem__(made, key, member)

    return copy


def _fill_deque(made: Any, value: Any, members: list[Any]) -> None:
    collections.deque.__init__(made, members, vars(collections.deque)["maxlen"].__get__(value))


def _slice(sandbox: Any, value: slice, _: Any) -> Iterator[Any]:
    yield slice(*map(sandbox.copy, (value.start, value.stop, value.step)))


def _mapping_proxy(sandbox: Any, value: Any, _: Any) -> Iterator[Any]:
    yield types.MappingProxyType(sandbox.copy(gc.get_referents(value)[0]))


COPIERS: dict[type, Copier] = {
    object: copy_instance,
    types.SimpleNamespace: _plain(types.SimpleNamespace),
    int: _plain(int, lambda _, value: [int.__index__(value)]),
    float: _plain(float, lambda _, value: [float.__float__(value)]),
    str: _plain(str, lambda _, value: [str.__str__(value)]),
    tuple: _collection(tuple),
    frozenset: _collection(frozenset),
    list: _collection(list, lambda made, _, members: list.extend(made, members)),
    set: _collection(set, lambda made, _, members: set.update(made, members)),
    collections.deque: _collection(collections.deque, _fill_deque),
    dict: _mapping(dict),
    collections.OrderedDict: _mapping(collections.OrderedDict),
    collections.defaultdict: _mapping(collections.defaultdict),
    slice: _slice,
    types.MappingProxyType: _mapping_proxy,
}
