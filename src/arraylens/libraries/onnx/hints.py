"""ONNX's types as hints. This module does not import onnx, which onnxruntime does not need."""

from collections.abc import Iterable

from arraylens.core.errors import InputError
from arraylens.core.signature import Annotation, Axis, Hint, narrowed
from arraylens.libraries.common import specs

_TEXT = ("string", "bytes", "object")


def tensor(element: int | str, shape: Iterable[int | str | None] | None) -> Annotation:
    """A tensor of an element type, given by number or as `tensor(float)`. It is fed by NumPy."""
    array = Hint("array", "", library="numpy")
    axes = None if shape is None else tuple(map(Axis, shape))
    try:
        name = specs.dtype(element).name
    except InputError:
        return (narrowed(array, "tensor", None, axes),)
    return (narrowed(array, name, _TEXT if name == "string" else (name,), axes),)
