"""Which numbers in a block a dtype would change."""

import math
from typing import Any

import numpy as np

from arraylens.core.dtype import FLOAT64, DType
from arraylens.core.dtype.formats import Format
from arraylens.features.values.exactness import Mask, bits_of, grid_of, low_bits, off_grid


def changed(data: Any, dtype: DType) -> tuple[Mask, bool]:
    """The numbers that a dtype lacks, and whether one of them is outside its range."""
    with np.errstate(all="ignore"):
        if data.dtype.kind == "O":
            return _objects(data, dtype)
        limits = dtype.format
        assert limits
        if data.dtype.kind != "c":
            return _reals(data, limits)
        real, outside = _reals(data.real, limits)
        if dtype.kind != "complex":
            return real | (data.imag != 0), outside
        imag, beyond = _reals(data.imag, limits)
        return real | imag, outside or beyond


def _reals(data: Any, limits: Format) -> tuple[Mask, bool]:
    if data.dtype.kind == "b":
        data = data.view(np.uint8)
    elif data.dtype == np.float16:  # NumPy computes with it an element at a time
        data = data.astype(np.float32)
    elif data.itemsize > 8:
        return _long_doubles(data, limits)
    low, high = _ends(data)
    if data.dtype.kind == "f":
        off = off_grid(data, grid_of(limits))
    else:
        off = _too_many_digits(data, low, high, limits)
    if high != high:  # a NaN hides the ends
        off = off & (data == data)
        if limits.nan:
            quiet = data + 0  # a signalling NaN, such as R's NA, would mislead fmin and fmax
            low, high = float(np.fmin.reduce(quiet)), float(np.fmax.reduce(quiet))
    if math.ceil(limits.lowest) <= low and high <= math.floor(limits.highest):
        return off, False
    outside = _outside(data, limits)
    return outside | off, bool(np.any(outside))


def _long_doubles(data: Any, limits: Format) -> tuple[Mask, bool]:
    """`_reals` for long doubles, whose least and greatest values no Python float holds."""
    if limits.exponent_bits and limits.precision > np.finfo(data.dtype).nmant:
        return False, False
    outside, off = _outside(data, limits), off_grid(data, grid_of(limits)) & (data == data)
    return outside | off, bool(np.any(outside))


def _ends(data: Any) -> tuple[Any, Any]:
    """Bounds on the numbers, as Python's own. Where none is negative, one pass finds them."""
    top = bits_of(data).max(keepdims=True).view(data.dtype).item()
    if math.copysign(1, top) > 0:
        return 0, top
    return top if data.dtype.kind == "f" else data.min().item(), data.max().item()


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


def _too_many_digits(data: Any, low: int, high: int, limits: Format) -> Mask:
    """The integers whose highest and lowest set bits are too far apart for a float."""
    spare = max(-low, high).bit_length() - limits.precision
    if not limits.exponent_bits or spare <= 0:
        return False
    size = bits_of(np.abs(data) if low < 0 else data)
    above, below = low_bits(size >> limits.precision, spare), low_bits(size, spare)
    return above > (~below & (below - 1))  # a 1 for each of the trailing zeros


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
