"""`ndarray[shape, dtype]`, `NDArray[scalar]` and `ArrayLike`."""

import typing
from typing import Any

import numpy as np
import numpy.typing as npt

from arraylens.core.signature import Axis, Hint, narrowed
from arraylens.libraries.builtins.annotations import AnnotationReader
from arraylens.libraries.common.introspect import class_name, package_of

_ARRAY = Hint("array", "ndarray", np.ndarray, "numpy")
_LIKE_PARTS = typing.get_args(npt.ArrayLike)
_ABSTRACT_KINDS: dict[type, tuple[str, ...]] = {
    np.number: ("int", "uint", "float", "complex"),
    np.integer: ("int", "uint"),
    np.signedinteger: ("int",),
    np.unsignedinteger: ("uint",),
    np.inexact: ("float", "complex"),
    np.floating: ("float",),
    np.complexfloating: ("complex",),
    np.str_: ("string",),
    np.bytes_: ("bytes",),
    np.datetime64: ("datetime",),
    np.timedelta64: ("timedelta",),
    np.object_: ("object",),
}


def read_annotation(
    origin: Any, arguments: tuple[Any, ...], reader: AnnotationReader
) -> list[Hint] | None:
    """The hints for one of NumPy's array types."""
    if origin is npt.ArrayLike:
        return [Hint("array-like", "ArrayLike")]
    # A union takes in the parts of ArrayLike.
    if origin is typing.Union and _LIKE_PARTS and any(a is _LIKE_PARTS[1] for a in arguments):
        others = (a for a in arguments if all(a is not part for part in _LIKE_PARTS))
        return [Hint("array-like", "ArrayLike"), *(h for a in others for h in reader.read(a))]
    if origin is npt.NDArray:
        return [_typed(arguments[:1], None, reader)]
    if origin is not np.ndarray:
        return None
    if len(arguments) != 2:
        return [_ARRAY]
    return [_typed(reader.split(arguments[1])[1], _axes(arguments[0], reader), reader)]


def _typed(
    scalar: tuple[Any, ...], axes: tuple[Axis, ...] | None, reader: AnnotationReader
) -> Hint:
    classes = [hint.cls for part in scalar for hint in reader.read(part)]
    allowed = list(map(_dtypes_of_class, classes))
    if not allowed or not all(allowed):
        return narrowed(_ARRAY, "", None, axes)
    label = "|".join(class_name(cls) for cls in classes if cls)
    return narrowed(_ARRAY, label, tuple(name for names in allowed for name in names), axes)


def _dtypes_of_class(cls: type | None) -> tuple[str, ...]:
    if cls is None or package_of(cls) != "numpy" or type(cls) is not type:
        return ()
    is_number = issubclass(cls, np.number | np.bool_)
    return _ABSTRACT_KINDS.get(cls) or ((np.dtype(cls).name,) if is_number else ())


def _axes(shape: Any, reader: AnnotationReader) -> tuple[Axis, ...] | None:
    """The axes that an annotation such as `tuple[int, Literal[3]]` declares."""
    origin, written = reader.split(shape)
    parts = list(map(reader.split, written))
    are_lengths = all(kind is int or kind is typing.Literal for kind, _ in parts)
    if origin is not tuple or not parts or not are_lengths:
        return None
    return tuple(Axis(n[0] if len(n) == 1 and type(n[0]) is int else None) for _, n in parts)
