"""NumPy's arrays, scalars and dtypes."""

import ctypes
import mmap
from typing import Any

import numpy as np
from msgspec.structs import replace

from arraylens.core.allocation import Allocation, held_bytes
from arraylens.core.descriptor import PLOTS, Descriptor
from arraylens.core.pages import FREED, unreadable_reason
from arraylens.core.path import Step
from arraylens.core.strides import order_of, span
from arraylens.core.text import clip
from arraylens.libraries.builtins.buffers import owner_allocations
from arraylens.libraries.common.adapter import Adapter, dtype_adapter, listed_tree
from arraylens.libraries.common.introspect import instance_dict, is_a, package_of, type_name
from arraylens.libraries.common.presence import missing_bytes, missing_bytes_in
from arraylens.libraries.numpy.dtypes import from_native

Array = np.ndarray[Any, np.dtype[Any]]

ADVICE = {
    "compact": "{}.copy()",
    "contiguous": "{}.copy()",
    "native": "{0}.astype({0}.dtype.newbyteorder('='))",
}

_dtype_of_scalar = vars(np.generic)["dtype"].__get__
_base_of = vars(np.ndarray)["base"].__get__
_base_of_record = np.void.base.__get__
_word_at = ctypes.c_size_t.from_address
_HEADER = object.__basicsize__


def plain(array: Array) -> Array:
    """The array, or for a subclass a base-class view of it, which has none of its overrides."""
    return array if type(array) is np.ndarray else np.ndarray.view(array, np.ndarray)


def address_of(array: Array) -> int:
    """The address of an array's first element, which NumPy's ABI puts right after its header.

    `__array_interface__` builds a dict to say the same, and would be half of a refresh.
    """
    return _word_at(id(array) + _HEADER).value


def _root(array: Array) -> tuple[Array, Any]:
    """The last array among an array's bases, and the object that lends it its memory."""
    owner: Any = array
    while True:
        if is_a(owner, np.ndarray):
            array, owner = owner, _base_of(owner)
        elif owner is not None and is_a(base := instance_dict(owner).get("base"), np.ndarray):
            owner = base  # as_strided puts a plain object between a view and its base
        else:
            return plain(array), owner


def _spanned(array: Array) -> Allocation:
    """The bytes from a plain array's lowest element to its highest."""
    start, stop = span(array.shape, array.strides, array.itemsize)
    return Allocation("cpu", address_of(array) + start, stop - start)


def _contains(outer: Allocation, inner: Allocation) -> bool:
    return outer.address <= inner.address <= outer.address + outer.nbytes - inner.nbytes


def allocation_of(array: Array) -> tuple[Allocation, bool]:
    """The allocation under an array, and whether that is all of it.

    An owner that cannot be read, such as a capsule, leaves only the range that is known to exist.
    """
    root, owner = _root(array)
    if root.flags.owndata:
        return Allocation("cpu", address_of(root), root.nbytes), True
    seen = _spanned(root)
    for lent in owner_allocations(owner):
        if _contains(lent, seen):
            return lent, True
    return seen, False


def array_allocations(array: Array) -> list[Allocation]:
    """The allocation under an array, as a list."""
    return [allocation_of(array)[0]]


def _missing_bytes(value: Array) -> str | None:
    """Why an array cannot be read. Its owner may have closed, moved or shrunk under it."""
    array = plain(value)
    if array.flags.owndata or not array.nbytes:
        return None
    elements, (root, owner) = _spanned(array), _root(array)
    if root.flags.owndata:
        return None if _contains(_spanned(root), elements) else FREED
    lent = owner_allocations(owner)  # none for a closed mmap, whose addresses may be in use again
    if (lent or is_a(owner, mmap.mmap)) and not any(_contains(one, elements) for one in lent):
        return FREED
    return unreadable_reason([elements])


def describe_array(value: Array, thorough: bool = False) -> Descriptor:
    """An array's descriptor, in time that follows its number of axes."""
    array = plain(value)
    shape, strides, flags = array.shape, array.strides, array.flags
    held: int | None = array.nbytes
    offset: int | None = 0
    notes: tuple[str, ...] = () if flags.aligned else ("unaligned",)
    if not flags.owndata:
        allocation, whole = allocation_of(array)
        held, offset = (
            (allocation.nbytes, address_of(array) - allocation.address) if whole else (None, None)
        )
        if allocation.role == "file":
            notes += ("memory-mapped",)
    return Descriptor(
        "array",
        "ndarray" if array is value else type_name(value),
        "numpy",
        from_native(array.dtype),
        shape,
        "cpu",
        array.nbytes,
        held,
        strides,
        offset,
        "C" if flags.c_contiguous else order_of(shape, strides, array.itemsize),
        # The attribute warns on the result of broadcast_arrays; the bit does not.
        bool(flags.num & 0x400),
        flags=notes,
        facts=(PLOTS,) if array.dtype.hasobject and _holds_plots(array) else (),
    )


def _holds_plots(array: Array) -> bool:
    """Whether it is the grid of axes from `plt.subplots`, which no other dtype could hold."""
    return array.size > 0 and package_of(type(array.item(0))) == "matplotlib"


def array_fingerprint(value: Array) -> object:
    """Everything in an array's descriptor that can change."""
    array = plain(value)
    base, dtype = array.base, array.dtype
    return (
        address_of(array),
        array.shape,
        array.strides,
        dtype.num if dtype.isbuiltin == 1 else _dtype_fingerprint(dtype),
        dtype.hasobject and _holds_plots(array),
        array.flags.num,
        base.nbytes if type(base) is np.ndarray else None,
    )


def _dtype_fingerprint(dtype: np.dtype[Any]) -> object:
    # NumPy remembers a record's hash until its fields are renamed, whatever their number.
    return from_native(dtype) if dtype.names is None else (id(dtype), hash(dtype))


def _mask(array: Array) -> list[Array]:
    mask = stored_mask(array)
    return [mask] if is_a(mask, np.ndarray) else []


def _masked_allocations(array: Array) -> list[Allocation]:
    return [allocation_of(part)[0] for part in (array, *_mask(array))]


def _describe_masked(array: Array, thorough: bool) -> Descriptor:
    data = describe_array(array)
    held = None if data.held_bytes is None else held_bytes(_masked_allocations(array))
    return replace(data, held_bytes=held, flags=("masked", *data.flags))


def _fields(array: Array) -> list[tuple[Step, object]]:
    return [(Step("item", name), plain(array)[name]) for name in plain(array).dtype.names or ()]


def _describe_scalar(value: np.generic, thorough: bool) -> Descriptor:
    dtype = _dtype_of_scalar(value)
    return Descriptor(
        "scalar", type_name(value), "numpy", from_native(dtype), (), "cpu", dtype.itemsize
    )


def _scalar_text(value: np.generic) -> str:
    dtype = _dtype_of_scalar(value)
    # A record is a view of its array, which may be a mapped file or hold the user's objects.
    return "" if issubclass(dtype.type, np.void) else clip(dtype.type.__str__(value), 60)


def _missing_scalar_bytes(value: np.generic) -> str | None:
    return missing_bytes(_base_of_record(value)) if is_a(value, np.void) else None


_SCALAR = Adapter(
    "numpy",
    _describe_scalar,
    lambda value: (from_native(_dtype_of_scalar(value)), _scalar_text(value)),
    preview=_scalar_text,
    missing_bytes=_missing_scalar_bytes,
)


def stored_mask(array: object) -> Any:
    """A masked array's mask as it is stored, which may be `nomask`."""
    return instance_dict(array).get("_mask")


ADAPTERS: dict[type | str, Adapter] = {
    np.ndarray: Adapter(
        "numpy",
        describe_array,
        array_fingerprint,
        array_allocations,
        tree=listed_tree(_fields),
        advice=ADVICE,
        missing_bytes=_missing_bytes,
    ),
    "numpy.ma:MaskedArray": Adapter(
        "numpy",
        _describe_masked,
        lambda array: [array_fingerprint(part) for part in (array, *_mask(array))],
        _masked_allocations,
        advice=ADVICE,
        missing_bytes=lambda array: missing_bytes_in(map(plain, (array, *_mask(array)))),
    ),
    # str_ and bytes_ have Python's types before np.generic among their bases.
    **dict.fromkeys((np.generic, np.str_, np.bytes_), _SCALAR),
    np.dtype: dtype_adapter("numpy", from_native, "dtype"),
}
