"""Checks what a class says about its own values, and completes it."""

import math
import operator
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from arraylens.core.descriptor import Descriptor
from arraylens.core.document import Fact
from arraylens.core.errors import InputError, did_you_mean
from arraylens.core.strides import order_of
from arraylens.core.text import clip
from arraylens.libraries.common import specs
from arraylens.libraries.common.introspect import is_a, type_name

MAX_AXES = 64


def from_fields(fields: Mapping[str, Any]) -> Descriptor:
    """The descriptor with these fields. `dtype` is any spelling, and `facts` may be a dict."""
    names = Descriptor.__struct_fields__
    for name in fields:
        if name not in names:
            raise InputError(f"{name!r} is no field.{did_you_mean(str(name), names)}")
    given = {"kind": "array", "type_name": "", **fields}
    if given.get("dtype") is not None:
        given["dtype"] = specs.dtype(given["dtype"])
    if type(facts := given.get("facts")) is dict:
        given["facts"] = tuple(Fact(label, str(text)) for label, text in facts.items())
    for name in ("shape", "strides"):
        if is_a(given.get(name), (tuple, list)):
            given[name] = tuple(map(_plain_integer, given[name]))
    for name in ("nbytes", "held_bytes", "offset", "length"):
        given[name] = _plain_integer(given.get(name))
    return _completed(checked(Descriptor(**given)))


def checked(descriptor: Descriptor) -> Descriptor:
    """A copy made of plain data alone. Raises InputError if a field is wrong."""
    try:
        descriptor = msgspec.convert(msgspec.to_builtins(descriptor), Descriptor)
    except (TypeError, msgspec.ValidationError) as error:
        raise InputError(f"{str(error).replace('`$.', '`')}.") from None
    shape = descriptor.shape or ()
    sizes = (*shape, descriptor.nbytes, descriptor.held_bytes, descriptor.length)
    if len(shape) > MAX_AXES:
        raise InputError(f"The shape has more than {MAX_AXES} axes.")
    if any(isinstance(size, int) and size < 0 for size in sizes):
        raise InputError("A length or a size is negative.")
    if descriptor.strides is not None and len(descriptor.strides) != len(shape):
        raise InputError(f"There are {len(descriptor.strides)} strides for {len(shape)} axes.")
    return replace(
        descriptor,
        device=descriptor.device and clip(descriptor.device),
        flags=tuple(map(clip, descriptor.flags)),
        facts=tuple(
            replace(fact, label=clip(fact.label), text=clip(fact.text, 200))
            for fact in descriptor.facts
        ),
        preview=None,
    )


def blaming(value: object, source: str, error: InputError) -> InputError:
    """The error, saying whose declaration it is about."""
    return InputError(f"{source} of {type_name(value)} gave a bad description: {error}")


def _plain_integer(length: Any) -> Any:
    """A NumPy integer as Python's. Anything that is no integer is left for the check."""
    return operator.index(length) if hasattr(type(length), "__index__") else length


def _completed(descriptor: Descriptor) -> Descriptor:
    lengths, itemsize = descriptor.lengths, descriptor.dtype and descriptor.dtype.itemsize
    if lengths is None or not itemsize:
        return descriptor
    if descriptor.nbytes is None:
        descriptor = replace(descriptor, nbytes=math.prod(lengths) * itemsize)
    if descriptor.strides is not None and descriptor.order is None:
        descriptor = replace(descriptor, order=order_of(lengths, descriptor.strides, itemsize))
    return descriptor
