"""jaxtyping's annotations, such as `Float[Tensor, "batch channels"]`."""

import re
from typing import Any

import jaxtyping

from arraylens.core.dtype.spellings import NUMBER_NAMES
from arraylens.core.signature import Axis, Hint, narrowed
from arraylens.libraries.builtins.annotations import AnnotationReader
from arraylens.libraries.common.introspect import MISSING, class_attribute, class_name, mro_of
from arraylens.libraries.library import Library

_AXIS = re.compile(r"([#*_?]*)(?:\w+=(?!=))?([#*_?]*)(.*)")
_ANY_ARRAY = Hint("array", "")


def read_annotation(
    origin: Any, arguments: tuple[Any, ...], reader: AnnotationReader
) -> list[Hint] | None:
    """The hints for a class that jaxtyping made, or for the text that would make one."""
    bases = mro_of(origin) if issubclass(type(origin), type) else ()
    if any(base is jaxtyping.AbstractArray for base in bases):
        group, array, shape = (
            class_attribute(origin, n) for n in ("dtype", "array_type", "dim_str")
        )
    elif any(base is jaxtyping.AbstractDtype for base in bases) and len(arguments) == 2:
        group, (array, shape) = origin, arguments
    else:
        return None
    if group is MISSING or type(shape) is not str:
        return [Hint("unread", class_name(origin))]
    dtypes = _dtypes(class_attribute(origin, "dtypes"))
    axes = tuple(map(_axis, shape.split()))
    hints = []
    for inner in reader.read(array):
        if inner.kind != "array":
            inner = _ANY_ARRAY._replace(kind="array" if inner.text == "Any" else "array-like")
        bare = inner._replace(text=inner.text.partition(" ")[0])
        common = tuple(n for n in dtypes or () if n in (inner.dtypes or NUMBER_NAMES))
        allowed = common or inner.dtypes
        label = allowed[0] if allowed and len(allowed) == 1 else class_name(group)
        hints.append(narrowed(bare, label, allowed, axes + (inner.axes or ())))
    return hints


def _dtypes(listed: Any) -> tuple[str, ...] | None:
    """The number types among some names and patterns. Others, such as a key's, are not checked."""
    if type(listed) not in (list, tuple):
        return None
    patterns = [re.compile(f"{p}$") if type(p) is str else p for p in listed]
    return tuple(name for name in NUMBER_NAMES if any(p.match(name) for p in patterns)) or None


def _axis(text: str) -> Axis:
    match = _AXIS.fullmatch(text)
    assert match
    marks, name = match[1] + match[2], match[3]
    many = "*" in marks or name == "..."
    # A name with ? is one for each leaf of a tree.
    if name in ("", "...") or "_" in marks or "?" in marks:
        return Axis(None, many)
    if name.isdecimal():
        return Axis(int(name), many, "#" in marks)
    return Axis(name, many, "#" in marks, not name.isidentifier())


LIBRARY = Library(read_annotation=read_annotation)
