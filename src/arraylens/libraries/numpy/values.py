"""Reads arrays, masked arrays and scalars, and the fields of structured ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from arraylens.core.descriptor import Descriptor
from arraylens.core.path import Step
from arraylens.libraries.common.introspect import is_a
from arraylens.libraries.common.reading import Reader, TableColumn, TableSource, Values, Window
from arraylens.libraries.numpy.describe import Array, plain, stored_mask
from arraylens.libraries.numpy.dtypes import from_native

_WIDER = {"int": np.int8, "uint": np.uint8, "float": np.float32, "complex": np.complex64}


def source(value: Any, descriptor: Descriptor) -> Reader | TableSource | None:
    """A reader, or for a structured array a table of its fields."""
    if descriptor.kind == "scalar":
        return array_source(np.asarray(value))
    if descriptor.kind != "array":
        return None
    mask = stored_mask(value) if "masked" in descriptor.flags else None
    masked = mask is not None and is_a(mask, np.ndarray)
    return array_source(plain(value), plain(mask) if masked else None)  # type: ignore[arg-type]


def array_source(array: Array, mask: Array | None = None) -> Reader | TableSource:
    """The source of a plain array, whose mask is true where an element is missing."""
    if array.dtype.names is None:
        return array_reader(array, mask)
    fields = list(_fields(array, mask, ()))
    flat = array.ndim == 1 and not any(f.source.shape[1:] for f in fields)  # type: ignore[union-attr, index]
    rows = len(array) if flat else None
    return TableSource(len(fields), fields.__getitem__, rows, records=array_reader(array, mask))


def array_reader(array: Array, mask: Array | None = None) -> Reader:
    """The reader of a plain array."""

    def read(window: Window) -> Values:
        where: Any = (*window, ...)
        return computable(array[where], None if mask is None else mask[where])

    strides = array.strides
    if mask is not None:  # an axis repeats only if the mask repeats too
        strides = tuple(a or b for a, b in zip(strides, mask.strides, strict=True))
    return Reader(array.shape, from_native(array.dtype), read, strides)


def computable(data: Array, missing: Any = None) -> Values:
    """A block in one of NumPy's own native dtypes, with NaT and missing strings marked."""
    native = data.dtype
    if not native.isnative:
        data = data.astype(native.newbyteorder("="))
    elif native.isbuiltin == 2:  # another package's, such as bfloat16
        with np.errstate(invalid="ignore"):
            data = data.astype(_WIDER.get(from_native(native).kind, object))
    if missing is not None and missing.dtype.names:  # a record with any field masked
        missing = missing.copy()[..., None].view(np.bool_).any(axis=-1)
    absent: Any = None
    if native.kind in "mM":
        absent = np.isnat(data)
    elif hasattr(native, "na_object"):
        absent = np.isnan(data.astype(np.dtypes.StringDType(na_object=np.nan)))
    if absent is not None:
        missing = np.asarray(absent if missing is None else absent | missing)
    return Values(data, missing)


def _fields(array: Array, mask: Array | None, steps: tuple[Step, ...]) -> Iterator[TableColumn]:
    if array.dtype.names is None:
        yield TableColumn(steps, array_reader(array, mask))
    for name in array.dtype.names or ():
        inner = None if mask is None else mask[name]
        yield from _fields(array[name], inner, (*steps, Step("item", name)))
