"""Reads Python's numbers, ranges, buffers and nested sequences, those of arrays too."""

import contextlib
import itertools
from typing import Any

import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.core.dtype import OBJECT
from arraylens.libraries.builtins.leaves import ROWS, length_of, sliced
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.reading import (
    Reader,
    TableSource,
    Values,
    Window,
    objects,
    reader_of,
    shape_of,
    unreadable,
)
from arraylens.libraries.numpy.values import array_source

_EXACT = {float: np.float64, int: np.int64, bool: np.bool_, complex: np.complex128}


def source(value: Any, descriptor: Descriptor) -> Reader | TableSource | None:
    """The reader of a number, a buffer, or sequences that nest to a shape."""
    if descriptor.kind == "array":
        return array_source(np.asarray(memoryview(value)))
    if descriptor.kind == "scalar" and type(value) in _EXACT:
        return Reader((), descriptor.dtype or OBJECT, lambda _: Values(_typed([value]).reshape(())))
    if not is_a(value, ROWS):
        return None
    shape = descriptor.lengths
    if shape is None:
        reason = descriptor.fact("no shape")
        raise unreadable(descriptor, f"has no shape: {reason.text}" if reason else "has no shape")

    def read(window: Window) -> Values:
        data, missing = _gather([value], shape, window, descriptor)
        lengths = shape_of(window)
        return Values(data.reshape(lengths), None if missing is None else missing.reshape(lengths))

    return Reader(shape, descriptor.dtype or OBJECT, read, boxed=True)


def _gather(
    items: list[Any], shape: tuple[int, ...], window: Window, descriptor: Descriptor
) -> Values:
    """Read one window from each of some items, into flat values."""
    classes = set(map(type, items))
    if not shape and all(map(_is_number, classes)):
        return Values(_typed(items, classes))
    if shape and all(issubclass(cls, ROWS) for cls in classes):
        rows = [_sliced(item, shape[0], window[0], descriptor) for item in items]
        below = rows[0] if len(rows) == 1 else list(itertools.chain.from_iterable(rows))
        return _gather(below, shape[1:], window[1:], descriptor)
    if not shape and (
        descriptor.dtype is None or descriptor.dtype.kind in ("object", "string", "bytes")
    ):
        return Values(objects(items))
    parts = [_part(item, shape, window, descriptor) for item in items]
    arrays = [part.data.ravel() for part in parts]
    mixed = len({a.dtype.kind if a.dtype.kind in "mM" else a.dtype for a in arrays}) > 1
    # Promoting numbers of mixed dtypes could round them.
    data = np.concatenate(arrays, dtype=object if mixed else None)
    if all(part.missing is None for part in parts):
        return Values(data)
    masks = [np.zeros(p.data.size, bool) if p.missing is None else p.missing.ravel() for p in parts]
    return Values(data, np.concatenate(masks))


def _is_number(cls: type) -> bool:
    return cls in _EXACT or (issubclass(cls, np.number) and not issubclass(cls, np.timedelta64))


def _part(item: Any, shape: tuple[int, ...], window: Window, descriptor: Descriptor) -> Values:
    if shape and is_a(item, ROWS):
        return _gather([item], shape, window, descriptor)
    if not shape and (item is None or is_a(item, (str, bytes))):
        return Values(objects([item]))
    if not shape and is_a(item, int):  # such as a member of an IntEnum
        return Values(_typed([int.__int__(item)]))
    reader = reader_of(item)
    if reader.shape != shape:
        raise unreadable(descriptor, "has no shape: its items differ in shape")
    return reader.read(window)


def _sliced(row: Any, length: int, part: slice, descriptor: Descriptor) -> list[Any]:
    if length_of(row) != length:
        raise unreadable(descriptor, "has no shape: its rows differ in length")
    return sliced(row, part)


def _typed(numbers: list[Any], classes: set[type] | None = None) -> Any:
    """Numbers in a dtype that changes none of them, which may be object."""
    classes = classes or set(map(type, numbers))
    if classes == {int, float} and all(abs(n) <= 2**53 for n in numbers if type(n) is int):
        classes = {float}
    if len(classes) == 1:
        (cls,) = classes
        with contextlib.suppress(OverflowError):
            return np.fromiter(numbers, _EXACT.get(cls, cls), len(numbers))
    return objects(numbers)
