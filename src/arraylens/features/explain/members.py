"""Attributes and items that are stored, or that a descriptor tells, read without user code."""

import dataclasses
import math
import operator
import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from arraylens.core.errors import InputError, did_you_mean
from arraylens.core.path import Step, is_literal, is_name
from arraylens.features.explain import mappings, python, terms
from arraylens.features.explain.operations import FAMILIES, stand_ins
from arraylens.features.explain.probe import make
from arraylens.features.explain.terms import term_for
from arraylens.libraries.common.introspect import (
    MISSING,
    class_attribute,
    class_dict,
    class_name,
    instance_dict,
    is_a,
    mro_of,
    package_of,
)
from arraylens.libraries.common.standin import Term, UnpredictableError, WouldRaiseError
from arraylens.libraries.registry import adapter_for
from arraylens.shell import paths

_IN_MODULES = re.compile(r"(u?int|b?float|complex)\d+|linalg|nn|functional|newaxis|pi")


def defines(term: Term, name: str) -> bool:
    """Whether a term's class has an attribute."""
    return class_attribute(term.cls, name) is not MISSING


def is_indexable(term: Term) -> bool:
    """Whether a term is a list, a tuple or a shape, which Python itself indexes."""
    return term.value is not MISSING and (terms.is_sequence(term) or _is_shape(term))


def _is_shape(term: Term) -> bool:
    return issubclass(term.cls, tuple) and package_of(term.cls) == "torch"


def lengths_of(term: Term) -> tuple[int, ...]:
    """An array's shape, if it is known."""
    if (lengths := term.descriptor.lengths) is None:
        raise UnpredictableError(f"The length of {term.source} depends on the values.")
    return lengths


def attribute(base: Term, name: str) -> Term:
    """An attribute that is not an operation. A mistyped one raises InputError."""
    if base.items is not None and base.state and name in base.state and base.cls is not dict:
        return dataclasses.replace(base.items[int(base.state.index(name))])
    is_property = defines(base, name) and not callable(class_attribute(base.cls, name))
    if name in _METADATA and is_property and terms.is_array(base):
        return term_for(_METADATA[name](base), "")
    if base.built:
        found = builder(base, name)
        return Term("", type(found), found, built=not callable(found))
    if base.value is MISSING:
        check_defined(base, name)
        raise UnpredictableError(f"The attribute {name} of {base.source} is not predicted.")
    if is_a(base.value, ModuleType):
        stored = instance_dict(base.value)
        if name in stored:
            return term_for(stored[name], "")
        public = stored.get("__all__")
        is_public = type(public) is list and any(type(n) is str and n == name for n in public)
        if "__getattr__" not in stored or (did_you_mean(name, stored) and not is_public):
            raise _no_attribute(base, name, stored)
        raise UnpredictableError(f"{base.source} would have to load {name}.")
    if not defines(base, name) and (found := _entry(base, name)):
        return found
    return _stored(base, Step("attribute", name), "__getattr__", computed=defines(base, name))


def builder(base: Term, name: str) -> Any:
    """An attribute of a constant that the expression built, such as `pl.col('a').mean`."""
    support = stand_ins(terms.library_of(base.value))
    if not support or name not in support.builders or not hasattr(base.value, name):
        raise UnpredictableError(f"{base.source}.{name} is not an operation that can be predicted.")
    return getattr(base.value, name)


def is_predicted_column(base: Term, name: str) -> bool:
    """Whether an attribute is a column of a frame that is only predicted."""
    if base.value is not MISSING or not base.library or defines(base, name):
        return False
    return defines(base, "__getattr__") and any(c.name == name for c in base.descriptor.columns)


def measure(base: Term, name: str, given: list[Term]) -> Term | None:
    """What one of the `MEASURES` gives: of one axis, if it is given one."""
    value = MEASURES[name](base)
    if given and type(value) is tuple:
        value = python.compute("index", operator.getitem, [value, terms.constant(given[0])])
    elif given:
        return None
    return term_for(value, "")


def item(base: Term, key: Term) -> Term | None:
    """An item that is stored, or None if an array is being indexed."""
    if base.items is not None and base.value is MISSING:
        if not issubclass(base.cls, list | tuple | dict):
            return None
        if issubclass(base.cls, dict) and key.cls is str and key.value in base.state:
            return dataclasses.replace(base.items[int(base.state.index(key.value))])
        # Of dicts, only transformers' outputs take a position.
        if issubclass(base.cls, dict) and (
            key.cls is str or package_of(base.cls) != "transformers"
        ):
            raise UnpredictableError(f"{base.source} is not known to have the key {key.source}.")
        chosen = python.compute("index", operator.getitem, [base.items, terms.constant(key)])
        if isinstance(chosen, list):
            return Term("", base.cls, items=chosen)
        part: Term = dataclasses.replace(chosen)
        return part
    if is_indexable(base):
        if key.cls is slice and len(base.value) > terms.MAX_ITEMS:
            raise UnpredictableError(f"{base.source} has more than {terms.MAX_ITEMS:,} items.")
        chosen = python.compute("index", operator.getitem, [base.value, terms.constant(key)])
        return term_for(chosen, "")
    if key.cls is str and (term := _entry(base, key.value)):
        return term
    if base.library == "builtins" and not terms.is_sequence(base):
        return None
    literal = key.value is not MISSING and is_literal(key.value)
    if terms.is_array(base):
        by_label = base.descriptor.kind == "frame" and base.value is not MISSING and key.cls is str
        if not (by_label and literal):
            return None
    elif not literal:
        return None
    return _stored(base, Step("item", key.value), "__getitem__", computed=False)


def _entry(base: Term, name: str) -> Term | None:
    """A member of one of transformers' batches or outputs, which is an item and an attribute."""
    entries = mappings.entries_of(base) if package_of(base.cls) == "transformers" else None
    return term_for(entries[name].value, "") if entries and name in entries else None


def _stored(base: Term, step: Step, fallback: str, computed: bool) -> Term:
    hook = class_attribute(base.cls, fallback)
    # The hooks of dicts, frames and modules only look up what the path does.
    owner = getattr(hook, "__module__", "builtins") if type(hook) is type(_stored) else "builtins"
    custom = owner.partition(".")[0] not in ("builtins", "collections", "pandas", "polars", "torch")
    shadowed = step.kind == "item" and custom
    if step.kind == "attribute":
        shadowed = is_a(class_attribute(base.cls, str(step.key)), property) and not base.library
    try:
        if not shadowed:
            return term_for(paths.follow(base.value, step, base.source), "")
    except paths.NotAPathError as error:
        lazy = step.kind == "item" and (defines(base, "__missing__") or _is_opaque(base))
        # A series gives its labels as attributes, and those are not read.
        lazy |= hook is not MISSING and _is_opaque(base) and not _is_near(step, base)
        if not (computed or custom or lazy or issubclass(base.cls, type)):
            near = "" if "Did you" in str(error) else did_you_mean(step.label, _attributes(base))
            raise InputError(f"{error}{near * (step.kind == 'attribute')}") from None
    raise UnpredictableError(f"{step.code(base.source)} would run code of {class_name(base.cls)}.")


def _attributes(term: Term) -> list[str]:
    names = (name for cls in mro_of(term.cls) for name in class_dict(cls))
    return [name for name in names if type(name) is str and name[:1] != "_"]


def _is_near(step: Step, term: Term) -> bool:
    return len(step.label) > 3 and bool(did_you_mean(step.label, _attributes(term)))


def _is_opaque(base: Term) -> bool:
    return defines(base, "__getitem__") and not paths.count_children(base.value)


def names_after_dot(term: Term) -> set[str]:
    """The attributes of a term that an explanation can follow."""
    if term.items is not None and term.state:
        return {name for name in term.state if is_name(name)}
    listed = {*FAMILIES, *_METADATA, *MEASURES, "iloc", "loc"}
    if support := stand_ins(term.library or adapter_for(term.cls).library):
        listed |= {name.partition(".")[0] for name in support.methods}
    if term.value is MISSING:
        return {name for name in listed if defines(term, name)}
    if is_a(term.value, ModuleType):
        stored = list(instance_dict(term.value))
        return {name for name in stored if name in listed or _IN_MODULES.fullmatch(name)}
    steps = (step for step, _ in paths.children(term.value, 0, 200))
    by_dot = "item" if class_name(term.cls) == "DataFrame" else "attribute"
    names = {str(step.key) for step in steps if step.kind == by_dot and is_name(str(step.key))}
    is_data = package_of(term.cls) not in ("builtins", "") and adapter_for(term.cls).allocations
    return names | {name for name in listed if is_data and defines(term, name)}


def check_defined(base: Term, name: str) -> None:
    """Raise what Python would for an attribute that an array does not have."""
    stored = base.value is not MISSING and name in instance_dict(base.value)
    if not (stored or defines(base, name) or defines(base, "__getattr__")):
        message = f"'{class_name(base.cls)}' object has no attribute '{name}'"
        cause = f"{base.source} has no {name}.{did_you_mean(name, _attributes(base))}"
        raise WouldRaiseError("AttributeError", message, cause)


def _no_attribute(base: Term, name: str, choices: Any) -> InputError:
    names = (choice for choice in choices if type(choice) is str)
    return InputError(f"{base.source} has no attribute {name!r}.{did_you_mean(name, names)}")


def _native(name: str) -> Any:
    def read(term: Term) -> Any:
        if term.value is not MISSING:
            return getattr(term.value, name)
        if name == "device" and term.device != "cpu":
            raise UnpredictableError(f"The device of {term.source} is {term.device}.")
        with terms.support_of(term).quiet():
            return getattr(make(term, (0,) * len(term.shape), None), name)

    return read


def _size_of(term: Term) -> int:
    return math.prod(lengths_of(term))


def _told(field: str) -> Callable[[Term], Any]:
    """Reads a fact of an array's descriptor."""

    def read(term: Term) -> Any:
        if (fact := getattr(term.descriptor, field)) is None or term.descriptor.kind != "array":
            raise UnpredictableError(f"The {field} of {term.source} cannot be told.")
        return fact

    return read


_METADATA: dict[str, Callable[[Term], Any]] = {
    "shape": lengths_of,
    "height": lambda term: lengths_of(term)[0],
    "width": lambda term: term.shape[1],
    "ndim": lambda term: term.descriptor.ndim,
    "size": _size_of,
    "itemsize": lambda term: term.itemsize,
    "nbytes": _told("nbytes"),
    "requires_grad": _told("requires_grad"),
    "dtype": _native("dtype"),
    "device": _native("device"),
}

MEASURES: dict[str, Callable[[Term], Any]] = {
    "size": lengths_of,
    "dim": _METADATA["ndim"],
    "numel": _size_of,
    "stride": _told("element_strides"),
    "is_contiguous": lambda term: _told("order")(term) == "C",
    "element_size": _METADATA["itemsize"],
}
"""The methods by which torch tells the same."""
