"""How two descriptors differ in one aspect, as the words for before and after."""

from collections import Counter
from collections.abc import Callable

from arraylens.core.descriptor import Descriptor, count_dtypes
from arraylens.core.text import bytes_text, count_text, tuple_text
from arraylens.features.report.records import Aspect

Texts = tuple[str, str]
Reader = Callable[[Descriptor, Descriptor], Texts | None]


def brief(value: Descriptor) -> str:
    """The words for a value that was added or removed."""
    if value.kind == "scalar":
        return value.type_name
    return " ".join(filter(None, (value.type_name, _dtype_text(value), _shape_text(value))))


def memory(a: Descriptor, b: Descriptor) -> Texts | None:
    """The sizes; to the byte, where they would otherwise round alike."""
    rounded = _differing(_memory_text(a, bytes_text), _memory_text(b, bytes_text))
    return rounded or _differing(_memory_text(a, "{:,} B".format), _memory_text(b, "{:,} B".format))


def index_dtype(a: Descriptor, b: Descriptor) -> Texts | None:
    """The dtypes of the indexes, if both values have one."""
    before, after = _index_text(a), _index_text(b)
    return _differing(before, after) if before and after else None


def _differing(before: str, after: str) -> Texts | None:
    return None if before == after else (before or "none", after or "none")


def _by_text(text: Callable[[Descriptor], str]) -> Reader:
    return lambda a, b: _differing(text(a), text(b))


def _type(a: Descriptor, b: Descriptor) -> Texts | None:
    if a.kind == b.kind == "scalar" and a.library == b.library and a.dtype != b.dtype:
        return None  # a scalar's class is its dtype
    return _differing(_type_text(a), _type_text(b))


def _type_text(value: Descriptor) -> str:
    owner = "unreadable" if value.error else value.library
    return value.type_name if owner in (None, "builtins") else f"{value.type_name} ({owner})"


def _dtype(a: Descriptor, b: Descriptor) -> Texts | None:
    """The dtypes that are present; and their counts, where the same items were dealt anew."""
    before, after = count_dtypes(a.totals), count_dtypes(b.totals)
    if before and before.keys() == after.keys() and before.total() == after.total():
        return _differing(_counts_text(before), _counts_text(after))
    return _differing(_dtype_text(a), _dtype_text(b))


def _counts_text(counts: Counter[str]) -> str:
    return ", ".join(f"{name} ×{count:,}" for name, count in sorted(counts.items()))


def _dtype_text(value: Descriptor) -> str:
    return ", ".join(sorted(count_dtypes(value.totals))) or str(value.dtype or "")


def _dims_text(value: Descriptor) -> str:
    return fact.text if (fact := value.fact("dims")) else ""


def _index_text(value: Descriptor) -> str:
    return str(fact.value or fact.text) if (fact := value.fact("index")) else ""


def _shape_text(value: Descriptor) -> str:
    if value.shape is not None:
        return tuple_text(value.shape)
    return "" if value.length is None else count_text(value.length, "item")


def _layout(a: Descriptor, b: Descriptor) -> Texts | None:
    """The names of the axes, or the order; at the same shape, the strides and offset too."""
    before, after = _dims_text(a), _dims_text(b)
    if a.kind == b.kind == "array" and before and after and before != after:
        return f"dims {before}", f"dims {after}"
    if a.order is None or b.order is None:
        return None
    if a.order != b.order or a.shape != b.shape or 0 in (a.nbytes, b.nbytes):
        return _differing(a.order.replace("_", " "), b.order.replace("_", " "))
    return _differing(_placement(a), _placement(b))


def _placement(value: Descriptor) -> str:
    """A value's strides and offset as text.

    In elements, so that it does not follow the dtype. An axis of length 1 has no stride.
    """
    itemsize = (value.dtype and value.dtype.itemsize) or 1

    def elements(nbytes: int) -> str:
        return f"{nbytes} B" if nbytes % itemsize else str(nbytes // itemsize)

    axes = zip(value.shape or (), value.strides or (), strict=False)
    strides = tuple_text("-" if length == 1 else elements(stride) for length, stride in axes)
    return f"strides {strides}" + (f", offset {elements(value.offset)}" if value.offset else "")


def _device_text(value: Descriptor) -> str:
    return ", ".join(sorted({t.device for t in value.totals if t.device})) or value.device or ""


def _flags_text(value: Descriptor) -> str:
    named = {"read-only": value.writeable is False, "grad": value.requires_grad}
    return ", ".join((*filter(named.get, named), *value.flags))


def _memory_text(value: Descriptor, spell: Callable[[int], str]) -> str:
    nbytes, held = ("" if n is None else spell(n) for n in (value.nbytes, value.held_bytes))
    return f"{nbytes or 'unknown'}, holds {held}" if held and held != nbytes else nbytes


READERS: dict[Aspect, Reader] = {
    "type": _type,
    "dtype": _dtype,
    "shape": _by_text(_shape_text),
    "layout": _layout,
    "device": _by_text(_device_text),
    "flags": _by_text(_flags_text),
}
"""Memory is not here, since it is told only beside its cause, or where it has none."""
