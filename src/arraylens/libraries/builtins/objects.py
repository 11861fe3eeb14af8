"""Modules, classes, functions, dataclasses, and the safe row for everything else."""

import types
from typing import Any

from arraylens.core.descriptor import Descriptor, Kind
from arraylens.core.document import Fact
from arraylens.core.dtype import INT64, DType
from arraylens.core.path import Step
from arraylens.core.text import clip
from arraylens.libraries.builtins.scalars import FIXED_DTYPES
from arraylens.libraries.common.adapter import Adapter, Tree, listed_tree
from arraylens.libraries.common.introspect import (
    MISSING,
    class_attribute,
    class_name,
    instance_dict,
    is_a,
    package_of,
    stored_attributes,
    type_name,
)
from arraylens.libraries.common.totals import describe_container
from arraylens.libraries.registry import imported

_TYPE_DTYPES: dict[int, DType] = {id(cls): t for cls, t in {**FIXED_DTYPES, int: INT64}.items()}
_FUNCTIONS = (
    types.FunctionType,
    types.BuiltinFunctionType,
    types.MethodType,
    types.MethodDescriptorType,
    types.WrapperDescriptorType,
)


def adapter_for(cls: type) -> Adapter:
    """The adapter for a class that no library package knows."""
    return _OPAQUE if class_attribute(cls, "__dataclass_fields__") is MISSING else _RECORD


def _library(cls: type) -> str | None:
    package = package_of(cls)
    return None if package in ("", "__main__") else clip(package)


def _attributes(value: object) -> list[tuple[Step, object]]:
    return [(Step("attribute", name), item) for name, item in stored_attributes(value).items()]


def _describe_opaque(value: object, thorough: bool) -> Descriptor:
    # A callable object is more often a tokenizer or a transform than a function, so it is
    # listed unless it says that it wraps one.
    kind: Kind = "callable" if "__wrapped__" in instance_dict(value) else "object"
    facts = _signature(value, always=kind == "callable") if thorough else ()
    return Descriptor(kind, type_name(value), _library(type(value)), facts=facts)


def _describe_record(value: object, thorough: bool) -> Descriptor:
    length = len(stored_attributes(value))
    return describe_container(value, thorough, "record", library=None, length=length)


def _record_members(value: object, limit: int) -> tuple[list[Any], bool]:
    members = list(stored_attributes(value).values())
    return members[:limit], len(members) <= limit


def _describe_function(value: object, thorough: bool) -> Descriptor:
    facts = _signature(value, always=True) if thorough else ()
    return Descriptor("callable", type_name(value), shape=(), facts=facts)


def _signature(value: object, always: bool) -> tuple[Fact, ...]:
    """A callable's signature as facts: `always`, or only if it declares an array."""
    from arraylens.libraries.builtins.signatures import function_of  # the automatic pass reads none

    function = function_of(value)
    signature = function.signature() if function else None
    return signature.facts() if signature and (always or signature.has_arrays) else ()


def _describe_class(cls: type, thorough: bool) -> Descriptor:
    dtype, package = _TYPE_DTYPES.get(id(cls)), package_of(cls)
    # ml_dtypes and JAX define their scalar types for NumPy's dtype() to read.
    owner = "numpy" if package in ("ml_dtypes", "jax") else package
    if dtype_of_class := imported(owner).dtype_of_class:
        dtype = dtype_of_class(cls)
    if dtype:
        return Descriptor("dtype", class_name(cls), _library(cls), dtype, ())
    return Descriptor("class", f"class {class_name(cls)}", _library(cls))


def _module_dict(module: object) -> dict[str, Any]:
    found: dict[str, Any] = vars(types.ModuleType)["__dict__"].__get__(module)
    return found


def _describe_module(module: object, thorough: bool) -> Descriptor:
    name: Any = _module_dict(module).get("__name__")
    version: Any = _module_dict(module).get("__version__")
    facts = (Fact("version", clip(str.__str__(version))),) if is_a(version, str) else ()
    return Descriptor(
        "module", f"module {clip(name)}" if type(name) is str else "module", facts=facts
    )


def _module_attribute(module: object, step: Step) -> object:
    if step.kind != "attribute":
        raise LookupError
    return _module_dict(module)[str(step.key)]


_ATTRIBUTES = listed_tree(_attributes)
_OPAQUE = Adapter(None, _describe_opaque, id, tree=_ATTRIBUTES)
_RECORD = Adapter(None, _describe_record, members=_record_members, tree=_ATTRIBUTES)
_MODULE_TREE = Tree(lambda _: 0, lambda *_: (), _module_attribute)

ADAPTERS: dict[type | str, Adapter] = {
    object: _OPAQUE,
    type: Adapter(None, _describe_class, class_name),
    types.SimpleNamespace: _RECORD,
    "argparse:Namespace": _RECORD,
    types.ModuleType: Adapter(None, _describe_module, id, tree=_MODULE_TREE),
    **dict.fromkeys(
        (*_FUNCTIONS, "functools:partial", "numpy:ufunc"), Adapter(None, _describe_function, id)
    ),
}
