"""Lists, tuples, dicts and their kin. Each is read through its base class's own methods."""

import collections
import dataclasses
import gc
import itertools
import types
from collections.abc import Callable, Iterable
from typing import Any

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import FLOAT64, OBJECT
from arraylens.core.path import Step, is_literal
from arraylens.libraries.builtins import objects
from arraylens.libraries.builtins.leaves import SEQUENCES, items_of
from arraylens.libraries.builtins.nested import describe_nested
from arraylens.libraries.builtins.scalars import int_dtype
from arraylens.libraries.common.adapter import Adapter, Tree
from arraylens.libraries.common.introspect import (
    MISSING,
    class_attribute,
    instance_dict,
    is_a,
    type_name,
)
from arraylens.libraries.common.labels import key_step
from arraylens.libraries.common.sample_members import SAMPLE
from arraylens.libraries.common.totals import describe_container


def _sequence(cls: Any) -> Adapter:
    def children(value: object, start: int, stop: int) -> Iterable[tuple[Step, object]]:
        names = _field_names(value)
        for index, item in enumerate(itertools.islice(cls.__iter__(value), start, stop), start):
            yield Step("attribute", names[index]) if names else Step("item", index), item

    def child(value: object, step: Step) -> object:
        if step.kind == "attribute" and step.key in (names := _field_names(value)):
            return cls.__getitem__(value, names.index(step.key))
        if step.kind == "item" and type(step.key) is int:
            return cls.__getitem__(value, step.key)
        raise LookupError

    tree = Tree(cls.__len__, children, child)
    advice = {"detach": "[t.detach() for t in {}]"} if cls is list else {}
    return Adapter(
        "builtins", describe_nested, cls.__len__, members=items_of, tree=tree, advice=advice
    )


def _field_names(value: Any) -> tuple[str, ...]:
    """The fields of a named tuple, Python's or C's; none for any other sequence."""
    from_c = class_attribute(type(value), "n_sequence_fields") is not MISSING
    names = class_attribute(type(value), "__match_args__" if from_c else "_fields")
    named = type(names) is tuple and is_a(value, tuple) and len(names) == tuple.__len__(value)
    return names if named and all(type(name) is str for name in names) else ()


def _mapping(cls: Any, unwrap: Callable[[Any], Any] = lambda value: value) -> Adapter:
    """The adapter for a class whose items `unwrap` finds in an instance of `cls`."""

    def count(value: object) -> int:
        return dict.__len__(unwrap(value))

    def members(value: object, limit: int) -> tuple[list[Any], bool]:
        values = dict.values(unwrap(value))
        whole = len(values) <= limit
        return list(values if whole else itertools.islice(values, SAMPLE)), whole

    def describe(value: object, thorough: bool) -> Descriptor:
        return describe_container(value, thorough, "mapping", length=count(value))

    def fingerprint(value: object) -> object:
        keys = dict.keys(unwrap(value))
        # Keys keep their order, so one that was renamed is now the last.
        return len(keys), id(next(reversed(keys), None))

    def children(value: object, start: int, stop: int) -> Iterable[tuple[Step, object]]:
        page = list(itertools.islice(cls.items(unwrap(value)), start, stop))
        return [(key_step(key, index), item) for index, (key, item) in enumerate(page, start)]

    def child(value: object, step: Step) -> object:
        items = unwrap(value)
        if step.kind == "item" and is_literal(step.key) and dict.__contains__(items, step.key):
            return dict.get(items, step.key)
        if step.kind == "nth" and type(step.key) is int and 0 <= step.key < count(value):
            return next(itertools.islice(cls.values(items), step.key, None))
        raise LookupError

    tree = Tree(count, children, child)
    return Adapter("builtins", describe, fingerprint, members=members, tree=tree)


def record_from(library: str) -> Adapter:
    """The adapter for a library's class that is no more than the arrays in its attributes."""
    record = objects.ADAPTERS[types.SimpleNamespace]

    def describe(value: object, thorough: bool) -> Descriptor:
        return describe_container(value, thorough, "record", library=library)

    return dataclasses.replace(record, describe=describe)


def _dict_inside(found: object) -> object:
    if not is_a(found, dict):
        raise TypeError(f"its items are in a {type_name(found)}, which only its own code can read")
    return found


def _set(cls: Any) -> Adapter:
    def describe(value: object, thorough: bool) -> Descriptor:
        return Descriptor("set", type_name(value), "builtins", length=cls.__len__(value))

    return Adapter("builtins", describe, cls.__len__)


def _describe_range(value: range, thorough: bool) -> Descriptor:
    # len() overflows on a long range.
    length = max(0, -((value.start - value.stop) // value.step))
    ends = {int_dtype(value[0]), int_dtype(value[-1])} if length else {FLOAT64}
    dtype = OBJECT if OBJECT in ends else ends.pop() if len(ends) == 1 else FLOAT64
    return Descriptor("sequence", "range", "builtins", dtype, (length,), length=length)


ADAPTERS: dict[type | str, Adapter] = {
    **{cls: _sequence(cls) for cls in SEQUENCES},
    dict: _mapping(dict),
    collections.OrderedDict: _mapping(collections.OrderedDict),
    collections.UserDict: _mapping(dict, lambda v: _dict_inside(instance_dict(v).get("data"))),
    types.MappingProxyType: _mapping(dict, lambda v: _dict_inside(gc.get_referents(v)[0])),
    set: _set(set),
    frozenset: _set(frozenset),
    range: Adapter("builtins", _describe_range, lambda r: (r.start, r.stop, r.step)),
}
