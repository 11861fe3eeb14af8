"""Which numbers in a block a dtype would change."""

import math
from typing import Any

import numpy as np

from arraylens.libraries.common.numbers import real_part
from arraylens.model.dtype import FLOAT64, DType
from arraylens.model.formats import Format

Mask = Any
"""An array of booleans, or False where all of them would be."""


# By the kind of the data, the dtypes to which the processor itself casts.
_QUICK = {
    "f": ("float32", "int8", "uint8", "int16", "uint16", "int32"),
    **dict.fromkeys("iu", ("float32", "float64")),
}


def changed(data: Any, dtype: DType) -> tuple[Mask, bool]:
    """The numbers that a dtype lacks, and whether one of them is outside its range."""
    with np.errstate(all="ignore"):
        if data.dtype.kind == "O":
            return _objects(data, dtype)
        part = real_part(dtype)
        if data.dtype.kind != "c":
            return _reals(data, part)
        real, outside = _reals(data.real, part)
        imag, beyond = _reals(data.imag, part) if part != dtype else (data.imag != 0, False)
        return real | imag, outside or beyond


def _reals(data: Any, dtype: DType) -> tuple[Mask, bool]:
    limits = dtype.format
    assert limits
    if data.dtype.kind == "b":
        data = data.view(np.uint8)
    elif data.dtype == np.float16:  # NumPy computes with it an element at a time
        data = data.astype(np.float32)
    if dtype.name in _QUICK[data.dtype.kind] and (mask := _by_casting(data, dtype)) is not None:
        return mask, False
    low, high = data.min(), data.max()
    outside: Mask = False
    if not (np.isfinite(low) and np.isfinite(high) and _within(low, high, limits)):
        outside = _outside(data, limits)
    if data.dtype.kind == "f":
        return outside | _off_grid(data, dtype, limits), bool(np.any(outside))
    if not limits.exponent_bits or max(-int(low), int(high)) <= limits.largest_exact_integer:
        return outside, bool(np.any(outside))
    return outside | _too_many_digits(data, limits.precision), bool(np.any(outside))


def _by_casting(data: Any, dtype: DType) -> Mask | None:
    """What a cast does not bring back; None if an overflow or a NaN could have misled that."""
    cast = data.astype(dtype.name)
    if dtype.is_int:
        return None if (cast != data).any() else False
    if data.dtype.kind == "f":
        return cast != data if np.isfinite(cast).all() else None
    # The greatest integers round up to a float that cannot be cast back.
    return cast.astype(data.dtype) != data if cast.max() < np.iinfo(data.dtype).max else None


def _within(low: Any, high: Any, limits: Format) -> bool:
    exact = int if low.dtype.kind in "iu" else float
    return bool(limits.lowest <= exact(low) and exact(high) <= limits.highest)


def _outside(data: Any, limits: Format) -> Mask:
    if data.dtype.kind != "f":
        own = np.iinfo(data.dtype)
        low, high = max(math.ceil(limits.lowest), own.min), min(int(limits.highest), own.max)
        return (data < low) | (data > high)
    wide = np.result_type(data.dtype, np.float64).type
    data = data.astype(wide, copy=False)
    if not limits.exponent_bits:  # a float may not hold the greatest integer, but holds the next
        return ~((data >= wide(limits.lowest)) & (data < wide(limits.highest + 1)))
    if limits.highest > np.finfo(np.float64).max.item():
        return False
    outside = (data < float(limits.lowest)) | (data > float(limits.highest))
    if limits.infinite:
        return outside & np.isfinite(data)
    return outside if limits.nan else outside | np.isnan(data)


def _off_grid(data: Any, dtype: DType, limits: Format) -> Mask:
    """The floats that fall between a dtype's values."""
    own = np.finfo(data.dtype)
    if not limits.exponent_bits:
        return np.trunc(data) != data
    if limits.precision > own.nmant:
        return False
    if dtype.name in ("float32", "float64") or data.itemsize > 8:
        wide = data.astype(np.float32 if dtype.name == "float32" else np.float64)
        off = (wide != data) & (data == data)
        return off if dtype.name in ("float32", "float64") else off | _off_grid(wide, dtype, limits)
    spare = own.nmant + 1 - limits.precision
    off = (data.view(f"u{data.itemsize}") & ((1 << spare) - 1)) != 0
    if limits.smallest_normal > float(own.smallest_normal):  # its subnormals have fewer digits
        steps = data * float(1 / limits.step)
        off |= np.rint(steps) != steps
    return off & (data == data)


def _too_many_digits(data: Any, precision: int) -> Mask:
    """The integers whose highest and lowest set bits are too far apart."""
    size = np.abs(data).view(f"u{data.itemsize}")
    return (size >> precision) >= ((size & -size) | (size == 0))


def _objects(data: Any, dtype: DType) -> tuple[Mask, bool]:
    """Python's numbers, which compare exactly whatever their types."""
    limits = dtype.format
    assert limits
    numbers = [n.item() if isinstance(n, np.generic) else n for n in data]
    if not limits.exponent_bits:
        low, high = int(limits.lowest), int(limits.highest)
        outside = np.array([not low <= n.real <= high for n in numbers])
        broken = [out or n != int(n.real) for out, n in zip(outside, numbers, strict=True)]
        return np.array(broken), bool(outside.any())
    exact = np.array(numbers, object)
    nearest = exact.astype(complex if complex in map(type, numbers) else FLOAT64.name)
    mask, beyond = changed(nearest, dtype)
    return mask | ((nearest.astype(object) != exact) & (nearest == nearest)), beyond
